"""The online kernel learners, in the groups that the tests of this package run over."""

import pickle
from functools import partial

import numpy as np

from tests.support import problem
from winnowkit import (
    Forgetron,
    KernelPerceptron,
    NormaClassifier,
    NormaNoveltyDetector,
    NormaRegressor,
    VotedPerceptron,
)

KERNELS = ["linear", "poly", "rbf", "laplacian", "sigmoid"]
VARIANTS = ["basic", "self-tuned", "greedy"]


def variation(make, **params):
    return partial(make.func, **make.keywords | params)


classifier = partial(NormaClassifier, budget=20, learning_rate=0.3, regularization=0.05)
regressor = partial(NormaRegressor, budget=20, learning_rate=0.3, regularization=0.05)
detector = partial(NormaNoveltyDetector, budget=20, learning_rate=0.05, nu=0.3)
voted = partial(VotedPerceptron, kernel="rbf")

GROWING = [partial(KernelPerceptron), voted]
FORGETRONS = [partial(Forgetron, budget=20, variant=variant) for variant in VARIANTS]
BUDGETED = [*FORGETRONS, classifier, regressor, detector]
ONLINE = GROWING + BUDGETED


def noisy(n_classes=3, rows=150, width=7, noise=0.4):
    """A problem with many mistakes, and no zeros, which would make ties for rounding to decide."""
    X, y = problem(n_classes, rows, width, noise)
    return X / 2 + np.random.default_rng(1).normal(size=X.shape) / 4, y


def reloaded(model):
    return pickle.loads(pickle.dumps(model))


def saved(model):
    """What the model has learned, as a pickle holds it."""
    return model.__getstate__()["model"]
