"""Bounds on a model's growth."""

from dataclasses import dataclass

from winnowkit import _core, _parameters
from winnowkit._describe import as_call


@dataclass(frozen=True)
class Limits:
    """How large a model may grow. Pass it to any learner as ``limits=``.

    An example that would take a model past a limit raises `LimitError`, and changes nothing. Limits
    can be changed on a trained model.

    Parameters
    ----------
    max_features : int, default=268,435,456
        Columns, or names.
    max_classes : int, default=65,536
    max_bytes : int, default=8 GiB
        Weights, names, support vectors and vote logs together: see `n_bytes_`.
    when_full : {"refuse", "skip"}, default="refuse"
        With ``"skip"``, a model that has `max_features` names goes on learning with those, and
        counts the others in `n_skipped_names_`.

    Examples
    --------
    >>> from winnowkit import Perceptron
    >>> model = Perceptron(limits=Limits(max_features=2, when_full="skip"))
    >>> model.learn_one(["a", "b", "c"], True)
    >>> model.feature_names_in_.tolist(), model.n_skipped_names_
    (['a', 'b'], 1)
    """

    max_features: int = _core.DEFAULT_MAX_FEATURES
    max_classes: int = _core.DEFAULT_MAX_CLASSES
    max_bytes: int = _core.DEFAULT_MAX_BYTES
    when_full: str = "refuse"

    def __repr__(self) -> str:
        return as_call(self)

    def __post_init__(self) -> None:
        _parameters.check("max_features", self.max_features, _parameters.integer(1, 2**30))
        _parameters.check("max_classes", self.max_classes, _parameters.integer(1, 2**30))
        _parameters.check("max_bytes", self.max_bytes, _parameters.integer(1, 2**60))
        _parameters.check("when_full", self.when_full, _parameters.one_of("refuse", "skip"))
        vars(self).update(_parameters.plain(vars(self)))


def compiled(limits: Limits | None) -> _core.Limits:
    limits = limits or DEFAULT_LIMITS
    return _core.Limits(
        limits.max_features, limits.max_classes, limits.max_bytes, limits.when_full == "skip"
    )


DEFAULT_LIMITS = Limits()
