cimport cython

from winnowkit._core.data.row cimport Row
from winnowkit._core.features.scaling cimport Rescaling
from winnowkit._core.kernel.engine.queries cimport Queries
from winnowkit._core.kernel.engine.vectors cimport VectorArrays, VectorSet
from winnowkit._core.linear.table cimport WeightTable
from winnowkit._core.runtime.memory cimport Buffer
from winnowkit._core.scorer cimport Scorer, Scratch


@cython.final
cdef class KernelScratch(Scratch):
    cdef Queries queries
    cdef Buffer kernel_values  # a row for each query
    cdef Py_ssize_t stride

    # While a rule learns
    cdef Py_ssize_t query  # the one being learned
    cdef double response  # its y, for a regressor
    cdef bint is_exclusive  # it has just one label
    cdef bint has_block  # of queries that were evaluated ahead
    cdef Buffer stale_groups  # of slots that have changed since
    cdef Py_ssize_t n_stale_groups
    cdef Queries other_query  # a stored vector, or a new one
    cdef Buffer other_values, other_scores

    cdef inline double* current_values(self) noexcept nogil:
        return <double*>self.kernel_values.data + self.query * self.stride


cdef class SupportSet(Scorer):
    cdef VectorSet vectors
    cdef WeightTable table  # the coefficients: a feature for each slot
    cdef WeightTable primal  # None unless `to_primal` has made it
    cdef bint prefers_primal  # `to_primal` has been called
    cdef object _compression_error  # None unless this set was made by `compress`

    cdef int combine(
        self, const double* kernel_values, Py_ssize_t n_rows, Py_ssize_t stride, double* scores,
        KernelScratch scratch,
    ) except -1 nogil
    cdef Py_ssize_t explain_values(
        self, const Row* values, Py_ssize_t output, KernelScratch scratch, double* parts
    ) except -1
    cdef int to_primal(self) except -1
    cdef int rescale(self, Rescaling rescaling) except -1
    cdef int replace_terms(
        self, VectorArrays vectors, coefficients, intercepts, Py_ssize_t n_sums
    ) except -1
    cdef int make_room(self, Py_ssize_t n_values) except -1 nogil
    cdef Py_ssize_t next_slot(self) noexcept nogil
    cdef Py_ssize_t insert(self, Queries queries, Py_ssize_t q) except -1 nogil
    cdef double extra_bytes(self) noexcept nogil
    cdef object slots_in_use(self)
    cdef object saved_slots(self)

    cdef int _score_queries(self, KernelScratch scratch, double* scores) except -1 nogil


cdef enum:
    NO_SLOT = -1


cdef struct Link:
    Py_ssize_t older, newer


@cython.final
cdef class BudgetBuffer(SupportSet):
    cdef Py_ssize_t budget, count
    cdef Py_ssize_t n_names_kept  # when names were last let go
    cdef Py_ssize_t oldest, newest, free_slot
    cdef Buffer links

    cdef void remove(self, Py_ssize_t slot) noexcept nogil
    cdef void undo_insert(self, Py_ssize_t slot, bint was_new) noexcept nogil
    cdef void _link(self, Py_ssize_t slot) noexcept nogil
    cdef int _relink(self, order) except -1

    cdef inline Py_ssize_t newer(self, Py_ssize_t slot) noexcept nogil:
        return (<Link*>self.links.data)[slot].newer

    cdef inline bint is_over_budget(self) noexcept nogil:
        return self.count > self.budget
