"""Generated inputs. A tenth of the labels are random, so that learners never stop updating."""

from pathlib import Path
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


def write_news(path: Path, n_bytes: int, n_features: int = 50_000, per_row: int = 75) -> None:
    """Rows are drawn from ready-made entries, since formatting each would take minutes."""
    rng = np.random.default_rng(0)
    values, weights = rng.uniform(0.01, 0.3, (n_features, 4)), rng.normal(size=n_features)
    entries = np.array([[f"{i}:{v:.6f}" for v in row] for i, row in enumerate(values)], object)
    # Each position of a row has its own range of features, and the early ones are the commonest.
    edges = np.unique(np.geomspace(20, n_features, per_row + 1).astype(int))
    with path.open("w", encoding="ascii") as file:
        while file.tell() < n_bytes:
            features = rng.integers(edges[:-1], edges[1:], (2000, len(edges) - 1))
            picks = rng.integers(4, size=features.shape)
            scores = (values[features, picks] * weights[features]).sum(axis=1)
            labels = np.where(scores + rng.normal(0, 0.2, len(scores)) > np.median(scores), 1, -1)
            rows = zip(labels.tolist(), entries[features, picks].tolist(), strict=True)
            file.writelines(f"{label} {' '.join(row)}\n" for label, row in rows)


def write_for_vowpal_wabbit(svmlight: Path, path: Path) -> None:
    with svmlight.open("rb") as lines, path.open("wb") as file:
        file.writelines(line.replace(b" ", b" | ", 1) for line in lines)
