cimport cython

from winnowkit._core.input.row cimport Row
from winnowkit._core.input.storage cimport RowStorage
from winnowkit._core.kernel.queries cimport Queries
from winnowkit._core.kernel.vectors cimport VectorSet
from winnowkit._core.memory cimport Buffer


@cython.final
cdef class Blend:
    cdef Queries queries  # the first is the blend
    cdef Row parents[2]
    cdef RowStorage first, second, blended
    cdef Buffer magnitudes

    cdef int mix(
        self, VectorSet vectors, Py_ssize_t first, Py_ssize_t second, double share
    ) except -1 nogil
    cdef double kernel_value(self, VectorSet vectors, int parent) except -1 nogil
    cdef int _prune(self, double* values, Py_ssize_t size, Py_ssize_t most) except -1 nogil
