"""The kernel learners' cells. They vary one thing at a time, since an SVM's peers take seconds."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import sparse

import winnowkit
from benchmarks import onnx_peers
from benchmarks.data import size_in_bytes
from benchmarks.matrix import kernel_peers
from benchmarks.matrix.cases import FORMS, Case, Inputs, inputs_of, public_cases
from benchmarks.matrix.cells import Cell, Entry, is_chosen, race
from benchmarks.matrix.encoding import encoder_for
from benchmarks.matrix.kernel_peers import RULES, NumpyKernelModel
from benchmarks.matrix.limits import least_seconds
from benchmarks.matrix.linear_peers import NumpyPerceptron
from benchmarks.svm_peers import SKLEARN, SVC_PEERS
from benchmarks.timing import Timer, afresh, calls

_USUAL_ROWS = 2000
_BUDGET = 500
_N_BATCHES = 5
_RUN = 160
_MOST_SVM_ROWS = 6000
_ONE_UNIT = ("NormaRegressor", "NormaNoveltyDetector")
_BATCH_ONLY = ("DualPerceptron", "SVC")


class _Models:
    """Every learner, fitted to the first rows of one case."""

    def __init__(self, inputs: Inputs) -> None:
        self.inputs, self.n_classes = inputs, inputs.y.max() + 1
        self.names = [name for name in RULES if self.n_classes == 2 or name not in _ONE_UNIT]
        rows = slice(min(_USUAL_ROWS, len(inputs.y) - _RUN))
        self.X, self.y = inputs.X[rows], inputs.y[rows]
        self.gamma = winnowkit.KernelPerceptron(max_iter=1).fit(self.X, self.y).gamma_
        signs = 2.0 * np.eye(self.n_classes) - 1
        self.targets = signs[inputs.y, 1] if self.n_classes == 2 else signs[inputs.y]
        self.fitted = functools.cache(lambda name: self.blank(name).fit(self.X, self.y))

    def blank(self, name: str) -> Any:
        learner = getattr(winnowkit, name)()
        options = {"kernel": "rbf", "gamma": self.gamma, "budget": _BUDGET, "shuffle": False}
        options |= {} if name == "SVC" else {"max_iter": 1}
        return learner.set_params(**{k: v for k, v in options.items() if hasattr(learner, k)})

    def in_numpy(self, name: str, room: int = 0) -> NumpyKernelModel:
        return NumpyKernelModel(self.fitted(name), self.inputs, RULES[name], room)

    def predictors(self, name: str) -> dict[str, Any]:
        """The peers in NumPy. A sum of linear kernels is a perceptron's weight vector."""
        if RULES[name].is_linear:
            return {"NumPy": NumpyPerceptron(self.inputs)}
        found = {"NumPy": self.in_numpy(name)}
        if self.n_classes > 2 and not RULES[name].votes:
            found["SciPy"] = self.in_numpy(name).with_sparse_coefficients()
        return found

    def limit(self, name: str, n_rows: int) -> float:
        """Zeros need no products, and a single example reads no feature that it lacks."""
        vectors, coefficients = self.fitted(name).support_vectors_, self.fitted(name).dual_coef_
        if sparse.issparse(self.inputs.numbers) or RULES[name].is_linear:
            return 0
        share = np.mean(self.inputs.numbers != 0)
        n_bytes, n_products = int(share * size_in_bytes(vectors)), n_rows * share * vectors.size
        for_coefficients = least_seconds(0, n_rows * np.count_nonzero(coefficients))
        return least_seconds(n_bytes, n_products, vectors.dtype) + for_coefficients


def cells() -> Iterator[Cell]:
    for case in [*_generated_cases(), *public_cases()]:
        models = None
        for work, entries in _WORK.items():
            is_per_call = work not in ("fit", "predict")
            if is_chosen("kernel", work, case) and not (is_per_call and case.size == "long"):
                models = models or _Models(inputs_of(case, _USUAL_ROWS))
                if not (models.inputs.is_frame and is_per_call):
                    yield from race(work, case, entries(models))


def _generated_cases() -> Iterator[Case]:
    yield from (Case(form, 2, "usual") for form in FORMS)
    for form in ("float64", "float32", "CSR"):
        yield from (Case(form, n_classes, "usual") for n_classes in (20, 200))
        yield from (Case(form, 2, size) for size in ("tiny", "long", "wide"))


def _fit(models: _Models) -> Iterator[Entry]:
    X, y, encode = models.inputs.X, models.inputs.y, encoder_for(models.inputs, learns_names=True)

    def numpy(name: str) -> Timer:
        rule = RULES[name]
        options = (models.targets, rule, 0 if rule.is_linear else models.gamma, _BUDGET)
        return calls(lambda X: kernel_peers.fit(encode(X), *options), [X])

    for name in models.names:
        if name != "SVC":
            yield Entry(name, calls(models.blank(name).fit, [X], [y]), {"NumPy": numpy(name)})
    first = [X[:_MOST_SVM_ROWS]], [y[:_MOST_SVM_ROWS]]
    peers = {
        peer: calls(lambda X, y, make=make: make(gamma=models.gamma).fit(encode(X), y), *first)
        for peer, make in SVC_PEERS.items()
    }
    yield Entry("SVC", calls(models.blank("SVC").fit, *first), peers)


def _predict(models: _Models) -> Iterator[Entry]:
    X, encode = models.inputs.X, encoder_for(models.inputs)
    for name in models.names:
        peers = {}
        if name != "SVC" or models.n_classes == 2:
            peers = {key: calls(peer.predict, [X]) for key, peer in models.predictors(name).items()}
        for peer, make in SVC_PEERS.items() if name == "SVC" else ():
            svm = make(gamma=models.gamma).fit(encode(models.X), models.y)
            peers[peer] = calls(lambda X, svm=svm: svm.predict(encode(X)), [X])
        ours = calls(models.fitted(name).predict, [X])
        yield Entry(name, ours, peers, models.limit(name, len(models.inputs.y)))


def _predict_one(models: _Models) -> Iterator[Entry]:
    inputs = models.inputs
    examples = inputs.examples(slice(-_RUN, None))
    for name in models.names:
        if name != "SVC" or models.n_classes == 2:
            predictors = models.predictors(name).items()
            peers = {key: calls(peer.predict_one, examples) for key, peer in predictors}
        else:
            svm = SVC_PEERS[SKLEARN](gamma=models.gamma).fit(models.X, models.y)
            peers = {SKLEARN: calls(svm.predict, inputs.batches(1, 10)[0])}
            if not sparse.issparse(inputs.X):
                peers["ONNX Runtime"] = onnx_peers.bound_svm(svm, inputs.X[-10:])
        ours = calls(models.fitted(name).predict_one, examples)
        yield Entry(name, ours, peers, models.limit(name, 1))


def _learning(models: _Models, *, one_by_one: bool) -> Iterator[Entry]:
    inputs, last = models.inputs, slice(-_RUN, None)
    examples, targets = inputs.examples(last), list(models.targets[last])
    batches = Inputs(inputs.X[last], inputs.y[last], None).batches(_RUN // _N_BATCHES, _N_BATCHES)
    for name in models.names:
        if name in _BATCH_ONLY:
            continue
        numpy = afresh(models.in_numpy(name, room=_BUDGET), "learn_one", examples, targets)
        if one_by_one:
            ours = afresh(models.fitted(name), "learn_one", examples, inputs.y[last].tolist())
            yield Entry(name, ours, {"NumPy": numpy}, models.limit(name, 1))
        else:
            ours = afresh(models.fitted(name), "partial_fit", *batches)
            yield Entry(name, ours, {"NumPy": lambda numpy=numpy: numpy() * len(batches[1][0])})


_WORK: dict[str, Callable[[_Models], Iterator[Entry]]] = {
    "fit": _fit,
    "partial_fit": functools.partial(_learning, one_by_one=False),
    "predict": _predict,
    "predict_one": _predict_one,
    "learn_one": functools.partial(_learning, one_by_one=True),
}
