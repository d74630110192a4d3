"""Dates as people write them. `strptime` would follow the locale, and need a format for each."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime

ORDERS = ("dmy", "mdy", "ymd")

_LONGEST = 64
_MONTHS = "january february march april may june july august september october november december"
_WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +"
# Those of RFC 822, and Central Europe's. Most others have several meanings.
_ZONES = {"utc": 0, "gmt": 0, "cet": 1, "cest": 2}
_ZONES |= {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_TIME = (
    r"(?:,? +(?:at )?|[t:])(\d\d?):(\d\d)(:\d\d(?:[.,]\d+)?)? ?([ap]m)? ?"
    rf"(z|{'|'.join(_ZONES)})?(?:([-+]\d\d(?::?\d\d)?)(?: \(?[a-z]{{3,4}}\)?$)?)?"
)
_PART = r"(\d{4}|\d\d?|[a-z]{3,9})(?:st|nd|rd|th)?"
_GAP = r"(?:[-/.,年月] ?| |(?<=\d)(?=[a-z])|(?<=[a-z])(?=\d))"
_DAY = rf"{_PART}{_GAP}{_PART}{_GAP}{_PART}[.日]?"
_LAST_SHORT_YEAR = 68  # as in POSIX


def readings(text: str, given: str | None = None) -> dict[str | None, float]:
    """Seconds since 1970, by the order of day, month and year. None is for a date that shows it.

    A short year hardly ever comes first, except in digits with hyphens, or if `given` says so.
    """
    with suppress(ValueError):
        if not text.isdigit() or len(text) == len("YYYYMMDD"):
            return {None: _seconds(text.strip())}
    if len(text) > _LONGEST:
        return {}
    text, clock = re.sub(_WEEKDAY, "", " ".join(text.lower().split())), ""
    if time := re.search(_TIME, text):
        hour, minute, second, half, zone, offset = time.groups("")
        offset = offset or f"{_ZONES.get(zone, 0):+03}"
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
    if given == "ymd" and given in found:
        return {given: found[given]}
    if len(parts[0]) == 4 or not all(map(str.isdigit, parts)):
        return {None: next(iter(found.values()))} if found else {}
    if "-" not in text:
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
    found = readings(text, order)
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
