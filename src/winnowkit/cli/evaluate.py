"""``winnowkit evaluate``: how well a model predicts a labelled file."""

import argparse
import json
from typing import Any

from winnowkit import load, plot
from winnowkit._workflows import metrics, models
from winnowkit._workflows.reader import DataReader
from winnowkit.cli import _options
from winnowkit.cli._output import plotting, print_facts, print_table
from winnowkit.io.prefetch import prefetched

_MOST_CLASSES_PRINTED = 30


def register(subparsers: _options.Subparsers) -> None:
    summary = "measure a model's accuracy, log loss, ROC AUC and more on labelled data"
    parser = _options.add_command(subparsers, "evaluate", run, summary, "test.csv --model spam.wk")
    parser.add_argument("files", nargs="+", metavar="FILE", help=_options.FILE_HELP)
    parser.add_argument("--model", required=True, help="the model file")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    _options.add_plot(parser, "the confusion matrix")
    _options.add_plot(parser, "probabilities against outcomes", "--calibration-plot")
    _options.add_reading(
        parser, _options.FOR_SCORING, "the label's column, if it is not named as it was in training"
    )


def run(arguments: argparse.Namespace) -> None:
    """Print the measures that suit the kind of model."""
    model = load(arguments.model)
    if arguments.plot and not metrics.has_confusion_matrix(model):
        raise ValueError("only a classifier with one label for each row has a confusion matrix")
    if arguments.calibration_plot:
        models.require_probabilities(model, "--calibration-plot")
    inputs = [*arguments.files, arguments.model]
    reader = DataReader(_options.read_options(arguments), model, labelled=True)
    with (
        plotting(arguments.plot, inputs) as axes,
        plotting(arguments.calibration_plot, [*inputs, arguments.plot or "-"]) as calibration_axes,
        prefetched(reader.batches(arguments.files)) as batches,
    ):
        report = metrics.evaluate(model, batches)
        if axes is not None:
            if report["confusion_matrix"] is None:
                raise ValueError(f"--plot draws at most {metrics.MOST_CLASSES_IN_MATRIX:,} classes")
            plot.confusion_matrix(report["confusion_matrix"], report["classes"], ax=axes)
        if calibration_axes is not None:
            points = report["calibration"]
            columns = ([point[key] for point in points] for key in ("probability", "frequency"))
            plot.calibration(*columns, ax=calibration_axes)
    if arguments.json:
        print(json.dumps(report))
    else:
        _print(report)


def _print(report: dict[str, Any]) -> None:
    tables = ("classes", "per_class", "confusion_matrix", "calibration")
    facts = {name: value for name, value in report.items() if name not in tables}
    print_facts({name: "-" if value is None else value for name, value in facts.items()})
    if "per_class" in report:
        rows = [
            (row["class"], _fraction(row["precision"]), _fraction(row["recall"]), row["rows"])
            for row in report["per_class"]
        ]
        print()
        print_table([("class", "precision", "recall", "rows"), *rows])
    if "confusion_matrix" in report:
        print()
        classes, matrix = report["classes"], report["confusion_matrix"]
        if matrix is None or len(classes) > _MOST_CLASSES_PRINTED:
            advice = "" if matrix is None else ": see --json or --plot"
            print(f"The confusion matrix is too wide to print{advice}.")
            return
        counts = [(label, *row) for label, row in zip(classes, matrix, strict=True)]
        print_table([("actual \\ predicted", *classes), *counts])


def _fraction(value: float | None) -> str:
    return "-" if value is None else f"{value:.4f}"
