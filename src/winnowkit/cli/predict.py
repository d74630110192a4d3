"""``winnowkit predict``: one row of output for each row of input."""

import argparse
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from typing import Any

import numpy as np

from winnowkit import load, plot
from winnowkit._workflows import models
from winnowkit._workflows.reader import DataReader
from winnowkit.cli import _options
from winnowkit.cli._output import csv_cell, plotting, writer
from winnowkit.io.batch import Batch, split
from winnowkit.io.files import FileError
from winnowkit.io.prefetch import prefetched

ERROR_CELL = "#ERROR"

_MOST_POINTS_PLOTTED = 5000


def register(subparsers: _options.Subparsers) -> None:
    summary = "write a prediction for each row of a file or a pipe"
    parser = _options.add_command(subparsers, "predict", run, summary, "new.csv --model spam.wk")
    add = parser.add_argument
    add("file", nargs="?", default="-", metavar="FILE", help=_options.FILE_HELP)
    add("--model", required=True, help="the model file")
    add("--output", metavar="FILE", help="write here, and only if all goes well")
    add("--scores", action="store_true", help="add the score, or one for each class, sorted")
    add(
        "--probabilities",
        action="store_true",
        help="add each class's probability, if the model has probability=true, as the default does",
    )
    add("--json", action="store_true", help="write JSON Lines, not CSV")
    add(
        "--keep-going",
        action="store_true",
        help="answer a bad line with an error row, and go on; each line is then one row",
    )
    _options.add_plot(parser, "the rows on the decision boundary, for a model of two features")
    _options.add_reading(
        parser, _options.FOR_SCORING, "a column to leave out, for a model trained in Python"
    )


def run(arguments: argparse.Namespace) -> None:
    """Write each batch's predictions as soon as it is read."""
    inputs = [arguments.file, arguments.model]
    _options.check_output(arguments.output, inputs)
    model = load(arguments.model)
    if arguments.scores and models.is_regressor(model):
        raise ValueError("--scores does not apply: a regressor's prediction is its score")
    if arguments.probabilities:
        models.require_probabilities(model, "--probabilities")
    reader = DataReader(_options.read_options(arguments), model, labelled=False)
    # No prefetching on a pipe, where a failure would have to wait for a read that may never end.
    reading: Any = prefetched if os.path.isfile(arguments.file) else nullcontext
    with (
        writer(arguments.output) as file,
        plotting(arguments.plot, [*inputs, arguments.output or "-"]) as axes,
        reading(reader.batches_and_faults([arguments.file], live=True)) as batches,
    ):
        points: list[Any] = []
        most_rows = models.rows_per_call(model)
        for read in batches:
            for batch in [read] if isinstance(read, FileError) else split([read], most_rows):
                file.write("\n".join([*_answers(model, batch, arguments), ""]).encode())
                file.flush()
                room = _MOST_POINTS_PLOTTED - len(points)
                if axes is not None and room and isinstance(batch, Batch):
                    points.extend(batch[:room].dicts())
        if axes is not None:
            plot.decision_boundary(model, points, ax=axes)


def _answers(model: Any, rows: Batch | FileError, arguments: argparse.Namespace) -> Iterable[str]:
    if isinstance(rows, FileError):
        _, line, problem = rows.args
        if arguments.json:
            return [json.dumps({"error": problem, "line": int(line)})]
        return [f"{ERROR_CELL},{csv_cell(f'line {line}: {problem}')}"]
    try:
        with rows.locating_errors():
            return _lines(model, rows.examples(), arguments)
    except FileError as error:
        if not arguments.keep_going:
            raise
        middle = len(rows) // 2
        parts: list[Batch | FileError] = [rows[:middle], rows[middle:]] if middle else [error]
    return [line for part in parts for line in _answers(model, part, arguments)]


def _lines(model: Any, X: Any, arguments: argparse.Namespace) -> Iterator[str]:
    predicted = models.predictions(model, X)
    if models.is_multi_label(model):
        predicted = [tuple(sorted(labels)) for labels in predicted]
    numbers = {}
    if arguments.scores:
        numbers["scores"] = model.decision_function(X)
    if arguments.probabilities:
        numbers["probabilities"] = model.predict_proba(X)
    if arguments.json:
        columns = {"prediction": predicted} | dict(_named(model, *item) for item in numbers.items())
        rows = zip(*columns.values(), strict=True)
        return (json.dumps(dict(zip(columns, row, strict=True))) for row in rows)
    written = models.label_spellings(model)
    spelled = {value: csv_cell(written.get(value) or _joined(value)) for value in set(predicted)}
    cells = map(spelled.__getitem__, predicted)
    if not numbers:
        return cells
    table = np.column_stack(list(numbers.values())).tolist()
    return (",".join([cell, *map(repr, row)]) for cell, row in zip(cells, table, strict=True))


def _joined(prediction: Any) -> Any:
    return ",".join(map(str, prediction)) if isinstance(prediction, tuple) else prediction


def _named(model: Any, name: str, numbers: Any) -> tuple[str, list[Any]]:
    if numbers.ndim == 1:
        return "score", numbers.tolist()
    classes = model.classes_.tolist()
    if numbers.shape[1] != len(classes):  # an SVC's scores for each pair
        return name, numbers.tolist()
    return name, [dict(zip(classes, row, strict=True)) for row in numbers.tolist()]
