from winnowkit._core.input.row cimport Row
from winnowkit._core.input.storage cimport RowStorage
from winnowkit._core.kernel.function cimport Kernel
from winnowkit._core.kernel.queries cimport Queries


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
