"""Bounds on a model's growth."""

from dataclasses import dataclass
from typing import Any

from winnowkit import _core
from winnowkit._utils.describe import as_call
from winnowkit.base import parameters

_COUNT = parameters.integer(1, _core.MOST_FEATURES)
_ALLOWED = {
    "max_bytes": parameters.integer(1, 2**60),
    "max_depth": parameters.integer(1, _core.MOST_DEPTH),
    "when_full": parameters.one_of("refuse", "skip"),
}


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
        Weights, names, labels, support vectors and vote logs together: see `n_bytes_`.
    when_full : {"refuse", "skip"}, default="refuse"
        With ``"skip"``, a model that has `max_features` names goes on learning with those, and
        counts the others in `n_skipped_names_`.
    max_example_size : int, default=16,777,216
        The values in one dict, list of tokens or row of mixed types, plus the characters of its
        names and strings. Text counts as normalised, and once for each length of n-gram. This
        one applies to predicting too.
    max_label_length : int, default=10,000
        The characters in one label.
    max_depth : int, default=32
        Objects and lists inside one another, up to 100. This and the next two apply to predicting.
    max_list_length : int, default=65,536
        The values in one list of a record.
    max_cross_size : int, default=65,536
        The features that one of `Features.crosses` makes of one record.

    Examples
    --------
    >>> from winnowkit import Perceptron
    >>> model = Perceptron(limits=Limits(max_features=2, when_full="skip"))
    >>> model.learn_one(["a", "b", "c"], True)
    >>> model.feature_names_in_.tolist(), model.n_skipped_names_
    (['a', 'b'], 1)
    """

    max_features: int = 2**28
    max_classes: int = 2**16
    max_bytes: int = 8 * 2**30
    when_full: str = "refuse"
    max_example_size: int = 2**24
    max_label_length: int = 10_000
    max_depth: int = 32
    max_list_length: int = 2**16
    max_cross_size: int = 2**16

    def __repr__(self) -> str:
        return as_call(self)

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            parameters.check(name, value, _ALLOWED.get(name, _COUNT))
        vars(self).update(parameters.plain(vars(self)))

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A limit that is newer than the pickle takes its default."""
        vars(self).update(vars(Limits(**state)))


def compiled(limits: Limits | None) -> _core.LimitChecker:
    return _core.LimitChecker(**vars(limits or DEFAULT_LIMITS))


DEFAULT_LIMITS = Limits()
