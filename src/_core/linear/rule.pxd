cimport cython

from winnowkit._core.input.row cimport RawRow, Row
from winnowkit._core.linear.table cimport WeightTable
from winnowkit._core.memory cimport Buffer
from winnowkit._core.rule cimport Rule
from winnowkit._core.run cimport Run
from winnowkit._core.scorer cimport Workspace


cdef class LinearRule(Rule):
    cdef double margin
    cdef bint ties_are_negative  # so a negative example on the margin needs no update
    cdef bint normalize, fit_intercept
    cdef double age_growth
    cdef Buffer latest_scores, due_units

    cdef bint overflows(
        self, WeightTable table, const Row* row, Py_ssize_t unit, double step, double norm
    ) noexcept nogil
    cdef int apply(
        self, WeightTable table, const Row* row, Py_ssize_t unit, double step
    ) except -1 nogil

    cdef int _learn_one_unit(self, WeightTable table, Run* run, Workspace space) except -1 nogil
    cdef double _norm(self, const Row* row) except -1 nogil

    @cython.final
    cdef inline double _norm_from(self, double squared, const RawRow* row) except -1 nogil
    cdef int _update_units(
        self, const Row* row, const double* targets, const int* units, int n_units, double norm
    ) except -1 nogil
