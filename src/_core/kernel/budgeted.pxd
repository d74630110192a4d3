from libc.math cimport copysign

from winnowkit._core.kernel.budget cimport BudgetBuffer
from winnowkit._core.kernel.rule cimport KernelRule
from winnowkit._core.kernel.support cimport KernelWorkspace
from winnowkit._core.linear.table cimport WeightTable


cdef class BudgetedRule(KernelRule):
    cdef int step(
        self, BudgetBuffer buffer, const double* scores, const double* targets,
        KernelWorkspace space,
    ) except -1 nogil


cdef struct Contest:  # between an example's class and the best of the others
    Py_ssize_t truth, rival  # units. Where two classes share one, there is no rival: -1
    double sign  # of the true unit's label
    double margin  # by which the true class leads


cdef inline Contest contest_of(
    const double* scores, const double* targets, Py_ssize_t n_units
) noexcept nogil:
    cdef double y = copysign(1, targets[0])
    if n_units == 1:
        return Contest(0, -1, y, y * scores[0])
    cdef Py_ssize_t unit, truth = 0, rival = -1
    for unit in range(n_units):
        if targets[unit] > 0:
            truth = unit
        elif rival < 0 or scores[unit] > scores[rival]:
            rival = unit
    return Contest(truth, rival, 1, scores[truth] - scores[rival])


cdef inline void take_sides(
    WeightTable table, Py_ssize_t slot, Contest contest, double size
) noexcept nogil:
    """Give a vector a coefficient for the true class, and the opposite for its rival."""
    table.add_at(slot, contest.truth, contest.sign * size)
    if contest.rival >= 0:
        table.add_at(slot, contest.rival, -size)
