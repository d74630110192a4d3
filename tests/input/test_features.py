"""``Features``: raw records become features inside the model."""

import sys
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_equal
from scipy import sparse

import winnowkit
from tests.conformance.registry import learners
from tests.support import (
    as_dicts,
    assert_close,
    assert_same,
    loaded,
    problem,
    refused,
    run_python,
    saved,
    score_one,
    scores,
    stream,
)
from winnowkit import AveragedPerceptron, Features, NormaRegressor, Perceptron

TEXT = Features(text=["note"], ngrams=2)


def encoded(X, method="fit", **options):
    """The rows as a learner sees them: this one stores each of them."""
    model = NormaRegressor(budget=2000, max_iter=1, shuffle=False, features=Features(**options))
    n_rows = len(X) if isinstance(X, list) else X.shape[0]
    rows = getattr(model, method)(X, 100 + np.arange(n_rows)).support_vectors_
    rows = rows.toarray() if sparse.issparse(rows) else rows
    assert len(rows) == n_rows
    return pd.DataFrame(rows, columns=getattr(model, "feature_names_in_", None))


def records(n_rows):
    """Fields of every kind, which all go missing at times. The first row has only missing ones."""
    rng = np.random.default_rng(0)
    y = np.arange(n_rows) % 3
    rows = [
        {
            "income": 5e4 + 1e4 * (label + 0.2 * rng.normal()),
            "city": "ABC"[rng.integers(3)],
            "note": f"{['Red', 'green', 'blue'][label]} word{rng.integers(9)}",
        }
        for label in y
    ]
    for i, row in enumerate(rows):
        row |= {name: None for name in row if i == 0 or rng.random() < 0.1}
        row |= {"clicked": 1} if i % 4 == 1 else {}
    return rows, y


def test_other_strings_are_categories_and_a_text_field_must_be_text():
    model = Perceptron(features=TEXT).fit([{"note": "", "city": "New York"}, {"note": "?"}], [0, 1])
    assert model.feature_names_in_.tolist() == ["note=(missing)", "city=New York"]
    for x, message in [({"note": 3}, "text field"), ({"city": 3}, "was a string")]:
        with refused(model, message):
            model.learn_one(x, 0)
    with refused(model, "need names"):
        model.fit(np.eye(2), [0, 1])


@pytest.mark.parametrize(
    "options",
    [
        {"text": [1.5]},
        {"ngrams": 0},
        {"hash_bits": 29},
        {"standardize": "yes"},
        {"crosses": ("ab", "cd")},
        {"char_ngrams": (4, 2)},
        {"char_ngrams": 3},
        {"date_order": "dd/mm"},
        {"dates": ["a"], "text": ["a"]},
        {"ignore": ["a"], "crosses": [("a.b", "c")]},
    ],
    ids=str,
)
def test_a_bad_option_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        Features(**options)


def columns(n_rows=40):
    rng = np.random.default_rng(0)
    varying = rng.normal(1e6, 30, n_rows)
    every = np.arange(n_rows)
    return np.c_[
        varying,
        varying * (every % 5 > 0),
        varying * (every % 4 == 0),
        every % 3 == 0,
        0 * every + 7,
    ]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.csc_matrix, as_dicts])
def test_fit_centres_only_the_fields_that_vary_and_are_mostly_there(form):
    X = columns()
    expected = X / np.sqrt((X**2).sum(axis=0) / (X != 0).sum(axis=0))
    expected[:, :2] = (X[:, :2] - X[:, :2].mean(axis=0)) / X[:, :2].std(axis=0)
    assert_close(encoded(form(X)).sort_index(axis=1), expected)
    assert_equal(encoded(form(X), standardize=False).sort_index(axis=1).to_numpy(), X)


def test_a_stream_soon_standardises_a_field_and_then_leaves_it_alone():
    x = np.random.default_rng(0).uniform(450, 550, 1500)
    found = encoded(x[:, None], "partial_fit")[0][400:]
    slope, offset = np.polyfit(x[400:], found, 1)
    assert_close(found, slope * x[400:] + offset)
    assert abs(found.mean()) < 0.3
    assert 0.75 < found.std() < 1.3


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_a_presence_feature_stays_one(method):
    rows = [{"always": 1, "city": "Oslo"} | ({"clicked": 1} if i % 9 else {}) for i in range(70)]
    found = encoded(rows, method)
    assert_equal(found.to_numpy(), [[1, 1, "clicked" in row] for row in rows])


AGES, CITIES = [None, None, 20, 30, None, 70], [None, "a", None, "b", "a", "a"]


@pytest.mark.parametrize(
    "table",
    [
        lambda: [{"age": a, "city": c} for a, c in zip(AGES, CITIES, strict=True)],
        lambda: [
            {"age": a or np.nan, "city": c or np.nan} for a, c in zip(AGES, CITIES, strict=True)
        ],
        lambda: pd.DataFrame({"age": AGES, "city": CITIES}),
        lambda: pd.DataFrame({"age": AGES, "city": CITIES}).astype(
            {"age": "Int64", "city": "string"}
        ),
        lambda: pd.DataFrame({"age": AGES, "city": CITIES}).astype({"city": "category"}),
        lambda: [
            {"age": a or pd.NA, "city": c or pd.NA} for a, c in zip(AGES, CITIES, strict=True)
        ],
        lambda: pytest.importorskip("polars").DataFrame({"age": AGES, "city": CITIES}),
    ],
    ids=["None", "NaN", "pandas", "nullable", "category", "NA", "polars"],
)
def test_a_missing_value_is_a_feature_and_is_left_out_of_the_statistics(table):
    found = encoded(table())
    assert sorted(found) == ["age", "age=(missing)", "city=(missing)", "city=a", "city=b"]
    assert found["age=(missing)"].tolist() == [1, 1, 0, 0, 1, 0]
    assert found["city=(missing)"].tolist() == [1, 0, 1, 0, 0, 0]
    assert_close(found["age"], np.array([0, 0, -20, -10, 0, 30]) / np.std([20, 30, 70]))
    assert found["city=a"].tolist() == [0, 1, 0, 0, 1, 1]


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_column_that_starts_out_empty_may_turn_out_to_be_anything(library):
    library = pytest.importorskip(library)
    model = Perceptron(features=Features(text="note"))
    model.partial_fit(
        library.DataFrame({"x": [1.0], "a": [None], "b": [np.nan], "note": [None]}), [0]
    )
    model.partial_fit(library.DataFrame({"x": [1.0], "a": [2], "b": ["s"], "note": ["Hi"]}), [1])
    missing = ["a=(missing)", "b=(missing)", "note=(missing)"]
    assert model.feature_names_in_.tolist() == ["x", *missing, "a", "b=s", "note=hi"]


def test_a_missing_value_does_not_hide_a_name_in_the_same_bucket():
    model = Perceptron(features=Features(hash_bits=1, standardize=False))
    model.learn_one({"a": 2.0} | dict.fromkeys("bcdefgh"), 1)
    assert model.coef_.sum() == 2 + 7  # and an indicator for each


@learners()
@pytest.mark.parametrize("hash_bits", [None, 6])
def test_every_learner_takes_raw_records(learner, hash_bits):
    rows, y = records(120)
    model = learner(features=Features(text="note", hash_bits=hash_bits)).fit(rows, y)
    assert_equal([score_one(loaded(saved(model)), x) for x in rows[:5]], scores(model, rows[:5]))
    if learner.task == "classification":
        assert model.score(rows, y) > 0.6
    with refused(model, "inf"):
        model.predict_one({"income": np.inf})


@learners()
@pytest.mark.parametrize("form", [np.asarray, np.float32, sparse.csr_array])
def test_arrays_may_have_nan_but_not_infinity(learner, form):
    X, y = learner.data(rows=30)
    X[::4, 5] = np.nan
    model = learner(features=Features()).fit(form(X), y)
    assert np.isfinite(scores(model, form(X))).all()
    X[4, 7] = -np.inf
    for call in (
        model.fit,
        getattr(model, "partial_fit", model.fit),
        lambda X, y: model.predict(X),
    ):
        with refused(model, r"row 4\b.*feature 7"):
            call(form(X), y)


def gappy_array(n_rows):
    X, y = problem(rows=n_rows)
    X[:, 3:6] += 40
    X[:20, 4] = X[::7, 5] = np.nan
    return X, y


def gappy_frame(n_rows):
    X, y = gappy_array(n_rows)
    return pd.DataFrame(X).add_prefix("f"), y


@learners(online=True)
@pytest.mark.parametrize("data", [records, gappy_array, gappy_frame])
def test_any_chunking_gives_the_same_bits_while_the_scaling_changes(learner, data):
    X, y = data(1060)
    features = TEXT if data is records else Features()
    model = learner(features=features)
    for start, stop in pairwise([0, 1, 15, 16, 40, 1023, 1025, 1060]):
        model = loaded(saved(model.partial_fit(X[start:stop], y[start:stop])))
    whole = learner(features=features).partial_fit(X, y)
    if data is gappy_frame:  # A chunk in which a new column is empty is summed in another order.
        assert_close(scores(model, X[:30]), scores(whole, X[:30]))
    else:
        assert_same(model, whole, X[:30])
        assert_same(model, stream(learner(features=features), X, y), X[:30])


HASH_SCRIPT = """
from winnowkit import Features, Perceptron

for x in ({"a": 1}, ["é"], {"city": "Oslo"}, {"note": "東"}, {12: 1}):
    model = Perceptron(features=Features(text="note", hash_bits=16))
    model.learn_one(x, 1)
    print(*model.coef_[0].nonzero()[0])
"""


@pytest.mark.parametrize("seed", "12")
def test_hashes_never_change(seed):
    printed = run_python("-c", HASH_SCRIPT, PYTHONHASHSEED=seed).stdout
    assert list(map(int, printed.split())) == [40348, 39394, 13275, 27881, 49289]


def test_hashing_fixes_the_size_and_without_collisions_changes_nothing_else():
    rows, y = records(60)
    named, hashed = (
        AveragedPerceptron(features=Features(text="note", hash_bits=bits)).fit(rows, y)
        for bits in (None, 14)
    )
    assert_close(scores(hashed, rows), scores(named, rows))
    size = hashed.n_bytes_
    hashed.partial_fit([{f"n{i}": 1.0, f"c{i}": "x"} for i in range(60)], y)
    assert (hashed.n_bytes_, hashed.n_features_in_) == (size, 2**14)
    assert not hasattr(hashed, "feature_names_in_")


@learners()
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("standardize", [False, True])
def test_an_open_width_is_as_good_as_padding_with_zeros(learner, form, standardize):
    X, y = learner.data(rows=60)
    X[:, 6] += 5
    X[:20, 9:] = X[40:, 5:] = 0
    options = {"threshold": 4.0} if learner.takes("threshold") else learner.stream_params
    narrow, padded = (
        learner(**options | {"features": Features(open_width=flag, standardize=standardize)})
        for flag in (True, False)
    )
    for part, width in [(slice(20), 9), (slice(20, 40), 13), (slice(40, 60), 5)]:
        if learner.online:
            narrow = loaded(saved(narrow.partial_fit(form(X[part, :width]), y[part])))
            padded.partial_fit(form(X[part]), y[part])
        elif width == 9:
            narrow.fit(form(X[part, :width]), y[part])
            padded.set_params(**{"gamma": narrow.gamma_} if learner.takes("gamma") else {})
            padded.fit(form(X[part]), y[part])
        expected = scores(padded, form(X))
        assert_close(scores(narrow, form(X)), expected)
        assert_close(scores(narrow, form(X[40:, :5])), expected[40:])
        assert_close(score_one(narrow, dict(enumerate(X[30]))), expected[30])


@pytest.mark.parametrize("offset", [5e4, 1.7e9])
def test_a_kernel_stream_estimates_gamma_from_standardised_rows(offset):
    X, y = winnowkit.datasets.make_nonlinear(1500)
    X = X * 1e4 + offset
    streamed = winnowkit.NormaClassifier(features=winnowkit.Features()).partial_fit(X, y)
    assert streamed.gamma_ == pytest.approx(1 / X.shape[1], rel=0.5)
    assert streamed.score(X, y) > 0.85


@learners(online=True)
def test_changing_the_scaling_runs_no_python_code_that_ctrl_c_could_stop(learner):
    X, y = learner.data(rows=90)
    X = X * np.arange(1, 91)[:, None] + 5
    model, calls = learner(features=Features()).partial_fit(X[:3], y[:3]), []
    examples = list(zip(X[3:], y[3:].tolist(), strict=True))
    model.learn_one(*examples[0])
    sys.setprofile(lambda frame, event, _: calls.append(frame.f_code) if event == "call" else None)
    try:
        for x, answer in examples:
            model.learn_one(x, answer)
    finally:
        sys.setprofile(None)
    assert calls == []


def test_a_bare_string_is_told_which_field_it_belongs_in():
    model = AveragedPerceptron(features=Features(text=["note"]))
    with pytest.raises(ValueError, match=r"pass a dict, such as \{'note': text\}"):
        model.learn_one("Win a prize", "spam")


@pytest.mark.parametrize("standardize", [False, True])
def test_a_batch_of_hashed_flags_is_scaled_row_by_row(standardize):
    X, y = problem(width=40)
    X = sparse.csr_array(X > 0.5, dtype=float)
    features = Features(hash_bits=12, open_width=True, standardize=standardize)
    model = AveragedPerceptron(features=features).partial_fit(X, y)
    rows = [X[[i]] for i in range(len(y))]
    assert_same(model, stream(AveragedPerceptron(features=features), rows, y), X)
