"""``n_jobs`` splits the scoring of a large batch, and changes nothing else."""

import threading

import numpy as np
import pytest
from numpy.testing import assert_equal
from scipy import sparse

from tests.conformance.registry import learners
from tests.support import as_dicts, refused, scores

COPIES = 900  # Of 101 rows: enough work for two threads, and no multiple of a block's size.


@pytest.fixture
def started(monkeypatch):
    """The threads that start during the test."""
    threads, start = [], threading.Thread.start

    def record(thread):
        threads.append(thread)
        start(thread)

    monkeypatch.setattr(threading.Thread, "start", record)
    return threads


@learners("n_jobs")
@pytest.mark.parametrize(
    "enlarge",
    [
        lambda X: np.tile(X, (COPIES, 1)),
        lambda X: sparse.vstack([sparse.csr_array(X)] * COPIES, format="csr"),
        lambda X: as_dicts(X) * COPIES,
    ],
    ids=["dense", "sparse", "dicts"],
)
def test_threads_start_only_when_asked_end_with_the_call_and_change_no_bit(
    learner, enlarge, started
):
    X, y = learner.data(rows=101, width=40)
    X = enlarge(X)
    model = learner().fit(X[:101], y)
    alone = scores(model, X), model.predict(X)
    assert not started
    model.set_params(n_jobs=3)
    assert_equal(scores(model, X), alone[0])
    assert 1 <= len(started) <= 3
    assert_equal(model.predict(X), alone[1])
    assert not any(thread.is_alive() for thread in started)


@learners("n_jobs")
def test_the_first_bad_row_is_named_however_the_batch_is_split(learner, started):
    X, y = learner.data(rows=101, width=40)
    model, X = learner(n_jobs=3).fit(X, y), np.tile(X, (COPIES, 1))
    X[15_000:, 1] = np.nan
    with refused(model, "row 15,?000"):
        model.predict(X)
    assert started
    assert not any(thread.is_alive() for thread in started)
