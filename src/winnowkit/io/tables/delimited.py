"""CSV, TSV and their like."""

import csv
from collections.abc import Iterator

from winnowkit.io.files import FileError
from winnowkit.io.tables.block import CELLS_PER_BLOCK, CHARACTERS_PER_BLOCK, Block
from winnowkit.io.tables.dialect import Row, choose_dialect, is_blank
from winnowkit.io.tables.header import Expected, find_header
from winnowkit.io.tables.lines import MOST_CHARACTERS, Lines
from winnowkit.io.tables.numbers import Numbers

_SAMPLE_LINES = 200


class Delimited:
    """Iterates over blocks. If `eager`, a block is no more than what has arrived."""

    def __init__(
        self,
        lines: Lines,
        expected: Expected,
        *,
        separator: str | None = None,
        has_header: bool | None = None,
        eager: bool = False,
    ) -> None:
        csv.field_size_limit(MOST_CHARACTERS)
        self._lines, self._eager = lines, eager
        self.dialect, sample = choose_dialect(lines.peek(_SAMPLE_LINES, wait=not eager), separator)
        self._header_line, self._names = (
            find_header(lines.file, sample, has_header, expected) if sample else (0, [])
        )

    def numbers(self, point: str | None = None) -> Numbers:
        # Where semicolons separate cells, 1.234 is as likely to be over a thousand.
        return Numbers(point, point_is_usual=self.dialect.separator != ";")

    def __iter__(self) -> Iterator[Block]:
        lines, width = self._lines, len(self._names)
        most_rows, n_characters = max(CELLS_PER_BLOCK // (width or 1), 100), 0
        rows: list[Row] = []
        for row in self.dialect.rows(lines.file, lines):
            line, cells = row
            if line > self._header_line and not is_blank(cells):
                if len(cells) != width and (len(cells) < width or not is_blank(cells[width:])):
                    problem = f"the table has {width} columns, but this row has {len(cells)}"
                    raise FileError(lines.file, line, problem)
                if cells != self._names:  # files joined end to end repeat the header
                    rows.append(row)
            if rows and (
                len(rows) == most_rows
                or lines.n_characters - n_characters > CHARACTERS_PER_BLOCK
                or (self._eager and not lines.waiting)
            ):
                yield self._block(rows)
                rows, n_characters = [], lines.n_characters
        if rows:
            yield self._block(rows)

    def _block(self, rows: list[Row]) -> Block:
        lines, cells = zip(*rows, strict=True)
        # A column with no name is a row number that an export has added.
        columns = zip(self._names, zip(*cells, strict=False), strict=False)
        return Block(self._lines.file, lines, {name: c for name, c in columns if name}, typed=False)
