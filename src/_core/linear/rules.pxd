from winnowkit._core.data.row cimport Row
from winnowkit._core.linear.table cimport WeightTable
from winnowkit._core.runtime.memory cimport Buffer
from winnowkit._core.scorer cimport UpdateRule
from winnowkit._core.simd.loops cimport Margins


cdef struct Example:
    const Row* row  # without the constant feature
    const double* scores  # for each output, from the current weights, not their average
    const double* averaged  # the scores that were predicted
    const double* targets  # for each output: the example's weight, negated where its label is -1
    double response  # a regressor's y
    bint is_exclusive  # it has just one label


cdef class LinearRule(UpdateRule):
    cdef double round_growth  # how much more the average counts each round than the one before
    cdef bint fit_intercept
    cdef Buffer current_scores

    cdef int update(self, WeightTable table, const Example* example) except -1 nogil


cdef class MarginRule(LinearRule):
    cdef Margins margins
    cdef bint normalize
    cdef Buffer violated_outputs, violated_targets

    cdef bint overflows(
        self, WeightTable table, const Row* row, Py_ssize_t output, double step, double norm
    ) noexcept nogil
    cdef int apply(
        self, WeightTable table, const Row* row, Py_ssize_t output, double step
    ) except -1 nogil
