"""Passes over a training set."""

cdef enum:
    MOST_ROWS = 256  # in a chunk
    MOST_SCORES = 4096


cdef inline uint64_t _next_random(uint64_t* state) noexcept nogil:
    """SplitMix64. NumPy's shuffle would cost a third of a pass, and may change between releases."""
    state[0] += 0x9E3779B97F4A7C15ULL
    cdef uint64_t bits = (state[0] ^ (state[0] >> 30)) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL
    return bits ^ (bits >> 31)


@cython.final
cdef class Trainer(Interruptible):
    """Teaches a model the examples that were read for it. `seed` None keeps their order."""

    cdef Model model
    cdef TrainingSet examples
    cdef EncodedTargets encoded
    cdef Py_ssize_t* order
    cdef Py_ssize_t n_rows, position, first_row
    cdef Scratch scratch
    cdef bint shuffled, in_stream
    cdef uint64_t random_state

    def __init__(self, TrainingSet examples not None, seed=None):
        self.model, self.examples, self.encoded = examples.model, examples, examples.encoded
        self.order, self.n_rows = examples.order, examples.n_rows
        self.lock, self.scratch = self.model.state_lock, self.model.rule.scorer.new_scratch()
        if seed is not None:
            self.shuffled, self.random_state = True, seed
            examples.batch = examples.batch.for_random_access()

    def learn_once(self, Py_ssize_t first_row=0):
        """Learn the rows in order, as a stream would. A bad row stops all of them.

        Messages number the rows from `first_row`.
        """
        self.in_stream, self.first_row = True, first_row
        self.examples.batch.check_finite()
        if self.n_rows == 0:
            return
        cdef Savepoint before = None
        try:
            self.examples.pending.stage(self.lock)
            self.model.lock_for_write()
        except BaseException:
            with self.lock:
                self.examples.pending.unstage()
            raise
        try:
            if self.examples.encoder is not self.model.predictor.encoder:
                before = Savepoint(self.model, self.examples.encoder)
            self.examples.grow_model()
        except BaseException:
            self._roll_back(before)
            raise
        finally:
            self.lock.release()
        try:
            self._run_checked()
        except BaseException:
            self.model.lock_for_write()
            try:
                self._roll_back(before)
            finally:
                self.lock.release()
            raise

    def run_pass(self, on_pause=None):
        self.position, self.on_pause = 0, on_pause
        if self.shuffled:
            self._shuffle()
        self.model.rule.start_pass()
        try:
            self._run_checked()
        finally:
            self.on_pause = None
        if self.model.count_votes():
            self.examples.scale()
            if self.shuffled:
                self.examples.batch = self.examples.batch.for_random_access()

    cdef void _shuffle(self) noexcept:
        cdef Py_ssize_t i, j
        cdef double fraction
        for i in range(self.n_rows - 1, 0, -1):
            fraction = <long long>(_next_random(&self.random_state) >> 12) / <double>(1LL << 52)
            j = <Py_ssize_t>(fraction * (i + 1))
            self.order[i], self.order[j] = self.order[j], self.order[i]

    cdef int _run_checked(self) except -1:
        try:
            return self.run()
        except NotFiniteError:
            self.examples.batch.check_finite()
            row = self.first_row + self.order[self.position]
            raise overflow(row, row if self.in_stream else 0) from None
        except LimitError as error:
            row = self.first_row + self.order[self.position]
            raise at_row(error, row, row if self.in_stream else 0) from None

    cdef int _roll_back(self, Savepoint before) except -1:
        """Leave only the names and classes of the rows that were learned."""
        if self.position == 0:
            self.model.drop_names(self.examples.pending, self.examples.pending.known, False)
            return 0 if before is None else before.roll_back(self.model)
        if not isinstance(self.examples.raw, ExampleBatch):
            return 0
        cdef ExampleBatch batch = self.examples.raw
        used = batch.schema_size_through(self.order[self.position - 1])
        return self.model.drop_names(self.examples.pending, used, True)

    cdef int take_lock(self) except -1:
        self.lock.give_way()
        return self.model.lock_for_write()

    cdef int advance(self) except -1 nogil:
        cdef Py_ssize_t start = self.position, count = self.n_rows - start
        cdef bint observes = self.in_stream and self.model.standardizer is not None
        observes = observes and self.model.standardizer.follows
        if observes:
            count = min(count, self.model.standardizer.rows_until_change())
        count = self.model.rule.look_ahead(
            self.examples.batch, self.order + start, count, self.scratch
        )
        cdef Py_ssize_t most = min(MOST_ROWS, 1 + MOST_SCORES // (1 + self.examples.n_labels))
        if self.in_stream and self.model.balance is not None:
            most = 1  # each row's weight depends on those learned before it
        self.scratch.position_in_step = 0
        try:
            while self.position < start + count:
                self._learn_chunk(min(start + count - self.position, most))
        finally:
            if observes:
                self._observe(start)
        return self.position < self.n_rows

    cdef int _observe(self, Py_ssize_t start) except -1 nogil:
        cdef Py_ssize_t k
        cdef Row row
        for k in range(start, self.position):
            if self.model.standardizer.wants_row():
                self.examples.raw.read_distinct(self.order[k], &row, self.scratch.read)
            self.model.observe(&row, is_record(self.examples.scaled, self.order[k]))
        if self.examples.scaled.scaling is not self.model.standardizer.scaling:
            with gil:
                self.examples.scale()
        return 0

    cdef int _learn_chunk(self, Py_ssize_t most) except -1 nogil:
        cdef RawRow rows[MOST_ROWS]
        cdef Chunk chunk
        chunk.rows, chunk.numbers = rows, self.order + self.position
        chunk.weights, chunk.scattered, chunk.n_learned = self.examples.weights, self.shuffled, 0
        cdef Py_ssize_t n_known = self._count_known(most)
        chunk.has_new_label, chunk.in_stream = n_known == 0, self.in_stream
        chunk.count = self.examples.batch.read_raw(
            Selection(chunk.numbers, 0, max(n_known, 1)), rows, self.scratch.read
        )
        try:
            if n_known:
                return self.model.learn_chunk(&chunk, self.encoded, self.scratch)
            with gil:
                return self.model.learn_new_labels(&chunk, self.encoded, self.scratch)
        finally:
            self.position += chunk.n_learned

    cdef Py_ssize_t _count_known(self, Py_ssize_t most) noexcept nogil:
        """How many of the next rows have only labels that the model knows."""
        cdef Py_ssize_t k, row, n_labels = self.model.predictor.encoder.n_labels
        if n_labels < self.examples.n_labels:
            for k in range(most):
                row = self.order[self.position + k]
                if self.model.predictor.encoder.labels_needed(self.encoded, row) > n_labels:
                    return k
        return most
