"""Running means and variances: plain ones of rows, and robust ones of a single number."""

import numpy as np

cimport cython
from libc.math cimport copysign, fabs, floor, sqrt
from libc.string cimport memset

from winnowkit._core.data.batch cimport RowStorage
from winnowkit._core.data.row cimport feature_at
from winnowkit._core.runtime.interrupts cimport Interruptible
from winnowkit._core.runtime.memory cimport copy_to_array, copy_to_buffer
from winnowkit._core.runtime.state cimport read_array, read_number, require

LARGEST_VALUE = 1e140  # larger ones are clipped, so that sums of squares stay finite
cdef Py_ssize_t VALUES_PER_STEP = 1 << 15


@cython.final
cdef class FeatureIndex:
    """Numbers some features in order of arrival, in memory that does not depend on the width."""

    def __cinit__(self):
        self.slots, self.features = Buffer(), Buffer()

    cdef Py_ssize_t add(self, int feature) except -1 nogil:
        """Give a position to a feature that has none."""
        cdef Py_ssize_t position, n_slots = 2 * (<Py_ssize_t>self.mask + 1)
        self.features.ints(self.count + 1)[self.count] = feature
        if 3 * self.count >= self.mask:
            memset(self.slots.reserve(n_slots * sizeof(IndexSlot)), 0, n_slots * sizeof(IndexSlot))
            self.mask = n_slots - 1
            for position in range(self.count):
                self._slot(self.feature(position))[0] = IndexSlot(
                    self.feature(position) + 1, position
                )
        self._slot(feature)[0] = IndexSlot(feature + 1, self.count)
        self.count, self.stop = self.count + 1, max(self.stop, feature + 1)
        return self.count - 1

    cdef void clear(self) noexcept nogil:
        self.count = self.stop = self.mask = 0

    cdef object as_array(self):
        return copy_to_array(self.features.data, (self.count,), np.int32).astype(np.int64)


@cython.final
cdef class RunningMoments:
    """Welford's method, on the values that are not zero so that a sparse row is cheap."""

    def __cinit__(self):
        self.index, self.moments = FeatureIndex(), Buffer()

    cdef void clear(self) noexcept nogil:
        self.index.clear()
        self.n_rows = 0

    cdef int add(self, const Row* row) except -1 nogil:
        cdef Moments* moments
        cdef double value, deviation
        cdef Py_ssize_t j, position
        self.moments.reserve((self.index.count + row.size) * sizeof(Moments))
        for j in range(row.size):
            if row.values[j] == 0:
                continue
            position = self.index.find(feature_at(row, j))
            if position < 0:
                position = self.index.add(feature_at(row, j))
                (<Moments*>self.moments.data)[position] = Moments(0, 0, 0)
            moments = <Moments*>self.moments.data + position
            value = copysign(min(fabs(row.values[j]), LARGEST_VALUE), row.values[j])
            deviation = value - moments.mean
            moments.count += 1
            moments.mean += deviation / moments.count
            moments.scatter += deviation * (value - moments.mean)
        self.n_rows += 1
        return 0

    cdef double total_variance(self) noexcept nogil:
        cdef const Moments* moments = <Moments*>self.moments.data
        cdef double between_groups, n = max(self.n_rows, 1), total = 0
        cdef Py_ssize_t j
        for j in range(self.index.count):
            between_groups = moments[j].count * (n - moments[j].count) / n
            total += moments[j].scatter + between_groups * moments[j].mean * moments[j].mean
        return total / n

    cdef double variance_of_means(self) noexcept nogil:
        """The variance of the features' means, times the width, to be added to `total_variance`."""
        cdef const Moments* moments = <Moments*>self.moments.data
        cdef double gap, overall = 0
        cdef Py_ssize_t j
        for j in range(self.index.count):
            overall += moments[j].mean * moments[j].count / self.n_rows / self.width
        cdef double total = (self.width - self.index.count) * overall * overall
        for j in range(self.index.count):
            gap = moments[j].mean * moments[j].count / self.n_rows - overall
            total += gap * gap
        return total

    cdef tuple as_arrays(self):
        """(features, a row of moments for each)"""
        return (
            self.index.as_array(),
            copy_to_array(self.moments.data, (self.index.count, 3), np.float64),
        )

    cdef int restore(self, features, moments, Py_ssize_t n_rows) except -1:
        self.clear()
        for feature in features.tolist():
            self.index.add(feature)
        self.moments, self.n_rows = copy_to_buffer(moments), n_rows
        return 0


cdef double scale_gamma(double variance) noexcept nogil:
    return 1 / min(variance, 1e300) if variance > 1e-300 else 1


cdef RunningMoments moments_of(
    Batch batch, const Py_ssize_t* rows, Py_ssize_t n_rows, Py_ssize_t width
):
    cdef _MomentsPass summing = _MomentsPass()
    summing.batch, summing.rows, summing.n_rows = batch, rows, n_rows
    summing.statistics, summing.storage = RunningMoments(), RowStorage()
    summing.statistics.width = width
    summing.run()
    return summing.statistics


cdef class _MomentsPass(Interruptible):
    cdef Batch batch
    cdef const Py_ssize_t* rows
    cdef Py_ssize_t n_rows
    cdef RunningMoments statistics
    cdef RowStorage storage

    cdef int advance(self) except -1 nogil:
        cdef Py_ssize_t count = 1 + VALUES_PER_STEP // self.batch.mean_row_size()
        cdef Row row
        for _ in range(min(count, self.n_rows - self.statistics.n_rows)):
            self.batch.read_distinct(self.rows[self.statistics.n_rows], &row, self.storage)
            self.statistics.add(&row)
        return self.statistics.n_rows < self.n_rows


include "winsorized.pxi"
include "responses.pxi"
