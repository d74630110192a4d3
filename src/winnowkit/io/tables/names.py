"""Finding the column that a user means."""

from collections.abc import Collection, Iterable

from winnowkit.io.files import FileError
from winnowkit.io.tables.header import folded


def listing(names: Collection[str]) -> str:
    """For an error. A lone column is most likely a line that was not split."""
    shown = f"{', '.join(map(repr, names)):.300}"
    if len(names) == 1:
        return f"the only column is {shown}: to split it, give --separator, such as 'space'"
    return f"the columns are {shown}"


def find_column(file: str, columns: Collection[str], name: str) -> str:
    """By its name in any letter case, or its position from 1."""
    if name in columns:
        return name
    names = list(columns)
    for candidate in names:
        if folded(candidate) == folded(name):
            return candidate
    if name.isdecimal() and 1 <= int(name) <= len(names):
        return names[int(name) - 1]
    raise FileError(file, None, f"there is no column {name!r}; {listing(names)}")


def find_columns(file: str, columns: Collection[str], name: str) -> Iterable[str]:
    """That column, or else a nested object and all the fields inside it."""
    inside = [] if name in columns else [c for c in columns if c.startswith(f"{name}.")]
    return [name, *inside] if inside else [find_column(file, columns, name)]
