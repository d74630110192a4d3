"""The compiled core, built from src/_core. Private: it changes without notice."""

from winnowkit._core.errors import InputTypeError
from winnowkit._core.handle import Handle, OnlineHandle
from winnowkit._core.lesson import Lesson
from winnowkit._core.limits import Limits
from winnowkit._core.linear.balanced import BalancedRule
from winnowkit._core.linear.perceptron import PerceptronRule
from winnowkit._core.linear.table import WeightTable
from winnowkit._core.linear.winnow import WinnowRule
from winnowkit._core.model import Model
from winnowkit._core.rule import Rule
from winnowkit._core.simd.dispatch import SIMD, SIMD_AVAILABLE
from winnowkit._core.task.labels import Labelled
from winnowkit._core.task.multi_label import MultiLabel
from winnowkit._core.task.single_label import SingleLabel
from winnowkit._core.task.task import Task
from winnowkit._core.view import View
