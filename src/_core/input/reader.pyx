"""Turns one example, in any form, into a row.

Reading never changes what a model knows. A new name gets the index that it would have, and waits
here until a learner commits it, so a prediction sees exactly what learning would.
"""

from collections.abc import Mapping, Set

import numpy as np

cimport cython
cimport numpy as cnp
from cpython.dict cimport PyDict_Next
from cpython.object cimport PyObject
from libc.math cimport isfinite, isinf, isnan

from winnowkit._core.input.dense cimport as_doubles, as_numbers, element_of
from winnowkit._core.input.schema cimport NAMED, POSITIONAL, UNDECIDED
from winnowkit._core.input.sparse cimport SparseBatch, is_sparse
from winnowkit._core.input.text cimport stable_hash, tokenize
from winnowkit._core.input.values cimport as_name, as_number, as_token, is_missing
from winnowkit._core.input.vocabulary cimport CATEGORY_FIELD, UNKNOWN, bytes_of, known_hash
from winnowkit._core.simd.loops cimport Element, Strided

from winnowkit._core.errors import InputTypeError, not_finite

cnp.import_array()

cdef extern from "Python.h":
    bint is_text "PyUnicode_CheckExact"(PyObject* candidate)
    bint is_float "PyFloat_CheckExact"(PyObject* candidate)
    double as_float "PyFloat_AS_DOUBLE"(PyObject* number)

cdef int SKIPPED_NAME = 2**31 - 1


cdef object _changed_type(name, str was, str now):
    return InputTypeError(f"feature {name!r} was {was}, and is now {now}")


@cython.final
cdef class Reader:
    def __cinit__(self, Schema schema):
        self.schema, self.storage, self.text_storage = schema, RowStorage(), RowStorage()
        self.new_names, self.new_fields = {}, {}

    cdef int begin(self, bint merges_sparse) except -1:
        """Forget all new names, and take the schema as it stands to be what is known."""
        self.merges_sparse = merges_sparse
        if self.has_news():
            self.new_names.clear()
            self.new_fields.clear()
            self.new_columns, self.n_skipped = None, 0
        self.widest = 0
        self.known.n_features = self.schema.width
        self.known.n_fields = self.schema.vocabulary.n_fields if self.schema.kind == NAMED else 0
        return 0

    cdef Extent extent(self) noexcept:
        if self.schema.kind != NAMED or self.schema.n_buckets:
            return Extent(max(self.schema.width, self.widest), 0, 0)
        return Extent(
            self.known.n_features + len(self.new_names),
            self.known.n_fields + len(self.new_fields),
            self.n_skipped,
        )

    cdef Py_ssize_t new_bytes(self) except -1:
        cdef Py_ssize_t n_new = self.extent().n_features - self.schema.width
        return n_new * self.schema.bytes_per_feature + sum([bytes_of(n) for n in self.new_names])

    cdef dict by_name(self, dict by_index):
        if self.schema.kind != NAMED or self.schema.n_buckets:
            return by_index
        known, new = self.schema.vocabulary.names, list(self.new_names)
        n_known = self.known.n_features
        return {known[i] if i < n_known else new[i - n_known]: v for i, v in by_index.items()}

    cdef int forget_since(self, Extent extent) except -1:
        self.widest, self.n_skipped = min(self.widest, extent.n_features), extent.n_skipped
        while self.new_names and self.extent().n_features > extent.n_features:
            self.new_names.popitem()
        while self.extent().n_fields > extent.n_fields:
            self.new_fields.popitem()
        return 0

    cdef int commit(self) except -1:
        """Add the new names to the schema."""
        self.schema.width = self.extent().n_features
        if self.schema.kind == NAMED:
            self.schema.vocabulary.extend(self.new_names, self.new_fields)
        if self.new_columns is not None:
            self.old_columns = self.schema.columns
            self.schema.set_columns(self.old_columns + self.new_columns)
        return 0

    cdef int retract(self, Extent extent, bint keeps_columns) except -1:
        """Take back the committed names that came after `extent`, since no example used them."""
        self.schema.width = extent.n_features
        if self.schema.kind == NAMED:
            self.schema.vocabulary.truncate(extent.n_features, extent.n_fields)
        if self.new_columns is not None:
            self.schema.set_columns(self.schema.columns if keeps_columns else self.old_columns)
        return 0

    cdef bint accept_array(self, Py_ssize_t width) except -1:
        """Returns whether the array has columns that the model has not seen."""
        if width == self.schema.array_width:  # which a learner may have widened since `begin`
            return self.schema.width > self.known.n_features
        self.schema.accept_array(width)
        if self.schema.array_width < 0:
            self.widest = max(self.widest, width)
        return self.widest > self.known.n_features

    cdef int _array_row(self, Py_ssize_t width, Row* row) except -1:
        """Set all of a row but its values."""
        row.has_unseen, row.indices, row.size = self.accept_array(width), NULL, width
        if self.schema.array_indices is not None:
            row.indices = <const int*>cnp.PyArray_DATA(self.schema.array_indices)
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
            return self._read_tokens(sorted([as_token(token) for token in x]), row)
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
        self._array_row(values.n_columns, row)
        row.values = as_doubles(&values, self.storage)
        return 0

    cdef int _read_numbers(self, x, Row* row) except -1:
        cdef Py_ssize_t j = 0, size = len(x)
        self._array_row(size, row)
        cdef double* values = self.storage.values.doubles(size)
        for value in x:
            if j < size:
                values[j] = as_number(value, j, self.schema.allows_missing)
            j += 1
        row.values = values
        return 0

    cdef int _read_sparse(self, x, Row* row) except -1:
        shape = x.shape
        if len(shape) > 1 and shape[0] != 1:
            raise ValueError(f"one example must be one row, but this matrix has shape {shape}")
        cdef bint has_unseen = self.accept_array(shape[len(shape) - 1])
        cdef SparseBatch batch = SparseBatch(x, self.schema.array_indices)
        batch.has_unseen = has_unseen
        self.source, self.single_precision = batch, batch.single_precision
        batch.read(0, row, self.storage)
        return self.storage.merge_repeats(row) if self.merges_sparse and batch.survey() else 0

    cdef int _read_dict(self, dict x, Row* row) except -1:
        if self.schema.kind == POSITIONAL:
            return self._read_columns(x, row)
        if self.schema.kind == UNDECIDED:
            self.schema.become_named()
        cdef Py_ssize_t position = 0, count = 0, n_left = len(x), n_known = self.known.n_features
        cdef double* values = self.storage.values.doubles(n_left)
        cdef int* indices = self.storage.indices.ints(n_left)
        cdef PyObject* key
        cdef PyObject* item
        cdef int index
        cdef bint may_repeat = self.schema.n_buckets
        with cython.critical_section(x):
            while n_left and PyDict_Next(x, &position, &key, &item):
                n_left -= 1
                index = UNKNOWN
                if is_text(key):
                    index = self.schema.vocabulary.find_hashed(key, known_hash(key))
                if is_float(item) and 0 <= index < n_known and isfinite(as_float(item)):
                    indices[count], values[count] = index, as_float(item)
                    count += 1
                    continue
                name, value = as_name(<object>key), <object>item
                # {"a": "b", "a=b": 1} has one feature twice.
                may_repeat |= isinstance(value, str) and len(x) > 1
                count = self._read_field(name, value, count, n_left)
                values, indices = <double*>self.storage.values.data, <int*>self.storage.indices.data
        return self._finish_named(count, may_repeat, row)

    cdef Py_ssize_t _read_field(self, name, value, Py_ssize_t count, Py_ssize_t room) except -1:
        """Add a field's entries after the first `count`, leave room for more, return the count."""
        cdef double number = 1
        cdef int index
        if self.schema.allows_missing and name in self.schema.text_fields:
            return self._read_text(name, value, count, room)
        if isinstance(value, str):
            index = self._category_index(name, as_token(value))
        else:
            number = as_number(value, name, self.schema.allows_missing)
            if isinf(number) or (isnan(number) and not self.schema.allows_missing):
                raise not_finite(name, number)
            if isnan(number) and not self.schema.n_buckets and name not in self.new_names:
                # A missing value does not say whether its field is numeric.
                index = self.schema.vocabulary.find(name)
                self.dropped_missing |= index == UNKNOWN and name not in self.new_fields
                if index < 0:
                    return count
            index = self.number_index(name)
        (<double*>self.storage.values.data)[count] = number
        (<int*>self.storage.indices.data)[count] = index
        return count + 1

    cdef Py_ssize_t _read_text(self, field, value, Py_ssize_t count, Py_ssize_t room) except -1:
        """Each distinct token is a category of the field."""
        if not isinstance(value, str):
            if is_missing(value):
                return count
            raise InputTypeError(f"feature {field!r} is a text field, but is {value!r:.60}")
        cdef list tokens = tokenize(as_token(value), self.schema.longest_ngram)
        cdef Py_ssize_t j, size = len(tokens)
        cdef int* found = self.text_storage.indices.ints(size)
        cdef Row distinct = Row(self.text_storage.values.doubles(size), found, size, False)
        for j in range(size):
            # The first word takes the long way, which also checks the field.
            found[j] = self.schema.vocabulary.find_category(field, tokens[j]) if j else UNKNOWN
            if not 0 <= found[j] < self.known.n_features:
                found[j] = self._category_index(field, tokens[j])
        self.text_storage.merge_repeats(&distinct)
        cdef double* values = self.storage.values.doubles(count + distinct.size + room)
        cdef int* indices = self.storage.indices.ints(count + distinct.size + room)
        for j in range(distinct.size):
            values[count + j], indices[count + j] = 1, distinct.indices[j]
        return count + distinct.size

    cdef int _finish_named(self, Py_ssize_t count, bint may_repeat, Row* row) except -1:
        cdef double* values = <double*>self.storage.values.data
        cdef int* indices = <int*>self.storage.indices.data
        cdef Py_ssize_t j
        row[0] = Row(values, indices, count, len(self.new_names) > 0)
        if self.n_skipped:
            row.size = 0
            for j in range(count):
                values[row.size], indices[row.size] = values[j], indices[j]
                row.size += indices[j] != SKIPPED_NAME
        if self.schema.n_buckets:
            _let_values_beat_missing(values, indices, count)
        return self.storage.merge_repeats(row) if may_repeat else 0

    cdef int _read_columns(self, dict x, Row* row) except -1:
        cdef Py_ssize_t count = 0, width = self.schema.width
        cdef double* values = self.storage.values.doubles(len(x))
        cdef int* indices = self.storage.indices.ints(len(x))
        cdef bint has_unseen = False
        for key, value in x.items():
            column = as_name(key)
            if type(column) is not int:
                raise _needs_positions(self.schema, column)
            if self.schema.open_width and column >= self.known.n_features:
                self.schema.limits.check_features(column + 1)
                has_unseen = self.accept_array(column + 1)
            elif not 0 <= column < width:
                raise ValueError(f"feature {column} is out of range for {width} features")
            indices[count] = column
            values[count] = as_number(value, column, self.schema.allows_missing)
            count += 1
        row[0] = Row(values, indices, count, has_unseen)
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
                indices[count], values[count] = self.number_index(as_token(token)), 1
                count += 1
        return self._finish_named(count, True, row)

    cdef int number_index(self, name) except -1:
        if self.schema.n_buckets:
            return stable_hash(name) & (self.schema.n_buckets - 1)
        cdef int index = self.schema.vocabulary.find(name)
        if 0 <= index < self.known.n_features:
            return index
        if index == CATEGORY_FIELD or name in self.new_fields:
            raise _changed_type(name, "a string", "a number")
        return self._new_index(name)

    cdef int _category_index(self, field, str value) except -1:
        cdef int index, field_index = self.schema.vocabulary.find(field)
        if field_index == CATEGORY_FIELD:
            if type(field) is str:
                index = self.schema.vocabulary.find_category(field, value)
                if 0 <= index < self.known.n_features:
                    return index
        elif field_index != UNKNOWN or field in self.new_names:
            raise _changed_type(field, "a number", f"the string {value!r:.60}")
        index = self.number_index(f"{field}={value}")
        if field_index == UNKNOWN and index != SKIPPED_NAME and not self.schema.n_buckets:
            self.new_fields[field] = None
        return index

    cdef int _new_index(self, name) except -1:
        cdef Py_ssize_t index = self.known.n_features + len(self.new_names)
        if self.schema.limits.skips_new_names and index >= self.schema.limits.max_features:
            if name not in self.new_names:
                self.n_skipped += 1
                return SKIPPED_NAME
        return self.new_names.setdefault(name, index)


cdef void _let_values_beat_missing(double* values, const int* indices, Py_ssize_t count) noexcept:
    """When names share a bucket, one that is missing must not wipe out the others."""
    cdef Py_ssize_t j, other
    for j in range(count):
        for other in range(count if isnan(values[j]) else 0):
            if indices[other] == indices[j] and not isnan(values[other]):
                values[j] = 0


cdef bint _is_named_series(x) except -1:
    if getattr(x, "ndim", None) != 1 or not hasattr(x, "to_dict"):
        return False
    return any([isinstance(name, str) for name in x.index])


cdef object _needs_positions(Schema schema, name):
    return InputTypeError(
        f"feature {name!r} is a name, but this {schema.learner_name} was trained on arrays and "
        "knows its features by position"
    )
