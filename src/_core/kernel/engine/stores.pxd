cimport cython
cimport numpy as cnp

from winnowkit._core.data.batch cimport RowStorage
from winnowkit._core.data.row cimport Row
from winnowkit._core.kernel.engine.queries cimport Kernel, Queries
from winnowkit._core.runtime.memory cimport Buffer
from winnowkit._core.simd.loops cimport Sums, Vector

cdef enum:
    SLOT_GROUP = 16  # a range of slots starts at a multiple of this, and is written up to one


cdef struct Block:  # out[(q - first_query) * stride + slot - first_slot] is a kernel value
    Py_ssize_t first_query, n_queries
    Py_ssize_t first_slot, n_slots
    double* out
    Py_ssize_t stride


cdef class Store:
    cdef Py_ssize_t capacity, width
    cdef bint shares_work_in_blocks

    cdef int reserve(self, const Kernel* kernel, Py_ssize_t capacity, Py_ssize_t width) except -1
    cdef double bytes_for(
        self, const Kernel* kernel, Py_ssize_t capacity, Py_ssize_t width
    ) noexcept nogil
    cdef int put(
        self, const Kernel* kernel, Py_ssize_t slot, Queries queries, Py_ssize_t q
    ) except -1 nogil
    cdef int get(
        self, const Kernel* kernel, Py_ssize_t slot, Py_ssize_t width, Row* row, RowStorage storage
    ) except -1 nogil
    cdef int evaluate(self, const Kernel* kernel, Queries queries, Block block) except -1 nogil
    cdef double with_itself(
        self, const Kernel* kernel, Queries queries, Py_ssize_t q
    ) except? -1 nogil
    cdef Store blank(self)


@cython.final
cdef class PanelStore(Store):
    cdef cnp.ndarray array
    cdef char* panels
    cdef Buffer norms
    cdef Py_ssize_t n_written  # slots past these are still zero

    cdef char* _column(self, const Kernel* kernel, Py_ssize_t slot) noexcept nogil
    cdef tuple shape_for(self, const Kernel* kernel, Py_ssize_t capacity, Py_ssize_t width)
    cdef bint adopt(self, const Kernel* kernel, cnp.ndarray array, Py_ssize_t* n_nonzero) except -1
    cdef bint _measure(self, const Kernel* kernel, Py_ssize_t n_slots) except -1
    cdef bint fill(
        self, const Kernel* kernel, const char* rows, Py_ssize_t n_rows, Py_ssize_t* n_nonzero
    ) except -1
    cdef Sums _job(self, const Kernel* kernel, Block block, void* sums) noexcept nogil
    cdef int _evaluate_in_pieces(
        self, const Kernel* kernel, Queries queries, Block block
    ) except -1 nogil
    cdef int _evaluate_in_tiles(
        self, const Kernel* kernel, Queries queries, Block block
    ) except -1 nogil
    cdef void _finish(
        self, const Kernel* kernel, Queries queries, const Sums* job, Block block
    ) noexcept nogil


cdef struct GrowingVector:  # one allocation: `capacity` values, then as many indices
    Vector vector
    int capacity
    int key  # of a column: its feature plus one, or 0 in an empty place


@cython.final
cdef class InvertedStore(Store):
    cdef Buffer rows  # for each slot, its features and values
    cdef GrowingVector* columns  # a hash table: for a feature, the slots that have it, and values
    cdef Py_ssize_t n_places, n_columns
    cdef Buffer norms
    cdef Py_ssize_t n_allocated

    cdef int _resize(
        self, GrowingVector* target, Py_ssize_t capacity, Py_ssize_t itemsize
    ) except -1 nogil
    cdef void _unlist(self, Py_ssize_t slot, Py_ssize_t itemsize) noexcept nogil
    cdef int _make_room_for_columns(self, Py_ssize_t n_more) except -1 nogil
