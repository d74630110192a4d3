from winnowkit._core.input.row cimport Row
from winnowkit._core.input.storage cimport RowStorage


cdef class Batch:
    cdef readonly Py_ssize_t n_rows
    cdef Py_ssize_t n_values
    cdef bint single_precision
    cdef bint has_unseen
    cdef bint has_repeats  # a sparse row may hold an index twice
    cdef list column_names  # for messages

    cdef int read(self, Py_ssize_t i, Row* row, RowStorage storage) except -1 nogil
    cdef int read_distinct(self, Py_ssize_t i, Row* row, RowStorage storage) except -1 nogil
    cdef Py_ssize_t read_dense(
        self, Py_ssize_t start, Py_ssize_t count, Row* first, RowStorage storage
    ) except -1 nogil
    cdef void prefetch_position(self, Py_ssize_t i) noexcept nogil
    cdef void prefetch_row(self, Py_ssize_t i) noexcept nogil
    cdef Batch for_random_access(self)
    cdef int check_row(self, Py_ssize_t i) except -1
    cdef int check_finite(self) except -1
    cdef Py_ssize_t mean_row_size(self) noexcept nogil


cdef void prefetch_span(const char* start, Py_ssize_t n_bytes) noexcept nogil
cdef int check_values(const Row* row, list column_names) except -1
