"""Snapshots that are mapped from their files, or rounded to float32."""

import gc
import io
import pickle
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_equal

import winnowkit as wk
from tests.conformance.registry import learners
from tests.support import as_dicts, loaded, problem, saved, score_one, scores
from winnowkit.io import container, model_file


def mapped(snapshot, path):
    snapshot.save(path)
    return wk.load(path, mmap=True)


def fitted(learner, form):
    """With enough noisy rows that a kernel learner's vectors are saved in panels."""
    X, y = learner.data(rows=700)
    X = form(X + np.random.default_rng(0).normal(size=X.shape))
    return learner(**learner.without_folds).fit(X, y), X[:40]


@learners()
@pytest.mark.parametrize("form", [np.asarray, as_dicts])
@pytest.mark.parametrize("dtype", [None, "float32"])
def test_a_snapshot_is_the_same_however_it_is_opened(learner, form, dtype, tmp_path):
    model, X = fitted(learner, form)
    snapshot = model.snapshot(dtype)
    expected, exact = scores(snapshot, X), scores(model, X)
    if dtype is None:
        assert_equal(expected, exact)
    elif getattr(model, "prediction", None) != "vote":
        assert np.abs(expected - exact).max() <= 1e-4 * np.abs(exact).max()
    opened = mapped(snapshot, tmp_path / "m")
    for other in (opened, loaded(saved(opened)), pickle.loads(pickle.dumps(opened))):
        assert_equal(scores(other, X), expected)
        assert_equal(score_one(other, X[3]), expected[3])
        assert other.explain_one(X[3]) == snapshot.explain_one(X[3])
    assert saved(opened) == saved(snapshot)
    with np.load(tmp_path / "m") as file:
        assert all(file[name] is not None for name in file)


@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize("form", [np.asarray, as_dicts])
def test_float32_only_rounds_a_linear_models_weights(n_classes, form):
    X, y = problem(n_classes, rows=4000, width=60)
    model = wk.AveragedPerceptron().fit(form(X), y)
    snapshot = model.snapshot("float32")
    assert_equal(snapshot.coef_, model.coef_.astype(np.float32))
    assert_equal(scores(snapshot, form(X))[:9], scores(snapshot, form(X[:9])))
    assert wk.merge([snapshot, snapshot]).coef_ == pytest.approx(snapshot.coef_)
    assert saved(model.snapshot().snapshot("float32")) == saved(snapshot)


def test_float32_halves_the_arrays():
    X, y = problem(rows=600, width=300, noise=1)
    for model in (wk.Perceptron().fit(np.tile(X, 50), y), wk.SVC().fit(X, y)):
        assert model.snapshot("float32").n_bytes_ < 0.55 * model.snapshot().n_bytes_


def test_refusals(tmp_path):
    model = wk.Perceptron().fit([[1e60], [-1e60]], [1, 0])
    with pytest.raises(ValueError, match="too large for float32"):
        model.snapshot("float32")
    with pytest.raises(ValueError, match="dtype must be"):
        model.snapshot("float16")
    model.save(tmp_path / "m")
    with pytest.raises(ValueError, match="needs a snapshot"):
        wk.load(tmp_path / "m", mmap=True)
    with pytest.raises(ValueError, match="needs a path"):
        wk.load(io.BytesIO(saved(model.snapshot())), mmap=True)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc, and replaces an open file")
@pytest.mark.parametrize("kind", [wk.Perceptron, wk.SVC])
def test_the_file_is_mapped_for_as_long_as_it_is_used_and_may_be_replaced(kind, tmp_path):
    X, y = problem(rows=600, noise=1)
    opened = mapped(kind().fit(X, y).snapshot(), tmp_path / "m")
    expected = scores(opened, X)
    kind().fit(X[:9], y[:9]).snapshot().save(tmp_path / "m")
    gc.collect()
    assert_equal(scores(opened, X), expected)
    assert str(tmp_path) in Path("/proc/self/maps").read_text()
    del opened
    gc.collect()
    assert str(tmp_path) not in Path("/proc/self/maps").read_text()


def named_snapshot():
    return wk.Perceptron().fit([["a", "é"], ["b", "c=d"]], [0, 1]).snapshot()


def test_arrays_are_aligned():
    content = saved(named_snapshot())
    for member in zipfile.ZipFile(io.BytesIO(content)).infolist()[1:]:
        assert content.index(b"\x93NUMPY", member.header_offset) % 64 == 0


def test_a_mapped_file_is_checked_for_damage(tmp_path):
    content, expected = saved(named_snapshot()), named_snapshot().explain_one(["a", "b", "é"])
    n_refused = 0
    for place in range(0, len(content), 7):
        (path := tmp_path / str(place)).write_bytes(
            content[:place] + bytes([content[place] ^ 4]) + content[place + 1 :]
        )
        try:
            assert wk.load(path, mmap=True).explain_one(["a", "b", "é"]) == expected
        except ValueError:
            n_refused += 1
    assert n_refused > len(content) / 7 / 2
    for length in (0, 100, len(content) - 1):
        (path := tmp_path / f"cut{length}").write_bytes(content[:length])
        with pytest.raises(ValueError, match="damaged"):
            wk.load(path, mmap=True)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("name_starts", lambda starts: starts[::-1]),
        ("name_starts", lambda starts: np.where(starts == 1, 2**31, starts).astype(np.uint32)),
        ("name_bytes", lambda text: text[:-1]),
        ("name_slots", lambda slots: slots + 1),
        ("name_slots", lambda slots: slots * 9),
        ("name_slots", lambda slots: slots[:4]),
        ("padded_weights", lambda weights: weights[:-1]),
        ("padded_weights", lambda weights: weights * np.nan),
        ("frozen", lambda _: False),
    ],
)
def test_a_forged_snapshot_is_refused(name, change, tmp_path):
    contents = model_file.read(io.BytesIO(saved(named_snapshot())), lambda contents: contents)
    contents.state[name] = change(contents.state[name])
    model_file.write(tmp_path / "m", contents)
    with pytest.raises(ValueError, match="damaged"):
        wk.load(tmp_path / "m", mmap=True)


def test_arrays_are_read_and_written_in_pieces(monkeypatch):
    content = saved(named_snapshot())
    monkeypatch.setattr(container, "CHUNK_BYTES", 16)
    assert saved(loaded(content)) == content
