"""The adaptive rule, on rows that need no scaling, with its average taken the slow way."""

import numpy as np


class Descent:
    """The part that the classifier and the regressor share. The last row is the intercepts."""

    def __init__(self, width, n_outputs, learning_rate, halflife):
        self.current, self.total = np.zeros((2, width + 1, n_outputs))
        self.squares = np.zeros(width + 1)
        self.learning_rate = None if learning_rate == "auto" else learning_rate
        self.memory = np.inf if halflife is None else halflife / np.log(2)
        self.rounds = self.mean_norm = self.mean_gain = self.counted = 0.0
        self.recency = 3.0

    @property
    def average(self):
        return self.total / (self.counted or 1)

    def descend(self, x, residuals, rate, unit, damping):
        norm = np.linalg.norm(x)
        self.rounds = min(self.rounds + 1, self.memory)
        self.growth = 1 + min(self.recency / self.rounds, 15)
        self.mean_norm += (norm - self.mean_norm) / min(self.rounds, 100)
        size = residuals @ residuals * (self.mean_norm / norm) ** 2
        self.squares = self.squares * np.where(x != 0, np.exp(-1 / self.memory), 1) + size * x**2
        u = x / np.sqrt(self.squares + 1)
        u[-1] = np.sqrt(self.mean_norm / (self.squares[-1] + 0.25))
        a = rate / (norm * np.sqrt(self.mean_norm))
        self.current = self.current + unit * a * np.outer(u, residuals) / (1 + damping * a * u @ x)

    def follow_drift(self, gain, most):
        evidence = gain / np.sqrt(self.mean_gain + 1e-12)
        self.mean_gain += (gain**2 - self.mean_gain) / 100
        self.recency *= np.exp(0.05 * (np.clip(evidence, -most, most) - 0.01))
        self.recency = min(max(self.recency, 3), 15 * self.rounds)

    def end_round(self):
        self.total = self.total / self.growth + self.current
        self.counted = self.counted / self.growth + 1


class AdaptivePerceptron(Descent):
    def __init__(self, width, n_outputs, exclusive, learning_rate="auto", halflife=None):
        super().__init__(width, n_outputs, learning_rate, halflife)
        self.softmax = exclusive and n_outputs > 1
        self.sums, self.counts = np.zeros((2, 2))  # of the scores that should say no, and yes

    def residuals(self, x, scores, truth):
        if not self.softmax:
            return truth - 1 / (1 + np.exp(-scores))
        scores = scores * (self.mean_norm / np.linalg.norm(x) or 1)
        odds = np.exp(scores - truth - scores.max())
        return truth - odds / odds.sum()

    def rate(self, n_outputs):
        n = self.counts.min()
        separation = np.diff(self.sums / self.counts)[0] * n / (n + 2) if n else 0
        classes = np.log2(max(n_outputs, 2))
        return 5.5 * classes * (2 + np.clip(separation, 0, 20)) / 4

    def learn_one(self, x, truth, weight=1.0):
        """`truth` has a flag for each output."""
        x = np.append(x, 1)
        scores, predicted = x @ self.current, x @ self.average
        r = self.residuals(x, scores, truth)
        gain = (self.residuals(x, predicted, truth) ** 2).sum() - r @ r
        if len(r) == 1 and self.counts[0] == 0 and truth[0] and scores[0] > 0:
            r[0] = 0
        r = weight * r
        self.descend(x, r, self.learning_rate or self.rate(len(r)), 1, 0.15 * np.linalg.norm(r))
        fade = 1 - 3 / max(self.rounds, 100)
        self.sums = fade * self.sums + np.bincount(truth, predicted, 2)
        self.counts = fade * self.counts + np.bincount(truth, minlength=2)
        if self.memory < np.inf:
            self.follow_drift(gain, 1.5)
        self.end_round()


class AdaptiveRegressor(Descent):
    """It is given the targets' deviation, which it would otherwise estimate."""

    def learn_one(self, x, y, deviation, weight=1.0):
        x, is_first = np.append(x, 1), self.rounds == 0
        error = 0 if is_first else y - x @ self.current[:, 0]
        unit = deviation or abs(error)
        errors = np.array([error, y - x @ self.average[:, 0]])
        residual, of_average = np.clip(errors / unit, -4, 4) if unit else (0, 0)
        self.descend(x, np.array([weight * residual]), self.learning_rate or 4, unit, weight)
        self.follow_drift(of_average**2 - residual**2, 15)
        self.current[-1] += y * is_first
        self.end_round()
