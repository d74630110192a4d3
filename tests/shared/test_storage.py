"""The folder and its SQLite journal: their size, damage, and a full disk."""

import os
import shutil
import sqlite3
import sys
from contextlib import closing
from types import SimpleNamespace

import pytest

from tests.shared.support import PATIENCE, eventually, no_leader, teach, words
from tests.support import assert_same, run_python
from winnowkit import Perceptron, load
from winnowkit.shared import sqlite_journal

PROBES = [x for x, _ in words(0, 40)]


def test_it_keeps_one_snapshot_and_removes_what_kills_left(share, folder):
    share(Perceptron()).close()
    for name in (".winnowkit-0123.tmp", "replacement-0123.npz", "notes.txt"):
        (folder / name).touch()
    with share() as model:
        for start in range(0, 5000, 2500):
            teach(model, words(start, start + 2500)).sync(PATIENCE)
    names = {path.name.partition("-")[0]: path for path in folder.iterdir()}
    own = {"checkpoint.npz", "journal.db", "leader.lock", "writer.lock", "snapshot", "notes.txt"}
    assert names.keys() == own
    assert os.name != "posix" or len(list(folder.iterdir())) == len(own)
    with closing(sqlite3.connect(names["journal.db"])) as database:
        assert database.execute("SELECT position FROM entries").fetchall() == [(5000,)]


def test_the_wal_is_emptied_even_without_a_leader(share, folder, monkeypatch):
    monkeypatch.setattr(sqlite_journal, "_MOST_WAL_BYTES", 100_000)
    with no_leader(folder):
        model = teach(share(Perceptron()), words(0, 500))
        wal = folder / "journal.db-wal"
        eventually(lambda: teach(model, words(0, 1)) and wal.stat().st_size <= 100_000)
        assert model.lag_ > 500


def test_on_a_small_disk_the_wal_gives_its_room_back(share, folder, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=100_000))
    teach(share(Perceptron()), words(0, 500))
    eventually(lambda: (folder / "journal.db-wal").stat().st_size <= 50_000)


def test_an_example_larger_than_a_batch_is_learned(share, journal):
    model = share(Perceptron(), journal)
    teach(model, [(["a"], 0), (["b" * 5_000_000], 1), (["c"], 0)]).sync(PATIENCE)
    assert model.n_seen_ == 3


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_snapshot_is_mapped_and_old_ones_are_let_go(share, folder):
    model = share(Perceptron())
    for start in range(0, 300, 100):
        teach(model, words(start, start + 100)).sync(PATIENCE)

    def mapped():
        with open("/proc/self/maps") as maps:
            return {line.split(None, 5)[5].strip() for line in maps if f"{folder}/snap" in line}

    eventually(lambda: mapped() == {str(path) for path in folder.glob("snapshot-*")})
    assert len(mapped()) == 1


def test_a_damaged_snapshot_is_published_again(share, folder):
    with share(Perceptron()) as model:
        teach(model, words(0, 30)).sync(PATIENCE)
    damaged = folder / "snapshot-99.npz"
    damaged.write_bytes(next(folder.glob("snapshot-*")).read_bytes()[:-40])
    assert_same(share(), model, PROBES)
    eventually(lambda: not damaged.exists())


def test_a_damaged_or_missing_checkpoint_is_never_replaced_by_a_new_model(share, folder):
    share(Perceptron()).close()
    (folder / "checkpoint.npz").write_bytes(b"PK")
    with pytest.raises(ValueError, match="is damaged"):
        share(Perceptron())
    (folder / "checkpoint.npz").unlink()
    with pytest.raises(ValueError, match="lost its checkpoint"):
        share(Perceptron())


def test_a_journal_from_another_time_is_refused_and_can_be_removed(share, folder, tmp_path):
    share(Perceptron()).close()
    shutil.copy(folder / "journal.db", tmp_path)
    with share() as model:
        teach(model, words(0, 5)).sync(PATIENCE)
    shutil.copy(tmp_path / "journal.db", folder)
    with pytest.raises(ValueError, match=r"does not go on from the checkpoint"):
        share()
    (folder / "journal.db").unlink()
    model = teach(share(), words(5, 9))
    model.sync(PATIENCE)
    assert_same(model, teach(Perceptron(), words(0, 9)), PROBES)


def test_a_new_leader_never_publishes_an_older_model(share, folder, tmp_path):
    with no_leader(folder), share(Perceptron()) as model:
        teach(model, words(0, 5000))
    shutil.copytree(folder, tmp_path / "before")
    with share() as model:
        model.sync(PATIENCE)
    [snapshot] = folder.glob("snapshot-*")
    shutil.copy(snapshot, tmp_path / "before")  # as if its leader had died before a checkpoint
    with share(folder=tmp_path / "before") as model:
        model.learn_one(["last"], 0)
        model.sync(PATIENCE)
    [newest] = (tmp_path / "before").glob("snapshot-*")
    number = int(snapshot.stem.partition("-")[2])
    assert (model.n_seen_, newest.name) == (5001, f"snapshot-{number + 1}.npz")


FULL_DISK = """
import resource, sys
import winnowkit
from tests.shared.support import PATIENCE, eventually, teach, words
from tests.support import assert_same

def limit_files(n_bytes):
    resource.setrlimit(resource.RLIMIT_FSIZE, (n_bytes, resource.RLIM_INFINITY))

learner = teach(winnowkit.AdaptivePerceptron(), words(0, 20_000))
model = winnowkit.SharedModel(sys.argv[1], learner)
eventually(model._worker.journal.folder.newest_snapshot)
limit_files(100_000)  # room for some feedback, and for no model
taken = []
for example in words(20_000, 30_000):
    try:
        model.learn_one(*example)
        taken.append(example)
    except OSError:
        pass
assert 0 < len(taken) < 10_000
eventually(lambda: "publishing" in model._worker.problems)
try:
    model.sync(0)
except TimeoutError as error:
    print(error)
assert model.predict_one(["shared1"]) == 1

limit_files(resource.RLIM_INFINITY)
teach(model, words(0, 10)).sync(PATIENCE)
assert_same(model, teach(learner, taken + words(0, 10)), [x for x, _ in taken])
model.close()
"""


@pytest.mark.skipif(os.name != "posix", reason="limits the size of files")
def test_a_full_disk_loses_nothing_that_was_acknowledged(folder):
    result = run_python("-c", FULL_DISK, str(folder))
    assert "publishing failed: OSError" in result.stdout
    assert result.stderr == ""
    assert not list(folder.glob(".*.tmp"))


EXITS_WITHOUT_SAVING = """
import sys, winnowkit
from tests.shared.support import PATIENCE, teach, words
from winnowkit.shared.leader import Leader

Leader.checkpoint = lambda self, now=False: None
teach(winnowkit.SharedModel(sys.argv[1], winnowkit.Perceptron()), words(0, 5000)).sync(PATIENCE)
"""


def test_closing_saves_what_a_dead_leader_had_only_published(share, folder):
    run_python("-c", EXITS_WITHOUT_SAVING, str(folder))
    share().close()
    assert_same(load(folder / "checkpoint.npz"), teach(Perceptron(), words(0, 5000)), PROBES)


@pytest.mark.skipif(os.name != "posix", reason="Windows cannot remove a folder in use")
def test_a_worker_whose_folder_was_removed_leaves_a_new_one_alone(share, folder):
    old = teach(share(Perceptron()), words(0, 9))
    old.sync(PATIENCE)
    with old._worker._busy:
        old.learn_one(["late"], 0)
        shutil.rmtree(folder)
        new = teach(share(Perceptron()), words(20, 25))
    eventually(lambda: old._worker.has_lost_folder)
    with pytest.raises(FileNotFoundError, match="was removed while in use"):
        old.learn_one(["later"], 0)
    new.sync(PATIENCE)
    new.close()
    old.close()
    assert_same(old, teach(Perceptron(), words(0, 9)), PROBES)
    assert_same(share(), teach(Perceptron(), words(20, 25)), PROBES)


CLOSES_IN_A_CALL = """
import sys, winnowkit
from tests.shared.support import teach, words

model = teach(winnowkit.SharedModel(sys.argv[1], winnowkit.Perceptron()), words(0, 9))
with model._worker.journal.lock:  # where a signal can arrive
    model.close()
model.close()
"""


def test_a_signal_handler_can_close_it(share, folder):
    run_python("-c", CLOSES_IN_A_CALL, str(folder))
    model = share()
    model.sync(PATIENCE)
    assert model.n_seen_ == 9
