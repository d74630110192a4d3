"""The command line's cells: a new process each time, which may use two cores."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.matrix.cells import Cell, Entry, is_chosen, race
from benchmarks.timing import Timer, process
from benchmarks.workloads import dense_problem, feature_names, write_for_vowpal_wabbit, write_news

_FILE_BYTES = {"tiny": 100_000, "usual": 20_000_000, "ten times": 200_000_000}
_N_COLUMNS = 20
_CELL_BYTES = {"csv": 7.5, "jsonl": 20}

# What a user of scikit-learn would write, with the fastest reader there is.
_SCRIPT = """
import pickle, sys, polars
work, data, model, output = sys.argv[1:]
X = (polars.read_csv if data.endswith("csv") else polars.read_ndjson)(data)
y = X.drop_in_place("label").to_numpy()
if work == "train":
    from sklearn.linear_model import SGDClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    learner = SGDClassifier(average=True, max_iter=1, tol=None, shuffle=False)
    pickle.dump(make_pipeline(StandardScaler(), learner).fit(X.to_numpy(), y), open(model, "wb"))
else:
    labels = pickle.load(open(model, "rb")).predict(X.to_numpy())
    polars.DataFrame(labels).write_csv(output, include_header=False)
"""


def cells() -> Iterator[Cell]:
    for form in ("svmlight", "csv", "jsonl"):
        for size, n_bytes in _FILE_BYTES.items():
            case = f"{form}, {size}"
            if is_chosen("command", "train", case) or is_chosen("command", "predict", case):
                with tempfile.TemporaryDirectory() as directory:
                    yield from _races(case, Path(directory, f"data.{form}"), n_bytes)


def _races(case: str, data: Path, n_bytes: int) -> Iterator[Cell]:
    model, output = data.with_name("model"), data.with_name("output")
    is_svmlight = data.suffix == ".svmlight"
    peer, peers = ("Vowpal Wabbit", _vowpal_wabbit) if is_svmlight else ("scikit-learn", _sklearn)
    train = ["--learner", "AveragedPerceptron", "--passes", 1, "--no-shuffle", "--quiet"]
    options = {"train": train, "predict": ["--output", output]}
    for work, timer in peers(data, n_bytes, output).items():
        ours = process("-m", "winnowkit", work, data, "--model", model, *options[work])
        yield from race(work, case, [Entry("AveragedPerceptron", ours, {peer: timer})], patience=5)


def _vowpal_wabbit(data: Path, n_bytes: int, output: Path) -> dict[str, Timer]:
    lines, model = data.with_name("lines"), data.with_name("peer")
    write_news(data, n_bytes)
    write_for_vowpal_wabbit(data, lines)
    start = ("-m", "vowpalwabbit", "--quiet", "-d", lines)
    return {
        "train": process(*start, "-f", model, "--loss_function", "hinge"),
        "predict": process(*start, "-i", model, "-t", "--binary", "-p", output),
    }


def _sklearn(data: Path, n_bytes: int, output: Path) -> dict[str, Timer]:
    form = data.suffix[1:]
    X, y = dense_problem(int(n_bytes / _N_COLUMNS / _CELL_BYTES[form]), _N_COLUMNS)
    frame = pl.DataFrame(np.round(X, 4), schema=feature_names(X), orient="row")
    frame = frame.with_columns(label=y)
    (frame.write_csv if form == "csv" else frame.write_ndjson)(data)
    model = data.with_name("peer")
    return {
        work: process("-c", _SCRIPT, work, data, model, output) for work in ("train", "predict")
    }
