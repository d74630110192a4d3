import copy

import numpy as np
import pytest
from numpy.testing import assert_equal

import winnowkit as wk
from tests.support import as_dicts, as_sets, assert_close, multilabel_problem, problem, unchanged
from winnowkit import Features, merge

KINDS = [wk.Perceptron, wk.AveragedPerceptron, wk.BalancedWinnow, wk.Winnow1, wk.Winnow2]
each_kind = pytest.mark.parametrize("kind", KINDS)
X, y = problem(4, rows=200)


def mean_scores(models, X, weights=None):
    return np.average([model.decision_function(X) for model in models], axis=0, weights=weights)


@each_kind
@pytest.mark.parametrize(
    "answers", [y % 2, np.array(["no", "yes"])[y % 2], y], ids=["0/1", "two", "four"]
)
def test_scores_are_the_weighted_mean_with_names_and_labels_in_any_order(kind, answers):
    rows = as_dicts(X)
    rows[0]["only first"] = rows[-1]["only second"] = 1
    models = [kind().partial_fit(rows[part], answers[part]) for part in np.s_[:60, :59:-1]]
    with unchanged(models[0]), unchanged(models[1]):
        merged = merge(models, [1, 3])
    assert_close(merged.decision_function(rows), mean_scores(models, rows, [1, 3]))
    assert merged.n_seen_ == len(rows)
    assert merged.n_updates_ == sum(model.n_updates_ for model in models)


@pytest.mark.parametrize("kind", [wk.Perceptron, wk.Winnow2])
@pytest.mark.parametrize("seen", [[0], [1], [0, 1], [1, 3], [0, 2, 3]], ids=str)
@pytest.mark.parametrize("n_classes", [2, 4])
def test_a_missing_class_is_in_its_initial_state(kind, seen, n_classes):
    rows, classes = np.flatnonzero(np.isin(y, seen) & (y < n_classes))[:90], range(n_classes)
    partial, whole = kind().partial_fit(X[rows], y[rows]), kind().fit(X, y % n_classes)
    # An empty row and so small a weight register the classes, and teach nothing.
    late = copy.copy(partial).partial_fit(np.zeros((1, 13)), [0], classes, 1e-30)
    merged = merge([partial, whole], [1, 0])
    assert_equal(merged.classes_, classes)
    assert_close(merged.coef_, late.coef_)


@each_kind
def test_a_merged_model_goes_on_learning(kind):
    options = {"halflife": 30} if "halflife" in kind().get_params() else {}
    model = kind(**options).partial_fit(X[:100], y[:100])
    merged = merge([model, model]).partial_fit(X[100:], y[100:])
    assert_close(merged.coef_, model.partial_fit(X[100:], y[100:]).coef_)


def test_snapshots_merge_into_a_snapshot():
    models = [wk.BalancedWinnow(random_state=seed).fit(X, y) for seed in range(3)]
    merged = merge([models[0].snapshot(), *models[1:]])
    assert isinstance(merged, wk.Snapshot)
    assert_close(merged.decision_function(X), mean_scores(models, X))


@pytest.mark.parametrize("form", [np.asarray, as_sets])
def test_many_labels(form):
    X, Y = multilabel_problem()
    models = [wk.Perceptron().partial_fit(X[part], form(Y[part])) for part in np.s_[:50, 50:]]
    assert_close(merge(models).decision_function(X), mean_scores(models, X))


def test_calibrations_are_averaged_by_label():
    models = [wk.Perceptron(probability=True).partial_fit(X[s], y[s]) for s in np.s_[:, ::-1]]
    for merged, *parts in zip(*(m.calibration_ for m in (merge(models), *models)), strict=True):
        assert_close(merged, np.mean(parts, axis=0))


@pytest.mark.parametrize("features", [Features(text="t"), Features(text="t", hash_bits=10)])
def test_text(features):
    texts = [{"t": text} for text in ("win a prize", "a lunch", "lunch is at one", "win win")]
    models = [
        wk.Perceptron(features=features).fit(texts[:2], [1, 0]),
        wk.Perceptron(features=features).fit(texts[2:], [0, 1]),
    ]
    assert_close(merge(models).decision_function(texts), mean_scores(models, texts))


def test_open_widths():
    features = Features(standardize=False, open_width=True)
    models = [wk.Perceptron(features=features).fit(X[:, :width], y) for width in (5, 13)]
    assert_close(merge(models).decision_function(X), mean_scores(models, X))


def test_copies_of_one_model_share_its_scales():
    start = wk.AveragedPerceptron(features=Features()).fit(X + 9, y)
    models = [copy.copy(start).partial_fit(X[s] + 9, y[s]) for s in np.s_[:50, 50:]]
    assert_close(merge(models).decision_function(X), mean_scores(models, X))


def fitted(X=X, y=y, kind=wk.Perceptron, **params):
    return kind(max_iter=1, **params).fit(X, y)


@pytest.mark.parametrize(
    ("first", "second", "reason"),
    [
        ({}, {"kind": wk.Winnow2}, "class: 'Perceptron' and 'Winnow2'"),
        ({}, {"kind": wk.BudgetSVC}, "BudgetSVC cannot be merged"),
        ({}, {"learning_rate": 2}, "learning_rate"),
        ({}, {"X": X[:, :5]}, "width: 13 and 5"),
        ({}, {"X": as_dicts(X)}, "by position"),
        ({}, {"y": y.astype(str)}, "type of their labels"),
        ({}, {"y": np.eye(4)[y]}, "form of y"),
        ({"y": np.eye(5)[y]}, {"y": np.eye(4)[y]}, "columns of y"),
        ({"X": [{"a": 1}] * 200}, {"X": [{"a": "b"}] * 200}, "'a' is a number in one"),
    ],
)
def test_models_that_do_not_fit_together_are_refused(first, second, reason):
    with pytest.raises(ValueError, match=reason):
        merge([fitted(**first), fitted(**second)])


@pytest.mark.parametrize("weights", [[1], [0, 0], [2, -1], [1, np.nan], [1, np.inf]])
def test_bad_weights(weights):
    with pytest.raises(ValueError, match="weights"):
        merge([fitted(), fitted()], weights)


def test_nothing_to_merge():
    with pytest.raises(ValueError, match="no models"):
        merge([])
    with pytest.raises(wk.NotFittedError):
        merge([fitted(), wk.Perceptron()])
