"""Measures of a classifier's scores and probabilities, in memory that the rows do not add to."""

from typing import Any

import numpy as np

from winnowkit._utils.types import Array, Floats
from winnowkit._workflows import models
from winnowkit.snapshot import learner_of

_LEAST_PROBABILITY = 1e-15


class ScoreMetrics:
    """ROC AUC, and for a model with probabilities, log loss and calibration."""

    def __init__(self, model: Any) -> None:
        self._model, self._is_multi_label = model, models.is_multi_label(model)
        self._places = {label: place for place, label in enumerate(model.classes_.tolist())}
        self._has_probabilities = models.has_probabilities(model)
        is_binary = len(self._places) == 2 and not self._is_multi_label
        self._columns = slice(-1, None) if is_binary else slice(None)
        shape = getattr(learner_of(model), "decision_function_shape", None)
        self._scores_pairs = shape == "ovo" and not is_binary
        self._ranking, self._reliability = Ranking(len(self._places)), Reliability()
        self._total_loss, self._n_losses = 0.0, 0

    def add(self, X: Any, y: Any) -> None:
        truth = self._indicators(y)
        if self._has_probabilities:
            probabilities = self._model.predict_proba(X)
            self._add_losses(probabilities, truth)
            probabilities, truth = probabilities[:, self._columns], truth[:, self._columns]
            with np.errstate(divide="ignore"):
                logits = np.log(probabilities) - np.log1p(-probabilities)
            self._reliability.add(probabilities.ravel(), logits.ravel(), truth.ravel())
            self._ranking.add(logits, truth)
        elif self._places and not self._scores_pairs:
            scores = self._model.decision_function(X).reshape(len(y), -1)
            self._ranking.add(scores[:, self._columns], truth[:, self._columns])

    def _indicators(self, y: Any) -> Array:
        """A column for each class. A label that the model lacks is in none of them."""
        truth = np.zeros((len(y), len(self._places) + 1), bool)
        labels, rows = y.tolist(), np.arange(len(y))
        if self._is_multi_label:
            rows = rows.repeat([len(cell) for cell in labels])
            labels = [label for cell in labels for label in cell]
        truth[rows, np.array([self._places.get(label, -1) for label in labels], int)] = True
        return truth[:, :-1]

    def _add_losses(self, probabilities: Floats, truth: Array) -> None:
        if self._is_multi_label:
            of_truth = np.where(truth, probabilities, 1 - probabilities)
        else:
            of_truth = probabilities.sum(axis=1, where=truth)
        self._total_loss -= float(np.log(np.maximum(of_truth, _LEAST_PROBABILITY)).sum())
        self._n_losses += of_truth.size

    def report(self) -> dict[str, Any]:
        return {
            "log_loss": self._total_loss / self._n_losses if self._n_losses else None,
            "roc_auc": self._ranking.mean_auc(),
            "calibration": self._reliability.points() if self._has_probabilities else None,
        }


class Ranking:
    """A sparse histogram of each output's scores, whose bins widen whenever there are too many.

    A key holds the output, the leading bits of the score, and whether the row is positive. So keys
    sort by score, and no range need be known in advance.
    """

    _SCORE_BITS = 39

    def __init__(self, n_outputs: int) -> None:
        self._most_keys = min(max(512 * n_outputs, 2**16), 2**22)
        self._keys, self._counts = np.empty(0, np.int64), np.empty(0)
        self._pending: list[Array] = []
        self._n_dropped_bits = 0

    def add(self, scores: Floats, truth: Array) -> None:
        bits = (scores.astype(np.float64) + 0.0).view(np.int64)  # -0.0 ties with 0.0
        in_order = np.where(bits < 0, ~bits, bits | np.int64(-(2**63))).view(np.uint64)
        bins = (in_order >> np.uint64(64 - self._SCORE_BITS)).view(np.int64)
        outputs = np.arange(scores.shape[1], dtype=np.int64) << self._SCORE_BITS
        self._pending.append(((outputs | bins) << 1 | truth).ravel())
        if sum(map(len, self._pending)) >= self._most_keys:
            self._merge()

    def _merge(self) -> None:
        new = self._widened(np.concatenate([self._keys[:0], *self._pending]))
        keys, counts = np.unique(new, return_counts=True)
        self._pending = []
        self._count(np.concatenate([self._keys, keys]), np.concatenate([self._counts, counts]))
        while len(self._keys) > self._most_keys and self._n_dropped_bits < self._SCORE_BITS:
            self._n_dropped_bits += 1
            self._count(self._widened(self._keys), self._counts)

    def _widened(self, keys: Array) -> Array:
        return keys & ~np.int64((2 << self._n_dropped_bits) - 2)

    def _count(self, keys: Array, counts: Array) -> None:
        self._keys, places = np.unique(keys, return_inverse=True)
        self._counts = np.bincount(places, counts).astype(float)

    def mean_auc(self) -> float | None:
        """Over the outputs that have had both positives and negatives. A tie counts as half."""
        self._merge()
        bins, places = np.unique(self._keys >> 1, return_inverse=True)
        positives = np.bincount(places, self._counts * (self._keys & 1))
        negatives = np.bincount(places, self._counts) - positives
        outputs = bins >> self._SCORE_BITS
        n_positives, n_negatives = np.bincount(outputs, positives), np.bincount(outputs, negatives)
        of_earlier_outputs = (np.cumsum(n_negatives) - n_negatives)[outputs]
        below = np.cumsum(negatives) - negatives / 2 - of_earlier_outputs
        wins, pairs = np.bincount(outputs, positives * below), n_positives * n_negatives
        return float(np.mean(wins[pairs > 0] / pairs[pairs > 0])) if pairs.any() else None


class Reliability:
    """How often the outcomes that were given each probability came true."""

    _LARGEST_LOGIT, _BINS_PER_LOGIT, _MOST_POINTS = 16, 16, 10

    def __init__(self) -> None:
        self._sums = np.zeros((3, 2 * self._LARGEST_LOGIT * self._BINS_PER_LOGIT + 1))

    def add(self, probabilities: Floats, logits: Floats, truth: Array) -> None:
        shifted = np.clip(logits + self._LARGEST_LOGIT, 0, 2 * self._LARGEST_LOGIT)
        bins = (shifted * self._BINS_PER_LOGIT).astype(int)
        for sums, weights in zip(self._sums, (None, probabilities, truth), strict=True):
            sums += np.bincount(bins, weights, len(sums))

    def points(self) -> list[dict[str, Any]]:
        """Bins are joined into groups of equal variance, which suits a rare class too."""
        sums = self._sums[:, self._sums[0] > 0]
        variances = sums[1] * (1 - sums[1] / sums[0]) + _LEAST_PROBABILITY
        middles = (np.cumsum(variances) - variances / 2) / variances.sum()
        groups = np.minimum(middles * self._MOST_POINTS, self._MOST_POINTS - 1).astype(int)
        totals = zip(*(np.bincount(groups, row).tolist() for row in sums), strict=True)
        return [
            {"probability": expected / count, "frequency": found / count, "count": int(count)}
            for count, expected, found in totals
            if count
        ]
