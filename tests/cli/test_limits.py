"""Every input has a limit, and what is below it costs no more than its size."""

import csv
import io
import re

import pytest

import winnowkit
from winnowkit._workflows import metrics, models
from winnowkit.io import files
from winnowkit.io.tables import block, delimited, dialect, json_lines, lines, spellings
from winnowkit.io.tables.header import Expected


@pytest.fixture
def short_rows(monkeypatch):
    monkeypatch.setattr(files, "BYTES_PER_READ", 100)
    for module in (lines, delimited, dialect):
        monkeypatch.setattr(module, "MOST_CHARACTERS", 1000)


@pytest.mark.parametrize("ending", ["x" * 3000, '"' + "x\n" * 3000, '"' + 'x\n","' * 3000])
def test_a_long_line_field_or_row_is_refused(shell, short_rows, ending):
    shell.write("a.csv", "a,y\n" + "1,p\n" * 5 + f"2,{ending}")
    assert re.match(r"a.csv, line 7: .*longer than 1,000", shell.error("train a.csv --model m"))


def test_the_limit_is_for_each_row(shell, short_rows):
    shell.write("a.csv", "a,y\n" + ('"' + "x\n" * 498 + '",p\n') * 5)
    shell("train a.csv --model m --text a --label y")
    assert "5 rows" in shell.stderr


def test_the_programs_own_field_limit_is_neither_used_nor_changed():
    limit = csv.field_size_limit(10)
    try:
        text = lines.Lines("f", [b'a,b\n"%s\n",1\n' % (b"x" * 200_000)], "utf-8")
        [rows] = delimited.Delimited(text, Expected(["a"]))
        assert (len(rows.columns["a"][0]), csv.field_size_limit()) == (200_001, 10)
    finally:
        csv.field_size_limit(limit)


def test_trying_a_dialect_reads_each_line_once():
    class Counted(str):
        n_reads = 0

        def __len__(self):
            Counted.n_reads += 1
            return super().__len__()

    sample = [*map(Counted, io.StringIO('a","b\n' * 50 + '"x\n' + "1,2\n"))]
    dialect.choose_dialect("a", sample, ",", None)
    assert Counted.n_reads == len(sample)


def test_endless_empty_lines_above_a_table_are_refused(shell):
    shell.write("a.csv", "\n" * 20_000 + "a,y\n1,p\n")
    assert "first lines are all empty" in shell.error("train a.csv --model m")


@pytest.mark.parametrize(
    "text", ["a,b,c,y\n1,2,3,p\n", "".join(f'{{"{key}": 1, "y": 0}}\n' for key in "abc")]
)
def test_too_many_columns_or_keys(shell, monkeypatch, text):
    monkeypatch.setattr(json_lines, "_CHARACTERS_PER_BLOCK", 1)
    monkeypatch.setattr(block, "MOST_COLUMNS", 3)
    shell.write("a", text)
    assert "more than 3 columns" in shell.error("train a --model m")


@pytest.mark.parametrize("depth", [99, 100, 980, 100_000])
def test_deep_json(shell, depth):
    shell.write("a", f'{{"a": 1, "b": {"[" * depth}{"]" * depth}, "c": {{}}, "y": 0}}\n')
    command = "train a --model m --ignore b --ignore c"
    if depth < json_lines.MOST_DEPTH:
        shell(command)
        assert winnowkit.load("m").feature_names_in_.tolist() == ["a"]
    else:
        assert shell.error(command).startswith("a, line 1: ")


def test_long_categories_are_not_normalised(shell, monkeypatch):
    seen = []
    monkeypatch.setattr(spellings, "_essence", lambda text: seen.append(text) or text)
    shell.write("a.csv", "a,y\nb" + "\u0301\u0316" * 500 + ",0\nc,1\n")
    shell("train a.csv --model m --category a --set fold_categories=false")
    shell("predict a.csv --model m")
    assert set(seen) == {"c", "0", "1"}


@pytest.mark.parametrize("cell", ['"{}"', '["{}"]'])
@pytest.mark.parametrize("command", ["evaluate", "train --resume"])
def test_a_long_label_is_refused(shell, cell, command):
    rows = [f'{{"a": 1, "y": {cell.format(label)}}}\n' for label in ("p", "q", "x" * 10_001)]
    shell.write("a", "".join(rows[:2]))
    shell.write("b", "".join(rows))
    shell("train a --model m")
    assert re.match("b, line 3: .*max_label_length", shell.error(f"{command} b --model m"))


@pytest.fixture
def five_classes(shell):
    shell.write("a.svm", "".join(f"{n} {n}:1\n" for n in range(5)) * 4 + "1 2:1\n")
    shell("train a.svm --model m")


def test_very_many_classes_have_no_confusion_matrix(shell, five_classes, monkeypatch):
    expected = shell.json("evaluate a.svm --model m") | {"confusion_matrix": None}
    monkeypatch.setattr(metrics, "MOST_CLASSES_IN_MATRIX", 4)
    assert shell.json("evaluate a.svm --model m") == expected
    assert "too wide to print" in shell("evaluate a.svm --model m")


def test_many_scores_are_computed_a_few_rows_at_a_time(shell, five_classes, monkeypatch):
    expected, sizes, predictions = (
        shell("predict a.svm --model m --scores"),
        [],
        models.predictions,
    )
    monkeypatch.setattr(models, "_MOST_OUTPUT", 100)
    monkeypatch.setattr(
        models, "predictions", lambda model, X: sizes.append(X.shape[0]) or predictions(model, X)
    )
    assert shell("predict a.svm --model m --scores") == expected
    assert sizes == [9, 9, 3]
