"""Facts about any learner or snapshot."""

import math
from typing import Any

from winnowkit._core import MultiLabel, ReadLease, Schema
from winnowkit.base.classifier import as_label_sets
from winnowkit.base.detector import Detector
from winnowkit.base.regressor import Regressor
from winnowkit.snapshot import Snapshot, learner_of

METADATA_KEY = "command_line"

_MOST_OUTPUT = 2**22  # in scores and characters
_ATTRIBUTES = {
    "features": "n_features_in_",
    "examples_seen": "n_seen_",
    "mistakes": "n_mistakes_",
    "updates": "n_updates_",
    "recent_error": "recent_error_",
    "recent_log_loss": "recent_log_loss_",
    "compression_error": "compression_error_",
    "bytes": "n_bytes_",
}


def is_regressor(model: Any) -> bool:
    return isinstance(learner_of(model), Regressor)


def is_detector(model: Any) -> bool:
    return isinstance(learner_of(model), Detector)


def is_multi_label(model: Any) -> bool:
    return isinstance(learner_of(model)._trained.encoder, MultiLabel)


def has_probabilities(model: Any) -> bool:
    return hasattr(model, "predict_proba")


def require_probabilities(model: Any, option: str) -> None:
    if not hasattr(model, "classes_"):
        name = type(learner_of(model)).__name__
        raise ValueError(f"{option} does not apply: {name} has no classes")
    if not has_probabilities(model):
        raise ValueError(f"{option} needs a model trained with --set probability=true")


def is_trained(model: Any) -> bool:
    return learner_of(model)._model is not None


def hashes_names(model: Any) -> bool:
    features = learner_of(model).features
    hashes = features is not None and features.hash_bits is not None
    return hashes and schema_of(model).is_named


def folds_categories(model: Any) -> bool:
    return bool(getattr(learner_of(model).features, "fold_categories", False))


def is_positional(model: Any) -> bool:
    return not (hasattr(model, "feature_names_in_") or hashes_names(model))


def frame_columns(model: Any) -> list[str]:
    """The columns of the frames that it learned from, which even a model that hashes keeps."""
    return list(map(str, schema_of(model).columns))


def integer_names(model: Any) -> dict[str, int]:
    """Names that Python gave as integers, by the strings that they are in a file."""
    if not is_trained(model):
        return {}
    names = {*getattr(model, "feature_names_in_", ()), *schema_of(model).columns}
    return {str(name): name for name in names if isinstance(name, int) and str(name) not in names}


def schema_of(model: Any) -> Schema:
    with ReadLease(learner_of(model)._trained) as predictor:
        return predictor.schema


def metadata_of(model: Any) -> dict[str, Any]:
    """The metadata as a dict. A model that was saved from Python may have any kind, or none."""
    metadata = getattr(model, "metadata_", None)
    if isinstance(metadata, dict):
        return metadata
    return {} if metadata is None else {"metadata": metadata}


def notes_of(model: Any) -> Any:
    """What `train` recorded with the model. One that was trained in Python has no notes."""
    return metadata_of(model).get(METADATA_KEY, {})


def label_spellings(model: Any) -> dict[Any, str]:
    """How the training file wrote whole-number labels, where Python would write them otherwise."""
    return dict((notes_of(model).get("layout") or {}).get("label_spellings", ()))


def rows_per_call(model: Any) -> int:
    """How many rows to predict at once, so that the output is small whatever the labels."""
    labels = model.classes_.tolist() if hasattr(model, "classes_") else ()
    n_scores = len(labels) ** (2 if getattr(model, "decision_function_shape", "") == "ovo" else 1)
    return max(_MOST_OUTPUT // (1 + n_scores + sum(len(str(label)) for label in labels)), 1)


def predictions(model: Any, X: Any) -> list[Any]:
    """Predict plain Python values, or for a multi-label model, sets of them."""
    predicted = model.predict(X)
    if getattr(predicted, "ndim", 1) == 2:
        return as_label_sets(predicted, model.classes_)
    return predicted if isinstance(predicted, list) else list(predicted.tolist())


def error_name(model: Any) -> str:
    if is_regressor(model):
        return "absolute error"
    return "alarm rate" if is_detector(model) else "error"


def error_text(model: Any) -> str:
    error = getattr(model, "recent_error_", math.nan)
    return f"{error:.4g}" if is_regressor(model) else f"{error:.1%}"


def describe(model: Any) -> dict[str, Any]:
    """The model's settings, input and counters."""
    learner = learner_of(model)
    description: dict[str, Any] = {"learner": type(learner).__name__, "settings": repr(learner)}
    description["snapshot"] = isinstance(model, Snapshot)
    saved = notes_of(model)
    if "first_index" in saved:
        description["first_index"] = saved["first_index"]
    if layout := saved.get("layout"):
        description |= {"label": layout["label"], "columns": dict(layout["columns"])}
    if saved.get("missing"):
        description["missing"] = saved["missing"]
    if hasattr(model, "classes_"):
        description["classes"] = model.classes_.tolist()
    if hasattr(model, "support_"):
        description["support_vectors"] = len(model.support_)
    for name, attribute in _ATTRIBUTES.items():
        if math.isfinite(value := getattr(model, attribute, math.nan)):
            description[name] = value
    return description
