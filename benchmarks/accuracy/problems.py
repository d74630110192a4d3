"""The classification sets: raw for our learners, and encoded as numbers for the peers."""

import re
from typing import Any, NamedTuple

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.preprocessing import StandardScaler

from benchmarks.data import Split, as_dense, load

_TEST_SHARE = 0.3


class Problem(NamedTuple):
    data: str
    kept_out: bool = False
    """It played no part in the choice of our defaults."""
    is_text: bool = False
    seeds: int = 1
    """A small set is run in several orders, and split afresh for each if it has no test part."""
    variant: str = ""

    @property
    def name(self) -> str:
        return ", ".join(filter(None, (self.data, self.variant))) + " †" * self.kept_out


SINGLE_LABEL = "single-label"
PROBLEMS = (
    Problem("a9a"),
    Problem("bank", seeds=5),
    Problem("elec2", variant="shuffled"),
    Problem("ijcnn1"),
    Problem("letter"),
    Problem("mnist"),
    Problem("svmguide1", seeds=5),
    Problem("20news", is_text=True),
    Problem("reuters21578", is_text=True, variant=SINGLE_LABEL),
    Problem("reuters21578", is_text=True, variant="multi-label"),
    Problem("agaricus", kept_out=True, seeds=5),
    Problem("banana", kept_out=True, seeds=5),
    Problem("shuttle", kept_out=True),
    Problem("telco", kept_out=True, seeds=5),
    Problem("wine-quality", kept_out=True, seeds=5),
    Problem("sms-spam", kept_out=True, is_text=True, seeds=5),
)


def shuffled(problem: Problem, seed: int) -> Split:
    """Return the raw rows. Labels are numbered from 0, and are -1 if no training row has them."""
    X, y, X_test, y_test = load(problem.data)
    if problem.is_text and isinstance(X, list):
        X = [re.findall(r"\w+", text.casefold()) for text in X]
    if problem.variant == SINGLE_LABEL:
        rows, test_rows = y.sum(axis=1) == 1, y_test.sum(axis=1) == 1
        X, y = X[rows], y[rows].argmax(axis=1)
        X_test, y_test = X_test[test_rows], y_test[test_rows].argmax(axis=1)
    y, order = np.asarray(y), np.random.default_rng(seed).permutation(len(y))
    if X_test is None:
        test_rows, order = np.split(order, [round(_TEST_SHARE * len(y))])
        X_test, y_test = _take(X, test_rows), y[test_rows]
    X, y = _take(X, order), y[order]
    if y.ndim == 1:
        classes, y = np.unique(y, return_inverse=True)
        y_test = np.where(np.isin(y_test, classes), np.searchsorted(classes, y_test), -1)
    return Split(X, y, X_test, y_test)


def encoded(raw: Split) -> Split:
    """Turn categories into indicators and words into counts. Numbers stay as they are."""
    if not isinstance(raw.X_train, list):
        return raw
    if isinstance(raw.X_train[0], list):
        return _transformed(raw, CountVectorizer(analyzer=list, dtype=float))
    return _transformed(raw, DictVectorizer(sparse=False))


def scaled(numeric: Split, *, is_text: bool) -> Split:
    if is_text:
        return _transformed(numeric, TfidfTransformer(sublinear_tf=True))
    dense = numeric._replace(X_train=as_dense(numeric.X_train), X_test=as_dense(numeric.X_test))
    return _transformed(dense, StandardScaler())


def _transformed(split: Split, transformer: Any) -> Split:
    X = transformer.fit_transform(split.X_train)
    return split._replace(X_train=X, X_test=transformer.transform(split.X_test))


def _take(X: Any, rows: Any) -> Any:
    return [X[row] for row in rows] if isinstance(X, list) else X[rows]
