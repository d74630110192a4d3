import numpy as np
import pytest
from numpy.testing import assert_equal
from sklearn import datasets, linear_model

from tests.linear.learners import each, textbook_averaged
from tests.support import assert_close, problem, refused
from winnowkit import Perceptron

pytestmark = pytest.mark.numeric

# Li Hang, Statistical Learning Methods, example 2.1.
POINTS, SIGNS = [[3, 3], [4, 3], [1, 1]], [1, 1, -1]


def test_li_hang_example():
    model = Perceptron(shuffle=False).fit(POINTS, SIGNS)
    assert_equal((model.coef_, model.intercept_), ([[1, 1]], [-3]))
    assert (model.n_updates_, model.n_iter_, model.converged_) == (7, 6, True)
    assert model.loss(POINTS, SIGNS) == 0


@each([Perceptron, textbook_averaged])
@pytest.mark.parametrize("gap", [0.05, 0.3])
@pytest.mark.parametrize("width", [2, 10, 50])
def test_novikoff_bound(make, gap, width):
    rng = np.random.default_rng(width)
    points = np.column_stack([rng.uniform(-1, 1, size=(500, width)), np.ones(500)])
    normal = np.append(rng.normal(size=width), 0.2)
    distance = points @ normal / np.linalg.norm(normal)
    points, distance = points[abs(distance) > gap], distance[abs(distance) > gap]
    model = make(max_iter=10_000).fit(points[:, :-1], distance > 0)
    radius = np.linalg.norm(points, axis=1).max()
    assert 0 < model.n_updates_ <= (radius / abs(distance).min()) ** 2
    assert model.converged_
    assert model.score(points[:, :-1], distance > 0) == 1


@pytest.mark.parametrize("name", ["breast_cancer", "wine", "digits"])
@pytest.mark.parametrize(
    ("rate", "fit_intercept", "weighted"), [(1.0, True, False), (0.25, False, True)]
)
def test_equals_scikit_learn_in_the_same_order(name, rate, fit_intercept, weighted):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    weights = np.random.default_rng(0).uniform(0.5, 2, size=len(y)) if weighted else None
    common = {"fit_intercept": fit_intercept, "max_iter": 5, "shuffle": False}
    ours = Perceptron(learning_rate=rate, **common).fit(X, y, sample_weight=weights)
    theirs = linear_model.Perceptron(eta0=rate, tol=None, **common).fit(X, y, sample_weight=weights)
    assert_close(ours.coef_, theirs.coef_)
    assert_close(ours.intercept_, theirs.intercept_)
    assert_equal(ours.predict(X), theirs.predict(X))


@pytest.mark.parametrize("n_classes", [2, 3])
def test_fit_resumes_from_initial_weights(n_classes):
    X, y = problem(n_classes, noise=0.5)
    first, both = (Perceptron(max_iter=passes, shuffle=False).fit(X, y) for passes in (1, 2))
    coef, intercept = first.coef_.copy(), first.intercept_.copy()
    second = Perceptron(max_iter=1, shuffle=False)
    second.fit(X, y, coef_init=coef, intercept_init=intercept)
    assert_equal((second.coef_, second.intercept_), (both.coef_, both.intercept_))
    assert_equal((coef, intercept), (first.coef_, first.intercept_))


def test_initial_weights_that_separate_need_no_update():
    model = Perceptron().fit(POINTS, SIGNS, coef_init=[1, 1], intercept_init=-3)
    assert (model.n_updates_, model.n_iter_) == (0, 1)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("coef_init", [[1, 1, 1]]),
        ("coef_init", [[1, np.nan]]),
        ("intercept_init", [1, 2, 3]),
        ("intercept_init", [np.inf]),
    ],
)
def test_bad_initial_weights(name, value):
    model = Perceptron().fit(POINTS, SIGNS)
    with refused(model, name):
        model.fit(POINTS, SIGNS, **{name: value})


@pytest.mark.parametrize("n_classes", [2, 3])
def test_loss_is_the_perceptron_criterion(n_classes):
    X, y = problem(n_classes, noise=0.5)
    model = Perceptron(max_iter=2).fit(X, y)
    signs = np.where(y[:, None] == np.arange(n_classes), 1, -1)[:, -len(model.coef_) :]
    margins = signs * (X @ model.coef_.T + model.intercept_)
    assert model.loss(X, y) == pytest.approx(-margins[margins < 0].sum())
    assert model.loss(X, y) > 0


def test_a_parameter_may_be_a_numpy_number():
    model = Perceptron(learning_rate=np.float32(0.5), shuffle=False).fit([[2.0], [-2.0]], [1, 0])
    assert model.coef_.tolist() == [[1.0]]
