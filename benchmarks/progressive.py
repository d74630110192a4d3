"""Progressive validation: each example is predicted before it is learned."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from numpy.typing import NDArray
from river import preprocessing

Arrivals = Iterable[Iterable[int]]
"""After each prediction, the examples whose labels come in."""


def predictions(
    predict: Callable[[Any], Any],
    learn: Callable[[Any, Any], object],
    examples: Sequence[Any],
    answers: Sequence[Any],
    arrivals: Arrivals | None = None,
) -> list[Any]:
    """By default each label comes right after its own prediction."""
    predicted = []
    for x, arrived in zip(examples, arrivals or zip(range(len(examples))), strict=True):
        predicted.append(predict(x))
        for i in arrived:
            learn(examples[i], answers[i])
    return predicted


def behind_scaler(model: Any) -> Any:
    return preprocessing.StandardScaler() | model


def dense_dicts(X: NDArray[Any]) -> list[dict[int, float]]:
    """Keep the zeros: River's scalers, trees and random features take an absent key for missing."""
    return [dict(enumerate(row)) for row in X.tolist()]
