"""Calibration in streams as they come: with outliers, rare classes, bursts, drift, late classes."""

import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_equal

import winnowkit as wk
from tests.support import assert_same, loaded, saved, stream
from winnowkit._core import Calibrator


def binary(n_rows, bias=0.0, seed=0):
    """Rows, labels and the true probabilities. A bias of -8.8 gives 0.1% positives."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 4))
    chances = 1 / (1 + np.exp(-bias - X.sum(axis=1)))
    return X, (rng.random(n_rows) < chances).astype(int), chances


def several(n_rows, n_classes, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_classes))
    return X, (2 * X + rng.gumbel(size=X.shape)).argmax(axis=1)


def log_loss(model, X, y):
    return -model.predict_log_proba(X)[np.arange(len(y)), y].mean()


def learner(**params):
    return wk.AveragedPerceptron(probability=True, **params)


def steady_learner(**params):
    """Its weights are right and too large to move, so whatever changes is the calibration."""
    model = wk.Perceptron(probability=True, fit_intercept=False, classes=[0, 1], **params)
    return model.partial_fit(np.full((1, 4), 1e9), [1])


TEST = binary(5000, seed=9)[:2]


@pytest.mark.parametrize("rows", [[0], [1], [2], [30], [2500], slice(0, None, 200)], ids=str)
@pytest.mark.parametrize("factor", [1e3, 1e6, -1e90])
@pytest.mark.parametrize("weight", [1, 1e-3])
def test_outlying_scores_do_not_harm_a_stream(rows, factor, weight):
    X, y, _ = binary(3000)
    weights = np.full(len(y), weight, float)
    clean = steady_learner().partial_fit(X, y, sample_weight=weights)
    y[rows] = X[rows].sum(axis=1) > 0
    # A mistake of this size would change the weights, so only the smaller ones are wrong.
    X[rows] *= factor if abs(factor) < 1e9 else abs(factor)
    y[rows] ^= abs(factor) < 1e9
    model = steady_learner().partial_fit(X, y, sample_weight=weights)
    assert log_loss(model, *TEST) < 1.02 * log_loss(clean, *TEST)


@pytest.mark.parametrize("features", [None, wk.Features()], ids=["plain", "features"])
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("rows", [[0], [77], slice(5, None, 200)], ids=str)
def test_with_outliers_calibration_costs_no_accuracy(features, method, n_classes, rows):
    (X, y), test = several(3000, n_classes), several(3000, n_classes, seed=9)
    X[rows, 0] = 999999
    plain, calibrated = (
        getattr(wk.AveragedPerceptron(probability=flag, features=features), method)(X, y)
        for flag in (False, True)
    )
    assert calibrated.score(*test) > plain.score(*test) - 0.02


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_large_scores_that_mean_something_are_not_ignored(method):
    rng = np.random.default_rng(0)
    X, is_large = rng.normal(size=(60_000, 2)), rng.random(60_000) < 0.003
    X[is_large, 0] += 100
    model = getattr(learner(), method)(X, is_large)
    assert model.predict_proba(X[is_large])[:, 1].mean() > 0.9
    assert model.predict_proba(X[~is_large])[:, 1].mean() < 0.001


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_the_riskiest_rows_of_a_rare_class(method):
    X, y, _ = binary(400_000, -8.8)
    model = getattr(learner(max_iter=2), method)(X, y)
    X, _, chances = binary(200_000, -8.8, seed=9)
    said = model.predict_proba(X)[:, 1]
    top = np.argsort(-said)[:200]
    assert said[top].mean() == pytest.approx(chances[top].mean(), rel=0.25)


def worst_loss(model, X, y, test, step):
    return max(
        log_loss(model.partial_fit(X[start : start + step], y[start : start + step]), *test)
        for start in range(0, len(y), step)
    )


@pytest.mark.parametrize("n_classes", [2, 5])
def test_labels_that_arrive_late(n_classes):
    (X, y), test = several(40_000, n_classes), several(3000, n_classes, seed=9)
    best = log_loss(learner().partial_fit(X, y), *test)
    order = np.argsort(np.arange(len(y)) + 5000 * (y != 1), kind="stable")
    X, y = X[order], y[order]
    model = learner(classes=range(n_classes)).partial_fit(X[:10_000], y[:10_000])
    assert worst_loss(model, X[10_000:], y[10_000:], test, 1000) < 1.08 * best


@pytest.mark.parametrize("n_classes", [2, 5])
def test_a_run_of_one_class(n_classes):
    (X, y), test = several(100_000, n_classes), several(3000, n_classes, seed=9)
    model = learner().partial_fit(X, y)
    before, run = log_loss(model, *test), np.flatnonzero(y == 1)[:3000]
    assert worst_loss(model, X[run], y[run], test, 500) < 1.05 * before


def test_cycles_of_negatives_and_then_positives():
    (X, y, _), test = binary(153_000, -5.6), binary(20_000, -5.6, seed=9)[:2]
    best = log_loss(steady_learner().partial_fit(X, y), *test)
    order = np.lexsort((y, np.arange(len(y)) // 5100))
    X, y = X[order], y[order]
    model = steady_learner().partial_fit(X[:102_000], y[:102_000])
    assert worst_loss(model, X[102_000:], y[102_000:], test, 1275) < 1.05 * best


@pytest.mark.parametrize(
    ("before", "after", "scale", "n_rows"),
    [
        (0, -2, 1, 10_000),
        (0, -5, 1, 30_000),
        (0, -8.8, 1, 150_000),
        (-8.8, 0, 1, 3000),
        (0, 0, 100, 3000),
        (0, 0, 0.01, 15_000),
    ],
)
def test_it_follows_a_drift_in_the_frequencies_or_the_scores(before, after, scale, n_rows):
    model = steady_learner().partial_fit(*binary(200_000, before)[:2])
    X, y, _ = binary(n_rows, after, seed=1)
    model.partial_fit(scale * X, y)
    X, _, chances = binary(20_000, after, seed=9)
    truth = np.column_stack([1 - chances, chances])
    assert (truth * model.predict_log_proba(scale * X)).sum() > 1.05 * (truth * np.log(truth)).sum()


@pytest.mark.parametrize("n_classes", [2, 5])
def test_a_late_class_starts_rare_and_catches_up(n_classes):
    def padded(X):
        return np.column_stack([X, np.zeros(len(X))])

    (X, y), (queries, truth) = several(50_000, n_classes), several(3000, n_classes, seed=9)
    X, queries = padded(X), padded(queries)
    late = X[:400] + 8 * np.eye(n_classes + 1)[-1]
    model = wk.Perceptron(probability=True).partial_fit(X, y)
    model.learn_one(late[0], n_classes)
    assert (model.predict(queries) == n_classes).mean() < 0.005
    X, y = X[:4000].copy(), y[:4000].copy()
    X[::20], y[::20] = late[:200], n_classes
    assert (model.partial_fit(X, y).predict(late[200:]) == n_classes).mean() > 0.8
    assert (model.predict(queries) == n_classes).mean() < 0.01
    assert model.score(queries, truth) > 1 / n_classes


def test_a_late_label_starts_rare():
    X, y, _ = binary(5000)
    model = learner().partial_fit(X, [{"a"} if label else {"b"} for label in y])
    model.learn_one(X[0], {"a", "c"})
    assert model.predict_proba(X)[:, 2].mean() < 0.01


@pytest.mark.parametrize("n_classes", [2, 4])
def test_a_refused_class_leaves_no_trace(n_classes):
    X, y = several(300, n_classes)
    model = learner().partial_fit(X, y)
    twin = copy.deepcopy(model)
    with pytest.raises(OverflowError, match="too large"):
        model.learn_one(np.full(n_classes, 1e308), 7, weight=1e308)
    assert pickle.dumps(model) == pickle.dumps(twin)
    for each in (model, twin):
        each.partial_fit(X, y).partial_fit(X, y + 1)
    assert_same(model, twin, X)


def test_bursts_outliers_and_forgetting_give_the_same_bits_in_any_batches():
    X, y = several(24_000, 3)
    X[::300] *= 1e4
    y[2000:] = np.minimum(y[2000:], 1)
    model = learner()
    for rows in np.array_split(np.arange(len(y)), 7):
        model = loaded(saved(model.partial_fit(X[rows], y[rows])))
    assert_same(model, stream(learner(), X, y), X[:100])


def test_a_state_with_fewer_outputs():
    model = learner().partial_fit(*several(500, 4))
    state, outputs = model.__getstate__()["model"], np.array([3, 0])
    calibrator = Calibrator(True)
    calibrator.restore(Calibrator.with_outputs(state, outputs), 2)
    slope, offsets = calibrator.platt(np.arange(2))
    assert slope == state["calibration_slope"]
    assert_equal(offsets, state["calibration_offsets"][outputs])
    assert Calibrator.with_outputs({}, outputs) == {}


def test_a_version_1_calibration_that_an_outlier_flattened_recovers():
    X, y, _ = binary(10_000)
    model = steady_learner().partial_fit(X, y)
    best, pickled = log_loss(model, *TEST), model.__getstate__()
    state = pickled["model"]
    del state["calibration_histories"]
    state["calibration_slope"] = 1e-24
    state["calibration_curvatures"] = np.array([750.0])
    state["calibration_sums"] = np.array([3e30, 10_000, 1, 2e27])
    model.__setstate__(pickled | {"version": 1})
    assert model.calibration_[0] == state["calibration_slope"]
    assert log_loss(model.partial_fit(X[:2000], y[:2000]), *TEST) < 1.02 * best
