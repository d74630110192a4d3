"""NORMA's updates (Kivinen, Smola and Williamson 2004): gradient descent in a kernel's space.

An *event* is an example within the margin rho, below the novelty threshold rho, or outside the
tube of width epsilon, which is stored as rho too. With `nu`, rho moves until events have that
frequency.
"""

cdef double SMALLEST_RHO = 1e-100  # where rho must stay positive
cdef double NOVELTY_RHO_RATE = 0.1


cdef struct Move:
    double coefficient  # for the example
    double rho  # from now on


cdef struct Round:
    double rate, score, rho
    double with_itself  # K(x, x)
    double target  # the example's weight, with the sign of its label
    double response  # a regressor's y


cdef class NormaRule(BudgetedRule):
    """A subclass gives `move`: one output's new coefficient, and its next rho."""

    cdef double learning_rate, regularization, initial_rho
    cdef double nu  # 0 if rho is fixed
    cdef bint decays, fit_intercept
    cdef Py_ssize_t n_rounds, n_rhos
    cdef Buffer rhos, moves

    def __init__(
        self, VectorSet vectors, bint estimates_gamma, *, Py_ssize_t budget, double learning_rate,
        str schedule, double regularization, double rho, nu, bint fit_intercept,
    ):
        super().__init__(BudgetBuffer(vectors, budget), estimates_gamma)
        if learning_rate * regularization >= 1:
            raise ValueError(
                f"learning_rate={learning_rate} times regularization={regularization} must be "
                "below 1"
            )
        self.learning_rate, self.decays = learning_rate, schedule == "sqrt"
        self.regularization, self.fit_intercept = regularization, fit_intercept
        self.initial_rho, self.nu = rho, nu or 0
        self.rhos, self.moves = Buffer(), Buffer()

    @property
    def current_rhos(self):
        cdef Py_ssize_t n_outputs = self.scorer.n_outputs
        if not self.nu:
            return np.full(n_outputs, self.initial_rho)
        known = copy_to_array(self.rhos.data, (min(self.n_rhos, n_outputs),), np.float64)
        return np.append(known, np.full(n_outputs - len(known), self.initial_rho))

    cdef Move move(self, Round now) noexcept nogil:
        return Move(0, now.rho)

    cdef int step(
        self, BudgetBuffer buffer, const double* scores, const double* targets,
        KernelScratch scratch,
    ) except -1 nogil:
        """Shrink all coefficients, add the example's, and drop the oldest if over budget."""
        cdef double rate = self.learning_rate / (sqrt(self.n_rounds + 1) if self.decays else 1)
        cdef double* rhos = self._rhos()
        cdef Move* moves = <Move*>self.moves.reserve(buffer.n_outputs * sizeof(Move))
        cdef double rho, largest = 0, with_itself = check_step(buffer, 0, scratch)
        cdef Py_ssize_t output, slot = 0
        for output in range(buffer.n_outputs):
            rho = rhos[output] if self.nu else self.initial_rho
            moves[output] = self.move(
                Round(rate, scores[output], rho, with_itself, targets[output], scratch.response)
            )
            largest = max(largest, fabs(moves[output].coefficient))
        if largest:
            check_step(buffer, largest, scratch)
            slot = insert_query(buffer, scratch)

        buffer.table.shrink(1 - rate * self.regularization)
        for output in range(buffer.n_outputs):
            if moves[output].coefficient:
                buffer.table.add_at(slot, output, moves[output].coefficient)
                if self.fit_intercept:
                    buffer.table.add_at(CONSTANT, output, moves[output].coefficient)
            if self.nu:
                rhos[output] = moves[output].rho
        if buffer.is_over_budget():
            buffer.remove(buffer.oldest)
        self.n_rounds += 1
        return largest > 0

    cdef double* _rhos(self) except NULL nogil:
        cdef double* rhos = self.rhos.doubles(self.scorer.n_outputs)
        while self.nu and self.n_rhos < self.scorer.n_outputs:
            rhos[self.n_rhos] = self.initial_rho
            self.n_rhos += 1
        return rhos

    cdef int assign_output(self, Py_ssize_t output, Py_ssize_t source, double factor) except -1:
        cdef double* rhos = self._rhos()
        rhos[output] = rhos[source]
        return self.scorer.assign_output(output, source, factor)

    def with_outputs(self, dict state, outputs):
        return {"levels": state["levels"][outputs]}

    cdef dict state(self):
        return {**KernelRule.state(self), "n_rounds": self.n_rounds, "levels": self.current_rhos}

    cdef int restore(self, dict state) except -1:
        rhos = read_array(state, "levels", np.float64, (self.scorer.n_outputs,))
        self.n_rounds = read_count(state, "n_rounds")
        self.rhos, self.n_rhos = copy_to_buffer(rhos), len(rhos)
        return KernelRule.restore(self, state)


@cython.final
cdef class NormaClassifierRule(NormaRule):
    cdef Move move(self, Round now) noexcept nogil:
        """If y g <= rho, add eta y. With nu, rho += eta (nu - event)."""
        if now.target == 0:
            return Move(0, now.rho)
        cdef bint event = copysign(1, now.target) * now.score <= now.rho
        return Move(event * now.rate * now.target, now.rho + now.rate * (self.nu - event))


@cython.final
cdef class NormaNoveltyRule(NormaRule):
    """The scorer's intercept is minus the threshold, so that a score is f - rho."""

    cdef Move move(self, Round now) noexcept nogil:
        """If f <= rho, add eta. rho *= exp(0.1 (nu - event)).

        The paper's additive step on rho is larger than f itself, and misses most outliers.
        """
        cdef bint event = now.score <= 0
        cdef double rho = now.rho * exp(NOVELTY_RHO_RATE * (self.nu - event))
        return Move(event * now.rate * now.target, max(rho, SMALLEST_RHO))

    cdef int start(self, Py_ssize_t n_columns, bint is_float32) except -1:
        (<BudgetBuffer?>self.scorer).table.initial_intercept = -self.initial_rho
        return NormaRule.start(self, n_columns, is_float32)

    cdef int step(
        self, BudgetBuffer buffer, const double* scores, const double* targets,
        KernelScratch scratch,
    ) except -1 nogil:
        cdef bint changed = NormaRule.step(self, buffer, scores, targets, scratch)
        buffer.table.weights[CONSTANT] = -(<double*>self.rhos.data)[0]
        return changed


@cython.final
cdef class NormaSquaredRule(NormaRule):
    """Squared loss would follow one wild target anywhere, so those are clipped or left out."""

    cdef Responses responses

    def __cinit__(self):
        self.responses = Responses()

    cdef int step(
        self, BudgetBuffer buffer, const double* scores, const double* targets,
        KernelScratch scratch,
    ) except -1 nogil:
        cdef double response = scratch.response
        scratch.response = (
            scores[0] if self.responses.is_far_out(response) else self.responses.clipped(response)
        )
        cdef bint changed = NormaRule.step(self, buffer, scores, targets, scratch)
        if self.responses.observe(response, scores[0]):
            buffer.table.shrink(0)
            buffer.table.weights[CONSTANT] = self.responses.values.mean if self.fit_intercept else 0
        return changed

    cdef dict state(self):
        return NormaRule.state(self) | self.responses.state()

    cdef int restore(self, dict state) except -1:
        self.responses.restore(state)
        return NormaRule.restore(self, state)

    cdef Move move(self, Round now) noexcept nogil:
        """Add eta (y - g). If that would diverge, use the rate that fits the example instead."""
        cdef double rate = now.rate * now.target
        cdef double curvature = now.with_itself + self.fit_intercept + self.regularization
        rate = rate if rate * curvature < 2 else 1 / curvature
        return Move(rate * (now.response - now.score), now.rho)


@cython.final
cdef class NormaEpsilonRule(NormaRule):
    cdef Move move(self, Round now) noexcept nogil:
        """If |y - g| > epsilon, add eta sgn(y - g). With nu, epsilon += eta (event - nu)."""
        cdef double error = now.response - now.score, epsilon = now.rho
        cdef bint event = fabs(error) > epsilon
        epsilon += now.rate * (event - self.nu)
        return Move(event * now.rate * now.target * ((error > 0) - (error < 0)), epsilon)


@cython.final
cdef class NormaHuberRule(NormaRule):
    cdef Move move(self, Round now) noexcept nogil:
        """Add eta clip((y - g) / epsilon, -1, 1). With nu, epsilon += eta (event - nu)."""
        cdef double error = now.response - now.score, epsilon = now.rho
        cdef bint event = fabs(error) > epsilon
        cdef double slope = copysign(1, error) if event else error / max(epsilon, SMALLEST_RHO)
        epsilon += now.rate * (event - self.nu)
        return Move(now.rate * now.target * slope, max(epsilon, SMALLEST_RHO))
