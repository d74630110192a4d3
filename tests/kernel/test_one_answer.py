"""Blocks, threads, pickles and a change of store alter no bit of a large kernel model."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal
from scipy import sparse

from tests.kernel.learners import BUDGETED, KERNELS, ONLINE, classifier, detector, noisy, reloaded
from tests.linear.learners import each
from tests.support import as_dicts, assert_same, problem, score_one, scores, stream
from winnowkit import BudgetSVC, Forgetron, KernelPerceptron

pytestmark = pytest.mark.numeric


def assert_one_answer(make, X, y, cuts):
    """Returns the model, which is the same from a loop, a batch, and chunks across pickles."""
    looped, batch, chunked = stream(make(), X, y), make().partial_fit(X, y), make()
    for start, stop in zip([0, *cuts], [*cuts, len(y)], strict=True):
        chunked = reloaded(chunked.partial_fit(X[start:stop], y[start:stop]))
    probes = X[-100:]
    for model in (batch, chunked):
        assert_same(model, looped, probes)
        assert_equal(model.dual_coef_, looped.dual_coef_)
    assert_equal([score_one(batch, x) for x in probes], scores(batch, probes))
    assert_equal(scores(batch.set_params(n_jobs=2), X[-900:]), scores(looped, X[-900:]))
    return batch


def large(make, **params):
    params |= {"budget": 530} if make in BUDGETED else {}
    params |= {"nu": 0.7} if make is detector else {}
    return lambda: make(**params)


@each(ONLINE)
@pytest.mark.parametrize(("dtype", "n_classes"), [(np.float32, 2), (np.float64, 5)])
def test_blocks_with_overwritten_slots_and_a_late_class(make, dtype, n_classes):
    X, y = noisy(n_classes, rows=2500, noise=1)
    y[:1500] %= 4
    model = assert_one_answer(large(make), X.astype(dtype), y, [50, 1300, 1303, 2000])
    assert model.n_updates_ > 2 * 530
    assert len(model.support_) == (530 if make in BUDGETED else model.n_updates_)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("form", [np.float32, sparse.csr_matrix, as_dicts])
def test_blocks_with_each_kernel_on_rows_near_and_far(kernel, form):
    X, y = problem(rows=1200, width=21, noise=1)
    X[::3] *= 1 + 99 * (kernel == "rbf")  # These need differences, and the others do not.
    X[:, 5:] *= np.arange(1200)[:, None] % 200 < 100  # Some blocks are mostly zeros.
    model = assert_one_answer(large(classifier, kernel=kernel, gamma=0.1), form(X), y, [700])
    assert model.n_updates_ > 700


@each(BUDGETED)
def test_the_passes_of_a_budgeted_fit_are_a_repeated_stream(make):
    X, y = noisy(rows=600, noise=1)
    make = large(make, gamma=0.3, max_iter=3, shuffle=False)
    model = make()
    if "classes" in model.get_params():
        model.set_params(classes=range(3))
    assert_same(make().fit(X, y), stream(model, np.tile(X, (3, 1)), np.tile(y, 3)), X)


def documents(rows, dense_until, sparse_until):
    """Dicts over a dozen names, then over ever more, and then with hundreds of names each."""
    rng = np.random.default_rng(0)
    for row in range(rows):
        vocabulary = 12 + 8 * np.clip(row - dense_until, 0, sparse_until - dense_until)
        names = rng.choice(vocabulary, 6 if row < sparse_until else vocabulary // 4, replace=False)
        yield {"always": 1.0} | {f"w{name}": rng.normal() for name in names}


@each(ONLINE)
@pytest.mark.parametrize("kernel", ["rbf", "laplacian", "poly"])
def test_a_vocabulary_that_outgrows_the_panels(make, kernel):
    X, y = list(documents(400, 60, 300)), np.random.default_rng(1).integers(3, size=400)
    model = assert_one_answer(lambda: make(kernel=kernel), X, y, [30, 100, 290, 350])
    assert model.n_features_in_ > 1000


@each(ONLINE)
def test_a_vocabulary_that_outgrows_the_panels_of_a_large_model(make):
    X, y = list(documents(1500, 1200, 1500)), np.random.default_rng(1).integers(3, size=1500)
    model = assert_one_answer(large(make), X, y, [1000, 1230, 1400])
    assert sparse.issparse(model.support_vectors_)
    assert model.n_updates_ > 700


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("offset", [0, 1000])
def test_the_two_stores_give_the_same_bits(kernel, dtype, offset):
    X, y = problem(rows=200, width=21)
    X[:, -1] += offset
    X = X.astype(dtype)
    wide = sparse.hstack([sparse.csr_array(X), sparse.csr_array((200, 5000), dtype=dtype)], "csr")
    narrow, model = (classifier(kernel=kernel, gamma=0.1).partial_fit(A, y) for A in (X, wide))
    assert_equal(scores(model, wide), scores(narrow, X))
    assert_equal(model.support_vectors_.toarray()[:, :21], narrow.support_vectors_)


@pytest.mark.parametrize("n_classes", [61, 530])
@each([partial(KernelPerceptron), partial(Forgetron, budget=90), partial(BudgetSVC, budget=90)])
def test_many_classes_skip_the_coefficients_that_are_zero(make, n_classes):
    rng = np.random.default_rng(0)
    y = rng.integers(n_classes, size=900)
    X = rng.normal(size=(n_classes, 6))[y] + rng.normal(size=(900, 6)) / 10
    model = assert_one_answer(partial(make, gamma=0.5), X, y, [50, 603, 604])
    distances = ((X[:, None] - model.support_vectors_) ** 2).sum(axis=2)
    recomputed = np.exp(-0.5 * distances) @ model.dual_coef_.T + model.intercept_
    assert_allclose(model.decision_function(X), recomputed, atol=1e-9)
