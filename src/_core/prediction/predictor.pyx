"""Prediction, for live models, snapshots, imports and exports alike.

    example -> schema -> (scaling) -> scorer -> (calibrator) -> encoder -> prediction
"""

cimport cython
cimport numpy as cnp
from libc.math cimport fabs, isfinite
from libc.stdint cimport int64_t
from libc.stdlib cimport qsort

from winnowkit._core.data.batch cimport Batch, check_values
from winnowkit._core.data.row cimport feature_at
from winnowkit._core.features.scaling cimport ScaledBatch
from winnowkit._core.features.schema cimport PendingFeatures
from winnowkit._core.features.tables cimport read_for_scoring
from winnowkit._core.prediction.calibration cimport to_probabilities, write_probabilities
from winnowkit._core.runtime.interrupts cimport CYCLES_PER_THREAD, Interruptible
from winnowkit._core.runtime.locks cimport PyThread_get_thread_ident
from winnowkit._core.runtime.machine cimport atomic_add, atomic_claim, atomic_clear, atomic_read
from winnowkit._core.runtime.memory cimport Buffer
from winnowkit._core.scorer cimport check_scores
from winnowkit._core.simd.dispatch cimport row_loops
from winnowkit._core.targets.labels cimport LabelEncoder

from winnowkit._core.runtime.errors import NotFiniteError, overflow
from winnowkit._core.runtime.interrupts import run_together

cnp.import_array()


@cython.final
cdef class Predictor:
    """All that prediction needs. It never changes, and nothing that it does changes its parts.

    Only a `Model` writes to the parts, under its locks, and never to a scorer that is on lease.
    """

    def __init__(
        self, Schema schema not None, Scaling scaling, Scorer scorer not None,
        Calibrator calibrator, TargetEncoder encoder not None, Lock schema_lock=None,
    ):
        self.schema, self.scaling, self.scorer = schema, scaling, scorer
        self.calibrator, self.encoder = calibrator, encoder
        self.needs_distinct_indices = scaling is not None or not scorer.is_additive
        self.schema_size, self.schema_lock = schema.size(), schema_lock

    def with_outputs(self, Scorer scorer, TargetEncoder encoder):
        """A predictor of other, uncalibrated scores from the same features."""
        cdef Predictor other = Predictor(
            self.schema, self.scaling, scorer, None, encoder, self.schema_lock
        )
        other.schema_size = self.schema_size
        return other

    def probabilities(self, X, Py_ssize_t n_threads):
        return to_probabilities(self.score(X, False, n_threads), self.encoder.is_exclusive())

    def score(self, X, bint decide, Py_ssize_t n_threads):
        """A batch's predictions if `decide`, and otherwise its scores."""
        cdef PendingFeatures pending = PendingFeatures(self.schema)
        pending.known = self.schema_size
        cdef Batch batch = read_for_scoring(
            X, pending, self.schema_lock, self.needs_distinct_indices
        )
        if self.scaling is not None:
            batch = ScaledBatch(batch, self.scaling, self.schema.allows_missing)
        return _BatchScoring(self, batch, decide).run(n_threads)


include "one_example.pxi"
include "batch_scoring.pxi"
