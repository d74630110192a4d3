"""The update rules of the linear learners, for one unit.

A rule takes an example ``x`` that ends in a constant feature, a sign ``y`` and an example weight
``s``. ``initial`` is a new unit's state, ``update`` is the state after an example, and ``weights``
turns a state into the coefficients followed by the intercept.
"""

from dataclasses import dataclass

import numpy as np


@dataclass
class Winnow2:
    alpha: float
    threshold: float | None
    binarize: float
    margin: float = 0.0

    symmetric = False
    average = False
    halflife = None

    def features(self, x):
        return np.append(x > self.binarize, 1.0)

    def initial(self, n):
        return np.append(np.ones(n), -(n / 2 if self.threshold is None else self.threshold))

    def weights(self, w):
        return w

    def demote(self, w, s):
        return np.maximum(w / self.alpha**s, 2.0**-1000)

    def update(self, w, x, y, s):
        active = np.append(x[:-1] > 0, False)
        if y > 0 and w @ x <= self.margin:
            return np.where(active, w * self.alpha**s, w)
        if y < 0 and w @ x > -self.margin:
            return np.where(active, self.demote(w, s), w)
        return w


class Winnow1(Winnow2):
    def demote(self, w, s):
        return 0.0


@dataclass
class Perceptron:
    margin: float
    fit_intercept: bool
    learning_rate: float = 1.0
    normalize: bool = False
    average: bool = False
    halflife: float | None = None

    symmetric = True

    def features(self, x):
        return np.append(x, float(self.fit_intercept))

    def initial(self, n):
        return np.zeros(n + 1)

    def weights(self, z):
        return z

    def update(self, z, x, y, s):
        norm = np.linalg.norm(x) if self.normalize else 1.0
        if norm > 0 and y * (self.weights(z) @ x) <= self.margin * norm:
            return z + self.learning_rate * s * y * x / norm
        return z


@dataclass
class AveragedPerceptron(Perceptron):
    average: bool = True


@dataclass
class BalancedWinnow(Perceptron):
    """The perceptron's update, applied to the exponent of a pair of weights."""

    alpha: float = 2.0

    def weights(self, z):
        return self.alpha**z - self.alpha**-z
