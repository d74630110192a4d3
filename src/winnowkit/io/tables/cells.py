"""Reading a column's cells as values of its kind. Numbers and dates have modules of their own."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

from winnowkit._core import category_text
from winnowkit.base.kinds import FRACTION, is_missing, present_cells, spread
from winnowkit.io.tables.block import Block

_TRUTH = {"true": True, "false": False, "1": True, "0": False}
_ZERO_FRACTION = re.compile(r"(?<=\d)[.,]0+$")


def _sample(block: Block, name: str) -> list[str]:
    return [str(cell).strip() for cell in spread(present_cells(block.columns[name]))]


def spells_booleans(block: Block, name: str) -> bool:
    present = set(map(str.lower, _sample(block, name)))
    return bool(present) and present <= {"true", "false"}


def may_be_classes(block: Block, name: str) -> bool:
    present = _sample(block, name)
    repeats = 2 * len(set(present)) <= max(len(present), 10)
    return repeats and not any(map(FRACTION.fullmatch, present))


def emptied(block: Block, placeholders: Collection[str], spared: str | None) -> Block:
    """With nothing in the cells that are placeholders, in any letter case. -9.0 is -9."""

    def essence(cell: Any) -> str:
        return _ZERO_FRACTION.sub("", str(cell).strip().casefold())

    wanted, nothing = set(map(essence, placeholders)), None if block.typed else ""
    columns = {
        name: [nothing if essence(cell) in wanted else cell for cell in cells]
        for name, cells in block.columns.items()
        if name != spared
    }
    return replace(block, columns={**block.columns, **columns})


def read_strings(block: Block, name: str, *, as_spelled: bool) -> list[Any]:
    """If `as_spelled`, the number 1.0 is not 1. A list is left for the model to read."""
    cells = block.columns[name]
    if not block.typed:
        return [cell.strip() or None for cell in cells]
    spell: Callable[[Any], str] = (lambda cell: str(cell).lower()) if as_spelled else category_text
    return [
        cell if isinstance(cell, str | list | dict) else None if is_missing(cell) else spell(cell)
        for cell in cells
    ]


def read_values(block: Block, name: str) -> list[Any]:
    if not block.typed:
        problem = "the model needs a format with lists and types, such as JSON Lines"
        raise block.error(name, 0, problem)
    return list(block.columns[name])


def read_booleans(block: Block, name: str) -> list[bool | None]:
    booleans = []
    for position, cell in enumerate(block.columns[name]):
        booleans.append(_TRUTH.get(str(cell).strip().lower()))
        if booleans[-1] is None and not is_missing(cell):
            raise block.not_a(name, position, "true or false")
    return booleans


def read_sets(block: Block, name: str) -> list[set[Any]]:
    for position, cell in enumerate(block.columns[name]):
        if not isinstance(cell, list) or not all(isinstance(item, str | int) for item in cell):
            problem = f"{cell!r:.60} is not a list of labels: make every row's a list, or none"
            raise block.error(name, position, problem)
    return [set(cell) for cell in block.columns[name]]
