cimport cython
cimport numpy as cnp

from winnowkit._core.input.row cimport Row
from winnowkit._core.linear.layer cimport Layer
from winnowkit._core.linear.occupancy cimport Occupancy
from winnowkit._core.scorer cimport Scorer, Workspace
from winnowkit._core.simd.loops cimport Bands, Weights


@cython.final
cdef class WeightTable(Scorer):
    cdef tuple plane_names
    cdef cnp.ndarray planes
    cdef Py_ssize_t capacity, stride
    cdef Py_ssize_t other_bytes  # that the scorer which owns this table takes besides
    cdef double* weights
    cdef double* lags  # NULL unless averaged
    cdef double* exponents  # NULL unless balanced
    cdef bint is_sparse  # most features have weights for only a few units
    cdef Occupancy occupancy  # None unless sparse, and with many units
    cdef double scale  # multiplies every weight but the intercepts
    cdef double age_weight, total_age_weight  # g(T) and G(T)

    cdef double initial_weight, initial_intercept
    cdef bint binarizes
    cdef double binarize_level

    cdef int prepare(self, Row* row, Workspace space) except -1 nogil
    cdef int check_can_binarize(self, const int* indices) except -1 nogil
    cdef bint is_worth_compacting(self, double n_values) noexcept
    cdef tuple contributions(self, const Row* row, Py_ssize_t unit, bint latest)
    cdef void add(self, const Row* row, Py_ssize_t unit, double step) noexcept nogil
    cdef void add_at(self, int feature, Py_ssize_t unit, double step) noexcept nogil
    cdef void clear(self, Py_ssize_t feature) noexcept nogil
    cdef void survey(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil
    cdef void shrink(self, double factor) noexcept nogil
    cdef void end_round(self, double growth) noexcept nogil

    cdef Py_ssize_t _bytes_for(self, Py_ssize_t capacity, Py_ssize_t stride) except -1
    cdef int _reallocate(self, Py_ssize_t capacity, Py_ssize_t stride) except -1
    cdef object _cells(self)
    cdef int _write_served(self, out, bint latest) except -1
    cdef WeightTable _without_cells(self, tuple plane_names)

    cdef inline double at(self, Py_ssize_t feature, Py_ssize_t unit) noexcept nogil:
        return self.weights[feature * self.stride + unit] * self.scale

    cdef inline Layer layer(self, bint latest) noexcept nogil:
        """With the average if there is one, unless asked for the `latest` weights."""
        cdef Weights cells = Weights(self.weights, NULL, 0)
        if self.lags != NULL and not latest and self.total_age_weight:
            cells = Weights(self.weights, self.lags, 1 / self.total_age_weight)
        cdef Bands bands = Bands(NULL, 0)
        if self.occupancy is not None:
            bands = self.occupancy.bands(self.n_features)
        return Layer(
            cells, bands, self.stride, self.n_units, self.score_stride(), self.scale,
            self.binarizes, self.binarize_level,
        )
