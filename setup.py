"""Compiles src/_core into the package winnowkit._core."""

import os
import platform
import sysconfig
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

SOURCES = Path("src/_core")
# Cython takes a module's name from its path, so the sources are compiled from a copy here.
STAGE = Path("build/stage")
CORE = STAGE / "winnowkit/_core"

MSVC = sysconfig.get_platform().startswith("win")
# The compiler must not fuse multiply-adds on its own: every path has to round alike.
FLAGS = (
    ["/O2", "/fp:precise"]
    if MSVC
    else ["-O3", "-g0", "-ffp-contract=off", "-fno-wrapv", "-fno-trapping-math", "-fno-math-errno"]
)
X86_SETS = {
    "baseline": [],
    "avx2": ["/arch:AVX2"] if MSVC else ["-mavx2", "-mfma"],
    "avx512": ["/arch:AVX512"] if MSVC else [f"-mavx512{part}" for part in ("f", "dq", "bw", "vl")],
}
# The loops in these files are built once for each instruction set and listed precision.
VECTOR_LOOPS = {"rows": (64,), "tiles": (32, 64), "margins": (64,)}

DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "cdivision": True,
    "auto_pickle": False,
    "binding": False,
    "embedsignature": True,
    "embedsignature.format": "clinic",
    "freethreading_compatible": True,
}


def instruction_sets() -> dict[str, list[str]]:
    target = sysconfig.get_platform()
    if target.endswith("universal2"):
        target = platform.machine()
    return {"neon": []} if target.endswith(("arm64", "aarch64")) else X86_SETS


def stage(path: Path, content: bytes) -> Path:
    """Write a file unless it is up to date, so that builds stay incremental."""
    if not path.exists() or path.read_bytes() != content:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return path


def extension(source: Path, flags: list[str], macros: dict[str, str]) -> Extension:
    macros = {"NPY_NO_DEPRECATED_API": "NPY_1_22_API_VERSION", **macros}
    return Extension(
        ".".join(source.relative_to(STAGE).with_suffix("").parts),
        [source.as_posix()],
        include_dirs=[numpy.get_include(), SOURCES.as_posix()],
        depends=[header.as_posix() for header in SOURCES.rglob("*.h")],
        define_macros=list(macros.items()),
        extra_compile_args=FLAGS + flags,
    )


def vector_extensions(source: Path) -> list[Extension]:
    # Register tiles take their shape from constant arguments, which only works when inlined.
    inline = "__forceinline" if MSVC else "inline __attribute__((always_inline))"
    return [
        extension(
            stage(CORE / f"simd/{source.stem}{bits}_{name}.pyx", source.read_bytes()),
            flags,
            {"REAL_BITS": str(bits), "CYTHON_INLINE": inline},
        )
        for name, flags in instruction_sets().items()
        for bits in VECTOR_LOOPS[source.stem]
    ]


def extensions() -> list[Extension]:
    found = []
    stage(STAGE / "winnowkit/__init__.pxd", b"")
    for source in sorted(SOURCES.rglob("*.p[xy][dxi]")):
        if source.parent.name == "simd" and source.stem in VECTOR_LOOPS:
            found += vector_extensions(source)
            continue
        staged = stage(CORE / source.relative_to(SOURCES), source.read_bytes())
        stage(staged.with_name("__init__.pxd"), b"")
        if source.suffix == ".pyx":
            found.append(extension(staged, [], {}))
    return found


class BuildExtensions(build_ext):
    def finalize_options(self) -> None:
        super().finalize_options()
        self.parallel = self.parallel or os.cpu_count()

    def copy_extensions_to_source(self) -> None:
        # An editable install needs the compiled subpackages' folders, which hold no source.
        for module in self.extensions:
            Path("src", *module.name.split(".")[:-1]).mkdir(parents=True, exist_ok=True)
        super().copy_extensions_to_source()


setup(
    ext_modules=cythonize(extensions(), include_path=[str(STAGE)], compiler_directives=DIRECTIVES),
    cmdclass={"build_ext": BuildExtensions},
)
