"""The scorer of every linear learner, and the coefficients of every kernel learner.

Weights are feature-major, `weights[feature * stride + output]`, so one sparse index fetches all
outputs in a vector load. The intercepts sit at feature -1. Entries past the last feature and output
always hold initial values, and the first spare feature stands for every unseen name.

The average is kept lazily. Round t counts g(t) in it, with G(t) = g(1) + ... + g(t). A change d
in round t also adds G(t - 1) d to the weight's `weighted_updates`, and then
average = weight - weighted_updates / G(T). Plain averaging has g = 1; with a half-life, g grows by
a constant factor each round.
"""

import numpy as np

cimport cython
cimport numpy as cnp
from libc.math cimport NAN, fabs
from libc.string cimport memset

from winnowkit._core.data.batch cimport Selection
from winnowkit._core.data.matrices cimport DenseBatch
from winnowkit._core.data.row cimport Rows, feature_at
from winnowkit._core.runtime.memory cimport (
    Region, adopted, copy_to_array, copy_to_buffer, round_up,
)
from winnowkit._core.runtime.state cimport read_array, read_count, read_number, read_value, require
from winnowkit._core.scorer cimport to_float32
from winnowkit._core.simd.loops cimport TILE_ROWS, VALUES_IN_CACHE, Strided

from winnowkit._core.runtime.errors import check_same

cnp.import_array()

include "catching_up.pxi"
include "feature_array.pxi"
include "float32.pxi"
include "merging.pxi"
include "occupancy.pxi"
include "scoring.pxi"


cdef enum:
    MARGIN = 8  # features before the first and after the last; keeps feature 0 aligned
    FEWEST_OUTPUTS_TO_SKIP = 48
    CYCLES_PER_STEP = 1 << 18

cdef double RESCALE_AT = 2.0**200
cdef double NEGLIGIBLE = 2.0**-800
cdef double LARGEST_VALUE = 1e250
cdef tuple SCALARS = ("initial_intercept", "scale", "age_weight", "total_age_weight")


cdef inline Py_ssize_t _stride_for(Py_ssize_t n_outputs) noexcept:
    return 1 if n_outputs <= 1 else round_up(n_outputs, 4)


cdef inline Py_ssize_t _width_of(FeatureArray array, Py_ssize_t stride) noexcept:
    return 1 if array.is_shared else stride


cdef inline Py_ssize_t _bytes_of(
    FeatureArray array, Py_ssize_t capacity, Py_ssize_t stride
) noexcept:
    return (capacity + 2 * MARGIN) * _width_of(array, stride) * sizeof(double)


cdef inline Py_ssize_t _rows_for(Py_ssize_t n_features, Py_ssize_t n_outputs) noexcept:
    """Until a multi-label model has a label, it needs no weights however wide it is."""
    return round_up(n_features, MARGIN) if n_outputs else 0


@cython.final
cdef class WeightTable(Scorer):
    def __cinit__(self):
        self.explains_by_feature, self.missed = True, Buffer()

    def __init__(
        self, bint averaged, *, arrays=(), double initial_weight=0, binarize=None,
        bint is_sparse=False,
    ):
        """`arrays` are the rule's own FeatureArrays, which it finds in `arrays_of_rule`."""
        if len(arrays) > MOST_ARRAYS:
            raise ValueError(f"a rule can declare at most {MOST_ARRAYS} arrays")
        weights = FeatureArray("weights", initial=initial_weight, is_signed=True)
        self._declare((weights, *[WEIGHTED_UPDATES] * averaged, *arrays))
        self.initial_weight, self.scale, self.round_weight = initial_weight, 1, 1
        self.binarizes, self.binarize_cutoff = binarize is not None, binarize or 0
        self.is_additive, self.is_sparse = binarize is None, is_sparse

    def coefficients(self, outputs, bint current=False):
        """The weights that scoring uses: (coef, intercept), one row for each of `outputs`."""
        averaged = np.empty((1 + self.n_features, self.n_outputs))
        self._write_predicting(averaged, current)
        averaged = averaged[:, outputs]
        return np.multiply(averaged[1:].T, self.scale, order="C"), averaged[0].copy()

    def set_coefficients(self, outputs, coef, intercept):
        values = self._in_use()[0]
        values[0, outputs], values[1:, outputs] = intercept, coef.T
        self.mark_occupied(0, self.n_features)

    @property
    def binarize(self):
        """A value above this counts as 1, and any other as 0. None if values count as they are."""
        return self.binarize_cutoff if self.binarizes else None

    def pruned(self, dict state, kept):
        """The part of a saved state that changes if only these features are kept."""
        return _pruned(self, state, kept)

    def with_outputs(self, dict state, outputs):
        """The part of a saved state that changes if only these outputs are kept."""
        return _with_outputs(self, state, outputs)

    def merged(self, list states, list placements, list amounts, dict start=None):
        """The table's part of the weighted mean of saved states.

        If all were trained on from `start`, each weight is averaged over only those that moved it.
        """
        return _merged(self, states, placements, amounts, start)

    def discounted(self, dict state, double factor):
        """A merged state whose average is the same, but counts for less against later rounds."""
        return _discounted(state, factor)

    cdef int _declare(self, tuple declared) except -1:
        cdef FeatureArray array
        self.declared, self.array_names = declared, tuple([array.name for array in declared])
        self.is_averaged = WEIGHTED_UPDATES in declared
        self.n_shared = sum([array.is_shared for array in declared])
        return 0

    cdef object _whole(self, Py_ssize_t k):
        """A declared array, with its margins and spare columns."""
        shape = self.capacity + 2 * MARGIN, _width_of(self.declared[k], self.stride)
        return (<Region>self.regions[k]).view(shape, np.float32 if self.is_float32 else np.float64)

    cdef list _views(self, Py_ssize_t stop):
        """Each declared array, from the intercepts up to feature `stop`."""
        return [self._whole(k)[MARGIN - 1:MARGIN + stop] for k in range(len(self.declared))]

    cdef list _in_use(self):
        """A view of each declared array, of shape (1 + features, outputs), the intercepts first."""
        if self.n_outputs == 0:
            return [np.empty((1 + self.n_features, 0))] * len(self.declared)
        return [view[:, :self.n_outputs] for view in self._views(self.n_features)]

    # Scoring

    cdef int score(self, Row* row, Scratch scratch, double* scores) except -1 nogil:
        cdef WeightView view = self.view(False)
        if self.n_outputs == 0:
            scores[0] = 0 if row_loops.all_finite(row.values, row.size) else NAN
            return 0
        self.prepare(row, scratch)
        if self.is_float32:
            return _score_float32(&view, row, scratch, scores)
        score_prepared(&view, row, 1, 0, scores)
        return 0

    cdef int prepare(self, Row* row, Scratch scratch) except -1 nogil:
        cdef Py_ssize_t j
        cdef double* values
        cdef int* indices
        if self.binarizes:
            self.check_can_binarize(row.indices)
            values = scratch.prepared.values.doubles(row.size)
            row_loops.binarize(row, self.binarize_cutoff, values)
            row.values = values
        if row.has_unseen:
            indices = scratch.prepared.indices.ints(row.size)
            for j in range(row.size):
                indices[j] = min(feature_at(row, j), self.n_features)
            row.indices = indices
        elif row.indices == NULL and self.stride > 1:
            # Each output's sum is sequential, so a zero would cost as much as any value.
            values = scratch.prepared.values.doubles(row.size)
            indices = scratch.prepared.indices.ints(row.size)
            j = row_loops.drop_zeros(row, values, indices)
            if j < row.size:
                row.values, row.indices, row.size = values, indices, j
        return 0

    cdef int check_can_binarize(self, const int* indices) except -1 nogil:
        if self.binarize_cutoff < 0 and indices != NULL:
            with gil:
                raise ValueError(
                    "a negative binarize would make every absent feature active, so it needs "
                    "dense input"
                )
        return 0

    cdef int score_rows(
        self, Batch batch, Py_ssize_t start, Py_ssize_t count, Scratch scratch, double* scores
    ) except -1 nogil:
        cdef bint must_merge = batch.has_repeats and not self.is_additive
        cdef bint is_unusual = self.binarize_cutoff < 0 or self.n_outputs == 0 or self.is_float32
        if batch.has_unseen or must_merge or is_unusual:
            return Scorer.score_rows(self, batch, start, count, scratch, scores)
        cdef WeightView view = self.view(False)
        return score_range(&view, batch, start, count, scratch, scores)

    cdef Py_ssize_t explain(
        self, const Row* row, Py_ssize_t output, Scratch scratch, Buffer parts
    ) except -1:
        self.contributions(row, output, False, parts.doubles(row.size + 1))
        return row.size

    cdef void contributions(
        self, const Row* row, Py_ssize_t output, bint current, double* parts
    ) noexcept nogil:
        """One for each of the row's values, and then the intercept."""
        cdef Weights table = self.view(current).values
        cdef Py_ssize_t j, index
        cdef double value
        for j in range(row.size):
            value = row.values[j] > self.binarize_cutoff if self.binarizes else row.values[j]
            index = min(feature_at(row, j), self.n_features) * self.stride + output
            parts[j] = _weight_of(&table, index, self.is_float32) * self.scale * value
        parts[row.size] = _weight_of(&table, CONSTANT * self.stride + output, self.is_float32)

    cdef Scorer for_scoring(self, Batch batch):
        if not self.is_additive:
            batch.check_indices()
        # An average that is kept lazily takes twice the loads, for each value that is scored, and
        # float32 has to be widened.
        cdef double loads_saved = (<double>batch.n_values - 4 * self.n_features) * self.stride
        cdef bint may_gain = self.is_averaged or self.is_float32
        return self.compact() if may_gain and loads_saved > 100_000 else self

    cdef double cycles_per_row(self, Batch batch) noexcept nogil:
        return (batch.mean_row_size() + 16) * (1 + self.stride // 4)

    cdef Py_ssize_t rows_per_step(self, Batch batch) noexcept nogil:
        return round_up(1 + <Py_ssize_t>(CYCLES_PER_STEP / self.cycles_per_row(batch)), TILE_ROWS)

    # Learning

    cdef void add(self, const Row* row, Py_ssize_t output, double step) noexcept nogil:
        row_loops.add_scaled(self.weights + output, self.stride, row, step)
        if self.weighted_updates != NULL:
            row_loops.add_scaled(
                self.weighted_updates + output, self.stride, row, step * self.total_round_weight
            )

    cdef void add_at(self, int feature, Py_ssize_t output, double step) noexcept nogil:
        cdef double one = 1
        cdef Row index = Row(&one, &feature, 1, False)
        self.add(&index, output, step if feature == CONSTANT else step / self.scale)
        if self.occupancy is not None and feature != CONSTANT:
            self.occupancy.mark(feature, output)

    cdef void clear(self, Py_ssize_t feature) noexcept nogil:
        memset(self.weights + feature * self.stride, 0, self.n_outputs * sizeof(double))
        if self.weighted_updates != NULL:
            memset(
                self.weighted_updates + feature * self.stride, 0, self.n_outputs * sizeof(double)
            )
        if self.occupancy is not None:
            self.occupancy.clear(feature)

    cdef void mark_occupied(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        """A sparse table must be told of features that were changed other than by `add_at`."""
        cdef Py_ssize_t feature, output, index
        if self.occupancy is None:
            return
        for feature in range(start, stop):
            for output in range(self.n_outputs):
                index = feature * self.stride + output
                if self.weights[index] or (self.is_averaged and self.weighted_updates[index]):
                    self.occupancy.mark(feature, output)

    cdef void shrink(self, double factor) noexcept nogil:
        """Multiply every weight but the intercepts, in constant time on average."""
        self.scale *= factor
        if self.scale < 1 / RESCALE_AT:
            _rescale(self.weights, self.n_features * self.stride, self.scale)
            if self.weighted_updates != NULL:
                _rescale(self.weighted_updates, self.n_features * self.stride, self.scale)
            self.scale = 1

    cdef void end_round(self, double growth) noexcept nogil:
        """Count the current weights in the average, `growth` times as much as the last round's."""
        self.round_weight *= growth
        self.total_round_weight += self.round_weight
        if self.total_round_weight < RESCALE_AT:
            return
        cdef Py_ssize_t n_rows = 1 + min(self.n_features, self.capacity)
        _rescale(self.weighted_updates - self.stride, n_rows * self.stride, 1 / RESCALE_AT)
        self.round_weight /= RESCALE_AT
        self.total_round_weight /= RESCALE_AT
        if self.most_missed:
            _rescale(<double*>self.missed.data, self.n_outputs, 1 / RESCALE_AT)
            _find_most_missed(self)

    cdef void catch_up(
        self, const double* averaged, const double* current, const double* targets,
        bint is_exclusive,
    ) noexcept nogil:
        """Call it before `end_round` if it `may_catch_up`, with the scores before the update."""
        if self.watch.is_on and is_exclusive:
            _watch(self, averaged, current, targets)
        if self.most_missed:
            _catch_up(self, averaged, current, targets, is_exclusive)

    cdef int fall_behind(self, Py_ssize_t start, Py_ssize_t stop, bint as_absent) except -1:
        if not (self.is_averaged and self.total_round_weight):
            return 0
        cdef double* missed = self.missed.doubles(self.n_outputs)
        for output in range(start, stop):
            missed[output] = self.total_round_weight
            if as_absent:  # the average's intercept becomes -1
                self.weighted_updates[CONSTANT * self.stride + output] = self.total_round_weight
        _find_most_missed(self)
        return 0

    # Size and state

    cdef Py_ssize_t _bytes_for(self, Py_ssize_t capacity, Py_ssize_t stride) except -1:
        cdef Py_ssize_t per_feature = (len(self.declared) - self.n_shared) * stride + self.n_shared
        return (capacity + 2 * MARGIN) * per_feature * sizeof(double)

    cdef int check_room(self, Py_ssize_t n_features, Py_ssize_t n_outputs) except -1:
        cdef Py_ssize_t own = self._bytes_for(
            _rows_for(n_features, n_outputs), _stride_for(n_outputs)
        )
        return self.limits.check_bytes(own + self.other_bytes)

    cdef int resize(self, Py_ssize_t n_features, Py_ssize_t n_outputs) except -1:
        cdef Py_ssize_t capacity = self.capacity, stride = self.stride, room
        cdef Py_ssize_t n_rows = _rows_for(n_features, n_outputs)
        if n_rows > capacity or _stride_for(n_outputs) > stride:
            self.check_room(n_features, n_outputs)
            if n_rows > capacity:
                capacity = max(n_rows, capacity + capacity // 2)
            if _stride_for(n_outputs) > stride:
                stride = _stride_for(max(n_outputs, stride + stride // 4))
            room = self.limits.max_bytes - self.other_bytes
            if self._bytes_for(round_up(capacity, MARGIN), stride) > room:
                stride = _stride_for(n_outputs)
                most = room // self._bytes_for(-MARGIN, stride) * MARGIN
                capacity = max(n_rows, min(capacity, most - 2 * MARGIN))
            if stride == self.stride and capacity > self.capacity:
                self._extend(round_up(capacity, MARGIN))
            else:
                self._reallocate(round_up(capacity, MARGIN), stride)
        cdef bint shrinks = n_features < self.n_features or n_outputs < self.n_outputs
        self.missed.doubles(n_outputs)
        for output in range(n_outputs, self.n_outputs):
            self.assign_output(output, output, 0)
        self.n_features, self.n_outputs = n_features, n_outputs
        _find_most_missed(self)
        stride = _stride_for(n_outputs)
        if shrinks and self.n_bytes() > 2 * self._bytes_for(n_rows, stride):
            self._reallocate(n_rows, stride)  # or a refused example would use up the limit
        return 0

    cdef int _extend(self, Py_ssize_t capacity) except -1:
        """Make room for more features, which need not move the others."""
        cdef Py_ssize_t k, first = self.capacity + 2 * MARGIN
        cdef FeatureArray array
        cdef Region region
        try:
            for array, region in zip(self.declared, self.regions):
                if _bytes_of(array, capacity, self.stride) > region.size:
                    region.grow(_bytes_of(array, capacity, self.stride))
        finally:
            self._point_at(self.regions, self.capacity, self.stride)
        if self.occupancy is not None:
            self.occupancy.masks.reserve(capacity * sizeof(uint64_t))
        self.capacity = capacity
        for k, array in enumerate(self.declared):
            if array.initial:
                self._whole(k)[first:] = array.initial
        return 0

    cdef int _reallocate(self, Py_ssize_t capacity, Py_ssize_t stride) except -1:
        cdef Py_ssize_t k
        cdef FeatureArray array
        cdef Occupancy occupancy = None
        if self.is_sparse and stride >= FEWEST_OUTPUTS_TO_SKIP:
            occupancy = Occupancy()
            occupancy.reset(capacity, stride)
        regions = [Region(_bytes_of(array, capacity, stride)) for array in self.declared]
        old = self._in_use() if self.regions is not None and self.n_outputs else None
        self.occupancy, self.is_float32 = occupancy, False
        self._point_at(regions, capacity, stride)
        for k, view in enumerate(self._views(capacity + MARGIN)):
            array = self.declared[k]
            if array.initial:
                view[:] = array.initial
            if k == 0:
                view[0] = self.initial_intercept
            if old is not None:
                view[:1 + self.n_features, :self.n_outputs] = old[k]
        self.mark_occupied(0, self.n_features)
        return 0

    cdef int _point_at(self, list regions, Py_ssize_t capacity, Py_ssize_t stride) except -1:
        cdef Py_ssize_t k, margin, itemsize = sizeof(float) if self.is_float32 else sizeof(double)
        cdef double* first
        self.regions, self.capacity, self.stride = regions, capacity, stride
        self.weighted_updates = NULL
        for k, array in enumerate(self.declared):
            margin = MARGIN * _width_of(array, stride) * itemsize
            first = <double*>((<Region>regions[k]).data + margin)
            if k == 0:
                self.weights, self.feature_rows = first, Rows(<char*>first, stride * itemsize)
            elif array is WEIGHTED_UPDATES:
                self.weighted_updates = first
            else:
                self.arrays_of_rule[k - 1 - self.is_averaged] = first
        return 0

    cdef int assign_output(self, Py_ssize_t output, Py_ssize_t source, double factor) except -1:
        cdef FeatureArray array
        views = self._in_use()
        for array, values in zip(self.declared, views):
            if not array.is_shared:
                moved = values[:, source] * (factor if array.is_signed else abs(factor))
                values[:, output] = moved + 0.0 if factor else array.initial  # never -0.0
        if factor == 0:
            views[0][0, output] = self.initial_intercept
        cdef double* missed = <double*>self.missed.data
        missed[output] = missed[source] if factor else 0
        self.mark_occupied(0, self.n_features)
        return 0

    cdef int assign_mean(self, Py_ssize_t output, Py_ssize_t n_sources) except -1:
        views = self._in_use()
        for values in views[:1 + self.is_averaged]:
            values[:, output] = np.add.reduce(values[:, :n_sources], axis=1) / n_sources
        self.derive_arrays(dict(zip(self.array_names, views)), output)
        if self.occupancy is not None:
            for values in views[:1 + self.is_averaged]:
                for feature in values[1:, output].nonzero()[0].tolist():
                    self.occupancy.mark(feature, output)
        return 0

    cdef int derive_arrays(self, dict state, columns) except -1:
        """Bring the rule's arrays in line with weights that were changed behind its back."""
        cdef FeatureArray array
        for array in self.declared[1 + self.is_averaged:]:
            if array.name in state and not array.is_shared:
                values = state[array.name]
                values[:, columns] = array.merge(
                    [values[:, columns]], [1], state["weights"][:, columns]
                )
        return 0

    cpdef Py_ssize_t n_bytes(self) except -1:
        return self._bytes_for(self.capacity, self.stride) >> self.is_float32

    cdef Scorer copy(self):
        cdef WeightTable twin = self._without_arrays(self.declared)
        twin.is_float32 = self.is_float32
        twin._point_at(self.regions, self.capacity, self.stride)
        twin._reallocate(self.capacity, self.stride)
        return twin

    cdef Scorer compact(self):
        cdef WeightTable twin = self._without_arrays(self.declared[:1])
        twin._reallocate(_rows_for(self.n_features, self.n_outputs), _stride_for(self.n_outputs))
        self._write_predicting(twin._in_use()[0], False)
        twin.mark_occupied(0, self.n_features)
        return twin

    cdef int expect_compact(self) except -1:
        return self._declare(self.declared[:1])

    cdef int _write_predicting(self, out, bint current) except -1:
        cdef Weights averaged = self.view(current).values
        values = self._in_use()
        if averaged.weighted_update == NULL:
            out[:] = values[0]
        else:
            np.subtract(values[0], np.multiply(values[1], averaged.inverse_total, out), out)
        return 0

    cdef WeightTable _without_arrays(self, tuple declared):
        cdef WeightTable twin = WeightTable.__new__(WeightTable)
        twin._declare(declared)
        twin.limits, twin.is_additive, twin.is_sparse = (
            self.limits, self.is_additive, self.is_sparse
        )
        twin.n_features, twin.n_outputs, twin.scale = self.n_features, self.n_outputs, self.scale
        twin.round_weight, twin.total_round_weight = self.round_weight, self.total_round_weight
        twin.missed, twin.most_missed = self.missed.copy(), self.most_missed * twin.is_averaged
        twin.watch = self.watch if twin.is_averaged else Watch(False, 0, 0, 0)
        twin.initial_weight, twin.initial_intercept = self.initial_weight, self.initial_intercept
        twin.binarizes, twin.binarize_cutoff = self.binarizes, self.binarize_cutoff
        return twin

    cdef dict state(self):
        scalars = self.initial_intercept, self.scale, self.round_weight, self.total_round_weight
        state = dict(zip(SCALARS + self.array_names, (*scalars, *self._in_use())))
        if self.most_missed:
            state["missed_rounds"] = copy_to_array(self.missed.data, (self.n_outputs,), np.float64)
        if self.watch.is_on:
            state |= _watch_state(self.watch)
        return state

    cdef dict packed_state(self, bint as_float32):
        cdef WeightTable table = self
        state = self.state()
        if self.n_outputs == 0:
            return state
        if (self.capacity, self.stride) != _packed_size(self.n_features, self.n_outputs):
            table = self.compact()
        del state["weights"]
        block = table._whole(0)
        return state | {"padded_weights": to_float32(block) if as_float32 else block}

    cdef int restore(self, dict state, Py_ssize_t n_features, Py_ssize_t n_outputs) except -1:
        cdef FeatureArray array
        cdef bint is_packed = "padded_weights" in state
        arrays = []
        for array in () if is_packed else self.declared:
            shape = 1 + n_features, min(n_outputs, 1) if array.is_shared else n_outputs
            arrays.append(read_array(state, array.name, np.float64, shape, LARGEST_VALUE))
        self.initial_intercept = read_number(state, "initial_intercept")
        self.scale = read_number(state, "scale", 1 / RESCALE_AT, 1)
        self.round_weight = read_number(state, "age_weight", 1 / RESCALE_AT, RESCALE_AT)
        self.total_round_weight = read_number(state, "total_age_weight", 0, RESCALE_AT)
        if self.is_averaged and "missed_rounds" in state:
            most = self.total_round_weight
            missed = read_array(state, "missed_rounds", np.float64, (n_outputs,), most)
            self.missed = copy_to_buffer(missed)
        if self.is_averaged and "watched_lead" in state:
            self.watch = _restored_watch(state)
        if is_packed:
            return _adopt(self, state, n_features, n_outputs)
        self.resize(n_features, n_outputs)
        for values, saved in zip(self._in_use(), arrays):
            values[:] = saved
        self.mark_occupied(0, n_features)
        return 0


cdef tuple _packed_size(Py_ssize_t n_features, Py_ssize_t n_outputs):
    return _rows_for(n_features, n_outputs), _stride_for(n_outputs)


cdef int _adopt(
    WeightTable table, dict state, Py_ssize_t n_features, Py_ssize_t n_outputs
) except -1:
    """Score a snapshot's weights where they lie. Only a snapshot never writes to them."""
    require(state.get("frozen") is True and len(table.declared) == 1, "padded_weights")
    require(n_outputs > 0 and not table.is_sparse, "padded_weights")
    capacity, stride = _packed_size(n_features, n_outputs)
    table.is_float32 = read_value(state, "padded_weights", np.ndarray).dtype == np.float32
    dtype, shape = np.float32 if table.is_float32 else np.float64, (capacity + 2 * MARGIN, stride)
    block = read_array(state, "padded_weights", dtype, shape, LARGEST_VALUE)
    table.missed.doubles(n_outputs)
    table.n_features, table.n_outputs = n_features, n_outputs
    return table._point_at([adopted(block)], capacity, stride)


cdef void _rescale(double* values, Py_ssize_t count, double factor) noexcept nogil:
    cdef Py_ssize_t index
    for index in range(count):
        values[index] *= factor
        if fabs(values[index]) < NEGLIGIBLE:  # or it would fade into a subnormal, which is slow
            values[index] = 0
