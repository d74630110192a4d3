"""The kernel learners in plain NumPy. Nothing is cached: each score and norm is computed afresh.

Each class has a column of coefficients. Two classes that share a unit are kept as a mirrored pair.
"""

from types import SimpleNamespace

import numpy as np

WARM_UP = 100


def gram(X, Z, kernel="rbf", gamma=1.0, degree=3, coef0=1.0):
    """The kernel's value for each row of X with each row of Z, in float64."""
    X, Z = np.asarray(X, float), np.asarray(Z, float)
    if callable(kernel):
        return kernel(X, Z)
    if kernel in ("rbf", "laplacian"):
        power = 2 if kernel == "rbf" else 1
        return np.exp(-gamma * np.array([(np.abs(Z - x) ** power).sum(axis=1) for x in X]))
    if kernel == "linear":
        return X @ Z.T
    inner = gamma * X @ Z.T + coef0
    return inner**degree if kernel == "poly" else np.tanh(inner)


def scale_gamma(X):
    return 1 / (np.var(np.asarray(X, float), axis=0).sum() or 1)


def like(model, width, classes=()):
    """The oracle with the algorithm and the parameters of a winnowkit model."""
    return globals()[type(model).__name__](model.get_params(), width, classes)


class Machine:
    def __init__(self, params, width, classes=()):
        self.p = SimpleNamespace(**params)
        self.gamma_ = 1.0 if self.p.gamma == "scale" else self.p.gamma
        self.warm_up = [] if self.p.gamma == "scale" else None
        self.vectors, self.coef, self.intercept = (
            np.zeros((0, width)),
            np.zeros((0, 0)),
            np.zeros(0),
        )
        self.labels, self.multilabel = [], False
        self.n_seen_ = self.n_updates_ = 0
        self.start()
        for label in classes:
            self.add(label)

    def kernel(self, X, Z):
        return gram(X, Z, self.p.kernel, self.gamma_, self.p.degree, self.p.coef0)

    def latest(self, x):
        return self.kernel([x], self.vectors)[0] @ self.coef + self.intercept

    def append(self, x, coef):
        self.vectors, self.coef = np.vstack([self.vectors, x]), np.vstack([self.coef, coef])
        self.intercept = self.intercept + coef * getattr(self.p, "fit_intercept", False)
        self.n_updates_ += 1

    def remove(self, index):
        self.vectors, self.coef = np.delete(self.vectors, index, 0), np.delete(self.coef, index, 0)

    def learn_one(self, x, y, weight=1.0):
        if weight == 0:
            return
        self.update(np.asarray(x, float), y, weight)
        self.n_seen_ += 1
        if self.warm_up is not None and len(self.warm_up) < WARM_UP:
            self.warm_up.append(x)
            self.gamma_ = scale_gamma(self.warm_up)

    def fit(self, X, y, weights, n_passes):
        if self.warm_up is not None:
            self.gamma_, self.warm_up = scale_gamma(X[weights > 0]), None
        for _ in range(n_passes):
            for example in zip(X, y, weights, strict=True):
                self.learn_one(*example)
        return self


class Classifier(Machine):
    n_mistakes_ = 0

    @property
    def classes_(self):
        return sorted(self.labels)

    def is_pair(self):
        return len(self.labels) == 2 and not self.multilabel

    def add(self, label):
        self.labels.append(label)
        mirror = -1.0 if self.is_pair() else 0.0
        self.coef = np.column_stack([self.coef, mirror * self.coef.sum(axis=1)])
        self.intercept = np.append(self.intercept, mirror * self.intercept.sum())

    def served(self, x):
        return self.latest(x)

    def decision_one(self, x):
        scores = self.served(x)[np.argsort(self.labels)]
        return scores[1] if self.is_pair() else scores

    def predict_one(self, x):
        scores = self.decision_one(x)
        if self.multilabel:
            return {self.classes_[unit] for unit in np.flatnonzero(scores > 0)}
        return self.classes_[int(scores > 0) if self.is_pair() else np.argmax(scores)]

    def update(self, x, y, weight):
        self.multilabel = isinstance(y, set)
        labels = y if self.multilabel else {y}
        new = sorted(labels - {*self.labels})
        self.n_mistakes_ += bool(new) or self.predict_one(x) != y
        for label in new:
            self.add(label)
        self.step(x, np.array([1 if label in labels else -1 for label in self.labels]), weight)


class KernelPerceptron(Classifier):
    def start(self):
        self.rounds = []  # The number of rounds before each update.

    def step(self, x, signs, weight):
        wrong = signs * self.latest(x) <= 0
        if wrong.any():
            self.append(x, weight * signs * wrong)
            self.rounds.append(self.n_seen_)


class VotedPerceptron(KernelPerceptron):
    def served(self, x):
        if self.p.prediction == "last" or not self.rounds:
            return self.latest(x)
        values = self.kernel([x], self.vectors)[0] + self.p.fit_intercept
        hypotheses = np.cumsum(values[:, None] * self.coef, axis=0)
        ballots = np.sign(hypotheses) if self.p.prediction == "vote" else hypotheses
        return np.diff([*self.rounds, self.n_seen_]) @ ballots / self.n_seen_


def damage(sigma, mu):
    return sigma**2 + 2 * sigma - 2 * sigma * mu


class Forgetron(Classifier):
    """Every label is a unit vector, so a mirrored pair is the shared unit over the root of 2."""

    def start(self):
        self.total_damage = 0.0

    def kernel(self, X, Z):
        values = super().kernel(X, Z)
        if self.p.kernel in ("rbf", "laplacian"):
            return values
        norms = np.sqrt(np.outer(*(np.diag(Machine.kernel(self, A, A)) for A in (X, Z))))
        return np.divide(values, norms, out=np.zeros_like(values), where=norms > 0)

    def add(self, label):
        super().add(label)
        self.coef /= np.sqrt(2) if self.is_pair() else 1

    def served(self, x):
        return self.latest(x) * (np.sqrt(2) if self.is_pair() else 1)

    def agreements(self):
        return (self.coef * (self.kernel(self.vectors, self.vectors) @ self.coef)).sum(axis=1)

    def step(self, x, signs, weight):
        scores, label = self.latest(x), np.maximum(signs, 0.0)
        if len(signs) > 1:
            label[np.argmax(np.where(signs > 0, -np.inf, scores))] = -1
            label /= np.sqrt(2)
        if label @ scores > 0:
            return
        self.append(x, min(weight, 1) * label)
        size, victim = self.p.budget + 1, 0
        if self.p.variant == "basic":
            largest, norm = np.sqrt(size / np.log(size)) / 4, np.sqrt(self.agreements().sum())
            self.coef *= min(size ** (-1 / (2 * size)), largest / norm if norm else 1)
        elif len(self.coef) == size:
            sigma = np.linalg.norm(self.coef, axis=1)
            mu = self.agreements() / sigma
            if self.p.variant == "greedy" and damage(sigma, mu).min() <= 15 / 32:
                victim = damage(sigma, mu).argmin()
            self.coef *= self.tune(sigma[victim], mu[victim])
        if len(self.coef) == size:
            self.remove(victim)

    def tune(self, sigma, mu):
        """The largest factor that keeps the total damage within its allowance, by bisection."""
        allowance = 15 / 32 * self.n_updates_ - self.total_damage
        low, high = (1.0, 1.0) if damage(sigma, mu) <= allowance else (0.0, 1.0)
        for _ in range(60):
            phi = (low + high) / 2
            low, high = (phi, high) if damage(phi * sigma, phi * mu) <= allowance else (low, phi)
        self.total_damage += damage(low * sigma, low * mu)
        return low


class Norma(Machine):
    def rate(self):
        return self.p.learning_rate / (
            np.sqrt(self.n_seen_ + 1) if self.p.schedule == "sqrt" else 1
        )

    def descend(self, x, coef):
        self.coef *= 1 - self.rate() * getattr(self.p, "regularization", 1)
        if coef.any():
            self.append(x, coef)
        if len(self.coef) > self.p.budget:
            self.remove(0)


class NormaClassifier(Norma, Classifier):
    def start(self):
        self.margin_ = np.zeros(0)

    def add(self, label):
        super().add(label)
        self.margin_ = np.append(self.margin_, self.margin_ if self.is_pair() else self.p.margin)

    def step(self, x, signs, weight):
        event = signs * self.latest(x) <= self.margin_
        self.descend(x, self.rate() * weight * signs * event)
        if self.p.nu:
            self.margin_ += self.rate() * (self.p.nu - event)


class NormaRegressor(Norma):
    def start(self):
        self.coef, self.intercept, self.epsilon_ = np.zeros((0, 1)), np.zeros(1), self.p.epsilon

    def decision_one(self, x):
        return self.latest(x)[0]

    def update(self, x, y, weight):
        error, step = y - self.latest(x), self.rate() * weight
        event = abs(error[0]) > self.epsilon_
        if self.p.loss == "squared":
            curvature = self.kernel([x], [x])[0, 0] + self.p.fit_intercept + self.p.regularization
            self.descend(x, error * (step if step * curvature < 2 else 1 / curvature))
        elif self.p.loss == "epsilon":
            self.descend(x, step * event * np.sign(error))
        else:
            self.descend(x, step * np.clip(error / self.epsilon_, -1, 1))
        if self.p.nu:
            self.epsilon_ += self.rate() * (event - self.p.nu)
            if self.p.loss == "huber":
                self.epsilon_ = max(self.epsilon_, 1e-100)


class NormaNoveltyDetector(Norma):
    def start(self):
        self.coef, self.intercept = np.zeros((0, 1)), np.zeros(1)
        self.offset_ = self.p.learning_rate * self.p.nu

    def decision_one(self, x):
        return self.latest(x)[0] - self.offset_

    def update(self, x, y, weight):
        event = self.decision_one(x) <= 0
        self.descend(x, np.array([self.rate() * weight * event]))
        self.offset_ *= np.exp(0.1 * (self.p.nu - event))
