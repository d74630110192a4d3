"""Averaging the shards' models, which travel as saved states. None stands for no rows."""

from typing import Any, cast

import numpy as np

from winnowkit._core import Counters, LimitError, ReadLease, WeightTable, merged_state, pruned_state
from winnowkit._utils.types import State
from winnowkit.limits import DEFAULT_LIMITS, Limits
from winnowkit.linear._base import LinearModel

TALLIED = ("n_seen", "n_mistakes", "n_updates", "n_skipped")
# Mixing learns less in a round than one machine does in a pass, so early rounds are worth less.
ROUND_DISCOUNT = 0.5


def classes(learner: LinearModel, state: State) -> set[Any]:
    return _classes(learner._blank_model(state).encoder)


def _classes(encoder: Any) -> set[Any]:
    return set(encoder.classes.tolist()) if hasattr(encoder, "classes") else set()


def same_features_and_labels(learner: LinearModel, state: State, start: State) -> bool:
    """For a model that was trained on from `start`, and so can only have gained some."""
    with ReadLease(learner._blank_model(start)) as predictor:
        schema, encoder = predictor.schema, predictor.encoder
    same_width = schema.width_in(state) == schema.width_in(start)
    return same_width and _classes(encoder.restored(state)) == _classes(encoder)


def combine(
    learner: LinearModel, start: State | None, is_last: bool, *parts: State | None
) -> State | None:
    """Mix shards' models, or earlier mixtures of them, by their numbers of rows.

    Each weight is averaged over only the shards that moved it. Otherwise what one shard learned
    about a rare word would be divided by the number of shards.
    """
    states = [state for state in parts if state is not None]
    if not states:
        return None
    model = learner._blank_model(states[0])
    mixed = merged_state(model, states, [Counters(state).n_seen for state in states], start)
    with ReadLease(model) as predictor:
        schema, table = predictor.schema, cast(WeightTable, predictor.scorer)
        if start is not None:
            return table.discounted(mixed, ROUND_DISCOUNT) if is_last else mixed
    # Shards that each keep to the limits may pass them together.
    limits = learner.limits or DEFAULT_LIMITS
    if limits.when_full == "skip" and schema.count_names(mixed) > limits.max_features:
        mixed = pruned_state(model, mixed, np.arange(limits.max_features))
    _check_limit(limits, "max_features", schema.count_names(mixed), "names")
    _check_limit(limits, "max_classes", len(_classes(model.encoder.restored(mixed))), "labels")
    return mixed


def _check_limit(limits: Limits, name: str, count: int, what: str) -> None:
    if count > getattr(limits, name):
        raise LimitError(
            f"the shards have at least {count:,} {what} between them, which is over "
            f"{name}={getattr(limits, name):,}: raise it with limits=Limits({name}=...)"
        )


def tally(state: State | None) -> dict[str, Any]:
    return {name: getattr(Counters(state), name) for name in TALLIED}
