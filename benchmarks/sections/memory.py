"""
Peak memory during a call, as `tracemalloc` sees it: everything from Python's and NumPy's
allocators, but not from a bare `malloc`. A batch call may use a fifth of its input's size, which
leaves room for labels and the order of the rows but not for a copy of the values or indices. A run
of one-example calls on a model that has stopped growing may use less than one example takes.
"""

import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from benchmarks.contenders import LINEAR_LEARNERS, sklearn_perceptron
from benchmarks.data import size_in_bytes
from benchmarks.report import format_bytes, markdown_table, verdict
from benchmarks.workloads import as_dicts, dense_problem, sparse_problem

_LEARNER_NAMES = [learner.__name__ for learner in LINEAR_LEARNERS]
_ONE_EXAMPLE_LIMIT = 256


def run() -> Iterator[str]:
    header = ("Work", "Input", *_LEARNER_NAMES, "scikit-learn", "Target", "Met")
    yield markdown_table("Batches of 100,000 rows", header, _batch_rows())
    header = ("Work", *_LEARNER_NAMES, "Target", "Met")
    yield markdown_table("Runs of 5,000 single examples", header, _one_example_rows())


def _batch_rows() -> Iterator[Sequence[str]]:
    for form, (X, y) in {
        "float64": dense_problem(100_000, 100),
        "float32": dense_problem(100_000, 100, dtype=np.float32),
        "CSR": sparse_problem(100_000, 10_000, 50),
    }.items():
        size = size_in_bytes(X)
        models = [*(learner(max_iter=1) for learner in LINEAR_LEARNERS), sklearn_perceptron(1)]
        for method, arguments in [("fit", (X, y)), ("predict", (X,))]:
            peaks = [_peak_bytes(getattr(model, method), *arguments) for model in models]
            work = (f"{method}, {form}", format_bytes(size))
            yield *work, *map(format_bytes, peaks), *_judge(peaks[:-1], size // 5)


def _one_example_rows() -> Iterator[Sequence[str]]:
    X, y = dense_problem(5000, 100)
    labels = y.tolist()
    for form, examples in {
        "float64": list(X),
        "float32": list(X.astype(np.float32)),
        "dict": as_dicts(X),
    }.items():
        models = [learner() for learner in LINEAR_LEARNERS]
        for method, columns in [("learn_one", (examples, labels)), ("predict_one", (examples,))]:
            run_of_calls = list(zip(*columns, strict=True))
            peaks = [
                _peak_bytes(_call_each, getattr(model, method), run_of_calls) for model in models
            ]
            yield f"{method}, {form}", *map(format_bytes, peaks), *_judge(peaks, _ONE_EXAMPLE_LIMIT)


def _call_each(function: Callable[..., object], run_of_calls: list[tuple[Any, ...]]) -> None:
    for arguments in run_of_calls:
        function(*arguments)


def _peak_bytes(function: Callable[..., object], *arguments: Any) -> int:
    function(*arguments)  # Imports and the model's growth happen here, untraced.
    tracemalloc.start()
    try:
        function(*arguments)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def _judge(peaks: Sequence[int], limit: int) -> tuple[str, str]:
    return f"at most {format_bytes(limit)}", verdict(max(peaks) <= limit)
