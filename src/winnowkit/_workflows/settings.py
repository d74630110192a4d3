"""Applying a flat dict of settings, such as ``--set`` gives, to a learner."""

from dataclasses import fields, replace
from typing import Any

from winnowkit import Features, Limits

_PARTS: list[tuple[str, Any, list[str]]] = [
    (
        "features",
        Features,
        ["ngrams", "char_ngrams", "crosses", "fold_categories", "standardize", "hash_bits"],
    ),
    ("limits", Limits, [field.name for field in fields(Limits)]),
]
# A parameter, and the values of another with which it has an effect.
_CONDITIONS: dict[str, tuple[str, tuple[Any, ...]]] = {
    "gamma": ("kernel", ("rbf", "laplacian", "poly", "sigmoid")),
    "degree": ("kernel", ("poly",)),
    "coef0": ("kernel", ("poly", "sigmoid")),
    "epsilon": ("loss", ("epsilon", "huber")),
    "halflife": ("average", (True,)),
}


def _own_names(model: Any) -> list[str]:
    return [name for name in model.get_params(deep=False) if name not in ("features", "limits")]


def setting_names(model: Any) -> list[str]:
    return [*_own_names(model), *(name for _, _, names in _PARTS for name in names)]


def apply_settings(model: Any, settings: dict[str, Any]) -> None:
    """Set parameters of the learner, of its `Features` and of its `Limits`."""
    own, known = _own_names(model), setting_names(model)
    for name in settings.keys() - known:
        raise ValueError(f"{type(model).__name__} has no setting {name!r}, only {', '.join(known)}")
    model.set_params(**{name: settings[name] for name in own if name in settings})
    for parameter, kind, names in _PARTS:
        if changes := {name: settings[name] for name in names if name in settings}:
            model.set_params(**{parameter: replace(getattr(model, parameter) or kind(), **changes)})
    model._checked_settings()
    _refuse_unused(model, settings)


def _refuse_unused(model: Any, settings: dict[str, Any]) -> None:
    for name, (other, values) in _CONDITIONS.items():
        if settings.get(name) is not None and getattr(model, other, values[0]) not in values:
            raise ValueError(
                f"{name} has no effect with {other}={getattr(model, other)}: leave it out, or set "
                f"{other} to {' or '.join(map(str, values))}"
            )
    if settings.get("verbose") and hasattr(model, "partial_fit"):
        raise ValueError("verbose has no effect here: a terminal shows progress without it")
