"""Packs rows that were read from Python objects, so that they can be used without the GIL."""


@cython.final
cdef class ExampleBatch(Batch):
    def __cinit__(self):
        self.values, self.indices, self.spans = Buffer(), Buffer(), Buffer()

    cdef int append(self, const Row* row, bint is_record, SchemaSize schema_size) except -1:
        cdef Py_ssize_t start = self.n_values, stop = start + row.size
        memcpy(self.values.doubles(stop) + start, row.values, row.size * sizeof(double))
        if row.indices != NULL:
            memcpy(self.indices.ints(stop) + start, row.indices, row.size * sizeof(int))
        cdef RowSpan* spans = <RowSpan*>self.spans.reserve((self.n_rows + 1) * sizeof(RowSpan))
        spans[self.n_rows] = RowSpan(
            start, row.size, row.indices == NULL, row.has_unseen, is_record, schema_size
        )
        self.n_rows += 1
        self.n_values = stop
        return 0

    cdef SchemaSize schema_size_through(self, Py_ssize_t i) noexcept:
        return (<RowSpan*>self.spans.data)[i].schema_size

    cdef int read(self, Py_ssize_t i, Row* row, RowStorage storage) except -1 nogil:
        cdef RowSpan* span = <RowSpan*>self.spans.data + i
        row[0] = Row(<double*>self.values.data + span.start, NULL, span.size, span.has_unseen)
        if not span.dense:
            row.indices = <int*>self.indices.data + span.start
        return 0

    cdef Py_ssize_t read_raw(self, Selection rows, RawRow* out, RowStorage storage) except -1 nogil:
        cdef Py_ssize_t k
        cdef Row row
        for k in range(rows.count):
            self.read(selected(rows, k), &row, storage)
            out[k] = RawRow(row.values, row.indices, row.size, False)
        return rows.count
