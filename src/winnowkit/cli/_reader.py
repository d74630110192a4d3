"""Reads data files for a model, in the way that it was trained."""

import argparse
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from winnowkit._core import SvmlightParser
from winnowkit._types import Array
from winnowkit.cli import _columns, _models
from winnowkit.cli._batch import Batch
from winnowkit.io import svmlight
from winnowkit.io.files import COMPRESSIONS, FileError, Readable, read_pieces
from winnowkit.io.formats import format_of
from winnowkit.io.tables.block import Block
from winnowkit.io.tables.delimited import Delimited
from winnowkit.io.tables.json_lines import read_json_lines
from winnowkit.io.tables.kinds import Kind
from winnowkit.io.tables.layout import Layout
from winnowkit.io.tables.lines import Lines
from winnowkit.io.tables.numbers import Numbers
from winnowkit.io.tables.parquet import read_parquet
from winnowkit.io.tables.table import Table
from winnowkit.snapshot import learner_of

_ROWS_PER_BATCH, _VALUES_PER_BATCH = 2**14, 2**19
_MARKS = {"point": ".", "comma": ",", None: None}


class Reader:
    """What it finds out while `learning` goes into the model's metadata, by `describe`."""

    def __init__(
        self, options: argparse.Namespace, model: Any, *, labelled: bool, learning: bool = False
    ) -> None:
        self._options, self._model, self._learning = options, model, learning
        self._labelled = labelled and not _models.is_detector(model)
        self._n_bytes = 0
        saved = _models.metadata_of(model).get(_models.METADATA_KEY, {})
        try:
            self.layout = Layout.from_json(saved["layout"]) if saved.get("layout") else None
            self._is_svmlight: bool | None = saved.get("svmlight")
            self._separator: str | None = saved.get("separator")
            self._first_index = int(saved.get("first_index", 0))
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise ValueError(f"the model's description of its input is damaged: {error}") from None
        if self.layout is not None:
            _columns.check_unchanged(options, self.layout)
        self._knows_input = bool(saved)
        self._takes_any_key = False
        self._spellings = _columns.known_spellings(model, self.layout)
        if options.first_index is not None:
            self._first_index = options.first_index
        self._multi_label: bool | None = getattr(options, "multi_label", None)
        if _models.is_trained(model):
            self._multi_label = _models.is_multi_label(model)
            self._takes_any_key = bool(
                saved.get("any_key") if saved else _columns.takes_any_column(model)
            )

    def describe(self) -> dict[str, Any]:
        if self.layout is None:
            return {"svmlight": True, "first_index": self._first_index}
        return {
            "svmlight": False,
            "separator": self._separator,
            "layout": self.layout.as_json(),
            "any_key": self._takes_any_key,
        }

    def fraction_read(self, paths: Sequence[str]) -> float:
        """Zero where it cannot be known."""
        if any(not os.path.isfile(path) or path.endswith(tuple(COMPRESSIONS)) for path in paths):
            return 0
        return self._n_bytes / max(sum(map(os.path.getsize, paths)), 1)

    def batches(self, paths: Sequence[str], *, live: bool = False) -> Iterator[Batch]:
        """If `live`, rows from a pipe are passed on as they arrive, and there need be none."""
        for path in paths:
            eager = live and not os.path.isfile(path)
            with read_pieces(_standard_input() if path == "-" else path) as (name, pieces):
                is_empty = True
                for batch in self._read(name, self._counted(pieces), eager):
                    is_empty = False
                    yield batch
            if is_empty and not eager:
                raise FileError(name, None, "there are no data rows")

    def _counted(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        for piece in pieces:
            self._n_bytes += len(piece)
            yield piece

    def _read(self, name: str, pieces: Iterator[bytes], eager: bool) -> Iterator[Batch]:
        head = next(pieces, b"")
        if not head:
            return iter(())
        pieces = chain([head], pieces)
        form = self._options.format or format_of(name, head, self._is_svmlight)
        if self._is_svmlight not in (None, form == "svmlight"):
            trained_on = "svmlight" if self._is_svmlight else "a table"
            raise FileError(name, None, f"this is {form}, but the model learns from {trained_on}")
        self._is_svmlight = form == "svmlight"
        if form == "svmlight":
            return self._read_svmlight(name, pieces, eager)
        point = _MARKS[self._options.decimal]
        if form == "parquet":
            return self._read_table(read_parquet(name), Numbers(point), eager)
        lines = Lines(name, pieces, self._options.encoding)
        if form == "jsonl":
            return self._read_table(read_json_lines(lines, eager=eager), Numbers(point), eager)
        table = self._open_delimited(lines, eager)
        return self._read_table(table, table.numbers(point), eager)

    def _read_svmlight(self, name: str, pieces: Iterator[bytes], eager: bool) -> Iterator[Batch]:
        _columns.refuse_choices(self._options, "svmlight has no named columns")
        model = learner_of(self._model)
        is_fixed = _models.is_trained(model) and not (model.features and model.features.open_width)
        width = model.n_features_in_ if is_fixed else None
        parser = SvmlightParser(self._first_index, width, _ROWS_PER_BATCH, _VALUES_PER_BATCH)
        parser.width = max(parser.width, 1)  # a model takes no batch without columns
        try:
            for rows in svmlight.parse(name, pieces, parser, eager=eager):
                y = self._svmlight_labels(rows) if self._labelled else None
                yield Batch.of_file(rows.X, y, name, rows.lines)
        except FileError as error:
            _, line, problem = error.args
            if not (is_fixed and "outside the range from 0" in problem):
                raise
            advice = "if the file counts features from 1, give --first-index 1"
            raise FileError(name, line, f"{problem}: {advice}") from None

    def _svmlight_labels(self, rows: svmlight.Rows) -> Array:
        if self._multi_label is None:
            self._multi_label = bool(rows.label_counts.max() > 1)
        if self._multi_label:
            return np.array(rows.label_sets(), object)
        labels = rows.labels("a model trained with --multi-label")
        if _models.is_regressor(self._model):
            return labels
        return rows.whole_labels("; to predict numbers, train with --learner NormaRegressor")

    def _open_delimited(self, lines: Lines, eager: bool) -> Delimited:
        options, layout = self._options, self.layout
        separator = options.separator or {"tsv": "\t"}.get(options.format)
        if eager and layout is not None and len(layout.features()) == 1:
            # One line of prose would look as if its commas were separators.
            separator = separator or self._separator
        expected = _columns.expected(options, layout)
        table = Delimited(
            lines, expected, separator=separator, has_header=options.header, eager=eager
        )
        self._separator = self._separator or table.dialect.separator
        return table

    def _read_table(
        self, blocks: Iterable[Block], numbers: Numbers, eager: bool
    ) -> Iterator[Batch]:
        for number, block in enumerate(blocks):
            if self.layout is None:
                self.layout = _columns.decide(self._options, self._model, block, self._labelled)
            block = self.layout.align(block, self._options.label)
            if self._takes_any_key and block.rows is not None:
                self.layout.admit(block.columns, Kind.VALUE)
            if self._learning:
                self.layout.extend(block)
            # One JSON record may leave out anything, but not so a whole file of them.
            if number == 0 and (block.rows is None or not eager):
                self.layout.check_columns(block)
            X, y = self.layout.read(block, numbers, labelled=self._labelled, sort=self._learning)
            for name in block.columns:
                is_used = self._labelled or name != self.layout.label
                if is_used and self.layout.columns.get(name) == Kind.CATEGORY:
                    self._spellings.check(block, name)
            if self._knows_input and not self._learning and isinstance(X, Table):
                X = X.as_rows()  # the very path of predict_one, so the very same scores
            yield Batch.of_file(X, y, block.file, block.lines)


def _standard_input() -> Readable:
    if sys.stdin is None or sys.stdin.isatty():
        raise ValueError("name a data file, or pipe one in")
    # Unbuffered: a thread that waits in a buffered read keeps Python from exiting.
    return getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
