"""Examples with named columns, as a learner takes them."""

from collections.abc import Iterator
from typing import Any

from winnowkit._inputs import Frame
from winnowkit._types import Array


class Table(Frame):
    """A frame over one array: of floats if every column is numeric, and otherwise of objects."""

    def __init__(self, names: list[str], cells: Array) -> None:
        self.names, self.cells, self.shape = names, cells, cells.shape

    def __getitem__(self, rows: Array | slice) -> "Table":
        return Table(self.names, self.cells[rows])

    def matrix(self, names: list[str]) -> Array | None:
        return None if self.cells.dtype == object else self._columns(names)

    def records(self, names: list[str]) -> Iterator[dict[str, Any]]:
        return (dict(zip(names, row, strict=True)) for row in self._columns(names).tolist())

    def _columns(self, names: list[str]) -> Array:
        if names == self.names:
            return self.cells
        positions = {name: position for position, name in enumerate(self.names)}
        return self.cells[:, [positions[name] for name in names]]
