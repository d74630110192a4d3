"""An option or a setting has its effect, or is refused."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import winnowkit
from tests.cli.samples import as_json_lines, as_svmlight, as_table, blobs
from winnowkit import AveragedPerceptron, Features

STREAM = "--passes 1 --no-shuffle"
X, y = blobs(40)


@pytest.fixture(autouse=True)
def files(shell):
    shell.write("a.csv", as_table(X, y))
    shell.write("a.svm", as_svmlight(X, y))
    shell.write("a.jsonl", as_json_lines([{"x0": 1, "x1": 2, "y": 0}, {"x0": 3, "x1": 1, "y": 1}]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("a.svm --separator ;", "--separator does not apply to svmlight"),
        ("a.svm --no-header", "--no-header does not apply to svmlight"),
        ("a.svm --decimal comma", "--decimal does not apply to svmlight"),
        ("a.svm --encoding utf-16", "--encoding does not apply to svmlight"),
        ("a.jsonl --header", "--header does not apply to jsonl"),
        ("a.csv a.jsonl --first-index 0", "--first-index does not apply to csv or jsonl"),
        ("a.csv --multi-label", "--multi-label needs svmlight, or lists"),
        ("a.svm --multi-label --learner NormaNoveltyDetector", "--multi-label does not apply"),
        ("a.csv --set ngrams=2", "ngrams has no effect"),
        ("a.svm --set ngrams=2", "ngrams has no effect"),
        ("a.csv --learner SVC --passes 3", "--passes does not apply"),
        ("a.csv --learner DualPerceptron --buffer 1", "--buffer does not apply"),
        ("a.csv --passes 3 --set max_iter=4", "disagree"),
        ("a.csv --no-shuffle --set shuffle=true", "disagree"),
        ("a.csv --set verbose=true", "verbose has no effect"),
        ("a.csv --learner SVC --set degree=2", "degree has no effect with kernel=rbf"),
        ("a.csv --learner Forgetron --set coef0=2", "coef0 has no effect"),
        ("a.csv --learner VotedPerceptron --set gamma=2", "gamma has no effect with kernel=linear"),
        ("a.csv --learner NormaRegressor --set epsilon=1", "epsilon has no effect"),
        ("a.csv --learner BalancedWinnow --set average=false --set halflife=9", "halflife has no"),
        ("a.csv --number x0 --ignore 1", "'x0' cannot be both number and ignored"),
    ],
)
def test_training_refuses_what_would_do_nothing(shell, options, message):
    assert message in shell.error(f"train {options} --model m")
    assert not Path("m").exists()


@pytest.mark.parametrize(
    "options",
    [
        "a.csv a.jsonl --separator ,",
        "a.jsonl a.csv --header",
        "a.csv --learner SVC --set kernel=poly --set degree=2 --set gamma=1 --set coef0=1",
        "a.jsonl --learner SVC --set C=inf",
        "a.csv --learner BudgetSVC --set gamma=1 --set halflife=50",
        "a.csv --learner DualPerceptron --passes 3 --set max_iter=3",
    ],
)
def test_training_takes_what_has_an_effect(shell, options):
    shell(f"train {options} --model m")
    assert shell.json("inspect m")["classes"] == [0, 1]


def test_other_commands_refuse_what_would_do_nothing(shell):
    shell("train a.svm --model m --learner BudgetSVC")
    assert "--top does not apply" in shell.error("inspect m --top 3")
    assert "--header does not apply" in shell.error("predict a.svm --model m --header")
    shell("train a.svm --model m")
    assert "one label for each row" in shell.error("train a.svm --model m --resume --multi-label")


def test_the_label_option_is_obeyed(shell):
    shell("train a.csv --model m")
    pd.read_csv("a.csv").assign(opposite=1 - y).to_csv("b.csv", index=False)
    right = shell.json("evaluate b.csv --model m --label 3")["accuracy"]
    assert right > 0.9
    for name in ("Opposite", "4"):
        report = shell.json(f"evaluate b.csv --model m --label {name}")
        assert report["accuracy"] == pytest.approx(1 - right)
    assert "there is no column 'typo'" in shell.error("evaluate b.csv --model m --label typo")
    assert "model's features" in shell.error("evaluate b.csv --model m --label x0")
    AveragedPerceptron().fit([{"x0": 1}, {"x1": 1}], [0, 1]).save("m")
    assert "model's features" in shell.error("predict b.csv --model m --label x0")


@pytest.mark.parametrize("way", ["", STREAM, "--learner SVC"])
def test_a_class_weight_must_name_a_label_of_the_whole_data(shell, way):
    shell.write("b.svm", "2 1:5 2:5\n")
    command = f"train --model m {way} --set class_weight={{2:10}} a.svm"
    assert "a weight for 2, which is not one of the labels [0, 1]" in shell.error(command)
    assert not Path("m").exists()
    for more, classes in [("b.svm", [0, 1, 2]), ("--set classes=0,1,2", [0, 1, 2])]:
        shell(f"{command} {more}")
        assert shell.json("inspect m")["classes"] == classes


def test_resuming_knows_the_earlier_labels_and_those_of_weight_zero(shell):
    shell.write("b.svm", "2 1:5 2:5\n3 1:1\n")
    shell("train a.svm b.svm --model m --set class_weight={2:0}")
    assert shell.json("inspect m")["classes"] == [0, 1, 3]
    shell("train a.svm --model m --resume")
    shell("train a.svm --model m --resume --set class_weight={2:0,3:5}")
    assert "for 4," in shell.error("train a.svm --model m --resume --set class_weight={4:5}")


@pytest.mark.parametrize(
    ("data", "given", "label"),
    [
        ("a.csv", '"1"', 1),
        ("a.svm", '"+1"', 1),
        ("a.csv --category y", "1", "1"),
        ("a.csv --boolean y", '"true"', True),
    ],
)
def test_settings_may_spell_a_label_as_a_number_or_a_string(shell, data, given, label):
    shell(f"train {data} --model m --set class_weight={{{given}:10}}")
    shell(f"train {data} --model exact --set class_weight={{{label!r}:10}}")
    shell(f"train {data} --model plain")
    model, exact, plain = map(winnowkit.load, ("m", "exact", "plain"))
    assert repr(model.class_weight) == repr({label: 10})
    assert_array_equal(model.coef_, exact.coef_)
    assert (model.coef_ != plain.coef_).any()


def test_classes_are_spelled_as_the_data_is(shell):
    shell('train a.csv --model m --set classes=["0","1","7"]')
    assert shell.json("inspect m")["classes"] == [0, 1, 7]


def test_several_labels_are_balanced_as_fit_balances_them(shell):
    shell.write("b.svm", "1,2 1:1\n1 1:1 2:1\n1 2:3\n 3:1\n")
    shell("train b.svm --model m --set class_weight=balanced")
    assert winnowkit.load("m").class_weight == {1: 1 / 3, 2: 3}


def test_several_labels_that_come_late_are_an_error_with_a_remedy(shell, monkeypatch):
    monkeypatch.setattr("winnowkit._workflows.reader._ROWS_PER_BATCH", 2)
    shell.write("b.svm", "1 1:1\n2 2:1\n1,2 1:1 2:1\n" * 20)
    assert "line 3: several labels need" in shell.error("train b.svm --model m")
    shell("train b.svm --model m --multi-label")
    assert shell("predict b.svm --model m") == '1\n2\n"1,2"\n' * 20


@pytest.mark.parametrize("features", [None, Features(open_width=True)])
@pytest.mark.parametrize("form", [np.asarray, lambda X: pd.DataFrame(X, columns=[*"abc"])])
def test_a_python_model_asks_for_the_first_index(shell, features, form):
    wider = form(np.c_[X, np.zeros(len(X))])  # so that either reading fits
    model = AveragedPerceptron(features=features).fit(wider, y)
    model.save("m")
    for command in ("predict a.svm", "evaluate a.svm", "train a.svm --resume"):
        assert "say which index is its first column" in shell.error(f"{command} --model m")
    expected = list(map(str, model.predict(wider)))
    assert shell("predict a.svm --model m --first-index 1").split() == expected
    from_zero = as_svmlight(X, y).replace(" 1:", " 0:").replace(" 2:", " 1:")
    assert shell("predict --model m", from_zero).split() == expected

    shell("train a.svm --model m --resume --first-index 1")
    assert shell.json("inspect m")["first_index"] == 1
    assert shell("predict a.svm --model m") == shell("predict --model m --first-index 0", from_zero)


@pytest.mark.parametrize("hash_bits", [None, 8])
def test_a_model_of_names_cannot_read_svmlight(shell, hash_bits):
    model = AveragedPerceptron(features=Features(hash_bits=hash_bits))
    model.fit([{"a": 1}, {"b": 1}], [0, 1]).save("m")
    assert "the model's features have names" in shell.error("predict a.svm --model m")
