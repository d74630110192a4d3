"""The compiled core, built from src/_core. Private: it changes without notice."""

from winnowkit._core.calibration import MEMORY as CALIBRATION_MEMORY
from winnowkit._core.calibration import Calibrator
from winnowkit._core.errors import InputTypeError, LimitError
from winnowkit._core.handle import FrozenHandle, Handle, OnlineHandle
from winnowkit._core.input.cells import (
    Cells,
    has_decimal_marks,
    read_plain_numbers,
    split_delimited,
    split_json,
)
from winnowkit._core.input.columns import Columns, Record
from winnowkit._core.input.gather import gather_rows
from winnowkit._core.input.svmlight import SvmlightParser
from winnowkit._core.kernel.forgetron import ForgetronRule
from winnowkit._core.kernel.gram import Gram
from winnowkit._core.kernel.norma import (
    NormaClassifierRule,
    NormaNoveltyRule,
    NormaRegressorRule,
    NormaRule,
)
from winnowkit._core.kernel.pegasos import PegasosRule
from winnowkit._core.kernel.perceptron import KernelPerceptronRule
from winnowkit._core.kernel.support import SupportSet
from winnowkit._core.kernel.vectors import VectorSet
from winnowkit._core.kernel.votes import VotedSet
from winnowkit._core.lesson import Lesson
from winnowkit._core.limits import (
    DEFAULT_MAX_BYTES,
    DEFAULT_MAX_CLASSES,
    DEFAULT_MAX_FEATURES,
    Limits,
)
from winnowkit._core.linear.balanced import BalancedRule
from winnowkit._core.linear.perceptron import PerceptronRule
from winnowkit._core.linear.table import WeightTable
from winnowkit._core.linear.winnow import WinnowRule
from winnowkit._core.model import Model
from winnowkit._core.rule import Rule
from winnowkit._core.simd.dispatch import SIMD, SIMD_AVAILABLE
from winnowkit._core.svm.machine import PairwiseSet, SvmRule
from winnowkit._core.svm.solver import Solver
from winnowkit._core.task.labels import Labelled
from winnowkit._core.task.multi_label import MultiLabel
from winnowkit._core.task.single_label import SingleLabel
from winnowkit._core.task.task import Task
from winnowkit._core.task.unlabelled import Novelty, Regression
from winnowkit._core.threads import run_together
from winnowkit._core.view import View
