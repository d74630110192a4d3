"""Training, predicting, evaluating, inspecting and compressing."""

import json
import os
import subprocess
import sys
import threading
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn import metrics

import winnowkit
from tests.cli.samples import (
    as_csv,
    as_json_lines,
    as_svmlight,
    as_table,
    blobs,
    customers,
    without,
)
from winnowkit import AdaptivePerceptron, AveragedPerceptron, Features
from winnowkit.base.registry import LEARNERS

STREAM = "--passes 1 --no-shuffle"


@pytest.mark.parametrize("write", [as_svmlight, as_table])
@pytest.mark.parametrize("learner", LEARNERS)
def test_every_learner_learns_from_a_sorted_unscaled_file(shell, learner, write):
    shell.write("train", write(*blobs()))
    shell.write("test", write(*blobs(seed=1)))
    shell(f"train train --model m --learner {learner}")
    report = shell.json("evaluate test --model m")
    if learner == "NormaNoveltyDetector":
        assert report["alarm_rate"] < 0.2
    elif learner.endswith("Regressor"):
        assert report["r2"] > 0.8
    else:
        # Winnow1 only eliminates, which one noisy example makes final.
        assert report["accuracy"] >= (0.5 if learner == "Winnow1" else 0.93)
    assert len(shell("predict test --model m").splitlines()) == 300
    assert shell.json("inspect m")["learner"] == learner
    assert learner in shell("inspect m")


@pytest.mark.parametrize("learner", ["AveragedPerceptron", "BudgetSVC"])
@pytest.mark.parametrize("write", [as_csv, as_json_lines])
def test_python_gives_what_the_command_line_gives(shell, learner, write):
    shell.write("train", write(customers()))
    records = without(customers(seed=1), "label")
    shell(f"train train --model m --learner {learner} --set probability=true")
    model = winnowkit.load("m")
    output = shell("predict --model m --scores --probabilities --json", write(records))
    for line, record in zip(map(json.loads, output.splitlines()), records, strict=True):
        assert line["prediction"] == model.predict_one(record)
        assert line["score"] == model.decision_one(record)
        assert line["probabilities"] == model.predict_proba_one(record)


def test_the_pure_stream_is_partial_fit_and_resumes_exactly(shell):
    X, y = blobs(3000)
    order = np.random.default_rng(0).permutation(3000)
    shell.write("a", as_svmlight(X[order[:700]], y[order[:700]]))
    shell.write("b", as_svmlight(X[order[700:]], y[order[700:]]))
    expected = AdaptivePerceptron(features=Features(open_width=True))
    expected.partial_fit(*winnowkit.read_svmlight("a")).partial_fit(*winnowkit.read_svmlight("b"))
    shell(f"train a b --model whole {STREAM}")
    shell(f"train - --model parts {STREAM}", Path("a").read_text())
    shell(f"train b --model parts --resume {STREAM}")
    for name in ("whole", "parts"):
        assert_array_equal(winnowkit.load(name).coef_, expected.coef_)


def test_resuming_keeps_the_columns_and_the_learner(shell):
    shell.write("a.csv", as_csv(customers()))
    command = f"train a.csv --model m --text note --ignore age {STREAM}"
    shell(command)
    shell(f"{command} --resume")
    assert shell.json("inspect m")["examples_seen"] == 120
    assert "trained as category, not text" in shell.error(f"{command} --resume --text city")
    assert "not Perceptron" in shell.error(f"{command} --resume --learner perceptron")


def test_settings(shell):
    shell.write("a.csv", as_csv(customers()[:3]))
    shell("train a.csv --model m --set margin=0.5 --set ngrams=2 --set class_weight=balanced")
    model = winnowkit.load("m")
    assert (model.margin, model.features.ngrams) == (0.5, 2)
    assert model.class_weight == {"no": 0.75, "yes": 1.5}
    assert "no setting 'budget'" in shell.error("train a.csv --model m --set budget=3")
    assert "margin must be" in shell.error("train a.csv --model m --set margin=wide")


def test_svmlight_files_of_any_width(shell):
    shell.write("a", "1 1:1\n-1 2:1\n")
    shell("train a --model m")
    assert shell("predict --model m", "0 1:1\n") == "1\n"
    assert shell("predict --model m", "2:1 700:1\n") == "-1\n"
    assert len(shell("predict --model m", "1\n").split()) == 1


@pytest.mark.parametrize("learner", ["AveragedPerceptron", "Winnow2", "BudgetSVC"])
def test_hash_bits_bounds_a_model_of_svmlight(shell, learner):
    shell.write("a", "1 7:1 2000000000:1\n0 8:1 900000:1\n" * 20)
    shell.write("b", "2 5:1 1500000000:1\n1 7:1 2000000000:1\n0 8:1 900000:1\n" * 20)
    shell(f"train a --model m --learner {learner} --set hash_bits=10")
    assert shell("predict --model m", "7:1 2000000000:1 2100000000:0\n8:1 900000:1\n") == "1\n0\n"
    shell("train b --model m --resume")
    assert shell.json("evaluate b --model m")["accuracy"] == 1
    assert shell.json("inspect m")["features"] == 1024
    assert os.path.getsize("m") < 2**18


def test_hashing_svmlight_gives_the_model_that_python_gives(shell):
    X, y = blobs()
    shell.write("a.svm", as_svmlight(X, y))
    shell(f"train a.svm --model m --set hash_bits=6 --first-index 1 {STREAM}")
    model = AdaptivePerceptron(features=Features(hash_bits=6, open_width=True))
    model.partial_fit(*winnowkit.read_svmlight("a.svm", zero_based=False)).save("python")
    assert_array_equal(winnowkit.load("m").coef_, model.coef_)
    shell.write("a.csv", as_table(X, y))
    for data in ("a.svm --first-index 1", "a.csv"):
        scores = printed_scores(shell(f"predict {data} --model python --scores"))
        assert scores == pytest.approx(model.decision_function(X))


@pytest.mark.parametrize(
    "text",
    [
        "1,2 1:1 2:1\n1 1:1\n2 2:1\n 3:1\n",
        as_json_lines(
            [
                {"a": 1, "b": 1, "y": [1, 2]},
                {"a": 1, "y": [1]},
                {"b": 1, "y": [2]},
                {"c": 1, "y": []},
            ]
        ),
    ],
)
def test_several_labels(shell, text):
    shell.write("a", text * 10)
    shell("train a --model m")
    assert shell("predict --model m", text) == '"1,2"\n1\n2\n""\n'
    assert shell.json("evaluate a --model m")["micro_f1"] == 1


def test_labels_keep_their_type(shell):
    for labels in [("yes", "no"), (True, False), (7, -1)]:
        shell.write("a", as_json_lines([{"x": x, "y": y} for x, y in enumerate(labels)] * 9))
        shell("train a --model m")
        classes = shell.json("evaluate a --model m")["classes"]
        assert list(map(repr, classes)) == list(map(repr, sorted(labels)))


def test_the_measures_are_scikit_learns(shell):
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=200)
    shell.write("a.csv", as_table(rng.normal(size=(200, 2)) + y[:, None], y))
    shell("train a.csv --model m")
    predicted = list(map(int, shell("predict a.csv --model m").split()))
    report = shell.json("evaluate a.csv --model m")
    assert report["accuracy"] == metrics.accuracy_score(y, predicted) < 1
    assert report["confusion_matrix"] == metrics.confusion_matrix(y, predicted).tolist()
    for name, measure in [("precision", metrics.precision_score), ("recall", metrics.recall_score)]:
        assert [row[name] for row in report["per_class"]] == [*measure(y, predicted, average=None)]
    assert f"{report['per_class'][1]['recall']:.4f}" in shell("evaluate a.csv --model m")

    shell("train a.csv --model m --learner NormaRegressor --label x0")
    actual = pd.read_csv("a.csv")["x0"]
    predicted = list(map(float, shell("predict a.csv --model m").split()))
    report = shell.json("evaluate a.csv --model m")
    assert report["r2"] == pytest.approx(metrics.r2_score(actual, predicted))


def test_models_from_python(shell):
    frame = pd.DataFrame(customers())
    X, y = frame.drop(columns=["label", "age"]), frame["label"]
    model = AveragedPerceptron(features=Features(text=["note"])).fit(X, y)
    model.snapshot().save("named", "a note")
    shell.write("a.csv", as_csv(customers()))
    assert shell("predict a.csv --model named").split() == model.predict(X).tolist()
    assert shell.json("evaluate a.csv --model named")["accuracy"] == model.score(X, y)
    assert "cannot go on learning" in shell.error("train a.csv --model named --resume")

    X, y = blobs()
    model = winnowkit.SVC().fit(X, y)
    model.save("positional")
    shell.write("b.csv", as_table(X, y))
    shell.write("b.svm", as_svmlight(X, y))
    for data in ("b.csv", "b.svm --first-index 1"):
        assert shell.json(f"evaluate {data} --model positional")["accuracy"] == model.score(X, y)


def test_an_index_past_a_python_models_width_suggests_the_cure(shell):
    X, y = blobs()
    AveragedPerceptron().fit(X, y).save("m")
    shell.write("a.svm", as_svmlight(X, y))
    assert shell.error("predict a.svm --model m").endswith("give --first-index 1")
    assert shell.error("predict a.svm --model m --first-index 0").endswith("give --first-index 1")


@pytest.mark.parametrize(
    "column",
    [{"member": [True, False]}, {"city=Oslo": [1, 0]}, {"note": ["Ok then.", "ok then"]}],
    ids=["booleans", "one-hot", "text"],
)
def test_a_python_model_reads_its_frame_saved_as_csv(shell, column):
    frame = pd.DataFrame({"age": [30, 41], "note": ["hello", "bye"]} | column)
    model = AveragedPerceptron(features=Features(text=["note"])).fit(frame, ["p", "q"])
    model.save("m")
    frame.to_csv("a.csv", index=False)
    scores = printed_scores(shell("predict a.csv --model m --scores"))
    assert scores == pytest.approx(model.decision_function(frame))
    assert shell.stderr == ""


@pytest.mark.parametrize("form", [list, pd.DataFrame])
def test_a_python_model_whose_names_are_integers(shell, form):
    records = [{7: 1.0, 3: 2.0}, {7: -1.0, 3: 0.5}]
    model = AveragedPerceptron().fit(form(records), ["p", "q"])
    model.save("m")
    expected = pytest.approx(model.decision_function(form(records)))
    for text in (as_csv(records), as_json_lines(records)):
        assert printed_scores(shell("predict --model m --scores", text)) == expected
    shell("train - --model m --resume", as_json_lines([{7: 1, "y": "p"}, {3: 1, 7: 0, "y": "q"}]))
    assert winnowkit.load("m").feature_names_in_.tolist() == [7, 3]


def printed_scores(output):
    return [float(row.split(",")[1]) for row in output.split()]


SHOPS = [
    {"zip": "10", "open": True, "size": 3.5, "note": "12"},
    {"zip": "20", "open": False, "size": 1.0, "note": "7"},
]


@pytest.mark.parametrize("form", [list, pd.DataFrame])
def test_nothing_is_guessed_for_a_python_model_that_hashes(shell, form):
    model = AveragedPerceptron(features=Features(text=["note"], hash_bits=12))
    model.fit(form(SHOPS), ["p", "q"]).save("m")
    expected = pytest.approx(model.decision_function(SHOPS))
    rows = [shop | {"id": 5, "sold": label} for shop, label in zip(SHOPS, "pq", strict=True)]
    pd.DataFrame(rows).to_csv("a.csv", index=False)
    assert "cannot say what column 'zip' holds" in shell.error("predict a.csv --model m")

    options = "--model m --category zip --boolean open --number size --ignore id --label sold"
    assert printed_scores(shell(f"predict a.csv {options} --scores")) == expected
    assert shell.json(f"evaluate a.csv {options}")["accuracy"] == 1
    assert "not read 'zip' as text" in shell.error("predict a.csv --model m --text zip")
    assert printed_scores(shell("predict --model m --scores", as_json_lines(SHOPS))) == expected


def test_a_python_model_that_hashes_gets_keys_that_come_late(shell, monkeypatch):
    monkeypatch.setattr("winnowkit.io.tables.json_lines._CHARACTERS_PER_BLOCK", 1)
    records = [{"a": 1}, {"b": "7"}, {"b": 7}]
    model = AveragedPerceptron(features=Features(hash_bits=12)).fit(records, ["p", "q", "p"])
    model.save("m")
    output = shell("predict --model m --scores", as_json_lines(records))
    assert printed_scores(output) == pytest.approx(model.decision_function(records))


def test_a_python_model_that_hashes_a_frame_and_then_records(shell):
    model = AveragedPerceptron(features=Features(hash_bits=12))
    model.fit(pd.DataFrame({"a": [1, -1]}), ["p", "q"]).partial_fit([{"b": 1}] * 2, ["q"] * 2)
    model.save("m")
    records = [{"a": 1}, {"a": 1, "b": 3}]
    output = shell("predict --model m --scores", as_json_lines(records))
    assert printed_scores(output) == pytest.approx(model.decision_function(records))


def test_a_python_model_that_hashes_keeps_the_keys_that_resuming_did_not_show(shell):
    records = [{"a": 1}, {"b": "7"}, {"c": 7}]
    AveragedPerceptron(features=Features(hash_bits=12)).fit(records, ["p", "q", "p"]).save("m")
    shell.write("more.jsonl", as_json_lines([{"a": 2, "label": "p"}, {"a": -1, "label": "q"}]))
    shell("train more.jsonl --model m --resume")
    output = shell("predict --model m --scores", as_json_lines(records))
    assert printed_scores(output) == pytest.approx(winnowkit.load("m").decision_function(records))


@pytest.mark.parametrize("hash_bits", [None, 12])
def test_a_python_models_feature_is_not_taken_for_the_label(shell, hash_bits):
    points = [{"x": 1, "y": 2}, {"x": 1, "y": -2}]
    model = AveragedPerceptron(features=Features(hash_bits=hash_bits)).fit(points, ["p", "q"])
    model.save("m")
    shell.write("a.csv", as_csv(points))
    command = "predict a.csv --model m --scores"
    if hash_bits:
        assert "'y' may be the label" in shell.error(f"{command} --number x")
        command += " --number x --number y"
    assert printed_scores(shell(command)) == pytest.approx(model.decision_function(points))


def test_predicting_cannot_contradict_the_model(shell):
    shell.write("a.csv", as_csv(customers()))
    shell("train a.csv --model m")
    assert "trained as number, not category" in shell.error(
        "predict a.csv --model m --category age"
    )


def test_compress(shell):
    shell.write("a.csv", as_table(*blobs()))
    shell("train a.csv --model large --learner SVC")
    assert " to 4; " in shell("compress large --budget 4 --output small")
    assert shell.json("inspect small")["support_vectors"] == 4
    assert shell.json("evaluate a.csv --model small")["accuracy"] > 0.95
    shell("train a.csv --model linear")
    assert "no vectors" in shell.error("compress linear --budget 4 --output small")


def test_a_failed_run_changes_no_file(shell):
    shell.write("good.csv", as_csv(customers()))
    shell.write("bad.csv", as_csv(customers()) + "old,1,Oslo,hello,no\n")
    shell("train good.csv --model m")
    shell("predict good.csv --model m --output out")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    plot = "--plot curve.png" if find_spec("matplotlib") else ""
    assert "bad.csv" in shell.error(f"train good.csv bad.csv --model m --resume {plot}")
    shell.error("predict bad.csv --model m --output out")
    assert "also an input" in shell.error("train good.csv --model good.csv")
    assert "cannot be written" in shell.error("train good.csv --model absent/m")
    assert shell.error("train absent.csv --model m").startswith("absent.csv: No such file")
    assert "not a winnowkit model" in shell.error("predict good.csv --model good.csv")
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_failed_run_stops_its_reader(shell):
    shell.write("a", "1 1:1\n" * 100_000)
    before = threading.active_count()
    assert "line 1: label 1" in shell.error(f"train a --model m --set classes=5,6 {STREAM}")
    assert threading.active_count() == before


def test_a_models_refusal_names_the_line(shell):
    shell.write("a", "# comment\n1 1:1\n0 1:-1\n1 1:1e308\n0 1:1e308\n")
    options = "--learner Perceptron --set standardize=false"
    assert shell.error(f"train a --model m {options} {STREAM}").startswith("a, line 4: ")


def test_labels_cannot_become_formulas_or_escapes(shell):
    labels = ["=1+1", "@x", "-1", "a;=b", "\x1b[2Jx\n"]
    shell.write("a", as_json_lines([{f"\x1b{n}": 1, "y": y} for n, y in enumerate(labels)] * 9))
    shell("train a --model m")
    assert "\x1b" not in shell.stderr + shell("inspect m") + shell("evaluate a --model m")
    output = shell("predict a --model m").splitlines()
    assert output[:5] == ["'=1+1", "'@x", "-1", '"a;=b"', r"\x1b[2Jx\n"]


def test_a_terminal_gets_a_progress_bar(shell, monkeypatch):
    shell.write("a", as_svmlight(*blobs()))
    shell("train a --model m")
    assert "\r" not in shell.stderr
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    shell("train a --model m")
    assert "] 100% pass " in shell.stderr


def test_a_pipe_is_answered_line_by_line(shell):
    shell.write("a.csv", as_csv(customers()))
    shell("train a.csv --model m")
    header, *rows = as_csv(without(customers(4), "label")).encode().splitlines(keepends=True)
    command = [sys.executable, "-m", "winnowkit", "predict", "--model", "m"]
    environment = os.environ | {"PYTHONPATH": str(Path(winnowkit.__file__).parents[1])}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(command, env=environment, **pipes) as process:
        process.stdin.write(header)
        for row, label in zip(rows, [b"no\n", b"yes\n"] * 2, strict=True):
            process.stdin.write(row)
            assert process.stdout.readline() == label
    assert process.returncode == 0


def test_each_command_draws(shell):
    pytest.importorskip("matplotlib")
    shell.write("a.csv", as_table(*blobs(60)))
    shell("train a.csv --model m --plot curve.svg")
    shell("predict a.csv --model m --plot boundary.svg")
    shell("evaluate a.csv --model m --plot confusion.svg")
    shell("inspect m --plot weights.svg")
    words = {
        "curve": "examples seen",
        "boundary": "x1",
        "confusion": "actual",
        "weights": "favours",
    }
    for name, word in words.items():
        assert word in Path(f"{name}.svg").read_text()
    assert "must end in" in shell.error("inspect m --plot weights.txt")
