"""The scorer of every kernel learner: a weight table whose features are kernel values."""

from collections import namedtuple

import numpy as np

cimport cython
cimport numpy as cnp
from libc.math cimport NAN, isfinite
from libc.string cimport memcpy

from winnowkit._core.data.batch cimport Batch, RowStorage, Selection
from winnowkit._core.data.matrices cimport DenseBatch
from winnowkit._core.kernel.engine.queries cimport LINEAR, PRECOMPUTED, Kernel, formula_name
from winnowkit._core.kernel.engine.vectors cimport (
    export_vectors, import_vectors, vectors_in, with_panels,
)
from winnowkit._core.linear.table cimport CONSTANT, WeightView, score_prepared
from winnowkit._core.runtime.limits cimport LimitChecker
from winnowkit._core.runtime.state cimport (
    read_array, read_count, read_indices, read_number, require,
)
from winnowkit._core.scorer cimport to_float32
from winnowkit._core.simd.loops cimport TILE_ROWS

cnp.import_array()

cdef enum:
    WEIGHTS_PER_VALUE = 4  # this many weights take about the memory of one value in an index
    SMALL_WIDTH = 1 << 18
    MOST_ROWS_PER_STEP = 96
    SMALL_BYTES = 1 << 18  # fits in the second-level cache with room to spare

# `formula` is the kernel's name, or "callable".
KernelParameters = namedtuple("KernelParameters", "formula gamma degree coef0 normalized")


@cython.final
cdef class KernelScratch(Scratch):
    def __cinit__(self):
        self.queries, self.kernel_values, self.stale_groups = Queries(), Buffer(), Buffer()
        self.other_query, self.other_values, self.other_scores = Queries(), Buffer(), Buffer()


cdef class SupportSet(Scorer):
    def __init__(self, VectorSet vectors, bint averaged=False):
        self.vectors, self.table = vectors, WeightTable(averaged, is_sparse=True)

    @property
    def kernel(self):
        cdef const Kernel* k = &self.vectors.kernel
        return KernelParameters(
            formula_name(k), k.gamma, k.degree, k.coef0, self.vectors.normalized
        )

    @property
    def gamma(self):
        return self.vectors.kernel.gamma

    @gamma.setter
    def gamma(self, value):
        self.vectors.set_gamma(read_number({"gamma": value}, "gamma", 0), Queries(), RowStorage())

    @property
    def compression_error(self):
        return self._compression_error

    @compression_error.setter
    def compression_error(self, value):
        self._compression_error = read_number({"compression_error": value}, "compression_error", -1)

    def coefficients(self, outputs, bint current=False):
        """(dual coefficients, intercepts), one row for each of `outputs`."""
        coefficients, intercepts = self.table.coefficients(outputs, current)
        return coefficients[:, self.slots_in_use()], intercepts

    def set_terms(self, VectorArrays vectors not None, coefficients, intercepts):
        """Replace the kernel sums. There is a row of coefficients for each output.

        No other thread may be using the set, and its rule must then `forget_vectors`.
        """
        self.replace_terms(vectors, coefficients, intercepts, self.n_outputs)

    cdef int replace_terms(
        self, VectorArrays vectors, coefficients, intercepts, Py_ssize_t n_sums
    ) except -1:
        """The terms are checked as a file's are, and like those may exceed the memory limit."""
        given = {"coefficients": coefficients, "intercepts": intercepts}
        read_array(given, "coefficients", np.float64, (n_sums, len(vectors)))
        read_array(given, "intercepts", np.float64, (n_sums,))
        require(vectors.width == self.n_features, "vectors")
        cdef VectorSet new_vectors = self.vectors.blank()
        cdef WeightTable table = WeightTable(self.table.weighted_updates != NULL, is_sparse=True)
        table.limits, table.initial_intercept = self.limits, self.table.initial_intercept
        table.round_weight = self.table.round_weight
        table.total_round_weight = self.table.total_round_weight
        max_bytes, self.limits.max_bytes = self.limits.max_bytes, 2**62
        try:
            import_vectors(new_vectors, vectors.state())
            table.resize(len(vectors), n_sums)
            table.set_coefficients(slice(None), coefficients, intercepts)
            table.restore(table.state(), len(vectors), n_sums)  # checks their range
            self.vectors, self.table, self.primal = new_vectors, table, None
            _resize_table(self, len(vectors), n_sums)
            return self.to_primal() if self.prefers_primal else 0
        finally:
            self.limits.max_bytes = max_bytes

    def support_vectors(self):
        return export_vectors(self.vectors, self.slots_in_use())

    def origins(self):
        """Each vector's row in the batch that was given to `fit`, or -1."""
        return np.array([self.vectors.at(slot).origin for slot in self.slots_in_use()], np.intp)

    cdef object slots_in_use(self):
        """Oldest first."""
        return np.arange(self.vectors.n_slots)

    cdef Scratch new_scratch(self):
        return KernelScratch()

    # Scoring

    cdef int score(self, Row* row, Scratch scratch, double* scores) except -1 nogil:
        if self.primal is not None:
            return self.primal.score(row, scratch, scores)
        self.vectors.pack(row, -1, (<KernelScratch>scratch).queries)
        return self._score_queries(<KernelScratch>scratch, scores)

    cdef int score_rows(
        self, Batch batch, Py_ssize_t start, Py_ssize_t count, Scratch scratch, double* scores
    ) except -1 nogil:
        """`for_scoring` sends batches to the primal weights instead, if there are any."""
        (<KernelScratch>scratch).queries.clear(&self.vectors.kernel, self.vectors.width)
        (<KernelScratch>scratch).queries.add_rows(
            &self.vectors.kernel, batch, Selection(NULL, start, count), False, scratch.read
        )
        return self._score_queries(<KernelScratch>scratch, scores)

    cdef int _score_queries(self, KernelScratch scratch, double* scores) except -1 nogil:
        cdef Py_ssize_t q, stride = self.vectors.row_stride(0)
        cdef double* values = self.vectors.evaluate_all(
            scratch.queries, scratch.kernel_values, stride
        )
        self.combine(values, scratch.queries.count, stride, scores, scratch)
        for q in range(scratch.queries.count):
            if not isfinite(scratch.queries.at(q).squared_norm):  # a kernel can hide that
                scores[q * self.score_stride()] = NAN
        return 0

    cdef int combine(
        self, const double* kernel_values, Py_ssize_t n_rows, Py_ssize_t stride, double* scores,
        KernelScratch scratch,
    ) except -1 nogil:
        """Turn rows of kernel values into rows of scores."""
        cdef Row row = Row(kernel_values, NULL, self.vectors.n_slots, False)
        cdef WeightView view = self.table.view(False)
        score_prepared(&view, &row, n_rows, stride, scores)
        return 0

    cdef Py_ssize_t explain(
        self, const Row* row, Py_ssize_t output, Scratch scratch, Buffer parts
    ) except -1:
        """In the order of `support_vectors_`."""
        cdef KernelScratch own = <KernelScratch>scratch
        cdef Row values = Row(NULL, NULL, self.vectors.n_slots, False)
        self.vectors.pack(row, -1, own.queries)
        values.values = self.vectors.evaluate_all(
            own.queries, own.kernel_values, self.vectors.row_stride(0)
        )
        cdef double* by_slot = own.other_values.doubles(values.size + 2)
        cdef Py_ssize_t k, n_others = self.explain_values(&values, output, own, by_slot)
        cdef cnp.ndarray slots = np.asarray(self.slots_in_use(), np.intp)
        cdef Py_ssize_t count = len(slots)
        cdef double* ordered = parts.doubles(count + n_others + 1)
        for k in range(count):
            ordered[k] = by_slot[(<cnp.npy_intp*>cnp.PyArray_DATA(slots))[k]]
        memcpy(ordered + count, by_slot + values.size, (n_others + 1) * sizeof(double))
        return count + n_others

    cdef Py_ssize_t explain_values(
        self, const Row* values, Py_ssize_t output, KernelScratch scratch, double* parts
    ) except -1:
        """Write a part for each slot, at most one other, and the intercept. Count the others."""
        self.table.contributions(values, output, False, parts)
        return 0

    cdef Scorer for_scoring(self, Batch batch):
        if self.primal is not None:
            return self.primal.for_scoring(batch)
        return Scorer.for_scoring(self, batch)

    cdef double cycles_per_row(self, Batch batch) noexcept nogil:
        cdef double n_terms = batch.mean_row_size() + 32
        return n_terms * (4 + self.vectors.n_slots * self.vectors.kernel.loops.itemsize / 64.0)

    cdef Py_ssize_t rows_per_step(self, Batch batch) noexcept nogil:
        # Enough rows to pay for fetching the vectors, but not so many that their values cost more.
        cdef double room = SMALL_BYTES + self.vectors.n_bytes() / 2
        cdef double n_rows = room / (self.vectors.row_stride(0) * sizeof(double))
        return max(<Py_ssize_t>min(n_rows, MOST_ROWS_PER_STEP) // TILE_ROWS, 1) * TILE_ROWS

    cdef int to_primal(self) except -1:
        """Score a sum of linear kernels as weights, if they are few. The set must not change."""
        self.prefers_primal = True
        cdef double n_weights = <double>self.n_features * self.n_outputs
        cdef double affordable = WEIGHTS_PER_VALUE * (
            self.vectors.n_values + min(self.n_features, SMALL_WIDTH)
        )
        if self.vectors.kernel.formula != LINEAR or n_weights > affordable:
            return 0
        cdef WeightTable primal = WeightTable(False)
        cdef RowStorage storage = RowStorage()
        cdef Py_ssize_t slot, output
        cdef Row row
        primal.limits, primal.other_bytes = self.limits, self.n_bytes()
        primal.is_additive = False  # like the set, so a batch is read as one example is
        primal.resize(self.n_features, self.n_outputs)
        for slot in range(self.vectors.n_slots):
            self.vectors.get(slot, &row, storage)
            for output in range(self.n_outputs):
                if self.table.at(slot, output):
                    primal.add(&row, output, self.table.at(slot, output))
        for output in range(self.n_outputs):
            primal.add_at(
                CONSTANT, output, self.table.weights[CONSTANT * self.table.stride + output]
            )
        self.primal = primal if np.isfinite(primal._whole(0)).all() else None
        return 0

    # Learning

    cdef Py_ssize_t next_slot(self) noexcept nogil:
        return self.vectors.n_slots

    cdef double extra_bytes(self) noexcept nogil:
        return 0

    cdef int make_room(self, Py_ssize_t n_values) except -1 nogil:
        """Allocate for the next `insert`, so that no limit can stop it. It changes no state."""
        cdef Py_ssize_t n_slots = max(self.next_slot() + 1, self.vectors.n_slots)
        if n_slots > self.table.capacity:
            with gil:
                _resize_table(self, n_slots, self.n_outputs)
                self.table.n_features = self.vectors.n_slots  # it keeps the room
        return self.vectors.make_room(n_slots, n_values)

    cdef Py_ssize_t insert(self, Queries queries, Py_ssize_t q) except -1 nogil:
        """Add a vector whose coefficients are zero, and return its slot."""
        cdef Py_ssize_t slot = self.next_slot()
        self.make_room(queries.at(q).size)
        self.vectors.put(slot, queries, q)
        self.table.n_features = self.vectors.n_slots
        return slot

    # Size and state

    cdef int set_limits(self, LimitChecker limits) except -1:
        self.limits = self.vectors.limits = self.table.limits = limits
        return 0

    cdef int check_room(self, Py_ssize_t n_features, Py_ssize_t n_outputs) except -1:
        self.table.check_room(self.vectors.n_slots, n_outputs)
        return self.vectors.check_width(n_features)

    cdef int resize(self, Py_ssize_t n_features, Py_ssize_t n_outputs) except -1:
        _resize_table(self, self.vectors.n_slots, n_outputs)
        self.vectors.set_width(n_features)
        self.n_features, self.n_outputs = n_features, n_outputs
        return 0

    cdef int assign_output(self, Py_ssize_t output, Py_ssize_t source, double factor) except -1:
        return self.table.assign_output(output, source, factor)

    cdef int assign_mean(self, Py_ssize_t output, Py_ssize_t n_sources) except -1:
        return self.table.assign_mean(output, n_sources)

    cdef int fall_behind(self, Py_ssize_t start, Py_ssize_t stop, bint as_absent) except -1:
        return self.table.fall_behind(start, stop, as_absent)

    cdef int rescale(self, Rescaling rescaling) except -1:
        """Put every vector on the new scale. No limit stops this: it can only add a few values."""
        cdef VectorSet old = self.vectors, new = old.blank()
        cdef Queries queries = Queries()
        cdef RowStorage storage = RowStorage()
        cdef Py_ssize_t slot
        cdef Row row
        new.limits = LimitChecker()
        new.make_room(old.n_slots, old.n_values)
        with nogil:
            for slot in range(old.n_slots):
                old.get(slot, &row, storage)
                rescaling.convert(&row, storage)
                new.pack(&row, old.at(slot).origin, queries)
                new.put(slot, queries, 0)
        new.limits, new.other_bytes, self.vectors = old.limits, old.other_bytes, new
        return 0

    def with_outputs(self, dict state, outputs):
        """The part of a saved state that changes if only these outputs are kept."""
        state = state | self.table.with_outputs(state, outputs)
        return state | self.with_slots(state, self.needed_slots(state))

    def needed_slots(self, dict state):
        in_use = [state[name][1:].any(axis=1) for name in self.table.array_names]
        return np.flatnonzero(np.any(in_use, axis=0))

    def with_slots(self, dict state, slots):
        vectors = vectors_in(state, self.n_features).with_rows(slots)
        return self.table.pruned(state, slots) | (<VectorArrays?>vectors).state()

    cpdef Py_ssize_t n_bytes(self) except -1:
        cdef Py_ssize_t tables = self.table.n_bytes()
        tables += 0 if self.primal is None else self.primal.n_bytes()
        return <Py_ssize_t>(self.vectors.n_bytes() + self.extra_bytes()) + tables

    cdef Scorer copy(self):
        cdef SupportSet twin = type(self).__new__(type(self))
        twin.vectors, twin.table, twin.limits = self.vectors.copy(), self.table.copy(), self.limits
        twin.n_features, twin.n_outputs = self.n_features, self.n_outputs
        twin.primal, twin.prefers_primal = self.primal, self.prefers_primal
        twin._compression_error = self._compression_error
        return twin

    cdef object saved_slots(self):
        return np.arange(self.vectors.n_slots)

    cdef dict state(self):
        error = self.compression_error
        return {
            "gamma": self.vectors.kernel.gamma,
            **({} if error is None else {"compression_error": error}),
            **export_vectors(self.vectors, self.saved_slots()).state(),
            **self.table.state(),
        }

    cdef dict packed_state(self, bint as_float32):
        """The coefficients are few beside the vectors, and stay as they are."""
        state = self.state()
        if as_float32 and self.vectors.kernel.formula != PRECOMPUTED:
            state["vectors"] = to_float32(state["vectors"])
        return with_panels(self.vectors, state)

    cdef int restore(self, dict state, Py_ssize_t n_features, Py_ssize_t n_outputs) except -1:
        self.gamma = state.get("gamma")
        if "compression_error" in state:
            self.compression_error = state["compression_error"]
        self.vectors.set_width(n_features)
        import_vectors(self.vectors, state)
        self.table.restore(state, self.vectors.n_slots, n_outputs)
        return SupportSet.resize(self, n_features, n_outputs)


cdef int _resize_table(SupportSet support, Py_ssize_t n_slots, Py_ssize_t n_outputs) except -1:
    """The table and the vectors share one limit, so each must know the other's size."""
    support.table.other_bytes = <Py_ssize_t>(support.vectors.n_bytes() + support.extra_bytes())
    support.table.resize(n_slots, n_outputs)
    support.vectors.other_bytes = support.table.n_bytes() + support.extra_bytes()
    return 0


include "budget.pxi"
include "gram.pxi"
