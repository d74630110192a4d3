"""A sparse matrix means what its ``toarray()`` means."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_equal
from scipy import sparse

from tests.conformance.registry import learners
from tests.support import assert_close, assert_same, problem, refused, score_one, scores, stream
from winnowkit import AveragedPerceptron


def arrays_of(X):
    return X.data, X.indices, X.indptr


def assert_reads_like(data, X, y):
    model = AveragedPerceptron().fit(data, y)
    assert_close(model.decision_function(data), AveragedPerceptron().fit(X, y).decision_function(X))


FORMATS = pytest.mark.parametrize(
    "convert",
    [
        getattr(sparse, f"{layout}_{kind}")
        for layout in ("csr", "csc", "coo", "bsr", "lil", "dok", "dia")
        for kind in ("array", "matrix")
    ],
)


@FORMATS
def test_a_batch_in_any_format(convert):
    X, y = problem(rows=40)
    assert_reads_like(convert(X), X, y)


@FORMATS
def test_one_row_in_any_format(convert):
    X, y = problem(rows=40)
    model = stream(AveragedPerceptron(), [convert(X[[row]]) for row in range(40)], y)
    assert_close(model.decision_one(convert(X[:1])), model.decision_one(X[0]))
    assert_same(model, AveragedPerceptron().partial_fit(sparse.csr_array(X), y), X)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "int64", "float32", "float64"])
@pytest.mark.parametrize(
    ("indices", "indptr"), [("int32", "int32"), ("int64", "int64"), ("int32", "int64")]
)
def test_value_and_index_types(dtype, indices, indptr):
    X, y = problem()
    X = (10 * np.abs(X)).astype(dtype)
    data = sparse.csr_array(X)
    data.indices, data.indptr = data.indices.astype(indices), data.indptr.astype(indptr)
    for array in arrays_of(data):
        array.flags.writeable = False
    assert_reads_like(data, X, y)


def test_strided_parts():
    X, y = problem()
    data = sparse.csr_array(X)
    data.data, data.indices, data.indptr = (np.repeat(part, 2)[::2] for part in arrays_of(data))
    assert_reads_like(data, X, y)


@pytest.mark.parametrize("convert", [sparse.csr_array, sparse.coo_array])
def test_one_dimensional_rows_alone_and_in_a_list(convert):
    X, y = problem(rows=40)
    rows = [convert(x) for x in X]
    assert_reads_like(rows, X, y)
    assert_same(stream(AveragedPerceptron(), rows, y), AveragedPerceptron().partial_fit(rows, y), X)


ENTRIES = st.lists(st.tuples(st.integers(0, 4), st.integers(-2, 2)), max_size=7)


@pytest.mark.numeric
@learners()
@settings(max_examples=12)
@given(rows=st.lists(ENTRIES, min_size=3, max_size=8))
def test_unsorted_repeated_and_zero_entries(learner, rows):
    rows = [[(3, 2), (1, 1), (3, -2), (1, 1), (0, 0)], [], *rows]
    indices, values = np.array([entry for row in rows for entry in row]).T
    indptr = np.cumsum([0, *map(len, rows)])
    messy = sparse.csr_array((values * 1.0, indices.copy(), indptr), shape=(len(rows), 5))
    clean, y = sparse.csr_array(messy.toarray()), np.arange(len(rows)) % 2
    before = [array.copy() for array in arrays_of(messy)]

    model = learner().fit(messy, y)
    assert_close(scores(model, messy), scores(learner().fit(clean, y), clean))
    first = sparse.csr_array((values[:5] * 1.0, indices[:5].copy(), [0, 5]), shape=(1, 5))
    assert_close(score_one(model, first), scores(model, clean)[0])
    assert_equal(arrays_of(messy), before)


def test_complex_values_are_refused():
    X, y = problem()
    model = AveragedPerceptron().fit(X, y)
    with refused(model):
        model.predict(sparse.csr_array(X * 1j))
