"""Deciding what a table's columns are, from the user's options, the model and the data."""

import re
from collections.abc import Collection
from typing import Any

from winnowkit._core import MISSING
from winnowkit._workflows import models
from winnowkit._workflows.read_options import ReadOptions
from winnowkit.base.kinds import ROLES, Kind, fields_in_lists, is_date_part, paths
from winnowkit.io.files import FileError
from winnowkit.io.tables.block import Block
from winnowkit.io.tables.cells import spells_booleans
from winnowkit.io.tables.header import Expected, folded
from winnowkit.io.tables.labels import conventional_label, guess_label
from winnowkit.io.tables.layout import Layout
from winnowkit.io.tables.names import find_column, find_columns
from winnowkit.io.tables.spellings import Spellings
from winnowkit.snapshot import learner_of


def _choices(options: ReadOptions, block: Block, columns: Collection[str]) -> dict[str, Kind]:
    chosen: dict[str, Kind] = {}
    inner = fields_in_lists(block.columns) if block.typed and options.column_kinds() else {}
    for name, kind in options.column_kinds():
        is_part = name in inner or (kind == Kind.IGNORED and is_date_part(name, columns))
        for column in [name] if is_part else find_columns(block.file, columns, name):
            if chosen.setdefault(column, kind) != kind:
                raise ValueError(f"column {column!r} cannot be both {chosen[column]} and {kind}")
    return chosen


def apply_options(options: ReadOptions, layout: Layout, block: Block, learning: bool) -> None:
    """Refuse options that contradict what a model knows. In training they decide other columns."""
    names = layout.columns | dict.fromkeys(block.columns if learning else ())
    chosen = _choices(options, block, names)
    new = {name: kind for name, kind in chosen.items() if layout.columns.get(name) is None}
    for column, kind in chosen.items():
        if column not in new and layout.columns[column] != kind:
            raise ValueError(
                f"column {column!r} was trained as {layout.columns[column]}, not {kind}: leave "
                "the option out, or train a new model"
            )
        if column in new and kind in (Kind.TEXT, Kind.DATE) and not layout.infers:
            raise ValueError(f"this model cannot take a new {kind} column: train a new one")
    if learning:
        layout.choose(block, new)


def adapt(layout: Layout, model: Any) -> Layout:
    """Tell a layout what the model's `Features` can do."""
    layout.infers = not models.is_trained(model) or (
        models.schema_of(model).reads_events and not models.is_positional(model)
    )
    layout.crosses = getattr(learner_of(model).features, "crosses", ())
    return layout


def expected(options: ReadOptions, model: Any, layout: Layout | None) -> Expected:
    given = [options.label, *(name for name, _ in options.column_kinds())]
    named = [name for name in given if name and not name.isdecimal()]
    if layout is not None:
        names, orders = layout.expected()
        return Expected([*names, *named], orders)
    if models.is_trained(model):
        features = list(map(str, getattr(model, "feature_names_in_", ())))
        named += models.frame_columns(model)
        named += [*features, *{name.partition("=")[0] for name in features}, *_listed_kinds(model)]
    return Expected(named)


def known_spellings(model: Any, layout: Layout | None) -> Spellings:
    spellings = Spellings()
    if layout is None:
        return spellings
    if layout.label is not None:
        spellings.remember(layout.label, map(str, getattr(model, "classes_", ())))
    if Kind.CATEGORY in layout.features().values() and not models.folds_categories(model):
        for feature in getattr(model, "feature_names_in_", ()):
            name, _, value = str(feature).partition("=")
            if layout.columns.get(name) == Kind.CATEGORY:
                spellings.remember(name, [value])
    return spellings


def decide(
    options: ReadOptions, model: Any, block: Block, labelled: bool, learning: bool
) -> Layout:
    regression, chosen = models.is_regressor(model), _choices(options, block, block.columns)
    if not models.is_trained(model):
        not_labels = [
            n for n, kind in chosen.items() if kind in (Kind.TEXT, Kind.DATE, Kind.IGNORED)
        ]
        label = _find_label(options, block, not_labels, labelled, regression)
        layout = adapt(Layout.of(block, label, regression=regression), model)
        layout.choose(block, chosen)
        return layout

    # The model was trained in Python, so its file does not describe a table.
    hashes = models.hashes_names(model)
    known = _hashed_kinds(model, block, chosen) if hashes else _kinds_from_names(model, block)
    spelled = {folded(name): name for name in known}
    not_labels = [name for name in block.columns if folded(name) in spelled]
    not_labels += [name for name, kind in chosen.items() if kind == Kind.IGNORED]
    label = _find_label(options, block, not_labels, labelled, regression)
    if label is not None and folded(label) in spelled:
        problem = f"column {label!r} is one of the model's features, so it cannot be the label"
        raise FileError(block.file, None, problem)
    layout = adapt(Layout.of(block, label, regression=regression), model)
    if label is not None and (kind := _kind_of_classes(model)):
        chosen[label] = kind
    if not (known or hashes):
        layout.choose(block, chosen)
        layout.decide(block)
        layout.columns = {name: kind or Kind.NUMBER for name, kind in layout.columns.items()}
        return layout
    layout.choose(block, {name: kind for name, kind in chosen.items() if name == label})
    others = [name for name in block.columns if name != label and folded(name) not in spelled]
    if takes_any_column(model):
        if label is not None and not (labelled or options.label):
            problem = f"column {label!r} may be the label: give --label, or else say what it holds"
            raise FileError(block.file, None, problem)
        others = [name for name in others if chosen.get(name) != Kind.IGNORED]
        if block.rows is None:  # the keys of records are taken as they come
            known |= {name: _unchosen_kind(block, name) for name in others}
    elif hashes or not learning:
        others = []
    else:
        ignored = {name for name, kind in _listed_kinds(model).items() if kind == Kind.IGNORED}
        others = [name for name in others if ignored.isdisjoint(paths(name))]
    unread = set(others) if block.rows is not None or not hashes else set()
    layout.columns = {
        spelled.get(folded(name), name): kind if name == label else Kind.IGNORED
        for name, kind in layout.columns.items()
        if name not in unread
    } | known
    layout.optional = set() if block.rows is None else set(known)
    if not hashes:
        apply_options(options, layout, block, learning)
    return layout


def _kind_of_classes(model: Any) -> Kind | None:
    if not hasattr(model, "classes_") or models.is_multi_label(model):
        return None
    return {str: Kind.CATEGORY, int: Kind.NUMBER}.get(type(model.classes_.tolist()[0]))


def takes_any_column(model: Any) -> bool:
    """Whether a trained model has no record of which columns it learned from."""
    if not models.hashes_names(model):
        return False
    schema = models.schema_of(model)
    return (schema.has_other_names and not schema.other_names_unknown) or not schema.columns


def _find_label(
    options: ReadOptions, block: Block, others: list[str], labelled: bool, regression: bool
) -> str | None:
    if options.label:
        return find_column(block.file, block.columns, options.label)
    excluded = set(others)
    names = [name for name in block.columns if name not in excluded]
    return (
        guess_label(block, names, regression=regression) if labelled else conventional_label(names)
    )


def _listed_kinds(model: Any) -> dict[str, Kind]:
    schema, kinds = models.schema_of(model), {role: kind for kind, role in ROLES.items()}
    listed = {name: kinds[role] for name, role in schema.listed_fields.items()}
    return listed | dict.fromkeys(schema.date_fields, Kind.DATE)


def _hashed_kinds(model: Any, block: Block, chosen: dict[str, Kind]) -> dict[str, Kind | None]:
    """The kinds of the columns that the model or the user has named."""
    columns, listed = models.frame_columns(model), _listed_kinds(model)
    spelled = {folded(name): name for name in (*listed, *columns)}
    takes_any = takes_any_column(model)
    kinds: dict[str, Kind | None] = {}
    for column, kind in chosen.items():
        field = spelled.get(folded(column), column)
        if listed.get(field, kind) != kind or (
            kind in (Kind.TEXT, Kind.DATE) and field not in listed
        ):
            raise ValueError(f"the model does not read {field!r} as {kind}: leave the option out")
        if takes_any or field in columns:
            kinds[field] = kind
    kinds |= {name: kind for name, kind in listed.items() if kind != Kind.IGNORED}
    nested = {path for name in block.columns for path in paths(name)[1:]}.intersection(columns)
    inside = [name for name in block.columns if not nested.isdisjoint(paths(name))]
    return kinds | {
        name: _unchosen_kind(block, name) for name in columns + inside if name not in kinds
    }


def _unchosen_kind(block: Block, name: str) -> Kind:
    """Take a typed column as it is, and refuse any other: hashing would hide a wrong guess."""
    if not block.typed:
        problem = (
            f"the model hashes names, so it cannot say what column {name!r} holds: give --number, "
            "--category, --boolean, --ignore or --label for it, or use JSON Lines or Parquet"
        )
        raise FileError(block.file, None, problem)
    return Kind.VALUE


def _kinds_from_names(model: Any, block: Block) -> dict[str, Kind | None]:
    """The columns' kinds, from feature names: a numeric column's own, or ``column=value``."""
    schema, listed = models.schema_of(model), _listed_kinds(model)
    columns = {folded(name): name for name in block.columns}
    fields = {*listed, *map(str, schema.category_fields)}
    has_crosses = bool(getattr(learner_of(model).features, "crosses", ()))
    kinds: dict[str, Kind | None] = {}
    for name in map(str, getattr(model, "feature_names_in_", ())):
        field, equals, _ = name.partition("=")
        if (column := columns.get(folded(name))) is not None:
            kinds[name] = Kind.BOOLEAN if spells_booleans(block, column) else Kind.NUMBER
        elif has_crosses and " * " in name:
            continue
        elif schema.reads_events and (owner := _owner(field, listed, columns, block)):
            kinds[owner] = listed.get(owner, Kind.LIST)
        elif schema.reads_events and name.endswith(MISSING):
            kinds.setdefault(field, listed.get(field))
        elif equals:
            kinds[field] = listed.get(field, Kind.CATEGORY)
            if block.rows is not None and field not in fields:  # a later record may have this key
                kinds[name] = Kind.NUMBER
        else:
            kinds[name] = Kind.NUMBER
    if schema.reads_events and block.rows is not None:  # any of these may be a list of objects
        kinds |= {
            path: Kind.LIST for name in kinds for path in paths(name)[1:] if path not in kinds
        }
    return kinds


def _owner(
    field: str, listed: dict[str, Kind], columns: Collection[str], block: Block
) -> str | None:
    """The date or the list that a field is a part of, if any."""
    if folded(field) in columns:
        return None
    if block.typed and (vector := re.match(r"(.*?)\[\d+\]", field)):
        return vector[1]
    lists = columns if block.typed and block.rows is None else ()
    owners = (p for p in paths(field)[1:] if listed.get(p) == Kind.DATE or folded(p) in lists)
    return next(owners, None)
