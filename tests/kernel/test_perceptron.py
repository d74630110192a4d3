"""The dual, kernel and voted perceptrons."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_equal
from scipy import sparse

from benchmarks.data import load
from tests.kernel.learners import noisy, reloaded, voted
from tests.linear.test_real_data import needs_data
from tests.reference.kernel import gram
from tests.support import assert_close, assert_same, facts, multilabel_problem, problem, refused
from winnowkit import SVC, DualPerceptron, KernelPerceptron, NormaClassifier, Perceptron

PREDICTIONS = ["vote", "average", "last"]


@pytest.mark.parametrize("precomputed", [False, True])
def test_li_hangs_example(precomputed):
    X = np.array([[3, 3], [4, 3], [1, 1]])
    model = DualPerceptron(precomputed=precomputed, shuffle=False)
    model.fit(X @ X.T if precomputed else X, [1, 1, -1])
    assert (model.n_updates_, model.converged_) == (7, True)
    assert_equal(model.alpha_, [2, 0, 5])
    assert_equal(model.intercept_, [-3])
    assert_equal(getattr(model, "coef_", None), None if precomputed else [[1, 1]])


@pytest.mark.numeric
@pytest.mark.parametrize("precomputed", [False, True])
@pytest.mark.parametrize("fit_intercept", [False, True])
@pytest.mark.parametrize(
    "data",
    [problem(2, noise=0), problem(2), problem(4, rows=1500, noise=0.6), multilabel_problem()],
    ids=["separable", "binary", "many vectors", "multilabel"],
)
def test_the_dual_makes_the_primals_updates(data, fit_intercept, precomputed):
    X, y = np.round(4 * data[0]), data[1]  # Whole numbers, so that ties are exact.
    X[5] = 0
    params = {"learning_rate": 0.5, "fit_intercept": fit_intercept, "max_iter": 8}
    weights, table = np.arange(len(y)) % 3, X @ X.T if precomputed else X
    primal = Perceptron(**params).fit(X, y, weights)
    dual = DualPerceptron(precomputed=precomputed, **params).fit(table, y, weights)
    assert_same_passes(dual, primal)
    assert_equal(reloaded(dual).decision_function(table), primal.decision_function(X))
    assert_equal(dual.dual_coef_ @ X[dual.support_], primal.coef_)
    assert_equal(dual.intercept_, primal.intercept_)
    assert dual.alpha_.shape[-1] == len(y)
    assert not dual.alpha_[..., weights == 0].any()


def assert_same_passes(model, other):
    assert_equal(facts(model), facts(other))
    assert (model.n_iter_, model.converged_) == (other.n_iter_, other.converged_)


def test_the_dual_works_in_float64_on_float32_data():
    X, y = noisy()
    X = X.astype(np.float32)
    model = DualPerceptron(max_iter=3).fit(X, y)
    assert model.support_vectors_.dtype == np.float64
    assert_same(model, DualPerceptron(max_iter=3).fit(X.astype(float), y), X)
    assert_close(model.coef_, Perceptron(max_iter=3).fit(X, y).coef_)


@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, sparse.csr_array])
def test_a_precomputed_kernel_equals_the_kernel(form):
    X, y = noisy()
    train, test = X[:100], X[100:]
    model = KernelPerceptron(kernel="precomputed").fit(form(gram(train, train)), y[:100])
    direct = KernelPerceptron(gamma=1.0).fit(train, y[:100])
    assert_same_passes(model, direct)
    assert_equal(model.support_, direct.support_)
    values = gram(test, train)
    assert_close(reloaded(model).decision_function(form(values)), direct.decision_function(test))
    assert_close(model.decision_one(values[0]), direct.decision_one(test[0]))


def test_a_precomputed_kernel_needs_a_square_matrix_and_fit():
    X, y = noisy(rows=20)
    values, blank = gram(X, X), KernelPerceptron(kernel="precomputed")
    for model in (blank, KernelPerceptron(kernel="precomputed").fit(values, y)):
        with refused(model, "square"):
            model.fit(values[:, 1:], y)
        with refused(model, "fit"):
            model.partial_fit(values, y)
        with refused(model, "fit"):
            model.learn_one(values[0], y[0])
    with refused(model, "20"):
        model.predict(values[:, 1:])


@pytest.mark.parametrize("trained_as", PREDICTIONS)
@pytest.mark.parametrize("prediction", PREDICTIONS)
def test_the_prediction_can_change_after_training(trained_as, prediction):
    X, y = noisy()
    model = voted(prediction=trained_as).partial_fit(X, y).set_params(prediction=prediction)
    control = voted(prediction=prediction).partial_fit(X, y)
    assert_equal(reloaded(model).decision_function(X), control.decision_function(X))
    assert_equal(
        model.partial_fit(X, y).decision_function(X), control.partial_fit(X, y).decision_function(X)
    )
    with refused(model, "prediction"):
        model.set_params(prediction="median")


@pytest.mark.parametrize("prediction", PREDICTIONS)
def test_fit_stops_only_once_the_served_predictions_are_right(prediction):
    X, y = problem(noise=0, rows=40)
    model = voted(prediction=prediction, max_iter=500).fit(X, y)
    assert model.converged_
    assert model.score(X, y) == 1


def test_norma_without_a_margin_or_shrinking_is_the_kernel_perceptron():
    X, y = noisy()
    model = NormaClassifier(learning_rate=1, regularization=0, margin=0, fit_intercept=False)
    assert_same(model.partial_fit(X, y), KernelPerceptron().partial_fit(X, y), X)


@needs_data
def test_the_published_number_of_updates_on_a9a():
    data = load("a9a")
    model = KernelPerceptron(gamma=0.01).partial_fit(data.X_train, data.y_train, classes=[-1, 1])
    assert model.n_updates_ == len(model.support_) == 6887


@pytest.mark.parametrize(
    ("make", "n_classes"),
    [(DualPerceptron, 2), (DualPerceptron, 4), (partial(SVC, kernel="linear"), 2)],
)
def test_a_finished_linear_model_scores_as_its_vectors_do(make, n_classes):
    X, y = noisy(n_classes)
    model = make().fit(X, y)
    scores = model.decision_function(X)
    by_vectors = X @ model.support_vectors_.T @ model.dual_coef_.T + model.intercept_
    np.testing.assert_allclose(scores, by_vectors.squeeze(), atol=1e-9)
    for twin in (model, reloaded(model), model.snapshot()):
        np.testing.assert_equal([twin.decision_one(x) for x in X], scores)
    assert sum(model.explain_one(X[0]).values()) == pytest.approx(np.max(scores[0]))
