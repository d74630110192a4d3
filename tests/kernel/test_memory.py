"""A budget bounds memory, sparse data stays sparse, and nothing is n x n."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse

from tests.kernel.learners import BUDGETED, GROWING, ONLINE, noisy, reloaded
from tests.linear.learners import each
from tests.support import peak_bytes, scores, state, stream
from winnowkit import DualPerceptron


def texts(rows, width, length):
    """Rows of word counts, in which some words are far more common than others."""
    rng = np.random.default_rng(0)
    words = (width * rng.random(rows * length) ** 3).astype(int)
    X = sparse.coo_array(
        (np.ones(len(words)), (np.arange(len(words)) // length, words)), (rows, width)
    )
    return X.tocsr(), rng.integers(3, size=rows)


@each(BUDGETED)
@pytest.mark.parametrize("budget", [1, 2, 16])
def test_the_budget_is_a_bound_over_all_classes(make, budget):
    X, y = noisy(5)
    model = make(budget=budget)
    for x, label in zip(X, y, strict=True):
        model.learn_one(x, label)
        assert len(model.support_vectors_) == min(budget, model.n_updates_)
    assert model.n_updates_ > budget
    assert reloaded(model.fit(X, y)).dual_coef_.shape[1] == budget


@each(BUDGETED)
def test_a_budget_reserves_nothing_until_it_is_needed(make):
    assert peak_bytes(make(budget=2**62).partial_fit, *noisy()) < 2**20


@each(BUDGETED)
def test_a_full_model_allocates_nothing(make):
    X, y = noisy(rows=1500, width=200, noise=1)
    model, rows, labels = stream(make(budget=100), X, y), list(X), y.tolist()
    before = model.n_updates_
    assert peak_bytes(stream, model, rows, labels) < 400  # The loop's own iterator and counter.
    assert model.n_updates_ > before + 100


@each(BUDGETED)
@pytest.mark.parametrize("data", [noisy(rows=3072), texts(3072, 2000, 8)], ids=["dense", "sparse"])
def test_memory_stays_flat(make, data):
    def held_after(n_batches):
        for _ in range(n_batches):
            model.partial_fit(*data)
        return tracemalloc.get_traced_memory()[0], len(state(model))

    tracemalloc.start()
    try:
        model = make(budget=50)
        early, late = held_after(2), held_after(6)
    finally:
        tracemalloc.stop()
    assert late == pytest.approx(early, rel=0.2)


@each([*ONLINE, DualPerceptron])
def test_wide_sparse_data_stays_sparse(make):
    X, y = texts(600, 60_000, 80)
    model = make(max_iter=2, **{"budget": 300} if make in BUDGETED else {})
    peak = peak_bytes(lambda: scores(reloaded(model.fit(X, y)), X))
    vectors = model.support_vectors_
    assert vectors.shape[0] > 150
    assert peak < 8 * vectors.shape[0] * 60_000 / 6
    assert (vectors != X[model.support_]).nnz == 0


@each([*GROWING, DualPerceptron])
def test_no_gram_matrix_is_built(make):
    X, y = noisy(2, rows=4000, noise=1)
    model = make(max_iter=3)
    assert peak_bytes(lambda: model.fit(X, y).predict(X)) < 4000**2 / 4
    assert len(model.support_) > 2000


def test_a_given_gram_matrix_is_not_copied():
    X, y = noisy(2, rows=1500)
    gram = X @ X.T
    assert peak_bytes(DualPerceptron(precomputed=True, max_iter=3).fit, gram, y) < gram.nbytes / 8
