"""River's mini-batches: frames of any library that Narwhals, River's own dependency, can read."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any

from winnowkit._utils.imports import require

narwhals = require("narwhals.stable.v2", "river")


def rows_of(X: Any, rename: Callable[[Hashable], str | int]) -> list[dict[str | int, Any]]:
    """Dicts, since a learner would expect a frame's columns in every later frame."""
    frame = narwhals.from_native(X, eager_only=True)
    rows: list[dict[str | int, Any]] = [{} for _ in range(len(frame))]
    for column in frame.iter_columns():
        name = rename(column.name)
        for row, value in _cells(column):
            rows[row][name] = value
    return rows


def _cells(column: Any) -> Iterable[tuple[int, Any]]:
    """Row numbers and values, but for those that a sparse column leaves out."""
    array: Any = getattr(column.to_native(), "array", None)
    # River's word counts are sparse, and pandas fills those with 0 or NaN, by their type.
    if hasattr(array, "sp_index") and not abs(array.fill_value) > 0:
        return zip(array.sp_index.indices.tolist(), array.sp_values.tolist(), strict=True)
    return enumerate(column.to_list())


def series_like(X: Any, values: Any) -> Any:
    frame = narwhals.from_native(X, eager_only=True)
    return _with_index_of(frame, narwhals.new_series("", values, backend=frame.implementation))


def frame_like(X: Any, columns: dict[Any, Any]) -> Any:
    frame = narwhals.from_native(X, eager_only=True)
    if not frame.implementation.is_pandas_like():  # only pandas takes names that are not strings
        columns = {str(name): values for name, values in columns.items()}
    return _with_index_of(frame, narwhals.from_dict(columns, backend=frame.implementation))


def _with_index_of(frame: Any, result: Any) -> Any:
    native, index = result.to_native(), narwhals.maybe_get_index(frame)
    if index is not None:
        native.index = index
    return native
