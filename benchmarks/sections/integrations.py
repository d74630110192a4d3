"""
Imported scikit-learn models beside the originals, exported models in ONNX Runtime, and training on
a local Dask cluster of single-threaded workers. Dask's times include reading the files, but not
starting the workers. Its traffic is what workers fetch from each other. A voted model
needs only 99.9% of its scores within the tolerance, since rounding can change a voter's sign.
"""

import pickle
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from sklearn import linear_model, svm
from sklearn.datasets import dump_svmlight_file
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import winnowkit as wk
import winnowkit.dask
from benchmarks.cluster import WorkerKiller, bytes_between_workers, local_client
from benchmarks.data import as_dense, chosen, data_directory, load, size_in_bytes
from benchmarks.report import (
    format_bytes,
    format_seconds,
    markdown_table,
    skipped_for_lack_of_data,
    speed_table,
    verdict,
)
from benchmarks.timing import Comparison, Peer, calls, compare
from benchmarks.workloads import dense_problem, sparse_problem

_N_SHARDS = 8
_ONNX_TOLERANCE = 1e-4
_ONNX_ROWS = 5000
_ROWS_PER_FILE, _COPIES_PER_FILE = 10_000, 20


def run() -> Iterator[str]:
    yield speed_table("Imported from scikit-learn, one row of 100 float64", _imported())
    if data_directory() is None:
        yield skipped_for_lack_of_data("ONNX Runtime, and Dask's accuracy")
    else:
        header = ("Data", "Model", "Same labels", "Scores within", "Largest error", "Met")
        title = f"ONNX Runtime: 99.9% of labels, scores within {_ONNX_TOLERANCE:g} of the largest"
        yield markdown_table(title, header, _exported())
        header = (
            "Data",
            "Learner",
            "One machine",
            "Dask",
            "Met",
            "Model",
            "Data",
            "Traffic a round",
        )
        title = f"Dask, {_N_SHARDS} shuffled shards: within one point"
        yield markdown_table(title, header, _mixed())
    yield markdown_table(
        "Dask on svmlight files", ("Trial", "Result", "Target", "Met"), _on_files()
    )


def _imported() -> Iterator[Comparison]:
    X, y = dense_problem(6250, 100)
    for name, estimator, target in [
        ("Perceptron", linear_model.Perceptron(), 500),
        ("LogisticRegression", linear_model.LogisticRegression(), 500),
        ("StandardScaler, LinearSVC", make_pipeline(StandardScaler(), svm.LinearSVC()), 500),
        ("SVC", svm.SVC(), 20),
    ]:
        theirs = estimator.fit(X[:1250], y[:1250])
        ours, rows = wk.from_sklearn(theirs), list(X[1250:])
        if [ours.predict_one(row) for row in rows] != theirs.predict(X[1250:]).tolist():
            raise AssertionError(f"the imported {name} gives other labels")
        work = f"{name}, {len(theirs.support_):,} vectors" if name == "SVC" else name
        peer = Peer("scikit-learn", calls(theirs.predict, [row[None] for row in rows[:50]]), target)
        yield from compare(work, {"from_sklearn": calls(ours.predict_one, rows[:500])}, peer)


def _exported() -> Iterator[tuple[str, ...]]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    for name in chosen("a9a", "letter", "mnist"):
        X, y, X_test, _ = load(name)
        X, y, X_test = X[:_ONNX_ROWS], y[:_ONNX_ROWS], np.float32(as_dense(X_test[:_ONNX_ROWS]))
        for model in [
            wk.Winnow2(max_iter=5),
            wk.AveragedPerceptron(probability=True),
            wk.VotedPerceptron(max_iter=1),
            wk.Forgetron(kernel="poly", max_iter=1),
            wk.BudgetSVC(max_iter=1),
            wk.SVC(),
        ]:
            exported = wk.to_onnx(model.fit(X, y)).SerializeToString()
            session = onnxruntime.InferenceSession(exported, options)
            labels, scores = session.run(["label", "scores"], {"X": X_test})
            expected = model.decision_function(X_test)
            is_vote = isinstance(model, wk.VotedPerceptron)
            same = np.mean(labels == model.predict(X_test))
            errors = np.abs(scores - expected) / np.abs(expected).max()
            within = np.mean(errors <= _ONNX_TOLERANCE)
            met = verdict(same >= 0.999 and within >= (0.999 if is_vote else 1))
            yield name, repr(model), f"{same:.2%}", f"{within:.3%}", f"{errors.max():.1e}", met


def _mixed() -> Iterator[tuple[str, ...]]:
    for name in chosen("20news", "mnist"):
        X, y, X_test, y_test = load(name)
        shards = np.array_split(np.random.default_rng(0).permutation(len(y)), _N_SHARDS)
        with tempfile.TemporaryDirectory() as folder, local_client(2) as client:
            files = [Path(folder, f"{number}.pickle") for number in range(_N_SHARDS)]
            for file, rows in zip(files, shards, strict=True):
                file.write_bytes(pickle.dumps((X[rows], y[rows])))
            for kind in (wk.AveragedPerceptron, wk.BalancedWinnow):
                before = bytes_between_workers(client)
                model = wk.dask.fit(kind(), files, read=_unpickled)
                traffic = (bytes_between_workers(client) - before) // model.n_iter_
                alone, mixed = (m.score(X_test, y_test) for m in (kind().fit(X, y), model))
                sizes = map(format_bytes, (model.n_bytes_, size_in_bytes(X), traffic))
                met = verdict(mixed >= alone - 0.01)
                yield name, kind.__name__, f"{alone:.2%}", f"{mixed:.2%}", met, *sizes


def _unpickled(file: Path) -> Any:
    return pickle.loads(file.read_bytes())


def _on_files() -> Iterator[tuple[str, ...]]:
    with tempfile.TemporaryDirectory() as folder:
        files = _write_files(Path(folder))
        size = format_bytes(sum(file.stat().st_size for file in files))
        with local_client(1):
            alone, _ = min((_timed_fit(files) for _ in range(2)), key=lambda result: result[0])
        with local_client(2) as client:
            both, model = min((_timed_fit(files) for _ in range(2)), key=lambda result: result[0])
            times = f"{alone / both:.2f}x ({format_seconds(both)}, {format_seconds(alone)})"
            yield f"Two workers beside one, {size}", times, "1.6x", verdict(alone / both >= 1.6)

            bound = (_N_SHARDS + 2) * model.n_bytes_
            for share, some in [
                ("all the rows", files),
                ("5% of them", _write_files(Path(folder, "small"), 1)),
            ]:
                before = bytes_between_workers(client)
                n_rounds = _timed_fit(some)[1].n_iter_
                traffic = (bytes_between_workers(client) - before) // n_rounds
                target = f"a model for each shard and worker: {format_bytes(bound)}"
                yield (
                    f"Traffic a round, {share}",
                    format_bytes(traffic),
                    target,
                    verdict(traffic <= bound),
                )

            workers = set(client.nthreads())
            client.register_plugin(WorkerKiller(client, n_passes=3 * _N_SHARDS + 2))
            same = np.array_equal(_timed_fit(files)[1].coef_, model.coef_)
            same &= len(workers - set(client.nthreads())) == 1
            result = "identical weights" if same else "other weights, or no kill"
            yield "A worker killed in round 4", result, "the same model", verdict(same)


def _write_files(folder: Path, n_copies: int = _COPIES_PER_FILE) -> list[Path]:
    """Rows are repeated, since writing them all afresh would take longer than the trial."""
    X, y = sparse_problem(_N_SHARDS * _ROWS_PER_FILE, 10_000, 50)
    X.data = X.data.round(3)
    folder.mkdir(exist_ok=True)
    files = [folder / f"{number}.svm" for number in range(_N_SHARDS)]
    for number, file in enumerate(files):
        dump_svmlight_file(X[number::_N_SHARDS], y[number::_N_SHARDS], str(file))
        file.write_bytes(file.read_bytes() * n_copies)
    return files


def _timed_fit(files: list[Path]) -> tuple[float, wk.AveragedPerceptron]:
    start = time.perf_counter()
    model = wk.dask.fit(wk.AveragedPerceptron(), files)
    return time.perf_counter() - start, model
