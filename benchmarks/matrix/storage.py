"""The cells for saving and loading, beside NumPy's own archive of the same arrays.

That has checksums too, which a pickle lacks. Both sides write durably, and NumPy checks no values.
"""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import winnowkit
from benchmarks.contenders import LINEAR_LEARNERS
from benchmarks.matrix.cells import Cell, Entry, is_chosen, race
from benchmarks.matrix.kernel_peers import RULES
from benchmarks.timing import calls
from benchmarks.workloads import as_dicts, dense_problem, sparse_problem

_SCALES = {"tiny": 1, "usual": 100, "ten times": 1000}


def cells() -> Iterator[Cell]:
    for size, scale in _SCALES.items():
        for form in ("arrays", "dicts"):
            case = f"{form}, {size}"
            if is_chosen("files", "save", case) or is_chosen("files", "load", case):
                with tempfile.TemporaryDirectory() as directory:
                    entries = [_entries(m, Path(directory)) for m in _models(form, scale)]
                    yield from race("save", case, [saving for saving, _ in entries])
                    yield from race("load", case, [loading for _, loading in entries])


def _models(form: str, scale: int) -> Iterator[Any]:
    X, y = sparse_problem(100 * scale, 100 * scale, 10, n_classes=20)
    X = as_dicts(X) if form == "dicts" else X
    yield from (learner(max_iter=1).fit(X, y) for learner in LINEAR_LEARNERS)
    X, y = dense_problem(30 * int(scale**0.7 + 1), 10 * int(scale**0.7 + 1))
    for name in RULES if form == "arrays" else ():
        learner = getattr(winnowkit, name)()
        yield (learner if name == "SVC" else learner.set_params(max_iter=1)).fit(X, y)


def _entries(model: Any, directory: Path) -> tuple[Entry, Entry]:
    name = type(model).__name__
    ours, theirs = directory / name, directory / f"{name}.npz"
    model.save(ours)
    with np.load(ours) as archive:
        arrays = {key: archive[key] for key in archive if key != "header.json"}
    names = getattr(model, "feature_names_in_", np.array([])).tolist()

    def save(path: Path) -> None:
        with path.with_suffix(".tmp").open("wb") as file:
            np.savez(file, names=np.frombuffer("\n".join(names).encode(), np.uint8), **arrays)
            file.flush()
            os.fsync(file.fileno())
        path.with_suffix(".tmp").replace(path)
        folder = os.open(directory, os.O_RDONLY)
        os.fsync(folder)
        os.close(folder)

    def load(path: Path) -> object:
        with np.load(path) as archive:
            loaded = dict(archive)
        return loaded, {n: i for i, n in enumerate(loaded["names"].tobytes().decode().split("\n"))}

    save(theirs)
    return (
        Entry(name, calls(model.save, [ours]), {"NumPy": calls(save, [theirs])}),
        Entry(name, calls(winnowkit.load, [ours]), {"NumPy": calls(load, [theirs])}),
    )
