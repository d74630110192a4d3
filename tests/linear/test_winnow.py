import math

import numpy as np
import pytest
from numpy.testing import assert_equal
from scipy import sparse

from tests.linear.learners import WINNOWS, each, textbook_balanced
from tests.support import assert_same, problem, refused, stream
from winnowkit import Winnow1, Winnow2

pytestmark = pytest.mark.numeric


def mistake_bound(make, alpha, threshold, k, n):
    """Littlestone's bounds, on a monotone disjunction of k of n variables."""
    promotions = k * (math.log(threshold, alpha) + 1)
    if make is Winnow1:
        return alpha * promotions + n / threshold
    return (alpha + 1) * promotions + alpha * n / ((alpha - 1) * threshold)


@each(WINNOWS)
@pytest.mark.parametrize(("k", "n"), [(1, 16), (3, 200), (8, 2000)])
@pytest.mark.parametrize(("alpha", "share"), [(2.0, 0.5), (1.5, 1.0), (4.0, 0.1)])
def test_mistake_bound_on_a_disjunction(make, k, n, alpha, share):
    X = np.random.default_rng(n).random((600, n)) < 1 - 0.5 ** (1 / k)
    y = X[:, :k].any(axis=1)
    model = make(alpha=alpha, threshold=share * n, max_iter=1000).fit(X, y)
    assert model.converged_
    assert_equal(model.predict(X), y)
    assert 0 < model.n_mistakes_ <= mistake_bound(make, alpha, share * n, k, n)


@pytest.mark.parametrize(("make", "demoted"), [(Winnow1, [0, 2, 0, 1]), (Winnow2, [1, 2, 0.5, 1])])
def test_defaults_are_the_textbook_algorithm(make, demoted):
    model = make()
    model.learn_one([1, 1, 0, 0], 1)
    assert_equal(model.coef_, [[2, 2, 1, 1]])
    model.learn_one([1, 0, 1, 0], 0)
    assert_equal(model.coef_, [demoted])
    assert_equal(model.intercept_, [-2])


@each(WINNOWS)
def test_a_negative_example_at_the_threshold_is_correct(make):
    model = stream(make(classes=[0, 1]), [[1, 1, 0, 0]], [0])
    assert model.decision_one([1, 1, 0, 0]) == 0
    assert (model.n_mistakes_, model.n_updates_) == (0, 0)


@each(WINNOWS)
@pytest.mark.parametrize("labels", [(0, 1), (-1, 1), (False, True), (0.0, 1.0)], ids=str)
def test_the_positive_class_is_known_before_it_is_seen(make, labels):
    X, codes = problem(2)
    order = np.argsort(codes, kind="stable")
    X, y = np.abs(X[order]), np.array(labels)[codes[order]]
    model = stream(make(), X, y)
    assert model.coef_.shape == (1, 13)
    assert_equal(model.coef_, stream(make(classes=labels), X, y).coef_)


@each(WINNOWS)
def test_a_disjunction_is_learned_whichever_label_sorts_first(make):
    X = np.random.default_rng(0).random((500, 30)) < 0.2
    y = np.where(X[:, :3].any(axis=1), "fraud", "ok")
    model = make().fit(X, y)
    assert model.coef_.shape == (2, 30)
    assert_equal(X @ model.coef_[0] + model.intercept_[0] > 0, y == "fraud")


@each(WINNOWS)
def test_a_mistake_that_moves_no_weight_is_not_an_update(make):
    model = stream(make(classes=[0, 1]), [[0, 0]], [1])
    assert (model.n_seen_, model.n_mistakes_, model.n_updates_) == (1, 1, 0)


def test_winnow1_never_revives_an_eliminated_weight():
    model = stream(Winnow1(threshold=0.5), [[1, 0]] * 5, [0, 1, 1, 1, 1])
    assert_equal(model.coef_, [[0, 1]])
    assert model.n_updates_ == 1


def test_winnow2_weights_stop_at_a_floor_and_recover():
    model = Winnow2(threshold=1.0).partial_fit([[1, 1], [0, 1]] * 1200, [0, 1] * 1200)
    assert model.coef_[0, 0] == 2.0**-1000
    model.partial_fit([[1, 0]] * 1001, [1] * 1001)
    assert model.coef_[0, 0] == 2
    assert model.predict_one([1, 0]) == 1


@pytest.mark.parametrize("classes", [[0, 1], None], ids=["known label", "new label"])
def test_winnow2_demotes_to_the_floor_under_a_huge_weight(classes):
    model = stream(Winnow2(threshold=0.5, classes=classes), [[1, 0]], [0], [1e6])
    assert_equal(model.coef_, [[2.0**-1000, 1]])


@each(WINNOWS)
@pytest.mark.parametrize("binarize", [0.0, 0.5])
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_only_values_above_binarize_are_active(make, binarize, layout):
    model = make(binarize=binarize)
    model.partial_fit(layout(np.array([[binarize, binarize + 1e-9, -3, 1e300]])), [1])
    assert_equal(model.coef_, [[1, 2, 1, 2]])


@each(WINNOWS)
@pytest.mark.parametrize("x", [sparse.csr_array([[1.0, 0.0]]), {0: 1.0}], ids=["sparse", "dict"])
def test_negative_binarize_needs_dense_rows(make, x):
    model = stream(make(binarize=-1.0), [[1, 0], [0, 1]], [0, 1])
    with refused(model, "binarize"):
        model.learn_one(x, 1)
    with refused(model, "binarize"):
        model.predict_one(x)


@each(WINNOWS)
@pytest.mark.parametrize("x", [{"a": 1.0}, ["a"]], ids=["dict", "tokens"])
def test_names_start_at_weight_one_under_a_threshold_of_128(make, x):
    model = stream(make(), [x, x], [0, 1])
    assert_equal(model.intercept_, [-128])
    assert model.decision_one({"a": 1, "unseen": 5, "inactive": -1}) == 2 + 1 - 128
    assert model.decision_one(["a", "a", "unseen", "unseen"]) == 2 + 1 - 128


@each(WINNOWS)
def test_a_name_that_arrives_late_was_an_inactive_column(make):
    X, y = problem()
    X[:50, 4] = X[:90, 9] = 0
    rows = [{f"f{j}": value for j, value in enumerate(row) if value} for row in X]
    named, positional = stream(make(threshold=6), rows, y), stream(make(threshold=6), X, y)
    assert_equal(named.decision_function(rows), positional.decision_function(X))


@each(WINNOWS)
def test_a_weight_is_an_exponent(make):
    assert_equal(stream(make(threshold=9), [[1, 0]], [1], [3]).coef_, [[8, 1]])
    X, y = problem()
    assert_same(stream(make(alpha=4), X, y), stream(make(), X, y, [2] * len(y)), X)


def test_balanced_winnow_weight_is_the_difference_of_two_powers():
    model = stream(textbook_balanced(classes=[0, 1]), [[1, -2, 0, 3]], [1])
    assert_equal(model.coef_, [[2 - 1 / 2, 1 / 4 - 4, 0, 8 - 1 / 8]])
    assert_equal(model.intercept_, [2 - 1 / 2])


def test_balanced_winnow_learns_a_rule_that_is_not_monotone():
    X = np.random.default_rng(0).random((400, 40)) < 0.5
    y = X[:, 0] & ~X[:, 1]
    assert textbook_balanced(alpha=1.2, max_iter=100).fit(X, y).score(X, y) == 1
