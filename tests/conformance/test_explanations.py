"""Contributions add up to the score that they explain."""

import numpy as np
import pytest
from scipy import sparse

from tests.conformance.registry import classifiers, learners
from tests.support import as_dicts, multilabel_problem, problem, refused, score_one, unchanged
from winnowkit import Features, KernelPerceptron, Perceptron


def total(parts):
    assert list(parts.values()) == sorted(parts.values(), key=abs, reverse=True)
    return pytest.approx(sum(parts.values()), abs=1e-9)


@learners()
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, as_dicts])
@pytest.mark.parametrize("features", [None, Features()], ids=["raw", "standardised"])
def test_they_add_up(learner, form, features):
    X, y = learner.data(rows=60)
    X[:, 5] += 3
    assert learner().explain_one(X[0]) is None
    model = learner(features=features).fit(form(X * (np.arange(13) < 10)), y)
    with unchanged(model):
        for x in form(X[:8]):
            assert total(model.explain_one(x)) == np.max(score_one(model, x))


@classifiers()
@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("probability", [False, True])
def test_any_class_can_be_explained(learner, n_classes, probability):
    X, y = problem(n_classes, rows=40)
    model = learner(probability=probability)
    getattr(model, "partial_fit", model.fit)(X, np.array(["d", "b", "a", "c"])[y])
    for x in X[:4]:
        score = model.decision_one(x)
        expected = [-score, score] if n_classes == 2 else score.tolist()
        assert [total(model.explain_one(x, label)) for label in model.classes_] == expected
        assert total(model.explain_one(x)) == np.max(score)
    with refused(model, "not one of the classes"):
        model.explain_one(X[0], "z")


@classifiers(multilabel=True)
def test_each_of_several_labels(learner):
    X, Y = multilabel_problem(rows=40)
    model = learner().fit(X, Y)
    assert [total(model.explain_one(X[0], k)) for k in range(4)] == list(model.decision_one(X[0]))


def test_a_linear_model_names_its_features():
    model = Perceptron()
    model.learn_one({"a": 2.0, "city": "Oslo", 7: -1.0}, 0)
    model.learn_one({"a": -1.0, "b": 3.0}, 1)
    weights = dict(zip(model.feature_names_in_, model.coef_[0], strict=True))
    assert model.explain_one({"a": 5.0, "city": "Oslo", 7: 2.0, "unseen": 9.0}) == {
        "a": 5 * weights["a"],
        "city=Oslo": weights["city=Oslo"],
        7: 2 * weights[7],
        "(intercept)": model.intercept_[0],
    }


@learners("budget", "kernel", online=True)
def test_a_kernel_model_gives_positions_among_its_support_vectors(learner):
    X, y = problem(2)
    model = learner(kernel="rbf", gamma=0.1, budget=9).partial_fit(X, y)
    kernel = np.exp(-0.1 * ((model.support_vectors_ - X[0]) ** 2).sum(axis=1))
    parts = model.explain_one(X[0])
    assert [parts.get(k, 0) for k in range(len(kernel))] == pytest.approx(
        model.dual_coef_[0] * kernel
    )


def test_a_model_with_no_vectors():
    model = KernelPerceptron(kernel="linear").partial_fit([[0.0]], [1])
    assert model.explain_one([1.0]) == {"(intercept)": 0}
