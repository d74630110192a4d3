"""Scoring a batch, on one thread or several."""


@cython.final
cdef class _BatchScoring:
    cdef Scorer scorer
    cdef Calibrator calibrator
    cdef TargetEncoder encoder
    cdef Batch batch
    cdef bint decide
    cdef cnp.ndarray results
    cdef Py_ssize_t rows_per_step
    cdef int64_t next_row

    def __init__(self, Predictor predictor, Batch batch, bint decide):
        self.calibrator, self.encoder = predictor.calibrator, predictor.encoder
        self.batch, self.decide = batch, decide
        self.results = self.encoder.allocate(batch.n_rows, decide)
        self.scorer = predictor.scorer.for_scoring(batch)
        self.rows_per_step = self.scorer.rows_per_step(batch)

    cdef object run(self, Py_ssize_t most_threads):
        cdef double cycles = self.scorer.cycles_per_row(self.batch) * self.batch.n_rows
        n_threads = <Py_ssize_t>max(1.0, min(<double>most_threads, cycles / CYCLES_PER_THREAD))
        workers = [_ScoringThread(self) for _ in range(n_threads)]
        try:
            run_together(workers, self.cancel)
        except NotFiniteError:
            self.batch.check_finite()
            raise overflow(min([worker.failed_row for worker in workers])) from None
        return self.encoder.predictions(self.results) if self.decide else self.results

    def cancel(self):
        atomic_add(&self.next_row, self.batch.n_rows)

    cdef int step(self, Scratch scratch, Py_ssize_t* failed) except -1 nogil:
        """Score the next rows that no thread has taken, and return whether more remain.

        If a score is not finite, its row is left in `failed`.
        """
        cdef Py_ssize_t start = atomic_add(&self.next_row, self.rows_per_step)
        cdef Py_ssize_t count = min(self.rows_per_step, self.batch.n_rows - start)
        if count <= 0:
            return False
        cdef Py_ssize_t i, stride = self.scorer.score_stride()
        cdef double* scores = scratch.scores.doubles(count * stride)
        self.scorer.score_rows(self.batch, start, count, scratch, scores)
        if self.calibrator is not None:
            for i in range(count):
                self.calibrator.apply(scores + i * stride)
        if not row_loops.all_finite(scores, count * stride):
            for i in range(count):
                failed[0] = start + i
                check_scores(scores + i * stride, self.encoder.n_outputs)
            failed[0] = self.batch.n_rows  # only the padding between rows was at fault
        cdef char* out = <char*>cnp.PyArray_GETPTR1(self.results, start)
        self.encoder.write(scores, stride, count, out, self.decide)
        return start + count < self.batch.n_rows


@cython.final
cdef class _ScoringThread(Interruptible):
    cdef _BatchScoring shared
    cdef Scratch scratch
    cdef readonly Py_ssize_t failed_row

    def __init__(self, _BatchScoring shared):
        self.shared, self.scratch = shared, shared.scorer.new_scratch()
        self.failed_row = shared.batch.n_rows

    def __call__(self):
        self.run()

    cdef int advance(self) except -1 nogil:
        return self.shared.step(self.scratch, &self.failed_row)
