"""What the subcommands need to know about any model."""

from typing import Any

from winnowkit._classifier import as_label_sets
from winnowkit._core import MultiLabel, View
from winnowkit._detector import Detector
from winnowkit._regressor import Regressor
from winnowkit.snapshot import learner_of

METADATA_KEY = "command_line"


def is_regressor(model: Any) -> bool:
    return isinstance(learner_of(model), Regressor)


def is_detector(model: Any) -> bool:
    return isinstance(learner_of(model), Detector)


def is_multi_label(model: Any) -> bool:
    return isinstance(learner_of(model)._trained.task, MultiLabel)


def is_trained(model: Any) -> bool:
    return learner_of(model)._model is not None


def hashes_names(model: Any) -> bool:
    features = learner_of(model).features
    return features is not None and features.hash_bits is not None


def frame_columns(model: Any) -> list[str]:
    """The columns of the frames that it learned from, which even a model that hashes keeps."""
    with View(learner_of(model)._trained, with_state=True) as view:
        return list(view.state().get("columns", ()))


def metadata_of(model: Any) -> dict[str, Any]:
    """A model that was saved from Python may have metadata of any kind, or none."""
    metadata = getattr(model, "metadata_", None)
    if isinstance(metadata, dict):
        return metadata
    return {} if metadata is None else {"metadata": metadata}


def predictions(model: Any, X: Any) -> list[Any]:
    """Plain values; for several labels, a set, whatever form they were learned in."""
    predicted = model.predict(X)
    if getattr(predicted, "ndim", 1) == 2:
        return as_label_sets(predicted, model.classes_)
    return predicted if isinstance(predicted, list) else list(predicted.tolist())
