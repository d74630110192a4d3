"""The Forgetron's update (Dekel, Shalev-Shwartz and Singer 2008).

A stored example i has the coefficients c_i = sigma_i y_i. With many classes y is the unit vector
(e_true - e_rival) / sqrt(2), so sigma_i is always the length of c_i. Its margin is
mu_i = y_i . f(x_i), and its weighted margin is sigma_i mu_i = c_i . f(x_i).
"""

cdef double DAMAGE_PER_MISTAKE = 15.0 / 32


cdef struct Stored:  # an example, as it stands before shrinking
    Py_ssize_t slot
    double sigma, weighted_margin, with_itself
    const double* kernel_values


cdef inline double _damage(double sigma, double weighted_margin, double phi) noexcept nogil:
    """Psi(phi sigma, phi mu)"""
    return phi * phi * (sigma * sigma - 2 * weighted_margin) + 2 * phi * sigma


cpdef double self_tuned_factor(
    double sigma, double weighted_margin, double allowance
) noexcept nogil:
    """The largest phi in (0, 1] whose damage is within the allowance."""
    cdef double a = sigma * sigma - 2 * weighted_margin, b = 2 * sigma
    if a + b <= allowance:
        return 1
    # The usual form of the quadratic formula cancels near a = 0.
    return 2 * allowance / (b + sqrt(max(b * b + 4 * a * allowance, 0.0)))


cdef class ForgetronRule(BudgetedRule):
    """A variant gives `shrink_factor`, and may choose another victim than the oldest."""

    # Every variant saves all of these.
    cdef Py_ssize_t n_mistakes  # M
    cdef double total_damage  # Q
    cdef double squared_norm  # |f|²
    cdef Buffer weighted_margins  # for `n_margins` slots

    def __init__(self, VectorSet vectors, bint estimates_gamma, *, Py_ssize_t budget):
        super().__init__(BudgetBuffer(vectors, budget), estimates_gamma)
        self.weighted_margins = Buffer()

    cdef int step(
        self, BudgetBuffer buffer, const double* scores, const double* targets,
        KernelScratch scratch,
    ) except -1 nogil:
        """On a mistake: insert the example, remove one if over budget, and shrink f by phi."""
        cdef MarginPair pair = margin_pair(scores, targets, buffer.n_outputs)
        if pair.margin > 0:
            return False
        cdef double sigma = min(fabs(targets[pair.truth]), 1.0)
        cdef double y = 1 if pair.rival < 0 else M_SQRT1_2
        cdef double with_itself = check_step(buffer, sigma, scratch)
        cdef bint is_chosen = False, is_new_slot = buffer.free_slot == NO_SLOT
        cdef Py_ssize_t slot = insert_query(buffer, scratch)
        add_to_pair(buffer.table, slot, pair, sigma * y)
        cdef Stored added = Stored(slot, sigma, sigma * (y * pair.margin), with_itself, NULL)
        cdef Stored victim = Stored(NO_SLOT, 0, 0, 0, NULL)
        try:
            self.choose_victim(buffer, added, scratch, &victim)
            is_chosen = True
        finally:
            if not is_chosen:  # a callable kernel has raised
                buffer.undo_insert(slot, is_new_slot)
        self.n_mistakes += 1
        cdef double phi = self.shrink_factor(buffer, added, victim)
        if victim.slot != NO_SLOT:
            buffer.remove(victim.slot)
        buffer.table.shrink(phi)
        return True

    cdef int choose_victim(
        self, BudgetBuffer buffer, Stored added, KernelScratch scratch, Stored* victim
    ) except -1 nogil:
        """Fill in the victim if over budget. This can fail, so it must change no state."""
        return _describe(buffer, buffer.oldest, scratch, victim) if buffer.is_over_budget() else 0

    cdef double shrink_factor(
        self, BudgetBuffer buffer, Stored added, Stored victim
    ) noexcept nogil:
        """Return phi, and bring the variant's running totals to the end of the round."""
        return 1

    cdef int assign_output(self, Py_ssize_t output, Py_ssize_t source, double factor) except -1:
        """When two classes get an output each, y = 1 becomes (1, -1) / sqrt(2)."""
        if output != source:
            self.scorer.assign_output(source, source, M_SQRT1_2)
        return self.scorer.assign_output(output, source, factor)

    cdef int start_late_class(self, Py_ssize_t output, Py_ssize_t n_others) except -1:
        """The classes' scores add up to zero, so a blank output is their mean already."""
        return 0

    cdef Py_ssize_t n_margins(self) except -1:
        return 0

    cdef dict state(self):
        cdef Py_ssize_t count = self.n_margins()
        return {
            **KernelRule.state(self),
            "n_insertions": self.n_mistakes,
            "total_damage": self.total_damage,
            "squared_norm": self.squared_norm,
            "agreements": copy_to_array(self.weighted_margins.doubles(count), (count,), np.float64),
        }

    cdef int restore(self, dict state) except -1:
        self.n_mistakes = read_count(state, "n_insertions")
        self.total_damage = read_number(
            state, "total_damage", -1e100, DAMAGE_PER_MISTAKE * (self.n_mistakes + 0.5)
        )
        self.squared_norm = read_number(state, "squared_norm", 0, 1e100)
        self.weighted_margins = copy_to_buffer(
            read_array(state, "agreements", np.float64, (self.n_margins(),), 1e100)
        )
        return KernelRule.restore(self, state)


@cython.final
cdef class BasicForgetronRule(ForgetronRule):
    cdef double shrink_factor(
        self, BudgetBuffer buffer, Stored added, Stored victim
    ) noexcept nogil:
        """phi = min((B + 1)^(-1 / (2 (B + 1))), U / |f|), with U = sqrt((B + 1) / ln(B + 1)) / 4"""
        cdef double size = buffer.budget + 1.0, U = sqrt(size / log(size)) / 4
        cdef double squared_norm = self.squared_norm + (
            2 * added.weighted_margin + added.sigma * added.sigma * added.with_itself
        )
        cdef double phi = min(pow(size, -0.5 / size), U / sqrt(max(squared_norm, 1e-300)))
        if victim.slot != NO_SLOT:
            squared_norm += (
                victim.sigma * victim.sigma * victim.with_itself - 2 * victim.weighted_margin
            )
        self.squared_norm = phi * phi * max(squared_norm, 0.0)
        return phi

    cdef int on_new_kernel(self, SupportSet support, KernelScratch scratch) except -1 nogil:
        """|f|² is the sum of the weighted margins."""
        cdef Py_ssize_t slot
        cdef Stored example
        cdef double total = 0
        for slot in range(support.vectors.n_slots):
            _describe(support, slot, scratch, &example)
            total += example.weighted_margin
        self.squared_norm = max(total, 0.0)
        return 0


cdef class SelfTunedForgetronRule(ForgetronRule):
    cdef double shrink_factor(
        self, BudgetBuffer buffer, Stored added, Stored victim
    ) noexcept nogil:
        """The largest phi with Q + Psi(phi sigma, phi mu) <= 15 M / 32. Then Q += Psi."""
        if victim.slot == NO_SLOT:
            return 1
        cdef double allowance = DAMAGE_PER_MISTAKE * self.n_mistakes - self.total_damage
        cdef double phi = self_tuned_factor(victim.sigma, victim.weighted_margin, allowance)
        self.total_damage += _damage(victim.sigma, victim.weighted_margin, phi)
        return phi


@cython.final
cdef class GreedyForgetronRule(SelfTunedForgetronRule):
    """It keeps every weighted margin, so that choosing a victim needs no more kernel values."""

    cdef Buffer next_margins  # a working copy, until the round can no longer fail

    def __cinit__(self):
        self.next_margins, self.changes_any_slot = Buffer(), True

    cdef int choose_victim(
        self, BudgetBuffer buffer, Stored added, KernelScratch scratch, Stored* victim
    ) except -1 nogil:
        """The example with the least Psi(sigma, mu), or the oldest if that is above 15 / 32."""
        cdef Py_ssize_t slot, best = buffer.oldest, n_slots = buffer.vectors.n_slots
        cdef double* margins = self.next_margins.doubles(n_slots)
        memcpy(margins, self.weighted_margins.doubles(n_slots), n_slots * sizeof(double))
        margins[added.slot] = added.weighted_margin
        scratch.current_values()[added.slot] = added.with_itself
        _add_to_margins(buffer.table, added.slot, scratch.current_values(), 1, margins)
        if not buffer.is_over_budget():
            return 0
        cdef double damage, least = _damage(_sigma(buffer.table, best), margins[best], 1)
        for slot in range(n_slots):
            damage = _damage(_sigma(buffer.table, slot), margins[slot], 1)
            if damage < least:
                best, least = slot, damage
        slot = best if least <= DAMAGE_PER_MISTAKE else buffer.oldest
        return _describe(buffer, slot, scratch, victim)

    cdef double shrink_factor(
        self, BudgetBuffer buffer, Stored added, Stored victim
    ) noexcept nogil:
        cdef double phi = SelfTunedForgetronRule.shrink_factor(self, buffer, added, victim)
        cdef double* margins = <double*>self.next_margins.data
        cdef Py_ssize_t slot
        if victim.slot != NO_SLOT:
            _add_to_margins(buffer.table, victim.slot, victim.kernel_values, -1, margins)
            margins[victim.slot] = 0
        for slot in range(buffer.vectors.n_slots):
            (<double*>self.weighted_margins.data)[slot] = phi * phi * margins[slot]
        return phi

    cdef int on_new_kernel(self, SupportSet support, KernelScratch scratch) except -1 nogil:
        cdef double* margins = self.weighted_margins.doubles(support.vectors.n_slots)
        cdef Py_ssize_t slot
        cdef Stored example
        for slot in range(support.vectors.n_slots):
            _describe(support, slot, scratch, &example)
            margins[slot] = example.weighted_margin
        return 0

    def forget_vectors(self):
        KernelRule.forget_vectors(self)
        self.weighted_margins = Buffer()

    cdef Py_ssize_t n_margins(self) except -1:
        return (<SupportSet?>self.scorer).vectors.n_slots


cdef inline double _sigma(WeightTable table, Py_ssize_t slot) noexcept nogil:
    if table.n_outputs == 1:
        return fabs(table.at(slot, 0))
    cdef double total = 0
    cdef Py_ssize_t output
    for output in range(table.n_outputs):
        total += table.at(slot, output) * table.at(slot, output)
    return sqrt(total)


cdef int _describe(
    SupportSet support, Py_ssize_t slot, KernelScratch scratch, Stored* example
) except -1 nogil:
    """Fill in a stored example from its kernel values."""
    cdef const double* values = evaluate_slot(support, slot, scratch)
    cdef double* scores = scratch.other_scores.doubles(support.n_outputs)
    cdef double weighted_margin = 0
    cdef Py_ssize_t output
    support.combine(values, 1, 0, scores, scratch)
    for output in range(support.n_outputs):
        weighted_margin += support.table.at(slot, output) * scores[output]
    example[0] = Stored(slot, _sigma(support.table, slot), weighted_margin, values[slot], values)
    return 0


cdef void _add_to_margins(
    WeightTable table, Py_ssize_t source, const double* kernel_values, double sign, double* margins
) noexcept nogil:
    """Add, or take away, one example's part in every example's weighted margin."""
    cdef Py_ssize_t output, slot, stride = table.stride
    cdef const double* weights = table.weights
    cdef double factor
    for output in range(table.n_outputs):
        factor = sign * table.at(source, output) * table.scale
        if factor:
            for slot in range(table.n_features):
                margins[slot] += factor * weights[slot * stride + output] * kernel_values[slot]
