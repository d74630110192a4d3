"""
Time of `fit` beside scikit-learn's `Perceptron`, which makes the same number of passes and has its
stopping test turned off. Both sides check their input. All five learners face that same peer,
though it neither averages nor normalises.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks.contenders import compare_fit
from benchmarks.data import chosen, data_directory, load
from benchmarks.report import skipped_for_lack_of_data, speed_table
from benchmarks.workloads import dense_problem, sparse_problem

_PASSES = 3


def run() -> Iterator[str]:
    for dtype in (np.float64, np.float32):
        title = f"Dense {dtype.__name__}, 100,000 x 100, 2 classes"
        yield _table(title, *dense_problem(100_000, 100, dtype=dtype), target=4)
    title = "Sparse, 100,000 x 100,000 with 50 entries a row, 2 classes"
    yield _table(title, *sparse_problem(100_000, 100_000, 50), target=2)
    if data_directory() is None:
        yield skipped_for_lack_of_data("MNIST, 20news and a9a")
    for name, title, target in [
        ("mnist", "MNIST: dense float32, 10 classes", 4),
        ("20news", "20news: sparse, 20 classes", 4),
        ("a9a", "a9a: sparse, 2 classes", 2),
    ]:
        if chosen(name):
            yield _table(title, *load(name)[:2], target=target)


def _table(title: str, X: Any, y: Any, *, target: float) -> str:
    rows = [
        row
        for work, shuffle in [("fit in order", False), ("fit shuffled", True)]
        for row in compare_fit(work, X, y, passes=_PASSES, shuffle=shuffle, target=target)
    ]
    return speed_table(title, rows)
