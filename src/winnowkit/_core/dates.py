"""Dates as people write them. `strptime` would follow the locale, and need a format for each."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime

ORDERS = ("dmy", "mdy", "ymd")

_LONGEST = 64
_MONTHS = "january february march april may june july august september october november december"
_WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +"
_TIME = (
    r"(?:,? +(?:at )?|[t:])(\d\d?):(\d\d)(:\d\d(?:[.,]\d+)?)? ?([ap]m)? ?"
    r"(?:z|utc|gmt)?([-+]\d\d(?::?\d\d)?)?"
)
_PART = r"(\d{4}|\d\d?|[a-z]{3,9})(?:st|nd|rd|th)?"
_DAY = rf"{_PART}(?:[-/.,年] ?| ){_PART}(?:[-/.,月] ?| ){_PART}[.日]?"
_LAST_SHORT_YEAR = 68  # as in POSIX


def readings(text: str) -> dict[str | None, float]:
    """Seconds since 1970, by the order of day, month and year. None is for a date that shows it."""
    with suppress(ValueError):
        if not text.isdigit() or len(text) == len("YYYYMMDD"):
            return {None: _seconds(text.strip())}
    if len(text) > _LONGEST:
        return {}
    text, clock = re.sub(_WEEKDAY, "", " ".join(text.lower().split())), ""
    if time := re.search(_TIME, text):
        hour, minute, second, half, offset = time.groups("")
        hours = int(hour) % 12 + 12 * (half == "pm") if half and int(hour) <= 12 else int(hour)
        clock = f"T{hours:02}:{minute}{second}{offset}"
        text = f"{text[: time.start()]} {text[time.end() :].strip()}".strip()
    if not (day := re.fullmatch(_DAY, text, re.ASCII)):
        return {}
    parts = day.groups()
    found: dict[str | None, float] = {}
    for order in ORDERS:
        with suppress(ValueError):
            found[order] = _seconds(_iso_date(**dict(zip(order, parts, strict=True))) + clock)
    if len(parts[0]) == 4 or not all(map(str.isdigit, parts)):
        return {None: next(iter(found.values()))} if found else {}
    if "-" not in text:  # nobody puts a short year first, except with hyphens
        found.pop("ymd", None)
    return found


def _iso_date(d: str, m: str, y: str) -> str:
    month = int(m) if m.isdigit() else [name[: len(m)] for name in _MONTHS.split()].index(m) + 1
    if len(y) == 2:
        y = f"{20 if int(y) <= _LAST_SHORT_YEAR else 19}{y}"
    return f"{y}-{month:02}-{d:0>2}"


def _seconds(iso: str) -> float:
    moment = datetime.fromisoformat(iso)
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def parse_date(text: str, order: str | None) -> float | None:
    """Seconds since 1970, which the text may also be. None unless it is a date in this order."""
    if re.fullmatch(r"\s*\d{9,10}(\.\d+)?\s*", text):
        return float(text)
    found = readings(text)
    return found.get(None, found.get(order))


class AmbiguousDateError(ValueError):
    def __init__(self, cell: str, orders: list[str]) -> None:
        super().__init__(f"the order of day, month and year in {cell!r:.60} is ambiguous")
        self.cell, self.orders = cell, orders

    def options(self, spell: Callable[[str], str] = str) -> str:
        return " or ".join(map(spell, self.orders))


def order_of(cells: Iterable[object], usual: str | None = None) -> str | None:
    """The order that fits the first dates that show one; or else `usual`, if that fits them all.

    None if no cell needs an order.
    """
    fitting, example = list(ORDERS), None
    for cell in dict.fromkeys(cell for cell in cells if isinstance(cell, str)):
        found = readings(cell)
        if orders := [order for order in fitting if order in found]:
            fitting = orders
            if len(fitting) == 1:
                return fitting[0]
            if example is None or len(set(readings(example).values())) == 1:  # as for 01/01/2024
                example = cell
    if example is None or usual in fitting:
        return example and usual
    raise AmbiguousDateError(example, fitting)
