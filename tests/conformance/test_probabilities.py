"""``probability=True``."""

from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal
from sklearn.metrics import log_loss

from tests.conformance.registry import classifiers
from tests.support import as_sets, assert_same, loaded, multilabel_problem, problem, saved, stream
from winnowkit import SVC, AveragedPerceptron, BudgetSVC


def assert_coherent(model, X):
    chances = model.predict_proba(X)
    assert chances.shape == (len(X), len(model.classes_))
    assert (chances >= 0).all()
    assert_allclose(chances.sum(axis=1), 1)
    assert_equal(model.classes_[chances.argmax(axis=1)], model.predict(X))
    assert model.predict_proba_one(X[0]) == dict(zip(model.classes_, chances[0], strict=True))
    assert_allclose(np.exp(model.predict_log_proba(X)), chances)


@classifiers()
def test_only_a_model_that_asked_has_them(learner):
    X, y = learner.data(rows=20)
    assert learner(probability=True).predict_proba_one(X[0]) == {}
    model = learner(probability=False).fit(X, y)
    for probability in (False, True):
        assert not hasattr(model.set_params(probability=probability), "predict_proba")
        with pytest.raises(AttributeError, match="probability=True"):
            model.predict_proba_one(X[0])


@classifiers()
@pytest.mark.parametrize("n_classes", [2, 4])
def test_after_fit_they_agree_with_predict_and_beat_guessing(learner, n_classes):
    (X, y), (queries, truth) = problem(n_classes, rows=200), problem(n_classes, rows=300, seed=1)
    model = learner(probability=True).fit(X, y)
    assert_coherent(model, queries)
    assert log_loss(truth, model.predict_proba(queries)) < 1.02 * np.log(n_classes)


@classifiers(online=True)
@pytest.mark.parametrize("labels", ["cabd", (0, 1, 2, 3), (1, 0, -1, 5)], ids=str)
def test_any_chunking_of_a_stream_with_late_classes_gives_the_same_bits(learner, labels):
    X, codes = problem(4, rows=100)
    y = [labels[code] for code in np.minimum(codes, np.arange(100) // 15)]
    weights = np.random.default_rng(0).choice([0, 0.5, 1, 3], 100) + np.eye(100)[0]
    model = learner(probability=True)
    for start, stop in pairwise([0, 1, 10, 25, 44, 100]):
        model.partial_fit(X[start:stop], y[start:stop], sample_weight=weights[start:stop])
        model = loaded(saved(model))
        assert_coherent(model, X)
    assert_same(model, stream(learner(probability=True), X, y, weights), X)


@classifiers()
def test_calibration_is_a_rising_line_over_the_same_weights(learner):
    X, y = learner.data(rows=60)
    for method in ["fit", "partial_fit"][: 1 + learner.online]:
        raw, model = (getattr(learner(probability=flag), method)(X, y) for flag in (False, True))
        slope, offsets = model.calibration_
        assert slope > 0
        assert_equal(model.decision_function(X), slope * raw.decision_function(X) + offsets)


@classifiers(multilabel=True)
def test_each_of_several_labels_has_its_own(learner):
    X, Y = multilabel_problem(rows=60)
    Y[:2] = 0
    for method in ["fit", "partial_fit"][: 1 + learner.online]:
        model = getattr(learner(probability=True), method)(X, as_sets(Y))
        chances = model.predict_proba(X)
        assert_allclose(chances, 1 / (1 + np.exp(-model.decision_function(X))))
        assert as_sets(chances > 0.5) == model.predict(X)
        assert model.predict_proba_one(X[0]) == dict(enumerate(chances[0]))


@classifiers()
@pytest.mark.parametrize("y", [[0], [0, 1], [0, 0, 1], [0, 1, 2], [0, 1, 1, 2, 0, 0]], ids=str)
@pytest.mark.parametrize("scale", [0, 1])
def test_tiny_and_blank_data_sets(learner, y, scale):
    X, _ = problem(rows=20)
    if learner.cls is SVC and len(y) == 1:
        return
    model = loaded(saved(learner(probability=True).fit(scale * X[: len(y)], y)))
    assert_coherent(model, X)
    if learner.online:
        assert_coherent(loaded(saved(stream(model, X, np.arange(20) % 3))), X)


@classifiers()
def test_a_class_with_no_examples_is_unlikely(learner):
    X, y = problem(2, rows=60)
    model = learner(probability=True, classes=[-5, 0, 1]).fit(X, y)
    assert_coherent(model, X)
    assert model.predict_proba(X)[:, 0].mean() < 0.1


def logistic(rows, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 3))
    truth = 1 / (1 + np.exp(1 - X @ [2, -1, 0]))
    return X, rng.random(rows) < truth, truth


@pytest.mark.parametrize(
    ("kind", "method"),
    [(AveragedPerceptron, "fit"), (AveragedPerceptron, "partial_fit"), (BudgetSVC, "partial_fit")],
)
@pytest.mark.parametrize("weight", [1, 4])
def test_they_come_close_to_the_true_ones_of_the_weighted_data(kind, method, weight):
    (X, y, _), (queries, _, truth) = logistic(8000, 0), logistic(1000, 1)
    model = getattr(kind(probability=True), method)(X, y, sample_weight=np.where(y, weight, 1))
    truth = weight * truth / (weight * truth + 1 - truth)
    assert abs(model.predict_proba(queries)[:, 1] - truth).mean() < 0.08


def test_a_stream_recovers_from_a_fit_that_learned_nothing():
    (X, y, _), (queries, _, truth) = logistic(4000, 0), logistic(1000, 1)
    model = AveragedPerceptron(probability=True, fit_intercept=False).fit(0 * X[:10], y[:10])
    assert abs(model.partial_fit(X, y).predict_proba(queries)[:, 1] - truth).mean() < 0.06
