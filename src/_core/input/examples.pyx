"""Rows that were read one by one from Python objects, packed so that the GIL can go."""

cimport cython
from libc.string cimport memcpy

from winnowkit._core.input.batch cimport prefetch_span
from winnowkit._core.input.storage cimport RowStorage
from winnowkit._core.machine cimport prefetch


@cython.final
cdef class ExampleBatch(Batch):
    def __cinit__(self):
        self.values, self.indices, self.spans = Buffer(), Buffer(), Buffer()

    cdef int append(self, const Row* row, Extent extent) except -1:
        cdef Py_ssize_t start = self.n_values, stop = start + row.size
        memcpy(self.values.doubles(stop) + start, row.values, row.size * sizeof(double))
        if row.indices != NULL:
            memcpy(self.indices.ints(stop) + start, row.indices, row.size * sizeof(int))
        cdef Span* spans = <Span*>self.spans.reserve((self.n_rows + 1) * sizeof(Span))
        spans[self.n_rows] = Span(start, row.size, row.indices == NULL, extent)
        self.n_rows += 1
        self.n_values = stop
        return 0

    cdef Extent extent_through(self, Py_ssize_t i) noexcept:
        return (<Span*>self.spans.data)[i].extent

    cdef int read(self, Py_ssize_t i, Row* row, RowStorage storage) except -1 nogil:
        cdef Span* span = <Span*>self.spans.data + i
        row[0] = Row(<double*>self.values.data + span.start, NULL, span.size, False)
        if not span.dense:
            row.indices, row.has_unseen = <int*>self.indices.data + span.start, self.has_unseen
        return 0

    cdef void prefetch_position(self, Py_ssize_t i) noexcept nogil:
        prefetch(<Span*>self.spans.data + i)

    cdef void prefetch_row(self, Py_ssize_t i) noexcept nogil:
        cdef Span* span = <Span*>self.spans.data + i
        prefetch_span(<char*>(<double*>self.values.data + span.start), span.size * sizeof(double))
        if not span.dense:
            prefetch_span(<char*>(<int*>self.indices.data + span.start), span.size * sizeof(int))
