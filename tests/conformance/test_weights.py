"""Sample weights and class weights."""

import numpy as np
import pytest

from tests.conformance.registry import classifiers, learners
from tests.support import (
    as_dicts,
    assert_close,
    assert_same,
    loaded,
    saved,
    scores,
    stream,
    unchanged,
)


@learners()
def test_a_weight_of_one_is_no_weight(learner):
    X, y = learner.data()
    assert_same(learner().fit(X, y, sample_weight=np.ones(len(y))), learner().fit(X, y), X)


@learners()
def test_fit_with_zero_weights_equals_fit_without_those_rows(learner):
    X, y = learner.data()
    keep = np.arange(len(y)) % 4 != 1
    y[1] = 99
    weighted = learner().fit(X, y, sample_weight=keep)
    assert_same(weighted, learner().fit(X[keep], y[keep]), X)


@learners(online=True)
@pytest.mark.parametrize("trained", [False, True], ids=["new", "trained"])
def test_zero_weights_and_empty_batches_change_nothing(learner, trained):
    X, y = learner.data()
    model = learner().partial_fit(X, y) if trained else learner()
    with unchanged(model):
        model.learn_one(X[0], 99, 0)
        model.partial_fit(X, y + 99, sample_weight=np.zeros(len(y)))
        model.partial_fit(X[:0], y[:0])
        model.partial_fit([], [])


@learners(named=True)
def test_names_seen_only_at_weight_zero_are_not_registered(learner):
    X, y = learner.data()
    rows, weights = [{"skipped": 1.0}, *as_dicts(X[1:])], np.arange(len(y)) > 0
    models = [learner().fit(rows, y, sample_weight=weights)]
    if learner.online:
        models.append(learner().partial_fit(rows, y, sample_weight=weights))
        models.append(stream(learner(), rows, y, weights.astype(float)))
    for model in models:
        assert "skipped" not in model.feature_names_in_
        assert model.n_features_in_ == 13


@classifiers("class_weight")
def test_class_weight_multiplies_sample_weight(learner):
    X, y = learner.data()
    weights = np.random.default_rng(0).uniform(0.5, 2, size=len(y))
    product = weights * np.where(y == 1, 4, 1)
    model = learner(class_weight={1: 4.0}).fit(X, y, sample_weight=weights)
    assert_same(model, learner().fit(X, y, sample_weight=product), X)
    if learner.online:
        model = stream(learner(class_weight={1: 4.0}), X, y, weights)
        assert_same(model, learner().partial_fit(X, y, sample_weight=product), X)


@classifiers("class_weight")
def test_fit_works_out_balanced_weights(learner):
    X, y = learner.data()
    counts = np.bincount(y)
    explicit = learner(class_weight=dict(enumerate(len(y) / (len(counts) * counts)))).fit(X, y)
    balanced = learner(class_weight="balanced").fit(X, y)
    assert_close(scores(balanced, X), scores(explicit, X))


@classifiers("class_weight", online=True)
@pytest.mark.parametrize("fitted", [False, True])
def test_balanced_weights_in_a_stream_do_not_depend_on_batches(learner, fitted):
    X, y = learner.data(rows=300)
    whole, single = (learner(class_weight="balanced") for _ in range(2))
    if fitted:
        whole.fit(X[:50], y[:50] % 2), single.fit(X[:50], y[:50] % 2)
    single = loaded(saved(stream(single, X[:170], y[:170])))
    assert_same(whole.partial_fit(X, y), single.partial_fit(X[170:], y[170:]), X)
