"""Mistake-driven learners for services that score one example at a time and keep learning.

Parameters that learners share, wherever they apply:

max_iter : int
    The most passes that `fit` makes.
shuffle : bool, default=True
    Whether `fit` takes the examples in a new order on each pass.
random_state : int, NumPy generator or None, default=0
    Decides that order.
n_jobs : int, default=1
    Threads for batch scoring and for `SVC.fit`; -1 for one on each core. It changes no result.
verbose : bool, default=False
    Show a progress bar during `fit`.
classes : collection of labels, optional
    All the labels there will ever be. Without it, labels are added as they appear.
class_weight : dict or "balanced", optional
    Multiplies the weight of each class's examples. In a stream, "balanced" follows the classes'
    frequencies. A key that can match no label is an error. In the Winnows a weight is an exponent,
    so if a class's is above 32, all are scaled down together until it is 32.
probability : bool, default=False
    Calibrate the scores, and offer `predict_proba` and `predict_proba_one`.
features : Features, optional
    Tokenise text, standardise numbers and allow missing values, inside the model.
limits : Limits, optional
    How large the model may grow.

Parameters that kernel learners share:

kernel : {"rbf", "linear", "poly", "laplacian", "sigmoid"} or callable, default="rbf"
    With scikit-learn's formulas. A callable takes two dense 2-D arrays, and gives a value for each
    pair of their rows.
gamma : float or "scale", default="scale"
    "scale" is 1 over the sum of the features' variances, outlying rows apart. `fit` computes it
    first. A stream goes on estimating it, and changes it when it is out by a third.
degree : int, default=3
coef0 : float, default=1.0
"""

from typing import TYPE_CHECKING

from winnowkit._core import InputTypeError as InputTypeError
from winnowkit._core import LimitError as LimitError
from winnowkit._utils.config import show_config as show_config
from winnowkit._utils.errors import ConvergenceWarning as ConvergenceWarning
from winnowkit._utils.errors import NotFittedError as NotFittedError
from winnowkit._utils.imports import import_late
from winnowkit._version import __version__ as __version__
from winnowkit.features import Features as Features
from winnowkit.limits import Limits as Limits
from winnowkit.linear.adaptive import AdaptivePerceptron as AdaptivePerceptron
from winnowkit.linear.adaptive import AdaptiveRegressor as AdaptiveRegressor
from winnowkit.linear.averaged_perceptron import AveragedPerceptron as AveragedPerceptron
from winnowkit.linear.balanced_winnow import BalancedWinnow as BalancedWinnow
from winnowkit.linear.perceptron import Perceptron as Perceptron
from winnowkit.linear.winnow import Winnow1 as Winnow1
from winnowkit.linear.winnow import Winnow2 as Winnow2
from winnowkit.snapshot import Snapshot as Snapshot

# These load when first used, which keeps `import winnowkit` quick.
_LAZY_LEARNERS = {
    "BudgetSVC": "kernel.budget_svc",
    "DualPerceptron": "kernel.dual_perceptron",
    "Forgetron": "kernel.forgetron",
    "NormaClassifier": "kernel.norma",
    "NormaNoveltyDetector": "kernel.norma",
    "NormaRegressor": "kernel.norma",
    "KernelPerceptron": "kernel.perceptron",
    "SVC": "kernel.svc",
    "VotedPerceptron": "kernel.voted_perceptron",
}
_LAZY = _LAZY_LEARNERS | {
    "SharedModel": "shared.model",
    "from_sklearn": "_sklearn.importing",
    "load": "base.loading",
    "merge": "linear.merging",
    "read_svmlight": "io.svmlight",
    "to_onnx": "_onnx.export",
}

if TYPE_CHECKING:
    from winnowkit import datasets as datasets
    from winnowkit._onnx.export import to_onnx as to_onnx
    from winnowkit._sklearn.importing import from_sklearn as from_sklearn
    from winnowkit.base.loading import load as load
    from winnowkit.io.svmlight import read_svmlight as read_svmlight
    from winnowkit.kernel.budget_svc import BudgetSVC as BudgetSVC
    from winnowkit.kernel.dual_perceptron import DualPerceptron as DualPerceptron
    from winnowkit.kernel.forgetron import Forgetron as Forgetron
    from winnowkit.kernel.norma import NormaClassifier as NormaClassifier
    from winnowkit.kernel.norma import NormaNoveltyDetector as NormaNoveltyDetector
    from winnowkit.kernel.norma import NormaRegressor as NormaRegressor
    from winnowkit.kernel.perceptron import KernelPerceptron as KernelPerceptron
    from winnowkit.kernel.svc import SVC as SVC
    from winnowkit.kernel.voted_perceptron import VotedPerceptron as VotedPerceptron
    from winnowkit.linear.merging import merge as merge
    from winnowkit.shared.model import SharedModel as SharedModel
else:
    # Type checkers go by the redundant `as` instead.
    _CLASSES = [name for name, value in globals().copy().items() if isinstance(value, type)]
    __all__ = sorted([*_CLASSES, *_LAZY, "__version__", "datasets", "show_config"])

    def __getattr__(name: str) -> object:
        if name == "datasets":
            return import_late("winnowkit.datasets")
        if name not in _LAZY:
            raise AttributeError(f"module 'winnowkit' has no attribute {name!r}")
        globals()[name] = getattr(import_late(f"winnowkit.{_LAZY[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
