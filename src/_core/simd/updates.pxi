# Changes to the weights, at a row's features.

cdef void add_scaled(
    double* column, Py_ssize_t stride, const Row* row, double scale
) noexcept nogil:
    cdef const double* x = row.values
    cdef Py_ssize_t j, size = row.size
    if row.indices != NULL:
        for j in range(size):
            column[row.indices[j] * stride] += scale * x[j]
    elif stride == 1:
        for j in range(size):
            column[j] += scale * x[j]
    else:
        for j in range(size):
            column[j * stride] += scale * x[j]


cdef inline bint _scale_active(
    double* column, Py_ssize_t stride, const int* indices, const Row* row, double factor,
    bint divide, double floor,
) noexcept nogil:
    cdef const double* x = row.values
    cdef double before, after
    cdef Py_ssize_t j, offset
    cdef int64_t n_changed = 0
    for j in range(row.size):
        offset = (j if indices == NULL else indices[j]) * stride
        before = column[offset]
        # An inactive weight is scaled by 1, since a branch would be unpredictable.
        after = x[j] * factor + (1 - x[j])
        after = before / after if divide else before * after
        after = after if after > floor else floor
        column[offset] = after
        n_changed += after != before
    return n_changed > 0


cdef bint scale_active(
    double* column, Py_ssize_t stride, const Row* row, double factor, bint divide, double floor
) noexcept nogil:
    """Scale the weights at which a row of zeros and ones is 1. Returns whether any changed."""
    if row.indices == NULL and stride == 1:
        return _scale_active(column, 1, NULL, row, factor, divide, floor)
    return _scale_active(column, stride, row.indices, row, factor, divide, floor)


cdef inline void _rebalance(
    Balance output, Py_ssize_t stride, const int* indices, const Row* row, double rate,
    double* scratch,
) noexcept nogil:
    cdef const double* x = row.values
    cdef Py_ssize_t j, offset, size = row.size
    cdef vec z
    vec_store(scratch + size // LANES * LANES, vec_splat(0))
    for j in range(size):
        offset = (j if indices == NULL else indices[j]) * stride
        output.exponents[offset] += rate * x[j]
        scratch[j] = output.exponents[offset]
    j = 0
    while j < size:
        # A vector load would have to wait for the store of an intercept's lone value.
        z = vec_splat(scratch[0]) if size == 1 else vec_load(scratch + j)
        vec_store(scratch + j, vec_balanced(z))
        j += LANES
    for j in range(size):
        offset = (j if indices == NULL else indices[j]) * stride
        if output.weighted_updates != NULL:
            output.weighted_updates[offset] += output.total_round_weight * (
                scratch[j] - output.weights[offset]
            )
        output.weights[offset] = scratch[j]


cdef void rebalance(
    const Balance* output, Py_ssize_t stride, const Row* row, double rate, double* scratch
) noexcept nogil:
    """z += rate * x, and w = 2 ** z - 2 ** -z"""
    if stride > 1:
        _rebalance(output[0], stride, row.indices, row, rate, scratch)
    elif row.indices == NULL:
        _rebalance(output[0], 1, NULL, row, rate, scratch)
    else:
        _rebalance(output[0], 1, row.indices, row, rate, scratch)


cdef double adapt(
    double* squares, const Row* row, double decay, double size, double prior, double* out
) noexcept nogil:
    """G = decay G + size x² where x is not zero. Writes x / sqrt(prior + G), and returns its dot
    product with x.
    """
    cdef const double* x = row.values
    cdef const int* indices = row.indices
    cdef Py_ssize_t j, count = row.size
    if indices == NULL:
        for j in range(count):
            squares[j] = squares[j] * (decay if x[j] != 0 else 1) + size * (x[j] * x[j])
            out[j] = x[j] / sqrt(prior + squares[j])
    else:
        for j in range(count):
            out[j] = squares[indices[j]] * (decay if x[j] != 0 else 1) + size * (x[j] * x[j])
            squares[indices[j]] = out[j]
        for j in range(count):
            out[j] = x[j] / sqrt(prior + out[j])
    cdef vec total = vec_splat(0)
    j = 0
    while j + LANES <= count:
        total = vec_fma(vec_load(x + j), vec_load(out + j), total)
        j += LANES
    cdef double rest = vec_sum(total)
    for j in range(j, count):
        rest += x[j] * out[j]
    return rest


cdef void add_outer(const Table* table, const Row* row, const double* steps) noexcept nogil:
    """w[j, k] += x[j] steps[k], for a whole stride of steps."""
    cdef Py_ssize_t j, k, offset, stride = table.stride
    cdef double* weights = table.weights
    cdef double* weighted_updates = table.weighted_updates
    cdef const double* x = row.values
    cdef const int* indices = row.indices
    cdef double step = steps[0], weighted = step * table.total_round_weight
    cdef vec change, value, total = vec_splat(table.total_round_weight)
    if stride == 1 and indices == NULL:
        for j in range(row.size):
            weights[j] += x[j] * step
            weighted_updates[j] += x[j] * weighted
    elif stride == 1:
        for j in range(row.size):
            weights[indices[j]] += x[j] * step
            weighted_updates[indices[j]] += x[j] * weighted
    else:
        for j in range(row.size):
            offset, value, k = (j if indices == NULL else indices[j]) * stride, vec_splat(x[j]), 0
            while k + LANES <= stride:
                change = vec_mul(value, vec_load(steps + k))
                vec_store(weights + offset + k, vec_add(vec_load(weights + offset + k), change))
                vec_store(
                    weighted_updates + offset + k,
                    vec_add(vec_load(weighted_updates + offset + k), vec_mul(change, total)),
                )
                k += LANES
            for k in range(k, stride):
                step = x[j] * steps[k]
                weights[offset + k] += step
                weighted_updates[offset + k] += step * table.total_round_weight
