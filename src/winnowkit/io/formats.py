"""Telling which format a data file is in."""

import re
from codecs import BOM_UTF8
from pathlib import PurePath

from winnowkit.io.files import COMPRESSIONS, FileError

FORMATS = ("svmlight", "csv", "tsv", "jsonl", "parquet")

_BY_SUFFIX = {f".{name}": name for name in FORMATS} | {
    ".svm": "svmlight",
    ".libsvm": "svmlight",
    ".ndjson": "jsonl",
    ".json": "jsonl",
}
_SVMLIGHT_ROW = re.compile(rb"([-+.,\deE]+\s+)?((qid|\d+):[-+.\deE]+(\s+|$))+")
# By a file's suffix, or by how one of its first lines starts.
_FOREIGN = {
    "ARFF": (".arff", re.compile(rb"(?im)\A(?:\s*%.*\n)*+\s*@relation\s")),
    "fastText": (".ft", re.compile(rb"\s*__label__\S+\s")),
    "Vowpal Wabbit": (
        ".vw",
        re.compile(rb"[-+.\d]+(?: [-.\d]+){0,2} (?:'?\w*\|\w+ [^|]|\| \S+:\S)"),
    ),
}
_BARE_LABEL = re.compile(rb"([-+.\d]+)?")


def format_by_name(file: str) -> str | None:
    suffixes = [suffix for suffix in PurePath(file.lower()).suffixes if suffix not in COMPRESSIONS]
    return _BY_SUFFIX.get(suffixes[-1]) if suffixes else None


def format_of(file: str, head: bytes, is_svmlight: bool | None = None) -> str:
    """By the file's name; else by what a model expects; else by the first bytes."""
    if form := format_by_name(file):
        return form
    if head.startswith(b"PAR1"):
        return "parquet"
    for name, (suffix, start) in _FOREIGN.items():
        if suffix in PurePath(file.lower()).suffixes or start.match(head.removeprefix(BOM_UTF8)):
            problem = (
                f"the {name} format is not read: convert it to CSV, JSON Lines or svmlight, or if "
                "it is one of those, give --format"
            )
            raise FileError(file, None, problem)
    if is_svmlight:
        return "svmlight"
    if head.startswith(b"PK\x03\x04"):
        raise FileError(file, None, "this is a workbook or a zip archive: save the table as CSV")
    for line in head.removeprefix(BOM_UTF8).splitlines():
        row = line.partition(b"#")[0].strip()
        if row.startswith(b"{"):
            return "jsonl"
        if not _BARE_LABEL.fullmatch(row):
            # The head may end within a line, so the start of a row has to be enough.
            return "svmlight" if is_svmlight is None and _SVMLIGHT_ROW.match(row[:1000]) else "csv"
    return "csv"
