"""Dense vectors, in feature-major panels whose SIMD lanes run across vectors.

A panel is evaluated against a whole block of queries while it is in cache.
"""

cimport cython
cimport numpy as cnp
from libc.string cimport memset

from winnowkit._core.input.row cimport Row
from winnowkit._core.input.storage cimport RowStorage
from winnowkit._core.kernel.function cimport dtype_of, finish, term_for, to_doubles
from winnowkit._core.memory cimport aligned_zeros, round_up
from winnowkit._core.simd.loops cimport Sums, Term, Vector, Weights

cnp.import_array()

cdef enum:
    PANEL_BYTES = 512  # of one feature: eight of the widest vectors
    MOST_QUERIES = 12  # at a time, so that their sums stay in the first-level cache


cdef inline Py_ssize_t _panel_slots(const Kernel* kernel) noexcept nogil:
    return PANEL_BYTES // 4 if kernel.loops.itemsize == 4 else PANEL_BYTES // 8


@cython.final
cdef class PanelStore(Store):
    def __cinit__(self):
        self.norms, self.shares_work_in_blocks = Buffer(), True

    cdef int reserve(self, const Kernel* kernel, Py_ssize_t capacity, Py_ssize_t width) except -1:
        cdef Py_ssize_t n_columns = _panel_slots(kernel)
        capacity = round_up(capacity, n_columns)
        cdef cnp.ndarray array = aligned_zeros(
            (capacity // n_columns, width, n_columns), dtype_of(kernel)
        )
        if self.array is not None:
            array[:len(self.array), :self.width] = self.array
        self.norms.doubles(capacity)
        self.array, self.panels = array, cnp.PyArray_BYTES(array)
        self.capacity, self.width = capacity, width
        return 0

    cdef double bytes_for(
        self, const Kernel* kernel, Py_ssize_t capacity, Py_ssize_t width
    ) noexcept nogil:
        return Store.bytes_for(self, kernel, round_up(capacity, _panel_slots(kernel)), width + 1)

    cdef char* _column(self, const Kernel* kernel, Py_ssize_t slot) noexcept nogil:
        cdef Py_ssize_t place = slot * kernel.loops.itemsize
        return self.panels + place // PANEL_BYTES * PANEL_BYTES * self.width + place % PANEL_BYTES

    cdef int put(
        self, const Kernel* kernel, Py_ssize_t slot, Queries queries, Py_ssize_t q
    ) except -1 nogil:
        cdef char* column = self._column(kernel, slot)
        cdef Vector vector = queries.vector(q)
        cdef Py_ssize_t j
        if slot < self.n_written and vector.size < self.width:
            for j in range(self.width):
                if kernel.loops.itemsize == 4:
                    memset(column + j * PANEL_BYTES, 0, 4)
                else:
                    memset(column + j * PANEL_BYTES, 0, 8)
        self.n_written = max(self.n_written, slot + 1)
        kernel.loops.scatter(&vector, column, _panel_slots(kernel))
        kernel.loops.narrow(
            &queries.at(q).squared_norm, 1, <char*>self.norms.data + slot * kernel.loops.itemsize
        )
        return 0

    cdef int get(
        self, const Kernel* kernel, Py_ssize_t slot, Py_ssize_t width, Row* row, RowStorage storage
    ) except -1 nogil:
        cdef double* values = storage.values.doubles(width)
        to_doubles(kernel, self._column(kernel, slot), width, _panel_slots(kernel), values)
        row[0] = Row(values, NULL, width, False)
        return 0

    cdef int evaluate(self, const Kernel* kernel, Queries queries, Block block) except -1 nogil:
        # One query at a time runs at about half the speed of a tile of them.
        cdef bint skip_zeros = (
            block.n_queries == 1 or 2 * queries.n_values < queries.count * queries.width
        )
        cdef Py_ssize_t n_columns = _panel_slots(kernel), stop = block.first_slot + block.n_slots
        while block.first_slot < stop:
            block.n_slots = min((block.first_slot | (n_columns - 1)) + 1, stop) - block.first_slot
            self._evaluate_panel(kernel, queries, block, skip_zeros)
            block.first_slot += block.n_slots
            block.out += block.n_slots
        return 0

    cdef int _evaluate_panel(
        self, const Kernel* kernel, Queries queries, Block block, bint skip_zeros
    ) except -1 nogil:
        cdef char* sums = <char*>queries.sums.reserve(MOST_QUERIES * PANEL_BYTES)
        cdef const char* norms = <char*>self.norms.data + block.first_slot * kernel.loops.itemsize
        cdef Py_ssize_t k, q = block.first_query, stop = q + block.n_queries
        cdef Vector vector
        cdef Sums job
        job.table = Weights(self._column(kernel, block.first_slot), NULL, 0)
        job.features_index_queries = False
        job.table_stride = job.out_stride = _panel_slots(kernel)
        job.n_columns, job.query_stride, job.out = block.n_slots, queries.width, sums

        while q < stop:
            job.term, job.n_queries = term_for(kernel, queries.at(q).squared_norm), 1
            if skip_zeros and job.term == Term.PRODUCT:
                vector = queries.vector(q)
                job.queries, job.features = vector.values, vector.indices
                job.n_features = vector.size
            else:
                job.queries, job.features, job.n_features = queries.dense(q), NULL, queries.width
                while job.n_queries < min(stop - q, MOST_QUERIES) and job.term == term_for(
                    kernel, queries.at(q + job.n_queries).squared_norm
                ):
                    job.n_queries += 1
            kernel.loops.sums(&job)
            for k in range(job.n_queries):
                finish(
                    kernel, job.term, sums + k * PANEL_BYTES, norms, block.n_slots,
                    queries.offset(q, job.term), block.out,
                )
                block.out += block.stride
                q += 1
        return 0
