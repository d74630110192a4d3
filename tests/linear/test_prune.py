"""Forgetting the weakest names."""

import numpy as np
import pandas as pd
import pytest

from tests.linear.learners import LINEAR, each
from tests.support import (
    OBJECT_BYTES,
    as_dicts,
    assert_close,
    assert_same,
    loaded,
    problem,
    refused,
    saved,
)
from winnowkit import Features, Limits, Perceptron, Winnow1, Winnow2


def weights_by_name(model):
    return dict(zip(model.feature_names_in_, model.coef_.T.tolist(), strict=True))


@each(LINEAR)
@pytest.mark.parametrize("features", [None, Features()], ids=["raw", "standardised"])
@pytest.mark.parametrize("n_kept", [0, 5])
def test_the_strongest_names_keep_their_weights(make, features, n_kept):
    X, y = problem(width=20)
    rows = as_dicts(X)
    model = make(features=features).partial_fit(rows, y)
    before, old = weights_by_name(model), model.snapshot()
    initial = 1 if isinstance(model, Winnow1 | Winnow2) else 0
    assert model.prune(n_kept) == 20 - n_kept
    after = weights_by_name(model)
    assert after.items() <= before.items()
    strength = {name: abs(np.array(weights) - initial).max() for name, weights in before.items()}
    assert sorted(map(strength.get, after)) == sorted(strength.values())[20 - n_kept :]
    if features is None:
        kept = [{name: x[name] for name in x if name in after} for x in rows]
        assert_close(model.decision_function(kept), old.decision_function(kept))
    twin = loaded(saved(model))
    assert_same(model.partial_fit(rows, y), twin.partial_fit(rows, y), rows)
    assert model.n_features_in_ == 20


def test_it_frees_memory_and_makes_room_for_new_names():
    model = Perceptron(limits=Limits(max_features=1000, when_full="skip"))
    model.partial_fit([[f"word{i}"] for i in range(1100)], np.arange(1100) % 2)
    full = model.n_bytes_
    assert (model.prune(5000), model.prune(10), model.n_skipped_names_) == (0, 990, 100)
    assert model.n_bytes_ - OBJECT_BYTES < (full - OBJECT_BYTES) / 20
    model.learn_one(["new"], 0)
    assert model.feature_names_in_[-1] == "new"


def test_a_frames_columns_stay_and_a_forgotten_field_may_change_its_type():
    X, y = problem(width=3)
    frame = pd.DataFrame(X, columns=["c", "a", "b"])
    model = Perceptron().partial_fit([{"city": "Oslo"}], [0]).partial_fit(frame, y)
    expected = model.decision_function(frame)
    assert model.prune(1) == 1
    assert_close(model.decision_function(X), expected)
    model.learn_one({"city": 4.0}, 0)


def test_it_needs_names():
    X, y = problem()
    hashed = Perceptron(features=Features(hash_bits=4)).fit(as_dicts(X), y)
    for model in (Perceptron().fit(X, y), hashed):
        with refused(model, "by name"):
            model.prune(3)
