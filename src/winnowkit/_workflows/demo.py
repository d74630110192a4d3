"""The demo's two experiments on generated streams."""

import math
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from winnowkit import (
    AdaptivePerceptron,
    AveragedPerceptron,
    BalancedWinnow,
    Forgetron,
    KernelPerceptron,
    NormaClassifier,
    Perceptron,
    Winnow1,
    Winnow2,
)
from winnowkit._utils.types import Array
from winnowkit.datasets import make_disjunction, make_drifting

N_FEATURES, N_RELEVANT = 2000, 5
N_STREAMED, N_HELD_OUT = 20_000, 2000
N_CONCEPTS, N_PER_CONCEPT = 4, 5000
BUDGET = 200

_ALPHA, _THRESHOLD = 2.0, N_FEATURES / 2
_N_TIMED = 200


def irrelevant_features() -> Iterator[tuple[str, int, int | None, float, float]]:
    """Each learner's name, mistakes, mistake bound, held-out accuracy and latency."""
    X, y = make_disjunction(N_STREAMED + N_HELD_OUT, N_FEATURES, n_relevant=N_RELEVANT)
    X_stream, y_stream = X[:N_STREAMED], y[:N_STREAMED]
    X_held_out, y_held_out = X[N_STREAMED:], y[N_STREAMED:]
    winnow1_bound, winnow2_bound = _winnow_bounds(N_FEATURES, N_RELEVANT, _ALPHA, _THRESHOLD)
    learners: list[tuple[Any, int | None]] = [
        (Winnow1(alpha=_ALPHA, threshold=_THRESHOLD, classes=[0, 1]), winnow1_bound),
        (Winnow2(alpha=_ALPHA, threshold=_THRESHOLD, classes=[0, 1]), winnow2_bound),
        (BalancedWinnow(classes=[0, 1]), None),
        (Perceptron(classes=[0, 1]), None),
        (AveragedPerceptron(classes=[0, 1]), None),
        (AdaptivePerceptron(classes=[0, 1]), None),
    ]
    for learner, bound in learners:
        accuracy = learner.partial_fit(X_stream, y_stream).score(X_held_out, y_held_out)
        seconds = _latency(learner.predict_one, X_held_out)
        yield type(learner).__name__, learner.n_mistakes_, bound, accuracy, seconds


def drift() -> Iterator[tuple[str, Array, int | None, float]]:
    """Each learner's name, accuracy on each concept, number of vectors and latency."""
    X, y = make_drifting(N_CONCEPTS * N_PER_CONCEPT, concept="nonlinear", n_drifts=N_CONCEPTS - 1)
    parts = list(zip(np.split(X, N_CONCEPTS), np.split(y, N_CONCEPTS), strict=True))
    learners: list[Perceptron | KernelPerceptron | Forgetron | NormaClassifier] = [
        Perceptron(),
        KernelPerceptron(),
        Forgetron(budget=BUDGET),
        NormaClassifier(budget=BUDGET),
    ]
    for learner in learners:
        mistakes = np.diff([learner.partial_fit(*part).n_mistakes_ for part in parts], prepend=0)
        n_vectors = len(learner.support_) if hasattr(learner, "support_") else None
        seconds = _latency(learner.predict_one, X)
        yield type(learner).__name__, 1 - mistakes / N_PER_CONCEPT, n_vectors, seconds


def _winnow_bounds(n: int, k: int, alpha: float, threshold: float) -> tuple[int, int]:
    """Return the mistake bounds of Winnow1 and Winnow2 on a disjunction of k of n variables."""
    promotions = k * (math.log(threshold, alpha) + 1)
    winnow1 = alpha * promotions + n / threshold
    winnow2 = (alpha + 1) * promotions + alpha * n / ((alpha - 1) * threshold)
    return math.floor(winnow1), math.floor(winnow2)


def _latency(predict_one: Callable[[Array], object], X: Array) -> float:
    """Seconds for one call: the best of a few trials, since other processes can only add time."""
    examples = list(X[:_N_TIMED])
    best = math.inf
    for _ in range(5):
        start = time.perf_counter()
        for example in examples:
            predict_one(example)
        best = min(best, time.perf_counter() - start)
    return best / len(examples)
