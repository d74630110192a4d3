"""The inputs of the matrix: a form, a number of classes and a size, or a public data set."""

import functools
import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse

from benchmarks.data import chosen, load
from benchmarks.workloads import as_dicts, dense_problem, feature_names, sparse_problem

CLASS_COUNTS = (2, 20, 200)
SIZES = {"tiny": (0.04, 10), "usual": (1, 100), "long": (10, 100), "wide": (1, 1000)}
"""Rows, as a multiple of the usual number, and dense features."""

DENSE_FORMS: dict[str, Callable[[Any], Any]] = {
    "float64": lambda X: X,
    "float32": lambda X: X.astype(np.float32),
    "bool": lambda X: X > 0,
    "int64": lambda X: (4 * X).astype(np.int64),
    "Fortran": np.asfortranarray,
    "pandas": lambda X: pd.DataFrame(X, columns=feature_names(X)),
    "Polars": lambda X: pl.DataFrame(X, schema=feature_names(X), orient="row"),
}
SPARSE_FORMS: dict[str, Callable[[Any], Any]] = {
    "CSR": lambda X: X,
    "dicts": as_dicts,
    "tokens": lambda X: [list(example) for example in as_dicts(X)],
}
FORMS = (*DENSE_FORMS, *SPARSE_FORMS)

_PUBLIC = {"agaricus": 2, "banana": 2, "elec2": 2, "shuttle": 2, "letter": 26}
_FEWEST_ROWS = 400


class Case(NamedTuple):
    form: str
    n_classes: int
    size: str
    """One of SIZES, or the name of a public data set."""

    def __str__(self) -> str:
        return f"{self.form}, {self.n_classes} classes, {self.size}"


class Inputs(NamedTuple):
    X: Any
    """In the case's form."""
    y: Any
    numbers: Any
    """The same values, as an array or a CSR matrix."""
    columns: Any = None
    """Of the names in dicts and tokens. It has their own key objects, which it finds fastest."""

    @property
    def is_named(self) -> bool:
        return isinstance(self.X, list)

    @property
    def is_frame(self) -> bool:
        return hasattr(self.X, "columns")

    def examples(self, rows: slice) -> list[Any]:
        return list(self.X[rows])

    def batches(self, n_rows: int, most: int) -> tuple[list[Any], list[Any]]:
        starts = range(0, len(self.y) - n_rows + 1, n_rows)[:most]
        X, y = ([part[i : i + n_rows] for i in starts] for part in (self.X, self.y))
        return X, y


def public_cases() -> list[Case]:
    return [
        Case("CSR" if name == "agaricus" else "float64", _PUBLIC[name], name)
        for name in chosen(*_PUBLIC)
    ]


@functools.lru_cache(maxsize=1)
def inputs_of(case: Case, usual_rows: int) -> Inputs:
    """A sparse row has a third as many values as a dense one, in 100 times as many columns."""
    if case.size not in SIZES:
        X, y = (part[: 5 * usual_rows] for part in load(case.size)[:2])
        X = X.toarray() if sparse.issparse(X) and case.form != "CSR" else X
        return Inputs(X, np.unique(y, return_inverse=True)[1], X)
    share, width = SIZES[case.size]
    n_rows = max(int(share * usual_rows), _FEWEST_ROWS)
    if case.form in DENSE_FORMS:
        numbers, y = dense_problem(n_rows, width, n_classes=case.n_classes)
        X = DENSE_FORMS[case.form](numbers)
        numbers = X if isinstance(X, np.ndarray) else numbers
    else:
        numbers, y = sparse_problem(n_rows, 100 * width, width // 3, n_classes=case.n_classes)
        X = SPARSE_FORMS[case.form](numbers)
        numbers = numbers.sign() if case.form == "tokens" else numbers
    y[: case.n_classes] = range(case.n_classes)  # small samples would otherwise miss some
    if not isinstance(X, list):
        return Inputs(X, y, numbers)
    names = dict.fromkeys(itertools.chain.from_iterable(X))
    return Inputs(X, y, numbers, dict(zip(names, itertools.count())))
