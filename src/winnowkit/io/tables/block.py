"""Some rows of a table, as every reader gives them."""

import shlex
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from winnowkit.base.kinds import flattened, looks_numeric
from winnowkit.io.files import FileError

CELLS_PER_BLOCK = 2**17
CHARACTERS_PER_BLOCK = 2**23
MOST_COLUMNS = 2**22
_LAST_LINE_OF_HEADERS = 20


def check_width(file: str, line: int | None, n_columns: int) -> None:
    if n_columns > MOST_COLUMNS:
        raise FileError(file, line, f"the table has more than {MOST_COLUMNS:,} columns")


def flat_record(file: str, line: int, record: Mapping[str, Any]) -> dict[str, Any]:
    try:
        return flattened(record)
    except ValueError as error:
        raise FileError(file, line, str(error)) from None


@dataclass
class Block:
    file: str
    lines: Sequence[int]
    columns: Mapping[str, Sequence[Any]]
    typed: bool = True
    """Whether the format tells numbers from strings. If not, every cell is a string."""
    rows: Mapping[str, Sequence[int]] | None = None
    """The rows that each column's cells are in, where a row can lack a column."""

    @classmethod
    def of_records(cls, file: str, records: Mapping[int, Mapping[str, Any]]) -> Self:
        """From each line's record, which is flat."""
        cells: dict[str, list[Any]] = defaultdict(list)
        rows: dict[str, list[int]] = defaultdict(list)
        for row, record in enumerate(records.values()):
            for name, cell in record.items():
                cells[name].append(cell)
                rows[name].append(row)
        return cls(file, list(records), dict(cells), rows=dict(rows))

    def halves(self) -> list[Self]:
        middle = len(self.lines) // 2
        return [self._part(0, middle), self._part(middle, len(self.lines))]

    def _part(self, start: int, stop: int) -> Self:
        columns, rows = {}, {}
        for name, cells in self.columns.items():
            places = range(len(cells)) if self.rows is None else self.rows[name]
            if kept := [cell for cell, row in enumerate(places) if start <= row < stop]:
                columns[name] = [cells[cell] for cell in kept]
                rows[name] = [places[cell] - start for cell in kept]
        lines = self.lines[start:stop]
        return replace(self, lines=lines, columns=columns, rows=self.rows and rows)

    def renamed(self, names: Mapping[str, str]) -> Self:
        """With only the columns that `names` has."""
        rows = self.rows and {new: self.rows[old] for old, new in names.items()}
        columns = {new: self.columns[old] for old, new in names.items()}
        return replace(self, columns=columns, rows=rows)

    def not_a(self, column: str, cell: int, wanted: str) -> FileError:
        value = self.columns[column][cell]
        placeholder = shlex.quote(str(value).strip()[:60])
        problem = (
            f"{value!r:.60} is not {wanted}: correct it, give --missing={placeholder} if it stands "
            "for no value, or train with --category or --ignore"
        )
        line = self.lines[0]
        if cell == 0 and not self.typed and 1 < line <= _LAST_LINE_OF_HEADERS and self._has_names():
            problem += (
                f". If this line is a second header, drop it with --skip-rows {line}-{line}, or "
                f"take its names with --skip-rows {line - 1}"
            )
        return self.error(column, cell, problem)

    def _has_names(self) -> bool:
        """Whether the first of several rows has no number."""
        return len(self.lines) > 1 and not any(looks_numeric(c[0]) for c in self.columns.values())

    def error(self, column: str, cell: int, problem: str) -> FileError:
        row = cell if self.rows is None else self.rows[column][cell]
        return FileError(self.file, self.lines[row], f"column {column!r}: {problem}")
