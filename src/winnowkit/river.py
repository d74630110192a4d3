"""Online learners as River estimators, for its pipelines, ensembles and evaluation."""

import copy
import functools
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar, cast

from winnowkit._core import InputTypeError
from winnowkit._river import frames
from winnowkit._river.names import Names
from winnowkit._utils.imports import require
from winnowkit._utils.types import Example, Weights
from winnowkit.base.classifier import Classifier
from winnowkit.base.detector import Detector
from winnowkit.base.regressor import Regressor
from winnowkit.base.training import OnlineEstimator
from winnowkit.kernel.norma import NormaNoveltyDetector
from winnowkit.linear.adaptive import AdaptivePerceptron, AdaptiveRegressor

if TYPE_CHECKING:
    from river import base
else:
    base = require("river.base", "river")

__all__ = ["RiverAnomalyDetector", "RiverClassifier", "RiverRegressor"]

Result = TypeVar("Result")


class _Adapter(base.Estimator):
    _wraps: ClassVar[type]
    _example: ClassVar[type[OnlineEstimator]]

    def __init__(self, model: OnlineEstimator) -> None:
        self.model = model
        if not (isinstance(model, OnlineEstimator) and issubclass(type(model), self._wraps)):
            raise TypeError(
                f"{type(self).__name__} needs a winnowkit learner with learn_one, such as "
                f"{self._example.__name__}(), not {model!r:.80}"
            )

    def clone(
        self, new_params: dict[str, Any] | None = None, include_attributes: bool = False
    ) -> Self:
        """A copy that has learned nothing, unless `include_attributes`.

        As for River's own wrappers, ``{"model": {"margin": 2}}`` changes the model's parameters.
        """
        params = dict(new_params or {})
        given = params.get("model", {})
        model, changes = (self.model, given) if isinstance(given, dict) else (given, {})
        model = copy.copy(model) if include_attributes else model._untrained()
        twin = type(self)(**params | {"model": model.set_params(**changes)})
        if include_attributes:
            twin._names = copy.copy(self._names)
        return twin

    @functools.cached_property
    def _names(self) -> Names:
        return Names()

    # Names are looked at only once the model has refused them, so strings cost nothing extra.

    def _learn(self, x: Example, y: Any, weight: float) -> None:
        try:
            return self.model.learn_one(x, y, weight)
        except InputTypeError:
            if not isinstance(x, Mapping):
                raise
        return self.model.learn_one(self._names.renamed(x, learning=True), y, weight)

    def _call(self, method: Callable[[Example], Result], x: Example) -> Result:
        try:
            return method(x)
        except InputTypeError:
            if not isinstance(x, Mapping):
                raise
        return method(self._names.renamed(x, learning=False))

    @classmethod
    def _unit_test_params(cls) -> Iterator[dict[str, Any]]:
        yield {"model": cls._example()}


class RiverClassifier(_Adapter, base.Classifier):
    """An online classifier, as a River classifier.

    Parameters
    ----------
    model : a classifier with `learn_one`
        It is trained in place, and may have been trained before. River's ensembles and its
        metrics on probabilities need it to have ``probability=True``.

    Examples
    --------
    >>> from river import datasets, evaluate, metrics
    >>> from winnowkit import AdaptivePerceptron
    >>> model = RiverClassifier(AdaptivePerceptron())
    >>> evaluate.progressive_val_score(datasets.Phishing(), model, metrics.Accuracy()).get() > 0.88
    True
    """

    _wraps, _example = Classifier, AdaptivePerceptron

    def learn_one(self, x: Example, y: Any, w: float = 1.0) -> None:
        self._learn(x, y, w)

    def predict_one(self, x: Example, **kwargs: Any) -> Any:
        return self._call(self.model.predict_one, x)

    def predict_proba_one(self, x: Example, **kwargs: Any) -> dict[Any, float]:
        self._require_probability()
        return self._call(self.model.predict_proba_one, x)

    def learn_many(self, X: Any, y: Any, w: Weights = None) -> None:
        """Learn from each row of a frame, as `learn_one` would. Columns may come and go."""
        self.model.partial_fit(self._rows(X, learning=True), y, sample_weight=w)

    def predict_many(self, X: Any) -> Any:
        """A series of labels, from the frame's library and with its index."""
        rows = self._rows(X, learning=False)
        labels = self.model.predict(rows) if self._is_trained else [None] * len(rows)
        return frames.series_like(X, labels)

    def predict_proba_many(self, X: Any) -> Any:
        """A frame with a column of probabilities for each class."""
        self._require_probability()
        if not self._is_trained:
            return frames.frame_like(X, {})
        model = cast(Classifier, self.model)
        columns = model.predict_proba(self._rows(X, learning=False)).T
        return frames.frame_like(X, dict(zip(model.classes_.tolist(), columns, strict=True)))

    def _rows(self, X: Any, *, learning: bool) -> list[dict[str | int, Any]]:
        return frames.rows_of(X, functools.partial(self._names.of, learning=learning))

    def _require_probability(self) -> None:
        if not getattr(self.model, "probability", False):
            raise NotImplementedError("probabilities need a model with probability=True")

    @property
    def _is_trained(self) -> bool:
        return self.model.__sklearn_is_fitted__()

    @property
    def _multiclass(self) -> bool:
        return True


class RiverRegressor(_Adapter, base.Regressor):
    """An online regressor, as a River regressor. It predicts 0 before any learning.

    Parameters
    ----------
    model : AdaptiveRegressor or NormaRegressor
        It is trained in place, and may have been trained before.

    Examples
    --------
    >>> from winnowkit import AdaptiveRegressor
    >>> model = RiverRegressor(AdaptiveRegressor())
    >>> for _ in range(200):
    ...     model.learn_one({"x": 1}, 3.0)
    >>> round(model.predict_one({"x": 1}))
    3
    """

    _wraps, _example = Regressor, AdaptiveRegressor

    def learn_one(self, x: Example, y: Any, w: float = 1.0) -> None:
        self._learn(x, y, w)

    def predict_one(self, x: Example) -> float:
        return self._call(self.model.predict_one, x) or 0.0


class RiverAnomalyDetector(_Adapter, base.AnomalyDetector):
    """A novelty detector, as a River anomaly detector.

    River's scores rise with novelty, so they are the negation of `decision_one`: above zero for an
    example that the model flags, and 0 before any learning.

    Parameters
    ----------
    model : NormaNoveltyDetector
        It is trained in place, and may have been trained before.

    Examples
    --------
    >>> from winnowkit import NormaNoveltyDetector
    >>> model = RiverAnomalyDetector(NormaNoveltyDetector(gamma=1))
    >>> for step in range(500):
    ...     model.learn_one({"x": step % 10 / 10})
    >>> model.score_one({"x": 0.5}) < 0 < model.score_one({"x": 9})
    True
    """

    _wraps, _example = Detector, NormaNoveltyDetector

    def learn_one(self, x: Example, w: float = 1.0) -> None:
        self._learn(x, None, w)

    def score_one(self, x: Example) -> float:
        return 0.0 - (self._call(self.model.decision_one, x) or 0.0)
