"""A learner that is one rule and one class gets all the rest. This builds one, and checks that."""

import importlib.util
import pickle
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import winnowkit
from tests.support import OBJECT_BYTES, as_dicts, loaded, problem, run_python, saved, stream
from winnowkit.base.registry import LEARNERS

DELTA = Path(__file__).with_name("delta")
CORE = Path(__file__).parents[2] / "src/_core"
BUILD = """
import os, sys
import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup

os.chdir(sys.argv[1])
rule = Extension("delta_rule", ["delta_rule.pyx"], [numpy.get_include(), "stage/winnowkit/_core"])
setup(ext_modules=cythonize([rule], include_path=["stage"]), script_args=["build_ext", "-b", "."])
"""


@pytest.fixture(scope="module")
def delta(tmp_path_factory):
    pytest.importorskip("Cython")
    if not CORE.exists():
        pytest.skip("needs the core's source")
    folder = tmp_path_factory.mktemp("delta")
    shutil.copytree(CORE, folder / "stage/winnowkit/_core")
    for package in list(folder.glob("stage/winnowkit/**/")):
        (package / "__init__.pxd").touch()
    shutil.copy(DELTA / "rule.pyx", folder / "delta_rule.pyx")
    run_python("-c", BUILD, str(folder))

    spec = importlib.util.spec_from_file_location("winnowkit.linear.delta", DELTA / "learners.py")
    module = importlib.util.module_from_spec(spec)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        patch.setitem(sys.modules, spec.name, module)
        spec.loader.exec_module(module)
        yield module
    del LEARNERS["DeltaClassifier"], LEARNERS["DeltaRegressor"]


@pytest.fixture(params=["two classes", "four classes", "numbers"])
def case(request, delta):
    """(learner, X, y)"""
    X, y = problem(n_classes=2 if request.param == "two classes" else 4, rows=400, noise=0)
    if request.param == "numbers":
        return delta.DeltaRegressor, X, X @ np.linspace(-1, 1, X.shape[1]) + 0.5
    return delta.DeltaClassifier, X, y


def raw_scores(model, X):
    return getattr(model, "decision_function", model.predict)(X)


def arrays(model):
    state = model._copied_state()
    return state["squares"], state["effort"]


def test_it_follows_its_formula(case):
    learner, X, y = case
    model = learner(shuffle=False, max_iter=1).fit(X, y)
    Y = y[:, None] if y.dtype.kind == "f" else np.where(y[:, None] == np.unique(y), 1, -1)
    Y = Y[:, -len(model.coef_) :]
    rows = np.column_stack([np.ones(len(X)), X])
    W, squares, history = np.zeros((Y.shape[1], rows.shape[1])), 1, []
    for x, target in zip(rows, Y, strict=True):
        squares = squares + x * x
        W = W + 0.1 * np.outer(target - W @ x, x / np.sqrt(squares))
        history.append(W)
    assert_allclose(np.column_stack([model.intercept_, model.coef_]), np.mean(history, axis=0))
    assert_allclose(arrays(model)[0][:, 0], squares)


def test_files_and_pickles_go_on_learning_exactly(case):
    learner, X, y = case
    rows = as_dicts(X)
    whole = learner().partial_fit(rows, y)
    half = learner().partial_fit(rows[:200], y[:200])
    for twin in loaded(saved(half)), pickle.loads(pickle.dumps(half)):
        stream(twin, rows[200:], y[200:])
        assert_array_equal(raw_scores(twin, rows), raw_scores(whole, rows))


def test_a_snapshot_scores_the_same_without_the_arrays(case):
    learner, X, y = case
    model = learner().fit(X, y)
    snapshot = loaded(saved(model.snapshot()))
    assert_array_equal(raw_scores(snapshot, X), raw_scores(model, X))
    assert snapshot.n_bytes_ - OBJECT_BYTES < (model.n_bytes_ - OBJECT_BYTES) / 3


def test_pruning_keeps_each_names_arrays(case):
    learner, X, y = case
    model = learner().fit(as_dicts(X), y)
    names, before = model.feature_names_in_.tolist(), arrays(model)
    model.prune(5)
    rows = [0, *(1 + names.index(name) for name in model.feature_names_in_)]
    for new, old in zip(arrays(model), before, strict=True):
        assert_array_equal(new, old[rows])


def test_a_late_class_starts_from_the_initial_values(delta):
    model = delta.DeltaClassifier().partial_fit([{"a": 1}, {"a": 2}], ["x", "y"])
    squares, effort = arrays(model)
    model.learn_one({"b": 3}, "z")
    assert_array_equal(arrays(model)[0], [[squares[0, 0] + 1], squares[1], [1 + 9]])
    # The shared output's effort has no sign, so both of its classes keep it.
    assert_array_equal(arrays(model)[1][1], [effort[1, 0], effort[1, 0], 2])


def test_merging_follows_the_declarations(delta):
    north = delta.DeltaClassifier().fit([{"a": 1}, {"a": 2}], ["x", "y"])
    south = delta.DeltaClassifier().fit([{"b": 3}, {"a": 1}, {"b": 1}], ["x", "y", "z"])
    both = winnowkit.merge([north, south])
    (north_squares, north_effort), (south_squares, south_effort) = arrays(north), arrays(south)
    south_rows = [0, 2, 1]
    assert_allclose(
        arrays(both)[0], (np.vstack([north_squares, 1]) + south_squares[south_rows]) / 2
    )
    placed = np.full((3, 3), 2.0)
    placed[:2, :2] = north_effort
    assert_array_equal(arrays(both)[1], np.maximum(placed, south_effort[south_rows]))


def test_merged_scores_are_the_mean(case):
    learner, X, y = case
    models = [learner().fit(X[k::2], y[k::2]) for k in range(2)]
    mean = sum(raw_scores(model, X) for model in models) / 2
    assert_allclose(raw_scores(winnowkit.merge(models), X), mean, atol=1e-12)


def test_it_exports_to_onnx(case):
    import onnxruntime

    learner, X, y = case
    model, X = learner().fit(X, y), X.astype(np.float32)
    session = onnxruntime.InferenceSession(winnowkit.to_onnx(model).SerializeToString())
    assert_allclose(session.run(None, {"X": X})[-1], raw_scores(model, X), atol=1e-5)


def test_it_trains_on_dask(case):
    import dask.array as da
    from distributed import Client

    from winnowkit.dask import fit

    learner, X, y = case
    with Client(processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None):
        model = fit(learner(), da.from_array(X, chunks=100), y)
    assert model.score(X, y) > learner().fit(X, y).score(X, y) - 0.05
