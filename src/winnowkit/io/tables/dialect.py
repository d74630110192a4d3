"""How a delimited file is split into cells."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.util import find_spec, module_from_spec
from operator import length_hint
from typing import Any, NamedTuple, TypeAlias

from winnowkit.base.kinds import looks_numeric
from winnowkit.io.files import FileError
from winnowkit.io.tables.lines import MOST_CHARACTERS

NumberedRow: TypeAlias = tuple[int, list[str]]
"""The line on which a row starts, and its cells."""


def _own_csv() -> Any:
    """An instance of the csv module's parser with its own field limit, not the program's."""
    spec: Any = find_spec("_csv")
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(2**31 - 1)  # whole rows are limited instead
    return module


_csv = _own_csv()


class Dialect(NamedTuple):
    separator: str
    spans_lines: bool = True
    """If not, a row is a line, and quotes that do not enclose a cell are ordinary characters."""

    def rows(self, file: str, lines: Iterable[str], first_line: int = 1) -> Iterator[NumberedRow]:
        if not self.spans_lines:
            yield from enumerate(map(self._split, lines), first_line)
            return
        line, size = first_line, 0

        def limited() -> Iterator[str]:
            nonlocal size
            for text in lines:
                size += len(text)
                if size > MOST_CHARACTERS + 1:
                    problem = f"the row is longer than {MOST_CHARACTERS:,} characters"
                    raise FileError(file, line, f"{problem}: is a quote never closed?")
                yield text

        reader = _csv.reader(
            limited(), delimiter=self.separator, skipinitialspace=True, strict=True
        )
        try:
            for cells in reader:
                yield line, cells or [""]
                line, size = reader.line_num + first_line, 0
        except _csv.Error as error:
            problem = f"a quote is misplaced or never closed ({error}): double any inside a cell"
            if self.separator == "\t":
                problem += "; if quotes are ordinary characters here, give --format tsv"
            raise FileError(file, line, problem) from None

    def _split(self, line: str) -> list[str]:
        cells = line[:-1].split(self.separator)
        if '"' in line:
            with suppress(_csv.Error):
                [cells] = _csv.reader([line], delimiter=self.separator, strict=True)
        return cells


_FEWEST_LINES = 5  # in fewer, a second separator may recur by chance
# In order of preference. Commas come last since they are also decimal marks.
_DIALECTS = (Dialect("\t", False), Dialect("\t"), Dialect(";"), Dialect("|"), Dialect(","))


def is_blank(cells: list[str]) -> bool:
    return not any(map(str.strip, cells))


def usual_width(rows: list[NumberedRow]) -> tuple[int, int]:
    """The commonest number of cells, and how many rows have it."""
    widths = Counter(len(cells) for _, cells in rows)
    return max(widths.items(), key=lambda item: item[::-1], default=(0, 0))


def choose_dialect(
    file: str, sample: list[str], separator: str | None, usual: str | None
) -> tuple[Dialect, list[NumberedRow]]:
    """The dialect that splits the sample most evenly, and the rows, other than blank ones.

    If two separators split every line alike, the right one leaves more cells that are numbers.
    `usual` is one more to try.
    """
    candidates = [dialect for dialect in _DIALECTS if separator in (None, dialect.separator)]
    candidates += [Dialect(usual)] if usual and not separator else []
    trials = [
        (dialect, _try(dialect, sample)) for dialect in candidates or [Dialect(separator or ",")]
    ]

    def evenness(trial: tuple[Dialect, list[NumberedRow]]) -> float:
        width, count = usual_width(trial[1])
        return count / len(trial[1]) if width > 1 else 0

    best = max(trials, key=evenness)
    if evenness(best) < 1 or best[0].separator == "\t":
        return best if evenness(best) or separator else trials[0]
    even = [(_share_of_numbers(trial[1]), trial) for trial in trials if evenness(trial) == 1]
    most = max(share for share, _ in even)
    best, *rivals = [trial for share, trial in even if share == most]
    if rivals and most == 0 and len(best[1]) >= _FEWEST_LINES:
        both = f"{best[0].separator!r} and {rivals[0][0].separator!r}"
        raise FileError(file, None, f"both {both} split every line: give --separator")
    return best


def _share_of_numbers(rows: list[NumberedRow]) -> float:
    cells = [cell for _, cells in rows[:20] for cell in cells[:100]]
    return sum(map(looks_numeric, cells)) / len(cells)


def _try(dialect: Dialect, sample: list[str]) -> list[NumberedRow]:
    """Faults are left for the real reading to report: the sample may end inside quotes."""
    rows: list[NumberedRow] = []
    lines = iter(sample)
    while n_left := length_hint(lines):
        try:
            rows.extend(dialect.rows("", lines, len(sample) - n_left + 1))
        except FileError as error:
            # Keep a rough split, so that one bad line does not rule out the right separator.
            line = error.args[1]
            rows.append((line, sample[line - 1].split(dialect.separator)))
    return [row for row in rows if not is_blank(row[1])]
