"""
Speed of `AdaptivePerceptron` at its defaults, which scale the input and calibrate the scores.
Vowpal Wabbit's lines are formatted off the clock. A pass over a matrix starts from a new model and
takes the rows in order, on both sides; `StandardScaler` does not centre sparse rows.
"""

from collections.abc import Iterator
from typing import Any

from river import linear_model
from scipy import sparse
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks import vowpal
from benchmarks.progressive import behind_scaler
from benchmarks.report import speed_table
from benchmarks.timing import Comparison, Peer, afresh, calls, compare, time_calls
from benchmarks.workloads import as_dicts, dense_problem, sparse_problem
from winnowkit import AdaptivePerceptron

_OURS = AdaptivePerceptron.__name__
_RIVER, _VOWPAL = "River's scaler and LogisticRegression", "Vowpal Wabbit"
_RECORDS, _ROWS = 5000, 50_000


def run() -> Iterator[str]:
    yield speed_table("A record of 30 numbers", _one_record())
    rows = []
    for n in (2, 20):
        rows += _one_pass(
            f"Dense, 100 columns, {n} classes", *dense_problem(_ROWS, 100, n_classes=n)
        )
        X, y = sparse_problem(_ROWS, 50_000, 50, n_classes=n)
        rows += _one_pass(f"Sparse, 50 of 50,000 columns, {n} classes", X, y)
    yield speed_table(f"One pass over {_ROWS:,} rows", rows)


def _one_record() -> Iterator[Comparison]:
    """Every model has learned as many other records before the clock starts."""
    X, y = dense_problem(2 * _RECORDS, 30)
    records, labels = as_dicts(X), y.astype(bool).tolist()
    lines = [vowpal.as_line(record) for record in records]
    labelled = [f"{1 if label else -1} {line}" for line, label in zip(lines, labels, strict=True)]
    past, timed = slice(_RECORDS), slice(_RECORDS, None)

    def warm_workspace() -> Any:
        workspace = vowpal.workspace(vowpal.LOGISTIC)
        for line in labelled[past]:
            workspace.learn(line)
        return workspace

    ours = AdaptivePerceptron()
    river = behind_scaler(linear_model.LogisticRegression())
    for record, label in zip(records[past], labels[past], strict=True):
        ours.learn_one(record, label)
        river.learn_one(record, label)
    yield from compare(
        "predict_proba_one",
        {_OURS: calls(ours.predict_proba_one, records[timed])},
        Peer(_RIVER, calls(river.predict_proba_one, records[timed]), 10),
        Peer(_VOWPAL, calls(warm_workspace().predict, lines[timed]), 10),
    )
    yield from compare(
        "learn_one",
        {_OURS: afresh(ours, "learn_one", records[timed], labels[timed])},
        Peer(_RIVER, afresh(river, "learn_one", records[timed], labels[timed]), 10),
        Peer(_VOWPAL, lambda: time_calls(warm_workspace().learn, labelled[timed]), 10),
    )


def _one_pass(work: str, X: Any, y: Any) -> list[Comparison]:
    peer = make_pipeline(
        StandardScaler(with_mean=not sparse.issparse(X)),
        SGDClassifier(loss="log_loss", average=True, max_iter=1, tol=None, shuffle=False),
    )
    return compare(
        work,
        {_OURS: lambda: time_calls(AdaptivePerceptron().partial_fit, [X], [y])},
        Peer("StandardScaler and SGDClassifier", calls(peer.fit, [X], [y]), 2),
    )
