"""What every classifier has: labels, class weights, scores and accuracy."""

from collections.abc import Set
from dataclasses import KW_ONLY
from typing import Any, ClassVar, cast

import numpy as np

from winnowkit import _parameters
from winnowkit._core import Labelled, Model, MultiLabel, Rule, SingleLabel, Task
from winnowkit._inputs import as_answers, as_weights, is_sparse
from winnowkit._learner import Learner
from winnowkit._types import Answers, Array, Classes, ClassWeight, Examples, Floats, State, Weights

MULTI_LABEL_FORMS = ("sets", "indicator", "sparse")


class Classifier(Learner):
    _: KW_ONLY
    classes: Classes = None
    class_weight: ClassWeight = None

    _multi_label: ClassVar[bool] = True

    @property
    def classes_(self) -> Array:
        """The labels, sorted."""
        return cast(Labelled, self._trained.task).classes

    def decision_function(self, X: Examples) -> Floats:
        """Score each example of a batch.

        With two classes there is one score for each example, above zero for ``classes_[1]``.
        Otherwise there is one for each class, in the order of `classes_`.
        """
        return cast(Floats, self._score(X, decide=False))

    def score(self, X: Examples, y: Answers, sample_weight: Weights = None) -> float:
        """The fraction of examples that are predicted exactly right."""
        predicted, y = self.predict(X), self._as_answers(y, self._trained)
        classes = self.classes_
        if isinstance(self._trained.task, MultiLabel):
            predicted, y = _as_label_sets(predicted, classes), _as_label_sets(y, classes)
        predicted, y = np.asarray(predicted), np.asarray(y)
        if y.shape != predicted.shape or not len(y):
            raise ValueError(f"X has {len(predicted)} rows, and y has shape {y.shape}")
        if isinstance(y[0], str) != isinstance(predicted[0], str):
            raise ValueError(f"y holds labels such as {y[0]!r}, but the classes are {classes}")
        return float(np.average(predicted == y, weights=as_weights(sample_weight, len(y))))

    def _as_answers(self, y: Answers, model: Model | None) -> Any:
        multi_label = model is not None and isinstance(model.task, MultiLabel)
        return as_answers(y, one_column_is_matrix=multi_label)

    def _make_task(self, rule: Rule, y: Any, *, batch: bool, classes: Classes = None) -> Task:
        form = _form_of(y, batch)
        task = self._blank_task(form, rule)
        classes = classes if self.classes is None else self.classes
        if form in ("indicator", "sparse"):
            classes = _indicator_classes(classes, np.shape(y)[-1])
        if classes is not None:
            try:
                task = task.closed_on(classes)
            except ValueError as error:
                raise type(error)(f"classes: {error}") from None
        if self.class_weight is None or isinstance(self.class_weight, str):
            return task
        return task.weighted(_parameters.plain(self.class_weight))

    def _restore_task(self, rule: Rule, state: State) -> Task:
        return self._blank_task(state["form"], rule).restored(state)

    def _blank_task(self, form: str, rule: Rule) -> Labelled:
        if form == "single":
            return SingleLabel(rule.symmetric)
        if not self._multi_label or form not in MULTI_LABEL_FORMS:
            raise ValueError(f"{type(self).__name__} learns one label for each example")
        return MultiLabel(form)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        tags.estimator_type = "classifier"
        tags.classifier_tags = ClassifierTags(multi_label=self._multi_label)
        return tags


def _form_of(y: Any, batch: bool) -> str:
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


def _as_label_sets(y: Any, classes: Array) -> list[Any]:
    if not is_sparse(y) and np.ndim(y) == 1:
        return list(y)
    indicator = y.toarray() if is_sparse(y) else y
    if indicator.shape[1] != len(classes):
        raise ValueError(f"y has {indicator.shape[1]} columns, for {len(classes)} classes")
    return [set(classes[row != 0].tolist()) for row in indicator]
