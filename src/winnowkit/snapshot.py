"""A model that only predicts."""

from typing import Any

from winnowkit._core import FrozenHandle
from winnowkit._utils.types import PathOrFile

READING_METHODS = frozenset(
    {
        "predict",
        "decision_function",
        "predict_proba",
        "predict_log_proba",
        "score",
        "score_samples",
        "get_params",
    }
)


class Snapshot(FrozenHandle):
    """An immutable, compact copy of a model, which `snapshot()` returns.

    It predicts exactly as the model did, and has its fitted attributes. It needs no lock, so any
    number of threads can use it at full speed.

    Examples
    --------
    >>> from winnowkit import Perceptron
    >>> model = Perceptron().fit([[0, 1], [1, 0]], ["up", "right"])
    >>> frozen = model.snapshot()
    >>> model.learn_one([0, 1], "right", weight=10)
    >>> frozen.predict_one([0, 1]), model.predict_one([0, 1])
    ('up', 'right')
    """

    _learner: Any  # an Estimator that nothing else refers to; its module imports this one

    def __init__(self, frozen_learner: Any) -> None:
        self._freeze(frozen_learner._trained)
        vars(self)["_learner"] = frozen_learner

    def __getattr__(self, name: str) -> Any:
        if _only_reads(name):
            return getattr(self._learner, name)
        raise AttributeError(f"a snapshot only predicts, and has no {name!r}")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *filter(_only_reads, dir(self._learner))]

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError("a snapshot cannot be changed")

    def __repr__(self) -> str:
        return f"Snapshot({self._learner!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Snapshot, (self._learner,)

    def snapshot(self, dtype: Any = None) -> "Snapshot":
        return self if dtype is None else self._learner.snapshot(dtype)

    def save(self, place: PathOrFile, metadata: Any = None) -> None:
        """Write a model file, which `winnowkit.load` opens as a snapshot."""
        self._learner._write(place, metadata)

    def compress(self, budget: int, **options: Any) -> "Snapshot":
        """A snapshot of a kernel model with at most `budget` vectors."""
        compress = getattr(self._learner, "compress", None)
        if compress is None:
            raise ValueError(
                "this is a snapshot of a linear model, which has no vectors to compress"
            )
        return Snapshot(compress(budget, **options))


def _only_reads(name: str) -> bool:
    return name in READING_METHODS or (name.endswith("_") and not name.startswith("_"))


def learner_of(model: Any) -> Any:
    """The learner inside a snapshot. Anything else comes back as it is."""
    return model._learner if isinstance(model, Snapshot) else model
