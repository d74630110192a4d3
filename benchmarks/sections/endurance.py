"""
Ten million examples of 10 float32 features go through each learner with a budget of 100, in batches
of 10,000. Every tenth of the stream is the same million examples, so each is the same work, and
its time is that of its best batch. To pass, the last tenth may take 1.2 times as long as the first;
after the first, the pickled model may grow by 1% and the process by 1 MB; and the coefficients must
be finite after every tenth.
"""

import pickle
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from benchmarks import resident
from benchmarks.budgeted import BUDGETED_LEARNERS
from benchmarks.report import format_bytes, markdown_table, verdict
from benchmarks.timing import time_calls
from benchmarks.workloads import dense_problem

_BUDGET = 100
_ROWS_PER_TENTH = 1_000_000
_BATCH_ROWS = 10_000


class _Tenth(NamedTuple):
    """The time per example in a tenth of the stream, and the state after it."""

    seconds: float
    resident_bytes: int
    pickled_bytes: int
    n_vectors: int
    largest_coefficient: float


def run() -> Iterator[str]:
    problem = dense_problem(_ROWS_PER_TENTH, 10, dtype=np.float32)
    batches, labels = (np.split(part, _ROWS_PER_TENTH // _BATCH_ROWS) for part in problem)
    results = {}
    for name, make in BUDGETED_LEARNERS.items():
        model = make(budget=_BUDGET)
        results[name] = [_learn_tenth(model, batches, labels) for _ in range(10)]
    header = ["Learner", *map(str, range(1, 11)), "Met"]
    rows = map(_time_row, results, results.values())
    yield markdown_table("Nanoseconds per example, by tenth", header, rows)
    header = ["Learner", "Vectors", "Pickled", "Process growth", "Largest coefficient", "Met"]
    rows = map(_state_row, results, results.values())
    yield markdown_table("From the first tenth to the last", header, rows)


def _learn_tenth(model: Any, batches: Sequence[Any], labels: Sequence[Any]) -> _Tenth:
    seconds = [
        time_calls(model.partial_fit, [X], [y]) for X, y in zip(batches, labels, strict=True)
    ]
    return _Tenth(
        min(seconds) / _BATCH_ROWS,
        resident.resident_bytes(),
        len(pickle.dumps(model)),
        len(model.support_),
        np.abs(np.append(model.dual_coef_, model.intercept_)).max(),
    )


def _time_row(name: str, tenths: Sequence[_Tenth]) -> Sequence[str]:
    times = [f"{tenth.seconds * 1e9:,.0f}" for tenth in tenths]
    return name, *times, verdict(tenths[-1].seconds <= 1.2 * tenths[0].seconds)


def _state_row(name: str, tenths: Sequence[_Tenth]) -> Sequence[str]:
    first, most = tenths[0], _Tenth(*np.max(tenths, axis=0))  # NumPy's maximum keeps a NaN.
    growth = int(most.resident_bytes - first.resident_bytes)
    is_flat = growth <= 1e6 and most.pickled_bytes <= 1.01 * first.pickled_bytes
    return (
        name,
        f"{most.n_vectors:.0f}",
        f"{format_bytes(first.pickled_bytes)} to {format_bytes(tenths[-1].pickled_bytes)}",
        format_bytes(growth),
        f"{most.largest_coefficient:.3g}",
        verdict(is_flat and most.n_vectors <= _BUDGET and np.isfinite(most.largest_coefficient)),
    )
