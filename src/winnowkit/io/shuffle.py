"""Several passes over data that is read once, shuffled in bounded memory.

Data that outgrows the buffer is written to a temporary file, one bufferful (a run) at a time, each
shuffled and cut into small shards. A pass fills the buffer with an even share of shards from every
run, and shuffles their rows. So each bufferful is a sample of the whole, however it was sorted.
"""

import pickle
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from typing import IO, Self

import numpy as np

from winnowkit._utils.types import Array
from winnowkit.io.batch import Batch, join

_SHARDS_PER_RUN = 512
_PIECES_PER_LOAD = 16
_SMALL_PIECE_BYTES = 2**16  # smaller ones would take longer to hand over than to learn


class ShuffleBuffer:
    def __init__(self, buffer_bytes: int, rng: "np.random.Generator | None") -> None:
        """With no `rng`, every pass is in the order of arrival."""
        self.n_rows = 0
        self._buffer_bytes, self._rng = buffer_bytes, rng
        self._held: list[Batch] = []
        self._held_bytes = 0
        self._file: IO[bytes] | None = None
        self._runs: list[Array] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._file is not None:
            self._file.close()

    def add(self, batch: Batch) -> None:
        batch = replace(batch, positions=self.n_rows + np.arange(len(batch)))
        self.n_rows += len(batch)
        self._held.append(batch)
        self._held_bytes += batch.estimate_bytes()
        if self._held_bytes >= self._buffer_bytes:
            self._spill()

    @property
    def is_one_piece(self) -> bool:
        return self._file is None and self._held_bytes < _SMALL_PIECE_BYTES

    def one_pass(self) -> Iterator[Batch]:
        if self._file is None:
            self._held = [join(self._held)]
            count = min(1 + self._held_bytes // _SMALL_PIECE_BYTES, _PIECES_PER_LOAD)
            yield from self._in_pieces(self._held[0], count)
            return
        if self._held:
            self._spill()
        offsets, sizes = self._shard_order().T
        loads = np.cumsum(sizes) // self._buffer_bytes
        for load in np.split(offsets, np.flatnonzero(np.diff(loads)) + 1):
            yield from self._in_pieces(
                join([_load(self._file, offset) for offset in load]), _PIECES_PER_LOAD
            )

    def _in_pieces(self, whole: Batch, count: int) -> Iterator[Batch]:
        """Shuffle a batch and yield it in pieces, which needs no second copy of it."""
        order = np.arange(len(whole)) if self._rng is None else self._rng.permutation(len(whole))
        return (whole[rows] for rows in np.array_split(order, min(count, len(whole))))

    def _spill(self) -> None:
        # The file has no name and only this process has it open, so its pickles are our own.
        file = self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
        whole, self._held = join(self._held), []
        shards = []
        for shard in self._in_pieces(whole, _SHARDS_PER_RUN):
            shards.append((file.tell(), self._held_bytes * len(shard) // len(whole)))
            pickle.dump(shard, file, pickle.HIGHEST_PROTOCOL)
        self._runs.append(np.array(shards))
        self._held_bytes = 0

    def _shard_order(self) -> Array:
        shards = np.concatenate(self._runs)
        if (rng := self._rng) is None:
            return shards
        # Each run's shards are spread evenly over the pass, in a random order.
        times = [(rng.permutation(n) + rng.random(n)) / n for n in map(len, self._runs)]
        return shards[np.argsort(np.concatenate(times))]


def _load(file: IO[bytes], offset: int) -> Batch:
    file.seek(offset)
    shard: Batch = pickle.load(file)
    return shard
