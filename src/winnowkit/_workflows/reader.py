"""Reads data files for a model, in the way that it was trained."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from winnowkit._core import SvmlightParser
from winnowkit._utils.types import Array
from winnowkit._workflows import columns, models
from winnowkit._workflows.default_learner import LabelSurvey
from winnowkit._workflows.read_options import ReadOptions
from winnowkit.io import svmlight
from winnowkit.io.batch import Batch
from winnowkit.io.files import BYTES_PER_READ, COMPRESSIONS, FileError, Readable, read_pieces
from winnowkit.io.formats import format_of
from winnowkit.io.tables.block import Block
from winnowkit.io.tables.delimited import Delimited
from winnowkit.io.tables.json_lines import read_json_lines
from winnowkit.io.tables.kinds import Kind
from winnowkit.io.tables.layout import LABEL_NAMES, Layout
from winnowkit.io.tables.lines import Lines
from winnowkit.io.tables.numbers import Numbers
from winnowkit.io.tables.parquet import read_parquet
from winnowkit.io.tables.table import Table, renamed
from winnowkit.limits import DEFAULT_LIMITS
from winnowkit.snapshot import learner_of

_ROWS_PER_BATCH, _VALUES_PER_BATCH = 2**14, 2**19
_MARKS = {"point": ".", "comma": ",", None: None}
_WHICH_FIRST_INDEX = (
    "the model was trained in Python, so say which index is its first column: --first-index 1 if "
    "its data was read with zero_based=False, or by scikit-learn from a file with no index 0; "
    "otherwise --first-index 0"
)
_WHOLE_LINE = re.compile(rb"\S[ \t]*[\r\n]")


class DataReader:
    """Reads files into batches. While `learning` it works out their layout: see `describe`."""

    def __init__(
        self, options: ReadOptions, model: Any, *, labelled: bool, learning: bool = False
    ) -> None:
        self._options, self._model, self._learning = options, model, learning
        self._labelled = labelled and not models.is_detector(model)
        self._keeps_empty_rows = not labelled
        self._n_bytes, self._formats = 0, set[str]()
        saved = models.notes_of(model)
        try:
            self.layout = Layout.from_json(saved["layout"]) if saved.get("layout") else None
            self._is_svmlight: bool | None = saved.get("svmlight")
            self._separator: str | None = saved.get("separator")
            # Nothing in a model that was trained in Python says how its file was read.
            is_known = saved or not models.is_trained(model)
            self._first_index = int(saved.get("first_index", 0)) if is_known else None
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise ValueError(f"the model's description of its input is damaged: {error}") from None
        if self.layout is not None:
            columns.check_unchanged(options, self.layout)
        self._gives_records = bool(saved) and not learning and not models.is_positional(model)
        self._takes_any_key = self._is_surveying = False
        self._integer_names = {} if self._is_svmlight else models.integer_names(model)
        self._spellings = columns.known_spellings(model, self.layout)
        if options.first_index is not None:
            self._first_index = options.first_index
        self._multi_label = options.multi_label
        if models.is_trained(model):
            self._multi_label = models.is_multi_label(model)
            self._takes_any_key = bool(
                saved.get("any_key") if saved else columns.takes_any_column(model)
            )

    def describe(self) -> dict[str, Any]:
        """How the files were read, for the model's metadata."""
        if self.layout is None:
            return {"svmlight": True, "first_index": self._first_index}
        return {
            "svmlight": False,
            "separator": self._separator,
            "layout": self.layout.as_json(),
            "any_key": self._takes_any_key,
        }

    def fraction_read(self, paths: Sequence[str]) -> float:
        """The share of the files that has been read, or zero if their size is unknown."""
        if any(not os.path.isfile(path) or path.endswith(tuple(COMPRESSIONS)) for path in paths):
            return 0
        return self._n_bytes / max(sum(map(os.path.getsize, paths)), 1)

    def batches(self, paths: Sequence[str], *, live: bool = False) -> Iterator[Batch]:
        """If `live`, rows from a pipe are passed on as they arrive, and there need be none."""
        limits = learner_of(self._model).limits or DEFAULT_LIMITS
        for number, path in enumerate(paths, 1):
            eager = live and not os.path.isfile(path)
            with read_pieces(_standard_input() if path == "-" else path) as (name, pieces):
                is_empty = True
                for batch in self._read(name, self._counted(pieces), eager, number == len(paths)):
                    is_empty = False
                    batch.check_label_lengths(limits.max_label_length)  # before they are stored
                    yield batch
            if is_empty and not eager:
                raise FileError(name, None, "there are no data rows")

    def survey(self, paths: Sequence[str], most_bytes: int, regressor: Any) -> LabelSurvey:
        """Read ahead for a new classifier. If the labels are amounts, go on for `regressor`."""
        self._is_surveying = True
        survey = LabelSurvey(self.batches(paths), most_bytes)
        self._is_surveying = False
        if survey.why_amounts:
            self._model = regressor
        else:
            self._change_label_kind(Kind.NUMBER, Kind.INTEGER)
        return survey

    def _change_label_kind(self, old: Kind, new: Kind) -> None:
        if (layout := self.layout) and layout.label is not None:
            kind = layout.columns[layout.label]
            layout.columns[layout.label] = new if kind == old else kind

    def _counted(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        for piece in pieces:
            self._n_bytes += len(piece)
            yield piece

    def _read(
        self, name: str, pieces: Iterator[bytes], eager: bool, is_last: bool
    ) -> Iterator[Batch]:
        head = self._head(pieces)
        if not head:
            return iter(())
        pieces = chain([head], pieces)
        form = self._options.format or format_of(name, head, self._is_svmlight)
        if self._is_svmlight not in (None, form == "svmlight"):
            trained_on = "svmlight" if self._is_svmlight else "a table"
            raise FileError(name, None, f"this is {form}, but the model learns from {trained_on}")
        self._is_svmlight = form == "svmlight"
        self._formats.add(form)
        if is_last or form == "svmlight":  # tables of several formats can be mixed
            self._options.refuse_unused(self._formats)
        if form == "svmlight":
            return self._read_svmlight(name, pieces, eager)
        point = _MARKS[self._options.decimal]
        if form == "parquet":
            wanted = [*columns.expected(self._options, self._model, self.layout).names]
            if self.layout is None and self._labelled and not self._options.label:
                wanted += LABEL_NAMES
            return self._read_table(read_parquet(name, wanted), Numbers(point), eager)
        lines = Lines(name, pieces, self._options.encoding or "utf-8")
        if form == "jsonl":
            return self._read_table(read_json_lines(lines, eager=eager), Numbers(point), eager)
        table = self._open_delimited(lines, eager)
        return self._read_table(table, table.numbers(point), eager)

    def _head(self, pieces: Iterator[bytes]) -> bytes:
        """Read enough to tell the format by, however a pipe cuts it up."""
        is_told = self._options.format or self._options.header is not None or self._is_svmlight
        head = bytearray()
        for piece in pieces:
            head += piece
            has_line = (b"\n" in piece or b"\r" in piece) and _WHOLE_LINE.search(head)
            if has_line or is_told or len(head) >= BYTES_PER_READ:
                break
        return bytes(head)

    def _read_svmlight(self, name: str, pieces: Iterator[bytes], eager: bool) -> Iterator[Batch]:
        self._options.refuse_columns("svmlight has no named columns")
        width = _svmlight_width(name, learner_of(self._model))
        parser = SvmlightParser(self._first_index or 0, width, _ROWS_PER_BATCH, _VALUES_PER_BATCH)
        parser.width = max(parser.width, 1)  # a model takes no batch without columns
        keeps_empty_rows = self._keeps_empty_rows and bool(self._multi_label)
        parsed = svmlight.parse(
            name, pieces, parser, eager=eager, keeps_empty_rows=keeps_empty_rows
        )
        try:
            for rows in parsed:
                if self._first_index is None:
                    if rows.X.indices.all():  # only an index 0 settles it
                        raise FileError(name, None, _WHICH_FIRST_INDEX)
                    self._first_index = 0
                y = self._svmlight_labels(rows) if self._labelled else None
                yield Batch.of_file(rows.X, y, name, rows.lines)
        except FileError as error:
            _, line, problem = error.args
            if width is None or "outside the range from 0" not in problem:
                raise
            advice = "if the file counts features from 1, give --first-index 1"
            raise FileError(name, line, f"{problem}: {advice}") from None

    def _svmlight_labels(self, rows: svmlight.ParsedRows) -> Array:
        if self._multi_label is None:
            can_be = getattr(self._model, "_multi_label", False)
            self._multi_label = can_be and bool(rows.label_counts.max() > 1)
        if self._multi_label:
            return np.array(rows.label_sets(), object)
        labels = rows.labels("a classifier trained with --multi-label")
        if self._is_surveying or models.is_regressor(self._model):
            return labels
        return rows.whole_labels(
            "; to predict numbers, train anew with --learner AdaptiveRegressor"
        )

    def _open_delimited(self, lines: Lines, eager: bool) -> Delimited:
        options, layout = self._options, self.layout
        separator = options.separator or ("\t" if options.format == "tsv" else None)
        if eager and layout is not None and len(layout.features()) == 1:
            # One line of prose would look as if its commas were separators.
            separator = separator or self._separator
        expected = columns.expected(options, self._model, layout)
        table = Delimited(
            lines,
            expected,
            separator=separator,
            has_header=options.header,
            eager=eager,
            keeps_empty_rows=self._keeps_empty_rows,
        )
        self._separator = self._separator or table.dialect.separator
        return table

    def _read_table(
        self, blocks: Iterable[Block], numbers: Numbers, eager: bool
    ) -> Iterator[Batch]:
        is_checked = False
        for block in blocks:
            layout = self.layout or columns.decide(
                self._options, self._model, block, self._labelled
            )
            self.layout = layout
            if self._is_surveying:
                self._change_label_kind(Kind.INTEGER, Kind.NUMBER)
            has_sets = layout.columns.get(layout.label or "") == Kind.SET
            if self._options.multi_label and not has_sets:
                problem = (
                    "--multi-label needs svmlight, or lists of labels in JSON Lines or Parquet"
                )
                raise FileError(block.file, None, problem)
            block = layout.align(block, self._options.label, by_record=not self._learning)
            if self._takes_any_key and block.rows is not None:
                layout = layout.admitting(block.columns, Kind.VALUE)
            if self._learning:
                layout.extend(block)
                self.layout = layout
            # One JSON record may leave out anything, but not so a whole file of them.
            if not is_checked and (block.rows is None or (block.columns and not eager)):
                layout.check_columns(block)
                is_checked = True
            X, y = layout.read(block, numbers, labelled=self._labelled, sort=self._learning)
            for name in block.columns:
                is_used = self._labelled or name != layout.label
                if is_used and layout.columns.get(name) == Kind.CATEGORY:
                    self._spellings.check(block, name)
            if self._integer_names:
                X = renamed(X, self._integer_names)
            if self._gives_records and isinstance(X, Table):
                X = replace(X, is_frame=False)  # read as by predict_one, for the same scores
            yield Batch.of_file(X, y, block.file, block.lines)


def _svmlight_width(file: str, model: Any) -> int | None:
    """The number of columns that the model takes, if that is fixed."""
    if not models.is_trained(model):
        return None
    if not models.is_positional(model):
        names = set(models.frame_columns(model))
        if not names or names != set(map(str, getattr(model, "feature_names_in_", ()))):
            raise FileError(file, None, "this is svmlight, but the model's features have names")
    elif model.features and model.features.open_width:
        return None
    return int(model.n_features_in_)


def _standard_input() -> Readable:
    if sys.stdin is None or sys.stdin.isatty():
        raise ValueError("name a data file, or pipe one in")
    # Unbuffered: a thread that waits in a buffered read keeps Python from exiting.
    return getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
