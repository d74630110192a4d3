cimport cython
cimport numpy as cnp
from cpython.object cimport PyObject

from winnowkit._core.data.batch cimport RowStorage
from winnowkit._core.data.row cimport Row
from winnowkit._core.data.values cimport Record
from winnowkit._core.features.schema cimport PendingFeatures, Schema
from winnowkit._core.features.text cimport Tokens
from winnowkit._core.runtime.memory cimport Buffer


@cython.final
cdef class RecordReader:
    cdef PendingFeatures pending
    cdef RowStorage storage, text_storage
    cdef Tokens tokens
    cdef Buffer keys, categories

    cdef int read_dict(self, dict x, bint merges_repeats, Row* row) except -1
    cdef int read_record(self, Record x, bint merges_repeats, Row* row) except -1
    cdef int read_tokens(self, x, bint merges_repeats, Row* row) except -1
    cdef int _prefetch_keys(self, dict x) except -1
    cdef inline int _find(self, PyObject* text) noexcept
    cdef Py_ssize_t _read_field(self, name, value, Py_ssize_t count, Py_ssize_t room) except -1
    cdef Py_ssize_t _read_text(self, str field, value, Py_ssize_t count, Py_ssize_t room) except -1
    cdef int _finish(self, Py_ssize_t count, bint merges_repeats, Row* row) except -1


@cython.final
cdef class ExampleReader:
    cdef PendingFeatures pending
    cdef Schema schema
    cdef RecordReader records
    cdef RowStorage storage
    cdef bint merges_repeats  # adds up the values of an index that a row has twice
    cdef bint learning
    cdef bint is_float32, is_record  # of the last example; a record has names
    cdef object source  # keeps alive what the last row points into

    cdef int read(self, x, Row* row) except -1
    cdef inline int _read_any(self, x, Row* row) except -1
    cdef int _read_other(self, x, Row* row) except -1
    cdef int _read_array(self, cnp.ndarray x, Row* row) except -1
    cdef int _read_numbers(self, x, Row* row) except -1
    cdef int _read_sparse(self, x, Row* row) except -1
    cdef int _read_dict(self, dict x, Row* row) except -1
    cdef int _read_columns(self, dict x, Row* row) except -1
    cdef bint _accept_column(self, column) except -1
    cdef int _read_tokens(self, x, Row* row) except -1
    cdef int _array_row(self, Py_ssize_t width, Row* row) except -1

    cdef inline int read_one(self, x, bint learning, bint merges_repeats, Row* row) except -1:
        """Read one example, after forgetting the pending names of earlier ones."""
        self.learning, self.merges_repeats = learning, merges_repeats
        self.pending.begin()
        return self.read(x, row)


cdef tuple match_columns(frame, PendingFeatures pending, bint learning)
cdef object read_series(x, PendingFeatures pending, bint learning)
