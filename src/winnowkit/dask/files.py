"""Reading one whole data file on a worker."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

import numpy as np

from winnowkit.base.kinds import ROLES, Kind
from winnowkit.features import Features
from winnowkit.io.files import FileError, read_pieces
from winnowkit.io.formats import format_of
from winnowkit.io.svmlight import read_svmlight
from winnowkit.io.tables.block import Block
from winnowkit.io.tables.dates import Dates
from winnowkit.io.tables.delimited import Delimited
from winnowkit.io.tables.header import Expected
from winnowkit.io.tables.json_lines import read_json_lines
from winnowkit.io.tables.layout import Layout
from winnowkit.io.tables.lines import Lines
from winnowkit.io.tables.names import find_column
from winnowkit.io.tables.numbers import Numbers
from winnowkit.io.tables.parquet import read_parquet
from winnowkit.io.tables.table import as_examples, concatenate


def read_svmlight_file(file: Any) -> tuple[Any, Any]:
    with read_pieces(file) as (name, pieces):
        if format_of(name, next(pieces, b""), is_svmlight=True) != "svmlight":
            raise FileError(name, None, "this is a table, so y must name its label column")
    X, y = read_svmlight(file)
    # Labels that are not whole numbers are left for a classifier to refuse.
    is_whole = (y == np.rint(y)) & (np.abs(y) <= 2**53)
    return X, y.astype(np.int64) if is_whole.all() else y


def layout_of(
    features: Features | None, regression: bool, files: Sequence[Any], label: str
) -> Layout:
    """The first file with rows decides what the columns hold, so that all are read alike."""
    listed = {str(n): kind for kind, role in ROLES.items() for n in getattr(features, role, ())}
    for file in files:
        with _opened(file, Expected([label, *listed])) as (blocks, _):
            for block in blocks:
                column = find_column(block.file, block.columns, label)
                for name in getattr(features, "text", ()):
                    if name not in block.columns:
                        problem = f"the text field {name!r} is none of the columns"
                        raise FileError(block.file, None, f"{problem}, {[*block.columns]!r:.300}")
                layout = Layout.of(block, column, regression=regression)
                # The model reads its own codes and dates.
                as_given = Kind.VALUE if block.typed else Kind.CATEGORY
                for name in listed.keys() & block.columns.keys() - {column}:
                    is_raw = listed[name] in (Kind.CATEGORY, Kind.DATE)
                    layout.columns[name] = as_given if is_raw else listed[name]
                layout.decide(block)
                return layout
    raise FileError(str(files[0]), None, "there are no data rows")


def read_table_file(file: Any, layout: Layout) -> tuple[Any, Any]:
    layout, parts = copy.deepcopy(layout), []
    with _opened(file, layout.expected()) as (blocks, numbers):
        for block in blocks:
            block = layout.align(block, None)
            layout.extend(block)
            layout.check_columns(block)
            parts.append(layout.read(block, numbers, Dates(), labelled=True, sort=True))
    if not parts:
        return [], []
    X = as_examples(concatenate([X for X, _ in parts]))
    return X, np.concatenate([np.asarray(y) for _, y in parts])


@contextmanager
def _opened(file: Any, expected: Expected) -> Iterator[tuple[Iterator[Block], Numbers]]:
    with read_pieces(file) as (name, pieces):
        head = next(pieces, b"")
        form = format_of(name, head)
        if form == "svmlight":
            raise FileError(name, None, "svmlight has no named columns, so y must be None")
        if form == "parquet":
            yield read_parquet(name, expected.names), Numbers(None)
            return
        lines = Lines(name, chain([head], pieces), "utf-8")
        if form == "jsonl":
            yield read_json_lines(lines), Numbers(None)
        else:
            table = Delimited(lines, expected)
            yield iter(table), table.numbers()
