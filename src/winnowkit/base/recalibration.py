"""Platt scaling for a model whose training was resumed.

The new rows may be few, and the model may have memorised them in its earlier training, so they
cannot decide alone. The result is a weighted mean of two scalings: the old one, carried over to
the new scores, and one from the new rows.
"""

import numpy as np

from winnowkit._core import CALIBRATION_MEMORY, Model
from winnowkit._utils.types import Array, Floats
from winnowkit.base import calibration
from winnowkit.base.calibration import ENOUGH_ROWS, Data, LogLoss, Platt, Sample, by_output

PRIOR_ROWS = 10  # the weight of the assumption that training left the scores as they were
STEEPER = 1.1  # memorised rows ask for a slope that is steeper than the old one by this factor
FLATTER = 0.6  # and new rows for one this much flatter, if the old one was overconfident
REFUTED = 3  # standard errors, past which the old scaling is dropped
FLAT = 0.01  # the usual distance of logits from their median, under a scaling that says nothing
ROWS_TO_REFUTE = 200  # among fewer, one wrong label could do it


def recalibrate(model: Model, previous: Model, data: Data) -> None:
    """Calibrate `model`, which `previous` became. It has a calibrator if it calibrated online."""
    is_online, old_calibrator = model.calibrator is not None, previous.calibrator
    old, n_old = calibration.detach(previous)
    if n_old == 0 or not calibration.has_choice(previous):
        if not is_online:
            calibration.calibrate(model, data)
        return
    rng = calibration.generator_for(data)
    sample = data.sample(model, rng)
    if len(sample.truth) == 0:  # every row had weight zero, so nothing has changed
        model.calibrator = model.calibrator or old_calibrator
        return

    old, known = _aligned(old, previous, model)
    logits = old(by_output(data.scores(previous), previous, model))
    shuffled = rng.permutation(len(logits))
    rows = shuffled[:ENOUGH_ROWS]
    # Wrongly taking rows for memorised costs little. But online calibration then departs from
    # `partial_fit`'s, so it needs more evidence.
    surprise = _surprise(logits[rows], sample.part(rows), known, n_old)
    is_seen = surprise > (2 if is_online else 1)
    if is_online and not is_seen:
        return
    # An outlier may have flattened the old scaling. If there is truly no signal, folds find none.
    is_flat = not is_online and np.abs(logits - np.median(logits, axis=0)).mean() < FLAT
    if len(rows) >= ROWS_TO_REFUTE and (is_flat or surprise < -REFUTED):
        n_rows, share = data.n_rows, 1.0
    elif is_seen:  # only the rows that it cannot have seen count
        n_rows = max(n_old, data.n_rows)
        share = 1 - n_old / n_rows
    else:  # the old scaling fades, as it does in a stream
        n_rows = n_old + data.n_rows
        share = data.n_rows / (data.n_rows + min(n_old, CALIBRATION_MEMORY))

    new = calibration.detach(model)[0] if is_online else old
    scores, folds = by_output(data.scores(model), model, model), []
    if not is_online and (share > 0 or not known.all()):
        # Rows that the old model has memorised can be held out only from a new one.
        start = None if is_seen else previous
        folds = list(calibration.scored_folds(model, data, sample, shuffled, start))
        new = calibration.cross_validated(sample, scores, folds, shuffled)
    # Rows that both models have seen compare them fairly. Others need the folds.
    matched = _matching(logits, known, sample, scores, [] if is_seen else folds, shuffled)
    platt = _mean(_mean(old, matched, len(scores) / (len(scores) + PRIOR_ROWS)), new, share)
    if not sample.exclusive:  # only the new rows say how common a new label is
        means = calibration.mean_row(*calibration.tempered(scores, sample.normalized()))
        offsets = new.offsets + (new.slope - platt.slope) * means
        platt = Platt(platt.slope, np.where(known, platt.offsets, offsets))
    calibration.attach(model, platt, sample, scores, shuffled, n_rows)


def _matching(
    logits: Floats,
    known: Array,
    sample: Sample,
    scores: Floats,
    folds: list[tuple[Array, Floats]],
    shuffled: Array,
) -> Platt:
    """The scaling under which the new scores best give the old probabilities. It uses no label."""
    if not known.all():
        logits, scores = logits[:, known], scores[:, known]
        folds = [(fold, fold_scores[:, known]) for fold, fold_scores in folds]
    soft = sample._replace(truth=np.exp(logits - calibration.log_totals(logits, sample)))
    platt = calibration.cross_validated(soft, scores, folds, shuffled)
    return _extended(platt, known)


def _extended(platt: Platt, known: Array) -> Platt:
    """Add offsets for the new classes, which are taken to be like a typical old one."""
    offsets = np.full(len(known), np.median(platt.offsets))
    offsets[known] = platt.offsets
    return Platt(platt.slope, offsets)


def _aligned(old: Platt, previous: Model, model: Model) -> tuple[Platt, Array]:
    """The old scaling for the new model's outputs, and which of those the old model had."""
    is_shared = len(old.offsets) == 1 and calibration.is_exclusive(previous)
    [offsets] = by_output(old.offsets if is_shared else old.offsets[None], previous, model)
    [known] = by_output(np.ones((1, len(calibration.classes_of(previous)))), previous, model)
    return _extended(Platt(old.slope, offsets[known > 0]), known > 0), known > 0


def _surprise(logits: Floats, sample: Sample, known: Array, n_old: int) -> float:
    """By how many standard errors the old model beats its own probabilities on these rows.

    It is 0 unless they ask for a clearly steeper slope, or a far flatter one.
    """
    rows = np.flatnonzero(~sample.truth[:, ~known].any(axis=1))  # it saw none of a new class
    if len(rows) == 0:
        return 0
    sample = sample._replace(truth=sample.truth[:, known]).part(rows).normalized()
    logits = logits[np.ix_(rows, known)]
    if FLATTER < calibration.fit_platt(logits, sample, least_size=1).slope < STEEPER:
        return 0
    identity = Platt(1.0, np.zeros(known.sum()))
    loss = LogLoss.at(identity, *calibration.tempered(logits, sample))
    # The old scaling has a sampling error too.
    variance = loss.curvature * (1 + len(rows) / min(n_old, ENOUGH_ROWS))
    return float(-loss.gradient / np.sqrt(variance + 1e-9))


def _mean(first: Platt, second: Platt, share: float) -> Platt:
    """Their weighted mean, in which the second has this share."""
    slope = (1 - share) * first.slope + share * second.slope
    return Platt(slope, (1 - share) * first.offsets + share * second.offsets)
