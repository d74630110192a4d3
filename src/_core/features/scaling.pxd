cimport cython

from winnowkit._core.data.batch cimport Batch, RowStorage
from winnowkit._core.data.row cimport Row
from winnowkit._core.features.moments cimport FeatureIndex, Winsorized, is_sampled
from winnowkit._core.features.tables cimport ExampleBatch
from winnowkit._core.runtime.memory cimport Buffer
from winnowkit._core.simd.loops cimport Columns


cdef struct Scale:  # all doubles, so that it is saved as a row of a matrix
    double shift, factor
    double per_unit  # unless it is 0, x first becomes ln(1 + x * per_unit)
    double is_required  # in a record, so that an absent key is a missing value
    double is_clock  # it only ever rises, or falls
    double is_rough  # it rests on few values
    double is_trusted  # a regressor's targets follow its extreme values
    double indicator  # the feature that says it is missing, plus one; or 0. See `renumbered`.


cdef struct Damping:
    double own_knee, common_knee, past_knee


@cython.final
cdef class Scaling:
    cdef FeatureIndex index  # of the fields with a scale of their own
    cdef Buffer scales
    cdef Scale common  # of all other features
    cdef Damping damping
    cdef Py_ssize_t n_centred, centred_stop  # the centred fields come first
    cdef Py_ssize_t n_in_place  # of those, the first that are features 0, 1, 2, ...
    cdef bint has_indicators
    cdef Buffer absent  # their raw values when a sparse row lacks them, and then when a record does
    cdef Columns columns  # for dense rows; its count is -1 if few of them have a scale
    cdef Columns centred_columns
    cdef Buffer column_values, centred_values

    cdef int apply(self, Row* row, bint is_record, RowStorage storage) except -1 nogil
    cdef void write(self, Row* row, bint is_record, double* values, int* indices) noexcept nogil
    cdef double scaled(self, Py_ssize_t feature, double value) noexcept nogil
    cdef double unscaled(self, Py_ssize_t feature, double z) noexcept nogil
    cpdef dict state(self)

    cdef inline Py_ssize_t room_for(self, const Row* row) noexcept nogil:
        return row.size + 3 * self.n_centred

    cdef inline const Scale* scale_at(self, Py_ssize_t position) noexcept nogil:
        return &self.common if position < 0 else <Scale*>self.scales.data + position

    cdef inline const Scale* scale_of(self, Py_ssize_t feature) noexcept nogil:
        return self.scale_at(self.index.find(feature))


@cython.final
cdef class ScaledBatch(Batch):
    cdef Batch raw
    cdef ExampleBatch examples  # the same, if it was read from examples
    cdef Scaling scaling


@cython.final
cdef class Rescaling:
    cdef Scaling old, new
    cdef FeatureIndex changed
    cdef object features, slopes, offsets
    cdef Buffer is_kept  # for each of those: its z stays as it is
    cdef double common_slope
    cdef bint is_abrupt, has_new_units

    cdef int convert(self, Row* row, RowStorage storage) except -1 nogil
    cdef int adjust(self, weights, bint has_intercept) except -1

    cdef inline bint changes_anything(self) noexcept:
        return self.changed.count or self.common_slope != 1


cdef struct Field:  # all doubles too
    double per_unit  # as in a Scale
    double n_zeros, n_missing  # since the last checkpoint
    Winsorized values  # that are not zero, or their logarithms
    double first_row, checked_row, checked_count
    double n_known, n_nonzero  # fading counts of rows
    double n_absent, is_required
    double trust  # see extremes.pxi
    double indicator  # as in a Scale


@cython.final
cdef class Standardizer:
    cdef Scaling scaling  # for the rows that are learned
    cdef Scaling served  # the same, unless that was restored undamped and nothing was learned since
    cdef bint follows  # False if it only drops missing values
    cdef bint takes_logarithms
    cdef bint sees_indicators  # in its rows, each NaN is followed by its indicator
    cdef FeatureIndex index
    cdef Buffer fields
    cdef Winsorized common
    cdef Py_ssize_t n_seen, next_checkpoint
    cdef Py_ssize_t n_rows  # that were measured
    cdef bint is_wide, is_alert, looks_for_fields, reads_records

    cdef bint observe(self, const Row* row, bint is_record) except -1 nogil
    cdef double score_lost(self, const Row* row, const double* weights) noexcept nogil
    cdef void vote(
        self, const Row* row, const double* weights, double error, double unit
    ) noexcept nogil
    cdef bint has_new_trust(self) noexcept
    cdef Rescaling rescale(self)
    cdef int fit(self, ScaledBatch batch, const Py_ssize_t* rows, Py_ssize_t n_rows) except -1
    cdef int assume(self, Scaling scaling) except -1
    cdef Py_ssize_t n_bytes(self) noexcept
    cdef dict state(self, bint frozen)
    cdef int restore(self, dict state, Py_ssize_t width) except -1

    cdef int _add(self, const Row* row) except -1 nogil
    cdef Field* _track(self, Py_ssize_t feature) except NULL nogil
    cdef bint _checkpoint(self) except -1 nogil
    cdef int _drop_sparse_fields(self) except -1 nogil
    cdef bint _wanted(self, Py_ssize_t position, Scale* scale) noexcept nogil
    cdef double _common_factor(self) noexcept nogil
    cdef bint _is_out_of_date(self) noexcept nogil

    cdef inline Field* field_at(self, Py_ssize_t position) noexcept nogil:
        return <Field*>self.fields.data + position

    cdef inline Py_ssize_t rows_until_change(self) noexcept nogil:
        return self.next_checkpoint - self.n_seen

    cdef inline bint wants_row(self) noexcept nogil:
        return self.is_alert or is_sampled(self.n_seen, 3)


cdef inline bint is_record(ScaledBatch batch, Py_ssize_t i) noexcept nogil:
    return batch.examples is not None and batch.examples.is_record(i)
