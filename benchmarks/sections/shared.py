"""
Four processes share an `AdaptivePerceptron` of 1 million names, through the SQLite journal. Each
example has 30 of the names. They give feedback for 15 s, first at 10,000 examples a second in all
and then as fast as they can, and the rate counts the time until every one of them serves it all.
An example's lag runs from the return of `learn_one` until the last of the four serves it. Scoring
is timed through the `SharedModel` and through its snapshot, in alternating rounds.

Then workers that give feedback without pause are killed at random, with SIGKILL, and started
again. Each example has a name of its own, so the model shows which it learned, and in what order.
One learner that reads them in that order must have the same bits.
"""

import multiprocessing
import tempfile
import time
import timeit
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

import winnowkit
from benchmarks.report import format_seconds, markdown_table, verdict
from benchmarks.timing import best_times
from tests.shared.kills import kill_workers

_N_WORKERS, _N_NAMES, _NAMES_PER_EXAMPLE = 4, 1_000_000, 30
_SECONDS, _TARGET_RATE = 15, 10_000
_EXAMPLES_BETWEEN_LOOKS = 25


def run() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "large")
        winnowkit.SharedModel(folder, _large_learner()).close()
        header = ["Offered", "Examples a second", "Median lag", "Longest lag", "Target", "Met"]
        rows = [_feedback_row(folder, rate) for rate in (_TARGET_RATE, None)]
        yield markdown_table("Feedback", header, rows)

        header = ["Call", "Model", "SharedModel", "Snapshot", "Ratio", "Target", "Met"]
        rows = [*_scoring_rows(folder, "1 million names", _examples(0))]
        few = [{"a": 1.0, "b": float(label), "c": 0.5} for label in (0, 1)] * 1000
        small = winnowkit.AdaptivePerceptron().partial_fit(few, [0, 1] * 1000)
        winnowkit.SharedModel(Path(scratch, "small"), small).close()
        rows += _scoring_rows(Path(scratch, "small"), "3 names", few)
        yield markdown_table("Scoring", header, rows)

        outcome = kill_workers(Path(scratch, "killed"), n_kills=100)
        header = ["Kills", "Acknowledged", "Lost", "Doubled", "Same bits", "Met"]
        met = outcome.is_exact and not (outcome.n_lost or outcome.n_doubled)
        row = ["100", *(f"{n:,}" for n in outcome[:3]), verdict(outcome.is_exact), verdict(met)]
        yield markdown_table("SIGKILL", header, [row])


def _name(number: int) -> str:
    return f"feature_name_{number:07}"


def _large_learner() -> Any:
    learner = winnowkit.AdaptivePerceptron()
    for start in range(0, _N_NAMES, 100):
        learner.learn_one(dict.fromkeys(map(_name, range(start, start + 100)), 1.0), start % 200)
    return learner


def _examples(seed: int, n_examples: int = 10_000) -> list[dict[str, float]]:
    numbers = np.random.default_rng(seed).integers(_N_NAMES, size=(n_examples, _NAMES_PER_EXAMPLE))
    return [dict.fromkeys(map(_name, row), 1.0) for row in numbers.tolist()]


def _give_feedback(folder: Path, seed: int, rate: float | None, barrier: Any) -> Any:
    """Looks at the model: (time, examples served), and (time, examples acknowledged by all)."""
    examples, served, acknowledged = _examples(seed), [], []
    with winnowkit.SharedModel(folder) as model:
        model.sync(60)
        barrier.wait()
        start, before = time.monotonic(), model.n_seen_
        barrier.wait()
        for number in count():
            model.learn_one(examples[number % len(examples)], 100 * (number % 2))
            if number % _EXAMPLES_BETWEEN_LOOKS == 0:
                lag, n_served, now = model.lag_, model.n_seen_ - before, time.monotonic()
                served.append((now - start, n_served))
                if not served[1:] or served[-2][1] == n_served:  # or the two may not agree
                    acknowledged.append((now - start, n_served + lag))
                if now - start > _SECONDS:
                    break
                time.sleep(max(start + number / rate - now, 0) if rate else 0)
        barrier.wait()
        while model.lag_:
            served.append((time.monotonic() - start, model.n_seen_ - before))
            time.sleep(0.01)
        served.append((time.monotonic() - start, model.n_seen_ - before))
        barrier.wait()
    return np.array(served), np.array(acknowledged)


def _feedback_row(folder: Path, rate: int | None) -> list[str]:
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, context.Pool(_N_WORKERS) as pool:
        barrier, share = manager.Barrier(_N_WORKERS), rate and rate / _N_WORKERS
        jobs = [(folder, seed, share, barrier) for seed in range(_N_WORKERS)]
        served, acknowledged = zip(*pool.starmap(_give_feedback, jobs, chunksize=1), strict=True)
    times, counts = np.concatenate(acknowledged).T
    reached = [looks[np.searchsorted(looks[:, 1], counts), 0] for looks in served]
    lags = np.max(reached, axis=0) - times
    achieved = served[0][-1, 1] / max(looks[-1, 0] for looks in served)
    return [
        f"{rate:,}" if rate else "Unlimited",
        f"{achieved:,.0f}",
        format_seconds(np.median(lags)),
        format_seconds(lags.max()),
        "2 s" if rate else f"{_TARGET_RATE:,} a second",
        verdict(lags.max() <= 2 if rate else achieved >= _TARGET_RATE),
    ]


def _scoring_rows(folder: Path, size: str, examples: list[Any]) -> Iterator[list[str]]:
    with winnowkit.SharedModel(folder) as model:
        model.sync(60)
        for method in ("predict_one", "predict_proba_one"):
            # The method is looked up for each call, as it is in a service.
            loop = f"for x in examples: scorer.{method}(x)"
            timers = [
                partial(timeit.Timer(loop, globals={"scorer": s, "examples": examples}).timeit, 1)
                for s in (model, model.snapshot())
            ]
            ours, plain = (best / len(examples) for best in best_times(timers).values())
            times = format_seconds(ours), format_seconds(plain), f"{ours / plain:.2f}x"
            yield [f"`{method}`", size, *times, "1.3x", verdict(ours <= 1.3 * plain)]
