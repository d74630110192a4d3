"""Gradient descent with a step for each feature (Duchi, Hazan and Singer 2011).

With z the scaled row, r the residuals of the outputs, and m the recent mean of |z|:

    G_j += |r|² z_j² (m / |z|)²
    u_j  = z_j / sqrt(G_j + 1)
    W_j += a u_j r / (1 + c a u.z),  where a = rate / (|z| sqrt(m))

The last divisor limits how far one example can move its own scores, so the rate can be high. The
intercept's u is sqrt(m) / sqrt(G + 0.25). Predictions come from a mean of W over the last rounds.
"""

cdef double PRIOR = 1, INTERCEPT_PRIOR = 0.25
cdef double NORM_MEMORY = 100  # rounds
cdef double RECENCY = 3  # the average is mostly of the last 1 / RECENCY of the rounds remembered
cdef double MOST_GROWTH = 15  # of a round's weight, over that of the one before
cdef double DRIFT_RATE = 0.05  # at which the length of the average changes
cdef double DOUBT = 0.01  # so that without evidence the average is long
cdef double LARGEST_SQUARE = 1e200
cdef FeatureArray SQUARES = FeatureArray("squares", is_shared=True)
cdef tuple ADAPTIVE_KEYS = ("n_rounds", "mean_norm", "recency", "mean_gain")


cdef class AdaptiveRule(LinearRule):
    """A subclass works out the residuals, and calls `descend`."""

    cdef double learning_rate  # 0 to choose it
    cdef double memory, decay  # from the half-life
    cdef double n_rounds, mean_norm, recency
    cdef double mean_gain  # the mean square of the gains that `follow_drift` has seen
    cdef Buffer residuals, directions

    def __init__(self, *, learning_rate, halflife):
        super().__init__(WeightTable(True, arrays=[SQUARES]))
        self.learning_rate = 0 if learning_rate == "auto" else learning_rate
        self.memory = INFINITY if halflife is None else halflife / M_LN2
        self.needs_scaling, self.decay = True, exp(-1 / self.memory)
        self.recency = RECENCY
        self.residuals, self.directions = Buffer(), Buffer()

    @cython.final
    cdef int descend(
        self, WeightTable table, const Row* row, double squared_norm, double* residuals,
        double rate, double unit, double damping,
    ) except -1 nogil:
        """`residuals` has a whole stride, and is overwritten. Steps are multiplied by `unit`."""
        cdef double size = row_loops.squared_norm(residuals, table.n_outputs)
        if not (size * squared_norm < LARGEST_SQUARE and rate * unit <= LARGEST_WEIGHT):
            refuse_overflow()
        cdef double* u = self.directions.doubles(row.size)
        cdef double u_constant, norm = sqrt(squared_norm)
        self.n_rounds = min(self.n_rounds + 1, self.memory)
        self.round_growth = 1 + min(self.recency / self.n_rounds, MOST_GROWTH)
        self.mean_norm += (norm - self.mean_norm) / min(self.n_rounds, NORM_MEMORY)
        cdef double root_norm = sqrt(self.mean_norm), per_norm = 1 / norm

        size *= self.mean_norm * self.mean_norm / squared_norm
        cdef double* squares = table.arrays_of_rule[0]
        cdef double reach = row_loops.adapt(squares, row, self.decay, size, PRIOR, u)
        squares[CONSTANT] = squares[CONSTANT] * self.decay + size
        u_constant = root_norm / sqrt(squares[CONSTANT] + INTERCEPT_PRIOR)
        rate *= unit * per_norm / (root_norm + damping * rate * per_norm * (reach + u_constant))

        cdef Py_ssize_t k
        for k in range(table.stride):
            residuals[k] = rate * residuals[k] if k < table.n_outputs else 0
        cdef Table weights = table.as_table()
        cdef Row directions = Row(u, row.indices, row.size, False)
        row_loops.add_outer(&weights, &directions, residuals)
        directions = Row(&u_constant, &CONSTANT_INDEX, 1, False)
        row_loops.add_outer(&weights, &directions, residuals)
        return size > 0

    @cython.final
    cdef void follow_drift(self, double gain, double most) noexcept nogil:
        """Shorten the average while the current weights have the lower loss, by `gain`.

        One example counts for at most `most` typical gains.
        """
        cdef double evidence = gain / sqrt(self.mean_gain + 1e-12)
        self.mean_gain += (gain * gain + 1e-100 - self.mean_gain) / NORM_MEMORY
        self.recency *= exp(DRIFT_RATE * (min(max(evidence, -most), most) - DOUBT))
        self.recency = min(max(self.recency, RECENCY), MOST_GROWTH * self.n_rounds)

    def merged(self, list states, list shares):
        """Numbers are averaged. Any other state is the first model's."""
        merged = LinearRule.merged(self, states, shares)
        for key, value in merged.items():
            if isinstance(value, float):
                merged[key] = sum([share * state[key] for state, share in zip(states, shares)])
        return merged

    cdef dict state(self):
        values = self.n_rounds, self.mean_norm, self.recency, self.mean_gain
        return dict(zip(ADAPTIVE_KEYS, values))

    cdef int restore(self, dict state) except -1:
        self.n_rounds, self.mean_norm, self.recency, self.mean_gain = [
            read_number(state, key, 0, 1e150) for key in ADAPTIVE_KEYS
        ]
        squares = self.scorer.state().get(SQUARES.name, np.zeros(0))  # a snapshot has none
        return require(squares.min(initial=0) >= 0, SQUARES.name)


cdef inline double _squared_norm(const Row* row) noexcept nogil:
    """With the intercept's constant 1."""
    return 1 + row_loops.squared_norm(row.values, row.size)
