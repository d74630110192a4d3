cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int64_t

from winnowkit._core.runtime.machine cimport atomic_claim, atomic_clear, atomic_read


cdef extern from "pythread.h" nogil:
    unsigned long PyThread_get_thread_ident()


@cython.final
cdef class Lock:
    cdef int64_t owner
    cdef int64_t n_waiting
    cdef int64_t reserved  # for the first thread in the queue
    cdef list queue
    cdef bint guards_state
    cdef object __weakref__

    cdef bint acquire_by(self, double deadline) except -1
    cdef bint _spin(self, int64_t me) noexcept
    cdef bint _wait_in_queue(self, int64_t me, double deadline) except -1
    cdef int give_way(self) except -1

    cdef inline bint try_acquire(self) noexcept:
        if atomic_read(&self.reserved):
            return False
        return atomic_claim(&self.owner, PyThread_get_thread_ident())

    cdef inline int acquire(self) except -1:
        return True if self.try_acquire() else self.acquire_by(INFINITY)

    cdef inline void release(self) noexcept nogil:
        atomic_clear(&self.owner)


cdef int pause() except -1
cdef double now() noexcept nogil
