"""Loops along one row of float64 values. Built once for each instruction set."""

from cpython.pycapsule cimport PyCapsule_New
from libc.math cimport M_LOG2E
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t

from winnowkit._core.input.row cimport Row
from winnowkit._core.simd.loops cimport Element, IndexSurvey, RowLoops, Strided, Weights

include "vector.pxi"

cdef enum:
    CHAINS = 4  # independent sums, to hide the latency of an addition

ctypedef fused element:
    double
    float
    int64_t
    int32_t
    uint8_t

ctypedef fused index:
    uint32_t
    uint64_t


cdef inline double _weight(const Weights* weights, Py_ssize_t j, bint averaged) noexcept nogil:
    cdef double latest = (<const double*>weights.latest)[j]
    return latest - (<const double*>weights.lag)[j] * weights.lag_scale if averaged else latest


cdef inline vec _weights(const Weights* weights, Py_ssize_t j, bint averaged) noexcept nogil:
    cdef vec latest = vec_load(<const real*>weights.latest + j)
    if not averaged:
        return latest
    return vec_averaged(
        latest, vec_load(<const real*>weights.lag + j), vec_splat(weights.lag_scale)
    )


cdef inline double _dense_dot(
    const Weights* weights, const double* x, Py_ssize_t size, bint averaged
) noexcept nogil:
    cdef vec sums[CHAINS]
    cdef double rest = 0
    cdef Py_ssize_t c, j = 0
    for c in range(CHAINS):
        sums[c] = vec_splat(0)
    while j + CHAINS * LANES <= size:
        for c in range(CHAINS):
            sums[c] = vec_fma(_weights(weights, j, averaged), vec_load(x + j), sums[c])
            j += LANES
    for c in range(CHAINS - 1):
        if j + LANES <= size:
            sums[c] = vec_fma(_weights(weights, j, averaged), vec_load(x + j), sums[c])
            j += LANES
    for c in range(LANES - 1):
        if j + c < size:
            rest += _weight(weights, j + c, averaged) * x[j + c]
    return vec_sum(vec_add(vec_add(sums[0], sums[1]), vec_add(sums[2], sums[3]))) + rest


cdef inline double _sparse_dot(
    const Weights* weights, const Row* row, bint averaged
) noexcept nogil:
    cdef double even = 0, odd = 0
    cdef Py_ssize_t j = 0
    while j + 2 <= row.size:
        even += _weight(weights, row.indices[j], averaged) * row.values[j]
        odd += _weight(weights, row.indices[j + 1], averaged) * row.values[j + 1]
        j += 2
    if j < row.size:
        even += _weight(weights, row.indices[j], averaged) * row.values[j]
    return even + odd


cdef double dot(const Weights* weights, const Row* row) noexcept nogil:
    if row.indices == NULL:
        if weights.lag == NULL:
            return _dense_dot(weights, row.values, row.size, False)
        return _dense_dot(weights, row.values, row.size, True)
    if weights.lag == NULL:
        return _sparse_dot(weights, row, False)
    return _sparse_dot(weights, row, True)


cdef double squared_norm(const double* values, Py_ssize_t size) noexcept nogil:
    cdef Weights same = Weights(values, NULL, 0)
    return _dense_dot(&same, values, size, False)


cdef bint all_finite(const double* values, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t j
    cdef int64_t n_bad = 0
    for j in range(size):
        n_bad += values[j] * 0 != 0
    return n_bad == 0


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


cdef void binarize(const Row* row, double level, double* out) noexcept nogil:
    """1 above the level and 0 elsewhere, but NaN for a value that is not finite."""
    cdef const double* x = row.values
    cdef Py_ssize_t j = 0, size = row.size
    cdef vec value, active
    while j + LANES <= size:
        value = vec_load(x + j)
        active = vec_where_above(value, vec_splat(level), vec_splat(1))
        vec_store(out + j, vec_fma(value, vec_splat(0), active))
        j += LANES
    for j in range(j, size):
        out[j] = x[j] * 0 + (x[j] > level)


cdef Py_ssize_t drop_zeros(const Row* row, double* values, int* indices) noexcept nogil:
    """Write a dense row in sparse form, and return its size."""
    cdef const double* x = row.values
    cdef Py_ssize_t j = 0, count = 0, size = row.size
    while j + LANES <= size:
        count += vec_pack_nonzero(vec_load(x + j), j, values + count, indices + count)
        j += LANES
    for j in range(j, size):
        values[count] = x[j]
        indices[count] = j
        count += x[j] != 0
    return count


cdef void balance(const double* exponents, Py_ssize_t size, double* out) noexcept nogil:
    """2 ** z - 2 ** -z, an odd function to the last bit."""
    cdef vec z, power
    cdef Py_ssize_t j = 0
    while j < size:
        z = vec_load(exponents + j)
        power = vec_exp2(vec_abs(z))
        vec_store(out + j, vec_with_sign(vec_sub(power, vec_div(vec_splat(1), power)), z))
        j += LANES


cdef void polynomial(
    double* dots, Py_ssize_t size, double gamma, double coef0, int degree
) noexcept nogil:
    """(gamma * dot + coef0) ** degree, in place."""
    cdef vec base, power
    cdef Py_ssize_t j = 0
    cdef int remaining
    while j < size:
        base = vec_fma(vec_load(dots + j), vec_splat(gamma), vec_splat(coef0))
        power = base if degree & 1 else vec_splat(1)
        remaining = degree >> 1
        while remaining:
            base = vec_mul(base, base)
            if remaining & 1:
                power = vec_mul(power, base)
            remaining >>= 1
        vec_store(dots + j, power)
        j += LANES


cdef void sigmoid(double* dots, Py_ssize_t size, double gamma, double coef0) noexcept nogil:
    """tanh(gamma * dot + coef0), in place."""
    cdef vec x, fading, one = vec_splat(1)
    cdef Py_ssize_t j = 0
    while j < size:
        x = vec_fma(vec_load(dots + j), vec_splat(gamma), vec_splat(coef0))
        fading = vec_exp2(vec_mul(vec_abs(x), vec_splat(-2 * M_LOG2E)))
        vec_store(dots + j, vec_with_sign(vec_div(vec_sub(one, fading), vec_add(one, fading)), x))
        j += LANES


cdef inline double _widened(element value, bint truth) noexcept nogil:
    return <int32_t>(value != 0) if truth else <double>value


cdef inline void _widen(
    const element* data, const Strided* source, double* out, bint truth
) noexcept nogil:
    cdef Py_ssize_t i, j, n_rows = source.n_rows, n_columns = source.n_columns
    cdef Py_ssize_t row_step = source.row_stride // <Py_ssize_t>sizeof(element)
    cdef Py_ssize_t column_step = source.column_stride // <Py_ssize_t>sizeof(element)
    if column_step == 1 and (n_rows == 1 or row_step == n_columns):
        for j in range(n_rows * n_columns):
            out[j] = _widened(data[j], truth)
    elif row_step == 1 and n_rows > 1:
        for j in range(n_columns):
            for i in range(n_rows):
                out[i * n_columns + j] = _widened(data[j * column_step + i], truth)
    else:
        for i in range(n_rows):
            for j in range(n_columns):
                out[i * n_columns + j] = _widened(data[i * row_step + j * column_step], truth)


cdef void widen(const Strided* source, double* out) noexcept nogil:
    """Copy a matrix to C-ordered float64."""
    if source.element == Element.FLOAT32:
        _widen(<const float*>source.data, source, out, False)
    elif source.element == Element.FLOAT64:
        _widen(<const double*>source.data, source, out, False)
    elif source.element == Element.INT64:
        _widen(<const int64_t*>source.data, source, out, False)
    elif source.element == Element.INT32:
        _widen(<const int32_t*>source.data, source, out, False)
    elif source.element == Element.UINT8:
        _widen(<const uint8_t*>source.data, source, out, False)
    else:
        _widen(<const uint8_t*>source.data, source, out, True)


cdef inline IndexSurvey _survey(
    const index* indices, Py_ssize_t size, Py_ssize_t width
) noexcept nogil:
    # Read as unsigned, a negative index is a huge one.
    cdef index largest = indices[0]
    cdef index n_descents = 0
    cdef Py_ssize_t j
    for j in range(1, size):
        largest = max(largest, indices[j])
        n_descents += indices[j] <= indices[j - 1]
    return IndexSurvey(largest < <uint64_t>width, n_descents)


cdef IndexSurvey survey(
    const void* indices, bint wide, Py_ssize_t size, Py_ssize_t width
) noexcept nogil:
    if size == 0:
        return IndexSurvey(True, 0)
    if wide:
        return _survey(<const uint64_t*>indices, size, width)
    return _survey(<const uint32_t*>indices, size, width)


cdef RowLoops loops = RowLoops(
    dot, squared_norm, all_finite, add_scaled, binarize, drop_zeros, balance, polynomial, sigmoid,
    widen, survey,
)
table = PyCapsule_New(&loops, NULL, NULL)
