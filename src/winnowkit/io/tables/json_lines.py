"""JSON Lines: an object on each line."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from winnowkit.io.files import FileError
from winnowkit.io.tables.block import CHARACTERS_PER_BLOCK, Block
from winnowkit.io.tables.lines import Lines


def read_json_lines(lines: Lines, *, eager: bool = False) -> Iterator[Block]:
    """If `eager`, a block is no more than what has arrived."""
    records: dict[int, dict[str, Any]] = {}
    n_characters = 0
    for line, text in enumerate(lines, 1):
        if not text.isspace():
            records[line] = _parse(lines.file, line, text)
        full = lines.n_characters - n_characters > CHARACTERS_PER_BLOCK // 4
        if records and (full or (eager and not lines.waiting)):
            yield _block(lines.file, records)
            records, n_characters = {}, lines.n_characters
    if records:
        yield _block(lines.file, records)


def _parse(file: str, line: int, text: str) -> dict[str, Any]:
    try:
        record = json.loads(text)
    except (ValueError, RecursionError) as error:
        problem = f"expected a JSON object on each line ({getattr(error, 'msg', error)})"
        raise FileError(file, line, problem) from None
    if not isinstance(record, dict):
        raise FileError(file, line, "expected a JSON object on each line")
    return record


def _block(file: str, records: dict[int, dict[str, Any]]) -> Block:
    cells: dict[str, list[Any]] = defaultdict(list)
    rows: dict[str, list[int]] = defaultdict(list)
    for row, record in enumerate(records.values()):
        for name, cell in record.items():
            cells[name].append(cell)
            rows[name].append(row)
    columns: dict[str, Sequence[Any]] = dict(cells)
    return Block(file, list(records), columns, rows=dict(rows))
