"""Bringing what earlier releases saved up to this one's format, from files and from pickles."""

from dataclasses import replace

from winnowkit._core import CALIBRATION_MEMORY, Calibrator, Scaling, state_of_names
from winnowkit._utils.types import State
from winnowkit._version import STATE_VERSION


def migrated(saved: State) -> State:
    """`saved` has the learner's "attributes", its "model" or None, and their "version"."""
    if type(saved.get("version")) is not int or saved["version"] < 1:
        raise ValueError("this is not a saved winnowkit model")
    if saved["version"] > STATE_VERSION:
        raise ValueError("this model was pickled by a newer winnowkit: upgrade to load it")
    attributes, model = dict(saved["attributes"]), saved["model"] and dict(saved["model"])
    if saved["version"] == 1 and model is not None:
        _from_version_1(attributes, model)
    return {"version": STATE_VERSION, "attributes": attributes, "model": model}


def _from_version_1(attributes: State, model: State) -> None:
    if "calibration_curvatures" in model:
        _calibration_from_sums(model)
    if "field_factors" in model:
        model |= Scaling.undamped(model.pop("field_shifts"), model.pop("field_factors")).state()
    features = model["settings"].get("features")
    if "names" in model:
        model |= state_of_names(model.pop("names"))
        model |= {"other_names": None, "reads_as_version_1": True}
        model |= {"categorical_columns": [], "date_columns": []}
        return
    model["numbered_columns"] = False
    if features is not None:
        # A model that read arrays ignored these two.
        in_effect = replace(features, text=(), hash_bits=None)
        model["settings"] = {**model["settings"], "features": in_effect}
        if attributes.get("features") == features:
            attributes["features"] = in_effect


def _calibration_from_sums(model: State) -> None:
    """Version 1 kept sums of curvatures, and a mean square that one outlier could inflate."""
    slope, curvatures = model["calibration_slope"], model.pop("calibration_curvatures")
    slope_curvature, n_examples, mean_weight, mean_square = model["calibration_sums"].tolist()
    memory = min(max(n_examples / 3, 1), CALIBRATION_MEMORY)
    if slope * slope * mean_square < 1e-5:  # the slope says nothing, so it starts afresh
        mean_square = 0
    model |= Calibrator.fitted(
        slope,
        model["calibration_offsets"],
        n_examples=n_examples,
        curvatures=curvatures / memory,
        slope_curvature=slope_curvature / memory,
        mean_weight=mean_weight,
        mean_square=min(mean_square, 1000 / max(slope * slope, 1e-300)),
    )
