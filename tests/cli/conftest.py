import io
import json
import sys
from pathlib import Path

import pytest

from winnowkit.cli import main


class Shell:
    """Runs commands in this process, in an empty folder."""

    def __init__(self, capsys, monkeypatch):
        self._capsys, self._monkeypatch = capsys, monkeypatch
        self.stderr = ""

    def write(self, name, content):
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def __call__(self, command, stdin="", status=0):
        self._monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        actual = main(command.split())
        stdout, self.stderr = self._capsys.readouterr()
        assert actual == status, self.stderr
        return stdout

    def json(self, command):
        return json.loads(self(f"{command} --json"))

    def error(self, command):
        self(command, status=1)
        [line] = self.stderr.splitlines()
        return line.removeprefix("winnowkit: error: ")


@pytest.fixture
def shell(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Shell(capsys, monkeypatch)
