"""Examples with named columns, as a learner takes them."""

import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from winnowkit._core import Columns
from winnowkit._utils.types import Array, Floats
from winnowkit.base.frames import Frame


@dataclass(eq=False)
class Table(Frame):
    """Examples with the same fields, kept by column."""

    names: list[str]
    is_number: list[bool]
    numbers: Floats
    objects: Array
    is_frame: bool
    """Whether a learner reads it as a frame, and remembers its columns, or as separate records."""

    @classmethod
    def of(
        cls, columns: Mapping[str, Floats | list[Any]], n_rows: int, is_frame: bool = True
    ) -> Self:
        is_number = [isinstance(cells, np.ndarray) for cells in columns.values()]
        numbers = np.empty((n_rows, sum(is_number)))
        objects = np.empty((n_rows, len(columns) - sum(is_number)), object)
        targets = {True: iter(numbers.T), False: iter(objects.T)}
        for kind, cells in zip(is_number, columns.values(), strict=True):
            next(targets[kind])[:] = cells if kind else np.fromiter(cells, object, n_rows)
        return cls(list(columns), is_number, numbers, objects, is_frame)

    def __getitem__(self, rows: Array | slice) -> Self:
        return replace(self, numbers=self.numbers[rows], objects=self.objects[rows])

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.numbers), len(self.names)

    def columns(self, step: int = 1) -> dict[str, Any]:
        sources = {True: iter(self.numbers[::step].T), False: iter(self.objects[::step].T.tolist())}
        return dict(zip(self.names, [next(sources[k]) for k in self.is_number], strict=True))

    def records(
        self, names: list[str], exact: Collection[str] = (), categorical: bool = False
    ) -> Columns:
        columns = self.columns()
        return Columns(names, [columns[name] for name in names], len(self.numbers))

    def matrix(self, names: list[str]) -> Array | None:
        if not all(self.is_number):
            return None
        if names == self.names:
            return self.numbers
        positions = {name: position for position, name in enumerate(self.names)}
        return self.numbers[:, [positions[name] for name in names]]


def as_examples(X: Any) -> Any:
    """What to give a learner: a table of records as a list, and anything else as it is."""
    return list(X.records(X.names)) if isinstance(X, Table) and not X.is_frame else X


def as_dicts(X: Table | Array) -> Array:
    """The other form that examples take, where their fields differ: an array of dicts."""
    return np.array([*X.dicts(X.names)], object) if isinstance(X, Table) else X


def renamed(X: Table | Array, names: Mapping[str, Any]) -> Table | Array:
    if isinstance(X, Table):
        return replace(X, names=[names.get(name, name) for name in X.names])
    return np.array([{names.get(key, key): cell for key, cell in x.items()} for x in X], object)


def concatenate(parts: Sequence[Any]) -> Table | Array:
    first = parts[0]
    if not isinstance(first, Table) or not all(_is_alike(first, part) for part in parts):
        return np.concatenate([as_dicts(part) for part in parts])
    numbers = np.concatenate([part.numbers for part in parts])
    return replace(first, numbers=numbers, objects=np.concatenate([p.objects for p in parts]))


def _is_alike(rows: Table, other: Any) -> bool:
    if not isinstance(other, Table) or other.is_frame != rows.is_frame:
        return False
    return other.names == rows.names and other.is_number == rows.is_number


def estimate_bytes(X: Table | Array) -> int:
    if isinstance(X, Table):
        return X.numbers.nbytes + sum(map(sys.getsizeof, X.objects.flat)) + 32 * X.objects.size
    return sum(sys.getsizeof(cell) + 32 for x in X for cell in x.values())
