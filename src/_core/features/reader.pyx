"""Turns one example, in any form, into a row."""

from collections.abc import Mapping, Set
from datetime import date, datetime, time, timedelta
from numbers import Number
from operator import index

import numpy as np

cimport cython
cimport numpy as cnp
from cpython.datetime cimport (
    PyDate_Check, PyDateTime_Check, datetime_hour, datetime_microsecond, datetime_minute,
    datetime_second, datetime_tzinfo, import_datetime,
)
from cpython.dict cimport PyDict_Next
from cpython.list cimport PyList_AsTuple
from cpython.long cimport PyLong_AsLongAndOverflow
from cpython.pyport cimport PY_SSIZE_T_MAX
from cpython.sequence cimport PySequence_Fast_GET_SIZE, PySequence_Fast_ITEMS
from libc.math cimport NAN, floor, isfinite, isnan
from libc.string cimport memcmp, memset

from winnowkit._core.data.batch cimport check_values
from winnowkit._core.data.matrices cimport (
    SparseBatch, as_doubles, as_numbers, element_of, is_sparse,
)
from winnowkit._core.data.values cimport (
    Column, as_name, as_number, as_token, category_text, column_names, is_missing, is_number,
    is_uuid, number_at, plain_number,
)
from winnowkit._core.features.schema cimport (
    ANYTHING, CATEGORIES, DATES, IGNORED, MISSING_SUFFIX, NAMED, NUMBERS, POSITIONAL, SKIPPED_NAME,
    TEXT, TIMESTAMP_SUFFIX, UNDECIDED, Declaration, Indicators,
)
from winnowkit._core.features.text cimport TokenSpan, fold, normalized_length
from winnowkit._core.features.vocabulary cimport (
    INTEGER_MARK, NAMES_IN_CACHE, ascii_name, decode_name, encode_name, hash_columns, is_ascii,
    name_in, stable_hash, text_length,
)
from winnowkit._core.runtime.limits cimport LimitChecker
from winnowkit._core.runtime.machine cimport prefetch
from winnowkit._core.simd.dispatch cimport row_loops
from winnowkit._core.simd.loops cimport Element, Strided

from winnowkit._core.data.values import PLACEHOLDERS
from winnowkit._core.dates import parse_date, readings
from winnowkit._core.runtime.errors import InputTypeError, changed_while_read, not_finite

cnp.import_array()
import_datetime()

include "dates.pxi"
include "entries.pxi"
include "key_cache.pxi"
include "records.pxi"
include "column_matching.pxi"


@cython.final
cdef class ExampleReader:
    def __cinit__(self, PendingFeatures pending):
        self.pending, self.schema = pending, pending.schema
        self.records, self.storage = RecordReader(pending), RowStorage()

    cdef int read_for(self, Schema schema) except -1:
        """Go on with another model's schema."""
        self.schema = self.records.schema = self.records.entries.schema = schema
        self.pending.schema = schema
        self.pending.new = self.pending.new_fields = None
        return self.records.cache.forget(0)

    cdef int _array_row(self, Py_ssize_t width, Row* row) except -1:
        """Set all of a row but its values."""
        row.has_unseen, row.indices, row.size = self.pending.accept_array(width), NULL, width
        self.is_record = False
        if width != self.schema.array_width:
            self.pending.example_size = width
        if self.schema.array_indices is not None:
            row.indices = <const int*>cnp.PyArray_DATA(self.schema.array_indices)
        return 0

    cdef int read(self, x, Row* row) except -1:
        self.is_float32, self.pending.example_size = False, 0
        self.is_record = True
        self._read_any(x, row)
        if not self.is_record and self.schema.marks_missing(self.records.learning):
            self._mark_missing(row)
        self.is_record &= self.schema.kind == NAMED and not self.pending.reads_table
        self.is_record &= not self.schema.is_version_1  # in which an absent key is always zero
        if self.schema.n_buckets and self.schema.kind == POSITIONAL:
            check_values(row, None, True)  # while the columns can still be named
            hash_columns(row, self.schema.n_buckets, self.storage)
        return 0

    cdef int _mark_missing(self, Row* row) except -1:
        if row_loops.all_finite(row.values, row.size):
            return 0
        cdef Indicators indicators = Indicators(self.pending)
        indicators.find_for(row, self.records.learning)
        row.has_unseen |= self.pending.n_new_names > 0
        return indicators.insert(row, self.storage)

    cdef dict bucket_names(self):
        """Those of the last example, if its names were hashed, and otherwise None."""
        is_hashed = self.schema.kind == NAMED and self.schema.n_buckets > 0
        return self.records.bucket_names() if is_hashed else None

    cdef object name_of(self, int feature, dict bucket_names):
        if bucket_names is not None:
            return bucket_names.get(feature, f"(bucket {feature})")
        return self.pending.name_of(feature) if self.schema.kind == NAMED else feature

    cdef inline int _read_any(self, x, Row* row) except -1:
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
        if type(x) is Record:
            if self.schema.kind == NAMED:
                return self.records.read_record(<Record>x, row)
            return self._read_dict(x.as_dict(), row)
        if not isinstance(x, (set, frozenset)) and is_sparse(x):
            return self._read_sparse(x, row)
        if isinstance(x, (set, frozenset, Set)):
            self.schema.limits.check_example_size(len(x))
            # A set's own order depends on the hash seed.
            return self._read_tokens(sorted([as_token(token) for token in x]), row)
        if isinstance(x, (str, bytes)):
            raise _bare_string(self.schema)
        if isinstance(x, Mapping):
            return self._read_dict(dict(x.items()), row)
        if isinstance(x, (list, tuple)):
            return self._read_any(list(x), row)
        if getattr(x, "ndim", None) == 1 and hasattr(x, "to_dict"):
            return self._read_any(read_series(x, self.pending, self.records.learning), row)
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
                return self._read_any(x.tolist(), row)
            x = self.source = as_numbers(x)
        cdef Strided values = Strided(
            cnp.PyArray_BYTES(x), <Element>element_of(x), 1, x.shape[0], 0, x.strides[0]
        )
        self.is_float32 = values.element == Element.FLOAT32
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
        if j != size:
            raise changed_while_read()
        row.values = values
        return 0

    cdef int _read_sparse(self, x, Row* row) except -1:
        shape = tuple(map(index, x.shape))
        if len(shape) > 1 and shape[0] != 1:
            raise ValueError(f"one example must be one row, but this matrix has shape {shape}")
        cdef bint has_unseen = self.pending.accept_array(shape[len(shape) - 1])
        cdef SparseBatch batch = SparseBatch.__new__(SparseBatch)
        batch.open(x, shape, self.schema.array_indices)
        batch.has_unseen, self.pending.example_size = has_unseen, batch.n_values
        self.source, self.is_float32, self.is_record = batch, batch.is_float32, False
        batch.read(0, row, self.storage)
        may_repeat = self.records.merges_repeats and batch.check_indices()
        return self.storage.merge_repeats(row) if may_repeat else 0

    cdef int _read_dict(self, dict x, Row* row) except -1:
        if self.schema.kind == POSITIONAL:
            return self._read_columns(x, row)
        if self.schema.kind == UNDECIDED:
            self.schema.become_named()
        return self.records.read_dict(x, row)

    cdef int _read_columns(self, dict x, Row* row) except -1:
        cdef Py_ssize_t position = 0, count = 0, size = len(x)
        self.pending.add_size(size)
        cdef double* values = self.storage.values.doubles(size)
        cdef int* indices = self.storage.indices.ints(size)
        cdef bint has_unseen = False, may_repeat = False
        cdef int overflow = False
        cdef long number
        cdef PyObject* key
        cdef PyObject* item
        with cython.critical_section(x):
            while count < size and PyDict_Next(x, &position, &key, &item):
                name, value = <object>key, <object>item  # the user's code may drop them
                # With keys or values of the user's own types, one column may come twice.
                may_repeat |= type(name) is not int or not (
                    type(value) is float or type(value) is int
                )
                column = as_name(name)
                number = PyLong_AsLongAndOverflow(column, &overflow) if type(column) is int else -1
                if not 0 <= number < self.pending.known.n_features:
                    has_unseen |= self._accept_column(column)
                    number = column
                indices[count] = number
                values[count] = as_number(value, column, self.schema.allows_missing)
                count += 1
            if count < size or PyDict_Next(x, &position, NULL, NULL):
                raise changed_while_read()
        row[0] = Row(values, indices, count, has_unseen)
        return self.storage.merge_repeats(row) if may_repeat and self.records.merges_repeats else 0

    cdef bint _accept_column(self, column) except -1:
        """Check a column's number, and return whether the model has not seen it."""
        if type(column) is not int:
            raise _needs_positions(self.schema, column)
        if self.schema.open_width and column >= self.pending.known.n_features:
            return self.pending.accept_array(min(column + 1, <object>PY_SSIZE_T_MAX))
        if not 0 <= column < self.schema.width:
            raise ValueError(f"feature {column} is out of range for {self.schema.width} features")
        return False

    cdef int _read_tokens(self, x, Row* row) except -1:
        if self.schema.kind == POSITIONAL:
            raise _needs_positions(self.schema, x[0] if x else "")
        if self.schema.kind == UNDECIDED:
            self.schema.become_named()
        return self.records.read_tokens(x, row)


cdef object _bare_string(Schema schema):
    advice = "a list of tokens, such as text.split()"
    if text_fields := getattr(schema.features, "text", ()):
        advice = f"a dict, such as {{{text_fields[0]!r}: text}}"
    return InputTypeError(f"an example cannot be a bare string: pass {advice}")


cdef object _needs_positions(Schema schema, name):
    return InputTypeError(
        f"feature {name!r:.200} is a name, but this {schema.learner_name} was trained on arrays "
        "and knows its features by position"
    )
