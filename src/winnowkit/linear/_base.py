"""What the linear learners share."""

from typing import cast

import numpy as np

from winnowkit._core import ReadLease, StateLease, WeightTable, pruned_state
from winnowkit._utils.types import Floats
from winnowkit.base import parameters
from winnowkit.base.training import OnlineEstimator

# In the Winnows a weight is an exponent. "balanced" gives a rare class a weight in the hundreds,
# and alpha ** 500 ruins a model.
LARGEST_CLASS_EXPONENT = 32


class LinearModel(OnlineEstimator):
    @property
    def coef_(self) -> Floats:
        """A read-only copy of the weights: a row for each class, or one that two classes share."""
        return self._coefficients()[0]

    @property
    def intercept_(self) -> Floats:
        """A read-only copy of the intercepts, one for each row of `coef_`."""
        return self._coefficients()[1]

    def prune(self, n_names: int) -> int:
        """Forget all but the `n_names` strongest names, and return how many went.

        A name's strength is how far its furthest weight is from where it started. The columns of
        frames are always kept. A forgotten name that comes back starts afresh.
        """
        parameters.check("n_names", n_names, parameters.integer(0))
        model = self._trained
        with model.writer_lock, ReadLease(model) as predictor, StateLease(model) as state:
            schema, table = predictor.schema, cast(WeightTable, predictor.scorer)
            if not schema.is_named or getattr(model.settings["features"], "hash_bits", None):
                raise ValueError("only a model that knows its features by name can be pruned")
            coef = table.coefficients(predictor.encoder.output_order)[0]
            strength = np.abs(coef - table.initial_weight).max(axis=0, initial=0)
            strength[columns := schema.column_features()] = np.inf
            kept = np.sort(np.argsort(-strength, kind="stable")[: max(n_names, len(columns))])
            model.become(self._restored_model(pruned_state(model, state, kept)))
        return len(strength) - len(kept)
