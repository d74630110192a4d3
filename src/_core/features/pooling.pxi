"""One scaling for models that are merged."""


cdef tuple _merged(list states, list placements, list shares):
    width = placements[0].width
    placed = [
        state | Standardizer.renumbered(state, placement.features) | {"frozen": False}
        for state, placement in zip(states, placements)
    ]
    cdef Standardizer pooled = _pooled([_restored(state, width) for state in placed], shares)
    merged, rescalings = pooled.state(states[0]["frozen"]), []
    for state, placement in zip(states, placements):
        numbers, own_width = np.full(width, -1), len(placement.features)
        numbers[placement.features] = np.arange(own_width)
        new = _restored_scaling(merged | Standardizer.renumbered(merged, numbers), own_width)
        rescalings.append(Rescaling(_restored(state, own_width).served, new))
    return merged, rescalings


cdef Standardizer _restored(dict state, Py_ssize_t width):
    cdef Standardizer standardizer = Standardizer(True)
    standardizer.restore(state, width)
    return standardizer


cdef Standardizer _pooled(list parts, list shares):
    """The first part's scaling stays if it suits them all, so equal scalings merge exactly."""
    cdef Standardizer part, first = parts[0], pooled = Standardizer(True)
    cdef Field* field
    cdef Py_ssize_t position, found
    pooled.scaling, pooled.served = first.scaling, first.served
    if all([_equal_states(part.served.state(), first.served.state()) for part in parts]):
        return first
    pooled.n_rows = sum([part.n_rows for part in parts])
    for part, share in zip(parts, shares):
        pooled.is_wide |= part.is_wide
        if part.common.age:
            pool(&pooled.common, part.common.age, part.common.mean, part.common.variance)
        for position in range(part.index.count):
            found = pooled.index.find(part.index.feature(position))
            if found >= 0:
                field = pooled.field_at(found)
            else:
                field = pooled._track(part.index.feature(position))
                field.is_required = True
            _pool_fields(field, part.field_at(position))
            field.trust += part.field_at(position).trust * share / max(shares)
    for position in range(pooled.index.count):
        _add_trust(pooled.field_at(position), 0)  # bounded only now, so that order does not matter
    pooled.common = winsorized(pooled.common.age, pooled.common.mean, pooled.common.variance)
    pooled.n_seen = sum([part.n_seen for part in parts])
    pooled.next_checkpoint = pooled.n_seen + SHORT_WAIT
    pooled.rescale()
    return pooled


cdef bint _equal_states(dict first, dict second) except -1:
    return all([np.array_equal(first[key], second[key]) for key in first])


cdef void _pool_fields(Field* field, const Field* other) noexcept nogil:
    """Logarithms in different units differ by little more than a constant."""
    cdef Winsorized values = other.values
    field.first_row -= other.checked_row - other.first_row
    field.n_known += other.n_known
    field.n_nonzero += other.n_nonzero
    field.n_absent += other.n_absent
    field.indicator = field.indicator or other.indicator
    field.is_required = min(field.is_required, other.is_required)
    if values.age and field.values.age == 0:
        field.per_unit, field.values = other.per_unit, values
    elif values.age and (field.per_unit != 0) == (other.per_unit != 0):
        values.mean += log(field.per_unit / other.per_unit) if field.per_unit else 0
        pool(&field.values, values.age, values.mean, values.variance)
    field.values = winsorized(field.values.age, field.values.mean, field.values.variance)
