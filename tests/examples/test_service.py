"""The example service, as real servers with several workers on loopback."""

import http.client
import json
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

import pytest

import winnowkit
from tests.shared.support import PATIENCE, eventually
from tests.support import ROOT

pytest.importorskip("fastapi")
pytest.importorskip("uvicorn")
pytestmark = pytest.mark.skipif(os.name != "posix", reason="hands the server an open socket")

SPAM, HAM = {"text": "win a free prize", "links": 3}, {"text": "see you at lunch", "links": 0}
N_WORKERS = 2
GUNICORN = "gunicorn --worker-class uvicorn.workers.UvicornWorker --bind fd://{}"
SERVERS = {
    "uvicorn": "uvicorn --fd {}",
    "gunicorn": GUNICORN,
    "gunicorn --preload": f"{GUNICORN} --preload",
}


class Server:
    def __init__(self, process, port):
        self.process, self.port = process, port

    def request(self, method, path, body=None):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, PATIENCE)) as connection:
            connection.request(method, path, json.dumps(body), {"Content-Type": "application/json"})
            response = connection.getresponse()
            return response.status, json.loads(response.read() or "null")

    def post(self, path, body=None):
        return self.request("POST", path, body)

    def teach(self, n_examples):
        items = [{"record": SPAM, "label": "spam"}, {"record": HAM, "label": "ham"}]
        with ThreadPoolExecutor(4) as pool:
            answers = pool.map(self.post, ["/feedback"] * n_examples, items * n_examples)
            assert {status for status, _ in answers} == {204}

    def label(self, record):
        return self.post("/score", record)[1]["label"]

    def seen_by_each_worker(self):
        """Once each has caught up, by its process id."""
        seen = {}

        def ask():
            with ThreadPoolExecutor(4) as pool:
                for _, status in pool.map(self.request, ["GET"] * 4, ["/status"] * 4):
                    if status["lag"] == 0:
                        seen[status["worker"]] = status["seen"]
            return len(seen) >= N_WORKERS

        eventually(ask)
        return seen


@contextmanager
def running(name, folder):
    """It ends by killing the server and all its workers."""
    pytest.importorskip(name.split()[0])
    # A socket that is already listening needs no wait for start-up, and no guess at a free port.
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = f"{SERVERS[name].format(listener.fileno())} --workers {N_WORKERS}"
        process = subprocess.Popen(
            [sys.executable, "-m", *command.split(), "examples.service:app"],
            cwd=ROOT,
            # gunicorn keeps a control socket in one of the last two.
            env=os.environ | dict.fromkeys(["MODEL", "HOME", "XDG_RUNTIME_DIR"], str(folder)),
            pass_fds=[listener.fileno()],
            stdout=subprocess.DEVNULL,
            start_new_session=True,
        )
        port = listener.getsockname()[1]
    try:
        yield Server(process, port)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@pytest.mark.parametrize("name", SERVERS)
def test_every_worker_serves_all_feedback_whichever_is_killed(name, tmp_path):
    with running(name, tmp_path) as server:
        assert server.post("/score", SPAM)[0] == 503
        server.teach(100)
        workers = server.seen_by_each_worker()
        assert list(workers.values()) == [100] * N_WORKERS
        assert (server.label(SPAM), server.label(HAM)) == ("spam", "ham")
        status, body = server.post("/feedback", {"record": {"links": "many"}, "label": "spam"})
        assert (status, "'links' was a number" in body["detail"]) == (422, True)

        server.teach(20)
        for worker in workers:
            os.kill(worker, signal.SIGKILL)
        eventually(lambda: not any(map(exists, workers)))
        server.teach(20)
        assert list(server.seen_by_each_worker().values()) == [140] * N_WORKERS
        server.teach(20)

    with winnowkit.SharedModel(tmp_path) as model:
        model.sync(PATIENCE)
        assert (model.n_seen_, model.n_rejected_) == (160, 0)


def exists(process_id):
    with suppress(ProcessLookupError):
        os.kill(process_id, 0)
        return True
    return False


def test_a_swap_drops_no_request_and_reaches_every_worker(tmp_path):
    retrained = winnowkit.AveragedPerceptron(
        features=winnowkit.Features(text=["text"]), probability=True
    )
    retrained.fit([SPAM, HAM] * 10, ["junk", "mail"] * 10)
    with running("uvicorn", tmp_path) as server:
        server.teach(20)
        server.seen_by_each_worker()
        assert server.post("/swap")[0] == 404
        (tmp_path / "next.npz").write_bytes(b"damaged")
        assert server.post("/swap")[0] == 422
        assert server.label(SPAM) == "spam"

        retrained.save(tmp_path / "next.npz")
        with ThreadPoolExecutor(4) as pool:
            labels = pool.map(server.label, [SPAM] * 60)
            assert server.post("/swap")[0] == 204
            assert set(labels) <= {"spam", "junk"}
        assert set(server.seen_by_each_worker().values()) == {retrained.n_seen_}
        assert server.label(HAM) == "mail"
