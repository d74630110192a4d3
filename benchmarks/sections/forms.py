"""
The other forms that input takes, small and large, against a target of twice the peer's speed. All
learners read input through the same code, so `Perceptron` stands for them where only the form
varies. scikit-learn reads tokens through `FeatureHasher`, and dicts through that or
`DictVectorizer`, whichever is faster.
"""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from river import linear_model as river_linear_model
from sklearn.feature_extraction import DictVectorizer, FeatureHasher
from sklearn.pipeline import make_pipeline

from benchmarks.contenders import (
    LINEAR_LEARNERS,
    compare_fit,
    compare_partial_fit,
    compare_predict,
    sklearn_perceptron,
)
from benchmarks.report import speed_table
from benchmarks.timing import Comparison, Peer, calls, compare
from benchmarks.workloads import as_dicts, dense_problem, feature_names, sparse_problem
from winnowkit import Perceptron

_TARGET = 2


class _NarrowDictVectorizer(DictVectorizer):  # type: ignore[misc]
    """Gives 32-bit indices, the only kind that scikit-learn's ``Perceptron`` will fit."""

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        rows = super().fit_transform(X, y)
        rows.indices, rows.indptr = rows.indices.astype(np.int32), rows.indptr.astype(np.int32)
        return rows


def run() -> Iterator[str]:
    for n_rows, n_features in [(100, 20), (50_000, 100)]:
        yield speed_table(
            f"Arrays and frames, {n_rows:,} x {n_features}", _arrays(n_rows, n_features)
        )
    for n_rows in (100, 10_000):
        yield speed_table(f"Sparse forms, {n_rows:,} rows of 30 entries", _sparse_forms(n_rows))
    yield speed_table("One example, per call", _single_examples())
    yield speed_table("Small batches of 100 features, per call", _small_batches())
    for n_rows in (400, 5000):
        yield speed_table(f"Number of classes, {n_rows:,} x 100", _class_counts(n_rows))


def _arrays(n_rows: int, n_features: int) -> Iterator[Comparison]:
    X, y = dense_problem(n_rows, n_features)
    for form, batch in {
        "Fortran order": np.asfortranarray(X),
        "uint8": (X * 32 + 128).clip(0, 255).astype(np.uint8),
        "bool": X > 0,
        "pandas": pd.DataFrame(X, columns=feature_names(X)),
        "Polars": pl.DataFrame(X, schema=feature_names(X), orient="row"),
    }.items():
        yield from _fit_and_predict(form, batch, y)


def _sparse_forms(n_rows: int) -> Iterator[Comparison]:
    X, y = sparse_problem(n_rows, 3000, 30)
    yield from _fit_and_predict("CSR", X, y)
    yield from _fit_and_predict("CSC", X.tocsc(), y)
    dicts = as_dicts(X)
    # A table just large enough: the default, with a million columns, would slow the peer.
    hasher = functools.partial(FeatureHasher, n_features=2**13, alternate_sign=False)
    by_encoder = [
        _fit_and_predict("list of dicts", dicts, y, make_peer=_peer_behind(encoder))
        for encoder in (_NarrowDictVectorizer(sort=False), hasher(input_type="dict"))
    ]
    for rows in zip(*by_encoder, strict=True):
        yield min(rows, key=lambda row: row.speedup)
    tokens = [list(example) for example in dicts]
    yield from _fit_and_predict(
        "tokens", tokens, y, make_peer=_peer_behind(hasher(input_type="string"))
    )


def _class_counts(n_rows: int) -> Iterator[Comparison]:
    for n_classes in (2, 20, 200):
        X, y = dense_problem(n_rows, 100, n_classes=n_classes)
        y[:n_classes] = range(n_classes)  # Small samples would otherwise miss some.
        yield from _fit_and_predict(f"{n_classes} classes", X, y, learners=LINEAR_LEARNERS)


def _fit_and_predict(
    form: str, X: Any, y: Any, learners: Sequence[type] = (Perceptron,), **peer: Any
) -> Iterator[Comparison]:
    options = {"target": _TARGET, "learners": learners, **peer}
    yield from compare_fit(f"{form}: fit", X, y, passes=1, **options)
    yield from compare_predict(f"{form}: predict", X, y, [X], **options)


def _peer_behind(encoder: Any) -> Callable[..., Any]:
    return lambda passes, **options: make_pipeline(encoder, sklearn_perceptron(passes, **options))


def _single_examples() -> Iterator[Comparison]:
    X, y = dense_problem(1000, 100)
    weights = np.ones(100)
    for form, examples in {
        "list of 100 floats": X.tolist(),
        "100 uint8": list((X > 0).astype(np.uint8)),
        "100 strided float64": list(np.asfortranarray(X)),
    }.items():
        peer = Peer("NumPy w.dot(x)", calls(weights.dot, examples), _TARGET)
        yield from _predict_one(form, examples, y, peer)

    X, y = sparse_problem(1000, 3000, 30)
    rows, weights = list(X), np.ones(3000)
    gather = calls(lambda row: weights.take(row.indices).dot(row.data), rows)
    yield from _predict_one("sparse row of 30", rows, y, Peer("NumPy take, dot", gather, _TARGET))

    # River takes no tokens, so it gets them as dicts, made off the clock.
    dicts = as_dicts(X.sign())
    river: Any = river_linear_model.Perceptron()
    for example, label in zip(dicts, y.tolist(), strict=True):
        river.learn_one(example, label)
    peer = Peer("River", calls(river.predict_one, dicts), _TARGET)
    for container in (list, set):
        tokens = [container(example) for example in dicts]
        yield from _predict_one(f"{container.__name__} of 30 tokens", tokens, y, peer)


def _predict_one(form: str, examples: Sequence[Any], y: Any, peer: Peer) -> list[Comparison]:
    model = Perceptron()
    for example, label in zip(examples, y.tolist(), strict=True):
        model.learn_one(example, label)
    return compare(f"{form}: predict_one", {"Perceptron": calls(model.predict_one, examples)}, peer)


def _small_batches() -> Iterator[Comparison]:
    n_batches = 100
    for n_rows in (1, 10, 100):
        X, y = dense_problem(n_batches * n_rows, 100)
        batches = np.split(X, n_batches)
        yield from compare_partial_fit(
            f"partial_fit of {n_rows}", batches, np.split(y, n_batches), target=_TARGET
        )
        yield from compare_predict(f"predict of {n_rows}", X, y, batches, target=_TARGET)
