"""Parquet, read by DuckDB."""

import glob
import json
import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

from winnowkit._utils.imports import require
from winnowkit.io.files import FileError
from winnowkit.io.tables.block import (
    CELLS_PER_BLOCK,
    CHARACTERS_PER_BLOCK,
    Block,
    check_width,
    flat_record,
)
from winnowkit.io.tables.header import folded
from winnowkit.io.tables.lines import MOST_CHARACTERS

# Parquet is built in. Nothing else may be fetched or loaded, whatever the file or its name.
SETTINGS = {"autoinstall_known_extensions": False, "autoload_known_extensions": False, "threads": 1}
# The bar draws on standard output, and the others would follow TZ and the locale.
_SESSION = "SET enable_progress_bar = false; SET TimeZone = 'UTC'; SET Calendar = 'gregorian'"
# DuckDB would take folders named a=b for columns.
_SOURCE = "read_parquet(?, hive_partitioning = false)"
_KEPT_TYPE = re.compile(r"\w*INT|U?INTEGER|BOOLEAN|DOUBLE|VARCHAR|.*\]|(STRUCT|MAP).*")
_UNBOUNDED_TYPE = re.compile(r"VARCHAR|BLOB|JSON|.*\]|(STRUCT|MAP).*")
_OBJECT_TYPE = re.compile(r"(STRUCT|MAP).*\)")
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")
_ROWS_PER_FETCH = 64


def read_parquet(file: str, wanted: Collection[str] = ()) -> Iterator[Block]:
    """An index that pandas stored is left out, unless it is among the `wanted` columns."""
    _check_is_plain_file(file)
    duckdb = require("duckdb", "cli")
    try:
        with duckdb.connect(config=SETTINGS) as connection:
            connection.execute(_SESSION)
            path = [glob.escape(os.path.abspath(file))]  # or it could pass for a URL or a pattern
            schema = connection.execute(f"DESCRIBE FROM {_SOURCE}", path).fetchall()
            check_width(file, None, len(schema))
            index, kept = _index_columns(connection, path), set(map(folded, wanted))
            columns, lengths = {}, ["0"]
            for position, (name, dtype, *_) in enumerate(schema):
                if folded(name) in kept or not (name in index or _UNNAMED_INDEX.fullmatch(name)):
                    columns[name] = _plain(position, dtype)
                    if _UNBOUNDED_TYPE.fullmatch(dtype):
                        lengths.append(f"length(#{position + 1}::VARCHAR)")
            selected = ", ".join([*columns.values(), _checked_sum(lengths)])
            result = connection.execute(f"SELECT {selected} FROM {_SOURCE}", path)
            is_nested = any(_OBJECT_TYPE.fullmatch(dtype) for _, dtype, *_ in schema)
            yield from _blocks(file, list(columns), result, is_nested)
    except duckdb.Error as error:
        raise FileError(file, None, str(error).splitlines()[0]) from None


def _check_is_plain_file(file: str) -> None:
    if not os.path.isfile(file):
        problem = "Parquet is read from its end, so it cannot be piped in: name the file instead"
        raise FileError(file, None, problem)
    with open(file, "rb") as opened:
        if opened.read(4) != b"PAR1":
            problem = "this is not Parquet: if the whole file is compressed, decompress it first"
            raise FileError(file, None, problem)


def _index_columns(connection: Any, path: list[str]) -> set[str]:
    query = "SELECT value FROM parquet_kv_metadata(?) WHERE key = 'pandas'"
    for (value,) in connection.execute(query, path).fetchall():
        # A value that is not as pandas writes it names no index.
        with suppress(ValueError, KeyError, TypeError, RecursionError):
            # An index that is a range is described by an object, and has no column.
            return {name for name in json.loads(value)["index_columns"] if isinstance(name, str)}
    return set()


def _checked_sum(lengths: list[str]) -> str:
    """DuckDB has to do the refusing, or it would first expand thousands of such rows."""
    total = f"list_sum([{', '.join(lengths)}])::BIGINT"
    refusal = f"error('a row is longer than {MOST_CHARACTERS:,} characters')"
    return f"CASE WHEN {total} > {MOST_CHARACTERS} THEN {refusal} ELSE {total} END"


def _blocks(file: str, names: list[str], result: Any, is_nested: bool) -> Iterator[Block]:
    """Each row ends with its number of characters, of which a small file can hold very many."""
    most_rows, first = max(CELLS_PER_BLOCK // (len(names) or 1), 100), 1
    while True:
        rows: list[tuple[Any, ...]] = []
        size = 0
        while size <= CHARACTERS_PER_BLOCK and len(rows) < most_rows:
            if not (fetched := result.fetchmany(min(_ROWS_PER_FETCH, most_rows - len(rows)))):
                break
            rows += fetched
            size += sum(row[-1] for row in fetched)
        if not rows:
            return
        lines = range(first, first + len(rows))
        if is_nested:
            records = {
                line: flat_record(file, line, dict(zip(names, row, strict=False)))
                for line, row in zip(lines, rows, strict=True)
            }
            yield Block.of_records(file, records)
        else:
            yield Block(file, lines, dict(zip(names, zip(*rows, strict=True), strict=False)))
        first = lines.stop


def _plain(position: int, dtype: str) -> str:
    """An expression for a column, which turns dates and their like into strings."""
    if _KEPT_TYPE.fullmatch(dtype):
        return f"#{position + 1}"
    return f"#{position + 1}::{'DOUBLE' if dtype.startswith(('FLOAT', 'DECIMAL')) else 'VARCHAR'}"
