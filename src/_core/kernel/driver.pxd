cimport cython
from libc.math cimport copysign

from winnowkit._core.data.batch cimport Batch
from winnowkit._core.data.row cimport Row
from winnowkit._core.features.moments cimport RunningMoments
from winnowkit._core.kernel.engine.vectors cimport VectorSet
from winnowkit._core.kernel.support cimport BudgetBuffer, KernelScratch, SupportSet
from winnowkit._core.linear.table cimport WeightTable
from winnowkit._core.scorer cimport UpdateRule


cdef struct VarianceSums:  # all doubles, so that it is saved as an array
    double n_rows, n_skipped, total_norm  # of this block
    double variance, typical_norm, age  # the estimate; its age is in blocks
    double reach  # how far from the typical a row's norm may be; 0 for any distance
    double trend  # 1 if the last block was far above the estimate, -1 if far below, else 0


@cython.final
cdef class TotalVariance:
    cdef RunningMoments block
    cdef VarianceSums sums

    cdef bint observe(self, const Row* row) except -1 nogil
    cdef Py_ssize_t rows_until_change(self) noexcept nogil
    cdef void start_block(self) noexcept nogil
    cdef void assume(self, double variance, double typical_norm, double age) noexcept nogil
    cdef int fit(self, Batch batch, const Py_ssize_t* rows, Py_ssize_t n_rows) except -1
    cdef dict state(self)
    cdef int restore(self, dict state, Py_ssize_t width) except -1
    cdef void _close_block(self) noexcept nogil


cdef class KernelRule(UpdateRule):
    cdef TotalVariance statistics  # None unless gamma is "scale"
    cdef bint in_fit
    cdef bint changes_any_slot  # and not just the next, so blocks must be short
    cdef VectorSet recent_vectors  # if not None, rows are evaluated against these only

    cdef int score(
        self, SupportSet support, const Row* row, KernelScratch scratch, double* scores
    ) except -1 nogil
    cdef int learn(
        self, SupportSet support, const double* scores, const double* targets, KernelScratch scratch
    ) except -1 nogil
    cdef double fit_gamma(self, Batch batch, const Py_ssize_t* rows, Py_ssize_t n_rows) except -1
    cdef void start_over(self) noexcept nogil
    cdef int on_new_kernel(self, SupportSet support, KernelScratch scratch) except -1 nogil
    cdef double* evaluate(
        self, SupportSet support, const Row* row, KernelScratch scratch
    ) except NULL nogil


cdef double check_step(SupportSet support, double step, KernelScratch scratch) except? -1 nogil
cdef Py_ssize_t insert_query(SupportSet support, KernelScratch scratch) except -1 nogil
cdef int mark_stale(Py_ssize_t slot, KernelScratch scratch) except -1 nogil
cdef double* evaluate_slot(
    SupportSet support, Py_ssize_t slot, KernelScratch scratch
) except NULL nogil


cdef class BudgetedRule(KernelRule):
    cdef int step(
        self, BudgetBuffer buffer, const double* scores, const double* targets,
        KernelScratch scratch,
    ) except -1 nogil


cdef struct MarginPair:  # between an example's class and the best of the others
    Py_ssize_t truth, rival  # outputs. Where two classes share one, there is no rival: -1
    double sign  # of the true output's label
    double margin  # by which the true class leads


cdef inline MarginPair margin_pair(
    const double* scores, const double* targets, Py_ssize_t n_outputs
) noexcept nogil:
    cdef double y = copysign(1, targets[0])
    if n_outputs == 1:
        return MarginPair(0, -1, y, y * scores[0])
    cdef Py_ssize_t output, truth = 0, rival = -1
    for output in range(n_outputs):
        if targets[output] > 0:
            truth = output
        elif rival < 0 or scores[output] > scores[rival]:
            rival = output
    return MarginPair(truth, rival, 1, scores[truth] - scores[rival])


cdef inline void add_to_pair(
    WeightTable table, Py_ssize_t slot, MarginPair pair, double size
) noexcept nogil:
    """Give a vector a coefficient for the true class, and the opposite for its rival."""
    table.add_at(slot, pair.truth, pair.sign * size)
    if pair.rival >= 0:
        table.add_at(slot, pair.rival, -size)
