"""Public data sets for the tests and benchmarks, read from the directory ``WINNOWKIT_DATA``.

None is shipped with the project. Each lives in a subdirectory of its own name, except that the
tables of records share ``tables``; the readers below give the file names. svmlight files are
xz-compressed, with indices from 1.
"""

import functools
import io
import lzma
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.datasets import load_svmlight_files
from sklearn.preprocessing import MultiLabelBinarizer

MISSING_DATA = "WINNOWKIT_DATA is not set to the directory of public data sets"
GENERATED = "clicks"
"""Chooses the generated logs, as a name chooses a data set."""


class Split(NamedTuple):
    """A data set. The test part is ``None`` where the set has none."""

    X_train: Any
    y_train: Any
    X_test: Any = None
    y_test: Any = None


def data_directory() -> Path | None:
    """Return the directory that ``WINNOWKIT_DATA`` names, or ``None`` if it is unset."""
    directory = os.environ.get("WINNOWKIT_DATA")
    return Path(directory) if directory else None


def choose(names: Iterable[str]) -> None:
    """Limit what `chosen` returns to these data sets."""
    _chosen.intersection_update(names)


def chosen(*names: str) -> list[str]:
    """Return those of the data sets that this run uses. The public ones need a data directory."""
    available = _chosen if data_directory() is not None else _chosen & {GENERATED}
    return [name for name in names if name in available]


def as_dense(X: Any) -> NDArray[Any]:
    return np.asarray(X.toarray() if sparse.issparse(X) else X)


def size_in_bytes(X: Any) -> int:
    arrays = [X.data, X.indices, X.indptr] if sparse.issparse(X) else [X]
    return sum(array.nbytes for array in arrays)


@functools.cache
def load(name: str) -> Split:
    """Read a data set once. Every caller gets the same arrays, so copy before changing them."""
    if name not in _READERS:
        raise ValueError(f"unknown data set {name!r}; choose from {', '.join(_READERS)}")
    directory = data_directory()
    if directory is None:
        raise FileNotFoundError(MISSING_DATA)
    return _READERS[name](directory / name)


def _read_svmlight(directory: Path, *, multilabel: bool = False) -> Split:
    """Read float64 CSR matrices with int32 indices, and whole-number labels."""
    paths = [directory / "train.svm.xz", *directory.glob("test.svm.xz")]
    # Reading the files together gives them one width: a9a's test file lacks the last feature.
    parts = load_svmlight_files(
        [io.BytesIO(lzma.decompress(path.read_bytes())) for path in paths],
        zero_based=False,
        multilabel=multilabel,
    )
    for X in parts[::2]:
        X.indices = X.indices.astype(np.int32)
        X.indptr = X.indptr.astype(np.int32)
    if multilabel:
        topics = (directory / "labels.txt").read_text(encoding="utf-8").splitlines()
        parts[1::2] = map(
            MultiLabelBinarizer(classes=range(len(topics))).fit_transform, parts[1::2]
        )
    parts[1::2] = [y.astype(np.int64) for y in parts[1::2]]
    return Split(*parts)


def _read_mnist(directory: Path) -> Split:
    """Read float32 pixels between 0 and 1."""
    with np.load(directory / "mnist.npz") as arrays:
        return Split(
            arrays["X_train"] / np.float32(255),
            arrays["y_train"].astype(np.int64),
            arrays["X_test"] / np.float32(255),
            arrays["y_test"].astype(np.int64),
        )


def _read_table(directory: Path, *, filename: str) -> Split:
    """Read a numeric CSV file with a header, whose last column is the label."""
    with lzma.open(directory / filename, "rt", encoding="utf-8") as file:
        table = np.loadtxt(file, delimiter=",", skiprows=1)
    return Split(np.ascontiguousarray(table[:, :-1]), table[:, -1].astype(np.int64))


def _read_messages(directory: Path) -> Split:
    """Read lists of texts and of labels."""
    # Not the csv module: it takes the stray quotes in the messages for quoting and loses rows.
    with (directory / "SMSSpamCollection.tsv").open(encoding="utf-8") as file:
        rows = [line.rstrip("\n").split("\t", 1) for line in file]
    return Split([text for _, text in rows], [label for label, _ in rows])


def _read_records(
    directory: Path, *, label: str, identifiers: Iterable[str] = (), separator: str = ","
) -> Split:
    """Read a list of dicts of numbers and strings, which leave out missing cells, and labels."""
    import pandas as pd

    path = directory.with_name("tables") / f"{directory.name}.csv.xz"
    table = pd.read_csv(path, sep=separator, na_values=" ").drop(columns=list(identifiers))
    labels = table.pop(label).tolist()
    rows = table.to_dict("records")
    return Split([{k: v for k, v in row.items() if pd.notna(v)} for row in rows], labels)


_READERS: dict[str, Callable[[Path], Split]] = {
    "20news": _read_svmlight,
    "a9a": _read_svmlight,
    "abalone": _read_svmlight,
    "agaricus": _read_svmlight,
    "ames": functools.partial(_read_records, label="SalePrice", identifiers=["Order", "PID"]),
    "banana": _read_svmlight,
    "bank": functools.partial(_read_records, label="y"),
    "elec2": functools.partial(_read_table, filename="elec.csv.xz"),
    "ijcnn1": _read_svmlight,
    "letter": _read_svmlight,
    "mnist": _read_mnist,
    "reuters21578": functools.partial(_read_svmlight, multilabel=True),
    "shuttle": functools.partial(_read_table, filename="shuttle.csv.xz"),
    "sms-spam": _read_messages,
    "svmguide1": _read_svmlight,
    "telco": functools.partial(_read_records, label="Churn", identifiers=["customerID"]),
    "wine-quality": functools.partial(_read_records, label="quality", separator=";"),
}
NAMES = (*_READERS, GENERATED)
_chosen = set(NAMES)
