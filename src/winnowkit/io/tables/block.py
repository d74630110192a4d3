"""Some rows of a table, as every reader gives them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from winnowkit.io.files import FileError

CELLS_PER_BLOCK = 2**17
CHARACTERS_PER_BLOCK = 2**23
MOST_COLUMNS = 2**22


def check_width(file: str, line: int | None, n_columns: int) -> None:
    if n_columns > MOST_COLUMNS:
        raise FileError(file, line, f"the table has more than {MOST_COLUMNS:,} columns")


@dataclass
class Block:
    file: str
    lines: Sequence[int]
    columns: Mapping[str, Sequence[Any]]
    typed: bool = True
    """Whether the format tells numbers from strings. If not, every cell is a string."""
    rows: Mapping[str, Sequence[int]] | None = None
    """The rows that each column's cells are in, where a row can lack a column."""

    def error(self, column: str, cell: int, problem: str) -> FileError:
        row = cell if self.rows is None else self.rows[column][cell]
        return FileError(self.file, self.lines[row], f"column {column!r}: {problem}")
