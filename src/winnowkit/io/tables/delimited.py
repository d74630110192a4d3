"""CSV, TSV and their like."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence

from winnowkit._core import split_delimited
from winnowkit.io.files import FileError
from winnowkit.io.tables.block import CELLS_PER_BLOCK, CHARACTERS_PER_BLOCK, Block
from winnowkit.io.tables.dialect import Row, choose_dialect, is_blank
from winnowkit.io.tables.header import Expected, find_header
from winnowkit.io.tables.lines import MOST_CHARACTERS, Lines
from winnowkit.io.tables.numbers import Numbers

_SAMPLE_LINES = 200
_PLAIN_SEPARATORS = frozenset("\t;|,")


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
        head, _ = lines.peek(_SAMPLE_LINES, MOST_CHARACTERS, wait=not eager)
        self.dialect, sample = choose_dialect(list(io.StringIO(head)), separator)
        self._header_line, self._names = (
            find_header(lines.file, sample, has_header, expected) if sample else (0, [])
        )

    def numbers(self, point: str | None = None) -> Numbers:
        # Where semicolons separate cells, 1.234 is as likely to be over a thousand.
        return Numbers(point, point_is_usual=self.dialect.separator != ";")

    def __iter__(self) -> Iterator[Block]:
        most_rows = max(CELLS_PER_BLOCK // (len(self._names) or 1), 100)
        for line, _ in self._rows() if self._header_line else ():
            if line >= self._header_line:
                break
        while block := self._plain_block(most_rows) or self._parsed_block(most_rows):
            yield block

    def _rows(self) -> Iterator[Row]:
        return self.dialect.rows(self._lines.file, self._lines, self._lines.n_lines + 1)

    def _plain_block(self, most_rows: int) -> Block | None:
        """What `_parsed_block` would give, many times as fast, or None."""
        lines, names, (separator, spans_lines) = self._lines, self._names, self.dialect
        if not any(names) or separator not in _PLAIN_SEPARATORS:
            return None
        text, n_rows = lines.peek(most_rows, CHARACTERS_PER_BLOCK, wait=not self._eager)
        columns = split_delimited(text.encode(), n_rows, len(names), ord(separator), spans_lines)
        if not n_rows or not columns or columns[-1].has_text(names[-1].encode()):  # a header again?
            return None
        lines.skip(n_rows, len(text))
        return self._block(range(lines.n_lines - n_rows + 1, lines.n_lines + 1), columns)

    def _parsed_block(self, most_rows: int) -> Block | None:
        lines, width, start = self._lines, len(self._names), self._lines.n_characters
        rows: list[Row] = []
        for line, cells in self._rows():
            if not is_blank(cells):
                if len(cells) != width and (len(cells) < width or not is_blank(cells[width:])):
                    problem = f"the table has {width} columns, but this row has {len(cells)}"
                    raise FileError(lines.file, line, problem)
                if cells != self._names:  # files joined end to end repeat the header
                    rows.append((line, cells))
            if rows and (
                len(rows) == most_rows
                or lines.n_characters - start > CHARACTERS_PER_BLOCK
                or (self._eager and not lines.n_waiting)
            ):
                break
        if not rows:
            return None
        numbers, by_row = zip(*rows, strict=True)
        return self._block(numbers, zip(*by_row, strict=False))

    def _block(self, lines: Sequence[int], columns: Iterable[Sequence[str]]) -> Block:
        # A column with no name is a row number that an export has added.
        named = {name: cells for name, cells in zip(self._names, columns, strict=False) if name}
        return Block(self._lines.file, lines, named, typed=False)
