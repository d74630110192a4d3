"""Reads data files for a model, in the way that it was trained."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, cast

import numpy as np

from winnowkit._core import SvmlightParser
from winnowkit._utils.types import Array
from winnowkit._workflows import models
from winnowkit._workflows.default_learner import LabelSurvey
from winnowkit._workflows.read_options import ReadOptions
from winnowkit._workflows.table_reader import TableReader
from winnowkit.io import svmlight
from winnowkit.io.batch import Batch, join
from winnowkit.io.files import BYTES_PER_READ, COMPRESSIONS, FileError, Readable, read_pieces
from winnowkit.io.formats import format_of
from winnowkit.io.tables.layout import Layout
from winnowkit.io.tables.lines import Lines
from winnowkit.io.tables.recovery import line_by_line
from winnowkit.limits import DEFAULT_LIMITS
from winnowkit.snapshot import learner_of

_ROWS_PER_BATCH, _VALUES_PER_BATCH = 2**14, 2**19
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
        self._options, self._model = options, model
        self._labelled = labelled and not models.is_detector(model)
        self._keeps_empty_rows = not labelled
        self._n_bytes, self._formats = 0, set[str]()
        saved = models.notes_of(model)
        try:
            self.tables = TableReader(options, model, saved, labelled, learning)
            self._is_svmlight: bool | None = saved.get("svmlight")
            # Nothing in a model that was trained in Python says how its file was read.
            is_known = saved or not models.is_trained(model)
            self._first_index = int(saved.get("first_index", 0)) if is_known else None
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise ValueError(f"the model's description of its input is damaged: {error}") from None
        self._is_surveying = False
        if options.first_index is not None:
            self._first_index = options.first_index
        self._multi_label = options.multi_label
        if models.is_trained(model):
            self._multi_label = models.is_multi_label(model)

    @property
    def layout(self) -> Layout | None:
        return self.tables.layout

    def describe(self) -> dict[str, Any]:
        """How the files were read, for the model's metadata."""
        if self.layout is None:
            return {"svmlight": True, "first_index": self._first_index}
        return {"svmlight": False, **self.tables.describe()}

    def fraction_read(self, paths: Sequence[str]) -> float:
        """The share of the files that has been read, or zero if their size is unknown."""
        if any(not os.path.isfile(path) or path.endswith(tuple(COMPRESSIONS)) for path in paths):
            return 0
        return self._n_bytes / max(sum(map(os.path.getsize, paths)), 1)

    def batches(self, paths: Sequence[str]) -> Iterator[Batch]:
        return cast(Iterator[Batch], self.batches_and_faults(paths, live=False))

    def batches_and_faults(
        self, paths: Sequence[str], *, live: bool
    ) -> Iterator[Batch | FileError]:
        """With `keep_going`, a bad line gives an error in its place.

        If `live`, rows from a pipe are passed on as they arrive, and there need be none.
        """
        limits = learner_of(self._model).limits or DEFAULT_LIMITS
        for number, path in enumerate(paths, 1):
            eager = live and not os.path.isfile(path)
            with read_pieces(_standard_input() if path == "-" else path) as (name, pieces):
                is_empty = True
                for batch in self._read(name, self._counted(pieces), eager, number == len(paths)):
                    is_empty = False
                    if isinstance(batch, Batch):  # before they are stored
                        batch.check_label_lengths(limits.max_label_length)
                    yield batch
            if is_empty and not eager:
                raise FileError(name, None, "there are no data rows")

    def survey(self, paths: Sequence[str], most_bytes: int, regressor: Any) -> LabelSurvey:
        """Read ahead for a new classifier. If the labels are amounts, go on for `regressor`."""
        self._is_surveying = self.tables.is_surveying = True
        survey = LabelSurvey(self.batches(paths), most_bytes)
        self._is_surveying = self.tables.is_surveying = False
        if survey.why_amounts:
            self._model = regressor
        self.tables.settle_label(are_amounts=bool(survey.why_amounts))
        return survey

    def _counted(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        for piece in pieces:
            self._n_bytes += len(piece)
            yield piece

    def _read(
        self, name: str, pieces: Iterator[bytes], eager: bool, is_last: bool
    ) -> Iterator[Batch | FileError]:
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
        if form != "svmlight":
            return self.tables.read(name, form, pieces, eager)
        self._options.refuse_columns("svmlight has no named columns")
        if self._options.keep_going:
            return self._read_svmlight_lines(name, pieces)
        return self._read_svmlight(name, pieces, eager)

    def _read_svmlight_lines(
        self, name: str, pieces: Iterator[bytes]
    ) -> Iterator[Batch | FileError]:
        def parse(line: int, text: str) -> Batch | None:
            try:
                rows = list(self._read_svmlight(name, iter([text.encode()]), False))
            except FileError as error:
                if error.args[1] is None:
                    raise ValueError(str(error)) from None  # it is no fault of the line's
                raise FileError(name, line, error.args[2]) from None
            return replace(rows[0], lines=np.array([line])) if rows else None

        lines = Lines(name, pieces, "utf-8", strict=False)
        return line_by_line(lines, parse, lambda rows: join(list(rows.values())))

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
