"""The compiled shortcuts through plain lines give what the standard library's parsers give."""

import json
import random

import numpy as np
import pytest

from winnowkit._core import Cells, has_decimal_marks
from winnowkit.io.files import FileError
from winnowkit.io.tables import delimited, json_lines
from winnowkit.io.tables.header import Expected
from winnowkit.io.tables.lines import Lines
from winnowkit.io.tables.numbers import Numbers

PLAIN_CELLS = ["1", "-2.5", "", "1e3", "x", "né", "東京", '"7"', '"two words"', " 3", "4 ", "NA"]
ODD_CELLS = ['"a""b"', '"a\nb"', 'a"b', '"', ' "q"', '"q" ', '","', "\xa0", "\u3000", "c", "1,5"]
PLAIN_VALUES = ["1", "-2.5", "0", "1E+3", '"x"', '"é"', '""', '"1,5"', "null", "true", "9" * 30]
ODD_VALUES = [
    "01",
    "1.",
    ".5",
    "+1",
    "-",
    "1e",
    "nul",
    "NaN",
    "[1]",
    '"\\n"',
    '"\t"',
    '1,"z":2',
    "",
]


def pieces(text, rng):
    data, size = text.encode(), rng.choice([3, 50, 10_000])
    return [data[start : start + size] for start in range(0, len(data), size)]


def outcome(blocks):
    """All that can be seen of the blocks, and whether a shortcut made any."""
    seen, was_quick = [], False
    try:
        for block in blocks():
            was_quick |= any(isinstance(cells, Cells) for cells in block.columns.values())
            rows = block.rows and {name: list(rows) for name, rows in block.rows.items()}
            seen.append((list(block.lines), rows))
            for name, cells in block.columns.items():
                seen.append((name, repr(list(cells)), has_decimal_marks(cells)))
                seen.extend(numbers_of(block, name, point) for point in ".,")
    except FileError as error:
        seen.append(str(error))
    return seen, was_quick


def numbers_of(block, name, point):
    try:
        return np.nan_to_num(Numbers(point).read(block, [name])[name], nan=-99).tolist()
    except FileError as error:
        return str(error)


def cells_of(rng, plain, odd):
    share = rng.choice([0, 0.02, 0.2])
    n_rows = rng.choice([1, 2, 12])
    return [
        [rng.choice(odd if rng.random() < share else plain) for _ in "abc"] for _ in range(n_rows)
    ]


def assert_same(readers, monkeypatch, owner, shortcut):
    quick = [outcome(reader) for reader in readers]
    monkeypatch.setattr(owner, shortcut, lambda *_: None)
    for reader, (seen, _) in zip(readers, quick, strict=True):
        assert outcome(reader) == (seen, False)
    assert 0.2 < np.mean([was_quick for _, was_quick in quick]) < 0.9


@pytest.mark.parametrize("separator", ",;\t")
def test_delimited(separator, monkeypatch):
    rng, readers = random.Random(0), []
    for _ in range(400):
        rows = [["a", "b", "c"], *cells_of(rng, PLAIN_CELLS, ODD_CELLS)]
        extra = rng.choice([None] * 8 + [[], ["", " ", ""], ["a", "b", "c"], ["1"], ["1"] * 4])
        if extra is not None:
            rows.insert(rng.randint(2, len(rows)), extra)
        parts = pieces("\n".join(map(separator.join, rows)) + rng.choice(["", "\n"]), rng)
        readers.append(
            lambda parts=parts: delimited.Delimited(
                Lines("f", parts, "utf-8"), Expected(), separator=separator, has_header=True
            )
        )
    assert_same(readers, monkeypatch, delimited.Delimited, "_plain_block")


def test_json_lines(monkeypatch):
    rng, readers = random.Random(0), []
    for _ in range(600):
        form = rng.choice(
            ['{"a":%s,"b":%s,"c":%s}', ' {"a": %s, "é" : %s, "c": %s } '] * 5
            + ['{"a":%s,"a":%s,"c":%s}']
        )
        lines = [form % tuple(row) for row in cells_of(rng, PLAIN_VALUES, ODD_VALUES)]
        extra = rng.choice([None] * 8 + ["", "{}", "[]", json.dumps({"c": 1, "a": 2, "b": 3})])
        if extra is not None:
            lines.insert(rng.randint(0, len(lines)), extra)
        parts = pieces("\n".join(lines), rng)
        readers.append(lambda parts=parts: json_lines.read_json_lines(Lines("f", parts, "utf-8")))
    assert_same(readers, monkeypatch, json_lines, "_uniform_block")


def test_blocks_end_at_the_same_rows_however_the_bytes_arrive(monkeypatch):
    monkeypatch.setattr(delimited, "CELLS_PER_BLOCK", 200)
    rows = [f"{n},{n}\n" if n != 150 else '"a""b",0\n\n' for n in range(350)]
    for seed in range(6):
        lines = Lines("f", pieces("a,b\n" + "".join(rows), random.Random(seed)), "utf-8")
        blocks = list(delimited.Delimited(lines, Expected()))
        assert [block.lines[0] for block in blocks] == [2, 102, 203, 303]
        assert [isinstance(b.columns["a"], Cells) for b in blocks] == [True, False, True, True]
