"""Progressive log loss on a click log, whose labels come at once, late or in bursts."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sklearn.metrics import log_loss

from benchmarks import vowpal
from benchmarks.clicks import clicks, impressions
from benchmarks.progressive import Arrivals, predictions
from benchmarks.report import markdown_table, verdict
from winnowkit import AdaptivePerceptron

_EVENTS, _DELAY = 300_000, 5000
_RATES = (0.02, 0.001)


def table() -> str:
    events, scores = impressions(_EVENTS)
    rows = [(f"{rate:.1%}", *row) for rate in _RATES for row in race(events, *clicks(scores, rate))]
    header = ("Positives", "Labels", "The truth's", "Our excess", "Vowpal Wabbit's")
    title = f"Progressive log loss on {_EVENTS:,} generated impressions"
    return markdown_table(title, (*header, "Ratio", "At most", "Met"), rows)


def race(
    events: Sequence[Mapping[str, float]], labels: Sequence[int], truth: Any
) -> Iterator[Sequence[str]]:
    lines, signs = [*map(vowpal.as_line, events)], [2 * label - 1 for label in labels]
    for name, arrivals, most in [
        ("At once", [[i] for i in range(len(labels))], 0.75),
        (f"{_DELAY:,} events late", _late(len(labels)), 1),
        (f"Negatives in bursts of {_DELAY:,}", _in_bursts(labels), 1),
    ]:
        # Until the first label comes, a learner has nothing to predict from.
        start = 1 + next(i for i, arrived in enumerate(arrivals) if arrived)
        least = log_loss(labels[start:], truth[start:])
        model = AdaptivePerceptron(classes=[0, 1])
        chances = predictions(model.predict_proba_one, model.learn_one, events, labels, arrivals)
        ours = log_loss(labels[start:], [chance[1] for chance in chances[start:]]) - least
        peer_chances = vowpal.progressive_predictions(vowpal.LOGISTIC, lines, signs, arrivals)
        peer = log_loss(labels[start:], peer_chances[start:]) - least
        losses = (f"{loss:.5f}" for loss in (least, ours, peer))
        yield name, *losses, f"{ours / peer:.1%}", f"{most:.0%}", verdict(ours <= most * peer)


def _late(n: int) -> Arrivals:
    return [[i - _DELAY] if i >= _DELAY else [] for i in range(n)]


def _in_bursts(labels: Sequence[int]) -> Arrivals:
    """A click is known at once, and the lack of one only when its window closes."""
    arrivals = [[i] if label else [] for i, label in enumerate(labels)]
    for end in range(_DELAY, len(labels) + 1, _DELAY):
        arrivals[end - 1] += [i for i in range(end - _DELAY, end) if not labels[i]]
    return arrivals
