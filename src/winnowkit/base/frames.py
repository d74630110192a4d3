"""Tables with named columns: pandas and Polars frames, and PyArrow tables."""

import copy
import functools
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from winnowkit._core import Columns, InputTypeError, category_text, column_names, no_fork
from winnowkit._utils.imports import import_late
from winnowkit._utils.types import Array

_ARROW_NUMBER = re.compile(r"bool|u?int\d|halffloat|float|double|decimal")
# How pandas, Polars and PyArrow name these types.
_CATEGORICAL = re.compile(r"category|Categorical|Enum|dictionary")
_DATE = re.compile(r"[dD]ate|timestamp")
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")


class Frame:
    """What the core reads of a table. Its columns are named by strings, or by integers."""

    names: list[Any]
    index_names: Collection[str] = ()
    """The columns in which a pandas index was stored."""

    @property
    def shape(self) -> tuple[int, int]:
        raise NotImplementedError

    def matrix(self, names: list[Any]) -> Any:
        """These columns as an array or a CSR matrix, or None unless all are numeric."""
        raise NotImplementedError

    def records(
        self, names: list[Any], exact: Collection[Any] = (), categorical: bool = False
    ) -> Iterable[Any]:
        """The rows of these columns, each of which reads as a dict.

        Numbers become floats, except in `exact` columns. If `categorical`, a column of that type
        gives strings.
        """
        raise NotImplementedError

    def columns(self, step: int = 1) -> dict[Any, Sequence[Any]]:
        """The cells of one row in each `step`, as lists, or as arrays if they are numbers."""
        raise NotImplementedError

    def typed_columns(self) -> tuple[list[Any], list[Any]]:
        """Those whose type is categorical, and those whose type is a date."""
        return [], []

    def is_numeric(self) -> bool:
        return self.matrix(self.names) is not None

    def dicts(self, names: list[Any]) -> Iterator[dict[Any, Any]]:
        return (x if isinstance(x, dict) else x.as_dict() for x in self.records(names))


class RowsOf(Frame):
    """Some of a frame's rows. Each of its columns is converted once, for all such parts."""

    def __init__(self, whole: Frame) -> None:
        self.names, self.index_names, self._rows = whole.names, whole.index_names, slice(0, 0)
        self._matrix = functools.cache(lambda *names: whole.matrix([*names]))
        self._records = functools.cache(lambda names, *how: list(whole.records([*names], *how)))

    def __getitem__(self, rows: slice) -> "RowsOf":
        part = copy.copy(self)
        part._rows = rows
        return part

    @property
    def shape(self) -> tuple[int, int]:
        return self._rows.stop - self._rows.start, len(self.names)

    def matrix(self, names: list[Any]) -> Any:
        return None if (whole := self._matrix(*names)) is None else whole[self._rows]

    def records(
        self, names: list[Any], exact: Collection[Any] = (), categorical: bool = False
    ) -> Iterable[Any]:
        return self._records(tuple(names), tuple(exact), categorical)[self._rows]


class _LibraryFrame(Frame):
    """A subclass says how its library selects and converts columns."""

    def __init__(self, frame: Any, labels: list[Any]) -> None:
        kinds = set(map(type, labels))
        if len({issubclass(kind, str) for kind in kinds}) > 1:
            raise InputTypeError("the frame's column names must be all strings, or none")
        self._frame, self.names = frame, labels if kinds == {str} else column_names(labels)
        if len(set(self.names)) < len(self.names):
            repeated = [name for name, count in Counter(self.names).items() if count > 1]
            raise ValueError(f"the frame has more than one column named {repeated[0]!r}")

    @property
    def shape(self) -> tuple[int, int]:
        return len(self._frame), len(self.names)

    @functools.cached_property
    def index_names(self) -> Collection[str]:  # type: ignore[override]
        return {n for n in self.names if type(n) is str and _UNNAMED_INDEX.fullmatch(n)}

    def is_numeric(self) -> bool:
        return all(map(self._is_number, self._dtypes(self._frame)))

    def matrix(self, names: list[Any]) -> Any:
        return self._to_matrix(self._chosen(names))

    def typed_columns(self) -> tuple[list[Any], list[Any]]:
        types = list(zip(self.names, self._dtypes(self._frame), strict=True))
        others = [(name, str(dtype)) for name, dtype in types if not self._is_number(dtype)]
        return (
            [name for name, dtype in others if _CATEGORICAL.match(dtype)],
            [name for name, dtype in others if _DATE.match(dtype)],
        )

    def columns(self, step: int = 1) -> dict[Any, Sequence[Any]]:
        part = copy.copy(self)
        part._frame = getattr(self._frame, "iloc", self._frame)[::step]
        names = [name for name in self.names if name not in self.index_names]
        numeric = part._numeric(names)
        columns = part._lists([name for name in names if name not in numeric], True)
        matrix = part.matrix(list(numeric)) if numeric else np.empty((0, 0))
        if not isinstance(matrix, np.ndarray):
            return columns  # sparse, so they are neither codes nor row numbers
        return columns | dict(zip(numeric, matrix.T, strict=True))

    def records(
        self, names: list[Any], exact: Collection[Any] = (), categorical: bool = False
    ) -> Iterable[Any]:
        skipped = set(exact)
        numeric = [name for name in self._numeric(names) if name not in skipped]
        matrix = self.matrix(numeric) if numeric else np.empty((0, 0))
        is_dense, taken = isinstance(matrix, np.ndarray), set(numeric)
        columns = dict(zip(numeric, matrix.T, strict=True)) if is_dense else {}
        columns |= self._lists([name for name in names if name not in taken], categorical)
        names = [name for name in names if name in columns]
        records = Columns(names, [columns[name] for name in names], len(self._frame))
        return records if is_dense else _with_sparse_values(records, numeric, matrix)

    def _numeric(self, names: list[Any]) -> Collection[Any]:
        dtypes = dict(zip(self.names, self._dtypes(self._frame), strict=True))
        return dict.fromkeys(name for name in names if self._is_number(dtypes[name]))

    def _lists(self, names: list[Any], categorical: bool) -> dict[Any, Any]:
        lists = dict(zip(names, self._to_lists(self._chosen(names)), strict=True))
        for name in lists.keys() & self.typed_columns()[0] if categorical and names else ():
            texts = {cell: category_text(cell) for cell in set(lists[name]) - {None}}
            lists[name] = list(map(texts.get, lists[name]))
        return lists

    def _chosen(self, names: list[Any]) -> Any:
        return self._frame if names == self.names else self._select(names)

    def _select(self, names: list[Any]) -> Any:
        return self._frame.select(names)

    def _dtypes(self, frame: Any) -> list[Any]:
        raise NotImplementedError

    def _is_number(self, dtype: Any) -> bool:
        raise NotImplementedError

    def _to_matrix(self, frame: Any) -> Any:
        raise NotImplementedError

    def _to_lists(self, frame: Any) -> Iterable[list[Any]]:
        """The cells of each column, with None where they are missing."""
        raise NotImplementedError


def _with_sparse_values(records: Columns, names: list[Any], matrix: Any) -> Iterator[Any]:
    for record, (start, stop) in zip(records, pairwise(matrix.indptr.tolist()), strict=True):
        present = map(names.__getitem__, matrix.indices[start:stop].tolist())
        yield dict(zip(present, matrix.data[start:stop].tolist(), strict=True)) | record.as_dict()


class _Pandas(_LibraryFrame):
    def _select(self, names: list[Any]) -> Any:
        positions = {name: position for position, name in enumerate(self.names)}
        return self._frame.iloc[:, [positions[name] for name in names]]

    def _dtypes(self, frame: Any) -> list[Any]:
        return list(frame.dtypes.tolist())

    def _is_number(self, dtype: Any) -> bool:
        return dtype.kind in "biuf"

    def _to_matrix(self, frame: Any) -> Any:
        dtypes = set(self._dtypes(frame))
        if not all(map(self._is_number, dtypes)):
            return None
        if any(map(_leaves_out_zeros, dtypes)):
            return _to_csr(frame)
        if len(dtypes) == 1 and isinstance(dtypes.pop(), np.dtype):
            return np.asarray(frame.to_numpy())
        # pandas would put nullable or mixed types in an array of objects.
        return np.asarray(frame.to_numpy(np.float64, na_value=np.nan))

    def _to_lists(self, frame: Any) -> Iterable[list[Any]]:
        for _, column in frame.items():
            cells = column.astype(object).where(column.notna(), None) if column.hasnans else column
            yield cells.to_list()


def _leaves_out_zeros(dtype: Any) -> bool:
    fill = getattr(dtype, "fill_value", None)
    return isinstance(fill, int | float | np.generic) and bool(fill == 0)


def _to_csr(frame: Any) -> Any:
    rows: list[Array] = []
    values: list[Array] = []
    for _, column in frame.items():
        if _leaves_out_zeros(column.dtype):
            rows.append(column.array.sp_index.indices)
            values.append(column.array.sp_values)
        else:
            dense = column.to_numpy(np.float64, na_value=np.nan)
            rows.append(np.flatnonzero(dense))
            values.append(dense[rows[-1]])
    owners = np.concatenate(rows)
    order = np.argsort(owners, kind="stable")
    indices = np.repeat(np.arange(len(rows), dtype=np.int32), list(map(len, rows)))
    data = np.concatenate(values)
    return import_late("winnowkit.io.csr").Csr.of_lengths(
        data[order].astype(np.float32 if data.dtype == np.float32 else np.float64, copy=False),
        indices[order],
        np.bincount(owners, minlength=len(frame)),
        len(rows),
    )


class _Polars(_LibraryFrame):
    def _select(self, names: list[Any]) -> Any:
        positions = {name: position for position, name in enumerate(self.names)}
        return self._frame[:, [positions[name] for name in names]]  # a name may read as a pattern

    def _dtypes(self, frame: Any) -> list[Any]:
        return list(frame.dtypes)

    def _is_number(self, dtype: Any) -> bool:
        return bool(dtype.is_numeric()) or type(dtype).__name__ == "Boolean"

    def _to_matrix(self, frame: Any) -> Any:
        # Polars hashes its types in Python, and one of each class is enough.
        dtypes = {type(dtype): dtype for dtype in frame.dtypes}
        if not all(map(self._is_number, dtypes.values())):
            return None
        kinds = {kind.__name__ for kind in dtypes}
        has_null_flag = "Boolean" in kinds and any(frame.null_count().row(0))
        if has_null_flag or len(kinds) > 1 or kinds & {"Decimal", "Int128", "UInt128"}:
            frame = frame.cast(float)  # NumPy has no one type for these
        return np.asarray(frame.to_numpy())

    def _to_lists(self, frame: Any) -> Iterable[list[Any]]:
        return (column.to_list() for column in frame.get_columns())


class _Arrow(_LibraryFrame):
    """PyArrow imports other libraries as it converts columns, so a fork must wait for that."""

    @functools.cached_property
    def index_names(self) -> Collection[str]:  # type: ignore[override]
        stored = (self._frame.schema.pandas_metadata or {}).get("index_columns", ())
        return {*super().index_names, *(name for name in stored if isinstance(name, str))}

    def _dtypes(self, frame: Any) -> list[Any]:
        return list(frame.schema.types)

    def _is_number(self, dtype: Any) -> bool:
        return _ARROW_NUMBER.match(str(dtype)) is not None

    @no_fork
    def _to_matrix(self, frame: Any) -> Any:
        dtypes = set(self._dtypes(frame))
        if not all(map(self._is_number, dtypes)):
            return None
        dtype = "float32" if set(map(str, dtypes)) == {"float"} else "float64"
        matrix = np.empty(frame.shape, dtype, order="F")
        for target, column in zip(matrix.T, frame.columns, strict=True):
            target[:] = np.asarray(column)  # a null becomes NaN or None, and then NaN
        return matrix

    @no_fork
    def _to_lists(self, frame: Any) -> Iterable[list[Any]]:
        return [column.to_pylist() for column in frame.columns]


def as_frame(X: Any) -> Frame | None:
    """None unless it is a table, with at least one column."""
    kind = type(X)
    if hasattr(kind, "iloc") and hasattr(kind, "columns") and hasattr(kind, "to_numpy"):
        frame: _LibraryFrame = _Pandas(X, X.columns.tolist())
    elif hasattr(kind, "get_columns") and hasattr(kind, "to_numpy"):
        frame = _Polars(X, X.columns)
    elif hasattr(kind, "column_names") and hasattr(kind, "schema"):
        frame = _Arrow(X, X.column_names)
    elif hasattr(kind, "columns"):  # as an array it would lose its names
        raise InputTypeError(
            f"X is a {kind.__module__.partition('.')[0]} {kind.__name__}: convert it to a pandas "
            "or Polars frame, or a PyArrow table"
        )
    else:
        return None
    return frame if frame.names else None
