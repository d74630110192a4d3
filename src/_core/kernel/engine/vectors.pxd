cimport cython

from winnowkit._core.data.batch cimport RowStorage
from winnowkit._core.data.row cimport Row
from winnowkit._core.kernel.engine.queries cimport Kernel, Queries
from winnowkit._core.kernel.engine.stores cimport SLOT_GROUP, Block, Store
from winnowkit._core.runtime.limits cimport LimitChecker
from winnowkit._core.runtime.memory cimport Buffer, round_up


cdef struct SlotInfo:
    Py_ssize_t origin  # the vector's row in the batch given to `fit`, or -1
    Py_ssize_t n_values


@cython.final
cdef class VectorSet:
    cdef Kernel kernel
    cdef bint normalized
    cdef Store store
    cdef LimitChecker limits
    cdef Py_ssize_t width, n_slots
    cdef Py_ssize_t most_slots  # no room is made beyond it
    cdef Py_ssize_t n_values  # that are not zero
    cdef double other_bytes  # of the model, for the limit on memory
    cdef Buffer info
    cdef Buffer factors  # if normalized: 1 / sqrt(K(z, z)) for each slot

    cdef VectorSet blank(self)
    cdef VectorSet copy(self)
    cdef int set_float32(self, bint is_float32) except -1
    cdef int set_gamma(self, double gamma, Queries queries, RowStorage storage) except -1 nogil
    cdef int set_width(self, Py_ssize_t width) except -1
    cdef int check_width(self, Py_ssize_t width) except -1
    cdef int make_room(self, Py_ssize_t n_slots, Py_ssize_t n_more_values) except -1 nogil
    cdef double n_bytes(self) noexcept nogil

    cdef int pack(self, const Row* row, Py_ssize_t origin, Queries queries) except -1 nogil
    cdef int pack_slot(self, Py_ssize_t slot, Queries queries, RowStorage storage) except -1 nogil
    cdef int put(self, Py_ssize_t slot, Queries queries, Py_ssize_t q) except -1 nogil
    cdef int get(self, Py_ssize_t slot, Row* row, RowStorage storage) except -1 nogil
    cdef int evaluate(self, Queries queries, Block block) except -1 nogil
    cdef double* evaluate_all(
        self, Queries queries, Buffer out, Py_ssize_t stride
    ) except NULL nogil
    cdef double with_itself(self, Queries queries, Py_ssize_t q) except? -1 nogil
    cdef bint would_be_sparse(self, Py_ssize_t values_per_vector) except -1
    cdef bint gains_from_blocks(self) noexcept nogil

    cdef double _factor(self, Queries queries, Py_ssize_t q) except -1 nogil
    cdef Store _store_for(self, Py_ssize_t n_slots, Py_ssize_t width, Py_ssize_t n_values)
    cdef int _grow(self, Py_ssize_t n_slots, Py_ssize_t width, Py_ssize_t n_values) except -1
    cdef int _copy_vectors(self, Store target) except -1

    cdef inline SlotInfo* at(self, Py_ssize_t slot) noexcept nogil:
        return <SlotInfo*>self.info.data + slot

    cdef inline Py_ssize_t row_stride(self, Py_ssize_t n_more_slots) noexcept nogil:
        """Room for a query's kernel values. It is no multiple of 512, which caches dislike."""
        return round_up(self.n_slots + n_more_slots, 2 * SLOT_GROUP) + SLOT_GROUP


@cython.final
cdef class VectorArrays:
    cdef readonly object values, origins, indices, starts
    cdef readonly Py_ssize_t width

    cdef dict state(self)


cdef VectorArrays export_vectors(VectorSet vectors, slots)
cdef VectorArrays vectors_in(dict state, Py_ssize_t width)
cdef dict with_panels(VectorSet vectors, dict state)
cdef int import_vectors(VectorSet vectors, dict state) except -1
