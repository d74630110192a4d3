"""Log loss, ROC AUC and calibration in `evaluate`, against scikit-learn."""

from pathlib import Path

import numpy as np
import pytest

import winnowkit
from tests.cli.samples import as_svmlight, as_table
from winnowkit._workflows.score_metrics import Ranking

metrics = pytest.importorskip("sklearn.metrics")

RNG = np.random.default_rng(0)
X = RNG.normal(size=(900, 3)).round(3)
NOISY = X + RNG.normal(size=X.shape)


@pytest.mark.parametrize("learner", ["AdaptivePerceptron", "Perceptron", "Winnow2", "SVC"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_classes(shell, learner, n_classes):
    y = NOISY[:, :n_classes].argmax(axis=1)
    shell.write("a.csv", as_table(X, y))
    shell(f"train a.csv --model m --learner {learner}")
    report, model = shell.json("evaluate a.csv --model m"), winnowkit.load("m")
    if learner == "AdaptivePerceptron":
        probabilities = model.predict_proba(X)
        scores = probabilities[:, 1] if n_classes == 2 else probabilities
        assert report["log_loss"] == pytest.approx(metrics.log_loss(y, probabilities))
        points = report["calibration"]
        assert sum(point["count"] for point in points) == scores.size
        assert all(abs(point["probability"] - point["frequency"]) < 0.15 for point in points)
        assert shell.json("inspect m")["recent_log_loss"] == model.recent_log_loss_
    else:
        scores = model.decision_function(X)
        assert report["log_loss"] is report["calibration"] is None
    truth = y if n_classes == 2 else np.eye(3)[y]
    assert report["roc_auc"] == pytest.approx(metrics.roc_auc_score(truth, scores), abs=1e-4)
    assert f"roc auc   {report['roc_auc']:.4g}\n" in shell("evaluate a.csv --model m")


def test_many_labels(shell):
    truth = NOISY > 0
    shell.write("a.svm", as_svmlight(X, [",".join(map(str, np.flatnonzero(t))) for t in truth]))
    shell("train a.svm --model m")
    report = shell.json("evaluate a.svm --model m")
    probabilities = winnowkit.load("m").predict_proba(np.column_stack([np.zeros(len(X)), X]))
    assert report["roc_auc"] == pytest.approx(metrics.roc_auc_score(truth, probabilities))
    loss = metrics.log_loss(truth.ravel(), probabilities.ravel())
    assert report["log_loss"] == pytest.approx(loss)


def test_measures_that_have_no_value(shell):
    shell.write("a.csv", as_table(X, NOISY.argmax(axis=1)))
    shell.write("one.csv", as_table(X, np.zeros(len(X), int)))
    shell("train a.csv --model m")
    assert shell.json("evaluate one.csv --model m")["roc_auc"] is None
    shell("train a.csv --model m --learner SVC --set decision_function_shape=ovo")
    assert shell.json("evaluate a.csv --model m")["roc_auc"] is None
    assert "probability=true" in shell.error("evaluate a.csv --model m --calibration-plot c.png")


def test_both_plots(shell):
    pytest.importorskip("matplotlib")
    shell.write("a.csv", as_table(X, NOISY.argmax(axis=1)))
    shell("train a.csv --model m")
    shell("evaluate a.csv --model m --plot matrix.svg --calibration-plot curve.svg")
    assert "observed frequency" in Path("curve.svg").read_text()
    assert "actual" in Path("matrix.svg").read_text()
    assert "overwritten" in shell.error(
        "evaluate a.csv --model m --plot a.png --calibration-plot a.png"
    )


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-30, 0), (1, -1000)])
def test_auc_stays_close_in_bounded_memory(scale, offset):
    rng = np.random.default_rng(1)
    signal = np.sort(rng.normal(size=(300_000, 1)), axis=0)
    truth, scores = signal + rng.normal(size=signal.shape) > 1, signal * scale + offset
    ranking = Ranking(1)
    for part in zip(np.split(scores, 30), np.split(truth, 30), strict=True):
        ranking.add(*part)
    assert ranking.mean_auc() == pytest.approx(metrics.roc_auc_score(truth, scores), abs=1e-5)
    assert len(ranking._keys) <= 2**16
