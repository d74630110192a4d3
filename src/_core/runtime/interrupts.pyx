"""Runs long computations in short steps that Ctrl-C can stop, and on several threads."""

from importlib import import_module

from cpython.exc cimport PyErr_CheckSignals

from winnowkit._core.runtime.locks cimport now
from winnowkit._core.runtime.machine cimport atomic_read

from winnowkit._core.runtime.locks import no_fork

# Beside a busy thread it takes milliseconds to get the GIL back, so a short call keeps it.
cdef double SECONDS_WITH_GIL = 2e-4
cdef double SECONDS_BETWEEN_SIGNAL_CHECKS = 0.04
cdef double SECONDS_BEFORE_GIVING_WAY = 4e-4


class Cancelled(Exception):
    """Another thread of the same call has failed, and its error is the one to raise."""


cdef class Interruptible:
    """A computation that Ctrl-C can stop.

    Either call `check` often, or subclass it with `advance` and call `run`. If `lock` is set, `run`
    holds it during steps, and lets waiting threads have it between them.
    """

    cdef int check(self) except -1 nogil:
        if self.cancelled or now() - self.last_check > SECONDS_BETWEEN_SIGNAL_CHECKS:
            with gil:
                if self.cancelled:
                    raise Cancelled
                PyErr_CheckSignals()
            self.last_check = now()
        return 0

    cdef int advance(self) except -1 nogil:
        """Do one step, and return whether more remain."""
        return False

    cdef int take_lock(self) except -1:
        """Acquire `lock`, if there is one."""
        return 0

    cdef int run(self) except -1:
        self.take_lock()
        cdef bint unfinished = self._run_slice(SECONDS_WITH_GIL)
        while unfinished:
            PyErr_CheckSignals()
            if self.on_pause is not None:
                self.on_pause()
            self.take_lock()
            with nogil:
                unfinished = self._run_slice(SECONDS_BETWEEN_SIGNAL_CHECKS)
        return 0

    cdef int _run_slice(self, double seconds) except -1 nogil:
        cdef double elapsed, start = now()
        try:
            while self.advance():
                elapsed = now() - start
                if elapsed > seconds:
                    return True
                if elapsed > SECONDS_BEFORE_GIVING_WAY and self.lock is not None:
                    if atomic_read(&self.lock.n_waiting):
                        return True
            return False
        finally:
            if self.lock is not None:
                self.lock.release()


def run_together(workers, cancel=lambda: None):
    """Call each worker on its own thread, the first on this one. If one fails, call `cancel`.

    Where no thread can be started, as while Python exits, a worker runs on this one too.
    """
    if len(workers) == 1:
        workers[0]()
        return
    with no_fork:
        threading = import_module("threading")
    threads, left, errors = [], workers[:1], []

    def fail(error):
        errors.append(error)
        cancel()

    def run(worker):
        try:
            worker()
        except BaseException as error:
            fail(error)

    try:
        for worker in workers[1:]:
            thread = threading.Thread(target=run, args=(worker,), name="winnowkit")
            try:
                thread.start()
                threads.append(thread)
            except RuntimeError:
                left.append(worker)
        for worker in left:
            worker()
        for thread in threads:
            thread.join()
    except BaseException as error:
        fail(error)
        for thread in threads:
            thread.join()
    if errors:
        raise errors[0]
