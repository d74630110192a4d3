cimport cython
cimport numpy as cnp

from winnowkit._core.data.batch cimport Batch
from winnowkit._core.data.row cimport Row
from winnowkit._core.features.schema cimport PendingFeatures, SchemaSize
from winnowkit._core.runtime.locks cimport Lock
from winnowkit._core.runtime.memory cimport Buffer


cdef Batch read_for_scoring(X, PendingFeatures pending, Lock state_lock, bint merges_repeats)
cdef Batch read_for_learning(X, PendingFeatures pending, cnp.ndarray kept)


cdef struct RowSpan:
    Py_ssize_t start, size
    bint dense, has_unseen, is_record
    SchemaSize schema_size  # of the schema, had it learned the rows up to this one


@cython.final
cdef class ExampleBatch(Batch):
    cdef Buffer values, indices, spans
    cdef bint has_kept_row

    cdef int append(self, const Row* row, bint is_record, SchemaSize schema_size) except -1
    cdef SchemaSize schema_size_through(self, Py_ssize_t i) noexcept

    cdef inline bint is_record(self, Py_ssize_t i) noexcept nogil:
        return (<RowSpan*>self.spans.data)[i].is_record
