"""Nothing is allocated but the result and the model's growth."""

import gc
import tracemalloc
from contextlib import suppress

import numpy as np
import pytest
from scipy import sparse

from tests.linear.learners import LINEAR, each
from tests.support import as_dicts, peak_bytes, problem, stream


@pytest.fixture(
    scope="module",
    params=[
        (dtype, index) for dtype in ("float32", "float64") for index in (None, "int32", "int64")
    ],
    ids=str,
)
def large(request):
    """A batch, its labels, and the size of its values, which no array of it is far below."""
    dtype, index = request.param
    X, y = problem(rows=1000, width=1000)
    X = X.astype(dtype)
    if index is None:
        return X, y, X.nbytes
    X = sparse.csr_array(X)
    X.indices, X.indptr = X.indices.astype(index), X.indptr.astype(index)
    return X, y, X.data.nbytes


@each(LINEAR)
def test_a_batch_is_not_copied(make, large):
    X, y, size = large
    model = make(max_iter=1).fit(X, y)
    assert peak_bytes(model.fit, X, y) < size / 4
    assert peak_bytes(model.partial_fit, X, y) < size / 4
    assert peak_bytes(model.predict, X) < size / 4
    assert peak_bytes(model.decision_function, X) < size / 4


@each(LINEAR)
def test_a_sparse_row_does_not_copy_the_weights(make):
    X = sparse.csr_array((np.ones(3), [5, 70_000, 2**18 - 1], range(4)), shape=(3, 2**18))
    model = make().partial_fit(X, [0, 1, 2])
    row = X[[1]]
    assert peak_bytes(model.predict, row) < 2**16
    assert peak_bytes(model.predict_one, row) < 2**16
    assert peak_bytes(model.learn_one, row, 0) < 2**16
    assert peak_bytes(model.partial_fit, row, [2]) < 2**16


@each(LINEAR)
@pytest.mark.parametrize("form", [list, as_dicts], ids=["arrays", "dicts"])
def test_serving_does_not_leak(make, form):
    X, y = problem(rows=500)
    rows, bad = form(X), form(np.full((1, 13), np.nan))[0]
    model = stream(make(), rows, y)

    def serve():
        for x, label in zip(rows, y.tolist(), strict=True):
            model.decision_one(x)
            model.predict_one(x)
            model.learn_one(x, label)
            with suppress(ValueError):
                model.learn_one(bad, label)
        gc.collect(0)
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        before, after = serve(), serve()
    finally:
        tracemalloc.stop()
    assert after - before < 8 * len(rows)
