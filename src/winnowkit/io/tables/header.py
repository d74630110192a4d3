"""Finding the names of a delimited file's columns."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from winnowkit.io.files import FileError
from winnowkit.io.tables.dialect import Row, usual_width
from winnowkit.io.tables.numbers import is_missing, looks_numeric


class Expected(NamedTuple):
    """What is known about the columns before the file is read."""

    names: Collection[str] = ()
    """Names that a header may have."""
    orders: Sequence[Sequence[str]] = ()
    """The columns that a file with no header may have, if a model has fixed them."""


def numbered(position: int) -> str:
    return f"column{position + 1}"


def folded(name: str) -> str:
    return name.strip().casefold()


def find_header(
    file: str, sample: list[Row], has_header: bool | None, expected: Expected
) -> tuple[int, list[str]]:
    """The line of the header, or 0 if there is none, and the names, some of which may be empty."""
    width, _ = usual_width(sample)
    known = set(map(folded, expected.names))
    start = _below_title(sample, width, known)
    line, cells = sample[start]
    if has_header is None:
        named = not known.isdisjoint(map(folded, cells))
        has_header = named or _is_header(file, sample[start:], bool(expected.orders))
        if start and not has_header:
            problem = "this may be a title or data: remove it, add a header, or give --no-header"
            raise FileError(file, sample[0][0], problem)
    if not has_header:
        return 0, _positional_names(file, sample, width, expected.orders)
    names = [cell.strip() for cell in _trimmed(cells)]
    seen = set()
    for name in filter(None, names):
        if folded(name) in seen:
            raise FileError(file, line, f"more than one column is named {name!r}")
        seen.add(folded(name))
    return line, names


def _trimmed(cells: list[str]) -> list[str]:
    filled = [position for position, cell in enumerate(cells) if cell.strip()]
    return cells[: filled[-1] + 1]


def _below_title(sample: list[Row], width: int, known: set[str]) -> int:
    """A title has fewer cells than the table, or is padded with empty ones."""
    used = max(len(_trimmed(cells)) for _, cells in sample if len(cells) == width)
    for position, (_, cells) in enumerate(sample):
        n_filled = sum(bool(cell.strip()) for cell in cells)
        if len(cells) >= used and (2 * n_filled > used or known & set(map(folded, cells[1:]))):
            return position
    return 0


def _is_header(file: str, sample: list[Row], has_model: bool) -> bool:
    line, first = sample[0]
    if [cell.strip() for cell in first] == [str(number) for number in range(max(len(first), 3))]:
        return True  # as pandas names columns
    below = [
        cells for _, cells in sample[1:] if len(cells) >= len(_trimmed(first)) and cells != first
    ]
    like_name = like_data = False
    for top, *column in zip(first, *below, strict=False):
        present = [folded(cell) for cell in column if not is_missing(cell)]
        if looks_numeric(top) or folded(top) in present:
            like_data = True
        elif not is_missing(top) and 2 * sum(map(looks_numeric, present)) > len(present):
            like_name = True
    if like_name and like_data:
        raise FileError(file, line, "this may be a header or data: give --header or --no-header")
    # A model would have recognised its own names.
    return like_name or not (like_data or has_model)


def _positional_names(
    file: str, sample: list[Row], width: int, orders: Sequence[Sequence[str]]
) -> list[str]:
    trailing = not any(cells[-1].strip() for _, cells in sample if len(cells) == width)
    if not orders:
        return [numbered(position) for position in range(width - trailing)]
    fitting = [order for order in orders if len(order) in (width, width - trailing)]
    if fitting and all(order == fitting[0][: len(order)] for order in fitting):
        return list(fitting[0])
    problem = (
        "the last cell may be empty or the separator trailing: add a header"
        if fitting
        else f"there is no header that names the model's columns, and {width} columns are not "
        f"the {' or '.join(str(len(order)) for order in orders)} that it takes"
    )
    raise FileError(file, sample[0][0], problem)
