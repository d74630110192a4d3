"""The linear learners, in the groups that the tests of this package run over."""

from functools import partial

import pytest

from winnowkit import AveragedPerceptron, BalancedWinnow, Perceptron, Winnow1, Winnow2

WINNOWS = [Winnow1, Winnow2]
SYMMETRIC = [BalancedWinnow, Perceptron, AveragedPerceptron]
AVERAGED = [BalancedWinnow, AveragedPerceptron]
LINEAR = WINNOWS + SYMMETRIC

textbook_balanced = partial(BalancedWinnow, alpha=2.0, margin=0.0, average=False, normalize=False)
textbook_averaged = partial(AveragedPerceptron, learning_rate=1.0, margin=0.0, normalize=False)


def describe(make):
    if not isinstance(make, partial):
        return make.__name__
    return "-".join([make.func.__name__, *(f"{k}={v}" for k, v in make.keywords.items())])


def each(makers):
    """Run a test once per model factory, which it receives as ``make``."""
    return pytest.mark.parametrize("make", makers, ids=describe)
