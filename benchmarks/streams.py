"""NORMA beside River's nearest learners. Each example is predicted and then learned.

Rows are as the files have them. Each learner scales them from the rows that it has learned so far.
"""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from river import anomaly, dummy, feature_extraction, linear_model, neighbors, preprocessing, stats
from sklearn.metrics import mean_absolute_error, roc_auc_score, root_mean_squared_error

from benchmarks.data import as_dense, load
from benchmarks.progressive import behind_scaler, dense_dicts, predictions
from benchmarks.report import markdown_table
from winnowkit import Features, NormaClassifier, NormaNoveltyDetector, NormaRegressor

_BUDGETS = (100, 1000)
_NUS = (0.2, 0.1)


def elec2() -> str:
    X, y = _raw("elec2")
    ours = partial(NormaClassifier, features=Features())
    models = {
        **_by_budget("NormaClassifier", lambda n: ours(budget=n)),
        "The same with an intercept": ours(budget=_BUDGETS[-1], fit_intercept=True),
        **_by_budget(
            "River KNNClassifier",
            lambda n: behind_scaler(neighbors.KNNClassifier(engine=_window(n))),
        ),
        "River LogisticRegression": behind_scaler(linear_model.LogisticRegression()),
        "The same after RBFSampler": behind_scaler(
            _random_features(X) | linear_model.LogisticRegression()
        ),
        "Repeating the last label": dummy.NoChangeClassifier(),
    }
    rows = [
        (name, f"{np.mean(predicted != y[1:]):.2%}")
        for name, predicted in _predictions(models, X, y.astype(bool))
    ]
    return markdown_table("elec2, in time order", ("Learner", "Online error"), rows)


def abalone() -> str:
    X, y = _raw("abalone")
    models = {
        **_by_budget("NormaRegressor", lambda n: NormaRegressor(budget=n, features=Features())),
        **_by_budget(
            "River KNNRegressor", lambda n: behind_scaler(neighbors.KNNRegressor(engine=_window(n)))
        ),
        "River LinearRegression": behind_scaler(linear_model.LinearRegression()),
        "The same after RBFSampler": behind_scaler(
            _random_features(X) | linear_model.LinearRegression()
        ),
        "The mean so far": dummy.StatisticRegressor(stats.Mean()),
    }
    metrics = mean_absolute_error, root_mean_squared_error
    rows = [
        (name, *(f"{metric(y[1:], predicted):.3f}" for metric in metrics))
        for name, predicted in _predictions(models, X, y.astype(float))
    ]
    header = ("Learner", "Mean absolute error", "RMS error")
    return markdown_table("abalone, in file order, answers in rings", header, rows)


def shuttle() -> str:
    X, y = _raw("shuttle")
    examples, is_anomaly = dense_dicts(X), y == 1
    diets = {"all": np.zeros_like(is_anomaly), "normal only": is_anomaly}
    truth, rows = is_anomaly[1:], []
    for nu, diet in itertools.product(_NUS, diets):
        for name, detector in _detectors(nu).items():
            scores, alarms = np.array(list(_alarms(detector, nu, examples, diets[diet]))).T
            rates = [f"{alarms[part].mean():.1%}" for part in (truth, ~truth)]
            rows.append((name, f"{nu}", diet, *rates, f"{roc_auc_score(truth, scores):.3f}"))
    header = ("Learner", "`nu`", "Learns from", "Recall", "False alarms", "ROC AUC")
    title = "shuttle, 7% anomalies. Target at `nu=0.2`, from all rows: ROC AUC over 0.9, aim 0.97"
    return markdown_table(title, header, rows)


def _raw(name: str) -> tuple[NDArray[Any], NDArray[Any]]:
    X, y, _, _ = load(name)
    return as_dense(X), y


def _by_budget(name: str, make: Callable[[int], Any]) -> dict[str, Any]:
    return {f"{name}, {size:,} kept": make(size) for size in _BUDGETS}


def _window(size: int) -> Any:
    return neighbors.LazySearch(window_size=size)


def _random_features(X: NDArray[Any]) -> Any:
    # It makes this many for each column, so about 100 in all.
    return feature_extraction.RBFSampler(1 / X.shape[1], 100 // X.shape[1], seed=0)


def _predictions(
    models: Mapping[str, Any], X: NDArray[Any], y: NDArray[Any]
) -> Iterator[tuple[str, NDArray[Any]]]:
    """Yield each model's name, and its predictions from the second example on."""
    examples, answers = dense_dicts(X), y.tolist()
    for name, model in models.items():
        predicted = predictions(model.predict_one, model.learn_one, examples, answers)
        yield name, np.array(predicted[1:])


def _detectors(nu: float) -> dict[str, Any]:
    ours = partial(NormaNoveltyDetector, nu=nu, features=Features())
    return {
        **_by_budget("NormaNoveltyDetector", lambda n: ours(budget=n)),
        # After RBFSampler it does no better than chance.
        "River OneClassSVM, linear": behind_scaler(anomaly.OneClassSVM(nu=nu)),
        "River HalfSpaceTrees": preprocessing.MinMaxScaler() | anomaly.HalfSpaceTrees(seed=0),
    }


def _alarms(
    detector: Any, nu: float, examples: Sequence[Any], skipped: NDArray[np.bool_]
) -> Iterator[tuple[float, bool]]:
    """Yield, from the second example on, a score that is high for an anomaly, and the verdict."""
    is_ours = isinstance(detector, NormaNoveltyDetector)
    # River's detectors only score. Its QuantileFilter sets their threshold in the same way.
    threshold: Any = stats.Quantile(1 - nu)
    detector.learn_one(examples[0])
    for x, is_skipped in zip(examples[1:], skipped[1:].tolist(), strict=True):
        score = -detector.decision_one(x) if is_ours else detector.score_one(x)
        yield score, score > (0 if is_ours else threshold.get() or 0)
        if not is_skipped:
            detector.learn_one(x)
            if not is_ours:
                threshold.update(score)
