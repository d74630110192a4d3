"""Training by passes over a batch, and by streams."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from itertools import pairwise
from typing import Any, ClassVar, Self, TypeVar, cast

import numpy as np

from winnowkit._core import (
    LabelEncoder,
    Model,
    StateLease,
    Trainer,
    TrainingSet,
    features_in_use,
    pruned_state,
)
from winnowkit._learner import Estimator
from winnowkit._utils.imports import import_late
from winnowkit._utils.progress import ProgressBar
from winnowkit._utils.types import (
    Array,
    Classes,
    Example,
    Examples,
    Floats,
    RandomState,
    State,
    Targets,
    Weights,
)
from winnowkit.base import calibration, epochs, parameters
from winnowkit.base.classifier import Classifier, check_fit_class_weight, check_stream_class_weight
from winnowkit.base.frames import Frame
from winnowkit.base.inputs import as_table, as_weights, count_rows, sliceable
from winnowkit.limits import compiled

Fitted = TypeVar("Fitted", bound=Estimator)


def fit(
    estimator: Fitted, X: Examples, y: Targets, sample_weight: Weights, **options: Any
) -> Fitted:
    """Train a new model, and only then replace the estimator's old one."""
    model = epochs.train(_opened(estimator, _checked(estimator, X), y, sample_weight, options))
    release_names(estimator, model)
    estimator._start_over_with(model)
    return estimator


def _checked(estimator: Estimator, X: Examples) -> Any:
    table = as_table(X)
    if isinstance(table, Frame | list | tuple):
        inference = import_late("winnowkit.base.inference")
        inference.refuse_numbers_as_categories(table, estimator.features)
    return table


def _opened(
    estimator: Estimator, X: Examples, y: Targets, sample_weight: Weights, options: dict[str, Any]
) -> "_InMemory":
    table, y = as_table(X), estimator._as_targets(y, None)
    n_rows = count_rows(table)
    if n_rows == 0:
        raise ValueError("X has 0 samples, but fit needs at least one")
    weights = as_weights(sample_weight, n_rows)
    model = estimator._new_model(y, batch=True)
    training_set = TrainingSet(model, table, y, n_rows, weights, for_fit=True)
    if training_set.n_rows == 0:
        raise ValueError("every sample weight or class weight is zero: there is nothing to fit")
    training_set.open_for_fit(model.settings.get("class_weight") == "balanced")
    check_fit_class_weight(model.settings.get("class_weight"), model.encoder, y)
    return _InMemory(estimator, model, training_set, table, y, weights, options)


def release_names(estimator: Estimator, model: Model) -> None:
    """Keep the names of a model on a budget within bounds. The caller holds `writer_lock`."""
    if model.has_spare_names():
        with StateLease(model) as state:
            state = pruned_state(model, state, features_in_use(model, state))
            model.become(estimator._restored_model(state))


@dataclass
class _InMemory:
    """The batch that `fit` was given, as an `epochs.Source`. Its sample is all its rows."""

    learner: Estimator
    model: Model
    training_set: TrainingSet
    table: Any
    y: Any
    weights: Floats | None
    options: dict[str, Any]
    is_stream = False

    def __post_init__(self) -> None:
        self.single_pass, self.n_rows = self.learner._sees_each_row_once(), self.training_set.n_rows
        self.max_passes = getattr(self.learner, "max_iter", 1)

    def learn(self, *, calibrates_online: bool, n_passes: int | None = None) -> Model:
        if not calibrates_online:
            self.model.calibrator = None
        options = self.options if n_passes is None else {"n_passes": n_passes}
        self.learner._train(self.model, self.training_set, self.table, **options)
        return self.model

    def sample(self, model: Model, rng: "np.random.Generator") -> calibration.Sample:
        self.rows, sample = calibration.labelled_rows(model, self.training_set)
        return sample

    def scores(self, model: Model) -> Floats:
        return cast(Floats, self.learner._score(model, self.table)[self.rows])

    def without(self, rows: Array) -> "_InMemory":
        # Rows are left out by weight, which works for every form of input.
        weights = np.zeros(count_rows(self.table))
        kept = np.delete(self.rows, rows)
        weights[kept] = 1 if self.weights is None else self.weights[kept]
        twin = self.learner._uncalibrated()
        if isinstance(self.model.encoder, LabelEncoder):
            twin.set_params(class_weight=self.model.encoder.class_weight)
        return _opened(twin, self.table, self.y, weights, self.options)

    def fit_without(self, rows: Array, start: Model | None) -> Model:
        return self.without(rows).learn(calibrates_online=False)


class IterativeEstimator(Estimator):
    """A learner whose `fit` makes passes over the examples."""

    _: KW_ONLY
    max_iter: int = 10
    shuffle: bool = True
    random_state: RandomState = 0

    def fit(self, X: Examples, y: Targets, sample_weight: Weights = None) -> Self:
        """Forget everything, and learn from a batch in up to `max_iter` passes.

        It stops early after a pass with no update or, for an adaptive learner, when the loss on
        held-out rows stops falling; `converged_` says whether it did. Until it returns, and if it
        fails, the learner keeps the model that it had.

        Parameters
        ----------
        X : 2-D array, sparse matrix, frame, or list of examples
        y : one target for each example, or an indicator matrix
        sample_weight : array of shape (n_examples,), optional
            Multiplies each example's step. 0 skips the example.
        """
        return fit(self, X, y, sample_weight)

    def _train(
        self, model: Model, training_set: TrainingSet, X: Examples, n_passes: int | None = None
    ) -> None:
        trainer, counters = Trainer(training_set, self._shuffle_seed()), model.counters

        def run_pass(number: int, report: epochs.Report | None) -> int:
            before, done = model.n_changes, counters.n_passes + number
            if report is None:
                trainer.run_pass()
            else:
                trainer.run_pass(lambda: report(counters.n_seen / training_set.n_rows - done))
            return model.n_changes - before

        def status(n_passes: int) -> str:
            return f"{counters.n_seen:,} examples, {counters.n_updates:,} updates"

        with ProgressBar(type(self).__name__, self.verbose) as bar:
            made, converged = epochs.run_passes(run_pass, status, n_passes or self.max_iter, bar)
        counters.n_passes, counters.converged = counters.n_passes + made, converged
        model.rule.finish_fit()

    def _sees_each_row_once(self) -> bool:
        return self.max_iter == 1

    def _shuffle_seed(self) -> int | None:
        return parameters.seed(self.random_state) if self.shuffle else None

    @property
    def n_iter_(self) -> int:
        """The number of passes that `fit` made; 1 for a model that has only seen a stream."""
        return max(self._trained.counters.n_passes, 1)

    @property
    def converged_(self) -> bool:
        """Whether `fit` stopped early, after a pass with no update or no gain on held-out rows."""
        return self._trained.counters.converged

    @property
    def recent_error_(self) -> float:
        """The error on about the last 1,000 examples, each predicted just before it was learned.

        It is the error rate of a classifier, the mean absolute error of a regressor, and the alarm
        rate of a novelty detector. It is cheap to read.
        """
        return self._trained.recent_error

    @property
    def recent_log_loss_(self) -> float:
        """The log loss on those same examples. Only a classifier with probabilities has it.

        With many labels it is the mean over them. It is cheap to read.
        """
        if (calibrator := self._trained.calibrator) is None:
            raise AttributeError("only a classifier with probability=True has a log loss")
        return calibrator.recent_log_loss

    @property
    def n_mistakes_(self) -> int:
        """The examples that a classifier predicted wrongly just before it learned them."""
        if not isinstance(self, Classifier):
            raise AttributeError("only a classifier counts mistakes")
        return self._trained.counters.n_mistakes

    @property
    def n_updates_(self) -> int:
        """The number of examples that changed the model."""
        return self._trained.counters.n_updates


class OnlineEstimator(IterativeEstimator):
    """A learner that can also go on learning, from batches or one example at a time."""

    _fixed_once_trained: ClassVar[tuple[str, ...]] = ()

    learn_one = Estimator._learn_one

    def partial_fit(
        self, X: Examples, y: Targets, classes: Classes = None, sample_weight: Weights = None
    ) -> Self:
        """Learn from each example in order, exactly as `learn_one` would.

        If any row is bad, none is learned.

        Parameters
        ----------
        X : 2-D array, sparse matrix, frame, or list of examples
        y : one target for each example, or an indicator matrix
        classes : collection of labels, optional
            All the labels there will ever be. Without it, labels are added as they appear.
        sample_weight : array of shape (n_examples,), optional
            Multiplies each example's step. 0 skips the example.
        """
        table, y = as_table(X), self._as_targets(y, self._model, classes)
        n_rows = count_rows(table)
        weights = as_weights(sample_weight, n_rows)
        if classes is not None and not isinstance(self, Classifier):
            raise ValueError(f"{type(self).__name__} has no classes")

        def learn(model: Model) -> None:
            with model.writer_lock:
                if classes is not None:
                    closed = cast(LabelEncoder, model.encoder).closed_on(classes)
                    check_stream_class_weight(model.settings["class_weight"], closed)
                whole = TrainingSet(model, table, y, n_rows, weights, classes)
                if not (stops := whole.release_points()):
                    Trainer(whole).learn_once()
                    return
                wholes = sliceable(table), sliceable(y), weights
                for start, stop in pairwise(sorted({0, *stops, n_rows})):
                    rows, answers, amounts = (w if w is None else w[start:stop] for w in wholes)
                    part = TrainingSet(model, rows, answers, stop - start, amounts, classes)
                    Trainer(part).learn_once(start)
                    if stop <= stops[-1]:
                        release_names(self, model)

        self._learn(learn, y, batch=True, classes=classes)
        return self

    def _set_up_and_learn_one(self, x: Example, y: Any, weight: float) -> None:
        def learn(model: Model) -> None:
            if model.learn_one(x, y, weight):
                self._release_names(model)

        self._learn(learn, y, batch=False)

    def _release_names(self, model: Model) -> None:
        with model.writer_lock:
            release_names(self, model)

    def _learn(
        self, learn: Callable[[Model], None], y: Any, *, batch: bool, classes: Classes = None
    ) -> None:
        model = self._model
        if model is None or self._n_changes != self._n_changes_followed:
            with self._setup_lock:
                model = self._model
                if model is None:
                    self._learn_first(learn, y, batch, classes)
                    return
                n_changes = self._n_changes
                self._follow_parameters(model)
                self._n_changes_followed = n_changes
        learn(model)

    def _learn_first(
        self, learn: Callable[[Model], None], y: Any, batch: bool, classes: Classes
    ) -> None:
        model = self._new_model(y, batch=batch, classes=classes)
        self._check_can_stream(model.settings)
        try:
            learn(model)
        finally:
            if model.counters.n_seen:
                check_stream_class_weight(model.settings.get("class_weight"), model.encoder)
                self._model = model

    def _follow_parameters(self, model: Model) -> None:
        settings = self._checked_settings()
        self._check_can_stream(settings)
        if settings == model.settings:
            return
        for name in ("classes", "features", "probability", *self._fixed_once_trained):
            if settings.get(name) != model.settings.get(name):
                raise ValueError(
                    f"{name} was {model.settings[name]!r:.200} when this model was trained, "
                    "and cannot change in mid-stream: set it back, or call fit"
                )
        class_weight = _new_class_weight(settings, model.settings)
        check_stream_class_weight(class_weight, model.encoder)
        model.reconfigure(self._make_rule(), class_weight, settings, compiled(settings["limits"]))

    def _check_can_stream(self, settings: State) -> None:
        pass


def _new_class_weight(settings: State, trained: State) -> dict[Any, float] | None:
    """The fixed class weights to change to, or None to keep the model's."""
    class_weight = settings.get("class_weight")
    if class_weight == trained.get("class_weight"):
        return None
    return class_weight if isinstance(class_weight, dict) else {}
