"""``winnowkit train``: from data files to a model file."""

import argparse
import ast
import math
import re
import sys
from collections.abc import Iterator
from typing import Any

from winnowkit import Snapshot, load, plot
from winnowkit._workflows import class_weight, default_learner, models, training
from winnowkit._workflows.reader import DataReader
from winnowkit._workflows.settings import apply_settings
from winnowkit.base.kinds import Kind
from winnowkit.base.registry import LEARNERS
from winnowkit.cli import _options
from winnowkit.cli._output import plotting, printable
from winnowkit.io.tables.labels import LABEL_NAMES
from winnowkit.io.tables.layout import Layout

_BUFFER_MIB = 64
_MOST_SHOWN, _MOST_NUMBERS_SHOWN = 50, 8  # columns of one kind
_WORDS = {"true": True, "false": False, "none": None, "null": None, "inf": math.inf}


def register(subparsers: _options.Subparsers) -> None:
    summary = "learn a model from data files"
    example = "messages.csv --model spam.wk --label kind --text body"
    parser = _options.add_command(subparsers, "train", run, summary, example)
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help=_options.FILE_HELP)
    add("--model", required=True, help="the model file to write")
    add(
        "--learner",
        type=_learner_name,
        metavar="NAME",
        help=f"one of {', '.join(LEARNERS)} (default: AdaptivePerceptron, or AdaptiveRegressor if "
        f"the labels have fractions or {default_learner.MANY_VALUES} different whole numbers)",
    )
    add(
        "--set",
        type=_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a parameter of the learner, its Features or its Limits, such as budget=200, "
        "char_ngrams=2,4 or \"crosses=[('a', 'b')]\"; repeat it for more",
    )
    add(
        "--passes",
        type=_options.positive,
        metavar="N",
        help="the most passes over the data (default: the learner's max_iter, 10 or 20)",
    )
    add("--no-shuffle", action="store_true", help="keep the order; with --passes 1, a pure stream")
    add("--resume", action="store_true", help="go on training the model in the file")
    add(
        "--multi-label",
        action="store_true",
        default=None,
        help="svmlight lines have any number of labels (default: if the first lines have several)",
    )
    add(
        "--buffer",
        type=_options.positive,
        metavar="MIB",
        help=f"data past this size is shuffled through a temporary file (default: {_BUFFER_MIB})",
    )
    add("--quiet", action="store_true", help="print no progress bar and no summary")
    _options.add_plot(parser, "the learning curve")
    _options.add_reading(
        parser,
        _options.FOR_TRAINING,
        f"the column to predict (default: one named {' or '.join(LABEL_NAMES)}; "
        "else the last, or the first, if it can hold classes)",
    )


def run(arguments: argparse.Namespace) -> None:
    """Train, and only then replace the model file."""
    _options.check_output(arguments.model, arguments.files)
    settings = dict(arguments.set)
    learners = _open_learners(arguments, settings)
    model = learners[0]
    known_labels = class_weight.known_labels(model)
    for learner in learners:
        apply_settings(learner, settings)
        _check_options(learner, arguments, settings)
    reader = DataReader(_options.read_options(arguments), model, labelled=True, learning=True)
    # Held-out rows cannot say when to stop, if a model may have learned them before.
    is_resumed_early = arguments.resume and model._stops_early and "max_iter" not in settings
    schedule = training.Schedule(
        max_passes=arguments.passes or (1 if is_resumed_early else model.max_iter),
        shuffle=getattr(model, "shuffle", False) and not arguments.no_shuffle,
        buffer_bytes=(arguments.buffer or _BUFFER_MIB) << 20,
        shows_progress=sys.stderr.isatty() and not arguments.quiet,
    )
    with plotting(arguments.plot, [*arguments.files, arguments.model]) as axes:
        model, result = training.train(
            learners, reader, arguments.files, schedule, settings, known_labels
        )
        if axes is not None:
            plot.learning_curve(*zip(*result.curve, strict=True), ax=axes)
            axes.set(title=type(model).__name__, ylabel=f"recent {models.error_name(model)}")
        notes = reader.describe() | result.notes
        model.save(arguments.model, models.metadata_of(model) | {models.METADATA_KEY: notes})
    if not arguments.quiet:
        for line in _summary(model, result, reader.layout):
            print(printable(line), file=sys.stderr)


def _open_learners(arguments: argparse.Namespace, settings: dict[str, Any]) -> list[Any]:
    if arguments.resume:
        return [_resumed(arguments)]
    if arguments.learner:
        return [LEARNERS[arguments.learner]()]
    return default_learner.candidates(settings, arguments.multi_label)


def _resumed(arguments: argparse.Namespace) -> Any:
    model = load(arguments.model)
    name = type(model).__name__
    if isinstance(model, Snapshot) or not hasattr(model, "partial_fit"):
        raise ValueError(f"{arguments.model}: this {name} cannot go on learning")
    if arguments.learner not in (None, name):
        raise ValueError(f"{arguments.model}: its learner is {name}, not {arguments.learner}")
    return model


def _check_options(model: Any, arguments: argparse.Namespace, settings: dict[str, Any]) -> None:
    name = type(model).__name__
    if not hasattr(model, "partial_fit"):
        if arguments.plot:
            raise ValueError(f"{name} learns all at once, and has no learning curve")
        if arguments.buffer:
            raise ValueError(f"--buffer does not apply: {name} holds all its data in memory")
    if arguments.passes and not hasattr(model, "shuffle"):
        raise ValueError(f"--passes does not apply: {name} makes none. See --set max_iter")
    if arguments.passes and settings.get("max_iter", arguments.passes) != arguments.passes:
        raise ValueError("--passes and --set max_iter disagree: give only one")
    if arguments.no_shuffle and settings.get("shuffle"):
        raise ValueError("--no-shuffle and --set shuffle disagree: give only one")
    if arguments.multi_label and not getattr(model, "_multi_label", False):
        raise ValueError(f"--multi-label does not apply: {name} cannot learn several labels")
    if arguments.multi_label and arguments.resume and not models.is_multi_label(model):
        raise ValueError("--multi-label does not apply: the model has one label for each row")


def _learner_name(text: str) -> str:
    """Find a learner by its name in any letter case, with or without hyphens."""
    for name in LEARNERS:
        if name.lower() == re.sub("[-_]", "", text).lower():
            return name
    raise argparse.ArgumentTypeError(f"{text!r} is not one of {', '.join(LEARNERS)}")


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form name=value")
    try:
        return name.replace("-", "_"), ast.literal_eval(value)
    except (ValueError, SyntaxError, TypeError):
        return name.replace("-", "_"), _WORDS.get(value.lower(), value)


def _summary(model: Any, result: training.Result, layout: Layout | None) -> Iterator[str]:
    """Lines that say what each column was taken to be, and how training went."""
    if layout is not None:
        if not models.is_detector(model):
            yield f"label: {layout.label}"
        kinds = {name: kind for name, kind in layout.columns.items() if name != layout.label}
        for kind in dict.fromkeys(kinds.values()):
            names = [name for name in kinds if kinds[name] == kind]
            shown = _MOST_NUMBERS_SHOWN if kind == Kind.NUMBER else _MOST_SHOWN
            more = f" and {len(names) - shown:,} more" if len(names) > shown else ""
            yield f"{kind or 'empty'}: {', '.join(names[:shown])}{more}"
        if order := getattr(model.features, "date_order", None):
            yield f"date order: {order}"
    if result.why_regressor:
        yield f"predicting numbers, as {result.why_regressor}"
    facts = [f"{result.n_rows:,} rows", f"{model.n_features_in_:,} features"]
    if hasattr(model, "classes_"):
        facts.append(f"{len(model.classes_):,} classes")
    if result.n_passes:
        facts.append(f"{result.n_passes} pass{'es' * (result.n_passes > 1)}")
        facts.append(f"recent training {models.error_name(model)} {models.error_text(model)}")
    yield f"{type(model).__name__}: {', '.join(facts)}"
