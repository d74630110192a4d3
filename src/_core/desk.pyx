"""The scratch space of a one-example call."""

cimport cython

from winnowkit._core.input.draft cimport Draft
from winnowkit._core.input.schema cimport Schema
from winnowkit._core.scorer cimport Scorer


@cython.final
cdef class Desk:
    def __cinit__(self, Schema schema, Scorer scorer):
        self.reader, self.space = Reader(Draft(schema)), scorer.workspace()
