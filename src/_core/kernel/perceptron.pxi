"""The kernel perceptron's update, and its dual and voted forms."""


cdef class KernelPerceptronRule(KernelRule):
    """f(x) = sum of alpha_i y_i K(x_i, x), plus b. If y f(x) <= 0: alpha += eta and b += eta y."""

    cdef double learning_rate
    cdef bint fit_intercept
    cdef Buffer steps
    cdef Passes passes  # None outside `fit`

    def __cinit__(self):
        self.learning_rate, self.steps = 1, Buffer()

    def __init__(self, VectorSet vectors, bint estimates_gamma, *, bint fit_intercept):
        KernelRule.__init__(self, SupportSet(vectors), estimates_gamma)
        self.fit_intercept = fit_intercept

    cdef int learn(
        self, SupportSet support, const double* scores, const double* targets, KernelScratch scratch
    ) except -1 nogil:
        if not self.fit_intercept and _is_zero_row(support, scratch):
            return False  # no step could change its score
        cdef double* steps = self.steps.doubles(support.n_outputs)
        cdef double largest = 0
        cdef bint is_right
        cdef Py_ssize_t output
        for output in range(support.n_outputs):
            is_right = scores[output] > 0 if targets[output] > 0 else scores[output] < 0
            steps[output] = 0 if is_right else self.learning_rate * targets[output]
            largest = max(largest, fabs(steps[output]))
        if largest:
            check_step(support, largest, scratch)
            self.add(support, steps, scratch)
        return largest > 0

    cdef Py_ssize_t add(
        self, SupportSet support, const double* steps, KernelScratch scratch
    ) except -1 nogil:
        """Add the steps to the current query's coefficients, and return its slot."""
        cdef Py_ssize_t output, slot
        if self.passes is None:
            slot = insert_query(support, scratch)
        else:
            slot = self.passes.record(support, steps, scratch)
        for output in range(support.n_outputs):
            if steps[output]:
                support.table.add_at(slot, output, steps[output])
                if self.fit_intercept:
                    support.table.add_at(CONSTANT, output, steps[output])
        return slot

    # From the second pass of `fit` on, `Passes` brings a row's old scores up to date.

    cdef int score(
        self, SupportSet support, const Row* row, KernelScratch scratch, double* scores
    ) except -1 nogil:
        cdef const double* values = self.evaluate(support, row, scratch)
        if self.recent_vectors is None:
            return support.combine(values, 1, 0, scores, scratch)
        cdef Py_ssize_t output
        scores[0] = 0
        for output in range(support.n_outputs):
            scores[output] = self.passes.catch_up(
                scratch.row_number, output, values, self.fit_intercept, LAST, 0
            ).current
        return 0

    cdef int start_fit(self, Batch batch, const Py_ssize_t* rows, Py_ssize_t n_rows) except -1:
        self.passes = Passes(batch.n_rows, self.scorer.n_outputs)
        return KernelRule.start_fit(self, batch, rows, n_rows)

    cdef int start_pass(self) except -1:
        self.passes.start_next(self.scorer)
        self.recent_vectors = self.passes.recent
        return 0

    cpdef finish_fit(self):
        self.passes = None
        KernelRule.finish_fit(self)

    cdef int restore(self, dict state) except -1:
        if "vector_origins" in state:  # it is not when only the parameters change
            last_origin = state["vector_origins"].max(initial=-1)
            require(last_origin < Counters(state).n_fit_rows, "vector_origins")
        return KernelRule.restore(self, state)


cdef inline bint _is_zero_row(SupportSet support, KernelScratch scratch) noexcept nogil:
    """Whether every kernel value of the current query is zero, whatever the other vector."""
    return scratch.queries.at(scratch.query).size == 0 and (
        support.vectors.kernel.formula in (LINEAR, PRECOMPUTED)
    )


@cython.final
cdef class DualPerceptronRule(KernelPerceptronRule):
    """The same with K(x, z) = x . z, in float64. After `fit` it scores by w = sum of alpha y x."""

    def __init__(self, VectorSet vectors, *, double learning_rate, bint fit_intercept):
        super().__init__(vectors, False, fit_intercept=fit_intercept)
        self.learning_rate = learning_rate

    cdef int start(self, Py_ssize_t n_columns, bint is_float32) except -1:
        return KernelRule.start(self, n_columns, False)

    cpdef finish_fit(self):
        KernelPerceptronRule.finish_fit(self)
        (<SupportSet?>self.scorer).to_primal()

    cdef int restore(self, dict state) except -1:
        KernelPerceptronRule.restore(self, state)
        return (<SupportSet?>self.scorer).to_primal()


@cython.final
cdef class VotedPerceptronRule(KernelPerceptronRule):
    """The last hypothesis learns, and each update is logged with its round, for the vote."""

    cdef Buffer current_scores  # of the last hypothesis

    def __init__(
        self, VectorSet vectors, bint estimates_gamma, *, bint fit_intercept, str prediction
    ):
        KernelRule.__init__(self, VotedSet(vectors, fit_intercept, prediction), estimates_gamma)
        self.fit_intercept, self.averages, self.current_scores = fit_intercept, True, Buffer()

    cdef int learn(
        self, SupportSet support, const double* scores, const double* targets, KernelScratch scratch
    ) except -1 nogil:
        cdef const double* current = <double*>self.current_scores.data
        cdef bint changed = KernelPerceptronRule.learn(self, support, current, targets, scratch)
        if support.table.may_catch_up():
            support.table.catch_up(scores, current, targets, scratch.is_exclusive)
        cdef double time = support.table.total_round_weight + support.table.round_weight
        support.table.end_round(1)
        if support.table.total_round_weight < time:  # the table has changed its unit
            (<VotedSet>support).log.scale_times(support.table.total_round_weight / time)
        return changed

    cdef int rescale(self, Rescaling rescaling) except -1:
        (<SupportSet?>self.scorer).table.watch.is_on = True
        return KernelRule.rescale(self, rescaling)

    cdef Py_ssize_t add(
        self, SupportSet support, const double* steps, KernelScratch scratch
    ) except -1 nogil:
        (<VotedSet>support).make_room_in_log()
        cdef Py_ssize_t slot = KernelPerceptronRule.add(self, support, steps, scratch)
        (<VotedSet>support).log.record_steps(slot, steps, support.table.total_round_weight)
        return slot

    cdef int score(
        self, SupportSet support, const Row* row, KernelScratch scratch, double* scores
    ) except -1 nogil:
        """One replay of the log gives both the prediction and the last hypothesis's score."""
        cdef double* current = self.current_scores.doubles(support.n_outputs)
        cdef const double* values = self.evaluate(support, row, scratch)
        cdef double time = support.table.total_round_weight
        cdef Prediction prediction = (<VotedSet>support).prediction
        cdef Py_ssize_t output
        cdef Tally tally
        scores[0] = 0
        for output in range(support.n_outputs):
            if self.recent_vectors is None:
                tally = (<VotedSet>support).log.replay(
                    output, values, self.fit_intercept, prediction, TimeSpan(0, time), Tally(0, 0)
                )
            else:
                tally = self.passes.catch_up(
                    scratch.row_number, output, values, self.fit_intercept, prediction, time
                )
            current[output] = tally.current
            scores[output] = predicted_score(tally, prediction, time)
        return 0
