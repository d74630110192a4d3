"""The methods, attributes and parameters that all learners share."""

import inspect

import numpy as np
import pytest
from numpy.testing import assert_equal
from sklearn import base, exceptions
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler

import winnowkit
from tests.conformance.registry import LEARNERS, classifiers, learners
from tests.support import assert_same, problem, refused, score_one, scores, stream


def test_every_exported_learner_is_registered():
    exported = (getattr(winnowkit, name) for name in winnowkit.__all__)
    predictors = {item for item in exported if inspect.isclass(item) and hasattr(item, "predict")}
    assert predictors == {learner.cls for learner in LEARNERS}


@learners()
def test_flags_tell_the_truth(learner):
    assert hasattr(learner.cls, "partial_fit") == learner.online
    assert hasattr(learner.cls, "learn_one") == learner.online
    assert base.is_classifier(learner()) == (learner.task == "classification")


@learners()
def test_before_any_learning(learner):
    X, y = learner.data()
    model = learner()
    assert model.predict_one(X[0]) is None
    for call in (model.predict, lambda X: scores(model, X)):
        with refused(model, error=winnowkit.NotFittedError) as caught:
            call(X)
        for kind in (ValueError, AttributeError, exceptions.NotFittedError):
            assert isinstance(caught.value, kind)
    for name in ("classes_", "n_features_in_", "feature_names_in_", "n_iter_"):
        assert not hasattr(model, name)
    assert model.fit(X, y) is model
    assert model.n_features_in_ == X.shape[1]


@learners(online=True)
def test_online_methods_count_examples(learner):
    X, y = learner.data()
    model = learner()
    assert model.learn_one(X[0], y[0]) is None
    assert model.partial_fit(X[1:], y[1:]) is model
    assert 0 < model.n_updates_ <= model.n_seen_ == len(X)


@classifiers(online=True)
def test_mistakes_are_the_wrong_predictions_made_before_learning(learner):
    model, wrong = learner(), 0
    for x, label in zip(*learner.data(), strict=True):
        wrong += model.predict_one(x) != label
        model.learn_one(x, label)
        assert model.n_mistakes_ == wrong


@classifiers()
def test_an_easy_problem_is_learned(learner):
    model = learner().fit(*learner.data(rows=400, noise=0))
    assert model.score(*learner.data(noise=0, seed=1)) > 0.9


@classifiers()
def test_two_classes_have_one_score_and_positive_means_the_second(learner):
    X, y = problem(2)
    model = learner().fit(X, np.array(["yes", "no"])[y])
    assert_equal(model.classes_, ["no", "yes"])
    assert model.decision_function(X).shape == (len(X),)
    assert_equal(model.predict(X), np.where(model.decision_function(X) > 0, "yes", "no"))
    assert type(model.decision_one(X[0])) is float


@classifiers(multiclass=True, online=True)
def test_many_classes_predict_the_first_best_score(learner):
    X, y = problem(4)
    model = learner().fit(X, np.array([30, -2, 7, 11])[y])
    assert_equal(model.classes_, [-2, 7, 11, 30])
    assert_equal(model.predict(X), model.classes_[model.decision_function(X).argmax(axis=1)])


@classifiers()
def test_score_is_the_weighted_accuracy(learner):
    X, y = learner.data()
    model = learner().fit(X, y)
    right, weights = model.predict(X) == y, np.arange(len(y))
    assert model.score(X, y) == pytest.approx(right.mean())
    assert model.score(X, y, weights) == pytest.approx(np.average(right, weights=weights))


@learners()
def test_fit_forgets_what_came_before(learner):
    X, y = learner.data()
    model = learner().fit(X[:, :5], y + 10)
    assert_same(model.fit(X, y), learner().fit(X, y), X)


@learners()
def test_an_empty_batch_has_no_predictions(learner):
    X, y = learner.data()
    model = learner().fit(X, y)
    assert model.predict(X[:0]).shape == (0,)
    assert scores(model, X[:0]).shape == (0, *scores(model, X).shape[1:])


@learners(online=True)
def test_results_are_the_callers_own(learner):
    X, y = learner.data()
    model = learner().fit(X, y)
    results = [score_one(model, X[0]), scores(model, X)]
    saved = [np.copy(result) for result in results]
    score_one(model, X[1])
    scores(stream(model, X, y[::-1]), X)
    assert_equal(results, saved)


@learners()
def test_parameters_round_trip(learner):
    model = learner()
    params = model.get_params()
    assert params.keys() == inspect.signature(learner.cls).parameters.keys()
    assert model.set_params(**params) is model
    assert model.fit(*learner.data()).get_params() == params
    assert repr(model).startswith(f"{learner.cls.__name__}(")
    with refused(model, "no_such_parameter"):
        model.set_params(no_such_parameter=1)


@learners()
def test_a_clone_has_the_parameters_and_none_of_the_learning(learner):
    X, y = learner.data()
    model = learner().fit(X, y)
    clone = base.clone(model)
    assert clone.get_params() == model.get_params()
    assert clone.predict_one(X[0]) is None


@classifiers("max_iter")
@pytest.mark.filterwarnings("ignore::winnowkit.ConvergenceWarning")
def test_grid_search_over_a_pipeline(learner):
    X, y = learner.data(noise=0, rows=300)
    pipeline = make_pipeline(MaxAbsScaler(), learner())
    grid = {f"{pipeline.steps[-1][0]}__max_iter": [5, 1000]}
    assert GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(X, y).best_score_ > 0.8


@learners("verbose")
def test_only_verbose_prints_and_only_to_stderr(learner, capfd):
    X, y = learner.data()
    quiet = learner().fit(X, y)
    assert capfd.readouterr() == ("", "")
    assert_same(learner(verbose=True).fit(X, y), quiet, X)
    out, err = capfd.readouterr()
    assert not out
    assert err
