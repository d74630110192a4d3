"""What a user can say about how to read data files."""

from collections.abc import Collection
from dataclasses import dataclass

from winnowkit.base.kinds import Kind

_KINDS = {
    "text": Kind.TEXT,
    "category": Kind.CATEGORY,
    "number": Kind.NUMBER,
    "boolean": Kind.BOOLEAN,
    "date": Kind.DATE,
    "ignore": Kind.IGNORED,
}
_FORMATS_OF_OPTIONS = {
    "encoding": ("csv", "tsv", "jsonl"),
    "separator": ("csv", "tsv"),
    "header": ("csv", "tsv"),
    "decimal": ("csv", "tsv", "jsonl", "parquet"),
    "skip_rows": ("csv", "tsv", "jsonl"),
    "missing": ("csv", "tsv", "jsonl", "parquet"),
    "date_order": ("csv", "tsv", "jsonl", "parquet"),
    "first_index": ("svmlight",),
}


@dataclass
class ReadOptions:
    """Each is named after its option on the command line. None leaves the choice to the data."""

    label: str | None = None
    multi_label: bool | None = None
    text: list[str] | None = None
    category: list[str] | None = None
    number: list[str] | None = None
    boolean: list[str] | None = None
    date: list[str] | None = None
    ignore: list[str] | None = None
    format: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header: bool | None = None
    decimal: str | None = None
    skip_rows: range | None = None
    missing: list[str] | None = None
    date_order: str | None = None
    first_index: int | None = None
    keep_going: bool = False

    def column_kinds(self) -> list[tuple[str, Kind]]:
        given = ((getattr(self, option) or (), kind) for option, kind in _KINDS.items())
        return [(name, kind) for names, kind in given for name in names]

    def refuse_columns(self, reason: str) -> None:
        for option in ("label", *_KINDS):
            if getattr(self, option):
                raise ValueError(f"--{option} does not apply: {reason}")

    def refuse_unused(self, formats: Collection[str]) -> None:
        """Refuse an option that applies to none of these formats."""
        for option, applicable in _FORMATS_OF_OPTIONS.items():
            value = getattr(self, option)
            if value is not None and not set(formats).intersection(applicable):
                flag = f"--{'no-' * (value is False)}{option.replace('_', '-')}"
                problem = f"{flag} does not apply to {' or '.join(sorted(formats))}"
                raise ValueError(f"{problem}: leave it out, or give the right --format")
