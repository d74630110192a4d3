"""`AdaptiveRegressor`'s losses. Residuals are in deviations of the targets, of any scale."""

cdef double REGRESSION_RATE = 4
cdef double HUBER_WIDTH = 4  # deviations
cdef double RARE_EVIDENCE = 15  # any less would ignore rare large errors, and chase the noise
cdef double SHORT_AVERAGE = 100  # rounds


@cython.final
cdef class RegressionRule(AdaptiveRule):
    cdef double width  # past which a residual counts no more
    cdef Responses responses

    def __init__(self, *, str loss, **options):
        super().__init__(**options)
        self.votes_on_extremes = True
        self.width, self.responses = HUBER_WIDTH if loss == "huber" else 1e6, Responses()

    cdef int update(self, WeightTable table, const Example* example) except -1 nogil:
        """r = weight * clip((y - prediction) / deviation)"""
        cdef double y = self.responses.clipped(example.response), weight = example.targets[0]
        cdef double error = y - example.scores[0] if self.n_rounds else 0
        cdef double unit = sqrt(self.responses.values.variance) or fabs(error)
        cdef double* r = self.residuals.doubles(1)
        cdef double age = self.responses.values.age
        if not fabs(y) <= LARGEST_WEIGHT:
            refuse_overflow()
        cdef double squared_norm = _squared_norm(example.row)
        cdef double whole_error = example.response - example.scores[0]
        if unit and whole_error * (
            whole_error - self.standardizer.score_lost(example.row, table.weights)
        ) < 0:
            error = 0  # damping explains it, and a steeper slope would spoil the other rows
        cdef double residual = self._residual(error, unit)
        cdef double of_average = self._residual(y - example.averaged[0], unit)
        cdef bint is_first = self.n_rounds == 0
        r[0] = weight * residual
        cdef double rate = self.learning_rate or REGRESSION_RATE
        self.descend(table, example.row, squared_norm, r, rate, unit, weight)
        if unit:
            self.standardizer.vote(example.row, table.weights, whole_error, unit)
        self.follow_drift(of_average * of_average - residual * residual, RARE_EVIDENCE)
        if is_first:
            table.add_at(CONSTANT, 0, y - example.scores[0])
        if self.responses.observe(example.response, example.scores[0]):
            self._start_over(table)
        if table.most_missed or self.responses.values.age < age:  # a field or the targets changed
            self.n_rounds = min(self.n_rounds, SHORT_AVERAGE)
            table.stop_catching_up()
        return True

    cdef inline double _residual(self, double error, double unit) noexcept nogil:
        """Where targets are rarely large, the reach takes those in, and so the loss does too."""
        if not unit:
            return 0
        cdef double width = max(self.width, self.responses.values.reach / unit)
        return min(max(error / unit, -width), width)

    cdef void _start_over(self, WeightTable table) noexcept nogil:
        cdef Py_ssize_t feature
        for feature in range(CONSTANT, table.n_features):
            table.clear(feature)
            table.arrays_of_rule[0][feature] = 0
        table.weights[CONSTANT], self.n_rounds = self.responses.values.mean, 1

    cdef dict state(self):
        return AdaptiveRule.state(self) | self.responses.state()

    cdef int restore(self, dict state) except -1:
        self.responses.restore(state)
        return AdaptiveRule.restore(self, state)
