from winnowkit._core.input.batch cimport Batch
from winnowkit._core.input.row cimport RawRow, Row
from winnowkit._core.scorer cimport Workspace
from winnowkit._core.simd.dispatch cimport row_loops, tile_loops64
from winnowkit._core.simd.loops cimport Bands, Dots, Sums, Term, Weights


cdef enum:
    CONSTANT = -1  # the feature that is always 1; its weight is the intercept


cdef struct Layer:  # all that scoring needs of a weight table
    Weights cells  # at [feature * stride + unit]
    Bands bands
    Py_ssize_t stride, n_units, score_stride
    double scale  # multiplies every weight but the intercepts
    bint binarizes
    double level


cdef int score_range(
    const Layer* layer, Batch batch, Py_ssize_t start, Py_ssize_t count, Workspace space,
    double* scores,
) except -1 nogil


cdef inline double weight_at(const Weights* cells, Py_ssize_t cell) noexcept nogil:
    cdef double latest = (<const double*>cells.latest)[cell]
    if cells.lag == NULL:
        return latest
    return latest - (<const double*>cells.lag)[cell] * cells.lag_scale


cdef inline void finish_one_unit(const Layer* layer, double* dots, Py_ssize_t count) noexcept nogil:
    cdef double scale = layer.scale, intercept = weight_at(&layer.cells, CONSTANT)
    cdef Py_ssize_t i
    for i in range(count):
        dots[i] = dots[i] * scale + intercept


cdef inline void score_one_unit(
    const Layer* layer, const RawRow* rows, Py_ssize_t n_rows, bint binarizes, double* scores
) noexcept nogil:
    if binarizes:
        row_loops.active_dots(&layer.cells, rows, n_rows, layer.level, scores)
    else:
        row_loops.dots(&layer.cells, rows, n_rows, scores)
    finish_one_unit(layer, scores, n_rows)


cdef inline Dots measure_one_unit(
    const Layer* layer, const RawRow* row, bint in_order
) noexcept nogil:
    """The scores of the served and the latest weights, and the row's norm, in one reading."""
    cdef Dots dots
    if layer.binarizes:
        score_one_unit(layer, row, 1, True, &dots.served)
        return Dots(dots.served, dots.served, 1)  # Winnow has no use for a norm
    row_loops.measure(&layer.cells, row, in_order, &dots)
    dots.served = dots.served * layer.scale + weight_at(&layer.cells, CONSTANT)
    dots.latest = dots.latest * layer.scale + (<const double*>layer.cells.latest)[CONSTANT]
    return dots


cdef inline Sums products_of(const Layer* layer, const Row* row, double* scores) noexcept nogil:
    """The job of scoring one row against several units."""
    return Sums(
        term=Term.PRODUCT, table=layer.cells, table_stride=layer.stride, n_columns=layer.n_units,
        queries=row.values, features=row.indices, features_index_queries=False, n_queries=1,
        n_features=row.size, query_stride=0, out=scores, out_stride=layer.score_stride,
    )


cdef inline void score_prepared(
    const Layer* layer, const Row* first, Py_ssize_t n_rows, Py_ssize_t row_stride, double* scores
) noexcept nogil:
    """Score rows that are binarized already, and share their indices."""
    cdef RawRow raw = RawRow(first.values, first.indices, first.size, False)
    cdef Sums job
    cdef Py_ssize_t i
    if layer.stride > 1:
        job = products_of(layer, first, scores)
        job.n_queries, job.query_stride = n_rows, row_stride
        tile_loops64.scores(&job, layer.bands, layer.scale, NULL)
        return
    for i in range(n_rows):
        raw.values = first.values + i * row_stride
        score_one_unit(layer, &raw, 1, False, scores + i)


cdef inline const double* score_with_latest(
    const Layer* layer, const Row* row, double* scores, double* room
) noexcept nogil:
    """Score a prepared row, and return the scores of the latest weights, which may be in `room`."""
    cdef RawRow raw = RawRow(row.values, row.indices, row.size, False)
    cdef Sums job
    cdef Dots dots
    if layer.cells.lag == NULL:
        score_prepared(layer, row, 1, 0, scores)
        return scores
    if layer.stride > 1:
        job = products_of(layer, row, scores)
        tile_loops64.scores(&job, layer.bands, layer.scale, room)
    else:
        dots = measure_one_unit(layer, &raw, False)
        scores[0], room[0] = dots.served, dots.latest
    return room
