"""Progressive R² beside Vowpal Wabbit and River's linear regressors."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from river import compose, linear_model, optim, preprocessing
from sklearn.metrics import r2_score

from benchmarks import vowpal
from benchmarks.clicks import impressions
from benchmarks.data import GENERATED, load
from benchmarks.progressive import predictions
from benchmarks.report import markdown_table, verdict
from winnowkit import AdaptiveRegressor

_EVENTS = 60_000
# For the weights and for the intercept. Both are 0.01 by default.
_RIVER_RATES = ((0.003, 0.1), (0.01, 0.1), (0.03, 0.01), (0.03, 0.1))
# BayesianLinearRegression keeps a full covariance matrix.
_WIDEST_FOR_BAYES = 1000

Records = Sequence[Mapping[str, Any]]


def table(names: Sequence[str]) -> str:
    rows = [(label, *_race(*stream)) for name in names for label, *stream in _streams(name)]
    river = (
        "River LinearRegression",
        "The same, other steps",
        "PARegressor",
        "BayesianLinearRegression",
    )
    header = ("Data", "Ours", "Vowpal Wabbit", *river, "At least the best")
    return markdown_table("Progressive R²", header, rows)


def _streams(name: str) -> Iterator[tuple[str, Any, Any]]:
    rng = np.random.default_rng(1)
    if name == GENERATED:
        events, scores = impressions(_EVENTS)
        yield "Generated, many ids", events, 50 + 10 * rng.normal(scores)
        return
    X, y, _, _ = load(name)
    if not isinstance(X, list):
        X = [{f"x{j}": value for j, value in enumerate(row)} for row in X.toarray().tolist()]
    y, order = np.asarray(y, float), rng.permutation(len(y))
    yield f"{name}, in file order", X, y
    yield f"{name}, shuffled", [X[i] for i in order], y[order]


def _race(records: Records, y: Any) -> Sequence[str]:
    answers, flat = y.tolist(), [_with_indicators(record) for record in records]

    def r2(predicted: Sequence[float]) -> float:
        """No learner can predict the first row."""
        return r2_score(y[1:], predicted[1:]) if np.isfinite(predicted[1:]).all() else -np.inf

    def progressive(model: Any, examples: Records) -> float:
        with np.errstate(all="ignore"):  # Some of River's settings diverge.
            return r2(predictions(model.predict_one, model.learn_one, examples, answers))

    ours = progressive(AdaptiveRegressor(), records)
    peers = [r2(vowpal.progressive_predictions("", [*map(vowpal.as_line, flat)], answers))]
    for models in _river_settings(flat):
        peers.append(max((progressive(model, flat) for model in models), default=np.nan))
    figures = ("" if np.isnan(r) else "< -1" if r < -1 else f"{r:.3f}" for r in (ours, *peers))
    return *figures, verdict(ours >= np.nanmax(peers))


def _with_indicators(record: Mapping[str, Any]) -> dict[str, float]:
    return dict((f"{k}={v}", 1) if isinstance(v, str) else (k, v) for k, v in record.items())


def _river_settings(flat: Records) -> Iterator[list[Any]]:
    """Yield each regressor, raw and with the numbers scaled. The scaler would zero an indicator."""
    numbers = {name for record in flat for name, value in record.items() if value != 1}
    indicators = {name for record in flat for name in record} - numbers
    # Not Select, which insists on each of its keys.
    scaled_numbers = compose.Discard(*indicators) | preprocessing.StandardScaler()
    scaler = scaled_numbers + compose.Discard(*numbers)
    is_narrow = len(numbers | indicators) <= _WIDEST_FOR_BAYES
    families: list[list[Any]] = [
        [linear_model.LinearRegression()],
        [linear_model.LinearRegression(optim.SGD(a), intercept_lr=b) for a, b in _RIVER_RATES],
        [linear_model.PARegressor()],
        [linear_model.BayesianLinearRegression()] if is_narrow else [],
    ]
    for models in families:
        yield [*models, *(scaler.clone() | model.clone() for model in models)]
