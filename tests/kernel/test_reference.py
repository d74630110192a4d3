"""Every compiled kernel learner equals its plain NumPy version."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal

from tests.kernel.learners import (
    FORGETRONS,
    GROWING,
    KERNELS,
    ONLINE,
    classifier,
    detector,
    noisy,
    regressor,
    variation,
    voted,
)
from tests.linear.learners import each
from tests.reference import kernel as reference
from tests.support import as_sets, assert_close, facts, multilabel_problem, scores, stream
from winnowkit import Forgetron, KernelPerceptron, NormaRegressor

pytestmark = pytest.mark.numeric

MULTILABEL = [
    *GROWING,
    partial(KernelPerceptron, fit_intercept=True),
    variation(voted, prediction="average"),
    variation(voted, prediction="average", fit_intercept=False),
    variation(voted, prediction="last"),
    classifier,
    variation(classifier, nu=0.4, margin=0.5),
    variation(classifier, nu=0.4, schedule="sqrt", fit_intercept=False),
]
CLASSIFIERS = [*MULTILABEL, *FORGETRONS, *(variation(make, budget=1) for make in FORGETRONS)]
OTHERS = [
    regressor,
    variation(regressor, learning_rate=0.9),  # Weights above 1 would diverge.
    variation(regressor, schedule="sqrt", fit_intercept=False),
    variation(regressor, loss="epsilon", epsilon=0.5),
    variation(regressor, loss="epsilon", nu=0.4, schedule="sqrt"),
    variation(regressor, loss="huber", epsilon=0.8),
    variation(regressor, loss="huber", nu=0.95, epsilon=0.2),  # The tube closes.
    detector,
    variation(detector, schedule="sqrt", learning_rate=0.5),
]


def weights_for(y):
    return np.random.default_rng(2).choice([0, 0.3, 1, 2.5], size=len(y))


def answers_for(model, X, y):
    return np.sin(X[:, 0]) + X[:, 1] if isinstance(model, NormaRegressor) else y


def assert_matches(model, oracle, X):
    assert_equal(facts(model), facts(oracle))
    expected = np.array([oracle.decision_one(x) for x in X[:30]])
    tolerance = 1e-9 if X.dtype == np.float64 else 2e-5
    assert_allclose(scores(model, X[:30]), expected, 0, tolerance * np.abs(expected).max())
    for name in ("epsilon_", "offset_"):
        if hasattr(oracle, name):
            assert_close(getattr(model, name), getattr(oracle, name))
    if hasattr(oracle, "margin_"):
        margins = oracle.margin_[np.argsort(oracle.labels)]
        assert_close(model.margin_, margins[oracle.is_pair() :])


def tent(X, Z):
    return 2 / (1 + np.abs(X[:, None] - Z).sum(axis=2, dtype=float))


@each(ONLINE)
@pytest.mark.parametrize("kernel", [*KERNELS, tent])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_each_kernel(make, kernel, dtype):
    X, y = noisy(rows=100)
    model, X = make(kernel=kernel, gamma=0.3, degree=2, coef0=0.5), X.astype(dtype)
    y = answers_for(model, X, y)
    if make.func is Forgetron and kernel == "sigmoid":
        with pytest.raises(ValueError, match="kernel"):
            model.partial_fit(X, y)
        return
    oracle = stream(reference.like(model, 7), X, y)
    assert_matches(model.partial_fit(X, y), oracle, X)
    assert_equal(model.support_vectors_, oracle.vectors)
    assert model.support_vectors_.dtype == dtype


@each(CLASSIFIERS)
@pytest.mark.parametrize("classes", [[0, 1], list("abcde")], ids=str)
def test_known_classes_with_weights(make, classes):
    X, codes = noisy(len(classes))
    y, weights = np.array(classes)[codes], weights_for(codes)
    model = make(gamma=0.3).partial_fit(X, y, classes=classes, sample_weight=weights)
    oracle = stream(reference.like(model, 7, classes), X, y, weights)
    assert_matches(model, oracle, X)
    assert_equal(model.predict(X[:30]), [oracle.predict_one(x) for x in X[:30]])


@each(CLASSIFIERS)
@pytest.mark.parametrize("labels", ["abcd", "dbca"])
def test_late_classes(make, labels):
    X, codes = noisy(4)
    y = np.array([*labels])[np.minimum(codes, np.arange(150) // 30)]
    model = make(gamma=0.3).partial_fit(X, y)
    assert_matches(model, stream(reference.like(model, 7), X, y), X)


@each(MULTILABEL)
def test_several_labels(make):
    X, Y = multilabel_problem()
    X, y, weights = X + noisy(rows=120, width=13)[0] / 4, as_sets(Y), weights_for(Y)
    model = make(gamma=0.1).partial_fit(X, y, sample_weight=weights)
    assert_matches(model, stream(reference.like(model, 13), X, y, weights), X)


@each(OTHERS)
def test_regression_and_novelty_with_weights(make):
    X, y = noisy()
    model, weights = make(gamma=0.3), weights_for(y)
    y = answers_for(model, X, y)
    oracle = stream(reference.like(model, 7), X, y, weights)
    assert_matches(model.partial_fit(X, y, sample_weight=weights), oracle, X)
    assert_close(model.dual_coef_, oracle.coef.T)


# Not the greedy Forgetron: two copies of a row tie, and rounding decides which one it removes.
@each([*MULTILABEL, *FORGETRONS[:2], regressor, detector])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_several_passes_and_then_a_stream(make, n_classes):
    X, y = noisy(n_classes, rows=60)
    model, weights = make(max_iter=4, shuffle=False), weights_for(y)
    y = answers_for(model, X, y)
    model.fit(X, y, weights)
    oracle = reference.like(model, 7, getattr(model, "classes_", ())).fit(X, y, weights, 4)
    assert_matches(model, oracle, X)
    assert_matches(stream(model, X[:20], y[20:]), stream(oracle, X[:20], y[20:]), X)


@each([*GROWING, variation(voted, prediction="average")])
def test_later_passes_over_more_vectors_than_make_a_block(make):
    X, y = noisy(rows=1000, width=4, noise=1)
    model = make(gamma=0.5, max_iter=3, shuffle=False).fit(X, y)
    assert model.n_updates_ > 3 * 600
    assert_matches(model, reference.like(model, 4, range(3)).fit(X, y, np.ones(1000), 3), X)
    assert len(set(model.support_)) == len(model.support_)
    assert_equal(model.support_vectors_, X[model.support_])


@each(ONLINE)
@pytest.mark.parametrize("kernel", ["rbf", "poly"])
def test_gamma_follows_the_warm_up_and_then_freezes(make, kernel):
    X, y = noisy(rows=130)
    X[1], X[60:] = X[0], 1.5 * X[60:]
    y[1] = y[0]
    model = make(kernel=kernel)
    y, oracle = answers_for(model, X, y), reference.like(model, 7)
    for seen, (x, target) in enumerate(zip(X, y, strict=True), 1):
        model.learn_one(x, target)
        assert model.gamma_ == pytest.approx(reference.scale_gamma(X[: min(seen, 100)]), rel=1e-12)
    assert_matches(model, stream(oracle, X, y), X)
