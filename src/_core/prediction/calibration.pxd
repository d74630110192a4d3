cimport cython
cimport numpy as cnp

from winnowkit._core.runtime.memory cimport Buffer

cdef double ERROR_FADING


@cython.final
cdef class Calibrator:
    cdef bint exclusive  # one label for each example
    cdef readonly bint of_logits  # the raw scores are nearly calibrated, and know a class's rarity
    cdef Py_ssize_t n_outputs
    cdef double per_output  # 1 / n_outputs
    cdef double slope, slope_curvature
    cdef double memory  # the slope's, in examples
    cdef readonly double n_examples
    cdef double mean_weight, mean_square
    cdef bint knows_scale  # whether `mean_square` rests on more than one example
    cdef double recent_losses, recent_examples  # fading sums
    cdef Buffer offsets, histories, scratch

    cdef void apply(self, double* scores) noexcept nogil
    cdef void learn(self, double* scores, const double* targets) noexcept nogil
    cdef int follow(self, Py_ssize_t n_outputs, list moves) except -1
    cdef Calibrator copy(self)
    cdef dict state(self)
    cpdef restore(self, dict state, Py_ssize_t n_outputs)


cdef void write_probabilities(
    const double* scores, Py_ssize_t n_scores, Py_ssize_t n_labels, bint exclusive, double* out
) noexcept nogil
cdef cnp.ndarray to_probabilities(scores, bint exclusive)
