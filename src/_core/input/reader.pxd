cimport cython
cimport numpy as cnp

from winnowkit._core.input.row cimport Row
from winnowkit._core.input.schema cimport Schema
from winnowkit._core.input.storage cimport RowStorage


cdef struct Extent:  # how much a schema holds, or would with a reader's new names
    Py_ssize_t n_features, n_fields
    Py_ssize_t n_skipped  # names, for want of room


@cython.final
cdef class Reader:
    cdef Schema schema
    cdef RowStorage storage
    cdef Extent known  # the schema as it was at `begin`
    cdef dict new_names  # each with the index it would get
    cdef dict new_fields
    cdef Py_ssize_t widest  # row so far, if the width is open
    cdef Py_ssize_t n_skipped
    cdef bint dropped_missing  # a missing value, of a field that was not known yet
    cdef RowStorage text_storage
    cdef tuple old_columns, new_columns  # None unless a frame brought new columns
    cdef bint merges_sparse  # adds up the repeated indices of a SciPy row
    cdef bint single_precision  # of the last example
    cdef object source  # keeps alive what the last row points into

    cdef int begin(self, bint merges_sparse) except -1
    cdef int read(self, x, Row* row) except -1
    cdef Extent extent(self) noexcept
    cdef int forget_since(self, Extent extent) except -1
    cdef int commit(self) except -1
    cdef int retract(self, Extent extent, bint keeps_columns) except -1
    cdef Py_ssize_t new_bytes(self) except -1
    cdef dict by_name(self, dict by_index)
    cdef bint accept_array(self, Py_ssize_t width) except -1
    cdef int number_index(self, name) except -1

    cdef int _read_other(self, x, Row* row) except -1
    cdef int _read_array(self, cnp.ndarray x, Row* row) except -1
    cdef int _read_numbers(self, x, Row* row) except -1
    cdef int _read_sparse(self, x, Row* row) except -1
    cdef int _read_dict(self, dict x, Row* row) except -1
    cdef int _read_columns(self, dict x, Row* row) except -1
    cdef int _read_tokens(self, x, Row* row) except -1
    cdef int _array_row(self, Py_ssize_t width, Row* row) except -1
    cdef Py_ssize_t _read_field(self, name, value, Py_ssize_t count, Py_ssize_t room) except -1
    cdef Py_ssize_t _read_text(self, field, value, Py_ssize_t count, Py_ssize_t room) except -1
    cdef int _finish_named(self, Py_ssize_t count, bint may_repeat, Row* row) except -1
    cdef int _category_index(self, field, str value) except -1
    cdef int _new_index(self, name) except -1

    cdef inline bint has_news(self) noexcept:
        return (
            len(self.new_names) or len(self.new_fields) or self.new_columns is not None
            or self.widest > self.known.n_features or self.n_skipped
        )
