"""Which column is the label, what it holds, and how its classes were written."""

from collections.abc import Collection
from typing import Any

import numpy as np

from winnowkit._utils.types import Array
from winnowkit.base import kinds
from winnowkit.base.kinds import Kind
from winnowkit.io.files import FileError
from winnowkit.io.tables import cells
from winnowkit.io.tables.block import Block
from winnowkit.io.tables.header import folded
from winnowkit.io.tables.names import listing

LABEL_NAMES = ("label", "target", "class", "y")
REMEDY = "fill it in, remove the row, or name another column with --label"

_MOST_SPELLINGS = 1000
_AS_LABEL = {Kind.NUMBER: Kind.INTEGER, Kind.BOOLEAN: Kind.BOOLEAN, Kind.LIST: Kind.SET}


def conventional_label(names: Collection[str]) -> str | None:
    by_folded = {folded(name): name for name in names}
    return next((by_folded[name] for name in LABEL_NAMES if name in by_folded), None)


def guess_label(block: Block, names: list[str], *, regression: bool) -> str:
    """One with a conventional name; else the last or the first, if it can hold classes."""
    if (label := conventional_label(names)) is not None:
        return label
    for name in names[-1:] + names[:1]:
        if regression or cells.may_be_classes(block, name):
            return name
    problem = f"say which column is the label, with --label; {listing(block.columns)}"
    raise FileError(block.file, None, problem)


def as_label(kind: Kind | None) -> Kind:
    return _AS_LABEL.get(kind or Kind.CATEGORY, Kind.CATEGORY)


def kind_of(block: Block, name: str) -> Kind:
    """Of a classifier's label. Whole numbers that are padded, or are strings, are codes."""
    present = kinds.present_cells(block.columns[name])
    strings = [cell.strip() for cell in present if isinstance(cell, str)]
    has_codes = any(map(str.isdigit if block.typed else kinds.PADDED.fullmatch, strings))
    has_codes |= any(text[0].isdigit() and text[-1].isalpha() for text in strings)  # such as 1a
    if has_codes and not any(map(kinds.FRACTION.fullmatch, strings)):
        return Kind.CATEGORY
    return as_label(kinds.plain_kind(present))


def checked(block: Block, name: str, kind: Kind | None, values: Any) -> Array:
    is_array = isinstance(values, np.ndarray)
    labels: Array = values if is_array else np.fromiter(values, object, len(values))
    missing = np.equal(labels, np.array(None)) | (labels != labels)
    if missing.any():
        raise block.error(name, int(missing.argmax()), f"the label is missing: {REMEDY}")
    if kind == Kind.CATEGORY and block.typed and not set(map(type, values)) <= {str}:
        row = next(row for row, label in enumerate(values) if not isinstance(label, str))
        raise block.error(name, row, "this is a list of labels: make every row's a list, or none")
    if kind != Kind.INTEGER:
        return labels.astype(bool) if kind == Kind.BOOLEAN else labels
    whole = (labels == np.rint(labels)) & (np.abs(labels) < 2**53)
    if not whole.all():
        problem = (
            f"{labels[whole.argmin()]} is not a class: choose another --label, name it with "
            "--category, or to predict numbers, train anew with --learner AdaptiveRegressor"
        )
        raise block.error(name, int(whole.argmin()), problem)
    return labels.astype(np.int64)


def note_spellings(block: Block, name: str, labels: Array, spellings: dict[int, str]) -> None:
    """Add how whole numbers were first written, where that is not how Python writes them."""
    if block.typed or len(spellings) >= _MOST_SPELLINGS or (labels % 1).any():
        return
    for cell, label in dict(zip(block.columns[name], labels.tolist(), strict=True)).items():
        if kinds.PADDED.fullmatch(text := cell.strip()):
            problem = f"{text!r} is a code, but earlier labels were numbers: give --category for it"
            raise block.error(name, block.columns[name].index(cell), problem)
        if text != str(int(label)):
            spellings.setdefault(int(label), text)
