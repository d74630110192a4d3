"""What all online kernel learners share: blocks, the estimate of gamma, and overflow checks.

A batch is learned in blocks. A block's rows are evaluated against the stored vectors together,
at the speed of a matrix product. They are then learned in order, each evaluating again only the
vectors that have changed. The kernel values are those of one-by-one learning, bit for bit.
"""

import numpy as np

cimport cython
cimport numpy as cnp
from libc.math cimport fabs, isfinite, sqrt
from libc.stdint cimport uint32_t

from winnowkit._core.data.batch cimport RowStorage, Selection
from winnowkit._core.features.moments cimport LARGEST_VALUE, is_sampled, moments_of, scale_gamma
from winnowkit._core.features.scaling cimport Rescaling
from winnowkit._core.kernel.engine.queries cimport CALLABLE, LINEAR, PRECOMPUTED
from winnowkit._core.kernel.engine.stores cimport SLOT_GROUP, Block
from winnowkit._core.runtime.memory cimport Buffer, copy_to_array, copy_to_buffer
from winnowkit._core.runtime.state cimport read_array, read_count, read_indices, require
from winnowkit._core.scorer cimport (
    LARGEST_WEIGHT, Scratch, check_scores, prefetch_ahead, refuse_overflow,
)
from winnowkit._core.simd.dispatch cimport row_loops
from winnowkit._core.targets.chunk cimport Chunk, response_in

cnp.import_array()

include "gamma.pxi"

cdef double GAMMA_TOLERANCE = 4.0 / 3  # times; a change moves every score, so small ones wait
cdef double USELESS = 32  # times


cdef class KernelRule(UpdateRule):
    """A subclass gives its update in `learn`.

    The model may replace `scorer` by a copy between calls, so hooks get it as an argument.
    """

    def __init__(self, SupportSet support, bint estimates_gamma):
        self.scorer, self.symmetric = support, True
        formula = support.vectors.kernel.formula
        if estimates_gamma and formula not in (LINEAR, CALLABLE, PRECOMPUTED):
            self.statistics = TotalVariance()

    cdef int learn(
        self, SupportSet support, const double* scores, const double* targets, KernelScratch scratch
    ) except -1 nogil:
        """Learn from the query that was just scored, and return whether that changed the model."""
        with gil:
            raise NotImplementedError

    cdef double fit_gamma(self, Batch batch, const Py_ssize_t* rows, Py_ssize_t n_rows) except -1:
        self.statistics.fit(batch, rows, n_rows)
        return scale_gamma(self.statistics.sums.variance)

    cdef int on_new_kernel(self, SupportSet support, KernelScratch scratch) except -1 nogil:
        """Gamma or the vectors have changed: recompute what was derived from kernel values."""
        return 0

    cdef void start_over(self) noexcept nogil:
        """Gamma has changed so much that the stored vectors are of no use."""

    def refresh(self):
        self.on_new_kernel(self.scorer, KernelScratch())

    def forget_vectors(self):
        """Drop what was derived from the vectors that `SupportSet.set_terms` has replaced."""
        if self.statistics is not None and self.statistics.sums.age == 0:
            _assume_gamma(self)  # the new coefficients suit this one

    def features_in(self, dict state):
        return [state["gamma_features"]] if "gamma_features" in state else []

    def pruned(self, dict state, kept):
        return {
            "gamma_features": np.searchsorted(kept, features).astype(np.int64)
            for features in self.features_in(state)
        }

    cdef int start(self, Py_ssize_t n_columns, bint is_float32) except -1:
        cdef VectorSet vectors = (<SupportSet?>self.scorer).vectors
        if vectors.n_slots:  # restored state may have vectors, yet count no examples
            return 0
        return vectors.set_float32(is_float32)

    cdef int start_fit(self, Batch batch, const Py_ssize_t* rows, Py_ssize_t n_rows) except -1:
        cdef VectorSet vectors = (<SupportSet?>self.scorer).vectors
        if vectors.kernel.formula == PRECOMPUTED and batch.n_rows != vectors.width:
            raise ValueError(
                "a precomputed Gram matrix must be square, but this one is "
                f"{batch.n_rows} x {vectors.width}"
            )
        if self.statistics is not None:
            vectors.kernel.gamma = self.fit_gamma(batch, rows, n_rows)
        self.in_fit = True
        return 0

    cpdef finish_fit(self):
        self.in_fit, self.recent_vectors = False, None

    cdef Py_ssize_t look_ahead(
        self, Batch batch, const Py_ssize_t* rows, Py_ssize_t n_rows, Scratch scratch
    ) except -1 nogil:
        n_rows = min(n_rows, self.scorer.rows_per_step(batch))
        if _follows_gamma(self):
            n_rows = min(n_rows, self.statistics.rows_until_change())
        if self.recent_vectors is not None:
            return _evaluate_block(
                self, self.recent_vectors, batch, rows, n_rows, <KernelScratch>scratch
            )
        return _evaluate_block(
            self, (<SupportSet>self.scorer).vectors, batch, rows, n_rows, <KernelScratch>scratch
        )

    cdef double* evaluate(
        self, SupportSet support, const Row* row, KernelScratch scratch
    ) except NULL nogil:
        """Make the row the current query, and return its kernel values, with room for one more."""
        if self.recent_vectors is None:
            _evaluate_row(self, support.vectors, row, scratch)
        else:
            _evaluate_row(self, self.recent_vectors, row, scratch)
        if not isfinite(scratch.queries.at(scratch.query).squared_norm):
            refuse_overflow()
        return scratch.current_values()

    cdef int score(
        self, SupportSet support, const Row* row, KernelScratch scratch, double* scores
    ) except -1 nogil:
        """Score a row that is about to be learned."""
        return support.combine(self.evaluate(support, row, scratch), 1, 0, scores, scratch)

    cdef int learn_chunk(self, Chunk* chunk, Scratch scratch) except -1 nogil:
        return _learn_chunk(self, <SupportSet>self.scorer, chunk, <KernelScratch>scratch)

    cdef int rescale(self, Rescaling rescaling) except -1:
        if self.statistics is not None and rescaling.is_abrupt:
            self.statistics.start_block()  # its rows so far say nothing of the new spread
        if not rescaling.changes_anything():
            return 0
        (<SupportSet?>self.scorer).rescale(rescaling)
        return self.on_new_kernel(<SupportSet>self.scorer, KernelScratch())

    cdef dict state(self):
        return {} if self.statistics is None else self.statistics.state()

    cdef int restore(self, dict state) except -1:
        if self.statistics is None:
            return 0
        if "gamma_sums" in state:
            return self.statistics.restore(state, self.scorer.n_features)
        return _assume_gamma(self)


cdef int _assume_gamma(KernelRule rule) except -1:
    """Go on from a gamma that came with no statistics."""
    rule.statistics.assume(scale_gamma((<SupportSet?>rule.scorer).vectors.kernel.gamma), -1, 1)
    return 0


cdef inline bint _follows_gamma(KernelRule rule) noexcept nogil:
    return rule.statistics is not None and not rule.in_fit


cdef double check_step(SupportSet support, double step, KernelScratch scratch) except? -1 nogil:
    """Refuse to give the current query this coefficient if it is too large. Returns K(x, x)."""
    cdef double value = support.vectors.with_itself(scratch.queries, scratch.query)
    if not (isfinite(value) and fabs(step) * max(fabs(value), 1.0) <= LARGEST_WEIGHT):
        refuse_overflow()
    return value


cdef Py_ssize_t insert_query(SupportSet support, KernelScratch scratch) except -1 nogil:
    """Store the current query, with coefficients of zero, and return its slot."""
    mark_stale(support.next_slot(), scratch)
    return support.insert(scratch.queries, scratch.query)


cdef int mark_stale(Py_ssize_t slot, KernelScratch scratch) except -1 nogil:
    """Have the later rows of the block evaluate this slot again."""
    if not scratch.has_block:
        return 0
    cdef Py_ssize_t* groups = scratch.stale_groups.sizes(scratch.n_stale_groups + 1)
    cdef Py_ssize_t k, first_slot = slot - slot % SLOT_GROUP
    for k in range(scratch.n_stale_groups):
        if groups[k] == first_slot:
            return 0
    groups[scratch.n_stale_groups] = first_slot
    scratch.n_stale_groups += 1
    return 0


cdef double* evaluate_slot(
    SupportSet support, Py_ssize_t slot, KernelScratch scratch
) except NULL nogil:
    """The kernel values of a stored vector, which becomes `other_query`."""
    support.vectors.pack_slot(slot, scratch.other_query, scratch.prepared)
    return support.vectors.evaluate_all(
        scratch.other_query, scratch.other_values, support.vectors.row_stride(0)
    )


cdef inline int _learn_chunk(
    KernelRule rule, SupportSet support, Chunk* chunk, KernelScratch scratch
) except -1 nogil:
    cdef Py_ssize_t k
    cdef double* scores
    cdef Row row
    scratch.is_exclusive = chunk.is_exclusive
    for k in range(chunk.count):
        prefetch_ahead(chunk, k)
        scratch.widened.widen(chunk.rows + k, &row)
        scratch.row_number, scores = chunk.numbers[k], chunk.scores + k * chunk.stride
        scratch.response = response_in(chunk, k)
        rule.score(support, &row, scratch, scores)
        check_scores(scores, support.n_outputs)
        chunk.n_updates += rule.learn(support, scores, chunk.targets + k * chunk.stride, scratch)
        if _follows_gamma(rule) and rule.statistics.observe(&row):
            _refine_gamma(rule, support, scratch)
        chunk.n_learned += 1
        scratch.position_in_step += 1
    return 0


cdef int _refine_gamma(KernelRule rule, SupportSet support, KernelScratch scratch) except -1 nogil:
    cdef double gamma = scale_gamma(rule.statistics.sums.variance)
    cdef double old = support.vectors.kernel.gamma, ratio = max(gamma / old, old / gamma)
    if ratio <= (GAMMA_TOLERANCE if rule.statistics.sums.age > 1 else 1):
        return 0
    support.vectors.set_gamma(gamma, scratch.other_query, scratch.prepared)
    if ratio > FAR and rule.statistics.sums.age:
        with gil:
            support.fall_behind(0, support.n_outputs, False)
        if ratio > USELESS:
            rule.start_over()
    return rule.on_new_kernel(support, scratch)


cdef Py_ssize_t _evaluate_block(
    KernelRule rule, VectorSet vectors, Batch batch, const Py_ssize_t* rows, Py_ssize_t n_rows,
    KernelScratch scratch,
) except -1 nogil:
    """Evaluate the next rows together if that pays, and return how many to learn in this step."""
    scratch.has_block = n_rows > 1 and vectors.gains_from_blocks()
    if not scratch.has_block:
        return n_rows
    if rule.changes_any_slot:  # each stale group costs every later row of the block
        n_rows = min(n_rows, vectors.n_slots // (4 * SLOT_GROUP))
    scratch.queries.clear(&vectors.kernel, vectors.width)
    scratch.queries.add_rows(
        &vectors.kernel, batch, Selection(rows, 0, n_rows), rule.in_fit, scratch.read
    )
    scratch.stride, scratch.n_stale_groups = vectors.row_stride(n_rows), 0
    vectors.evaluate_all(scratch.queries, scratch.kernel_values, scratch.stride)
    return n_rows


cdef int _evaluate_row(
    KernelRule rule, VectorSet vectors, const Row* row, KernelScratch scratch
) except -1 nogil:
    if not scratch.has_block:
        scratch.query, scratch.stride = 0, vectors.row_stride(1)
        vectors.pack(row, scratch.row_number if rule.in_fit else -1, scratch.queries)
        vectors.evaluate_all(scratch.queries, scratch.kernel_values, scratch.stride)
        return 0
    cdef const Py_ssize_t* groups = <Py_ssize_t*>scratch.stale_groups.data
    cdef Py_ssize_t first, count, k = 0
    scratch.query = scratch.position_in_step
    while k < scratch.n_stale_groups:
        # Join neighbouring groups: a sum is bound by latency, so a few cost no more than one.
        first, count = groups[k], 0
        while k < scratch.n_stale_groups and groups[k] == first + count:
            count, k = count + SLOT_GROUP, k + 1
        count = min(count, vectors.n_slots - first)
        vectors.evaluate(
            scratch.queries,
            Block(scratch.query, 1, first, count, scratch.current_values() + first, 0),
        )
    return 0


cdef class BudgetedRule(KernelRule):
    """A rule over a `BudgetBuffer`. A subclass gives its update in `step`."""

    cdef int learn(
        self, SupportSet support, const double* scores, const double* targets, KernelScratch scratch
    ) except -1 nogil:
        return self.step(<BudgetBuffer>support, scores, targets, scratch)

    cdef int step(
        self, BudgetBuffer buffer, const double* scores, const double* targets,
        KernelScratch scratch,
    ) except -1 nogil:
        """As `learn`. Without the GIL, only an argument can give the buffer its type."""
        with gil:
            raise NotImplementedError
