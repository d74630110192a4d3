"""The demo, run as a user runs it."""

import re
import subprocess
import sys

import pytest

TABLE_ROW = re.compile(
    r"^(?P<learner>\w+) +(?P<mistakes>[\d,]+) +(?P<bound>\d+|-)"
    r" +(?P<accuracy>[\d.]+)% +(?P<latency>[\d.]+) us$",
    re.MULTILINE,
)
DRIFT_ROW = re.compile(
    r"^(?P<learner>\w+)(?P<accuracies>(?: +[\d.]+%){4}) +(?P<vectors>[\d,]+|-) +[\d.]+ us$",
    re.MULTILINE,
)


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    return subprocess.run(
        [sys.executable, "-m", "winnowkit", "demo"],
        cwd=tmp_path_factory.mktemp("demo"),
        capture_output=True,
        text=True,
        check=True,
    )


@pytest.fixture(scope="module")
def table(result):
    return {row["learner"]: row for row in TABLE_ROW.finditer(result.stdout)}


@pytest.fixture(scope="module")
def drift_table(result):
    return {row["learner"]: row for row in DRIFT_ROW.finditer(result.stdout)}


def accuracies(row):
    return [float(part.rstrip("%")) for part in row["accuracies"].split()]


def mistakes(row):
    return int(row["mistakes"].replace(",", ""))


def test_output_suits_any_terminal(result):
    assert result.stdout.isascii()
    assert max(map(len, result.stdout.splitlines())) <= 80
    assert result.stderr == ""


@pytest.mark.parametrize(
    "learner",
    [
        "Winnow1",
        "Winnow2",
        "BalancedWinnow",
        "Perceptron",
        "AveragedPerceptron",
        "AdaptivePerceptron",
    ],
)
def test_every_learner_learns(table, learner):
    assert float(table[learner]["accuracy"]) > 85
    assert float(table[learner]["latency"]) > 0


# With k = 5, n = 2000 and threshold 1000: 10 (log2(1000) + 1) + 2 and 15 (log2(1000) + 1) + 4.
@pytest.mark.parametrize(("learner", "bound"), [("Winnow1", 111), ("Winnow2", 168)])
def test_winnow_stays_within_its_bound_and_the_perceptron_does_not(table, learner, bound):
    assert int(table[learner]["bound"]) == bound
    assert 0 < mistakes(table[learner]) <= bound < mistakes(table["Perceptron"])


def test_a_linear_learner_cannot_follow_the_drifting_stream(drift_table):
    assert max(accuracies(drift_table["Perceptron"])) < 60


@pytest.mark.parametrize("learner", ["Forgetron", "NormaClassifier"])
def test_a_budgeted_learner_follows_it_with_a_fraction_of_the_vectors(drift_table, learner):
    assert min(accuracies(drift_table[learner])) > 85
    assert drift_table[learner]["vectors"] == "200"
    assert int(drift_table["KernelPerceptron"]["vectors"].replace(",", "")) > 1000
