"""One unit per label, each trained on its own mistakes and averaged the slow way."""

from dataclasses import fields

import numpy as np

from tests.reference import linear


class MultiLabel:
    """Learns a set of labels per example."""

    def __init__(self, rule, width, classes=()):
        self.rule, self.width = rule, width
        self.units = {}
        self.sums = {}  # Per unit, the discounted sum of its weights after each round.
        self.rounds = 0.0  # The discounted number of rounds.
        self.n_seen_ = self.n_mistakes_ = self.n_updates_ = 0
        for label in classes:
            self.add(label)

    @classmethod
    def like(cls, model, width, classes=()):
        """The oracle with the algorithm and the parameters of a winnowkit model."""
        rule = getattr(linear, type(model).__name__)
        names = {field.name for field in fields(rule)}
        params = {name: value for name, value in model.get_params().items() if name in names}
        return cls(rule(**params), width, classes)

    @property
    def classes_(self):
        return sorted(self.units)

    def add(self, label):
        self.units[label] = self.rule.initial(self.width)
        self.sums[label] = self.rounds * self.rule.weights(self.units[label])

    def trained(self):
        return self.classes_

    def served(self, label):
        if self.rule.average and self.rounds:
            return self.sums[label] / self.rounds
        return self.rule.weights(self.units[label])

    def table(self):
        """A row per unit: its coefficients, then its intercept."""
        return np.array([self.served(label) for label in self.classes_])

    def decision_one(self, x):
        return np.array([w @ self.rule.features(x) for w in self.table()])

    def predict_one(self, x):
        return {self.classes_[unit] for unit in np.flatnonzero(self.decision_one(x) > 0)}

    def learn_one(self, x, y, weight=1.0, label_weights=None):
        if weight == 0:
            return
        labels = y if isinstance(y, set) else {y}
        new = labels - self.units.keys()
        self.n_seen_ += 1
        self.n_mistakes_ += bool(new) or self.predict_one(x) != y
        for label in new:
            self.add(label)

        before = dict(self.units)
        for label in self.trained():
            sign = 1 if label in labels else -1
            step = weight * (label_weights or {}).get(label, 1) if sign > 0 else weight
            self.units[label] = self.rule.update(before[label], self.rule.features(x), sign, step)
        self.n_updates_ += any((self.units[c] != before[c]).any() for c in before)

        decay = 2 ** (-1 / self.rule.halflife) if self.rule.halflife else 1.0
        self.rounds = decay * self.rounds + 1
        for label, unit in self.units.items():
            self.sums[label] = decay * self.sums[label] + self.rule.weights(unit)


class MultiClass(MultiLabel):
    """Learns one label per example. A unit shared by two classes is kept as a mirrored pair.

    A Winnow stream of 0/1 or -1/+1 must begin with label 1, unless ``classes`` is given: here a
    unit does not exist before its class.
    """

    def add(self, label):
        if self.rule.symmetric and len(self.units) == 1:
            [first] = self.units
            self.units[label], self.sums[label] = -self.units[first], -self.sums[first]
        else:
            super().add(label)

    def has_positive_class(self):
        return not self.rule.symmetric and self.classes_ in ([0, 1], [-1, 1])

    def trained(self):
        return [1] if self.has_positive_class() else self.classes_

    def table(self):
        shared = self.has_positive_class() or (self.rule.symmetric and len(self.units) == 2)
        return super().table()[1:] if shared else super().table()

    def decision_one(self, x):
        scores = super().decision_one(x)
        if len(self.units) != 2:
            return scores
        return scores[0] if len(scores) == 1 else scores[1] - scores[0]

    def predict_one(self, x):
        scores = self.decision_one(x)
        return self.classes_[int(scores > 0) if len(self.units) == 2 else np.argmax(scores)]
