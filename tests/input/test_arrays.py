"""Dense input: any real dtype in any layout gives the model that C-ordered float64 gives."""

import gc
import weakref

import numpy as np
import pytest
from numpy.testing import assert_equal
from scipy import sparse

from tests.conformance.registry import learners
from tests.support import assert_close, assert_same, problem, refused, score_one, scores, stream
from winnowkit import AveragedPerceptron, Perceptron


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


LAYOUTS = {
    "read-only": read_only,
    "fortran": np.asfortranarray,
    "strided": lambda array: np.repeat(array, 2, axis=-1)[..., ::2],
    "every other row": lambda array: np.repeat(array, 2, axis=0)[::2],
    "reversed": lambda array: np.flip(np.flip(array).copy()),
    "byte-swapped": lambda array: array.astype(array.dtype.newbyteorder()),
    "unaligned": unaligned,
    "objects": lambda array: array.astype(object),
    "lists": np.ndarray.tolist,
    "list of items": list,
    "tuples": lambda array: tuple(tuple(row) if row.ndim else row for row in array),
}


@learners()
@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_layouts_of_examples_labels_and_weights(learner, layout):
    X, y = learner.data(rows=40)
    weights = np.linspace(0.5, 2, len(y))
    model = learner().fit(layout(X), layout(y), sample_weight=layout(weights))
    assert_same(model, learner().fit(X, y, sample_weight=weights), X)
    assert_equal(scores(model, layout(X)), scores(model, X))
    assert_equal(score_one(model, layout(X[0])), score_one(model, X[0]))


@pytest.mark.numeric
@pytest.mark.parametrize("code", "?bBhHiIlLqQefdg", ids=lambda code: np.dtype(code).name)
@pytest.mark.parametrize("order", ["C", "F"])
def test_dtypes(code, order):
    X, y = problem()
    X = (np.abs(X) if np.dtype(code).kind in "bu" else X) * 30
    typed = X.astype(code, order=order)
    X = typed.astype(np.float64)
    expected = stream(AveragedPerceptron(), X, y).decision_function(X)
    for model in AveragedPerceptron().partial_fit(typed, y), stream(AveragedPerceptron(), typed, y):
        assert_close(model.decision_function(typed), expected)
        assert_close(model.decision_one(typed[0]), expected[0])


def test_memory_mapped_arrays(tmp_path):
    X, y = problem()
    mapped = []
    for name, array in {"X": X, "y": y, "weights": np.ones(len(y))}.items():
        np.save(tmp_path / f"{name}.npy", array)
        mapped.append(np.load(tmp_path / f"{name}.npy", mmap_mode="r"))
    model = Perceptron().fit(*mapped)
    assert_same(model, Perceptron().fit(X, y), mapped[0])
    assert_equal(model.decision_one(mapped[0][0]), model.decision_one(X[0]))


def test_a_list_may_mix_kinds_of_number():
    model = stream(Perceptron(), [[1, 2.5, True, np.float32(0.5), np.int8(-3), np.True_]], [1])
    assert_equal(abs(model.coef_), [[1, 2.5, 1, 0.5, 3, 1]])


@learners()
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_input_is_neither_modified_nor_kept(learner, form):
    X, y = learner.data()
    data, labels, weights = form(X), y.copy(), np.full(len(y), 2.0)
    model = learner().fit(data, labels, sample_weight=weights)
    if learner.online:
        model.partial_fit(data, labels, sample_weight=weights)
    model.predict(data)
    assert_equal((sparse.csr_array(data).toarray(), labels, weights), (X, y, 2))

    values = data.data if sparse.issparse(data) else data
    references = [weakref.ref(item) for item in (data, values, labels, weights)]
    del data, values, labels, weights
    gc.collect(1)
    assert [reference() for reference in references] == [None] * 4


@pytest.mark.parametrize(
    "x",
    ["abc", b"abc", None, 1.5, object(), [1, None, 2], [1, "2", 3], [1, 2j, 3], np.ones(3) * 1j],
    ids=lambda x: type(x).__name__,
)
def test_an_example_of_the_wrong_type_is_a_type_error_and_a_value_error(x):
    model = Perceptron().fit(np.eye(3), [0, 1, 2])
    for call in (
        lambda: model.predict_one(x),
        lambda: model.learn_one(x, 0),
        lambda: model.predict([[1, 2, 3], x]),
        lambda: model.partial_fit([[1, 2, 3], x], [0, 1]),
    ):
        with refused(model) as caught:
            call()
        assert isinstance(caught.value, TypeError)


@pytest.mark.parametrize(
    "X",
    [
        np.ones(3),
        [1.0, 2.0, 3.0],
        np.ones((3, 3, 1)),
        [[1, 2, 3], [1, 2], [1, 2, 3]],
        [[1, 2, 10**400]] * 3,
        np.eye(3) * 1j,
        np.eye(3).astype("datetime64[s]"),
        "abc",
        None,
    ],
    ids=["1-D", "flat", "3-D", "ragged", "huge", "complex", "dates", "string", "None"],
)
def test_what_is_not_a_batch(X):
    model = Perceptron().fit(np.eye(3), [0, 1, 2])
    with refused(model):
        model.predict(X)
    with refused(model):
        model.fit(X, [0, 1, 2])


@pytest.mark.parametrize("x", [np.eye(3), sparse.csr_array(np.eye(3)), np.array(1.0), np.ones(0)])
def test_what_is_not_one_example(x):
    model = Perceptron().fit(np.eye(3), [0, 1, 2])
    with refused(model):
        model.predict_one(x)
