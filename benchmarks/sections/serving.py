"""
A model in a service. Latencies are of single `predict_one` calls, one every 0.2 ms, while another
thread does the named work on the same model. Log loss is on the test part; scikit-learn's
calibration wraps the same learner, either averaging five models (its default) or keeping one.
"""

import contextlib
import itertools
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import winnowkit
from benchmarks import resident
from benchmarks.data import chosen, load
from benchmarks.report import (
    format_bytes,
    format_seconds,
    markdown_table,
    skipped_for_lack_of_data,
    speed_table,
    verdict,
)
from benchmarks.timing import Peer, calls, compare
from benchmarks.workloads import as_dicts, dense_problem, sparse_problem

_N_CALLS = 5000
_MOST_P99 = 2e-3


def run() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        yield _contention(Path(folder) / "model.npz")
        yield _loading(Path(folder) / "model.npz")
    yield _snapshot_threads()
    yield _interruptions()
    yield _leaks()
    yield from _log_loss()


def _contention(path: Path) -> str:
    X, y = dense_problem(50_000, 100, dtype=np.float32)
    linear = winnowkit.AveragedPerceptron().partial_fit(X, y)
    kernel = winnowkit.NormaClassifier(budget=1000).partial_fit(X[:5000], y[:5000])
    sparse, labels = sparse_problem(20_000, 500_000, 30)
    dicts = as_dicts(sparse)
    named = winnowkit.AveragedPerceptron().partial_fit(dicts, labels)
    fresh = itertools.count()

    def grow() -> None:
        named.partial_fit([[f"new{next(fresh)}"] for _ in range(2000)], labels[:2000])

    trials: dict[str, tuple[Any, Sequence[Any], Callable[[], object]]] = {
        "linear `partial_fit`": (linear, list(X), lambda: linear.partial_fit(X, y)),
        "kernel `partial_fit`": (kernel, list(X), lambda: kernel.partial_fit(X, y)),
        "`save`, 350,000 names": (named, dicts, lambda: named.save(path)),
        "a growing vocabulary": (named, dicts, grow),
    }
    rows = []
    for name, (model, examples, work) in trials.items():
        points = np.quantile(_latencies(model, examples, work), [0.5, 0.99, 0.999])
        rows.append((name, *map(format_seconds, points), verdict(points[1] < _MOST_P99)))
    header = ("Beside", "Median", "p99", "p99.9", "p99 under 2 ms")
    return markdown_table("Scoring beside other work", header, rows)


def _latencies(model: Any, examples: Sequence[Any], work: Callable[[], object]) -> list[float]:
    stop = threading.Event()

    def keep_working() -> None:
        while not stop.is_set():
            work()

    worker = threading.Thread(target=keep_working)
    worker.start()
    latencies = []
    try:
        for x in examples[:_N_CALLS]:
            start = time.perf_counter()
            model.predict_one(x)
            latencies.append(time.perf_counter() - start)
            time.sleep(2e-4)
    finally:
        stop.set()
        worker.join()
    return latencies


def _loading(path: Path) -> str:
    def load_arrays(file: Path) -> object:
        with np.load(file) as arrays:
            return [arrays[name] for name in arrays.files]

    rng = np.random.default_rng(0)
    wide = rng.standard_normal((32_000, 784), np.float32)
    models = {
        "linear": lambda: winnowkit.AveragedPerceptron(max_iter=1).fit(
            *sparse_problem(20_000, 320_000, 50, n_classes=20)
        ),
        # Rows this far apart all score zero, so every one is kept.
        "kernel": lambda: winnowkit.KernelPerceptron(gamma=1.0, max_iter=1).fit(
            wide, rng.integers(2, size=len(wide))
        ),
    }
    comparisons = []
    for name, make in models.items():
        make().save(path)
        comparisons += compare(
            f"load {format_bytes(path.stat().st_size)}",
            {name: calls(winnowkit.load, [path])},
            Peer("np.load", calls(load_arrays, [path]), 0.5),
        )
    return speed_table("Loading", comparisons)


def _snapshot_threads() -> str:
    if getattr(sys, "_is_gil_enabled", lambda: True)():
        return "Skipped threads on a snapshot: it needs free-threaded Python."
    X, y = dense_problem(5000, 100, dtype=np.float32)
    learners = {
        "AveragedPerceptron": (winnowkit.AveragedPerceptron(), 200),
        "NormaClassifier, 1,000 vectors": (winnowkit.NormaClassifier(budget=1000), 10),
    }
    comparisons = []
    for name, (learner, n_rounds) in learners.items():
        snapshot = learner.partial_fit(X, y).snapshot()
        one, two = (_throughput(snapshot, X, n_rounds, n_threads) for n_threads in (1, 2))
        comparisons += compare(
            "predict_one, two threads", {name: two}, Peer("one thread", one, 1.7)
        )
    return speed_table("Threads on a snapshot", comparisons)


def _throughput(snapshot: Any, X: Any, n_rounds: int, n_threads: int) -> Callable[[], float]:
    def score() -> None:
        rows, predict_one = list(X.copy()), snapshot.predict_one
        for _ in range(n_rounds):
            for x in rows:
                predict_one(x)

    def timer() -> float:
        threads = [threading.Thread(target=score) for _ in range(n_threads)]
        start = time.perf_counter()
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        return (time.perf_counter() - start) / (n_threads * n_rounds * len(X))

    return timer


def _interruptions() -> str:
    X, y = dense_problem(60_000, 300)
    trained = winnowkit.KernelPerceptron(max_iter=1).fit(X[:20_000], y[:20_000])
    calls_to_stop = {
        "`Perceptron.fit`": lambda: winnowkit.Perceptron(max_iter=10**6).fit(X, y),
        "`VotedPerceptron.partial_fit`": lambda: winnowkit.VotedPerceptron().partial_fit(X, y),
        "`SVC.fit`": lambda: winnowkit.SVC().fit(X, y),
        "`SVC.fit`, two threads": lambda: winnowkit.SVC(n_jobs=2).fit(X, y),
        "kernel `predict`": lambda: trained.predict(X),
        "`compress`": lambda: trained.compress(200),
    }
    rows = []
    for name, call in calls_to_stop.items():
        worst = max(_seconds_to_stop(call, delay) for delay in (0.05, 0.2, 0.45, 0.9))
        rows.append((name, format_seconds(worst), verdict(worst < 0.2)))
    return markdown_table("Ctrl-C", ("Call", "Worst of four", "Within 0.2 s"), rows)


def _seconds_to_stop(call: Callable[[], object], delay: float) -> float:
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    start = time.perf_counter()
    with contextlib.suppress(KeyboardInterrupt):
        signal.setitimer(signal.ITIMER_REAL, delay)
        while True:
            call()
    return time.perf_counter() - start - delay


def _leaks() -> str:
    model = winnowkit.AveragedPerceptron(features=winnowkit.Features(text=["t"]), probability=True)
    good, bad = {"n": 1.5, "c": "x", "t": "a b"}, {"new": 1, "n": float("inf")}

    def make_calls(n_rounds: int) -> int:
        for step in range(n_rounds):
            model.learn_one(good, step % 3)
            for score in (model.predict_one, model.decision_one, model.predict_proba_one):
                score(good)
                with contextlib.suppress(ValueError):
                    score(bad)
            model.explain_one({"unseen": 2.0})
            for x, label in ((bad, 0), (good, "text")):
                with contextlib.suppress(ValueError):
                    model.learn_one(x, label)
        return resident.reset_peak()

    before = make_calls(10_000)
    growth = max(make_calls(1_000_000) - before, 0)
    rows = [("10,000,000, half of them refused", format_bytes(growth), verdict(growth < 1e6))]
    return markdown_table("Memory over many calls", ("Calls", "Growth", "None"), rows)


def _log_loss() -> Iterator[str]:
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.metrics import log_loss

    learners = [
        winnowkit.AveragedPerceptron,
        winnowkit.BalancedWinnow,
        winnowkit.Perceptron,
        winnowkit.Winnow2,
        winnowkit.BudgetSVC,
    ]
    rows = []
    for name, learner in itertools.product(chosen("a9a", "letter"), learners):
        X, y, X_test, y_test = load(name)
        models = [
            learner(probability=True),
            CalibratedClassifierCV(learner()),
            CalibratedClassifierCV(learner(), ensemble=False),
        ]
        losses = [log_loss(y_test, model.fit(X, y).predict_proba(X_test)) for model in models]
        figures = [f"{loss:.3f}" for loss in losses]
        rows.append(
            (name, learner.__name__, *figures, verdict(losses[0] <= 1.03 * min(losses[1:])))
        )
    header = ("Data", "Learner", "Ours", "Five models", "One model", "Within 3% of the better")
    yield markdown_table("Log loss", header, rows) if rows else skipped_for_lack_of_data("log loss")
