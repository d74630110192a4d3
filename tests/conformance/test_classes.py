"""Open and closed sets of classes, and several labels per example."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_equal
from scipy import sparse

from tests.conformance.registry import classifiers
from tests.support import as_sets, assert_same, multilabel_problem, problem, refused, stream


@classifiers(online=True, multiclass=True)
@pytest.mark.parametrize("labels", ["cab", (0, 1, 2), (1, 0, -1), (0, 5, 1), (-1, 0, 1)], ids=str)
def test_one_class_then_two_then_three(learner, labels):
    model = learner()
    for count, shape in [(1, (1,)), (2, ()), (3, (3,))]:
        X, codes = problem(count, noise=0)
        model.partial_fit(X, [labels[code] for code in codes])
        assert model.classes_.tolist() == sorted(labels[:count])
        assert np.shape(model.decision_one(X[0])) == shape
        assert model.decision_function(X).shape == (len(X), *shape)
        assert set(model.predict(X)) == {model.predict_one(x) for x in X} == set(labels[:count])


@classifiers(online=True, multiclass=True)
def test_fit_leaves_the_classes_open(learner):
    X, y = learner.data()
    model = stream(learner().fit(X, y), X[:1], [-7])
    assert_equal(model.classes_, [-7, 0, 1, 2])


@classifiers(online=True)
@pytest.mark.parametrize("closed_by", ["constructor", "partial_fit"])
def test_classes_close_the_set(learner, closed_by):
    X, y = problem(2)
    if closed_by == "constructor":
        model = learner(classes=[1, 0]).partial_fit(X[:1], y[:1])
    else:
        model = learner().partial_fit(X[:1], y[:1], classes=[1, 0])
    model = pickle.loads(pickle.dumps(model))
    assert_equal(model.classes_, [0, 1])
    with refused(model, "77"):
        model.learn_one(X[0], 77)
    with refused(model, r"row 3\b"):
        model.partial_fit(X[:5], [0, 1, 0, 77, 1])
    with refused(model, "classes"):
        model.partial_fit(X, y, classes=[0, 1, 2])
    assert model.partial_fit(X, y, classes=[0, 1]).n_seen_ == len(y) + 1


@classifiers("classes", multiclass=True)
def test_fit_obeys_the_constructors_classes(learner):
    X, y = learner.data()
    assert learner(classes=range(5)).fit(X, y).decision_function(X).shape == (len(y), 5)
    with pytest.raises(ValueError, match=r"row 2\b"):
        learner(classes=[0, 1]).fit(X, y)


@classifiers(multilabel=True)
@pytest.mark.parametrize("n_labels", [2, 5])
def test_multilabel_predictions_come_back_in_the_form_of_y(learner, n_labels):
    X, Y = multilabel_problem(n_labels)
    dense = learner().fit(X, Y)
    expected = (dense.decision_function(X) > 0).astype(int)
    assert expected.shape == Y.shape
    assert dense.predict(X).dtype.kind == "i"
    assert_equal(dense.predict(X), expected)
    assert_equal([dense.predict_one(x) for x in X], expected)
    assert_same(learner().fit(X, Y.astype(bool)), dense, X)

    predicted = learner().fit(X, sparse.coo_array(Y)).predict(X)
    assert predicted.format == "csr"
    assert_equal(predicted.toarray(), expected)

    sets = learner().fit(X, as_sets(Y))
    assert sets.predict(X) == [sets.predict_one(x) for x in X] == as_sets(expected)


@classifiers(multilabel=True, online=True)
@pytest.mark.parametrize("form", [np.asarray, as_sets], ids=["indicator", "sets"])
def test_a_multilabel_batch_equals_a_loop_across_a_pickle(learner, form):
    X, Y = multilabel_problem()
    Y[:3] = 0
    Y = form(Y)
    model = pickle.loads(pickle.dumps(stream(learner(), X[:50], Y[:50])))
    batch = learner().partial_fit(X, Y)
    assert_same(stream(model, X[50:], Y[50:]), batch, X)
    assert_equal(model.predict(X), batch.predict(X))


@classifiers(multilabel=True)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, as_sets])
def test_multilabel_score_is_the_share_of_rows_with_every_label_right(learner, form):
    X, Y = multilabel_problem()
    model = learner().fit(X, form(Y))
    right = ((model.decision_function(X) > 0) == Y).all(axis=1)
    assert model.score(X, form(Y)) == pytest.approx(right.mean())


@classifiers(multilabel=True, online=True)
def test_single_and_multiple_labels_do_not_mix(learner):
    X, Y = multilabel_problem()
    single, multiple = learner().fit(X, Y[:, 0]), learner().fit(X, Y)
    for model, y in [(single, Y), (single, as_sets(Y)), (multiple, Y[:, 0]), (multiple, Y[:, 1:])]:
        with refused(model):
            model.partial_fit(X, y)
        with refused(model):
            model.learn_one(X[0], y[0])
