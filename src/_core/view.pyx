"""Reading a whole model, or scoring a whole batch, while other threads go on learning."""

cimport cython
cimport numpy as cnp
from libc.stdint cimport int64_t

from winnowkit._core.input.batch cimport Batch
from winnowkit._core.input.reader cimport Reader
from winnowkit._core.input.tables cimport read_for_scoring
from winnowkit._core.job cimport Job
from winnowkit._core.machine cimport atomic_add
from winnowkit._core.model cimport Model
from winnowkit._core.scorer cimport Scorer, Workspace, check_scores
from winnowkit._core.simd.dispatch cimport row_loops
from winnowkit._core.task.task cimport Task

from winnowkit._core.errors import NotFiniteError, overflow
from winnowkit._core.threads import run_together

cnp.import_array()


@cython.final
cdef class View:
    """The model as it was between two examples, for as long as a `with` block lasts."""

    cdef Model model
    cdef Scorer borrowed
    cdef public Scorer scorer
    cdef public Task task
    cdef Reader reader
    cdef bint wants_state
    cdef dict _state

    def __init__(self, Model model, bint with_state=False):
        self.model, self.reader, self.wants_state = model, Reader(model.schema), with_state

    def __enter__(self):
        cdef Model model = self.model
        model.guard.acquire()
        try:
            self.reader.begin(not model.rule.scorer.is_additive)
            self.scorer = self.borrowed = model.rule.scorer
            self.task = model.task
            if self.wants_state:
                self._state = {
                    "settings": model.settings,
                    "n_seen": model.n_seen,
                    "n_mistakes": model.n_mistakes,
                    "n_updates": model.n_updates,
                    "n_passes": model.n_passes,
                    "n_fit_rows": model.n_fit_rows,
                    "converged": model.converged,
                    **model.schema.state(),
                    **model.rule.state(),
                }
            atomic_add(&self.borrowed.n_borrowers, 1)
        finally:
            model.guard.release()
        return self

    def __exit__(self, *exception):
        atomic_add(&self.borrowed.n_borrowers, -1)

    def state(self):
        """All that the model has learned. Its arrays are valid until the block ends."""
        return {**self._state, **self.task.state(), **self.scorer.state()}

    def score(self, X, bint decide, Py_ssize_t n_threads):
        """Predictions if `decide`, and otherwise scores."""
        cdef Batch batch = read_for_scoring(X, self.reader, self.model.guard)
        cdef _Progress progress = _Progress()
        progress.out = self.task.allocate(batch.n_rows, decide)
        progress.scorer = self.scorer.for_scoring(batch)
        progress.rows_per_step = self.scorer.rows_per_step(batch)
        n_threads = max(1, min(n_threads, batch.n_rows // (4 * progress.rows_per_step)))
        workers = [_Scoring(self, batch, decide, progress) for _ in range(n_threads)]
        try:
            run_together(workers)
        except NotFiniteError:
            batch.check_finite()
            raise overflow(min([(<_Scoring>worker).failed_row for worker in workers])) from None
        return self.task.predictions(progress.out) if decide else progress.out


@cython.final
cdef class _Progress:
    cdef Scorer scorer
    cdef cnp.ndarray out
    cdef Py_ssize_t rows_per_step
    cdef int64_t next_row


@cython.final
cdef class _Scoring(Job):
    """One thread's share: each step takes the next rows that nobody has taken."""

    cdef Scorer scorer
    cdef Task task
    cdef Batch batch
    cdef _Progress progress
    cdef Workspace space
    cdef bint decide
    cdef char* out
    cdef Py_ssize_t out_stride, failed_row

    def __init__(self, View view, Batch batch, bint decide, _Progress progress):
        self.scorer, self.task, self.space = progress.scorer, view.task, view.scorer.workspace()
        self.batch, self.decide, self.progress = batch, decide, progress
        self.out, self.out_stride = cnp.PyArray_BYTES(progress.out), progress.out.strides[0]
        self.failed_row = batch.n_rows

    def __call__(self):
        self.run()

    def cancel(self):
        atomic_add(&self.progress.next_row, self.batch.n_rows)

    cdef int advance(self) except -1 nogil:
        cdef Py_ssize_t start = atomic_add(&self.progress.next_row, self.progress.rows_per_step)
        cdef Py_ssize_t count = min(self.progress.rows_per_step, self.batch.n_rows - start)
        if count <= 0:
            return False
        cdef Py_ssize_t stride = self.scorer.score_stride()
        cdef double* scores = self.space.scores.doubles(count * stride)
        self.scorer.score_rows(self.batch, start, count, self.space, scores)
        if not row_loops.all_finite(scores, count * stride):
            self._check_rows(scores, start, count)
        self.task.write(scores, stride, count, self.out + start * self.out_stride, self.decide)
        return start + count < self.batch.n_rows

    cdef int _check_rows(
        self, const double* scores, Py_ssize_t start, Py_ssize_t count
    ) except -1 nogil:
        cdef Py_ssize_t i
        for i in range(count):
            self.failed_row = start + i
            check_scores(scores + i * self.scorer.score_stride(), self.task.n_units)
        self.failed_row = self.batch.n_rows  # only the padding between rows was at fault
        return 0
