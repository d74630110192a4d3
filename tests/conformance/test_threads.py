"""Any method may be called from any thread."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.conformance.registry import classifiers, learners
from tests.support import as_dicts, assert_same, loaded, problem, saved, score_one, scores, stream
from winnowkit import Features, Limits, Perceptron


@pytest.fixture(autouse=True)
def _switch_threads_often():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


def read_during(write, read):
    """All that two threads get from calling ``read`` for as long as ``write`` runs."""
    started, done = threading.Barrier(3), threading.Event()

    def reader():
        started.wait()
        results = [read()]
        while not done.is_set():
            results.append(read())
        return results

    with ThreadPoolExecutor(2) as pool:
        readers = [pool.submit(reader) for _ in range(2)]
        started.wait()
        try:
            write()
        finally:
            done.set()
        return [result for future in readers for result in future.result()]


def bits(value):
    return np.asarray(value).tobytes()


@classifiers(online=True, named=True, multiclass=True)
@pytest.mark.parametrize("batch", [False, True], ids=["learn_one", "partial_fit"])
def test_readers_see_a_state_between_two_examples_while_the_model_grows(learner, batch):
    X, y = problem(12, rows=600)
    rows = [row | {f"new{i}": 1.0} for i, row in enumerate(as_dicts(X))]
    y, probe = np.minimum(y, np.arange(600) // 40), rows[0]
    control = learner()
    states = {
        bits(score_one(stream(control, [x], [label]), probe))
        for x, label in zip(rows, y, strict=True)
    }
    model = stream(learner(), rows[:1], y[:1])

    def write():
        for start in range(1, 600, 50):
            chunk = rows[start : start + 50], y[start : start + 50]
            model.partial_fit(*chunk) if batch else stream(model, *chunk)

    def read():
        return bits(score_one(model, probe)), bits(scores(model, [probe])[0])

    assert set().union(*read_during(write, read)) <= states
    assert_same(model, control, rows)


@learners()
def test_readers_see_the_old_model_or_the_new_during_fit(learner):
    X, y = learner.data(rows=500)
    states = {bits(scores(learner().fit(X, labels), X[:5])) for labels in (y, y[::-1])}
    model = learner().fit(X, y)

    def write():
        for labels in (y[::-1], y) * 2:
            model.fit(X, labels)

    assert set(read_during(write, lambda: bits(scores(model, X[:5])))) <= states


@learners(online=True, named=True)
def test_concurrent_writers_lose_nothing(learner):
    X, y = learner.data(rows=200)
    model = learner()

    def write(thread):
        rows = [row | {f"{thread}:{i}": 1.0} for i, row in enumerate(as_dicts(X))]
        stream(model, rows[:100], y[:100]).partial_fit(rows[100:], y[100:])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    assert model.n_seen_ == 800
    assert model.n_features_in_ == len(set(model.feature_names_in_)) == 13 + 800


@learners(online=True, named=True)
def test_files_and_snapshots_hold_a_state_between_two_examples_whatever_the_writer_does(learner):
    X, y = problem(5, rows=160)
    rows = [row | {f"new{i}": 1.0, "size": 50.0 + i} for i, row in enumerate(as_dicts(X))]
    y, probe = np.minimum(y, 1 + np.arange(160) // 30), rows[0]
    options = {"features": Features()} | ({"probability": True} if learner.multiclass else {})
    control, model = (stream(learner(**options), rows[:1], y[:1]) for _ in range(2))
    states = {bits(score_one(control, probe))}

    def steps(learn):
        for start in range(0, 160, 40):
            yield lambda m: learn(m, rows[start : start + 40], y[start : start + 40])  # noqa: B023
            yield lambda m: m.set_params(limits=Limits(max_classes=99 + start))  # noqa: B023
            if hasattr(model, "prune"):
                yield lambda m: m.prune(20)
            if start == 80:
                yield lambda m: m.fit(rows[:40], y[:40])

    def one_by_one(model, rows, labels):
        for x, label in zip(rows, labels, strict=True):
            states.add(bits(score_one(stream(model, [x], [label]), probe)))

    for step in steps(one_by_one):
        step(control)
        states.add(bits(score_one(control, probe)))

    def write():
        for step in steps(learner.cls.partial_fit):
            step(model)
            assert states.issuperset(read())

    def read():
        return [
            bits(scores(m, [probe])[0]) for m in (model, model.snapshot(), loaded(saved(model)))
        ]

    assert set().union(*read_during(write, read)) <= states
    assert_same(model, control, rows)


def test_a_parameter_that_is_set_during_fit_applies_afterwards():
    X, y = problem()
    model = Perceptron().fit(X, y)

    class Interruption(dict):
        def items(self):
            stream(model.set_params(learning_rate=5.0), X[:1], y[:1])
            return super().items()

    model.fit([Interruption(a=1.0), {"a": -1.0}], [1, 0])
    model.learn_one({"b": 1.0}, int(not model.predict_one({"b": 1.0})))
    assert abs(model.coef_[0, 1]) == 5
