"""
Time per call over a run of 1,000 different examples, Python's loop included on both sides. Models
have first learned from 1,000 others, and each round of `learn_one` starts again from there. The
bare `dot` has weights of the example's dtype, and checks, labels and learns nothing. ONNX Runtime
is given float32 rows, converted off the clock: "exported" is skl2onnx's graph under `run`, and
"tuned" a two-node graph with bound buffers. Keys parsed from JSON are new objects in every example.
"""

import json
import statistics
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from river import linear_model as river_linear_model

from benchmarks import onnx_peers
from benchmarks.contenders import LINEAR_LEARNERS, sklearn_perceptron
from benchmarks.report import speed_table
from benchmarks.timing import Comparison, Peer, Timer, calls, compare, time_calls
from benchmarks.workloads import as_dicts, dense_problem, sparse_problem

_RUN = 1000
_PARSED_AT_ONCE = 50


class _Stream:
    """Examples whose first run trains a model and whose second is timed."""

    def __init__(
        self, examples: Sequence[Any], y: Any, clock: Callable[..., float] = time_calls
    ) -> None:
        labels = y.astype(bool).tolist()
        self._warm_up = examples[:_RUN], labels[:_RUN]
        self._examples, self._labels = examples[_RUN:], labels[_RUN:]
        self._clock = clock

    def predicting(self, learner: type) -> Timer:
        predict_one = self._trained(learner).predict_one
        return lambda: self._clock(predict_one, self._examples)

    def learning(self, learner: type) -> Timer:
        return lambda: self._clock(self._trained(learner).learn_one, self._examples, self._labels)

    def _trained(self, learner: type) -> Any:
        model = learner()
        for x, y in zip(*self._warm_up, strict=True):
            model.learn_one(x, y)
        return model


def run() -> Iterator[str]:
    for dtype in (np.float64, np.float32):
        yield speed_table(f"100 dense {dtype.__name__} features", _dense(dtype))
    for keys, (X, y) in {
        "the same 30 keys": dense_problem(2 * _RUN, 30),
        "30 keys out of 3,000": sparse_problem(2 * _RUN, 3000, 30),
    }.items():
        dicts = as_dicts(X)
        yield speed_table(f"Dicts of {keys}, shared key objects", _dicts(_Stream(dicts, y)))
        documents = [json.dumps(example) for example in dicts[_RUN:]]
        parsed = _Stream([*dicts[:_RUN], *documents], y, clock=_time_parsed_calls)
        yield speed_table(f"Dicts of {keys}, parsed from JSON", _dicts(parsed))


def _dense(dtype: type) -> Iterator[Comparison]:
    X, y = dense_problem(2 * _RUN, 100, dtype=dtype)
    rows = list(X)
    stream = _Stream(rows, y)
    fitted = sklearn_perceptron(1).fit(X[:_RUN], y[:_RUN])
    dot = calls(fitted.coef_[0].astype(dtype).dot, rows[_RUN:])
    yield from compare(
        "predict_one",
        _for_each_learner(stream.predicting),
        Peer("NumPy w.dot(x)", dot, 2),
        Peer("ONNX Runtime, exported", onnx_peers.exported_model(fitted, X[_RUN:]), 50),
        Peer("ONNX Runtime, tuned", onnx_peers.tuned_linear_model(fitted, X[_RUN:]), 50),
    )
    yield from compare(
        "learn_one", _for_each_learner(stream.learning), Peer("NumPy w.dot(x)", dot, 1.5)
    )


def _dicts(stream: _Stream) -> Iterator[Comparison]:
    for work, make_timer, target in [
        ("predict_one", stream.predicting, 4),
        ("learn_one", stream.learning, 8),
    ]:
        river = Peer("River", make_timer(river_linear_model.Perceptron), target)
        yield from compare(work, _for_each_learner(make_timer), river)


def _for_each_learner(make_timer: Callable[[type], Timer]) -> dict[str, Timer]:
    return {learner.__name__: make_timer(learner) for learner in LINEAR_LEARNERS}


def _time_parsed_calls(
    function: Callable[..., object], documents: Sequence[str], labels: Sequence[Any] | None = None
) -> float:
    """Parse a few documents off the clock, then time them while still in cache, as in a service."""
    seconds = []
    for start in range(0, len(documents), _PARSED_AT_ONCE):
        chunk = slice(start, start + _PARSED_AT_ONCE)
        examples = [json.loads(document) for document in documents[chunk]]
        seconds.append(time_calls(function, examples, labels and labels[chunk]))
    return statistics.fmean(seconds)
