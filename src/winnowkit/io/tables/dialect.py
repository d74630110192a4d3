"""How a delimited file is split into cells."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple, TypeAlias

from winnowkit.io.files import FileError

Row: TypeAlias = tuple[int, list[str]]
"""The line on which a row starts, and its cells."""


class Dialect(NamedTuple):
    separator: str
    spans_lines: bool = True
    """If not, a row is a line, and quotes that do not enclose a cell are ordinary characters."""

    def rows(self, file: str, lines: Iterable[str], first_line: int = 1) -> Iterator[Row]:
        if not self.spans_lines:
            yield from enumerate(map(self._split, lines), first_line)
            return
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True)
        line = first_line
        try:
            for cells in reader:
                yield line, cells
                line = reader.line_num + first_line
        except csv.Error as error:
            raise FileError(file, line, f"a quote is misplaced or never closed ({error})") from None

    def _split(self, line: str) -> list[str]:
        cells = line[:-1].split(self.separator)
        if '"' in line:
            with suppress(csv.Error):
                return next(csv.reader([line], delimiter=self.separator, strict=True))
        return cells


# In order of preference. Commas come last since they are also decimal marks.
_DIALECTS = (Dialect("\t", False), Dialect("\t"), Dialect(";"), Dialect("|"), Dialect(","))


def is_blank(cells: list[str]) -> bool:
    return not any(map(str.strip, cells))


def usual_width(rows: list[Row]) -> tuple[int, int]:
    """The commonest number of cells, and how many rows have it."""
    widths = Counter(len(cells) for _, cells in rows)
    return max(widths.items(), key=lambda item: item[::-1], default=(0, 0))


def choose_dialect(sample: list[str], separator: str | None) -> tuple[Dialect, list[Row]]:
    """The dialect that splits the sample most evenly, and the rows, other than blank ones."""
    candidates = [dialect for dialect in _DIALECTS if separator in (None, dialect.separator)]
    trials = [
        (dialect, _try(dialect, sample)) for dialect in candidates or [Dialect(separator or ",")]
    ]

    def evenness(trial: tuple[Dialect, list[Row]]) -> float:
        width, count = usual_width(trial[1])
        return count / len(trial[1]) if width > 1 else 0

    best = max(trials, key=evenness)
    return best if evenness(best) or separator else trials[0]


def _try(dialect: Dialect, sample: list[str]) -> list[Row]:
    """Faults are left for the real reading to report: the sample may end inside quotes."""
    rows: list[Row] = []
    lines, offset = iter(sample), 0
    while True:
        try:
            for line, cells in dialect.rows("", lines):
                if not is_blank(cells):
                    rows.append((offset + line, cells))
            return rows
        except FileError as error:
            # Keep a rough split, so that one bad line does not rule out the right separator.
            offset += error.args[1]
            rows.append((offset, sample[offset - 1].split(dialect.separator)))
            if next(lines, None) is None:
                return rows
            lines = iter(sample[offset:])
