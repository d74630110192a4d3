"""Cutting Dask arrays, frames and lists of files into shards, which workers load."""

import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from winnowkit._inputs import is_sparse
from winnowkit._optional import require
from winnowkit.dask.files import layout_of, read_svmlight_file, read_table_file

Read: TypeAlias = Callable[[Any], tuple[Any, ...]]


class Shard(NamedTuple):
    X: Any
    y: Any
    sample_weight: Any = None

    @property
    def sparse_width(self) -> int:
        return int(self.X.shape[1]) if is_sparse(self.X) else 0

    def widened(self, width: int) -> "Shard":
        """An svmlight file is only as wide as the last feature that it happens to use."""
        if not is_sparse(self.X) or self.X.shape[1] == width:
            return self
        X = self.X.tocsr()
        return self._replace(X=type(X)((X.data, X.indices, X.indptr), (X.shape[0], width)))


def is_frame(X: Any) -> bool:
    return hasattr(X, "map_partitions")


def with_whole_rows(X: Any) -> Any:
    """A Dask frame, or a Dask array that is cut only between rows."""
    if is_frame(X):
        return X
    if not hasattr(X, "map_blocks"):
        raise TypeError(f"X must be a Dask array or frame, not a {type(X).__name__}")
    if X.ndim != 2:
        raise ValueError(f"X must be 2-D, but has shape {X.shape}")
    return X if X.numblocks[1] == 1 else X.rechunk({1: -1})


def delayed_shards(X: Any, y: Any, sample_weight: Any, read: Read | None) -> list[Any]:
    delayed = require("dask", "dask").delayed
    if isinstance(X, list | tuple):
        if sample_weight is not None:
            raise ValueError("with files, sample weights come from read, as a third result")
        return _file_shards(delayed, X, y, read)
    if isinstance(X, str | os.PathLike):
        raise TypeError("X is one path: pass a list of files")
    if read is not None:
        raise ValueError("read is for a list of files")
    if y is None:
        raise ValueError("y is needed with a Dask array or frame")

    X = with_whole_rows(X)
    beside = {"y": y, "sample_weight": sample_weight}
    if is_frame(X):
        columns = {name: value for name, value in beside.items() if isinstance(value, str)}
        beside |= {name: X[column] for name, column in columns.items()}
        X = X.drop(columns=list(columns.values()))
    parts = [_cut_like(X, name, value) for name, value in beside.items() if value is not None]
    return [delayed(_shard)(*row) for row in zip(_blocks(X), *parts, strict=True)]


def _shard(*parts: Any) -> Shard:
    return Shard(*parts)


def _file_shards(delayed: Any, files: Sequence[Any], label: Any, read: Read | None) -> list[Any]:
    if not files:
        raise ValueError("the list of files is empty")
    load = delayed(_read_shard, pure=False)
    if label is None:
        return [load(read or read_svmlight_file, file) for file in files]
    if read is not None or not isinstance(label, str):
        raise ValueError("with files, y is the name of a table's label column, or else None")
    layout = delayed(layout_of, pure=False)(files[0], label)
    return [load(read_table_file, file, layout) for file in files]


def _read_shard(read: Callable[..., tuple[Any, ...]], *arguments: Any) -> Shard:
    return Shard(*read(*arguments))


def _blocks(collection: Any) -> list[Any]:
    blocks = collection.to_delayed()
    return list(blocks.ravel() if isinstance(blocks, np.ndarray) else blocks)


def _cut_like(X: Any, name: str, column: Any) -> list[Any]:
    lengths_known = not is_frame(X) and not np.isnan(X.shape[0])
    if lengths_known and not is_frame(column):
        column = require("dask.array", "dask").asarray(column)
        if column.shape[0] == X.shape[0]:
            column = column.rechunk((X.chunks[0], *column.shape[1:]))
        elif not np.isnan(column.shape[0]):
            raise ValueError(f"X has {X.shape[0]} rows, but {name} has {column.shape[0]}")
    if getattr(column, "npartitions", None) != X.npartitions:
        raise ValueError(f"{name} must be a Dask collection with the {X.npartitions} parts of X")
    return _blocks(column)
