"""A Redis server of the tests' own, and ways to wait for a background thread."""

import shutil
import socket
import subprocess
import time
from contextlib import suppress

import pytest

from winnowkit.shared.folder import Folder

PATIENCE = 120  # seconds; it only turns a hang into a failure


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result


def no_leader(folder):
    """A block in which nothing in the folder is learned. Enter it before opening the model."""
    folder.mkdir(exist_ok=True)
    return Folder(folder).leader_lock()


def words(start, stop):
    """Examples that each bring a name, with their labels."""
    return [([f"w{n}", f"shared{n % 3}"], n % 3) for n in range(start, stop)]


def teach(model, examples):
    for example in examples:
        model.learn_one(*example)
    return model


class RedisServer:
    """On loopback, with the persistence that the guide asks for."""

    password = "open-sesame"

    def __init__(self, folder):
        redis = pytest.importorskip("redis")
        if shutil.which("redis-server") is None:
            pytest.skip("needs redis-server")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.folder, self.not_ready = folder, redis.ConnectionError
        self.url = f"redis://:{self.password}@127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url)
        self.start()

    def start(self):
        settings = {
            "bind": "127.0.0.1",
            "port": self.port,
            "requirepass": self.password,
            "dir": self.folder,
            "appendonly": "yes",
            "appendfsync": "everysec",  # `always` differs only if the machine fails, or is slow
        }
        options = [word for name, value in settings.items() for word in (f"--{name}", str(value))]
        self.process = subprocess.Popen(["redis-server", *options], stdout=subprocess.DEVNULL)
        eventually(self._answers)

    def _answers(self):
        assert self.process.poll() is None, "redis-server did not start"
        with suppress(self.not_ready):
            return self.client.ping()

    def kill(self):
        self.process.kill()
        self.process.wait()
