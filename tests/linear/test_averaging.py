import numpy as np
import pytest

from tests.linear.learners import AVERAGED, each, textbook_averaged, textbook_balanced
from tests.support import assert_close, problem, stream
from winnowkit import Perceptron

pytestmark = pytest.mark.numeric


@pytest.mark.parametrize("halflife", [None, 1, 25.5])
@pytest.mark.parametrize("winnow", [False, True], ids=["perceptron", "balanced"])
def test_average_is_the_mean_of_the_plain_learners_iterates(winnow, halflife):
    X, y = problem()
    if winnow:
        plain = textbook_balanced(alpha=1.2, classes=range(3))
        model = textbook_balanced(alpha=1.2, average=True, halflife=halflife)
    else:
        plain, model = Perceptron(classes=range(3)), textbook_averaged(halflife=halflife)
    iterates = [stream(plain, [x], [label]).coef_ for x, label in zip(X, y, strict=True)]
    for end in (40, 80, 120):
        model.partial_fit(X[end - 40 : end], y[end - 40 : end], classes=range(3))
        discounts = 0.5 ** (np.arange(end)[::-1] / (halflife or np.inf))
        assert_close(model.coef_, np.average(iterates[:end], axis=0, weights=discounts))


def test_fit_goes_on_while_the_average_is_wrong():
    X, y = [[3, 3], [4, 3], [1, 1]], [1, 1, -1]
    model = textbook_averaged(shuffle=False, max_iter=1000).fit(X, y)
    assert model.n_iter_ > Perceptron(shuffle=False).fit(X, y).n_iter_
    assert model.converged_
    assert model.score(X, y) == 1


@each(AVERAGED)
def test_halflife_recovers_from_drift(make):
    X = np.random.default_rng(0).normal(size=(22_000, 10))
    y = np.append(X[:20_000, 0] > 0, X[20_000:, 0] < 0)

    def accuracy(halflife):
        model = make(halflife=halflife).partial_fit(X[:21_500], y[:21_500])
        return model.score(X[21_500:], y[21_500:])

    assert accuracy(None) < 0.5
    assert accuracy(100) > 0.9


@each(AVERAGED)
def test_normalize_keeps_the_magnitude_of_an_example(make):
    X = np.random.default_rng(0).uniform(0, 10, size=(5000, 2))
    y = X.sum(axis=1) > 11
    assert make(normalize=True).fit(X, y).score(X, y) > 0.95


@each(AVERAGED)
@pytest.mark.parametrize("scale", [2.0**-600, 2.0**600], ids=["tiny", "huge"])
def test_normalize_does_not_lose_a_norm_whose_square_is_out_of_range(make, scale):
    X, y = problem()
    plain, scaled = (
        make(normalize=True, fit_intercept=False).partial_fit(data, y) for data in (X, X * scale)
    )
    assert_close(scaled.coef_, plain.coef_)
