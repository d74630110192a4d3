cimport cython
from libc.stdint cimport int64_t

from winnowkit._core.machine cimport atomic_claim, atomic_clear


cdef extern from "pythread.h" nogil:
    unsigned long PyThread_get_thread_ident()


@cython.final
cdef class Lock:
    cdef int64_t owner
    cdef int64_t n_waiting
    cdef bint guards_state
    cdef object __weakref__

    cdef int _wait(self) except -1
    cdef int give_way(self) except -1

    cdef inline int acquire(self) except -1:
        return 0 if atomic_claim(&self.owner, PyThread_get_thread_ident()) else self._wait()

    cdef inline void release(self) noexcept nogil:
        atomic_clear(&self.owner)


cdef int pause() except -1
