"""The two halves of a learner: a scorer, and the update rule that changes it."""

import numpy as np

from libc.float cimport FLT_MAX
from libc.math cimport isfinite

from winnowkit._core.simd.dispatch cimport row_loops

from winnowkit._core.runtime.errors import NotFiniteError


cdef object to_float32(array):
    if array.size and max(array.max(), -array.min()) > FLT_MAX:
        raise ValueError("this model has values too large for float32: keep the default dtype")
    with np.errstate(under="ignore"):
        return array.astype(np.float32, copy=False)


cdef int refuse_overflow() except -1 nogil:
    with gil:
        raise NotFiniteError


cdef int check_row(const Row* row) except -1 nogil:
    return 0 if row_loops.all_finite(row.values, row.size) else refuse_overflow()


cdef int check_scores(const double* scores, Py_ssize_t n_outputs) except -1 nogil:
    if isfinite(scores[0]) if n_outputs <= 1 else row_loops.all_finite(scores, n_outputs):
        return 0
    return refuse_overflow()


cdef class Scratch:
    """One thread's scratch space, so that scoring allocates nothing and changes nothing."""

    def __cinit__(self):
        self.read, self.widened, self.prepared = RowStorage(), RowStorage(), RowStorage()
        self.scores, self.targets, self.errors = Buffer(), Buffer(), Buffer()
        self.parts, self.order = Buffer(), Buffer()


cdef class Scorer:
    """Gives one score for each output. Input that is not finite must give a score that is not."""

    def coefficients(self, outputs):
        """(coefficients, intercepts), with a row for each of `outputs`."""
        raise NotImplementedError

    cdef Scratch new_scratch(self):
        return Scratch()

    cdef int score(self, Row* row, Scratch scratch, double* scores) except -1 nogil:
        """Score a row with no repeated index, and leave it in the form that the rule needs."""
        with gil:
            raise NotImplementedError

    cdef int score_rows(
        self, Batch batch, Py_ssize_t start, Py_ssize_t count, Scratch scratch, double* scores
    ) except -1 nogil:
        """Give the same bits as `score`, `score_stride` apart."""
        cdef Row row
        cdef Py_ssize_t i
        for i in range(count):
            batch.read_distinct(start + i, &row, scratch.read)
            self.score(&row, scratch, scores + i * self.score_stride())
        return 0

    cdef Py_ssize_t explain(
        self, const Row* row, Py_ssize_t output, Scratch scratch, Buffer parts
    ) except -1:
        """Write what adds up to an output's score, the intercept last. Return how many precede it.

        If it `explains_by_feature`, there is one for each of the row's values.
        """
        raise NotImplementedError

    cdef object key_of_part(self, Py_ssize_t position):
        return position

    cdef Scorer for_scoring(self, Batch batch):
        """A scorer that gives the same bits for this batch, as fast as can be."""
        batch.check_indices()
        return self

    cdef double cycles_per_row(self, Batch batch) noexcept nogil:
        """A rough cost of scoring."""
        return 1

    cdef Py_ssize_t rows_per_step(self, Batch batch) noexcept nogil:
        """How many rows to work on between looks at the clock."""
        return 1

    cdef int set_limits(self, LimitChecker limits) except -1:
        self.limits = limits
        return 0

    cdef int check_room(self, Py_ssize_t n_features, Py_ssize_t n_outputs) except -1:
        """Refuse a size that is past the limits."""
        raise NotImplementedError

    cdef int resize(self, Py_ssize_t n_features, Py_ssize_t n_outputs) except -1:
        """Add features and outputs in their initial state, or drop features that never left it."""
        raise NotImplementedError

    cdef int assign_output(self, Py_ssize_t output, Py_ssize_t source, double factor) except -1:
        """Make an output a multiple of another. A factor of 0 gives the initial state."""
        raise NotImplementedError

    cdef int assign_mean(self, Py_ssize_t output, Py_ssize_t n_sources) except -1:
        """Make a new output the mean of the first few."""
        raise NotImplementedError

    cdef int fall_behind(self, Py_ssize_t start, Py_ssize_t stop, bint as_absent) except -1:
        """Note that these outputs' averages are out of date. See linear/catching_up.pxi.

        With `as_absent`, they are labels that no example has had so far.
        """
        raise NotImplementedError

    cdef bint has_spare_names(self, Py_ssize_t n_names) noexcept:
        """Whether, with this many, it would be time to let go of the names that it does not use."""
        return False

    cpdef Py_ssize_t n_bytes(self) except -1:
        raise NotImplementedError

    cdef Scorer copy(self):
        raise NotImplementedError

    cdef Scorer compact(self):
        """A copy that scores the same, without what only learning needs."""
        return self.copy()

    cdef int expect_compact(self) except -1:
        """Get ready to restore the state of a compact copy."""
        return 0

    cdef dict state(self):
        """Named values and arrays. The arrays may be views of live memory."""
        raise NotImplementedError

    cdef dict packed_state(self, bint as_float32):
        """Of a compact copy: a state whose large arrays `restore` can score in place."""
        raise NotImplementedError

    cdef int restore(self, dict state, Py_ssize_t n_features, Py_ssize_t n_outputs) except -1:
        raise NotImplementedError


# Far below the largest float, so that a model can still score the examples it was taught.
LARGEST_WEIGHT = 1e150
cdef Py_ssize_t MOST_SOURCES = 8  # so that a new class costs the same however many there are


cdef class UpdateRule:
    """Owns a scorer, and changes it one example at a time.

    A rule is `symmetric` if the negation of an output is what it would learn from opposite labels.
    It `averages` if predictions come from more than the current hypothesis.
    If it `needs_scaling`, its model standardises rows even without `features`.
    It `gives_logits` if it minimises the log loss.
    """

    cdef int start(self, Py_ssize_t n_columns, bint is_float32) except -1:
        """See the shape of the first input. `n_columns` is 0 if it has no fixed width."""
        return 0

    cdef int start_fit(self, Batch batch, const Py_ssize_t* rows, Py_ssize_t n_rows) except -1:
        """See all the rows that `fit` will make its passes over."""
        return 0

    cdef int start_pass(self) except -1:
        return 0

    cpdef finish_fit(self):
        pass

    cdef Py_ssize_t look_ahead(
        self, Batch batch, const Py_ssize_t* rows, Py_ssize_t n_rows, Scratch scratch
    ) except -1 nogil:
        """See the rows that come next, and return how many of them to learn in one step."""
        return min(n_rows, self.scorer.rows_per_step(batch))

    cdef int learn_chunk(self, Chunk* chunk, Scratch scratch) except -1 nogil:
        """Score each row, and then learn from it. An update that would overflow changes nothing."""
        with gil:
            raise NotImplementedError

    cdef int rescale(self, Rescaling rescaling) except -1:
        """Keep what has been learned, now that rows are scaled in another way."""
        raise NotImplementedError

    cdef int start_late_class(self, Py_ssize_t output, Py_ssize_t n_others) except -1:
        """Start from the mean of other classes, which is never the highest score.

        Their outputs have learned to say no to most rows, so a blank one would beat them all.
        """
        return self.scorer.assign_mean(output, min(n_others, MOST_SOURCES)) if n_others > 1 else 0

    cdef int assign_output(self, Py_ssize_t output, Py_ssize_t source, double factor) except -1:
        return self.scorer.assign_output(output, source, factor)

    cdef dict state(self):
        """What the rule has learned outside its scorer."""
        return {}

    cdef int restore(self, dict state) except -1:
        """Called once the scorer is in place."""
        return 0

    def pruned(self, dict state, kept):
        """Its part of a saved state that changes if only these features are kept."""
        return {}

    def with_outputs(self, dict state, outputs):
        """Its part of a saved state that changes if only these outputs are kept."""
        return {}

    def refresh(self):
        """Recompute what was derived from scores, once the scorer has lost an output."""
