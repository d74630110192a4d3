"""The spam filter, the compressed SVM and the topic tagger, on generated and on public data."""

import lzma
import os
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest

import winnowkit
from benchmarks.data import MISSING_DATA, data_directory
from examples import spam_filter

needs_data = pytest.mark.skipif(data_directory() is None, reason=MISSING_DATA)
needs_shell = pytest.mark.skipif(os.name != "posix", reason="runs a shell script")


@pytest.fixture
def model(tmp_path):
    return str(tmp_path / "model.wk")


def fractions_blocked(output):
    return [int(part) / int(whole) for part, whole in re.findall(r"(\d+) of (\d+)", output)]


def test_the_spam_filter_goes_on_from_its_file(tmp_path, model, capsys):
    rng = random.Random(0)
    words = {"ham": ["see", "you", "at", "lunch"], "spam": ["win", "free", "prize", "claim"]}
    lines = [f"{kind}\t{' '.join(rng.sample(words[kind], 3))}\n" for kind in [*words] * 50]
    messages = tmp_path / "messages.tsv"
    messages.write_text("".join(lines))
    spam_filter.main([str(messages), model])
    assert fractions_blocked(capsys.readouterr().out)[0] < 1
    spam_filter.main([str(messages), model])
    output = capsys.readouterr().out
    assert fractions_blocked(output) == [1, 0]
    assert "is spam" in output
    assert winnowkit.load(model).n_seen_ == 200


@needs_data
def test_the_spam_filter_on_sms_spam(model, capsys):
    spam_filter.main([str(data_directory() / "sms-spam/SMSSpamCollection.tsv"), model])
    spam, ham = fractions_blocked(capsys.readouterr().out)
    assert spam > 0.8
    assert ham < 0.005


@pytest.mark.parametrize("data", [None, pytest.param("svmguide1/train.svm.xz", marks=needs_data)])
def test_the_compressed_svm_keeps_its_accuracy(data, model, capsys):
    pytest.importorskip("sklearn")
    from examples import compress_svm

    compress_svm.main([model, "--data", str(data_directory() / data)] if data else [model])
    original, imported, small = map(
        float, re.findall(r"accuracy ([\d.]+)", capsys.readouterr().out)
    )
    assert original == imported > 0.95
    assert small > original - 0.01
    assert len(winnowkit.load(model).support_vectors_) == 30


def tag_topics(data, model):
    """The micro F1, and the topics of the first stories."""
    script = Path(spam_filter.__file__).with_name("tag_topics.sh")
    # The function stands for the command, which need not be on the PATH.
    command = 'winnowkit() { "$PYTHON" -m winnowkit "$@"; }; . "$0"'
    output = subprocess.check_output(
        ["sh", "-c", command, script, data, model],
        env=os.environ | {"PYTHON": sys.executable},
        text=True,
    )
    return float(re.search(r"micro f1 +(\S+)", output)[1]), output.splitlines()[-5:]


@needs_shell
def test_topics_are_tagged_by_name(tmp_path, model):
    stories = "0 1:2 4:1\n0,2 1:1 3:2\n 4:2\n1 2:1\n2 3:1 4:1\n"
    for name, repeats in ("train", 40), ("test", 1):
        (tmp_path / f"{name}.svm.xz").write_bytes(lzma.compress(stories.encode() * repeats))
    (tmp_path / "labels.txt").write_text("grain\noil\ntrade\n")
    assert tag_topics(tmp_path, model) == (
        1,
        ["grain", "grain trade", "(no topic)", "oil", "trade"],
    )


@needs_shell
@needs_data
def test_topics_of_reuters(model):
    micro_f1, topics = tag_topics(data_directory() / "reuters21578", model)
    assert micro_f1 > 0.84
    assert topics[0] == "trade"
