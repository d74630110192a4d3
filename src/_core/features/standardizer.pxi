"""Learns a scaling: from all rows before a `fit`, and from a stream for as long as it lasts.

Statistics are looked at only at checkpoints, which depend on the rows alone, and the scaling is
replaced only when it is clearly out of date. So a steady stream soon stops changing it. Of such a
stream one row in eight is measured, and all of them again once any field seems to be changing.
"""

cdef enum:
    SHORT_WAIT = 8  # rows between checkpoints, while a field is new or has just moved
    LONG_WAIT = 64
    FIRST_ROWS = 1024  # are all measured, so that rare fields get a scale
    MOST_SPARSE_FIELDS = 128  # with more, the data is wide
    MOST_FIELDS = 1 << 16
    FIELD_DOUBLES = sizeof(Field) // sizeof(double)

cdef double YOUNG = 32  # values
cdef double TOLERANCE = 0.25  # of a shift in deviations, and of a factor as a fraction
cdef double HYSTERESIS = 0.05  # of the share of zeros
# In wide data, a field that is this many times the common scale gets its own.
cdef double LARGE_IF_FREQUENT = 1.5, LARGE = 32
cdef tuple BY_FEATURE = (("scaled_features", "scales"), ("tracked_features", "field_statistics"))


@cython.final
cdef class Standardizer:
    """A field is tracked from its first value other than 0 and 1, so words and flags are free.

    It is centred if its values vary and are mostly not zero. Any other is only divided, so sparse
    rows stay sparse. In wide sparse data the sizes of the values carry meaning, as in tf-idf, so
    there all share one scale, except for fields that are nearly always there, or are large.
    """

    def __init__(self, bint follows, bint takes_logarithms=True):
        self.takes_logarithms = takes_logarithms
        self.follows, self.index, self.fields = follows, FeatureIndex(), Buffer()
        self.scaling = self.served = _scaling((), None, 1, DAMPED) if follows else Scaling()
        self.common, self.looks_for_fields, self.is_alert = winsorized(0, 0, 0), True, True
        self.next_checkpoint = SHORT_WAIT if follows else PY_SSIZE_T_MAX

    cdef bint observe(self, const Row* row, bint is_record) except -1 nogil:
        """Count a row that has been learned. It is read only if `wants_row`.

        Returns whether it is time to `rescale`.
        """
        if self.wants_row():
            self._add(row)
        self.reads_records = is_record  # a checkpoint always follows this, so it is not saved
        self.n_seen += 1
        return self.n_seen == self.next_checkpoint and self._checkpoint()

    cdef double score_lost(self, const Row* row, const double* weights) noexcept nogil:
        """What damping takes from the linear score of a scaled row."""
        return _score_lost(self.scaling, row, weights)

    cdef void vote(
        self, const Row* row, const double* weights, double error, double unit
    ) noexcept nogil:
        """Judge a scaled row's extreme values by a regressor's error, each by up to one `unit`."""
        _vote(self, row, weights, error, unit)

    cdef bint has_new_trust(self) noexcept:
        return any([
            _is_trusted(self.field_at(position))
            != self.scaling.scale_of(self.index.feature(position)).is_trusted
            for position in range(self.index.count)
        ])

    cdef int _add(self, const Row* row) except -1 nogil:
        cdef Py_ssize_t j, position, n_common = 0
        cdef double value, squares = 0, large = LARGE / self.scaling.common.factor
        if self.common.age == 0:
            large = INFINITY
        for j in range(row.size):
            value, position = row.values[j], self.index.find(feature_at(row, j))
            if position >= 0:
                _add_to_field(self.field_at(position), value)
                if isnan(value) and self.sees_indicators and j + 1 < row.size:
                    self.field_at(position).indicator = feature_at(row, j + 1) + 1
            elif (self.looks_for_fields and value != 1 and fabs(value) > 0) or fabs(value) > large:
                if self.index.count < MOST_FIELDS:
                    _add_to_field(self._track(feature_at(row, j)), value)
            if self.is_wide and fabs(value) > 0 and (
                position < 0 or self.scaling.index.find(feature_at(row, j)) < 0
            ):
                squares += value * value
                n_common += 1
        if n_common:
            add_value(&self.common, sqrt(squares / n_common))
        # A field that is nearly always there shows in any one row, so the others need no search.
        self.looks_for_fields = not self.is_wide
        self.n_rows += 1
        return 0

    cdef Field* _track(self, Py_ssize_t feature) except NULL nogil:
        self.fields.reserve((self.index.count + 1) * sizeof(Field))
        cdef Field* field = self.field_at(self.index.add(feature))
        memset(field, 0, sizeof(Field))
        field.values = winsorized(0, 0, 0)
        field.first_row = field.checked_row = self.n_rows
        return field

    cdef bint _checkpoint(self) except -1 nogil:
        """Close the windows that are full, and return whether the scaling is out of date."""
        cdef Py_ssize_t position, n_sparse = 0
        cdef bint is_busy, was_alert = self.is_alert, hurries = self.n_seen < 2 * YOUNG
        cdef double n_new
        cdef Field* field
        self.is_alert = self.n_seen < FIRST_ROWS
        for position in range(self.index.count):
            field = self.field_at(position)
            n_new = field.values.count - field.checked_count
            is_busy = 2 * n_new > self.n_rows - field.checked_row and not self.is_wide
            _count_rows(field, self.n_rows, self.reads_records, FEWEST_ROWS)
            if window_is_full(&field.values, WINDOW):
                _close_field_window(field, self.takes_logarithms)
            n_sparse += _share(field) <= 0.5
            if is_busy:
                hurries |= field.values.age < YOUNG
                self.is_alert |= _is_unsettled(&field.values)
            self.is_alert |= n_new > 0 and _is_moving(&field.values)
        if window_is_full(&self.common, WINDOW):
            close_window(&self.common)
        self.is_wide |= n_sparse > MOST_SPARSE_FIELDS
        if self.is_wide:
            self.is_alert |= self.common.age > 0 and _is_unsettled(&self.common)
            self.is_alert |= _is_moving(&self.common)
            self._drop_sparse_fields()
        self.is_alert, self.looks_for_fields = self.is_alert or hurries, True
        self.next_checkpoint = self.n_seen + (SHORT_WAIT if hurries else LONG_WAIT)
        if was_alert or self.is_alert or self.n_seen // LONG_WAIT % 4 == 0:
            if self._is_out_of_date():
                return True
            _note_required_keys(self)
        return False

    cdef int _drop_sparse_fields(self) except -1 nogil:
        cdef Py_ssize_t position, count = self.index.count
        cdef double factor = self._common_factor()
        cdef Field field
        self.index.clear()
        for position in range(count):
            field = self.field_at(position)[0]
            if _share(&field) > 0.5 - 2 * HYSTERESIS or (
                field.values.age + field.values.count >= field.n_known / LONG_WAIT / 2
                and self.common.age and _size_so_far(&field) * factor > LARGE / 2
            ):
                self.field_at(self.index.add(self.index.feature(position)))[0] = field
        return 0

    cdef double _common_factor(self) noexcept nogil:
        """It stays as it is until it is well out, since a change touches every weight."""
        cdef double ratio = self.common.mean * self.scaling.common.factor
        if self.common.mean < 1e-140 or 1 / (1 + 2 * TOLERANCE) < ratio < 1 + 2 * TOLERANCE:
            return self.scaling.common.factor
        return 1 / self.common.mean

    cdef bint _wanted(self, Py_ssize_t position, Scale* scale) noexcept nogil:
        """Find the scale that a tracked field should have. Returns whether that is its own."""
        cdef const Field* field = self.field_at(position)
        cdef const Scale* now = self.scaling.scale_of(self.index.feature(position))
        cdef bint has_own = now != &self.scaling.common
        scale[0] = now[0]
        if field.values.age == 0:
            return has_own
        cdef double share = _share(field) + (HYSTERESIS if now.shift else 0)
        cdef bint centres = field.values.variance > 0 and share > (0.9 if self.is_wide else 0.5)
        cdef bint is_frequent = share + has_own * HYSTERESIS > 0.5
        is_frequent &= has_own or field.n_known >= 2 * YOUNG
        if self.is_wide and not (centres and field.n_known >= YOUNG):
            centres = now.shift != 0 and centres
            if not centres and (
                field.values.age < SHORT_WAIT or self.common.age == 0
                or _magnitude(field) * self._common_factor() * (1 + has_own * TOLERANCE)
                < (LARGE_IF_FREQUENT if is_frequent else LARGE)
            ):
                return False
        scale[0] = _suited(field, centres)
        return scale.factor != 0

    cdef bint _is_out_of_date(self) noexcept nogil:
        cdef Py_ssize_t position, n_own = 0
        cdef const Scale* now
        cdef Scale wanted
        for position in range(self.index.count):
            now = self.scaling.scale_of(self.index.feature(position))
            if self._wanted(position, &wanted):
                n_own += 1
                if now == &self.scaling.common or not _is_close(now, &wanted):
                    return True
        return (
            n_own != self.scaling.index.count
            or self._common_factor() != self.scaling.common.factor
        )

    cdef Rescaling rescale(self):
        """Take on the scaling that the statistics call for.

        Neither this nor what a rule does with the result runs any Python code, so Ctrl-C cannot
        leave a model half changed.
        """
        cdef Buffer wanted = Buffer()
        cdef Scale* scales = <Scale*>wanted.reserve(self.index.count * sizeof(Scale))
        cdef Py_ssize_t position
        features = []
        for position in range(self.index.count):
            if self._wanted(position, scales + len(features)):
                features.append(self.index.feature(position))
        cdef Scaling scaling = _scaling(features, wanted, self._common_factor(), DAMPED)
        cdef Rescaling rescaling = Rescaling(self.scaling, scaling, in_stream=True)
        self.scaling = self.served = scaling
        return rescaling

    cdef int fit(self, ScaledBatch batch, const Py_ssize_t* rows, Py_ssize_t n_rows) except -1:
        """Find the bounds from a sample, taken as a stream, and then measure all the rows."""
        cdef RowStorage storage = RowStorage()
        cdef Interruptible interrupts = Interruptible()
        cdef Py_ssize_t k, i, n_sampled = min(max(n_rows, 512), 2048)
        cdef double place = 0
        cdef Row row
        with nogil:
            for k in range(n_sampled + n_rows):
                if k == n_sampled:
                    _start_counting(self)
                # The golden ratio spreads the sample evenly, however the rows are sorted.
                place += 0.6180339887498949 - floor(place + 0.6180339887498949)
                i = rows[<Py_ssize_t>(place * n_rows) % n_rows if k < n_sampled else k - n_sampled]
                batch.raw.read_distinct(i, &row, storage)
                self.is_alert = True
                if self.observe(&row, is_record(batch, i)):
                    with gil:
                        self.rescale()
                if k % 64 == 0:
                    interrupts.check()
            _finish_counting(self)
        self.scaling = _scaling((), None, self.scaling.common.factor, DAMPED)  # for no hysteresis
        self.rescale()
        return 0

    cdef int assume(self, Scaling scaling) except -1:
        """Go on from a scaling that came with no statistics, as if a few rows had led to it."""
        cdef Buffer kept = Buffer()
        cdef Scale* scales = <Scale*>kept.reserve(scaling.index.count * sizeof(Scale))
        cdef const Scale* scale
        cdef Field* field
        for position in range(scaling.index.count):
            scale = scaling.scale_at(position)
            if _is_same(scale, &scaling.common) or self.index.count == MOST_FIELDS:
                continue
            scales[self.index.count] = scale[0]
            field = self._track(scaling.index.feature(position))
            field.per_unit, field.is_required = scale.per_unit, scale.is_required
            field.indicator = scale.indicator
            field.trust = MOST_TRUST if scale.is_trusted else 0
            field.first_row, field.n_known = -ROWS_PER_ABSENCE * scale.is_required, YOUNG
            field.values = winsorized(YOUNG, min(1 / scale.factor, LARGEST_VALUE), 0)
            if scale.shift:
                field.n_nonzero = YOUNG
                field.values = winsorized(YOUNG, scale.shift, field.values.mean * field.values.mean)
        self.scaling = _scaling(self.index.as_array().tolist(), kept, scaling.common.factor, DAMPED)
        self.served = scaling
        return 0

    cdef Py_ssize_t n_bytes(self) noexcept:
        return self.index.count * (sizeof(Field) + 32) + self.served.index.count * 96

    cdef dict state(self, bint frozen):
        if not self.follows:
            return {}
        if frozen or self.served is not self.scaling:
            return self.served.state()
        return self.scaling.state() | {
            "tracked_features": self.index.as_array(),
            "field_statistics": copy_to_array(
                self.fields.data, (self.index.count, FIELD_DOUBLES), np.float64
            ),
            "common_statistics": winsorized_array(&self.common),
            "field_rows": np.array([self.n_seen, self.n_rows, self.next_checkpoint], np.int64),
            "field_flags": np.array([self.is_wide, self.looks_for_fields, self.is_alert], np.int64),
        }

    cdef int restore(self, dict state, Py_ssize_t width) except -1:
        if not self.follows:
            return 0
        self.scaling = self.served = _restored_scaling(state, width)
        if "tracked_features" not in state:
            return 0 if state["frozen"] is True else self.assume(self.served)
        for feature in _read_features(state, "tracked_features", width):
            self.index.add(feature)
        shape = self.index.count, FIELD_DOUBLES
        fields = read_array(state, "field_statistics", np.float64, shape, 1e300)
        _check_indicators(fields[:, FIELD_DOUBLES - 1], width, "field_statistics")
        self.fields = copy_to_buffer(fields)
        for position in range(self.index.count):
            require(_is_sound_field(self.field_at(position)), "field_statistics")
        self.common = read_winsorized(state, "common_statistics")
        rows = read_indices(state, "field_rows", (3,), 0, 2**62)
        self.n_seen, self.n_rows, self.next_checkpoint = rows
        require(0 < self.rows_until_change() <= LONG_WAIT, "field_rows")
        flags = read_indices(state, "field_flags", (3,), 0, 2)
        self.is_wide, self.looks_for_fields, self.is_alert = flags
        return 0

    # These work on saved states.

    @staticmethod
    def features_in(dict state):
        return [state[key] for key, _ in BY_FEATURE if key in state]

    @staticmethod
    def renumbered(dict state, numbers):
        """The part of a state that changes if each feature gets a new number, or -1 to go."""
        changed = {}
        for key, values in BY_FEATURE:
            if key in state:
                kept = numbers[state[key]] >= 0
                changed[key] = numbers[state[key]][kept].astype(np.int64)
                changed[values] = rows = state[values][kept]
                indicators = rows[:, rows.shape[1] - 1]  # the last column, in both
                indicators[:] = np.append(0, numbers + 1)[indicators.astype(np.intp)]
        return changed

    @staticmethod
    def merged(list states, list placements, list shares):
        """(the state of the pooled statistics, how each model must be rescaled to suit it)"""
        if "scales" not in states[0]:
            return {}, [None] * len(states)
        return _merged(states, placements, shares)


cdef int _note_required_keys(Standardizer standardizer) except -1 nogil:
    """Change no scale for their sake, so that records teach just what a table of them does."""
    cdef Py_ssize_t position
    cdef const Scale* noted
    cdef Scale wanted
    for position in range(standardizer.scaling.n_centred):
        noted = standardizer.scaling.scale_at(position)
        wanted = _with_key(standardizer, position)
        if noted.is_required != wanted.is_required or noted.indicator != wanted.indicator:
            with gil:
                standardizer.scaling = _with_required_keys(standardizer)
            break
    return 0


cdef Scaling _with_required_keys(Standardizer standardizer):
    cdef Scaling old = standardizer.scaling
    cdef Buffer scales = old.scales.copy()
    for position in range(old.n_centred):
        (<Scale*>scales.data)[position] = _with_key(standardizer, position)
    return _scaling(old.index.as_array().tolist(), scales, old.common.factor, DAMPED)


cdef inline Scale _with_key(Standardizer standardizer, Py_ssize_t position) noexcept nogil:
    """A scale, with what is now known of its field's key."""
    cdef Scale scale = standardizer.scaling.scale_at(position)[0]
    cdef Py_ssize_t tracked = standardizer.index.find(standardizer.scaling.index.feature(position))
    scale.is_required = 0 if tracked < 0 else standardizer.field_at(tracked).is_required
    scale.indicator = 0 if tracked < 0 else standardizer.field_at(tracked).indicator
    return scale


cdef void _start_counting(Standardizer standardizer) noexcept nogil:
    """Empty every window, and keep only its bounds. No checkpoint closes it."""
    cdef Py_ssize_t position
    cdef Field* field
    for position in range(standardizer.index.count):
        field = standardizer.field_at(position)
        clear_window(&field.values)
        field.n_zeros = field.n_missing = 0
    clear_window(&standardizer.common)
    standardizer.n_rows, standardizer.next_checkpoint = 0, PY_SSIZE_T_MAX


cdef int _finish_counting(Standardizer standardizer) except -1 nogil:
    cdef Py_ssize_t position
    cdef Field* field
    for position in range(standardizer.index.count):
        field = standardizer.field_at(position)
        field.first_row = field.checked_row = field.checked_count = field.is_required = 0
        field.n_known = field.n_nonzero = field.n_absent = 0
        _count_rows(field, standardizer.n_rows, standardizer.reads_records, 1)
        take_window(&field.values)
        field.checked_count = 0
    take_window(&standardizer.common)
    standardizer.next_checkpoint = standardizer.n_seen + LONG_WAIT
    return standardizer._drop_sparse_fields() if standardizer.is_wide else 0


cdef inline bint _is_unsettled(const Winsorized* values) noexcept nogil:
    return min(values.n_since_start, values.age) < ENOUGH_VALUES or values.n_narrow > 0


cdef inline bint _is_moving(const Winsorized* values) noexcept nogil:
    return values.has_moved or values.n_clipped > 1 + values.count / 4


cdef inline double _size_so_far(const Field* field) noexcept nogil:
    return _magnitude(field) if field.values.age else INFINITY if field.per_unit else fabs(
        field.values.origin
    )


cdef inline bint _is_close(const Scale* now, const Scale* wanted) noexcept nogil:
    return (
        now.per_unit == wanted.per_unit and now.is_trusted == wanted.is_trusted
        and now.is_clock == wanted.is_clock and now.is_rough == wanted.is_rough
        and (now.shift == 0) == (wanted.shift == 0)
        and fabs(now.shift - wanted.shift) * wanted.factor <= TOLERANCE
        and 1 / (1 + TOLERANCE) <= now.factor / wanted.factor <= 1 + TOLERANCE
    )
