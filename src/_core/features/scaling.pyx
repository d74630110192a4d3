"""Puts numeric fields on one scale, damps extreme values, and makes missing values zero."""

import numpy as np

cimport cython
from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.math cimport INFINITY, NAN, copysign, exp, expm1, fabs, floor, isfinite, isnan, log, sqrt
from libc.string cimport memcpy, memset

from winnowkit._core.data.batch cimport Selection, selected
from winnowkit._core.data.row cimport RawRow, feature_at
from winnowkit._core.features.moments cimport (
    LARGEST_VALUE, add_value, clear_window, close_window, is_sound, pool, read_winsorized,
    take_window, window_is_full, winsorized, winsorized_array,
)
from winnowkit._core.runtime.interrupts cimport Interruptible
from winnowkit._core.runtime.memory cimport copy_to_array, copy_to_buffer
from winnowkit._core.runtime.state cimport (
    read_array, read_indices, read_number, read_value, require,
)
from winnowkit._core.simd.dispatch cimport row_loops
from winnowkit._core.simd.logarithm cimport signed_log1p
from winnowkit._core.simd.loops cimport VALUES_IN_CACHE

from winnowkit._core.runtime.errors import NotFiniteError

cdef enum:
    SCALE_DOUBLES = sizeof(Scale) // sizeof(double)

include "extremes.pxi"

cdef Damping DAMPED = Damping(NEAR_KNEE, NEAR_KNEE, PAST_KNEE)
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
        self.column_values, self.centred_values = Buffer(), Buffer()
        self.columns = Columns(NULL, NULL, NULL, 0, INFINITY, 1, INFINITY)
        self.common, self.damping = Scale(0, 1, 0, False, False, False, False, 0), UNSCALED

    @staticmethod
    def undamped(shifts, factors):
        """With a scale for each column, except where the factor is 0."""
        scales = np.column_stack([shifts, factors, np.zeros((len(shifts), SCALE_DOUBLES - 2))])
        known = np.flatnonzero(factors)
        return _scaling(known.tolist(), copy_to_buffer(scales[known]), 1, UNDAMPED)

    @property
    def past_knee(self):
        return self.damping.past_knee

    def as_arrays(self, Py_ssize_t width):
        """(shifts, factors, per_units, knees) of every column."""
        cdef const Scale* scale
        rows = []
        for feature in range(width):
            scale = self.scale_of(feature)
            rows.append((scale.shift, scale.factor, scale.per_unit, _knee(self, scale)))
        return tuple(np.reshape(rows, (width, 4)).T)

    def inverse(self, matrix):
        """The raw values of scaled rows."""
        values = [self.unscaled(j, z) for (_, j), z in np.ndenumerate(matrix)]
        return np.reshape(values, matrix.shape)

    cdef int apply(self, Row* row, bint is_record, RowStorage storage) except -1 nogil:
        """For a row with no repeated index."""
        cdef Py_ssize_t room = self.room_for(row)
        self.write(
            row, is_record, storage.scaled_values.doubles(room), storage.scaled_indices.ints(room)
        )
        return 0

    cdef void write(self, Row* row, bint is_record, double* values, int* indices) noexcept nogil:
        """Like `apply`, given `room_for` the row."""
        cdef Row given = row[0]
        row.values = values
        if self.index.count == 0 or (given.indices == NULL and self.centred_stop <= given.size):
            _write_columns(self, &given, &self.columns, values)
            if given.indices != NULL:  # they may be in storage that the next row reuses
                row.indices = <int*>memcpy(indices, given.indices, given.size * sizeof(int))
            return

        # An absent field is zero, which centring moves, unless it is a missing value. So the
        # centred fields are gathered into a dense row.
        cdef Py_ssize_t j, feature, position, n_centred = self.n_centred, count = n_centred
        cdef double* centred = values + 2 * n_centred + given.size
        if count:
            memcpy(centred, <double*>self.absent.data + count * is_record, count * sizeof(double))
            memcpy(indices, self.index.features.data, count * sizeof(int))
        for j in range(given.size):
            feature = feature_at(&given, j)
            position = feature if feature < self.n_in_place else self.index.find(feature)
            if <size_t>position < <size_t>n_centred:
                centred[position] = given.values[j]
            else:
                values[count] = _scaled(self, self.scale_at(position), given.values[j])
                indices[count] = feature
                count += 1
        if is_record and self.has_indicators:
            count = _indicate_absent(self, centred, values, indices, count)
        row.indices, row.size = indices, count
        if 0 < count == self.n_in_place:
            row.indices = NULL
        if n_centred:
            given = Row(centred, indices, n_centred, False)
            _write_columns(self, &given, &self.centred_columns, values)

    cdef double scaled(self, Py_ssize_t feature, double value) noexcept nogil:
        return _scaled(self, self.scale_of(feature), value)

    cdef double unscaled(self, Py_ssize_t feature, double z) noexcept nogil:
        cdef const Scale* scale = self.scale_of(feature)
        cdef double value = _undamped(z, _knee(self, scale)) / scale.factor + scale.shift
        if scale.per_unit:
            value = copysign(expm1(fabs(value)), value) / scale.per_unit
        return copysign(min(fabs(value), 1e150), value)  # finite, so that it can be scaled again

    cpdef dict state(self):
        return {
            "scaled_features": self.index.as_array(),
            "scales": copy_to_array(self.scales.data, (self.index.count, SCALE_DOUBLES), float),
            "common_factor": self.common.factor,
            "damped": self.damping.past_knee < INFINITY,
        }


cdef Py_ssize_t _indicate_absent(
    Scaling scaling, const double* centred, double* values, int* indices, Py_ssize_t n_given
) noexcept nogil:
    """A required key that is absent counts as None does. Return the row's new size."""
    cdef Py_ssize_t j, position, count = n_given
    cdef int indicator
    for position in range(scaling.n_centred):
        indicator = <int>scaling.scale_at(position).indicator - 1
        if indicator >= 0 and isnan(centred[position]):
            for j in reversed(range(n_given)):
                if indices[j] == indicator:
                    break
            else:
                values[count], indices[count] = scaling.scaled(indicator, 1), indicator
                count += 1
    return count


cdef inline void _write_columns(
    Scaling scaling, const Row* row, const Columns* columns, double* values
) noexcept nogil:
    """The vector loop leaves values that are missing, or need damping, to the scalar code."""
    cdef Py_ssize_t j
    if columns.count < 0 or not row_loops.standardize(row, columns, values):
        for j in range(row.size):
            if columns.count < 0 or not fabs(values[j]) <= scaling.damping.common_knee:
                values[j] = scaling.scaled(feature_at(row, j), row.values[j])


cdef inline double _scaled(Scaling scaling, const Scale* scale, double value) noexcept nogil:
    cdef double z = (_measured(value, scale.per_unit) - scale.shift) * scale.factor
    if fabs(z) <= scaling.damping.common_knee:
        return z
    if not isfinite(value):
        return 0 if isnan(value) else value  # infinity must reach the score, to be refused
    return _damped(z, _knee(scaling, scale), scaling.damping.past_knee)


cdef inline double _measured(double value, double per_unit) noexcept nogil:
    return signed_log1p(value * per_unit) if per_unit else value


cdef inline double _knee(Scaling scaling, const Scale* scale) noexcept nogil:
    if scale == &scaling.common:
        return scaling.damping.common_knee
    return FAR_KNEE if scale.is_trusted else scaling.damping.own_knee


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
    cdef double* absent = scaling.absent.doubles(2 * scaling.n_centred) + scaling.n_centred
    for j in range(scaling.n_centred):
        absent[j] = NAN if scales[j].is_required else 0
        scaling.has_indicators |= scales[j].indicator > 0
    # Version 1 summed a record as a sparse row, and its scores must keep their bits.
    while damping.past_knee < INFINITY and scaling.n_in_place < scaling.n_centred:
        if scaling.index.feature(scaling.n_in_place) != scaling.n_in_place:
            break
        scaling.n_in_place += 1
    scaling.centred_columns = _columns(scaling, scaling.centred_values, scaling.n_centred, True)
    scaling.columns.count = -1
    if scaling.index.stop <= 64 + 16 * count:
        scaling.columns = _columns(scaling, scaling.column_values, scaling.index.stop, False)
    return scaling


cdef Columns _columns(Scaling scaling, Buffer room, Py_ssize_t count, bint by_position) except *:
    cdef double* values = room.doubles(3 * count)
    cdef Columns columns = Columns(
        values, values + count, NULL, count, scaling.damping.own_knee, scaling.common.factor,
        scaling.damping.common_knee,
    )
    cdef const Scale* scale
    cdef Py_ssize_t j
    for j in range(count):
        scale = scaling.scale_at(j) if by_position else scaling.scale_of(j)
        values[j], values[count + j] = scale.shift, scale.factor
        values[2 * count + j] = scale.per_unit
        columns.knee = min(columns.knee, _knee(scaling, scale))
        if scale.per_unit:
            columns.per_units = values + 2 * count
    return columns


cdef Scaling _restored_scaling(dict state, Py_ssize_t width):
    features = _read_features(state, "scaled_features", width)
    scales = read_array(state, "scales", np.float64, (len(features), SCALE_DOUBLES), 1e150)
    require((scales[:, 1] >= 1e-150).all() and (scales[:, 2] >= 0).all(), "scales")
    _check_indicators(scales[:, SCALE_DOUBLES - 1], width, "scales")
    return _scaling(
        features, copy_to_buffer(scales), read_number(state, "common_factor", 1e-150, 1e150),
        DAMPED if read_value(state, "damped", bool) else UNDAMPED,
    )


cdef int _check_indicators(numbers, Py_ssize_t width, str key) except -1:
    used = numbers[numbers != 0]
    in_range = ((used >= 1) & (used <= width) & (used % 1 == 0)).all()
    return require(in_range and len(set(used.tolist())) == len(used), key)


cdef list _read_features(dict state, str key, Py_ssize_t width):
    features = read_indices(state, key, (None,), 0, width).tolist()
    require(len(set(features)) == len(features), key)
    return features


include "scaled_batch.pxi"
include "rescaling.pxi"
include "field.pxi"
include "standardizer.pxi"
include "pooling.pxi"
