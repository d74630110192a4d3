"""A cell of the matrix: one learner's time for one call, beside its fastest peer's."""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from benchmarks.report import format_seconds, markdown_table
from benchmarks.timing import Timer, best_times

TARGET = 2
NEAR = 1.25
"""A time is at the limit if it is at most this many times the least possible."""

_SECONDS_PER_RACE = 0.1
_pattern = re.compile("")


class Entry(NamedTuple):
    """A learner's place in a race. Entries may share a peer, which is then timed once."""

    learner: str
    timer: Timer
    peers: Mapping[str, Timer]
    limit: float = 0


class Cell(NamedTuple):
    work: str
    case: str
    learner: str
    seconds: float
    peer: str
    peer_seconds: float
    limit: float

    @property
    def ratio(self) -> float:
        return self.peer_seconds / self.seconds

    @property
    def is_at_limit(self) -> bool:
        return self.ratio < TARGET and self.seconds <= NEAR * self.limit

    @property
    def falls_short(self) -> bool:
        return self.ratio < TARGET and not self.is_at_limit


def choose(pattern: str) -> None:
    """Run only the cells whose "family work: case" contains this regular expression."""
    global _pattern
    _pattern = re.compile(pattern)


def is_chosen(family: str, work: str, case: object) -> bool:
    return bool(_pattern.search(f"{family} {work}: {case}"))


def race(
    work: str, case: object, entries: Iterable[Entry], patience: float = 0.25
) -> Iterator[Cell]:
    print(f"{work}: {case}".ljust(60), end="\r", file=sys.stderr)
    entries = list(entries)
    timers = [timer for entry in entries for timer in (entry.timer, *entry.peers.values())]
    best = best_times(timers, seconds=_SECONDS_PER_RACE, patience=patience)
    for learner, timer, peers, limit in entries:
        peer = min(peers, key=lambda name: best[peers[name]])
        yield Cell(work, str(case), learner, best[timer], peer, best[peers[peer]], limit)


def tables(family: str, cells: Sequence[Cell]) -> Iterator[str]:
    """A grid of ratios for each call, then the cells that fall short, then the totals."""
    by_work: dict[str, list[Cell]] = {}
    for cell in cells:
        by_work.setdefault(cell.work, []).append(cell)
    for work, group in by_work.items():
        yield _grid(f"{family}: {work}", group)
    if cells:
        yield _shortfalls(family, cells)
        header = (
            "Work",
            "Cells",
            f"{TARGET}x or more",
            "At the limit",
            "Short",
            "Lowest",
            "Median",
        )
        rows = [_totals(work, group) for work, group in by_work.items()]
        yield markdown_table(f"{family}: totals", header, rows)


def _grid(title: str, cells: Sequence[Cell]) -> str:
    learners = list(dict.fromkeys(cell.learner for cell in cells))
    by_case: dict[str, dict[str, Cell]] = {}
    for cell in cells:
        by_case.setdefault(cell.case, {})[cell.learner] = cell
    rows = [
        (
            case,
            *(_marked(row[name]) if name in row else "" for name in learners),
            ", ".join(dict.fromkeys(cell.peer for cell in row.values())),
        )
        for case, row in by_case.items()
    ]
    return markdown_table(title, ("Case", *learners, "Fastest peers"), rows)


def _marked(cell: Cell) -> str:
    ratio = f"{cell.ratio:.2f}" if cell.ratio < 10 else f"{cell.ratio:,.0f}"
    if cell.is_at_limit:
        return f"{ratio} L"
    return f"**{ratio}**" if cell.falls_short else ratio


def _shortfalls(family: str, cells: Sequence[Cell]) -> str:
    header = ("Work", "Case", "Learner", "Our time", "Peer", "Ratio", "Times the limit")
    rows = [
        (
            cell.work,
            cell.case,
            cell.learner,
            format_seconds(cell.seconds),
            cell.peer,
            f"{cell.ratio:.2f}",
            f"{cell.seconds / cell.limit:.2f}" if cell.limit else "",
        )
        for cell in sorted(cells, key=lambda cell: cell.ratio)
        if cell.falls_short
    ]
    return markdown_table(f"{family}: what falls short, the worst first", header, rows)


def _totals(work: str, cells: Sequence[Cell]) -> tuple[str, ...]:
    ratios = sorted(cell.ratio for cell in cells)
    counts = (
        len(cells),
        sum(ratio >= TARGET for ratio in ratios),
        sum(cell.is_at_limit for cell in cells),
        sum(cell.falls_short for cell in cells),
    )
    return (work, *map(str, counts), f"{ratios[0]:.2f}", f"{ratios[len(ratios) // 2]:.1f}")
