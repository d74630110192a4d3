"""The recommended learners are accurate with their defaults."""

from functools import cache

import pytest
from sklearn import datasets, linear_model
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split
from sklearn.multiclass import OneVsRestClassifier

from benchmarks.data import data_directory, load
from tests.linear.learners import AVERAGED, WINNOWS, each

needs_data = pytest.mark.skipif(
    data_directory() is None, reason="set WINNOWKIT_DATA to the directory of the real data sets"
)


def quality(model, name):
    """Micro-averaged F1 on the test set. With one label per row, that is the accuracy."""
    data = load(name)
    predicted = model.fit(data.X_train, data.y_train).predict(data.X_test)
    return f1_score(data.y_test, predicted, average="micro")


@cache
def scikit_learn_quality(name):
    model = linear_model.Perceptron()
    return quality(OneVsRestClassifier(model) if name == "reuters21578" else model, name)


@needs_data
@each(AVERAGED)
@pytest.mark.parametrize(("name", "floor"), [("a9a", 0.845), ("20news", 0.81), ("mnist", 0.92)])
def test_accuracy(make, name, floor):
    assert quality(make(), name) >= floor


@needs_data
@each(AVERAGED)
@pytest.mark.parametrize("name", ["letter", "ijcnn1", "svmguide1", "reuters21578"])
def test_ahead_of_scikit_learns_perceptron(make, name):
    assert quality(make(), name) > scikit_learn_quality(name)


@needs_data
@pytest.mark.parametrize(("make", "floor"), list(zip(WINNOWS, (0.85, 0.99), strict=True)))
def test_winnow_finds_the_poisonous_mushrooms(make, floor):
    assert quality(make(), "agaricus") >= floor


@each(AVERAGED)
@pytest.mark.parametrize(("name", "floor"), [("digits", 0.93), ("breast_cancer", 0.88)])
def test_accuracy_on_the_unscaled_sets_that_scikit_learn_ships(make, name, floor):
    data = getattr(datasets, f"load_{name}")(return_X_y=True)
    X_train, X_test, y_train, y_test = train_test_split(*data, random_state=0)
    assert make().fit(X_train, y_train).score(X_test, y_test) >= floor
