"""
Test accuracy in percent when only so many vectors may be kept. The pipeline is scikit-learn's
`Nystroem` and `SGDClassifier`, which makes passes until it converges. Beside the defaults it is run
with its own gamma and with the one that `BudgetSVC` chose, and is credited with the better. That
table gives means of three seeds on unscaled data: one for MNIST, and twenty for the two small sets,
where the seed matters most. The `SVC` models are those of the section `svm`.
"""

import statistics
import time
from collections.abc import Iterator, Sequence

from benchmarks.data import chosen, data_directory
from benchmarks.report import format_seconds, markdown_table, skipped_for_lack_of_data, verdict
from benchmarks.svm_problems import (
    dense_split,
    fitted_svc,
    nystroem_pipeline,
    percent_right,
    svc_split,
)
from winnowkit import BudgetSVC

_BUDGET = 200
_SEEDS = range(10)
_ONE_PASS_FLOOR = 96.5
_COMPRESSED_FLOORS = {"ijcnn1": 98.3, "a9a": 85.0}
_MOST_SECONDS = 10
_SETS = ("a9a", "ijcnn1", "letter", "mnist", "svmguide1")


def run() -> Iterator[str]:
    if data_directory() is None:
        yield skipped_for_lack_of_data("all of it")
        return
    yield markdown_table(
        f"`BudgetSVC(budget={_BUDGET})`, one shuffled pass, γ = 2, λ = 1e-5, ten orders",
        ("Data", "Mean", "Range", "Pipeline", "Target", "Met"),
        map(_one_pass_row, chosen("ijcnn1")),
    )
    yield markdown_table(
        f"`BudgetSVC(budget={_BUDGET})` at its defaults, never behind the pipeline",
        ("Data", "`fit`", "One pass", "Pipeline", "Pipeline, our γ", "Met"),
        map(_defaults_row, chosen(*_SETS, "banana")),
    )
    yield markdown_table(
        f"`SVC.compress({_BUDGET})`, ten seeds",
        ("Data", "Vectors", "Before", "After", "Slowest", "Target", "Met"),
        map(_compressed_row, chosen(*_COMPRESSED_FLOORS)),
    )
    yield markdown_table(
        "A tenth of the vectors costs under one point",
        ("Data", "Vectors", "Before", "After", "`compression_error_`", "Time", "Met"),
        map(_tenth_row, chosen(*_SETS)),
    )


def _one_pass_row(name: str) -> Sequence[str]:
    X, y, _, _ = split = dense_split(name)
    learners = [BudgetSVC(2, _BUDGET, 1e-5, max_iter=1, random_state=seed) for seed in _SEEDS]
    ours = [percent_right(learner.fit(X, y), split) for learner in learners]
    mean = statistics.mean(ours)
    peer = statistics.mean(
        percent_right(nystroem_pipeline(_BUDGET, 2, seed).fit(X, y), split) for seed in _SEEDS
    )
    target = f"at least {_ONE_PASS_FLOOR}, under half the error"
    met = mean >= _ONE_PASS_FLOOR and 100 - mean < (100 - peer) / 2
    return name, f"{mean:.2f}", _span(ours), f"{peer:.2f}", target, verdict(met)


def _defaults_row(name: str) -> Sequence[str]:
    X, y, _, _ = split = dense_split(name)
    trials = []
    for seed in range(1 if name == "mnist" else 3 if len(y) > 5000 else 20):
        ours = BudgetSVC(budget=_BUDGET, random_state=seed).fit(X, y)
        others = (
            BudgetSVC(budget=_BUDGET, random_state=seed, max_iter=1),
            nystroem_pipeline(_BUDGET, None, seed),
            nystroem_pipeline(_BUDGET, ours.gamma_, seed),
        )
        models = ours, *(model.fit(X, y) for model in others)
        trials.append([percent_right(model, split) for model in models])
    means = [statistics.mean(column) for column in zip(*trials, strict=True)]
    return name, *(f"{mean:.2f}" for mean in means), verdict(means[0] >= max(means[2:]))


def _compressed_row(name: str) -> Sequence[str]:
    floor = _COMPRESSED_FLOORS[name]
    after, _, seconds = zip(*(_compress(name, _BUDGET, seed) for seed in _SEEDS), strict=True)
    return (
        name,
        f"{len(fitted_svc(name).support_):,}",
        f"{percent_right(fitted_svc(name), svc_split(name)):.2f}",
        _span(after),
        format_seconds(max(seconds)),
        f"at least {floor}, in under {_MOST_SECONDS} s",
        verdict(min(after) >= floor and max(seconds) < _MOST_SECONDS),
    )


def _tenth_row(name: str) -> Sequence[str]:
    n_vectors = len(fitted_svc(name).support_)
    before = percent_right(fitted_svc(name), svc_split(name))
    after, error, seconds = _compress(name, n_vectors // 10, 0)
    return (
        name,
        f"{n_vectors:,} to {n_vectors // 10:,}",
        f"{before:.2f}",
        f"{after:.2f}",
        f"{error:.3f}",
        format_seconds(seconds),
        verdict(before - after < 1),
    )


def _compress(name: str, budget: int, seed: int) -> tuple[float, float, float]:
    """Return the accuracy, the reported error and the time taken."""
    model, start = fitted_svc(name), time.perf_counter()
    small = model.compress(budget, random_state=seed)
    seconds = time.perf_counter() - start
    return percent_right(small, svc_split(name)), small.compression_error_, seconds


def _span(values: Sequence[float]) -> str:
    return f"{min(values):.2f} to {max(values):.2f}"
