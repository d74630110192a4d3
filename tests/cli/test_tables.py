"""Tables as people save them."""

import csv
import gzip
import re
from pathlib import Path

import pytest

import winnowkit
from benchmarks.data import MISSING_DATA, data_directory
from tests.cli.samples import as_csv, as_json_lines, customers, without
from winnowkit.io import files
from winnowkit.io.tables import delimited, parquet

RECORDS = customers()
CLEAN = as_csv(RECORDS)


def with_income(spell):
    return [record | {"income": spell(record["income"])} for record in RECORDS]


def with_cell(name, value, row=3):
    return [record | {name: value} if n == row else record for n, record in enumerate(RECORDS)]


def german(number):
    return f"{number:,}".translate({ord(","): ".", ord("."): ","})


SAME = {
    "bom.csv": f"\ufeff{CLEAN}",
    "crlf.csv": CLEAN.replace("\n", "\r\n"),
    "cr.csv": CLEAN.replace("\n", "\r"),
    "unfinished.csv": CLEAN.rstrip(),
    "semicolons.csv": as_csv(RECORDS, delimiter=";"),
    "tabs.txt": as_csv(RECORDS, delimiter="\t"),
    "quoted.tsv": as_csv(RECORDS, delimiter="\t", quoting=csv.QUOTE_ALL),
    "decimal-commas.csv": as_csv(with_income(lambda x: str(x).replace(".", ",")), delimiter=";"),
    "german.csv": as_csv(with_income(german)),
    "thousands.csv": as_csv(with_income("{:,}".format)),
    "spaces.csv": as_csv(RECORDS, delimiter=";").replace(";", "; "),
    "trailing.csv": CLEAN.replace("\n", ",\n"),
    "trailing-below.csv": CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1),
    "empty-lines.csv": "\n,,,,\n" * 150 + CLEAN.replace("\n", "\n\n  \n,\n"),
    "title.csv": f"Customers, 2024\n\n{CLEAN}",
    "padded-title.csv": f"Customers,,,,\n{CLEAN}",
    "capitals.csv": CLEAN.replace("age,income,city,note,label", "AGE,Income,City,NOTE,Label"),
    "reordered.csv": as_csv([dict(reversed(record.items())) for record in RECORDS]),
    "indexed.csv": as_csv([{"": n} | record for n, record in enumerate(RECORDS)]),
    "joined.csv": as_csv(RECORDS[:20]) + as_csv(RECORDS[20:]),
    "joined-bom.csv": "".join(
        f"\ufeff{as_csv(part, quoting=csv.QUOTE_ALL)}" for part in (RECORDS[:20], RECORDS[20:])
    ),
    "joined-trailing.csv": (as_csv(RECORDS[:20]) + as_csv(RECORDS[20:])).replace("\n", " ,\n"),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "spellings.csv": CLEAN.replace("Oslo", "OSLO", 5).replace("ü", "u\u0308", 5),
    "bars.csv": as_csv(RECORDS, delimiter="|"),
    "records.jsonl": as_json_lines(RECORDS),
    "records": as_json_lines(RECORDS),
}


@pytest.fixture
def expected(shell):
    shell.write("clean.csv", CLEAN)
    shell("train clean.csv --model clean")
    assert shell.stderr.startswith("label: label\nnumber: age, income\ncategory: city\ntext: note")
    return shell("predict clean.csv --model clean --scores")


def assert_reads_as_clean(shell, expected, file):
    shell(f"train {file} --model other")
    other, clean = (shell(f"inspect {name} --top 99 --json") for name in ("other", "clean"))
    assert other.lower().partition("top_weights")[2] == clean.lower().partition("top_weights")[2]
    assert shell(f"predict {file} --model clean --scores") == expected


@pytest.mark.parametrize("name", SAME)
def test_the_same_model_and_predictions(shell, expected, name):
    shell.write(name, SAME[name])
    assert_reads_as_clean(shell, expected, name)


def test_however_the_file_is_cut(shell, expected, monkeypatch):
    monkeypatch.setattr(files, "BYTES_PER_READ", 5)
    monkeypatch.setattr(delimited, "CHARACTERS_PER_BLOCK", 1000)
    shell.write("crlf.csv", SAME["crlf.csv"])
    assert_reads_as_clean(shell, expected, "crlf.csv")


def test_parquet(shell, expected):
    duckdb = pytest.importorskip("duckdb")
    with duckdb.connect(config=parquet.SETTINGS) as connection:
        table = connection.read_csv("clean.csv", dtype={"label": "text", "income": "decimal(8,2)"})
        table.write_parquet("written")
    Path("written").rename("a[1].parquet")
    assert_reads_as_clean(shell, expected, "a[1].parquet")
    shell.write("cut.parquet", Path("a[1].parquet").read_bytes()[:-20])
    assert shell.error("train cut.parquet --model m").startswith("cut.parquet: ")


def test_duckdb_may_not_fetch_extensions():
    duckdb = pytest.importorskip("duckdb")
    with duckdb.connect(config=parquet.SETTINGS) as connection:
        query = "select value from duckdb_settings() where name like 'auto%known_extensions'"
        assert connection.sql(query).fetchall() == [("false",), ("false",)]


def test_training_and_evaluating_skip_empty_rows(shell, expected):
    shell.write("a.csv", CLEAN.replace("\n", "\n,,,,\n"))
    shell("train a.csv --model m")
    assert shell("predict clean.csv --model m --scores") == expected
    assert shell.json("evaluate a.csv --model m")["rows"] == len(RECORDS)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_named(shell, expected, encoding):
    shell.write("a.csv", CLEAN.encode(encoding))
    line = 1 if encoding == "utf-16" else 1 + re.split("[üé]", CLEAN)[0].count("\n")
    assert re.match(f"a.csv, line {line}: .*--encoding", shell.error("train a.csv --model m"))
    assert_reads_as_clean(shell, expected, f"a.csv --encoding {encoding}")


@pytest.mark.parametrize("cell", ["", "NA", "n/a", " NaN "])
def test_missing_numbers(shell, expected, cell):
    shell.write("a.csv", as_csv(with_cell("income", cell, row=0)))
    score = shell("predict a.csv --model clean --scores").split()[0].split(",")[1]
    [record] = without(with_cell("income", None, row=0)[:1], "label")
    assert float(score) == winnowkit.load("clean").decision_one(record)
    shell("train a.csv --model m")
    assert shell.json("inspect m")["columns"]["income"] == "number"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (as_csv(with_cell("income", "lots")), "line 5: column 'income': 'lots' is not a finite"),
        (as_csv(with_cell("income", "1e999")), "line 5: column 'income': '1e999' is not a finite"),
        (as_csv(with_cell("income", "12,5")), "line 5: .*'12,5' has the wrong decimal mark"),
        (as_csv(with_income("${}".format)), "line 2: column 'income': .* is not a finite"),
        (as_csv(with_cell("label", "")), "line 5: column 'label': the label is missing"),
        ('a,b,y\n1,"two\nlines",p\nx,c,q\n3,c,q\n4,c,p\n', "line 4: column 'a': 'x'"),
        (CLEAN + "1,2\n", "line 62: the table has 5 columns, but this row has 2"),
        (CLEAN + "1,2,a,b,no,7\n", "line 62: the table has 5 columns, but this row has 6"),
        (CLEAN + '1,2,a,"b,no\n1,2,a,b,no\n', "line 62: a quote is misplaced or never closed"),
        ("a,A,y\n1,2,p\n", "line 1: more than one column is named 'A'"),
        ("a;y\n1,234;p\n5,678;q\n", "line 2: column 'a': '1,234' is ambiguous: give --decimal"),
        ("a;y\n1.234;p\n5.678;q\n", "line 2: column 'a': '1.234' is ambiguous"),
        ("a,2020,y\n1,2,p\n3,4,q\n", "line 1: this may be a header or data"),
        ("Title\nx,p\nx,q\ny,p\n", "line 1: this may be a title or data"),
        ("a,b\n0.1,0.2\n0.3,0.4\n", ": say which column is the label"),
        ("a,y\n", ": there are no data rows"),
        ("", ": there are no data rows"),
        ('{"a": 1, "y": 0}\n\n{"a": 1, "y"\n', "line 3: expected a JSON object"),
        ('{"a": 1, "y": 0}\n{"a": 2}\n', "line 2: there is no label 'y'"),
        ('{"y": 0}\n{"a": 1, "y": 0}\n{"a": "x", "y": 1}\n', "line 3: column 'a': 'x' is not"),
        ('{"a": [1, "b"], "y": 0}\n', "line 1: feature 'a' is a list of mixed types"),
        ('{"a": 1, "y": "p"}\n{"a": 1, "y": ["p"]}\n', "line 1: .* is not a list of labels"),
        ("a|b,x\nc|d,y\n" * 3, ": both '\\|' and ',' split every line: give --separator"),
        ("a b y\n1 2 p\n", ": .*give --separator, such as 'space'"),
        ("a,y\n01/02/2024,p\n", "line 2: .* is ambiguous: give --date-order dmy or mdy"),
        ("a,y\n13/02/2024,p\n02/13/2024,q\n", "line 3: .* is not a date in the order dmy"),
        ("% iris\n\n@RELATION iris\n", ": the ARFF format is not read"),
        ("__label__a some words\n", ": the fastText format is not read"),
        ("1 |f a:1 b\n", ": the Vowpal Wabbit format is not read"),
        ("-1 2 'tag|f a b\n", ": the Vowpal Wabbit format is not read"),
        ("PK\x03\x04", ": this is a workbook"),
    ],
    ids=lambda value: value[-25:],
)
def test_faults_name_the_file_line_and_cause(shell, content, message):
    shell.write("data", content)
    assert re.match(f"data(, )?{message}", shell.error("train data --model m"))


@pytest.mark.parametrize("write", [as_csv, as_json_lines])
@pytest.mark.parametrize(
    "spell", [lambda n: "unknown" if n % 3 else n + 0.5, "{}.5 kg".format], ids=["unknown", "unit"]
)
def test_numbers_that_are_mostly_words_do_not_become_categories(shell, write, spell):
    shell.write("data", write([{"mass": spell(n), "y": n % 2} for n in range(90)]))
    assert re.match(r"data, line \d: column 'mass': ", shell.error("train data --model m"))
    shell("train data --model m --category mass")


@pytest.mark.parametrize("spell", [lambda n: f"{n % 5} rooms", lambda n: f"{n}{'ABC'[n % 3]}"])
def test_categories_may_begin_with_a_number(shell, spell):
    shell.write("a.csv", as_csv([{"kind": spell(n), "y": n % 2} for n in range(90)]))
    shell("train a.csv --model m")
    assert "category: kind" in shell.stderr


def test_options_settle_doubts(shell):
    shell.write("a.csv", "a;2020;y\n1,234;1;p\n5,678;2;q\n")
    shell("train a.csv --model m --header --decimal comma --category 2020")
    model = winnowkit.load("m")
    assert set(model.feature_names_in_) == {"a", "2020=1", "2020=2"}
    score = shell("predict a.csv --model m --decimal comma --scores").split(",")[-1]
    assert float(score) == model.decision_one({"a": 5.678, "2020": "2"})


@pytest.mark.parametrize("write", [as_csv, as_json_lines])
def test_a_missing_column(shell, expected, write):
    shell.write("data", write(without(RECORDS, "city")))
    assert "there is no column 'city'" in shell.error("predict data --model clean")


def test_no_header_and_no_label(shell, expected):
    for records in (RECORDS, without(RECORDS, "label")):
        shell.write("a.csv", as_csv(records, header=False))
        assert shell("predict a.csv --model clean --scores") == expected


def test_a_column_that_starts_empty(shell, monkeypatch):
    monkeypatch.setattr(delimited, "CHARACTERS_PER_BLOCK", 100)
    shell.write("a.csv", "a,b,y\n" + "1,,p\n2,,q\n" * 30 + "1,5,p\n2,7,q\n" * 30)
    shell("train a.csv --model m")
    assert shell.json("inspect m")["columns"] == {"a": "number", "b": "number", "y": "category"}


def test_two_spellings_of_a_value_draw_a_warning(shell, expected):
    shell.write("a.csv", as_csv(with_cell("city", "OSLO", row=0)))
    shell("train clean.csv --model m --set fold_categories=false")
    shell("predict a.csv --model m")
    assert "a.csv, line 2: column 'city': 'OSLO' and 'Oslo' count as different" in shell.stderr


def test_stray_quotes_in_tabs(shell):
    shell.write("a.tsv", 'ham\t"Hi there you\nspam\tsay "win" to win\nham\tsee you soon"\n' * 2)
    shell("train a.tsv --model m --text 2")
    assert shell("predict a.tsv --model m").split() == ["ham", "spam", "ham"] * 2


@pytest.mark.skipif(data_directory() is None, reason=MISSING_DATA)
def test_sms_spam_with_no_options(shell):
    shell.write("sms.tsv", (data_directory() / "sms-spam/SMSSpamCollection.tsv").read_bytes())
    shell("train sms.tsv --model m")
    report = shell.json("evaluate sms.tsv --model m")
    assert (report["rows"], report["classes"]) == (5574, ["ham", "spam"])
    assert shell("predict --model m", "WIN a free prize, call now\nsee you, mum\n") == "spam\nham\n"
