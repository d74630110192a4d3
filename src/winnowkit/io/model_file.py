"""Writing and reading model files, as plain data. docs/model-format.md describes the format."""

import io
import json
import math
import os
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import asdict
from typing import Any, NamedTuple, TypeVar

import numpy as np

from winnowkit._utils.types import PathOrFile, State
from winnowkit._version import STATE_VERSION, __version__
from winnowkit.base.parameters import plain
from winnowkit.features import Features
from winnowkit.io import container
from winnowkit.io.atomic import atomic_writer, open_replaceable
from winnowkit.limits import Limits

Built = TypeVar("Built")

PATH = (str, os.PathLike)
FORMAT = "winnowkit model"
INFINITY = "Infinity"
OPTIONS = {"features": Features, "limits": Limits}


class Saved(NamedTuple):
    """What a file holds."""

    learner: str
    parameters: State
    state: State
    metadata: Any
    version: int = STATE_VERSION


def write(place: PathOrFile, saved: Saved) -> None:
    _check_file(place)
    state = saved.state
    try:
        json.dumps(saved.metadata, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"metadata must be something that JSON can hold: {error}") from None
    arrays = {key: value for key, value in state.items() if isinstance(value, np.ndarray)}
    values = {key: value for key, value in state.items() if key not in arrays}
    header = {
        "format": FORMAT,
        "version": saved.version,
        "written_by": __version__,
        "learner": saved.learner,
        "metadata": saved.metadata,
        "parameters": _to_json(saved.parameters),
        "state": {**values, "settings": _to_json(state["settings"])},
    }
    with atomic_writer(place) if isinstance(place, PATH) else nullcontext(place) as file:
        container.write(file, header, arrays)


def read(place: PathOrFile, build: Callable[[Saved], Built], *, mapped: bool = False) -> Built:
    """What `build` makes of the file. If that refuses the contents, the file counts as damaged."""
    _check_file(place)
    if mapped and not isinstance(place, PATH):
        raise ValueError("mmap=True needs a path, not an open file")
    name = repr(os.fspath(place)) if isinstance(place, PATH) else "the file"
    with open_replaceable(place) if isinstance(place, PATH) else nullcontext(place) as file:
        try:
            reader = container.ArchiveReader(file, mapped=mapped)
            if reader.header["format"] != FORMAT:
                raise ValueError("it is of another format")
            if not reader.header["version"] > STATE_VERSION:
                return build(_from_header(reader.header, reader.arrays()))
        except container.DAMAGE as error:
            raise ValueError(f"{name} is damaged, or is not a winnowkit model: {error}") from error
    raise ValueError(
        f"{name} was written by a newer winnowkit, {reader.header.get('written_by')!r:.30}, than "
        f"this one, {__version__!r}: upgrade to load it"
    )


def _check_file(place: object) -> None:
    is_file = hasattr(place, "read") or hasattr(place, "write")
    if isinstance(place, io.TextIOBase) or not (is_file or isinstance(place, PATH)):
        raise TypeError(
            "a model file needs a path, or a binary file such as open(path, 'rb') or io.BytesIO, "
            f"not {type(place).__name__}"
        )


def _from_header(header: State, arrays: State) -> Saved:
    state = {**header["state"], **arrays, "settings": _from_json(header["state"]["settings"])}
    parameters = _from_json(header["parameters"])
    return Saved(header["learner"], parameters, state, header["metadata"], header["version"])


def _to_json(parameters: State) -> State:
    result = {}
    for name, given in parameters.items():
        value = plain(given)
        if callable(value):
            raise ValueError(
                f"a model file holds only data, so it cannot hold the function given as {name}: "
                "use a built-in kernel, or pickle the model"
            )
        if isinstance(value, Features | Limits):
            value = asdict(value)
        elif isinstance(value, dict):  # JSON's keys are all strings, and labels are not
            value = list(value.items())
        elif value == math.inf:  # which JSON lacks
            value = INFINITY
        elif name == "random_state" and not isinstance(value, int):
            value = None  # a random generator, which only `fit` would use
        result[name] = value
    return result


def _from_json(parameters: State) -> State:
    result = dict(parameters)
    for name, value in parameters.items():
        if name in OPTIONS and value is not None:
            result[name] = OPTIONS[name](**value)
        elif name == "class_weight" and isinstance(value, list):
            result[name] = dict(value)
        elif value == INFINITY:
            result[name] = math.inf
    return result
