"""Classes that arrive late, are rare, and are retired."""

import copy

import numpy as np
import pytest
from numpy.testing import assert_equal

import winnowkit as wk
from tests.conformance.registry import classifiers
from tests.support import (
    as_sets,
    assert_close,
    assert_same,
    loaded,
    multilabel_problem,
    problem,
    refused,
    saved,
    scores,
    stream,
)

AVERAGED = [
    wk.AveragedPerceptron,
    wk.BalancedWinnow,
    wk.AdaptivePerceptron,
    wk.VotedPerceptron,
    wk.BudgetSVC,
]
OTHERS = [
    wk.Perceptron,
    wk.Winnow1,
    wk.Winnow2,
    wk.KernelPerceptron,
    wk.NormaClassifier,
    wk.Forgetron,
]


def topics(n_rows, n_classes, seed, noise=0.0):
    """Each class has words of its own, among words that all share."""
    rng = np.random.default_rng(seed)
    y = rng.integers(n_classes, size=n_rows)
    X = (rng.random((n_rows, 100)) < np.where(np.arange(100) < 63, 0, 0.2)).astype(float)
    marks = np.where(rng.random(n_rows) < noise, rng.integers(n_classes, size=n_rows), y)
    X[np.arange(n_rows), 3 * marks + rng.integers(3, size=n_rows)] = 1
    return X, np.char.add("topic ", y.astype(str))


def example_of(n_classes):
    X, y = topics(200, n_classes + 1, 5)
    return X[np.argmax(y == f"topic {n_classes}")], f"topic {n_classes}"


@pytest.mark.parametrize("kind", AVERAGED)
@pytest.mark.parametrize("n_classes", [1, 2, 3, 20])
@pytest.mark.parametrize(
    "options", [{}, {"probability": True}, {"class_weight": "balanced"}], ids=str
)
def test_one_example_of_a_new_class_costs_an_average_nothing(kind, n_classes, options):
    model = kind(**options).partial_fit(*topics(3000, n_classes, 0, noise=0.2))
    X, y = topics(2000, n_classes, 1, noise=0.2)
    before = model.score(X, y)
    model.learn_one(*example_of(n_classes))
    assert model.score(X, y) > before - 0.01


@pytest.mark.parametrize("kind", OTHERS)
@pytest.mark.parametrize("n_classes", [3, 20])
def test_it_costs_the_other_learners_no_more_than_a_mistake(kind, n_classes):
    model = kind().partial_fit(*topics(3000, n_classes, 0))
    (X, y), (x, label) = topics(2000, n_classes, 1), example_of(n_classes)
    mistaken = []
    for old in model.classes_[:3].tolist():
        twin = copy.copy(model)
        twin.learn_one(x, old)
        mistaken.append(twin.score(X, y))
    model.learn_one(x, label)
    assert model.score(X, y) > min(mistaken) - 0.01


@pytest.mark.parametrize("kind", [wk.Winnow1, wk.Winnow2])
@pytest.mark.parametrize("probability", [False, True])
def test_a_third_label_leaves_a_winnow_its_first_two(kind, probability):
    X = (np.random.default_rng(0).random((12_000, 300)) < 0.03).astype(float)
    y = X[:, :20].any(axis=1).astype(int)
    model = kind(probability=probability).partial_fit(X[:6000], y[:6000])
    before = model.score(X[10_000:], y[10_000:])
    model.learn_one(X[y.argmin()], 2)
    assert model.score(X[10_000:], y[10_000:]) > before - 0.01
    y[(y == 0) & X[:, 20:24].any(axis=1)] = 2
    X[y == 1, 20:24] = 0
    assert model.partial_fit(X[6000:10_000], y[6000:10_000]).score(X[10_000:], y[10_000:]) > 0.97


@pytest.mark.parametrize("kind", [wk.Winnow1, wk.Winnow2])
def test_names_that_follow_a_third_label_are_the_same_in_a_batch(kind):
    rows, y = [{f"w{i // 3}": 1, f"c{i % 2}": 1} for i in range(400)], np.arange(400) % 2
    y[200::7] = 2
    assert_same(kind().partial_fit(rows, y), stream(kind(), rows, y), rows)


@pytest.mark.parametrize("kind", AVERAGED + OTHERS)
@pytest.mark.parametrize("n_classes", [1, 2, 4])
@pytest.mark.parametrize("probability", [False, True])
def test_200_examples_teach_a_late_class(kind, n_classes, probability):
    model = kind(probability=probability).partial_fit(*topics(30_000, n_classes, 0))
    model.partial_fit(*topics(200 * (n_classes + 1), n_classes + 1, 1))
    X, y = topics(2000, n_classes + 1, 2)
    is_new = y == f"topic {n_classes}"
    assert model.score(X[is_new], y[is_new]) > 0.8
    assert model.score(X[~is_new], y[~is_new]) > 0.8


@pytest.mark.parametrize("kind", AVERAGED[:3])
def test_a_late_label_is_not_given_to_every_row_and_is_then_learned(kind):
    X, Y = multilabel_problem(rows=22_000)
    model = kind().partial_fit(X[:20_000], as_sets(Y[:20_000, :3]))
    first = 20_000 + Y[20_000:, 3].argmax()
    model.learn_one(X[first], as_sets(Y[[first]])[0])
    assert (model.decision_function(X)[:, 3] > 0).mean() < 0.01
    model.partial_fit(X[20_000:], as_sets(Y[20_000:]))
    assert ((model.decision_function(X)[:, 3] > 0) == Y[:, 3]).mean() > 0.9


@classifiers(online=True)
@pytest.mark.parametrize("n_classes", [1, 2, 3, 4])
def test_a_refused_example_of_a_late_class_leaves_no_trace(learner, n_classes):
    X, y = problem(n_classes, rows=150)
    model, twin = (learner(probability=True).partial_fit(X, y) for _ in range(2))
    x = X[0].copy()
    x[-1] = np.nan
    with refused(model):
        model.learn_one(x, 9)
    y[::5] = 8
    assert_same(model.partial_fit(X, y), twin.partial_fit(X, y), X)


@classifiers()
@pytest.mark.parametrize("label", range(4))
@pytest.mark.parametrize("probability", [False, True])
def test_forgetting_a_class_leaves_the_others_as_they_were(learner, label, probability):
    X, y = problem(4)
    model = learner(probability=probability).fit(X, y)
    frozen, expected = model.snapshot(), np.delete(scores(model, X), label, axis=1)
    model.forget_class(label)
    assert_equal(model.classes_, np.delete(range(4), label))
    assert_equal(frozen.classes_, range(4))
    assert_equal(scores(loaded(saved(model)), X), scores(model, X))
    if learner.cls is not wk.SVC:
        assert_close(scores(model, X), expected)


@classifiers(online=True)
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("probability", [False, True])
def test_a_model_goes_on_learning_however_few_classes_are_left(learner, n_classes, probability):
    X, y = problem(n_classes, noise=0)
    model = learner(probability=probability).partial_fit(X, y)
    if n_classes == 3:
        before = scores(model, X)
        model.forget_class(2)
        assert_close(scores(model, X), before[:, 1] - before[:, 0])
    model.forget_class(1)
    assert_equal(model.predict(X), 0)
    with refused(model, "only class"):
        model.forget_class(0)
    with refused(model, "not one of the classes"):
        model.forget_class(1)
    twin = loaded(saved(model))
    assert_same(model.partial_fit(X, y), stream(twin, X, y), X)
    assert_equal(model.classes_, range(n_classes))
    assert len(set(model.predict(X))) > 1


@pytest.mark.parametrize("kind", [wk.AveragedPerceptron, wk.KernelPerceptron, wk.VotedPerceptron])
def test_forgetting_frees_memory(kind):
    X, y = topics(2000, 20, 0)
    model = kind().partial_fit(X, y)
    before = model.n_bytes_
    for label in model.classes_[4:].tolist():
        model.forget_class(label)
    assert model.n_bytes_ < 0.6 * before


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("label", range(3))
def test_an_svc_keeps_the_pairs_of_the_other_classes(compressed, label):
    X, y = problem(4)
    model = wk.SVC(gamma=0.1, decision_function_shape="ovo").fit(X, y)
    model = model.compress(40) if compressed else model
    pairs = np.array([(i, j) for i in range(4) for j in range(i + 1, 4)])
    before = model.decision_function(X)
    model.forget_class(3)
    assert_close(model.decision_function(X), before[:, (pairs != 3).all(axis=1)])
    model.forget_class(label)
    assert_close(
        model.decision_function(X), -before[:, ~np.isin(pairs, [3, label]).any(axis=1)][:, 0]
    )
    with refused(model, "two classes"):
        model.forget_class(model.classes_[0])


def test_a_label_can_be_forgotten_and_the_model_merged():
    X, Y = multilabel_problem()
    model = wk.AveragedPerceptron().fit(X, as_sets(Y))
    expected = [labels - {1} for labels in model.predict(X)]
    model.forget_class(1)
    assert model.predict(X) == expected
    X, y = problem(3)
    fewer, shared = wk.Perceptron().fit(X, y), wk.Perceptron().fit(X[y < 2], y[y < 2])
    fewer.forget_class(2)
    assert_close(scores(wk.merge([shared, fewer], [0, 1]), X), scores(fewer, X))


@pytest.mark.parametrize("kind", [wk.AveragedPerceptron, wk.BalancedWinnow, wk.BudgetSVC])
@pytest.mark.parametrize("start", ["nothing", "fit", "unweighted", "reversed"])
def test_balanced_weights_follow_the_stream(kind, start):
    rng = np.random.default_rng(0)
    y = (rng.random(40_000) < 0.02).astype(int)
    X = rng.normal(size=(len(y), 3)) + y[:, None]
    model = kind(class_weight="balanced")
    if start == "unweighted":
        model = kind().partial_fit(X[:300], y[:300]).set_params(class_weight="balanced")
    elif start != "nothing":
        flipped = 1 - y[:300] if start == "reversed" else y[:300]
        model.fit(X[:300] + (flipped - y[:300])[:, None], flipped)
    model.partial_fit(X, y)
    assert min(model.score(X[y == label], y[y == label]) for label in (0, 1)) > 0.7
