cimport cython

from winnowkit._core.kernel.support cimport SupportSet
from winnowkit._core.runtime.memory cimport Buffer
from winnowkit._core.simd.loops cimport Tally, TimeSpan, Update


cdef enum Prediction:
    LAST
    AVERAGE
    VOTE


@cython.final
cdef class UpdateLog:
    cdef Buffer updates  # by output, and then by time
    cdef Buffer starts
    cdef Py_ssize_t n_outputs

    cdef int resize(self, Py_ssize_t n_outputs) except -1
    cdef int make_room(self, Py_ssize_t n_more) except -1 nogil
    cdef void record(self, Py_ssize_t output, Update update) noexcept nogil
    cdef void record_steps(self, Py_ssize_t slot, const double* steps, double time) noexcept nogil
    cdef int assign_output(self, Py_ssize_t output, Py_ssize_t source, double factor) except -1
    cdef Tally replay(
        self, Py_ssize_t output, const double* kernel_values, double constant,
        Prediction prediction, TimeSpan span, Tally tally,
    ) noexcept nogil
    cdef void scale_times(self, double factor) noexcept nogil
    cdef tuple as_arrays(self)
    cdef int set_arrays(self, starts, updates) except -1

    cdef inline Py_ssize_t size(self) noexcept nogil:
        return (<Py_ssize_t*>self.starts.data)[self.n_outputs]


@cython.final
cdef class VotedSet(SupportSet):
    cdef UpdateLog log
    cdef readonly double constant  # added to the kernel: 1 with an intercept
    cdef Prediction prediction

    cdef int make_room_in_log(self) except -1 nogil


cdef inline double predicted_score(
    Tally tally, Prediction prediction, double n_rounds
) noexcept nogil:
    return tally.current if prediction == LAST or n_rounds == 0 else tally.total / n_rounds
