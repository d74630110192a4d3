"""Labels are whole numbers, strings or Booleans, and come back with their type."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_equal
from scipy import sparse

import winnowkit
from tests.support import assert_same, multilabel_problem, refused, stream
from winnowkit import Perceptron

X = np.eye(2)


def polars_series(values):
    return pytest.importorskip("polars").Series(values)


@pytest.mark.parametrize(
    "labels",
    [[5, -3], [2**62 + 1, 2**62], [True, False], [2.0, -1.0], ["b", ""], ["é", "😀"], ["10", "9"]],
    ids=ascii,
)
@pytest.mark.parametrize("container", [list, tuple, np.array, pd.Series, polars_series])
def test_labels_come_back_with_their_type(labels, container):
    y = container(labels)
    for model in Perceptron().fit(X, y), stream(Perceptron(), [*X] * 3, [*y] * 3):
        assert model.classes_.tolist() == sorted(labels)
        for predicted in model.predict(X).tolist(), [model.predict_one(x) for x in X]:
            assert predicted == labels
            assert {type(label) for label in predicted} == {type(labels[0])}


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint8", "int32", "uint64", "float32"])
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_predict_keeps_the_dtype_of_y(dtype, method):
    model = getattr(Perceptron(), method)(X, np.array([0, 1], dtype))
    assert model.predict(X).dtype == model.classes_.dtype == dtype


@pytest.mark.parametrize(
    ("y", "late"), [(np.int8([0, 1]), 1000), (np.uint8([0, 1]), -1), (np.array(["a", "b"]), "long")]
)
def test_a_late_label_need_not_fit_the_first_dtype(y, late):
    model = stream(Perceptron().fit(X, y), [[-1, -1]] * 5, [late] * 5)
    assert model.predict([[-1, -1]]).tolist() == [late]


@pytest.mark.parametrize("first", [1, 1.0, True], ids=repr)
def test_equal_values_are_one_class_of_the_first_ones_type(first):
    labels = [first, 0, 1, 1.0, True, np.int8(1), np.float32(0), False]
    model = stream(Perceptron(), X[np.array(labels, int)], labels)
    assert_equal(model.classes_, [0, 1])
    assert {type(model.predict_one(x)) for x in X} == {type(first)}


@pytest.mark.parametrize(
    "y",
    [pd.Series(["b", "a"], dtype="category"), np.array(["b", "a"], object)],
    ids=["pandas", "O"],
)
def test_categorical_labels(y):
    assert Perceptron().fit(X, y).predict(X).tolist() == ["b", "a"]


@pytest.mark.parametrize(
    ("good", "bad"),
    [(0, "1"), ("a", 1), (0, 0.5), (0, np.nan), (0, np.inf), (0, None), ("a", None), (0, 1j)],
    ids=repr,
)
def test_what_is_not_a_label(good, bad):
    model = stream(Perceptron(), X[:1], [good])
    with refused(model):
        model.learn_one(X[0], bad)
    for learn in (model.fit, model.partial_fit):
        with refused(model, r"row 1\b"):
            learn(X, [good, bad])


@pytest.mark.parametrize("bad", [0.5, np.nan, np.inf])
def test_an_array_of_labels_must_be_whole(bad):
    with pytest.raises(ValueError, match=r"row 1\b"):
        Perceptron().fit(X, np.array([0, bad]))


@pytest.mark.parametrize("classes", [[], [0, "a"], [0, 0.5], "ab", 2], ids=repr)
def test_bad_classes(classes):
    with pytest.raises(ValueError, match="classes"):
        Perceptron(classes=classes).fit(X, [0, 1])


@pytest.mark.parametrize("kind", [set, frozenset])
def test_sets_of_string_labels(kind):
    y = [kind({"news", "sport"}), kind(), kind({"art"})]
    model = Perceptron().fit(np.eye(3), y)
    assert model.classes_.tolist() == ["art", "news", "sport"]
    assert model.predict(np.eye(3)) == y
    assert type(model.predict_one([1, 0, 0])) is set


@pytest.mark.parametrize(
    "form",
    [np.ndarray.tolist, np.float32, np.asfortranarray, pd.DataFrame, sparse.csc_matrix],
    ids=["lists", "floats", "fortran", "frame", "csc"],
)
def test_forms_of_an_indicator_matrix(form):
    rows, Y = multilabel_problem()
    assert_same(Perceptron().fit(rows, form(Y)), Perceptron().fit(rows, Y), rows)


def test_a_stored_zero_in_a_sparse_indicator_is_not_a_label():
    Y = sparse.csr_array(([1, 0, 1], [0, 1, 1], [0, 2, 3]), shape=(2, 2))
    assert_equal(Perceptron().fit(X, Y).predict(X).toarray(), np.eye(2))
    assert Y.nnz == 3


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("bad", [2, -1, 0.5, np.nan])
def test_an_indicator_holds_only_zeros_and_ones(form, bad):
    model = Perceptron().fit(X, form(np.eye(2)))
    with refused(model, r"row 1\b"):
        model.partial_fit(X, form([[1, 0], [0, bad]]))


@pytest.mark.parametrize("y", [[{"a"}, "a"], ["a", {"a"}], [{"a"}, {1}], [{"a"}, {None}]], ids=repr)
def test_bad_sets_of_labels(y):
    model = Perceptron()
    with refused(model, r"row 1\b"):
        model.partial_fit(X, y)


def test_classes_close_a_set_of_labels():
    model = stream(Perceptron(classes=["a", "b", "c"]), X, [{"a"}, {"b"}])
    assert model.decision_one(X[0]).shape == (3,)
    with refused(model, "'z'"):
        model.learn_one(X[0], {"a", "z"})


def test_huge_integer_labels_stay_integers():
    model = winnowkit.Perceptron().fit([[1.0], [-1.0]], [1, 2**63])
    assert repr(model.classes_.tolist()) == repr([1, 2**63])
