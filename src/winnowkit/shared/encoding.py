"""An example as one line of JSON, from which a learner reads the same bits as from the original.

What JSON lacks is written as {"$": [tag, *parts]}, and rebuilt by one of `_BUILDERS`. A value that
learners read only by converting it, such as a Mapping or a timedelta, is written converted.
"""

import json
import numbers
from base64 import b64decode, b64encode
from collections.abc import Callable, Mapping, Sequence, Set
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from types import NoneType
from typing import Any
from uuid import UUID

import numpy as np

from winnowkit._core import MOST_DEPTH, is_missing
from winnowkit._utils.imports import import_late
from winnowkit._utils.types import Array, Example
from winnowkit.base.inputs import is_sparse

_TAG = "$"
_PLAIN = frozenset({str, int, float, bool, NoneType})
_RAW_KINDS = "biufmMU"  # of the dtypes that are written as their bytes


def encode(x: Example, y: Any, weight: float) -> bytes:
    parts = [_whole(x), _whole(y), float(weight)]
    # Escaped, two halves of a surrogate pair would come back as one character.
    return _to_json(parts).encode("utf-8", "surrogatepass")


def decode(data: bytes) -> tuple[Example, Any, float]:
    x, y, weight = _from_json(data.decode("utf-8", "surrogatepass"))
    return x, y, weight


# Writing


def _tagged(tag: str, *parts: Any) -> dict[str, Any]:
    return {_TAG: [tag, *parts]}


def _whole(value: Any) -> Any:
    """An example or a target, which can take some forms that a field cannot."""
    if type(value) in _PLAIN or type(value) is dict or isinstance(value, np.ndarray | np.generic):
        return _field(value, ())
    if is_sparse(value):
        row = (value if value.ndim == 2 else value.reshape((1, -1))).tocsr()
        return _tagged("sparse", *map(_array, (row.data, row.indices, row.indptr)), row.shape)
    if isinstance(value, Set):
        return _tagged("set", _field(list(value), ()))
    if getattr(value, "ndim", None) == 1 and hasattr(value, "to_dict"):
        labels = list(map(_name, value.index.tolist()))
        return _tagged("series", labels, _field(value.tolist(), ()), _field(np.asarray(value), ()))
    if isinstance(value, Sequence) and not isinstance(value, str | bytes):
        return _field(list(value), ())
    if hasattr(value, "__array__") and not isinstance(value, Mapping):
        return _field(np.asanyarray(value), ())
    return _field(value, ())


def _name(key: Any) -> Any:
    """A key of a dict, or a label of a Series."""
    if isinstance(key, str | int | np.integer):
        return key if type(key) in _PLAIN else _scalar(key)
    return _tagged("other", str(key))


def _field(value: Any, parents: tuple[int, ...]) -> Any:
    if type(value) in _PLAIN:
        return value
    if len(parents) > MOST_DEPTH or id(value) in parents:  # it can only be in an ignored field
        return _tagged("unreadable")
    parents = (*parents, id(value))
    if isinstance(value, dict | Mapping):
        return _mapping(value if type(value) is dict else dict(value.items()), parents)
    if isinstance(value, list | tuple | set | frozenset):
        items = sorted(value, key=repr) if isinstance(value, set | frozenset) else list(value)
        is_plain = _PLAIN.issuperset(map(type, items))
        return items if is_plain else [_field(item, parents) for item in items]
    if not isinstance(value, np.ndarray):
        return _scalar(value)
    if value.dtype.kind not in _RAW_KINDS:
        return _field(value.tolist(), parents[:-1])
    if hasattr(value, "filled"):
        return _tagged("masked", _array(np.asarray(value)), _array(np.ma.getmaskarray(value)))
    return _array(value)


def _mapping(fields: dict[Any, Any], parents: tuple[int, ...]) -> Any:
    if _TAG in fields or not {str}.issuperset(map(type, fields)):
        values = [_field(value, parents) for value in fields.values()]
        return _tagged("dict", list(map(_name, fields)), values)
    if _PLAIN.issuperset(map(type, fields.values())):
        return fields
    return {name: _field(value, parents) for name, value in fields.items()}


def _array(array: Array) -> Any:
    return _tagged("array", array.dtype.str, array.shape, b64encode(array.tobytes()).decode())


def _scalar(value: Any) -> Any:
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, np.generic) and value.dtype.kind in _RAW_KINDS:
        return _tagged("scalar", _array(np.asarray(value)))
    if isinstance(value, int):
        return value  # JSON writes a subclass as the plain number
    if isinstance(value, Decimal | Fraction):
        return _tagged("decimal" if isinstance(value, Decimal) else "fraction", str(value))
    if isinstance(value, numbers.Number) and not isinstance(value, complex | np.number):
        return _tagged("float", float(value), str(value))  # type: ignore[arg-type]
    if is_missing(value):
        return None
    for kind in (datetime, date, time):
        if isinstance(value, kind):
            return _tagged(kind.__name__, kind.isoformat(value), str(value))  # type: ignore[arg-type]
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, UUID):
        return _tagged("uuid", str(value))
    own_class: Any = type(value)
    if own_class.__str__ is object.__str__ or isinstance(value, bytes | numbers.Number):
        return _tagged("unreadable")
    return _tagged("other", str(value))


# Reading


class _Spelled:
    """It keeps the original's `str`, which is how a category or a column is named."""

    text: str

    def __str__(self) -> str:
        return self.text


class _Float(_Spelled, float): ...


class _Datetime(_Spelled, datetime): ...


class _Date(_Spelled, date): ...


class _Time(_Spelled, time): ...


def _spelled(value: _Spelled, text: str) -> _Spelled:
    value.text = text
    return value


class _Series:
    """The part of a pandas Series that learners use."""

    ndim, to_dict = 1, None

    def __init__(self, labels: list[Any], values: list[Any], array: Array | list[Any]) -> None:
        self.index, self._values = np.fromiter(labels, object), values
        self._array = np.fromiter(array, object) if isinstance(array, list) else array

    def __len__(self) -> int:
        return len(self._values)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return self._array

    def tolist(self) -> list[Any]:
        return self._values


def _build_array(dtype: str, shape: list[int], content: str) -> Array:
    return np.frombuffer(b64decode(content), dtype).reshape(shape)  # which refuses objects


def _build_sparse(values: Array, indices: Array, starts: Array, shape: list[int]) -> Any:
    arrays = values, indices, starts
    return import_late("scipy.sparse").csr_array(arrays, shape=tuple(shape), copy=True)


_BUILDERS: dict[str, Callable[..., Any]] = {
    "dict": lambda names, values: dict(zip(names, values, strict=True)),
    "set": set,
    "array": _build_array,
    "scalar": lambda array: array[()],
    "masked": lambda array, mask: import_late("numpy.ma").array(array, mask=mask),
    "sparse": _build_sparse,
    "series": _Series,
    "decimal": Decimal,
    "fraction": Fraction,
    "uuid": UUID,
    "float": lambda number, text: _spelled(_Float(number), text),
    "datetime": lambda iso, text: _spelled(_Datetime.fromisoformat(iso), text),
    "date": lambda iso, text: _spelled(_Date.fromisoformat(iso), text),
    "time": lambda iso, text: _spelled(_Time.fromisoformat(iso), text),
    "unreadable": object,
    "other": lambda text: _spelled(_Spelled(), text),
}


def _build(fields: dict[str, Any]) -> Any:
    if _TAG not in fields:
        return fields
    tag, *parts = fields[_TAG]
    return _BUILDERS[tag](*parts)


_to_json = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode
_from_json = json.JSONDecoder(object_hook=_build).decode
