"""Options and exit statuses common to every subcommand."""

import os
import subprocess
import sys
from importlib.metadata import entry_points, version

import pytest

from winnowkit.cli import demo, main

COMMAND = [sys.executable, "-m", "winnowkit"]


def test_the_installed_command_is_main():
    (entry_point,) = entry_points(group="console_scripts", name="winnowkit")
    assert entry_point.load() is main


def test_version():
    result = subprocess.run([*COMMAND, "--version"], capture_output=True, text=True, check=True)
    assert result.stdout == f"winnowkit {version('winnowkit')}\n"


def test_help_lists_the_subcommands(capsys):
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["--help"])
    assert "demo" in capsys.readouterr().out


@pytest.mark.parametrize("argv", [[], ["unknown"], ["demo", "--unknown"]])
def test_misuse_prints_the_usage(argv, capsys):
    with pytest.raises(SystemExit, match=r"^2$"):
        main(argv)
    assert "usage: winnowkit" in capsys.readouterr().err


def test_an_interrupt_ends_quietly(monkeypatch, capsys):
    def interrupt(arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(demo, "run", interrupt)
    assert main(["demo"]) == 130
    assert capsys.readouterr().err == ""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows reports a closed pipe as EINVAL")
def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as pipe:
        result = subprocess.run(
            [*COMMAND, "demo"], stdout=pipe, stderr=subprocess.PIPE, text=True, check=False
        )
    assert (result.returncode, result.stderr) == (141, "")
