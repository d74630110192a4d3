"""The averaged perceptron."""

from winnowkit._core import PerceptronRule, UpdateRule
from winnowkit.base.classifier import Classifier
from winnowkit.linear._base import LinearModel


class AveragedPerceptron(Classifier, LinearModel):
    """A perceptron that predicts with the mean of all the weights it has had.

    Its update is cheaper than that of `AdaptivePerceptron`, the one to try first. The defaults are
    chosen for real data; Freund and Schapire's algorithm is ``margin=0, normalize=False``.

    Parameters
    ----------
    learning_rate : float, default=1.0
    margin : float, default=1.0
        Update whenever ``y * score`` is at most this.
    halflife : float, optional
        Weights from this many examples ago count half as much in the mean. Set it to follow a
        stream that drifts.
    normalize : bool, default=True
        Learn from each example as if it had length 1, its constant feature included. The model
        is still ``w @ x + b``.
    fit_intercept : bool, default=True
    max_iter, shuffle, random_state, n_jobs, verbose, classes, class_weight
        As for every learner: see `winnowkit`.

    References
    ----------
    Freund and Schapire (1999). Large margin classification using the perceptron algorithm. Machine
    Learning 37(3), 277-296.

    Examples
    --------
    >>> model = AveragedPerceptron()
    >>> model.learn_one(["win", "a", "prize"], "spam")
    >>> model.learn_one(["lunch", "at", "noon"], "ham")
    >>> model.learn_one(["see", "you", "at", "noon"], "ham")
    >>> model.predict_one(["claim", "your", "prize"])
    'spam'
    >>> from winnowkit.datasets import make_separable
    >>> X, y = make_separable(2000, 20)
    >>> round(AveragedPerceptron().fit(X[:100], y[:100]).score(X[100:], y[100:]), 2)
    0.94
    """

    learning_rate: float = 1.0
    margin: float = 1.0
    halflife: float | None = None
    normalize: bool = True
    fit_intercept: bool = True

    def _make_rule(self) -> UpdateRule:
        return PerceptronRule(
            learning_rate=self.learning_rate,
            margin=self.margin,
            average=True,
            halflife=self.halflife,
            normalize=self.normalize,
            fit_intercept=self.fit_intercept,
        )
