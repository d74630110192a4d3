"""
Test scores in percent, with every learner at its defaults and the data unscaled (MNIST is divided
by 255). The target applies to `AveragedPerceptron` and `BalancedWinnow`. scikit-learn's
`Perceptron` damps its intercept on sparse input, so on narrow sparse sets it is also run on a dense
copy, and "ahead" means ahead of both. On the multi-label reuters21578 it runs under
`OneVsRestClassifier`, and a row counts as accurate only if all 90 labels are right.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from scipy import sparse
from sklearn import linear_model
from sklearn.metrics import accuracy_score, f1_score
from sklearn.multiclass import OneVsRestClassifier

from benchmarks.contenders import LINEAR_LEARNERS
from benchmarks.data import Split, chosen, data_directory, load
from benchmarks.report import markdown_table, skipped_for_lack_of_data, verdict
from winnowkit import AveragedPerceptron, BalancedWinnow

# None means no fixed floor: being ahead of scikit-learn is the whole target.
_FLOORS = {
    "a9a": 84.5,
    "20news": 81,
    "mnist": 92,
    "letter": None,
    "ijcnn1": None,
    "svmguide1": None,
    "reuters21578": None,
}
_WIDEST_MADE_DENSE = 1000


def run() -> Iterator[str]:
    if data_directory() is None:
        yield skipped_for_lack_of_data("all of it")
        return
    names = [learner.__name__ for learner in LINEAR_LEARNERS]
    rows = [row for name in chosen(*_FLOORS) for row in _rows(name, _FLOORS[name])]
    header = ("Data", *names, "scikit-learn (on a dense copy)", "Target", "Met")
    yield markdown_table("Defaults", header, rows)


def _rows(name: str, floor: float | None) -> Iterator[Sequence[str]]:
    X, y, X_test, y_test = split = load(name)
    predictions = {learner: learner().fit(X, y).predict(X_test) for learner in LINEAR_LEARNERS}
    peer_predictions = list(_sklearn_predictions(split))
    metrics = {name: accuracy_score}
    if y.ndim == 2:
        metrics[f"{name}, micro-F1"] = _micro_f1
    for label, metric in metrics.items():
        ours = {learner: 100 * metric(y_test, guess) for learner, guess in predictions.items()}
        peer = [100 * metric(y_test, guess) for guess in peer_predictions]
        worst = min(ours[AveragedPerceptron], ours[BalancedWinnow])
        scores = [f"{score:.2f}" for score in ours.values()]
        scores.append(("{:.2f}" if len(peer) == 1 else "{:.2f} ({:.2f})").format(*peer))
        target = "ahead" if floor is None else f"ahead, at least {floor}"
        yield label, *scores, target, verdict(worst > max(peer) and worst >= (floor or 0))


def _sklearn_predictions(split: Split) -> Iterator[Any]:
    X, y, X_test, _ = split
    model = linear_model.Perceptron()
    if y.ndim == 2:
        model = OneVsRestClassifier(model)
    yield model.fit(X, y).predict(X_test)
    if sparse.issparse(X) and X.shape[1] <= _WIDEST_MADE_DENSE:
        yield model.fit(X.toarray(), y).predict(X_test.toarray())


def _micro_f1(y_true: Any, y_predicted: Any) -> float:
    return float(f1_score(y_true, y_predicted, average="micro"))
