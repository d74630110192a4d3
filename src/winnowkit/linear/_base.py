"""What the linear learners share."""

from typing import cast

from winnowkit._classifier import Classifier
from winnowkit._core import Labelled, View, WeightTable
from winnowkit._training import OnlineLearner
from winnowkit._types import Floats


class LinearClassifier(Classifier, OnlineLearner):
    @property
    def coef_(self) -> Floats:
        """A read-only copy of the weights: a row for each class, or one that two classes share."""
        return self._coefficients()[0]

    @property
    def intercept_(self) -> Floats:
        """A read-only copy of the intercepts, one for each row of `coef_`."""
        return self._coefficients()[1]

    def _coefficients(self) -> tuple[Floats, Floats]:
        with View(self._trained) as view:
            units = cast(Labelled, view.task).unit_order
            coef, intercept = cast(WeightTable, view.scorer).coefficients(units)
        # Writing to a copy would silently do nothing.
        coef.flags.writeable = intercept.flags.writeable = False
        return coef, intercept
