"""The kernel engine: a set of vectors, and the kernel's values between them and any queries.

Every kernel learner, SMO included, computes its kernel values here. Dense vectors live in panels
and sparse ones in an inverted index. Both give the same bits, so the set moves from one to the
other whenever it grows and finds that its density has changed.
"""

from types import SimpleNamespace

import numpy as np

cimport cython
cimport numpy as cnp
from libc.math cimport INFINITY, isfinite, sqrt
from libc.string cimport memcpy

from winnowkit._core.data.batch cimport Batch
from winnowkit._core.data.matrices cimport DenseBatch, SparseBatch
from winnowkit._core.kernel.engine.queries cimport CALLABLE, PRECOMPUTED, dtype_of, make_kernel
from winnowkit._core.kernel.engine.stores cimport InvertedStore, PanelStore
from winnowkit._core.runtime.state cimport read_array, read_indices, read_value, require
from winnowkit._core.simd.dispatch cimport tile_loops32, tile_loops64
from winnowkit._core.simd.loops cimport Vector

from winnowkit._core.kernel.engine.stores import CallableStore, PrecomputedStore

cnp.import_array()

cdef enum:
    ALWAYS_DENSE_WIDTH = 256
    ENTRIES_PER_SPARSE_VALUE = 32  # if fewer than one entry in this many is non-zero, panels lose
    SLOTS_IN_PANEL = 64  # at least, all of which take memory from the first vector on
    WIDTH_OF_LARGE_PANEL = 1 << 15
    FEWEST_SLOTS = 16
    FEWEST_SLOTS_FOR_BLOCKS = 192


cdef bint is_wide_and_sparse(double n_vectors, double width, double n_values) noexcept:
    return width > ALWAYS_DENSE_WIDTH and n_vectors * width > ENTRIES_PER_SPARSE_VALUE * n_values


@cython.final
cdef class VectorSet:
    """If `normalized`, the kernel is K(x, z) / sqrt(K(x, x) K(z, z)), and 0 where that is 0 / 0."""

    def __cinit__(self):
        self.info, self.factors, self.most_slots = Buffer(), Buffer(), 2**31 - 1024

    def __init__(self, kernel, double gamma, int degree, double coef0, bint normalized=False):
        self.kernel, self.normalized = make_kernel(kernel, gamma, degree, coef0), normalized
        if self.kernel.formula == CALLABLE:
            self.store = CallableStore(kernel)
        else:
            self.store = PrecomputedStore() if self.kernel.formula == PRECOMPUTED else PanelStore()

    cdef VectorSet blank(self):
        """An empty set with the same kernel."""
        cdef VectorSet twin = VectorSet.__new__(VectorSet)
        twin.kernel, twin.normalized, twin.store = self.kernel, self.normalized, self.store.blank()
        twin.limits, twin.width, twin.most_slots = self.limits, self.width, self.most_slots
        return twin

    cdef VectorSet copy(self):
        cdef VectorSet twin = self.blank()
        twin.store.reserve(&self.kernel, self.store.capacity, self.store.width)
        self._copy_vectors(twin.store)
        twin.n_slots, twin.n_values = self.n_slots, self.n_values
        twin.other_bytes = self.other_bytes
        twin.info, twin.factors = self.info.copy(), self.factors.copy()
        return twin

    cdef int set_float32(self, bint is_float32) except -1:
        """Choose the precision of an empty set."""
        is_float32 = is_float32 and self.kernel.formula != PRECOMPUTED
        self.kernel.loops = &tile_loops32 if is_float32 else &tile_loops64
        self.store = self.store.blank()
        return 0

    cdef int set_gamma(self, double gamma, Queries queries, RowStorage storage) except -1 nogil:
        cdef Py_ssize_t slot
        self.kernel.gamma = gamma
        if self.normalized:
            for slot in range(self.n_slots):
                self.pack_slot(slot, queries, storage)
                (<double*>self.factors.data)[slot] = self._factor(queries, 0)
        return 0

    # Size

    cdef int set_width(self, Py_ssize_t width) except -1:
        if width > self.store.width and self.store.capacity:
            self._grow(self.n_slots, width, self.n_values)
        self.width = width
        return 0

    cdef int check_width(self, Py_ssize_t width) except -1:
        cdef Store store = self._store_for(self.n_slots, width, self.n_values)
        return self.limits.check_bytes(
            store.bytes_for(&self.kernel, self.n_slots, width) + self.other_bytes
        )

    cdef int make_room(self, Py_ssize_t n_slots, Py_ssize_t n_more_values) except -1 nogil:
        """After this, putting vectors with that many values in those slots is within limits."""
        if n_slots > self.store.capacity:
            with gil:
                self._grow(n_slots, self.width, self.n_values + n_more_values)
        if self.n_bytes() + self.other_bytes > self.limits.max_bytes:
            with gil:
                self.limits.check_bytes(self.n_bytes() + self.other_bytes)
        return 0

    cdef double n_bytes(self) noexcept nogil:
        return self.store.bytes_for(&self.kernel, self.store.capacity, self.store.width)

    cdef Store _store_for(self, Py_ssize_t n_slots, Py_ssize_t width, Py_ssize_t n_values):
        """The present store, or a new one if these vectors suit the other kind."""
        if self.kernel.formula == CALLABLE or self.kernel.formula == PRECOMPUTED:
            return self.store
        n_slots = max(n_slots, SLOTS_IN_PANEL if width > WIDTH_OF_LARGE_PANEL else 1)
        kind = InvertedStore if is_wide_and_sparse(n_slots, width, n_values) else PanelStore
        return self.store if type(self.store) is kind else kind()

    cdef int _grow(self, Py_ssize_t n_slots, Py_ssize_t width, Py_ssize_t n_values) except -1:
        cdef Store store = self._store_for(n_slots, width, n_values)
        cdef Py_ssize_t capacity = self.store.capacity, room = self.store.width
        self.limits.check_bytes(store.bytes_for(&self.kernel, n_slots, width) + self.other_bytes)
        if n_slots > capacity:
            capacity = max(n_slots, min(max(2 * capacity, FEWEST_SLOTS), self.most_slots))
        if width > room:
            room = max(width, room + room // 2)
        cdef double most_bytes = self.limits.max_bytes - self.other_bytes
        while store.bytes_for(&self.kernel, capacity, room) > most_bytes:
            capacity, room = (capacity + n_slots) // 2, (room + width) // 2
        if capacity < store.capacity or room < store.width:
            store = store.blank()
        store.reserve(&self.kernel, capacity, room)
        self.info.reserve(store.capacity * sizeof(SlotInfo))
        self.factors.doubles(store.capacity if self.normalized else 0)
        if store is not self.store:
            self._copy_vectors(store)
            self.store = store
        return 0

    cdef int _copy_vectors(self, Store target) except -1:
        cdef Queries queries = Queries()
        cdef RowStorage storage = RowStorage()
        cdef Py_ssize_t slot
        with nogil:
            for slot in range(self.n_slots):
                self.pack_slot(slot, queries, storage)
                target.put(&self.kernel, slot, queries, 0)
        return 0

    # Vectors

    cdef int pack(self, const Row* row, Py_ssize_t origin, Queries queries) except -1 nogil:
        """Make a row the only query."""
        queries.clear(&self.kernel, self.width)
        return queries.add(&self.kernel, row, origin)

    cdef int pack_slot(self, Py_ssize_t slot, Queries queries, RowStorage storage) except -1 nogil:
        cdef Row row
        self.get(slot, &row, storage)
        return self.pack(&row, self.at(slot).origin, queries)

    cdef int put(self, Py_ssize_t slot, Queries queries, Py_ssize_t q) except -1 nogil:
        """Replace the vector in a slot, or add one in slot `n_slots`. It must have room."""
        cdef double factor = self._factor(queries, q) if self.normalized else 0
        self.store.put(&self.kernel, slot, queries, q)
        if self.normalized:
            (<double*>self.factors.data)[slot] = factor
        self.n_values += queries.at(q).size - self.at(slot).n_values
        self.at(slot)[0] = SlotInfo(queries.at(q).origin, queries.at(q).size)
        self.n_slots = max(self.n_slots, slot + 1)
        return 0

    cdef int get(self, Py_ssize_t slot, Row* row, RowStorage storage) except -1 nogil:
        return self.store.get(&self.kernel, slot, self.width, row, storage)

    # Kernel values

    cdef int evaluate(self, Queries queries, Block block) except -1 nogil:
        if block.n_slots == 0:
            return 0
        self.store.evaluate(&self.kernel, queries, block)
        if not self.normalized:
            return 0
        cdef const double* factors = <double*>self.factors.data + block.first_slot
        cdef double factor
        cdef Py_ssize_t q, j
        for q in range(block.n_queries):
            factor = self._factor(queries, block.first_query + q)
            for j in range(block.n_slots):
                block.out[q * block.stride + j] *= factor * factors[j]
        return 0

    cdef double* evaluate_all(
        self, Queries queries, Buffer out, Py_ssize_t stride
    ) except NULL nogil:
        cdef double* values = out.doubles(queries.count * stride)
        self.evaluate(queries, Block(0, queries.count, 0, self.n_slots, values, stride))
        return values

    cdef double with_itself(self, Queries queries, Py_ssize_t q) except? -1 nogil:
        cdef double value = self.store.with_itself(&self.kernel, queries, q)
        return value * 0 + (value > 0) if self.normalized else value

    cdef double _factor(self, Queries queries, Py_ssize_t q) except -1 nogil:
        cdef double value = self.store.with_itself(&self.kernel, queries, q)
        return 1 / sqrt(value) if value > 0 else 0

    cdef bint would_be_sparse(self, Py_ssize_t values_per_vector) except -1:
        is_external = self.kernel.formula == CALLABLE or self.kernel.formula == PRECOMPUTED
        return not is_external and is_wide_and_sparse(1, self.width, values_per_vector)

    cdef bint gains_from_blocks(self) noexcept nogil:
        return self.n_slots >= FEWEST_SLOTS_FOR_BLOCKS and self.store.shares_work_in_blocks


include "arrays.pxi"
