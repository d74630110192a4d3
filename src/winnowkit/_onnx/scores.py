"""From a row of numbers to each output's score: the counterpart of the core's scorers."""

from itertools import combinations

import numpy as np

from winnowkit._core import Scaling, Scorer, SupportSet, VotedSet
from winnowkit._onnx.graph import Value
from winnowkit._onnx.kernels import kernel_values
from winnowkit._utils.types import Array


def standardized(X: Value, scaling: Scaling, width: int) -> Value:
    """Scale and damp numbers as `Features` does."""
    shifts, factors, per_units, knees = scaling.as_arrays(width)
    scaled = X
    if per_units.any():
        logarithms = X.then("Sign") * (abs(X) * per_units + 1.0).then("Log")
        scaled = X.graph.node("Where", per_units != 0, logarithms, X)
    if shifts.any() or (factors != 1).any():
        scaled = (scaled - shifts) * factors
    if np.isfinite(knees).any():
        size = (abs(scaled) - (knees - 1)).then("Log").then("Min", scaling.past_knee) + knees
        scaled = (abs(scaled) > knees).then("Where", scaled.then("Sign") * size, scaled)
    return X.then("Equal", X).then("Where", scaled, 0.0)  # NaN is a missing value


def linear_scores(X: Value, table: Scorer, outputs: Array, binarize: float | None) -> Value:
    if binarize is not None:
        X = X.then("Greater", float(binarize)).cast(np.float64)
    coefficients, intercepts = table.coefficients(outputs)
    return X @ coefficients.T + intercepts


def kernel_scores(X: Value, support: SupportSet, outputs: Array) -> Value:
    """A column for each output, or for each pair of classes of an SVC."""
    vectors, kernel = support.support_vectors(), support.kernel
    coefficients, intercepts = support.coefficients(outputs)
    if not len(vectors):
        return X @ np.zeros((vectors.width, len(intercepts))) + intercepts
    if isinstance(support, VotedSet) and support.votes:
        K = kernel_values(X, kernel, vectors) + support.constant
        votes = (_vote(K, support.updates(output), support.n_rounds) for output in outputs)
        return X.graph.node("Concat", *votes, axis=1)
    if kernel.formula == "linear" and not kernel.normalized:
        return X @ vectors.weighted_sums(coefficients.T).T + intercepts
    return kernel_values(X, kernel, vectors) @ coefficients.T + intercepts


def _vote(K: Value, updates: Array, n_rounds: float) -> Value:
    """Running sums of the updates give each hypothesis's score. Its vote is how long it lasted."""
    if not len(updates):
        return K.columns([0]) * 0.0
    lifetimes: Array = np.diff(updates["time"], append=n_rounds)
    steps: Value = K.columns(updates["slot"]) * updates["step"]
    # Whole numbers until the division, so that a tied vote is exactly zero.
    return steps.then("CumSum", np.int64(1)).then("Sign") @ lifetimes[:, None] / n_rounds


def one_vs_one(pairs: Value, n_classes: int) -> Value:
    """A class's votes, plus less than a third for its confidence."""
    first, second = np.array(list(combinations(range(n_classes), 2))).T
    sides: Array = np.eye(n_classes)[first] - np.eye(n_classes)[second]
    votes = (pairs >= 0.0).cast(np.float64) @ sides + np.arange(n_classes, dtype=np.float64)
    confidence = pairs @ sides
    return votes + confidence / ((abs(confidence) + 1.0) * 3.0)
