"""Our learners and scikit-learn's, set up to do the same work."""

from collections.abc import Iterator, Sequence
from typing import Any

from sklearn import linear_model

from benchmarks.timing import Comparison, Peer, calls, compare
from winnowkit import (
    AveragedPerceptron,
    BalancedWinnow,
    Perceptron,
    VotedPerceptron,
    Winnow1,
    Winnow2,
)

LINEAR_LEARNERS = (Perceptron, AveragedPerceptron, Winnow1, Winnow2, BalancedWinnow)


def quartic_voted_perceptron() -> VotedPerceptron:
    """Return Freund and Schapire's setup: one pass in order, with the kernel (1 + x·z)⁴."""
    return VotedPerceptron(
        kernel="poly", degree=4, gamma=1, fit_intercept=False, max_iter=1, shuffle=False
    )


def sklearn_perceptron(passes: int, *, shuffle: bool = True) -> linear_model.Perceptron:
    # tol=None turns off the stopping test, so it makes exactly these passes and spends no more.
    return linear_model.Perceptron(max_iter=passes, tol=None, shuffle=shuffle)


def compare_fit(
    work: str,
    X: Any,
    y: Any,
    *,
    passes: int,
    target: float,
    shuffle: bool = True,
) -> Iterator[Comparison]:
    """Race ``fit``. Where a learner stops early, its peer makes just as few passes."""
    models = [learner(max_iter=passes, shuffle=shuffle).fit(X, y) for learner in LINEAR_LEARNERS]
    for passes_made in sorted({model.n_iter_ for model in models}, reverse=True):
        ours = {
            type(model).__name__: calls(model.fit, [X], [y])
            for model in models
            if model.n_iter_ == passes_made
        }
        peer = calls(sklearn_perceptron(passes_made, shuffle=shuffle).fit, [X], [y])
        label = f"{work}, {passes_made} {'pass' if passes_made == 1 else 'passes'}"
        yield from compare(label, ours, Peer("scikit-learn", peer, target))


def compare_predict(
    work: str,
    X: Any,
    y: Any,
    batches: Sequence[Any],
    *,
    target: float,
) -> list[Comparison]:
    """Race ``predict`` on the batches, after one pass over ``X`` and ``y``."""
    ours = {
        learner.__name__: calls(learner(max_iter=1).fit(X, y).predict, batches)
        for learner in LINEAR_LEARNERS
    }
    peer = calls(sklearn_perceptron(1).fit(X, y).predict, batches)
    return compare(work, ours, Peer("scikit-learn", peer, target))
