"""A matrix with named columns, whose missing values are features too."""


cdef Batch _with_indicators(Batch raw, PendingFeatures pending, Lock state_lock, cnp.ndarray kept):
    cdef RowStorage storage = RowStorage()
    cdef Py_ssize_t i
    cdef bint is_finite
    cdef Row row
    if not pending.schema.marks_missing(kept is not None):
        return raw
    raw.check_indices()
    with nogil:
        is_finite = raw.is_finite_range(0, raw.n_rows, storage)
    if is_finite:
        return raw
    cdef Indicators indicators = Indicators(pending)
    if kept is None:
        _acquire(state_lock)
        try:
            for feature in range(raw.width) if raw.features is None else raw.features.tolist():
                indicators.look_up(feature, False)
        finally:
            _release(state_lock)
    else:
        for i in kept.nonzero()[0]:  # so that names come in the same order in any batches
            raw.read_distinct(i, &row, storage)
            indicators.find_for(&row, True)
    return IndicatedBatch(raw, indicators)


@cython.final
cdef class IndicatedBatch(Batch):
    cdef Batch raw
    cdef Indicators indicators

    def __init__(self, Batch raw, Indicators indicators):
        raw.allows_missing = True
        self.raw, self.indicators, self.n_rows = raw, indicators, raw.n_rows
        self.n_values, self.is_float32 = raw.n_values, raw.is_float32
        self.has_unseen = raw.has_unseen

    cdef int read(self, Py_ssize_t i, Row* row, RowStorage storage) except -1 nogil:
        self.raw.read_distinct(i, row, storage)
        return self.indicators.insert(row, storage)

    cdef int check_finite(self) except -1:
        return self.raw.check_finite()

    cdef Batch for_random_access(self):
        return IndicatedBatch(self.raw.for_random_access(), self.indicators)

    cdef int check_row(self, Py_ssize_t i) except -1:
        return self.raw.check_row(i)
