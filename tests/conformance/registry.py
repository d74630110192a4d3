"""Every learner, with what it can do. Each entry runs the tests that its flags allow."""

from dataclasses import dataclass, field

import numpy as np
import pytest

import winnowkit
from tests.support import problem


@dataclass(frozen=True)
class Learner:
    """A class and its parameters; calling it makes a model."""

    cls: type
    params: dict = field(default_factory=dict)
    task: str = "classification"  # Or "regression", or "novelty".
    online: bool = True  # Has partial_fit and learn_one.
    multiclass: bool = True
    multilabel: bool = True
    named: bool = True  # Takes dicts and tokens.
    rounding: float = 1e-9  # How far the order of the features may move a score.
    # What one unshuffled pass of fit needs in order to equal a stream, such as a numeric gamma.
    stream_params: dict = field(default_factory=dict)

    def __call__(self, **params):
        return self.cls(**self.params | params)

    def __str__(self):
        return "-".join([self.cls.__name__, *(f"{k}={v}" for k, v in self.params.items())])

    @property
    def without_folds(self):
        """Parameters under which `fit` holds no rows out, and so trains no other model."""
        return {"max_iter": 1} if self.cls._stops_early else {}

    def takes(self, parameter):
        return parameter in self().get_params()

    def data(self, **options):
        """Examples, and targets for this learner's task. A novelty detector ignores its own."""
        X, y = problem(3 if self.multiclass else 2, **options)
        return X, y if self.task == "classification" else np.tanh(X[:, 0] - X[:, 1])


REGRESSOR = {"task": "regression", "multiclass": False, "multilabel": False}
DETECTOR = REGRESSOR | {"task": "novelty"}
UNSCALED = {"features": winnowkit.Features(standardize=False)}


def with_kernel(cls, params=(), **flags):
    return Learner(cls, dict(params), stream_params={"gamma": 0.1}, **flags)


LEARNERS = [
    Learner(winnowkit.Winnow1),
    Learner(winnowkit.Winnow2),
    Learner(winnowkit.BalancedWinnow),
    Learner(winnowkit.BalancedWinnow, {"halflife": 20}),
    Learner(winnowkit.Perceptron),
    Learner(winnowkit.AveragedPerceptron),
    Learner(winnowkit.AveragedPerceptron, {"halflife": 20}),
    Learner(winnowkit.AdaptivePerceptron, stream_params=UNSCALED),
    Learner(
        winnowkit.AdaptivePerceptron,
        {"halflife": 20, "probability": False},
        stream_params=UNSCALED,
    ),
    Learner(winnowkit.AdaptiveRegressor, stream_params=UNSCALED, **REGRESSOR),
    Learner(winnowkit.DualPerceptron, online=False),
    with_kernel(winnowkit.KernelPerceptron),
    with_kernel(winnowkit.VotedPerceptron),
    with_kernel(winnowkit.VotedPerceptron, {"kernel": "poly", "prediction": "average"}),
    with_kernel(winnowkit.Forgetron, multilabel=False),
    with_kernel(
        winnowkit.Forgetron, {"kernel": "poly", "variant": "basic", "budget": 25}, multilabel=False
    ),
    with_kernel(
        winnowkit.Forgetron,
        {"kernel": "laplacian", "variant": "greedy", "budget": 25},
        multilabel=False,
    ),
    with_kernel(winnowkit.BudgetSVC, {"budget": 20}, multilabel=False),
    Learner(winnowkit.SVC, online=False, multilabel=False, rounding=1e-6),
    with_kernel(winnowkit.NormaClassifier),
    with_kernel(winnowkit.NormaClassifier, {"nu": 0.5, "budget": 40, "fit_intercept": False}),
    with_kernel(winnowkit.NormaRegressor, **REGRESSOR),
    with_kernel(winnowkit.NormaRegressor, {"loss": "huber", "nu": 0.3, "budget": 25}, **REGRESSOR),
    with_kernel(winnowkit.NormaNoveltyDetector, {"nu": 0.2, "budget": 15}, **DETECTOR),
]


def learners(*parameters, **flags):
    """Run a test, which receives a ``learner``, on those that have these parameters and flags."""
    chosen = [
        learner
        for learner in LEARNERS
        if all(map(learner.takes, parameters))
        and all(getattr(learner, flag) == value for flag, value in flags.items())
    ]
    return pytest.mark.parametrize("learner", chosen, ids=str)


def classifiers(*parameters, **flags):
    return learners(*parameters, task="classification", **flags)
