"""Looking at the columns of a frame or of records, to choose `Features` or to check them."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

from winnowkit._core import InputTypeError
from winnowkit._core.dates import AmbiguousDateError, order_of
from winnowkit._utils.types import Examples
from winnowkit.base import kinds
from winnowkit.base.frames import Frame
from winnowkit.base.inputs import as_table, count_rows
from winnowkit.base.kinds import Kind
from winnowkit.features import ROLES, Features

_FIRST_LOOK, _SECOND_LOOK = 30, 5000  # rows
_MANY_NUMBERS, _MANY_WHOLE_NUMBERS = 100, 1000  # different ones


def _columns_of(table: Any, most_rows: int | None = None) -> dict[Any, Sequence[Any]]:
    """The cells of each field, at any depth, from rows all over the table."""
    step = count_rows(table) // most_rows + 1 if most_rows else 1
    if not isinstance(table, Frame):
        return _transposed([row for row in table[::step] if isinstance(row, Mapping)])
    columns: dict[Any, Sequence[Any]] = {}
    for name, cells in table.columns(step).items():
        is_nested = isinstance(cells, list) and dict in set(map(type, cells))
        columns |= _transposed([{name: cell} for cell in cells]) if is_nested else {name: cells}
    return columns


def _transposed(records: list[Mapping[Any, Any]]) -> dict[Any, Sequence[Any]]:
    columns: dict[Any, Any] = defaultdict(list)
    for record in records:
        for name, cell in kinds.flattened(record).items():
            columns[name].append(cell)
    return columns


def _unlisted(table: Any, columns: Mapping[Any, Any], features: Features | None) -> dict[Any, Any]:
    """The columns that `features` does not list, and that are not inside a field that it does."""
    listed = {str(field) for role in ROLES for field in getattr(features, role, ())}
    if not listed:
        return dict(columns)
    rows = [table.names] if isinstance(table, Frame) else kinds.spread(table, _FIRST_LOOK)
    flat = {name for row in rows if isinstance(row, Mapping | list) for name in row}
    return {
        name: cells
        for name, cells in columns.items()
        if listed.isdisjoint([str(name)] if name in flat else kinds.paths(name))
    }


def parameters_for(sample: Examples, given: Features, overrides: Collection[str]) -> dict[str, Any]:
    table = as_table(sample)
    is_records = isinstance(table, list | tuple) and all(isinstance(x, Mapping) for x in table)
    if not (is_records or isinstance(table, Frame)) or not count_rows(table):
        raise InputTypeError("the sample must be a frame or a list of dicts, and not be empty")
    every = _columns_of(table)
    every |= kinds.fields_in_lists(every)
    columns = _unlisted(table, every, given)
    categorical = [] if is_records else table.typed_columns()[0]
    others = {name: cells for name, cells in columns.items() if name not in categorical}
    has_others = len(others) < len(every) - len(given.ignore)
    found = kinds.kinds_of(others, given.crosses, has_others)
    fields = {role: list(getattr(given, role)) for role in ROLES}
    for name, cells in columns.items():
        kind = found.get(name, Kind.CATEGORY)
        if kind and (name in categorical or kinds.is_declared(kind, cells)):
            role = kinds.ROLES[kind]
            if role not in overrides or getattr(given, role):
                fields[role].append(name)
    for name in set(fields["numbers"]).intersection(columns):
        _check_numbers(name, columns[name])
    order = given.date_order or _date_order({n: every[n] for n in fields["dates"] if n in every})
    return fields | {"date_order": order}


def _check_numbers(name: Any, cells: Sequence[Any]) -> None:
    for cell in kinds.present_cells(cells):
        with suppress(TypeError, ValueError):
            float(cell)
            continue
        raise ValueError(
            f"column {name!r} seems to hold numbers, but {cell!r:.60} is not a plain one: convert "
            "the column, or list it in categories or ignore"
        )


def _date_order(columns: Mapping[Any, Sequence[Any]]) -> str | None:
    try:
        return order_of(cell for cells in columns.values() for cell in cells)
    except AmbiguousDateError as error:
        raise ValueError(f"{error}: give date_order={error.options(repr)}") from None


def refuse_numbers_as_categories(table: Any, features: Features | None) -> None:
    """One blank makes pandas read a column of numbers as strings, and each would be a category."""
    is_frame = isinstance(table, Frame)
    if count_rows(table) < _MANY_NUMBERS or (is_frame and table.is_numeric()):
        return
    suspects = [
        name
        for name, cells in _unlisted(table, _columns_of(table, _FIRST_LOOK), features).items()
        if isinstance(cells, list)
        and any(isinstance(cell, str) and kinds.looks_numeric(cell) for cell in cells)
    ]
    columns = _columns_of(table, _SECOND_LOOK) if suspects else {}
    for name in suspects:
        values = list({cell: None for cell in columns.get(name, ()) if isinstance(cell, str)})
        # Records give ids as strings on purpose, and so may a table.
        are_ids = all(value.isdigit() or not value for value in values)
        is_wanted = are_ids and not (is_frame and len(values) >= _MANY_WHOLE_NUMBERS)
        if len(values) < _MANY_NUMBERS or is_wanted or (is_frame and _is_categorical(table, name)):
            continue
        if kinds.plain_kind(present := kinds.present_cells(values)) == Kind.NUMBER:
            raise ValueError(
                f"{name!r} holds numbers as strings, such as {present[0]!r:.60}, and each would be "
                f"a category: convert them; or if they are like '1234.5', give features="
                f"Features(numbers=[{name!r}]); or if they are codes, categories=[{name!r}]"
            )


def _is_categorical(frame: Frame, name: Any) -> bool:
    return name in frame.typed_columns()[0]
