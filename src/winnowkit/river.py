"""Online learners as River estimators, for its pipelines, ensembles and evaluation."""

import copy
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar, Self

from winnowkit._classifier import Classifier
from winnowkit._detector import Detector
from winnowkit._optional import require
from winnowkit._regressor import Regressor
from winnowkit._training import OnlineLearner
from winnowkit._types import Example
from winnowkit.kernel.norma import NormaNoveltyDetector, NormaRegressor
from winnowkit.linear.averaged_perceptron import AveragedPerceptron

if TYPE_CHECKING:
    from river import base
else:
    base = require("river.base", "river")

__all__ = ["RiverAnomalyDetector", "RiverClassifier", "RiverRegressor"]


class _Adapter(base.Estimator):
    _wraps: ClassVar[type]
    _example: ClassVar[type[OnlineLearner]]

    def __init__(self, model: OnlineLearner) -> None:
        self.model = model
        if not (isinstance(model, OnlineLearner) and issubclass(type(model), self._wraps)):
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
        return type(self)(**params | {"model": model.set_params(**changes)})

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
    >>> from river import datasets, evaluate, metrics, preprocessing
    >>> from winnowkit import AveragedPerceptron
    >>> model = preprocessing.StandardScaler() | RiverClassifier(AveragedPerceptron())
    >>> evaluate.progressive_val_score(datasets.Phishing(), model, metrics.Accuracy()).get() > 0.88
    True
    """

    _wraps, _example = Classifier, AveragedPerceptron

    def learn_one(self, x: Example, y: Any, w: float = 1.0) -> None:
        self.model.learn_one(x, y, w)

    def predict_one(self, x: Example, **kwargs: Any) -> Any:
        return self.model.predict_one(x)

    def predict_proba_one(self, x: Example, **kwargs: Any) -> dict[Any, float]:
        if not getattr(self.model, "probability", False):
            raise NotImplementedError("predict_proba_one needs a model with probability=True")
        return self.model.predict_proba_one(x)

    @property
    def _multiclass(self) -> bool:
        return True


class RiverRegressor(_Adapter, base.Regressor):
    """An online regressor, as a River regressor. It predicts 0 before any learning.

    Parameters
    ----------
    model : NormaRegressor
        It is trained in place, and may have been trained before.

    Examples
    --------
    >>> from winnowkit import NormaRegressor
    >>> model = RiverRegressor(NormaRegressor(gamma=1))
    >>> for _ in range(200):
    ...     model.learn_one({"x": 1}, 3.0)
    >>> round(model.predict_one({"x": 1}))
    3
    """

    _wraps, _example = Regressor, NormaRegressor

    def learn_one(self, x: Example, y: Any, w: float = 1.0) -> None:
        self.model.learn_one(x, y, w)

    def predict_one(self, x: Example) -> float:
        return self.model.predict_one(x) or 0.0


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
        self.model.learn_one(x, None, w)

    def score_one(self, x: Example) -> float:
        return 0.0 - (self.model.decision_one(x) or 0.0)
