"""Bad input raises an error that locates it, and changes nothing."""

import numpy as np
import pytest
from scipy import sparse

from tests.conformance.registry import classifiers, learners
from tests.support import as_dicts, assert_same, refused, score_one, scores, state

NOT_FINITE = [np.nan, np.inf, -np.inf]


def batch_learning(model):
    return [getattr(model, name) for name in ("fit", "partial_fit") if hasattr(model, name)]


def assert_batch_refused(model, X, y, match=None):
    for learn in batch_learning(model):
        with refused(model, match):
            learn(X, y)
    with refused(model, match):
        model.predict(X)
    with refused(model, match):
        scores(model, X)


def assert_example_refused(model, x, y, match=None):
    with refused(model, match):
        model.predict_one(x)
    with refused(model, match):
        score_one(model, x)
    if hasattr(model, "learn_one"):
        with refused(model, match):
            model.learn_one(x, y)


@pytest.mark.numeric
@learners()
@pytest.mark.parametrize("value", NOT_FINITE)
@pytest.mark.parametrize(
    ("form", "feature"),
    [
        (np.asarray, "2"),
        (np.float32, "2"),
        (np.asfortranarray, "2"),
        (np.ndarray.tolist, "2"),
        (sparse.csr_matrix, "2"),
        (as_dicts, "'f2'"),
    ],
    ids=["float64", "float32", "fortran", "lists", "sparse", "dicts"],
)
def test_a_value_that_is_not_finite(learner, form, feature, value):
    X, y = learner.data(rows=20)
    model = learner().fit(form(X), y)
    X[3, 2] = value
    assert_batch_refused(model, form(X), y, rf"row 3\b.*feature {feature}|{feature}.*row 3\b")
    assert_example_refused(model, form(X)[3], y[3], f"feature {feature}")


@pytest.mark.numeric
@learners()
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_no_column_hides_a_nan(learner, dtype):
    """Not in any lane of a vector, nor under a weight of zero."""
    X, y = learner.data(rows=20, width=37)
    X[:, 20:] = 0
    model = learner().fit(X.astype(dtype), y)
    for column in range(37):
        bad = X.astype(dtype)
        bad[-1, column] = np.nan
        assert_batch_refused(model, bad, y, rf"feature {column}\b")
        assert_example_refused(model, bad[-1], y[-1], rf"feature {column}\b")


@learners(named=True)
@pytest.mark.parametrize("value", NOT_FINITE)
def test_an_unseen_name_does_not_hide_a_bad_value(learner, value):
    X, y = learner.data()
    model = learner().fit(as_dicts(X), y)
    assert_example_refused(model, {"new": 1.0, "bad": value}, y[0], "feature 'bad'")
    assert_batch_refused(model, [{"new": 1.0}, {"bad": value}], y[:2], "feature 'bad'")


@classifiers(online=True, named=True)
def test_a_refused_batch_leaves_no_names_or_labels_behind(learner):
    X, y = learner.data()
    rows = as_dicts(X)
    model, control = (learner().partial_fit(rows[:2], y[:2]) for _ in range(2))
    with refused(model, "row 1"):
        model.partial_fit([{"new": 1.0}, {"f0": np.nan}], [9, 0])
    assert_same(model.partial_fit(rows, y), control.partial_fit(rows, y), rows)


@learners(online=True)
def test_refused_first_input_does_not_fix_the_width(learner):
    X, y = learner.data()
    model = learner()
    with refused(model):
        model.learn_one([1.0, np.nan], y[0])
    with refused(model):
        model.partial_fit([[1.0], [np.nan]], y[:2])
    assert_same(model.partial_fit(X, y), learner().partial_fit(X, y), X)


@learners()
@pytest.mark.parametrize("form", [np.asarray, np.ndarray.tolist, sparse.csr_matrix])
@pytest.mark.parametrize("width", [12, 14])
def test_a_wrong_width(learner, form, width):
    model = learner().fit(*learner.data())
    X, y = learner.data(width=width)
    assert_example_refused(model, form(X)[0], y[0], "13")
    with refused(model, "13"):
        model.predict(form(X))
    if learner.online:
        with refused(model, "13"):
            model.partial_fit(form(X), y)


@learners()
@pytest.mark.parametrize(
    ("dtype", "index"), [("int32", -1), ("int32", 13), ("int64", -1), ("int64", 2**32 + 1)]
)
def test_a_sparse_index_out_of_range(learner, dtype, index):
    X, y = learner.data()
    model = learner().fit(X, y)
    X = sparse.csr_array(X)
    X.indices, X.indptr = X.indices.astype(dtype), X.indptr.astype(dtype)
    X.indices[X.indptr[4] - 1] = index
    assert_batch_refused(model, X, y, r"row 3\b")


@learners()
@pytest.mark.parametrize(("position", "offset"), [(0, -1), (3, 0), (3, 10**6), (-1, 10**6)])
def test_sparse_row_offsets_that_are_inconsistent(learner, position, offset):
    X, y = learner.data()
    model = learner().fit(X, y)
    X = sparse.csr_array(X)
    X.indptr[position] = offset
    assert_batch_refused(model, X, y)


@learners()
@pytest.mark.parametrize("weight", [-1.0, *NOT_FINITE])
def test_a_bad_weight(learner, weight):
    X, y = learner.data()
    model = learner().fit(X, y)
    for learn in batch_learning(model):
        with refused(model, r"row 3\b"):
            learn(X, y, sample_weight=np.where(np.arange(len(y)) == 3, weight, 1))
    if learner.online:
        with refused(model, "weight"):
            model.learn_one(X[0], y[0], weight)


@classifiers()
def test_lengths_that_do_not_match(learner):
    X, y = learner.data()
    model = learner().fit(X, y)
    for learn in batch_learning(model):
        for labels, weights in [(y[1:], None), (None, None), (y, y[1:]), (y, np.ones((len(y), 2)))]:
            with refused(model):
                learn(X, labels, sample_weight=weights)


@learners()
def test_fit_needs_something_to_learn(learner):
    X, y = learner.data()
    model = learner().fit(X, y)
    for arguments in [(X[:0], y[:0]), ([], []), (X[:, :0], y), (X, y, np.zeros(len(y)))]:
        with refused(model):
            model.fit(*arguments)


@pytest.mark.numeric
@learners(online=True)
@pytest.mark.parametrize("value", [1e308, -1e308, 1e155, 5e-324, 1e-310])
@pytest.mark.parametrize("weight", [1, 10])
def test_an_extreme_value_is_refused_or_harmless(learner, value, weight):
    X, y = learner.data()
    model = learner().partial_fit(X, y)
    for target in y[:3]:
        before = state(model)
        try:
            model.learn_one(np.full(13, value), target, weight)
        except OverflowError:
            assert abs(value) > 1
            assert state(model) == before
    assert np.isfinite(scores(model, X)).all()
