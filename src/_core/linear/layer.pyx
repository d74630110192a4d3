"""Scores rows against a table's weights. The paths for one row are inline, in layer.pxd."""

from winnowkit._core.input.batch cimport Selection
from winnowkit._core.input.dense cimport DenseBatch
from winnowkit._core.simd.loops cimport TILE_ROWS, VALUES_IN_CACHE, Strided


cdef enum:
    MOST_RAW_ROWS = 64


cdef int score_range(
    const Layer* layer, Batch batch, Py_ssize_t start, Py_ssize_t count, Workspace space,
    double* scores,
) except -1 nogil:
    """For rows with no unseen names, and no repeated indices unless the table is additive."""
    if layer.stride > 1 and batch.is_matrix:
        return _score_tiles(layer, <DenseBatch>batch, start, count, space, scores)
    if batch.is_matrix and _score_in_place(layer, <DenseBatch>batch, start, count, scores):
        return 0
    cdef Selection rows = Selection(NULL, start, 0)
    cdef Py_ssize_t k, n_rows
    cdef RawRow raw[MOST_RAW_ROWS]
    cdef Row row
    while rows.start < start + count:
        rows.count = min(start + count - rows.start, MOST_RAW_ROWS)
        n_rows = batch.read_raw(rows, raw, space.read)
        if layer.stride == 1:
            score_one_unit(layer, raw, n_rows, layer.binarizes, scores)
        for k in range(n_rows if layer.stride > 1 else 0):
            space.widened.widen(raw + k, &row)
            row.values = _as_scored(layer, row.values, row.size, space)
            score_prepared(layer, &row, 1, 0, scores + k * layer.score_stride)
        rows.start += n_rows
        scores += n_rows * layer.score_stride
    return 0


cdef inline bint _score_in_place(
    const Layer* layer, DenseBatch batch, Py_ssize_t start, Py_ssize_t count, double* scores
) noexcept nogil:
    """Score one unit, if the matrix's layout and type allow it."""
    cdef Strided block = batch.rows_from(start, count)
    if batch.index_data != NULL:
        return False
    if not row_loops.matrix_dots(&layer.cells, &block, layer.binarizes, layer.level, scores):
        return False
    finish_one_unit(layer, scores, count)
    return True


cdef int _score_tiles(
    const Layer* layer, DenseBatch batch, Py_ssize_t start, Py_ssize_t count, Workspace space,
    double* scores,
) except -1 nogil:
    """Score tiles of rows against all units, leaving out the columns that a tile does not use."""
    cdef Py_ssize_t width = batch.matrix.n_columns, stop = start + count
    cdef Py_ssize_t n_rows, block = max(VALUES_IN_CACHE // width // TILE_ROWS, 1) * TILE_ROWS
    cdef int* columns = space.prepared.indices.ints(width)
    cdef double* scratch = space.widened.values.doubles(1)
    cdef bint prunes = block == TILE_ROWS
    cdef Sums job
    cdef Row row
    while start < stop:
        n_rows = min(block, stop - start)
        batch.read_matrix(start, n_rows, &row, space.read)
        row.values = _as_scored(layer, row.values, n_rows * width, space)
        prunes &= row.indices == NULL
        if prunes:
            row.size, row.indices = row_loops.used_columns(&row, n_rows, scratch, columns), columns
        job = products_of(layer, &row, scores)
        job.n_queries, job.query_stride, job.features_index_queries = n_rows, width, prunes
        tile_loops64.scores(&job, layer.bands, layer.scale, NULL)
        prunes &= row.size < width - width // 8
        start += n_rows
        scores += n_rows * layer.score_stride
    return 0


cdef inline const double* _as_scored(
    const Layer* layer, const double* values, Py_ssize_t size, Workspace space
) except? NULL nogil:
    cdef Row row = Row(values, NULL, size, False)
    if not layer.binarizes:
        return values
    cdef double* active = space.prepared.values.doubles(size)
    row_loops.binarize(&row, layer.level, active)
    return active
