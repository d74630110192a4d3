"""Measures of a model's predictions, gathered batch by batch."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from winnowkit._workflows import models
from winnowkit._workflows.score_metrics import ScoreMetrics
from winnowkit.io.batch import Batch, split

MOST_CLASSES_IN_MATRIX = 4096


def evaluate(model: Any, batches: Iterable[Batch]) -> dict[str, Any]:
    """The measures that suit the kind of model."""
    tally = _tally_for(model)
    scores = ScoreMetrics(model) if isinstance(tally, Confusion | LabelSets) else None
    for batch in split(batches, models.rows_per_call(model)):
        with batch.locating_errors():
            X = batch.examples()
            tally.add(batch.y, models.predictions(model, X))
            if scores is not None:
                scores.add(X, batch.y)
    return tally.report() | (scores.report() if scores else {})


def has_confusion_matrix(model: Any) -> bool:
    return isinstance(_tally_for(model), Confusion)


def _tally_for(model: Any) -> "Residuals | Alarms | LabelSets | Confusion":
    if models.is_regressor(model):
        return Residuals()
    if models.is_detector(model):
        return Alarms()
    return (LabelSets if models.is_multi_label(model) else Confusion)(model.classes_.tolist())


def _per_class(
    classes: list[Any], right: Counter[Any], predicted: Counter[Any], actual: Counter[Any]
) -> list[dict[str, Any]]:
    """Each class's measures. A precision or recall of no rows is None."""
    return [
        {
            "class": label,
            "precision": right[label] / predicted[label] if predicted[label] else None,
            "recall": right[label] / actual[label] if actual[label] else None,
            "rows": actual[label],
        }
        for label in classes
    ]


def _no_label_is_known(label: Any, known: Any) -> ValueError:
    return ValueError(
        f"no label is one of the model's classes: the data has {label!r:.60}, "
        f"and the model {known!r:.60}"
    )


class Confusion:
    _MOST_NEW_CLASSES = 1000

    def __init__(self, classes: list[Any]) -> None:
        self._classes, self._new = set(classes), set[Any]()
        self._pairs: Counter[tuple[Any, Any]] = Counter()

    def add(self, actual: Any, predicted: list[Any]) -> None:
        labels = actual.tolist()
        self._pairs.update(zip(labels, predicted, strict=True))
        self._new |= set(labels) - self._classes
        if len(self._new) > self._MOST_NEW_CLASSES:
            raise ValueError(f"over {self._MOST_NEW_CLASSES:,} labels are not the model's classes")

    def report(self) -> dict[str, Any]:
        if not any(actual in self._classes for actual, _ in self._pairs):
            raise _no_label_is_known(min(self._new), min(self._classes))
        classes = sorted(self._classes | self._new)
        right, predicted, actual = (Counter[Any]() for _ in range(3))
        for (wanted, given), count in self._pairs.items():
            right[wanted] += count if wanted == given else 0
            predicted[given] += count
            actual[wanted] += count
        matrix = None
        if len(classes) <= MOST_CLASSES_IN_MATRIX:
            places = {label: place for place, label in enumerate(classes)}
            matrix = [[0] * len(classes) for _ in classes]
            for (wanted, given), count in self._pairs.items():
                matrix[places[wanted]][places[given]] = count
        return {
            "rows": actual.total(),
            "accuracy": right.total() / actual.total(),
            "classes": classes,
            "per_class": _per_class(classes, right, predicted, actual),
            "confusion_matrix": matrix,
        }


class LabelSets:
    _MOST_LABELS = 2**22

    def __init__(self, classes: list[Any]) -> None:
        self._classes, self._n_rows, self._n_exact = classes, 0, 0
        self._right, self._predicted, self._actual = (Counter[Any]() for _ in range(3))

    def add(self, actual: Any, predicted: list[Any]) -> None:
        self._n_rows += len(predicted)
        for wanted, given in zip(actual, predicted, strict=True):
            self._n_exact += wanted == given
            self._right.update(wanted & given)
            self._predicted.update(given)
            self._actual.update(wanted)
        if len(self._actual) > self._MOST_LABELS:
            raise ValueError(f"the data has over {self._MOST_LABELS:,} different labels")

    def report(self) -> dict[str, Any]:
        if self._actual and self._classes and self._actual.keys().isdisjoint(self._classes):
            raise _no_label_is_known(next(iter(self._actual)), self._classes[0])
        classes = [*self._classes, *(self._actual.keys() - self._classes)]
        classes.sort(key=lambda label: (isinstance(label, str), label))
        n_either = self._predicted.total() + self._actual.total()
        return {
            "rows": self._n_rows,
            "accuracy": self._n_exact / self._n_rows,
            "micro_f1": 2 * self._right.total() / n_either if n_either else None,
            "classes": classes,
            "per_class": _per_class(classes, self._right, self._predicted, self._actual),
        }


class Residuals:
    def __init__(self) -> None:
        self._n_rows, self._origin, self._sums = 0, 0.0, np.zeros(4)

    def add(self, actual: Any, predicted: list[Any]) -> None:
        if self._n_rows == 0:
            self._origin = actual.mean()  # so that the variance does not cancel away
        self._n_rows += len(predicted)
        errors, offsets = actual - predicted, actual - self._origin
        self._sums += np.sum([abs(errors), errors**2, offsets, offsets**2], axis=1)

    def report(self) -> dict[str, Any]:
        absolute, square, offset, square_offset = (self._sums / self._n_rows).tolist()
        variance = square_offset - offset**2
        return {
            "rows": self._n_rows,
            "r2": 1 - square / variance if variance > 0 else None,
            "mean_absolute_error": absolute,
            "root_mean_square_error": square**0.5,
        }


class Alarms:
    def __init__(self) -> None:
        self._n_rows = self._n_novel = 0

    def add(self, actual: Any, predicted: list[Any]) -> None:
        self._n_rows += len(predicted)
        self._n_novel += predicted.count(-1)

    def report(self) -> dict[str, Any]:
        return {"rows": self._n_rows, "alarm_rate": self._n_novel / self._n_rows}
