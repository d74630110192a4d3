"""What the figures were measured on."""

import platform
from importlib import metadata
from pathlib import Path

from threadpoolctl import threadpool_info

import winnowkit
from benchmarks.report import markdown_table

_PACKAGES = (
    "numpy",
    "scipy",
    "scikit-learn",
    "scikit-learn-intelex",
    "river",
    "onnxruntime",
    "pandas",
    "polars",
    "vowpalwabbit",
    "mlpack",
)


def describe_machine() -> str:
    """Return a table of the CPU, the instruction set, the BLAS kernels and the versions."""
    config = winnowkit.show_config()
    rows = [
        ("CPU", _cpu_name()),
        ("System", f"{platform.system()} {platform.machine()}, Python {config['python']}"),
        ("winnowkit", str(config["version"])),
        ("SIMD", f"{config['simd']} (available: {', '.join(config['simd_available'])})"),
        ("BLAS", "; ".join(_blas_libraries()) or "not identified"),
        ("Packages", ", ".join(f"{name} {_version(name)}" for name in _PACKAGES)),
    ]
    return markdown_table("Machine", ("Item", "Value"), rows, level=2)


def _cpu_name() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    for line in cpuinfo.read_text().splitlines() if cpuinfo.exists() else []:
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.processor() or "not identified"


def _blas_libraries() -> list[str]:
    return sorted(
        f"{library['internal_api']} {library['version']}, "
        f"{library.get('architecture', 'unknown')} kernel, threads: {library['num_threads']}"
        for library in threadpool_info()
        if library["user_api"] == "blas"
    )


def _version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "not installed"
