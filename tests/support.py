"""Data, and ways to train and compare models, that the whole suite shares."""

import io
import os
import pickle
import re
import subprocess
import sys
import tracemalloc
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal

import winnowkit

ROOT = Path(__file__).parent.parent
COUNTERS = ("n_seen_", "n_mistakes_", "n_updates_")
OBJECT_BYTES = 6000  # of `n_bytes_`, whatever a model has learned


def problem(n_classes=3, rows=120, width=13, noise=0.15, seed=0):
    """Signed rows, half zeros, in which feature c marks class c, except in the noisy rows.

    The classes first appear in order, in the first rows.
    """
    rng = np.random.default_rng(seed)
    y = rng.integers(n_classes, size=rows)
    y[:n_classes] = np.arange(n_classes)
    X = rng.normal(size=(rows, width)) * (rng.random((rows, width)) < 0.5)
    marks = np.where(rng.random(rows) < noise, rng.integers(n_classes, size=rows), y) % width
    X[:, : min(n_classes, width - 1)] = 0
    X[np.arange(rows), marks] = 2 + rng.random(rows)
    return X, y


def multilabel_problem(n_labels=4, rows=120):
    """Rows and an indicator matrix. Some rows have no label, and some have several."""
    X, _ = problem(rows=rows)
    return X, (X[:, -n_labels:] + 0.2 * X[:, :n_labels] > 0.1).astype(int)


def as_version_1(model):
    """A copy of a named model that reads records as one from a version 1 file does."""
    state = model.__getstate__()
    state["model"]["reads_as_version_1"] = True
    twin = type(model)()
    twin.__setstate__(state)
    return twin


def column_names(width):
    return [f"f{column}" for column in range(width)]


def as_dicts(X):
    """Each row as a dict of its non-zero values, by name."""
    names = column_names(X.shape[1])
    return [{name: v for name, v in zip(names, row, strict=True) if v} for row in X.tolist()]


def as_sets(indicator):
    return [set(np.flatnonzero(row).tolist()) for row in indicator]


def stream(model, X, y, weights=None):
    """Learn the examples one at a time, and return the model."""
    for row, x in enumerate(X):
        model.learn_one(x, None if y is None else y[row], 1.0 if weights is None else weights[row])
    return model


def scores(model, X):
    """The model's real-valued output, which for a regressor is its prediction."""
    return getattr(model, "decision_function", model.predict)(X)


def score_one(model, x):
    return getattr(model, "decision_one", model.predict_one)(x)


def facts(model):
    return {name: getattr(model, name, None) for name in ("classes_", *COUNTERS)}


def assert_same(model, other, X):
    """The two models have the same history, and score X alike, bit for bit."""
    assert_equal(facts(model), facts(other))
    assert_equal(scores(model, X), scores(other, X))


def assert_close(actual, expected, rounding=1e-9):
    """Equal to rounding."""
    assert np.shape(actual) == np.shape(expected)
    assert_allclose(actual, expected, rtol=rounding, atol=rounding)


def state(model):
    """The model's pickle, without the back-references that depend on object identity."""
    file = io.BytesIO()
    pickler = pickle.Pickler(file)
    pickler.fast = True
    pickler.dump(model)
    return file.getvalue()


@contextmanager
def unchanged(model):
    """The block leaves the model exactly as it found it."""
    before = state(model)
    yield
    identical = state(model) == before  # Not inline: a diff of two pickles is slow and useless.
    assert identical, "the model changed"


@contextmanager
def refused(model, match=None, error=ValueError):
    """The block raises, and leaves the model exactly as it found it."""
    with unchanged(model), pytest.raises(error, match=match) as caught:
        yield caught


def peak_bytes(function, *args):
    """The most memory that a call holds at once, as Python and NumPy report it."""
    tracemalloc.start()
    try:
        function(*args)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def run_python(*args, check=True, launcher=(), **environment):
    """Run a fresh interpreter. The timeout only turns a deadlock into a failure."""
    result = subprocess.run(
        [*launcher, sys.executable, *args],
        cwd=ROOT,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=900,
        check=False,
    )
    if check:
        assert result.returncode == 0, result.stdout + result.stderr
    return result


def saved(model, **options):
    """The bytes of the model's file."""
    file = io.BytesIO()
    model.save(file, **options)
    return file.getvalue()


def loaded(content):
    return winnowkit.load(io.BytesIO(content))


def skip_if_a_library_is_missing(report):
    if missing := re.search(r"No module named '(?!winnowkit)(\w+)", report):
        pytest.skip(f"needs {missing[1]}")
