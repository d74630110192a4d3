"""`BudgetSVC`'s update: Pegasos on the hinge loss, kept within its budget by merging.

Round t has its own regularisation lambda_t. With their sum L_t, the hypothesis is 1 / L_t times the
sum of the steps y K(x, .) so far, which for a constant lambda is the usual rate 1 / (lambda t).
A half-life discounts both sums alike.
"""

cdef double FIRST_REGULARIZATION = 0.01  # by default; it then falls as 1 / sqrt(t)
cdef double RECENCY = 20  # the average is mostly of the last 1 / RECENCY of the stream
cdef double RENEWAL = 0.2  # the share of its age that a mistake on something late takes off
cdef double YOUNGEST = 500  # rounds for each class; larger steps would undo what is known
cdef double RARE = 0.01  # a class's share, for a full intercept; at twice this there is none
cdef double PRIOR_EXAMPLES = 20  # of the rarer class, so that a short run shows nothing
cdef double CLEARLY_SMALLER = 0.9
cdef double MOSTLY_LOST = 0.99
cdef double HEADROOM = 1e40  # a table that both shrinks and averages holds values far above a step
cdef double LARGEST_TARGET = 1e100


cdef struct Clock:
    double age  # t, discounted
    double total_regularization  # L_t


@cython.final
cdef class PegasosRule(BudgetedRule):
    cdef double regularization  # 0 for the default schedule
    cdef double discount
    cdef Clock clock
    cdef double mean_target, mean_weight  # while there is one output
    cdef bint has_new_units  # so the average is catching up, but f has nothing new to learn
    cdef Py_ssize_t n_retries  # merges for which a second vector was tried
    cdef Blend blend
    cdef const double* current  # the scores of the last hypothesis; the average only predicts
    cdef Buffer current_scores
    cdef Buffer sizes  # for each slot, the sum of its coefficients' magnitudes
    cdef bint has_sizes

    def __init__(
        self, VectorSet vectors, bint estimates_gamma, *, Py_ssize_t budget, regularization,
        halflife,
    ):
        super().__init__(BudgetBuffer(vectors, budget, averaged=True), estimates_gamma)
        self.averages = self.changes_any_slot = True
        self.regularization = regularization or 0
        self.discount = 1 if halflife is None else 0.5 ** (1.0 / halflife)
        self.blend, self.current_scores, self.sizes = Blend(), Buffer(), Buffer()

    cdef int step(
        self, BudgetBuffer buffer, const double* scores, const double* targets,
        KernelScratch scratch,
    ) except -1 nogil:
        """Fade f. If the margin is then below 1, add the example with y / L_t."""
        cdef Clock clock = self._next_clock()
        cdef double rate = 1 / clock.total_regularization
        cdef double fade = min(self.discount * self.clock.total_regularization * rate, 1.0)
        cdef MarginPair pair = margin_pair(self.current, targets, buffer.n_outputs)
        cdef double size = rate * fabs(targets[pair.truth])
        cdef bint is_violated = fade * pair.margin < 1
        cdef Py_ssize_t slot = (
            self._insert_checked(buffer, size, scratch) if is_violated else NO_SLOT
        )
        self.clock = clock
        buffer.table.shrink(fade)
        self.has_sizes &= buffer.table.scale != 1  # or the coefficients may have been rescaled
        if is_violated:
            add_to_pair(buffer.table, slot, pair, size)
            self._update_sizes(buffer.table, slot)
        if buffer.is_over_budget():
            self._merge(buffer, slot, scratch)
        if buffer.n_outputs == 1:
            self._follow_balance(buffer.table, targets[0])
        self.has_new_units &= buffer.table.most_missed > 0
        if buffer.table.most_missed:
            if pair.margin < 0 and not self.has_new_units:
                self._grow_younger(buffer.table, pair.truth)
            buffer.table.catch_up(scores, self.current, targets, True)
        buffer.table.end_round(1 + RECENCY / clock.age)
        return is_violated

    cdef Py_ssize_t _insert_checked(
        self, BudgetBuffer buffer, double size, KernelScratch scratch
    ) except -1 nogil:
        """Insert the example. This is the only part of an update that can fail."""
        check_step(buffer, HEADROOM * size, scratch)
        self.sizes.doubles(buffer.vectors.n_slots + 1)
        return insert_query(buffer, scratch)

    cdef inline Clock _next_clock(self) noexcept nogil:
        cdef double age = self.discount * self.clock.age + 1
        cdef double regularization = self.regularization or FIRST_REGULARIZATION / sqrt(age)
        return Clock(age, self.discount * self.clock.total_regularization + regularization)

    cdef void _grow_younger(self, WeightTable table, Py_ssize_t output) noexcept nogil:
        """Old steps are too small to learn a late class or field. f itself stays as it is."""
        cdef double missed = (<double*>table.missed.data)[output] / table.total_round_weight
        cdef double youngest = YOUNGEST * max(table.n_outputs, 2)
        cdef double factor = max(1 - RENEWAL * missed, min(youngest / self.clock.age, 1.0))
        self.clock.age *= factor
        self.clock.total_regularization *= factor if self.regularization else sqrt(factor)

    cdef void _follow_balance(self, WeightTable table, double target) noexcept nogil:
        """Where one of two classes is rare, the intercept is the other's label.

        A row far from every vector would otherwise score 0, above the rare class's own examples.
        """
        target = copysign(min(fabs(target), LARGEST_TARGET), target)
        self.mean_target += (target - self.mean_target) / self.clock.age
        self.mean_weight += (fabs(target) - self.mean_weight) / self.clock.age
        cdef double share = (1 - fabs(self.mean_target) / max(self.mean_weight, 1e-300)) / 2
        share += PRIOR_EXAMPLES / self.clock.age
        cdef double intercept = copysign(min(max(2 - share / RARE, 0.0), 1.0), self.mean_target)
        if intercept != table.weights[CONSTANT]:
            table.add_at(CONSTANT, 0, intercept - table.weights[CONSTANT])

    cdef int score(
        self, SupportSet support, const Row* row, KernelScratch scratch, double* scores
    ) except -1 nogil:
        cdef const double* kernel_values = self.evaluate(support, row, scratch)
        cdef Row values = Row(kernel_values, NULL, support.vectors.n_slots, False)
        cdef WeightView view = support.table.view(False)
        self.current = score_with_current(
            &view, &values, scores, self.current_scores.doubles(view.n_outputs)
        )
        return 0

    # Keeping to the budget

    cdef int _merge(
        self, BudgetBuffer buffer, Py_ssize_t newcomer, KernelScratch scratch
    ) except -1 nogil:
        cdef Merge merge
        merge.small = newcomer
        try:
            self._choose_merge(buffer, newcomer, scratch, &merge)
            if merge.large != NO_SLOT:
                self._move(buffer.vectors, &merge, scratch)
                merge_coefficients(buffer.table, &merge)
                self._update_sizes(buffer.table, merge.large)
        finally:  # the budget holds even if memory runs out
            buffer.remove(merge.small)
        return 0

    cdef int _choose_merge(
        self, BudgetBuffer buffer, Py_ssize_t newcomer, KernelScratch scratch, Merge* merge
    ) except -1 nogil:
        """Merge the smallest vector. Among near equals it is the newcomer, already evaluated."""
        cdef const double* sizes = <double*>self.sizes.data
        cdef double least = CLEARLY_SMALLER * sizes[newcomer]
        cdef Py_ssize_t slot, smallest = newcomer
        for slot in range(buffer.table.n_features):
            if sizes[slot] < least:
                smallest, least = slot, sizes[slot]
        merge[0] = cheapest_merge(
            buffer.table, smallest, _kernel_values(buffer, smallest, newcomer, scratch)
        )
        if merge.cost <= MOSTLY_LOST * overlap(buffer.table, smallest, smallest):
            return 0
        # It is far from all others, so try another vector, round-robin. Otherwise a full model
        # would never learn a new region.
        slot = self.n_retries % buffer.table.n_features
        self.n_retries += 1
        cdef Merge other = cheapest_merge(
            buffer.table, slot, _kernel_values(buffer, slot, newcomer, scratch)
        )
        if other.cost < CLEARLY_SMALLER * merge.cost:
            merge[0] = other
        return 0

    cdef int _move(self, VectorSet vectors, Merge* merge, KernelScratch scratch) except -1 nogil:
        if self.blend.mix(vectors, merge.small, merge.large, merge.h):
            merge.k_small = self.blend.kernel_value(vectors, 0)
            merge.k_large = self.blend.kernel_value(vectors, 1)
        if not isfinite(self.blend.queries.at(0).squared_norm):  # it stepped out of range
            merge.k_small, merge.k_large = 0, 1
            return 0
        mark_stale(merge.large, scratch)
        return vectors.put(merge.large, self.blend.queries, 0)

    cdef void _update_sizes(self, WeightTable table, Py_ssize_t changed) noexcept nogil:
        cdef Py_ssize_t slot
        if self.has_sizes:
            (<double*>self.sizes.data)[changed] = _size(table, changed)
            return
        for slot in range(table.n_features):
            (<double*>self.sizes.data)[slot] = _size(table, slot)
        self.has_sizes = True

    # New classes, and state

    cdef void start_over(self) noexcept nogil:
        """The next round fades f to nothing, or its vectors would hold the budget for good."""
        self.clock = Clock(0, 0)

    cdef int rescale(self, Rescaling rescaling) except -1:
        if rescaling.is_abrupt:
            self.has_new_units = rescaling.has_new_units
        return KernelRule.rescale(self, rescaling)

    def forget_vectors(self):
        KernelRule.forget_vectors(self)
        self.has_sizes = False

    cdef int assign_output(self, Py_ssize_t output, Py_ssize_t source, double factor) except -1:
        """When two classes get an output each, f becomes (f, -f) / 2, which keeps every margin."""
        self.has_sizes = False
        return self.scorer.assign_output(
            output, source, factor / (2 if self.scorer.n_outputs > 1 else 1)
        )

    cdef int start_late_class(self, Py_ssize_t output, Py_ssize_t n_others) except -1:
        """The classes' scores add up to zero, so a blank output is their mean already."""
        self.has_new_units = False
        return 0

    cdef dict state(self):
        return {
            **KernelRule.state(self),
            "age": self.clock.age,
            "total_regularization": self.clock.total_regularization,
            "n_turns": self.n_retries,
            "mean_target": self.mean_target,
            "mean_weight": self.mean_weight,
            "has_new_units": int(self.has_new_units),
        }

    cdef int restore(self, dict state) except -1:
        self.clock.age = read_number(state, "age", 0, 1e100)
        self.clock.total_regularization = read_number(state, "total_regularization", 0, 1e100)
        self.n_retries = read_count(state, "n_turns")
        self.mean_target, self.mean_weight = 0, 1  # for a version 1 file
        if "mean_target" in state:
            self.mean_target = read_number(state, "mean_target", -1e101, 1e101)
            self.mean_weight = read_number(state, "mean_weight", 0, 1e101)
            self.has_new_units = read_count(state, "has_new_units") > 0
        return KernelRule.restore(self, state)


cdef inline double* _kernel_values(
    SupportSet support, Py_ssize_t slot, Py_ssize_t newcomer, KernelScratch scratch
) except NULL nogil:
    return scratch.current_values() if slot == newcomer else evaluate_slot(support, slot, scratch)


cdef inline double _size(WeightTable table, Py_ssize_t slot) noexcept nogil:
    cdef Py_ssize_t output
    cdef double total = 0
    for output in range(table.n_outputs):
        total += fabs(table.weights[slot * table.stride + output])
    return total
