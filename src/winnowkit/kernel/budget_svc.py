"""The online SVM on a budget."""

from typing import ClassVar

from winnowkit._core import PegasosRule, UpdateRule
from winnowkit.base.classifier import Classifier
from winnowkit.base.parameters import NONE, Allowed, number
from winnowkit.base.training import OnlineEstimator
from winnowkit.kernel._base import KernelModel


class BudgetSVC(KernelModel, Classifier, OnlineEstimator):
    """An online Gaussian-kernel SVM that stays within its budget by merging support vectors.

    An example with a margin below 1 becomes a support vector. Over budget, the smallest vector and
    one of its nearest neighbours give way to a single point on the line through them, so
    `support_vectors_` are not training rows. Predictions come from an average of the recent
    hypotheses.

    A merged vector keeps its 1,024 largest values, or as many as the longer of the two had, so the
    budget also bounds the memory that sparse vectors take. There is an intercept only where one of
    two classes has under 2% of the examples' weight.

    Parameters
    ----------
    gamma : float or "scale", default="scale"
        As for every kernel learner: see `winnowkit`.
    budget : int, default=1000
        The most vectors that it keeps, over all classes.
    regularization : float, optional
        The lambda of ``lambda / 2 * norm(f)**2 + mean hinge loss``, which is ``1 / (C * n)`` for
        an `SVC` on n examples. By default it is ``0.01 / sqrt(t)`` for example t, which suits a
        stream of any length.
    halflife : float, optional
        An example counts half as much after this many more, so that the model follows drift.
    max_iter, shuffle, random_state, n_jobs, verbose, classes, class_weight
        As for every learner: see `winnowkit`.

    References
    ----------
    Wang, Crammer and Vucetic, "Breaking the curse of kernelization: budgeted stochastic gradient
    descent for large-scale SVM training", Journal of Machine Learning Research 13 (2012).

    Examples
    --------
    >>> from winnowkit.datasets import make_nonlinear
    >>> X, y = make_nonlinear(3000)
    >>> model = BudgetSVC(budget=30).partial_fit(X[:2000], y[:2000])
    >>> len(model.support_vectors_), round(model.score(X[2000:], y[2000:]), 2)
    (30, 0.98)
    """

    gamma: float | str = "scale"
    budget: int = 1000
    regularization: float | None = None
    halflife: float | None = None

    _allowed: ClassVar[dict[str, Allowed]] = {"regularization": number(1e-30, high=1e30) | NONE}
    _multi_label: ClassVar[bool] = False

    def _make_rule(self) -> UpdateRule:
        return PegasosRule(
            *self._kernel(),
            budget=self.budget,
            regularization=self.regularization,
            halflife=self.halflife,
        )
