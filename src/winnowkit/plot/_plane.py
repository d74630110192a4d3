"""A model of two features, seen as a plane in the data's own units."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from winnowkit._core import MultiLabel, ReadLease, Scaling
from winnowkit._utils.types import Array, Examples, Floats
from winnowkit.base.frames import Frame
from winnowkit.base.inputs import as_table, is_sparse
from winnowkit.snapshot import learner_of

_NEEDS_TWO_FEATURES = "a decision boundary can be drawn only for a model of two numeric features"


class Plane:
    def __init__(self, model: Any, X: Examples) -> None:
        learner = learner_of(model)
        self._model = learner
        if isinstance(learner._trained.encoder, MultiLabel):
            raise ValueError("a multi-label model has no single decision boundary")
        width = learner.n_features_in_
        names = list(getattr(learner, "feature_names_in_", range(width)))
        # An svmlight file that counts from 1 leaves the first of three columns empty.
        counts_from_one = names == [0, 1, 2] and learner.features and learner.features.open_width
        if not (width == 2 or counts_from_one) or any("=" in str(name) for name in names):
            raise ValueError(_NEEDS_TWO_FEATURES)
        points = np.empty((0, width)) if X is None else _coordinates(as_table(X), names)
        vectors = _support_vectors(learner)
        if counts_from_one and (points[:, 0].any() or vectors[:, 0].any()):
            raise ValueError(_NEEDS_TWO_FEATURES)
        self.axes: list[Any] = names[-2:]
        self.points, self.vectors = points[:, -2:], vectors[:, -2:]

    def bounds(self) -> Floats:
        """The lowest and highest value to show on each axis."""
        shown = np.vstack([self.points, self.vectors])
        if not np.isfinite(shown).any(axis=0).all():
            raise ValueError("some examples are needed, to say which region to draw")
        low, high = np.nanmin(shown, axis=0), np.nanmax(shown, axis=0)
        margin = np.where(high > low, 0.05 * (high - low), 1)
        return np.column_stack([low - margin, high + margin])

    def predict(self, points: Floats) -> Array:
        if not len(points):
            return np.empty(0)
        examples = [dict(zip(self.axes, point, strict=True)) for point in points.tolist()]
        return np.asarray(self._model.predict(examples))


def _coordinates(table: Any, names: list[Any]) -> Floats:
    if isinstance(table, Frame):
        if set(names) <= set(table.names):
            table = table.dicts(names)
        elif isinstance(names[0], str):
            raise ValueError(f"the frame must have the columns {names}")
        else:
            table = [[x.get(name, 0) for name in table.names] for x in table.dicts(table.names)]
    elif is_sparse(table):
        table = table.toarray()
    rows = [[x.get(name, 0) for name in names] if isinstance(x, Mapping) else x for x in table]
    return np.array(rows, float).reshape(len(rows), len(names))


def _support_vectors(learner: Any) -> Floats:
    """They are stored standardised."""
    vectors: Any = getattr(learner, "support_vectors_", np.empty((0, learner.n_features_in_)))
    vectors = vectors.toarray() if is_sparse(vectors) else vectors
    with ReadLease(learner._trained) as predictor:
        return (predictor.scaling or Scaling()).inverse(vectors)
