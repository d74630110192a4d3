"""Forks and Ctrl-C. Each test has its own interpreter, which it may disturb."""

import os

import pytest

from tests.support import run_python

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs fork and interval timers")

FORK_SCRIPT = """
import os, signal, threading, traceback
from tests.conformance.registry import LEARNERS
from tests.support import as_dicts, assert_same, loaded, saved

for learner in LEARNERS:
    X, y = learner.data(rows=300)
    rows, done = as_dicts(X), threading.Event()
    model = learner(n_jobs=2).fit(rows[:20], y[:20])
    learn = model.partial_fit if learner.online else model.fit

    def train():
        while not done.is_set():
            learn(rows, y).predict(rows)

    trainer = threading.Thread(target=train)
    trainer.start()
    for _ in range(2):
        if (child := os.fork()) == 0:
            signal.alarm(120)
            try:
                twin = loaded(saved(model))
                getattr(twin, learn.__name__)(rows[:30], y[:30])
                assert_same(learn(rows[:30], y[:30]), twin, rows[:30])
            except BaseException:
                traceback.print_exc()
                os._exit(1)
            os._exit(0)
        assert os.waitpid(child, 0)[1] == 0, learner
    done.set()
    trainer.join()
"""

# Each call would take far longer than the timer gives it, and most would take hours.
INTERRUPT_SCRIPT = """
import signal, threading, time
import numpy as np
import pytest
from tests.conformance.registry import LEARNERS
from tests.support import assert_same, loaded, saved, unchanged
from winnowkit import SVC, KernelPerceptron

def interrupted(call, *args, after=0.01):
    with pytest.raises(KeyboardInterrupt):
        signal.setitimer(signal.ITIMER_VIRTUAL, after)
        call(*args)
    while threading.active_count() > 1:  # One that was just starting stops by itself.
        time.sleep(0.001)

signal.signal(signal.SIGVTALRM, signal.default_int_handler)
rng = np.random.default_rng(0)
X, y = rng.normal(size=(200_000, 13)), rng.integers(3, size=200_000)
for learner in LEARNERS:
    model = learner().fit(X[:50], y[:50]).set_params(max_iter=10**9)
    with unchanged(model):
        interrupted(model.fit, X[:100_000], y[:100_000])

for labels in (y, y % 2):
    interrupted(SVC(n_jobs=2).fit, X, labels, after=0.15)

model = KernelPerceptron()
interrupted(model.partial_fit, X, y, after=0.1)
assert 0 < model.n_seen_ < len(y)
control = KernelPerceptron().partial_fit(X[: model.n_seen_], y[: model.n_seen_])
assert_same(loaded(saved(model)), control, X[:50])
with unchanged(model.set_params(n_jobs=2)):
    interrupted(model.predict, np.broadcast_to(X[0], (10**7, 13)))
assert_same(model.partial_fit(X[:9], y[:9]), control.partial_fit(X[:9], y[:9]), X[:50])
"""


def test_a_child_forked_while_a_thread_trains_has_a_whole_model():
    run_python("-c", FORK_SCRIPT)


def test_ctrl_c_stops_a_long_call_and_leaves_a_valid_model():
    run_python("-c", INTERRUPT_SCRIPT)
