"""The linear learners' cells."""

import functools
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import sparse

from benchmarks import onnx_peers
from benchmarks.contenders import LINEAR_LEARNERS
from benchmarks.data import size_in_bytes
from benchmarks.matrix import linear_peers
from benchmarks.matrix.cases import (
    CLASS_COUNTS,
    FORMS,
    SIZES,
    Case,
    Inputs,
    inputs_of,
    public_cases,
)
from benchmarks.matrix.cells import Cell, Entry, is_chosen, race
from benchmarks.matrix.encoding import encoder_for
from benchmarks.matrix.limits import least_seconds
from benchmarks.matrix.linear_peers import NumpyPerceptron, VowpalWabbit
from benchmarks.timing import Timer, afresh, calls, time_calls
from winnowkit import AveragedPerceptron, BalancedWinnow, Winnow1, Winnow2

_USUAL_ROWS = 10_000
_BATCH_ROWS, _N_BATCHES = 32, 10
_RUN = 200
_WARM_UP_ROWS = 2000
_MOST_RIVER_CLASSES = 20  # it keeps a model for each, and is already far behind at 20
_AVERAGING = (AveragedPerceptron, BalancedWinnow)
_BINARIZING = (Winnow1, Winnow2)


def cells() -> Iterator[Cell]:
    for case in [*_generated_cases(), *public_cases()]:
        for work, entries in _WORK.items():
            is_per_call = work in ("partial_fit", "predict_one", "learn_one")
            if not is_chosen("linear", work, case) or (is_per_call and case.size == "long"):
                continue
            inputs = inputs_of(case, _USUAL_ROWS)
            if not (inputs.is_frame and work.endswith("_one")):
                yield from race(work, case, entries(inputs))


def _generated_cases() -> Iterator[Case]:
    for form, n_classes, size in itertools.product(FORMS, CLASS_COUNTS, SIZES):
        # With many classes and much data the form hardly matters, and the peers take seconds.
        if n_classes == 2 or size in ("tiny", "usual") or form in ("float64", "CSR"):
            yield Case(form, n_classes, size)


def _fit(inputs: Inputs, *, shuffle: bool) -> Iterator[Entry]:
    X, y, encode = inputs.X, inputs.y, encoder_for(inputs, learns_names=True)

    def timed(fit: Callable[[Any, Any], object]) -> Timer:
        return calls(lambda X, y: fit(encode(X), y), [X], [y])

    @functools.cache
    def peers(averages: bool) -> dict[str, Timer]:
        model = linear_peers.sklearn_model(averages=averages, shuffle=shuffle)
        found = {"scikit-learn": timed(model.fit)}
        mlpack = linear_peers.mlpack_fit()
        if mlpack and not (averages or shuffle or sparse.issparse(inputs.numbers)):
            found["mlpack"] = timed(mlpack)
        return found

    for learner in LINEAR_LEARNERS:
        ours = calls(learner(max_iter=1, shuffle=shuffle).fit, [X], [y])
        yield Entry(
            learner.__name__, ours, peers(learner in _AVERAGING), _batch_limit(inputs, learner)
        )


def _partial_fit(inputs: Inputs) -> Iterator[Entry]:
    batches, labels = inputs.batches(_BATCH_ROWS, _N_BATCHES)
    encode = encoder_for(inputs)

    @functools.cache
    def peers(averages: bool) -> dict[str, Timer]:
        model = linear_peers.sklearn_model(averages=averages, shuffle=False)
        model.partial_fit(encode(batches[0]), labels[0], classes=np.unique(inputs.y))
        found = {
            "scikit-learn": calls(lambda X, y: model.partial_fit(encode(X), y), batches, labels)
        }
        if not inputs.is_frame and not sparse.issparse(inputs.X):
            learn_one = NumpyPerceptron(inputs, averages=averages).learn_one
            found["NumPy"] = calls(lambda X, y: [*map(learn_one, X, y.tolist())], batches, labels)
        return found

    for learner in LINEAR_LEARNERS:
        ours = afresh(_trained(learner, inputs), "partial_fit", batches, labels)
        yield Entry(learner.__name__, ours, peers(learner in _AVERAGING))


def _predict(inputs: Inputs) -> Iterator[Entry]:
    X, encode = inputs.X, encoder_for(inputs)
    n_rows = max(inputs.y.max() + 1, 400)
    sklearn = linear_peers.sklearn_model(averages=False, shuffle=False)
    sklearn.fit(inputs.numbers[:n_rows], inputs.y[:n_rows])
    shared = {"scikit-learn": calls(lambda X: sklearn.predict(encode(X)), [X])}
    if inputs.numbers.dtype == np.float32:
        shared["ONNX Runtime"] = onnx_peers.linear_batch(sklearn, X)

    @functools.cache
    def peers(binarizes: bool) -> dict[str, Timer]:
        predict = NumpyPerceptron(inputs, binarizes=binarizes).predict
        found = {"NumPy": calls(predict, [X])}
        if not sparse.issparse(inputs.numbers):
            found["NumPy in blocks"] = calls(functools.partial(predict, in_blocks=True), [X])
        return found if binarizes else found | shared

    for learner in LINEAR_LEARNERS:
        ours = calls(learner(max_iter=1).fit(X[:_USUAL_ROWS], inputs.y[:_USUAL_ROWS]).predict, [X])
        yield Entry(
            learner.__name__, ours, peers(learner in _BINARIZING), _batch_limit(inputs, learner)
        )


def _one_example(inputs: Inputs, *, learns: bool) -> Iterator[Entry]:
    examples = inputs.examples(slice(-_RUN, None))
    labels = inputs.y[-_RUN:].tolist() if learns else None
    method = "learn_one" if learns else "predict_one"
    shared = _named_peers(inputs, examples, labels) if inputs.is_named else {}
    history = inputs.examples(_warm_up(inputs)), inputs.y[_warm_up(inputs)].tolist()
    for learner in LINEAR_LEARNERS:
        numpy = NumpyPerceptron(
            inputs, averages=learner in _AVERAGING, binarizes=learner in _BINARIZING
        )
        model = _trained(learner, inputs)
        is_dense = not sparse.issparse(inputs.numbers)
        weight_bytes = is_dense * 8 * _n_products(inputs, learner) // len(inputs.y)
        if learns:
            time_calls(numpy.learn_one, *history)
            ours, peer = (afresh(each, method, examples, labels) for each in (model, numpy))
        else:
            ours, peer = calls(model.predict_one, examples), calls(numpy.predict_one, examples)
        yield Entry(learner.__name__, ours, {"NumPy": peer, **shared}, least_seconds(weight_bytes))


def _named_peers(inputs: Inputs, examples: list[Any], labels: Any) -> dict[str, Timer]:
    n_classes = inputs.y.max() + 1
    answers = inputs.y[-_RUN:].tolist()
    vw = VowpalWabbit(n_classes)
    lessons = list(map(vw.line, examples, answers))
    time_calls(vw.learn, lessons)
    questions = list(map(vw.line, examples))
    peers = {"Vowpal Wabbit": calls(vw.learn, lessons) if labels else calls(vw.predict, questions)}
    if n_classes <= _MOST_RIVER_CLASSES:
        # River takes no tokens, so it gets them as dicts, made off the clock.
        dicts = [x if isinstance(x, dict) else dict.fromkeys(x, 1.0) for x in examples]
        river = linear_peers.river_model(n_classes)
        time_calls(river.learn_one, dicts, answers)
        peers["River"] = calls(river.learn_one if labels else river.predict_one, dicts, labels)
    return peers


def _warm_up(inputs: Inputs) -> slice:
    """Rows to learn from before a per-call race, which mostly uses others."""
    return slice(_BATCH_ROWS * _N_BATCHES // 4, min(_WARM_UP_ROWS, len(inputs.y) - _RUN))


def _trained(learner: type, inputs: Inputs) -> Any:
    rows = _warm_up(inputs)
    return learner(classes=np.unique(inputs.y)).partial_fit(inputs.X[rows], inputs.y[rows])


def _n_products(inputs: Inputs, learner: type) -> int:
    """Zeros need none."""
    used = inputs.numbers > 0 if learner in _BINARIZING else inputs.numbers != 0
    n_classes = inputs.y.max() + 1
    return int(used.sum() * (1 if n_classes == 2 else n_classes))


def _batch_limit(inputs: Inputs, learner: type) -> float:
    """Products are in float64 whatever the data, as the weights are."""
    if inputs.is_named:
        return 0
    return least_seconds(size_in_bytes(inputs.numbers), _n_products(inputs, learner))


_WORK: dict[str, Callable[[Inputs], Iterator[Entry]]] = {
    "fit": functools.partial(_fit, shuffle=True),
    "fit in order": functools.partial(_fit, shuffle=False),
    "partial_fit": _partial_fit,
    "predict": _predict,
    "predict_one": functools.partial(_one_example, learns=False),
    "learn_one": functools.partial(_one_example, learns=True),
}
