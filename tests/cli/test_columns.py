"""What the command line takes each column to be, and how it reads dates, codes and events."""

import datetime as dt
import json
import shlex
from pathlib import Path

import pandas as pd
import pytest

import winnowkit
from tests.cli.samples import as_csv, as_json_lines, customers, without
from tests.input.test_events import CLICKS, events
from tests.input.test_inference import COLUMNS
from tests.support import as_version_1
from winnowkit import AdaptivePerceptron, Features
from winnowkit.io.tables import delimited

DAYS = [dt.date(2023, 1, 1) + dt.timedelta(n * 37 % 700) for n in range(80)]


def columns(shell):
    return shell.json("inspect m")["columns"]


def printed_scores(shell, arguments, stdin=""):
    lines = shell(f"predict {arguments} --model m --scores --json", stdin).splitlines()
    return [json.loads(line)["score"] for line in lines]


def signups(spelling):
    rows = [{"day": day.strftime(spelling), "label": day.year} for day in DAYS]
    return as_csv(rows)


@pytest.mark.parametrize(("name", "cells", "role"), COLUMNS, ids=range(len(COLUMNS)))
def test_it_decides_as_python_does(shell, name, cells, role):
    cells = [cell.isoformat() if isinstance(cell, dt.date) else cell for cell in cells]
    cells = [cell.total_seconds() + 0.5 if name == "wait" else cell for cell in cells]
    records = [{name: cell, "x": n % 2} for n, cell in enumerate(cells)]
    shell.write("a.jsonl", as_json_lines([x | {"label": x["x"]} for x in records]))
    shell("train a.jsonl --model m --passes 1")
    model = winnowkit.load("m")
    assert model.features == Features.infer(records)
    assert printed_scores(shell, "a.jsonl") == pytest.approx(model.decision_function(records))


@pytest.mark.parametrize(
    "spelling",
    [
        "%d.%m.%Y",
        "%m/%d/%Y",
        "%d/%m/%y",
        "%d-%b-%y",
        "%A, %B %d, %Y",
        "%Y/%m/%d",
        "%Y-%m-%dT00:00Z",
    ],
)
def test_dates_in_any_spelling_give_the_same_model(shell, spelling):
    shell.write("iso.csv", signups("%Y-%m-%d"))
    shell.write("a.csv", signups(spelling))
    shell("train iso.csv --model m")
    expected = printed_scores(shell, "iso.csv")
    assert printed_scores(shell, "a.csv") == expected
    shell("train a.csv --model m")
    assert "date: day" in shell.stderr
    assert printed_scores(shell, "iso.csv") == expected
    assert winnowkit.load("m").decision_one({"day": DAYS[1].strftime(spelling)}) == expected[1]


def test_an_ambiguous_date_is_read_as_in_training(shell):
    shell.write("a.csv", signups("%d/%m/%Y"))
    shell("train a.csv --model m")
    assert "date order: dmy" in shell.stderr
    iso = printed_scores(shell, "", "day\n2024-02-01\n2024-01-02\n")
    assert printed_scores(shell, "", "day\n01/02/2024\n") == iso[:1]
    assert printed_scores(shell, "--date-order mdy", "day\n01/02/2024\n") == iso[1:]


@pytest.mark.parametrize("options", ["", "--passes 1 --no-shuffle"])
def test_columns_that_start_empty_are_decided_later(shell, monkeypatch, options):
    monkeypatch.setattr(delimited, "CHARACTERS_PER_BLOCK", 1000)
    monkeypatch.setattr(winnowkit._workflows.training, "_STREAM_SURVEY_BYTES", 1)
    late = [f"1,order {n} was bad,{day:%d %b %Y},{n % 2}\n" for n, day in enumerate(DAYS)]
    shell.write("a.csv", "a,note,day,y\n" + "1,,,0\n2,,,1\n" * 2000 + "".join(late))
    shell(f"train a.csv --model m {options}")
    assert {"note=bad", "day.month=Jan", "note=(missing)"} < {
        *winnowkit.load("m").feature_names_in_
    }


@pytest.mark.parametrize("door", ["command", "python", "version 1"])
def test_resume_takes_new_columns(shell, door):
    records, y = without(customers(), "label"), [x["label"] for x in customers()]
    shell.write("a.csv", as_csv(without(customers(), "note", "city")))
    if door == "command":
        shell("train a.csv --model m")
    else:
        model = AdaptivePerceptron(features=Features()).fit(without(records, "note", "city"), y)
        (as_version_1(model) if door == "version 1" else model).save("m")
    shell.write("b.csv", as_csv([x | {"zip": 1, "n": 2} for x in customers()]))
    shell("train b.csv --model m --resume --category n")
    names = {name.lower() for name in winnowkit.load("m").feature_names_in_}
    assert {"age", "city=oslo", "n=2"} < names
    assert ("note=call" in names) == ("zip=1" in names) == (door != "version 1")
    assert shell.json("evaluate b.csv --model m")["accuracy"] > 0.9


@pytest.mark.parametrize("door", ["command", "python", "hashed"])
@pytest.mark.parametrize("form", ["jsonl", "parquet"])
def test_nested_events(shell, door, form):
    rows, y = events(200)
    labelled = [x | {"y": label} for x, label in zip(rows, y.tolist(), strict=True)]
    if form == "parquet":
        pytest.importorskip("duckdb")
        pd.DataFrame(labelled).to_parquet("a.parquet")
    else:
        shell.write("a.jsonl", as_json_lines(labelled))
    if door == "command":
        shell(f"train a.{form} --model m --text note --set crosses=[('user.kind','tags')]")
    else:
        features = Features(**vars(CLICKS) | {"hash_bits": 18 if door == "hashed" else None})
        AdaptivePerceptron(features=features).fit(rows, y).save("m")
    model = winnowkit.load("m")
    assert model.score(rows, y) == 1
    assert printed_scores(shell, f"a.{form} --label y") == pytest.approx(
        model.decision_function(rows)
    )


def test_a_whole_object_can_be_ignored(shell):
    shell.write("a.jsonl", '{"a": 1, "u": {"b": 1}, "y": 0}\n{"a": 2, "u": {"c": 1}, "y": 1}\n')
    shell("train a.jsonl --model m --ignore u")
    shell("train - --model m --resume", '{"a": 1, "u": {"late": 1}, "y": 0}\n')
    assert winnowkit.load("m").feature_names_in_.tolist() == ["a"]


@pytest.mark.parametrize("labels", [("0111", "111"), ("+1", "-1"), ("1.0", "2.0"), ("1a", "1")])
def test_labels_come_back_as_written(shell, labels):
    shell.write("a.csv", "a,y\n" + f"p,{labels[0]}\nq,{labels[1]}\n" * 10)
    shell("train a.csv --model m")
    assert shell("predict --model m", "a\np\nq\n").split() == list(labels)
    assert shell.json("evaluate a.csv --model m")["accuracy"] == 1


def test_a_late_code_does_not_merge_with_a_number(shell, monkeypatch):
    monkeypatch.setattr(delimited, "CHARACTERS_PER_BLOCK", 100)
    shell.write("a.csv", "a,y\n" + "p,111\nq,2\n" * 50 + "r,0111\n")
    assert "line 102: column 'y': '0111' is a code" in shell.error("train a.csv --model m")
    shell("train a.csv --model m --category y")
    assert winnowkit.load("m").classes_.tolist() == ["0111", "111", "2"]


def test_a_placeholder_is_missing_and_is_remembered(shell):
    shell.write("a.csv", "a,b,y\n" + "-999,x,0\n-999.0,Unknown,0\n3,x,1\nunknown,z,0\n" * 5)
    assert "--missing=unknown" in shell.error("train a.csv --model m")
    shell("train a.csv --model m --missing=unknown --missing -999")
    expected = winnowkit.load("m").decision_one({"a": None, "b": None})
    assert printed_scores(shell, "", "a,b\n-999,unknown\n") == [expected]


def test_skipping_a_first_header(shell):
    shell.write("a.csv", ",X1,X2,Y\nID,limit,age,late\n" + "1,5,30,0\n2,7,40,1\n" * 5)
    remedy = shell.error("train a.csv --model m --label Y").rpartition("with ")[2]
    assert shlex.split(remedy) == ["--skip-rows", "1"]
    shell(f"train a.csv --model m {remedy}")
    assert list(columns(shell)) == ["ID", "limit", "age", "late"]
    assert "a.csv, line 3" in shell.error("train a.csv --model m --skip-rows 1 --date age")


def test_skipping_a_row_of_units(shell):
    shell.write("a.csv", "height,weight,label\ncm,kg,\n" + "170,60,p\n180,80,q\n" * 5)
    assert "--skip-rows 2-2" in shell.error("train a.csv --model m")
    shell("train a.csv --model m --skip-rows 2-2")
    assert shell("predict a.csv --model m --skip-rows 2-2").split() == ["p", "q"] * 5


def test_a_class_may_be_spelled_like_a_placeholder(shell):
    shell.write("a.csv", "a,y\n" + "-1,1\n5,-1\n" * 5)
    shell("train a.csv --model m --missing -1")
    assert shell.json("inspect m")["missing"] == ["-1"]
    assert shell("predict a.csv --model m").split() == ["1", "-1"] * 5


def test_dotted_names_and_dates_in_a_header_are_only_names(shell):
    shell.write("a.csv", "price,price.usd,2024-01-01,kind\n" + "1,2,3,p\n4,5,6,q\n" * 5)
    shell("train a.csv --model m --ignore price")
    assert winnowkit.load("m").feature_names_in_.tolist() == ["price.usd", "2024-01-01"]


def test_fields_inside_lists_and_parts_of_dates(shell):
    items = [{"shop_id": 3, "note": "Hi"}]
    shell.write("a.jsonl", as_json_lines([{"at": "2024-01-01", "items": items, "y": 0}]))
    shell("train a.jsonl --model m --text items.note --ignore at.hour")
    names = set(winnowkit.load("m").feature_names_in_)
    assert {"items.shop_id=3", "items.note=hi", "at.month=Jan"} < names - {"at.hour=00"} == names
    assert "'at.foo'" in shell.error("train a.jsonl --model m --set crosses=[('items','at.foo')]")


def test_a_bad_line_does_not_change_how_the_others_are_read(shell):
    shell.write("a.csv", "day,x,y\n" + "25/04/2024,1.5,p\n26/09/2024,2.5,q\n" * 5)
    shell("train a.csv --model m")
    good, command = "03/04/2024,2.5\n", "predict --model m --scores --keep-going"
    answers = shell(command, f'day,x\n04/25/2024,1\n25/04/2024,"1,5"\n{good}', by_line=True)
    assert answers.count("#ERROR") == 2
    assert answers.endswith(shell(command, f"day,x\n{good}"))


def test_a_model_from_no_header_reads_a_header_by_position(shell):
    shell.write("bare.csv", as_csv(customers(), header=False))
    shell.write("a.csv", as_csv(customers()))
    shell.write("new.csv", as_csv(without(customers(), "label")))
    shell("train bare.csv --model m")
    assert printed_scores(shell, "a.csv") == printed_scores(shell, "bare.csv")
    assert printed_scores(shell, "new.csv") == printed_scores(shell, "bare.csv")
    assert shell.json("evaluate a.csv --model m --label label")["rows"] == 60


def test_a_header_of_words_is_not_scored_as_a_row(shell):
    shell.write("a.csv", "red,p\nblue,q\n" * 10)
    shell("train a.csv --model m")
    text = "colour,kind\n" + Path("a.csv").read_text()
    shell.write("b.csv", text)
    assert "give --header" in shell.error("predict b.csv --model m")
    assert shell("predict b.csv --model m --header").split() == ["p", "q"] * 10


def test_spaces_as_the_separator(shell):
    shell.write("a.data", " 1.5   2 p\n12.5  30 q \n" * 5)
    shell("train a.data --model m --separator space")
    assert shell("predict a.data --model m").split() == ["p", "q"] * 5


def test_a_bar_inside_cells(shell):
    shell.write("a.csv", "1.5,Action|Drama,x\n2.5,Comedy|Drama,y\n" * 9)
    shell("train a.csv --model m")
    assert list(columns(shell).values()) == ["number", "category", "category"]


def test_values_in_columns_with_no_name_draw_a_warning(shell):
    shell.write(
        "a.csv",
        "v1,v2,,,\n" + "".join(f"ham,see you at {n},,,\n" for n in range(9)) + "spam,a, b, c,\n",
    )
    shell("train a.csv --model m")
    assert "line 11: the last columns have no names" in shell.stderr
    assert columns(shell) == {"v1": "category", "v2": "text"}


GOOD = {
    "csv": ["a,b\n", "1,p\n", "9,q\n"],
    "jsonl": ["", '{"a": 1, "b": "p"}\n', '{"a": 9, "b": "q"}\n'],
    "svmlight": ["", "0 1:1\n", "0 1:9\n"],
}


@pytest.mark.parametrize("by_line", [False, True])
@pytest.mark.parametrize(
    ("form", "bad"),
    [
        *(("csv", bad) for bad in (b"x,p", b"1", b'1,"p', b"1,\xff", b"1,\0", b"1e999,p")),
        *(("jsonl", bad) for bad in (b"{", b"[1]", b'{"a": "x"}', b'{"b": ["p", 1]}', b"\xff")),
        *(("svmlight", bad) for bad in (b"0 1:x", b"0 1:inf")),
    ],
)
def test_keep_going_answers_a_bad_line_with_an_error_row(shell, form, bad, by_line):
    rows = "0 1:1\n1 1:9\n" if form == "svmlight" else "1,p,0\n9,q,1\n"
    shell.write("data", ("" if form == "svmlight" else "a,b,y\n") + rows * 10)
    shell("train data --model m")
    header, first, second = (text.encode() for text in GOOD[form])
    text, line = header + first + bad + b"\n" + second + bad + b"\n", 2 + bool(header)
    answers = shell("predict --model m --keep-going", text, by_line=by_line).splitlines()
    assert [answer.partition(",")[0] for answer in answers] == ["0", "#ERROR", "1", "#ERROR"]
    assert f"line {line}: " in answers[1]
    answers = shell("predict --model m --keep-going --json", text).splitlines()
    assert json.loads(answers[3])["line"] == line + 2
    shell("predict --model m", text, status=1)
