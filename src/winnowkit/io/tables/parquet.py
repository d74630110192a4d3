"""Parquet, read by DuckDB."""

import glob
import os
import re
from collections.abc import Iterator

from winnowkit._optional import require
from winnowkit.io.files import FileError
from winnowkit.io.tables.block import CELLS_PER_BLOCK, Block

# Parquet is built in. Nothing else may be fetched or loaded, whatever the file or its name.
SETTINGS = {"autoinstall_known_extensions": False, "autoload_known_extensions": False, "threads": 1}
_KEPT_TYPE = re.compile(r"\w*INT|U?INTEGER|BOOLEAN|DOUBLE|VARCHAR|.*\]|(STRUCT|MAP).*")


def read_parquet(file: str) -> Iterator[Block]:
    duckdb = require("duckdb", "cli")
    try:
        with duckdb.connect(config=SETTINGS) as connection:
            connection.execute("SET enable_progress_bar = false")  # it draws on standard output
            # DuckDB would take a name for a URL or a pattern, and folders named a=b for columns.
            source = "read_parquet(?, hive_partitioning = false)"
            path = [glob.escape(os.path.abspath(file))]
            schema = connection.execute(f"DESCRIBE FROM {source}", path).fetchall()
            names, types, *_ = zip(*schema, strict=True)
            columns = ", ".join(map(_plain, range(len(names)), types))
            result, n_read = connection.execute(f"SELECT {columns} FROM {source}", path), 0
            while rows := result.fetchmany(max(CELLS_PER_BLOCK // len(names), 100)):
                lines = range(n_read + 1, n_read + len(rows) + 1)
                yield Block(file, lines, dict(zip(names, zip(*rows, strict=True), strict=True)))
                n_read += len(rows)
    except duckdb.Error as error:
        raise FileError(file, None, str(error).splitlines()[0]) from None


def _plain(position: int, dtype: str) -> str:
    """An expression for a column, which turns dates and their like into strings."""
    if _KEPT_TYPE.fullmatch(dtype):
        return f"#{position + 1}"
    return f"#{position + 1}::{'DOUBLE' if dtype.startswith(('FLOAT', 'DECIMAL')) else 'VARCHAR'}"
