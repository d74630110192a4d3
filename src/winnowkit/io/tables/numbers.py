"""Numbers as people write them: with either decimal mark, grouped, or left out."""

import math
import re
from collections import Counter
from decimal import Decimal

from winnowkit._core import has_decimal_marks, read_plain_numbers
from winnowkit._utils.types import Floats
from winnowkit.base.kinds import MINUS, SPACES, is_missing
from winnowkit.io.files import FileError
from winnowkit.io.tables.block import Block

_OTHER_MARK = {".": ",", ",": "."}
_GROUPED = {
    point: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{other}{SPACES}])\d{{3}}(\1\d{{3}})*([{point}]\d*)?")
    for point, other in _OTHER_MARK.items()
}


def _parse(text: str, point: str) -> float:
    """NaN if it is not a number with that decimal mark."""
    text = text.strip().replace(MINUS, "-")
    if grouped := _GROUPED[point].fullmatch(text):
        text = text.replace(grouped[1], "")
    return float(read_plain_numbers([text], point)[0][0])


class Numbers:
    """Reads the numeric columns of one file, which has one decimal mark."""

    def __init__(self, point: str | None, *, point_is_usual: bool = True) -> None:
        self.point = point
        self._point_is_usual = point_is_usual

    def read(self, block: Block, names: list[str]) -> dict[str, Floats]:
        self.point = self.point or self._find_point(block, names)
        return {name: self._read_column(block, name, self.point or ".") for name in names}

    def _find_point(self, block: Block, names: list[str]) -> str | None:
        """The mark that most cells need, or None while no cell has one."""
        votes: Counter[str] = Counter()
        ambiguous = None
        for name in names:
            cells = block.columns[name]
            if not has_decimal_marks(cells):
                continue
            for position, cell in enumerate(cells):
                if isinstance(cell, str) and ("." in cell or "," in cell):
                    fitting = [point for point in ".," if not math.isnan(_parse(cell, point))]
                    if len(fitting) == 1:
                        votes[fitting[0]] += 1
                    elif fitting and ("," in cell or not self._point_is_usual):
                        ambiguous = ambiguous or (name, position, cell)
                    elif fitting:
                        votes["."] += 0
                    if votes.total() > 100:
                        return votes.most_common(1)[0][0]
        if ambiguous and not votes.total():
            name, position, cell = ambiguous
            problem = f"{cell!r} is ambiguous: give --decimal point or --decimal comma"
            raise block.error(name, position, problem)
        return votes.most_common(1)[0][0] if votes else None

    @staticmethod
    def _read_column(block: Block, name: str, point: str) -> Floats:
        cells = block.columns[name]
        numbers, others = read_plain_numbers(cells, point)
        for position in others:
            cell = cells[position]
            if is_missing(cell):
                continue
            if isinstance(cell, str):
                numbers[position] = _parse(cell, point)
            elif isinstance(cell, Decimal) or (isinstance(cell, int) and cell.bit_length() < 1024):
                numbers[position] = cell
            if math.isnan(numbers[position]):
                raise _not_a_number(block, name, position, point)
        return numbers


def _not_a_number(block: Block, name: str, position: int, point: str) -> FileError:
    cell = block.columns[name][position]
    if isinstance(cell, str) and not math.isnan(_parse(cell, _OTHER_MARK[point])):
        problem = f"{cell!r:.60} has the wrong decimal mark: this file's is {point!r}"
        return block.error(name, position, f"{problem}. Correct it, or give --decimal")
    return block.not_a(name, position, "a finite number")
