"""Kernel values, on every form of input and on data that makes them cancel."""

from itertools import count

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal
from scipy import sparse
from sklearn.metrics.pairwise import pairwise_kernels

from tests.kernel.learners import KERNELS, ONLINE, noisy, reloaded, variation, voted
from tests.linear.learners import each
from tests.reference.kernel import gram, scale_gamma
from tests.support import as_dicts, assert_close, assert_same, problem, refused, scores, stream
from winnowkit import Forgetron, KernelPerceptron, NormaClassifier

pytestmark = pytest.mark.numeric


def kernel_values(queries, vectors, **params):
    """The engine's Gram matrix, from a model that has a label for each vector.

    With so wide a margin, each vector is stored with +1 for its own label and -1 for the others.
    One more label is never right, so its score is minus the sum of them all.
    """
    n = np.shape(vectors)[0]
    model = NormaClassifier(
        learning_rate=1, regularization=0, margin=1e100, fit_intercept=False, **params
    )
    model.partial_fit(vectors, [{i} for i in range(n)], classes=range(n + 1))
    sums = model.decision_function(queries)
    return (sums[:, :n] - sums[:, n:]) / 2


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("form", [np.asarray, np.float32, sparse.csr_array, as_dicts])
@pytest.mark.parametrize(("rows", "width"), [(1, 2), (9, 5), (65, 33), (131, 300)])
def test_the_formulas_are_scikit_learns(kernel, form, rows, width):
    X = problem(1, rows + 13, width)[0]
    X[13:, -1] = 0  # As dicts, the queries have a name that the model has not seen.
    params = {"gamma": 0.5 / width, "degree": 4, "coef0": 0.3}
    expected = pairwise_kernels(X[:13], X[13:], kernel, filter_params=True, **params)
    tolerance = (1e-5 if form is np.float32 else 1e-12) * np.abs(expected).max()
    actual = kernel_values(form(X[:13]), form(X[13:]), kernel=kernel, **params)
    assert_allclose(actual, expected, 0, tolerance)


@pytest.mark.parametrize(
    ("dtype", "lowest", "tolerance"), [(np.float32, 80, 2e-5), (np.float64, 700, 1e-12)]
)
def test_the_exponential_is_accurate_and_ends_at_zero(dtype, lowest, tolerance):
    model = KernelPerceptron(kernel="laplacian", gamma=1.0, classes=[0, 1])
    model.partial_fit(np.zeros((1, 1), dtype), [1])
    X = np.linspace(0, lowest, 5000, dtype=dtype)[:, None]
    assert_allclose(model.decision_function(X), np.exp(-X[:, 0].astype(float)), tolerance)
    assert_allclose(model.decision_function([[800], [1e6], [1e18]]), 0, atol=1e-37)


@pytest.mark.parametrize("kernel", ["rbf", "laplacian"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    ("dtype", "offset"),
    [*((np.float32, x) for x in (0, 3, 30, 1e6)), *((np.float64, x) for x in (0, 30, 1e6, 1e12))],
)
def test_distances_do_not_cancel_on_offset_data(kernel, form, dtype, offset):
    X = (noisy(rows=40)[0] + offset).astype(dtype)
    values = kernel_values(form(X), form(X), kernel=kernel, gamma=0.3)
    tolerance = 2e-5 if dtype is np.float32 else 1e-11
    assert_allclose(values, gram(X, X, kernel, 0.3), 0, tolerance)


@pytest.mark.parametrize("kernel", ["rbf", "laplacian"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("offset", [0, 1, 1e6])
def test_a_vector_is_at_distance_zero_from_itself(kernel, dtype, offset):
    for x in (noisy(rows=30, width=37)[0] + offset).astype(dtype):
        model = stream(KernelPerceptron(kernel=kernel, gamma=0.3, classes=[0, 1]), [x], [1])
        assert model.decision_one(x) == 1
        assert 0 <= model.decision_one(np.nextafter(x, dtype(0))) <= 1


def test_a_timestamp_in_a_wide_dict():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 3000)) * (rng.random((60, 3000)) < 0.005)
    X[:, 0] = 1.7e9 + 10 * rng.random(60)
    values = kernel_values(as_dicts(X), as_dicts(X[:50]), gamma=0.02)
    assert_close(values, gram(X, X[:50], "rbf", 0.02))


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize("form", [np.asarray, np.float32, sparse.csr_array, as_dicts])
def test_offsets_do_not_disturb_gamma(method, form):
    X, y = problem(rows=150)
    X = np.round(4 * X)
    expected = scale_gamma(X if method == "fit" else X[:100])
    X[:, 4:8] += 1e6
    assert getattr(KernelPerceptron(), method)(form(X), y).gamma_ == pytest.approx(expected)


def rbf(X, Z):
    return gram(X, Z, "rbf", 0.3)


@each(ONLINE)
@pytest.mark.parametrize("kernel", ["rbf", "laplacian", "poly", rbf])
def test_an_unseen_name_counts_as_a_column_of_zeros_would(make, kernel):
    X, y = noisy()
    seen = X * (np.arange(7) < 5)
    named, positional = (make(kernel=kernel).partial_fit(A, y) for A in (as_dicts(seen), seen))
    assert named.n_features_in_ == 5
    assert_close(scores(named, as_dicts(X)), scores(positional, X))


@each([*ONLINE, variation(voted, prediction="average")])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, as_dicts])
def test_a_callable_kernel_equals_the_built_in_one(make, form):
    X, y = problem(rows=60)
    X = form(X)
    model, control = (make(kernel=k, gamma=0.3, max_iter=2).fit(X, y) for k in (rbf, "rbf"))
    assert_close(scores(reloaded(model), X), scores(control, X))
    assert_same(stream(make(kernel=rbf), X, y), make(kernel=rbf, n_jobs=2).partial_fit(X, y), X)


class Flaky:
    """A kernel that raises at one of its calls, once it has been told which."""

    calls, failing = count(), None

    def __call__(self, X, Z):
        if next(Flaky.calls) == Flaky.failing:
            raise ZeroDivisionError
        return rbf(X, Z)

    def __eq__(self, other):
        return isinstance(other, Flaky)


@each(ONLINE)
def test_a_kernel_that_raises_at_any_of_its_calls_leaves_the_model_intact(make, monkeypatch):
    X, y = noisy(rows=60, noise=1)
    params = {"classes": range(3)} if "classes" in make().get_params() else {}
    model, control, n_failures = make(kernel=Flaky(), **params), make(kernel=rbf, **params), 0
    for x, label in zip(X, y, strict=True):
        for failing in count():
            monkeypatch.setattr(Flaky, "calls", count())
            monkeypatch.setattr(Flaky, "failing", failing)
            try:
                model.learn_one(x, label)
                break
            except ZeroDivisionError:
                n_failures += 1
            finally:
                Flaky.failing = None
            if hasattr(control, "n_seen_"):
                assert_same(model, control, X[:2])
                assert_same(reloaded(model), control, X[:2])
        control.learn_one(x, label)
    assert n_failures > len(y)
    assert_same(model, control, X)
    assert_equal(model.support_vectors_, control.support_vectors_)


def picky(X, Z):
    if (X == 9).any():
        raise ZeroDivisionError
    return rbf(X, Z)


@each(ONLINE)
def test_a_row_that_the_kernel_refuses_leaves_no_name_or_label_behind(make):
    X, y = noisy(2, rows=60)
    rows, bad = as_dicts(X), {"new": 9.0}
    model = make(kernel=picky).partial_fit(rows, y)
    for call in (
        lambda: model.learn_one(bad, 7),
        lambda: model.partial_fit([bad], [7]),
        lambda: model.fit([*rows, bad], [*y, 7]),
        lambda: model.predict([*rows, bad]),
    ):
        with refused(model, error=ZeroDivisionError):
            call()


@pytest.mark.parametrize("cls", [KernelPerceptron, Forgetron])
@pytest.mark.parametrize(
    ("kernel", "match"),
    [
        (lambda X, Z: 1.0, "shape"),
        (lambda X, Z: Z @ X.T, "shape"),
        (lambda X, Z: X @ Z.T * np.nan, "finite"),
        (lambda X, Z: Z.fill(0), "read-only"),
    ],
)
def test_a_kernel_that_breaks_its_contract(cls, kernel, match):
    model = cls(kernel=kernel)
    with pytest.raises(ValueError, match=match):
        model.fit(*noisy())
    assert model.predict_one(np.zeros(7)) is None


@each(ONLINE)
@pytest.mark.parametrize(("dtype", "value"), [(np.float32, 1e39), (np.float64, 1e200)])
def test_a_value_too_large_for_the_store_is_refused(make, dtype, value):
    X, y = noisy()
    model = make().partial_fit(X.astype(dtype), y)
    with refused(model, error=OverflowError):
        model.learn_one(np.full(7, value), 0)
    with refused(model, error=OverflowError):
        model.predict(np.full((1, 7), value))
