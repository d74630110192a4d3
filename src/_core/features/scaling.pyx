"""Puts numeric fields on one scale, damps extreme values, and makes missing values zero."""

import numpy as np

cimport cython
from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.math cimport INFINITY, NAN, copysign, exp, fabs, floor, isinf, isnan, log, sqrt
from libc.string cimport memcpy, memset

from winnowkit._core.data.batch cimport Selection, selected
from winnowkit._core.data.row cimport RawRow, feature_at
from winnowkit._core.features.moments cimport (
    LARGEST_VALUE, add_value, clear_window, close_window, pool, take_window, window_is_full,
    winsorized,
)
from winnowkit._core.runtime.interrupts cimport Interruptible
from winnowkit._core.runtime.memory cimport copy_to_array, copy_to_buffer
from winnowkit._core.runtime.state cimport (
    read_array, read_count, read_indices, read_number, read_value, require,
)
from winnowkit._core.simd.dispatch cimport row_loops
from winnowkit._core.simd.loops cimport VALUES_IN_CACHE, Columns

cdef enum:
    SCALE_DOUBLES = sizeof(Scale) // sizeof(double)

cdef Damping DAMPED = Damping(4, 4, 10)
cdef Damping UNDAMPED = Damping(INFINITY, 1, INFINITY)  # in imported and version 1 models
cdef Damping UNSCALED = Damping(INFINITY, INFINITY, INFINITY)


@cython.final
cdef class Scaling:
    """z = (x - shift) * factor, which grows as a logarithm past a knee, and stops at a cap.

    Some fields have a scale of their own. All other features share one, and take no memory. A
    scaling never changes: new statistics make a new one.
    """

    def __cinit__(self):
        self.index, self.scales, self.absent = FeatureIndex(), Buffer(), Buffer()
        self.column_shifts, self.column_factors = Buffer(), Buffer()
        self.common, self.damping = Scale(0, 1, 0, False, False, False), UNSCALED

    @staticmethod
    def undamped(shifts, factors):
        """With a scale for each column, except where the factor is 0."""
        scales = np.column_stack([shifts, factors, np.zeros((len(shifts), SCALE_DOUBLES - 2))])
        known = np.flatnonzero(factors)
        return _scaling(known.tolist(), copy_to_buffer(scales[known]), 1, UNDAMPED)

    @property
    def cap(self):
        return self.damping.cap

    def as_arrays(self, Py_ssize_t width):
        """(shifts, factors, units, knees) of every column."""
        cdef const Scale* scale
        rows = []
        for feature in range(width):
            scale = self.scale_of(feature)
            rows.append((scale.shift, scale.factor, scale.unit, _knee(self, scale)))
        return tuple(np.reshape(rows, (width, 4)).T)

    def inverse(self, matrix):
        """The raw values of scaled rows."""
        values = [self.unscaled(j, z) for (_, j), z in np.ndenumerate(matrix)]
        return np.reshape(values, matrix.shape)

    cdef int apply(self, Row* row, bint is_record, RowStorage storage) except -1 nogil:
        """For a row with no repeated index."""
        cdef Py_ssize_t room = self.n_centred + row.size
        self.write(
            row, is_record, storage.scaled_values.doubles(room), storage.scaled_indices.ints(room)
        )
        return 0

    cdef void write(self, Row* row, bint is_record, double* values, int* indices) noexcept nogil:
        """Like `apply`, given room for the row and for the centred fields."""
        cdef Row given = row[0]
        row.values = values
        if given.indices == NULL and self.centred_stop <= given.size:
            self._write_dense(&given, values)
            return

        # An absent field is zero, which centring moves, unless it is a missing value.
        cdef Py_ssize_t j, feature, position, place, count = self.n_centred
        if count:
            memcpy(values, <double*>self.absent.data + count * is_record, count * sizeof(double))
            memcpy(indices, self.index.features.data, count * sizeof(int))
        for j in range(given.size):
            feature = feature_at(&given, j)
            position = self.index.find(feature)
            place = position if 0 <= position < self.n_centred else count
            count += place == count
            values[place] = _scaled(self, self.scale_at(position), given.values[j])
            indices[place] = feature
        row.indices, row.size = indices, count

    cdef void _write_dense(self, const Row* row, double* values) noexcept nogil:
        cdef Py_ssize_t j
        cdef Columns columns = Columns(
            <double*>self.column_shifts.data, <double*>self.column_factors.data,
            min(self.n_columns, row.size), self.common.factor, self.damping.common_knee,
        )
        if self.n_columns < 0:
            for j in range(row.size):
                values[j] = self.scaled(j, row.values[j])
        elif not row_loops.standardize(row, &columns, values):
            for j in range(row.size):
                if not fabs(values[j]) <= columns.knee:
                    values[j] = self.scaled(j, row.values[j])

    cdef double scaled(self, Py_ssize_t feature, double value) noexcept nogil:
        return _scaled(self, self.scale_of(feature), value)

    cdef double unscaled(self, Py_ssize_t feature, double z) noexcept nogil:
        cdef const Scale* scale = self.scale_of(feature)
        cdef double knee = _knee(self, scale)
        if fabs(z) > knee:
            z = copysign(exp(fabs(z) - knee) + (knee - 1), z)
        cdef double value = z / scale.factor + scale.shift
        return copysign(scale.unit * (exp(fabs(value)) - 1), value) if scale.unit else value

    cpdef dict state(self):
        return {
            "scaled_features": _features(self.index),
            "scales": copy_to_array(self.scales.data, (self.index.count, SCALE_DOUBLES), float),
            "common_factor": self.common.factor,
            "damped": self.damping.cap < INFINITY,
        }


cdef inline double _scaled(Scaling scaling, const Scale* scale, double value) noexcept nogil:
    cdef double z = (_measured(value, scale.unit) - scale.shift) * scale.factor
    if fabs(z) <= scaling.damping.common_knee:
        return z
    cdef double knee = _knee(scaling, scale)
    if not fabs(z) > knee or isinf(value):  # infinity must reach the score, to be refused
        return 0 if isnan(z) else z
    return copysign(min(knee + log(fabs(z) - (knee - 1)), scaling.damping.cap), z)


cdef inline double _measured(double value, double unit) noexcept nogil:
    return copysign(log(1 + fabs(value) / unit), value) if unit else value


cdef inline double _knee(Scaling scaling, const Scale* scale) noexcept nogil:
    return scaling.damping.common_knee if scale == &scaling.common else scaling.damping.own_knee


cdef Scaling _scaling(features, Buffer given, double common_factor, Damping damping):
    """`given` has a Scale for each of these features."""
    cdef Scaling scaling = Scaling()
    cdef Py_ssize_t j, position, count = len(features)
    cdef const Scale* scale
    cdef Scale* scales = <Scale*>scaling.scales.reserve(count * sizeof(Scale))
    scaling.common.factor, scaling.damping = common_factor, damping
    for is_centred in (True, False):
        scaling.n_centred, scaling.centred_stop = scaling.index.count, scaling.index.stop
        for j in range(count):
            scale = <Scale*>given.data + j
            if (scale.shift != 0) == is_centred:
                position = scaling.index.add(features[j])
                scales[position] = scale[0]
    cdef double* absent = scaling.absent.doubles(2 * scaling.n_centred)
    for j in range(scaling.n_centred):
        absent[j] = _scaled(scaling, scales + j, 0)
        absent[scaling.n_centred + j] = 0 if scales[j].is_required else absent[j]

    scaling.n_columns = scaling.index.stop if scaling.index.stop <= 64 + 16 * count else -1
    cdef double* shifts = scaling.column_shifts.doubles(max(scaling.n_columns, 0))
    cdef double* factors = scaling.column_factors.doubles(max(scaling.n_columns, 0))
    for j in range(scaling.n_columns):
        scale = scaling.scale_of(j)
        # NaN leaves a logarithm to the scalar code.
        shifts[j], factors[j] = scale.shift, NAN if scale.unit else scale.factor
    return scaling


cdef Scaling _restored_scaling(dict state, Py_ssize_t width):
    features = _read_features(state, "scaled_features", width)
    scales = read_array(state, "scales", np.float64, (len(features), SCALE_DOUBLES), 1e150)
    require((scales[:, 1] >= 1e-150).all() and (scales[:, 2] >= 0).all(), "scales")
    return _scaling(
        features, copy_to_buffer(scales), read_number(state, "common_factor", 1e-150, 1e150),
        DAMPED if read_value(state, "damped", bool) else UNDAMPED,
    )


cdef object _features(FeatureIndex index):
    return copy_to_array(index.features.data, (index.count,), np.int32).astype(np.int64)


cdef list _read_features(dict state, str key, Py_ssize_t width):
    features = read_indices(state, key, (None,), 0, width).tolist()
    require(len(set(features)) == len(features), key)
    return features


include "scaled_batch.pxi"
include "rescaling.pxi"
include "field.pxi"
include "standardizer.pxi"
include "pooling.pxi"
