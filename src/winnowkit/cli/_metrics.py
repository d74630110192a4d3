"""Measures of a model's predictions, gathered batch by batch."""

from collections import Counter
from typing import Any, Protocol

import numpy as np

from winnowkit.cli import _models


class Tally(Protocol):
    def add(self, actual: Any, predicted: list[Any]) -> None: ...
    def report(self) -> dict[str, Any]: ...


def tally_for(model: Any) -> Tally:
    if _models.is_regressor(model):
        return Residuals()
    if _models.is_detector(model):
        return Alarms()
    return (LabelSets if _models.is_multi_label(model) else Confusion)(model.classes_.tolist())


def _per_class(label: Any, n_right: int, n_predicted: int, n_actual: int) -> dict[str, Any]:
    """A fraction of nothing is None."""
    return {
        "class": label,
        "precision": n_right / n_predicted if n_predicted else None,
        "recall": n_right / n_actual if n_actual else None,
        "rows": n_actual,
    }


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
            raise ValueError(
                f"no label is one of the model's classes: the data has {min(self._new)!r:.60}, "
                f"and the model {min(self._classes)!r:.60}"
            )
        classes = sorted(self._classes | self._new)
        positions = {label: position for position, label in enumerate(classes)}
        matrix = np.zeros((len(classes), len(classes)), np.int64)
        for (actual, predicted), count in self._pairs.items():
            matrix[positions[actual], positions[predicted]] = count
        counts = [part.tolist() for part in (matrix.diagonal(), matrix.sum(0), matrix.sum(1))]
        return {
            "rows": int(matrix.sum()),
            "accuracy": float(matrix.trace() / matrix.sum()),
            "classes": classes,
            "per_class": list(map(_per_class, classes, *counts)),
            "confusion_matrix": matrix.tolist(),
        }


class LabelSets:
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

    def report(self) -> dict[str, Any]:
        classes = [*self._classes, *(self._actual.keys() - self._classes)]
        classes.sort(key=lambda label: (isinstance(label, str), label))
        counts = self._right, self._predicted, self._actual
        n_either = self._predicted.total() + self._actual.total()
        return {
            "rows": self._n_rows,
            "accuracy": self._n_exact / self._n_rows,
            "micro_f1": 2 * self._right.total() / n_either if n_either else None,
            "classes": classes,
            "per_class": [_per_class(label, *(n[label] for n in counts)) for label in classes],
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
