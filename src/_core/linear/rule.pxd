from winnowkit._core.input.row cimport Row
from winnowkit._core.linear.table cimport WeightTable
from winnowkit._core.memory cimport Buffer
from winnowkit._core.rule cimport Rule
from winnowkit._core.simd.loops cimport Margins


cdef class LinearRule(Rule):
    cdef Margins margins
    cdef bint normalize, fit_intercept
    cdef double age_growth
    cdef Buffer latest_scores, due_units, due_targets

    cdef bint overflows(
        self, WeightTable table, const Row* row, Py_ssize_t unit, double step, double norm
    ) noexcept nogil
    cdef int apply(
        self, WeightTable table, const Row* row, Py_ssize_t unit, double step
    ) except -1 nogil
