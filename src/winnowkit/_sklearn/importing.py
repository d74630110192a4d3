"""Turning a fitted scikit-learn model into a snapshot."""

import copy
import math
from typing import Any, cast

import numpy as np

from winnowkit._core import (
    MOST_FEATURES,
    Model,
    PairwiseSet,
    ReadLease,
    Scaling,
    SvmRule,
    VectorArrays,
    WeightTable,
    no_fork,
)
from winnowkit._utils.imports import require
from winnowkit._utils.types import Floats
from winnowkit.base.inputs import is_sparse
from winnowkit.base.parameters import plain
from winnowkit.features import Features
from winnowkit.kernel.svc import SVC
from winnowkit.limits import Limits, compiled
from winnowkit.linear.perceptron import Perceptron
from winnowkit.snapshot import Snapshot

MODULES = {
    "SVC": "svm",
    "LinearSVC": "svm",
    "Perceptron": "linear_model",
    "SGDClassifier": "linear_model",
    "LogisticRegression": "linear_model",
    "StandardScaler": "preprocessing",
    "Pipeline": "pipeline",
}
CLASSIFIERS = ("SVC", "LinearSVC", "Perceptron", "SGDClassifier", "LogisticRegression")
SVC_PARAMETERS = ("C", "kernel", "degree", "coef0", "break_ties", "decision_function_shape")
# In standard deviations. A mean that is folded into the intercept costs a score as many ulps.
LARGEST_FOLDED_MEAN = 1e4

ShiftsAndFactors = tuple[Floats, Floats]


@no_fork
def from_sklearn(estimator: Any) -> Snapshot:
    """Turn a fitted scikit-learn classifier into a snapshot with the same predictions.

    The snapshot scores one example far faster, saves to a model file, and exports to ONNX; an
    ``SVC``'s can be compressed. None of that needs scikit-learn. Logistic models keep their
    probabilities, if those are the logistic function or the softmax of their scores.

    Parameters
    ----------
    estimator : SVC, LinearSVC, Perceptron, SGDClassifier or LogisticRegression
        Alone, or after a ``StandardScaler`` in a ``Pipeline``. Anything else, a subclass included,
        raises TypeError.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> theirs = LogisticRegression().fit([[0, 1], [1, 0]], ["up", "right"])
    >>> from_sklearn(theirs).predict_one([0.2, 0.9])
    'up'
    """
    scaler, classifier = _steps(estimator)
    first_step = classifier if scaler is None else scaler
    scaling = None if scaler is None else _scaling(scaler)
    build = _svc if _kind(classifier) == "SVC" else _linear
    # Taking a snapshot checks the model as it would a loaded file.
    return build(classifier, first_step, scaling).snapshot()


def _kind(estimator: Any) -> str | None:
    """Return the class's name, unless it is unknown or a subclass, which may predict otherwise."""
    name = type(estimator).__name__
    if name not in MODULES:
        return None
    theirs = getattr(require(f"sklearn.{MODULES[name]}", "sklearn"), name)
    return name if type(estimator) is theirs else None


def _steps(estimator: Any) -> tuple[Any, Any]:
    """Return (scaler or None, classifier)."""
    steps = [estimator]
    if _kind(estimator) == "Pipeline":
        steps = [step for _, step in estimator.steps if step not in (None, "passthrough")] or steps
    *before, classifier = steps
    refused = [step for i, step in enumerate(before) if i or _kind(step) != "StandardScaler"]
    if _kind(classifier) not in CLASSIFIERS:
        refused.append(classifier)
    if refused:
        kind = type(refused[0])
        raise TypeError(
            f"cannot import {kind.__module__.partition('.')[0]}'s {kind.__name__} here: "
            f"from_sklearn takes one of scikit-learn's {', '.join(CLASSIFIERS)}, alone or after "
            "one StandardScaler"
        )
    for step in steps:
        require("sklearn.utils.validation", "sklearn").check_is_fitted(step)
    return before[0] if before else None, classifier


def _scaling(scaler: Any) -> ShiftsAndFactors:
    width = scaler.n_features_in_
    shifts = _dense(scaler.mean_) if scaler.with_mean else np.zeros(width)
    return shifts, 1 / _dense(scaler.scale_) if scaler.with_std else np.ones(width)


def _start_model(
    learner: SVC | Perceptron, classifier: Any, first_step: Any, scaling: ShiftsAndFactors | None
) -> Model:
    """Give the learner a model with the classes and features, whose scorer is still empty."""
    learner.features = None if scaling is None else Features()
    classes = classifier.classes_
    model = learner._model = learner._new_model(classes, batch=True, classes=classes)
    # Limits bound growth, and this model will not grow.
    model.change_limits(compiled(Limits(max_features=MOST_FEATURES, max_bytes=2**60)), None)
    names = getattr(first_step, "feature_names_in_", None)
    model.set_features(
        first_step.n_features_in_,
        None if names is None else names.tolist(),
        None if scaling is None else Scaling.undamped(*scaling),
    )
    model.counters.converged = True
    return model


def _dense(matrix: Any) -> Floats:
    return np.array(matrix.toarray() if is_sparse(matrix) else matrix, np.float64)


def _linear(classifier: Any, first_step: Any, scaling: ShiftsAndFactors | None) -> Perceptron:
    coef = _dense(classifier.coef_)
    intercept = np.zeros(len(coef)) + classifier.intercept_
    if scaling is not None and np.abs(np.multiply(*scaling)).max() <= LARGEST_FOLDED_MEAN:
        (shifts, factors), scaling = scaling, None
        coef *= factors
        intercept -= shifts @ coef.T
    # A new calibrator is the identity, so probabilities are the logistic function or the softmax.
    learner = Perceptron(max_iter=1, probability=_scores_are_logits(classifier))
    with ReadLease(_start_model(learner, classifier, first_step, scaling)) as predictor:
        outputs = predictor.encoder.output_order
        cast(WeightTable, predictor.scorer).set_coefficients(outputs, coef, intercept)
    return learner


def _scores_are_logits(classifier: Any) -> bool:
    """Whether its probabilities are the logistic function or the softmax of its scores.

    One-against-the-rest probabilities are neither: they are rescaled to add up to 1.
    """
    parameters, binary = classifier.get_params(), len(classifier.classes_) == 2
    if _kind(classifier) != "LogisticRegression":
        return binary and parameters.get("loss") == "log_loss"
    if binary:
        return bool(parameters.get("multi_class") != "multinomial")
    return bool(parameters.get("multi_class") != "ovr" and parameters["solver"] != "liblinear")


def _svc(svc: Any, first_step: Any, scaling: ShiftsAndFactors | None) -> SVC:
    if callable(svc.kernel) or svc.kernel == "precomputed":
        kernel = "callable" if callable(svc.kernel) else svc.kernel
        raise TypeError(f"cannot import an SVC with a {kernel} kernel, which keeps no vectors")
    if len(svc.n_support_) < len(svc.classes_):
        raise ValueError(
            "cannot import an SVC with a class whose sample weights were all zero, because its "
            "scores no longer match its classes_: fit it without those rows"
        )
    gamma = _fitted_gamma(svc) if isinstance(svc.gamma, str) else float(svc.gamma)
    binary = len(svc.classes_) == 2
    # LIBSVM gives a score of exactly zero to the second class of a pair, and we to the first.
    intercepts = np.nextafter(svc.intercept_, np.inf if binary else -np.inf)
    if svc.break_ties and not binary:  # scikit-learn then counts the votes itself, as we do
        intercepts = svc.intercept_
    # With no support vectors, a sparse dual_coef_ has the wrong shape.
    coefficients = _dense(svc.dual_coef_).reshape(len(svc.classes_) - 1, len(svc.support_))

    learner = SVC(gamma=gamma, **{name: plain(getattr(svc, name)) for name in SVC_PARAMETERS})
    model = _start_model(learner, svc, first_step, scaling)
    with ReadLease(model) as predictor:
        support = cast(PairwiseSet, predictor.scorer)
        support.set_grouped_terms(_support_vectors(svc), svc.n_support_, coefficients, intercepts)
    rule = cast(SvmRule, model.rule)
    rule.n_steps, rule.was_sparse = svc.n_iter_.astype(np.int64), is_sparse(svc.support_vectors_)
    model.counters.n_fit_rows, model.counters.converged = svc.shape_fit_[0], not svc.fit_status_
    return learner


def _support_vectors(svc: Any) -> VectorArrays:
    vectors, origins = svc.support_vectors_, svc.support_.astype(np.int64)
    if not is_sparse(vectors):
        return VectorArrays(vectors, origins, svc.n_features_in_)
    indices, starts = vectors.indices.astype(np.int32), vectors.indptr.astype(np.int64)
    return VectorArrays(vectors.data, origins, svc.n_features_in_, indices, starts)


def _fitted_gamma(svc: Any) -> float:
    """Measure what "scale" or "auto" came to, which no public attribute says.

    With a polynomial kernel and one non-zero support vector, a copy scores a (gamma x) ** degree.
    """
    if not len(svc.support_):
        return 1.0  # no score depends on it
    coefficients = np.abs(_dense(svc.dual_coef_[:1])[0, : svc.n_support_[0]])
    chosen, vectors = coefficients.argmax(), svc.support_vectors_
    place = np.array([[chosen], [0]], np.int32)
    only = require("scipy.sparse", "sklearn").csr_matrix(([1.0], tuple(place)), vectors.shape)
    probe = copy.copy(svc).set_params(kernel="poly", coef0=0, decision_function_shape="ovo")
    probe.support_vectors_ = only if is_sparse(vectors) else only.toarray()
    vars(probe).pop("feature_names_in_", None)
    large = 2.0**300  # so that the intercept is lost in rounding

    def measured(degree: int) -> float:
        scores = probe.set_params(degree=degree).decision_function(large * np.eye(1, only.shape[1]))
        return float((abs(scores.flat[0]) / coefficients[chosen]) ** (1 / degree) / large)

    gamma = measured(1)
    if not math.isclose(gamma, measured(2)):
        raise ValueError(f"cannot tell what gamma={svc.gamma!r} came to: fit with a number for it")
    return gamma
