# Changes to one unit's weights, at a row's features.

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
    cdef Py_ssize_t j, cell
    cdef int64_t n_changed = 0
    for j in range(row.size):
        cell = (j if indices == NULL else indices[j]) * stride
        before = column[cell]
        # An inactive weight is scaled by 1, since a branch would be unpredictable.
        after = x[j] * factor + (1 - x[j])
        after = before / after if divide else before * after
        after = after if after > floor else floor
        column[cell] = after
        n_changed += after != before
    return n_changed > 0


cdef bint scale_active(
    double* column, Py_ssize_t stride, const Row* row, double factor, bint divide, double floor
) noexcept nogil:
    """Scale the weights at which a row of zeros and ones is 1. Returns whether any changed."""
    if row.indices == NULL and stride == 1:
        return _scale_active(column, 1, NULL, row, factor, divide, floor)
    return _scale_active(column, stride, row.indices, row, factor, divide, floor)


cdef inline double _rebalance(
    const double* exponents, double* weights, double* lags, Py_ssize_t stride, const int* indices,
    Py_ssize_t size, double age, double* scratch,
) noexcept nogil:
    cdef vec z, power, peak = vec_splat(0)
    cdef Py_ssize_t j, cell
    cdef const double* gathered = exponents
    if indices != NULL or stride != 1:
        gathered = scratch
        vec_store(scratch + size // LANES * LANES, peak)
        for j in range(size):
            scratch[j] = exponents[(j if indices == NULL else indices[j]) * stride]
    j = 0
    while j < size:
        z = vec_load(gathered + j)
        peak = vec_max(peak, vec_abs(z))
        power = vec_exp2(vec_abs(z))
        vec_store(scratch + j, vec_with_sign(vec_sub(power, vec_div(vec_splat(1), power)), z))
        j += LANES
    for j in range(size):
        cell = (j if indices == NULL else indices[j]) * stride
        if lags != NULL:
            lags[cell] += age * (scratch[j] - weights[cell])
        weights[cell] = scratch[j]
    return vec_sum(peak)


cdef double rebalance(
    const double* exponents, double* weights, double* lags, Py_ssize_t stride, const Row* row,
    double age, double* scratch,
) noexcept nogil:
    """Set a row's weights to 2 ** z - 2 ** -z, an odd function to the last bit.

    Returns a bound on those |z|.
    """
    if row.indices == NULL and stride == 1:
        return _rebalance(exponents, weights, lags, 1, NULL, row.size, age, scratch)
    return _rebalance(exponents, weights, lags, stride, row.indices, row.size, age, scratch)
