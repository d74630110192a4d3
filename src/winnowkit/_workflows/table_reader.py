"""Reads tables for a model: it opens each format, and keeps the layout in step with the blocks."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from winnowkit._workflows import columns, models
from winnowkit._workflows.read_options import ReadOptions
from winnowkit.base.kinds import Kind
from winnowkit.io.batch import Batch
from winnowkit.io.files import FileError
from winnowkit.io.tables import cells, json_lines, labels
from winnowkit.io.tables.block import Block
from winnowkit.io.tables.dates import Dates
from winnowkit.io.tables.delimited import PLAIN_SEPARATORS, Delimited
from winnowkit.io.tables.layout import Layout
from winnowkit.io.tables.lines import Lines
from winnowkit.io.tables.numbers import Numbers
from winnowkit.io.tables.parquet import read_parquet
from winnowkit.io.tables.table import Table, renamed
from winnowkit.snapshot import learner_of

_MARKS = {"point": ".", "comma": ",", None: None}


class TableReader:
    """`saved` is what `describe` gave when the model was last trained, if it was."""

    def __init__(
        self,
        options: ReadOptions,
        model: Any,
        saved: Mapping[str, Any],
        labelled: bool,
        learning: bool,
    ) -> None:
        self._options, self._model, self._keeps_empty_rows = options, model, not labelled
        self._labelled = labelled and not models.is_detector(model)
        self._learning, self._is_first = learning, True
        self.layout = None
        if saved.get("layout"):
            self.layout = columns.adapt(Layout.from_json(saved["layout"]), model)
        self.is_surveying = False
        """Whether whole numbers may yet turn out to be amounts, and are to be read as floats."""
        self.date_order: str | None = getattr(learner_of(model).features, "date_order", None)
        self._separator: str | None = saved.get("separator")
        self._point: str | None = saved.get("decimal")
        self._missing = sorted({*map(str, saved.get("missing", ())), *(options.missing or ())})
        self._gives_records = bool(saved) and not learning and not models.is_positional(model)
        self._integer_names = {} if saved.get("svmlight") else models.integer_names(model)
        self._spellings = columns.known_spellings(model, self.layout)
        self._takes_any_key = models.is_trained(model) and bool(
            saved.get("any_key") if saved else columns.takes_any_column(model)
        )

    def describe(self) -> dict[str, Any]:
        return {
            "separator": self._separator,
            "decimal": self._point,
            "missing": self._missing,
            "layout": self.layout and self.layout.as_json(),
            "any_key": self._takes_any_key,
        }

    def settle_label(self, *, are_amounts: bool) -> None:
        """After a survey."""
        if self.layout is not None and are_amounts:
            self.layout.label_spellings = {}
        elif self.layout is not None:
            _change_label_kind(self.layout, Kind.NUMBER, Kind.INTEGER)

    def read(
        self, name: str, form: str, pieces: Iterator[bytes], eager: bool
    ) -> Iterator[Batch | FileError]:
        options = self._options
        blocks, numbers = self._open(name, form, pieces, eager)
        dates, is_checked = Dates(options.date_order, self.date_order), False
        if options.keep_going:  # or one bad line could change how the others are read
            numbers.point = numbers.point or self._point or "."
            dates = Dates(options.date_order or self.date_order, is_fixed=True)
        for block in blocks:
            if isinstance(block, FileError):
                yield block
                continue
            layout, block = self._fit_to(block)
            # One JSON record may leave out anything, but not so a whole file of them.
            is_whole = block.columns and not (eager or options.keep_going)
            if not is_checked and (block.rows is None or is_whole):
                layout.check_columns(block)
                is_checked = True
            yield from self._batches(layout, block, numbers, dates)

    def _open(
        self, name: str, form: str, pieces: Iterator[bytes], eager: bool
    ) -> tuple[Iterable[Block | FileError], Numbers]:
        options, point = self._options, _MARKS[self._options.decimal]
        if form == "parquet":
            wanted = [*columns.expected(options, self._model, self.layout).names]
            if self.layout is None and self._labelled and not options.label:
                wanted += labels.LABEL_NAMES
            return read_parquet(name, wanted), Numbers(point)
        lines = Lines(name, pieces, options.encoding or "utf-8", strict=not options.keep_going)
        if options.skip_rows:
            lines.leave_out(options.skip_rows)
        if form == "jsonl" and options.keep_going:
            return json_lines.read_past_faults(lines), Numbers(point)
        if form == "jsonl":
            return json_lines.read_json_lines(lines, eager=eager), Numbers(point)
        table = self._open_delimited(lines, eager)
        return table.read_past_faults() if options.keep_going else table, table.numbers(point)

    def _open_delimited(self, lines: Lines, eager: bool) -> Delimited:
        options, layout = self._options, self.layout
        separator = options.separator or ("\t" if options.format == "tsv" else None)
        # One line of prose would look as if its commas were separators.
        if eager and layout is not None and len(layout.features()) == 1:
            separator = separator or self._separator
        table = Delimited(
            lines,
            columns.expected(options, self._model, layout),
            separator=separator,
            usual_separator=None if self._separator in PLAIN_SEPARATORS else self._separator,
            has_header=options.header,
            eager=eager,
            keeps_empty_rows=self._keeps_empty_rows,
        )
        self._separator = self._separator or table.dialect.separator
        return table

    def _fit_to(self, block: Block) -> tuple[Layout, Block]:
        """The layout by which to read a block, and the block with that layout's names."""
        options, learning, is_saved = self._options, self._learning, self.layout is not None
        layout = self.layout or columns.decide(
            options, self._model, block, self._labelled, learning
        )
        self.layout = layout
        if self.is_surveying:
            _change_label_kind(layout, Kind.INTEGER, Kind.NUMBER)
        if options.multi_label and layout.columns.get(layout.label or "") != Kind.SET:
            problem = "--multi-label needs svmlight, or lists of labels in JSON Lines or Parquet"
            raise FileError(block.file, None, problem)
        block = layout.align(block, options.label, by_record=not learning)
        if self._missing:
            block = cells.emptied(block, self._missing, spared=_column_of_classes(layout, block))
        if self._is_first and is_saved:
            columns.apply_options(options, layout, block, learning)
        if self._takes_any_key and block.rows is not None:
            layout = layout.admitting(block.columns, Kind.VALUE)
        if learning:
            layout.extend(block, is_first=self._is_first)
            self.layout = layout
        self._is_first = False
        return layout, block

    def _batches(
        self, layout: Layout, block: Block, numbers: Numbers, dates: Dates
    ) -> Iterator[Batch | FileError]:
        try:
            yield self._batch(layout, block, numbers, dates)
        except FileError as error:
            if not self._options.keep_going or error.args[1] is None:
                raise
            if len(block.lines) == 1:
                yield error
            for half in block.halves() if len(block.lines) > 1 else ():
                yield from self._batches(layout, half, numbers, dates)

    def _batch(self, layout: Layout, block: Block, numbers: Numbers, dates: Dates) -> Batch:
        X, y = layout.read(block, numbers, dates, labelled=self._labelled, sort=self._learning)
        self.date_order, self._point = self.date_order or dates.order, self._point or numbers.point
        if self._learning and layout.infers and y is not None and layout.label is not None:
            kind = layout.columns[layout.label]
            if kind == Kind.INTEGER or (kind == Kind.NUMBER and self.is_surveying):
                labels.note_spellings(block, layout.label, y, layout.label_spellings)
        folds = models.folds_categories(self._model)
        for name in block.columns:
            is_checked = self._labelled if name == layout.label else not folds
            if is_checked and layout.columns.get(name) == Kind.CATEGORY:
                self._spellings.check(block, name)
        if self._integer_names:
            X = renamed(X, self._integer_names)
        if self._gives_records and isinstance(X, Table):
            X = replace(X, is_frame=False)  # read as by predict_one, for the same scores
        return Batch.of_file(X, y, block.file, block.lines)


def _column_of_classes(layout: Layout, block: Block) -> str | None:
    """A class may be spelled like a placeholder."""
    label = layout.label
    if label is None or label not in block.columns or layout.columns[label] != Kind.NUMBER:
        return label
    return label if cells.may_be_classes(block, label) else None


def _change_label_kind(layout: Layout, old: Kind, new: Kind) -> None:
    if layout.label is not None and layout.columns[layout.label] == old:
        layout.columns[layout.label] = new
