"""
Test accuracy against the time of one prediction from a dense row, as the budget grows. All learners
have the RBF kernel and the gamma of the section `svm`, and otherwise their defaults. Ours are timed
by `predict_one`, and the pipeline by `predict` on one row, which is mostly scikit-learn's checks. A
run on all the data sets also draws docs/images/frontier.png.
"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.data import chosen, data_directory
from benchmarks.report import format_seconds, markdown_table, skipped_for_lack_of_data
from benchmarks.svm_problems import (
    C_AND_GAMMA,
    fitted_svc,
    nystroem_pipeline,
    percent_right,
    svc_split,
)
from benchmarks.timing import best_times, calls
from winnowkit import BudgetSVC, Forgetron, NormaClassifier

_PICTURE = Path(__file__).parents[2] / "docs/images/frontier.png"
_SETS = ("ijcnn1", "a9a", "letter")
_BUDGETS = (25, 50, 100, 200, 500, 1000)
_FULL = "SVC"
_COMPRESSED = "SVC, compressed"
_PIPELINE = "Nystroem + SGDClassifier"
_STYLES = {  # Okabe and Ito's colours, which colour-blind readers can tell apart
    _FULL: ("black", "*"),
    _COMPRESSED: ("#0072B2", "o"),
    "BudgetSVC": ("#D55E00", "s"),
    "NormaClassifier": ("#009E73", "^"),
    "Forgetron": ("#CC79A7", "v"),
    _PIPELINE: ("#777777", "D"),
}


class _Point(NamedTuple):
    learner: str
    budget: int
    accuracy: float
    seconds: float


def run() -> Iterator[str]:
    if data_directory() is None:
        yield skipped_for_lack_of_data("all of it")
        return
    results = {}
    for name in chosen(*_SETS):
        results[name] = _measure(name)
        yield _table(name, results[name])
    if len(results) == len(_SETS):
        _draw(results)


def _models(name: str) -> Iterator[tuple[str, int, Any]]:
    X, y, _, _ = svc_split(name)
    svc, gamma = fitted_svc(name), C_AND_GAMMA[name][1]
    yield _FULL, len(svc.support_), svc
    for budget in _BUDGETS:
        yield _COMPRESSED, budget, svc.compress(budget)
        for learner in (BudgetSVC, NormaClassifier, Forgetron):
            yield learner.__name__, budget, learner(gamma=gamma, budget=budget).fit(X, y)
        yield _PIPELINE, budget, nystroem_pipeline(budget, gamma).fit(X, y)


def _measure(name: str) -> list[_Point]:
    split, models = svc_split(name), list(_models(name))
    rows = split.X_test[:1000]
    timers = [
        calls(model.predict, list(rows[:30, None]))
        if learner == _PIPELINE
        else calls(model.predict_one, list(rows))
        for learner, _, model in models
    ]
    seconds = best_times(timers, min_rounds=5)
    return [
        _Point(learner, budget, percent_right(model, split), seconds[timer])
        for (learner, budget, model), timer in zip(models, timers, strict=True)
    ]


def _table(name: str, points: Sequence[_Point]) -> str:
    cells = {
        point[:2]: f"{point.accuracy:.2f}, {format_seconds(point.seconds)}" for point in points
    }
    learners = [learner for learner in _STYLES if learner != _FULL]
    rows = [[f"{size:,}", *(cells[learner, size] for learner in learners)] for size in _BUDGETS]
    full = points[0]
    title = f"{name}, where `SVC` has {full.budget:,} vectors: {cells[full[:2]]}"
    return markdown_table(title, ("Budget", *learners), rows)


def _draw(results: Mapping[str, Sequence[_Point]]) -> None:
    figure = Figure(figsize=(12, 4.6), layout="constrained")
    panels = figure.subplots(1, len(results))
    for axes, (name, points) in zip(panels, results.items(), strict=True):
        _draw_panel(axes, name, points)
    panels[0].set_ylabel("Test accuracy (%)")
    figure.suptitle(f"Accuracy and latency at budgets of {', '.join(map(str, _BUDGETS))} vectors")
    handles, labels = panels[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=len(labels), frameon=False)
    _PICTURE.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(_PICTURE, dpi=130)


def _draw_panel(axes: Axes, name: str, points: Sequence[_Point]) -> None:
    for learner, (colour, marker) in _STYLES.items():
        line = [(1e6 * p.seconds, p.accuracy) for p in points if p.learner == learner]
        style = {"markersize": 12, "linestyle": ""} if learner == _FULL else {"markersize": 4.5}
        axes.plot(*zip(*line, strict=True), color=colour, marker=marker, label=learner, **style)
    axes.set(title=name, xscale="log", xlabel="One prediction (µs)")
    axes.xaxis.set_major_formatter("{x:,g}")
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
