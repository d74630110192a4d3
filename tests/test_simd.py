"""Run-time dispatch, and the numeric tests on every instruction set that this CPU has."""

import platform
import shutil
from pathlib import Path

import pytest

import winnowkit
from tests.support import run_python

CONFIG = winnowkit.show_config()
KNOWN = ["baseline", "neon", "avx2", "avx512"]  # From slowest to fastest.
OTHERS = [name for name in CONFIG["simd_available"] if name != CONFIG["simd"]]
PRINT_SIMD = "import winnowkit; print(winnowkit.show_config()['simd'])"


@pytest.mark.parametrize("name", OTHERS)
def test_numeric_tests_pass_on(name):
    assert run_python("-c", PRINT_SIMD, WINNOWKIT_SIMD=name).stdout.strip() == name
    options = ["-q", "-m", "numeric", "-p", "no:cacheprovider"]
    result = run_python("-m", "pytest", "tests", *options, WINNOWKIT_SIMD=name, PYTEST_ADDOPTS="")
    assert " passed" in result.stdout


def test_the_fastest_available_is_the_default(monkeypatch):
    monkeypatch.delenv("WINNOWKIT_SIMD", raising=False)
    fastest = max(CONFIG["simd_available"], key=KNOWN.index)
    assert run_python("-c", PRINT_SIMD).stdout.strip() == fastest


@pytest.mark.skipif(not Path("/proc/cpuinfo").exists(), reason="needs Linux's list of CPU flags")
def test_detection_agrees_with_the_operating_system():
    flags = set(Path("/proc/cpuinfo").read_text().split())
    assert ("avx2" in CONFIG["simd_available"]) == ({"avx2", "fma"} <= flags)
    assert "avx512" not in CONFIG["simd_available"] or "avx512f" in flags


@pytest.mark.parametrize("name", ["mmx", *(n for n in KNOWN if n not in CONFIG["simd_available"])])
def test_forcing_an_unavailable_set_fails_at_import(name):
    error = run_python("-c", PRINT_SIMD, check=False, WINNOWKIT_SIMD=name).stderr.splitlines()[-1]
    assert error.startswith("ImportError")
    assert name in error


@pytest.mark.skipif(
    platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"),
    reason="needs qemu-x86_64, to emulate an old CPU",
)
def test_it_runs_on_a_cpu_without_avx(monkeypatch):
    monkeypatch.delenv("WINNOWKIT_SIMD", raising=False)
    script = f"{PRINT_SIMD}; print(winnowkit.Perceptron().fit([[0], [1]], [0, 1]).predict_one([1]))"
    emulator = ["qemu-x86_64", "-cpu", "Nehalem"]
    # NumPy's BLAS must not inherit a setting made for the real CPU.
    result = run_python("-c", script, launcher=emulator, OPENBLAS_CORETYPE="Nehalem")
    assert result.stdout.split() == ["baseline", "1"]
