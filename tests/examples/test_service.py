"""The example service, as a real server on loopback."""

import http.client
import json
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

import winnowkit

pytest.importorskip("fastapi")
pytest.importorskip("uvicorn")
pytestmark = pytest.mark.skipif(os.name != "posix", reason="hands the server an open socket")

SPAM, HAM = {"text": "win a free prize", "links": 3}, {"text": "see you at lunch", "links": 0}


class Server:
    def __init__(self, process, port):
        self.process, self.port = process, port

    def post(self, path, body=None):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request("POST", path, json.dumps(body), {"Content-Type": "application/json"})
            response = connection.getresponse()
            return response.status, json.loads(response.read() or "null")

    def teach(self, rounds=10):
        for _ in range(rounds):
            self.post("/feedback", {"record": SPAM, "label": "spam"})
            self.post("/feedback", {"record": HAM, "label": "ham"})

    def label(self, record):
        return self.post("/score", record)[1]["label"]


@contextmanager
def running(model, **settings):
    # A socket that is already listening needs no wait for start-up, and no guess at a free port.
    with socket.create_server(("127.0.0.1", 0)) as listener:
        process = subprocess.Popen(
            [sys.executable, "-m", "uvicorn", "examples.service:app", f"--fd={listener.fileno()}"],
            cwd=Path(__file__).parents[2],
            env=os.environ | {"MODEL": str(model), "CHECKPOINT_SECONDS": "3600"} | settings,
            pass_fds=[listener.fileno()],
            stdout=subprocess.DEVNULL,
        )
        port = listener.getsockname()[1]
    try:
        yield Server(process, port)
    finally:
        process.terminate()
        process.wait(60)


def test_it_learns_refuses_bad_input_and_resumes_after_a_kill(tmp_path):
    model = tmp_path / "model.npz"
    with running(model) as server:
        assert server.post("/score", SPAM)[0] == 503
        server.teach()
        status, body = server.post("/feedback", {"record": {"links": "many"}, "label": "spam"})
        assert (status, "'links' was a number" in body["detail"]) == (422, True)
        server.post("/checkpoint")
        before = server.post("/score", SPAM)
        assert (server.label(SPAM), server.label(HAM)) == ("spam", "ham")
        server.process.kill()

    with running(model) as server:
        assert server.post("/score", SPAM) == before
        assert server.post("/feedback", {"record": HAM, "label": "ham"})[1]["seen"] == 21
    assert winnowkit.load(model).n_seen_ == 21


def test_a_swap_drops_no_request_and_reaches_the_readers(tmp_path):
    model, candidate = tmp_path / "model.npz", tmp_path / "model.next.npz"
    with running(model) as writer, running(model, READ_ONLY="1") as reader:
        writer.teach()
        writer.post("/checkpoint")
        candidate.write_bytes(model.read_bytes()[:-9])
        assert writer.post("/swap")[0] == 422
        assert writer.label(SPAM) == "spam"

        retrained = winnowkit.AveragedPerceptron(
            features=winnowkit.Features(text=["text"]), probability=True
        )
        retrained.fit([SPAM, HAM] * 10, ["junk", "mail"] * 10).save(candidate)
        with ThreadPoolExecutor(4) as pool:
            labels = pool.map(writer.label, [SPAM] * 60)
            assert writer.post("/swap")[0] == 204
            assert set(labels) <= {"spam", "junk"}
        assert writer.label(SPAM) == "junk"

        reader.post("/checkpoint")
        assert reader.label(HAM) == "mail"
        assert reader.post("/feedback", {"record": HAM, "label": "ham"})[0] == 405
