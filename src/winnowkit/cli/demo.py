"""``winnowkit demo``: the learners on a generated stream of mostly irrelevant features."""

from __future__ import annotations

import argparse
import math
import time
from collections.abc import Callable, Sequence
from typing import Any

from numpy.typing import NDArray

from winnowkit import AveragedPerceptron, BalancedWinnow, Perceptron, Winnow1, Winnow2, show_config
from winnowkit.datasets import make_disjunction

_N_FEATURES = 2000
_N_RELEVANT = 5
_N_STREAMED = 20_000
_N_HELD_OUT = 2000
_N_TIMED = 200

_ALPHA = 2.0
_THRESHOLD = _N_FEATURES / 2

_TABLE_ROW = "{:<18}  {:>8}  {:>5}  {:>8}  {:>11}"


def register(subparsers: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    """Add the subcommand to the command line."""
    summary = "learn from a generated stream and print mistakes, accuracy and latency"
    parser = subparsers.add_parser("demo", help=summary, description=f"{summary.capitalize()}.")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    """Train every learner on the same stream and print a line for each."""
    X, y = make_disjunction(_N_STREAMED + _N_HELD_OUT, _N_FEATURES, n_relevant=_N_RELEVANT)
    X_stream, y_stream = X[:_N_STREAMED], y[:_N_STREAMED]
    X_held_out, y_held_out = X[_N_STREAMED:], y[_N_STREAMED:]
    winnow1_bound, winnow2_bound = _winnow_bounds(_N_FEATURES, _N_RELEVANT, _ALPHA, _THRESHOLD)
    learners = [
        (Winnow1(alpha=_ALPHA, threshold=_THRESHOLD, classes=[0, 1]), winnow1_bound),
        (Winnow2(alpha=_ALPHA, threshold=_THRESHOLD, classes=[0, 1]), winnow2_bound),
        (BalancedWinnow(classes=[0, 1]), None),
        (Perceptron(classes=[0, 1]), None),
        (AveragedPerceptron(classes=[0, 1]), None),
    ]

    config = show_config()
    print(f"winnowkit {config['version']}, SIMD: {config['simd']}\n")
    print(f"One pass over {_N_STREAMED:,} examples with {_N_FEATURES:,} Boolean features.")
    print(f"The label is the OR of {_N_RELEVANT} features; the rest are irrelevant.\n")
    print(_TABLE_ROW.format("learner", "mistakes", "bound", "accuracy", "predict_one"))
    for learner, bound in learners:
        learner.partial_fit(X_stream, y_stream)
        accuracy = learner.score(X_held_out, y_held_out)
        latency = _seconds_per_call(learner.predict_one, list(X_held_out[:_N_TIMED]))
        print(
            _TABLE_ROW.format(
                type(learner).__name__,
                f"{learner.n_mistakes_:,}",
                bound or "-",
                f"{accuracy:.1%}",
                f"{latency * 1e6:.2f} us",
            )
        )
    print("\nmistakes: wrong predictions on the stream, each made before seeing the label")
    print("bound:    the most mistakes possible on any such stream (Littlestone 1988)")
    print(f"accuracy: on {_N_HELD_OUT:,} held-out examples")
    return 0


def _winnow_bounds(n: int, k: int, alpha: float, threshold: float) -> tuple[int, int]:
    """Return the mistake bounds of Winnow1 and Winnow2 on a disjunction of k of n variables."""
    promotions = k * (math.log(threshold, alpha) + 1)
    winnow1 = alpha * promotions + n / threshold
    winnow2 = (alpha + 1) * promotions + alpha * n / ((alpha - 1) * threshold)
    return math.floor(winnow1), math.floor(winnow2)


def _seconds_per_call(
    predict_one: Callable[[NDArray[Any]], object], examples: Sequence[NDArray[Any]]
) -> float:
    """Take the best of a few runs, since other processes can only add time."""
    best = math.inf
    for _ in range(5):
        start = time.perf_counter()
        for example in examples:
            predict_one(example)
        best = min(best, time.perf_counter() - start)
    return best / len(examples)
