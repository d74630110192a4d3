"""Early stopping, for a learner that every pass changes, and that would overfit.

Twins that each leave out a fold make passes for as long as those rows' loss falls. The model then
makes as many over all the rows, and the twins' scores calibrate it.
"""

from typing import TYPE_CHECKING

import numpy as np

from winnowkit._core import LabelEncoder, Model
from winnowkit._utils.types import Array, Floats
from winnowkit.base import calibration
from winnowkit.base.calibration import Platt, Sample

if TYPE_CHECKING:
    from winnowkit.base.epochs import Source

TOLERANCE = 0.002  # a pass must lower the loss by this fraction
PATIENCE = 2  # passes that may fail to
OFFSET_PRIOR = 3  # curvature that no row gave, so that a rare class's offset stays small
FEWEST_HELD_OUT = 16  # rows; with fewer, leaving one out mostly teaches a twin the opposite

Folds = list[tuple[Array, Floats]]


def train(source: "Source") -> Model:
    """Train a new model, and calibrate it if it has probabilities."""
    model = source.learn(calibrates_online=False, n_passes=1)
    is_classifier = isinstance(model.encoder, LabelEncoder)
    is_calibrated = model.settings.get("probability")
    if is_classifier and not calibration.has_choice(model):
        if is_calibrated:
            calibration.reset(model)
        return model
    rng = calibration.generator_for(source)
    sample = source.sample(model, rng)
    shuffled = rng.permutation(len(sample.truth))
    n_passes, folds = _best_passes(source, model, sample, shuffled)
    if n_passes > 1:
        model = source.learn(calibrates_online=False, n_passes=n_passes - 1)
    model.counters.converged = n_passes < source.max_passes
    if is_calibrated:
        scores = calibration.by_output(source.scores(model), model, model)
        platt = _scaling(*_held_out(folds, sample)) if folds else _cautious(scores, sample)
        calibration.attach(model, platt, sample, scores, shuffled, source.n_rows)
    return model


def _best_passes(
    source: "Source", model: Model, sample: Sample, shuffled: Array
) -> tuple[int, Folds]:
    """How many passes to make, and each fold's rows and its twin's scores after so many."""
    held_out = calibration.folds_of(sample, shuffled, sample.enough_rows // calibration.N_FOLDS)
    if not (held_out and _can_judge(sample.truth[np.concatenate(held_out)])):
        return source.max_passes, []
    twins = [source.without(rows) for rows in held_out]
    best, least, best_folds = 0, np.inf, Folds()
    for n_passes in range(1, source.max_passes + 1):
        folds = Folds()
        for rows, twin in zip(held_out, twins, strict=True):
            trained = twin.learn(calibrates_online=False, n_passes=1)
            folds.append((rows, calibration.by_output(source.scores(trained), trained, model)))
        loss = _loss(*_held_out(folds, sample))
        if loss < least * (1 - TOLERANCE) or not best:
            best, least, best_folds = n_passes, loss, folds
        elif n_passes >= best + PATIENCE:
            break
    return best, best_folds


def _can_judge(truth: Array) -> bool:
    """Whether held-out rows are enough, and are not all of one class."""
    is_one_class = truth.dtype == bool and (truth == truth[0]).all()
    return len(truth) >= FEWEST_HELD_OUT and not is_one_class


def _held_out(folds: Folds, sample: Sample) -> tuple[Floats, Sample]:
    part = sample.normalized().part(np.concatenate([rows for rows, _ in folds]))
    return np.concatenate([scores[rows] for rows, scores in folds]), part


def _scaling(scores: Floats, sample: Sample) -> Platt:
    """The scores are nearly logits already, so each offset moves only as far as the rows prove."""
    platt = calibration.fit_platt(scores, sample)
    loss = calibration.LogLoss.at(platt, *calibration.tempered(scores, sample))
    # This offset would turn the scores about the point where the classes are hardest to tell apart.
    # Among many outputs, a rare one has too few rows to place that point.
    neutral = (1 - platt.slope) * loss.centres if scores.shape[1] == 1 else 0
    trust = loss.offset_curvatures / (loss.offset_curvatures + OFFSET_PRIOR)
    return Platt(platt.slope, neutral + trust * (platt.offsets - neutral))


def _cautious(scores: Floats, sample: Sample) -> Platt:
    """Scaling fitted to memorised rows is overconfident, and the more so the fewer they are."""
    platt = calibration.fit_platt(scores, sample.normalized())
    trust = len(scores) / (len(scores) + FEWEST_HELD_OUT)
    return Platt(trust * platt.slope, trust * platt.offsets)


def _loss(scores: Floats, sample: Sample) -> float:
    """The log loss once calibrated, or the absolute error, which no outlier can swamp."""
    if sample.truth.dtype != bool:
        errors = np.abs(scores - sample.truth)[:, 0]
        return float(sample.weights @ np.minimum(errors, np.quantile(errors, 0.95)))
    platt = calibration.fit_platt(scores, sample)
    return calibration.LogLoss.at(platt, *calibration.tempered(scores, sample)).loss
