"""NORMA beside River's nearest learners. Each example is predicted and then learned."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from river import anomaly, dummy, feature_extraction, linear_model, neighbors, stats
from sklearn.metrics import mean_absolute_error, roc_auc_score, root_mean_squared_error
from sklearn.preprocessing import minmax_scale, scale

from benchmarks.data import as_dense, load
from benchmarks.report import format_seconds, markdown_table
from winnowkit import NormaClassifier, NormaNoveltyDetector, NormaRegressor

_BUDGETS = (100, 1000)
_NU = 0.1


def elec2() -> str:
    X, y = _standardised("elec2")
    models = {
        **_by_budget("NormaClassifier", lambda size: NormaClassifier(budget=size)),
        "The same with an intercept": NormaClassifier(budget=_BUDGETS[-1], fit_intercept=True),
        **_by_budget("River KNNClassifier", lambda n: neighbors.KNNClassifier(engine=_window(n))),
        "River LogisticRegression": linear_model.LogisticRegression(),
        "The same after RBFSampler": _random_features(X) | linear_model.LogisticRegression(),
        "Repeating the last label": dummy.NoChangeClassifier(),
    }
    rows = [
        (name, f"{np.mean(predicted != y[1:]):.2%}", cost)
        for name, predicted, cost in _predictions(models, X, y.astype(bool))
    ]
    return markdown_table("elec2, in time order", ("Learner", "Online error", "Per example"), rows)


def abalone() -> str:
    X, y = _standardised("abalone")
    models = {
        **_by_budget("NormaRegressor", lambda size: NormaRegressor(budget=size)),
        **_by_budget("River KNNRegressor", lambda n: neighbors.KNNRegressor(engine=_window(n))),
        "River LinearRegression": linear_model.LinearRegression(),
        "The same after RBFSampler": _random_features(X) | linear_model.LinearRegression(),
        "The mean so far": dummy.StatisticRegressor(stats.Mean()),
    }
    metrics = mean_absolute_error, root_mean_squared_error
    rows = [
        (name, *(f"{metric(y[1:], predicted):.3f}" for metric in metrics), cost)
        for name, predicted, cost in _predictions(models, X, y.astype(float))
    ]
    header = ("Learner", "Mean absolute error", "RMS error", "Per example")
    return markdown_table("abalone, in file order, answers in rings", header, rows)


def shuttle() -> str:
    X, y = _standardised("shuttle")
    is_anomaly = y == 1
    rows = []
    for diet, skipped in {"all": np.zeros_like(is_anomaly), "normal only": is_anomaly}.items():
        for name, (detector, examples) in _detectors(X).items():
            start = time.perf_counter()
            scores, alarms = np.array(list(_alarms(detector, examples, skipped))).T
            cost = format_seconds((time.perf_counter() - start) / len(y))
            truth = is_anomaly[1:]
            rates = [f"{alarms[part].mean():.1%}" for part in (truth, ~truth)]
            rows.append((name, diet, *rates, f"{roc_auc_score(truth, scores):.3f}", cost))
    header = ("Learner", "Learns from", "Recall", "False alarms", "ROC AUC", "Per example")
    return markdown_table(f"shuttle: 7% anomalies, set to flag {_NU:.0%}", header, rows)


def _standardised(name: str) -> tuple[NDArray[Any], NDArray[Any]]:
    X, y, _, _ = load(name)
    return scale(as_dense(X)), y


def _by_budget(name: str, make: Callable[[int], Any]) -> dict[str, Any]:
    return {f"{name}, {size:,} kept": make(size) for size in _BUDGETS}


def _window(size: int) -> Any:
    return neighbors.LazySearch(window_size=size)


def _random_features(X: NDArray[Any]) -> Any:
    # It makes this many for each column, so about 100 in all.
    return feature_extraction.RBFSampler(1 / X.shape[1], 100 // X.shape[1], seed=0)


def _as_dicts(X: NDArray[Any]) -> list[dict[int, float]]:
    """Keep the zeros: River's trees and random features take an absent key for a missing value."""
    return [dict(enumerate(row)) for row in X.tolist()]


def _predictions(
    models: Mapping[str, Any], X: NDArray[Any], y: NDArray[Any]
) -> Iterator[tuple[str, NDArray[Any], str]]:
    """Yield each model's name, its predictions from the second example on, and its time."""
    stream = list(zip(_as_dicts(X), y.tolist(), strict=True))
    for name, model in models.items():
        predicted, start = [], time.perf_counter()
        for x, answer in stream:
            predicted.append(model.predict_one(x))
            model.learn_one(x, answer)
        yield name, np.array(predicted[1:]), format_seconds((time.perf_counter() - start) / len(y))


def _detectors(X: NDArray[Any]) -> dict[str, tuple[Any, Sequence[Any]]]:
    examples = _as_dicts(X)
    ours = _by_budget("NormaNoveltyDetector", lambda n: NormaNoveltyDetector(budget=n, nu=_NU))
    return {
        **{name: (detector, examples) for name, detector in ours.items()},
        # After RBFSampler it does no better than chance.
        "River OneClassSVM, linear": (anomaly.OneClassSVM(nu=_NU), examples),
        "River HalfSpaceTrees": (anomaly.HalfSpaceTrees(seed=0), _as_dicts(minmax_scale(X))),
    }


def _alarms(
    detector: Any, examples: Sequence[Any], skipped: NDArray[np.bool_]
) -> Iterator[tuple[float, bool]]:
    """Yield, from the second example on, a score that is high for an anomaly, and the verdict."""
    is_ours = isinstance(detector, NormaNoveltyDetector)
    # River's detectors only score. Its QuantileFilter sets their threshold in the same way.
    threshold: Any = stats.Quantile(1 - _NU)
    detector.learn_one(examples[0])
    for x, is_skipped in zip(examples[1:], skipped[1:].tolist(), strict=True):
        score = -detector.decision_one(x) if is_ours else detector.score_one(x)
        yield score, score > (0 if is_ours else threshold.get() or 0)
        if not is_skipped:
            detector.learn_one(x)
            if not is_ours:
                threshold.update(score)
