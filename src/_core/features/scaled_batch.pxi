"""A batch whose rows are scaled as they are read."""


@cython.final
cdef class ScaledBatch(Batch):
    def __init__(self, Batch raw, Scaling scaling, bint allows_missing):
        raw.check_indices()
        raw.allows_missing = allows_missing
        self.raw, self.scaling, self.n_rows = raw, scaling, raw.n_rows
        self.examples = raw if isinstance(raw, ExampleBatch) else None
        self.n_values = raw.n_values + (0 if raw.is_matrix else raw.n_rows * scaling.n_centred)
        self.is_float32, self.has_unseen = raw.is_float32, raw.has_unseen

    cdef int read(self, Py_ssize_t i, Row* row, RowStorage storage) except -1 nogil:
        _read_unscaled(self, i, row, storage)
        return self.scaling.apply(row, is_record(self, i), storage)

    cdef Py_ssize_t read_raw(self, Selection rows, RawRow* out, RowStorage storage) except -1 nogil:
        cdef Py_ssize_t k, used = 0, capacity = 0
        cdef Row row
        for k in range(rows.count):
            _read_unscaled(self, selected(rows, k), &row, storage)
            if k == 0:
                capacity = max(self.scaling.room_for(&row), VALUES_IN_CACHE)
                storage.scaled_values.doubles(capacity)
                storage.scaled_indices.ints(capacity)
            elif used + self.scaling.room_for(&row) > capacity:
                return k
            self.scaling.write(
                &row, is_record(self, selected(rows, k)),
                <double*>storage.scaled_values.data + used,
                <int*>storage.scaled_indices.data + used,
            )
            out[k] = RawRow(row.values, row.indices, row.size, False)
            used += row.size
        return rows.count

    cdef int check_finite(self) except -1:
        return self.raw.check_finite()

    cdef Batch for_random_access(self):
        return ScaledBatch(self.raw.for_random_access(), self.scaling, self.raw.allows_missing)

    cdef int check_row(self, Py_ssize_t i) except -1:
        return self.raw.check_row(i)


cdef inline int _read_unscaled(
    ScaledBatch batch, Py_ssize_t i, Row* row, RowStorage storage
) except -1 nogil:
    batch.raw.read_distinct(i, row, storage)
    if not (batch.raw.allows_missing or row_loops.all_finite(row.values, row.size)):
        with gil:  # scaling would hide a NaN
            raise NotFiniteError
    return 0
