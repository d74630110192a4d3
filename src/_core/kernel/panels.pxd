cimport cython
cimport numpy as cnp

from winnowkit._core.kernel.function cimport Kernel
from winnowkit._core.kernel.queries cimport Queries
from winnowkit._core.kernel.store cimport Block, Store
from winnowkit._core.memory cimport Buffer
from winnowkit._core.simd.loops cimport Sums


@cython.final
cdef class PanelStore(Store):
    cdef cnp.ndarray array
    cdef char* panels
    cdef Buffer norms
    cdef Py_ssize_t n_written  # slots past these are still zero

    cdef char* _column(self, const Kernel* kernel, Py_ssize_t slot) noexcept nogil
    cdef bint fill(
        self, const Kernel* kernel, const char* rows, Py_ssize_t n_rows, Py_ssize_t* n_nonzero
    ) except -1
    cdef Sums _job(self, const Kernel* kernel, Block block, void* sums) noexcept nogil
    cdef int _evaluate_in_pieces(
        self, const Kernel* kernel, Queries queries, Block block
    ) except -1 nogil
    cdef int _evaluate_in_tiles(
        self, const Kernel* kernel, Queries queries, Block block
    ) except -1 nogil
    cdef void _finish(
        self, const Kernel* kernel, Queries queries, const Sums* job, Block block
    ) noexcept nogil
