"""Mistake-driven learners for services that score one example at a time and keep learning."""

from winnowkit import datasets
from winnowkit._config import show_config
from winnowkit._core import InputTypeError
from winnowkit._errors import NotFittedError
from winnowkit._version import __version__
from winnowkit.linear.averaged_perceptron import AveragedPerceptron
from winnowkit.linear.balanced_winnow import BalancedWinnow
from winnowkit.linear.perceptron import Perceptron
from winnowkit.linear.winnow import Winnow1, Winnow2

__all__ = [
    "AveragedPerceptron",
    "BalancedWinnow",
    "InputTypeError",
    "NotFittedError",
    "Perceptron",
    "Winnow1",
    "Winnow2",
    "__version__",
    "datasets",
    "show_config",
]
