"""The same examples in the same order give the same model, however they arrive."""

import copy
import pickle
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_equal
from scipy import sparse

from tests.conformance.registry import classifiers, learners
from tests.support import (
    as_dicts,
    assert_close,
    assert_same,
    facts,
    problem,
    run_python,
    score_one,
    scores,
    stream,
    unchanged,
)

pytestmark = pytest.mark.numeric

FORMS = pytest.mark.parametrize(
    "form",
    [np.asarray, np.float32, sparse.csr_matrix, as_dicts],
    ids=["float64", "float32", "sparse", "dicts"],
)


def reloaded(model):
    return pickle.loads(pickle.dumps(model))


@learners(online=True)
@FORMS
def test_a_batch_equals_a_loop(learner, form):
    X, y = learner.data(width=37, rows=80)
    X, weights = form(X), np.random.default_rng(0).choice([0, 0.3, 1, 2], size=len(y))
    batch = learner().partial_fit(X, y, sample_weight=weights)
    assert_same(batch, stream(learner(), X, y, weights), X)


@classifiers(online=True, multiclass=True)
@settings(max_examples=12)
@given(
    cuts=st.lists(st.integers(0, 60), max_size=5),
    n_classes=st.integers(2, 10),
    form=st.sampled_from([np.asarray, sparse.csr_array, as_dicts]),
)
def test_any_chunking_with_a_pickle_between_the_chunks(learner, cuts, n_classes, form):
    X, y = problem(n_classes, rows=60)
    late = np.argsort(np.arange(60) - 5 * y, kind="stable")
    X, y = form(X[late]), y[late]
    model = learner()
    for start, stop in pairwise([0, *sorted(cuts), 60]):
        model = reloaded(model.partial_fit(X[start:stop], y[start:stop]))
    assert_same(model, learner().partial_fit(X, y), X)


@learners(online=True)
@pytest.mark.parametrize("rows_per_batch", [257, 4096])
def test_long_batches(learner, rows_per_batch):
    X, y = learner.data(rows=5000)
    model = learner()
    for start in range(0, len(y), rows_per_batch):
        model.partial_fit(X[start:][:rows_per_batch], y[start:][:rows_per_batch])
    assert_same(model, stream(learner(), X, y), X[:50])


@learners()
@FORMS
@pytest.mark.parametrize("binary", [False, True], ids=["usual", "binary"])
def test_one_example_scores_as_it_does_in_a_batch(learner, form, binary):
    X, y = learner.data(width=37, rows=43)
    X = form(X)
    model = learner().fit(X, y > 0 if binary else y)
    assert_equal([score_one(model, x) for x in X], scores(model, X))
    assert_equal([model.predict_one(x) for x in X], model.predict(X))


@learners()
def test_sparse_and_dense_agree_to_rounding(learner):
    X, y = learner.data()
    dense, model = learner().fit(X, y), learner().fit(sparse.csr_array(X), y)
    assert_equal(facts(model), facts(dense))
    assert_close(scores(model, X), scores(dense, X))
    assert_close(scores(dense, sparse.csr_array(X)), scores(dense, X))


@learners(named=True)
def test_dicts_and_dense_agree_to_rounding(learner):
    X, y = learner.data()
    params = {"threshold": 6.5} if learner.takes("threshold") else {}  # Its default differs.
    dense, named = learner(**params).fit(X, y), learner(**params).fit(as_dicts(X), y)
    assert_close(scores(named, as_dicts(X)), scores(dense, X), learner.rounding)


@learners()
def test_fit_is_reproducible(learner):
    X, y = learner.data()
    model = learner().fit(X, y)
    assert_same(model, learner().fit(X, y), X)
    assert_same(copy.deepcopy(model).fit(X, y), model, X)


@learners(online=True)
def test_one_unshuffled_pass_of_fit_is_a_stream(learner):
    X, y = learner.data()
    params = learner.stream_params | ({"classes": np.unique(y)} if learner.takes("classes") else {})
    fitted = learner(max_iter=1, shuffle=False, **learner.stream_params).fit(X, y)
    streamed = stream(learner(**params), X, y)
    assert_same(fitted, streamed, X)
    assert_same(fitted.partial_fit(X, y), streamed.partial_fit(X, y), X)


@learners()
@FORMS
@pytest.mark.parametrize("duplicate", [reloaded, copy.deepcopy, copy.copy])
def test_a_copy_is_exact_and_independent(learner, form, duplicate):
    X, y = learner.data(rows=40)
    X = form(X)
    model = learner().fit(X, y)
    twin = duplicate(model)
    assert twin.get_params() == model.get_params()
    assert_same(twin, model, X)
    if learner.online:
        with unchanged(model):
            twin.partial_fit(X, y[::-1])
        assert_same(twin, model.partial_fit(X, y[::-1]), X)


@learners()
@FORMS
def test_predicting_changes_nothing(learner, form):
    X, y = learner.data(rows=40)
    seen = X * (np.arange(13) < 8)  # As dicts, X has five names that the model has not seen.
    model, X = learner().fit(form(seen), y), form(X)
    with unchanged(model):
        model.predict(X)
        scores(model, X)
        for x in X:
            model.predict_one(x)
            score_one(model, x)


@learners(online=True)
def test_predicting_between_examples_does_not_change_what_is_learned(learner):
    X, y = learner.data()
    model = learner()
    for x, target in zip(X, y, strict=True):
        model.learn_one(x, target)
        model.predict(X[:3])
        getattr(model, "coef_", None)
    assert_same(model, stream(learner(), X, y), X)


HASH_SEED_SCRIPT = """
import hashlib
from tests.conformance.registry import LEARNERS
from tests.support import as_dicts, scores

for learner in LEARNERS:
    if learner.named:
        X, y = learner.data(width=40)
        tokens = [set(row) for row in as_dicts(X)]
        if learner.multilabel:
            y = [{f"a{label}", f"b{label}", f"c{label % 2}"} for label in y]
        for method in ["fit", "partial_fit"][: 1 + learner.online]:
            model = getattr(learner(), method)(tokens, y)
            digest = hashlib.sha256(scores(model, tokens).tobytes()).hexdigest()
            print(learner, digest, list(model.feature_names_in_))
"""


def test_nothing_depends_on_the_hash_seed():
    first, second = (run_python("-c", HASH_SEED_SCRIPT, PYTHONHASHSEED=s).stdout for s in "12")
    assert first
    assert first == second
