"""Only a regressor's targets can tell whether an extreme value is a glitch or a large order.

So each such value votes on its field, by whether the prediction is nearer with the damping or
without. A field that is trusted is damped only past the far knee.
"""

cdef double NEAR_KNEE = 4, FAR_KNEE = 1024
cdef double PAST_KNEE = 6  # up to the cap
cdef double ENOUGH_TRUST = 3, MOST_TRUST = 16, LEAST_TRUST = -4  # votes


cdef inline double _damped(double z, double knee, double past_knee) noexcept nogil:
    return z if fabs(z) <= knee else copysign(knee + min(log(fabs(z) - (knee - 1)), past_knee), z)


cdef inline double _undamped(double z, double knee) noexcept nogil:
    return copysign(exp(fabs(z) - knee) + (knee - 1), z) if fabs(z) > knee else z


cdef inline double _lost_to_damping(const Scale* scale, double z) noexcept nogil:
    """What the near knee takes from a scaled value, or would if the field were not trusted."""
    if scale.is_trusted:
        return z - _damped(z, NEAR_KNEE, PAST_KNEE)
    return _undamped(z, NEAR_KNEE) - z


cdef double _score_lost(Scaling scaling, const Row* row, const double* weights) noexcept nogil:
    cdef Py_ssize_t j
    cdef double total = 0
    cdef const Scale* scale
    for j in range(row.size):
        if fabs(row.values[j]) > NEAR_KNEE:
            scale = scaling.scale_of(feature_at(row, j))
            if scale != &scaling.common and not scale.is_trusted:
                total += weights[feature_at(row, j)] * _lost_to_damping(scale, row.values[j])
    return total


cdef void _vote(
    Standardizer standardizer, const Row* row, const double* weights, double error, double unit
) noexcept nogil:
    cdef Py_ssize_t j, feature, position
    cdef double lost, near, gain
    cdef const Scale* scale
    for j in range(row.size):
        if not fabs(row.values[j]) > NEAR_KNEE:
            continue
        feature = feature_at(row, j)
        scale, position = standardizer.scaling.scale_of(feature), standardizer.index.find(feature)
        if scale != &standardizer.scaling.common and position >= 0:
            lost = weights[feature] * _lost_to_damping(scale, row.values[j])
            near = error + lost if scale.is_trusted else error
            gain = (fabs(near) - fabs(near - lost)) / unit
            _add_trust(standardizer.field_at(position), min(max(gain, -1.0), 1.0))


cdef inline void _add_trust(Field* field, double votes) noexcept nogil:
    field.trust = min(max(field.trust + votes, LEAST_TRUST), MOST_TRUST)


cdef inline bint _is_trusted(const Field* field) noexcept nogil:
    return field.trust > ENOUGH_TRUST
