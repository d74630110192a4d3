"""Which learner `train` takes when none is named."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import winnowkit
from tests.cli.samples import as_json_lines, as_svmlight, as_table

X = np.random.default_rng(0).normal(size=(600, 2)).round(3)
PRICES = (100_000 + 9000 * X[:, 0]).astype(int)
GRADES = np.digitize(X[:, 0], [-1, 0, 1])
LATE_FRACTION = np.append(GRADES[:-1], 2.5)
WRITERS = {
    "csv": as_table,
    "svm": as_svmlight,
    "jsonl": lambda X, y: as_json_lines(frame(X, y).to_dict("records")),
}


def frame(X, y):
    return pd.DataFrame(X, columns=["a", "b"]).assign(y=y)


def learner():
    return type(winnowkit.load("m")).__name__


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr("winnowkit._workflows.reader._ROWS_PER_BATCH", 50)
    monkeypatch.setattr("winnowkit.io.tables.delimited.CELLS_PER_BLOCK", 150)


@pytest.mark.parametrize("form", [*WRITERS, "parquet", "pipe"])
@pytest.mark.parametrize(
    ("y", "why"), [(PRICES, "200 or more"), (LATE_FRACTION, "fractions"), (GRADES * 1.0, None)]
)
def test_the_labels_choose(shell, small_batches, form, y, why):
    text = WRITERS.get(form, as_table)(X, y)
    if form == "parquet":
        pytest.importorskip("duckdb")
        pytest.importorskip("pyarrow")
        frame(X, y).to_parquet("a.parquet")
    else:
        shell.write(f"a.{form}", text)
    file = "-" if form == "pipe" else f"a.{form}"
    shell(f"train {file} --model m", text)
    assert "600 rows" in shell.stderr
    if why:
        assert learner() == "AdaptiveRegressor"
        assert f"predicting numbers, as the labels have {why}" in shell.stderr
    else:
        assert learner() == "AdaptivePerceptron"
        assert winnowkit.load("m").classes_.tolist() == [0, 1, 2, 3]
    # The model is the one that naming its learner gives.
    chosen = shell(f"predict {file} --model m", text)
    shell(f"train {file} --model named --learner {learner()}", text)
    assert shell(f"predict {file} --model named", text) == chosen


@pytest.mark.parametrize("form", ["csv", "svm"])
@pytest.mark.parametrize("y", [LATE_FRACTION, np.append(GRADES[:300], PRICES[300:])])
def test_labels_that_change_too_late_are_refused(shell, small_batches, monkeypatch, form, y):
    monkeypatch.setattr("winnowkit._workflows.training._STREAM_SURVEY_BYTES", 1)
    shell.write(f"a.{form}", WRITERS[form](X, y))
    command = f"train a.{form} --model m --passes 1 --no-shuffle"
    assert "--learner AdaptiveRegressor" in shell.error(command)
    assert not Path("m").exists()
    shell(f"{command} --learner AdaptiveRegressor")
    assert learner() == "AdaptiveRegressor"


@pytest.mark.parametrize(
    ("y", "options", "expected"),
    [
        (PRICES, "--learner AdaptivePerceptron", "AdaptivePerceptron"),
        (PRICES, "--category y", "AdaptivePerceptron"),
        (PRICES, "--set probability=false", "AdaptivePerceptron"),
        (PRICES, "--set max_classes=1000", "AdaptivePerceptron"),
        (PRICES, "--set halflife=500", "AdaptiveRegressor"),
        (GRADES, "--set loss=squared", "AdaptiveRegressor"),
        (GRADES, "--set margin=2 --set halflife=500", "AveragedPerceptron"),
    ],
)
def test_options_choose_first(shell, y, options, expected):
    shell.write("a.csv", as_table(X, y))
    shell(f"train a.csv --model m --passes 1 {options}")
    assert learner() == expected


def test_a_resumed_model_keeps_its_task(shell):
    shell.write("prices.csv", as_table(X, PRICES))
    shell.write("grades.csv", as_table(X, GRADES))
    shell("train prices.csv --model m")
    shell("train grades.csv --model m --resume")
    assert learner() == "AdaptiveRegressor"


@pytest.mark.parametrize(
    ("command", "problem"),
    [
        ("predict a.csv --model m --probabilities", "AdaptiveRegressor has no classes"),
        ("evaluate a.csv --model m --calibration-plot c.png", "AdaptiveRegressor has no classes"),
        ("inspect m --plot c.png", "--plot does not apply"),
    ],
)
def test_a_regressor_refuses_a_classifiers_options(shell, command, problem):
    shell.write("a.csv", as_table(X, PRICES))
    shell("train a.csv --model m --passes 1")
    assert problem in shell.error(command)


def test_huge_whole_labels_are_not_rounded_into_classes(shell):
    shell.write("a.csv", as_table(X, GRADES + 2**60))
    assert "--category" in shell.error("train a.csv --model m")


def test_a_named_classifier_refuses_fractions(shell):
    shell.write("data", "a,y\n1,0\n2,0.5\n")
    error = shell.error("train data --model m --learner AdaptivePerceptron")
    assert error.startswith("data, line 3: column 'y': 0.5 is not a class")
