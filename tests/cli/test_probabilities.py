"""Probabilities from the command line are as good as those from `fit`, on held-out rows."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import winnowkit as wk
from tests.noisy_words import log_loss, noisy_words
from tests.support import peak_bytes
from winnowkit.base import calibration

NEW = "--model m --learner AveragedPerceptron --set probability=true --set standardize=false"
STREAM = "--passes 1 --no-shuffle"
TEST = noisy_words(4000, seed=9)


def write(shell, name, X, y):
    lines = []
    for target, row in zip(y, X.tolil(), strict=True):
        labels = ",".join(map(str, target)) if isinstance(target, set) else target
        values = (f"{i}:{value}" for i, value in zip(row.rows[0], row.data[0], strict=True))
        lines.append(f"{labels} {' '.join(values)}\n")
    shell.write(name, "".join(lines))


def fit_loss(X, y, test=TEST, kind=wk.AveragedPerceptron, **params):
    return log_loss(kind(probability=True, **params).fit(X, y), *test)


def loss(test=TEST):
    return log_loss(wk.load("m"), *test)


@pytest.mark.parametrize(
    "form", [{}, {"n_classes": 5}, {"n_classes": 4, "multi_label": True}], ids=repr
)
def test_several_passes(shell, form):
    (X, y), test = noisy_words(1500, **form), noisy_words(4000, **form, seed=9)
    write(shell, "a", X, y)
    shell(f"train a {NEW}")
    assert loss(test) < 1.02 * fit_loss(X, y, test)
    shell("train a --model m")
    assert loss(test) < 1.02 * fit_loss(X, y, test, kind=wk.AdaptivePerceptron)


@pytest.mark.parametrize("kind", [wk.BalancedWinnow, wk.KernelPerceptron, wk.BudgetSVC])
def test_other_learners(shell, kind):
    X, y = noisy_words(600)
    write(shell, "a", X, y)
    shell(f"train a {NEW} --learner {kind.__name__} --passes 4")
    assert loss() < 1.03 * fit_loss(X, y, kind=kind, max_iter=4)


@pytest.mark.parametrize("n_rows", [1, 2, 3, 10, 40])
def test_a_tiny_file(shell, n_rows):
    write(shell, "a", *noisy_words(n_rows))
    shell(f"train a {NEW}")
    if n_rows == 1:
        assert_array_equal(wk.load("m").predict_proba(TEST[0]), 1)
    else:
        assert loss() < 1.1 * fit_loss(*noisy_words(n_rows))


@pytest.mark.parametrize("class_weight", [{0: 1, 1: 4, 2: 2}, {0: 0}, "balanced"], ids=repr)
def test_class_weights(shell, class_weight):
    X, y = noisy_words(2400, 3)
    rows = np.flatnonzero((y != 1) | (np.arange(2400) < 600))
    write(shell, "a", X[rows], y[rows])
    shell(f"train a {NEW} --set class_weight={str(class_weight).replace(' ', '')}")
    fitted = wk.AveragedPerceptron(probability=True, class_weight=class_weight).fit(
        X[rows], y[rows]
    )
    X_test, y_test = noisy_words(4000, 3, seed=9)
    test = X_test[np.isin(y_test, fitted.classes_)], y_test[np.isin(y_test, fitted.classes_)]
    assert loss(test) == pytest.approx(log_loss(fitted, *test), rel=0.03)


def test_a_file_larger_than_the_buffer_and_the_sample(shell, monkeypatch):
    X, y = noisy_words(8000)
    expected = fit_loss(X, y, max_iter=2)
    write(shell, "a", X[np.argsort(y)], np.sort(y))
    monkeypatch.setattr(calibration, "ENOUGH_ROWS", 1000)
    monkeypatch.setattr("winnowkit._workflows.reader._ROWS_PER_BATCH", 500)

    def peak(n_copies):
        return peak_bytes(shell, f"train {'a ' * n_copies} {NEW} --buffer 1 --passes 2")

    assert peak(4) < 1.25 * peak(2)
    peak(1)
    assert loss() < 1.02 * expected


def test_calibration_changes_no_weight(shell):
    write(shell, "a", *noisy_words(600))
    shell(f"train a {NEW}")
    shell("train a --model plain --learner AveragedPerceptron --set standardize=false")
    assert_array_equal(wk.load("m").coef_, wk.load("plain").coef_)


@pytest.mark.parametrize("options", ["", "--passes 1", STREAM])
@pytest.mark.parametrize(
    ("first", "then"),
    [("a", "b"), ("a", "a"), ("a", "a b"), ("a", "few"), ("a", "one"), ("few", "b")],
)
def test_resuming(shell, first, then, options):
    for seed, (name, n_rows) in enumerate({"a": 1500, "b": 1500, "few": 30, "one": 1}.items()):
        if name in f"{first} {then}".split():
            write(shell, name, *noisy_words(n_rows, seed=seed))
    shell(f"train {first} {NEW}")
    shell(f"train {then} --model m --resume {options}")
    assert loss() < 1.03 * fit_loss(*noisy_words(1500))


@pytest.mark.parametrize("kind", [wk.Perceptron, wk.AveragedPerceptron])
@pytest.mark.parametrize(("then", "was_trained_by_train"), [("a", True), ("b", True), ("b", False)])
def test_resuming_mends_a_calibration_on_memorised_rows(shell, kind, then, was_trained_by_train):
    X, y = noisy_words(1500, seed=0)
    write(shell, "a", X, y)
    write(shell, "b", *noisy_words(1500, seed=1))
    model = kind(probability=True, features=wk.Features(standardize=False, open_width=True))
    for _ in range(10):
        model.partial_fit(X, y)
    notes = {"command_line": {"svmlight": True, "first_index": 0}}
    model.save("m", notes if was_trained_by_train else None)
    assert loss() > np.log(2)  # worse than a coin
    shell(f"train {then} --model m --resume --first-index 0")
    assert loss() < 1.05 * fit_loss(X, y, kind=kind)


@pytest.mark.parametrize("first", ["few", f"a {STREAM}"])
def test_a_resumption_that_cannot_mend_a_calibration_leaves_that_to_the_next(shell, first):
    X, y = noisy_words(1500, seed=0)
    write(shell, "a", X, y)
    write(shell, "few", X[:30], y[:30])
    model = wk.Perceptron(probability=True, features=wk.Features(standardize=False))
    for _ in range(10):
        model.partial_fit(X, y)
    model.save("m", {"command_line": {"svmlight": True, "first_index": 0}})
    shell(f"train {first} --model m --resume")
    shell("train a --model m --resume")
    assert loss() < 1.05 * fit_loss(X, y, kind=wk.Perceptron)


def test_one_wrong_label_does_not_spoil_a_calibration(shell):
    X, y = noisy_words(1500, seed=0)
    write(shell, "a", X, y)
    shell(f"train a {NEW}")
    before, (X, y) = loss(), noisy_words(500, seed=1)
    surest = [wk.load("m").predict_proba(X)[:, 0].argmax()]
    write(shell, "one", X[surest], wk.load("m").classes_[1:])
    shell("train one --model m --resume")
    assert loss() < 1.03 * before


def test_resuming_with_a_new_class(shell):
    (X, y), test = noisy_words(3000, 3), noisy_words(4000, 3, seed=9)
    early = np.flatnonzero(y[:1500] != 0)
    write(shell, "a", X[early], y[early])
    write(shell, "b", X, y)
    shell(f"train a {NEW}")
    shell("train b --model m --resume")
    assert loss(test) < 1.05 * fit_loss(X, y, test)


def test_a_rare_new_label_is_not_made_likely(shell):
    X, y = noisy_words(1000, 4, multi_label=True)
    write(shell, "a", X, y)
    write(shell, "b", X, [y[0] | {9}, *y[1:]])
    shell(f"train a {NEW}")
    shell("train b --model m --resume")
    assert wk.load("m").predict_proba(TEST[0])[:, -1].mean() < 0.02


def test_resuming_with_rows_of_no_weight_changes_nothing(shell):
    X, y = noisy_words(600, 3)
    write(shell, "a", X, y)
    write(shell, "b", X[y == 2], y[y == 2])
    shell(f"train a {NEW} --set class_weight={{2:0}}")
    before = loss()
    shell("train b --model m --resume")
    assert loss() == before


def test_a_stream_of_new_rows_calibrates_as_partial_fit_does(shell):
    X, y = noisy_words(3000)
    write(shell, "a", X[:1000], y[:1000])
    write(shell, "b", X[1000:], y[1000:])
    shell(f"train a {NEW} {STREAM}")
    shell(f"train b --model m --resume {STREAM}")
    assert loss() == log_loss(wk.AveragedPerceptron(probability=True).partial_fit(X, y), *TEST)
