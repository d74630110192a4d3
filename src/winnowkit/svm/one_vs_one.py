"""Trains a support vector machine for each pair of classes, and gathers the solutions.

With y = 1 in a pair's first class and -1 in its second, and beta = y alpha, the dual problem has
the linear term -y. Each beta starts at 0, and stays between 0 and y times its row's cost.
"""

from collections.abc import Callable
from functools import partial
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from winnowkit._core import KernelCache, KernelMatrix, Solver, run_together
from winnowkit._utils.progress import ProgressBar
from winnowkit._utils.types import Array, Floats

SMALL_CLASS = 64  # rows


class Solution(NamedTuple):
    """LIBSVM's layout: vectors grouped by class, each with a coefficient for every other class."""

    rows: Array
    counts: Array
    dual_coef: Floats
    intercepts: Floats
    n_steps: Array
    converged: bool


class _Class(NamedTuple):
    """A class's rows, and their (linear term, low, high, start) on either side of a pair."""

    span: slice
    rows: Array
    as_first: Floats
    as_second: Floats


class OneVsOne:
    def __init__(self, rows: Array, codes: Array, costs: Floats, n_classes: int) -> None:
        order = np.argsort(codes, kind="stable")
        self._rows, self._codes = rows[order], codes[order]
        first, second = np.zeros((2, 4, len(rows)))
        first[0], first[2] = -1, costs[order]
        second[0], second[1] = 1, -costs[order]
        starts = np.searchsorted(self._codes, np.arange(n_classes + 1)).tolist()
        spans = [slice(*span) for span in pairwise(starts)]
        self._classes = [_Class(s, self._rows[s], first[:, s], second[:, s]) for s in spans]
        n_pairs = n_classes * (n_classes - 1) // 2
        self._dual_coef = np.zeros((n_classes - 1, len(rows)))
        self._intercepts = np.zeros(n_pairs)
        self._n_steps = np.zeros(n_pairs, np.int64)
        self._converged = np.ones(n_pairs, bool)

    def solve(
        self,
        matrix: KernelMatrix,
        new_solver: Callable[[], Solver],
        cache_bytes: int,
        n_threads: int,
        bar: ProgressBar,
    ) -> Solution:
        """Solve all pairs. Threads take a pair each, and any left over help to compute kernels."""
        n_classes, n_pairs = len(self._classes), len(self._intercepts)
        # Taking the next item of a list's iterator is atomic, so the threads can share it.
        pairs = iter(list(enumerate(combinations(range(n_classes), 2))))
        # Computing each kernel row once for all pairs pays for small classes, and for sparse
        # vectors, whose index is slow to build and to walk for a few of them.
        shares_rows = n_classes > 2 and (
            len(self._rows) <= SMALL_CLASS * n_classes or matrix.has_sparse_vectors(self._rows)
        )
        n_workers = min(n_threads, n_pairs)
        share = cache_bytes // n_workers, n_threads // n_workers
        caches = [KernelCache(matrix, *share) for _ in range(n_workers)]

        def work(cache: KernelCache) -> None:
            solver = new_solver()
            if shares_rows:
                cache.share_rows(self._rows)
            for pair, (first, second) in pairs:
                self._solve_pair(solver, cache, pair, first, second)
                bar.show((pair + 1) / n_pairs, f"pair {pair + 1}")

        def cancel() -> None:
            for cache in caches:
                cache.cancel()

        run_together([partial(work, cache) for cache in caches], cancel)

        kept = self._dual_coef.any(axis=0)
        sign = -1 if n_classes == 2 else 1  # a binary classifier's score favours the second class
        return Solution(
            self._rows[kept],
            np.bincount(self._codes[kept], minlength=n_classes),
            sign * self._dual_coef[:, kept],
            sign * self._intercepts,
            self._n_steps,
            bool(self._converged.all()),
        )

    def _solve_pair(
        self, solver: Solver, cache: KernelCache, pair: int, first: int, second: int
    ) -> None:
        ours, theirs = self._classes[first], self._classes[second]
        n_ours, n_theirs = len(ours.rows), len(theirs.rows)
        if not n_ours or not n_theirs:  # a class that `classes` names and the data lacks
            self._intercepts[pair] = np.sign(n_ours - n_theirs)
            return
        rows = np.concatenate([ours.rows, theirs.rows])
        terms = np.concatenate([ours.as_first, theirs.as_second], 1)
        beta, self._intercepts[pair], self._n_steps[pair], self._converged[pair] = solver.solve(
            cache, rows, terms[0], terms[1], terms[2], terms[3]
        )
        self._dual_coef[second - 1, ours.span] = beta[:n_ours]
        self._dual_coef[first, theirs.span] = beta[n_ours:]
