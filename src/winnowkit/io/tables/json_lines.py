"""JSON Lines: an object on each line."""

import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any

from winnowkit._core import split_json
from winnowkit.io.files import FileError
from winnowkit.io.tables.block import CHARACTERS_PER_BLOCK, Block, flat_record
from winnowkit.io.tables.lines import Lines
from winnowkit.io.tables.recovery import line_by_line

_CHARACTERS_PER_BLOCK = CHARACTERS_PER_BLOCK // 4
MOST_DEPTH = 100
# What comes before a value of a flat object, and the value.
_MEMBER = re.compile(r'(\s*[{,]\s*"[^"\\]*"\s*:\s*)(?:"[^"\\]*"|[-+.\w]+)')


def read_json_lines(lines: Lines, *, eager: bool = False) -> Iterator[Block]:
    """If `eager`, a block is no more than what has arrived."""
    while block := _uniform_block(lines, eager) or _parsed_block(lines, eager):
        yield block


def read_past_faults(lines: Lines) -> Iterator[Block | FileError]:
    def parse(line: int, text: str) -> dict[str, Any] | None:
        return None if text.isspace() else _parse(lines.file, line, text)

    return line_by_line(lines, parse, partial(Block.of_records, lines.file))


def _uniform_block(lines: Lines, eager: bool) -> Block | None:
    """What `_parsed_block` would give, many times as fast, if lines differ only in their values."""
    text, n_rows = lines.peek(_CHARACTERS_PER_BLOCK, _CHARACTERS_PER_BLOCK, wait=not eager)
    first = text[: text.find("\n") + 1]
    frame, position = [], 0
    while member := _MEMBER.match(first, position):
        frame.append(member[1].encode())
        position = member.end()
    if not frame or first[position:].strip() != "}":
        return None
    names = _parse(lines.file, lines.n_lines + 1, first)
    columns = split_json(text.encode(), n_rows, [*frame, first[position:].encode()])
    if columns is None or len(names) != len(columns):
        return None
    lines.skip(n_rows, len(text))
    numbers = range(lines.n_lines - n_rows + 1, lines.n_lines + 1)
    rows = dict.fromkeys(names, range(n_rows))
    return Block(lines.file, numbers, dict(zip(names, columns, strict=True)), rows=rows)


def _parsed_block(lines: Lines, eager: bool) -> Block | None:
    records: dict[int, dict[str, Any]] = {}
    start = lines.n_characters
    for text in lines:
        if not text.isspace():
            records[lines.n_lines] = _parse(lines.file, lines.n_lines, text)
        is_full = lines.n_characters - start > _CHARACTERS_PER_BLOCK
        if records and (is_full or (eager and not lines.n_waiting)):
            break
    return Block.of_records(lines.file, records) if records else None


def _parse(file: str, line: int, text: str) -> dict[str, Any]:
    try:
        record = json.loads(text)
    except (ValueError, RecursionError) as error:
        problem = f"expected a JSON object on each line ({getattr(error, 'msg', error)})"
        raise FileError(file, line, problem) from None
    if not isinstance(record, dict):
        raise FileError(file, line, "expected a JSON object on each line")
    # Python can parse values that are too deep for it to print or compare.
    if text.count("[") + text.count("{") > MOST_DEPTH and _is_too_deep(record):
        raise FileError(file, line, f"values are nested more than {MOST_DEPTH} deep")
    return flat_record(file, line, record) if text.count("{") > 1 else record


def _is_too_deep(record: dict[str, Any]) -> bool:
    level: list[Any] = [record]
    for _ in range(MOST_DEPTH):
        members = (part.values() if isinstance(part, dict) else part for part in level)
        level = [item for item in chain.from_iterable(members) if isinstance(item, list | dict)]
    return bool(level)
