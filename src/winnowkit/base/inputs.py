"""Sorts a user's batch into one of the few forms that the core reads."""

import warnings
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np

from winnowkit._core import InputTypeError, at_row
from winnowkit._utils.errors import DataConversionWarning, compatible
from winnowkit._utils.types import Examples, Floats, Targets, Weights
from winnowkit.base.frames import Frame, RowsOf, as_frame


def is_sparse(candidate: object) -> bool:
    return hasattr(type(candidate), "tocsr")  # a frame is slow to say that it lacks something


def as_table(X: Examples) -> Any:
    """A 2-D array, a sparse matrix, a Frame or a list of examples."""
    if (type(X) is np.ndarray and X.ndim == 2 and X.size) or isinstance(X, Frame):
        return X
    if isinstance(X, list | tuple):
        if X and isinstance(X[0], int | float | np.number):
            raise _not_a_table((len(X),))
        return X
    if isinstance(X, str | bytes | Mapping | Set) and not is_sparse(X):
        raise InputTypeError(
            f"X must be a batch of examples, not a {type(X).__name__}: put one example in a list, "
            "or use predict_one and learn_one"
        )
    if not isinstance(X, np.ndarray) and not is_sparse(X):
        if (frame := as_frame(X)) is not None:
            return frame
        if not hasattr(X, "__array__") and isinstance(X, Iterable):
            return as_table(list(X))
        X = np.asarray(X)
    if X.ndim == 1 and X.dtype.kind in "OUT":
        return as_table(X.tolist())
    if X.ndim != 2:
        raise _not_a_table(X.shape)
    if X.shape[1] == 0:
        raise ValueError(f"X has 0 feature(s) (shape={X.shape}) while a minimum of 1 is required.")
    return X


def _not_a_table(shape: tuple[int, ...]) -> ValueError:
    return ValueError(
        f"X must be 2-D, but has shape {shape}. Reshape your data, or use predict_one and "
        "learn_one for a single example"
    )


def count_rows(table: Any) -> int:
    return len(table) if isinstance(table, list | tuple) else int(table.shape[0])


def sliceable(rows: Any) -> Any:
    """A table, or targets, in a form that gives a range of its rows."""
    if isinstance(rows, Frame):
        return RowsOf(rows)
    return rows.tocsr() if is_sparse(rows) else rows


def as_targets(y: Targets, *, one_column_is_matrix: bool = False) -> Any:
    """A 1-D or 2-D array, a sparse matrix or a list."""
    if y is None:
        raise ValueError("this learner requires y to be passed, but the target y is None")
    if (type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind != "c") or is_sparse(y):
        return y
    if isinstance(y, str | bytes | Mapping | Set) or not (
        isinstance(y, Iterable) or hasattr(y, "__array__")
    ):
        raise InputTypeError(f"y must have one answer for each example, but is {y!r:.60}")
    if not hasattr(y, "__array__"):
        # An array would turn a mix of numbers and strings into strings.
        y = list(y)
        if not y or not isinstance(y[0], list | tuple | np.ndarray):
            return y
        if len({np.shape(row) for row in y}) > 1:
            raise InputTypeError("the rows of y differ in length: give labels as sets, not lists")
    if isinstance(y, np.ndarray) and hasattr(y, "mask") and np.ma.is_masked(y):
        raise ValueError("y has masked values")
    y = np.asarray(y)
    if y.dtype.kind == "c":
        raise InputTypeError("Complex data not supported")
    if y.ndim == 2 and y.shape[1] == 1 and not one_column_is_matrix:
        message = "A column-vector y was passed when a 1d array was expected"
        warnings.warn(compatible(DataConversionWarning, message), stacklevel=4)
        return y[:, 0]
    if y.ndim not in (1, 2):
        raise ValueError(f"y must be 1-D or 2-D, but has shape {y.shape}")
    return y


def as_weights(sample_weight: Weights, n_rows: int) -> Floats | None:
    if sample_weight is None:
        return None
    if hasattr(sample_weight, "filled") and np.ma.is_masked(sample_weight):
        raise ValueError("sample_weight has masked values")
    try:
        weights: Floats = np.array(sample_weight, np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputTypeError(f"sample_weight must hold numbers: {error}") from None
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {n_rows} rows")
    valid = (weights >= 0) & (weights < np.inf)
    if not valid.all():
        row = valid.argmin()
        message = f"sample_weight must be finite and not negative, but is {weights[row]}"
        raise at_row(ValueError(message), int(row))
    return weights
