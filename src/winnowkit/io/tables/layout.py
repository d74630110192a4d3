"""Which column is the label and what the others hold: all that a model needs to read a table."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from winnowkit._utils.types import Array
from winnowkit.base import kinds
from winnowkit.base.kinds import Kind
from winnowkit.io.files import FileError
from winnowkit.io.tables import cells, labels
from winnowkit.io.tables.block import Block, check_width
from winnowkit.io.tables.dates import Dates
from winnowkit.io.tables.header import Expected, are_numbered, folded
from winnowkit.io.tables.names import find_column, listing
from winnowkit.io.tables.numbers import Numbers
from winnowkit.io.tables.table import Table

_ADD = "add it, or give --skip-rows if the header is further down"


@dataclass
class Layout:
    columns: dict[str, Kind | None]
    """In the order of the training file, with the label. None until a column has had a value."""
    label: str | None
    optional: set[str] = field(default_factory=set)
    """Columns that some training records lacked."""
    label_spellings: dict[int, str] = field(default_factory=dict)
    """Of the whole numbers that were written otherwise than Python writes them, such as +1."""
    infers: bool = False
    """Whether the model's `Features` can be told of text, dates and identifiers."""
    crosses: Sequence[tuple[Any, Any]] = ()
    listed: dict[str, Kind] = field(default_factory=dict)
    """The columns decided so far that `Features` must list. It is replaced, and never changed."""

    @classmethod
    def of(cls, block: Block, label: str | None, *, regression: bool) -> Self:
        """With only the label decided."""
        columns: dict[str, Kind | None] = dict.fromkeys(block.columns)
        if label is not None:
            columns[label] = Kind.NUMBER if regression else labels.kind_of(block, label)
        return cls(columns, label)

    def as_json(self) -> dict[str, Any]:
        return {
            "columns": list(self.columns.items()),  # pairs, because the order matters
            "label": self.label,
            "optional": sorted(self.optional),
            "label_spellings": list(self.label_spellings.items()),
        }

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Self:
        columns = {name: kind and Kind(kind) for name, kind in saved["columns"]}
        spellings = {int(label): str(text) for label, text in saved.get("label_spellings", ())}
        return cls(columns, saved["label"], set(saved["optional"]), spellings)

    def choose(self, block: Block, chosen: Mapping[str, Kind]) -> None:
        """Take the user's word for these columns."""
        for name, kind in chosen.items():
            if name != self.label:
                self._settle(block, {name: kind})
            elif kind == Kind.IGNORED:
                raise FileError(block.file, None, f"the label, {name!r}, cannot be ignored")
            elif self.columns[name] != Kind.NUMBER:
                self.columns[name] = labels.as_label(kind)

    def decide(self, block: Block) -> None:
        """Find the kinds of the undecided columns that have values here."""
        # Only records are flattened. In a table, "a.b" is no part of "a".
        is_nested = block.rows is not None
        ignored = {n for n, kind in self.columns.items() if is_nested and kind == Kind.IGNORED}
        new = {n: values for n, values in block.columns.items() if self.columns.get(n) is None}
        inside = [name for name in new if ignored and not ignored.isdisjoint(kinds.paths(name))]
        self.columns |= dict.fromkeys(new) | dict.fromkeys(inside, Kind.IGNORED)
        new = {name: values for name, values in new.items() if self.columns[name] is None}
        if self.infers:
            has_others = bool(new) and any(self.features().values())
            self._settle(block, kinds.kinds_of(new, self.crosses, has_others))
            inner = kinds.fields_in_lists({n: new[n] for n in new if self.columns[n] == Kind.LIST})
            found = kinds.kinds_of(inner, self.crosses, has_others=True)
            self._list(inner, {n: kind for n, kind in found.items() if n not in self.listed})
            return
        for name, values in new.items():
            kind = kinds.plain_kind(kinds.present_cells(values))
            self.columns[name] = Kind.CATEGORY if kind in (Kind.TEXT, Kind.DATE) else kind

    def _settle(self, block: Block, found: Mapping[str, Kind | None]) -> None:
        """A name that is no column is a field inside a list, or a part of a date."""
        self.columns |= {
            name: kind
            for name, kind in found.items()
            if name in block.columns or name in self.columns or kind == Kind.IGNORED
        }
        # In CSV every number is a string, which a caller in Python will have converted.
        self._list(
            block.columns, {n: k for n, k in found.items() if block.typed or k != Kind.NUMBER}
        )

    def _list(self, columns: Mapping[str, Sequence[Any]], found: Mapping[str, Kind | None]) -> None:
        listed = {
            name: kind
            for name, kind in found.items()
            if kind and kinds.is_declared(kind, columns.get(name, [0]))
        }
        self.listed = self.listed | listed if listed else self.listed

    def features(self) -> dict[str, Kind | None]:
        return {
            name: kind
            for name, kind in self.columns.items()
            if name != self.label and kind != Kind.IGNORED
        }

    def expected(self) -> Expected:
        names = list(self.columns)
        unlabelled = [name for name in names if name != self.label]
        return Expected(names, [names, unlabelled] if self.label else [names])

    def align(self, block: Block, label: str | None, *, by_record: bool = False) -> Block:
        """The block with this layout's spelling of the names. `label` is the user's name for it.

        If `by_record`, what a record's keys mean does not depend on which others are in its block.
        """
        if places := self._by_position(block):
            with suppress(FileError):
                label = label and places[find_column(block.file, block.columns, label)]
            block = block.renamed(places)
        if label and self.label:
            block = self._with_label(block, label, self.label)
        if block.columns.keys() <= self.columns.keys():
            return block
        if by_record and block.rows is not None:
            return _respelled(block, self.columns)
        absent = {folded(name): name for name in self.columns if name not in block.columns}
        names = {
            name: name if name in self.columns else absent.pop(folded(name), name)
            for name in block.columns
        }
        return block.renamed(names)

    def _by_position(self, block: Block) -> dict[str, str]:
        """What each column is to a model that learned from no header, if this file has one."""
        if block.rows is not None or not are_numbered(self.columns):
            return {}
        if not self.columns.keys().isdisjoint(map(folded, block.columns)):
            return {}
        orders = [order for order in self.expected().orders if len(order) == len(block.columns)]
        return dict(zip(block.columns, orders[0], strict=True)) if orders else {}

    def _with_label(self, block: Block, given: str, label: str) -> Block:
        with suppress(FileError):
            if find_column(block.file, self.columns, given) == label:
                return block
        try:
            column = find_column(block.file, block.columns, given)
        except FileError:
            if label in block.columns:
                raise
            return block  # which may need no label, or spell it otherwise
        if column != label and folded(column) in map(folded, self.features()):
            problem = f"column {column!r} is one of the model's features, so it cannot be the label"
            raise FileError(block.file, None, problem)
        names = {name: name for name in block.columns if name != label}
        return block.renamed(names | {column: label})

    def admitting(self, names: Iterable[str], kind: Kind) -> Self:
        """With those of the names that are new, as columns that a record may lack."""
        new = sorted(name for name in names if name not in self.columns)
        columns = self.columns | dict.fromkeys(new, kind)
        return replace(self, columns=columns, optional=self.optional.union(new))

    def extend(self, block: Block, *, is_first: bool = False) -> None:
        """Take in what a block of training data shows for the first time."""
        new = [name for name in block.columns if name not in self.columns]
        check_width(block.file, block.lines[-1], len(self.columns) + len(new))
        if block.rows is not None:
            self.optional.update(new)
        elif new and not is_first:
            problem = f"column {new[0]!r} is not in the first file: learn this one with --resume"
            raise FileError(block.file, None, problem)
        self.decide(block)
        if block.rows is not None:
            complete = {name for name, rows in block.rows.items() if len(rows) == len(block.lines)}
            self.optional |= self.columns.keys() - complete

    def check_columns(self, block: Block) -> None:
        needed = [n for n, kind in self.features().items() if kind and n not in self.optional]
        if missing := [name for name in needed if name not in block.columns]:
            problem = f"there is no column {missing[0]!r}, which the model needs"
            raise FileError(
                block.file, block.lines[0], f"{problem}: {_ADD}; {listing(block.columns)}"
            )

    def read(
        self, block: Block, numbers: Numbers, dates: Dates, *, labelled: bool, sort: bool
    ) -> tuple[Table | Array, Array | None]:
        """Examples, by column or as an array of dicts, and labels.

        Columns are in the training file's order. To `sort` them makes the model independent of that
        order, but numbers alone keep it: their model can also be given arrays.
        """
        names = [name for name in self.features() if name in block.columns]
        if not names and block.rows is None:
            raise FileError(block.file, None, f"there are no features; {listing(block.columns)}")
        all_numeric = all(self.columns[name] == Kind.NUMBER for name in names)
        if sort and (block.rows is not None or not all_numeric):
            names.sort(key=folded)
        label = self._label_of(block) if labelled else None
        values = self._values(block, numbers, dates, names if label is None else [*names, label])
        y = (
            None
            if label is None
            else labels.checked(block, label, self.columns[label], values.pop(label))
        )
        if block.rows is None:
            return Table.of(values, len(block.lines)), y
        if all(len(block.rows[name]) == len(block.lines) for name in values):
            return Table.of(values, len(block.lines), is_frame=False), y
        return _records(len(block.lines), values, block.rows), y

    def _values(
        self, block: Block, numbers: Numbers, dates: Dates, names: list[str]
    ) -> dict[str, Any]:
        numeric = [name for name in names if self.columns[name] in (Kind.NUMBER, Kind.INTEGER)]
        dated = [name for name in names if self.columns[name] == Kind.DATE]
        found = numbers.read(block, numeric) | dates.read(block, dated)
        return {name: found[name] if name in found else self._read(block, name) for name in names}

    def _read(self, block: Block, name: str) -> list[Any]:
        match self.columns[name]:
            case Kind.SET:
                return cells.read_sets(block, name)
            case Kind.BOOLEAN:
                return cells.read_booleans(block, name)
            case Kind.VALUE | Kind.LIST:
                return cells.read_values(block, name)
            case None:  # a value is one that the model has never seen
                is_left_out = kinds.is_missing if self.infers else lambda _: True
                return [None if is_left_out(cell) else str(cell) for cell in block.columns[name]]
        return cells.read_strings(block, name, as_spelled=name == self.label or not self.infers)

    def _label_of(self, block: Block) -> str:
        if self.label is None or self.label not in block.columns:
            problem = (
                f"there is no label column {self.label!r}: give --label; {listing(block.columns)}"
            )
            raise FileError(block.file, block.lines[0], problem)
        if block.rows is not None and len(rows := block.rows[self.label]) < len(block.lines):
            row = min(set(range(len(block.lines))).difference(rows))
            raise FileError(
                block.file, block.lines[row], f"there is no label {self.label!r}: {labels.REMEDY}"
            )
        return self.label


def _respelled(block: Block, names: Collection[str]) -> Block:
    """Each record's keys as they are in `names`. Of several spellings, the exact one counts."""
    spelled = {folded(name): name for name in names}
    columns, rows = dict(block.columns), dict(block.rows or {})
    merged: dict[str, dict[int, Any]] = {}
    for key in sorted(key for key in columns if key not in names and folded(key) in spelled):
        cells = merged.setdefault(spelled[folded(key)], {})
        cells.update(zip(rows.pop(key), columns.pop(key), strict=True))
    for name, cells in merged.items():
        cells.update(zip(rows.get(name, ()), columns.get(name, ()), strict=True))
        rows[name] = sorted(cells)
        columns[name] = [cells[row] for row in rows[name]]
    return replace(block, columns=columns, rows=rows)


def _records(n_rows: int, values: Mapping[str, Any], rows: Mapping[str, Sequence[int]]) -> Array:
    records: list[dict[str, Any]] = [{} for _ in range(n_rows)]
    for name, column in values.items():
        plain = column.tolist() if isinstance(column, np.ndarray) else column
        for row, cell in zip(rows[name], plain, strict=True):
            records[row][name] = cell
    return np.array(records, object)
