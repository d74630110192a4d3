"""The harness: contenders take turns, and each keeps its best round.

Taking turns spreads a change in the machine's load over all of them. The best round is the one
least disturbed by other processes and cold caches.
"""

import copy
import functools
import gc
import math
import random
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

Timer = Callable[[], float]
"""Runs one round, with any preparation left off the clock, and returns seconds per call."""

_MAX_ROUNDS = 50


class Peer(NamedTuple):
    """Another way to do the work, and how many times as fast as it we aim to be."""

    name: str
    timer: Timer
    target: float


class Comparison(NamedTuple):
    """One learner beside one peer."""

    work: str
    learner: str
    seconds: float
    peer: Peer
    peer_seconds: float

    @property
    def speedup(self) -> float:
        return self.peer_seconds / self.seconds


def compare(work: str, learners: Mapping[str, Timer], *peers: Peer) -> list[Comparison]:
    """Time everyone in one race, and set each learner beside each peer."""
    best = best_times([*learners.values(), *(peer.timer for peer in peers)])
    return [
        Comparison(work, learner, best[timer], peer, best[peer.timer])
        for peer in peers
        for learner, timer in learners.items()
    ]


def best_times(
    timers: Iterable[Timer],
    *,
    min_rounds: int = 3,
    seconds: float = 0.7,
    patience: float = math.inf,
) -> dict[Timer, float]:
    """Run the timers in turn for a few rounds, or for `seconds` if they are quick.

    A timer that has used up `patience` seconds runs no more, unless one slow round may be to blame.
    """
    best, spent = dict.fromkeys(timers, math.inf), Counter[Timer]()
    shuffler = random.Random(0)
    deadline = time.perf_counter() + seconds
    for completed in range(_MAX_ROUNDS):
        if completed >= min_rounds and time.perf_counter() > deadline:
            break
        # In a fixed order, the same contender would always find the caches as the peer left them.
        for timer in shuffler.sample(list(best), len(best)):
            if spent[timer] < patience or (completed == 1 and best[timer] < 2 * patience):
                start = time.perf_counter()
                best[timer] = min(best[timer], timer())
                spent[timer] += time.perf_counter() - start
    return best


def fastest(timers: Sequence[Timer]) -> Timer:
    """Return a timer that credits a contender with the best of several ways to do the work."""
    return lambda: min(timer() for timer in timers)


def calls(
    function: Callable[..., object], inputs: Sequence[Any], labels: Sequence[Any] | None = None
) -> Timer:
    """Return a timer of the same run of calls in every round."""
    return lambda: time_calls(function, inputs, labels)


def process(*arguments: object) -> Timer:
    """Return a timer of a new Python process, from start to end."""
    command = [sys.executable, *map(str, arguments)]
    return calls(functools.partial(subprocess.run, check=True), [command])


def afresh(model: Any, method: str, inputs: Sequence[Any], labels: Sequence[Any]) -> Timer:
    """Return a timer of learning. Each round has a copy of the model, warmed by the first call."""

    def one_round() -> float:
        learn = getattr(copy.deepcopy(model), method)
        learn(inputs[0], labels[0])
        return time_calls(learn, inputs[1:], labels[1:])

    return one_round


def time_calls(
    function: Callable[..., object], inputs: Sequence[Any], labels: Sequence[Any] | None = None
) -> float:
    """Return the mean time of ``function(x)`` or ``function(x, y)``, the loop's own included."""
    # As in timeit: a collection would charge one contender for everyone's objects.
    gc.disable()
    try:
        start = time.perf_counter()
        # Two loops, because unpacking *arguments would cost a good part of the fastest calls.
        if labels is None:
            for x in inputs:
                function(x)
        else:
            for x, y in zip(inputs, labels, strict=True):
                function(x, y)
        return (time.perf_counter() - start) / len(inputs)
    finally:
        gc.enable()
