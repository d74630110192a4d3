"""Online kernel learners as an expert would write them in NumPy. They check nothing.

The Forgetron and `BudgetSVC` have no other implementation to race. Their stand-ins do the kernel
evaluations that the rules cannot avoid, but no shrinking, merging or averaging.
"""

import copy
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from benchmarks.matrix.cases import Inputs
from benchmarks.matrix.encoding import encoder_for, splitter_for

_BLOCK_ROWS = 256


class Rule(NamedTuple):
    step: Callable[[Any, Any], Any]
    """From an example's scores and targets to its coefficients."""
    is_budgeted: bool = False
    evaluates_victim: bool = False
    is_linear: bool = False
    votes: bool = False


def _perceptron(scores: Any, targets: Any) -> Any:
    return targets * (targets * scores <= 0)


def _hinge(scores: Any, targets: Any) -> Any:
    return targets * (targets * scores <= 1)


def _against_rival(margin: float) -> Callable[[Any, Any], Any]:
    def step(scores: Any, targets: Any) -> Any:
        if not scores.ndim:
            return targets * (targets * scores <= margin)
        truth, rival = targets.argmax(), (scores - 1e30 * (targets > 0)).argmax()
        change = np.zeros_like(scores)
        if scores[truth] - scores[rival] <= margin:
            change[truth], change[rival] = 1, -1
        return change

    return step


class _Novelty:
    """Its level moves until a twentieth of the examples fall below it."""

    def __init__(self, level: float = 1, rate: float = 1) -> None:
        self._level, self._rate = level, np.float64(rate)

    def __call__(self, score: Any, _: Any) -> Any:
        is_novel = bool(score <= self._level)
        self._level *= math.exp(0.1 * (0.05 - is_novel))
        return self._rate * is_novel


RULES = {
    "DualPerceptron": Rule(_perceptron, is_linear=True),
    "KernelPerceptron": Rule(_perceptron),
    "VotedPerceptron": Rule(_perceptron, votes=True),
    "Forgetron": Rule(_against_rival(0), is_budgeted=True, evaluates_victim=True),
    "NormaClassifier": Rule(_hinge, is_budgeted=True),
    "NormaRegressor": Rule(lambda score, target: 0.15 * (target - score), is_budgeted=True),
    "NormaNoveltyDetector": Rule(_Novelty(), is_budgeted=True),
    "BudgetSVC": Rule(_against_rival(1), is_budgeted=True, evaluates_victim=True),
    "SVC": Rule(_hinge),
}


def _finish(products: Any, offsets: Any, own_offsets: Any, gamma: float) -> Any:
    """From 2 gamma x·z to the RBF kernel, in place. A gamma of 0 stands for the linear kernel."""
    if gamma:
        products -= offsets
        products -= own_offsets
        np.exp(products, out=products)
    return products


def _dense(products: Any) -> Any:
    return products.toarray() if sparse.issparse(products) else products


class NumpyKernelModel:
    """It starts with the vectors of one of our models. Sparse ones only predict."""

    def __init__(self, model: Any, inputs: Inputs, rule: Rule, room: int = 0) -> None:
        vectors = model.support_vectors_
        if isinstance(rule.step, _Novelty):
            rule = rule._replace(step=_Novelty(model.offset_, model.dual_coef_.max()))
        self._rule, self._gamma = rule, 0 if rule.is_linear else model.gamma_
        self._dtype, self._count = vectors.dtype, vectors.shape[0]
        self._encode, self._split = encoder_for(inputs), None
        self._offsets = np.pad(self._gamma * row_norms(vectors, squared=True), (0, room))
        self._factor = 2 * self._gamma or 1
        coefficients = np.pad(_dense(model.dual_coef_).T, [(0, room), (0, 0)])
        self._coefficients = np.ascontiguousarray(coefficients.squeeze(), self._dtype)
        self._budget = model.budget if rule.is_budgeted else self._count + room
        self._n_added, self._sparse = self._count, None
        if sparse.issparse(inputs.numbers):
            self._split = splitter_for(inputs)
            # A named model's columns are in order of arrival, which changes no cost.
            vectors = sparse.csr_matrix(self._factor * vectors)
            vectors.resize(self._count, inputs.numbers.shape[1])
            self._columns = vectors.T.tocsr()
        else:
            self._vectors = np.pad(self._factor * vectors, [(0, room), (0, 0)])
            self._columns = self._vectors.T

    def with_sparse_coefficients(self) -> "NumpyKernelModel":
        """For predicting among many classes, of which each vector has a few."""
        self._sparse = sparse.csr_matrix(self._coefficients.T)
        return self

    def predict(self, X: Any) -> Any:
        X = self._encode(X).astype(self._dtype, copy=False)
        own = self._gamma * row_norms(X, squared=True)[:, None]
        labels = []
        for start in range(0, X.shape[0], _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            values = _dense(X[rows] @ self._columns)
            labels.append(self._decide(_finish(values, self._offsets, own[rows], self._gamma)))
        return np.concatenate(labels)

    def predict_one(self, x: Any) -> Any:
        return self._decide(self._values(x))

    def _decide(self, values: Any) -> Any:
        if self._rule.votes:
            scores = self._votes(values)
        elif self._sparse is not None:
            scores = (self._sparse @ values.T).T
        else:
            scores = values @ self._coefficients[: self._count]
        return scores > 0 if self._coefficients.ndim == 1 else scores.argmax(axis=-1)

    def _votes(self, values: Any) -> Any:
        if not hasattr(self, "_log"):
            columns = self._coefficients.reshape(len(self._coefficients), -1).T
            self._log = [(np.flatnonzero(c), c[c != 0], np.abs(c[c != 0])) for c in columns]
        if self._coefficients.ndim == 1:
            running = np.cumsum(values * self._coefficients, axis=-1)
            return np.sign(running, out=running) @ self._log[0][2]
        return np.stack(
            [np.sign(np.cumsum(values[..., k] * c, axis=-1)) @ ages for k, c, ages in self._log], -1
        )

    def _values(self, x: Any) -> Any:
        if self._split is None:
            x = x.astype(self._dtype, copy=False)
            products = self._vectors[: self._count].dot(x)
        else:
            columns, x = self._split(x)
            products = x @ self._columns[columns]
        return _finish(products, self._offsets[: self._count], self._gamma * x.dot(x), self._gamma)

    def learn_one(self, x: Any, targets: Any) -> None:
        """With sparse vectors it finds the update, but cannot afford to store it."""
        step = self._rule.step(self._values(x) @ self._coefficients[: self._count], targets)
        if self._split is not None or not step.any():
            return
        slot = self._n_added % self._budget
        if self._rule.evaluates_victim and slot < self._count:
            self._values(self._vectors[slot])
        self._vectors[slot], self._offsets[slot] = self._factor * x, self._gamma * x.dot(x)
        self._coefficients[slot] = step
        self._n_added += 1
        self._count = min(self._n_added, self._budget)


def fit(X: Any, targets: Any, rule: Rule, gamma: float, budget: int) -> Any:
    """One pass, in blocks whose kernel values come from matrix products."""
    X = X.astype(np.float32 if X.dtype == np.float32 and gamma else np.float64, copy=False)
    rule = copy.deepcopy(rule)  # whose step may keep a level
    budget = budget if rule.is_budgeted else X.shape[0]
    offsets, targets = gamma * row_norms(X, squared=True), targets.astype(X.dtype)
    rows, coefficients = np.zeros(budget, np.intp), np.zeros((budget, *targets.shape[1:]), X.dtype)

    def kernel(first: Any, second: Any) -> Any:
        products = _dense(((2 * gamma or 1) * X[first]) @ X[second].T)
        return _finish(products, offsets[second], offsets[first, None], gamma)

    n_added = 0
    for start in range(0, X.shape[0], _BLOCK_ROWS):
        block, count = slice(start, start + _BLOCK_ROWS), min(n_added, budget)
        values, gram = kernel(block, rows[:count]), kernel(block, block)
        scores, victims, n_before = values @ coefficients[:count], [], n_added
        for i, target in enumerate(targets[block]):
            step = rule.step(scores[i], target)
            if not step.any():
                continue
            slot = n_added % budget
            if n_added >= budget and n_added - n_before < budget:
                _add(scores[i + 1 :], values[i + 1 :, slot], -coefficients[slot])
                victims.append(rows[slot])
            _add(scores[i + 1 :], gram[i, i + 1 :], step)
            rows[slot], coefficients[slot] = start + i, step
            n_added += 1
        if rule.evaluates_victim and victims:
            kernel(victims, rows)
    return coefficients


def _add(scores: Any, values: Any, step: Any) -> None:
    if scores.ndim == 1:
        scores += step * values
    else:
        units = step.nonzero()[0]
        scores[:, units] += values[:, None] * step[units]
