"""What the linear learners share."""

from winnowkit._training import MistakeDriven, OnlineLearner
from winnowkit._types import Floats


class LinearClassifier(MistakeDriven, OnlineLearner):
    @property
    def coef_(self) -> Floats:
        """A read-only copy of the weights: a row for each class, or one that two classes share."""
        return self._coefficients()[0]

    @property
    def intercept_(self) -> Floats:
        """A read-only copy of the intercepts, one for each row of `coef_`."""
        return self._coefficients()[1]
