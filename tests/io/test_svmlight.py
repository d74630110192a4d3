"""The svmlight reader, beside scikit-learn's and Python's own reading of numbers."""

import bz2
import gzip
import io
import lzma
import math
import random
import struct
from decimal import Decimal

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from benchmarks.data import MISSING_DATA, data_directory
from winnowkit import AveragedPerceptron, Features, read_svmlight
from winnowkit.io import files, svmlight

TEXT = b"# heading\n+1 qid:7 0:0.5\t3:-2e1 # note\n\n-1 qid:-9223372036854775808\n2 qid:8  1:.25 "
DENSE = [[0.5, 0, 0, -20], [0, 0, 0, 0], [0, 0.25, 0, 0]]


def read(text, **options):
    return read_svmlight(io.BytesIO(text), **options)


@pytest.mark.parametrize("piece", [1, 7, 2**20])
@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
@pytest.mark.parametrize("newline", [b"\n", b"\r\n", b"\r"])
def test_the_format(newline, mark, piece, monkeypatch):
    monkeypatch.setattr(files, "BYTES_PER_READ", piece)
    X, y, query_ids = read(mark + TEXT.replace(b"\n", newline), query_id=True)
    assert (X.format, X.dtype, X.indices.dtype) == ("csr", np.float64, np.int32)
    assert X.toarray().tolist() == DENSE
    assert (y.tolist(), query_ids.tolist()) == ([1, -1, 2], [7, -(2**63), 8])


@pytest.mark.parametrize(("suffix", "module"), [(".gz", gzip), (".bz2", bz2), (".XZ", lzma)])
def test_compressed_files(suffix, module, tmp_path):
    path = tmp_path / f"data{suffix}"
    path.write_bytes(module.compress(TEXT))
    assert read_svmlight(path)[0].toarray().tolist() == DENSE
    path.write_bytes(module.compress(TEXT)[:-9])
    with pytest.raises(ValueError, match=f"data{suffix}: cannot be read"):
        read_svmlight(path)


def test_several_labels():
    assert read(b"1,0 2:1\n 3:1\n2\n", multilabel=True)[1] == [{0, 1}, set(), {2}]


def test_an_index_is_the_same_column_in_every_file():
    assert read(b"1 2:5")[0].toarray().tolist() == [[0, 0, 5]]
    assert read(b"1 2:5", zero_based=False)[0].toarray().tolist() == [[0, 5]]
    assert read(b"1 2:5", n_features=4)[0].toarray().tolist() == [[0, 0, 5, 0]]
    model = AveragedPerceptron(features=Features(open_width=True)).fit(*read(b"1 1:1\n0 2:1"))
    assert model.predict(read(b"1 1:1")[0]) == model.predict(read(b"1 1:1 9:1")[0]) == 1


def test_an_empty_file_has_no_rows():
    X, y = read(b"# nothing\n")
    assert (X.shape, y.shape, list(read(b"", batch_size=2))) == ((0, 0), (0,), [])


def test_batches_are_the_whole_file_as_scikit_learn_reads_it(monkeypatch):
    monkeypatch.setattr(files, "BYTES_PER_READ", 1000)
    file = io.BytesIO()
    dump_svmlight_file(sparse.random(250, 40, 0.2, "csr", random_state=0), np.arange(250), file)
    expected, labels = load_svmlight_file(io.BytesIO(file.getvalue()), zero_based=True)
    parts, answers = zip(*read(file.getvalue(), batch_size=100, n_features=40), strict=True)
    assert [part.shape[0] for part in parts] == [100, 100, 50]
    assert_array_equal(sparse.vstack(parts).toarray(), expected.toarray())
    assert_array_equal(np.concatenate(answers), labels)


@pytest.mark.parametrize(
    ("line", "options", "message"),
    [
        (b"spam 1:1", {}, "'spam' is not a label"),
        (b"1, 1:1", {}, "'1,' is not a label"),
        (b"1e999 1:1", {}, "too large a label"),
        (b"1 3:1 2:1", {}, "'2:1' is out of order"),
        (b"1 3:1 3:1", {}, "out of order"),
        (b"1 3", {}, "not of the form index:value"),
        (b"1 -3:1", {}, "not of the form index:value"),
        (b"1 3:", {}, "not a finite number"),
        (b"1 3:1,5", {}, "not a finite number"),
        (b"1 3:1e", {}, "not a finite number"),
        (b"1 3:nan", {}, "not a finite number"),
        (b"1 3:1e309", {}, "not a finite number"),
        (b"1 2147483647:1", {}, "outside the range from 0 to 2147483646"),
        (b"1 18446744073709551617:1", {}, "outside the range"),
        (b"1 0:1", {"zero_based": False}, "outside the range from 1"),
        (b"1 4:1", {"n_features": 4}, "outside the range from 0 to 3"),
        (b"1 qid:9223372036854775808", {}, "not a query id"),
        (b"1 1:1", {"query_id": True}, "there is no qid"),
        (b"1,2 1:1", {}, "several labels need multilabel=True"),
        (b"1:1", {}, "there is no label"),
        (b"1,2.5", {"multilabel": True}, "2.5 is not a whole number"),
    ],
)
def test_errors_give_the_line(line, options, message):
    with pytest.raises(ValueError, match=f"line 4: .*{message}"):
        read(b"# comment\r\n1 qid:1 1:1\r\n\r\n" + line + b"\r\n1 qid:1\r\n", **options)


def test_an_endless_line_is_refused(monkeypatch):
    class Endless(io.RawIOBase):
        def read(self, size):
            return b"1" * size

    monkeypatch.setattr(svmlight, "MOST_BYTES_PER_LINE", 2**21)
    with pytest.raises(ValueError, match="line 1: the line is longer than 2 MiB"):
        read_svmlight(Endless())


def hard_numbers(rng, count):
    """Short and long decimals, and some within a hair of the middle between two doubles."""
    yield from ["-0", "0e999", "5e-324", "1e-400", "1.7976931348623157e308", "9007199254740993"]
    yield from ["1e23", "1.", "+.5E+1", "0." + "0" * 30 + "17", "0" * 30 + ".5", "1" + "0" * 64]
    for _ in range(count):
        digits = "".join(rng.choices("0123456789", k=rng.randint(1, 24)))
        point = rng.randint(0, len(digits))
        yield f"{digits[:point]}.{digits[point:]}"
        yield f"-{digits}e{rng.randint(-130, 130)}"
        double = math.ldexp(rng.random(), rng.randint(-300, 300))
        yield repr(double)
        middle = (Decimal(double) + Decimal(math.nextafter(double, math.inf))) / 2
        yield f"{middle:.{rng.randint(15, 20)}e}"
        yield str((2 * rng.getrandbits(52) + 2**53 + 1) << rng.randint(0, 9))


def test_numbers_are_correctly_rounded():
    numbers = list(hard_numbers(random.Random(0), 10_000))
    X, y = read("".join(f"{number} 0:{number}\n" for number in numbers).encode())
    expected = struct.pack(f"{len(numbers)}d", *map(float, numbers))
    assert X.data.tobytes() == y.tobytes() == expected


def mutated(rng, text):
    text = bytearray(text)
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(text) + 1)
        insert = rng.choice([*b"019:,.-+eq#\r\n\t \0\xff"]).to_bytes() * rng.choice([0, 1, 1, 25])
        text[start : start + rng.choice([0, 1, 1, 30])] = insert
    return bytes(text)


def check_damaged(text):
    """It is refused with a line, or else read as plain Python would read it."""
    try:
        X, y = read(text, multilabel=True)
    except ValueError as error:
        assert ", line " in str(error)
        return
    rows = [words for line in text.splitlines() if (words := line.partition(b"#")[0].split())]
    entries = [w.split(b":") for words in rows for w in words if b":" in w and w[:1] != b"q"]
    assert X.indices.tolist() == [int(index) for index, _ in entries]
    assert X.data.tolist() == [float(value) for _, value in entries]
    assert y == [set() if b":" in row[0] else set(map(float, row[0].split(b","))) for row in rows]


def test_damaged_text():
    rng = random.Random(0)
    for _ in range(4000):
        check_damaged(mutated(rng, TEXT + b"\n1,2 1:1 2:2 12345678:0.123456789012\n"))


@pytest.mark.skipif(data_directory() is None, reason=MISSING_DATA)
def test_other_libraries_test_files():
    for path in (data_directory() / "svmlight-format").iterdir():
        options = {"multilabel": "multilabel" in path.name, "query_id": "qid" in path.name}
        if "invalid" in path.name:
            with pytest.raises(ValueError, match="line 1"):
                read_svmlight(path)
            continue
        X, y, *ids = read_svmlight(path, **options)
        expected, labels, *expected_ids = load_svmlight_file(path, zero_based=True, **options)
        assert_array_equal(X.toarray(), expected.toarray())
        assert_array_equal(y, list(map(set, labels)) if options["multilabel"] else labels)
        assert_array_equal(ids, expected_ids)
