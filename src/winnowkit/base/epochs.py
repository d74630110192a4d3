"""The epoch driver, which `fit`, the command line and Dask share.

It counts passes, stops, shows progress, and decides how a model is calibrated. Its callers only
say how to make one pass over their data, and how to hold rows out of it.
"""

from collections.abc import Callable
from typing import Protocol, TypeAlias

from winnowkit._core import Model
from winnowkit._utils.progress import ProgressBar
from winnowkit._utils.types import Array
from winnowkit.base import calibration, recalibration, stopping

Report: TypeAlias = Callable[[float], None]
"""Takes the fraction of the pass that is done."""


class Source(calibration.Data, Protocol):
    single_pass: bool
    max_passes: int
    is_stream: bool
    """Whether the rows can be read only once."""

    def learn(self, *, calibrates_online: bool, n_passes: int | None = None) -> Model:
        """Make all the passes, or so many more. Unless `calibrates_online`, drop the calibrator."""

    def without(self, rows: Array) -> "Source":
        """The source of a new, uncalibrated model, with all but these rows of the sample."""


def run_passes(
    run_pass: Callable[[int, Report | None], int],
    status: Callable[[int], str],
    max_passes: int,
    bar: ProgressBar,
) -> tuple[int, bool]:
    """Make passes until one changes nothing. Return their number, and whether one did.

    `run_pass` takes the pass's number, from 0, and returns what it added to `Model.n_changes`.
    `status` takes the number of passes begun, and returns the text beside the bar.
    """
    n_passes, converged = 0, False

    def report(fraction: float) -> None:
        if bar.is_shown:
            done = 1 if converged else (n_passes + fraction) / max_passes
            bar.show(done, status(n_passes + 1))

    while n_passes < max_passes and not converged:
        converged = run_pass(n_passes, report if bar.is_shown else None) == 0
        report(1)
        n_passes += 1
    return n_passes, converged


def train(source: Source, previous: Model | None = None, *, is_resumed: bool = False) -> Model:
    """Train a model and calibrate it. `previous` is a copy of a calibrated one that resumes.

    A single pass calibrates online, from each row's score before the row is learned. Later passes
    score rows that the model has memorised, and a resumed model may have met them before, so both
    need held-out rows instead. Only a stream has none to give.
    """
    if source.learner._stops_early and not (source.single_pass or is_resumed):
        return stopping.train(source)
    if not getattr(source.learner, "probability", False):
        return source.learn(calibrates_online=True)
    is_online = source.is_stream or (source.single_pass and previous is None)
    model = source.learn(calibrates_online=is_online)
    if previous is not None:
        recalibration.recalibrate(model, previous, source)
    elif not is_online:
        calibration.calibrate(model, source)
    return model
