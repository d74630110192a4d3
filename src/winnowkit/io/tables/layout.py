"""Which column is the label and what the others hold: all that a model needs to read a table."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from winnowkit._utils.types import Array
from winnowkit.io.files import FileError
from winnowkit.io.tables import kinds
from winnowkit.io.tables.block import Block, check_width
from winnowkit.io.tables.header import Expected, folded
from winnowkit.io.tables.kinds import Kind
from winnowkit.io.tables.numbers import Numbers
from winnowkit.io.tables.table import Table

LABEL_NAMES = ("label", "target", "class", "y")
_READERS: dict[Kind | None, Callable[[Block, str], list[Any]]] = {
    None: lambda block, name: [None] * len(block.columns[name]),
    Kind.SET: kinds.read_sets,
    Kind.BOOLEAN: kinds.read_booleans,
    Kind.CATEGORY: kinds.read_strings,
    Kind.TEXT: kinds.read_strings,
    Kind.VALUE: kinds.read_values,
}


@dataclass
class Layout:
    columns: dict[str, Kind | None]
    """In the order of the training file, with the label. None until a column has had a value."""
    label: str | None
    optional: set[str] = field(default_factory=set)
    """Columns that some training records lacked."""

    @classmethod
    def of(
        cls, block: Block, label: str | None, chosen: Mapping[str, Kind], *, regression: bool
    ) -> Self:
        """Decide from the first block, except for the columns whose kind the user has chosen."""
        given = {
            find_column(block.file, block.columns, name): kind for name, kind in chosen.items()
        }
        columns = {name: given.get(name) or kinds.kind_of(block, name) for name in block.columns}
        if label is not None and regression:
            columns[label] = Kind.NUMBER
        elif label is not None:
            as_label = {Kind.NUMBER: Kind.INTEGER, Kind.TEXT: Kind.CATEGORY, None: Kind.CATEGORY}
            columns[label] = as_label.get(columns[label], columns[label])
            if columns[label] == Kind.IGNORED:
                raise FileError(block.file, None, f"the label, {label!r}, cannot be ignored")
        return cls(columns, label)

    def as_json(self) -> dict[str, Any]:
        # Pairs, because the order matters.
        columns = list(self.columns.items())
        return {"columns": columns, "label": self.label, "optional": sorted(self.optional)}

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Self:
        columns = {name: kind and Kind(kind) for name, kind in saved["columns"]}
        return cls(columns, saved["label"], set(saved["optional"]))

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
        return _renamed(block, names)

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
        return _renamed(block, names | {column: label})

    def admitting(self, names: Iterable[str], kind: Kind) -> Self:
        """With those of the names that are new, as columns that a record may lack."""
        new = sorted(name for name in names if name not in self.columns)
        columns = self.columns | dict.fromkeys(new, kind)
        return replace(self, columns=columns, optional=self.optional.union(new))

    def extend(self, block: Block) -> None:
        """Take in what a block of training data shows for the first time."""
        n_new = sum(name not in self.columns for name in block.columns)
        check_width(block.file, block.lines[-1], len(self.columns) + n_new)
        for name in block.columns:
            if name not in self.columns:
                if block.rows is None:
                    problem = f"column {name!r} was not in the data that training began with"
                    raise FileError(block.file, None, problem)
                self.optional.add(name)
            if self.columns.get(name) is None:
                kind = kinds.kind_of(block, name)
                self.columns[name] = Kind.CATEGORY if kind == Kind.TEXT else kind
            if self.columns[name] == Kind.SET and name != self.label:
                raise block.error(name, 0, kinds.NESTED)
        if block.rows is not None:
            complete = {name for name, rows in block.rows.items() if len(rows) == len(block.lines)}
            self.optional |= self.columns.keys() - complete

    def check_columns(self, block: Block) -> None:
        needed = [n for n, kind in self.features().items() if kind and n not in self.optional]
        if missing := [name for name in needed if name not in block.columns]:
            problem = f"there is no column {missing[0]!r}, which the model needs"
            raise FileError(block.file, block.lines[0], f"{problem}; {_listing(block.columns)}")

    def read(
        self, block: Block, numbers: Numbers, *, labelled: bool, sort: bool
    ) -> tuple[Table | Array, Array | None]:
        """Examples, by column or as an array of dicts, and labels.

        Columns are in the training file's order. To `sort` them makes the model independent of that
        order, but numbers alone keep it: their model can also be given arrays.
        """
        names = [name for name in self.features() if name in block.columns]
        if not names and block.rows is None:
            raise FileError(block.file, None, f"there are no features; {_listing(block.columns)}")
        all_numeric = all(self.columns[name] == Kind.NUMBER for name in names)
        if sort and (block.rows is not None or not all_numeric):
            names.sort(key=folded)
        label = self._label_of(block) if labelled else None
        values = self._values(block, numbers, names if label is None else [*names, label])
        y = None if label is None else self._labels(block, label, values.pop(label))
        if block.rows is None:
            return Table.of(values, len(block.lines)), y
        if all(len(block.rows[name]) == len(block.lines) for name in values):
            return Table.of(values, len(block.lines), is_frame=False), y
        return _records(len(block.lines), values, block.rows), y

    def _values(self, block: Block, numbers: Numbers, names: list[str]) -> dict[str, Any]:
        numeric = [name for name in names if self.columns[name] not in _READERS]
        found = numbers.read(block, numeric)
        return {
            name: found[name] if name in found else _READERS[self.columns[name]](block, name)
            for name in names
        }

    def _label_of(self, block: Block) -> str:
        if self.label is None or self.label not in block.columns:
            problem = f"there is no label column {self.label!r}; {_listing(block.columns)}"
            raise FileError(block.file, block.lines[0], problem)
        if block.rows is not None and len(rows := block.rows[self.label]) < len(block.lines):
            row = min(set(range(len(block.lines))).difference(rows))
            raise FileError(block.file, block.lines[row], f"there is no label {self.label!r}")
        return self.label

    def _labels(self, block: Block, name: str, values: Any) -> Array:
        kind = self.columns[name]
        labels: Array = values if isinstance(values, np.ndarray) else np.array(values, object)
        missing = np.equal(labels, np.array(None)) | (labels != labels)
        if missing.any():
            raise block.error(name, int(missing.argmax()), "the label is missing")
        if kind != Kind.INTEGER:
            return labels.astype(bool) if kind == Kind.BOOLEAN else labels
        whole = (labels == np.rint(labels)) & (np.abs(labels) < 2**53)
        if not whole.all():
            problem = (
                f"{labels[whole.argmin()]} is not a class: choose another --label, name it with "
                "--category, or to predict numbers, train anew with --learner AdaptiveRegressor"
            )
            raise block.error(name, int(whole.argmin()), problem)
        return labels.astype(np.int64)


def _renamed(block: Block, names: Mapping[str, str]) -> Block:
    """With only the columns that `names` has."""
    rows = block.rows and {new: block.rows[old] for old, new in names.items()}
    columns = {new: block.columns[old] for old, new in names.items()}
    return replace(block, columns=columns, rows=rows)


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
    for name, cells in values.items():
        plain = cells.tolist() if isinstance(cells, np.ndarray) else cells
        for row, cell in zip(rows[name], plain, strict=True):
            records[row][name] = cell
    return np.array(records, object)


def _listing(names: Iterable[str]) -> str:
    return f"the columns are {', '.join(map(repr, names)):.300}"


def find_column(file: str, columns: Collection[str], name: str) -> str:
    """The column that a user means: by its name in any letter case, or its position from 1."""
    if name in columns:
        return name
    names = list(columns)
    for candidate in names:
        if folded(candidate) == folded(name):
            return candidate
    if name.isdecimal() and 1 <= int(name) <= len(names):
        return names[int(name) - 1]
    raise FileError(file, None, f"there is no column {name!r}; {_listing(names)}")


def conventional_label(names: Collection[str]) -> str | None:
    by_folded = {folded(name): name for name in names}
    return next((by_folded[name] for name in LABEL_NAMES if name in by_folded), None)


def guess_label(block: Block, features: Iterable[str], *, regression: bool) -> str:
    """A column with a conventional name; else the last or the first, if it can hold classes."""
    excluded = {find_column(block.file, block.columns, name) for name in features}
    names = [name for name in block.columns if name not in excluded]
    if (label := conventional_label(names)) is not None:
        return label
    for name in names[-1:] + names[:1]:
        if regression or kinds.may_be_classes(block, name):
            return name
    problem = f"say which column is the label, with --label; {_listing(block.columns)}"
    raise FileError(block.file, None, problem)
