"""Batches that were read from files, as an `epochs.Source`."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any, cast

import numpy as np

from winnowkit._core import CALIBRATION_MEMORY, Model, StateLease, TrainingSet
from winnowkit._utils.progress import ProgressBar
from winnowkit._utils.types import Array, Floats
from winnowkit._workflows import models
from winnowkit.base import calibration, epochs
from winnowkit.base.inputs import as_table
from winnowkit.io.batch import Batch, join
from winnowkit.io.prefetch import prefetched
from winnowkit.io.shuffle import ShuffleBuffer

_FEWEST_ROWS_PER_STEP, _MOST_ROWS_PER_STEP = 16, 2**14


class BatchSource:
    """Passes by `partial_fit` over a buffer, or one pass over a stream of batches.

    The sample is a random choice of positions, whose rows are read again whenever they are needed.
    A stream cannot be read again, so its sample is its last rows, which are also those that online
    calibration remembers.
    """

    def __init__(
        self,
        learner: Any,
        data: ShuffleBuffer | Iterable[Batch],
        fraction_read: Callable[[], float],
        max_passes: int,
        bar: ProgressBar,
    ) -> None:
        self.learner, self.single_pass = learner, max_passes == 1
        self.is_stream = not isinstance(data, ShuffleBuffer)
        self.n_rows = self.n_passes = self._n_learned = 0
        self.curve: list[tuple[int, float]] = []
        """The number of examples seen, and the recent error, at ever longer intervals."""
        self._data, self._fraction_read = data, fraction_read
        self.max_passes, self._bar = max_passes, bar
        self._keeps_last_rows = self.is_stream and hasattr(learner, "calibration_")
        self._last: list[Batch] = []
        self._sampled: Array = np.empty(0, int)  # positions, sorted
        self._held_out: Array | None = None  # positions that training skips

    def learn(self, *, calibrates_online: bool, n_passes: int | None = None) -> Model:
        self._must_detach, most = not calibrates_online, n_passes or self.max_passes
        self.n_passes += epochs.run_passes(self._pass, self._status, most, self._bar)[0]
        if not models.is_trained(self.learner):
            raise ValueError("nothing was learned, because every example has weight zero")
        return cast(Model, self.learner._trained)

    def _pass(self, number: int, report: epochs.Report | None) -> int:
        data, before, self.n_rows = self._data, self._n_changes(), 0
        with self._reading() as batches:
            if self._held_out is not None:
                batches = _chosen(batches, self._held_out, invert=True)
            for step in self._steps(batches):
                self._learn(step)
                if report is not None and isinstance(data, ShuffleBuffer):
                    report(self.n_rows / data.n_rows)
                elif report is not None:
                    report(self._fraction_read())
        return self._n_changes() - before

    def _reading(self) -> AbstractContextManager[Iterable[Batch]]:
        data = self._data
        if not isinstance(data, ShuffleBuffer):
            return nullcontext(data)
        return nullcontext(data.one_pass()) if data.is_one_piece else prefetched(data.one_pass())

    def _status(self, n_passes: int) -> str:
        error = f"{models.error_name(self.learner)} {models.error_text(self.learner)}"
        return f"pass {self.n_passes + n_passes}, {error}"

    def _n_changes(self) -> int:
        return self.learner._trained.n_changes if models.is_trained(self.learner) else 0

    def _steps(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        """Cut the batches up, which changes nothing in the model but gives the curve its points."""
        for batch in batches:
            if self._keeps_last_rows:
                numbered = replace(batch, positions=self.n_rows + np.arange(len(batch)))
                recent = join([*self._last, numbered[-CALIBRATION_MEMORY:]])
                self._last = [recent[-CALIBRATION_MEMORY:]]
            start = 0
            while start < len(batch):
                size = min(max(self._n_learned // 16, _FEWEST_ROWS_PER_STEP), _MOST_ROWS_PER_STEP)
                yield batch[start : start + size]
                start += size

    def _learn(self, step: Batch) -> None:
        with step.locating_errors():
            self.learner.partial_fit(step.examples(), step.y)
        # A new model exists only after its first step.
        if self._must_detach and models.is_trained(self.learner):
            self.learner._trained.calibrator, self._must_detach = None, False
        self.n_rows += len(step)
        self._n_learned += len(step)
        if not self.curve or self._n_learned > 1.01 * self.curve[-1][0]:
            self.curve.append((self._n_learned, getattr(self.learner, "recent_error_", math.nan)))

    def sample(self, model: Model, rng: "np.random.Generator") -> calibration.Sample:
        if self.is_stream:
            self._sampled = _positions(self._last[0])
        else:
            size = min(calibration.sample_size(model), self.n_rows)
            self._sampled = rng.choice(self.n_rows, size, replace=False)
        positions, parts = [], []
        for batch in self._sampled_rows():
            training_set = TrainingSet(model, as_table(batch.examples()), batch.y, len(batch), None)
            rows, part = calibration.labelled_rows(model, training_set, batch.y)
            positions.append(_positions(batch)[rows])
            parts.append(part)
        order = np.argsort(found := np.concatenate(positions))
        self._sampled = found[order]
        return calibration.joined(parts).part(order)

    def scores(self, model: Model) -> Floats:
        positions, parts = [], []
        for batch in self._sampled_rows():
            parts.append(self.learner._score(model, batch.examples()))
            positions.append(_positions(batch))
        return cast(Floats, np.concatenate(parts)[np.argsort(np.concatenate(positions))])

    def without(self, rows: Array) -> "BatchSource":
        no_bar = ProgressBar("", is_shown=False)
        twin = self.learner._uncalibrated()
        source = BatchSource(twin, self._data, self._fraction_read, self.max_passes, no_bar)
        source._held_out = self._sampled[rows]
        return source

    def fit_without(self, rows: Array, start: Model | None) -> Model:
        source, n_passes = self.without(rows), self.max_passes
        if start is None:  # it must memorise as much as a resumed model may have
            n_passes = min(max(self.learner.n_seen_ // self.n_rows, n_passes), 2 * n_passes)
        else:
            with StateLease(start) as state:
                settings = start.settings | {"probability": False}
                source.learner._model = self.learner._restored_model(state | {"settings": settings})
        return source.learn(calibrates_online=False, n_passes=n_passes)

    def _sampled_rows(self) -> Iterator[Batch]:
        with nullcontext(self._last) if self.is_stream else self._reading() as batches:
            yield from _chosen(batches, self._sampled)


def _positions(batch: Batch) -> Array:
    return cast(Array, batch.positions)


def _chosen(batches: Iterable[Batch], positions: Array, invert: bool = False) -> Iterator[Batch]:
    for batch in batches:
        rows = np.flatnonzero(np.isin(_positions(batch), positions, invert=invert))
        if len(rows):
            yield batch[rows]
