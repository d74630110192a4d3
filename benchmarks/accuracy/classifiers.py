"""Each contender's scores on held-out rows."""

import math
import warnings
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from river import linear_model
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.metrics import accuracy_score, f1_score, log_loss
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

from benchmarks import vowpal
from benchmarks.accuracy.problems import Problem, encoded, scaled, shuffled
from benchmarks.data import Split, as_dense
from benchmarks.progressive import behind_scaler, dense_dicts
from winnowkit import AdaptivePerceptron, AveragedPerceptron

ONE_PASS, FIT, VOWPAL, BATCH = "Ours, one pass", "Ours, `fit`", "Vowpal Wabbit", "Batch"

# Beyond this many values times classes, River takes from half a minute to many minutes.
_MOST_RIVER_WORK = 15_000_000
# Beyond this many values, the batch model tries only the strong penalties, which converge quickly.
_MOST_FOR_WEAK_PENALTIES = 10_000_000


class Scores(NamedTuple):
    """In percent, but for the loss. What was not measured is NaN."""

    accuracy: float = math.nan
    micro_f1: float = math.nan
    log_loss: float = math.nan


def contest(problem: Problem, seed: int) -> dict[str, Scores]:
    raw = shuffled(problem, seed)
    numeric = encoded(raw)
    prepared = scaled(numeric, is_text=problem.is_text)
    sgd = SGDClassifier(average=True, max_iter=1, tol=None, shuffle=False)
    return {
        ONE_PASS: _trained(AdaptivePerceptron(), "partial_fit", raw),
        FIT: _trained(AdaptivePerceptron(), "fit", raw),
        VOWPAL: _best(_vowpal_wabbit(numeric)),
        "River": _river(numeric, is_text=problem.is_text),
        "SGDClassifier": _sklearn(sgd, prepared),
        "AveragedPerceptron": _trained(AveragedPerceptron(), "partial_fit", raw),
        BATCH: _best(_batch(prepared, is_text=problem.is_text)),
    }


def _scores(y: Any, predicted: Any, chances: Any = None) -> Scores:
    scores = Scores(100 * accuracy_score(y, predicted))
    if y.ndim == 2:
        return scores._replace(micro_f1=100 * f1_score(y, predicted, average="micro"))
    if chances is None:
        return scores
    known, classes = y >= 0, range(chances.shape[1])
    chances = chances / chances.sum(axis=1, keepdims=True, dtype=float)
    return scores._replace(log_loss=log_loss(y[known], chances[known], labels=classes))


def _best(settings: Iterable[Scores]) -> Scores:
    """Each measure takes its own best setting."""
    accuracies, f1s, losses = zip(*settings, strict=True)
    return Scores(max(accuracies), max(f1s), np.fmin.reduce(losses))


def _trained(model: Any, method: str, split: Split) -> Scores:
    X, y, X_test, y_test = split
    getattr(model, method)(X, y)
    chances = model.predict_proba(X_test) if hasattr(model, "predict_proba") else None
    return _scores(y_test, model.predict(X_test), chances)


def _sklearn(model: Any, split: Split) -> Scores:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return _trained(
            model if split.y_train.ndim == 1 else OneVsRestClassifier(model), "fit", split
        )


def _batch(split: Split, *, is_text: bool) -> Iterator[Scores]:
    if is_text:
        return (_sklearn(LinearSVC(C=C, random_state=0), split) for C in (0.3, 1, 3))
    is_large = split.X_train.size > _MOST_FOR_WEAK_PENALTIES
    settings = (0.003, 0.01, 0.03) if is_large else (0.01, 0.1, 1, 100, 10_000)
    return (_sklearn(LogisticRegression(C=C, max_iter=500), split) for C in settings)


def _sparse_dicts(X: Any) -> Iterator[dict[int, float]]:
    rows = sparse.csr_array(X)
    for start, end in zip(rows.indptr[:-1], rows.indptr[1:], strict=True):
        yield dict(
            zip(rows.indices[start:end].tolist(), rows.data[start:end].tolist(), strict=True)
        )


def _vowpal_wabbit(split: Split) -> Iterator[Scores]:
    """Yield its scores with its default loss, which is squared, and with logistic loss."""
    X, y, X_test, y_test = split
    lines, test_lines = ([*map(vowpal.as_line, _sparse_dicts(part))] for part in (X, X_test))
    n = y.shape[1] if y.ndim == 2 else y.max() + 1
    # Room for a weight of its own for each column and class.
    bits = max(18, X.shape[1].bit_length() + int(n).bit_length() + 1)

    def one_pass(options: str, labels: Iterable[object]) -> Any:
        model = vowpal.workspace(f"-b {bits} {options}")
        for label, line in zip(labels, lines, strict=True):
            model.learn(f"{label} {line}")
        return [model.predict(line) for line in test_lines]

    if y.ndim == 2:
        # It would not learn from a row with no label, so those get a spare one.
        sets = [",".join(map(str, np.flatnonzero(row))) or n for row in y]
        binarizer = MultiLabelBinarizer(classes=range(n + 1))
        for loss in ("squared", "logistic"):
            predicted = one_pass(f"--multilabel_oaa {n + 1} --loss_function {loss}", sets)
            yield _scores(y_test, binarizer.fit_transform(predicted)[:, :n])
        return
    if n == 2:
        yield _scores(y_test, np.greater(one_pass("", 2 * y - 1), 0))
        chances = np.array([(1 - p, p) for p in one_pass(vowpal.LOGISTIC, 2 * y - 1)])
    else:
        yield _scores(y_test, np.subtract(one_pass(f"--oaa {n}", y + 1), 1))
        chances = np.array(one_pass(f"--oaa {n} --loss_function logistic --probabilities", y + 1))
    yield _scores(y_test, chances.argmax(axis=1), chances)


def _river(split: Split, *, is_text: bool) -> Scores:
    X, y, X_test, y_test = split
    n = y.max() + 1
    n_values = X.nnz if is_text else math.prod(X.shape)
    if y.ndim == 2 or n_values * n > _MOST_RIVER_WORK:
        return Scores()
    model: Any = linear_model.LogisticRegression() if n == 2 else linear_model.SoftmaxRegression()
    if is_text:
        # Its scaler sees only the words that are there, and so would turn most of them into 0.
        rows, test_rows = (list(_sparse_dicts(part)) for part in (X, X_test))
    else:
        model = behind_scaler(model)
        rows, test_rows = (dense_dicts(as_dense(part)) for part in (X, X_test))
    for x, label in zip(rows, y.tolist(), strict=True):
        model.learn_one(x, label)
    chances = np.array([[p[c] for c in range(n)] for p in map(model.predict_proba_one, test_rows)])
    return _scores(y_test, chances.argmax(axis=1), chances)
