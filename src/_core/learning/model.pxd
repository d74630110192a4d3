cimport cython
from libc.stdint cimport int64_t

from winnowkit._core.data.row cimport Row
from winnowkit._core.features.scaling cimport ScaledBatch, Standardizer
from winnowkit._core.features.schema cimport PendingFeatures, Schema, SchemaSize
from winnowkit._core.prediction.calibration cimport Calibrator
from winnowkit._core.prediction.predictor cimport CallScratch, Predictor
from winnowkit._core.runtime.limits cimport LimitChecker
from winnowkit._core.runtime.locks cimport Lock
from winnowkit._core.scorer cimport Scorer, Scratch, UpdateRule
from winnowkit._core.targets.chunk cimport Chunk
from winnowkit._core.targets.encoder cimport EncodedTargets, TargetEncoder
from winnowkit._core.targets.labels cimport ClassBalance

cdef enum:
    ROUNDS_BETWEEN_RELEASES = 256  # of spare names


@cython.final
cdef class Counters:
    cdef public int64_t n_seen, n_mistakes, n_updates, n_skipped, n_passes, n_fit_rows
    cdef public double recent_errors, recent_examples
    cdef public bint converged

    cpdef dict state(self)
    cdef void add(self, const Chunk* chunk) noexcept nogil


@cython.final
cdef class Model:
    cdef Predictor predictor
    cdef readonly UpdateRule rule
    cdef Standardizer standardizer  # None without `features`
    cdef ClassBalance balance  # None unless class_weight is "balanced"
    cdef readonly Counters counters
    cdef readonly LimitChecker limits
    cdef readonly dict settings
    cdef readonly bint frozen  # it is a snapshot's, and has only what prediction needs

    cdef readonly Lock writer_lock  # held by a learning call from start to end
    cdef Lock state_lock  # held while the model changes, or `call` is in use
    cdef CallScratch call  # None until `find_scratch`
    cdef object __weakref__
    cdef EncodedTargets encoded

    cpdef bint learn_one(self, x, y, weight) except -1
    cpdef bint has_spare_names(self, Py_ssize_t n_more=*) except -1

    cdef int lock_for_write(self) except -1
    cdef int learn_chunk(
        self, Chunk* chunk, EncodedTargets encoded, Scratch scratch
    ) except -1 nogil
    cdef int observe(self, const Row* unscaled, bint is_record) except -1 nogil
    cdef int add_names(self, PendingFeatures pending, bint is_float32) except -1
    cdef int drop_names(
        self, PendingFeatures pending, SchemaSize schema_size, bint keeps_columns
    ) except -1
    cdef int learn_new_labels(self, Chunk* chunk, EncodedTargets encoded, Scratch scratch) except -1
    cdef int grow_to(self, TargetEncoder encoder) except -1
    cdef bint count_votes(self) except -1
    cdef int fit_scaling(
        self, ScaledBatch batch, const Py_ssize_t* rows, Py_ssize_t n_rows
    ) except -1
    cdef dict copied_state(self, bint frozen)

    cdef int _assemble(self, Schema schema, Calibrator calibrator, TargetEncoder encoder) except -1
    cdef int _reassemble(self, TargetEncoder encoder=*) except -1
    cdef int _set_limits(self, LimitChecker limits) except -1
    cdef int _learn_row(self, const Row* unscaled, double weight) except -1
    cdef int _lock_unshared(self) except -1
    cdef int _rescale(self) except -1
    cdef Py_ssize_t _other_bytes(self) noexcept
    cdef void _calibrate_and_count(self, Chunk* chunk, EncodedTargets encoded) noexcept nogil


cdef int find_scratch(Model model) except -1


@cython.final
cdef class Savepoint:
    cdef TargetEncoder encoder
    cdef Scorer scorer  # None unless the new encoder rearranges its outputs
    cdef dict state  # of the rule and the calibrator, likewise

    cdef int roll_back(self, Model model) except -1
