"""A lock made for calls that last nanoseconds.

Taking it is one atomic instruction. A thread that finds it taken naps without the GIL and tries
again with it, so nobody ever queues for the GIL while holding the lock, Ctrl-C interrupts a wait,
and a fork has no operating-system state to repair.
"""

import os
import weakref
from time import sleep

cimport cython

from winnowkit._core.machine cimport atomic_add, atomic_read

cdef double NAP_SECONDS = 2e-5
cdef int SPINS_BEFORE_NAP = 2000
cdef int MOST_NAPS_TO_GIVE_WAY = 200

cdef set _registry = set()
cdef list _held_for_fork = []
cdef Lock _registry_lock = None


cdef int pause() except -1:
    sleep(NAP_SECONDS)
    return 0


@cython.final
cdef class Lock:
    """With `guards_state`, a fork waits for the lock, so the child never sees half an update."""

    def __cinit__(self, bint guards_state=False):
        self.guards_state = guards_state
        if _registry_lock is not None:
            with _registry_lock:
                _registry.add(weakref.ref(self, _registry.discard))

    def __enter__(self):
        self.acquire()

    def __exit__(self, *exception):
        self.release()

    cdef int _wait(self) except -1:
        cdef int64_t me = PyThread_get_thread_ident()
        if atomic_read(&self.owner) == me:
            raise RuntimeError("a model was called from inside one of its own calls")
        atomic_add(&self.n_waiting, 1)
        try:
            while True:
                for _ in range(SPINS_BEFORE_NAP):
                    if atomic_read(&self.owner) == 0 and atomic_claim(&self.owner, me):
                        return 0
                pause()
        finally:
            atomic_add(&self.n_waiting, -1)

    cdef int give_way(self) except -1:
        """Let those who are waiting go first. For long calls, which take the lock repeatedly."""
        for _ in range(MOST_NAPS_TO_GIVE_WAY):
            if atomic_read(&self.n_waiting) == 0:
                break
            pause()
        return 0


cdef list _live_locks():
    return [lock for lock in [reference() for reference in list(_registry)] if lock is not None]


def _before_fork():
    cdef Lock lock
    _registry_lock.acquire()
    _held_for_fork.append(_registry_lock)
    for lock in _live_locks():
        if lock.guards_state and lock.owner != <int64_t>PyThread_get_thread_ident():
            lock.acquire()
            _held_for_fork.append(lock)


def _after_fork():
    while _held_for_fork:
        (<Lock>_held_for_fork.pop()).release()


def _after_fork_in_child():
    cdef Lock lock
    _after_fork()
    # The other threads did not come along, so they will never release or stop waiting.
    for lock in _live_locks():
        lock.n_waiting = 0
        if lock.owner != <int64_t>PyThread_get_thread_ident():
            lock.release()


_registry_lock = Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork_in_child
    )
