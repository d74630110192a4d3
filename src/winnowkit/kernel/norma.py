"""NORMA: gradient descent in a kernel's space, for classes, numbers and novelty."""

from dataclasses import KW_ONLY
from typing import ClassVar, cast

from winnowkit._core import (
    Model,
    NormaClassifierRule,
    NormaEpsilonRule,
    NormaHuberRule,
    NormaNoveltyRule,
    NormaRule,
    NormaSquaredRule,
    UpdateRule,
)
from winnowkit._learner import read_only
from winnowkit._utils.types import Floats
from winnowkit.base.classifier import Classifier
from winnowkit.base.detector import Detector
from winnowkit.base.parameters import NONE, POSITIVE, Allowed, number
from winnowkit.base.regressor import Regressor
from winnowkit.base.training import OnlineEstimator
from winnowkit.kernel._base import Kernel, KernelModel

# By default a coefficient fades by e to this power over as many examples as the budget holds.
# Little, because dropping the oldest already keeps the model small: more fading only underfits.
FADING_PER_BUDGET = 0.1
# The same for the detector, over the budget / nu examples that it takes to fill the budget.
NOVELTY_FADING_PER_BUDGET = 3.0
_REGRESSION_RULES = {
    "squared": NormaSquaredRule,
    "epsilon": NormaEpsilonRule,
    "huber": NormaHuberRule,
}


def _supervised_rule(
    kind: type[NormaRule], learner: "NormaClassifier | NormaRegressor", rho: float
) -> NormaRule:
    default = FADING_PER_BUDGET / (learner.learning_rate * (learner.budget + 1))
    return kind(
        *learner._kernel(),
        budget=learner.budget,
        learning_rate=learner.learning_rate,
        schedule=str(learner.schedule),
        regularization=default if learner.regularization is None else learner.regularization,
        rho=rho,
        nu=learner.nu,
        fit_intercept=learner.fit_intercept,
    )


def _current_rhos(model: Model) -> Floats:
    with model.writer_lock:
        return read_only(cast(NormaRule, model.rule).current_rhos[model.encoder.output_order])


class NormaClassifier(KernelModel, Classifier, OnlineEstimator):
    """Gradient descent on the hinge loss in a kernel's space, within a budget.

    Each example fades all coefficients by ``1 - learning_rate * regularization``, and is kept if
    ``y * score <= margin``. Over budget, the oldest goes, so it follows a stream that drifts.

    Parameters
    ----------
    kernel, gamma, degree, coef0
        As for every kernel learner: see `winnowkit`.
    budget : int, default=1000
        The most examples that it keeps, over all classes.
    learning_rate : float, default=0.7
        Lower it for noisy labels if the budget is large, and raise it for a small budget.
    schedule : {"constant", "sqrt"}, default="constant"
        ``"sqrt"`` divides the learning rate by the square root of the number of examples.
    regularization : float, optional
        By default ``0.1 / (learning_rate * (budget + 1))``: a coefficient fades by about a tenth
        over `budget` examples.
    margin : float, default=1.0
    nu : float, optional
        If given, the margin starts at `margin` and moves so that this fraction of examples falls
        within it.
    fit_intercept : bool, default=False
        An intercept moves every score at each update, which costs accuracy with an RBF kernel.
        It helps where labels come in long runs, and a linear kernel usually needs one.
    max_iter : int, default=5
        The most passes that `fit` makes. A row that is kept again takes another place in the
        budget, so more passes seldom help.
    shuffle, random_state, n_jobs, verbose, classes, class_weight
        As for every learner: see `winnowkit`.

    References
    ----------
    Kivinen, Smola and Williamson, "Online learning with kernels", IEEE Transactions on Signal
    Processing 52 (2004).

    Examples
    --------
    >>> from winnowkit.datasets import make_nonlinear
    >>> X, y = make_nonlinear(3000)
    >>> model = NormaClassifier().fit(X[:2000], y[:2000])
    >>> round(model.score(X[2000:], y[2000:]), 2)
    0.9
    """

    kernel: Kernel = "rbf"
    gamma: float | str = "scale"
    degree: int = 3
    coef0: float = 1.0
    budget: int = 1000
    learning_rate: float = 0.7
    schedule: str = "constant"
    regularization: float | None = None
    margin: float = 1.0
    nu: float | None = None
    fit_intercept: bool = False
    _: KW_ONLY
    max_iter: int = 5

    def _make_rule(self) -> UpdateRule:
        return _supervised_rule(NormaClassifierRule, self, self.margin)

    @property
    def margin_(self) -> Floats:
        """The margin now, for each row of `dual_coef_`."""
        return _current_rhos(self._trained)


class NormaRegressor(KernelModel, Regressor, OnlineEstimator):
    """Gradient descent for regression in a kernel's space, within a budget.

    Parameters
    ----------
    kernel, gamma, degree, coef0
        As for every kernel learner: see `winnowkit`.
    budget, schedule, regularization, max_iter
        As for `NormaClassifier`. Squared and Huber loss keep every example, so the model holds
        the last `budget` of them.
    learning_rate : float, default=0.15
    fit_intercept : bool, default=True
        With it, the targets need not be centred.
    nu : float, optional
        If given, the tube's width starts at `epsilon` and moves so that this fraction of examples
        falls outside it.
    loss : {"squared", "epsilon", "huber"}, default="squared"
        Squared loss suits targets of any scale. It clips those that are over 12 deviations from
        the mean, and where a step would make it diverge, takes the step that fits the example
        exactly. The other two move a score by at most the learning rate, and want targets of about
        unit scale.
    epsilon : float, default=0.1
        The width of the tube in which ``"epsilon"`` loss is zero and ``"huber"`` is squared.
    shuffle, random_state, n_jobs, verbose
        As for every learner: see `winnowkit`.

    References
    ----------
    Kivinen, Smola and Williamson, "Online learning with kernels", IEEE Transactions on Signal
    Processing 52 (2004).

    Examples
    --------
    >>> import numpy as np
    >>> from winnowkit.datasets import make_nonlinear
    >>> X, _ = make_nonlinear(3000)
    >>> y = np.sin(X[:, 0])
    >>> model = NormaRegressor().fit(X[:2000], y[:2000])
    >>> round(model.score(X[2000:], y[2000:]), 2)
    0.99
    """

    kernel: Kernel = "rbf"
    gamma: float | str = "scale"
    degree: int = 3
    coef0: float = 1.0
    budget: int = 1000
    learning_rate: float = 0.15
    schedule: str = "constant"
    regularization: float | None = None
    nu: float | None = None
    fit_intercept: bool = True
    loss: str = "squared"
    epsilon: float = 0.1
    _: KW_ONLY
    max_iter: int = 5

    def _make_rule(self) -> UpdateRule:
        if self.loss == "squared" and self.nu is not None:
            raise ValueError("nu sets the width of a tube, so it needs loss='epsilon' or 'huber'")
        return _supervised_rule(_REGRESSION_RULES[self.loss], self, self.epsilon)

    @property
    def epsilon_(self) -> float:
        """The width of the tube now."""
        return float(_current_rhos(self._trained)[0])


class NormaNoveltyDetector(KernelModel, Detector):
    """An online one-class SVM: it flags the fraction `nu` of examples least like the recent ones.

    It predicts -1 for a novel example and +1 for a normal one. It needs no labels. It keeps the
    examples that it flags, so an anomaly that recurs becomes normal: where anomalies are common
    and alike, train it on normal examples only.

    Parameters
    ----------
    kernel, gamma, degree, coef0
        As for every kernel learner: see `winnowkit`.
    budget : int, default=1000
        The most examples that it keeps.
    learning_rate : float, optional
        Below 1. It remembers about ``1 / learning_rate`` examples. By default it is
        ``3 * nu / budget`` (at most 0.5), so that an example has faded to 5% by the time it goes.
    schedule : {"constant", "sqrt"}, default="constant"
    nu : float, default=0.05
        The fraction of examples to flag.
    max_iter : int, default=5
    shuffle, random_state, n_jobs, verbose
        As for every learner: see `winnowkit`.

    References
    ----------
    Kivinen, Smola and Williamson, "Online learning with kernels", IEEE Transactions on Signal
    Processing 52 (2004).

    Examples
    --------
    >>> from winnowkit.datasets import make_nonlinear
    >>> X, _ = make_nonlinear(3000)
    >>> model = NormaNoveltyDetector(nu=0.05).fit(X[:2000])
    >>> model.predict([[0.5, 0.5], [9, 9]])
    array([ 1, -1])
    >>> float((model.predict(X[2000:]) == -1).mean())  # the share of new rows flagged
    0.045
    """

    kernel: Kernel = "rbf"
    gamma: float | str = "scale"
    degree: int = 3
    coef0: float = 1.0
    budget: int = 1000
    learning_rate: float | None = None
    schedule: str = "constant"
    nu: float = 0.05
    _: KW_ONLY
    max_iter: int = 5

    _allowed: ClassVar[dict[str, Allowed]] = {
        "learning_rate": POSITIVE | NONE,
        "nu": number(0, above=True, high=1),
    }

    def _make_rule(self) -> UpdateRule:
        rate = self.learning_rate or min(NOVELTY_FADING_PER_BUDGET * self.nu / self.budget, 0.5)
        return NormaNoveltyRule(
            *self._kernel(),
            budget=self.budget,
            learning_rate=rate,
            schedule=str(self.schedule),
            regularization=1,
            rho=rate * self.nu,
            nu=self.nu,
            fit_intercept=False,
        )
