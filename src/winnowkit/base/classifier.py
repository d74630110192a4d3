"""What every classifier has: labels, class weights, scores and accuracy."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from dataclasses import KW_ONLY
from typing import Any, ClassVar, cast

import numpy as np

from winnowkit._core import (
    LabelEncoder,
    Model,
    MultiLabel,
    ReadLease,
    SingleLabel,
    StateLease,
    TargetEncoder,
    UpdateRule,
    form_of,
    state_with_classes,
)
from winnowkit._learner import Estimator
from winnowkit._utils.imports import require
from winnowkit._utils.types import (
    Array,
    Classes,
    ClassWeight,
    Examples,
    Floats,
    State,
    Targets,
    Weights,
)
from winnowkit.base import parameters
from winnowkit.base.inputs import as_table, as_targets, as_weights, is_sparse

MULTI_LABEL_FORMS = ("sets", "indicator", "sparse")


class _if_calibrated:
    """A method that `hasattr` finds only on a classifier that has probabilities."""

    def __init__(self, function: Callable[[Any, Examples], Floats]) -> None:
        self._function = function

    def __get__(self, learner: Any, owner: type | None = None) -> Callable[[Examples], Floats]:
        if learner is not None:
            model = learner._model
            if not learner.probability or (model is not None and model.calibrator is None):
                name = self._function.__name__
                raise AttributeError(f"{name} needs a classifier trained with probability=True")
        return cast(Any, self._function).__get__(learner, owner)  # type: ignore[no-any-return]


class Classifier(Estimator):
    _: KW_ONLY
    classes: Classes = None
    class_weight: ClassWeight = None
    probability: bool = False

    _multi_label: ClassVar[bool] = True
    _largest_class_weight: ClassVar[float] = np.inf
    """If a class weight is larger, all are scaled down together."""
    _needs_boolean_features: ClassVar[bool] = False

    @property
    def classes_(self) -> Array:
        """The labels, sorted."""
        return cast(LabelEncoder, self._trained.encoder).classes

    def decision_function(self, X: Examples) -> Floats:
        """Score each example of a batch.

        With two classes there is one score for each example, above zero for ``classes_[1]``.
        Otherwise there is one for each class, in the order of `classes_`.
        """
        return cast(Floats, self._score(self._trained, X))

    @_if_calibrated
    def predict_proba(self, X: Examples) -> Floats:
        """Each class's probability, in the order of `classes_`.

        Only a classifier with ``probability=True`` has it. `predict` always agrees with it.
        """
        with ReadLease(self._trained) as predictor:
            return predictor.probabilities(as_table(X), self._n_threads())

    @_if_calibrated
    def predict_log_proba(self, X: Examples) -> Floats:
        """The logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    @property
    def calibration_(self) -> tuple[float, Floats]:
        """(slope, offsets): a score is the slope times the raw score, plus its output's offset."""
        with ReadLease(self._trained) as predictor:
            if predictor.calibrator is None:
                raise AttributeError("only a classifier with probability=True is calibrated")
            return predictor.calibrator.platt(predictor.encoder.output_order)

    def forget_class(self, label: Any) -> None:
        """Retire a class, and free its memory. The other classes' raw scores stay as they are.

        If its label comes again it is a new class, unless `classes` has closed the set. With two
        classes left, each keeps its own row of weights.
        """
        model = self._trained
        with model.writer_lock:
            codes = cast(LabelEncoder, model.encoder).other_codes(label)
            source, keeps_apart = model, self._keeps_apart(model, len(codes))
            if model.encoder.n_outputs == 1:
                source = self._restored_model(self._copied_state())
                source.separate_outputs()
            with StateLease(source) as state:
                state = state_with_classes(source, state, codes, keeps_apart)
                smaller = self._restored_model(state)
            smaller.rule.refresh()
            model.become(smaller)

    def _keeps_apart(self, model: Model, n_classes: int) -> bool:
        """Whether so many remaining classes keep an output each. It may refuse to leave so few."""
        return True

    def score(self, X: Examples, y: Targets, sample_weight: Weights = None) -> float:
        """The fraction of examples that are predicted exactly right."""
        predicted, y = self.predict(X), self._as_targets(y, self._trained)
        classes = self.classes_
        if isinstance(self._trained.encoder, MultiLabel):
            predicted, y = as_label_sets(predicted, classes), as_label_sets(y, classes)
        # As objects, since an array of strings would give each the room of the longest.
        predicted, y = np.asarray(predicted), np.asarray(y, object if type(y) is list else None)
        if y.shape != predicted.shape or not len(y):
            raise ValueError(f"X has {len(predicted)} rows, and y has shape {y.shape}")
        if isinstance(y[0], str) != isinstance(predicted[0], str):
            raise ValueError(f"y holds labels such as {y[0]!r}, but the classes are {classes}")
        return float(np.average(predicted == y, weights=as_weights(sample_weight, len(y))))

    def _as_targets(self, y: Targets, model: Model | None, classes: Classes = None) -> Any:
        if hasattr(type(y), "columns"):
            known = self.classes if model is None else cast(LabelEncoder, model.encoder).classes
            y = _in_order_of(classes if known is None else known, y)
        multi_label = model is not None and isinstance(model.encoder, MultiLabel)
        return as_targets(y, one_column_is_matrix=multi_label)

    def _make_encoder(
        self, rule: UpdateRule, y: Any, *, batch: bool, classes: Classes = None
    ) -> TargetEncoder:
        form = _form_of_targets(y, batch)
        encoder = self._blank_encoder(form, rule)
        classes = classes if self.classes is None else self.classes
        if form in ("indicator", "sparse"):
            classes = _indicator_classes(classes, np.shape(y)[-1])
        if classes is not None:
            try:
                encoder = encoder.closed_on(classes)
            except ValueError as error:
                raise type(error)(f"classes: {error}") from None
        if self.class_weight is None or isinstance(self.class_weight, str):
            return encoder
        return encoder.weighted(parameters.plain(self.class_weight))

    def _restore_encoder(self, rule: UpdateRule, state: State) -> TargetEncoder:
        return self._blank_encoder(form_of(state), rule).restored(state)

    def _blank_encoder(self, form: str, rule: UpdateRule) -> LabelEncoder:
        if form != "single" and not (self._multi_label and form in MULTI_LABEL_FORMS):
            raise ValueError(f"{type(self).__name__} learns one label for each example")
        encoder = SingleLabel(rule.symmetric) if form == "single" else MultiLabel(form)
        encoder.largest_weight = self._largest_class_weight
        return encoder

    def __sklearn_tags__(self) -> Any:
        tags, utils = super().__sklearn_tags__(), require("sklearn.utils", "sklearn")
        tags.estimator_type = "classifier"
        tags.classifier_tags = utils.ClassifierTags(
            poor_score=self._needs_boolean_features, multi_label=self._multi_label
        )
        return tags


def check_class_weight(class_weight: ClassWeight, labels: Iterable[Any]) -> None:
    """Refuse a weight for a label that is not among all those of the data."""
    if isinstance(class_weight, Mapping):
        known = set(labels)
        for label in class_weight:
            if label not in known:
                raise ValueError(
                    f"class_weight has a weight for {label!r:.60}, which is not one of the labels "
                    f"{sorted(known, key=repr)!r:.200}: remove it, or list it in classes"
                )


def labels_in(y: Any) -> Iterator[Any]:
    """Every label of every row. An indicator matrix has none but its classes."""
    if getattr(y, "ndim", 1) == 1:
        for target in y.tolist() if isinstance(y, np.ndarray) else y:
            if isinstance(target, Set):
                yield from target
            elif not isinstance(target, list | tuple | np.ndarray):
                yield target


def check_fit_class_weight(class_weight: ClassWeight, encoder: TargetEncoder, y: Any) -> None:
    """Check against the classes, and the labels of rows that were skipped for their weight."""
    if isinstance(class_weight, Mapping):
        classes = set(cast(LabelEncoder, encoder).classes.tolist())
        if not class_weight.keys() <= classes:
            check_class_weight(class_weight, classes.union(labels_in(y)))


def check_stream_class_weight(class_weight: ClassWeight, encoder: TargetEncoder) -> None:
    """Check against closed classes. Otherwise any label of the right type may yet arrive."""
    if not isinstance(class_weight, Mapping):
        return
    classes = cast(LabelEncoder, encoder).classes.tolist()
    if classes and not cast(LabelEncoder, encoder).closed:
        are_strings = isinstance(classes[0], str)
        class_weight = {k: w for k, w in class_weight.items() if isinstance(k, str) != are_strings}
    if classes:
        check_class_weight(class_weight, classes)


def _in_order_of(classes: Classes, y: Any) -> Any:
    """Sort an indicator table's columns, if they are named for the classes."""
    names = list(y.column_names if hasattr(type(y), "column_names") else y.columns)
    if classes is None or len(names) != len(classes) or set(names) != set(classes):
        return y
    return np.asarray(y)[:, np.argsort(names)]


def _form_of_targets(y: Any, batch: bool) -> str:
    if is_sparse(y):
        return "sparse"
    first = next(iter(y), None) if batch else y
    if isinstance(first, Set):
        return "sets"
    return "indicator" if isinstance(first, list | tuple | np.ndarray) else "single"


def _indicator_classes(classes: Classes, n_columns: int) -> Classes:
    if classes is None:
        return range(n_columns)
    if len(classes) != n_columns or (
        not isinstance(classes, Set) and [*classes] != sorted(classes)
    ):
        raise ValueError(f"classes must name the {n_columns} columns of y, in sorted order")
    return classes


def as_label_sets(y: Any, classes: Array) -> list[Any]:
    if not is_sparse(y) and np.ndim(y) == 1:
        return list(y)
    indicator = y.toarray() if is_sparse(y) else y
    if indicator.shape[1] != len(classes):
        raise ValueError(f"y has {indicator.shape[1]} columns, for {len(classes)} classes")
    return [set(classes[row != 0].tolist()) for row in indicator]
