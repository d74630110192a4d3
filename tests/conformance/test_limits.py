"""A model stays within its limits, and says how it is doing."""

import gc
import sys
import tracemalloc
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_equal
from scipy import sparse

from tests.conformance.registry import classifiers, learners
from tests.support import (
    as_dicts,
    assert_same,
    loaded,
    peak_bytes,
    problem,
    refused,
    saved,
    score_one,
    scores,
    state,
    stream,
)
from winnowkit import Features, KernelPerceptron, LimitError, Limits, VotedPerceptron


def learning_methods(model):
    return [getattr(model, name) for name in ("fit", "partial_fit") if hasattr(model, name)]


def fill(model, examples):
    """Learn until a limit refuses an example, which must change nothing, then or later."""
    for x, y in examples:
        try:
            model.learn_one(x, y)
        except LimitError:
            with refused(model, "max_bytes", LimitError):
                model.learn_one(x, y)
            assert model.n_bytes_ <= model.limits.max_bytes
            return x, y
    pytest.fail("no limit was reached")


@learners()
@pytest.mark.parametrize("features", [None, Features(open_width=True)], ids=["fixed", "open"])
def test_an_index_of_a_trillion(learner, features):
    X, y = learner.data(rows=20)
    model = learner(features=features).fit(X, y)
    huge = sparse.csr_array(([1.0, 1.0], ([0, 1], [0, 10**12])), shape=(2, 10**12 + 1))

    def attempts():
        for learn in learning_methods(model):
            with refused(model, "features"):
                learn(huge, y[:2])
        for x in (huge[[1]], {10**12: 1.0}) if learner.online else ():
            with refused(model, "features"):
                model.learn_one(x, y[0])

    assert peak_bytes(attempts) < 2**20


@learners()
@pytest.mark.parametrize("features", [Features(hash_bits=21), Features(open_width=True)], ids=str)
def test_features_without_numbers_take_no_memory_for_scaling(learner, features):
    X = [{"a": 1.0}, {"b": 1.0}] if features.hash_bits else sparse.eye_array(2, 2**21).tocsr()
    scaled, unscaled = (
        learner(features=replace(features, standardize=flag)).fit(X, [0, 1])
        for flag in (True, False)
    )
    assert scaled.n_bytes_ == unscaled.n_bytes_
    assert len(saved(scaled.snapshot())) < len(saved(unscaled.snapshot())) + 1000


@classifiers()
def test_unique_labels(learner):
    X, _ = problem(rows=7)
    model = learner(limits=Limits(max_classes=5)).fit(X[:5], range(5))
    for learn in learning_methods(model):
        with refused(model, "max_classes", LimitError):
            learn(X, range(7))
    if learner.online:
        with refused(model, "max_classes", LimitError):
            model.learn_one(X[5], 5)


@learners()
def test_unique_names(learner):
    X, y = learner.data(rows=30)
    rows, model = as_dicts(X), learner(limits=Limits(max_features=13))
    model.fit(rows, y)
    rows[-1] |= {"one": "too many"}
    for learn in learning_methods(model):
        with refused(model, "max_features", LimitError):
            learn(rows, y)
    assert_equal(score_one(model, rows[-1]), scores(model, rows)[-1])


@learners(online=True)
@pytest.mark.parametrize("features", [None, Features()], ids=["raw", "standardised"])
def test_names_count_as_bytes_and_a_limit_can_be_raised(learner, features):
    model = learner(limits=Limits(max_bytes=200_000), features=features)
    x, y = fill(model, (([f"{i:0200}"], i % 2) for i in range(1000)))
    assert model.n_features_in_ > 20
    assert_same(loaded(saved(model)), model, [x])
    assert x[0] in stream(model.set_params(limits=None), [x], [y]).feature_names_in_


@pytest.mark.parametrize("kind", [KernelPerceptron, VotedPerceptron])
@pytest.mark.parametrize(("width", "n_classes"), [(50, 2), (1, 2), (2, 40)])
@pytest.mark.parametrize("max_bytes", [36_000, 56_000, 76_000])
def test_vectors_without_a_budget(kind, width, n_classes, max_bytes):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(20_000, width)), rng.integers(n_classes, size=20_000)
    model = kind(limits=Limits(max_bytes=max_bytes))
    fill(model, zip(X, y, strict=True))
    assert model.n_bytes_ > max_bytes / 3
    batch = kind(limits=model.limits)
    with pytest.raises(LimitError, match=f"{model.n_seen_} rows were learned"):
        batch.partial_fit(X, y)
    assert state(batch) == state(model)


def test_a_vote_log_that_grows_with_no_new_vector():
    model = VotedPerceptron(max_iter=10_000, limits=Limits(max_bytes=100_000))
    with refused(model, "max_bytes", LimitError):
        model.fit([[1.0], [1.0]], [0, 1])


@learners(online=True)
def test_a_model_past_a_lowered_limit_still_scores_and_loads(learner):
    X, y = learner.data(rows=30)
    model = learner().fit(as_dicts(X), y).set_params(limits=Limits(1, 1, 1))
    with pytest.raises(LimitError):
        model.learn_one({"new": 1.0}, y[0])
    assert_same(loaded(saved(model)), model, as_dicts(X))
    assert_same(model.snapshot(), model, as_dicts(X))


@learners()
def test_skipping_new_names_is_learning_without_them(learner):
    X, y = learner.data(rows=40)
    known = [dict.fromkeys(map("f{}".format, range(13)), 1.0), *as_dicts(X[1:])]
    rows = [known[0], *({f"n{i}": 2.0, **x, "city": "Oslo"} for i, x in enumerate(known[1:]))]
    make = partial(learner, **learner.without_folds)
    for method in [learner.cls.fit, *([learner.cls.partial_fit, stream] if learner.online else [])]:
        model = method(make(limits=Limits(max_features=13, when_full="skip")), rows, y)
        assert_same(model, method(make(), known, y), known)
        assert_equal(scores(model, rows), scores(model, known))
        assert loaded(saved(model)).n_skipped_names_ == 2 * 39


@learners(online=True)
def test_skipping_the_columns_of_a_frame(learner):
    X, y = learner.data(rows=20)
    frame = pd.DataFrame(X).add_prefix("f")
    model = learner(limits=Limits(max_features=4, when_full="skip"))
    model = loaded(saved(model.partial_fit(frame, y))).partial_fit(frame, y)
    assert model.feature_names_in_.tolist() == ["f0", "f1", "f2", "f3"]
    assert model.n_skipped_names_ == 2 * 20 * 9


@classifiers(online=True)
def test_the_recent_error_is_a_fading_mean_of_the_mistakes(learner):
    model, wrong = learner(), []
    for x, label in zip(*learner.data(), strict=True):
        wrong.append(model.predict_one(x) != label)
        model.learn_one(x, label)
    assert model.recent_error_ == pytest.approx(
        np.average(wrong[::-1], weights=0.999 ** np.arange(120))
    )


@learners()
def test_many_calls_leave_no_memory_behind_even_if_they_fail(learner):
    X, y = learner.data(rows=20)
    rows = as_dicts(X)
    options = {"probability": True} if learner.takes("probability") else {}
    model = learner(features=Features(text="note"), limits=Limits(13), **options).fit(rows, y)
    snapshot = model.snapshot()
    calls = [
        model.predict_one,
        model.explain_one,
        snapshot.predict_one,
        lambda x: model.predict([x]),
    ]
    if learner.online:
        calls += [lambda x: model.learn_one(x, y[0]), lambda x: model.partial_fit([x], y[:1])]

    def bytes_after(rounds):
        for i in rounds:
            for x in ({f"{i}": 1.0, "note": f"é {i}"}, {"f1": i * np.inf, "f2": f"{i}"}, f"{i}"):
                for call in calls:
                    with suppress(ValueError):
                        call(x)
        gc.collect(1)
        (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        before = bytes_after(range(100, 250))
        assert bytes_after(range(250, 400)) - before < 3000
    finally:
        tracemalloc.stop()
