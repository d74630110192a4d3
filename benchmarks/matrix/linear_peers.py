"""Linear classifiers from other libraries, and in NumPy, behind the calls that ours have."""

import functools
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import numpy as np
import vowpalwabbit
from river import linear_model, multiclass
from scipy import sparse
from sklearn.linear_model import SGDClassifier

from benchmarks.contenders import sklearn_perceptron
from benchmarks.matrix.cases import Inputs
from benchmarks.matrix.encoding import encoder_for, splitter_for

_BLOCK_VALUES = 2**16


def sklearn_model(*, averages: bool, shuffle: bool) -> Any:
    if not averages:
        return sklearn_perceptron(1, shuffle=shuffle)
    options = {"penalty": None, "learning_rate": "constant", "eta0": 1, "tol": None}
    return SGDClassifier("perceptron", average=True, max_iter=1, shuffle=shuffle, **options)


def mlpack_fit() -> Callable[[Any, Any], object] | None:
    """One pass in order. A mistake updates two classes, where we update all that are wrong."""
    if not find_spec("mlpack"):
        return None
    import mlpack

    return lambda X, y: mlpack.perceptron(training=X, labels=y, max_iterations=1)


class NumpyPerceptron:
    """As an expert would write it. Its only check is that a batch's scores are finite."""

    def __init__(self, inputs: Inputs, *, averages: bool = False, binarizes: bool = False) -> None:
        n_classes, width = inputs.y.max() + 1, inputs.numbers.shape[1]
        n_units = 1 if n_classes == 2 else n_classes
        self._is_sparse = sparse.issparse(inputs.numbers)
        # It may keep float32 weights for float32 data, as scikit-learn does. Ours are float64.
        dtype = np.float32 if inputs.numbers.dtype == np.float32 else np.float64
        shape = (width,) if n_units == 1 else (width, n_units)
        self.weights = np.random.default_rng(0).normal(0, 0.01, shape).astype(dtype)
        if not self._is_sparse:
            self.weights = np.asfortranarray(self.weights)
        self.intercepts = 0.0 if n_units == 1 else np.zeros(n_units, dtype)
        self._lags, self._age = np.zeros_like(self.weights) if averages else None, 0
        self._signs = [-1.0, 1.0] if n_units == 1 else list(2 * np.eye(n_units, dtype=dtype) - 1)
        self._classes, self._binarizes = np.arange(n_classes), binarizes
        self._encode = encoder_for(inputs)
        self._split = splitter_for(inputs) if self._is_sparse else None

    def predict(self, X: Any, in_blocks: bool = False) -> Any:
        X = self._encode(X)
        if in_blocks:  # so that conversions and scores stay in cache
            step = 1 + _BLOCK_VALUES // max(self.weights.shape)
            return np.concatenate([self._decide(X[i : i + step]) for i in range(0, len(X), step)])
        return self._decide(X)

    def _decide(self, X: Any) -> Any:
        if self._binarizes and self._is_sparse:
            X = sparse.csr_matrix(((X.data > 0).astype(float), X.indices, X.indptr), X.shape)
        elif self._binarizes and X.dtype != bool:
            X = X > 0
        scores = X.astype(self.weights.dtype, copy=False) @ self.weights
        scores += self.intercepts
        if not np.isfinite(scores.sum()):
            raise ValueError("X is not finite")
        return self._classes.take(scores > 0 if scores.ndim == 1 else scores.argmax(axis=1))

    def predict_one(self, x: Any) -> Any:
        if self._split is None:
            scores = (x > 0 if self._binarizes else x).dot(self.weights) + self.intercepts
        else:
            columns, x = self._split(x)
            scores = x.dot(self.weights.take(columns, axis=0)) + self.intercepts
        return scores > 0 if self.weights.ndim == 1 else scores.argmax()

    def learn_one(self, x: Any, y: int) -> None:
        columns, x = (slice(None), x) if self._split is None else self._split(x)
        x, signs = x > 0 if self._binarizes else x, self._signs[y]
        wrong = signs * (x.dot(self.weights[columns]) + self.intercepts) <= 0
        self._age += 1
        if self.weights.ndim == 1:
            if not wrong:
                return
            cells, change = columns, signs * x
        else:
            units = wrong.nonzero()[0]
            if not len(units):
                return
            cells = (columns, units) if self._split is None else np.ix_(columns, units)
            change = x[:, None] * signs[units]
        self.weights[cells] += change
        self.intercepts += signs * wrong
        if self._lags is not None:
            self._lags[cells] += self._age * change


def river_model(n_classes: int) -> Any:
    binary = linear_model.Perceptron()
    return binary if n_classes == 2 else multiclass.OneVsRestClassifier(binary)


class VowpalWabbit:
    """Its examples are lines of text, made off the clock."""

    def __init__(self, n_classes: int) -> None:
        self._is_binary = n_classes == 2
        classes = "--binary" if self._is_binary else f"--oaa {n_classes}"
        workspace = vowpalwabbit.Workspace(f"--quiet --sgd --loss_function hinge {classes}")
        self.learn, self.predict = workspace.learn, workspace.predict

    def line(self, x: Any, y: int | None = None) -> str:
        label = "" if y is None else 2 * y - 1 if self._is_binary else y + 1
        spell = functools.partial(map, "{0[0]}:{0[1]:.6f}".format)
        return f"{label} | {' '.join(spell(x.items()) if isinstance(x, dict) else x)}"
