"""BudgetSVC: its rule, its budget, and the streams it must cope with."""

import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal
from scipy import sparse

from tests.reference import merging
from tests.support import as_dicts, assert_same, problem, refused, stream
from winnowkit import BudgetSVC
from winnowkit.datasets import make_nonlinear


def wide_rows(n_rows, width, n_values, seed=0):
    rng = np.random.default_rng(seed)
    X = sparse.random(n_rows, width, n_values / width, "csr", random_state=rng)
    return sparse.csr_array(X), rng.integers(2, size=n_rows)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize(
    "options",
    [{}, {"regularization": 0.01}, {"halflife": 30}, {"gamma": 1.0}, {"budget": 1}],
    ids=str,
)
def test_equals_the_reference(n_classes, options):
    X, y = problem(n_classes, rows=200)
    weights = np.random.default_rng(1).uniform(0.5, 2, len(X))
    options = {"gamma": 0.1, "budget": 12} | options
    model = BudgetSVC(**options).partial_fit(X, y, range(n_classes), weights)
    oracle = merging.BudgetSVC(n_classes, **options)
    for example in zip(X, y, weights, strict=True):
        oracle.learn(*example)
    expected = np.squeeze([oracle.scores(x) for x in X])
    assert_allclose(model.decision_function(X), expected, rtol=1e-6, atol=1e-8)


def test_the_average_survives_rescaling():
    X, y = problem(2, rows=700)
    model = BudgetSVC(0.1, 8, halflife=2, classes=[0, 1])
    oracle = merging.BudgetSVC(2, 0.1, 8, halflife=2)
    for x, label in zip(X, y, strict=True):
        model.learn_one(x, label)
        oracle.learn(x, label)
        assert_allclose(model.decision_one(X[0]), oracle.scores(X[0])[0], atol=1e-5)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("budget", [10, 520])  # the larger is learned in blocks
def test_batches_streams_and_pickles_agree(budget, dtype):
    X, y = problem(3, rows=2000, noise=0.6)
    X = X.astype(dtype)
    whole = BudgetSVC(budget=budget).partial_fit(X, y)
    assert whole.n_updates_ > 2 * budget == 2 * len(whole.support_vectors_)
    resumed = pickle.loads(pickle.dumps(stream(BudgetSVC(budget=budget), X[:1500], y)))
    assert_same(whole, resumed.partial_fit(X[1500:], y[1500:]), X)


def test_dense_sparse_and_named_input_agree():
    X, y = problem(3, rows=300)
    expected = BudgetSVC(0.1, 15).partial_fit(X, y).decision_function(X)
    for rows in (sparse.csr_array(X), as_dicts(X)):
        scores = BudgetSVC(0.1, 15).partial_fit(rows, y).decision_function(rows)
        assert_allclose(scores, expected, atol=1e-7)


def test_merged_sparse_vectors_stop_growing():
    X, y = wide_rows(1200, 100_000, 40)
    model = BudgetSVC(0.01, 5).partial_fit(X[:600], y[:600])
    resumed = pickle.loads(pickle.dumps(model)).partial_fit(X[600:], y[600:])
    assert_same(model.partial_fit(X[600:], y[600:]), resumed, X)
    assert np.diff(model.support_vectors_.indptr).max() == 1024


def test_a_pruned_merge_keeps_the_largest_values_and_is_still_a_projection():
    X = np.zeros((2, 2400))
    X[0, :1200], X[1, 1200:] = np.random.default_rng(0).random((2, 1200))
    options = {"gamma": 1e-3, "regularization": 10, "classes": [0, 1]}
    apart = BudgetSVC(budget=2, **options).partial_fit(X, [1, 1])
    merged = BudgetSVC(budget=1, **options).partial_fit(X, [1, 1])
    (z,) = merged.support_vectors_
    assert np.count_nonzero(z) == 1200
    for half, parent in zip(np.split(z, 2), (X[0, :1200], X[1, 1200:]), strict=True):
        assert parent[half != 0].min() > parent[half == 0].max()
    assert_allclose(merged.decision_one(z), apart.decision_one(z))


def test_a_full_model_allocates_nothing():
    X, y = problem(3, rows=3000, noise=0.6)
    model = stream(BudgetSVC(0.1, 20), X[:1000], y)
    examples = list(zip(X[1000:], y[1000:].tolist(), strict=True))
    tracemalloc.start()
    for x, label in examples:
        model.learn_one(x, label)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 500


def test_a_third_class_keeps_the_margins_of_the_first_two():
    X, y = problem(2)
    model = BudgetSVC(0.1, 200, regularization=0.01).partial_fit(X, y)
    before = model.decision_function(X)
    model.learn_one(np.full(X.shape[1], 100.0), 2)
    after = model.decision_function(X)
    assert_allclose(after[:, 1] - after[:, 0], before, atol=0.15)


def test_a_full_model_learns_a_late_class_in_a_new_region():
    X, y = make_nonlinear(6000)
    model = BudgetSVC(budget=30).partial_fit(X[:5000], y[:5000])
    X, y = X[5000:].copy(), y[5000:].copy()
    X[::3], y[::3] = X[::3] / 4 + 50, 7
    model.partial_fit(X[:700], y[:700])
    assert_equal(model.predict(X[702::3]), 7)
    assert model.score(X[700:], y[700:]) > 0.93


def test_a_halflife_follows_drift():
    X, y = make_nonlinear(40_000)
    y = (y == y[0]) ^ (np.arange(len(y)) // 10_000 % 2 == 1)  # the classes swap three times
    steady, nimble = (BudgetSVC(budget=100, halflife=h).partial_fit(X, y) for h in (None, 2000))
    assert nimble.n_mistakes_ < 0.06 * len(y) < 0.075 * len(y) < steady.n_mistakes_


@pytest.mark.parametrize(("n_rows", "floor"), [(1000, 0.93), (300_000, 0.98)])
def test_the_default_regularization_suits_any_length(n_rows, floor):
    X, y = make_nonlinear(n_rows + 2000)
    model = BudgetSVC(budget=50).partial_fit(X[:n_rows], y[:n_rows])
    assert model.score(X[n_rows:], y[n_rows:]) > floor


@pytest.mark.parametrize("label", [0, 1, 2])
def test_a_step_that_would_overflow_changes_nothing(label):
    X, y = problem(2)
    model = BudgetSVC(0.1, 5).partial_fit(X, y)
    with refused(model, error=OverflowError):
        model.learn_one(X[0] + 50, label, 1e200)


def test_the_largest_steps_leave_a_model_that_loads():
    X, y = problem(3, rows=600)
    model = BudgetSVC(0.1, 5, halflife=1).partial_fit(X, y, sample_weight=1e107)
    assert np.isfinite(pickle.loads(pickle.dumps(model)).decision_function(X)).all()


def test_opposite_labels_on_one_point_cancel():
    model = BudgetSVC(1.0, 1).partial_fit(np.ones((400, 2)), [0, 1] * 200)
    assert_equal(model.support_vectors_, [[1, 1]])
    assert abs(model.decision_one([1, 1])) < 3


@pytest.mark.parametrize("options", [{"regularization": 0}, {"budget": 0}, {"halflife": 0}])
def test_bad_parameters_are_refused(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        BudgetSVC(**options).fit(*problem())


def test_several_labels_are_refused():
    with pytest.raises(ValueError, match="one label"):
        BudgetSVC().learn_one([1.0], {"a", "b"})


def with_a_cluster(n_rows, share, seed):
    """Class 1 is a small cluster among the rows of class 0."""
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(n_rows, 4)), (rng.random(n_rows) < share).astype(int)
    X[y == 1] = 0.4 * X[y == 1] + 0.8
    return X, y


@pytest.mark.parametrize("n_classes", [2, 3])
def test_an_old_model_learns_a_late_class_like_a_new_one(n_classes):
    def labelled(X, y):
        return X, np.where(y, 9, (X[:, 0] > 0) * (n_classes - 2))

    old = BudgetSVC(budget=50).partial_fit(*labelled(*with_a_cluster(200_000, 0, 0)))
    recent, cluster = labelled(*with_a_cluster(1000, 0.1, 1)), labelled(*with_a_cluster(500, 1, 2))
    expected = BudgetSVC(budget=50).partial_fit(*recent).score(*cluster)
    assert old.partial_fit(*recent).score(*cluster) > expected - 0.15 > 0.3


@pytest.mark.parametrize("rare", [0, 1])
def test_a_row_far_from_every_vector_is_not_given_to_a_rare_class(rare):
    X, y = with_a_cluster(40_000, 0.002, 0)
    y = y if rare else 1 - y
    model = BudgetSVC(budget=50, probability=True).partial_fit(X, y)
    assert model.predict_proba(np.full((1, 4), -30.0))[0, rare] < 0.2
    resumed = pickle.loads(pickle.dumps(model))
    assert_equal(
        resumed.partial_fit(X, y).predict_proba(X), model.partial_fit(X, y).predict_proba(X)
    )
