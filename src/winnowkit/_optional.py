"""Imports of libraries that only some features need."""

from importlib import import_module
from typing import Any


def require(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ImportError(
            f'this needs {error.name or module}, which winnowkit\'s extra "{extra}" installs: '
            f'pip install "winnowkit[{extra}]"'
        ) from error
