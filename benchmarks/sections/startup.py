"""
Time of the import statement in a new interpreter. Importing winnowkit includes importing NumPy.
Both sides load cached bytecode, as an installed package does. The wheel's size limit, 3 MB,
is checked by `.ci/run`.
"""

import functools
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator

from benchmarks.report import format_seconds, markdown_table, verdict
from benchmarks.timing import best_times

_MOST_TIMES_NUMPY = 1.5
_PROGRAM = "import time; start = time.perf_counter(); import {}; print(time.perf_counter() - start)"


def run() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as cache:
        timers = [functools.partial(_time_import, name, cache) for name in ("winnowkit", "numpy")]
        ours, numpy = best_times(timers, min_rounds=20).values()
    header = ("Work", "Our time", "Peer", "Its time", "Ours / its", "Target", "Met")
    row = (
        "import winnowkit",
        format_seconds(ours),
        "import numpy",
        format_seconds(numpy),
        f"{ours / numpy:.2f}x",
        f"at most {_MOST_TIMES_NUMPY}x",
        verdict(ours <= _MOST_TIMES_NUMPY * numpy),
    )
    yield markdown_table("Import", header, [row])


def _time_import(module: str, bytecode_cache: str) -> float:
    # An editable install has no bytecode until Python is allowed to write some.
    variables = {**os.environ, "PYTHONPYCACHEPREFIX": bytecode_cache, "PYTHONDONTWRITEBYTECODE": ""}
    command = [sys.executable, "-c", _PROGRAM.format(module)]
    return float(subprocess.check_output(command, env=variables))
