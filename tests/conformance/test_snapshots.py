"""A snapshot predicts as its model did, for ever."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_equal

from tests.conformance.registry import learners
from tests.support import OBJECT_BYTES, as_dicts, facts, loaded, saved, score_one, scores, unchanged
from winnowkit import SVC, AveragedPerceptron, Features, NotFittedError, Snapshot

ATTRIBUTES = ("coef_", "intercept_", "dual_coef_", "support_vectors_", "feature_names_in_")


def answers(model, X):
    return {
        "batch": (scores(model, X), model.predict(X)),
        "one": [(score_one(model, x), model.predict_one(x), model.explain_one(x)) for x in X[:5]],
        "chances": model.predict_proba(X) if hasattr(model, "predict_proba") else None,
        "attributes": (facts(model), [getattr(model, name, None) for name in ATTRIBUTES]),
    }


@learners()
@pytest.mark.parametrize("dressed", [False, True], ids=["plain", "features-probability"])
def test_it_keeps_every_answer_while_the_model_moves_on(learner, dressed):
    X, y = learner.data(rows=50)
    model = learner()
    if dressed:
        X = as_dicts(X)
        model.features, model.probability = Features(), learner.takes("probability")
    learn = model.partial_fit if learner.online else model.fit
    expected = answers(learn(X[:8], y[:8]), X)
    with unchanged(model):
        snapshot = model.snapshot()
    learn(X, y[::-1])
    for twin in (snapshot, loaded(saved(snapshot)), pickle.loads(pickle.dumps(snapshot))):
        assert type(twin) is Snapshot
        assert_equal(answers(twin, X), expected)
    assert_equal(answers(copy.deepcopy(snapshot), X), expected)


@learners()
def test_it_cannot_be_changed(learner):
    with pytest.raises(NotFittedError):
        learner().snapshot()
    snapshot = learner().fit(*learner.data(rows=20)).snapshot()
    for name in ("fit", "partial_fit", "learn_one", "set_params", "prune"):
        assert not hasattr(snapshot, name)
    with pytest.raises(AttributeError, match="cannot be changed"):
        snapshot.n_jobs = 2
    assert snapshot.snapshot() is snapshot


@learners()
def test_threads_share_it(learner):
    X, y = learner.data(rows=40)
    rows = [row | {f"unseen{i}": 0.5} for i, row in enumerate(as_dicts(X))]
    snapshot = learner().fit(as_dicts(X), y).snapshot()
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda x: score_one(snapshot, x), rows))
    assert_equal(found, scores(snapshot, rows))


def test_it_leaves_out_what_only_learning_needs():
    model = AveragedPerceptron().fit(np.eye(2, 10_000), [0, 1])
    assert model.snapshot().n_bytes_ - OBJECT_BYTES <= (model.n_bytes_ - OBJECT_BYTES) / 2


def test_it_can_be_compressed():
    X = np.random.default_rng(0).normal(size=(60, 2))
    model = SVC(probability=True, random_state=0).fit(X, np.arange(60) % 3)
    assert_equal(answers(model.snapshot().compress(5), X), answers(model.compress(5), X))


def test_a_linear_one_says_why_it_cannot_be_compressed():
    snapshot = AveragedPerceptron().fit(np.eye(2), [0, 1]).snapshot()
    with pytest.raises(ValueError, match="linear model, which has no vectors"):
        snapshot.compress(1)


def test_it_gives_log_probabilities_if_it_gives_probabilities():
    X, y = np.eye(3), [0, 1, 2]
    model = AveragedPerceptron(probability=True).fit(X, y)
    assert_equal(model.snapshot().predict_log_proba(X), np.log(model.predict_proba(X)))
    assert not hasattr(AveragedPerceptron().fit(X, y).snapshot(), "predict_log_proba")


def test_it_lists_what_it_offers():
    names = set(dir(AveragedPerceptron().fit(np.eye(2), [0, 1]).snapshot()))
    assert names >= {"predict", "predict_one", "coef_", "classes_"}
    assert not names & {"fit", "learn_one", "set_params"}
