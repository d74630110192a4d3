"""Carries what a model has learned from one scaling over to another."""

cdef double ABRUPT = 3  # a factor, or a shift in deviations
cdef double NEW_UNITS = 6  # a factor
cdef double ROUGH_ERROR = 4  # times, by which the spread of a few values may be out


@cython.final
cdef class Rescaling:
    """For each feature, old z = slope * new z + offset.

    That is exact unless a value is damped or a logarithm is taken, and otherwise holds at typical
    values. It `is_abrupt` if a field is new, or is nothing like what the model learned from.

    What was learned of raw values says nothing about values far beyond them. So for a clock, and
    `in_stream` for a field that seems to have new units, z keeps its meaning instead. So it does
    while a rough scale is being corrected.
    """

    def __init__(self, Scaling old not None, Scaling new not None, *, bint in_stream=False):
        cdef const Scale* before = &old.common
        cdef const Scale* after = &new.common
        cdef double high, slope, offset
        self.old, self.new, self.changed, self.common_slope = old, new, FeatureIndex(), 1
        if in_stream and before.factor != 1 and _has_new_units(before, after):
            self.is_abrupt = self.has_new_units = True
        elif before.factor != after.factor:
            self.common_slope = _scaled(old, before, 1 / after.factor)
        slopes, offsets = [], []
        for feature in dict.fromkeys(old.index.as_array().tolist() + new.index.as_array().tolist()):
            before, after = old.scale_of(feature), new.scale_of(feature)
            high, slope, offset = old.scaled(feature, new.unscaled(feature, 1)), 1, 0
            if _is_same(before, after) or (before.is_clock and after.is_clock):
                pass
            elif after.is_clock:  # the present goes into the intercept, and the slope is dropped
                slope, offset = 0, old.scaled(feature, new.unscaled(feature, 0))
            elif in_stream and before != &old.common and _has_new_units(before, after):
                self.is_abrupt = self.has_new_units = True
            elif (
                in_stream and before.is_rough and _is_same_kind(before, after)
                and _is_centred_alike(before, after)
            ):
                pass
            elif after.shift:
                offset = (high + old.scaled(feature, new.unscaled(feature, -1))) / 2
                slope = high - offset
                if in_stream and before == &old.common and slope > ABRUPT:
                    slope = 0  # its few raw values were damped, and taught only noise
                self.is_abrupt |= not (before.shift and 1 / ABRUPT < slope < ABRUPT > fabs(offset))
            else:
                offset = old.scaled(feature, 0)
                slope = high - offset
            if slope != 1 or offset or self.common_slope != 1:
                self.changed.add(feature)
                slopes.append(slope)
                offsets.append(offset)
        self.features = self.changed.as_array()
        self.slopes, self.offsets = np.array(slopes), np.array(offsets)
        self.is_kept = copy_to_buffer((self.slopes == 1) & (self.offsets == 0))

    cdef int adjust(self, weights, bint has_intercept) except -1:
        """Change linear weights in place: the intercepts, and then a row for each feature."""
        before = weights[1 + self.features]
        if self.common_slope != 1:
            weights[1:] *= self.common_slope
        if self.changed.count:
            weights[1 + self.features] = before * self.slopes[:, None]
            if has_intercept:
                weights[0] += np.add.reduce(before * self.offsets[:, None])
        return 0

    cdef int convert(self, Row* row, RowStorage storage) except -1 nogil:
        """Give a stored vector the values that the new scaling would have given it."""
        cdef Py_ssize_t j, feature, position, place, count = self.changed.count
        cdef double* values = storage.scaled_values.doubles(count + row.size)
        cdef int* indices = storage.scaled_indices.ints(count + row.size)
        for position in range(count):
            indices[position] = feature = self.changed.feature(position)
            values[position] = _converted(self, feature, position, 0)
        for j in range(row.size):
            if row.values[j] != 0:
                feature = feature_at(row, j)
                position = self.changed.find(feature)
                place = count if position < 0 else position
                count += position < 0
                values[place] = _converted(self, feature, position, row.values[j])
                indices[place] = feature
        row[0] = Row(values, indices, count, False)
        return 0


cdef inline bint _is_same(const Scale* first, const Scale* second) noexcept nogil:
    return (
        first.shift == second.shift and first.factor == second.factor
        and first.per_unit == second.per_unit
    )


cdef inline bint _is_same_kind(const Scale* before, const Scale* after) noexcept nogil:
    return before.per_unit == after.per_unit and before.is_clock == after.is_clock


cdef inline bint _is_centred_alike(const Scale* before, const Scale* after) noexcept nogil:
    return (before.shift == 0) == (after.shift == 0)


cdef inline bint _has_new_units(const Scale* before, const Scale* after) noexcept nogil:
    """Whether its spread has changed many times over, and its mean in step with that.

    A rough scale may be a few times out, or have a mean of 0 by chance. So allow for both.
    """
    cdef double change = max(before.factor / after.factor, after.factor / before.factor)
    cdef double slack = min(change / NEW_UNITS, ROUGH_ERROR)
    cdef double mean_before = before.shift * before.factor, mean_after = after.shift * after.factor
    return (
        _is_same_kind(before, after) and change >= NEW_UNITS
        and (_is_centred_alike(before, after) or (after.is_rough and slack == ROUGH_ERROR))
        and fabs(mean_after - mean_before) < slack * (1.5 + fabs(mean_before))
    )


cdef inline double _converted(
    Rescaling rescaling, Py_ssize_t feature, Py_ssize_t position, double z
) noexcept nogil:
    cdef const char* is_kept = <char*>rescaling.is_kept.data
    if rescaling.common_slope == 1 if position < 0 else is_kept[position] != 0:
        return z
    if z == 0:  # a missing value, if the field was centred or had not arrived yet
        z = 0 if rescaling.old.scale_of(feature).shift else rescaling.new.scaled(feature, 0)
        return z if fabs(z) <= NEAR_KNEE else 0
    if fabs(z) >= NEAR_KNEE + rescaling.old.damping.past_knee:  # its value is lost
        return 0 if rescaling.is_abrupt or rescaling.new.scale_of(feature).is_clock else z
    return rescaling.new.scaled(feature, rescaling.old.unscaled(feature, z))
