"""Deciding what a table's columns are, from the user's options, the model and the data."""

from collections.abc import Collection
from typing import Any

from winnowkit._workflows import models
from winnowkit._workflows.read_options import ReadOptions
from winnowkit.io.files import FileError
from winnowkit.io.tables.block import Block
from winnowkit.io.tables.header import Expected, folded
from winnowkit.io.tables.kinds import Kind, spells_booleans
from winnowkit.io.tables.layout import Layout, conventional_label, find_column, guess_label
from winnowkit.io.tables.spellings import Spellings
from winnowkit.snapshot import learner_of


def _choices(options: ReadOptions, file: str, columns: Collection[str]) -> dict[str, Kind]:
    chosen: dict[str, Kind] = {}
    for name, kind in options.column_kinds():
        column = find_column(file, columns, name)
        if chosen.setdefault(column, kind) != kind:
            raise ValueError(f"column {column!r} cannot be both {chosen[column]} and {kind}")
    return chosen


def check_unchanged(options: ReadOptions, layout: Layout) -> None:
    """Refuse options that contradict what a model knows about its columns."""
    for column, kind in _choices(options, "the model", layout.columns).items():
        if layout.columns[column] != kind:
            raise ValueError(
                f"column {column!r} was trained as {layout.columns[column]}, not {kind}"
            )


def expected(options: ReadOptions, model: Any, layout: Layout | None) -> Expected:
    given = [options.label, *(name for name, _ in options.column_kinds())]
    named = [name for name in given if name and not name.isdecimal()]
    if layout is not None:
        names, orders = layout.expected()
        return Expected([*names, *named], orders)
    if models.is_trained(model):
        features = list(map(str, getattr(model, "feature_names_in_", ())))
        named += models.frame_columns(model)
        named += [*features, *{name.partition("=")[0] for name in features}]
    return Expected(named)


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


def decide(options: ReadOptions, model: Any, block: Block, labelled: bool) -> Layout:
    regression, chosen = models.is_regressor(model), _choices(options, block.file, block.columns)
    if not models.is_trained(model):
        not_labels = [name for name, kind in chosen.items() if kind in (Kind.TEXT, Kind.IGNORED)]
        label = _find_label(options, block, not_labels, labelled, regression)
        return Layout.of(block, label, chosen, regression=regression)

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
    if label is not None and hasattr(model, "classes_") and isinstance(model.classes_[0], str):
        chosen[label] = Kind.CATEGORY
    if not (known or hashes):
        layout = Layout.of(block, label, chosen, regression=regression)
        layout.columns = {name: kind or Kind.NUMBER for name, kind in layout.columns.items()}
        return layout
    others = []
    if takes_any_column(model):
        if label is not None and not (labelled or options.label):
            problem = f"column {label!r} may be the label: give --label, or else say what it holds"
            raise FileError(block.file, None, problem)
        settled = {find_column(block.file, block.columns, name) for name in not_labels}
        others = [name for name in block.columns if name != label and name not in settled]
        if block.rows is None:  # the keys of records are taken as they come
            known |= {name: _unchosen_kind(block, name) for name in others}
    chosen |= {name: Kind.IGNORED for name in block.columns if name != label}
    layout = Layout.of(block, label, chosen, regression=regression)
    columns = {spelled.get(folded(name), name): kind for name, kind in layout.columns.items()}
    if block.rows is not None:
        for name in others:
            del columns[name]
    layout = Layout(columns | known, label, optional=set() if block.rows is None else set(known))
    if not hashes:
        check_unchanged(options, layout)
    return layout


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
    if labelled:
        return guess_label(block, others, regression=regression)
    excluded = {find_column(block.file, block.columns, name) for name in others}
    return conventional_label([name for name in block.columns if name not in excluded])


def _hashed_kinds(model: Any, block: Block, chosen: dict[str, Kind]) -> dict[str, Kind]:
    """The kinds of the columns that the model or the user has named."""
    columns, text = models.frame_columns(model), learner_of(model).features.text
    spelled = {folded(name): name for name in (*text, *columns)}
    kinds, takes_any = {}, takes_any_column(model)
    for column, kind in chosen.items():
        field = spelled.get(folded(column), column)
        if (kind == Kind.TEXT) != (field in text):
            raise ValueError(f"the model's text columns are {list(text)}, and cannot change")
        if takes_any or field in columns:
            kinds[field] = kind
    kinds |= dict.fromkeys(text, Kind.TEXT)
    return kinds | {name: _unchosen_kind(block, name) for name in columns if name not in kinds}


def _unchosen_kind(block: Block, name: str) -> Kind:
    """Take a typed column as it is, and refuse any other: hashing would hide a wrong guess."""
    if not block.typed:
        problem = (
            f"the model hashes names, so it cannot say what column {name!r} holds: give --number, "
            "--category, --boolean, --ignore or --label for it, or use JSON Lines or Parquet"
        )
        raise FileError(block.file, None, problem)
    return Kind.VALUE


def _kinds_from_names(model: Any, block: Block) -> dict[str, Kind]:
    """The columns' kinds, from feature names: a numeric column's own, or ``column=value``."""
    features = learner_of(model).features
    text = features.text if features else ()
    columns = {folded(name): name for name in block.columns}
    fields, kinds = {*text, *map(str, models.schema_of(model).category_fields)}, {}
    for name in map(str, getattr(model, "feature_names_in_", ())):
        field, equals, _ = name.partition("=")
        if (column := columns.get(folded(name))) is not None:
            kinds[name] = Kind.BOOLEAN if spells_booleans(block, column) else Kind.NUMBER
        elif equals:
            kinds[field] = Kind.TEXT if field in text else Kind.CATEGORY
            if block.rows is not None and field not in fields:  # a later record may have this key
                kinds[name] = Kind.NUMBER
        else:
            kinds[name] = Kind.NUMBER
    return kinds
