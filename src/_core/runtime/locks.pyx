"""A fair lock for very short calls, and the handlers that make a fork safe beside it.

Taking the lock is one atomic instruction. A thread that finds it taken joins a queue, naps without
the GIL and tries again with it, so nobody ever queues for the GIL while holding the lock, Ctrl-C
interrupts a wait, and a fork has no operating-system state to repair.

A free lock goes to whoever asks, or every short call would have to wait for a sleeping thread. Once
the first in the queue has found it taken, it is reserved for that thread.
"""

import os
import weakref
from functools import partial, wraps

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.time cimport PyTime_AsSecondsDouble, PyTime_PerfCounterRaw

from winnowkit._core.runtime.machine cimport atomic_add


cdef extern from "runtime/nap.h" nogil:
    void nap()
    const bint FREE_THREADED "CYTHON_COMPILING_IN_CPYTHON_FREETHREADING"

cdef int SPINS_BEFORE_NAP = 2000
cdef int MOST_NAPS_TO_GIVE_WAY = 200
# Without the GIL short calls collide all the time, and a reservation idles the lock for a nap.
cdef double SECONDS_BEFORE_RESERVING = 5e-4 if FREE_THREADED else 0
cdef double MOST_SECONDS_AT_BARRIERS = 10

cdef set _registry = set()
cdef list _held_for_fork = []
cdef Lock _registry_lock = None


cdef double now() noexcept nogil:
    """Return `perf_counter`. Before Python 3.13, Windows' monotonic clock ticks every 15.6 ms."""
    return PyTime_AsSecondsDouble(PyTime_PerfCounterRaw())


cdef int pause() except -1:
    with nogil:
        nap()
    return PyErr_CheckSignals()


@cython.final
cdef class Lock:
    """A mutex. With `guards_state` a fork waits for it, so the child never sees half an update."""

    def __cinit__(self, bint guards_state=False):
        self.guards_state, self.queue = guards_state, []
        if _registry_lock is not None:
            with _registry_lock:
                _registry.add(weakref.ref(self, _registry.discard))

    def __enter__(self):
        self.acquire()

    def __exit__(self, *exception):
        self.release()

    cdef bint acquire_by(self, double deadline) except -1:
        cdef int64_t me = PyThread_get_thread_ident()
        if atomic_read(&self.owner) == me:
            raise RuntimeError("a model was called from inside one of its own calls")
        atomic_add(&self.n_waiting, 1)
        try:
            if not atomic_read(&self.reserved) and self._spin(me):
                return True
            return self._wait_in_queue(me, deadline)
        finally:
            atomic_add(&self.n_waiting, -1)

    cdef bint _spin(self, int64_t me) noexcept:
        for _ in range(SPINS_BEFORE_NAP):
            if atomic_read(&self.owner) == 0 and atomic_claim(&self.owner, me):
                return True
        return False

    cdef bint _wait_in_queue(self, int64_t me, double deadline) except -1:
        cdef double start = now()
        cdef bint is_first
        self.queue.append(me)
        try:
            while now() < deadline:
                is_first = self.queue[:1] == [me]  # a slice is safe beside other threads' changes
                if (is_first or not atomic_read(&self.reserved)) and self._spin(me):
                    return True
                if is_first and now() - start >= SECONDS_BEFORE_RESERVING:
                    atomic_claim(&self.reserved, me)
                pause()
            return False
        finally:
            if atomic_read(&self.reserved) == me:
                atomic_clear(&self.reserved)
            self.queue.remove(me)

    cdef int give_way(self) except -1:
        """Let the waiting threads go first. For long calls, which take the lock repeatedly."""
        for _ in range(MOST_NAPS_TO_GIVE_WAY):
            if atomic_read(&self.n_waiting) == 0:
                break
            pause()
        return 0


@cython.final
cdef class ForkBarrier:
    """A `with` block, or a decorated function, that a fork waits for. Any number may be inside."""

    cdef dict depths  # of the threads that are inside
    cdef int64_t closed_by

    def __cinit__(self):
        self.depths = {}

    def __call__(self, function):
        @wraps(function)
        @cython.binding(True)
        def inside(*args, **kwargs):
            with self:
                return function(*args, **kwargs)

        return inside

    def __enter__(self):
        cdef int64_t me = PyThread_get_thread_ident()
        cdef Py_ssize_t depth = self.depths.get(me, 0)
        self.depths[me] = depth + 1
        while depth == 0 and atomic_add(&self.closed_by, 0) not in (0, me):
            del self.depths[me]
            pause()
            self.depths[me] = 1

    def __exit__(self, *exception):
        cdef int64_t me = PyThread_get_thread_ident()
        if self.depths.get(me, 0) > 1:
            self.depths[me] -= 1
        else:
            self.depths.pop(me, None)

    def allow_fork(self):
        """Leave and enter again, so that a fork can happen between two parts of a long block."""
        self.__exit__()
        self.__enter__()

    def close_by(self, double deadline):
        """Keep other threads from entering, and return whether all have left by the deadline."""
        cdef int64_t me = PyThread_get_thread_ident()
        atomic_claim(&self.closed_by, me)
        while self.depths.copy().keys() - {me}:
            if now() > deadline:
                return False
            pause()
        return True


# A child would inherit the lock of an import that is under way, and OpenBLAS's fork handler
# deadlocks beside a product. So imports and calls into other libraries are made inside this.
no_fork = ForkBarrier()
# The same for a user's kernel. That may run under a model's lock, so this one closes last.
no_fork_in_callback = ForkBarrier()


cdef list _live_locks():
    return [lock for lock in [reference() for reference in list(_registry)] if lock is not None]


cdef bint _hold_for_fork(Lock lock, double deadline) except -1:
    if lock.owner != <int64_t>PyThread_get_thread_ident():
        if not lock.acquire_by(deadline):
            return False
        _held_for_fork.append(lock)
    return True


cdef bint _stop_other_threads(double deadline, bint needs_barriers, bint needs_locks) except -1:
    cdef Lock lock
    _hold_for_fork(_fork_lock, INFINITY)
    if needs_barriers and not no_fork.close_by(deadline):
        return False
    if not needs_locks:
        return True
    _hold_for_fork(_registry_lock, INFINITY)
    for lock in _live_locks():
        if lock.guards_state and not _hold_for_fork(lock, deadline):
            return False
    return not needs_barriers or no_fork_in_callback.close_by(deadline)


def _before_fork(bint needs_locks=True):
    """Stop the other threads. One may need a stopped one to finish, so attempts have deadlines."""
    cdef double patience = 0.05, last_chance = now() + MOST_SECONDS_AT_BARRIERS
    while not _stop_other_threads(now() + patience, now() < last_chance, needs_locks):
        _after_fork()
        for _ in range(MOST_NAPS_TO_GIVE_WAY):
            pause()
        patience *= 2


def _after_fork():
    cdef ForkBarrier barrier
    cdef Lock lock
    if _fork_lock.owner != <int64_t>PyThread_get_thread_ident():
        return
    for barrier in (no_fork, no_fork_in_callback):
        atomic_clear(&barrier.closed_by)
    for lock in [_held_for_fork.pop() for _ in range(len(_held_for_fork))]:
        lock.release()


def _after_fork_in_child():
    """Clear the locks, queues and barriers of the other threads, which the child does not have."""
    cdef int64_t me = PyThread_get_thread_ident()
    cdef ForkBarrier barrier
    cdef Lock lock
    _after_fork()
    _held_for_fork.clear()
    for barrier in (no_fork, no_fork_in_callback):
        barrier.closed_by, barrier.depths = 0, {k: n for k, n in barrier.depths.items() if k == me}
    for lock in (*_live_locks(), _registry_lock):
        lock.queue = [thread for thread in lock.queue if thread == me]
        lock.n_waiting, lock.reserved = len(lock.queue), 0
        if lock.owner != me:
            lock.release()


def prepare_for_fork_first():
    """Wait at the barrier before the handlers registered so far take locks that an import needs."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=partial(_before_fork, False))


_registry_lock = Lock()
cdef Lock _fork_lock = Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork_in_child
    )
