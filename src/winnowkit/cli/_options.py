"""Options that several subcommands have."""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable, Iterable
from dataclasses import fields
from typing import TypeAlias

from winnowkit._core.dates import ORDERS
from winnowkit._workflows.read_options import ReadOptions
from winnowkit.io.atomic import is_device
from winnowkit.io.formats import FORMATS

Subparsers: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"

FILE_HELP = "svmlight, CSV, TSV or JSON Lines, maybe .gz, .bz2 or .xz; Parquet; or - for a pipe"
FOR_TRAINING = "Each column's kind is taken from the data unless it is given here."
FOR_SCORING = "Only a model that was trained in Python, and keeps no feature names, needs these."
_COLUMN_HELP = {
    "text": "holds free text, to be split into words",
    "category": "holds categories, even if they look like numbers",
    "number": "holds numbers",
    "boolean": "holds true and false, which count as 1 and 0",
    "date": "holds dates, or seconds since 1970",
    "ignore": "is left out, as identifiers and row numbers are by default",
}


def add_command(
    subparsers: Subparsers,
    name: str,
    run: Callable[[argparse.Namespace], None],
    summary: str,
    example: str,
) -> argparse.ArgumentParser:
    parser = subparsers.add_parser(
        name,
        help=summary,
        description=f"{summary[0].upper()}{summary[1:]}.",
        epilog=f"Example: winnowkit {name} {example}",
    )
    parser.set_defaults(run=run)
    return parser


def add_plot(parser: argparse.ArgumentParser, what: str, option: str = "--plot") -> None:
    parser.add_argument(option, metavar="IMAGE", help=f"draw {what}, as .png, .svg or .pdf")


def add_reading(parser: argparse.ArgumentParser, columns_help: str, label_help: str) -> None:
    columns = parser.add_argument_group(
        "columns of a table",
        f"{columns_help} A column is a name, or a position from 1. Repeat an option for more "
        "columns.",
    )
    for option, meaning in _COLUMN_HELP.items():
        columns.add_argument(f"--{option}", action="append", metavar="COLUMN", help=meaning)
    parser.add_argument("--label", metavar="COLUMN", help=label_help)
    add = parser.add_argument_group("reading files (rarely needed)").add_argument
    add("--format", choices=FORMATS, help="default: from the file's name or first line")
    add("--encoding", type=_encoding, help="of a table (default: utf-8)")
    add("--separator", type=_separator, metavar="CHARACTER", help="between cells; 'tab', 'space'")
    add(
        "--skip-rows",
        type=_line_numbers,
        metavar="N",
        help="pass over the first N lines of each file, or with M-N, those",
    )
    add(
        "--missing",
        action="append",
        metavar="TEXT",
        help="stands for no value, except as a class; repeat it for more. Models remember it",
    )
    add("--date-order", choices=ORDERS, help="of day, month and year, in dates like 01/02/2024")
    add("--header", action=argparse.BooleanOptionalAction, help="whether columns are named")
    add("--decimal", choices=("point", "comma"), help="the decimal mark")
    add(
        "--first-index",
        type=int,
        choices=(0, 1),
        help="the svmlight index of the model's first feature (default: as in training, or 0 for a "
        "new model)",
    )


def read_options(arguments: argparse.Namespace) -> ReadOptions:
    """What `add_reading` asked for."""
    names = {field.name for field in fields(ReadOptions)} & vars(arguments).keys()
    return ReadOptions(**{name: getattr(arguments, name) for name in names})


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def _line_numbers(text: str) -> range:
    first, _, last = text.rpartition("-")
    return range(positive(first or "1"), 1 if text == "0" else positive(last) + 1)


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise argparse.ArgumentTypeError(f"{name!r} is not a text encoding") from None
    return name


def _separator(text: str) -> str:
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(text, text)
    if len(separator) != 1 or separator in '"\r\n':
        raise argparse.ArgumentTypeError(f"{text!r} is not one character that can separate cells")
    return separator


def check_output(path: str | None, others: Iterable[str]) -> None:
    """Refuse, before any work is done, a path that cannot be written or is also an input."""
    if path is None or is_device(path):
        return
    if os.path.isdir(path) or not os.path.isdir(os.path.dirname(os.path.abspath(path))):
        raise ValueError(f"{path}: cannot be written, as it is not a file in a folder that exists")
    if any(_is_same_file(path, name) for name in others):
        raise ValueError(f"{path}: this is also an input or an output, and would be overwritten")


def _is_same_file(path: str, other: str) -> bool:
    if os.path.exists(path) and os.path.exists(other):
        return os.path.samefile(path, other)
    return other != "-" and os.path.realpath(path) == os.path.realpath(other)
