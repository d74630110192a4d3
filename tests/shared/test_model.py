"""What one process sees of a shared model, with either journal."""

import gc
import os
import pickle
import stat
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import winnowkit
from tests.conformance.registry import learners
from tests.shared.support import PATIENCE, eventually, no_leader, teach, words
from tests.support import as_dicts, assert_same, stream
from winnowkit import AdaptivePerceptron, Features, Limits, Perceptron
from winnowkit.shared import encoding
from winnowkit.shared.journal import REPLACE, new_token

PROBES = [x for x, _ in words(0, 40)]


def synced(model):
    model.sync(PATIENCE)
    return model


@learners(online=True)
def test_it_is_one_learner_bit_for_bit_across_a_restart(learner, share):
    X, y = learner.data()
    X = as_dicts(X)
    with share(learner()) as model:
        synced(stream(model, X[:70], y[:70]))
    model = synced(stream(share(), X[70:], y[70:]))
    alone = stream(learner(), X, y)
    assert_same(model, alone, X)
    for method in ("predict_one", "decision_one", "explain_one"):
        np.testing.assert_equal(getattr(model, method)(X[0]), getattr(alone, method)(X[0]))
    assert (model.lag_, model.n_rejected_) == (0, 0)


def test_it_learns_the_feedback_of_many_workers_in_the_order_of_the_journal(share, folder, journal):
    with no_leader(folder), ThreadPoolExecutor(6) as pool:
        models = list(pool.map(lambda _: share(AdaptivePerceptron(), journal), range(3)))
        list(pool.map(teach, models * 2, [words(n, n + 100) for n in range(0, 600, 100)]))
        worker = models[0]._worker
        entries = [encoding.decode(data) for _, data in worker.journal.read(worker.served.progress)]
        assert [model.lag_ for model in models] == [600] * 3
    assert sorted(entries) == sorted((*example, 1.0) for example in words(0, 600))
    for model in models:
        assert_same(synced(model), teach(AdaptivePerceptron(), entries), PROBES)


def test_before_any_learning_it_answers_as_its_learner_does(share):
    model = share(AdaptivePerceptron(classes=["a", "b"]))
    assert (model.predict_one(["x"]), model.predict_proba_one(["x"], top=1)) == (None, {"a": 0.5})
    assert not hasattr(model, "n_seen_")
    with pytest.raises(winnowkit.NotFittedError):
        model.snapshot()
    with pytest.raises(ValueError, match="not one of the classes"):
        model.learn_one(["x"], "c")
    assert synced(model).lag_ == 0


def test_the_learner_is_copied_and_is_used_only_for_an_empty_folder(share, folder, tmp_path):
    learner = teach(Perceptron(), words(0, 5))
    learner.save(tmp_path / "own.npz", metadata={"release": 3})
    synced(teach(share(learner), words(5, 9))).close()
    model = share(AdaptivePerceptron())
    assert (learner.n_seen_, model.n_seen_, model.metadata_) == (5, 9, {"release": 3})
    assert repr(model) == f"SharedModel({str(folder)!r}, Perceptron())"
    assert_same(winnowkit.load(folder / "checkpoint.npz"), model, PROBES)
    assert {"n_seen_", "predict", "lag_"} <= set(dir(model))
    assert not hasattr(model, "fit")


BAD = [
    ({"n": "text"}, "a", 1),
    ({"kind": 3}, "a", 1),
    ({"new": float("inf")}, "a", 1),
    ({"n": 1e308, "m": 1e308}, "a", 1),
    ({"n": object()}, "a", 0),
    ([1.0, 2.0], "a", 1),
    ("bare", "a", 1),
    ({"n": 1}, 7, 1),
    ({"n": 1}, None, 1),
    ({"n": 1}, "a", -1),
    ({"n": 1}, "a", "heavy"),
    ({"n": 1}, "long label", 1),
    (dict.fromkeys("pqrstuvw", 1), "a", 1),
    ({"n" * 200: 1}, "a", 1),
]


@pytest.mark.parametrize("max_classes", [2, 3])
def test_bad_input_raises_what_the_learner_would_and_is_not_journaled(share, max_classes):
    limits = Limits(
        max_features=8, max_classes=max_classes, max_label_length=5, max_example_size=99
    )
    learner = Perceptron(limits=limits)
    teach(learner, [({"n": 5, "m": 5, "kind": "x"}, "a"), ({"n": -9, "m": -9}, "b")] * 2)
    model = share(learner)
    for example in BAD:
        with pytest.raises((ValueError, OverflowError)) as expected:
            learner.learn_one(*example)
        with pytest.raises(expected.type) as caught:
            model.learn_one(*example)
        assert str(caught.value) == str(expected.value)
    model.learn_one({"new": "x"}, "a")
    model.learn_one({"n": 1}, "long label", 0)
    assert (synced(model).n_seen_, model.n_rejected_) == (5, 0)


def test_nothing_in_the_journal_blocks_learning(share, folder, journal):
    with no_leader(folder):
        first, second = (share(Perceptron(features=Features()), journal) for _ in range(2))
        first.learn_one({"size": 3}, "a")
        second.learn_one({"size": "big"}, "b")
        second.learn_one({"size": 4}, 5)
        for data in (b"\xff{", b"[" * 100_000, b'[{"$":["import","os"]},0,1]', b"", REPLACE):
            first._worker.journal.append(new_token(), data)
        second.learn_one({"size": -3}, "b")
    assert (synced(first).n_seen_, first.n_rejected_) == (2, 7)
    first.close()
    second.close()
    assert synced(share(None, journal)).n_rejected_ == 7


def test_a_passing_lack_of_memory_rejects_nothing(share, monkeypatch):
    decode, failures = encoding.decode, [None, None, MemoryError]

    def decode_or_fail(data):
        if failures and (failure := failures.pop(0)):
            raise failure
        return decode(data)

    monkeypatch.setattr(encoding, "decode", decode_or_fail)
    model = synced(teach(share(Perceptron()), words(0, 9)))
    assert_same(model, teach(Perceptron(), words(0, 9)), PROBES)
    assert (failures, model.n_rejected_) == ([], 0)


def test_an_example_that_never_fits_in_memory_blocks_nothing(share, monkeypatch):
    decode = encoding.decode

    def decode_or_fail(data):
        if b'"w4"' in data or b'"w6"' in data:
            raise MemoryError
        return decode(data)

    monkeypatch.setattr(encoding, "decode", decode_or_fail)
    model = synced(teach(share(Perceptron()), words(0, 9)))
    assert_same(model, teach(Perceptron(), words(0, 4) + words(5, 6) + words(7, 9)), PROBES)
    assert model.n_rejected_ == 2


def test_a_method_that_is_kept_follows_the_model(share):
    model = share(Perceptron().fit([["a"], ["b"]], [0, 1]))
    predict = model.predict
    model.replace(Perceptron().fit([["a"], ["b"]], ["x", "y"]))
    synced(model)
    assert predict([["a"], ["b"]]).tolist() == ["x", "y"]
    assert model.snapshot("float32").predict_one(["b"]) == "y"


def test_a_replacement_made_from_the_checkpoint_keeps_its_own_metadata(share, folder, tmp_path):
    teach(Perceptron(), words(0, 5)).save(tmp_path / "first.npz", metadata={"release": 3})
    model = share(winnowkit.load(tmp_path / "first.npz"))
    model.replace(winnowkit.load(folder / "checkpoint.npz"))
    assert synced(model).metadata_ == {"release": 3}


def test_replace_takes_effect_at_its_place_in_the_journal(share, folder, journal):
    retrained = AdaptivePerceptron().fit(np.eye(2), ["left", "right"])
    with no_leader(folder):
        model = share(teach(Perceptron(), words(0, 5)), journal)
        other = share(None, journal)
        teach(model, words(5, 9)).replace(retrained)
        model.learn_one([0.5, 0.1], "left")  # which only the new model takes
        other.learn_one(*words(9, 10)[0])  # and only the old one
        assert (model.lag_, model.n_seen_) == (7, 5)
    retrained.learn_one([0.5, 0.1], "left")
    for each in (model, other):
        assert_same(synced(each), retrained, np.eye(2))
        assert each.n_rejected_ == 1
    eventually(lambda: not list(folder.glob("replacement-*")))

    other.replace(Perceptron())
    assert synced(model).predict_one(["w0"]) is None
    assert synced(teach(model, words(0, 3))).n_seen_ == 3


class Subclass(Perceptron):
    pass


@pytest.mark.parametrize(
    ("learner", "error", "message"),
    [
        (winnowkit.SVC(), TypeError, "with learn_one, not SVC"),
        (Subclass(), TypeError, "not Subclass"),
        (teach(Perceptron(), words(0, 2)).snapshot(), TypeError, "not Snapshot"),
        (Perceptron(learning_rate=-1), ValueError, "learning_rate"),
        (winnowkit.KernelPerceptron(kernel=np.dot), ValueError, "holds only data"),
        (teach(Perceptron(), words(0, 2)).set_params(probability=True), ValueError, "mid-stream"),
    ],
)
def test_a_learner_that_cannot_be_shared_is_refused(share, folder, learner, error, message):
    with pytest.raises(error, match=message):
        share(learner)
    model = share(Perceptron())
    with pytest.raises(error, match=message):
        model.replace(learner)
    assert model.lag_ == 0
    assert not [*folder.glob("replacement-*"), *folder.glob(".*.tmp")]


def test_bad_arguments_are_refused(share):
    for arguments, message in [
        ({}, "needs a learner"),
        ({"max_backlog": 0}, "max_backlog"),
        ({"stream": ""}, "stream"),
    ]:
        with pytest.raises(ValueError, match=message):
            share(**arguments)


def test_a_full_journal_refuses_feedback_until_it_is_learned(share, folder, journal):
    examples = iter(words(0, 1000))
    with no_leader(folder):
        model = share(Perceptron(), journal, max_backlog=2000)
        with pytest.raises(OSError, match="max_backlog=2,000"):
            teach(model, examples)
        with pytest.raises(OSError, match="the journal is full"):
            model.replace(Perceptron())
        n_taken = model.lag_
        assert 40 < n_taken < 60
        with pytest.raises(TimeoutError, match=r"not caught up after 0\.01 s"):
            model.sync(0.01)

    def takes_one():
        try:
            return teach(model, [next(examples)])
        except OSError:
            return None

    for _ in range(200):
        eventually(takes_one)
    assert synced(model).n_seen_ == n_taken + 200


@pytest.mark.skipif(os.name != "posix", reason="reads permission bits")
def test_only_the_owner_can_read_its_files(share, folder):
    mask = os.umask(0)
    try:
        model = synced(teach(share(Perceptron()), words(0, 5)))
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
        model.close()
        with no_leader(folder):
            share().replace(Perceptron())
            modes = {path.name[:8]: stat.S_IMODE(path.stat().st_mode) for path in folder.iterdir()}
    finally:
        os.umask(mask)
    assert modes.keys() >= {"checkpoi", "journal.", "snapshot", "replacem"}
    assert set(modes.values()) == {0o600}


def test_a_pickle_opens_the_same_model(share, journal):
    model = share(Perceptron(), journal, stream="spam")
    with pickle.loads(pickle.dumps(model)) as twin:
        teach(twin, words(0, 4))
    assert synced(model).n_seen_ == 4


def test_a_method_that_was_looked_up_earlier_follows_the_model(share):
    model = share(Perceptron())
    predict = model.predict_one
    synced(teach(model, words(0, 1)))
    assert predict(["w0"]) == 0


def test_a_closed_model_only_scores_and_another_leads(share):
    model = synced(teach(share(Perceptron()), words(0, 3)))
    other = share()
    model.close()
    model.close()
    with pytest.raises(RuntimeError, match="closed"):
        model.learn_one(["a"], 0)
    assert (synced(teach(other, words(3, 6))).n_seen_, model.n_seen_) == (6, 3)


def test_its_thread_ends_when_it_is_forgotten(folder):
    before = set(threading.enumerate())
    model = winnowkit.SharedModel(folder, Perceptron())
    [thread] = set(threading.enumerate()) - before
    del model
    gc.collect()
    thread.join(PATIENCE)
    assert not thread.is_alive()
