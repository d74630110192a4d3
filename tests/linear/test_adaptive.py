"""`AdaptivePerceptron` and `AdaptiveRegressor`."""

import numpy as np
import pytest
from numpy.testing import assert_equal
from scipy import sparse

import winnowkit as wk
from tests.reference import adaptive as reference
from tests.support import assert_close, loaded, multilabel_problem, problem, refused, saved
from winnowkit import AdaptivePerceptron, AdaptiveRegressor, Features
from winnowkit.base import calibration, stopping

UNSCALED = Features(standardize=False)
OPTIONS = pytest.mark.parametrize("options", [{}, {"halflife": 15}, {"learning_rate": 2}], ids=str)
both_ways = pytest.mark.parametrize("method", ["fit", "partial_fit"])


def weights_of(model):
    return np.column_stack([model.coef_, model.intercept_]).T


@pytest.mark.numeric
@OPTIONS
@pytest.mark.parametrize("task", [2, 3, 9, "labels"])
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array], ids=["dense", "sparse"])
def test_the_classifier_equals_its_reference(options, task, layout):
    X, y = multilabel_problem() if task == "labels" else problem(task)
    truth = y if task == "labels" else np.eye(task, dtype=int)[y][:, task == 2 :]
    weights = np.random.default_rng(0).uniform(0.2, 3, len(X))
    classes = None if task == "labels" else range(task)
    model = AdaptivePerceptron(features=UNSCALED, **options)
    model.partial_fit(layout(X), y, classes, weights)
    oracle = reference.AdaptivePerceptron(13, truth.shape[1], task != "labels", **options)
    for example in zip(X, truth, weights, strict=True):
        oracle.learn_one(*example)
    assert_close(weights_of(model), oracle.average, 1e-7)


@pytest.mark.numeric
@OPTIONS
def test_the_regressor_equals_its_reference(options):
    X, _ = problem()
    y = 500 + 20 * (X[:, 0] - X[:, 5]) + np.tile([30, -30], 60)
    model = AdaptiveRegressor(features=UNSCALED, **options)
    options = {"learning_rate": "auto", "halflife": None} | options
    oracle, deviation = reference.AdaptiveRegressor(13, 1, **options), 0
    for x, target in zip(X, y, strict=True):
        oracle.learn_one(x, target, deviation, 1.5)
        model.learn_one(x, target, 1.5)
        deviation = model._copied_state()["target_statistics"][11] ** 0.5
    assert_close(weights_of(model), oracle.average, 1e-7)


def noisy(n_rows, n_classes, seed, width=8):
    """Raw rows in mixed units, labels drawn from a softmax, and its probabilities."""
    weights = np.random.default_rng(99).normal(0, 0.6, (width, n_classes))
    rng = np.random.default_rng(seed)
    Z = rng.normal(size=(n_rows, width))
    odds = np.exp(Z @ weights)
    y = (Z @ weights + rng.gumbel(size=odds.shape)).argmax(axis=1)
    return (Z + 3) * np.logspace(-3, 4, width), y, odds / odds.sum(axis=1, keepdims=True)


def log_loss(probabilities, y):
    return -np.log(probabilities[np.arange(len(y)), y]).mean()


@both_ways
@pytest.mark.parametrize("n_classes", [2, 6])
def test_its_probabilities_are_close_to_the_truth_on_raw_input(method, n_classes):
    model = getattr(AdaptivePerceptron(), method)(*noisy(8000, n_classes, 0)[:2])
    X, y, truth = noisy(20_000, n_classes, 1)
    assert log_loss(model.predict_proba(X), y) < log_loss(truth, y) + 0.02


def test_fit_stops_before_it_memorises_and_stays_calibrated():
    rng = np.random.default_rng(0)
    y = rng.random(6000) < 0.3
    rows = [[f"w{k}" for k in rng.integers(20_000, size=10)] for _ in y]  # they say nothing
    model = AdaptivePerceptron().fit(rows[:3000], y[:3000])
    assert model.n_iter_ <= 3
    assert model.converged_
    assert log_loss(model.predict_proba(rows[3000:]), y[3000:] * 1) < 0.62


def test_fit_makes_more_passes_where_they_help():
    X, y = wk.datasets.make_separable(3000, 30)
    model = AdaptivePerceptron().fit(X[:300], y[:300])
    assert model.n_iter_ > 2
    assert model.n_seen_ == 300 * model.n_iter_


def test_the_recent_log_loss_is_that_of_its_own_predictions():
    X, y, _ = noisy(3000, 3, 0)
    model, losses = AdaptivePerceptron(classes=range(3)), []
    for x, label in zip(X, y.tolist(), strict=True):
        losses.append(-np.log(model.predict_proba_one(x)[label]))
        model.learn_one(x, label)
    expected = np.average(losses, weights=0.999 ** np.arange(3000)[::-1])
    assert model.recent_log_loss_ == pytest.approx(expected, rel=1e-3)
    assert loaded(saved(model)).recent_log_loss_ == model.recent_log_loss_
    assert not hasattr(AdaptivePerceptron(probability=False).fit(X, y), "recent_log_loss_")


def test_before_any_learning_all_classes_are_as_likely():
    model = AdaptivePerceptron(classes=["b", "a", "d", "c"])
    assert model.predict_proba_one({"x": 1}) == dict.fromkeys("abcd", 0.25)
    assert model.predict_proba_one({"x": 1}, top=2) == dict.fromkeys("ab", 0.25)


@pytest.mark.parametrize("n_classes", [2, 6])
@pytest.mark.parametrize("top", [1, np.int64(3), 100])
def test_top_gives_the_largest_entries_first(n_classes, top):
    X, y, _ = noisy(300, n_classes, 0)
    model = AdaptivePerceptron().partial_fit(X, y)
    for scorer in (model, model.snapshot()):
        ranked = sorted(scorer.predict_proba_one(X[0]).items(), key=lambda item: -item[1])
        assert [*scorer.predict_proba_one(X[0], top=top).items()] == ranked[:top]
        parts = [*scorer.explain_one(X[0]).items()]
        assert [*scorer.explain_one(X[0], top=top).items()] == parts[:top]
    for bad in (0, -1, 1.5, True):
        with refused(model, "top must be"):
            model.predict_proba_one(X[0], top=bad)


def test_a_start_of_positives_alone_makes_it_no_surer():
    X, y, _ = noisy(2000, 2, 0)
    model = AdaptivePerceptron(classes=[0, 1]).partial_fit(X[y == 1], y[y == 1])
    assert model.predict_proba(X)[:, 1].mean() < 0.8


def test_a_halflife_follows_a_drift():
    X, y = wk.datasets.make_separable(22_000, 10)
    y = np.where(np.arange(len(y)) < 20_000, y, 1 - y)
    model = AdaptivePerceptron(halflife=200, features=UNSCALED).partial_fit(X[:21_000], y[:21_000])
    assert model.score(X[21_000:], y[21_000:]) > 0.9


def line(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    Z = rng.normal(size=(n_rows, 6))
    return (Z + 3) * np.logspace(-2, 3, 6), Z @ np.arange(6) + rng.normal(size=n_rows)


@both_ways
@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e9, 0), (1, 1e9), (-1e100, 0)])
def test_targets_of_any_scale_give_the_same_model(method, scale, shift):
    X, y = line(1000)
    plain, scaled = (getattr(AdaptiveRegressor(), method)(X, t) for t in (y, y * scale + shift))
    assert_close((scaled.predict(X) - shift) / scale, plain.predict(X), 1e-3)
    assert plain.score(*line(1000, 1)) > 0.975


@both_ways
@pytest.mark.parametrize("rows", [0, 1, 5, 2990, slice(3, None, 50)], ids=str)
def test_wild_targets_do_no_lasting_harm(method, rows):
    X, y = line(3000)
    y[rows] = 1e9
    assert getattr(AdaptiveRegressor(), method)(X, y).score(*line(1000, 1)) > 0.95


@pytest.mark.parametrize(
    "change", [lambda y: y + 20, lambda y: y + 1e6, lambda y: y / 1000, np.negative]
)
def test_the_regressor_follows_targets_that_change(change):
    (X, y), (X_test, y_test) = line(23_000), line(1000, 1)
    y[20_000:] = change(y[20_000:])
    assert AdaptiveRegressor().partial_fit(X, y).score(X_test, change(y_test)) > 0.95


@pytest.mark.parametrize("loss", ["huber", "squared"])
def test_it_finds_the_mean_of_targets_that_are_rarely_large(loss):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100_000, 2))
    y = 1000.0 * (rng.random(len(X)) < 0.02)
    model = AdaptiveRegressor(loss=loss).partial_fit(X, y)
    assert model.predict(X).mean() == pytest.approx(20, rel=0.25)


@pytest.mark.parametrize("kind", [AdaptivePerceptron, AdaptiveRegressor])
def test_merged_and_pruned_models_go_on_learning(kind):
    X, y = line(4000)
    y = y > 0 if kind is AdaptivePerceptron else y
    rows = [
        dict(zip("abcdef", x, strict=True)) | {f"id{i % 900}": 1} for i, x in enumerate(X.tolist())
    ]
    merged = wk.merge([kind().partial_fit(rows[k:3000:2], y[k:3000:2]) for k in range(2)])
    assert merged.score(rows[3000:], y[3000:]) > 0.92
    merged.prune(5)
    assert_equal(merged.feature_names_in_, list("bcdef"))
    assert merged.partial_fit(rows[:500], y[:500]).score(rows[3000:], y[3000:]) > 0.92


@pytest.mark.parametrize("y", [[0, 0, 0, 1], [0, 1, 1, 1], [set(), {"b"}, {"a"}, {"a", "b"}]])
def test_fit_learns_a_truth_table(y):
    X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    assert list(AdaptivePerceptron().fit(X, y).predict(X)) == y


def test_fit_learns_a_class_that_has_one_row():
    X = np.vstack([np.random.default_rng(0).normal(size=(40, 2)), [9, 9]])
    y = np.arange(41) == 40
    assert_equal(AdaptivePerceptron().fit(X, y).predict(X), y)


def test_a_few_rows_of_noise_leave_fit_unsure():
    rng = np.random.default_rng(0)
    y, losses = np.arange(1000) % 2, []
    for X in rng.normal(size=(10, 1000, 4)):
        model = AdaptivePerceptron().fit(X[:10], y[:10])
        losses.append(log_loss(model.predict_proba(X[10:]), y[10:]))
    assert np.mean(losses) < 0.9


@pytest.mark.parametrize(("method", "least"), [("partial_fit", 0.7), ("fit", 0.96)])
def test_it_learns_many_rare_labels(method, least):
    rng = np.random.default_rng(0)
    topics = rng.choice(60, (3000, 2), p=(odds := 1 / np.arange(1, 61)) / odds.sum()).tolist()
    rows = [
        [f"t{topic}.{word}" for topic in pair for word in rng.integers(10, size=3)]
        + [f"w{word}" for word in rng.integers(500, size=20)]
        for pair in topics
    ]
    y = [set(pair) for pair in topics]
    model = getattr(AdaptivePerceptron(), method)(rows[:2000], y[:2000])
    assert model.score(rows[2000:], y[2000:]) > least


def test_calibration_keeps_the_threshold_of_a_label_too_rare_to_judge():
    rng = np.random.default_rng(0)
    logits = rng.normal([0, -10], [2, 0.5], (2000, 2))
    truth = logits + rng.logistic(size=logits.shape) > 0
    platt = stopping._scaling(2 * logits, calibration.Sample(truth, np.ones(2000), False))
    assert platt.slope == pytest.approx(0.5, abs=0.1)
    assert abs(platt.offsets[1]) < 1


def heavy_tailed(seed=0):
    rng = np.random.default_rng(seed)
    X = rng.lognormal(0, 2, (8000, 3))
    return X, X @ [1, 2, 3] + rng.normal(size=len(X))


@both_ways
@pytest.mark.parametrize("seed", range(4))
def test_the_regressor_is_linear_in_heavy_tails_that_the_target_follows(method, seed):
    X, y = heavy_tailed(seed)
    model = getattr(AdaptiveRegressor(), method)(X[:4000], y[:4000])
    assert model.score(X[4000:], y[4000:]) > 0.98


@both_ways
def test_the_regressor_damps_extremes_that_the_target_ignores(method):
    X, y = line(4000)
    X[::100, 0] = 1e9
    model = getattr(AdaptiveRegressor(), method)(X, y)
    assert np.abs(model.predict(X) - y).max() < 15 * y.std()


@both_ways
@pytest.mark.parametrize("period", [50, 500])
def test_each_field_is_trusted_on_its_own(method, period):
    X, y = heavy_tailed()
    X = np.column_stack([X, np.random.default_rng(1).normal(size=len(X))])
    y, spoiled = y + 30 * X[:, 3], X.copy()
    spoiled[40::period, 3] = -9999
    model = getattr(AdaptiveRegressor(), method)(spoiled[:4000], y[:4000])
    assert model.score(X[4000:], y[4000:]) > 0.98
    assert np.abs(model.predict(spoiled) - y)[40::period].max() < 15 * 30


def test_one_pass_of_fit_earns_trust():
    X, y = heavy_tailed()
    assert AdaptiveRegressor(max_iter=1).fit(X[:4000], y[:4000]).score(X[4000:], y[4000:]) > 0.9


def test_trust_in_extremes_survives_saving_and_merging():
    X, y = heavy_tailed()
    whole = AdaptiveRegressor().partial_fit(X[:4000], y[:4000])
    resumed = loaded(saved(AdaptiveRegressor().partial_fit(X[:2000], y[:2000])))
    for x, target in zip(X[2000:4000], y[2000:4000], strict=True):
        resumed.learn_one(x, target)
    assert_equal(resumed.predict(X), whole.predict(X))
    assert_close(loaded(saved(whole.snapshot())).predict(X), whole.predict(X))
    usual = X.max(axis=1) < 3
    mild = AdaptiveRegressor().partial_fit(X[usual], y[usual])
    assert min(wk.merge(pair).score(X, y) for pair in ([whole, mild], [mild, whole])) > 0.95


def test_merged_trust_follows_the_weights_and_not_the_order():
    X, y = heavy_tailed()
    trusting = AdaptiveRegressor().partial_fit(X, y)
    parts = np.array_split(X, 5)
    others = [AdaptiveRegressor().partial_fit(x, np.minimum(x, 5).sum(axis=1)) for x in parts]
    first, last = wk.merge([trusting, *others]), wk.merge([*others, trusting])
    assert first.predict([X.max(axis=0)]) == pytest.approx(last.predict([X.max(axis=0)]), rel=0.3)
    assert wk.merge([trusting, *others], [1, 0, 0, 0, 0, 0]).score(X, y) > 0.98


def test_a_late_label_starts_unlikely():
    rng = np.random.default_rng(0)
    labels = [set(np.flatnonzero(rng.random(5) < 0.3).tolist()) for _ in range(2000)]
    rows = [[f"t{k}" for k in own] + [f"w{w}" for w in rng.integers(200, size=8)] for own in labels]
    model = AdaptivePerceptron(max_iter=4).fit(rows, labels)
    model.learn_one(["t99", "w1", "w2"], {99})
    assert model.predict_proba(rows)[:, -1].mean() < 0.15


def test_the_regressor_earns_trust_after_its_parameters_change():
    X, y = heavy_tailed()
    model = AdaptiveRegressor().partial_fit(X[:10], y[:10]).set_params(learning_rate=3)
    assert model.partial_fit(X[10:4000], y[10:4000]).score(X[4000:], y[4000:]) > 0.98
