"""`AdaptivePerceptron`'s loss: the softmax, or for one output or many labels, the logistic."""

cdef double RATE = 5.5, DAMPING = 0.15
cdef double MARGIN = 1  # by which the true class should lead in a softmax
cdef double MOST_EVIDENCE = 1.5
cdef double LARGEST_SEPARATION = 20
cdef tuple SEPARATION_KEYS = ("yes_scores", "yes_count", "no_scores", "no_count")


cdef struct MeanScores:  # fading sums, for the outputs that should say yes, or for the others
    double total, count


@cython.final
cdef class LogisticRule(AdaptiveRule):
    """Noisy labels want a low rate, and many clean classes a high one.

    Both show in how far apart the model's own predictions put the right and the wrong answers, so
    the rate grows with that separation.
    """

    cdef MeanScores yes, no

    def __cinit__(self):
        self.gives_logits = True

    cdef int update(self, WeightTable table, const Example* example) except -1 nogil:
        """r = weight * (y - p)"""
        cdef Py_ssize_t k, n_outputs = table.n_outputs
        cdef double* r = self.residuals.doubles(table.stride)
        cdef double gain = 0
        cdef bint follows_drift = self.memory < INFINITY  # or it would chase any burst of one class
        cdef double squared_norm = _squared_norm(example.row), shortness = 1
        if n_outputs > 1 and self.mean_norm:
            shortness = self.mean_norm / sqrt(squared_norm)
        if follows_drift:
            _write_residuals(example, example.averaged, shortness, n_outputs, r)
            gain = row_loops.squared_norm(r, n_outputs)
        _write_residuals(example, example.scores, shortness, n_outputs, r)
        if follows_drift:
            gain -= row_loops.squared_norm(r, n_outputs)
        if n_outputs == 1 and self.no.count == 0 and example.targets[0] > 0 < example.scores[0]:
            r[0] = 0  # positives alone say nothing: they often come at once, and negatives late
        for k in range(n_outputs):
            r[k] *= fabs(example.targets[k])
        cdef double damping = DAMPING * sqrt(row_loops.squared_norm(r, n_outputs))
        cdef double rate = self.learning_rate or self._rate(n_outputs)
        cdef bint changed = self.descend(table, example.row, squared_norm, r, rate, 1, damping)
        self._follow_separation(example, n_outputs)
        if follows_drift:
            self.follow_drift(gain, MOST_EVIDENCE)
        return changed

    cdef inline double _rate(self, Py_ssize_t n_outputs) noexcept nogil:
        """Outputs share each feature's sum of squares, so more of them need a higher rate."""
        cdef double n = min(self.yes.count, self.no.count), separation = 0
        if n > 1e-9:  # a few examples say little
            separation = self.yes.total / self.yes.count - self.no.total / self.no.count
            separation = min(max(separation * n / (n + 2), 0.0), LARGEST_SEPARATION)
        return RATE * (log2(n_outputs) if n_outputs > 2 else 1) * (2 + separation) / 4

    cdef inline void _follow_separation(
        self, const Example* example, Py_ssize_t n_outputs
    ) noexcept nogil:
        cdef double total = 0, total_yes = 0, n_yes = 0, score
        cdef double fade = 1 - RECENCY / max(self.n_rounds, NORM_MEMORY)
        cdef Py_ssize_t k
        for k in range(n_outputs):
            score = min(max(example.averaged[k], -1e6), 1e6)
            total += score
            total_yes += score * (example.targets[k] > 0)
            n_yes += example.targets[k] > 0
        self.yes = _faded(self.yes, fade, total_yes, n_yes)
        self.no = _faded(self.no, fade, total - total_yes, n_outputs - n_yes)

    cdef dict state(self):
        sums = self.yes.total, self.yes.count, self.no.total, self.no.count
        return AdaptiveRule.state(self) | dict(zip(SEPARATION_KEYS, sums))

    cdef int restore(self, dict state) except -1:
        self.yes.total, self.yes.count, self.no.total, self.no.count = [
            read_number(state, key, -1e100, 1e100) for key in SEPARATION_KEYS
        ]
        return AdaptiveRule.restore(self, state)


cdef inline void _write_residuals(
    const Example* example, const double* scores, double shortness, Py_ssize_t n_outputs, double* r
) noexcept nogil:
    """A softmax sees the scores of a row of mean length, or long texts would seem to be known."""
    cdef Py_ssize_t k
    if example.is_exclusive and n_outputs > 1:
        for k in range(n_outputs):
            r[k] = shortness * scores[k] - MARGIN * (example.targets[k] > 0)
        row_loops.softmax(r, n_outputs, r)
    else:
        for k in range(n_outputs):
            r[k] = 1 / (1 + exp(-scores[k]))
    for k in range(n_outputs):
        r[k] = (example.targets[k] > 0) - r[k]


cdef MeanScores _faded(MeanScores sums, double fade, double total, double count) noexcept nogil:
    fade = fade if sums.count > 1e-100 else 1  # subnormals are slow
    return MeanScores(fade * sums.total + total, fade * sums.count + count)
