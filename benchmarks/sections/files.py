"""
From raw text and files to predictions.

The message pipelines all tokenise, and end in a perceptron. `read_svmlight` reads uncompressed
files from the page cache. `winnowkit train` and Vowpal Wabbit each make one pass in a new process,
start-up and saving included, and may use two cores. Their file is generated to resemble tf-idf
news: 75 of about 50,000 features a row, with six digits each.
"""

import lzma
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from river import feature_extraction, linear_model
from sklearn.datasets import dump_svmlight_file, load_svmlight_file
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline

from benchmarks.contenders import sklearn_perceptron
from benchmarks.data import chosen, data_directory, load
from benchmarks.report import (
    format_bytes,
    markdown_table,
    skipped_for_lack_of_data,
    speed_table,
    verdict,
)
from benchmarks.timing import Peer, calls, compare, process
from benchmarks.workloads import write_for_vowpal_wabbit, write_news
from winnowkit import AveragedPerceptron, Features, read_svmlight

_LEAST_SMS_ACCURACY = 0.983
_FILE_BYTES = 500_000_000
_MOST_MEMORY_GROWTH = 1.05
_TRAIN_AND_PRINT_PEAK = (
    "import sys; from benchmarks.resident import peak_bytes; from winnowkit.cli import main; "
    "assert main(sys.argv[1:]) == 0; print(peak_bytes())"
)


def run() -> Iterator[str]:
    if data_directory() is None:
        yield skipped_for_lack_of_data("sms-spam, a9a, ijcnn1 and 20news")
    if chosen("sms-spam"):
        yield _message_latency()
        yield _message_accuracy()
    with tempfile.TemporaryDirectory() as directory:
        yield _reading(Path(directory))
        yield from _training(Path(directory))


def _text_model() -> AveragedPerceptron:
    return AveragedPerceptron(features=Features(text=["text"]))


def _message_latency() -> str:
    texts, labels = load("sms-spam")[:2]
    records = [{"text": text} for text in texts]
    ours = _text_model().fit(records[:4000], labels[:4000])
    river = feature_extraction.BagOfWords() | linear_model.Perceptron()
    for text, label in zip(texts[:4000], labels, strict=False):
        river.learn_one(text, label == "spam")
    hashing = make_pipeline(HashingVectorizer(), sklearn_perceptron(5))
    hashing.fit(texts[:4000], labels[:4000])
    rows = compare(
        "predict_one",
        {"AveragedPerceptron": calls(ours.predict_one, records[4000:4500])},
        Peer("River BagOfWords", calls(river.predict_one, texts[4000:4500]), 5),
        Peer("HashingVectorizer", calls(hashing.predict, [[t] for t in texts[4000:4500]]), 100),
    )
    return speed_table("A raw SMS to a label", rows)


def _message_accuracy() -> str:
    texts, labels = load("sms-spam")[:2]
    records, scores = [{"text": text} for text in texts], []
    for seed in range(10):
        X, X_test, y, y_test = train_test_split(records, labels, test_size=0.25, random_state=seed)
        scores.append(_text_model().fit(X, y).score(X_test, y_test))
    mean = float(np.mean(scores))
    row = (
        "AveragedPerceptron",
        f"{mean:.2%}",
        f"{min(scores):.2%} to {max(scores):.2%}",
        f"at least {_LEAST_SMS_ACCURACY:.1%}",
        verdict(mean >= _LEAST_SMS_ACCURACY),
    )
    title = "sms-spam with the defaults: ten splits, a quarter held out"
    return markdown_table(title, ("Learner", "Mean accuracy", "Range", "Target", "Met"), [row])


def _reading(directory: Path) -> str:
    files = {"generated, 6 digits": directory / "short", "generated, 16 digits": directory / "long"}
    write_news(files["generated, 6 digits"], 20_000_000)
    X = np.random.default_rng(0).normal(size=(8000, 100))
    dump_svmlight_file(X, X[:, 0] > 0, str(files["generated, 16 digits"]))
    for name in chosen("a9a", "ijcnn1", "20news"):
        files[name] = directory / name
        packed = Path(data_directory() or "", name, "train.svm.xz")
        files[name].write_bytes(lzma.decompress(packed.read_bytes()))
    rows = []
    for name, path in files.items():
        peer = Peer("load_svmlight_file", calls(load_svmlight_file, [path]), 10)
        work = f"{name}, {format_bytes(path.stat().st_size)}"
        rows += compare(work, {"read_svmlight": calls(read_svmlight, [path])}, peer)
    return speed_table("Reading svmlight", rows)


def _training(directory: Path) -> Iterator[str]:
    small, large, as_vw = directory / "small.svm", directory / "large.svm", directory / "large.vw"
    write_news(small, _FILE_BYTES // 10)
    write_news(large, _FILE_BYTES)
    write_for_vowpal_wabbit(large, as_vw)
    model = ["--learner", "AveragedPerceptron", "--model", directory / "model", "--quiet"]
    stream = [*model, "--passes", "1", "--no-shuffle"]
    vw = ["-d", as_vw, "-f", directory / "vw", "--loss_function", "hinge", "--quiet"]
    rows = compare(
        f"one pass, {format_bytes(large.stat().st_size)}",
        {"AveragedPerceptron": process("-m", "winnowkit", "train", large, *stream)},
        Peer("Vowpal Wabbit", process("-m", "vowpalwabbit", *vw), 2),
    )
    yield speed_table("winnowkit train", rows)

    if sys.platform != "linux":
        return
    shuffled = [*model, "--passes", "2", "--buffer", "16"]
    peaks = []
    for work, options in [("one pass in order", stream), ("shuffled, 16 MiB buffer", shuffled)]:
        less, more = (_peak("train", path, *options) for path in (small, large))
        peaks.append(
            (
                work,
                format_bytes(less),
                format_bytes(more),
                f"within {_MOST_MEMORY_GROWTH - 1:.0%}",
                verdict(more <= _MOST_MEMORY_GROWTH * less),
            )
        )
    header = ("Work", "A tenth of the rows", "All rows", "Target", "Met")
    yield markdown_table("Peak memory of winnowkit train", header, peaks)


def _peak(*arguments: str | Path) -> int:
    return int(subprocess.check_output([sys.executable, "-c", _TRAIN_AND_PRINT_PEAK, *arguments]))
