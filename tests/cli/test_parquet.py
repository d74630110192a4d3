"""Parquet as pandas and Arrow write it."""

import gzip
import json
import os
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import winnowkit
from winnowkit.io.tables import parquet

pytest.importorskip("duckdb")
pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")

FRAME = pd.DataFrame({"age": np.arange(20.0), "kind": ["no"] * 10 + ["yes"] * 10})
SHUFFLED = FRAME.sample(frac=1, random_state=0)


def features(path="m"):
    return winnowkit.load(path).feature_names_in_.tolist()


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        SHUFFLED,
        SHUFFLED.rename_axis("customer"),
        SHUFFLED.set_index([SHUFFLED.index, SHUFFLED.index.rename("shop")]),
    ],
)
def test_an_index_is_neither_a_feature_nor_the_label(shell, frame):
    frame.to_parquet("a.parquet")
    shell("train a.parquet --model m")
    assert shell.json("inspect m")["columns"] == {"age": "number", "kind": "category"}


def test_an_index_that_has_lost_its_metadata(shell):
    pq.write_table(pa.table(SHUFFLED).replace_schema_metadata({"pandas": "[1"}), "a.parquet")
    shell("train a.parquet --model m")
    assert features() == ["age"]


def test_an_index_counts_if_an_option_names_it(shell):
    SHUFFLED.set_index("kind").to_parquet("a.parquet")
    shell("train a.parquet --model m --label kind")
    assert shell.json("evaluate a.parquet --model m")["classes"] == ["no", "yes"]


@pytest.mark.parametrize(("door", "name"), [("python", "visit"), ("command", "__index_level_0__")])
def test_an_index_counts_if_the_model_learned_from_it(shell, door, name):
    SHUFFLED.rename_axis(name).to_parquet("a.parquet")
    X = SHUFFLED[["age"]].assign(**{name: SHUFFLED.index})
    if door == "python":
        winnowkit.AveragedPerceptron().fit(X, SHUFFLED["kind"]).save("m")
    else:
        shell(f"train a.parquet --model m --label kind --number {name}")
    assert features() == list(X)
    output = shell("predict a.parquet --model m --scores --json").splitlines()
    expected = winnowkit.load("m").decision_function(X)
    assert [json.loads(line)["score"] for line in output] == pytest.approx(expected)


def test_times_are_in_utc_whatever_the_zone_and_locale(shell):
    when = pd.Timestamp("2024-01-01 09:00", tz="UTC").tz_convert("America/Lima")
    FRAME.assign(when=when).to_parquet("a.parquet")
    command = "-m winnowkit train a.parquet --model m --label kind --quiet"
    settings = {"TZ": "Asia/Tokyo", "LC_ALL": "th_TH.UTF-8"}
    settings["PYTHONPATH"] = str(Path(winnowkit.__file__).parents[1])
    subprocess.run([sys.executable, *command.split()], env=os.environ | settings, check=True)
    assert features() == [
        "age",
        "when.timestamp",
        "when.hour=09",
        "when.weekday=Mon",
        "when.month=Jan",
    ]


@pytest.mark.parametrize("precision", [None, 20, 39, 50, 76])
def test_half_floats_and_wide_decimals(tmp_path, precision):
    column = pa.array(np.array([1234, -7.25], np.float16))
    if precision:
        column = pa.array([Decimal(1234), Decimal("-7.25")], pa.decimal256(precision, 2))
    pq.write_table(pa.table({"x": column}), tmp_path / "a.parquet")
    [block] = parquet.read_parquet(str(tmp_path / "a.parquet"))
    assert block.columns == {"x": (1234, -7.25)}


def test_a_pipe_or_a_compressed_file_is_refused_with_a_remedy(shell):
    FRAME.to_parquet("a.parquet.gz", compression="gzip")
    shell("train a.parquet.gz --model m")
    assert features() == ["age"]
    content = Path("a.parquet.gz").read_bytes()
    for command in ("predict", "train -", "evaluate - --format parquet"):
        assert "cannot be piped in" in shell.error(f"{command} --model m", content)
    for name in ("b.parquet.gz", "b.gz"):
        shell.write(name, gzip.compress(content))
        assert "decompress it first" in shell.error(f"train {name} --model m")


@pytest.mark.parametrize("cell", ["x" * 1001, ["x"] * 1000, b"x" * 1001])
def test_a_long_row_is_refused(shell, monkeypatch, cell):
    monkeypatch.setattr(parquet, "MOST_CHARACTERS", 1000)
    pq.write_table(pa.table({"x": [cell, None], "y": [0, 1]}), "a.parquet")
    assert "longer than 1,000 characters" in shell.error("train a.parquet --model m")


def test_long_rows_come_in_small_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "CHARACTERS_PER_BLOCK", 1000)
    pq.write_table(pa.table({"x": ["x" * 100] * 150}), tmp_path / "a.parquet")
    blocks = parquet.read_parquet(str(tmp_path / "a.parquet"))
    assert [block.lines for block in blocks] == [range(1, 65), range(65, 129), range(129, 151)]
