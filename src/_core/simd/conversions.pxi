# Checks of a user's values, and conversions between forms of row.

ctypedef fused element:
    double
    float
    int64_t
    int32_t
    uint8_t

ctypedef fused index:
    uint32_t
    uint64_t


cdef bint all_finite(const double* values, Py_ssize_t size) noexcept nogil:
    """Test for NaN and infinity: zero times a value is zero only if the value is finite."""
    cdef Py_ssize_t j = 0
    cdef vec first = vec_splat(0), second = first
    while j + 2 * LANES <= size:
        first = vec_add(first, vec_mul(vec_load(values + j), vec_splat(0)))
        second = vec_add(second, vec_mul(vec_load(values + j + LANES), vec_splat(0)))
        j += 2 * LANES
    if j + LANES <= size:
        first = vec_add(first, vec_mul(vec_load(values + j), vec_splat(0)))
        j += LANES
    if j < size:
        second = vec_add(second, vec_mul(vec_load_first(values + j, size - j), vec_splat(0)))
    return vec_sum(vec_add(first, second)) == 0


cdef void binarize(const Row* row, double cutoff, double* out) noexcept nogil:
    cdef const double* x = row.values
    cdef Py_ssize_t j = 0, size = row.size
    while j + LANES <= size:
        vec_store(out + j, _vec_binarized(vec_load(x + j), cutoff))
        j += LANES
    for j in range(j, size):
        out[j] = _binarized(x[j], cutoff)


cdef bint standardize(const Row* row, const Columns* columns, double* out) noexcept nogil:
    """Shift and scale a dense row. Returns whether every result is a number below the knee."""
    cdef const double* x = row.values
    cdef Py_ssize_t j = 0, n_below = 0, size = row.size, count = min(columns.count, size)
    cdef vec z, below = vec_splat(0), one = vec_splat(1), knee = vec_splat(columns.knee)
    cdef const double* measured = x
    cdef const double* per_units = columns.per_units
    cdef double logarithm
    if per_units != NULL:
        for j in range(count):
            logarithm = signed_log1p(x[j] * per_units[j])
            out[j] = logarithm if per_units[j] != 0 else x[j]
        measured, j = out, 0
    while j < size:
        if j + LANES <= count:
            z = vec_sub(vec_load(measured + j), vec_load(columns.shifts + j))
            z = vec_mul(z, vec_load(columns.factors + j))
        elif count <= j <= size - LANES:
            z = vec_mul(vec_load(x + j), vec_splat(columns.other_factor))
            knee = vec_splat(columns.other_knee)
        else:
            out[j] = (
                (measured[j] - columns.shifts[j]) * columns.factors[j] if j < count
                else x[j] * columns.other_factor
            )
            n_below += fabs(out[j]) < (columns.knee if j < count else columns.other_knee)
            j += 1
            continue
        vec_store(out + j, z)
        below = vec_add(below, vec_where_above(knee, vec_abs(z), one))
        j += LANES
    return vec_sum(below) + n_below == size


cdef Py_ssize_t drop_zeros(const Row* row, double* values, int* indices) noexcept nogil:
    """Write a dense row in sparse form, and return its size."""
    cdef const double* x = row.values
    cdef Py_ssize_t j = 0, count = 0, size = row.size
    while j + LANES <= size:
        count += vec_pack_nonzero(vec_load(x + j), j, values + count, indices + count)
        j += LANES
    if j < size:
        count += vec_pack_nonzero(
            vec_load_first(x + j, size - j), j, values + count, indices + count
        )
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


cdef inline double _widened(element given, bint truth) noexcept nogil:
    return <int32_t>(given != 0) if truth else <double>given


cdef inline void _widen_run(
    const element* data, Py_ssize_t size, double* out, bint truth
) noexcept nogil:
    cdef Py_ssize_t j = 0
    if element is uint8_t:  # the compiler would leave up to 63 of them to scalar code
        while j + LANES <= size:
            vec_store(out + j, vec_min(vec_load_bytes(data + j), vec_splat(1 if truth else 255)))
            j += LANES
    for j in range(j, size):
        out[j] = _widened(data[j], truth)


cdef inline void _transpose_square(
    const element* columns, Py_ssize_t column_step, double* rows, Py_ssize_t row_step, bint truth
) noexcept nogil:
    cdef vec square[LANES]
    cdef vec zipped[LANES]
    cdef real lanes[LANES]
    cdef int i, j, span = 1
    for j in range(LANES):
        for i in range(LANES):
            lanes[i] = _widened(columns[j * column_step + i], truth)
        square[j] = vec_load(lanes)
    while span < LANES:
        for j in range(LANES // 2):
            zipped[2 * j] = vec_zip_low(square[j], square[j + LANES // 2])
            zipped[2 * j + 1] = vec_zip_high(square[j], square[j + LANES // 2])
        for j in range(LANES):
            square[j] = zipped[j]
        span *= 2
    for i in range(LANES):
        vec_store(rows + i * row_step, square[i])


cdef inline void _transpose(
    const element* data, Py_ssize_t column_step, Py_ssize_t n_rows, Py_ssize_t n_columns,
    double* out, bint truth,
) noexcept nogil:
    """Transpose in squares. The last in each direction overlaps the one before it."""
    cdef Py_ssize_t i, j, k, column, row
    for column in range((n_columns + LANES - 1) // LANES):
        j = min(column * LANES, n_columns - LANES)
        for row in range((n_rows + LANES - 1) // LANES):
            i = min(row * LANES, n_rows - LANES)
            for k in range(LANES):  # the rows that come next
                prefetch(data + (j + k) * column_step + i + n_rows + LANES - 1)
            _transpose_square(
                data + j * column_step + i, column_step, out + i * n_columns + j, n_columns, truth
            )


cdef inline void _widen(
    const element* data, const Strided* source, double* out, bint truth
) noexcept nogil:
    cdef Py_ssize_t i, j, n_rows = source.n_rows, n_columns = source.n_columns
    cdef Py_ssize_t row_step = source.row_stride // <Py_ssize_t>sizeof(element)
    cdef Py_ssize_t column_step = source.column_stride // <Py_ssize_t>sizeof(element)
    if column_step == 1:
        if row_step == n_columns:
            n_rows, n_columns = 1, n_rows * n_columns
        for i in range(n_rows):
            _widen_run(data + i * row_step, n_columns, out + i * n_columns, truth)
    elif row_step == 1 and n_rows >= LANES and n_columns >= LANES:
        _transpose(data, column_step, n_rows, n_columns, out, truth)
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


cdef inline IndexScan _scan_indices(
    const index* indices, Py_ssize_t size, Py_ssize_t width
) noexcept nogil:
    # Read as unsigned, a negative index is a huge one.
    cdef index largest = indices[0]
    cdef index n_descents = 0
    cdef Py_ssize_t j
    for j in range(1, size):
        largest = max(largest, indices[j])
        n_descents += indices[j] <= indices[j - 1]
    return IndexScan(largest < <uint64_t>width, n_descents)


cdef IndexScan scan_indices(
    const void* indices, bint wide, Py_ssize_t size, Py_ssize_t width
) noexcept nogil:
    if size == 0:
        return IndexScan(True, 0)
    if wide:
        return _scan_indices(<const uint64_t*>indices, size, width)
    return _scan_indices(<const uint32_t*>indices, size, width)
