"""A table's columns are matched by name, whichever library it comes from."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_equal
from scipy import sparse

from tests.conformance.registry import learners
from tests.support import (
    as_dicts,
    assert_close,
    assert_same,
    column_names,
    loaded,
    peak_bytes,
    problem,
    refused,
    saved,
    score_one,
    scores,
    stream,
)
from winnowkit import SVC, AveragedPerceptron, Features, InputTypeError, Perceptron, Winnow2, merge

NAMES = column_names(13)
MAKERS = {"pandas": "DataFrame", "polars": "DataFrame", "pyarrow": "table"}


@pytest.fixture(params=MAKERS)
def table(request):
    """Makes a table from a dict of columns."""
    return getattr(pytest.importorskip(request.param), MAKERS[request.param])


def columns(X, names=NAMES):
    return dict(zip(names, X.T, strict=True))


def backwards(named):
    return dict(reversed(named.items()))


@learners()
def test_any_table_in_any_order_gives_the_same(learner, table):
    X, y = learner.data()
    model = learner().fit(table(columns(X)), y)
    assert list(model.feature_names_in_) == NAMES
    assert_same(model, learner().fit(pd.DataFrame(X, columns=NAMES), y), X)
    assert_equal(scores(model, table(backwards(columns(X)))), scores(model, X))
    with refused(model, "f12"):
        model.predict(table(columns(X[:, :-1], NAMES[:-1])))


@learners()
@pytest.mark.parametrize(
    "features", [None, Features(), Features(hash_bits=6)], ids=["plain", "scaled", "hashed"]
)
def test_a_column_that_was_never_learned_is_left_out(learner, features, table):
    X, y = learner.data()
    model = learner(features=features).fit(table(columns(X)), y)
    others = {
        "id": np.arange(5000, 5120),
        "note": [f"row {i}" for i in range(120)],
        "day": np.arange(120).astype("datetime64[ms]"),
        "gaps": np.full(120, np.nan),
    }
    for opened in (model, model.snapshot(), loaded(saved(model))):
        assert_equal(scores(opened, table(others | columns(X))), scores(model, table(columns(X))))


@learners(online=True)
def test_partial_fit_learns_a_new_column(learner, table):
    X, y = learner.data()
    model = learner().fit(table(columns(X[:, :-1], NAMES[:-1])), y)
    assert list(model.partial_fit(table(columns(X)), y).feature_names_in_) == NAMES


def test_a_column_that_was_always_missing_was_never_learned(table):
    X, y = problem()
    model = SVC(features=Features()).fit(table(columns(X) | {"late": np.full(120, np.nan)}), y)
    filled = table(columns(X) | {"late": np.full(120, 1e6)})
    assert_close(scores(model, filled), scores(model, as_dicts(X)))


def test_dict_keys_and_categories_that_are_new_still_count(table):
    model = Winnow2(threshold=1).fit(table({"a": [1, 0], "city": ["Oslo", "Rome"]}), [1, 0])
    assert model.decision_one({"new": 1}) == model.decision_one({}) + 1
    unseen = model.decision_function(table({"a": [0], "city": ["Lima"], "new": [1]}))
    assert unseen == model.decision_one({}) + 1


def test_a_model_of_dicts_reads_the_columns_that_it_knows(table):
    X, y = problem()
    model = SVC().fit(as_dicts(X), y)
    assert_close(
        scores(model, table(columns(X) | {"id": np.arange(120)})), scores(model, as_dicts(X))
    )
    with refused(model, "none of the columns"):
        model.predict(table({"id": np.arange(120)}))


def test_a_hashed_model_reads_all_columns_once_it_has_learned_other_names(table):
    model = Perceptron(features=Features(hash_bits=8)).fit(table({"a": [1, -1]}), [1, 0])
    wider = table({"a": [1], "b": [1]})
    model.learn_one({"a": 1}, 1)
    model.partial_fit([{"b": 1}], [0], sample_weight=[0])
    with refused(model, error=OverflowError):
        model.learn_one({"b": 1}, 1 - model.predict_one({"b": 1}), 1e200)
    assert scores(model, wider) == model.decision_one({"a": 1})
    model.learn_one({"b": 1}, 1 - model.predict_one({"b": 1}))
    for opened in (model, loaded(saved(model)), merge([model, model])):
        assert scores(opened, wider) == model.decision_one({"a": 1, "b": 1})
    assert scores(model, wider) != model.decision_one({"a": 1})


@learners()
@pytest.mark.parametrize(
    "names",
    [range(13), range(1, 14), range(130, 0, -10), np.arange(13) / 2, [(i, "x") for i in range(13)]],
    ids=["from 0", "from 1", "falling", "floats", "pairs"],
)
def test_names_that_are_not_strings(learner, names):
    X, y = learner.data()
    frame = pd.DataFrame(X, columns=pd.Index(list(names)))
    model = loaded(saved(learner().fit(frame, y)))
    expected = scores(model, X)
    assert_close(expected, scores(learner().fit(X, y), X))
    assert_equal(scores(model, frame.iloc[:, ::-1]), expected)
    assert_close(score_one(model, frame.iloc[0, ::-1]), expected[0], learner.rounding)
    with refused(model, "lacks columns"):
        model.predict(frame.iloc[:, 1:])


def test_an_extra_column_with_an_integer_name():
    X, y = problem()
    for first in (0, 1):
        frame = pd.DataFrame(X, columns=range(first, first + 13))
        model = SVC().fit(frame, y)
        frame.insert(0, 99, 1e6)
        assert_equal(scores(model, frame), scores(model, X))


def test_columns_from_0_stand_for_an_array_unless_they_hold_strings():
    X, y = problem()
    named = Perceptron().fit(pd.DataFrame(X, columns=NAMES), y)
    assert_equal(scores(named, pd.DataFrame(X)), scores(named, X))
    positional = Perceptron().fit(X, y)
    assert_equal(scores(positional, pd.DataFrame(X).astype(object)), scores(positional, X))
    model = Perceptron().fit(pd.DataFrame([[1.0, "Oslo"], [2.0, "Rome"]]), [0, 1])
    assert model.feature_names_in_.tolist() == [0, "1=Oslo", "1=Rome"]


def test_missing_flags_and_decimals(table):
    cells = {"member": [True, None, False], "price": [Decimal("1.5"), Decimal("2.0"), None]}
    rows = [{"member": 1, "price": 1.5}, {"member": None, "price": 2}, {"member": 0, "price": None}]
    for extra in ({}, {"city": "Oslo"}):
        given = table(cells | {name: [value] * 3 for name, value in extra.items()})
        records = [row | extra for row in rows]
        model = Perceptron(features=Features()).fit(given, [0, 1, 0])
        assert_close(scores(model, given), scores(model, records))
        assert_close(model.coef_, Perceptron(features=Features()).fit(records, [0, 1, 0]).coef_)
        with refused(model, r"row 1: feature 'member'"):
            Perceptron().fit(given, [0, 1, 0])


def test_names_that_a_library_would_take_for_patterns(table):
    named = {"^a.*$": [1.0, -1.0], "*": [2.0, 0.0], "ab": ["x", "y"]}
    model = Perceptron().fit(table(named), [1, 0])
    assert_equal(scores(model, table(backwards(named))), scores(model, table(named)))


@pytest.mark.parametrize("index_name", [None, "customer"])
def test_a_stored_pandas_index_is_not_a_feature(index_name):
    pa = pytest.importorskip("pyarrow")
    X, y = problem()
    frame = pd.DataFrame(X, pd.Index(np.arange(120) ** 2, name=index_name), NAMES)
    stored = pa.Table.from_pandas(frame)
    assert stored.num_columns == 14
    for given in (stored, stored.to_batches()[0]):
        assert_same(Perceptron().fit(given, y), Perceptron().fit(frame, y), X)
    positional = Perceptron().fit(X, y)
    assert_equal(scores(positional, stored), scores(positional, X))


def test_a_table_that_would_lose_its_names_is_refused():
    lazy = pytest.importorskip("polars").LazyFrame({"a": [1, 2]})
    with pytest.raises(InputTypeError, match="polars LazyFrame"):
        Perceptron().fit(lazy, [0, 1])


@learners()
@pytest.mark.parametrize("features", [None, Features(hash_bits=6)], ids=["plain", "hashed"])
@pytest.mark.parametrize("others", [{}, {"age": 3.0}, {"city": "Oslo"}], ids=str)
def test_a_sparse_frame_means_what_its_dense_form_does(learner, features, others):
    X, y = learner.data()
    dense = pd.DataFrame(X, columns=NAMES)
    thin, dense = dense.astype(pd.SparseDtype(float, 0)).assign(**others), dense.assign(**others)
    model = learner(features=features).fit(dense, y)
    assert_close(scores(model, thin.iloc[:, ::-1]), scores(model, dense), 1e-7)
    assert set(getattr(learner().fit(thin, y), "feature_names_in_", ())) >= set(NAMES)


@pytest.mark.parametrize("others", [{}, {"age": 3.0}, {"city": "Oslo"}], ids=str)
def test_a_sparse_frame_stays_sparse(others):
    codes = np.random.default_rng(0).integers(500, size=20_000)
    frame = pd.get_dummies(pd.Series(codes), prefix="c", sparse=True).assign(**others)
    model = AveragedPerceptron()
    assert peak_bytes(lambda: model.fit(frame, codes % 2).predict(frame)) < 8 * frame.size / 10
    assert model.score(frame, codes % 2) == 1


def test_a_sparse_frame_names_a_bad_value_and_keeps_its_fill_value():
    frame = pd.DataFrame({"a": [0, 0, 1.0], "b": [0, np.inf, 0]}).astype(pd.SparseDtype(float, 0))
    with pytest.raises(ValueError, match="row 1: feature 'b'"):
        Perceptron().fit(frame, [0, 1, 0])
    ones = pd.DataFrame({"a": [1.0, 1.0, -2.0]})
    model = Perceptron().fit(ones, [1, 1, 0])
    assert_equal(scores(model, ones.astype(pd.SparseDtype(float, 1))), scores(model, ones))


@learners()
def test_a_text_field_must_be_one_of_the_columns(learner, table):
    model = learner(features=Features(text=["message"]))
    for learn in filter(None, (model.fit, getattr(model, "partial_fit", None))):
        with refused(model, "'message'.*'Message'"):
            learn(table({"Message": ["win a prize", "see you"]}), [1, 0])
    model.fit([{"message": "win a prize", "n": 1}, {"message": "see you"}], [1, 0])
    with refused(model, "'message'.*'Message'"):
        model.predict(table({"Message": ["win a prize"], "n": [1]}))


def test_text_cannot_come_from_a_matrix():
    with pytest.raises(ValueError, match="need names"):
        Perceptron(features=Features(text="a", open_width=True)).fit(np.eye(2), [0, 1])


@learners()
@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, sparse.csr_array, list])
def test_a_matrix_is_hashed_as_dicts_of_its_columns_are(learner, form):
    X, y = learner.data(width=40)
    features = Features(hash_bits=4, open_width=True)
    rows = [{j: value for j, value in enumerate(row) if value} for row in X.tolist()]
    model = loaded(saved(learner(features=features, **learner.without_folds).fit(form(X), y)))
    assert model.n_features_in_ == 16
    expected = scores(learner(features=features, **learner.without_folds).fit(rows, y), rows)
    for batch in (form(X), rows):
        assert_equal(scores(model, batch), expected)
    assert_equal(score_one(model, X[7]), expected[7])
    X[7, 20] = rows[7][20] = np.nan
    assert_equal(scores(model, form(X)), scores(model, rows))
    X[3, 25] = np.inf
    with refused(model, "row 3: feature 25 "):
        model.predict(form(X))


@pytest.mark.parametrize(
    ("rows", "features", "threshold"),
    [
        ([[1.0, 0], [1.0, 1, 1, 1, 0, 0], [0, 1.0, 1]], Features(open_width=True), 128),
        ([row for _, row in pd.DataFrame(np.eye(3), columns=[*"abc"]).iterrows()], None, 1.5),
    ],
    ids=["open width", "rows of a frame"],
)
def test_winnows_threshold_does_not_depend_on_batching(rows, features, threshold):
    y = [1, 0, 1]
    batch = pd.DataFrame(rows) if features is None else rows
    for model in (
        Winnow2(features=features).fit(batch, y),
        Winnow2(features=features).partial_fit(batch, y),
        stream(Winnow2(features=features), rows, y),
    ):
        assert model.intercept_ == -threshold


@learners(online=True)
@pytest.mark.parametrize("names", [NAMES, range(13), range(130, 0, -10)], ids=["words", "0", "130"])
def test_the_rows_of_a_frame_teach_what_the_frame_does(learner, names):
    X, y = learner.data()
    frame = pd.DataFrame(X, columns=list(names))
    model = stream(learner(), [row for _, row in frame.iterrows()], y)
    assert_close(scores(model, frame.iloc[:, ::-1]), scores(learner().partial_fit(frame, y), frame))


@pytest.mark.parametrize("features", [None, Features(hash_bits=8)])
@pytest.mark.parametrize(("names", "extra"), [(NAMES, "id"), (range(13), 99), (range(1, 14), 99)])
def test_a_row_of_a_frame_scores_as_it_does_in_the_frame(features, names, extra):
    X, y = problem()
    frame = pd.DataFrame(X, columns=list(names))
    model = SVC(features=features).fit(frame, y)
    frame.insert(0, extra, 1e6)
    assert_close(model.decision_one(frame.iloc[0]), model.decision_function(frame)[0])
    with refused(model, "lacks columns"):
        model.predict_one(pd.Series(X[0], range(500, 513)))


@pytest.mark.parametrize("features", [None, Features(open_width=True)])
def test_numbers_that_a_library_spells_out(table, features):
    X, y = problem()
    model = Perceptron(features=features).fit(pd.DataFrame(X), y)
    spelled = backwards(columns(X, map(str, range(13))))
    for given in (table(spelled), pd.DataFrame(X).iloc[:, ::-1]):
        assert_equal(scores(model, given), scores(model, X))
    with refused(model := Perceptron().fit(table(spelled), y), "lacks columns"):
        model.predict(pd.DataFrame(X))


def test_a_column_whose_categories_came_as_keys_was_learned(table):
    model = Perceptron().fit([{"t=good": 1, "n": 0}, {"t=bad": 1, "n": 0}], [1, 0])
    assert model.predict(table({"t": ["good", "bad"], "n": [0, 0]})).tolist() == [1, 0]


def test_a_hashed_model_needs_its_text_column(table):
    model = Perceptron(features=Features(text="t", hash_bits=8)).fit(
        [{"t": "a"}, {"t": "b"}], [1, 0]
    )
    with refused(model, "lists the field 't'"):
        model.predict(table({"T": ["a"]}))


def test_an_indicator_table_is_matched_by_name(table):
    X, y = problem(2, noise=0)
    marks = {"q": 1 - y, "p": y}
    expected = np.column_stack([y, 1 - y])
    for model in (
        Perceptron(classes=["p", "q"]).fit(X, table(marks)),
        Perceptron().partial_fit(X, table(marks), classes=["p", "q"]).partial_fit(X, table(marks)),
    ):
        assert_equal(model.predict(X), expected)
        assert model.score(X, table(marks)) == 1


@learners(online=True)
def test_early_missing_values_do_not_make_batching_matter(learner):
    X, y = learner.data()
    X[:20, 0] = X[:3, 5] = np.nan
    frame, (whole, cut) = (
        pd.DataFrame(X, columns=NAMES),
        (learner(features=Features()) for _ in "ab"),
    )
    cut.partial_fit(frame[:10], y[:10]).partial_fit(frame[10:], y[10:])
    assert_same(whole.partial_fit(frame, y), cut, frame)


def test_only_the_first_example_decides_winnows_threshold():
    rows = [{"a": 1.0}, pd.Series({"a": 1.0, "b": 0.0})]
    assert Winnow2().partial_fit(rows, [0, 1]).intercept_ == -128
    assert Winnow2().partial_fit(rows, [0, 1], sample_weight=[0, 1]).intercept_ == -1
