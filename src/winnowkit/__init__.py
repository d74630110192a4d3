"""Mistake-driven learners for services that score one example at a time and keep learning."""

from winnowkit import datasets
from winnowkit._config import show_config
from winnowkit._core import InputTypeError, LimitError
from winnowkit._errors import ConvergenceWarning, NotFittedError
from winnowkit._version import __version__
from winnowkit.features import Features
from winnowkit.io.model_file import load
from winnowkit.kernel.budget_svc import BudgetSVC
from winnowkit.kernel.dual_perceptron import DualPerceptron
from winnowkit.kernel.forgetron import Forgetron
from winnowkit.kernel.norma import NormaClassifier, NormaNoveltyDetector, NormaRegressor
from winnowkit.kernel.perceptron import KernelPerceptron
from winnowkit.kernel.svc import SVC
from winnowkit.kernel.voted_perceptron import VotedPerceptron
from winnowkit.limits import Limits
from winnowkit.linear.averaged_perceptron import AveragedPerceptron
from winnowkit.linear.balanced_winnow import BalancedWinnow
from winnowkit.linear.perceptron import Perceptron
from winnowkit.linear.winnow import Winnow1, Winnow2
from winnowkit.snapshot import Snapshot

__all__ = [
    "SVC",
    "AveragedPerceptron",
    "BalancedWinnow",
    "BudgetSVC",
    "ConvergenceWarning",
    "DualPerceptron",
    "Features",
    "Forgetron",
    "InputTypeError",
    "KernelPerceptron",
    "LimitError",
    "Limits",
    "NormaClassifier",
    "NormaNoveltyDetector",
    "NormaRegressor",
    "NotFittedError",
    "Perceptron",
    "Snapshot",
    "VotedPerceptron",
    "Winnow1",
    "Winnow2",
    "__version__",
    "datasets",
    "load",
    "show_config",
]
