"""Deciding what a table's columns are, from the user's options, the model and the data."""

import argparse
from typing import Any

from winnowkit.cli import _models
from winnowkit.io.tables.block import Block
from winnowkit.io.tables.header import Expected, folded
from winnowkit.io.tables.kinds import Kind, spells_booleans
from winnowkit.io.tables.layout import Layout, conventional_label, find_column, guess_label
from winnowkit.io.tables.spellings import Spellings
from winnowkit.snapshot import learner_of

OPTIONS = {
    "text": (Kind.TEXT, "holds free text, to be split into words"),
    "category": (Kind.CATEGORY, "holds categories, even if they look like numbers"),
    "number": (Kind.NUMBER, "holds numbers"),
    "ignore": (Kind.IGNORED, "is left out, as an identifier should be"),
}


def register(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "columns of a table",
        "Each column's kind is taken from the data unless it is given here. A column is a name, or "
        "a position from 1. Repeat an option for more columns.",
    )
    for option, (_, meaning) in OPTIONS.items():
        group.add_argument(f"--{option}", action="append", metavar="COLUMN", help=meaning)


def _choices(options: argparse.Namespace) -> dict[str, Kind]:
    return {
        name: kind
        for option, (kind, _) in OPTIONS.items()
        for name in getattr(options, option, None) or ()
    }


def refuse_choices(options: argparse.Namespace, reason: str) -> None:
    for option in ("label", *OPTIONS):
        if getattr(options, option, None):
            raise ValueError(f"--{option} does not apply: {reason}")


def check_unchanged(options: argparse.Namespace, layout: Layout) -> None:
    """The command that began a model may be repeated with --resume, but not contradicted."""
    for name, kind in _choices(options).items():
        column = find_column("the model", layout.columns, name)
        if layout.columns[column] != kind:
            raise ValueError(
                f"column {column!r} was trained as {layout.columns[column]}, not {kind}"
            )


def expected(options: argparse.Namespace, layout: Layout | None) -> Expected:
    named = [name for name in (options.label, *_choices(options)) if name and not name.isdecimal()]
    if layout is None:
        return Expected(named)
    names, orders = layout.expected()
    return Expected([*names, *named], orders)


def known_spellings(model: Any, layout: Layout | None) -> Spellings:
    spellings = Spellings()
    if layout is None:
        return spellings
    if layout.label is not None:
        spellings.remember(layout.label, map(str, getattr(model, "classes_", ())))
    if Kind.CATEGORY in layout.features().values():
        for feature in getattr(model, "feature_names_in_", ()):
            name, _, value = str(feature).partition("=")
            if layout.columns.get(name) == Kind.CATEGORY:
                spellings.remember(name, [value])
    return spellings


def decide(options: argparse.Namespace, model: Any, block: Block, labelled: bool) -> Layout:
    regression, chosen = _models.is_regressor(model), _choices(options)
    if options.label:
        label: str | None = find_column(block.file, block.columns, options.label)
    elif labelled:
        features = [name for name, kind in chosen.items() if kind in (Kind.TEXT, Kind.IGNORED)]
        label = guess_label(block, features, regression=regression)
    else:
        label = conventional_label(block.columns)
    if not _models.is_trained(model):
        return Layout.of(block, label, chosen, regression=regression)

    # The model was trained in Python, and its names are all that says what it expects.
    if label is not None and hasattr(model, "classes_") and isinstance(model.classes_[0], str):
        chosen[label] = Kind.CATEGORY
    known = _kinds_from_names(model, block)
    if not known:
        return Layout.of(block, label, chosen, regression=regression)
    chosen |= {name: Kind.IGNORED for name in block.columns if name != label}
    layout = Layout.of(block, label, chosen, regression=regression)
    spelled = {folded(name): name for name in known}
    columns = {spelled.get(folded(name), name): kind for name, kind in layout.columns.items()}
    return Layout(columns | known, label, optional=set(known) if block.rows else set())


def _kinds_from_names(model: Any, block: Block) -> dict[str, Kind]:
    """A feature is a numeric column, or else ``column=value``."""
    features = learner_of(model).features
    text = features.text if features else ()
    columns = {folded(name): name for name in block.columns}
    kinds = {}
    for name in map(str, getattr(model, "feature_names_in_", ())):
        field, equals, _ = name.partition("=")
        if (column := columns.get(folded(name))) is not None:
            kinds[name] = Kind.BOOLEAN if spells_booleans(block, column) else Kind.NUMBER
        elif equals:
            kinds[field] = Kind.TEXT if field in text else Kind.CATEGORY
        else:
            kinds[name] = Kind.NUMBER
    return kinds
