"""Overflow, and the limits on a model's size."""

import numpy as np
import pytest
from numpy.testing import assert_equal
from scipy import sparse

from tests.linear.learners import LINEAR, WINNOWS, each, textbook_averaged, textbook_balanced
from tests.support import as_dicts, assert_same, problem, refused, state, stream
from winnowkit import Perceptron

HUGE = 1e200  # As an example weight, it overflows the update of every learner.


@pytest.mark.numeric
@each(LINEAR)
@pytest.mark.parametrize("n_classes", [2, 5])
def test_an_update_that_would_overflow_moves_no_unit(make, n_classes):
    model = stream(make(), np.eye(n_classes, 6), range(n_classes))
    for label in range(1, n_classes):
        with refused(model, error=OverflowError):
            model.learn_one(np.eye(6)[0], label, HUGE)


@each(LINEAR)
def test_a_refused_first_example_leaves_the_model_unfitted(make):
    model = make()
    with refused(model, error=OverflowError):
        model.learn_one({"a": 1.0}, 1, HUGE)
    assert model.predict_one([1.0]) is None


@each(LINEAR)
@pytest.mark.parametrize("learned", [2, 30])
def test_partial_fit_keeps_the_rows_names_and_labels_before_an_overflow(make, learned):
    X, y = problem()
    rows, y, weights = as_dicts(X), y.tolist(), np.ones(len(y))
    rows[learned], y[learned], weights[learned] = {"refused": 1.0}, 7, HUGE
    rows[-1], y[-1] = {"never reached": 1.0}, 8
    model = make()
    with pytest.raises(OverflowError, match=f"{learned} rows were learned"):
        model.partial_fit(rows, y, sample_weight=weights)
    expected = make().partial_fit(rows[:learned], y[:learned])
    assert_same(model, expected, rows)
    assert_equal(model.feature_names_in_, expected.feature_names_in_)
    assert_same(model.partial_fit(rows, y), expected.partial_fit(rows, y), rows)


@each(LINEAR)
def test_a_fit_that_overflows_keeps_the_old_model(make):
    X, y = problem()
    model = make().fit(X, y)
    with refused(model, error=OverflowError):
        model.fit(X[:, :5], y, sample_weight=np.full(len(y), HUGE))


@pytest.mark.numeric
@each([Perceptron, textbook_averaged])
@pytest.mark.parametrize(("value", "weight"), [(1e308, 10), (1e151, 1), (1e100, 1e51)])
def test_a_step_is_at_most_1e150(make, value, weight):
    model = stream(make(), [[1, 0], [-1, 0]], [0, 1])
    with refused(model, error=OverflowError):
        model.learn_one([1, value], 1, weight)
    model.learn_one([1, 1e149], 1)
    assert model.coef_[0, 1] > 1e148


@pytest.mark.numeric
@each([*WINNOWS, textbook_balanced])
def test_a_winnow_weight_is_at_most_1e150(make):
    model = stream(make(classes=[0, 1]), [[0, 0]], [0])
    with refused(model, error=OverflowError):
        model.learn_one([1, 0], 1, 499)
    model.learn_one([1, 0], 1, 498)
    assert model.coef_[0, 0] == 2.0**498


@pytest.mark.numeric
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("x", [[1e308, 0, 0], [1e308, 1e308, 1e308]], ids=["infinite", "nan"])
def test_a_score_that_overflows_is_an_error(n_classes, x):
    model = stream(Perceptron(), 100 * np.eye(n_classes, 3), range(n_classes))
    for method, argument in [
        (model.predict_one, x),
        (model.decision_one, x),
        (model.predict, [x]),
        (model.decision_function, sparse.csr_array([x])),
        (lambda x: model.learn_one(x, 0), x),
    ]:
        with refused(model, error=OverflowError):
            method(argument)


@each(LINEAR)
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize(
    ("width", "n_classes"),
    [(2**28 + 1, 2), (10**12, 2), (1, 65_537), (2**27, 16)],
    ids=["features", "64-bit index", "classes", "bytes"],
)
def test_a_model_past_a_limit_is_refused(make, method, width, n_classes):
    rows = np.arange(n_classes)
    X = sparse.csr_array(
        (np.ones(n_classes), (rows, np.full(n_classes, width - 1))), shape=(n_classes, width)
    )
    model = make()
    with refused(model):
        getattr(model, method)(X, rows)
    assert state(model.fit(*problem())) == state(make().fit(*problem()))


def test_a_stream_of_unique_labels_stops_at_the_limit():
    model = Perceptron(max_iter=1).fit([[1.0], [2.0], [3.0]], [0, 1, 2])
    with refused(model, "classes"):
        model.partial_fit(np.ones((65_534, 1)), np.arange(3, 65_537))
