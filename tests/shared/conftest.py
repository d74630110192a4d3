from contextlib import ExitStack

import pytest

import winnowkit
from tests.shared.support import RedisServer
from winnowkit.shared import worker


@pytest.fixture(autouse=True)
def _look_often(monkeypatch):
    monkeypatch.setattr(worker, "_SECONDS_BETWEEN_LOOKS", 0.005)
    monkeypatch.setattr(worker, "_SECONDS_AFTER_FAILURE", 0.02)


@pytest.fixture
def redis_server(tmp_path_factory):
    server = RedisServer(tmp_path_factory.mktemp("redis"))
    yield server
    server.client.close()
    server.kill()


@pytest.fixture(params=["SQLite", "Redis"])
def journal(request):
    return request.getfixturevalue("redis_server").url if request.param == "Redis" else None


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "model"


@pytest.fixture
def share(folder):
    """Opens a SharedModel, by default in `folder`, and closes it when the test ends."""
    with ExitStack() as stack:
        yield lambda *arguments, folder=folder, **options: stack.enter_context(
            winnowkit.SharedModel(folder, *arguments, **options)
        )
