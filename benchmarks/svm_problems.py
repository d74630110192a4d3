"""The data sets that kernel SVMs are measured on, with settings that suit each."""

import functools
from typing import Any

from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler

import winnowkit
from benchmarks.data import Split, as_dense, load

C_AND_GAMMA = {
    "a9a": (1, 0.05),
    "ijcnn1": (32, 2),
    "letter": (16, 4),
    "mnist": (10, 0.02),
    "svmguide1": (2, 2),
    "20news": (10, 1),
}


def dense_split(name: str) -> Split:
    """Return a data set as arrays. One that has no test part gives up its last quarter."""
    X, y, X_test, y_test = load(name)
    if X_test is None:
        cut = 3 * len(y) // 4
        X, y, X_test, y_test = X[:cut], y[:cut], X[cut:], y[cut:]
    return Split(as_dense(X), y, as_dense(X_test), y_test)


def svc_split(name: str) -> Split:
    """Return a data set in the size and scale that `C_AND_GAMMA` is for."""
    X, y, X_test, y_test = dense_split(name)
    if name == "mnist":
        X, y = X[:10_000], y[:10_000]
    elif name == "svmguide1":
        X, X_test = map(MinMaxScaler((-1, 1)).fit(X).transform, (X, X_test))
    return Split(X, y, X_test, y_test)


@functools.cache
def fitted_svc(name: str) -> Any:
    C, gamma = C_AND_GAMMA[name]
    return winnowkit.SVC(C=C, gamma=gamma).fit(*svc_split(name)[:2])


def nystroem_pipeline(size: int, gamma: float | None, seed: int = 0) -> Pipeline:
    return make_pipeline(
        Nystroem(gamma=gamma, n_components=size, random_state=seed),
        SGDClassifier(random_state=seed),
    )


def percent_right(model: Any, split: Split) -> float:
    return 100 * float(model.score(split.X_test, split.y_test))
