"""
Known results of the kernel learners. "Expected" is the figure of an independent implementation.
Freund and Schapire's figures have not been checked against a copy of the paper. Then NORMA, at its
defaults but for the budget and `nu`, beside River's nearest learners at theirs. These are true
streams of dicts: each example is predicted and then learned. Ours scale with `Features()`, and
River's behind its `StandardScaler` (`MinMaxScaler` for `HalfSpaceTrees`). shuttle is raw; the
files of elec2 and abalone come with each column already mapped to a fixed range.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks import streams
from benchmarks.budgeted import FORGETRON_VARIANTS
from benchmarks.contenders import quartic_voted_perceptron
from benchmarks.data import chosen, data_directory, load
from benchmarks.report import markdown_table, skipped_for_lack_of_data
from winnowkit import Forgetron, KernelPerceptron

_SELF_TUNED_ERRORS = {100: "26.6%", 1500: "21.9%"}


def run() -> Iterator[str]:
    if data_directory() is None:
        yield skipped_for_lack_of_data("all of it")
    for name, table in [
        ("a9a", _kernel_perceptron),
        ("mnist", _voted_perceptron),
        ("a9a", _forgetron),
        ("elec2", streams.elec2),
        ("abalone", streams.abalone),
        ("shuttle", streams.shuttle),
    ]:
        if chosen(name):
            yield table()


def _kernel_perceptron() -> str:
    model = KernelPerceptron(gamma=0.01, max_iter=1, shuffle=False).fit(*load("a9a")[:2])
    return markdown_table(
        "Kernel perceptron: a9a in file order, one pass, γ = 0.01",
        ("Figure", "Ours", "Published with LIBOL"),
        [("Updates", f"{model.n_updates_:,}", "6,887")],
    )


def _voted_perceptron() -> str:
    X, y, X_test, y_test = load("mnist")
    model = quartic_voted_perceptron().fit(X, y)
    rows = [("Support vectors", f"{len(model.support_):,}", "about 6,174", "")]
    for prediction, expected, paper in [
        ("vote", "2.29%", "2.2%"),
        ("average", "2.28%", "2.2%"),
        ("last", "3.12%", "2.8%"),
    ]:
        error = 1 - model.set_params(prediction=prediction).score(X_test, y_test)
        rows.append((f"Test error, {prediction}", f"{error:.2%}", expected, paper))
    header = ("Figure", "Ours", "Expected", "Freund and Schapire (1999)")
    return markdown_table("Voted perceptron: MNIST in file order, one pass, degree 4", header, rows)


def _forgetron() -> str:
    rows = [
        (
            f"{budget:,}",
            *(_online_error(Forgetron, budget=budget, variant=name) for name in FORGETRON_VARIANTS),
            _SELF_TUNED_ERRORS.get(budget, ""),
        )
        for budget in (100, 250, 500, 1000, 1500, 3000)
    ]
    rows.append(("none: the perceptron", "", _online_error(KernelPerceptron), "", "20.9%"))
    header = ("Budget", *FORGETRON_VARIANTS, "Expected of self-tuned")
    return markdown_table("Forgetron: online error on a9a in random order, γ = 0.02", header, rows)


def _online_error(learner: type, **parameters: Any) -> str:
    X, y, _, _ = load("a9a")
    order = np.random.default_rng(0).permutation(len(y))
    model = learner(gamma=0.02, **parameters).partial_fit(X[order], y[order])
    return f"{model.n_mistakes_ / model.n_seen_:.1%}"
