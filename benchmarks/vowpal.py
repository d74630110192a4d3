"""Vowpal Wabbit's Python binding, and its text format."""

from collections.abc import Mapping
from typing import Any

from vowpalwabbit import Workspace

LOGISTIC = "--loss_function logistic --link logistic"

_RESERVED = str.maketrans({" ": "%20", ":": "%3A", "|": "%7C"})


def workspace(options: str) -> Any:
    return Workspace(f"--quiet {options}")


def as_line(features: Mapping[Any, float]) -> str:
    """Return an example with no label. A name that is a whole number is used as it is, unhashed."""
    entries = (f"{str(name).translate(_RESERVED)}:{value:.7g}" for name, value in features.items())
    return f"| {' '.join(entries)}"
