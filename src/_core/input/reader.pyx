"""Turns one example, in any form, into a row.

Reading never changes what a model knows. A new name gets the index that it would have, and waits
here until a learner commits it, so a prediction sees exactly what learning would.
"""

import numbers
import operator
from collections.abc import Mapping, Set

import numpy as np

cimport cython
cimport numpy as cnp
from cpython.dict cimport PyDict_Next
from cpython.float cimport PyFloat_AS_DOUBLE
from cpython.object cimport PyObject
from libc.math cimport INFINITY

from winnowkit._core.input.batch cimport check_values
from winnowkit._core.input.dense cimport as_doubles, as_numbers, element_of
from winnowkit._core.input.schema cimport NAMED, POSITIONAL, UNDECIDED
from winnowkit._core.input.sparse cimport SparseBatch, is_sparse
from winnowkit._core.input.vocabulary cimport CATEGORY_FIELD, UNKNOWN, known_hash
from winnowkit._core.simd.dispatch cimport row_loops
from winnowkit._core.simd.loops cimport Element, Strided

from winnowkit._core.errors import InputTypeError

cnp.import_array()

cdef extern from "Python.h":
    bint is_text "PyUnicode_CheckExact"(PyObject* candidate)
    bint is_float "PyFloat_CheckExact"(PyObject* candidate)

cdef tuple NUMPY_NUMBERS = (np.floating, np.integer, np.bool_)


cdef inline double _number(value, name) except? -1:
    if isinstance(value, float):
        return PyFloat_AS_DOUBLE(value)
    if not (isinstance(value, int) or isinstance(value, NUMPY_NUMBERS)):
        if not isinstance(value, numbers.Number) or isinstance(value, (complex, np.number)):
            raise InputTypeError(f"feature {name!r} is {value!r:.60}, which is not a number")
    try:
        return value
    except OverflowError:
        return INFINITY


cdef inline object _plain_name(name):
    if type(name) is str or type(name) is int:
        return name
    if isinstance(name, str):
        return str.__str__(name)
    if isinstance(name, (int, np.integer)) and not isinstance(name, bool):
        return operator.index(name)
    raise InputTypeError(f"a feature's name must be a string or an integer, not {name!r:.60}")


cdef object _changed_type(name, str was, str now):
    return InputTypeError(f"feature {name!r} was {was}, and is now {now}")


@cython.final
cdef class Reader:
    def __cinit__(self, Schema schema):
        self.schema, self.storage = schema, RowStorage()
        self.new_names, self.new_fields = {}, {}

    cdef int begin(self, bint merges_sparse) except -1:
        """Forget all new names, and take the schema as it stands to be what is known."""
        self.merges_sparse = merges_sparse
        if self.has_news():
            self.new_names.clear()
            self.new_fields.clear()
            self.new_columns = None
        self.known.n_features = self.schema.width
        self.known.n_fields = len(self.schema.vocabulary.fields) if self.schema.kind == NAMED else 0
        return 0

    cdef Extent extent(self) noexcept:
        if self.schema.kind != NAMED:
            return Extent(self.schema.width, 0)
        return Extent(
            self.known.n_features + len(self.new_names), self.known.n_fields + len(self.new_fields)
        )

    cdef int forget_since(self, Extent extent) except -1:
        while self.extent().n_features > extent.n_features:
            self.new_names.popitem()
        while self.extent().n_fields > extent.n_fields:
            self.new_fields.popitem()
        return 0

    cdef int commit(self) except -1:
        """Add the new names to the schema."""
        self.schema.vocabulary.extend(self.new_names, self.new_fields)
        self.schema.width = len(self.schema.vocabulary.names)
        if self.new_columns is not None:
            self.old_columns = self.schema.columns
            self.schema.set_columns(self.old_columns + self.new_columns)
        return 0

    cdef int retract(self, Extent extent) except -1:
        """Take back the committed names that came after `extent`, since no example used them."""
        self.schema.vocabulary.truncate(extent.n_features, extent.n_fields)
        self.schema.width = extent.n_features
        if self.new_columns is not None:
            if UNKNOWN in [self.schema.vocabulary.find(name) for name in self.new_columns]:
                self.schema.set_columns(self.old_columns)
        return 0

    cdef int read(self, x, Row* row) except -1:
        self.single_precision = False
        if type(x) is cnp.ndarray:
            return self._read_array(<cnp.ndarray>x, row)
        if type(x) is dict:
            return self._read_dict(<dict>x, row)
        if type(x) is list or type(x) is tuple:
            if isinstance(x[0], str) if len(x) else self.schema.kind != POSITIONAL:
                return self._read_tokens(x, row)
            return self._read_numbers(x, row)
        return self._read_other(x, row)

    cdef int _read_other(self, x, Row* row) except -1:
        if isinstance(x, (set, frozenset, Set)):
            # A set's own order depends on the hash seed.
            return self._read_tokens(sorted([_token(token) for token in x]), row)
        if is_sparse(x):
            return self._read_sparse(x, row)
        if isinstance(x, (str, bytes)):
            raise InputTypeError(
                "an example cannot be a bare string: pass a list of tokens, such as text.split()"
            )
        if isinstance(x, Mapping):
            return self._read_dict(dict(x.items()), row)
        if isinstance(x, (list, tuple)):
            return self.read(list(x), row)
        if self.schema.kind != POSITIONAL and _is_named_series(x):
            return self._read_dict(x.to_dict(), row)
        if hasattr(x, "__array__"):
            return self._read_array(np.asanyarray(x), row)
        raise InputTypeError(
            "an example must be a 1-D array, a list of numbers, a sparse row, a dict or tokens, "
            f"not {type(x).__name__}"
        )

    cdef int _read_array(self, cnp.ndarray x, Row* row) except -1:
        if x.ndim != 1:
            raise ValueError(
                f"one example must be 1-D, but this array has shape {(<object>x).shape}"
            )
        if element_of(x) < 0 or type(x) is not cnp.ndarray:
            if x.dtype.kind in "OUT":
                return self.read(x.tolist(), row)
            x = self.source = as_numbers(x)
        cdef Strided values = Strided(
            cnp.PyArray_BYTES(x), <Element>element_of(x), 1, x.shape[0], 0, x.strides[0]
        )
        self.single_precision = values.element == Element.FLOAT32
        row[0] = _array_row(self.schema, values.n_columns)
        row.values = as_doubles(&values, self.storage)
        return 0

    cdef int _read_numbers(self, x, Row* row) except -1:
        cdef Py_ssize_t j = 0, size = len(x)
        row[0] = _array_row(self.schema, size)
        cdef double* values = self.storage.values.doubles(size)
        for value in x:
            if j < size:
                values[j] = PyFloat_AS_DOUBLE(value) if type(value) is float else _number(value, j)
            j += 1
        row.values = values
        return 0

    cdef int _read_sparse(self, x, Row* row) except -1:
        shape = x.shape
        if len(shape) > 1 and shape[0] != 1:
            raise ValueError(f"one example must be one row, but this matrix has shape {shape}")
        self.schema.accept_array(shape[len(shape) - 1])
        cdef SparseBatch batch = SparseBatch(x, self.schema.array_indices)
        self.source, self.single_precision = batch, batch.single_precision
        batch.read(0, row, self.storage)
        return self.storage.merge_repeats(row) if self.merges_sparse and batch.survey() else 0

    cdef int _read_dict(self, dict x, Row* row) except -1:
        if self.schema.kind == POSITIONAL:
            return self._read_columns(x, row)
        if self.schema.kind == UNDECIDED:
            self.schema.become_named()
        cdef Py_ssize_t position = 0, count = 0, size = len(x), n_known = self.known.n_features
        cdef double* values = self.storage.values.doubles(size)
        cdef int* indices = self.storage.indices.ints(size)
        cdef PyObject* key
        cdef PyObject* item
        cdef int index
        cdef bint has_categories = False
        with cython.critical_section(x):
            while count < size and PyDict_Next(x, &position, &key, &item):
                index = UNKNOWN
                if is_text(key):
                    index = self.schema.vocabulary.find_hashed(key, known_hash(key))
                if is_float(item) and 0 <= index < n_known:
                    indices[count], values[count] = index, PyFloat_AS_DOUBLE(<object>item)
                else:
                    name, value = _plain_name(<object>key), <object>item
                    if isinstance(value, str):
                        indices[count], values[count] = self._category_index(name, _token(value)), 1
                        has_categories = True
                    else:
                        values[count] = _number(value, name)
                        indices[count] = self.number_index(name)
                count += 1
        row[0] = Row(values, indices, count, len(self.new_names) > 0)
        if not row_loops.all_finite(values, count):
            check_values(row, list(x))
        # {"a": "b", "a=b": 1} holds one feature twice.
        return self.storage.merge_repeats(row) if has_categories else 0

    cdef int _read_columns(self, dict x, Row* row) except -1:
        cdef Py_ssize_t count = 0, width = self.schema.width
        cdef double* values = self.storage.values.doubles(len(x))
        cdef int* indices = self.storage.indices.ints(len(x))
        for key, value in x.items():
            column = _plain_name(key)
            if type(column) is not int:
                raise _needs_positions(self.schema, column)
            if not 0 <= column < width:
                raise ValueError(f"feature {column} is out of range for {width} features")
            indices[count], values[count] = column, _number(value, column)
            count += 1
        row[0] = Row(values, indices, count, False)
        return 0

    cdef int _read_tokens(self, x, Row* row) except -1:
        if self.schema.kind == POSITIONAL:
            raise _needs_positions(self.schema, x[0] if x else "")
        if self.schema.kind == UNDECIDED:
            self.schema.become_named()
        cdef Py_ssize_t count = 0, size = len(x)
        cdef double* values = self.storage.values.doubles(size)
        cdef int* indices = self.storage.indices.ints(size)
        for token in x:
            if count < size:
                indices[count], values[count] = self.number_index(_token(token)), 1
                count += 1
        row[0] = Row(values, indices, count, len(self.new_names) > 0)
        return self.storage.merge_repeats(row)

    cdef int number_index(self, name) except -1:
        cdef int index = self.schema.vocabulary.find(name)
        if 0 <= index < self.known.n_features:
            return index
        if index == CATEGORY_FIELD or name in self.new_fields:
            raise _changed_type(name, "a string", "a number")
        return self._new_index(name)

    cdef int _category_index(self, field, str value) except -1:
        cdef int index = self.schema.vocabulary.find(field)
        if index != CATEGORY_FIELD:
            if index != UNKNOWN or field in self.new_names:
                raise _changed_type(field, "a number", f"the string {value!r:.60}")
            self.new_fields[field] = None
        elif type(field) is str:
            index = self.schema.vocabulary.find_category(field, value)
            if 0 <= index < self.known.n_features:
                return index
        return self.number_index(f"{field}={value}")

    cdef int _new_index(self, name) except -1:
        return self.new_names.setdefault(name, self.known.n_features + len(self.new_names))


cdef inline Row _array_row(Schema schema, Py_ssize_t width) except *:
    """A row, still without values, for an array of this width."""
    if width != schema.array_width:
        schema.accept_array(width)
    if schema.array_indices is None:
        return Row(NULL, NULL, width, False)
    return Row(NULL, <const int*>cnp.PyArray_DATA(schema.array_indices), width, False)


cdef inline object _token(token):
    if type(token) is str:
        return token
    if isinstance(token, str):
        return str.__str__(token)
    raise InputTypeError(f"a token must be a string, not {token!r:.60}")


cdef bint _is_named_series(x) except -1:
    if getattr(x, "ndim", None) != 1 or not hasattr(x, "to_dict"):
        return False
    return any([isinstance(name, str) for name in x.index])


cdef object _needs_positions(Schema schema, name):
    return InputTypeError(
        f"feature {name!r} is a name, but this {schema.learner_name} was trained on arrays and "
        "knows its features by position"
    )
