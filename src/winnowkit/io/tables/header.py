"""Finding the names of a delimited file's columns."""

from collections.abc import Collection, Iterable, Sequence
from statistics import median_high
from typing import NamedTuple

from winnowkit.base.kinds import is_date, is_missing, looks_numeric
from winnowkit.io.files import FileError
from winnowkit.io.tables.block import check_width
from winnowkit.io.tables.dialect import NumberedRow, usual_width

_RENAME = "rename one, or if this is not the header, give --skip-rows or --no-header"


class Expected(NamedTuple):
    """What is known about the columns before the file is read."""

    names: Collection[str] = ()
    """Names that a header may have."""
    orders: Sequence[Sequence[str]] = ()
    """The columns that a file with no header may have, if a model has fixed them."""


def numbered(position: int) -> str:
    return f"column{position + 1}"


def are_numbered(names: Iterable[str]) -> bool:
    return all(name == numbered(position) for position, name in enumerate(names))


def folded(name: str) -> str:
    return name.strip().casefold()


def unmarked(cells: list[str]) -> list[str]:
    """The first row of a later file, whose byte-order mark hid any quotes from the parser."""
    return [cells[0][1:].strip('"'), *cells[1:]] if cells[0].startswith("\ufeff") else cells


def find_header(
    file: str, sample: list[NumberedRow], has_header: bool | None, expected: Expected
) -> tuple[int, list[str]]:
    """The line of the header, or 0 if there is none, and the names, some of which may be empty."""
    width, _ = usual_width(sample)
    check_width(file, sample[0][0], max(len(cells) for _, cells in sample))
    known = set(map(folded, expected.names))
    start = _below_title(sample, width, known)
    line, cells = sample[start]
    if has_header is None:
        named = not known.isdisjoint(map(folded, cells))
        has_header = named or _is_header(file, sample[start:], expected.orders)
        if start and not has_header:
            problem = "this may be a title or data: give --skip-rows or --no-header"
            raise FileError(file, sample[0][0], problem)
    if not has_header:
        return 0, positional_names(file, sample, expected.orders)
    names = [cell.strip() for cell in _trimmed(cells)]
    seen = set()
    for name in filter(None, names):
        if folded(name) in seen:
            raise FileError(file, line, f"more than one column is named {name!r}: {_RENAME}")
        seen.add(folded(name))
    return line, names


def _trimmed(cells: list[str]) -> list[str]:
    filled = [position for position, cell in enumerate(cells) if cell.strip()]
    return cells[: filled[-1] + 1]


def _below_title(sample: list[NumberedRow], width: int, known: set[str]) -> int:
    """A title has fewer cells than the table, or is padded with empty ones."""
    used = median_high(len(_trimmed(cells)) for _, cells in sample if len(cells) == width)
    for position, (_, cells) in enumerate(sample):
        n_filled = sum(bool(cell.strip()) for cell in cells)
        if len(cells) >= used and (2 * n_filled > used or known & set(map(folded, cells[1:]))):
            return position
    return 0


def _is_header(file: str, sample: list[NumberedRow], orders: Sequence[Sequence[str]]) -> bool:
    (line, first), has_model = sample[0], bool(orders)
    width = len(_trimmed(first))
    below = [cells for _, cells in sample[1:] if len(cells) >= width]
    others = [cells for cells in below if unmarked(cells) != first]
    if len(below) - len(others) < max(len(below) / 4, 3):  # files joined end to end repeat a header
        below = others
    tops = [folded(cell) for cell in first]
    columns = [
        [folded(cell) for cell in column if not is_missing(cell)]
        for _, *column in zip(first, *below, strict=False)
    ]
    recur = [top in column for top, column in zip(tops, columns, strict=False)]
    if tops == [str(number) for number in range(max(len(tops), 3))]:  # as pandas names columns
        like_name, like_data = True, has_model or all(recur)
    else:
        like_name = any(
            not (_is_like(top, column) or recurs or is_missing(top)) and are_values(column)
            for top, column, recurs in zip(tops, columns, recur, strict=False)
        )
        like_data = any(recur) or any(map(_is_like, first, columns)) or all(map(is_missing, tops))
        # A model that learned from no header has no names to recognise.
        if has_model and are_numbered(orders[0]) and not (like_name or like_data):
            like_name = like_data = any(len(cells) >= 5 * len(set(cells)) > 0 for cells in columns)
    if like_name and like_data:
        raise FileError(file, line, "this may be a header or data: give --header or --no-header")
    # A model would have recognised its own names.
    return like_name or not (like_data or has_model)


def _is_value(cell: str) -> bool:
    return looks_numeric(cell) or is_date(cell)


def _is_like(top: str, column: list[str]) -> bool:
    """Whether a first cell is a value. Above numbers, a date is a name."""
    return looks_numeric(top) or (is_date(top) and not any(map(looks_numeric, column[:1])))


def are_values(cells: Iterable[str]) -> bool:
    """Whether most of those that are not missing are numbers or dates."""
    present = [cell for cell in cells if not is_missing(cell)]
    return 2 * sum(map(_is_value, present)) > len(present)


def positional_names(
    file: str, sample: list[NumberedRow], orders: Sequence[Sequence[str]]
) -> list[str]:
    width, _ = usual_width(sample)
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
        f"the {' or '.join(str(len(order)) for order in orders)} that it takes: add one, or give "
        "--separator"
    )
    raise FileError(file, sample[0][0], problem)
