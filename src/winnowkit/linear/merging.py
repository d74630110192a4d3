"""Averaging linear models."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from winnowkit._core import check_same, merged_state
from winnowkit._learner import Estimator
from winnowkit.linear._base import LinearModel
from winnowkit.snapshot import Snapshot, learner_of


def merge(models: Iterable[Estimator | Snapshot], weights: Iterable[float] | None = None) -> Any:
    """Average linear models into a new one, matching features and labels by name.

    Its weights are the mean of theirs. A feature or class that a model never saw counts as being in
    its initial state there. Models that were scaled apart are first put on one scale. The result
    can go on learning, unless a snapshot went into it.

    Parameters
    ----------
    models : linear learners or their snapshots
        Of one class, with the same parameters. They are not changed.
    weights : one number for each model, optional
        How much each counts; by default all alike. ``n_seen_`` suits unequal shares of the data.

    Raises
    ------
    ValueError
        With the reason, if the models do not fit together.

    Examples
    --------
    >>> from winnowkit import Perceptron
    >>> north = Perceptron().fit([["prize"], ["lunch"]], ["spam", "ham"])
    >>> south = Perceptron().fit([["agenda"], ["prize", "win"]], ["ham", "spam"])
    >>> both = merge([north, south])
    >>> dict(zip(both.feature_names_in_, both.coef_[0].tolist()))
    {'prize': 1.0, 'lunch': -0.5, 'agenda': -0.5, 'win': 0.5}
    """
    models = list(models)
    if not models:
        raise ValueError("there are no models to merge")
    amounts = np.ones(len(models)) if weights is None else np.array(list(weights), np.float64)
    if amounts.shape != (len(models),) or not (amounts.min() >= 0 and 0 < amounts.sum() < np.inf):
        raise ValueError("weights must be one for each model: finite, not negative, not all zero")
    learners = [_linear_learner(model) for model in models]
    check_same("class", [type(learner).__name__ for learner in learners])
    frozen = any(isinstance(model, Snapshot) for model in models)
    states = [learner._copied_state(frozen=frozen) for learner in learners]

    merged = learners[0]._untrained()
    state = merged_state(merged._blank_model(states[0]), states, amounts.tolist())
    model = merged._restored_model(state)
    merged.set_params(**model.settings)._model = model
    return Snapshot(merged) if frozen else merged


def _linear_learner(model: Any) -> LinearModel:
    learner = learner_of(model)
    if not isinstance(learner, LinearModel):
        raise ValueError(
            f"a {type(learner).__name__} cannot be merged: only winnowkit's linear learners can"
        )
    return learner
