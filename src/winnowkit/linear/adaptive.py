"""The learners with a step for each feature."""

from dataclasses import KW_ONLY
from typing import ClassVar

from winnowkit._core import LogisticRule, RegressionRule, UpdateRule
from winnowkit.base.classifier import Classifier
from winnowkit.base.parameters import POSITIVE, Allowed, one_of
from winnowkit.base.regressor import Regressor
from winnowkit.linear._base import LinearModel

_RATES = {"learning_rate": POSITIVE | one_of("auto")}


class AdaptivePerceptron(Classifier, LinearModel):
    """The learner to try first: accurate after one pass, on raw input, with no tuning.

    It is a perceptron whose update is softened by the softmax, which makes it logistic regression,
    and each feature has its own step. It takes two classes, many, or sets of labels. It scales its
    input itself, unless given ``features=Features(standardize=False)``, so `coef_` applies to the
    scaled values.

    Parameters
    ----------
    learning_rate : float or "auto", default="auto"
        "auto" grows with the number of classes or labels, and with how well the model tells them
        apart. It is about 5 for two noisy classes, and 50 to 150 for many clean ones.
    halflife : float, optional
        The past counts half as much after this many examples. Set it to follow a stream that
        drifts.
    probability : bool, default=True
        Keep the scores calibrated, and offer `predict_proba` and `predict_proba_one`.
    max_iter : int, default=20
        The most passes that `fit` makes. It stops when the loss on held-out rows does.
    shuffle, random_state, n_jobs, verbose, classes, class_weight
        As for every learner: see `winnowkit`.

    References
    ----------
    Duchi, Hazan and Singer (2011). Adaptive subgradient methods for online learning and stochastic
    optimization. Journal of Machine Learning Research 12, 2121-2159.

    Ross, Mineiro and Langford (2013). Normalized online learning. Uncertainty in Artificial
    Intelligence 29.

    Examples
    --------
    >>> model = AdaptivePerceptron()
    >>> model.learn_one(["win", "a", "prize"], "spam")
    >>> model.learn_one(["lunch", "at", "noon"], "ham")
    >>> model.learn_one(["see", "you", "at", "noon"], "ham")
    >>> model.predict_one(["claim", "a", "prize"])
    'spam'
    >>> from winnowkit.datasets import make_separable
    >>> X, y = make_separable(2000, 20)
    >>> round(AdaptivePerceptron().partial_fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]), 2)
    0.99
    """

    learning_rate: float | str = "auto"
    halflife: float | None = None
    _: KW_ONLY
    probability: bool = True
    max_iter: int = 20

    _allowed: ClassVar[dict[str, Allowed]] = _RATES
    _stops_early = True

    def _make_rule(self) -> UpdateRule:
        return LogisticRule(learning_rate=self.learning_rate, halflife=self.halflife)


class AdaptiveRegressor(Regressor, LinearModel):
    """Linear regression by the rule of `AdaptivePerceptron`, for targets of any scale.

    It scales its input itself, unless given ``features=Features(standardize=False)``. Values past
    four deviations are damped, until examples show that the target follows them. If it follows a
    field's logarithm instead, give that.

    Parameters
    ----------
    learning_rate : float or "auto", default="auto"
        In deviations of the targets. "auto" is 4.
    halflife : float, optional
        The past counts half as much after this many examples. Set it to follow a stream that
        drifts fast. Without it, the model still shortens its memory while that predicts better.
    loss : {"huber", "squared"}, default="huber"
        Huber loss is squared for errors of up to about 4 deviations of the targets, so it resists
        outliers. Squared loss guards only against targets over 12 deviations from the mean, and so
        is truer to the mean of a heavy tail.
    max_iter : int, default=20
        The most passes that `fit` makes. It stops when the loss on held-out rows does.
    shuffle, random_state, n_jobs, verbose
        As for every learner: see `winnowkit`.

    References
    ----------
    Duchi, Hazan and Singer (2011). Adaptive subgradient methods for online learning and stochastic
    optimization. Journal of Machine Learning Research 12, 2121-2159.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal([80, 3], [20, 1], (2000, 2))  # area, rooms
    >>> prices = X @ [3000, 10_000] + 50_000
    >>> prices[5] = 1e12
    >>> model = AdaptiveRegressor().partial_fit(X[:1000], prices[:1000])
    >>> round(model.score(X[1000:], prices[1000:]), 2)
    1.0
    """

    learning_rate: float | str = "auto"
    halflife: float | None = None
    loss: str = "huber"
    _: KW_ONLY
    max_iter: int = 20

    _allowed: ClassVar[dict[str, Allowed]] = _RATES | {"loss": one_of("huber", "squared")}
    _stops_early = True

    def _make_rule(self) -> UpdateRule:
        return RegressionRule(
            learning_rate=self.learning_rate, halflife=self.halflife, loss=str(self.loss)
        )
