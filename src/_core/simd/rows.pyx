"""Loops along one row of float64 values. Built once for each instruction set."""

from cpython.pycapsule cimport PyCapsule_New
from libc.math cimport M_LOG2E
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t

from winnowkit._core.input.row cimport RawRow, Row
from winnowkit._core.machine cimport choose, prefetch
from winnowkit._core.simd.loops cimport (
    Dots, Element, IndexSurvey, RowLoops, Span, Strided, Tally, Update, Weights,
)

include "vector.pxi"

cdef enum:
    CHAINS = 4  # independent sums, to hide the latency of an addition
    REPLAY_CHUNK = 512
    AHEAD = 2048  # bytes to prefetch at, in rows that follow each other

ctypedef fused element:
    double
    float
    int64_t
    int32_t
    uint8_t

ctypedef fused value:
    double
    float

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


cdef struct Wanted:
    # The flags are constant wherever they are used, so the compiler removes the branches on them.
    bint averaged, everything, binarized
    double level
    Py_ssize_t ahead  # bytes to prefetch at


cdef struct VectorDots:
    vec served, latest, squared_norm


cdef inline vec _vec_binarized(vec x, double level) noexcept nogil:
    """1 above the level and 0 elsewhere, but NaN for a value that is not finite."""
    return vec_fma(x, vec_splat(0), vec_where_above(x, vec_splat(level), vec_splat(1)))


cdef inline double _binarized(double x, double level) noexcept nogil:
    return x * 0 + choose(x > level, 1, 0)


cdef inline void _add_vector(
    VectorDots* sums, const Weights* weights, const value* row, Py_ssize_t j, Wanted wanted
) noexcept nogil:
    cdef vec x
    if value is float:
        x = vec_load_floats(row + j)
    else:
        x = vec_load(<const real*>row + j)
    if wanted.binarized:
        x = _vec_binarized(x, wanted.level)
    sums.served = vec_fma(_weights(weights, j, wanted.averaged), x, sums.served)
    if wanted.everything:
        sums.latest = vec_fma(_weights(weights, j, False), x, sums.latest)
        sums.squared_norm = vec_fma(x, x, sums.squared_norm)


cdef inline void _add_value(
    Dots* sums, const Weights* weights, double x, Py_ssize_t j, Wanted wanted
) noexcept nogil:
    if wanted.binarized:
        x = _binarized(x, wanted.level)
    sums.served += _weight(weights, j, wanted.averaged) * x
    if wanted.everything:
        sums.latest += _weight(weights, j, False) * x
        sums.squared_norm += x * x


cdef inline double _total(vec a, vec b, vec c, vec d) noexcept nogil:
    return vec_sum(vec_add(vec_add(a, b), vec_add(c, d)))


cdef inline Dots _dense_dots(
    const Weights* weights, const value* x, Py_ssize_t size, Wanted wanted
) noexcept nogil:
    cdef VectorDots s[CHAINS]
    cdef Dots rest = Dots(0, 0, 0)
    cdef Py_ssize_t c, j = 0
    for c in range(CHAINS):
        s[c].served = s[c].latest = s[c].squared_norm = vec_splat(0)
    while j + CHAINS * LANES <= size:
        for c in range(CHAINS):
            if c * LANES * sizeof(value) % 64 == 0:
                prefetch(<const char*>(x + j) + wanted.ahead)
            _add_vector(&s[c], weights, x, j, wanted)
            j += LANES
    for c in range(CHAINS - 1):
        if j + LANES <= size:
            _add_vector(&s[c], weights, x, j, wanted)
            j += LANES
    for c in range(LANES - 1):
        if j + c >= size:
            break
        _add_value(&rest, weights, x[j + c], j + c, wanted)
    rest.served += _total(s[0].served, s[1].served, s[2].served, s[3].served)
    if wanted.everything:
        rest.latest += _total(s[0].latest, s[1].latest, s[2].latest, s[3].latest)
        rest.squared_norm += _total(
            s[0].squared_norm, s[1].squared_norm, s[2].squared_norm, s[3].squared_norm
        )
    return rest


cdef inline Dots _sparse_dots(
    const Weights* weights, const value* x, const int* indices, Py_ssize_t size, Wanted wanted
) noexcept nogil:
    cdef Dots even = Dots(0, 0, 0), odd = even
    cdef Py_ssize_t j = 0
    while j + 2 <= size:
        prefetch(<const char*>(x + j) + wanted.ahead)
        _add_value(&even, weights, x[j], indices[j], wanted)
        _add_value(&odd, weights, x[j + 1], indices[j + 1], wanted)
        j += 2
    if j < size:
        _add_value(&even, weights, x[j], indices[j], wanted)
    return Dots(
        even.served + odd.served, even.latest + odd.latest, even.squared_norm + odd.squared_norm
    )


cdef inline Dots _row_dots(const Weights* weights, const RawRow* row, Wanted wanted) noexcept nogil:
    if row.indices == NULL:
        if row.single:
            return _dense_dots(weights, <const float*>row.values, row.size, wanted)
        return _dense_dots(weights, <const double*>row.values, row.size, wanted)
    if row.single:
        return _sparse_dots(weights, <const float*>row.values, row.indices, row.size, wanted)
    return _sparse_dots(weights, <const double*>row.values, row.indices, row.size, wanted)


cdef void dots(
    const Weights* weights, const RawRow* rows, Py_ssize_t n_rows, double* out
) noexcept nogil:
    cdef Py_ssize_t i
    if weights.lag == NULL:
        for i in range(n_rows):
            out[i] = _row_dots(weights, rows + i, Wanted(False, False, False, 0, AHEAD)).served
    else:
        for i in range(n_rows):
            out[i] = _row_dots(weights, rows + i, Wanted(True, False, False, 0, AHEAD)).served


cdef void active_dots(
    const Weights* weights, const RawRow* rows, Py_ssize_t n_rows, double level, double* out
) noexcept nogil:
    """`dots` of the binarized rows."""
    cdef Wanted wanted = Wanted(False, False, True, level, AHEAD if n_rows > 1 else 0)
    cdef Py_ssize_t i
    for i in range(n_rows):
        out[i] = _row_dots(weights, rows + i, wanted).served


cdef void measure(
    const Weights* weights, const RawRow* row, bint in_order, Dots* out
) noexcept nogil:
    """All that a learner asks of a row, in one reading of it."""
    if weights.lag == NULL:
        out[0] = _row_dots(weights, row, Wanted(False, True, False, 0, AHEAD * in_order))
    else:
        out[0] = _row_dots(weights, row, Wanted(True, True, False, 0, AHEAD * in_order))


cdef double squared_norm(const double* values, Py_ssize_t size) noexcept nogil:
    cdef Weights same = Weights(values, NULL, 0)
    return _dense_dots(&same, values, size, Wanted(False, False, False, 0, 0)).served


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


cdef void binarize(const Row* row, double level, double* out) noexcept nogil:
    cdef const double* x = row.values
    cdef Py_ssize_t j = 0, size = row.size
    while j + LANES <= size:
        vec_store(out + j, _vec_binarized(vec_load(x + j), level))
        j += LANES
    for j in range(j, size):
        out[j] = _binarized(x[j], level)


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


cdef Py_ssize_t used_columns(
    const Row* first, Py_ssize_t n_rows, double* scratch, int* columns
) noexcept nogil:
    """List the columns of a C-ordered matrix that are not all zero, and return their number."""
    cdef Py_ssize_t i, j = 0, count = 0, size = first.size
    cdef vec total
    while j + LANES <= size:
        total = vec_splat(0)
        for i in range(n_rows):
            total = vec_add(total, vec_abs(vec_load(first.values + i * size + j)))
        count += vec_pack_nonzero(total, j, scratch, columns + count)
        j += LANES
    for j in range(j, size):
        columns[count] = j
        count += 1
    return count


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


cdef Tally replay(
    const Update* updates, Py_ssize_t count, const double* kernel_values, double constant,
    bint votes, Span span, Tally tally,
) noexcept nogil:
    """Run through a perceptron's hypotheses, adding each score or sign for as long as it lasted."""
    cdef real scores[REPLAY_CHUNK + 2 * LANES]
    cdef real times[REPLAY_CHUNK + 2 * LANES]
    cdef double score = tally.latest
    cdef vec ballot, total = vec_splat(0)
    cdef Py_ssize_t k, size
    times[0] = span.start
    while True:
        size, scores[0] = min(count, REPLAY_CHUNK), score
        for k in range(size):
            score += updates[k].step * (kernel_values[updates[k].slot] + constant)
            scores[k + 1], times[k + 1] = score, updates[k].time
        updates, count = updates + size, count - size
        vec_store(scores + size + 1, vec_splat(0))
        vec_store(times + size + 1, vec_splat(times[size] if count else span.stop))
        k = 0
        while k <= size:
            ballot = vec_load(scores + k)
            ballot = vec_with_sign(vec_splat(1), ballot) if votes else ballot
            total = vec_fma(ballot, vec_sub(vec_load(times + k + 1), vec_load(times + k)), total)
            k += LANES
        if count == 0:
            # A sign would hide a score that has overflowed.
            return Tally(score, tally.total + vec_sum(total) + 0 * score)
        times[0] = times[size]


cdef inline double _widened(element cell, bint truth) noexcept nogil:
    return <int32_t>(cell != 0) if truth else <double>cell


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
            prefetch(data + j * column_step + 2 * n_rows)
            prefetch(data + j * column_step + 2 * n_rows + n_rows // 2)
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
    dots, active_dots, measure, squared_norm, all_finite, add_scaled, scale_active, rebalance,
    binarize, drop_zeros, used_columns, polynomial, sigmoid, replay, widen, survey,
)
table = PyCapsule_New(&loops, NULL, NULL)
