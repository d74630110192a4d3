"""Vowpal Wabbit's Python binding, and its text format."""

from collections.abc import Mapping, Sequence
from typing import Any

from vowpalwabbit import Workspace

from benchmarks.progressive import Arrivals, predictions

LOGISTIC = "--loss_function logistic --link logistic"

_RESERVED = str.maketrans({" ": "%20", ":": "%3A", "|": "%7C"})


def workspace(options: str) -> Any:
    return Workspace(f"--quiet {options}")


def as_line(features: Mapping[Any, float], namespace: str = "") -> str:
    """Return an example with no label. A name that is a whole number is used as it is, unhashed."""
    entries = (f"{str(name).translate(_RESERVED)}:{value:.7g}" for name, value in features.items())
    return f"|{namespace} {' '.join(entries)}"


def progressive_predictions(
    options: str, lines: Sequence[str], labels: Sequence[float], arrivals: Arrivals | None = None
) -> list[float]:
    """The table has 16 million weights, so that hashed names seldom collide."""
    model = workspace(f"-b 24 {options}")

    def learn(line: str, label: float) -> None:
        model.learn(f"{label} {line}")

    return predictions(model.predict, learn, lines, labels, arrivals)
