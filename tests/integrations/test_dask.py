"""Training and scoring on a real cluster of two processes, on the loopback interface."""

import os

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_equal
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

import winnowkit as wk
from tests.support import assert_close, assert_same, column_names, problem, refused
from winnowkit.dask import fit, predict

distributed = pytest.importorskip("distributed")

import dask.array as da  # noqa: E402
import dask.dataframe as dd  # noqa: E402

X, y = problem(rows=600, noise=0.05)
FRAME = pd.DataFrame(X, columns=column_names(13), index=np.arange(600) * 2)
NAMES = np.array(["pear", "apple", "fig"])


@pytest.fixture(scope="module", autouse=True)
def client():
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def blocks(array=X, rows=150):
    return da.from_array(array, chunks=(rows, *array.shape[1:]))


def in_order(kind=wk.AveragedPerceptron, **params):
    return kind(max_iter=2, shuffle=False, **params)


def test_it_is_iterative_parameter_mixing():
    """With shards of unequal size, and more of them than are mixed at once."""
    sizes = (118, 2, *[60] * 8)
    rows, signs = np.c_[X, np.ones(len(X))], np.where(y == 0, 1, -1)
    mixed, n_updates = np.zeros(14), 0
    for _ in range(2):
        results = []
        for shard in np.split(np.arange(600), np.cumsum(sizes)[:-1]):
            w = mixed
            for x, sign in zip(rows[shard], signs[shard], strict=True):
                if sign * (w @ x) <= 0:
                    w, n_updates = w + sign * x, n_updates + 1
            results.append(w)
        unmoved = np.ma.masked_array(results, np.equal(results, mixed))
        mixed = np.ma.average(unmoved, axis=0, weights=sizes).filled(mixed)
    model = fit(in_order(wk.Perceptron), da.from_array(X, chunks=(sizes, 5)), signs)
    assert_close(np.append(model.coef_, model.intercept_), mixed)
    assert (model.n_iter_, model.n_seen_, model.n_updates_) == (2, 1200, n_updates)


@pytest.mark.parametrize("kind", [wk.AveragedPerceptron, wk.BalancedWinnow, wk.Winnow2])
def test_one_shard_is_one_machine(kind):
    weights = np.arange(600) % 3
    model = fit(in_order(kind), blocks(rows=600), y, weights)
    assert_same(model, in_order(kind).fit(X, y, weights), X)


@pytest.mark.parametrize("kind", [wk.AveragedPerceptron, wk.BalancedWinnow])
def test_as_accurate_as_one_machine(kind):
    X_test, y_test = problem(rows=2000, noise=0, seed=1)
    model = fit(kind(max_iter=5), blocks(), blocks(y, 77))
    assert model.score(X_test, y_test) > kind().fit(X, y).score(X_test, y_test) - 0.01
    assert model.partial_fit(X, y).n_seen_ == 6 * 600


def test_it_stops_when_a_round_needs_no_update():
    X, y = wk.datasets.make_disjunction(400, 20)
    model = fit(wk.Perceptron(), blocks(np.float64(X), 200), y)
    assert model.converged_
    assert model.n_iter_ < 100
    assert model.score(X, y) == 1


def test_frames_sparse_blocks_and_arrays_agree():
    expected = fit(in_order(), blocks(), NAMES[y]).decision_function(X)
    frame = dd.from_pandas(FRAME.assign(fruit=NAMES[y], weight=1.0), npartitions=4)
    assert_close(fit(in_order(), frame, "fruit", "weight").decision_function(FRAME), expected)
    sparse_blocks = blocks().map_blocks(sparse.csr_matrix)
    assert_close(fit(in_order(), sparse_blocks, NAMES[y]).decision_function(X), expected)


def test_shards_with_their_own_names_labels_and_scales():
    frame = FRAME.assign(fruit=NAMES[y], hint=NAMES[y], f3=X[:, 3] * 1e6)
    frame = frame.sort_values("fruit", ignore_index=True)
    parts = dd.from_pandas(frame, npartitions=6)
    parts = parts.map_partitions(lambda part: part[part.index // 100 != 1])  # one is now empty
    model = fit(wk.AveragedPerceptron(features=wk.Features()), parts, "fruit")
    assert {f"hint={name}" for name in NAMES} <= set(model.feature_names_in_)
    assert model.score(frame, frame.fruit) > 0.95


def test_svmlight_files_of_different_widths(tmp_path):
    narrow = X.round(3)
    narrow[:150, 9:] = 0
    files = [tmp_path / f"{part}.svm" for part in range(4)]
    for file, rows in zip(files, np.split(np.arange(600), 4), strict=True):
        dump_svmlight_file(narrow[rows], y[rows], str(file))
    model = fit(in_order(wk.Winnow2), files)
    assert_same(model, fit(in_order(wk.Winnow2), blocks(narrow), y), X)
    assert type(model.predict_one(X[0])) is int


def test_table_files_of_any_format(tmp_path):
    frame = FRAME.round(3).assign(fruit=NAMES[y])
    files = [tmp_path / name for name in ("a.csv", "b.tsv.gz", "c.parquet", "d.jsonl")]
    frame.iloc[:150].to_csv(files[0], index=False)
    frame.iloc[150:300, ::-1].to_csv(files[1], index=False, sep="\t")
    frame.iloc[300:450].to_parquet(files[2], index=False)
    frame.iloc[450:].to_json(files[3], orient="records", lines=True)
    expected = fit(in_order(), blocks(X.round(3)), NAMES[y]).decision_function(X)
    assert_close(fit(in_order(), files, "fruit").decision_function(FRAME), expected)


@pytest.mark.parametrize(
    ("arguments", "error", "reason"),
    [
        ((blocks(np.where(X > 3, np.nan, X)), y), ValueError, "NaN"),
        ((blocks(), y[1:]), ValueError, "600 rows, but y has 599"),
        ((blocks(), y, np.zeros(600)), ValueError, "nothing to fit"),
        ((blocks(),), ValueError, "y is needed"),
        ((X, y), TypeError, "Dask array or frame"),
        (([],), ValueError, "empty"),
        ((["no such file.svm"],), FileNotFoundError, "no such file"),
    ],
)
def test_bad_input_changes_nothing(arguments, error, reason):
    model = in_order().fit(X, y)
    with refused(model, reason, error):
        fit(model, *arguments)


def test_what_cannot_be_mixed_is_refused():
    with pytest.raises(TypeError, match="BudgetSVC"):
        fit(wk.BudgetSVC(), blocks(), y)
    with pytest.raises(ValueError, match="balanced"):
        fit(wk.Perceptron(class_weight="balanced"), blocks(), y)


@pytest.mark.parametrize(
    ("model", "answers", "method"),
    [
        (wk.SVC(), NAMES[y], "predict"),
        (wk.SVC(decision_function_shape="ovo"), np.arange(600) % 4, "decision_function"),
        (wk.BudgetSVC(probability=True), NAMES[y], "predict_proba"),
        (wk.Perceptron(), [{label} for label in y], "predict"),
        (wk.Perceptron(), np.eye(3)[y], "predict"),
        (wk.NormaRegressor(), y, "predict"),
        (wk.NormaNoveltyDetector(), None, "score_samples"),
    ],
    ids=lambda value: value if isinstance(value, str) else type(value).__name__,
)
def test_predict(model, answers, method):
    expected = np.array(getattr(model.fit(FRAME, answers), method)(X))
    array = predict(model, da.from_array(X, chunks=(250, 7)), method=method)
    frame = predict(model, dd.from_pandas(FRAME.iloc[:, ::-1], npartitions=3), method=method)
    model.fit(X[:50] + 1, None if answers is None else answers[:50])
    assert (array.shape, array.dtype) == (expected.shape, expected.dtype)
    assert_equal(array.compute(), expected)
    computed = frame.compute()
    assert_equal(computed.to_numpy(), expected)
    assert computed.index.equals(FRAME.index)


def test_a_worker_that_dies_in_mid_training_changes_nothing(tmp_path, client):
    fuse = tmp_path / "fuse"

    class Deadly(list):
        """Labels that end their worker when a third round reads them, if the fuse is there."""

        n_reads = 0

        def __array__(self, *args, **kwargs):
            self.n_reads += 1
            if self.n_reads > 3 and fuse.exists():
                fuse.unlink()
                os._exit(1)
            return np.array(self[:])

    def read(part):
        labels = y[part::4].tolist()
        return X[part::4], Deadly(labels) if part == 2 else labels

    undisturbed = fit(wk.AveragedPerceptron(max_iter=5), [0, 1, 2, 3], read=read)
    workers = set(client.nthreads())
    fuse.touch()
    disturbed = fit(wk.AveragedPerceptron(max_iter=5), [0, 1, 2, 3], read=read)
    assert not fuse.exists()
    assert workers - set(client.nthreads())
    assert_same(disturbed, undisturbed, X)
    client.wait_for_workers(2)
