"""``winnowkit inspect``: what a model file holds."""

import argparse
import json
from typing import Any

from winnowkit import load, plot
from winnowkit._workflows import models
from winnowkit.cli import _options
from winnowkit.cli._output import plotting, print_facts, print_table
from winnowkit.linear.top_weights import is_linear, top_weights

_TOP = 15


def register(subparsers: _options.Subparsers) -> None:
    summary = "describe a model: its settings, its input and its largest weights"
    parser = _options.add_command(subparsers, "inspect", run, summary, "spam.wk --top 20")
    parser.add_argument("model", metavar="MODEL", help="the model file")
    parser.add_argument(
        "--top",
        type=_options.positive,
        metavar="N",
        help=f"how many of a linear model's weights to show (default: {_TOP})",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    _options.add_plot(parser, "the largest weights, or a kernel model's decision boundary")


def run(arguments: argparse.Namespace) -> None:
    """Print the description."""
    model = load(arguments.model)
    if arguments.top and not is_linear(model):
        raise ValueError("--top does not apply: only a linear classifier has weights to list")
    if arguments.plot and not (is_linear(model) or hasattr(model, "support_vectors_")):
        raise ValueError("--plot does not apply: it draws a linear classifier or a kernel model")
    facts, top = models.describe(model), arguments.top or _TOP
    weights = top_weights(model, top) if is_linear(model) else []
    with plotting(arguments.plot, [arguments.model]) as axes:
        if axes is not None and is_linear(model):
            plot.top_weights(model, top, ax=axes)
        elif axes is not None:
            plot.decision_boundary(model, ax=axes)
    if arguments.json:
        listed = [dict(zip(("feature", "class", "weight"), row, strict=True)) for row in weights]
        print(json.dumps(facts | {"top_weights": listed}))
        return
    print_facts({name: _brief(value) for name, value in facts.items()})
    if weights:
        print()
        rows = [(feature, label, f"{weight:.4g}") for feature, label, weight in weights]
        print_table([("feature", "favours", "weight"), *rows])


def _brief(value: Any) -> Any:
    if isinstance(value, dict):
        value = [f"{name} ({kind or 'empty'})" for name, kind in value.items()]
    if not isinstance(value, list):
        return value
    return ", ".join(map(str, value[:30])) + (f" and {len(value) - 30:,} more" * (len(value) > 30))
