"""Training and scoring on a real cluster of two processes, on the loopback interface."""

import os
import tempfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_equal
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

import winnowkit as wk
from tests.noisy_words import log_loss, noisy_words
from tests.support import as_sets, assert_close, assert_same, column_names, problem, refused
from winnowkit.dask import fit, predict, tasks
from winnowkit.dask.shards import Shard

distributed = pytest.importorskip("distributed")

import dask  # noqa: E402
import dask.array as da  # noqa: E402
import dask.dataframe as dd  # noqa: E402

X, y = problem(rows=600, noise=0.05)
FRAME = pd.DataFrame(X, columns=column_names(13), index=np.arange(600) * 2)
PARTS = dd.from_pandas(FRAME, npartitions=4)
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


def fit_parts(model, X, y, weights, sizes):
    parts = np.split(np.arange(len(y)), np.cumsum(sizes)[:-1])
    shards = [(X[rows], y[rows], weights[rows]) for rows in parts]
    return fit(model, [*range(len(sizes))], read=lambda number: shards[number])


@pytest.mark.parametrize(
    ("form", "class_weight", "sizes"),
    [
        ({}, None, [800, 0, 700]),
        ({}, None, [20, 20]),
        ({"n_classes": 5}, {0: 3}, [2, 798, 700]),
        ({"n_classes": 4, "multi_label": True}, None, [800, 700]),
    ],
    ids=repr,
)
def test_probabilities_are_as_good_as_one_machines(form, class_weight, sizes):
    (X, y), test = noisy_words(sum(sizes), **form), noisy_words(4000, **form, seed=9)
    model = wk.AveragedPerceptron(max_iter=5, probability=True, class_weight=class_weight)
    weights = np.arange(len(y)) % 5
    expected = log_loss(model.fit(X, y, weights), *test)
    tolerance = 1.03 if len(y) > 100 else 1.1
    assert log_loss(fit_parts(model, X, y, weights, sizes), *test) < tolerance * expected
    plain = fit_parts(model._untrained().set_params(probability=False), X, y, weights, sizes)
    assert_equal(model.coef_, plain.coef_)


def test_probabilities_from_a_sample_of_the_rows(monkeypatch):
    (X, y), test = noisy_words(4000), noisy_words(4000, seed=9)
    model = wk.AveragedPerceptron(max_iter=5, probability=True)
    expected = log_loss(model.fit(X, y), *test)
    monkeypatch.setattr("winnowkit.base.calibration.ENOUGH_ROWS", 500)
    assert log_loss(fit_parts(model, X, y, np.ones(4000), [2000] * 2), *test) < 1.03 * expected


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


def shuffler(folder):
    """A function that shuffles a part in a new way each time, and keeps a copy of each result."""

    def shuffled(part):
        order = np.random.default_rng().permutation(len(part))
        part = part.iloc[order].reset_index(drop=True) if hasattr(part, "iloc") else part[order]
        with tempfile.NamedTemporaryFile(dir=folder, suffix=".npy", delete=False) as file:
            np.save(file, np.asarray(part))
        return part

    return shuffled


# The columns are the features, the label, the weight and the number of the row.
TABLE = pd.DataFrame(np.c_[X, y, 1 + np.arange(600) % 3, np.arange(600)]).rename(columns=str)
FEATURES = list(TABLE.columns[:13])
FORMS = {
    "names": lambda f: (f.drop(columns="15"), "13", "14"),
    "integer names": lambda f: (f.drop(columns="15").rename(columns=int), 13, 14),
    "series": lambda f: (f[FEATURES], f["13"].astype(int), f["14"]),
    "a name and a series": lambda f: (f[[*FEATURES, "13"]], "13", f["14"] * 1),
    "values": lambda f: (f[FEATURES].values, f["13"].values, f["14"].values),
    "values and series": lambda f: (f[FEATURES].values, f["13"], f["14"]),
    "a frame and values": lambda f: (f[FEATURES], f["13"].values, f["14"]),
    "slices of values": lambda f: (f.values[:, :13], f.values[:, 13], f.values[:, 14]),
    "known lengths": lambda f: [f[c].to_dask_array([150] * 4) for c in (FEATURES, "13", "14")],
}


def assert_learned_each_part_once(model, folder):
    parts = sorted((np.load(file) for file in folder.glob("*.npy")), key=lambda p: p[:, -1].min())
    assert len(parts) == 4
    rows = np.vstack(parts)
    expected = fit(in_order(), blocks(rows[:, :13]), rows[:, 13], rows[:, 14])
    assert_close(model.coef_, expected.coef_)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("stored", [False, True], ids=["in memory", "in Parquet"])
def test_a_shuffled_partition_keeps_its_labels_and_weights(form, stored, tmp_path):
    frame = dd.from_pandas(TABLE, npartitions=4)
    if stored:
        frame.to_parquet(tmp_path / "table")
        frame = dd.read_parquet(tmp_path / "table")
    frame = frame.map_partitions(shuffler(tmp_path), meta=TABLE[:0], clear_divisions=True)
    assert_learned_each_part_once(fit(in_order(), *FORMS[form](frame)), tmp_path)


@pytest.mark.parametrize("chunks", [{}, {0: 70}, {1: 5}], ids=repr)
def test_a_shuffled_block_keeps_its_labels_and_weights(chunks, tmp_path):
    rows = blocks(TABLE.to_numpy()).map_blocks(shuffler(tmp_path), meta=X[:0])
    cut = rows.rechunk(chunks) if chunks else rows
    model = fit(in_order(), rows[:, :13] * 1, cut[:, 13].astype(int), cut[:, 14])
    assert_learned_each_part_once(model, tmp_path)


@pytest.mark.parametrize("method", ["p2p", "tasks", "disk"])
@pytest.mark.parametrize("form", ["names", "series", "values", "values and series"])
def test_a_shuffle_between_partitions_keeps_labels(form, method):
    frame = dd.from_pandas(TABLE, npartitions=12)
    frame = frame.shuffle("15", npartitions=3, ignore_index=True, shuffle_method=method)
    if method == "disk" and "values" in form:
        with pytest.raises(ValueError, match="persist"):
            fit(in_order(), *FORMS[form](frame))
        frame = frame.persist()
    model = fit(wk.AveragedPerceptron(max_iter=3), *FORMS[form](frame))
    assert model.score(X, y) > 0.9


@pytest.mark.parametrize("form", ["names", "series"])
def test_some_columns_of_a_parquet_frame(form, tmp_path):
    dd.from_pandas(TABLE, npartitions=4).to_parquet(tmp_path)
    model = fit(in_order(), *FORMS[form](dd.read_parquet(tmp_path)))
    assert (model.n_seen_, model.score(X, y) > 0.9) == (1200, True)


def test_arrays_from_parquet_columns_need_their_lengths(tmp_path):
    """Dask joins more files into one block for an array with fewer of their columns."""
    dd.from_pandas(TABLE, npartitions=12).to_parquet(tmp_path)
    frame = dd.read_parquet(tmp_path)
    arrays = frame[FEATURES].values, frame["13"].values
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        fit(in_order(), *arrays)
    assert fit(in_order(), *(array.compute_chunk_sizes() for array in arrays)).score(X, y) > 0.9

    frame = frame.shuffle("15")
    with pytest.raises(ValueError, match="persist"):
        fit(in_order(), *(frame[c].values.compute_chunk_sizes() for c in (FEATURES, "13")))


@pytest.mark.parametrize(
    "form",
    [np.array, sparse.coo_array, lambda Y: da.from_array(Y, chunks=(77, 2)), as_sets],
    ids=["array", "sparse", "Dask array", "sets"],
)
def test_each_form_of_many_labels(form):
    Y = (X[:, :3] > 0).astype(int)
    expected = fit(
        in_order(), [0, 150, 300, 450], read=lambda i: (X[i : i + 150], Y[i : i + 150], 2)
    )
    assert_same(fit(in_order(), blocks(), form(Y), 2), expected, X)


def test_persisted_collections():
    frame = dd.from_pandas(TABLE, npartitions=4).persist()
    expected = fit(in_order(), blocks().persist(), blocks(y).persist(), TABLE["14"])
    for form in FORMS.values():
        assert_close(fit(in_order(), *form(frame)).coef_, expected.coef_)


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_a_text_field_of_table_files(suffix, tmp_path):
    """In the first file with rows, the text looks like numbers."""
    frame = pd.DataFrame({"kind": list("abab"), "note": ["1", "2", "call 1", "win 2"]})
    parts, files = [frame[:0], frame[:2], frame[2:]], [tmp_path / f"{i}.{suffix}" for i in "123"]
    for part, file in zip(parts, files, strict=True):
        as_lines = part.to_json(orient="records", lines=True)
        file.write_text(part.to_csv(index=False) if suffix == "csv" else as_lines)
    model = fit(in_order(features=wk.Features(text="note")), files, "kind")
    expected = fit(model._untrained(), [1, 2], read=lambda i: (parts[i][["note"]], parts[i].kind))
    assert list(model.feature_names_in_) == ["note=1", "note=2", "note=call", "note=win"]
    assert_same(model, expected, frame[["note"]])
    with pytest.raises(ValueError, match="text field 'Note'"):
        fit(in_order(features=wk.Features(text="Note")), files, "kind")


def test_svmlight_files_of_different_widths(tmp_path):
    narrow = X.round(3)
    narrow[:150, 9:] = 0
    files = [tmp_path / f"{part}.svm" for part in range(4)]
    for file, rows in zip(files, np.split(np.arange(600), 4), strict=True):
        dump_svmlight_file(narrow[rows], y[rows], str(file))
    model = fit(in_order(wk.Winnow2), files)
    assert_same(model, fit(in_order(wk.Winnow2), blocks(narrow), y), X)
    assert type(model.predict_one(X[0])) is int


@pytest.mark.parametrize("kind", [wk.AveragedPerceptron, wk.Winnow2])
@pytest.mark.parametrize("hash_bits", [None, 4])
def test_svmlight_files_with_an_open_width(kind, hash_bits, tmp_path):
    files = [tmp_path / name for name in ("empty.svm", "narrow.svm", "wide.svm")]
    for file, text in zip(files, ["", "1 2:1\n0 3:1\n", "1 2:1 900:2\n0 5000:1\n"], strict=True):
        file.write_text(text)
    model = in_order(kind, features=wk.Features(open_width=True, hash_bits=hash_bits))
    rows, labels = wk.read_svmlight(files[2])
    local = model._untrained().fit(rows, labels)
    assert_same(fit(model, files[2:]), local, rows)
    assert fit(model, files).n_features_in_ == local.n_features_in_ == (16 if hash_bits else 5001)
    assert model.n_seen_ == 4 * model.n_iter_
    if kind is wk.Winnow2:
        assert_equal(model.intercept_, [-128])


def test_table_files_of_any_format(tmp_path):
    frame = FRAME.round(3).assign(fruit=NAMES[y])
    files = [tmp_path / name for name in ("a.csv", "b.tsv.gz", "c.parquet", "d.jsonl")]
    frame.iloc[:150].to_csv(files[0], index=False)
    frame.iloc[150:300, ::-1].to_csv(files[1], index=False, sep="\t")
    frame.iloc[300:450].set_index("fruit", append=True).to_parquet(files[2])
    frame.iloc[450:].to_json(files[3], orient="records", lines=True)
    expected = fit(in_order(), blocks(X.round(3)), NAMES[y]).decision_function(X)
    assert_close(fit(in_order(), files, "fruit").decision_function(FRAME), expected)


@pytest.mark.parametrize(
    ("arguments", "error", "reason"),
    [
        ((blocks(np.where(X > 3, np.nan, X)), y), ValueError, "NaN"),
        ((blocks(), y[1:]), ValueError, "600 rows, but y has 599"),
        ((blocks(), np.append(y, 0)), ValueError, "600 rows, but y has 601"),
        ((blocks(), blocks(np.append(y, 0))), ValueError, "600 rows, but y has 601"),
        ((blocks(), y, np.ones(601)), ValueError, "600 rows"),
        ((blocks(), y, blocks(np.ones(599))), ValueError, "600 rows, but sample_weight has 599"),
        ((blocks(), [*y[1:].tolist(), "a"]), TypeError, "does not go with"),
        ((blocks(), "label"), TypeError, "one answer for each example"),
        ((PARTS, "lable"), ValueError, "y='lable' is none of the frame's columns"),
        ((PARTS, y), ValueError, "a column's name or a Dask series"),
        ((PARTS.values, y), ValueError, "compute_chunk_sizes"),
        ((PARTS, blocks(y, 200)), ValueError, "4 parts, but y has 3"),
        ((PARTS[PARTS.f0 > 9], blocks(y)), ValueError, "has 0 rows, but that of y has 150"),
        ((PARTS, blocks(y[:-1])), ValueError, "has 150 rows, but that of y has 149"),
        ((PARTS.sample(frac=1), PARTS.f0 > 0), ValueError, "in another order"),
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


@pytest.mark.parametrize(("n_rows", "n_labels"), [(0, 5), (5, 0), (5, 6), (6, 5)])
def test_what_read_returns_must_have_one_length(n_rows, n_labels):
    shards = {"good": (X, y), "bad": (X[:n_rows], y[:n_labels])}
    with pytest.raises(ValueError, match=f"{n_rows} rows, but its y has {n_labels}"):
        fit(in_order(), [*shards], read=shards.get)


def test_a_class_weight_must_name_a_label_of_some_shard():
    rows = np.argsort(y, kind="stable")
    parts = da.from_array(X[rows], chunks=(tuple(np.bincount(y).tolist()), -1))
    model = fit(in_order(class_weight={0: 2, 2: 0}), parts, y[rows])
    assert (model.classes_.tolist(), model.n_seen_) == ([0, 1], 2 * np.sum(y != 2))
    with refused(model.set_params(class_weight={0: 2, "1": 3}), "weight for '1'"):
        fit(model, parts, y[rows])
    model = fit(in_order(class_weight={3: 2}, classes=range(4)), parts, y[rows])
    assert model.classes_.tolist() == [0, 1, 2, 3]


def test_limits_hold_for_the_shards_together():
    def read(part):
        return [{f"{part}{letter}": 1} for letter in "ab"], [2 * part, 2 * part + 1]

    for limit in ("max_features", "max_classes"):
        with pytest.raises(wk.LimitError, match=f"{limit}=3"):
            fit(in_order(limits=wk.Limits(**{limit: 3})), [0, 1], read=read)
    model = fit(in_order(limits=wk.Limits(max_features=3, when_full="skip")), [0, 1], read=read)
    assert (list(model.feature_names_in_), model.n_skipped_names_) == (["0a", "0b", "1a"], 2)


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


def test_predictions_stay_with_their_rows(tmp_path):
    model = in_order().fit(TABLE[FEATURES], NAMES[y])
    frame = dd.from_pandas(TABLE, npartitions=4)
    frame = frame[frame["15"] >= 200].map_partitions(
        shuffler(tmp_path), meta=TABLE[:0], clear_divisions=True
    )
    result = frame.assign(answer=predict(model, frame[FEATURES])).compute()
    assert_equal(result.answer.to_numpy(), model.predict(result[FEATURES]))
    assert len(result) == 400

    rows = frame[FEATURES].values
    rows, scores = dask.compute(rows, predict(model, rows, method="decision_function"))
    assert_equal(scores, model.decision_function(rows))
    assert len(rows) == 400


def deadly_labels(fuse):
    """Labels that end their worker when a third round reads them, if the fuse is there."""

    class Deadly(list):
        n_reads = 0
        shape = property(lambda self: (len(self),))

        def __array__(self, *args, **kwargs):
            self.n_reads += 1
            if self.n_reads > 3 and fuse.exists():
                fuse.unlink()
                os._exit(1)
            return np.array(self[:])

    return Deadly


def test_a_shuffled_shard_that_is_loaded_again_keeps_its_labels(tmp_path, client):
    fuse = tmp_path / "fuse"
    deadly = deadly_labels(fuse)
    rows = blocks(TABLE.to_numpy()).map_blocks(shuffler(tmp_path), meta=X[:0])
    labels = rows[:, 13].map_blocks(
        lambda part, block_id: deadly(part) if block_id == (2,) else part, meta=y[:0]
    )
    fuse.touch()
    model = fit(wk.AveragedPerceptron(max_iter=5), rows[:, :13], labels)
    assert not fuse.exists()
    assert len([*tmp_path.glob("*.npy")]) > 4
    assert (model.n_seen_, model.score(X, y) > 0.9) == (3000, True)
    client.wait_for_workers(2)


def test_a_shard_that_comes_back_with_other_features_is_refused():
    start = tasks.blank_model(Shard([["a"], ["b"]], [0, 1]), 0, wk.Perceptron(), 0)
    with pytest.raises(ValueError, match="loaded again"):
        tasks.run_pass(Shard([["a"], ["c"]], [0, 1]), 0, wk.Perceptron(), 0, start, None)


def test_a_worker_that_dies_in_mid_training_changes_nothing(tmp_path, client):
    fuse = tmp_path / "fuse"
    deadly = deadly_labels(fuse)

    def read(part):
        labels = y[part::4].tolist()
        return X[part::4], deadly(labels) if part == 2 else labels

    undisturbed = fit(wk.AveragedPerceptron(max_iter=5), [0, 1, 2, 3], read=read)
    workers = set(client.nthreads())
    fuse.touch()
    disturbed = fit(wk.AveragedPerceptron(max_iter=5), [0, 1, 2, 3], read=read)
    assert not fuse.exists()
    assert workers - set(client.nthreads())
    assert_same(disturbed, undisturbed, X)
    client.wait_for_workers(2)


@pytest.mark.parametrize("kind", [wk.AdaptivePerceptron, wk.AdaptiveRegressor])
def test_the_adaptive_learners_stop_early_and_do_as_well_as_fit(kind):
    rng = np.random.default_rng(0)
    Z = rng.normal(size=(6000, 8))
    rows, targets = (Z + 3) * np.logspace(-2, 3, 8), Z @ np.arange(8) + 3 * rng.normal(size=6000)
    targets = np.digitize(targets, [-5, 5]) if kind is wk.AdaptivePerceptron else 1e6 + targets
    model = fit(kind(), da.from_array(rows[:4000], chunks=(1000, 8)), targets[:4000])
    alone = kind().fit(rows[:4000], targets[:4000])
    assert model.n_iter_ < model.max_iter
    assert (
        model.score(rows[4000:], targets[4000:]) > alone.score(rows[4000:], targets[4000:]) - 0.01
    )
    if kind is wk.AdaptivePerceptron:
        assert np.abs(model.predict_proba(rows) - alone.predict_proba(rows)).mean() < 0.02
