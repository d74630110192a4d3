"""What a column holds."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from typing import Any

from winnowkit.io.tables.block import Block
from winnowkit.io.tables.numbers import is_missing, looks_numeric

NESTED = "lists and nested objects cannot be features: give --ignore"

_SAMPLE_CELLS = 1000
_FEWEST_MEASUREMENTS = 20
_UNIT = re.compile(r"(?<=\d)\s?[^\d\s]{1,10}$")
_FRACTION = re.compile(r"[-+]?\d*[.,]0*[1-9]\d*")
_TRUTH = {"true": True, "false": False, "1": True, "0": False}


class Kind(StrEnum):
    NUMBER = "number"
    BOOLEAN = "boolean"
    CATEGORY = "category"
    TEXT = "text"
    IGNORED = "ignored"
    VALUE = "value"
    """A number or a category, as each cell's own type says."""
    # Only for labels:
    INTEGER = "integer"
    SET = "set"


def _present(cells: Sequence[Any]) -> list[Any]:
    """Cells from all over the column, which may be sorted."""
    present = [cell for cell in cells if not is_missing(cell)]
    return present[:: len(present) // _SAMPLE_CELLS + 1]


def kind_of(block: Block, name: str) -> Kind | None:
    """The kind that most cells are of, so that a stray cell is an error. None if it is empty."""
    present = _present(block.columns[name])
    if not present:
        return None
    if isinstance(present[0], list | dict):
        return Kind.SET
    if all(isinstance(cell, bool) for cell in present):
        return Kind.BOOLEAN
    strings = [cell for cell in present if isinstance(cell, str)]
    words = [cell for cell in strings if not looks_numeric(cell)]
    if 2 * len(words) > len(present) and not _are_measurements(present):
        is_prose = sum(len(cell.split()) for cell in words) >= 3 * len(words)
        return Kind.TEXT if is_prose and 2 * len(set(words)) > len(words) else Kind.CATEGORY
    if block.typed and len(strings) == len(present):
        problem = "numbers are written as strings: give --number or --category for this column"
        raise block.error(name, 0, problem)
    return Kind.NUMBER


def _are_measurements(present: list[Any]) -> bool:
    """Whether the distinct values are mostly numbers, with one unit or none.

    Counting cells would miss them where a placeholder such as "unknown" fills most rows.
    """
    distinct = {str(cell).strip() for cell in present}
    units: Counter[str] = Counter()
    for value in distinct:
        number = _UNIT.sub("", value)
        if looks_numeric(number):
            units[value[len(number) :]] += 1
    count = max(units.values(), default=0)
    return count >= _FEWEST_MEASUREMENTS and 2 * count > len(distinct)


def spells_booleans(block: Block, name: str) -> bool:
    present = {str(cell).strip().lower() for cell in _present(block.columns[name])}
    return bool(present) and present <= {"true", "false"}


def may_be_classes(block: Block, name: str) -> bool:
    present = [str(cell).strip() for cell in _present(block.columns[name])]
    return 2 * len(set(present)) <= max(len(present), 10) and not any(
        map(_FRACTION.fullmatch, present)
    )


def read_strings(block: Block, name: str) -> list[str | None]:
    cells = block.columns[name]
    if not block.typed:
        return [cell.strip() or None for cell in cells]
    strings: list[str | None] = []
    for position, cell in enumerate(cells):
        if isinstance(cell, list | dict):
            raise block.error(name, position, NESTED)
        if isinstance(cell, str):
            strings.append(cell)
        else:
            strings.append(None if is_missing(cell) else str(cell).lower())
    return strings


def read_values(block: Block, name: str) -> list[Any]:
    if not block.typed:
        problem = "the model needs a format that tells numbers from strings, such as JSON Lines"
        raise block.error(name, 0, problem)
    return list(block.columns[name])


def read_booleans(block: Block, name: str) -> list[bool | None]:
    booleans = []
    for position, cell in enumerate(block.columns[name]):
        booleans.append(_TRUTH.get(str(cell).strip().lower()))
        if booleans[-1] is None and not is_missing(cell):
            raise block.error(name, position, f"{cell!r:.60} is neither true nor false")
    return booleans


def read_sets(block: Block, name: str) -> list[set[Any]]:
    for position, cell in enumerate(block.columns[name]):
        if not isinstance(cell, list) or not all(isinstance(item, str | int) for item in cell):
            raise block.error(name, position, f"{cell!r:.60} is not a list of labels")
    return [set(cell) for cell in block.columns[name]]
