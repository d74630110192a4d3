"""An example that has been through the journal teaches a model exactly what the original does."""

import enum
import uuid
from collections import Counter, OrderedDict, deque
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from types import MappingProxyType

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import winnowkit
from tests.support import state
from winnowkit.shared.encoding import decode, encode

pd = pytest.importorskip("pandas")
sparse = pytest.importorskip("scipy.sparse")

FEATURES = winnowkit.Features(text=["text"], categories=["id"], dates=["at"], ignore=["junk"])
Colour = enum.Enum("Colour", {"RED": "red"}, type=str)
Size = enum.IntEnum("Size", {"BIG": 7})
Rate = enum.Enum("Rate", {"HALF": 0.5}, type=float)
CYCLE = []
CYCLE += [CYCLE, CYCLE]

VALUES = [
    *(0.1, -0.0, 5e-324, 3, 2**70, True, None, float("nan"), "", "a b", "\ud83d\ude00", "\0\n"),
    *(np.float32(0.1), np.float16(0.1), np.float64(1e-5), np.uint8(200), np.bool_(True)),
    *(np.longdouble(1) / 3, np.float32("nan"), np.str_("red"), Colour.RED, Size.BIG, Rate.HALF),
    *(Decimal("12345678901234567890123"), Decimal("0.10"), Fraction(1, 3), uuid.UUID(int=5)),
    *(date(2024, 2, 29), datetime(2024, 2, 29, 23, 59, 59, 999_999), timedelta(seconds=1.5)),
    datetime(2024, 1, 1, tzinfo=timezone(timedelta(hours=5, minutes=30))),
    *(pd.Timestamp("2024-01-01 01:02:03.000000004", tz=UTC), pd.Timedelta(1500), pd.NaT, pd.NA),
    *(np.datetime64("2024-03", "M"), np.datetime64("NaT", "s"), np.timedelta64(90, "m")),
    *([1, 2.5], ("a", "b"), {"b", "a", "c"}, frozenset({3, 10, 2}), {np.str_("b"), "c"}, []),
    *(
        {"$": ["set", [1]]},
        {1: 2, "1": 3},
        {"in": [{"a": 1}, {"a": 2}]},
        MappingProxyType({"a": 1}),
    ),
    *(np.arange(4, dtype="f4").reshape(2, 2) / 3, np.array(["x", "y"]), np.array(2.5)),
    *(np.array(["2024-01-01"], "M8[D]"), np.ma.array([1, 2], mask=[0, 1]), np.array([1, None])),
    *(time(9, 30), pd.Interval(0, 1), np.array("x"), np.array(0.1, "f4"), 20240229),
    *(object(), b"bytes", 1j, CYCLE, {(1, 2): 3}, range(3)),
]
ROW = np.array([0.1, 0, -2.5])
EXAMPLES = [
    *(ROW, ROW.astype("f4"), ROW.astype(">f4"), ROW.astype("f2"), ROW.astype("i1"), ROW > 0),
    *(ROW.repeat(2)[::2], ROW.astype(object), np.ma.array(ROW, mask=[0, 1, 0]), list(ROW)),
    *(ROW.tolist(), (1, None, 2), ["b", "a", "b"], np.array(["b", "a"]), {"b", "a", "c"}, []),
    *({"b": 1, "a": 2}.keys(), Counter("hello"), OrderedDict(b=1), {2: 1.5, np.int8(0): 1}),
    *(sparse.csr_array(ROW[None].astype("f4")), sparse.csc_matrix(ROW), sparse.dok_array([[0, 2]])),
    sparse.csr_array(([0.1, 0.2, 0.3], [2, 0, 2], [0, 3]), shape=(1, 3)),
    sparse.coo_array(([True, True], ([0, 0], [1, 1])), shape=(1, 3)),
    *(pd.Series(ROW), pd.Series(ROW.astype("f4")), pd.Series(ROW, [2, 0, 1])),
    *(pd.Series({"b": 1.5, "a": "x", "c": pd.NA}), pd.Series(ROW, [("a", 1), ("a", 2), 0.5])),
    pd.Series([1, None, 2], dtype="Int64"),
]
TARGETS = [
    *(1, 1.0, True, "a", 2**70, np.uint8(3), np.float32(2), np.bool_(False), Colour.RED, Size.BIG),
    *({"b", "a"}, frozenset({np.int16(2), np.int16(1)}), {"a": 1}.keys(), set(), [0, 1], (1, 1)),
    *(np.array([True, False]), sparse.csr_array([[0, 1]]), deque([1]), Fraction(1, 3), 0.1),
]


def outcome(make, examples):
    """The model's state, without its tables' random seeds, and which of the examples it refused."""
    model, refused = make(), []
    for number, example in enumerate(examples):
        try:
            model.learn_one(*example)
        except (winnowkit.InputTypeError, ValueError, OverflowError):
            refused.append(number)
    return state(model) if model._model is None else repr(model._copied_state()), refused


def is_learned_alike(make, examples):
    """Assert that it is, and return whether all were learned."""
    with np.printoptions(floatmode="unique", threshold=10**9):
        expected = outcome(make, examples)
        kept = [example for n, example in enumerate(examples) if n not in expected[1]]
        lines = [encode(*example) for example in kept]
        assert not any(b"\n" in line or b"\0" in line for line in lines)
        assert outcome(make, map(decode, lines)) == (expected[0], [])
    return not expected[1]


def adaptive():
    return winnowkit.AdaptivePerceptron(features=FEATURES)


@pytest.mark.parametrize("value", VALUES, ids=range(len(VALUES)))
def test_a_value_in_any_role(value):
    for field in ("plain", "text", "id", "at", "junk"):
        for wrapped in (value, [value, value], {"inner": value}):
            examples = [({"n": 1}, "a", 1), ({field: wrapped, "n": 2}, "b", 0.3)]
            assert is_learned_alike(adaptive, examples) or field != "junk"


@pytest.mark.parametrize("x", EXAMPLES, ids=range(len(EXAMPLES)))
def test_an_example_in_any_form(x):
    makers = [
        winnowkit.Perceptron,
        winnowkit.KernelPerceptron,  # which keeps float32 examples as they are
        lambda: winnowkit.Perceptron(features=winnowkit.Features()),
        lambda: winnowkit.Perceptron().fit(np.eye(3), [0, 1, 0]),
    ]
    assert any([is_learned_alike(make, [(x, 0, 1), (x, 1, 2)]) for make in makers])  # noqa: C419


@pytest.mark.parametrize("y", TARGETS, ids=range(len(TARGETS)))
def test_a_target_in_any_form(y):
    makers = [
        winnowkit.Perceptron,
        winnowkit.AdaptiveRegressor,
        lambda: winnowkit.Perceptron().partial_fit([ROW], sparse.csr_array([[1]])),
    ]
    examples = [(ROW, y, np.float32(0.1)), (-ROW, y, Decimal(2))]
    assert any([is_learned_alike(make, examples) for make in makers])  # noqa: C419


@given(
    st.dictionaries(
        st.sampled_from(["$", "text", "id", "at", 0]) | st.text(max_size=3),
        st.recursive(
            st.floats() | st.integers() | st.text() | st.none() | st.datetimes() | st.uuids(),
            lambda inner: st.lists(inner) | st.dictionaries(st.just("$") | st.integers(), inner),
            max_leaves=6,
        ),
    )
)
def test_any_record(record):
    is_learned_alike(
        adaptive, [({name: value}, n % 2, 1) for n, (name, value) in enumerate(record.items())]
    )


def test_an_entry_cannot_hold_an_object():
    with pytest.raises(ValueError, match="OBJECT"):
        decode(b'[{"$":["array","O",[1],"AAAAAAAAAAA="]},0,1]')
