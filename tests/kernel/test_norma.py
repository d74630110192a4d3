"""What NORMA's parameters promise."""

import numpy as np
import pytest
from numpy.testing import assert_equal

from tests.kernel.learners import classifier, detector, noisy, regressor
from tests.support import assert_close, refused, scores
from winnowkit import NormaClassifier, NormaNoveltyDetector, NormaRegressor


@pytest.mark.parametrize("nu", [0.2, 0.6])
def test_nu_is_the_frequency_of_margin_errors(nu):
    X, y = noisy(2, rows=3000, noise=0.1)
    model = classifier(nu=nu, budget=200, margin=1.0).partial_fit(X, y, classes=[0, 1])
    assert_close(model.n_updates_ / 3000, nu - (model.margin_[0] - 1) / (0.3 * 3000))
    assert model.n_updates_ / 3000 == pytest.approx(nu, abs=0.01)


@pytest.mark.parametrize("loss", ["epsilon", "huber"])
@pytest.mark.parametrize("nu", [0.1, 0.5])
def test_nu_is_the_frequency_of_errors_outside_the_tube(loss, nu):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 2))
    y = np.sin(X[:, 0]) + rng.normal(size=3000) / 2
    model = regressor(loss=loss, nu=nu, learning_rate=0.05).partial_fit(X[:500], y[:500])
    outside = 0
    for x, target in zip(X[500:], y[500:], strict=True):
        outside += abs(target - model.predict_one(x)) > model.epsilon_
        model.learn_one(x, target)
    assert outside / 2500 == pytest.approx(nu, abs=0.01)


@pytest.mark.parametrize("nu", [0.02, 0.1])
@pytest.mark.parametrize("width", [2, 10])
def test_the_alarm_rate_is_nu_and_far_outliers_raise_it(nu, width):
    rng = np.random.default_rng(0)
    X, far = rng.normal(size=(12_000, width)), rng.random(12_000) < 0.005
    X[far] *= 5 * np.sqrt(width) / np.linalg.norm(X[far], axis=1, keepdims=True)
    model = NormaNoveltyDetector(nu=nu, budget=300).partial_fit(X[:4000])
    alarms = []
    for x in X[4000:]:
        alarms.append(model.predict_one(x) == -1)
        model.learn_one(x)
    assert np.mean(alarms) == pytest.approx(nu, rel=0.15)
    assert np.mean(alarms, where=far[4000:]) > 0.95


def test_the_detectors_outputs_agree():
    X, _ = noisy()
    model = detector().fit(X)
    assert_close(model.score_samples(X) - model.offset_, model.decision_function(X))
    assert_equal(model.predict(X), np.where(model.decision_function(X) < 0, -1, 1))
    assert_equal(detector().fit_predict(iter(X.tolist())), model.predict(X))
    assert set(model.predict(X)) == {-1, 1}


@pytest.mark.parametrize("kernel", ["linear", "poly"])
def test_squared_loss_does_not_diverge_on_unscaled_data(kernel):
    X = 100 * np.random.default_rng(0).normal(size=(500, 2))
    y = X @ [3, -1]
    model = regressor(kernel=kernel, budget=500, regularization=0).partial_fit(X, y)
    assert model.score(X, y) > 0.9


def test_the_regressors_score_is_the_weighted_coefficient_of_determination():
    X, y = noisy()
    model, weights = regressor().fit(X, y), np.arange(len(y))
    spread = weights @ (y - np.average(y, weights=weights)) ** 2
    assert_close(model.score(X, y, weights), 1 - weights @ (y - model.predict(X)) ** 2 / spread)


@pytest.mark.parametrize("answer", [np.nan, np.inf, "1", None])
def test_a_regressors_answer_must_be_a_finite_number(answer):
    X, y = noisy()
    model = regressor().fit(X, y)
    with refused(model, "y"):
        model.learn_one(X[0], answer)
    with refused(model, r"row 2\b"):
        model.partial_fit(X[:3], [0.5, 1, answer])


@pytest.mark.parametrize("make", [classifier, regressor, detector])
def test_coefficients_stay_finite_after_long_shrinking(make):
    """The shared scale is folded in many times, and old coefficients pass the smallest float."""
    X, y = noisy(2, rows=20_000)
    params = {} if make is detector else {"regularization": 1}
    model = make(learning_rate=0.5, budget=3000, **params).partial_fit(X, y)
    sizes = np.abs(model.dual_coef_[0])
    assert np.isfinite(scores(model, X[:50])).all()
    assert sizes[0] == 0
    assert 0 < sizes[-1] < 10
    assert (sizes[sizes > 0] >= np.finfo(float).tiny).all()


@pytest.mark.parametrize(
    ("model", "match"),
    [
        (NormaClassifier(learning_rate=0.5, regularization=2), "regularization"),
        (NormaRegressor(loss="squared", nu=0.5), "nu"),
        (NormaNoveltyDetector(learning_rate=1.0), "learning_rate"),
        (NormaNoveltyDetector(nu=None), "nu"),
    ],
    ids=str,
)
def test_parameters_that_do_not_go_together(model, match):
    with refused(model, match):
        model.fit(*noisy())
