"""Raw events: nested objects, lists, dates, missing values and crosses."""

import datetime as dt
import uuid
from collections import OrderedDict
from decimal import Decimal
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_equal

import winnowkit as wk
from tests.conformance.registry import learners
from tests.support import (
    as_version_1,
    assert_close,
    assert_same,
    loaded,
    refused,
    saved,
    score_one,
    scores,
    stream,
)
from winnowkit import AdaptivePerceptron, Features, Limits, Perceptron

KEY = uuid.UUID(int=7)
NOON = dt.datetime(2024, 2, 29, 12, 30, tzinfo=dt.UTC)
PARTS = {"t.timestamp": NOON.timestamp(), "t.hour=12": 1, "t.weekday=Thu": 1, "t.month=Feb": 1}
FOLDS, MANY = {"fold_categories": True}, list(map(str, range(300)))
CLICKS = Features(
    text=["note"], categories=["user.id"], dates=["at"], crosses=[("user.kind", "tags")]
)


def values(x, **options):
    """One example's features: a perceptron's first update is a copy of them."""
    model = Perceptron(features=Features(standardize=False, **options))
    if isinstance(x, dict):
        model.learn_one(x, 1)
    else:
        model.partial_fit(x, [1])
    return dict(zip(model.feature_names_in_, model.coef_[0].tolist(), strict=True))


def events(n_rows):
    """The label is whether the user's kind is among the tags, which only a cross can tell."""
    rng = np.random.default_rng(0)
    rows = [
        {
            "at": 1.7e9 + 600 * i,
            "user": {
                "id": int(rng.integers(30)),
                "kind": "ab"[rng.integers(2)],
                "age": None if i % 7 == 3 else rng.normal(40, 9),
            },
            "tags": ["ab"[rng.integers(2)], f"t{rng.integers(5)}"],
            "note": ["", "hi there", None][i % 3],
            "v": rng.normal(size=2).tolist(),
        }
        for i in range(n_rows)
    ]
    return rows, np.array([x["user"]["kind"] in x["tags"] for x in rows], int)


@pytest.mark.parametrize(
    ("x", "options", "expected"),
    [
        ({"a": {"b": {"c": 2}, "d": "x"}, "e": {}}, {}, {"a.b.c": 2, "a.d=x": 1}),
        ({"a": OrderedDict({1: 2}), 3: {"é": "東"}}, {}, {"a.1": 2, "3.é=東": 1}),
        ({"a.b": 1, "a": {"b": 2}}, {}, {"a.b": 3}),
        ({"t": ["a", "b", "a"], "u": []}, {}, {"t=a": 1, "t=b": 1}),
        ({"t": {"b", "a"}, "u": np.array(["c"])}, {}, {"t=a": 1, "t=b": 1, "u=c": 1}),
        ({"v": (2, None, 3.5)}, {}, {"v[0]": 2, "v[1]=(missing)": 1, "v[2]": 3.5}),
        ({"v": np.float32([[2], [3]])}, {}, {"v[0][0]": 2, "v[1][0]": 3}),
        ({"i": [{"k": "a", "n": 2}, {"k": "a", "n": 3}]}, {}, {"i.k=a": 2, "i.n": 5}),
        ({"k": KEY, "l": [KEY]}, {}, {f"k={KEY}": 1, f"l={KEY}": 1}),
        ({"d": dt.timedelta(minutes=2), "e": np.timedelta64(1, "h")}, {}, {"d": 120, "e": 3600}),
        ({"i": [{"n": None}, {"n": 3}, {"n": None}]}, {}, {"i.n": 3, "i.n=(missing)": 2}),
        ({"v": [1, 2], "t": dt.time(9)}, {"ignore": "v[0]"}, {"v[1]": 2, "t=09:00:00": 1}),
        ({"c": pd.Interval(1, 2)}, {"categories": "c"}, {"c=(1, 2]": 1}),
        ({"c": ["7.0", 7, "07"]}, FOLDS | {"categories": "c"}, {"c=7": 1, "c=07": 1}),
        ({"n": 2**40 + 1}, {}, {"n": 2**40 + 1}),
        ({"a": Decimal("1.5"), "b": np.int8(2)}, {}, {"a": 1.5, "b": 2}),
        ({"c": [7, 7.0, "7", np.int64(7), Decimal(7)]}, {"categories": "c"}, {"c=7": 1}),
        ({"c": [-1, 1.5, True]}, {"categories": "c"}, {"c=-1": 1, "c=1.5": 1, "c=true": 1}),
        ({"c": {"a": 10**30}}, {"categories": "c"}, {f"c.a={10**30}": 1}),
        ({0: 5, 1: 5}, {"categories": [0]}, {"0=5": 1, 1: 5}),
        ({"a": {"b": object(), "c": 2}}, {"ignore": "a.b"}, {"a.c": 2}),
        ({"a": {"b": 1}, "ab": 2}, {"ignore": "a"}, {"ab": 2}),
        ({"n": " 2.5", "m": "NA"}, {"numbers": ["n", "m"]}, {"n": 2.5, "m=(missing)": 1}),
        ({"a": {"t": ["Hi you", "hi"]}}, {"text": "a.t"}, {"a.t=hi": 1, "a.t=you": 1}),
        ({"c": [" É", "e\u0301"], "d": " "}, FOLDS, {"c=é": 1, "d=(missing)": 1}),
        ({"c": ["\ue000", "\ue001"]}, FOLDS, {"c=\ue000": 1, "c=\ue001": 1}),
    ],
)  # fmt: skip
def test_fields_become_features(x, options, expected):
    assert values(x, **options) == expected


@pytest.mark.parametrize(
    "nothing", [None, "", np.nan, np.float32("nan"), pd.NA, pd.NaT, np.datetime64("NaT")], ids=repr
)
@pytest.mark.parametrize("role", ["text", "categories", "dates", "numbers", None])
def test_a_missing_value_is_a_feature_in_any_role(nothing, role):
    assert values({"a": nothing}, **{role: "a"} if role else {}) == {"a=(missing)": 1}


@pytest.mark.parametrize("later", [9.5, "cheap", NOON, ["a"], {"b": 1}], ids=repr)
def test_an_empty_string_fixes_no_type(later):
    model = Perceptron(features=Features())
    model.learn_one({"price": ""}, 0)
    model.learn_one({"price": later}, 1)
    assert model.predict_one({"price": later}) == 1


@pytest.mark.parametrize(
    "moment",
    [
        NOON,
        NOON.replace(tzinfo=None),
        NOON.astimezone(dt.timezone(dt.timedelta(hours=-14))),
        pd.Timestamp(NOON).tz_convert("Asia/Tokyo"),
        np.datetime64("2024-02-29T12:30"),
        NOON.timestamp(),
        int(NOON.timestamp()),
        str(int(NOON.timestamp())),
        "2024-02-29T12:30:00Z",
        "2024-02-29 14:30:00.000+02:00",
        "20240229T123000",
        "29.02.2024 12:30",
        "29/2/24 12:30:00 PM",
        "Thu, 29 Feb 2024 13:30:00 +0100",
        "February 29th, 2024 at 12:30 pm",
        "Thu Feb 29 12:30:00 UTC 2024",
        "Thu Feb 29 04:30:00 PST 2024",
        "2024-02-29 13:30:00 +0100 CET",
        "29Feb2024:12:30:00",
        "29/Feb/2024:12:30:00 +0000",
        "2024年2月29日 12:30",
    ],
    ids=ascii,
)
def test_a_date_is_the_same_however_it_is_given(moment):
    assert values({"t": moment}, dates="t", date_order="dmy") == PARTS


@given(st.datetimes())
def test_the_parts_of_a_date_are_those_of_the_calendar(moment):
    moment = moment.replace(microsecond=0)
    weekday, month = moment.ctime().split()[:2]
    parts = [f"t.hour={moment.hour:02}", f"t.weekday={weekday}", f"t.month={month}"]
    seconds = (moment - dt.datetime(1970, 1, 1)).total_seconds()
    assert values({"t": moment}) == {"t.timestamp": seconds} | dict.fromkeys(parts, 1)


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_a_table_has_the_same_fields_as_a_record(library):
    library = pytest.importorskip(library)
    x = {"t": NOON, "day": NOON.date(), "u": {"id": 2**60 + 1}, "tags": ["a"], "n": 2**60 + 1}
    make = library.table if library.__name__ == "pyarrow" else library.DataFrame
    table = make({name: [value] for name, value in x.items()} | {"skip": [b""]})
    options = {"categories": ["u.id", "n"], "ignore": "skip"}
    assert values(table, **options) == values(x, **options)


@pytest.mark.parametrize("features", [None, Features()])
def test_records_may_give_a_categorical_column_as_numbers(features):
    frame, y = pd.DataFrame({"shop": pd.Categorical([10, 20, 30] * 9)}), [0, 1, 0] * 9
    model = loaded(saved(AdaptivePerceptron(features=features).fit(frame, y)))
    assert model.feature_names_in_.tolist() == ["shop=10", "shop=20", "shop=30"]
    for other in (frame.astype(int), frame.astype(float), frame.to_dict("records")):
        assert_equal(scores(model, other), scores(model, frame))


def test_records_may_give_a_date_column_as_strings():
    frame = pd.DataFrame({"day": pd.date_range("2021-01-01", periods=40)})
    model = loaded(saved(AdaptivePerceptron(features=Features()).fit(frame, np.arange(40) > 20)))
    assert_equal(scores(model, frame.astype(str).to_dict("records")), scores(model, frame))


@pytest.mark.parametrize(
    ("x", "pair", "expected"),
    [
        ({"a": ["x", "y", "x"], "b": 2}, ("a", "b"), {"a=x * b": 2, "a=y * b": 2}),
        ({"b": {"c": 3, "d": None}, "a": 2}, ("a", "b"), {"a * b.c": 6, "a * b.d=(missing)": 2}),
        ({"a": ["y", "x"]}, ("a", "a"), {"a=y * a=y": 1, "a=x * a=y": 1, "a=x * a=x": 1}),
        ({"t": NOON, 4: 2}, ("t.hour", 4), {"t.hour=12 * 4": 2}),
        ({"a": "x"}, ("a", "b"), {}),
    ],
)
def test_crosses(x, pair, expected):
    assert values(x, crosses=[pair]) == values(x) | expected


@pytest.mark.parametrize("hash_bits", [None, 20])
def test_explanations_name_crosses_and_date_parts(hash_bits):
    rows, y = events(300)
    features = Features(**vars(CLICKS) | {"hash_bits": hash_bits})
    model = AdaptivePerceptron(features=features).fit(rows, y)
    assert model.score(rows, y) == 1
    x = rows[1] | {"user": {"kind": "a", "id": 1, "age": 30}, "tags": ["a"]}
    parts = model.explain_one(x)
    assert next(iter(parts)) == "user.kind=a * tags=a"
    assert {"at.hour=22", "at.weekday=Tue", "note=hi", "v[1]"} <= parts.keys()
    assert sum(parts.values()) == pytest.approx(model.decision_one(x))


def test_names_that_share_a_bucket_share_a_key():
    model = Perceptron(features=Features(hash_bits=1, standardize=False))
    model.learn_one(x := dict.fromkeys("abcdef", 1), 1)
    keys = model.explain_one(x).keys() - {"(intercept)"}
    assert sorted(name for key in keys for name in key.split(" | ")) == list(x)


@learners()
def test_every_learner_takes_events(learner):
    rows, y = events(120)
    model = learner(features=CLICKS).fit(rows, y)
    assert_equal([score_one(loaded(saved(model)), x) for x in rows[:9]], scores(model, rows[:9]))
    if learner.online:
        whole, parts = learner(features=CLICKS).partial_fit(rows, y), learner(features=CLICKS)
        for start, stop in pairwise([0, 1, 4, 70, 120]):
            parts = loaded(saved(parts.partial_fit(rows[start:stop], y[start:stop])))
        assert_same(whole, parts, rows[:9])
        assert_same(whole, stream(learner(features=CLICKS), rows, y), rows[:9])


def gappy(n_rows=1200):
    """A frame whose label is mostly whether a value is missing."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.normal(size=n_rows), "age": rng.normal(40, 9, n_rows)})
    y = rng.random(n_rows) < 0.3
    y[:2] = False
    return frame.assign(age=frame["age"].mask(y)), y


@pytest.mark.parametrize("form", [lambda frame: frame, lambda frame: frame.to_dict("records")])
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_an_absent_key_that_was_always_there_is_a_missing_value(form, method):
    frame, y = gappy()
    model = getattr(AdaptivePerceptron(features=Features()), method)(form(frame), y)
    assert model.score(frame, y) == 1
    other = AdaptivePerceptron(features=Features()).fit([{"z": 1}, {"z": 2}], [False, True])
    shifted = wk.merge([other, model], [1e-9, 1])
    for served in (model, loaded(saved(model.snapshot())), shifted):
        assert served.predict_one({"a": 1})
        assert_close(served.decision_one({"a": 1}), served.decision_one({"a": 1, "age": None}))


def test_tables_arrays_and_onnx_mark_missing_values_as_records_do():
    frame, y = gappy(200)
    model = AdaptivePerceptron(features=Features()).partial_fit(frame, y)
    parts = AdaptivePerceptron(features=Features())
    for start, stop in pairwise([0, 2, 3, 50, 200]):
        parts.partial_fit(frame[start:stop].to_numpy() if start else frame[:stop], y[start:stop])
    expected = scores(model, frame)
    assert_equal(scores(parts, frame.to_numpy()), expected)
    assert_equal([model.decision_one(x) for x in frame.to_numpy()], expected)
    assert_close(scores(model, frame.to_dict("records")), expected)
    session = pytest.importorskip("onnxruntime").InferenceSession
    exported = session(wk.to_onnx(model).SerializeToString())
    found = exported.run(["scores"], {"X": frame.to_numpy(np.float32)})[0]
    assert found == pytest.approx(expected, abs=1e-4)


@learners()
def test_a_field_that_was_never_missing_counts_for_nothing_when_it_is(learner):
    X, y = learner.data(rows=40, width=3)
    model = learner(features=Features()).fit(pd.DataFrame(X, columns=list("abc")), y)
    x = {"a": 1.0, "b": 2.0, "c": 1.0}
    assert_equal(score_one(model, x | {"d": None}), score_one(model, x))


def test_a_number_may_spell_a_day_and_a_short_year_may_come_first():
    expected = values({"t": NOON.date()})
    assert values({"t": 20240229}, dates="t") == expected
    for text in ("24/02/29", "24-Feb-29"):
        assert values({"t": text}, dates="t", date_order="ymd") == expected
    assert "t.timestamp" not in values({"t": NOON}, ignore="t.timestamp")
    assert "i.t.timestamp" not in values({"i": [{"t": NOON}, {"t": NOON}]})


@pytest.mark.parametrize("hash_bits", [None, 18])
def test_a_missing_date_is_not_1970(hash_bits):
    days = np.random.default_rng(0).integers(3650, size=1500)
    rows = [{"t": NOON + dt.timedelta(day) if day % 5 else None} for day in days.tolist()]
    y = np.where(days % 5, days, 1825)
    model = wk.AdaptiveRegressor(features=Features(hash_bits=hash_bits)).partial_fit(rows, y)
    assert model.score(rows, y) > 0.95


def test_a_large_model_reads_a_record_as_a_small_one_does():
    model = Perceptron(features=Features(categories="user", dates="t", ignore="id"))
    model.partial_fit([{"user": n, "p": 1} for n in range(20_000)], np.arange(20_000) % 2)
    model.learn_one({"user": -1, "t": NOON.timestamp(), "id": 5, "p": 1}, 1)
    assert model.feature_names_in_[-5:].tolist() == ["user=-1", *PARTS]


def test_a_cross_outlives_the_names_that_it_is_made_of():
    frame = pd.DataFrame({"a": list("xxyy") * 50, "b": list("xyxy") * 50})
    y, limits = frame["a"] == frame["b"], Limits(max_features=8, when_full="skip")
    model = AdaptivePerceptron(features=Features(crosses=[("a", "b")]), limits=limits).fit(frame, y)
    model.prune(4)
    assert model.score(frame, y) == 1
    model.learn_one(dict.fromkeys("pqrs", 1), True)
    assert model.score(frame, y) == 1


def test_arrays_are_read_once_an_empty_column_has_numbers():
    model = Perceptron(features=Features())
    model.partial_fit(pd.DataFrame({"a": [1.0, 2], "z": np.nan}), [0, 1])
    model.partial_fit(frame := pd.DataFrame({"a": [1.0, 2], "z": [3.0, 4]}), [0, 1])
    assert_equal(scores(model, frame.to_numpy()), scores(model, frame))


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


CYCLE = []
CYCLE += [CYCLE, CYCLE]
CELL = np.empty((), object)
CELL.fill(CYCLE)


@pytest.mark.parametrize(
    ("x", "message"),
    [
        ({"new": 1, "user": {"age": "old"}}, "'user.age' was a number"),
        ({"v": [1, "a"]}, "'v' is a list of mixed types"),
        ({"v": [1, np.inf]}, r"'v\[1\]' is inf"),
        ({"user": {"kind": b"a"}}, "'user.kind' is b'a'"),
        ({"user": {"kind": NOON}}, "'user.kind' was a string, and is now a date"),
        ({"user": {1.5: 1}}, "name must be a string or an integer"),
        ({"note": ["a", 1]}, "'note' is a text field"),
        ({"at": "soon"}, "'at' is 'soon', which is not a date"),
        ({"at": "2023-02-29"}, "not a date"),
        ({"at": "01/02/2024"}, "date_order.*'dmy' or 'mdy'"),
        ({"at": 1.7e12}, "seconds since 1970"),
        ({"at": True}, "not a date"),
        ({"seen": "2024-01-01"}, "'seen' was a date"),
        ({"seen": 5}, "'seen' was a date"),
        (nested(34), "max_depth"),
        ({"a": CYCLE}, r"'a\[0\].* is nested .*max_depth"),
        ({"a": CELL}, "not a number"),
        ({"a": [0] * (2**16 + 1)}, "max_list_length"),
        ({"a": np.broadcast_to(0, (2**20, 2**20))}, "max_list_length"),
        ({"a": [[[0] * 1000] * 1000] * 1000}, "max_example_size"),
        ({"a" * 2**20: dict.fromkeys(range(100), 1)}, "max_example_size"),
        ({"user": {"kind": MANY}, "tags": MANY}, "max_cross_size"),
    ],
    ids=range(22),
)  # fmt: skip
def test_a_bad_event_is_refused_and_changes_nothing(x, message):
    rows, y = events(20)
    model = Perceptron(features=CLICKS).fit([row | {"seen": NOON} for row in rows], y)
    for call in (model.predict_one, lambda x: model.learn_one(x, 0)):
        with refused(model, message):
            call(x)


def test_the_limits_can_be_raised():
    model = Perceptron(features=Features(), limits=Limits(max_depth=100, max_list_length=2**17))
    model.learn_one(nested(101) | {"v": [1] * 2**17}, 1)
    assert model.n_features_in_ == 2**17 + 1


@pytest.mark.parametrize("value", [{"b": 1}, ["a"], NOON, KEY], ids=repr)
def test_a_model_that_cannot_read_events_says_what_would(value):
    plain, old = (Perceptron(features=f).fit([{"n": 1}], [0]) for f in (None, Features()))
    for model, remedy in [(plain, r"features=Features\(\)"), (as_version_1(old), "fit it again")]:
        with refused(model, remedy):
            model.learn_one({"a": value}, 1)


def test_a_version_1_model_goes_on_reading_as_it_did():
    frame, y = gappy()
    model = as_version_1(AdaptivePerceptron(features=Features()).fit([{"a": 0.0}], [False]))
    model = loaded(saved(model.partial_fit(frame.to_dict("records"), y)))
    assert model.decision_one({"a": 1}) == model.decision_one({"a": 1, "age": 0})
    model.learn_one({"city": ""}, True)
    model.partial_fit(pd.DataFrame({"shop": pd.Categorical([7])}), [True])
    assert model.feature_names_in_.tolist() == ["a", "age", "city=", "shop"]
    with pytest.raises(ValueError, match="format version"):
        wk.merge([model, AdaptivePerceptron(features=Features()).fit(frame, y)])
    assert "age=(missing)" in model.fit(frame, y).feature_names_in_


def test_a_listed_field_must_be_in_a_table():
    with pytest.raises(ValueError, match=r"'usr\.id', which is not one of the columns"):
        values(pd.DataFrame({"user": [{"id": 1}]}), categories="usr.id")


def test_characters_see_through_typos():
    rng = np.random.default_rng(0)
    words, y = ["refund please", "password reset"], np.arange(200) % 2

    def mistyped(text):
        return "".join(c if rng.random() < 0.75 else "xyz"[rng.integers(3)] for c in text)

    rows = [{"t": mistyped(words[label])} for label in y]
    model = AdaptivePerceptron(features=Features(text="t", char_ngrams=(2, 4)))
    assert model.fit(rows[:40], y[:40]).score(rows[40:], y[40:]) > 0.98
