"""
Every model in a race of predictions has an RBF kernel and the same 1,000 vectors. With many classes
the SVMs score each pair of classes and we score each class. NumPy has precomputed norms and the
faster of two layouts, and checks nothing. ONNX Runtime runs skl2onnx's SVM with bound buffers, on
float32 rows converted off the clock. The NumPy voted perceptron works in BLAS blocks of 256 rows.
Budgeted learners are timed with a full budget of 1,000, on examples that they have not seen; there
a ratio of 0.5 means that learning costs twice a prediction.
"""

import copy
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from benchmarks import numpy_peers, onnx_peers
from benchmarks.budgeted import BUDGETED_CLASSIFIERS, BUDGETED_LEARNERS
from benchmarks.contenders import quartic_voted_perceptron
from benchmarks.data import chosen, data_directory, load
from benchmarks.report import skipped_for_lack_of_data, speed_table
from benchmarks.svm_peers import INTELEX, SKLEARN, SVC_PEERS
from benchmarks.timing import Comparison, Peer, calls, compare, fastest, time_calls
from benchmarks.workloads import dense_problem
from winnowkit import NormaClassifier

_N_VECTORS = 1000
_RUN = 500
_BATCH_ROWS = 5000
_WARM_UP_ROWS = 40_000
_BATCH_TARGETS = {SKLEARN: 10, INTELEX: 2}
_SHAPES = [  # features, dtype, classes
    (100, np.float32, 2),
    (100, np.float64, 2),
    (4, np.float32, 2),
    (784, np.float32, 2),
    (100, np.float32, 10),
]


class _Scoring(NamedTuple):
    """Models that hold the same vectors, and rows for them to score."""

    work: str
    ours: NormaClassifier
    svms: dict[str, Any]
    X: Any


def run() -> Iterator[str]:
    if data_directory() is None:
        yield skipped_for_lack_of_data("MNIST and 20news")
    cases = list(_scoring_cases())
    for title, race in [
        ("`predict_one`", _predict_one),
        (f"`predict` of {_BATCH_ROWS:,} rows", _predict),
        ("`predict` with `n_jobs=2`", _two_threads),
    ]:
        yield speed_table(title, [row for case in cases for row in race(case)])
    yield speed_table("One pass of the voted perceptron, degree 4", _voted_passes())
    for shape in _SHAPES:
        yield speed_table(f"Learning on a budget, per example: {_name(*shape)}", _learning(*shape))


def _name(n_features: int, dtype: type, n_classes: int) -> str:
    return f"{n_features} {dtype.__name__}, {n_classes} classes"


def _scoring_cases() -> Iterator[_Scoring]:
    for n_features, dtype, n_classes in _SHAPES:
        X, y = dense_problem(_BATCH_ROWS, n_features, n_classes=n_classes, dtype=dtype)
        yield _scoring(_name(n_features, dtype, n_classes), X, y, X, gamma=1 / n_features)
    for name in chosen("20news"):
        X, y, X_test, _ = load(name)
        work = f"{name}: sparse, 20 classes"
        yield _scoring(work, normalize(X), y, normalize(X_test[:_BATCH_ROWS]), gamma=1)


def _scoring(work: str, X: Any, y: Any, X_test: Any, *, gamma: float) -> _Scoring:
    # Every row becomes a vector: of ours by a vast margin, of an SVM by equal classes and a tiny C.
    classes = np.unique(y)
    rows = np.concatenate([np.flatnonzero(y == c)[: _N_VECTORS // len(classes)] for c in classes])
    X, y = X[rows], y[rows]
    ours = NormaClassifier(gamma=gamma, budget=_N_VECTORS, margin=1e9, max_iter=1).fit(X, y)
    svms = {name: make(C=0.001, gamma=gamma).fit(X, y) for name, make in SVC_PEERS.items()}
    assert all(len(model.support_) == _N_VECTORS for model in [ours, *svms.values()])
    return _Scoring(work, ours, svms, X_test)


def _predict_one(case: _Scoring) -> list[Comparison]:
    rows = list(case.X[:_RUN])
    layouts = [calls(numpy_peers.rbf_predictor(case.ours, order), rows) for order in ("C", "F")]
    peers = [Peer("NumPy", fastest(layouts), 2)]
    if not sparse.issparse(case.X):
        svm = onnx_peers.bound_svm(case.svms[SKLEARN], case.X[:_RUN])
        peers.append(Peer("ONNX Runtime", svm, 10))
    return compare(case.work, {"NormaClassifier": calls(case.ours.predict_one, rows)}, *peers)


def _predict(case: _Scoring) -> list[Comparison]:
    peers = [
        Peer(name, calls(svm.predict, [case.X]), _BATCH_TARGETS[name])
        for name, svm in case.svms.items()
    ]
    return compare(case.work, {"NormaClassifier": calls(case.ours.predict, [case.X])}, *peers)


def _two_threads(case: _Scoring) -> Iterator[Comparison]:
    threaded = copy.deepcopy(case.ours).set_params(n_jobs=2)
    stack = sparse.vstack if sparse.issparse(case.X) else np.vstack
    for X in (case.X, stack([case.X] * 10)):
        yield from compare(
            f"{case.work}, {X.shape[0]:,} rows",
            {"NormaClassifier": calls(threaded.predict, [X])},
            Peer("one thread", calls(case.ours.predict, [X]), 1.7),
        )


def _voted_passes() -> Iterator[Comparison]:
    for name in chosen("mnist"):
        yield from _voted_pass("MNIST: 81% zeros, 10 classes", *load(name)[:2], target=2)
    for n_features, dtype, n_classes in _SHAPES:
        X, y = dense_problem(10_000, n_features, n_classes=n_classes, dtype=dtype)
        work = f"10,000 dense rows of {_name(n_features, dtype, n_classes)}"
        yield from _voted_pass(work, X / n_features**0.5, y, target=1)


def _voted_pass(work: str, X: Any, y: Any, *, target: float) -> list[Comparison]:
    model = quartic_voted_perceptron()
    peer = Peer("NumPy", calls(numpy_peers.voted_perceptron_pass, [X], [y]), target)
    return compare(work, {"VotedPerceptron": calls(model.fit, [X], [y])}, peer)


def _learning(n_features: int, dtype: type, n_classes: int) -> Iterator[Comparison]:
    X, y = dense_problem(_WARM_UP_ROWS + _RUN, n_features, n_classes=n_classes, dtype=dtype)
    for name, make in (BUDGETED_LEARNERS if n_classes == 2 else BUDGETED_CLASSIFIERS).items():
        model = make(budget=_N_VECTORS).partial_fit(X[:-_RUN], y[:-_RUN])
        assert len(model.support_) == _N_VECTORS
        yield from _learning_beside_predicting(name, model, X[-_RUN:], y[-_RUN:])


def _learning_beside_predicting(name: str, model: Any, X: Any, y: Any) -> Iterator[Comparison]:
    rows, labels = list(X), y.tolist()
    peer = Peer("its predict_one", calls(model.predict_one, rows), 0.5)
    for work, timer in {
        "learn_one": lambda: time_calls(copy.deepcopy(model).learn_one, rows, labels),
        "partial_fit": lambda: time_calls(copy.deepcopy(model).partial_fit, [X], [y]) / len(X),
    }.items():
        yield from compare(work, {name: timer}, peer)
