cimport cython

from winnowkit._core.data.row cimport RawRow, Row
from winnowkit._core.runtime.machine cimport prefetch
from winnowkit._core.runtime.memory cimport Buffer


@cython.final
cdef class RowStorage:
    cdef Buffer values, indices, slots
    cdef Buffer scaled_values, scaled_indices

    cdef int widen(self, const RawRow* raw, Row* row) except -1 nogil
    cdef int merge_repeats(self, Row* row) except -1 nogil
    cdef int merge_present(self, Row* row) except -1 nogil
    cdef bint mark_repeats(self, int* indices, Py_ssize_t count, int mark) except -1 nogil


cdef struct Selection:  # some rows of a batch: those in `numbers` or, if that is NULL, a range
    const Py_ssize_t* numbers
    Py_ssize_t start, count


cdef inline Py_ssize_t selected(Selection rows, Py_ssize_t k) noexcept nogil:
    return rows.start + k if rows.numbers == NULL else rows.numbers[k]


cdef class Batch:
    cdef readonly Py_ssize_t n_rows
    cdef Py_ssize_t n_values
    cdef Py_ssize_t width  # of a matrix, dense or sparse
    cdef bint is_float32
    cdef bint is_matrix  # it is a DenseBatch
    cdef bint allows_missing
    cdef bint has_unseen  # some row has a feature past the model's width
    cdef bint has_repeats  # a sparse row may hold an index twice
    cdef list column_names  # for messages
    cdef object features  # of the columns: an array, or None for 0, 1, 2, ...

    cdef int read(self, Py_ssize_t i, Row* row, RowStorage storage) except -1 nogil
    cdef int read_distinct(self, Py_ssize_t i, Row* row, RowStorage storage) except -1 nogil
    cdef Py_ssize_t read_raw(self, Selection rows, RawRow* out, RowStorage storage) except -1 nogil
    cdef bint is_finite_range(
        self, Py_ssize_t start, Py_ssize_t count, RowStorage storage
    ) except -1 nogil
    cdef int check_indices(self) except -1
    cdef Batch for_random_access(self)
    cdef int check_row(self, Py_ssize_t i) except -1
    cdef int check_finite(self) except -1
    cdef Py_ssize_t mean_row_size(self) noexcept nogil


cdef int check_values(const Row* row, dict names, bint allows_missing) except -1


cdef inline void prefetch_bytes(const void* start, Py_ssize_t n_bytes) noexcept nogil:
    cdef const char* address = <const char*>start
    cdef const char* last = address + n_bytes - 1
    while address < last:
        prefetch(address)
        address += 64
    prefetch(last)


cdef inline void prefetch_row(const RawRow* row) noexcept nogil:
    cdef Py_ssize_t size = min(row.size, 1024)  # by then the hardware has seen the pattern
    prefetch_bytes(row.values, size * (4 if row.is_float32 else 8))
    if row.indices != NULL:
        prefetch_bytes(row.indices, size * sizeof(int))
