cimport cython
from libc.stdint cimport int64_t

from winnowkit._core.input.reader cimport Reader
from winnowkit._core.scorer cimport Workspace


@cython.final
cdef class Desk:
    cdef int64_t taken
    cdef Reader reader
    cdef Workspace space
