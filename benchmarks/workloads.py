"""Generated inputs. A tenth of the labels are random, so that learners never stop updating."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

_RANDOM_LABEL_SHARE = 0.1


def dense_problem(
    n_rows: int, n_features: int, *, n_classes: int = 2, dtype: type = np.float64
) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """Return Gaussian rows in C order, and their labels."""
    X = np.random.default_rng(0).standard_normal((n_rows, n_features), dtype=dtype)
    return X, noisy_linear_labels(X, n_classes)


def sparse_problem(
    n_rows: int, n_features: int, entries_per_row: int, *, n_classes: int = 2
) -> tuple[sparse.csr_matrix, NDArray[np.int64]]:
    """Return float64 CSR rows with sorted int32 indices and positive values, and their labels."""
    rng = np.random.default_rng(0)
    # One column from each of several equal bands is distinct and sorted by construction.
    band = n_features // entries_per_row
    columns = rng.integers(band, size=(n_rows, entries_per_row)) + band * np.arange(entries_per_row)
    values = rng.uniform(0.1, 1.0, columns.size)
    row_starts = np.arange(n_rows + 1) * entries_per_row
    X = sparse.csr_matrix((values, columns.ravel(), row_starts), shape=(n_rows, n_features))
    return X, noisy_linear_labels(X, n_classes)


def noisy_linear_labels(X: Any, n_classes: int = 2) -> NDArray[np.int64]:
    """Label the rows with a random linear model, centred so that every class is common."""
    rng = np.random.default_rng(1)
    scores = X @ rng.standard_normal((X.shape[1], n_classes))
    y = (scores - scores.mean(axis=0)).argmax(axis=1)
    is_random = rng.random(len(y)) < _RANDOM_LABEL_SHARE
    return np.where(is_random, rng.integers(n_classes, size=len(y)), y)


def as_dicts(X: Any) -> list[dict[str, float]]:
    """Return each row's non-zero entries by name. All rows share the key objects."""
    names = feature_names(X)
    rows = sparse.lil_matrix(X)
    return [
        {names[column]: value for column, value in zip(columns, values, strict=True)}
        for columns, values in zip(rows.rows, rows.data, strict=True)
    ]


def feature_names(X: Any) -> list[str]:
    return [f"feature_{column}" for column in range(X.shape[1])]
