cimport cython
cimport numpy as cnp

from winnowkit._core.runtime.memory cimport Buffer
from winnowkit._core.targets.chunk cimport Chunk
from winnowkit._core.targets.encoder cimport EncodedTargets, TargetEncoder


cdef class LabelEncoder(TargetEncoder):
    cdef list labels  # in order of arrival; a label's position is its code
    cdef dict codes
    cdef cnp.ndarray ranking  # the codes, in the sorted order of their labels
    cdef const cnp.npy_intp* ranked
    cdef readonly bint closed
    cdef bint keeps_apart  # each class keeps an output of its own, since one was forgotten
    cdef object dtype
    cdef readonly dict class_weight
    cdef public double largest_weight  # past it, all classes' weights shrink together
    cdef double weight_scale
    cdef cnp.ndarray code_weights
    cdef const double* weights
    cdef cnp.ndarray _by_code

    cdef LabelEncoder blank(self)
    cdef int arrange_outputs(self) except -1
    cdef LabelEncoder _remade(self, list new_labels, dtype, dict class_weight, bint closed)
    cdef int code_of(self, y, bint kept, EncodedTargets encoded) except -2
    cdef int _new_code(self, y, bint kept, EncodedTargets encoded) except -2
    cdef list sorted_labels(self)
    cdef int known_code(self, label) except -1
    cdef cnp.ndarray by_code(self)
    cdef void write_ranked(
        self, const double* scores, Py_ssize_t stride, Py_ssize_t n_rows, double* out
    ) noexcept nogil
    cdef cnp.ndarray ranked_scores(self, const double* scores)
    cdef LabelEncoder balanced(self, EncodedTargets encoded, cnp.ndarray rows)
    cdef void count_labels(self, EncodedTargets encoded, Py_ssize_t i, double* tally) noexcept
    cpdef LabelEncoder closed_on(self, classes)
    cdef LabelEncoder apart(self)
    cpdef LabelEncoder weighted(self, dict class_weight)


cdef struct Arrivals:  # of one label; all doubles, so that it is saved as a row of a matrix
    double count, last_row
    double mean_gap  # in rows, from one to the next


@cython.final
cdef class ClassBalance:
    cdef Buffer arrivals
    cdef Py_ssize_t n_rows

    cdef int weigh(self, LabelEncoder encoder, EncodedTargets encoded, Chunk* chunk) except -1 nogil
    cdef void count(self, LabelEncoder encoder, EncodedTargets encoded, Py_ssize_t i) noexcept nogil
    cdef dict state(self, Py_ssize_t n_labels)
    cdef int restore(self, dict state, Py_ssize_t n_labels) except -1
