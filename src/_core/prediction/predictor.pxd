cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport int64_t

from winnowkit._core.data.row cimport Row
from winnowkit._core.features.reader cimport LARGE_EXAMPLE, ExampleReader
from winnowkit._core.features.scaling cimport Scaling
from winnowkit._core.features.schema cimport Schema, SchemaSize
from winnowkit._core.prediction.calibration cimport Calibrator
from winnowkit._core.runtime.locks cimport Lock
from winnowkit._core.scorer cimport Scorer, Scratch, check_row
from winnowkit._core.targets.encoder cimport TargetEncoder

cdef enum:
    POOL_SIZE = 64


@cython.final
cdef class Predictor:
    cdef readonly Schema schema
    cdef readonly Scaling scaling  # None without `features`
    cdef readonly Scorer scorer
    cdef readonly Calibrator calibrator  # None without `probability`
    cdef readonly TargetEncoder encoder
    cdef bint needs_distinct_indices
    cdef SchemaSize schema_size  # when this was made; a batch ignores later names
    cdef Lock schema_lock  # None unless a learner may be adding names


@cython.final
cdef class CallScratch:
    cdef int64_t is_taken
    cdef ExampleReader reader
    cdef Scratch scratch

    cdef int _renew(self) except -1

    cdef inline int scale(self, Row* row, Scaling scaling) except -1:
        """Scale the example that was just read."""
        if scaling is None:
            return 0
        if not self.reader.schema.allows_missing:
            check_row(row)  # or scaling would hide a NaN
        return scaling.apply(row, self.reader.is_record, self.scratch.read)

    cdef inline int tidy(self) except -1:
        """Drop the last example, and the memory that it needed if it was large."""
        if self.reader.source is not None:
            self.reader.source = None
        if self.reader.pending.example_size > LARGE_EXAMPLE:
            self._renew()
        return 0


ctypedef object (*OneExampleCall)(Predictor predictor, CallScratch call, x, label)

cdef object predict_one(Predictor predictor, CallScratch call, x, label)
cdef object decision_one(Predictor predictor, CallScratch call, x, label)
cdef object predict_proba_one(Predictor predictor, CallScratch call, x, top)
cdef object explain_one(Predictor predictor, CallScratch call, x, label_and_top)


@cython.final
cdef class ScratchPool:
    cdef Predictor predictor
    cdef int64_t addresses[POOL_SIZE]  # of CallScratch objects, or 0
    cdef list owned

    cdef object run(self, OneExampleCall function, x, label)
    cdef PyObject* _fill(self, size_t slot) except NULL
