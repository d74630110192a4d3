"""Each layout has loops of its own. At every size around their edges, all give the same bits."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal

from winnowkit import AveragedPerceptron, Perceptron, Winnow2

pytestmark = pytest.mark.numeric

WIDTHS = [1, 2, 7, 8, 9, 24, 31, 32, 33, 57, 70]


@pytest.mark.parametrize("learner", [Perceptron, AveragedPerceptron, Winnow2])
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int32, bool])
@pytest.mark.parametrize("n_classes", [2, 11])
def test_fortran_order_scores_and_learns_as_c_order_does(learner, dtype, n_classes):
    rng = np.random.default_rng(0)
    for width in WIDTHS:
        X = (3 * rng.normal(size=(530, width))).round(width % 2 * 9).astype(dtype)
        y, by_columns = rng.integers(n_classes, size=530), np.asfortranarray(X)
        model = learner().partial_fit(X, y)
        assert_equal(learner().partial_fit(by_columns, y).coef_, model.coef_)
        expected = np.array([model.decision_one(x) for x in X])
        values = X > 0 if learner is Winnow2 else X
        assert_allclose(
            expected.reshape(530, -1), values @ model.coef_.T + model.intercept_, atol=1e-9
        )
        for n_rows in (3, 8, 31, 32, 33, 513, 530):
            assert_equal(model.decision_function(by_columns[:n_rows]), expected[:n_rows])


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("learner", [Perceptron, Winnow2])
def test_a_bad_value_is_found_wherever_it_lies(learner, dtype, order):
    y = np.arange(70) % 2
    model = learner().fit(np.ones((70, 43)), y)
    for row, column in [(0, 0), (69, 42), (33, 40), (64, 7)]:
        X = np.ones((70, 43), dtype, order)
        X[row, column] = np.inf
        for call in (model.predict, lambda X: model.partial_fit(X, y)):
            with pytest.raises(ValueError, match=f"row {row}: feature {column} is inf"):
                call(X)


@pytest.mark.parametrize("n_classes", [3, 8, 9, 21])
def test_of_equal_scores_the_first_class_wins_whatever_the_order_of_arrival(n_classes):
    rng = np.random.default_rng(0)
    X, y = rng.integers(-1, 2, (400, 3)), rng.integers(n_classes, size=400)
    model = Perceptron().partial_fit(X, y)
    scores = model.decision_function(X)
    assert ((scores == scores.max(axis=1, keepdims=True)).sum(axis=1) > 1).any()
    assert_equal(model.predict(X), scores.argmax(axis=1))
    assert [model.predict_one(x) for x in X] == scores.argmax(axis=1).tolist()
