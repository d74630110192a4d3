"""Online error on elec2, which drifts, beside each of River's linear classifiers."""

from typing import Any

import numpy as np
from river import linear_model, optim

from benchmarks.data import load
from benchmarks.progressive import behind_scaler, dense_dicts, predictions
from benchmarks.report import markdown_table, verdict
from winnowkit import AdaptivePerceptron

_HALFLIVES = (None, 1000, 100, 30, 10, 3)
_RIVER_RATES = (0.1, 0.3, 1, 3)
_RIVER_CLASSIFIERS = (
    linear_model.AdPredictor,
    linear_model.ALMAClassifier,
    linear_model.LogisticRegression,
    linear_model.PAClassifier,
    linear_model.Perceptron,
    linear_model.SoftmaxRegression,
)


def table() -> str:
    X, y, _, _ = load("elec2")
    examples, labels = dense_dicts(X), y.astype(bool).tolist()

    def error(model: Any) -> float:
        predicted = predictions(model.predict_one, model.learn_one, examples, labels)
        return float(np.mean(np.array(predicted[1:]) != labels[1:]))

    river: dict[str, Any] = {kind.__name__: kind() for kind in _RIVER_CLASSIFIERS}
    # We try several halflives, so River gets several step sizes.
    for rate in _RIVER_RATES:
        tuned = linear_model.LogisticRegression(optim.SGD(rate), intercept_lr=rate)
        river[f"LogisticRegression, steps of {rate}"] = tuned
    peers = {
        name: (error(model.clone()), error(behind_scaler(model))) for name, model in river.items()
    }
    best = min(map(min, peers.values()))
    ours = {halflife: error(AdaptivePerceptron(halflife=halflife)) for halflife in _HALFLIVES}
    rows = [
        *((f"Ours, `halflife={h}`", f"{e:.2%}", "", verdict(e < best)) for h, e in ours.items()),
        *((f"River {name}", f"{a:.2%}", f"{b:.2%}", "") for name, (a, b) in peers.items()),
        ("Repeating the last label", f"{np.mean(y[1:] != y[:-1]):.2%}", "", ""),
    ]
    header = ("Learner", "Raw", "Behind River's scaler", "Below River's best")
    return markdown_table("Online error on elec2, in time order", header, rows)
