"""Every compiled learner equals its plain NumPy version."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_equal
from scipy import sparse

from tests.linear.learners import LINEAR, WINNOWS, each, textbook_averaged, textbook_balanced
from tests.reference.one_vs_rest import MultiClass, MultiLabel
from tests.support import as_sets, assert_close, facts, multilabel_problem, problem, stream
from winnowkit import AveragedPerceptron, BalancedWinnow, Perceptron, Winnow1, Winnow2

pytestmark = pytest.mark.numeric

VARIANTS = [
    *LINEAR,
    partial(Winnow1, alpha=3.0, threshold=9.0, binarize=0.5),
    partial(Winnow2, alpha=4.0, threshold=3.0, margin=1.0),
    partial(Winnow2, binarize=-0.5),
    partial(Perceptron, learning_rate=0.25, margin=1.5),
    partial(Perceptron, fit_intercept=False),
    textbook_averaged,
    partial(textbook_averaged, halflife=7, margin=2.0),
    partial(AveragedPerceptron, learning_rate=0.3, normalize=True, fit_intercept=False),
    partial(AveragedPerceptron, halflife=2.5),
    partial(textbook_balanced, alpha=1.3),
    partial(textbook_balanced, alpha=1.3, margin=0.5, normalize=True, fit_intercept=False),
    partial(textbook_balanced, alpha=1.1, average=True),
    partial(BalancedWinnow, average=True, halflife=7),
]
LAYOUTS = pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array], ids=["dense", "sparse"])


def assert_matches(model, oracle, X):
    assert_close(np.column_stack([model.coef_, model.intercept_]), oracle.table())
    assert_close(model.decision_function(X), [oracle.decision_one(x) for x in X])
    assert_equal(facts(model), facts(oracle))


@each(VARIANTS)
@pytest.mark.parametrize("weighted", [False, True], ids=["plain", "weighted"])
@pytest.mark.parametrize(
    "classes", [[0, 1], [-1, 1], ["fraud", "ok"], [0, 1, 2], list("abcde")], ids=str
)
def test_known_classes(make, classes, weighted):
    X, codes = problem(len(classes))
    y = np.array(classes)[codes]
    weights = np.random.default_rng(1).integers(4, size=len(y)) if weighted else None
    model = make().partial_fit(X, y, classes=classes, sample_weight=weights)
    oracle = stream(MultiClass.like(model, X.shape[1], classes), X, y, weights)
    assert_matches(model, oracle, X)
    assert_equal(model.predict(X), [oracle.predict_one(x) for x in X])


@each(LINEAR)
def test_fractional_weights_multiply_the_step(make):
    X, y = problem()
    weights = np.random.default_rng(1).uniform(0.1, 2, size=len(y))
    model = stream(make(classes=[0, 1, 2]), X, y, weights)
    assert_matches(model, stream(MultiClass.like(model, 13, range(3)), X, y, weights), X)


@each(VARIANTS)
@pytest.mark.parametrize(
    "arrivals", ["abcd", "dcba", "cadb", (1, 0, 2, -5), (1, -1, 0, 7)], ids=str
)
def test_classes_that_arrive_late(make, arrivals):
    model = make()
    oracle = MultiClass.like(model, 13)
    for count in (2, 3, 4):
        X, codes = problem(count, rows=30, seed=count)
        y = [arrivals[code] for code in codes]
        assert_matches(model.partial_fit(X, y), stream(oracle, X, y), X)


@each(VARIANTS)
def test_multilabel(make):
    X, Y = multilabel_problem()
    weights = np.random.default_rng(1).integers(4, size=len(X))
    model = make().partial_fit(X, Y, sample_weight=weights)
    oracle = stream(MultiLabel.like(model, 13, range(4)), X, as_sets(Y), weights)
    assert_matches(model, oracle, X)
    assert as_sets(model.predict(X)) == [oracle.predict_one(x) for x in X]


@each(LINEAR)
def test_multilabel_labels_that_arrive_late(make):
    X, Y = multilabel_problem()
    Y[0], Y[:40, 0], Y[:80, 2] = 1, 0, 0
    model = stream(make(), X, as_sets(Y))
    assert_matches(model, stream(MultiLabel.like(model, 13), X, as_sets(Y)), X)


@each(LINEAR)
def test_multilabel_class_weight_scales_positive_examples_only(make):
    X, Y = multilabel_problem()
    class_weight = {0: 3.0, 2: 2.0}
    model = make(class_weight=class_weight).partial_fit(X, Y)
    oracle = MultiLabel.like(model, 13, range(4))
    for x, labels in zip(X, as_sets(Y), strict=True):
        oracle.learn_one(x, labels, label_weights=class_weight)
    assert_matches(model, oracle, X)


@each(LINEAR)
@pytest.mark.parametrize("n_classes", [2, 3])
def test_fit_counts_rounds_across_passes(make, n_classes):
    X, y = problem(n_classes, rows=60, noise=0.5)
    model = make(max_iter=3, shuffle=False).fit(X, y)
    passes = model.n_iter_
    assert passes > 1
    oracle = MultiClass.like(model, 13, range(n_classes))
    assert_matches(model, stream(oracle, np.tile(X, (passes, 1)), np.tile(y, passes)), X)


@each([Winnow2, Perceptron, AveragedPerceptron, BalancedWinnow])
@pytest.mark.parametrize(
    ("width", "n_classes"),
    [(width, 2) for width in (1, 2, 3, 4, 7, 8, 9, 15, 16, 17, 31, 32, 33, 65, 131)]
    + [(37, n_classes) for n_classes in (3, 4, 5, 7, 8, 9, 12, 16, 17, 33)],
)
def test_every_remainder_of_the_vector_loops(make, width, n_classes):
    X, y = problem(n_classes, rows=40, width=width)
    X = X.astype(np.float32).astype(np.float64)
    oracle = stream(MultiClass.like(make(), width, range(n_classes)), X, y)
    for dtype in (np.float64, np.float32):
        for data in (X.astype(dtype), sparse.csr_array(X, dtype=dtype)):
            model = make().partial_fit(data, y, classes=range(n_classes))
            assert_matches(model, oracle, X[:5])
            assert_close(model.decision_function(data), model.decision_function(X))


@each([partial(AveragedPerceptron, halflife=1), partial(BalancedWinnow, average=True, halflife=1)])
@LAYOUTS
def test_average_is_right_after_its_discount_passes_the_range_of_a_float(make, layout):
    X, y = problem(rows=2500)
    X[10:-10, 5] = 0  # One weight sleeps through 2,480 half-lives,
    X[10:, 6] = 0  # and one never wakes.
    model = make().partial_fit(layout(X), y, classes=range(3))
    oracle = stream(MultiClass.like(model, 13, range(3)), X, y)
    assert_matches(model, oracle, X[:20])


EXAMPLES = st.tuples(
    st.lists(st.integers(-1, 1), min_size=4, max_size=4), st.sampled_from("abcd"), st.integers(0, 1)
)


@each([*WINNOWS, Perceptron, textbook_balanced])
@given(examples=st.lists(EXAMPLES, max_size=20))
def test_any_stream_full_of_ties(make, examples):
    """Small integers keep the arithmetic exact, so each tie must break as the oracle's does."""
    opening = [([1, 0, 1, 0], "c", 1), ([1, 1, 0, 0], "b", 1)]
    X, y, weights = map(np.array, zip(*opening, *examples, strict=True))
    model = stream(make(), X, y, weights)
    oracle = stream(MultiClass.like(model, 4), X, y, weights)
    assert_matches(model, oracle, X)
    assert [model.predict_one(x) for x in X] == [oracle.predict_one(x) for x in X]
