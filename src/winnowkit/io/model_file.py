"""Saving and loading models. docs/model-format.md describes the format."""

import io
import json
import os
from contextlib import nullcontext
from dataclasses import asdict
from typing import Any, BinaryIO, TypeAlias

import numpy as np

from winnowkit._learner import CALL_PARAMETERS, STATE_VERSION, Learner, restored
from winnowkit._parameters import plain
from winnowkit._registry import LEARNERS
from winnowkit._types import State
from winnowkit._version import __version__
from winnowkit.features import Features
from winnowkit.io import container
from winnowkit.io.atomic import atomic_writer
from winnowkit.limits import Limits
from winnowkit.snapshot import Snapshot

Place: TypeAlias = str | os.PathLike[str] | BinaryIO

PATH = (str, os.PathLike)
FORMAT = "winnowkit model"
OPTIONS = {"features": Features, "limits": Limits}


def save(learner: Learner, state: State, place: Place, metadata: Any) -> None:
    name = type(learner).__name__
    if LEARNERS.get(name) is not type(learner):
        raise ValueError(f"a model file holds only data, so it cannot hold the subclass {name}")
    _check_place(place)
    learner._checked_settings()  # a file with a bad parameter might not open
    try:
        json.dumps(metadata, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"metadata must be something that JSON can hold: {error}") from None
    arrays = {key: value for key, value in state.items() if isinstance(value, np.ndarray)}
    values = {key: value for key, value in state.items() if key not in arrays}
    header = {
        "format": FORMAT,
        "version": STATE_VERSION,
        "written_by": __version__,
        "learner": name,
        "metadata": metadata,
        "parameters": _to_json(learner.get_params()),
        "state": {**values, "settings": _to_json(state["settings"])},
    }
    with atomic_writer(place) if isinstance(place, PATH) else nullcontext(place) as file:
        container.write(file, header, arrays)


def load(place: Place) -> Any:
    """Open a model that `save` wrote. It can go on learning exactly where it stopped.

    The file holds only data, and all of it is checked. A file that is damaged, is not a model, or
    comes from a newer release raises ValueError.

    Parameters
    ----------
    place : path, or file opened for reading bytes

    Returns
    -------
    A learner, or a `Snapshot` if that is what was saved.
    """
    _check_place(place)
    name = repr(os.fspath(place)) if isinstance(place, PATH) else "the file"
    with open(place, "rb") if isinstance(place, PATH) else nullcontext(place) as file:
        try:
            reader = container.Reader(file)
            if reader.header["format"] != FORMAT:
                raise ValueError("it is of another format")
            if not reader.header["version"] > STATE_VERSION:
                return _from_header(reader.header, reader.arrays())
        except container.DAMAGE as error:
            raise ValueError(f"{name} is damaged, or is not a winnowkit model: {error}") from error
    raise ValueError(
        f"{name} was written by a newer winnowkit, {reader.header.get('written_by')!r:.30}, than "
        f"this one, {__version__!r}: upgrade to load it"
    )


def _check_place(place: object) -> None:
    is_file = hasattr(place, "read") or hasattr(place, "write")
    if isinstance(place, io.TextIOBase) or not (is_file or isinstance(place, PATH)):
        raise TypeError(
            "a model file needs a path, or a binary file such as open(path, 'rb') or io.BytesIO, "
            f"not {type(place).__name__}"
        )


def _from_header(header: State, arrays: State) -> Any:
    kind = LEARNERS[header["learner"]]
    attributes = kind(**_from_json(header["parameters"])).get_params()
    if header["metadata"] is not None:
        attributes["metadata_"] = header["metadata"]
    state = {**header["state"], **arrays, "settings": _from_json(header["state"]["settings"])}
    learner = restored(
        kind, {"version": header["version"], "attributes": attributes, "model": state}
    )
    return Snapshot(learner) if state["frozen"] else learner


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
        elif name in CALL_PARAMETERS and not isinstance(value, int):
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
    return result
