"""Accuracy and log loss on held-out rows, and how far they fall short of a batch model's."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from benchmarks.accuracy.classifiers import BATCH, FIT, ONE_PASS, VOWPAL, Scores, contest
from benchmarks.accuracy.problems import Problem
from benchmarks.report import markdown_table, verdict

Results = Mapping[Problem, Mapping[str, Scores]]


def tables(problems: Sequence[Problem]) -> Iterator[str]:
    results = {problem: _mean_scores(problem) for problem in problems}
    yield _table("Test accuracy, in percent", results, "accuracy", ".2f")
    for title, measure, form in [
        ("Micro-F1, in percent", "micro_f1", ".2f"),
        ("Test log loss", "log_loss", ".4f"),
    ]:
        if measured := _having(measure, results):
            yield _table(title, measured, measure, form)
    rows = [(label, *row) for label, group in _groups(results).items() for row in _targets(group)]
    yield markdown_table("Targets", ("Sets", "Measure", "Ours", "At most", "Met"), rows)


def _mean_scores(problem: Problem) -> dict[str, Scores]:
    runs = [contest(problem, seed) for seed in range(problem.seeds)]
    return {name: Scores(*np.mean([run[name] for run in runs], axis=0)) for name in runs[0]}


def _having(measure: str, results: Results) -> Results:
    return {p: row for p, row in results.items() if np.isfinite(getattr(row[BATCH], measure))}


def _groups(results: Results) -> dict[str, Results]:
    groups = {
        "Tuned on": {p: row for p, row in results.items() if not p.kept_out},
        "Kept out †": {p: row for p, row in results.items() if p.kept_out},
        "All": results,
    }
    return {f"{label} ({len(group)})": group for label, group in groups.items() if group}


def _shortfalls(results: Results, name: str, measure: str, peer: str = BATCH) -> list[float]:
    """Positive where the peer is better."""
    sign = 1 if measure == "log_loss" else -1
    return [
        sign * (getattr(row[name], measure) - getattr(row[peer], measure))
        for row in results.values()
    ]


def _table(title: str, results: Results, measure: str, form: str) -> str:
    names = list(next(iter(results.values())))
    figures = {
        p.name: [getattr(row[name], measure) for name in names] for p, row in results.items()
    }
    for label, group in _groups(results).items():
        means = [np.mean(_shortfalls(group, name, measure)) for name in names]
        figures[f"Mean shortfall from batch: {label.lower()}"] = means
    rows = [
        (label, *("" if np.isnan(value) else f"{value:z{form}}" for value in values))
        for label, values in figures.items()
    ]
    return markdown_table(title, ("Data", *names), rows)


def _targets(results: Results) -> Iterator[Sequence[str]]:
    def mean(name: str) -> float:
        return float(np.mean(_shortfalls(results, name, "accuracy")))

    behind = _shortfalls(results, ONE_PASS, "accuracy", VOWPAL)
    worst = list(results)[np.argmax(behind)].name
    targets = [
        (
            "One pass: mean shortfall, to a quarter of Vowpal Wabbit's",
            mean(ONE_PASS),
            mean(VOWPAL) / 4,
        ),
        (f"One pass: most points behind Vowpal Wabbit ({worst})", max(behind), 0.5),
        ("`fit`: mean shortfall", mean(FIT), 0.5),
    ]
    if numeric := _having("log_loss", results):
        for label, name, most in [("One pass", ONE_PASS, 0.03), ("`fit`", FIT, 0.01)]:
            excess = float(np.mean(_shortfalls(numeric, name, "log_loss")))
            targets.append((f"{label}: mean log loss above the batch model's", excess, most))
    for label, value, most in targets:
        yield label, f"{value:z.3f}", f"{most:.3f}", verdict(value <= most)
