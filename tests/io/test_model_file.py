"""Where model files go, and what happens to one that is not whole."""

import errno
import functools
import io
import json
import operator
import os
import pickle
import stat
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import winnowkit
from tests.conformance.registry import learners
from tests.support import (
    as_dicts,
    assert_same,
    loaded,
    peak_bytes,
    problem,
    run_python,
    saved,
    scores,
)
from winnowkit import Features, KernelPerceptron, Perceptron

X, y = problem(2, rows=20, width=2)
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX")


@pytest.fixture
def model():
    return Perceptron().fit(X, y)


class Pipe(io.RawIOBase):
    """Cannot seek or tell."""

    def __init__(self, content=b""):
        self.content = io.BytesIO(content)
        self.readinto, self.write = self.content.readinto, self.content.write

    def readable(self):
        return True


def with_header(content, change):
    """A file with right checksums, whose header has been through ``change``."""
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(result, "w") as new:
        header = json.loads(old.read("header.json"))
        change(header)
        for name in old.namelist():
            new.writestr(name, json.dumps(header) if name == "header.json" else old.read(name))
    return result.getvalue()


def test_a_stream_that_cannot_seek(model):
    pipe = Pipe()
    model.save(pipe)
    assert not pipe.closed
    assert_same(winnowkit.load(Pipe(pipe.content.getvalue())), model, X)


def test_a_file_must_be_opened_for_bytes(model, tmp_path):
    model.save(str(tmp_path / "model"))
    for mode, call in [("r", winnowkit.load), ("a", model.save)]:
        with open(tmp_path / "model", mode) as file, pytest.raises(TypeError, match="binary"):
            call(file)
    with pytest.raises(TypeError, match="BytesIO"):
        winnowkit.load(saved(model))


def test_a_missing_file_or_folder_is_named(model, tmp_path):
    for call in (winnowkit.load, model.save):
        with pytest.raises(FileNotFoundError, match=r"absent.*model"):
            call(tmp_path / "absent" / "model")


def test_metadata_stays_until_it_is_replaced(model):
    assert not hasattr(loaded(saved(model)), "metadata_")
    notes = {"by": "Åse", "runs": [1, 2.5, None]}
    twin = loaded(saved(loaded(saved(model, metadata=notes))))
    assert twin.metadata_ == model.metadata_ == model.snapshot().metadata_ == notes
    assert loaded(saved(twin, metadata=0)).metadata_ == 0


def test_metadata_lasts_as_long_as_the_model_that_it_describes(model):
    twin = loaded(saved(model, metadata="first")).partial_fit(X, y)
    with pytest.raises(ValueError, match="0 samples"):
        twin.fit(X[:0], y[:0])
    assert twin.metadata_ == "first"
    assert not hasattr(twin.fit(X, y), "metadata_")
    assert not hasattr(loaded(saved(twin)), "metadata_")


@pytest.mark.parametrize("metadata", [{"set": {1}}, float("nan")], ids=str)
def test_metadata_must_be_json(model, metadata):
    with pytest.raises(ValueError, match="metadata"):
        saved(model, metadata=metadata)
    assert not hasattr(model, "metadata_")


def test_a_bad_parameter_is_refused_when_saving_not_when_loading(model):
    with pytest.raises(ValueError, match="features must be"):
        saved(model.set_params(features="text"))


def test_a_subclass_cannot_be_saved():
    class Mine(Perceptron):
        pass

    with pytest.raises(ValueError, match="subclass Mine"):
        saved(Mine().fit(X, y))


def test_a_newer_file_asks_for_an_upgrade(model):
    newer = with_header(saved(model), lambda h: h.update(version=99, written_by="9.1", arrays=None))
    with pytest.raises(ValueError, match=r"newer.*9\.1.*upgrade"):
        loaded(newer)


def test_a_foreign_file(model):
    arrays = io.BytesIO()
    np.savez(arrays, weights=X)
    other = with_header(saved(model), lambda header: header.update(format="other"))
    for content in (b"", b"1,2,3\n", pickle.dumps(model), arrays.getvalue(), other):
        with pytest.raises(ValueError, match="not a winnowkit model"):
            loaded(content)


def test_every_truncation_is_an_error(model):
    content = saved(model)
    for length in range(len(content)):
        with pytest.raises(ValueError, match="damaged"):
            loaded(content[:length])


def test_every_flipped_bit_is_an_error_or_changes_nothing(model, tmp_path):
    content = saved(model)
    with open(tmp_path / "model", "w+b") as file:  # Its seek fails in ways that BytesIO's does not.
        for bit in range(8 * len(content)):
            damaged = bytearray(content)
            damaged[bit // 8] ^= 1 << bit % 8
            file.seek(0)
            file.write(damaged)
            try:
                twin = winnowkit.load(file)
            except ValueError as error:
                assert "damaged" in str(error)
            else:
                assert saved(twin) == content


@pytest.mark.parametrize("kind", [Perceptron, KernelPerceptron])
@pytest.mark.parametrize("size", [2**27, 10**12, 10**30])
@pytest.mark.parametrize("claim", ["shape", "width", "hash_bits"])
def test_a_claim_of_a_huge_size_allocates_nothing(kind, size, claim):
    def change(header):
        if claim == "shape":
            header["arrays"]["weights"][1][0] = size
        elif claim == "width":
            header["state"]["width"] = size
        else:
            header["state"] |= {"names": [], "category_fields": [], "columns": []}
            header["state"]["settings"]["features"]["hash_bits"] = size.bit_length()

    def load(content):
        with pytest.raises(ValueError, match="damaged"):
            loaded(content)

    model = kind(features=Features()).fit(np.random.default_rng(0).random((20, 100)), y)
    assert peak_bytes(load, with_header(saved(model), change)) < 2**20


def places_in(header):
    """The path to each value, but for the items of lists."""
    for key, value in header.items():
        yield (key,)
        if isinstance(value, dict) and key != "arrays":
            yield from ((key, *path) for path in places_in(value))


@learners()
@pytest.mark.parametrize("form", [np.asarray, as_dicts])
def test_any_wrong_value_in_the_header_is_an_error_or_a_working_model(learner, form):
    X, y = learner.data(rows=12)
    X, options = form(X), {"probability": True} if learner.takes("probability") else {}
    content = saved(learner(features=Features(), **options).fit(X, y))
    for *path, key in places_in(
        json.loads(zipfile.ZipFile(io.BytesIO(content)).read("header.json"))
    ):
        for value in (None, -1, 0, 10**15, [], "x"):
            if (key, value, form) == ("binarize", -1, as_dicts):  # valid, but takes only frames
                continue

            def change(header, path=path, key=key, value=value):
                functools.reduce(operator.getitem, path, header)[key] = value

            try:
                twin = loaded(with_header(content, change))
            except ValueError:
                continue
            assert len(scores(twin, X)) == len(twin.predict(X)) == len(X), (path, key, value)
            assert_same(loaded(saved(twin)), twin, X)


@pytest.mark.parametrize(
    "failing", ["winnowkit.io.container._write_array", "os.fsync", "os.replace"]
)
def test_a_failing_write_leaves_the_old_file_and_nothing_else(
    model, tmp_path, monkeypatch, failing
):
    def full(*args):
        raise OSError(errno.ENOSPC, "the disk is full")

    model.save(tmp_path / "model")
    old = saved(model)
    monkeypatch.setattr(failing, full)
    with pytest.raises(OSError, match="full"):
        model.partial_fit(X, y).save(tmp_path / "model")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [old]


@posix_only
def test_saving_keeps_a_link_and_the_permissions(model, tmp_path):
    target, link = tmp_path / "model", tmp_path / "current"
    target.touch(0o600)
    link.symlink_to(target)
    model.save(link)
    assert link.is_symlink()
    assert (stat.S_IMODE(target.stat().st_mode), target.read_bytes()) == (0o600, saved(model))


KILL_SCRIPT = """
import os, signal, sys, time
import numpy as np
import winnowkit

path, rng = sys.argv[1], np.random.default_rng(0)
models = [winnowkit.Perceptron().fit(rng.normal(size=(2, 5000)), [0, 1]) for _ in range(2)]
whole = []
for model in models:
    model.save(path)
    whole.append(open(path, "rb").read())
for delay in rng.uniform(0, 0.004, 100):
    started, announce = os.pipe()
    if (child := os.fork()) == 0:
        os.write(announce, b".")
        for model in models * 1000:
            model.save(path)
        os._exit(0)
    os.read(started, 1)
    time.sleep(delay)
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    assert open(path, "rb").read() in whole
"""


@posix_only
def test_a_hundred_kills_during_save(tmp_path):
    run_python("-c", KILL_SCRIPT, tmp_path / "model")


def test_saves_and_loads_of_one_path_can_overlap(model, tmp_path):
    path = tmp_path / "model"
    model.save(path)
    with ThreadPoolExecutor(1) as pool:
        saving = pool.submit(lambda: [model.save(path) for _ in range(30)])
        while not saving.done():
            assert_same(winnowkit.load(path), model, X)
        saving.result()


@pytest.mark.parametrize("mmap", [False, True])
@pytest.mark.parametrize("change", [np.asfortranarray, lambda a: a.astype(a.dtype.newbyteorder())])
def test_an_array_in_another_order_is_refused(tmp_path, change, mmap):
    Perceptron().fit(*problem()).snapshot().save(tmp_path / "own.npz")
    with (
        zipfile.ZipFile(tmp_path / "own.npz") as own,
        zipfile.ZipFile(tmp_path / "other.npz", "w") as other,
    ):
        for name in own.namelist():
            content = io.BytesIO(own.read(name))
            if name == "padded_weights.npy":
                weights, content = np.load(content), io.BytesIO()
                np.save(content, change(weights))
            other.writestr(name, content.getvalue())
    with pytest.raises(ValueError, match="not laid out as the header says"):
        winnowkit.load(tmp_path / "other.npz", mmap=mmap)
