"""The date columns of one file, which has one order of day, month and year."""

from typing import Any

from winnowkit._core.dates import AmbiguousDateError, order_of, parse_date, readings
from winnowkit.base.kinds import is_missing
from winnowkit.io.tables.block import Block


class Dates:
    """`order` is the user's. `usual` is taken if the first dates that need one all fit it."""

    def __init__(
        self, order: str | None = None, usual: str | None = None, *, is_fixed: bool = False
    ) -> None:
        self.order, self._usual, self._is_fixed = order, usual, is_fixed

    def read(self, block: Block, names: list[str]) -> dict[str, list[Any]]:
        """Seconds since 1970 for strings. Other cells are left for the model to read."""
        texts = [cell for name in names for cell in block.columns[name] if isinstance(cell, str)]
        seconds = {text: parse_date(text, self.order) for text in dict.fromkeys(texts)}
        unread = [text for text in seconds if seconds[text] is None and not is_missing(text)]
        try:
            self.order = self.order or (None if self._is_fixed else order_of(unread, self._usual))
        except AmbiguousDateError as error:
            problem = f"{error}: give --date-order {error.options()}, or else --category"
            raise block.error(*_find(block, names, error.cell), problem) from None
        for text in unread:
            seconds[text] = parse_date(text, self.order)
            if seconds[text] is None:
                order = f" in the order {self.order or 'that --date-order gives'}"
                order = order if readings(text) else ""
                raise block.not_a(*_find(block, names, text), f"a date{order}")
        return {
            name: [seconds[cell] if isinstance(cell, str) else cell for cell in block.columns[name]]
            for name in names
        }


def _find(block: Block, names: list[str], cell: str) -> tuple[str, int]:
    name = next(name for name in names if cell in block.columns[name])
    return name, block.columns[name].index(cell)
