cimport cython

from winnowkit._core.input.batch cimport Batch
from winnowkit._core.input.row cimport Row
from winnowkit._core.input.storage cimport RowStorage
from winnowkit._core.memory cimport Buffer


cdef struct FieldScale:
    double shift, factor  # a factor of 0 means that the field's scale is not known
    Py_ssize_t place  # among the centred fields, or -1


@cython.final
cdef class Scaling:
    cdef bint only_drops_missing
    cdef Py_ssize_t width, n_centred
    cdef Buffer fields, centred_indices, centred_zeros

    cdef int apply(self, Row* row, RowStorage storage) except -1 nogil
    cdef tuple as_arrays(self, Py_ssize_t width)
    cdef void write(self, Row* row, double* values, int* indices) noexcept nogil


@cython.final
cdef class ScaledBatch(Batch):
    cdef Batch raw
    cdef Scaling scaling
