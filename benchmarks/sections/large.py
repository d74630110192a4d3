"""
An `AdaptivePerceptron` of two classes and 5 million names of 20 characters, learned 25 at a time.
Memory is the growth of the process's private pages. Files are in the page cache. A pause is the
longest time between two `predict_one` calls of a thread that does nothing else. It needs Linux.
"""

import gc
import json
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np

import winnowkit
from benchmarks import resident
from benchmarks.report import format_bytes, format_seconds, markdown_table, verdict
from benchmarks.timing import best_times, calls
from benchmarks.workloads import as_dicts, dense_problem

_NAMES, _PER_EXAMPLE = 5_000_000, 25
_HEADER = ("", "Measured", "At most", "Met")
_MOST_PAUSE = 0.02


def run() -> Iterator[str]:
    yield markdown_table("Small models", _HEADER, _small_models())
    yield markdown_table("One example, two classes, as a ratio of times", _HEADER, _one_example())
    with tempfile.TemporaryDirectory() as folder:
        yield markdown_table("5 million names", _HEADER, _large_model(Path(folder)))


def _row(work: str, value: float, most: float, shown: Callable[[Any], str]) -> Sequence[str]:
    return work, shown(value), shown(most), verdict(value <= most)


def _names(numbers: Any) -> list[str]:
    return [f"user.id={7919 * number:012}" for number in numbers]


def _with_memory(make: Callable[[], Any]) -> tuple[Any, int]:
    resident.reset_peak()
    before = resident.private_bytes()
    return make(), resident.private_bytes() - before


def _seconds(call: Callable[..., object], *arguments: Any) -> float:
    start = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - start


def _small_models() -> Iterator[Sequence[str]]:
    X, y = as_dicts(np.eye(3) + 1), [0, 1, 1]
    for kind in (winnowkit.Perceptron, winnowkit.AveragedPerceptron, winnowkit.AdaptivePerceptron):
        models, size = _with_memory(
            lambda kind=kind: [kind().partial_fit(X, y) for _ in range(5000)]
        )
        work = f"`{kind.__name__}` of three names, whose `n_bytes_` is {models[0].n_bytes_:,}"
        yield _row(work, size // len(models), 8192, format_bytes)


def _one_example() -> Iterator[Sequence[str]]:
    X, y = dense_problem(2000, 100)
    for form, examples in {"array": list(X), "dict": as_dicts(X)}.items():
        model = winnowkit.AdaptivePerceptron().partial_fit(examples, y)
        methods = model.predict_one, model.predict_proba_one
        plain, proba = best_times([calls(method, examples) for method in methods]).values()
        work = f"`predict_proba_one` to `predict_one`, 100 features, {form}"
        yield _row(work, proba / plain, 2, "{:.2f}".format)
    X, y = dense_problem(4000, 100)
    kernel = winnowkit.NormaClassifier(budget=1000).partial_fit(X, y)
    snapshots = kernel.snapshot(), kernel.snapshot("float32")
    wide, narrow = best_times([calls(one.predict_one, list(X[:500])) for one in snapshots]).values()
    yield _row("float32 to float64, 1,000 vectors of 100", narrow / wide, 1 / 1.7, "{:.2f}".format)


def _large_model(folder: Path) -> Iterator[Sequence[str]]:
    model, path = winnowkit.AdaptivePerceptron(), folder / "snapshot.npz"

    def learn() -> float:
        starts = range(0, _NAMES, _PER_EXAMPLE)
        rows = ((_names(range(start, start + _PER_EXAMPLE)), start % 2) for start in starts)
        return max(_seconds(model.learn_one, x, label) for x, label in rows)

    longest, size = _with_memory(learn)
    yield _row("Bytes for each name, live", size / _NAMES, 100, "{:.0f}".format)
    yield _row("The longest `learn_one`", longest, _MOST_PAUSE, format_seconds)
    model.snapshot().save(path)
    snapshot, size = _with_memory(lambda: winnowkit.load(path))
    yield _row("Bytes for each name, in a snapshot", size / _NAMES, 56, "{:.0f}".format)
    for mmap, most in ((True, 0.125), (False, 0.25)):
        seconds = np.median([_seconds(winnowkit.load, path, mmap) for _ in range(5)])
        yield _row(f"Opening it, mmap={mmap}", seconds, most, format_seconds)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        yield _row("A worker's memory", pool.submit(_work, path).result(), 10**7, format_bytes)
    seconds = np.mean([_seconds(snapshot.predict_one, json.loads(line)) for line in _requests()])
    yield _row("Scoring 30 names, fresh from JSON", seconds, 3.07e-6, format_seconds)

    rows = [_names(range(start, start + 30)) for start in range(_NAMES, _NAMES + 1_500_000, 30)]
    gc.freeze()  # Python's own collections of those rows are no part of the work
    trials: dict[str, Callable[[], object]] = {
        "`load`": lambda: winnowkit.load(path),
        "`snapshot`": model.snapshot,
        "`save`": lambda: model.save(folder / "live.npz"),
        "a `partial_fit` of new names": lambda: model.partial_fit(rows, [1] * len(rows)),
        "`prune`": lambda: model.prune(_NAMES // 2),
    }
    for work, trial in trials.items():
        yield _row(f"Pause beside {work}", _pause(model, trial), _MOST_PAUSE, format_seconds)
    gc.unfreeze()


def _requests() -> list[str]:
    numbers = np.random.default_rng(0).integers(_NAMES, size=(5000, 30)).tolist()
    return [json.dumps(dict.fromkeys(_names(row), 1.0)) for row in numbers]


def _work(path: Path) -> int:
    """What opening the file and scoring from it add to a process."""
    requests = _requests()

    def serve() -> Any:
        snapshot = winnowkit.load(path, mmap=True)
        for line in requests:
            snapshot.predict_proba_one(json.loads(line))
        return snapshot

    return _with_memory(serve)[1]


def _pause(model: Any, work: Callable[[], object]) -> float:
    x, longest = _names([1]), 0.0
    worker = threading.Thread(target=work)
    last = time.perf_counter()
    worker.start()
    while worker.is_alive():
        model.predict_one(x)
        now = time.perf_counter()
        longest, last = max(longest, now - last), now
    return longest
