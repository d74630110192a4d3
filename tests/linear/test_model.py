"""Fitted attributes, passes and parameters of the linear learners."""

import numpy as np
import pytest
from numpy.testing import assert_equal

from tests.linear.learners import AVERAGED, LINEAR, SYMMETRIC, WINNOWS, each, textbook_balanced
from tests.support import as_dicts, assert_close, problem, refused, stream, unchanged
from winnowkit import AveragedPerceptron, BalancedWinnow, Perceptron, Winnow1, Winnow2


@each(LINEAR)
def test_writing_to_coef_cannot_reach_the_model(make):
    X, y = problem()
    model = make().fit(X, y)
    coef = model.coef_
    saved = coef.copy()
    with refused(model, "read-only"):
        coef[0, 0] = 1
    model.partial_fit(X, (y + 1) % 3)
    assert_equal(coef, saved)


@each(LINEAR)
def test_reading_the_weights_changes_nothing(make):
    model = make().partial_fit(*problem())
    with unchanged(model):
        assert (model.coef_.shape, model.intercept_.shape) == ((3, 13), (3,))
        assert model.coef_.dtype == model.intercept_.dtype == np.float64


@each(SYMMETRIC)
def test_feature_names_are_in_the_order_of_coef(make):
    X, y = problem()
    named, positional = make().fit(as_dicts(X), y), make().fit(X, y)
    columns = [int(name[1:]) for name in named.feature_names_in_]
    assert sorted(columns) == list(range(13))
    assert_close(named.coef_, positional.coef_[:, columns])


@each(SYMMETRIC)
def test_ties_go_to_the_first_class(make):
    for labels in (["b", "a"], ["c", "a", "b"]):
        model = stream(make(fit_intercept=False), np.eye(len(labels)), labels)
        origin = np.zeros(len(labels))
        assert not np.any(model.decision_one(origin))
        assert model.predict_one(origin) == model.predict([origin])[0] == "a"


@each(SYMMETRIC)
def test_a_zero_row_without_an_intercept_is_not_an_update(make):
    model = stream(make(fit_intercept=False, classes=[0, 1]), [[0, 0]], [1])
    assert (model.n_seen_, model.n_mistakes_, model.n_updates_) == (1, 1, 0)
    assert_equal(model.coef_, [[0, 0]])


@each(LINEAR)
def test_fit_stops_at_max_iter_on_data_it_cannot_separate(make):
    model = make().fit([[1, 0], [1, 0], [0, 1], [0, 1]] * 2, [0, 1] * 4, sample_weight=[2] * 8)
    assert make().max_iter == (10 if make in AVERAGED else 100)
    if make is Winnow1:  # It eliminates both weights, and then has nothing left to update.
        assert model.converged_
    else:
        assert (model.n_iter_, model.converged_) == (make().max_iter, False)
    assert model.n_seen_ == 8 * model.n_iter_


@each([*WINNOWS, Perceptron, textbook_balanced])
def test_fit_stops_after_the_first_pass_without_an_update(make):
    X, y = np.eye(6), np.arange(6) % 3
    model = make(max_iter=100).fit(X, y)
    assert model.converged_
    short = make(max_iter=model.n_iter_ - 1).fit(X, y)
    assert not short.converged_
    assert short.n_updates_ == model.n_updates_


@pytest.mark.parametrize("rows", [2, 3, 64, 1001])
def test_a_shuffled_pass_visits_each_row_once(rows):
    signs = np.resize([1, -1], rows)
    model = Perceptron(fit_intercept=False, margin=9, max_iter=3).fit(np.eye(rows), signs)
    assert_equal(model.coef_, [3 * signs])


@each(LINEAR)
def test_random_state_matters_only_when_shuffling(make):
    X, y = problem(rows=30, width=40)

    def differ(**params):
        a, b = (make(random_state=seed, max_iter=1, **params).fit(X, y) for seed in (0, 1))
        return (a.coef_ != b.coef_).any()

    assert differ()
    assert not differ(shuffle=False)


BAD_PARAMETERS = {
    "alpha": [1.0, 0.5, np.nan, np.inf, "2"],
    "threshold": [0.0, -1.0, np.nan, np.inf],
    "binarize": [np.nan, "0"],
    "margin": [-0.1, np.nan, np.inf],
    "learning_rate": [0.0, -1.0, np.nan, np.inf, None],
    "halflife": [0.5, 0, -1, np.nan],
    "normalize": ["no"],
    "average": ["no"],
    "fit_intercept": ["no"],
    "max_iter": [0, -1, 1.5],
    "n_jobs": [0, 1.5],
    "random_state": ["seed"],
    "class_weight": ["equal", {0: -1.0}, {0: np.nan}],
}


@each(LINEAR)
def test_a_bad_parameter_is_named_at_first_use(make):
    for name in sorted(BAD_PARAMETERS.keys() & make().get_params().keys()):
        for value in BAD_PARAMETERS[name]:
            model = make(**{name: value})
            with pytest.raises(ValueError, match=name):
                model.fit(*problem())
            with pytest.raises(ValueError, match=name):
                model.learn_one([1.0], 0)


def test_winnow2_margin_must_be_below_the_threshold():
    with pytest.raises(ValueError, match="margin"):
        Winnow2(threshold=2.0, margin=2.0).fit(*problem())


@pytest.mark.parametrize(
    "assign", [setattr, lambda model, name, value: model.set_params(**{name: value})]
)
@pytest.mark.parametrize(
    ("make", "name", "value", "expected"),
    [
        (Perceptron, "learning_rate", 5.0, [[1, -5]]),
        (Perceptron, "class_weight", {0: 3.0}, [[1, -3]]),
        (lambda: Winnow2(threshold=0.5), "alpha", 4.0, [[1, 0.25]]),
    ],
)
def test_a_changed_parameter_applies_to_further_learning(assign, make, name, value, expected):
    model = stream(make(), [[1, 0]], [1])
    assign(model, name, value)
    assert_equal(stream(model, [[0, 1]], [0]).coef_, expected)


@pytest.mark.parametrize(
    ("make", "name", "value"),
    [
        (AveragedPerceptron, "halflife", 5),
        (BalancedWinnow, "halflife", 5),
        (BalancedWinnow, "alpha", 3.0),
    ],
)
def test_a_changed_parameter_does_not_rewrite_what_was_learned(make, name, value):
    X, y = problem()
    model = make().partial_fit(X, y)
    before = model.decision_function(X)
    model.set_params(**{name: value}).partial_fit(X, y, sample_weight=np.zeros(len(y)))
    assert_close(model.decision_function(X), before)


@pytest.mark.parametrize(
    ("make", "name", "value"),
    [
        (textbook_balanced, "average", True),
        (Winnow1, "threshold", 3.0),
        (Winnow2, "binarize", 0.5),
        (Perceptron, "classes", [0, 1, 2, 3]),
    ],
)
def test_a_parameter_that_shapes_the_model_needs_a_new_fit(make, name, value):
    X, y = problem()
    model = make().partial_fit(X, y).set_params(**{name: value})
    with refused(model, name):
        model.learn_one(X[0], y[0])
    with refused(model, name):
        model.partial_fit(X, y)
    expected = make(**{name: value}).fit(X, y).partial_fit(X, y)
    assert_equal(model.fit(X, y).partial_fit(X, y).coef_, expected.coef_)
