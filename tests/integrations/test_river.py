import numpy as np
import pytest

from tests.support import assert_same, stream
from winnowkit import (
    SVC,
    AveragedPerceptron,
    BalancedWinnow,
    BudgetSVC,
    NormaNoveltyDetector,
    NormaRegressor,
    Perceptron,
    Winnow2,
)

pytest.importorskip("river")

from river import anomaly, checks, datasets, ensemble, evaluate, metrics, preprocessing

from winnowkit.river import RiverAnomalyDetector, RiverClassifier, RiverRegressor

ROWS, LABELS = zip(*datasets.Phishing(), strict=True)


class Outliers:
    """Stands in for the data set that River's checks of a detector would download."""

    def take(self, n_rows):
        rng = np.random.default_rng(0)
        for is_outlier in (rng.random(n_rows) < 0.02).tolist():
            values = rng.normal(scale=1 + 4 * is_outlier, size=6).tolist()
            yield dict(zip("abcdef", values, strict=True)), is_outlier


@pytest.mark.parametrize(
    "adapter",
    [
        RiverClassifier(AveragedPerceptron()),
        RiverClassifier(BalancedWinnow(probability=True)),
        RiverClassifier(Winnow2()),
        RiverClassifier(BudgetSVC(budget=30)),
        RiverRegressor(NormaRegressor(budget=50)),
        RiverAnomalyDetector(NormaNoveltyDetector(budget=50)),
    ],
    ids=lambda adapter: repr(adapter.model),
)
def test_rivers_own_checks(adapter, monkeypatch):
    monkeypatch.setattr(datasets, "CreditCard", Outliers)
    checks.check_estimator(adapter)


def test_progressive_validation_counts_the_models_own_mistakes():
    model = Perceptron()
    accuracy = evaluate.progressive_val_score(
        datasets.Phishing(), RiverClassifier(model), metrics.Accuracy()
    )
    assert_same(model, stream(Perceptron(), ROWS, LABELS), ROWS)
    # River does not count the first example, for which there was no prediction.
    assert accuracy.get() == pytest.approx(1 - (model.n_mistakes_ - 1) / (len(ROWS) - 1))


def test_weights_reach_the_model():
    model, weights = Perceptron(), np.arange(len(ROWS)) % 3
    triples = [(x, y, {"w": w}) for x, y, w in zip(ROWS, LABELS, weights, strict=True)]
    evaluate.progressive_val_score(triples, RiverClassifier(model), metrics.Accuracy())
    assert_same(model, stream(Perceptron(), ROWS, LABELS, weights), ROWS)


def test_a_classifier_in_a_pipeline_and_an_ensemble():
    one = preprocessing.StandardScaler() | RiverClassifier(AveragedPerceptron(probability=True))
    bagged = ensemble.BaggingClassifier(one, n_models=3, seed=0)
    assert (
        evaluate.progressive_val_score(datasets.Phishing(), bagged, metrics.LogLoss()).get() < 0.35
    )


def test_a_regressor_in_a_pipeline():
    model = preprocessing.StandardScaler() | RiverRegressor(NormaRegressor())
    assert evaluate.progressive_val_score(datasets.TrumpApproval(), model, metrics.MAE()).get() < 2


def test_a_detector_in_a_filter():
    detector, recall = RiverAnomalyDetector(NormaNoveltyDetector()), metrics.Recall()
    flags = anomaly.ThresholdFilter(detector, threshold=0, protect_anomaly_detector=False)
    for x, is_outlier in Outliers().take(2000):
        recall.update(is_outlier, flags.classify(flags.score_one(x)))
        flags.learn_one(x)
    assert recall.get() > 0.8


def test_a_clone_has_learned_nothing_unless_asked():
    adapter = RiverClassifier(stream(Perceptron(margin=1), ROWS, LABELS))
    assert adapter.clone().predict_one(ROWS[0]) is None
    assert (preprocessing.StandardScaler() | adapter).clone().predict_one(ROWS[0]) is None
    assert (
        repr(adapter.clone({"model": {"max_iter": 3}}).model) == "Perceptron(margin=1, max_iter=3)"
    )
    twin = adapter.clone(include_attributes=True)
    assert twin.model is not adapter.model
    assert_same(twin.model, adapter.model, ROWS)


@pytest.mark.parametrize(
    ("adapter", "model"),
    [
        (RiverClassifier, SVC()),
        (RiverClassifier, NormaRegressor()),
        (RiverRegressor, Perceptron()),
        (RiverAnomalyDetector, NormaRegressor()),
    ],
)
def test_the_wrong_kind_of_model_is_refused(adapter, model):
    with pytest.raises(TypeError, match=type(model).__name__):
        adapter(model)
