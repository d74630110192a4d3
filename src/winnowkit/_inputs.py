"""Sorts a user's batch into one of the few forms that the core reads."""

import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np

from winnowkit._core import Columns, InputTypeError
from winnowkit._errors import DataConversionWarning, compatible
from winnowkit._types import Answers, Array, Examples, Floats, Weights


class Frame:
    """A pandas or Polars frame whose columns are named by strings."""

    def __init__(self, frame: Any, names: list[str]) -> None:
        self._frame, self.names = frame, names
        if len(set(self.names)) < len(self.names):
            repeated = [name for name, count in Counter(self.names).items() if count > 1]
            raise ValueError(f"the frame has more than one column named {repeated[0]!r}")

    @property
    def shape(self) -> tuple[int, int]:
        return len(self._frame), len(self.names)

    def matrix(self, names: list[str]) -> Array | None:
        frame = self._frame if names == self.names else self._frame[names]
        is_pandas = hasattr(type(frame), "iloc")
        # Polars hashes its types in Python, and one of each class is enough.
        dtypes = set(
            frame.dtypes.tolist() if is_pandas else {type(t): t for t in frame.dtypes}.values()
        )
        if not all(map(_is_numeric, dtypes)):
            return None
        if is_pandas and not (len(dtypes) == 1 and isinstance(dtypes.pop(), np.dtype)):
            # pandas would put nullable or mixed types in an array of objects.
            return np.asarray(frame.to_numpy(np.float64, na_value=np.nan))
        if not is_pandas and any("128" in str(dtype) for dtype in dtypes):  # NumPy has no such type
            frame = frame.cast(float)
        return np.asarray(frame.to_numpy())

    def records(self, names: list[str]) -> Columns:
        dtypes = dict(zip(self.names, self._frame.dtypes, strict=True))
        numeric = [name for name in names if _is_numeric(dtypes[name])]
        matrix = self.matrix(numeric) if numeric else None
        numbers = {} if matrix is None else dict(zip(numeric, matrix.T, strict=True))
        columns = [numbers[n] if n in numbers else _cells(self._frame[n]) for n in names]
        return Columns(names, columns, self.shape[0])


def _cells(column: Any) -> Any:
    """With None for all of pandas's ways to say "missing"."""
    if getattr(column, "hasnans", False):
        column = column.astype(object).where(column.notna(), None)
    return column.to_list()


def _is_numeric(dtype: Any) -> bool:
    if hasattr(dtype, "kind"):
        return dtype.kind in "biuf"
    return bool(dtype.is_numeric() or dtype.to_python() is bool)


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
        if hasattr(X, "columns") and hasattr(X, "to_numpy"):
            names = X.columns.tolist() if hasattr(X.columns, "tolist") else list(X.columns)
            named = {issubclass(kind, str) for kind in set(map(type, names))}
            if len(named) > 1:
                raise InputTypeError("the frame's column names must be all strings, or none")
            if any(named):
                return Frame(X, list(map(str, names)))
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


def as_answers(y: Answers, *, one_column_is_matrix: bool = False) -> Any:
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
        raise ValueError(
            f"row {row}: sample_weight must be finite and not negative, but is {weights[row]}"
        )
    return weights
