"""What a column holds, judged by its name and its cells, for Python and the command line alike."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from datetime import date, timedelta
from enum import StrEnum
from typing import Any

import numpy as np

from winnowkit import _core
from winnowkit._core.dates import readings

MINUS = "\N{MINUS SIGN}"
SPACES = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}'\N{RIGHT SINGLE QUOTATION MARK}"
FRACTION = re.compile(r"[-+]?\d*[.,]0*[1-9]\d*")
PADDED = re.compile(r"0\d+")

_SAMPLE_CELLS, _SAMPLE_DATES = 1000, 40
_FEWEST_ROWS = 20  # that can show a column to be measurements, or an identifier
_LONGEST_RANGE = 200  # of consecutive years or ages, which are no row numbers
_FIRST_TIMESTAMP, _LAST_TIMESTAMP = 3e8, 4e9  # 1979 to 2096
_MOST_PATH_CHARACTERS = 2**24  # in a record
_CONTAINERS = (list, tuple, set, frozenset, dict, np.ndarray)
# Amounts such as $5 and 12% are included, so that they are refused, not taken for categories.
_NUMBER_LIKE = re.compile(
    rf"[-+{MINUS}($€£¥ ]{{0,3}}(\d{{1,3}}([.,{SPACES}])(\d{{2,3}}\2)*\d{{3}}([.,]\d*)?"
    rf"|\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?[{SPACES}]?[%$€£¥)-]{{0,2}}|[-+]?inf"
)
_WHOLE = re.compile(r"-?\d+(\.0)?")
_CODE = re.compile(r"[^\W\d]\W{0,3}\d|\d[.:/-]\d")  # and not an amount, such as 4k or <5
_UNIT = re.compile(r"(?<=\d)\s?[^\d\s]{1,10}$")
# In Thai, Chinese, Japanese and their like, a word is about two characters.
_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3005-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]{{1,2}}|[^\s{_UNSPACED}]+")
_WORDS_OF_NAME = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_ID_WORDS = frozenset({"id", "ids", "uuid", "guid"})
_CODE_WORDS = frozenset({"code", "codes", "zip", "zipcode", "postcode"})
_COUNTER_WORDS = frozenset({"", "column", "unnamed", "index", "row", "order", "no", "number"})
_TIME_WORDS = frozenset({"time", "timestamp", "ts", "date", "at", "epoch"})


class Kind(StrEnum):
    NUMBER = "number"
    BOOLEAN = "boolean"
    CATEGORY = "category"
    TEXT = "text"
    DATE = "date"
    LIST = "list"
    IGNORED = "ignored"
    VALUE = "value"
    """Whatever each cell's own type says."""
    # Only for labels:
    INTEGER = "integer"
    SET = "set"


ROLES = {
    Kind.TEXT: "text",
    Kind.CATEGORY: "categories",
    Kind.DATE: "dates",
    Kind.NUMBER: "numbers",
    Kind.IGNORED: "ignore",
}
"""The parameter of `Features` that lists each kind."""


def is_missing(cell: Any) -> bool:
    if isinstance(cell, str):
        return cell.strip().lower() in _core.PLACEHOLDERS
    return _core.is_missing(cell)


def looks_numeric(cell: str) -> bool:
    return _NUMBER_LIKE.fullmatch(cell.strip()) is not None


def is_date(cell: Any) -> bool:
    if isinstance(cell, str):
        return not cell.isdigit() and bool(readings(cell))
    return isinstance(cell, date | np.datetime64)


def flattened(record: Mapping[Any, Any]) -> dict[Any, Any]:
    """With the fields of nested objects under their paths."""
    flat, size = {}, 0
    unfinished = [("", iter(record.items()))]
    while unfinished:
        prefix, fields = unfinished[-1]
        for key, value in fields:
            size += len(prefix)
            if size > _MOST_PATH_CHARACTERS:
                raise ValueError(f"nested fields' paths pass {_MOST_PATH_CHARACTERS:,} characters")
            if type(value) is dict and value:
                unfinished.append((f"{prefix}{key}.", iter(value.items())))
                break
            flat[f"{prefix}{key}" if prefix else key] = value
        else:
            unfinished.pop()
    return flat


def fields_in_lists(columns: Mapping[Any, Sequence[Any]]) -> dict[str, list[Any]]:
    """The cells of the fields of the objects that are in lists."""
    inner: dict[str, list[Any]] = {}
    for name, cells in columns.items():
        lists = spread(cells) if isinstance(cells, list | tuple) else []
        items = [item for cell in lists if isinstance(cell, list | np.ndarray) for item in cell[:9]]
        for item in items:
            for path, cell in flattened({name: item}).items() if type(item) is dict else ():
                inner.setdefault(path, []).append(cell)
    return inner


def is_date_part(name: str, columns: Container[str]) -> bool:
    column, _, part = name.rpartition(".")
    return column in columns and part in ("timestamp", "hour", "weekday", "month")


def paths(field: object) -> list[str]:
    """The field, and then each object that it is in."""
    parts = str(field).split(".", _core.MOST_DEPTH)
    return [".".join(parts[:count]) for count in range(len(parts), 0, -1)]


def present_cells(cells: Sequence[Any]) -> Sequence[Any]:
    if isinstance(cells, np.ndarray):
        return cells[cells == cells]
    return [cell for cell in cells if not is_missing(cell)]


def spread(cells: Sequence[Any], most: int = _SAMPLE_CELLS) -> list[Any]:
    """Cells from all over the column, which may be sorted."""
    chosen = cells[:: len(cells) // most + 1]
    return chosen.tolist() if isinstance(chosen, np.ndarray) else list(chosen)


def _texts(cells: Iterable[Any]) -> list[str]:
    return [_core.category_text(cell).strip() for cell in cells]


def plain_kind(present: Sequence[Any]) -> Kind | None:
    """The kind that most cells are of, so that a stray cell is an error. None if there are none."""
    sample = spread(present)
    if not sample:
        return None
    if any(isinstance(cell, _CONTAINERS) for cell in sample):
        return Kind.LIST
    if all(isinstance(cell, bool) for cell in sample):
        return Kind.BOOLEAN
    if all(isinstance(cell, timedelta | np.timedelta64) for cell in sample):
        return Kind.NUMBER
    texts = _texts(sample)
    words = [text for text in texts if not looks_numeric(text)]
    if not words:
        return Kind.CATEGORY if _are_padded(texts) else Kind.NUMBER
    few = spread(sample, _SAMPLE_DATES)
    if 2 * sum(map(is_date, few)) > len(few):
        return Kind.DATE
    if _are_numbers(texts, words):
        return Kind.NUMBER
    n_words, n_distinct = sum(len(_WORD.findall(text)) for text in words), len(set(words))
    is_prose = n_words >= 3 * len(words) and 2 * n_distinct > len(words)
    are_titles = 2 * n_words >= 3 * len(words) and _nearly_all_differ(words)
    return Kind.TEXT if 2 * len(words) > len(texts) and (is_prose or are_titles) else Kind.CATEGORY


def _are_padded(texts: list[str]) -> bool:
    """One leading zero among numbers of all lengths is more likely a slip."""
    n_padded = sum(PADDED.fullmatch(text) is not None for text in texts)
    is_usual = 20 * n_padded >= len(texts) or len(set(map(len, texts))) == 1
    return n_padded > 0 and is_usual and all(map(str.isdigit, texts))


def _are_numbers(texts: list[str], words: list[str]) -> bool:
    """Whether the `words` among the cells are faults in a column of numbers.

    Counting cells would miss a unit after each, or a placeholder that fills most rows.
    """
    distinct, units = set(texts), Counter[str]()
    for text in distinct:
        if looks_numeric(number := _UNIT.sub("", text)):
            units[text[len(number) :]] += 1
    unit, count = max(sorted(units.items()), key=lambda item: item[1], default=("", 0))
    n_codes = sum(_CODE.search(word) is not None for word in words)
    has_many_codes = n_codes >= max(len(texts) / 20, 3) and not any(map(FRACTION.fullmatch, texts))
    if count >= _FEWEST_ROWS and 2 * count > len(distinct):
        return bool(unit) or not has_many_codes
    return 2 * len(words) <= len(texts) and not has_many_codes


def kind_of(name: object, cells: Sequence[Any]) -> Kind | None:
    """A feature's kind. An identifier or a row number is `IGNORED`."""
    present = present_cells(cells)
    kind = plain_kind(present)
    words = [word.lower() for word in _WORDS_OF_NAME.findall(str(name).rpartition(".")[2])]
    last = words[-1] if words else ""
    is_id = last in _ID_WORDS or words[:1] == ["id"]
    if kind == Kind.LIST and (is_id or last in _CODE_WORDS):
        return Kind.CATEGORY
    if kind == Kind.NUMBER:
        texts = _texts(spread(present))
        if last in _TIME_WORDS and all(map(_is_timestamp, texts)):
            return Kind.DATE
        if not all(map(_WHOLE.fullmatch, texts)):
            return kind
        if not (is_id or last in _CODE_WORDS):
            is_likely = len(present) > _LONGEST_RANGE or last in _COUNTER_WORDS
            is_counter = is_likely and _nearly_all_differ(texts) and _counts_rows(present)
            return Kind.IGNORED if is_counter else kind
        kind = Kind.CATEGORY
    if kind == Kind.CATEGORY and last not in _CODE_WORDS and _nearly_all_differ(_texts(present)):
        return Kind.IGNORED
    return kind


def kinds_of(
    columns: Mapping[Any, Sequence[Any]], crosses: Iterable[Iterable[object]], has_others: bool
) -> dict[Any, Kind | None]:
    """No column is left out if it is crossed, or if there would be nothing else to learn from."""
    kinds = {name: kind_of(name, cells) for name, cells in columns.items()}
    crossed = {str(field) for pair in crosses for field in pair}
    has_others = has_others or not set(kinds.values()) <= {Kind.IGNORED, None}
    for name, kind in kinds.items():
        if kind == Kind.IGNORED and str(name) in crossed:
            kinds[name] = Kind.CATEGORY
        elif kind == Kind.IGNORED and not has_others:
            kinds[name] = plain_kind(present_cells(columns[name]))
    return kinds


def is_declared(kind: Kind | None, cells: Sequence[Any]) -> bool:
    """Whether `Features` must list the column, since its values alone might be read otherwise."""
    if kind == Kind.NUMBER:
        return not isinstance(cells, np.ndarray) and any(isinstance(cell, str) for cell in cells)
    if kind != Kind.CATEGORY:
        return kind in ROLES
    return any(
        not isinstance(cell, str) or looks_numeric(cell) or cell.lower() in ("true", "false")
        for cell in spread(present_cells(cells))
    )


def _is_timestamp(text: str) -> bool:
    whole = text.partition(".")[0]
    if len(whole) == len("YYYYMMDD") and whole.startswith(("19", "20")):
        return bool(readings(whole))
    return whole.isdecimal() and _FIRST_TIMESTAMP < float(whole) < _LAST_TIMESTAMP


def _nearly_all_differ(texts: list[str]) -> bool:
    return len(texts) >= _FEWEST_ROWS and len(set(texts)) >= 0.98 * len(texts)


def _counts_rows(present: Sequence[Any]) -> bool:
    """Whether whole numbers all differ, and fill their range as row numbers do, with few gaps."""
    try:
        numbers = np.unique(np.array(present, np.float64))
    except (TypeError, ValueError, OverflowError):
        return False
    return len(numbers) == len(present) and bool(numbers[-1] - numbers[0] < 1.5 * len(numbers))
