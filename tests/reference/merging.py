"""BudgetSVC as it is described, with every average and kernel value computed afresh."""

import numpy as np


class BudgetSVC:
    """Labels are 0 .. n_classes - 1. A vector's coefficients are (latest, average) x units."""

    def __init__(self, n_classes, gamma, budget, regularization=None, halflife=None):
        self.gamma, self.budget, self.regularization = gamma, budget, regularization
        self.n_units = 1 if n_classes == 2 else n_classes
        self.discount = 1 if halflife is None else 0.5 ** (1 / halflife)
        self.vectors, self.coefficients = {}, {}  # by slot
        self.age = self.total = self.window = self.n_turns = 0

    def kernel(self, x, z):
        return np.exp(-self.gamma * np.sum((x - z) ** 2))

    def scores(self, x, which=1):
        terms = (self.kernel(x, z) * self.coefficients[i][which] for i, z in self.vectors.items())
        return sum(terms, np.zeros(self.n_units))

    def learn(self, x, label, weight=1.0):
        self.age = self.discount * self.age + 1
        kept = self.discount * self.total
        self.total = kept + (self.regularization or 0.01 / np.sqrt(self.age))
        for a in self.coefficients.values():
            a *= kept / self.total

        f = self.scores(x, 0)
        y = np.array([2.0 * label - 1])
        if self.n_units > 1:
            units = np.eye(self.n_units)
            y = units[label] - units[np.argmax(np.where(units[label], -np.inf, f))]
        if y @ f < 1:
            slot = min(set(range(self.budget + 1)) - set(self.vectors))
            self.vectors[slot] = x
            self.coefficients[slot] = np.array([weight * y / self.total, 0 * y])
            if len(self.vectors) > self.budget:
                self.merge(slot)

        self.window = self.window / (1 + 20 / self.age) + 1
        for a in self.coefficients.values():
            a[1] += (a[0] - a[1]) / self.window

    def merge(self, newcomer):
        size = {i: np.abs(a[0]).sum() for i, a in sorted(self.coefficients.items())}
        smallest = min(size, key=size.get)
        if size[smallest] >= 0.9 * size[newcomer]:
            smallest = newcomer
        plan = self.cheapest(smallest)
        if plan[0] > 0.99 * np.sum(self.coefficients[smallest][0] ** 2):
            offer = self.cheapest(self.n_turns % (self.budget + 1))
            self.n_turns += 1
            plan = offer if offer[0] < 0.9 * plan[0] else plan
        _, small, large, z, a = plan
        del self.vectors[small], self.coefficients[small]
        if large is not None:
            self.vectors[large], self.coefficients[large] = z, a

    def cheapest(self, slot):
        near = {i: self.kernel(self.vectors[slot], z) for i, z in self.vectors.items() if i != slot}
        partners = [i for i in sorted(near, key=near.get, reverse=True)[:4] if near[i] > 1e-6]
        drop = np.sum(self.coefficients[slot][0] ** 2), slot, None, None, None
        return min([drop, *(self.plan(slot, i) for i in partners)], key=lambda plan: plan[0])

    def plan(self, small, large):
        a, b = self.coefficients[small], self.coefficients[large]
        if a[0] @ a[0] > b[0] @ b[0] * (1 + 1e-9):
            return self.plan(large, small)
        x, w = self.vectors[small], self.vectors[large]
        z = w
        for _ in range(2):  # steps of mean shift
            c = self.kernel(z, x) * a + self.kernel(z, w) * b
            h = self.kernel(z, x) * (a[0] @ c[0]) / (c[0] @ c[0])
            z = w + np.clip(h, -1, 0.5) * (x - w)
        c = self.kernel(z, x) * a + self.kernel(z, w) * b
        before = a[0] @ a[0] + 2 * self.kernel(x, w) * (a[0] @ b[0]) + b[0] @ b[0]
        return before - c[0] @ c[0], small, large, z, c
