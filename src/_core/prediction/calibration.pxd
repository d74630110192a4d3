cimport cython
cimport numpy as cnp

from winnowkit._core.runtime.memory cimport Buffer


@cython.final
cdef class Calibrator:
    cdef bint exclusive  # one label for each example
    cdef Py_ssize_t n_outputs
    cdef double per_output  # 1 / n_outputs
    cdef double slope, slope_curvature
    cdef double memory  # the slope's, in examples
    cdef readonly double n_examples
    cdef double mean_weight, mean_square
    cdef bint knows_scale  # whether `mean_square` rests on more than one example
    cdef Buffer offsets, histories, scratch

    cdef void apply(self, double* scores) noexcept nogil
    cdef void learn(self, double* scores, const double* targets) noexcept nogil
    cdef int follow(self, Py_ssize_t n_outputs, list moves) except -1
    cdef Calibrator copy(self)
    cdef dict state(self)
    cpdef restore(self, dict state, Py_ssize_t n_outputs)


cdef cnp.ndarray to_probabilities(scores, bint exclusive)
