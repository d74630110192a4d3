"""Platt scaling for a model that has made several passes over its rows.

Scaling fitted to the training rows' scores corrects this model's own biases, but is overconfident,
since the model has seen those rows. Cross-validation measures by how much, and corrects it.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, Protocol, cast

import numpy as np

from winnowkit._core import (
    CALIBRATION_MEMORY,
    OUTLYING_SCORE,
    Calibrator,
    LabelEncoder,
    Model,
    SingleLabel,
    TrainingSet,
)
from winnowkit._learner import Estimator
from winnowkit._utils.types import Array, Floats, State
from winnowkit.base import parameters

N_FOLDS = 5
ENOUGH_ROWS = 10_000  # for Platt scaling; on large data fewer folds give as many
ENOUGH_OF_A_CLASS = 500  # rows; a rarer class calls for more than ENOUGH_ROWS
MOST_FITTED_SCORES = 2**20  # but for no more than this
MOST_SCORES = 2**22  # of a sample from data that is not in memory
FEWEST_ROWS = 300  # of such a sample, however many classes there are
MOST_STEPS = 100
MOST_OUTLIERS = 0.02  # of the rows


class Platt(NamedTuple):
    slope: float
    offsets: Floats

    def __call__(self, scores: Floats) -> Floats:
        return self.slope * scores + self.offsets


class Sample(NamedTuple):
    """Some rows' labels and weights. Like scores, `truth` has a column for each output.

    It holds flags, or else probabilities that are to be matched.
    """

    truth: Array
    weights: Floats
    exclusive: bool

    @property
    def softmax(self) -> bool:
        return self.exclusive and self.truth.shape[1] > 1

    @property
    def mean_weight(self) -> float:
        return float(np.minimum(self.weights, 1e100).mean())

    @property
    def enough_rows(self) -> int:
        """How many of the rows Platt scaling needs, if they are drawn at random."""
        n_rows, n_outputs = self.truth.shape
        if n_rows <= ENOUGH_ROWS or self.truth.dtype != bool:
            return ENOUGH_ROWS
        counts = self.truth.sum(axis=0)
        counts = np.append(counts, n_rows - counts)
        wanted = ENOUGH_OF_A_CLASS * n_rows / counts[counts > 0].min()
        return max(ENOUGH_ROWS, int(min(wanted, MOST_FITTED_SCORES / n_outputs)))

    def normalized(self) -> "Sample":
        return self._replace(weights=np.minimum(self.weights, 1e100) / self.mean_weight)

    def part(self, rows: Array) -> "Sample":
        return Sample(self.truth[rows], self.weights[rows], self.exclusive)


class Data(Protocol):
    """The rows that `learner` is trained on, wherever they are kept."""

    n_rows: int

    @property
    def learner(self) -> Estimator: ...

    def sample(self, model: Model, rng: "np.random.Generator") -> Sample:
        """Choose the rows that the methods below refer to: all, or `sample_size` of them."""

    def scores(self, model: Model) -> Floats:
        """The model's `decision_function` for the sample."""

    def fit_without(self, rows: Array, start: Model | None) -> Model:
        """An uncalibrated model, new or a copy of `start`, trained on all but these sample rows."""


def calibrate(model: Model, data: Data) -> None:
    """Give a new model a calibrator."""
    rng = generator_for(data) if has_choice(model) else None
    if rng is None or len((sample := data.sample(model, rng)).truth) == 0:
        reset(model)
        return
    scores = by_output(data.scores(model), model, model)
    shuffled = rng.permutation(len(scores))
    folds = scored_folds(model, data, sample, shuffled, None)
    platt = cross_validated(sample, scores, folds, shuffled)
    attach(model, platt, sample, scores, shuffled, data.n_rows)


def reset(model: Model) -> None:
    """Give the model a calibrator that has seen no row."""
    _attach(model, Calibrator.fitted(1.0, np.zeros(model.encoder.n_outputs)))


def has_choice(model: Model) -> bool:
    """Whether there are two classes to choose between, or a label to give or withhold."""
    return len(classes_of(model)) > is_exclusive(model)


def generator_for(data: Data) -> "np.random.Generator":
    return parameters.generator(getattr(data.learner, "random_state", None) or 0)


def sample_size(model: Model) -> int:
    """Enough rows for one fold to do, unless their scores would take too much memory."""
    fitting = max(MOST_SCORES // model.encoder.n_outputs, FEWEST_ROWS)
    return min((N_FOLDS + 1) * ENOUGH_ROWS, fitting)


def labelled_rows(model: Model, training_set: TrainingSet, y: Any = None) -> tuple[Array, Sample]:
    """The rows that have weight, and their labels. `y` is needed unless `fit` sorted the labels."""
    rows, targets, weights = training_set.labelled_rows()
    if not isinstance(model.encoder, LabelEncoder):
        return rows, Sample(targets[:, None], weights, True)
    if targets.ndim == 2:
        return rows, Sample(targets[:, model.encoder.output_order], weights, False)
    classes = classes_of(model)
    if y is not None:
        ranks = {label: rank for rank, label in enumerate(classes.tolist())}
        targets = np.array([ranks[y[row]] for row in rows.tolist()], int)
    truth = targets[:, None] == np.arange(len(classes))
    return rows, Sample(truth[:, -model.encoder.n_outputs :], weights, True)


def joined(parts: list[Sample]) -> Sample:
    truths, weights, exclusive = zip(*parts, strict=True)
    return Sample(np.concatenate(truths), np.concatenate(weights), exclusive[0])


def is_exclusive(model: Model) -> bool:
    return isinstance(model.encoder, SingleLabel)


def classes_of(model: Model) -> Array:
    return cast(LabelEncoder, model.encoder).classes


def by_output(scores: Floats, scorer: Model, model: Model) -> Floats:
    """The scores of `scorer`, with a column for each output of `model`, sorted by class."""
    if scores.ndim == 1:  # for two classes, which have one output or two
        if model.encoder.n_outputs == 1:
            return scores[:, None]
        scores = np.outer(scores, [-0.5, 0.5])
    by_class = np.zeros((len(scores), len(classes_of(model))))
    by_class[:, np.searchsorted(classes_of(model), classes_of(scorer))] = scores
    return by_class[:, -model.encoder.n_outputs :]


def scored_folds(
    model: Model, data: Data, sample: Sample, shuffled: Array, start: Model | None
) -> Iterator[tuple[Array, Floats]]:
    """Each fold's rows, and the whole sample's scores from a model trained without them."""
    for fold in folds_of(sample, shuffled, sample.enough_rows):
        twin = data.fit_without(fold, start)
        yield fold, by_output(data.scores(twin), twin, model)


def cross_validated(
    sample: Sample, scores: Floats, folds: Iterable[tuple[Array, Floats]], shuffled: Array
) -> Platt:
    """Fit to the training scores, and correct by how the same does on each fold's held-out rows."""
    sample, enough = sample.normalized(), sample.enough_rows

    def fit_to(rows: Array, all_scores: Floats) -> Platt:
        return fit_platt(all_scores[rows[:enough]], sample.part(rows[:enough]))

    platt, held_out, logits = fit_to(shuffled, scores), [], []
    for fold, fold_scores in folds:
        held_out.append(fold)
        logits.append(fit_to(shuffled[~np.isin(shuffled, fold)], fold_scores)(fold_scores[fold]))
    if not held_out:
        return platt
    correction = fit_platt(
        np.concatenate(logits), sample.part(np.concatenate(held_out)), least_size=1
    )
    return Platt(correction.slope * platt.slope, correction(platt.offsets))


def attach(
    model: Model, platt: Platt, sample: Sample, scores: Floats, shuffled: Array, n_rows: int
) -> None:
    """Give the model this scaling, from which online calibration goes on as if after `n_rows`."""
    rows, outputs = shuffled[:CALIBRATION_MEMORY], np.argsort(model.encoder.output_order)
    scores, part = tempered(scores[rows], sample.normalized().part(rows))
    loss = LogLoss.at(platt, scores, part)
    state = Calibrator.fitted(
        platt.slope,
        platt.offsets[outputs],
        n_examples=n_rows,
        curvatures=loss.offset_curvatures[outputs] / len(rows),
        centres=loss.centres[outputs],
        slope_curvature=loss.curvature / len(rows),
        mean_weight=sample.mean_weight,
        mean_square=_size(scores, part) ** 2,
        log_loss=loss.loss / (len(rows) if sample.exclusive else scores.size),
    )
    _attach(model, state)


def _attach(model: Model, state: State) -> None:
    calibrator = Calibrator(is_exclusive(model), model.rule.gives_logits)
    calibrator.restore(state, model.encoder.n_outputs)
    model.calibrator = calibrator


def detach(model: Model) -> tuple[Platt, int]:
    """Take the model's calibrator away. Return its scaling, and how many rows that rests on."""
    calibrator = cast(Calibrator, model.calibrator)
    model.calibrator = None
    return Platt(*calibrator.platt(model.encoder.output_order)), int(calibrator.n_examples)


def folds_of(sample: Sample, shuffled: Array, enough: int) -> list[Array]:
    """Stratified folds with `enough` rows in all, none of which takes a class's only example."""
    first_label = np.where(sample.truth.any(axis=1), 1 + sample.truth.argmax(axis=1), 0)
    by_class = shuffled[np.argsort(first_label[shuffled], kind="stable")]
    spare = by_class[np.bincount(first_label)[first_label[by_class]] > 1]
    folds = [spare[start::N_FOLDS] for start in range(min(N_FOLDS, len(spare)))]
    return folds[: 1 + enough // len(folds[0])] if folds else []


def tempered(scores: Floats, sample: Sample) -> tuple[Floats, Sample]:
    """Scores that can be squared, centred for a softmax, and less weight for outliers among them.

    The weights are those of a stream, but from a mean square that is winsorised by rank.
    """
    scores = np.clip(scores, -1e100, 1e100)
    if sample.softmax:
        scores -= scores.mean(axis=1, keepdims=True)
    squares = (scores**2).mean(axis=1)
    ranked = np.sort(squares[squares > 1e-200])
    if len(ranked) == 0:
        return scores, sample
    highest = ranked[max(int(len(ranked) * (1 - MOST_OUTLIERS)) - 2, len(ranked) // 2)]
    bound = OUTLYING_SCORE**2 * np.minimum(ranked, highest).mean()
    weights = sample.weights * (bound / np.maximum(squares, bound))
    # So far out a row has no weight to speak of, and its logit could overflow.
    farthest = 1e20 * np.sqrt(bound)
    return np.clip(scores, -farthest, farthest), sample._replace(weights=weights)


def mean_row(scores: Floats, sample: Sample) -> Floats:
    total = max(sample.weights.sum(), 1e-300)
    return cast(Floats, (sample.weights[:, None] / total * scores).sum(axis=0))


def _size(scores: Floats, sample: Sample) -> float:
    return float(np.sqrt(mean_row(scores**2, sample).mean()))


def log_totals(logits: Floats, sample: Sample) -> Floats:
    """What to subtract from logits to get log probabilities."""
    if not sample.softmax:
        return np.logaddexp(0, logits)
    highest = logits.max(axis=1, keepdims=True)
    return cast(Floats, highest + np.log(np.exp(logits - highest).sum(axis=1, keepdims=True)))


class LogLoss(NamedTuple):
    """The log loss under Platt scaling, with its first and second derivatives.

    Those by the slope are for turning it about `centres`, where it barely affects the offsets.
    """

    loss: float
    gradient: float
    curvature: float
    offset_gradients: Floats
    offset_curvatures: Floats
    centres: Floats

    @classmethod
    def at(cls, platt: Platt, scores: Floats, sample: Sample) -> "LogLoss":
        # As in Platt's method, the targets admit that a finite sample proves no certainty.
        smoothing = 2 / (len(scores) + 2) if sample.truth.dtype == bool else 0
        n_choices = scores.shape[1] if sample.softmax else 2
        targets = sample.truth * (1 - smoothing) + smoothing / n_choices
        logits, weights = platt(scores), sample.weights[:, None]
        totals = log_totals(logits, sample)
        probabilities = np.exp(logits - totals)
        residuals = weights * (probabilities - targets)
        hessians = weights * probabilities * (1 - probabilities)
        offset_curvatures = hessians.sum(axis=0)
        centres = (hessians * scores).sum(axis=0) / (offset_curvatures + 1e-9)
        gaps = scores - centres
        if sample.softmax:
            gaps -= (probabilities * gaps).sum(axis=1, keepdims=True)
        return cls(
            float((weights * totals).sum() - (weights * targets * logits).sum()),
            float((residuals * gaps).sum()),
            float(((weights * probabilities if sample.softmax else hessians) * gaps**2).sum()),
            residuals.sum(axis=0),
            offset_curvatures,
            centres,
        )


def fit_platt(scores: Floats, sample: Sample, least_size: float = 0) -> Platt:
    """Newton's method, one parameter at a time: centred scores keep them nearly independent."""
    scores, sample = tempered(scores, sample)
    centres, whole_size = mean_row(scores, sample), _size(scores, sample)
    size = max(_size(scores - centres, sample), least_size)
    if size <= max(1e-6 * whole_size, 1e-100):  # equal scores give no reason for confidence
        size = 1e3 * max(whole_size, 1)
    standard = (scores - centres) / size
    platt = Platt(1.0, np.zeros(len(centres)))
    here = LogLoss.at(platt, standard, sample)
    for _ in range(MOST_STEPS):
        step = here.gradient / (here.curvature + 1e-9)
        offset_steps = here.offset_gradients / (here.offset_curvatures + 1e-9)
        if sample.softmax:  # each offset's step is also one for the others
            offset_steps *= 1 - 1 / len(centres)
        for share in 0.5 ** np.arange(30):
            slope = max(platt.slope - share * step, 1e-3)
            turn = (slope - platt.slope) * here.centres
            trial = Platt(slope, platt.offsets - share * offset_steps - turn)
            there = LogLoss.at(trial, standard, sample)
            if there.loss <= here.loss:
                break
        if not there.loss < here.loss * (1 - 1e-5):
            break
        platt, here = trial, there
    return Platt(float(platt.slope / size), platt.offsets - platt.slope / size * centres)
