"""Workers that are forked, spawned and killed."""

import os

import pytest

from tests.shared.kills import kill_workers
from tests.support import run_python

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")

POOL = """
import multiprocessing, sys
import winnowkit
from tests.shared.support import PATIENCE, teach, words

def work(model, start, barrier):
    teach(model, words(start, start + 50))
    barrier.wait(PATIENCE)
    model.sync(PATIENCE)
    assert model.n_seen_ == 110
    barrier.wait(PATIENCE)

if __name__ == "__main__":
    folder, method, journal = sys.argv[1:]
    model = winnowkit.SharedModel(folder, winnowkit.Perceptron(), journal or None)
    teach(model, words(0, 10)).sync(PATIENCE)  # so it leads, and has a connection
    context = multiprocessing.get_context(method)
    barrier = context.Barrier(2)
    children = [context.Process(target=work, args=(model, n, barrier)) for n in (10, 60)]
    for child in children:
        child.start()
    assert method == "spawn" or model._worker._is_parent
    for child in children:
        child.join()
        assert child.exitcode == 0
    teach(model, words(110, 120)).sync(PATIENCE)  # it leads again
    print(model.n_seen_, model.n_features_in_)
"""


@pytest.mark.parametrize("method", [pytest.param("fork", marks=needs_fork), "spawn"])
def test_children_share_their_parents_model(method, folder, journal, tmp_path):
    (tmp_path / "pool.py").write_text(POOL)
    program = "import runpy, sys; sys.argv.pop(0); runpy.run_path(sys.argv[0], run_name='__main__')"
    result = run_python(
        "-c", program, str(tmp_path / "pool.py"), str(folder), method, journal or ""
    )
    assert result.stdout.split() == ["120", "123"]


ORPHAN = """
import os, signal, sys
import winnowkit
from winnowkit.shared import worker
from tests.shared.support import PATIENCE, eventually, teach, words

model = winnowkit.SharedModel(sys.argv[1], winnowkit.Perceptron())
teach(model, words(0, 5)).sync(PATIENCE)
worker._SECONDS_A_PARENT_WAITS = 1e9
if os.fork() == 0:
    os._exit(0)
os.wait()
assert model._worker._leader is None

worker._SECONDS_A_PARENT_WAITS = 0
eventually(lambda: model._worker._leader)
parent = os.getpid()
if os.fork():
    os.kill(parent, signal.SIGKILL)
eventually(lambda: os.getppid() != parent)
teach(model, words(5, 9)).sync(PATIENCE)
print(model.n_seen_)
"""


@needs_fork
def test_a_master_gives_up_the_lead_and_a_child_does_not_keep_a_dead_parents_lock(folder):
    result = run_python("-c", ORPHAN, str(folder), check=False)
    assert result.stdout.split() == ["9"], result.stderr


BUSY_FORKS = """
import os, signal, sys, threading
import winnowkit
from tests.shared.support import PATIENCE, teach, words

model = winnowkit.SharedModel(sys.argv[1], winnowkit.Perceptron())
stop, counts = threading.Event(), []

def feed():
    while not stop.is_set():
        counts.append(teach(model, words(0, 10)) and 10)

feeder = threading.Thread(target=feed)
feeder.start()
for _ in range(20):
    if (child := os.fork()) == 0:
        signal.alarm(PATIENCE)
        teach(model, words(0, 5))
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0
stop.set()
feeder.join()
model.sync(PATIENCE)
print(model.n_seen_ - sum(counts))
"""


@needs_fork
def test_a_fork_is_safe_beside_feedback(folder):
    assert run_python("-c", BUSY_FORKS, str(folder)).stdout.split() == ["100"]


GEVENT = """
from gevent import monkey
monkey.patch_all()
import os, sys, gevent, winnowkit
from tests.shared.support import PATIENCE, teach, words

model = winnowkit.SharedModel(sys.argv[1], winnowkit.Perceptron())
teach(model, words(0, 5)).sync(PATIENCE)
if os.fork() == 0:
    gevent.joinall([gevent.spawn(teach, model, words(0, 10)) for _ in range(5)], raise_error=True)
    model.sync(PATIENCE)
    print(model.n_seen_, flush=True)
    os._exit(0)
os.wait()
"""


@needs_fork
def test_it_works_under_gevent(folder):
    pytest.importorskip("gevent")
    assert run_python("-c", GEVENT, str(folder)).stdout.split() == ["55"]


def test_kills_lose_and_double_nothing(folder, journal):
    # So small a journal keeps the leaders saving and trimming, which is where a kill could hurt.
    outcome = kill_workers(folder, 6, n_workers=2, journal=journal, max_backlog=20_000)
    assert outcome.n_acknowledged > 0
    assert (outcome.n_lost, outcome.n_doubled, outcome.is_exact) == (0, 0, True)
