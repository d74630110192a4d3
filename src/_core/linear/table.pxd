cimport cython
from libc.stdint cimport uint64_t
from libc.string cimport memset

from winnowkit._core.data.batch cimport Batch
from winnowkit._core.data.row cimport RawRow, Row
from winnowkit._core.runtime.memory cimport Buffer
from winnowkit._core.scorer cimport Scorer, Scratch
from winnowkit._core.simd.dispatch cimport row_loops, tile_loops64
from winnowkit._core.simd.loops cimport Bands, Dots, Sums, Table, Term, Weights


@cython.final
cdef class Occupancy:
    cdef Buffer masks  # for each feature, a bit for each band that may hold more than zeros
    cdef Py_ssize_t band_width, n_bands, n_marked

    cdef int reset(self, Py_ssize_t capacity, Py_ssize_t stride) except -1
    cdef void mark(self, Py_ssize_t feature, Py_ssize_t output) noexcept nogil
    cdef void clear(self, Py_ssize_t feature) noexcept nogil

    cdef inline Bands bands(self, Py_ssize_t n_features) noexcept nogil:
        """With no masks, unless they pay: a band costs about three times as much on its own."""
        if 4 * self.n_marked < n_features * self.n_bands:
            return Bands(<const uint64_t*>self.masks.data, self.band_width)
        return Bands(NULL, 0)


cdef enum:
    CONSTANT = -1  # the feature that is always 1; its weight is the intercept
    MOST_ARRAYS = 8  # that a rule can declare


@cython.final
cdef class FeatureArray:
    cdef readonly str name
    cdef double initial
    cdef bint is_signed, is_shared
    cdef readonly object merge


cdef struct Watch:  # for an average that has gone out of date; see catching_up.pxi
    bint is_on
    double lead  # of the current weights over the average
    Py_ssize_t last_label, n_repeats


cdef struct WeightView:  # all that scoring needs of a weight table
    Weights values  # at [feature * stride + output]
    Bands bands
    Py_ssize_t stride, n_outputs, score_stride
    double scale  # multiplies every weight but the intercepts
    bint binarizes
    double cutoff


cdef int score_range(
    const WeightView* view, Batch batch, Py_ssize_t start, Py_ssize_t count, Scratch scratch,
    double* scores,
) except -1 nogil


cdef inline double weight_at(const Weights* values, Py_ssize_t index) noexcept nogil:
    cdef double current = (<const double*>values.current)[index]
    if values.weighted_update == NULL:
        return current
    return current - (<const double*>values.weighted_update)[index] * values.inverse_total


cdef inline void finish_one_output(
    const WeightView* view, double* dots, Py_ssize_t count
) noexcept nogil:
    cdef double scale = view.scale, intercept = weight_at(&view.values, CONSTANT)
    cdef Py_ssize_t i
    for i in range(count):
        dots[i] = dots[i] * scale + intercept


cdef inline void score_one_output(
    const WeightView* view, const RawRow* rows, Py_ssize_t n_rows, bint binarizes, double* scores
) noexcept nogil:
    if binarizes:
        row_loops.active_dots(&view.values, rows, n_rows, view.cutoff, scores)
    else:
        row_loops.dots(&view.values, rows, n_rows, scores)
    finish_one_output(view, scores, n_rows)


cdef inline Dots measure_one_output(
    const WeightView* view, const RawRow* row, bint in_order
) noexcept nogil:
    """The scores of the averaged and the current weights, and the row's norm, in one reading."""
    cdef Dots dots
    if view.binarizes:
        score_one_output(view, row, 1, True, &dots.averaged)
        return Dots(dots.averaged, dots.averaged, 1)  # Winnow has no use for a norm
    row_loops.measure(&view.values, row, in_order, &dots)
    dots.averaged = dots.averaged * view.scale + weight_at(&view.values, CONSTANT)
    dots.current = dots.current * view.scale + (<const double*>view.values.current)[CONSTANT]
    return dots


cdef inline Sums products_of(const WeightView* view, const Row* row, double* scores) noexcept nogil:
    """The sums that score one row against several outputs."""
    return Sums(
        term=Term.PRODUCT, table=view.values, table_stride=view.stride, n_columns=view.n_outputs,
        queries=row.values, features=row.indices, features_index_queries=False, n_queries=1,
        n_features=row.size, query_stride=0, out=scores, out_stride=view.score_stride,
    )


cdef inline void score_prepared(
    const WeightView* view, const Row* first, Py_ssize_t n_rows, Py_ssize_t row_stride,
    double* scores,
) noexcept nogil:
    """Score rows that are binarized already, and share their indices."""
    cdef RawRow raw = RawRow(first.values, first.indices, first.size, False)
    cdef Sums job
    cdef Py_ssize_t i
    if view.stride > 1:
        job = products_of(view, first, scores)
        job.n_queries, job.query_stride = n_rows, row_stride
        tile_loops64.scores(&job, view.bands, view.scale, NULL)
        return
    for i in range(n_rows):
        raw.values = first.values + i * row_stride
        score_one_output(view, &raw, 1, False, scores + i)


cdef inline const double* score_with_current(
    const WeightView* view, const Row* row, double* scores, double* room
) noexcept nogil:
    """Score a prepared row, and return the current weights' scores, which may be in `room`."""
    cdef RawRow raw = RawRow(row.values, row.indices, row.size, False)
    cdef Sums job
    cdef Dots dots
    if view.values.weighted_update == NULL:
        score_prepared(view, row, 1, 0, scores)
        return scores
    if view.stride > 1:
        job = products_of(view, row, scores)
        tile_loops64.scores(&job, view.bands, view.scale, room)
    else:
        dots = measure_one_output(view, &raw, False)
        scores[0], room[0] = dots.averaged, dots.current
    return room


@cython.final
cdef class WeightTable(Scorer):
    cdef tuple declared, array_names  # the weights, their weighted updates if any, and the rule's
    cdef list regions  # one for each of those
    cdef bint is_float32  # as only a snapshot's can be. See float32.pxi.
    cdef bint is_averaged
    cdef Py_ssize_t capacity, stride, n_shared
    cdef Py_ssize_t other_bytes  # that the scorer which owns this table takes besides
    cdef double* weights
    cdef double* weighted_updates  # NULL unless averaged
    cdef double* arrays_of_rule[MOST_ARRAYS]  # indexed as the weights are; if shared, by feature
    cdef bint is_sparse  # most features have weights for only a few outputs
    cdef Occupancy occupancy  # None unless sparse, and with many outputs
    cdef double scale  # multiplies every weight but the intercepts
    cdef double round_weight, total_round_weight  # g(T) and G(T)
    cdef Buffer missed  # for each output, the G(t) from which its average is out of date
    cdef double most_missed  # 0 unless an average is catching up
    cdef Watch watch

    cdef readonly double initial_weight
    cdef double initial_intercept
    cdef bint binarizes
    cdef double binarize_cutoff

    cdef int prepare(self, Row* row, Scratch scratch) except -1 nogil
    cdef int check_can_binarize(self, const int* indices) except -1 nogil
    cdef void contributions(
        self, const Row* row, Py_ssize_t output, bint current, double* parts
    ) noexcept nogil
    cdef void add(self, const Row* row, Py_ssize_t output, double step) noexcept nogil
    cdef void add_at(self, int feature, Py_ssize_t output, double step) noexcept nogil
    cdef void clear(self, Py_ssize_t feature) noexcept nogil
    cdef void mark_occupied(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil
    cdef void shrink(self, double factor) noexcept nogil
    cdef void end_round(self, double growth) noexcept nogil
    cdef inline bint may_catch_up(self) noexcept nogil:
        return self.most_missed or self.watch.is_on

    cdef void catch_up(
        self, const double* averaged, const double* current, const double* targets,
        bint is_exclusive,
    ) noexcept nogil
    cdef int derive_arrays(self, dict state, columns) except -1

    cdef Py_ssize_t _bytes_for(self, Py_ssize_t capacity, Py_ssize_t stride) except -1
    cdef int _reallocate(self, Py_ssize_t capacity, Py_ssize_t stride) except -1
    cdef int _point_at(self, list regions, Py_ssize_t capacity, Py_ssize_t stride) except -1
    cdef int _extend(self, Py_ssize_t capacity) except -1
    cdef object _whole(self, Py_ssize_t k)
    cdef int _declare(self, tuple declared) except -1
    cdef list _views(self, Py_ssize_t stop)
    cdef list _in_use(self)
    cdef int _write_predicting(self, out, bint current) except -1
    cdef WeightTable _without_arrays(self, tuple declared)

    cdef inline double at(self, Py_ssize_t feature, Py_ssize_t output) noexcept nogil:
        return self.weights[feature * self.stride + output] * self.scale

    cdef inline double* weighted_updates_of(self, Py_ssize_t output) noexcept nogil:
        return self.weighted_updates + (0 if self.weighted_updates == NULL else output)

    cdef inline bint multiply(
        self, const Row* row, Py_ssize_t output, double factor, double floor
    ) noexcept nogil:
        """w = max(w * factor, floor) where a binarized row is 1. Returns whether any changed."""
        return row_loops.scale_active(self.weights + output, self.stride, row, factor, False, floor)

    cdef inline bint divide(
        self, const Row* row, Py_ssize_t output, double factor, double floor
    ) noexcept nogil:
        return row_loops.scale_active(self.weights + output, self.stride, row, factor, True, floor)

    cdef inline Table as_table(self) noexcept nogil:
        return Table(self.weights, self.weighted_updates, self.total_round_weight, self.stride)

    cdef inline void stop_catching_up(self) noexcept nogil:
        memset(self.missed.data, 0, self.n_outputs * sizeof(double))
        self.most_missed = 0

    cdef inline WeightView view(self, bint current) noexcept nogil:
        """With the average if there is one, unless asked for the `current` weights."""
        cdef Weights values = Weights(self.weights, NULL, 0)
        if self.weighted_updates != NULL and not current and self.total_round_weight:
            values = Weights(self.weights, self.weighted_updates, 1 / self.total_round_weight)
        cdef Bands bands = Bands(NULL, 0)
        if self.occupancy is not None:
            bands = self.occupancy.bands(self.n_features)
        return WeightView(
            values, bands, self.stride, self.n_outputs, self.score_stride(), self.scale,
            self.binarizes, self.binarize_cutoff,
        )
