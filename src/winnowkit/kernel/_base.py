"""What the kernel learners share."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any, ClassVar, TypeAlias, cast

import numpy as np

from winnowkit._core import SupportSet, VectorSet, View
from winnowkit._learner import Learner, read_only
from winnowkit._types import Array, Floats

Kernel: TypeAlias = str | Callable[[Array, Array], Any]

KERNEL_PARAMETERS = ("kernel", "gamma", "degree", "coef0")
MOST_CELLS_PER_VALUE = 32
ALWAYS_DENSE_WIDTH = 256


class SupportVectorModel(Learner):
    """A learner that scores by kernel values between an example and the vectors it has kept."""

    @property
    def support_vectors_(self) -> Any:
        """A copy of the stored vectors, oldest first.

        It is a SciPy CSR array if they are wide and mostly zero, and SciPy is installed.
        """
        with View(self._trained) as view:
            parts = cast(SupportSet, view.scorer).support_vectors()
            shape = len(parts["vector_origins"]), view.scorer.n_features
        values = parts["vectors"]
        if values.ndim == 2:
            return read_only(values)
        indices, starts = parts["vector_indices"], parts["vector_starts"]
        is_sparse = shape[1] > ALWAYS_DENSE_WIDTH and (
            shape[0] * shape[1] > MOST_CELLS_PER_VALUE * len(values)
        )
        if is_sparse and find_spec("scipy"):
            from scipy.sparse import csr_array

            return csr_array((values, indices, starts), shape)
        matrix = np.zeros(shape, values.dtype)
        matrix[np.repeat(np.arange(shape[0]), np.diff(starts)), indices] = values
        return read_only(matrix)

    @property
    def support_(self) -> Array:
        """Each stored vector's row in the batch that was given to `fit`; -1 if from a stream."""
        with View(self._trained) as view:
            return read_only(cast(SupportSet, view.scorer).origins())

    @property
    def dual_coef_(self) -> Floats:
        """Each stored vector's coefficient: a row for each class, or one that two classes share."""
        return self._coefficients()[0]

    @property
    def intercept_(self) -> Floats:
        """The intercepts, one for each row of `dual_coef_`."""
        return self._coefficients()[1]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if getattr(self, "precomputed", False) or getattr(self, "kernel", None) == "precomputed":
            tags.input_tags.pairwise = True
        return tags


class KernelLearner(SupportVectorModel):
    """A learner whose kernel is the user's choice."""

    kernel: Kernel = "rbf"
    gamma: float | str = "scale"
    degree: int = 3
    coef0: float = 1.0

    _fixed_once_trained: ClassVar[tuple[str, ...]] = KERNEL_PARAMETERS

    @property
    def gamma_(self) -> float:
        """The gamma in use, which is what ``gamma="scale"`` has come to."""
        with View(self._trained) as view:
            return cast(SupportSet, view.scorer).gamma

    def _kernel(self, *, normalized: bool = False) -> tuple[VectorSet, bool]:
        """The first two arguments of a kernel rule."""
        gamma = 1.0 if isinstance(self.gamma, str) else self.gamma
        vectors = VectorSet(self.kernel, gamma, self.degree, self.coef0, normalized)
        return vectors, isinstance(self.gamma, str)
