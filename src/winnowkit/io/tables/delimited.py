"""CSV, TSV and their like."""

import io
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence

from winnowkit._core import split_delimited
from winnowkit.io.files import FileError
from winnowkit.io.formats import format_by_name
from winnowkit.io.tables.block import CELLS_PER_BLOCK, CHARACTERS_PER_BLOCK, Block
from winnowkit.io.tables.dialect import Dialect, NumberedRow, choose_dialect, is_blank
from winnowkit.io.tables.header import (
    Expected,
    are_values,
    find_header,
    numbered,
    positional_names,
    unmarked,
)
from winnowkit.io.tables.lines import MOST_CHARACTERS, Lines
from winnowkit.io.tables.numbers import Numbers
from winnowkit.io.tables.recovery import line_by_line

_SAMPLE_LINES = 200
_MOST_EMPTY_FIRST_LINES = 10_000
PLAIN_SEPARATORS = ("\t", ";", "|", ",")


class Delimited:
    """Iterates over blocks. If `eager`, a block is no more than what has arrived.

    An empty row has a cell for each column, and nothing in any. In a table of one column, so has an
    empty line. Anything emptier is padding.
    """

    def __init__(
        self,
        lines: Lines,
        expected: Expected,
        *,
        separator: str | None = None,
        usual_separator: str | None = None,
        has_header: bool | None = None,
        eager: bool = False,
        keeps_empty_rows: bool = False,
    ) -> None:
        self._lines, self._eager, self._keeps_empty_rows = lines, eager, keeps_empty_rows
        self._header_line, self._names = 0, list[str]()
        head, has_values = self._head(separator, has_header, expected)
        if has_values:
            first_lines = list(io.StringIO(head))
            self.dialect, rows = choose_dialect(lines.file, first_lines, separator, usual_separator)
            sample = [(lines.n_lines + line, cells) for line, cells in rows]
            self._header_line, self._names = find_header(lines.file, sample, has_header, expected)
        else:
            self.dialect, sample = self._name_empty_rows(head, separator, has_header, expected), []
        # Files joined end to end repeat the header, but one word alone may as well be data.
        header = next((cells for line, cells in sample if line == self._header_line), self._names)
        self._last_names = {*self._names[-1:], *header[len(self._names) - 1 : len(self._names)]}
        self._n_header_cells, self._has_warned = len(header), False
        if len(self._names) == 1:
            if not are_values(cells[0] for line, cells in sample if line != self._header_line):
                self._last_names.clear()
            # No separator shows whether this is CSV, where a quoted cell may span lines.
            form = format_by_name(lines.file) or ("csv" if self._header_line else None)
            if separator is None and form == "csv":
                self.dialect = self.dialect._replace(spans_lines=True)

    def _head(
        self, separator: str | None, has_header: bool | None, expected: Expected
    ) -> tuple[str, bool]:
        """The first lines, and whether they have a value, past any that may be above a header."""
        lines, n_empty, wait = self._lines, 0, not self._eager
        value = re.compile(rf'[^\s"{re.escape(separator or "".join(PLAIN_SEPARATORS))}]')
        while n_empty < _MOST_EMPTY_FIRST_LINES:
            lines.peek(n_empty + 1, MOST_CHARACTERS, wait=True)
            head, n_lines = lines.peek(n_empty + _SAMPLE_LINES, MOST_CHARACTERS, wait=wait)
            if found := value.search(head):
                n_empty = head.count("\n", 0, found.start())
                return lines.peek(n_empty + _SAMPLE_LINES, MOST_CHARACTERS, wait=wait)[0], True
            if len(head) > MOST_CHARACTERS:
                break
            is_due = self._eager and has_header is False and self._has_rows(head, expected)
            if is_due or n_lines == n_empty:
                return head, False
            n_empty = n_lines
        problem = "the first lines are all empty: remove them, or if they are rows, add a header"
        raise FileError(lines.file, None, problem)

    def _name_empty_rows(
        self, head: str, separator: str | None, has_header: bool | None, expected: Expected
    ) -> Dialect:
        separator = separator or next((s for s in PLAIN_SEPARATORS if s in head), "\t")
        dialect = Dialect(separator, spans_lines=separator != "\t")
        if not has_header and self._has_rows(head, expected):
            rows = dialect.rows(self._lines.file, io.StringIO(head))
            widest = max(rows, key=lambda row: len(row[1]))
            orders = expected.orders or [list(map(numbered, range(len(widest[1]))))]
            self._names = positional_names(self._lines.file, [widest], orders)
        return dialect

    def _has_rows(self, empty_lines: str, expected: Expected) -> bool:
        takes_one_column = any(len(order) == 1 for order in expected.orders)
        cells = empty_lines if takes_one_column else empty_lines.strip(" \n")
        return self._keeps_empty_rows and bool(cells)

    def numbers(self, point: str | None = None) -> Numbers:
        # Where semicolons separate cells, 1.234 is as likely to be over a thousand.
        return Numbers(point, point_is_usual=self.dialect.separator != ";")

    def __iter__(self) -> Iterator[Block]:
        most_rows = max(CELLS_PER_BLOCK // max(len(self._names), 1), 100)
        self._skip_header()
        while self._names and (
            block := self._plain_block(most_rows) or self._parsed_block(most_rows)
        ):
            yield block

    def read_past_faults(self) -> Iterator[Block | FileError]:
        """Each line is a row, so that a stray quote cannot swallow the lines after it."""

        def parse(line: int, text: str) -> list[str] | None:
            [(_, cells)] = self.dialect.rows(self._lines.file, [text], line)
            return self._data_cells(line, cells)

        self._skip_header()
        return line_by_line(self._lines, parse, self._of_rows) if self._names else iter(())

    def _skip_header(self) -> None:
        for line, _ in self._rows() if self._header_line else ():
            if line >= self._header_line:
                break

    def _rows(self) -> Iterator[NumberedRow]:
        return self.dialect.rows(self._lines.file, self._lines, self._lines.n_lines + 1)

    def _plain_block(self, most_rows: int) -> Block | None:
        """What `_parsed_block` would give, many times as fast, or None."""
        lines, names, (separator, spans_lines) = self._lines, self._names, self.dialect
        if not any(names) or separator not in PLAIN_SEPARATORS:
            return None
        text, n_rows = lines.peek(most_rows, CHARACTERS_PER_BLOCK, wait=not self._eager)
        columns = split_delimited(text.encode(), n_rows, len(names), ord(separator), spans_lines)
        if not n_rows or not columns:
            return None
        if any(columns[-1].has_text(name.encode()) for name in self._last_names):
            return None
        lines.skip(n_rows, len(text))
        return self._block(range(lines.n_lines - n_rows + 1, lines.n_lines + 1), columns)

    def _parsed_block(self, most_rows: int) -> Block | None:
        lines, start = self._lines, self._lines.n_characters
        rows: dict[int, list[str]] = {}
        for line, cells in self._rows():
            if (data := self._data_cells(line, cells)) is not None:
                rows[line] = data
            if rows and (
                len(rows) == most_rows
                or lines.n_characters - start > CHARACTERS_PER_BLOCK
                or (self._eager and not lines.n_waiting)
            ):
                break
        return self._of_rows(rows) if rows else None

    def _data_cells(self, line: int, cells: list[str]) -> list[str] | None:
        """One for each column, or None if the row is padding or a repeat of the header."""
        width = len(self._names)
        if is_blank(cells):
            return cells[:width] if self._keeps_empty_rows and len(cells) >= width else None
        if len(cells) != width:
            self._check_extra_cells(line, cells)
        if cells[width - 1] in self._last_names and self._is_header(cells):
            return None
        return cells[:width] if len(cells) > width else cells

    def _check_extra_cells(self, line: int, cells: list[str]) -> None:
        file, width = self._lines.file, len(self._names)
        if len(cells) > width and is_blank(cells[width:]):
            return
        if len(cells) != self._n_header_cells:
            problem = (
                f"the table has {width} columns, but this row has {len(cells)}: correct or remove "
                f"it, and put quotes around any cell that holds {self.dialect.separator!r}"
            )
            raise FileError(file, line, problem)
        if not self._has_warned:
            problem = "the last columns have no names, so their values are left out"
            warnings.warn(str(FileError(file, line, problem)), stacklevel=2)
            self._has_warned = True

    def _of_rows(self, rows: dict[int, list[str]]) -> Block:
        return self._block(list(rows), zip(*rows.values(), strict=False))

    def _is_header(self, cells: list[str]) -> bool:
        return [cell.strip() for cell in unmarked(cells)[: len(self._names)]] == self._names

    def _block(self, lines: Sequence[int], columns: Iterable[Sequence[str]]) -> Block:
        # A column with no name is a row number that an export has added.
        named = {name: cells for name, cells in zip(self._names, columns, strict=False) if name}
        return Block(self._lines.file, lines, named, typed=False)
