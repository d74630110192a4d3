"""Shortening a kernel sum: find fewer vectors, and then the coefficients that suit them best."""

from typing import NamedTuple

import numpy as np

from winnowkit._core import Gram, KernelParameters, VectorArrays
from winnowkit._utils.types import Array, Floats
from winnowkit.kernel.compression.centres import Gaussian, Polynomial, move_centres
from winnowkit.kernel.compression.refit import refit
from winnowkit.kernel.compression.selection import heaviest, select

UNKNOWN_ERROR = -1.0  # a saved state holds no NaN
ROWS_PER_BLOCK = 96


class Compressed(NamedTuple):
    vectors: VectorArrays
    coefficients: Floats  # a row for each vector
    error: float


def compress(
    gram: Gram, coefficients: Floats, intercepts: Floats, budget: int, rng: "np.random.Generator"
) -> Compressed:
    """`coefficients` has a row for each vector, and a column for each score."""
    if len(gram) <= budget:
        return Compressed(gram.export(slice(None)), coefficients, 0.0)
    if gram.kernel.formula == "precomputed":  # the Gram matrix is gone
        chosen = heaviest(coefficients, budget)
        return Compressed(gram.export(chosen), coefficients[chosen], UNKNOWN_ERROR)

    scale = np.abs(coefficients).max() or 1.0  # so that squares stay in range
    coefficients = coefficients / scale
    blocks = [slice(i, i + ROWS_PER_BLOCK) for i in range(0, len(gram), ROWS_PER_BLOCK)]
    sums = np.vstack([gram.rows(block) @ coefficients for block in blocks])  # at its own vectors
    vectors, among, across = _fewer_vectors(gram, coefficients, sums, budget, rng)
    size = float(np.abs(gram.diagonal()).mean()) or 1.0
    fitted = refit(among, across, coefficients, sums, size)
    difference = np.linalg.norm(across.T @ fitted - sums)
    error = difference / (np.linalg.norm(sums + intercepts / scale) or 1.0)
    return Compressed(vectors, fitted * scale, float(error))


def _fewer_vectors(
    gram: Gram, coefficients: Floats, sums: Floats, budget: int, rng: "np.random.Generator"
) -> tuple[VectorArrays, Floats, Floats]:
    """The new vectors, and their kernel values against each other and against the old."""
    old, kernel = gram.export(slice(None)), _smooth_kernel(gram.kernel)
    if gram.kernel.formula == "linear" and not gram.kernel.normalized:
        # A linear score is one dot product, so the weights' leading singular vectors are best.
        centres = np.linalg.svd(old.weighted_sums(coefficients), full_matrices=False)[2][:budget]
        among = np.eye(len(centres))
    elif kernel is not None and not old.is_wide_and_sparse:
        X = old.dense().astype(np.float64)
        # Centres that start together would stay together.
        centres = rng.permutation(np.unique(X, axis=0))
        if len(centres) > budget:
            centres = move_centres(kernel, X, coefficients, centres[:budget])
        centres = centres.astype(old.values.dtype)
        Z = centres - kernel.origin(X)
        among = kernel.values(Z, Z)
    else:
        chosen = select(gram, coefficients, sums, budget)
        across = gram.rows(chosen)
        return gram.export(chosen), across[:, chosen], across
    stored: Array = centres.astype(old.values.dtype)
    origins = np.full(len(stored), -1, np.int64)
    return VectorArrays(stored, origins, gram.width), among, gram.rows_for(stored)


def _smooth_kernel(kernel: KernelParameters) -> Gaussian | Polynomial | None:
    formula, gamma, degree, coef0, normalized = kernel
    if formula == "rbf":
        return Gaussian(gamma)
    if formula == "poly" and coef0 >= 0 and degree > 0 and not normalized:
        return Polynomial(gamma, coef0, degree)
    return None
