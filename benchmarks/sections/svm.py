"""
`SVC` with an RBF kernel, `tol=0.001` and a cache of 200 MB on every side. Each library's time is
that of its faster input form, dense or CSR; a form that loses clearly on a sample is not run in
full. Work that takes over two seconds is timed once. svmguide1 is scaled to [-1, 1], and 20news is
the tf-idf of every third document. The dual objective is recomputed in float64 from the fitted
attributes and summed over the pairs of classes; scikit-learn's is LIBSVM's. Memory is the rise in
resident size during the first `fit`, which misses what a library has kept from an earlier one. Our
limit is the cache plus four times the data.
"""

import itertools
import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics.pairwise import rbf_kernel

import winnowkit
from benchmarks import resident
from benchmarks.data import Split, as_dense, chosen, data_directory, load, size_in_bytes
from benchmarks.report import (
    format_bytes,
    format_seconds,
    markdown_table,
    skipped_for_lack_of_data,
    verdict,
)
from benchmarks.svm_peers import SKLEARN, SVC_PEERS
from benchmarks.svm_problems import C_AND_GAMMA, svc_split
from benchmarks.timing import Timer, best_times, calls, time_calls

_OURS = "winnowkit"
_CACHE_MB = 200
_SAMPLE_ROWS = 2000
_CLEAR_LOSS = 1.5
_SLOW_SECONDS = 2


class _Trial(NamedTuple):
    """One library on one form of one data set."""

    form: str
    timers: dict[str, Timer]
    seconds: dict[str, float]
    objective: float
    predictions: Any
    n_vectors: int
    peak_bytes: int
    data_bytes: int


_Trials = Mapping[str, Sequence[_Trial]]  # by library


def run() -> Iterator[str]:
    if data_directory() is None:
        yield skipped_for_lack_of_data("all of it")
        return
    libraries = {_OURS: winnowkit.SVC, **SVC_PEERS}
    results = {name: _race(name, libraries) for name in chosen(*C_AND_GAMMA)}
    if not results:
        return
    for work in ("fit", "predict"):
        header = ("Data", *libraries, "Ratio to the faster", "Target", "Met")
        yield markdown_table(f"`{work}`", header, _speed_rows(work, results))
    header = ("Data", "Library", "Vectors", "Dual objective", "Off by", "Same predictions", "Met")
    rows = [row for name, trials in results.items() for row in _solution_rows(name, trials)]
    yield markdown_table("Solution: within 0.1% of LIBSVM's, and 99.7% the same", header, rows)
    header = ("Data", "Input", *libraries, "Target", "Met")
    yield markdown_table(
        "Peak memory in `fit`", header, map(_memory_row, results, results.values())
    )


def _race(name: str, libraries: Mapping[str, Callable[..., Any]]) -> _Trials:
    C, gamma = C_AND_GAMMA[name]
    forms = _forms(name)
    trials = {}
    for library, svc in libraries.items():
        make = partial(svc, C=C, gamma=gamma, tol=1e-3, cache_size=_CACHE_MB)
        trials[library] = [_trial(make, form, forms[form]) for form in _promising(make, forms)]
    every_trial = list(itertools.chain(*trials.values()))
    for work in ("fit", "predict"):
        quick = [trial for trial in every_trial if trial.seconds[work] < _SLOW_SECONDS]
        best = best_times([trial.timers[work] for trial in quick], min_rounds=2)
        for trial in quick:
            trial.seconds[work] = min(trial.seconds[work], best[trial.timers[work]])
    return trials


def _forms(name: str) -> dict[str, Split]:
    if name == "20news":
        X, y, X_test, y_test = load(name)
        tfidf = TfidfTransformer().fit(X[::3])
        X, X_test = (tfidf.transform(part[::3]).sorted_indices() for part in (X, X_test))
        return {"CSR": Split(X, y[::3], X_test, y_test[::3])}
    X, y, X_test, y_test = svc_split(name)
    return {
        "dense": Split(X, y, X_test, y_test),
        "CSR": Split(sparse.csr_matrix(X), y, sparse.csr_matrix(X_test), y_test),
    }


def _promising(make: Callable[[], Any], forms: Mapping[str, Split]) -> list[str]:
    """Return the forms that, on a sample, are near the fastest at fitting or at predicting."""
    seconds = []
    for X, y, _, _ in forms.values():
        sample, model = slice(None, None, 1 + len(y) // _SAMPLE_ROWS), make()
        X, y = X[sample].copy(), y[sample]
        model.fit(X, y)  # A library's first call also loads it.
        seconds.append([time_calls(model.fit, [X], [y]), time_calls(model.predict, [X])])
    is_near = (np.array(seconds) < _CLEAR_LOSS * np.min(seconds, axis=0)).any(axis=1)
    return list(itertools.compress(forms, is_near))


def _trial(make: Callable[[], Any], form: str, split: Split) -> _Trial:
    X, y, X_test, _ = split
    model = make()
    predictions: dict[str, Any] = {}
    timers = {
        "fit": calls(model.fit, [X], [y]),
        "predict": calls(lambda rows: predictions.update(last=model.predict(rows)), [X_test]),
    }
    before = resident.reset_peak()
    seconds = {"fit": timers["fit"]()}
    peak = max(resident.peak_bytes() - before, 0)
    seconds["predict"] = timers["predict"]()
    solution = _dual_objective(model, X, y), predictions["last"], len(model.support_)
    return _Trial(form, timers, seconds, *solution, peak, size_in_bytes(X))


def _dual_objective(model: Any, X: Any, y: Any) -> float:
    """Return Σ|a_i| - ½ ΣΣ a_i a_j K_ij, summed over the machines."""
    support, dual_coef = model.support_.astype(np.intp), as_dense(model.dual_coef_)
    owners = np.searchsorted(model.classes_, y[support])
    total = 0.0
    for first, second in itertools.combinations(range(len(model.classes_)), 2):
        a = np.select([owners == first, owners == second], dual_coef[[second - 1, first]])
        vectors, a = X[support[a != 0]].astype(np.float64), a[a != 0].astype(np.float64)
        for start in range(0, len(a), 1000):
            block = slice(start, start + 1000)
            total -= a[block] @ rbf_kernel(vectors[block], vectors, gamma=model.gamma) @ a / 2
        total += np.abs(a).sum()
    return total


def _fastest(work: str, trials: _Trials) -> dict[str, _Trial]:
    return {name: min(forms, key=lambda t: t.seconds[work]) for name, forms in trials.items()}


def _speed_rows(work: str, results: Mapping[str, _Trials]) -> Iterator[Sequence[str]]:
    ratios = []
    for name, trials in results.items():
        best = _fastest(work, trials)
        ratio = min(best[peer].seconds[work] for peer in SVC_PEERS) / best[_OURS].seconds[work]
        times = [f"{format_seconds(trial.seconds[work])}, {trial.form}" for trial in best.values()]
        ratios.append(ratio)
        yield name, *times, f"{ratio:.2f}x", "1x", verdict(ratio >= 1)
    mean = statistics.geometric_mean(ratios)
    yield "Geometric mean", *[""] * len(times), f"{mean:.2f}x", "2x", verdict(mean >= 2)


def _solution_rows(name: str, trials: _Trials) -> Iterator[Sequence[str]]:
    best = _fastest("fit", trials)
    for library, trial in best.items():
        gap = trial.objective / best[SKLEARN].objective - 1
        same = np.mean(trial.predictions == best[SKLEARN].predictions)
        met = verdict(abs(gap) <= 0.001 and same >= 0.997) if library == _OURS else ""
        figures = f"{trial.n_vectors:,}", f"{trial.objective:,.3f}", f"{gap:+.4%}", f"{same:.2%}"
        yield name, library, *figures, met


def _memory_row(name: str, trials: _Trials) -> Sequence[str]:
    best = _fastest("fit", trials)
    ours = best[_OURS]
    limit = _CACHE_MB * 2**20 + 4 * ours.data_bytes
    sizes = map(format_bytes, [ours.data_bytes, *(trial.peak_bytes for trial in best.values())])
    return name, *sizes, f"at most {format_bytes(limit)}", verdict(ours.peak_bytes <= limit)
