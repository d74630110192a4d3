"""Cutting Dask arrays, frames and lists of files into shards, which workers load."""

import os
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from winnowkit._learner import Estimator
from winnowkit._utils.imports import require
from winnowkit.base.inputs import as_targets, as_weights, count_rows, is_sparse
from winnowkit.base.regressor import Regressor
from winnowkit.dask.files import layout_of, read_svmlight_file, read_table_file
from winnowkit.dask.graphs import delayed_parts, is_array, is_frame

Read: TypeAlias = Callable[[Any], tuple[Any, ...]]

_SAME_PARTS = "pass one frame and the names of its columns, or arrays after compute_chunk_sizes()"


class Shard(NamedTuple):
    X: Any
    y: Any
    sample_weight: Any = None

    def widened(self, width: int) -> "Shard":
        """Pad a sparse X, since an svmlight file is only as wide as its last feature."""
        if not is_sparse(self.X) or self.X.shape[1] == width:
            return self
        X = self.X.tocsr()
        return self._replace(X=type(X)((X.data, X.indices, X.indptr), (X.shape[0], width)))


def with_whole_rows(X: Any) -> Any:
    """A Dask frame, or a Dask array that is cut only between rows."""
    if is_frame(X):
        return X
    if not is_array(X):
        raise TypeError(f"X must be a Dask array or frame, not a {type(X).__name__}")
    if X.ndim != 2:
        raise ValueError(f"X must be 2-D, but has shape {X.shape}")
    return X if X.numblocks[1] == 1 else X.rechunk({1: -1})


def delayed_shards(
    X: Any, y: Any, sample_weight: Any, read: Read | None, learner: Estimator
) -> list[Any]:
    delayed = require("dask", "dask").delayed
    if isinstance(X, list | tuple):
        if sample_weight is not None:
            raise ValueError("with files, sample weights come from read, as a third result")
        return _file_shards(delayed, X, y, read, learner)
    if isinstance(X, str | os.PathLike):
        raise TypeError("X is one path: pass a list of files")
    if read is not None:
        raise ValueError("read is for a list of files")
    if y is None:
        raise ValueError("y is needed with a Dask array or frame")

    X = with_whole_rows(X)
    columns, collections, in_memory = {}, {"X": X}, {}
    for name, given in {"y": y, "sample_weight": sample_weight}.items():
        if given is None:
            continue
        if is_frame(given) or is_array(given):
            collections[name] = _cut_like(X, name, given)
        elif is_frame(X):
            columns[name] = _column_of(X, name, given)
        else:
            in_memory[name] = [delayed(part, traverse=False) for part in _slices(X, name, given)]
    parts = dict(zip(collections, delayed_parts([*collections.values()]), strict=True)) | in_memory
    for name, blocks in parts.items():
        if len(blocks) != len(parts["X"]):
            problem = f"X has {len(parts['X'])} parts, but {name} has {len(blocks)}"
            raise ValueError(f"{problem}: {_SAME_PARTS}")
    join = delayed(partial(_shard, columns), pure=False)
    return [join(**dict(zip(parts, row, strict=True))) for row in zip(*parts.values(), strict=True)]


def _shard(columns: dict[str, Any], X: Any, **beside: Any) -> Shard:
    for name, part in beside.items():
        if part.shape[0] != X.shape[0]:
            problem = f"a part of X has {X.shape[0]} rows, but that of {name} has {part.shape[0]}"
            raise ValueError(f"{problem}: {_SAME_PARTS}")
        if _is_reordered(X, part):
            raise ValueError(
                f"{name} has the index of X in another order: take both from one frame, or pass "
                f"{name}.values to match rows by position"
            )
    if columns:
        beside |= {name: X[column] for name, column in columns.items()}
        X = X.drop(columns=list(columns.values()))
    return Shard(X, **beside)


def _is_reordered(X: Any, part: Any) -> bool:
    if not (hasattr(X, "iloc") and hasattr(part, "iloc")) or X.index.equals(part.index):
        return False
    return set(X.index) == set(part.index)


def _file_shards(
    delayed: Any, files: Sequence[Any], label: Any, read: Read | None, learner: Estimator
) -> list[Any]:
    if not files:
        raise ValueError("the list of files is empty")
    load = delayed(_read_shard, pure=False)
    if label is None:
        return [load(read or read_svmlight_file, file) for file in files]
    if read is not None or not isinstance(label, str):
        raise ValueError("with files, y is the name of a table's label column, or else None")
    find_layout = partial(layout_of, learner.features, isinstance(learner, Regressor))
    layout = delayed(find_layout, pure=False)(files, label)
    return [load(read_table_file, file, layout) for file in files]


def _read_shard(read: Callable[..., tuple[Any, ...]], *arguments: Any) -> Shard:
    return Shard(*read(*arguments))


def _column_of(X: Any, name: str, column: Any) -> Any:
    if not isinstance(column, Hashable):
        raise ValueError(
            f"with a Dask frame, {name} must be a column's name or a Dask series, not a "
            f"{type(column).__name__}"
        )
    columns = list(X.columns) if X.ndim == 2 else []
    if column not in columns:
        raise ValueError(f"{name}={column!r:.60} is none of the frame's columns, {columns!r:.300}")
    return column


def _has_lengths(collection: Any) -> bool:
    return is_array(collection) and not np.isnan(collection.shape[0])


def _cut_like(X: Any, name: str, given: Any) -> Any:
    if not is_array(given):
        return given
    if given.ndim == 0:
        raise ValueError(f"{name} must have a value for each row, but has shape ()")
    chunks = dict.fromkeys(range(1, given.ndim), -1)
    if _has_lengths(X) and _has_lengths(given):
        _check_n_rows(X, name, given.shape[0])
        return given.rechunk(chunks | {0: X.chunks[0]})
    return given.rechunk(chunks) if chunks else given


def _slices(X: Any, name: str, given: Any) -> list[Any]:
    if not _has_lengths(X):
        raise ValueError(
            f"{name} cannot be cut like X, whose chunk sizes are unknown: call "
            "X.compute_chunk_sizes()"
        )
    values: Any = as_targets(given) if name == "y" else as_weights(given, X.shape[0])
    _check_n_rows(X, name, count_rows(values))
    if isinstance(values, list):
        values = np.fromiter(values, object, len(values))
    elif is_sparse(values):
        values = values.tocsr()
    return [values[start:stop] for start, stop in pairwise(accumulate(X.chunks[0], initial=0))]


def _check_n_rows(X: Any, name: str, n_rows: int) -> None:
    if n_rows != X.shape[0]:
        raise ValueError(f"X has {X.shape[0]} rows, but {name} has {n_rows}")
