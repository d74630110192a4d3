# Dot products of the rows of a matrix in Fortran order, which is how frames hold their values.
# Lanes run down the columns, and the sums are those of `_dense_dots`, bit for bit.

cdef enum:
    STRIP = REGISTERS // 8  # vectors down a column at a time
    MOST_COLUMN_ROWS = 512


cdef inline void _sum_lane(
    const Weights* weights, const value* x, Py_ssize_t column_step, Py_ssize_t width,
    Py_ssize_t j, Wanted wanted, double* out,
) noexcept nogil:
    """For a strip of rows, what `_dense_dots` has in lane j once it has added its chains."""
    cdef vec s[CHAINS][STRIP]
    cdef vec cell, weight
    cdef int c, v
    for c in range(CHAINS):
        for v in range(STRIP):
            s[c][v] = vec_splat(0)
    while j < width:
        for c in range(CHAINS):
            if j >= width:
                break
            weight = vec_splat(_weight(weights, j, weights.lag != NULL))
            for v in range(STRIP):
                if v * LANES * sizeof(value) % 64 == 0:
                    prefetch(<const char*>(x + j * column_step + v * LANES) + wanted.ahead)
                cell = _load(x + j * column_step + v * LANES, 0)
                cell = _vec_binarized(cell, wanted.level) if wanted.binarized else cell
                s[c][v] = vec_fma(weight, cell, s[c][v])
            j += LANES
    for v in range(STRIP):
        vec_store(out + v * LANES, vec_add(vec_add(s[0][v], s[1][v]), vec_add(s[2][v], s[3][v])))


cdef inline void _column_dots(
    const Weights* weights, const value* x, const Strided* matrix, Wanted wanted, double* out
) noexcept nogil:
    cdef real lanes[LANES][MOST_COLUMN_ROWS]
    cdef Py_ssize_t i, lane, strip, half, n_rows, start = 0
    cdef Py_ssize_t column_step = matrix.column_stride // <Py_ssize_t>sizeof(value)
    while start < matrix.n_rows:
        # The last block, and the last strip of a block, may overlap the one before.
        start = min(start, matrix.n_rows - STRIP * LANES)
        n_rows = min(matrix.n_rows - start, MOST_COLUMN_ROWS)
        for lane in range(LANES):
            for strip in range((n_rows - 1) // (STRIP * LANES) + 1):
                i = min(strip * STRIP * LANES, n_rows - STRIP * LANES)
                _sum_lane(
                    weights, x + start + i, column_step, matrix.n_columns, lane, wanted,
                    &lanes[lane][i],
                )
        half = LANES // 2
        while half:  # as in `vec_sum`
            for lane in range(half):
                for i in range(n_rows):
                    lanes[lane][i] += lanes[lane + half][i]
            half //= 2
        memcpy(out + start, lanes[0], n_rows * sizeof(double))
        start += n_rows


cdef bint column_dots(
    const Weights* weights, const Strided* matrix, bint binarizes, double level, double* out
) noexcept nogil:
    """Returns False, having done nothing, unless the matrix suits this loop."""
    cdef Wanted plain = Wanted(False, False, False, 0, 512)
    cdef Wanted active = Wanted(False, False, True, level, 512)
    if matrix.n_rows < STRIP * LANES:
        return False
    if matrix.element == Element.FLOAT64 and matrix.row_stride == sizeof(double):
        if binarizes:
            _column_dots(weights, <const double*>matrix.data, matrix, active, out)
        else:
            _column_dots(weights, <const double*>matrix.data, matrix, plain, out)
    elif matrix.element == Element.FLOAT32 and matrix.row_stride == sizeof(float):
        if binarizes:
            _column_dots(weights, <const float*>matrix.data, matrix, active, out)
        else:
            _column_dots(weights, <const float*>matrix.data, matrix, plain, out)
    else:
        return False
    return True
