"""Converts numbers, names and tokens to plain types, and holds tables of them by column."""

import numbers
import operator
import sys

import numpy as np

cimport cython
cimport numpy as cnp
from libc.math cimport INFINITY, NAN

from winnowkit._core.runtime.errors import InputTypeError

cnp.import_array()

cdef tuple NUMPY_NUMBERS = (np.floating, np.integer, np.bool_)
PLACEHOLDERS = frozenset({"", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "?", "-"})


cdef bint is_number(value) noexcept:
    if isinstance(value, (int, float)):
        return True
    return isinstance(value, NUMPY_NUMBERS) and not cnp.is_timedelta64_object(value)


cpdef bint is_missing(value) except -1:
    """Whether it is None, NaN, NaT or pandas's NA."""
    if value is None or isinstance(value, float):
        return value is None or value != value
    if isinstance(value, cnp.generic):
        return value != value
    return type(value).__name__ in ("NAType", "NaTType")


cdef bint is_uuid(value) except -1:
    """There can be none until their module, which is slow to load, has been imported."""
    return isinstance(value, getattr(sys.modules.get("uuid"), "UUID", ()))


cpdef str category_text(value):
    """A value as a category. A column with gaps turns 7 into 7.0, so those two are the same."""
    if isinstance(value, (bool, np.bool_)):
        return "true" if value else "false"
    if isinstance(value, numbers.Number) and not isinstance(value, complex) and value % 1 == 0:
        value = int(value)
        check_can_be_saved(value)
    return as_token(value) if isinstance(value, str) else str(value)


cdef double other_as_number(value, name, bint allows_missing) except? -1:
    if not is_number(value):
        if allows_missing and is_missing(value):
            return NAN
        if not isinstance(value, numbers.Number) or isinstance(value, (complex, np.number)):
            raise InputTypeError(f"feature {name!r:.200} is {value!r:.60}, which is not a number")
    try:
        return value
    except OverflowError:
        return INFINITY


cdef object other_as_name(name):
    if isinstance(name, str):
        return str.__str__(name)
    if isinstance(name, (int, np.integer)) and not isinstance(name, bool):
        return operator.index(name)
    raise InputTypeError(f"a feature's name must be a string or an integer, not {name!r:.60}")


cdef object other_as_token(token):
    if isinstance(token, str):
        return str.__str__(token)
    raise InputTypeError(f"a token must be a string, not {token!r:.60}")


cdef int check_can_be_saved(name) except -1:
    """Refuse an integer of thousands of digits, which Python would not write to a model file."""
    if type(name) is int and name.bit_length() > 14_000:
        raise ValueError("an integer of over 4,000 digits cannot be a name or a label")
    return 0


cpdef list column_names(list labels):
    """Turn column labels into feature names. Any but a string or an integer goes through `str`."""
    if set(map(type, labels)) <= {str, int}:
        return labels
    return [
        as_name(label) if isinstance(label, (str, int, np.integer)) and type(label) is not bool
        else str(label)
        for label in labels
    ]


@cython.final
cdef class Columns:
    """A sequence of records. Each column is a list, or an array of numbers."""

    def __init__(self, names, columns, Py_ssize_t n_rows):
        self.owners = tuple(names), tuple([
            tuple(cells) if isinstance(cells, list) else np.require(cells, np.float64, ["A", "E"])
            for cells in columns
        ])
        self.columns, self.n_rows, self.width = Buffer(), n_rows, len(names)
        cdef Column* column = <Column*>self.columns.reserve(self.width * sizeof(Column))
        for name, cells in zip(*self.owners, strict=True):
            if len(cells) != n_rows or getattr(cells, "ndim", 1) != 1:
                raise ValueError(f"column {name!r} has {len(cells)} rows, not {n_rows}")
            column[0] = Column(<PyObject*>name, <PyObject*>cells, NULL, 0)
            if type(cells) is cnp.ndarray:
                column.cells, column.numbers = NULL, cnp.PyArray_BYTES(cells)
                column.stride = cnp.PyArray_STRIDE(cells, 0)
            column += 1

    def __len__(self):
        return self.n_rows

    def __getitem__(self, Py_ssize_t row):
        if not 0 <= row < self.n_rows:
            raise IndexError(row)
        cdef Record record = Record.__new__(Record)
        record.table, record.row = self, row
        return record


@cython.final
@cython.no_gc
cdef class Record:
    def as_dict(self):
        return {
            name: cells[self.row] if type(cells) is tuple else cells.item(self.row)
            for name, cells in zip(*self.table.owners)
        }
