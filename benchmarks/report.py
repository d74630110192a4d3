"""Results as Markdown."""

from collections.abc import Iterable, Sequence

from benchmarks.data import MISSING_DATA
from benchmarks.timing import Comparison


def markdown_table(
    title: str, header: Sequence[str], rows: Iterable[Sequence[str]], *, level: int = 3
) -> str:
    """Return a heading and a table, padded so that it also reads well in a terminal."""
    body = list(rows)
    widths = [max(map(len, column)) for column in zip(header, *body, strict=True)]
    rule = ["-" * width for width in widths]
    lines = [f"| {' | '.join(map(str.ljust, row, widths))} |" for row in [header, rule, *body]]
    return "\n".join([f"{'#' * level} {title}", "", *lines])


def speed_table(title: str, comparisons: Iterable[Comparison]) -> str:
    """Return a table of timings. The ratio is the peer's time over ours, so higher is better."""
    header = ("Work", "Learner", "Our time", "Peer", "Its time", "Ratio", "Target", "Met")
    rows = [
        (
            row.work,
            row.learner,
            format_seconds(row.seconds),
            row.peer.name,
            format_seconds(row.peer_seconds),
            f"{_three_digits(row.speedup)}x",
            f"{row.peer.target:g}x",
            verdict(row.speedup >= row.peer.target),
        )
        for row in comparisons
    ]
    return markdown_table(title, header, rows)


def skipped_for_lack_of_data(what: str) -> str:
    return f"Skipped {what}: {MISSING_DATA}."


def verdict(met: bool) -> str:
    return "yes" if met else "**no**"


def format_seconds(seconds: float) -> str:
    return _with_unit(seconds * 1e9, ("ns", "µs", "ms", "s"))


def format_bytes(size: int) -> str:
    return f"{size} B" if size < 1000 else _with_unit(size / 1000, ("kB", "MB", "GB"))


def _with_unit(value: float, units: Sequence[str]) -> str:
    """Scale a value given in the first of the units, each of which is 1,000 of the one before."""
    if value >= 1000 and len(units) > 1:
        return _with_unit(value / 1000, units[1:])
    return f"{_three_digits(value)} {units[0]}"


def _three_digits(value: float) -> str:
    decimals = 2 if value < 10 else 1 if value < 100 else 0
    return f"{value:,.{decimals}f}"
