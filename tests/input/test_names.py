"""Dicts and tokens."""

import copy
import tracemalloc
from collections import Counter, OrderedDict, defaultdict
from types import MappingProxyType

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_equal
from scipy import sparse

from tests.conformance.registry import learners
from tests.support import (
    as_dicts,
    assert_close,
    loaded,
    problem,
    refused,
    saved,
    score_one,
    scores,
    stream,
)
from winnowkit import SVC, Features, Limits, Perceptron


def weights_after(x):
    """The features of an example, by name, as a perceptron's first update shows them."""
    one = stream(Perceptron(classes=[0, 1]), [x], [1])
    batch = Perceptron(classes=[0, 1]).partial_fit([x], [1])
    assert_equal((one.feature_names_in_, one.coef_), (batch.feature_names_in_, batch.coef_))
    return dict(zip(one.feature_names_in_, one.coef_[0], strict=True))


@pytest.mark.parametrize(
    ("x", "features"),
    [
        ({"a": 2, "b": -0.5, "c": True}, {"a": 2, "b": -0.5, "c": 1}),
        ({"a": np.float32(2), np.str_("b"): np.int8(3), "c": np.True_}, {"a": 2, "b": 3, "c": 1}),
        ({"city": "Oslo", "age": 3}, {"city=Oslo": 1, "age": 3}),
        ({"city": np.str_("Oslo")}, {"city=Oslo": 1}),
        ({"city": "Oslo", "city=Oslo": 2}, {"city=Oslo": 3}),
        ({7: 1.0, "7": 2.0, 10**12: 3.0}, {7: 1, "7": 2, 10**12: 3}),
        (Counter("aab"), {"a": 2, "b": 1}),
        (OrderedDict(a=2), {"a": 2}),
        (defaultdict(float, a=2), {"a": 2}),
        (MappingProxyType({"a": 2}), {"a": 2}),
        (["to", "be", "to"], {"to": 2, "be": 1}),
        (("to", "be"), {"to": 1, "be": 1}),
        ({"to", "be"}, {"to": 1, "be": 1}),
        (frozenset({"to", "be"}), {"to": 1, "be": 1}),
        (["", "a\0", "a", "é", "😀", "\ud800"], dict.fromkeys(["", "a\0", *"aé😀\ud800"], 1)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_features_of_an_example(x, features):
    assert weights_after(x) == features


@given(st.lists(st.text("ab=\0é😀", max_size=3), min_size=1))
def test_any_tokens_are_counted_exactly(tokens):
    assert weights_after(tokens) == Counter(tokens)


def test_a_large_vocabulary_has_no_collisions():
    x = {f"name{i}": i + 1.0 for i in range(50_000)}
    assert weights_after(x) == x


@learners(named=True)
def test_repeated_tokens_are_counts(learner):
    X, y = learner.data()
    counts = as_dicts(np.ceil(np.abs(X)).astype(int))
    tokens = [list(Counter(row).elements()) for row in counts]
    tokens = [row[::2] + row[1::2] for row in tokens]
    assert_close(scores(learner().fit(tokens, y), tokens), scores(learner().fit(counts, y), counts))


@learners(named=True)
def test_key_order_changes_only_rounding(learner):
    X, y = learner.data()
    rows = as_dicts(X)
    backwards = [dict(reversed(row.items())) for row in rows]
    before = copy.deepcopy(rows)
    model = learner().fit(rows, y)
    found = scores(learner().fit(backwards, y), rows)
    assert_close(found, scores(model, backwards), learner.rounding)
    assert rows == before


@learners(named=True)
def test_an_unseen_name_scores_as_a_feature_in_its_initial_state(learner):
    X, y = learner.data()
    rows = as_dicts(X)
    params = {"gamma": 0.1} if learner.cls is SVC else {}  # Its default depends on the width.
    unaware = learner(**params).fit(rows, y)
    aware = learner(**params).fit([row | {"late": 0.0} for row in rows], y)
    x = rows[0] | {"late": 1.5}
    assert_close(score_one(unaware, x), score_one(aware, x))


@pytest.mark.parametrize("empty", [{}, [], set()], ids=repr)
def test_an_empty_example_scores_the_intercept(empty):
    model = stream(Perceptron(), [["a"], ["b"], empty], [0, 1, 1])
    assert model.decision_one(empty) == model.decision_function([empty]) == model.intercept_


def test_names_are_learned_as_they_arrive():
    model = stream(Perceptron(), [{"b": 1, "a": 1}], [0])
    assert model.n_features_in_ == 2
    model.partial_fit([["c"], {"a": 1, "d": "x"}], [1, 0])
    assert sorted(model.feature_names_in_) == ["a", "b", "c", "d=x"]
    assert model.n_features_in_ == model.coef_.shape[1] == 4


@learners()
def test_an_int_key_is_a_column_of_a_positional_model(learner):
    X, y = learner.data()
    model = learner().fit(X, y)
    rows = [{j: x[j] for j in np.flatnonzero(x)[::-1]} for x in X]
    assert not hasattr(model, "feature_names_in_")
    assert_close(scores(model, rows), scores(model, X))
    assert_close(score_one(model, {4: 2.0}), score_one(model, 2 * np.eye(13)[4]))


@pytest.mark.parametrize(
    "x", [{13: 1.0}, {-1: 1.0}, {2**32: 1.0}, {10**30: 1.0}, {"a": 1.0}, ["a"], {0: "a"}], ids=repr
)
def test_a_positional_model_refuses_other_keys(x):
    model = Perceptron().fit(*problem())
    with refused(model):
        model.predict_one(x)
    with refused(model, r"row 1\b"):
        model.partial_fit([{0: 1.0}, x], [0, 1])


@pytest.mark.parametrize(
    "x",
    [
        "a bare string",
        {"n": "now a string"},
        {"city": 1.0},
        {"n": None},
        {"n": [1.0]},
        {"n": 1j},
        {"n": 10**400},
        {1.5: 1.0},
        {None: 1.0},
        {("a", "b"): 1.0},
        ["a", 1.0],
        ["a", None],
        {"a", 1.5},
        [b"a"],
    ],
    ids=lambda x: repr(sorted(x, key=str) if isinstance(x, set) else x)[:30],
)
def test_a_named_model_refuses_to_guess(x):
    model = stream(Perceptron(), [{"n": 1.0, "city": "Oslo"}, {"n": 2.0}], [0, 1])
    with refused(model):
        model.predict_one(x)
    with refused(model):
        model.learn_one(x, 0)
    with refused(model, r"row 1\b"):
        model.partial_fit([{"new": "kind"}, x], [0, 1])


@pytest.mark.parametrize("values", [(1.0, "a"), ("a", 1.0)])
def test_a_field_cannot_change_kind_within_a_batch(values):
    model = Perceptron()
    with refused(model, "'field'"):
        model.partial_fit([{"field": value} for value in values], [0, 1])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_a_model_of_dicts_has_no_columns(form):
    X, y = problem()
    model = Perceptron().fit(as_dicts(X), y)
    with refused(model):
        model.predict(form(X))
    with refused(model):
        model.learn_one(form(X)[0], 0)


@pytest.mark.parametrize("form", [list, tuple, lambda names: dict.fromkeys(names, 1)])
def test_a_vocabulary_too_large_for_the_cache_finds_the_same_names(form):
    names = [f"word{n}" for n in range(20_000)]
    model = Perceptron(fit_intercept=False, classes=[0, 1])
    model.learn_one(form(names[::2]), 1)
    model.learn_one(form(names[1::2]), 0)
    copies = [f"word{n}" for n in (0, 2, 4, 19_999, 20_000)]
    assert model.decision_one(form(copies)) == 2


def test_a_whole_number_too_large_for_a_machine_word_is_still_a_value():
    model = Perceptron(fit_intercept=False, classes=[0, 1])
    model.learn_one({"a": True}, 1)
    assert [model.decision_one({"a": n}) for n in (-1, 2**70, -(2**70))] == [
        -1,
        2.0**70,
        -(2.0**70),
    ]


def test_a_large_table_finds_every_name_while_it_grows():
    """Past the sizes at which it becomes a mapping, and is filled a little at a time."""
    names = [f"name number {n}" for n in range(150_000)]
    rows = [names[start : start + 50] for start in range(0, len(names), 50)]
    single, whole = Perceptron(margin=1e9), Perceptron(margin=1e9)
    for number, row in enumerate(rows):
        single.learn_one(row, 1)
        assert single.explain_one(rows[number // 2]).keys() > set(rows[number // 2])
    whole.partial_fit(rows[:1], [1]).partial_fit(rows[1:], [1] * (len(rows) - 1))
    assert saved(single) == saved(whole)
    assert loaded(saved(single)).feature_names_in_.tolist() == names
    assert (whole.snapshot().decision_function(rows) == whole.decision_one(rows[0])).all()
    assert whole.n_bytes_ < 60 * len(names)


def test_a_large_batch_that_is_refused_leaves_no_name_behind():
    model = Perceptron(limits=Limits(max_features=30_000)).fit([["a"], ["b"]], [0, 1])
    with refused(model, "max_features"):
        model.partial_fit([[f"x{n}" for n in range(40_000)]], [1])
    model.partial_fit([[f"x{n}" for n in range(20_000, 0, -1)]], [0])
    assert model.feature_names_in_[:3].tolist() == ["a", "b", "x20000"]
    assert model.explain_one(["x1", "x39999"]).keys() == {"x1", "(intercept)"}


def test_many_small_models_take_turns_with_scratch_space():
    def make(n):
        model = Perceptron(features=Features(categories=["c"]) if n % 2 else None)
        for x, y in [({"ab"[n % 2]: 1, "c": 2}, 1), ({"a": n, "b": 1}, 0)]:
            model.learn_one(x, y)
        return model

    models, x = [make(n) for n in range(300)], {"a": 1, "b": 2, "c": 2, "new": 1}
    assert [model.decision_one(x) for model in models] == [
        model.decision_function([x])[0] for model in models
    ]


def test_n_bytes_is_about_what_a_small_model_takes():
    def make():
        model = Perceptron()
        model.learn_one({"a": 1, "b": 2, "c": 3}, 1)
        return model

    tracemalloc.start()
    try:
        models = [make() for _ in range(1000)]
        size = tracemalloc.get_traced_memory()[0] / len(models)
    finally:
        tracemalloc.stop()
    assert 0.7 < size / models[0].n_bytes_ < 1.3
    assert size < 8000
