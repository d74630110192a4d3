from winnowkit._core.input.row cimport Row
from winnowkit._core.scorer cimport Scorer, Workspace


cdef class Rule:
    cdef Scorer scorer
    cdef readonly bint symmetric
    cdef readonly bint averages

    cdef int start(self, Py_ssize_t n_columns, bint single_precision) except -1
    cdef int update(
        self, Row* row, const double* scores, const double* targets, Workspace space
    ) except -1 nogil
    cdef int admit(self, Row* row, double weight, Workspace space) except -1
    cdef int assign_unit(self, Py_ssize_t unit, Py_ssize_t source, double factor) except -1
    cdef dict state(self)
    cdef int restore(self, dict state) except -1
