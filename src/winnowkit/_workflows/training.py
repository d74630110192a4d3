"""Training a learner on data files."""

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from winnowkit._core import Model
from winnowkit._utils.progress import ProgressBar
from winnowkit._workflows import class_weight, models
from winnowkit._workflows.reader import DataReader
from winnowkit._workflows.sources import BatchSource
from winnowkit.base import calibration, epochs, parameters
from winnowkit.base.kinds import ROLES, Kind, is_date_part
from winnowkit.base.kinds import paths as paths_of
from winnowkit.features import Features
from winnowkit.io.batch import Batch, join
from winnowkit.io.prefetch import prefetched
from winnowkit.io.shuffle import ShuffleBuffer
from winnowkit.io.tables.names import listing

HOLDS_OUT = "calibration_holds_out"
"""A note that no calibration on memorised rows, such as version 1 made, is left in the model."""

_STREAM_SURVEY_BYTES = 2**22


@dataclass
class Schedule:
    max_passes: int
    shuffle: bool
    buffer_bytes: int
    shows_progress: bool

    @property
    def is_stream(self) -> bool:
        return self.max_passes == 1 and not self.shuffle


@dataclass
class Result:
    n_rows: int
    n_passes: int = 0
    curve: list[tuple[int, float]] = field(default_factory=list)
    """The learning curve. A learner with no `partial_fit` has none, and no count of passes."""
    notes: dict[str, Any] = field(default_factory=dict)
    """To be saved with the model."""
    why_regressor: str | None = None
    """What the labels showed, if they chose a regressor."""


def train(
    learners: Sequence[Any],
    reader: DataReader,
    paths: Sequence[str],
    schedule: Schedule,
    settings: dict[str, Any],
    known_labels: set[Any],
) -> tuple[Any, Result]:
    """Train a new learner, or resume one. `settings` are those that the user has just applied.

    `learners` is that one, or a new classifier and a new regressor for the labels to choose from.
    """
    learner, why = learners[0], None
    for new in learners:
        if not models.is_trained(new):
            folds = settings.get("fold_categories", True)
            new.features = replace(new.features or Features(), fold_categories=folds)
    if len(learners) == 1:
        batches = reader.batches(paths)
    else:
        most_bytes = _STREAM_SURVEY_BYTES if schedule.is_stream else schedule.buffer_bytes
        survey = reader.survey(paths, most_bytes, learners[1])
        batches, why = survey.batches(), survey.why_amounts
        learner = learners[1] if why else learner
    result = _train(learner, batches, reader, paths, schedule, settings, known_labels)
    return learner, replace(result, why_regressor=why)


def _train(
    learner: Any,
    unread: Iterator[Batch],
    reader: DataReader,
    paths: Sequence[str],
    schedule: Schedule,
    settings: dict[str, Any],
    known_labels: set[Any],
) -> Result:
    with prefetched(unread) as read:
        first = next(read)
        if reader.layout is None and not models.is_trained(learner):
            learner.features = replace(learner.features, open_width=True, fold_categories=False)
        _declare_fields(learner, reader)
        _check_features(learner.features, reader, settings)
        class_weight.respell(learner, settings, first)
        following = _declaring(chain([first], read), learner, reader)
        batches = class_weight.counting_labels(learner, following, known_labels)
        with ProgressBar(type(learner).__name__, schedule.shows_progress) as bar:
            if not hasattr(learner, "partial_fit"):
                return _fit(learner, join(list(batches)), schedule, bar)
            fraction_read = partial(reader.fraction_read, paths)
            return _make_passes(learner, batches, fraction_read, schedule, bar)


def _declaring(batches: Iterable[Batch], learner: Any, reader: DataReader) -> Iterator[Batch]:
    """A column that starts empty is decided when its values arrive."""
    for batch in batches:
        _declare_fields(learner, reader)
        yield batch


def _declare_fields(learner: Any, reader: DataReader) -> None:
    if reader.layout is None or not reader.layout.infers:
        return
    features, listed = learner.features, reader.layout.listed
    changes: dict[str, Any] = {"date_order": reader.tables.date_order}
    known = {str(name) for role in ROLES.values() for name in getattr(features, role)}
    for kind, role in ROLES.items():
        if new := sorted(n for n, found in listed.items() if found == kind and n not in known):
            changes[role] = (*getattr(features, role), *new)
    if len(changes) == 1 and changes["date_order"] == features.date_order:
        return
    learner.features = replace(features, **changes)
    # If the user has changed the features too, learning will refuse that.
    if models.is_trained(learner) and learner._trained.settings["features"] == features:
        learner._trained.declare_fields(learner.features)


def _check_features(
    features: Features | None, reader: DataReader, settings: dict[str, Any]
) -> None:
    columns = reader.layout.features() if reader.layout else {}
    may_have_text = (features and features.text) or None in columns.values()
    for name in ("ngrams", "char_ngrams"):
        if settings.get(name) not in (None, 1) and not may_have_text:
            raise ValueError(f"{name} has no effect without text: name a column with --text")
    known = {path for name in columns for path in paths_of(name)}
    dates = {name for name in columns if columns[name] == Kind.DATE}
    for path in (str(path) for pair in settings.get("crosses", ()) for path in pair):
        is_in_list = Kind.LIST in map(columns.get, paths_of(path))
        if not (path in known or is_in_list or is_date_part(path, dates)):
            raise ValueError(f"crosses names {path!r}, which is no feature; {listing(columns)}")


def _fit(learner: Any, whole: Batch, schedule: Schedule, bar: ProgressBar) -> Result:
    if hasattr(learner, "shuffle"):
        learner.set_params(max_iter=schedule.max_passes, shuffle=schedule.shuffle)
    bar.show(1, f"fitting {len(whole):,} rows")
    with whole.locating_errors():
        learner.fit(whole.examples(), whole.y)
    return Result(len(whole))


def _make_passes(
    learner: Any,
    batches: Iterable[Batch],
    fraction_read: Callable[[], float],
    schedule: Schedule,
    bar: ProgressBar,
) -> Result:
    most, is_balanced = schedule.max_passes, getattr(learner, "class_weight", None) == "balanced"
    rng = np.random.default_rng(parameters.seed(learner.random_state)) if schedule.shuffle else None
    with ShuffleBuffer(schedule.buffer_bytes, rng) as buffer:
        is_stream = schedule.is_stream and not is_balanced
        if not is_stream:
            for batch in batches:
                buffer.add(batch)
                if bar.is_shown:
                    bar.show(fraction_read(), f"read {buffer.n_rows:,} rows")
        previous = copy.copy(learner)._trained if hasattr(learner, "calibration_") else None
        holds_out = previous is None or _drop_memorised(previous, learner, buffer.n_rows)
        source = BatchSource(learner, batches if is_stream else buffer, fraction_read, most, bar)
        epochs.train(source, previous, is_resumed=models.is_trained(learner))
    notes = {HOLDS_OUT: holds_out} if hasattr(learner, "calibration_") else {}
    return Result(source.n_rows, source.n_passes, source.curve, notes)


def _drop_memorised(previous: Model, learner: Any, n_rows: int) -> bool:
    """Drop a calibration that may rest on these rows. Return whether none is left in doubt.

    Memorised rows agree with its overconfidence, so no test on them can find it. A file too short
    to be much of the training data cannot replace it.
    """
    notes = models.notes_of(learner)
    if not notes or notes.get(HOLDS_OUT):
        return True
    is_long: bool = 2 * learner.max_iter * n_rows >= learner.n_seen_
    if is_long:
        calibration.reset(previous)
    return is_long
