cimport cython
from libc.stdint cimport uint32_t, uint64_t

from winnowkit._core.data.batch cimport Batch
from winnowkit._core.data.row cimport Row
from winnowkit._core.runtime.memory cimport Buffer


cdef struct IndexSlot:
    int key  # a feature plus one, or 0 in an empty slot
    int position


@cython.final
cdef class FeatureIndex:
    cdef Buffer slots, features
    cdef Py_ssize_t count, stop  # no feature is at or past `stop`
    cdef uint32_t mask

    cdef Py_ssize_t add(self, int feature) except -1 nogil
    cdef void clear(self) noexcept nogil
    cdef object as_array(self)

    cdef inline int feature(self, Py_ssize_t position) noexcept nogil:
        return (<int*>self.features.data)[position]

    cdef inline IndexSlot* _slot(self, int feature) noexcept nogil:
        cdef IndexSlot* slots = <IndexSlot*>self.slots.data
        cdef uint32_t at = feature & self.mask
        while slots[at].key != feature + 1 and slots[at].key != 0:
            at = (at + ((<uint64_t>feature * 0x9E3779B97F4A7C15ULL) >> 32 | 1)) & self.mask
        return slots + at

    cdef inline Py_ssize_t find(self, Py_ssize_t feature) noexcept nogil:
        """The feature's position, or -1."""
        if feature >= self.stop:
            return -1
        cdef const IndexSlot* slot = self._slot(feature)
        return slot.position if slot.key else -1


cdef struct Moments:  # of one feature's values that are not zero
    double count, mean, scatter


@cython.final
cdef class RunningMoments:
    cdef Py_ssize_t n_rows, width
    cdef FeatureIndex index
    cdef Buffer moments

    cdef void clear(self) noexcept nogil
    cdef int add(self, const Row* row) except -1 nogil
    cdef double total_variance(self) noexcept nogil
    cdef double variance_of_means(self) noexcept nogil
    cdef tuple as_arrays(self)
    cdef int restore(self, features, moments, Py_ssize_t n_rows) except -1


cdef RunningMoments moments_of(
    Batch batch, const Py_ssize_t* rows, Py_ssize_t n_rows, Py_ssize_t width
)
cdef double scale_gamma(double variance) noexcept nogil


cdef double LARGEST_VALUE


cdef struct Winsorized:  # all doubles, so that it is saved as a row of a matrix
    double low, high  # the bounds that values are clipped to
    # The window. Its sums are of differences from its first value, so that they do not cancel.
    double origin, count, total, squares, n_clipped, n_unequal, smallest
    # The estimate
    double age, mean, variance, reach
    # What earlier windows were like
    double last_mean, last_variance, was_unbounded, has_moved, n_narrow, patience, n_since_start
    double trend  # how many values running have been in windows that rose; negative if they fell


cdef Winsorized winsorized(double age, double mean, double variance) noexcept nogil
cdef bint window_is_full(const Winsorized* moments, double longest) noexcept nogil
cdef bint close_window(Winsorized* moments) noexcept nogil
cdef void clear_window(Winsorized* moments) noexcept nogil
cdef void take_window(Winsorized* moments) noexcept nogil
cdef void pool(Winsorized* moments, double count, double mean, double variance) noexcept nogil
cdef bint is_sound(const Winsorized* moments) noexcept
cdef object winsorized_array(const Winsorized* moments)
cdef Winsorized read_winsorized(dict state, str name) except *


cdef inline void add_value(Winsorized* moments, double value) noexcept nogil:
    cdef double clipped = min(max(value, moments.low), moments.high)
    if moments.count == 0:
        moments.origin = clipped
    cdef double deviation = clipped - moments.origin
    moments.count += 1
    moments.total += deviation
    moments.squares += deviation * deviation
    moments.n_unequal += deviation != 0
    moments.smallest = min(moments.smallest, clipped)
    moments.n_clipped += clipped != value


@cython.final
cdef class Responses:
    cdef Winsorized values
    cdef double total_error  # in the window

    cdef double clipped(self, double response) noexcept nogil
    cdef bint is_far_out(self, double response) noexcept nogil
    cdef bint observe(self, double response, double prediction) noexcept nogil
    cdef dict state(self)
    cdef int restore(self, dict state) except -1


cdef inline bint is_sampled(uint32_t number, int bits) noexcept nogil:
    """True for one number in 2 ** bits. No cycle in a stream keeps step with the golden ratio."""
    return (number * 2654435769U) >> (32 - bits) == 0
