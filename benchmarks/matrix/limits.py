"""The least time in which this machine could do some work."""

import functools
from typing import Any

import numpy as np

from benchmarks.timing import best_times, calls

_MATRIX_SIDE = 1536
_SMALLEST_READ = 2**17  # below this, the time of the call would hide that of the reading


def least_seconds(n_bytes: int, n_products: float = 0, dtype: Any = np.float64) -> float:
    """For reading these bytes once, and for these multiplications and additions."""
    reading = n_bytes / bytes_per_second(n_bytes) if n_bytes >= _SMALLEST_READ else 0
    return max(reading, n_products / rate(dtype))


@functools.cache
def bytes_per_second(n_bytes: int) -> float:
    """From whichever cache holds this much, by the fastest of three library routines."""
    values = np.ones(n_bytes // 8)
    readers = [
        calls(values.dot, [values] * 3),
        calls(np.ndarray.max, [values] * 3),
        calls(values.tobytes().find, [b"x"] * 3),
    ]
    return n_bytes / min(best_times(readers, seconds=0.02).values())


@functools.cache
def rate(dtype: Any) -> float:
    """BLAS's products a second, in a large matrix multiplication."""
    matrix = np.ones((_MATRIX_SIDE, _MATRIX_SIDE), dtype)
    multiply = calls(functools.partial(np.matmul, matrix, out=matrix.copy()), [matrix.copy()])
    return _MATRIX_SIDE**3 / best_times([multiply])[multiply]
