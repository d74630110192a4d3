"""
Time of one batch `predict` beside scikit-learn's `Perceptron`, after one pass of training on both
sides. Both check their input. scikit-learn scores float32 data with float32 weights; ours are
always float64.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks.contenders import compare_predict
from benchmarks.data import chosen, data_directory, load
from benchmarks.report import skipped_for_lack_of_data, speed_table
from benchmarks.timing import Comparison
from benchmarks.workloads import dense_problem, sparse_problem

_DENSE_TARGET = 2
_SPARSE_TARGET = 1.5
_TRAINING_ROWS = 10_000


def run() -> Iterator[str]:
    yield speed_table("Dense, 100,000 x 100", _dense())
    yield speed_table("Sparse, 100,000 x 100,000 with 50 entries a row", _sparse())
    if data_directory() is None:
        yield skipped_for_lack_of_data("MNIST, 20news and a9a")
    else:
        yield speed_table("Test parts of real data", _real())


def _dense() -> Iterator[Comparison]:
    for n_classes in (2, 10):
        for dtype in (np.float64, np.float32):
            X, y = dense_problem(_TRAINING_ROWS + 100_000, 100, n_classes=n_classes, dtype=dtype)
            yield from _generated(f"{dtype.__name__}, {n_classes} classes", X, y, _DENSE_TARGET)


def _sparse() -> Iterator[Comparison]:
    for n_classes in (2, 10):
        X, y = sparse_problem(_TRAINING_ROWS + 100_000, 100_000, 50, n_classes=n_classes)
        yield from _generated(f"{n_classes} classes", X, y, _SPARSE_TARGET)


def _generated(work: str, X: Any, y: Any, target: float) -> list[Comparison]:
    train, test = slice(_TRAINING_ROWS), slice(_TRAINING_ROWS, None)
    return compare_predict(work, X[train], y[train], [X[test]], target=target)


def _real() -> Iterator[Comparison]:
    for name, work, target in [
        ("mnist", "MNIST: dense float32, 10 classes", _DENSE_TARGET),
        ("20news", "20news: sparse, 20 classes", _SPARSE_TARGET),
        ("a9a", "a9a: sparse, 2 classes", _SPARSE_TARGET),
    ]:
        if chosen(name):
            X, y, X_test, _ = load(name)
            yield from compare_predict(work, X, y, [X_test], target=target)
