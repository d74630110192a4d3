"""Odd input ruins nothing: small versions of the robustness benchmark, and the rules of scaling."""

import io
import itertools
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_equal
from scipy import sparse

import winnowkit as wk
from benchmarks.disturbances import DISTURBANCES, Stream
from tests.conformance.registry import learners
from tests.support import assert_close, assert_same, loaded, saved, scores, stream
from winnowkit import AveragedPerceptron, BudgetSVC, Features, NormaRegressor

RECOMMENDED = [wk.AdaptivePerceptron, AveragedPerceptron, wk.BalancedWinnow, BudgetSVC]
recommended = pytest.mark.parametrize("kind", RECOMMENDED)
both_ways = pytest.mark.parametrize("method", ["fit", "partial_fit"])


def plane(n_rows, seed=0):
    X = np.random.default_rng(seed).normal(size=(n_rows, 5))
    return X, (X @ [1, -1, 1, -1, 1] > 0).astype(int)


def blobs(n_rows, seed):
    """Three classes, in fields of different units that are far from zero."""
    rng = np.random.default_rng(seed)
    y = rng.integers(3, size=n_rows)
    X = 2.5 * np.eye(3, 4)[y] + rng.normal(size=(n_rows, 4))
    return (X + 6) * [1, 100, 0.01, 5], y


@recommended
@pytest.mark.parametrize("name", DISTURBANCES)
def test_a_disturbance_is_soon_forgotten(kind, name):
    clean = Stream(*blobs(3100, 0), *blobs(4000, 1))
    disturbed = DISTURBANCES[name](clean)
    expected = clean.accuracy(kind(features=Features()))
    assert disturbed.accuracy(kind(features=Features())) > expected - 1


@pytest.mark.parametrize("factor", [5, 10])
def test_a_start_that_is_only_somewhat_loud_is_forgotten(factor):
    X, y = plane(3100)
    X[:1100, 0] *= factor
    model = NormaRegressor(budget=500, features=Features()).partial_fit(X, y)
    assert 0.7 < model.support_vectors_[:, 0].std() < 1.4


@pytest.mark.parametrize("kind", [AveragedPerceptron, wk.BalancedWinnow, wk.VotedPerceptron])
@pytest.mark.parametrize("start", ["sorted", "quiet"])
def test_an_average_recovers_from_a_start_that_no_statistic_shows(kind, start):
    X, y = plane(12_000)
    if start == "sorted":
        order = np.argsort(y[:10_000], kind="stable")
        X[:10_000], y[:10_000] = X[order], y[order]
    else:
        X[:10_000, 0] /= 4
    model = kind(features=Features()).partial_fit(X, y)
    assert model.score(*plane(2000, 1)) > 0.96


@pytest.mark.parametrize("seed", [2, 9, 11])
def test_new_units_are_recognised_in_each_of_many_fields(seed):
    """With few distinct values, some field's first ones have a spread or a mean that is far out."""
    rng = np.random.default_rng(seed)
    y = rng.integers(20, size=14_000)
    X = rng.normal(size=(20, 30))[y] + rng.normal(size=(len(y), 30))
    X = 2 * np.round(0.4 * X + np.arange(30) % 3) - 1
    clean = Stream(X[:12_000], y[:12_000], X[12_000:], y[12_000:])
    quiet = DISTURBANCES["All fields start quiet"](clean)
    expected = clean.accuracy(AveragedPerceptron(features=Features()))
    assert quiet.accuracy(AveragedPerceptron(features=Features())) > expected - 2.5


def eventful(n_rows=1500):
    """Outliers, new units, a clock, a late field, a heavy tail and a late class."""
    rng = np.random.default_rng(0)
    X, y = plane(n_rows)
    X = np.c_[X, 1.7e9 + np.arange(n_rows), np.exp(2 * rng.normal(size=n_rows))]
    X[[5, 700], 0], X[:300, 2], y[900::9] = 1e12, np.nan, 2
    X[:500, 1] /= 1000
    X[1100:, 3] += 30
    return X, y


@learners(online=True)
@pytest.mark.parametrize("features", [None, Features()], ids=["raw", "scaled"])
def test_batches_and_files_change_no_bit_of_an_eventful_stream(learner, features):
    X, y = eventful()
    X = (
        X
        if features
        else np.nan_to_num(X[:, :5].clip(-30, 30)) * np.where(y.cumsum() > 400, 1, 0.01)[:, None]
    )
    whole, pieces = learner(features=features).partial_fit(X, y), learner(features=features)
    for rows in np.split(np.arange(len(y)), [1, 7, 8, 9, 330, 520, 577, 905, 1130]):
        pieces = loaded(saved(pieces.partial_fit(X[rows], y[rows])))
    assert_same(whole, pieces, X[-50:])
    assert_same(whole, stream(learner(features=features), X, y), X[-50:])
    assert_equal(scores(whole.snapshot(), X), scores(whole, X))


def with_array(content, name, array):
    """A model file with one array replaced, and with checksums that agree."""
    file, member = io.BytesIO(), io.BytesIO()
    np.save(member, array)
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(file, "w") as new:
        for each in old.namelist():
            new.writestr(each, member.getvalue() if each == f"{name}.npy" else old.read(each))
    return file.getvalue()


@pytest.mark.parametrize(
    "name",
    [
        "scales",
        "field_statistics",
        "common_statistics",
        "target_statistics",
        "gamma_sums",
        "calibration_sums",
    ],
)
def test_any_wrong_statistic_is_an_error_or_a_working_model(name):
    X, y = eventful(1000)
    model = BudgetSVC(probability=True) if "calibration" in name else NormaRegressor()
    content = saved(model.set_params(budget=5, features=Features()).partial_fit(X[:800], y[:800]))
    array = np.load(io.BytesIO(content))[name]
    for column, value in itertools.product(range(array.shape[-1]), [-1, 1e-300, 1e99, -1e299]):
        wrong = array.copy()
        wrong[..., column] = value
        try:
            twin = loaded(with_array(content, name, wrong))
        except ValueError as error:
            assert name in str(error)
            continue
        twin = loaded(saved(twin.partial_fit(X[800:], y[800:])))
        assert np.isfinite(scores(twin, X[:20])).all(), (column, value)


@pytest.mark.parametrize("kind", [wk.Perceptron, wk.VotedPerceptron, wk.NormaClassifier])
@pytest.mark.parametrize("size", [1e4, -1e12, 1e300])
def test_one_huge_value_does_no_lasting_harm(kind, size):
    X, y = plane(4000)
    X[2000, 0], y[2000] = size, size < 0
    assert kind(features=Features()).partial_fit(X, y).score(*plane(2000, 1)) > 0.9


@both_ways
@pytest.mark.parametrize("rows", [0, 5, 500, slice(7, None, 40)], ids=str)
@pytest.mark.parametrize("placeholder", [999_999, 0])
def test_placeholders_do_not_switch_a_field_off(method, rows, placeholder):
    (X, y), (X_test, y_test) = plane(4000), plane(2000, 1)
    X, X_test = X + 2000, X_test + 2000
    X[rows, 0] = placeholder
    model = getattr(AveragedPerceptron(features=Features()), method)(X, y)
    assert model.score(X_test, y_test) > 0.96


@pytest.mark.parametrize("kind", [wk.Perceptron, AveragedPerceptron, wk.BalancedWinnow, BudgetSVC])
def test_scores_do_not_jump_as_the_statistics_move(kind):
    (X, y), probes = plane(9000), plane(300, 1)[0] / 2
    X[1000:] = X[1000:] * 1.6 + np.linspace(0, 1.5, 8000)[:, None]
    model = kind(features=Features()).partial_fit(X[:1000], y[:1000])
    before = model.decision_function(probes)
    model.partial_fit(X[1000:], X[1000:] @ [1, -1, 1, -1, 1] > 0, sample_weight=1e-12)
    if kind is BudgetSVC:  # its distances change, and its coefficients fade
        assert np.corrcoef(before, model.decision_function(probes))[0, 1] > 0.9
    elif kind is wk.Perceptron:
        assert_close(model.decision_function(probes), before, 1e-6)
    else:  # the average moves towards the last weights
        assert np.corrcoef(before, model.decision_function(probes))[0, 1] > 0.99
    assert model.snapshot().decision_one(X[-1]) == model.decision_one(X[-1])


@recommended
def test_a_field_that_arrives_in_an_old_stream_is_learned(kind):
    X = plane(33_000)[0][:, :3]
    y = X[:, 2] + 0.2 * X[:, 0] > 0
    rows = [
        {"a": a, "b": b} | ({"price": 1000 + 100 * c} if i >= 30_000 else {})
        for i, (a, b, c) in enumerate(X.tolist())
    ]
    model = kind(features=Features()).partial_fit(rows[:32_000], y[:32_000])
    assert model.score(rows[32_000:], y[32_000:]) > 0.96


@recommended
@pytest.mark.parametrize("rows_since", [0, 10, 40, 100, 300])
def test_a_clock_may_jump_ahead(kind, rows_since):
    X, y = plane(4000)
    seconds = 1.7e9 + np.arange(4000) + 1e7 * (np.arange(4000) >= 3000 - rows_since)
    X = np.c_[X, seconds]
    assert (
        kind(features=Features()).partial_fit(X[:3000], y[:3000]).score(X[3000:], y[3000:]) > 0.96
    )


def test_a_file_may_be_saved_just_before_the_statistics_are_looked_at():
    X, y = plane(2500)
    rows = [{"a": a, "b": 50 + b} for a, b in X[:, :2].tolist()]
    for row in rows[1500:]:
        del row["b"]
    whole = AveragedPerceptron(features=Features()).partial_fit(rows, y)
    pieces = AveragedPerceptron(features=Features()).partial_fit(rows[:1500], y[:1500])
    for i in range(1500, 2500, 2):
        pieces = loaded(saved(pieces.partial_fit(rows[i : i + 2], y[i : i + 2])))
    assert_equal(*(np.load(io.BytesIO(saved(m)))["field_statistics"] for m in (whole, pieces)))


@both_ways
def test_an_absent_key_is_missing_only_if_it_has_always_been_there(method):
    rng = np.random.default_rng(0)
    rows = [
        {"a": a, "year": 2010 + 5 * b} | ({"fee": 20 + b} if i % 4 else {})
        for i, (a, b) in enumerate(rng.normal(size=(3000, 2)).tolist())
    ]
    del rows[40]["year"]  # once is not a habit
    y = [row["a"] + row.get("fee", 0) / 20 > 0.7 for row in rows]
    model = getattr(AveragedPerceptron(features=Features()), method)(rows, y)
    for scorer in (model, model.snapshot(), loaded(saved(model))):
        expected = scorer.decision_one({"a": 1, "year": None, "fee": 0})
        assert scorer.decision_one({"a": 1}) == scorer.decision_function([{"a": 1}])[0] == expected
        assert scorer.decision_one({"a": 1, "fee": None}) != expected
        assert scorer.decision_one({"a": 1, "year": 0}) != expected


@both_ways
def test_wide_sparse_rows_keep_their_relative_weighting(method):
    rng = np.random.default_rng(0)
    X = sparse.random_array((600, 2000), density=0.02, rng=rng).toarray()
    X = np.c_[X * rng.uniform(0.001, 0.002, 2000), rng.normal(1e6, 10, 600)]
    model = NormaRegressor(max_iter=1, shuffle=False, features=Features())
    stored = getattr(model, method)(sparse.csr_array(X), 100 + np.arange(600)).support_vectors_
    stored, X = sparse.csr_array(stored).toarray()[300:], X[300:]
    factors = stored[:, :-1][X[:, :-1] > 0] / X[:, :-1][X[:, :-1] > 0]
    assert np.ptp(factors) < 1e-9 * factors[0]
    assert 0.5 < stored[:, :-1].max() < 4
    assert 0.7 < stored[:, -1].std() < 1.4  # a field that is always there is still standardised


@both_ways
def test_a_heavy_tailed_amount_raises_a_small_risk(method):
    rng = np.random.default_rng(0)
    z = rng.normal(0, 2.2, 20_000)
    y = rng.random(len(z)) < 1 / (1 + np.exp(4.7 - 0.6 * z))
    model = getattr(AveragedPerceptron(features=Features()), method)(np.exp(3 + z)[:, None], y)
    assert (np.diff(model.decision_function([[1], [10], [100], [1000]])) > 0).all()


@both_ways
def test_a_nearly_constant_field_keeps_its_rare_values_apart(method):
    rng = np.random.default_rng(0)
    x = np.where(rng.random(100_000) < 0.03, rng.integers(1, 5, 100_000), 5.0)[:, None]
    model = getattr(AveragedPerceptron(features=Features()), method)(x, x[:, 0] < 3)
    assert_equal(model.predict([[1], [2], [3], [4], [5]]), [True, True, False, False, False])


@pytest.mark.parametrize("kind", [wk.Perceptron, AveragedPerceptron, wk.BalancedWinnow])
@pytest.mark.parametrize("frozen", [False, True])
def test_models_that_were_scaled_apart_merge_into_their_mean(kind, frozen):
    X, y = plane(2000)
    parts = [
        kind(features=Features()).partial_fit(X[k::2] * spread + centre, y[k::2])
        for k, (spread, centre) in enumerate([(10, 100), (15, 105)])
    ]
    merged = wk.merge([part.snapshot() if frozen else part for part in parts])
    probes = 100 + 3 * X[:50]
    assert_close(scores(merged, probes), np.mean([scores(part, probes) for part in parts], axis=0))


@both_ways
@pytest.mark.parametrize("row", [0, 5, 700, slice(3, None, 150)], ids=str)
def test_gamma_ignores_outliers(method, row):
    X, y = plane(2000)
    X[row, 0] = 1e4
    model = getattr(BudgetSVC(budget=100, max_iter=1), method)(X, y)
    assert model.gamma_ == pytest.approx(1 / 5, rel=0.3)
    assert model.score(*plane(1000, 1)) > 0.94


@pytest.mark.parametrize("factor", [0, 1e-3, 0.1, 10, 1e3])
@both_ways
def test_gamma_follows_the_stream(factor, method):
    X, y = plane(3500)
    model = getattr(BudgetSVC(budget=100, max_iter=1), method)(factor * X[:1100], y[:1100])
    assert model.partial_fit(X[1100:], y[1100:]).gamma_ == pytest.approx(1 / 5, rel=0.4)
    assert model.score(*plane(1000, 1)) > 0.9


@both_ways
@pytest.mark.parametrize("row", [0, 3, 9, 1000, slice(20, None, 300)], ids=str)
def test_a_wild_target_does_no_lasting_harm(method, row):
    X = plane(4000)[0]
    y = np.sin(X[:, 0]) + X[:, 1]
    clean = getattr(NormaRegressor(max_iter=1), method)(X[:3000], y[:3000]).score(
        X[3000:], y[3000:]
    )
    wild = y[:3000].copy()
    wild[row] = 1e6
    model = getattr(NormaRegressor(max_iter=1), method)(X[:3000], wild)
    assert model.score(X[3000:], y[3000:]) > clean - 0.15


def test_recurring_wild_targets_do_not_bias_a_regressor():
    X = plane(4000)[0]
    y = np.sin(X[:, 0]) + X[:, 1]
    wild = np.where(np.arange(4000) % 30 == 20, 1e6, y)
    clean, model = (NormaRegressor().partial_fit(X[:3000], each[:3000]) for each in (y, wild))
    assert abs(np.mean(model.predict(X[3000:]) - clean.predict(X[3000:]))) < 0.1


@pytest.mark.parametrize(
    "change", [lambda y: y + 1e6, lambda y: y + 500, lambda y: 1000 * y, lambda y: y / 1000]
)
def test_a_regressor_follows_targets_that_really_change(change):
    X = plane(5000)[0]
    y = np.sin(X[:, 0]) + X[:, 1]
    y[1500:] = change(y[1500:])
    assert NormaRegressor().partial_fit(X[:4000], y[:4000]).score(X[4000:], y[4000:]) > 0.7


def with_ids(n_rows):
    X, y = plane(n_rows)
    return [
        {"a": a, "b": 50 + b, "id": f"u{i % 2500}"} for i, (a, b) in enumerate(X[:, :2].tolist())
    ], y


@learners("budget", online=True)
@pytest.mark.parametrize("features", [None, Features()], ids=["raw", "scaled"])
def test_a_budget_bounds_names_whatever_the_batches(learner, features):
    rows, y = with_ids(4000)
    weights = np.arange(len(y)) % 11 > 0
    whole, single, pieces = (learner(budget=20, features=features) for _ in range(3))
    whole.partial_fit(rows, y, sample_weight=weights)
    for start in range(0, len(y), 700):
        part = slice(start, start + 700)
        pieces = loaded(saved(pieces.partial_fit(rows[part], y[part], sample_weight=weights[part])))
    stream(single, rows, y, weights)
    for other in (single, pieces):
        assert_same(whole, other, rows[-50:])
        assert_equal(whole.feature_names_in_, other.feature_names_in_)
    most = 2000 if learner.cls is BudgetSVC else 1300  # a merged vector has its parents' names
    assert whole.n_features_in_ < most
    assert learner(budget=20, features=features, max_iter=1).fit(rows, y).n_features_in_ < most


def test_letting_names_go_changes_no_score_and_keeps_a_tables_columns():
    pd = pytest.importorskip("pandas")
    rows, y = with_ids(1280)
    frame = pd.DataFrame(rows).assign(zero=0.0)
    model = wk.NormaClassifier(budget=20, gamma=0.5).partial_fit(frame[:1023], y[:1023])
    before, n_names = scores(model, frame), model.n_features_in_
    model.partial_fit(frame[1023:1024], y[1023:1024], sample_weight=1e-300)
    assert model.n_features_in_ < 30 < n_names
    assert "zero" in model.feature_names_in_
    assert np.corrcoef(before, scores(model, frame))[0, 1] > 0.9
    assert_same(
        wk.NormaClassifier(budget=20).partial_fit(frame, y),
        wk.NormaClassifier(budget=20).partial_fit(frame[:9], y[:9]).partial_fit(frame[9:], y[9:]),
        frame,
    )


def test_a_bad_row_stops_a_whole_batch_that_would_let_names_go():
    rows, y = with_ids(3000)
    model = BudgetSVC(budget=20).partial_fit(rows[:10], y[:10])
    rows[2900]["a"] = np.inf
    with pytest.raises(ValueError, match="row 2900"):
        model.partial_fit(rows, y)
    assert model.n_seen_ == 10
