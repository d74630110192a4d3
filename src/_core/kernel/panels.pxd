cimport cython
cimport numpy as cnp

from winnowkit._core.kernel.function cimport Kernel
from winnowkit._core.kernel.queries cimport Queries
from winnowkit._core.kernel.store cimport Block, Store
from winnowkit._core.memory cimport Buffer


@cython.final
cdef class PanelStore(Store):
    cdef cnp.ndarray array
    cdef char* panels
    cdef Buffer norms
    cdef Py_ssize_t n_written  # slots past these are still zero

    cdef char* _column(self, const Kernel* kernel, Py_ssize_t slot) noexcept nogil
    cdef int _evaluate_panel(
        self, const Kernel* kernel, Queries queries, Block block, bint skip_zeros
    ) except -1 nogil
