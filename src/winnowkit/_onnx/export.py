"""The input and the outputs of an exported model."""

import json
import operator
import re
from typing import Any

import numpy as np

from winnowkit._core import (
    MISSING,
    LabelEncoder,
    MultiLabel,
    Novelty,
    PairwiseSet,
    Predictor,
    ReadLease,
    Schema,
    SupportSet,
    no_fork,
)
from winnowkit._learner import Estimator
from winnowkit._onnx import scores as scoring
from winnowkit._onnx.graph import Graph, Value
from winnowkit._utils.types import Array, State
from winnowkit._version import __version__
from winnowkit.features import Features
from winnowkit.snapshot import Snapshot, learner_of

ROWS = "N"
_SURROGATE = re.compile("[\ud800-\udfff]")


@no_fork
def to_onnx(model: Estimator | Snapshot) -> Any:
    """Export a trained model for ONNX Runtime, and so for services in other languages.

    The input, ``X``, is a float32 matrix. The outputs are ``label``, which is what `predict` gives,
    ``scores``, which is what `decision_function` gives, and with ``probability=True``,
    ``probabilities``. A regressor has only ``label``. The metadata ``feature_names`` and
    ``classes`` give the order of the columns, as JSON.

    Parameters
    ----------
    model : learner or Snapshot

    Returns
    -------
    onnx.ModelProto

    Raises
    ------
    ValueError
        With the reason, for a model that reads text or categories, hashes names, or has a callable
        or precomputed kernel.

    Examples
    --------
    >>> import numpy as np
    >>> from onnxruntime import InferenceSession
    >>> from winnowkit import Perceptron
    >>> model = Perceptron().fit([[0, 1], [1, 0]], ["up", "right"])
    >>> session = InferenceSession(to_onnx(model).SerializeToString())
    >>> label, scores = session.run(None, {"X": np.float32([[0, 2], [3, 1]])})
    >>> label.tolist(), scores.tolist()
    (['up', 'right'], [2.0, -2.0])
    """
    if not isinstance(model, Estimator | Snapshot):
        raise TypeError(
            f"to_onnx takes a winnowkit model, not a {type(model).__name__}: see from_sklearn"
        )
    graph, learner = Graph(), learner_of(model.snapshot())
    name, settings = type(learner).__name__, learner._trained.settings
    with ReadLease(learner._trained) as predictor:
        if (reason := _obstacle(predictor, settings["features"])) is not None:
            raise ValueError(f"cannot export this {name}: {reason}")
        X, names = _input(graph, predictor, settings["features"] is not None)
        scorer, encoder = predictor.scorer, predictor.encoder
        if isinstance(scorer, SupportSet):
            scores = scoring.kernel_scores(X, scorer, encoder.output_order)
        else:
            binarize = settings.get("binarize")
            scores = scoring.linear_scores(X, scorer, encoder.output_order, binarize)
        metadata = {} if names is None else {"feature_names": names}
        if isinstance(encoder, LabelEncoder):
            metadata["classes"] = encoder.classes.tolist()
            _classify(scores, predictor, encoder.classes, model.get_params())
        elif isinstance(encoder, Novelty):
            score = scores.columns(0)
            label = (score >= 0.0).then("Where", np.int64(1), np.int64(-1))
            graph.output("label", label, np.int64, [ROWS])
            _output_floats("scores", score)
        else:
            _output_floats("label", scores.columns(0))
    exported = graph.model(name, producer_name="winnowkit", producer_version=__version__)
    graph.onnx.helper.set_model_props(exported, {k: json.dumps(v) for k, v in metadata.items()})
    return exported


def _obstacle(predictor: Predictor, features: Features | None) -> str | None:
    """Why the model cannot be exported, or None if it can."""
    scorer, encoder = predictor.scorer, predictor.encoder
    formula = scorer.kernel.formula if isinstance(scorer, SupportSet) else None
    labels = encoder.classes.tolist() if isinstance(encoder, LabelEncoder) else None
    if formula == "callable":
        return "its kernel is a Python function"
    if formula == "precomputed":
        return "its kernel is precomputed, so it has no vectors to compare an example with"
    if features is not None and features.text:
        return f"the input is numeric, but it reads text from {features.text[0]!r}"
    if features is not None and features.hash_bits:
        return "it hashes names, so its features have no columns"
    if features is not None and features.crosses:
        return f"the input is numeric, but it crosses {features.crosses[0][0]!r} with another field"
    if dates := predictor.schema.date_fields:
        return f"the input is numeric, but it reads dates from {dates[0]!r}"
    if fields := predictor.schema.category_fields:
        return f"the input is numeric, but it reads categories from {fields[0]!r}"
    if not scorer.n_features or labels == []:
        return "it has not seen a feature, or a label"
    if any(type(label) is int and not -(2**63) <= label < 2**63 for label in labels or ()):
        return "a label does not fit in 64 bits"
    for label in labels or ():
        if isinstance(label, str) and _SURROGATE.search(label):
            return f"ONNX strings are UTF-8, which cannot hold the surrogate in label {label!r:.60}"
    return None


def _input(
    graph: Graph, predictor: Predictor, allows_missing: bool
) -> tuple[Value, list[Any] | None]:
    """The features in the model's order, and the names of the input's columns."""
    schema, scaling, width = predictor.schema, predictor.scaling, predictor.scorer.n_features
    sources, places = _sources(schema), {name: place for place, name in enumerate(schema.columns)}
    names = sorted(dict.fromkeys(sources), key=lambda name: places.get(name, len(places))) or None
    given = graph.input("X", np.float32, [ROWS, width if names is None else len(names)])
    faults, message = given.then("IsInf"), "X contains infinity"
    if not allows_missing:
        faults, message = faults.then("Or", given.then("IsNaN")), "X contains NaN or infinity"
    # Weights can be far outside float32's range, and sums of them can cancel.
    X = graph.refusing(given.cast(np.float64), faults, message)
    if names is not None and names != schema.names:
        places = {name: place for place, name in enumerate(names)}
        X = X.columns(np.array([places[name] for name in sources]))
        if any(is_indicator := list(map(operator.ne, sources, schema.names or ()))):
            is_missing = X.then("IsNaN").cast(np.float64)
            X = graph.node("Where", np.array(is_indicator), is_missing, X)
    return X if scaling is None else scoring.standardized(X, scaling, width), names


def _sources(schema: Schema) -> list[Any]:
    """The column that each feature comes from: its own, unless it marks a missing value."""
    names = schema.names or []
    columns = {f"{name}{MISSING}": name for name in (*schema.columns, *names)}
    return [
        columns.get(name, name.removesuffix(MISSING))
        if schema.reads_events and isinstance(name, str)
        else name
        for name in names
    ]


def _classify(raw: Value, predictor: Predictor, classes: Array, parameters: State) -> None:
    """Add a classifier's outputs, given the scorer's."""
    graph, n_classes = raw.graph, len(classes)
    calibrator, encoder = predictor.calibrator, predictor.encoder
    is_vote = isinstance(predictor.scorer, PairwiseSet) and n_classes > 2
    scores = scoring.one_vs_one(raw, n_classes) if is_vote else raw
    if calibrator is not None:
        slope, offsets = calibrator.platt(encoder.output_order)
        scores = scores * slope + offsets

    width: int | None = n_classes
    if isinstance(encoder, MultiLabel):
        graph.output("label", (scores > 0.0).cast(np.int64), np.int64, [ROWS, n_classes])
        logits, link = scores, "Sigmoid"
    else:
        logits, link = scores, "Softmax"
        if n_classes == 2:
            scores = scores if encoder.n_outputs == 1 else scores @ np.array([[-1.0], [1.0]])
            logits, scores, width = scores * np.array([0.0, 1.0]), scores.columns(0), None
        ignores_confidence = is_vote and not (parameters["break_ties"] or calibrator)
        ranked = logits.then("Round") if ignores_confidence else logits
        labels = _as_tensor(classes)
        label = graph.node("Gather", labels, ranked.then("ArgMax", axis=1, keepdims=0))
        graph.output("label", label, labels.dtype, [ROWS])

    if is_vote and parameters["decision_function_shape"] == "ovo":
        scores, width = raw, n_classes * (n_classes - 1) // 2
    _output_floats("scores", scores, width)
    if calibrator is not None:
        _output_floats("probabilities", logits.then(link), n_classes)


def _as_tensor(classes: Array) -> Array:
    labels = classes.tolist()
    dtypes = {str: object, bool: np.bool_, int: np.int64, float: np.float64}
    return np.array(labels, dtypes[type(labels[0])])


def _output_floats(name: str, value: Value, width: int | None = None) -> None:
    shape: list[int | str] = [ROWS] if width is None else [ROWS, width]
    value.graph.output(name, value.cast(np.float32), np.float32, shape)
