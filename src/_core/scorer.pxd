cimport cython
from libc.stdint cimport int64_t

from winnowkit._core.data.batch cimport Batch, RowStorage, prefetch_row
from winnowkit._core.data.row cimport Row, Rows
from winnowkit._core.features.scaling cimport Rescaling, Standardizer
from winnowkit._core.runtime.limits cimport LimitChecker
from winnowkit._core.runtime.memory cimport Buffer
from winnowkit._core.targets.chunk cimport Chunk


cdef class Scratch:
    cdef RowStorage read, widened, prepared
    cdef Buffer scores, targets, errors
    cdef Buffer parts, order  # of an explanation
    cdef Py_ssize_t row_number  # in the batch that is being learned
    cdef Py_ssize_t position_in_step


cdef class Scorer:
    cdef LimitChecker limits
    cdef readonly Py_ssize_t n_features, n_outputs
    cdef bint is_additive  # in the input, so repeated indices need no merging
    cdef bint explains_by_feature
    cdef Rows feature_rows  # if it has weights for each feature
    cdef int64_t n_borrowers

    cdef Scratch new_scratch(self)
    cdef int score(self, Row* row, Scratch scratch, double* scores) except -1 nogil
    cdef int score_rows(
        self, Batch batch, Py_ssize_t start, Py_ssize_t count, Scratch scratch, double* scores
    ) except -1 nogil
    cdef Py_ssize_t explain(
        self, const Row* row, Py_ssize_t output, Scratch scratch, Buffer parts
    ) except -1
    cdef object key_of_part(self, Py_ssize_t position)
    cdef Scorer for_scoring(self, Batch batch)
    cdef double cycles_per_row(self, Batch batch) noexcept nogil
    cdef Py_ssize_t rows_per_step(self, Batch batch) noexcept nogil

    cdef int set_limits(self, LimitChecker limits) except -1
    cdef int check_room(self, Py_ssize_t n_features, Py_ssize_t n_outputs) except -1
    cdef int resize(self, Py_ssize_t n_features, Py_ssize_t n_outputs) except -1
    cdef int assign_output(self, Py_ssize_t output, Py_ssize_t source, double factor) except -1
    cdef int assign_mean(self, Py_ssize_t output, Py_ssize_t n_sources) except -1
    cdef int fall_behind(self, Py_ssize_t start, Py_ssize_t stop, bint as_absent) except -1
    cdef bint has_spare_names(self, Py_ssize_t n_names) noexcept

    cpdef Py_ssize_t n_bytes(self) except -1
    cdef Scorer copy(self)
    cdef Scorer compact(self)
    cdef int expect_compact(self) except -1
    cdef dict state(self)
    cdef dict packed_state(self, bint as_float32)
    cdef int restore(self, dict state, Py_ssize_t n_features, Py_ssize_t n_outputs) except -1

    @cython.final
    cdef inline Py_ssize_t score_stride(self) noexcept nogil:
        """The distance between rows of scores, which are written in whole vectors."""
        return 1 if self.n_outputs <= 1 else (self.n_outputs + 7) & ~7


cdef object to_float32(array)
cdef int refuse_overflow() except -1 nogil
cdef int check_row(const Row* row) except -1 nogil
cdef int check_scores(const double* scores, Py_ssize_t n_outputs) except -1 nogil


cdef double LARGEST_WEIGHT


cdef enum:
    EARLY_ROUNDS = 100  # what a stream brings within them is not late


cdef class UpdateRule:
    cdef Scorer scorer
    cdef readonly bint symmetric
    cdef readonly bint averages
    cdef readonly bint needs_scaling, gives_logits
    cdef bint votes_on_extremes  # so no field's logarithm is taken
    cdef Standardizer standardizer  # its model's, or None

    cdef int start(self, Py_ssize_t n_columns, bint is_float32) except -1
    cdef int start_fit(self, Batch batch, const Py_ssize_t* rows, Py_ssize_t n_rows) except -1
    cdef int start_pass(self) except -1
    cpdef finish_fit(self)
    cdef Py_ssize_t look_ahead(
        self, Batch batch, const Py_ssize_t* rows, Py_ssize_t n_rows, Scratch scratch
    ) except -1 nogil
    cdef int learn_chunk(self, Chunk* chunk, Scratch scratch) except -1 nogil
    cdef int rescale(self, Rescaling rescaling) except -1
    cdef int start_late_class(self, Py_ssize_t output, Py_ssize_t n_others) except -1
    cdef int assign_output(self, Py_ssize_t output, Py_ssize_t source, double factor) except -1
    cdef dict state(self)
    cdef int restore(self, dict state) except -1


cdef inline void prefetch_ahead(const Chunk* chunk, Py_ssize_t k) noexcept nogil:
    if chunk.scattered and k + 8 < chunk.count:
        prefetch_row(chunk.rows + k + 8)
