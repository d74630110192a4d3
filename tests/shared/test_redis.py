"""Several machines, each a folder, and a real Redis server between them."""

import logging
import sys
import traceback
from contextlib import suppress

import pytest

from tests.shared.support import PATIENCE, eventually, teach, words
from tests.support import assert_same
from winnowkit import AdaptivePerceptron, Perceptron

redis = pytest.importorskip("redis")
PROBES = [x for x, _ in words(0, 40)]


@pytest.fixture
def machine(redis_server, share, tmp_path):
    def open_(name, learner=None, **options):
        return share(learner, redis_server.url, folder=tmp_path / name, **options)

    return open_


def teach_patiently(model, examples):
    def is_taken(example):
        with suppress(OSError):
            return teach(model, [example])

    for example in examples:
        eventually(lambda example=example: is_taken(example))


def assert_all_serve(expected, *models):
    for model in models:
        model.sync(PATIENCE)
        assert_same(model, expected, PROBES)


def test_new_and_lagging_machines_start_from_the_checkpoint_in_redis(machine, redis_server):
    first = machine("first", Perceptron(), max_backlog=4000)
    machine("lagging", AdaptivePerceptron()).close()
    first.replace(teach(AdaptivePerceptron(), words(0, 10)))
    teach_patiently(first, words(10, 500))
    alone = teach(AdaptivePerceptron(), words(0, 500))
    assert_all_serve(alone, first)
    first.close()

    client = redis_server.client
    assert client.xlen("winnowkit") < 100
    [checkpoint] = client.keys("winnowkit:file:*")
    assert client.ttl(checkpoint) == -1
    assert_all_serve(alone, machine("lagging"), machine("new"))


def test_a_replacement_of_several_pieces_reaches_another_machine(machine):
    first, second = machine("first", Perceptron()), machine("second")
    large = teach(Perceptron(), [([f"w{n}" for n in range(100_000)], 0), *words(0, 9)])
    first.replace(large)
    assert_all_serve(large, first, second)


def test_while_redis_is_down_scoring_goes_on_and_nothing_is_lost(machine, redis_server, caplog):
    redis_server.client.config_set("appendfsync", "always")
    first, second = machine("first", Perceptron()), machine("second")
    teach(first, words(0, 30)).sync(PATIENCE)
    teach(second, words(30, 60))
    redis_server.kill()

    with pytest.raises(ConnectionError, match="Redis cannot be used") as caught:
        first.learn_one(["lost"], 0)
    with pytest.raises(TimeoutError, match="Redis cannot be used"):
        first.sync(0.01)
    late = machine("first")
    assert first.predict_one(["shared1"]) == late.predict_one(["shared1"]) == 1
    eventually(lambda: any(record.levelno == logging.ERROR for record in caplog.records))
    shown = caplog.text + "".join(traceback.format_exception(caught.value)) + repr(first)
    assert redis_server.password not in shown

    redis_server.start()
    teach(late, words(60, 90))
    assert_all_serve(teach(Perceptron(), words(0, 90)), first, second, late)


def test_a_lost_answer_adds_no_second_entry(machine, monkeypatch):
    model = machine("first", Perceptron())
    model.learn_one(["w0", "shared0"], 0)  # so that Redis knows the script
    model._worker.pause()
    read, failures = redis.Connection.read_response, [redis.ConnectionError("reset")]

    def read_and_lose(*arguments, **options):
        answer = read(*arguments, **options)
        if failures and isinstance(answer, list):
            raise failures.pop()
        return answer

    monkeypatch.setattr(redis.Connection, "read_response", read_and_lose)
    try:
        with pytest.raises(ConnectionError, match="reset"):
            teach(model, words(1, 2))
    finally:
        model._worker._is_parent = False
        model._worker.resume(in_child=False)
    assert_all_serve(teach(Perceptron(), words(0, 2)), model)


def test_an_emptied_redis_begins_again_from_what_was_learned(machine, redis_server):
    first, second = machine("first", Perceptron()), machine("second")
    assert_all_serve(teach(Perceptron(), words(0, 20)), teach(first, words(0, 20)), second)
    redis_server.client.flushall()
    teach_patiently(second, words(20, 40))
    assert_all_serve(teach(Perceptron(), words(0, 40)), first, second, machine("new"))


def test_if_redis_loses_its_last_entries_every_machine_follows_it(machine, redis_server):
    client, model = redis_server.client, machine("first", Perceptron())
    teach(model, words(0, 10))
    backup = {key: client.dump(key) for key in client.keys()}  # noqa: SIM118
    teach(model, words(100, 105)).sync(PATIENCE)
    model.close()
    for key, content in backup.items():
        client.restore(key, 0, content, replace=True)
    other = teach(machine("second"), words(10, 30))
    assert_all_serve(teach(Perceptron(), words(0, 30)), machine("first"), other)


def test_a_folder_keeps_to_its_own_journal(machine, share, tmp_path):
    teach(machine("spam", Perceptron()), words(0, 3)).close()
    ads = machine("ads", Perceptron(), stream="ads")
    assert ads.lag_ == 0
    with pytest.raises(ValueError, match="belongs to another model"):
        machine("ads")
    with pytest.raises(ValueError, match="in Redis, not SQLite"):
        share(Perceptron(), folder=tmp_path / "ads")
    share(Perceptron(), folder=tmp_path / "local")
    with pytest.raises(ValueError, match="in SQLite, not Redis"):
        machine("local")


@pytest.mark.parametrize(
    "url", ["redis://:{0}@{1}/0", "redis://:{0}/x@{1}", "redis://u:{0}#@{1}", "reds://:{0}@{1}"]
)
def test_no_error_shows_a_password(url, share, redis_server):
    password = "hunter" + "2"
    with pytest.raises((ValueError, ConnectionError)) as caught:
        share(Perceptron(), url.format(password, f"127.0.0.1:{redis_server.port}"))
    assert password not in "".join(traceback.format_exception(caught.value))


def test_without_the_library_it_names_the_extra(share, redis_server, monkeypatch):
    monkeypatch.setitem(sys.modules, "redis", None)
    with pytest.raises(ImportError, match=r"winnowkit\[redis\]"):
        share(Perceptron(), redis_server.url)
