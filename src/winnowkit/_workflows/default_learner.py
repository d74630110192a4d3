"""The learner for a user who names none: chosen by the settings, or else by the labels."""

from collections import deque
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from winnowkit import AdaptivePerceptron, AdaptiveRegressor, AveragedPerceptron
from winnowkit._workflows.settings import setting_names
from winnowkit.io.batch import Batch
from winnowkit.io.files import FileError

MANY_VALUES = 200  # whole numbers with this many different values are amounts, not classes


def candidates(settings: Collection[str], multi_label: bool | None) -> list[Any]:
    """New learners that take these settings: one, or a classifier and then a regressor."""
    has_classes = multi_label or "max_classes" in settings  # a regressor takes Limits too
    learners = [AdaptivePerceptron(), *([] if has_classes else [AdaptiveRegressor()])]
    for group in learners, [AveragedPerceptron()]:
        if able := [learner for learner in group if set(settings) <= set(setting_names(learner))]:
            return able
    return learners[:1]  # which will say what it does take


class LabelSurvey:
    """Reads ahead, in batches whose numeric labels are floats, to see if those are classes."""

    def __init__(self, batches: Iterator[Batch], most_bytes: int) -> None:
        self._batches, self._held, self._values = batches, deque[Batch](), set[float]()
        self._are_numbers = True
        self.why_amounts: str | None = None
        """Why the labels are not classes, or None if they are."""
        for batch in batches:
            self._held.append(batch)
            most_bytes -= batch.estimate_bytes()
            if batch.y is None or batch.y.dtype.kind != "f":
                self._are_numbers = False
            elif (batch.y != np.rint(batch.y)).any():
                self.why_amounts = "the labels have fractions"
            elif self._has_many_values(batch):
                self.why_amounts = (
                    f"the labels have {MANY_VALUES} or more different values "
                    "(for classes, give --learner AdaptivePerceptron)"
                )
            if self.why_amounts or not self._are_numbers or most_bytes <= 0:
                break

    def batches(self) -> Iterator[Batch]:
        """All of them, from the first. The reader must by now give the labels as they will be."""
        are_integers = self._are_numbers and not self.why_amounts
        while self._held:
            yield _with_integers(self._held.popleft()) if are_integers else self._held.popleft()
        for batch in self._batches:
            if are_integers and self._has_many_values(batch):
                problem = (
                    f"the first labels looked like classes, but by now they have {MANY_VALUES} "
                    "different values: give --learner AdaptiveRegressor to predict numbers, or "
                    "--learner AdaptivePerceptron for classes"
                )
                raise FileError(batch.files[-1], batch.lines[-1], problem)
            yield batch

    def _has_many_values(self, batch: Batch) -> bool:
        self._values.update(np.unique(np.asarray(batch.y)).tolist())
        return len(self._values) >= MANY_VALUES


def _with_integers(batch: Batch) -> Batch:
    labels = np.asarray(batch.y)
    if abs(labels[row := np.abs(labels).argmax()]) >= 2**53:
        problem = (
            f"the label {labels[row]} is too large to be read as a whole number: name a table's "
            "label with --category, or predict numbers with --learner AdaptiveRegressor"
        )
        raise FileError(batch.files[row], batch.lines[row], problem)
    batch.y = labels.astype(np.int64)
    return batch
