"""Noticing one category written in two ways.

Labels are never merged, and categories only by a model with `fold_categories`: "a" and "A" may be
meant.
"""

import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Iterable

from winnowkit.io.tables.block import Block

_MOST_REMEMBERED = 1000  # for each column
_LONGEST_COMPARED = 200  # normalising a run of combining marks takes quadratic time


def _essence(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().strip().rstrip(".")


class Spellings:
    """Warns once for each column."""

    def __init__(self) -> None:
        self._known: dict[str, set[str]] = defaultdict(set)
        self._essences: dict[str, dict[str, str]] = defaultdict(dict)
        self._warned: set[str] = set()

    def remember(self, column: str, values: Iterable[str]) -> None:
        for value in values:
            if len(self._known[column]) < _MOST_REMEMBERED and len(value) <= _LONGEST_COMPARED:
                self._known[column].add(value)
                self._essences[column].setdefault(_essence(value), value)

    def check(self, block: Block, column: str) -> None:
        cells = block.columns[column]
        if column in self._warned or len(self._known[column]) >= _MOST_REMEMBERED:
            return
        for cell in dict.fromkeys(cell for cell in cells if isinstance(cell, str)):
            value = cell if block.typed else cell.strip()
            if not 0 < len(value) <= _LONGEST_COMPARED or value in self._known[column]:
                continue
            if (earlier := self._essences[column].get(_essence(value))) is not None:
                problem = f"{value!a:.60} and {earlier!a:.60} count as different values"
                warnings.warn(str(block.error(column, cells.index(cell), problem)), stacklevel=2)
                self._warned.add(column)
                return
            self.remember(column, [value])
