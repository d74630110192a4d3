"""Kernel methods as an expert would write them in NumPy. They check nothing."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils.extmath import row_norms

_BLOCK_ROWS = 256


def rbf_predictor(model: Any, order: Literal["C", "F"]) -> Callable[[Any], object]:
    """Return a function that predicts one example as ``model`` does, with all else precomputed."""
    vectors, gamma = model.support_vectors_, model.gamma_
    coefficients = model.dual_coef_.astype(vectors.dtype).squeeze()
    intercepts = model.intercept_.astype(vectors.dtype).squeeze()[()]
    offsets = gamma * row_norms(vectors, squared=True)
    is_binary, is_sparse = coefficients.ndim == 1, sparse.issparse(vectors)
    scaled = 2 * gamma * vectors
    scaled = scaled.T.tocsr() if is_sparse else np.asarray(scaled, order=order)

    def predict_one(x: Any) -> object:
        if is_sparse:
            values, x = (x @ scaled).toarray()[0], x.data
        else:
            values = scaled.dot(x)
        values -= offsets
        values -= gamma * x.dot(x)
        scores = coefficients.dot(np.exp(values, out=values)) + intercepts
        return scores > 0 if is_binary else scores.argmax()

    return predict_one


def voted_perceptron_pass(X: NDArray[Any], y: NDArray[Any]) -> tuple[NDArray[Any], list[int]]:
    """Make one pass with the kernel (1 + x·z)⁴. Return the updates and the rows that made them."""
    classes = np.unique(y)
    targets = np.where(y[:, None] == classes[int(len(classes) == 2) :], 1, -1).astype(X.dtype)
    vectors, updates = np.empty_like(X), np.empty_like(targets)
    rows: list[int] = []
    for start in range(0, len(X), _BLOCK_ROWS):
        block, signs = X[start : start + _BLOCK_ROWS], targets[start : start + _BLOCK_ROWS]
        scores = _quartic(block @ vectors[: len(rows)].T) @ updates[: len(rows)]
        gram = _quartic(block @ block.T)
        i = 0
        while i < len(block):
            # Jump to the next mistake, so that Python runs once an update and not once a row.
            wrong = signs[i:] * scores[i:] <= 0
            skipped, unit = divmod(int(wrong.argmax()), wrong.shape[1])
            if not wrong[skipped, unit]:
                break
            i += skipped
            update = signs[i] * wrong[skipped]
            vectors[len(rows)], updates[len(rows)] = block[i], update
            rows.append(start + i)
            scores[i + 1 :] += gram[i, i + 1 :, None] * update
            i += 1
    return updates[: len(rows)], rows


def _quartic(products: NDArray[Any]) -> NDArray[Any]:
    products += 1
    products *= products
    products *= products
    return products
