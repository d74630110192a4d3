"""Reading on past bad lines, each of which gives an error in its place."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from winnowkit.io.files import FileError
from winnowkit.io.tables.lines import Lines

Row = TypeVar("Row")
Rows = TypeVar("Rows")

_MOST_ROWS = 1024


def line_by_line(
    lines: Lines, parse: Callable[[int, str], Row | None], join: Callable[[dict[int, Row]], Rows]
) -> Iterator[Rows | FileError]:
    """`parse` gives None for a line that is no row. Rows are passed on once no more are waiting."""
    rows: dict[int, Row] = {}
    for text in lines:
        fault = None
        try:
            lines.check_decoded(text)
            if (row := parse(lines.n_lines, text)) is not None:
                rows[lines.n_lines] = row
        except FileError as error:
            fault = error
        if rows and (fault or len(rows) == _MOST_ROWS or not lines.n_waiting):
            yield join(rows)
            rows = {}
        if fault:
            yield fault
