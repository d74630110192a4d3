"""Rules that update only the outputs whose margin an example violates."""

cdef double SMALLEST_NORM = 1e-240  # a row to be normalised counts as zero below this
cdef double ONE = 1
cdef int CONSTANT_INDEX = CONSTANT
cdef Row CONSTANT_ROW = Row(&ONE, &CONSTANT_INDEX, 1, False)


cdef struct Violated:  # the outputs to update
    Py_ssize_t count
    const int* outputs
    const double* targets


cdef class MarginRule(LinearRule):
    """Updates each output for which y * score <= margin. A subclass says how, in `apply`.

    If `ties_are_negative`, a negative example that is right on the margin needs no update.
    """

    def __init__(
        self, WeightTable table, *, double margin, bint normalize=False, bint fit_intercept=False,
        halflife=None, bint ties_are_negative=False,
    ):
        super().__init__(table, halflife=halflife)
        self.normalize, self.fit_intercept = normalize, fit_intercept
        self.margins = Margins(margin, nextafter(margin, -1) if ties_are_negative else margin)
        self.violated_outputs, self.violated_targets = Buffer(), Buffer()

    cdef bint overflows(
        self, WeightTable table, const Row* row, Py_ssize_t output, double step, double norm
    ) noexcept nogil:
        """Whether `apply` would go past LARGEST_WEIGHT. `norm` bounds every value of the row."""
        return True

    cdef int apply(
        self, WeightTable table, const Row* row, Py_ssize_t output, double step
    ) except -1 nogil:
        """Move one output, and return whether it changed. `step` is y times the weight."""
        with gil:
            raise NotImplementedError

    cdef int update(self, WeightTable table, const Example* example) except -1 nogil:
        cdef double norm = _norm(self, example.row) if self.normalize else 1
        cdef Margins margins = Margins(self.margins.positive * norm, self.margins.negative * norm)
        cdef int* outputs = self.violated_outputs.ints(table.n_outputs)
        cdef double* targets = self.violated_targets.doubles(table.n_outputs)
        cdef Py_ssize_t n_violated = row_loops.violated_outputs(
            example.targets, example.scores, table.n_outputs, margins, targets, outputs
        )
        if n_violated == 0:
            return False
        norm = norm if self.normalize else _norm(self, example.row)
        return _update(self, table, example.row, Violated(n_violated, outputs, targets), norm)

    cdef int learn_chunk(self, Chunk* chunk, Scratch scratch) except -1 nogil:
        if self.scorer.n_outputs == 1 and (<WeightTable>self.scorer).stride == 1:
            return _learn_binary(self, <WeightTable>self.scorer, chunk, scratch)
        return LinearRule.learn_chunk(self, chunk, scratch)


cdef inline int _learn_binary(
    MarginRule rule, WeightTable table, Chunk* chunk, Scratch scratch
) except -1 nogil:
    cdef Py_ssize_t k
    for k in range(chunk.count):
        prefetch_ahead(chunk, k)
        _end_round(rule, table, chunk, _learn_one_output(rule, table, chunk, k, scratch))
    return 0


cdef inline int _learn_one_output(
    MarginRule rule, WeightTable table, Chunk* chunk, Py_ssize_t k, Scratch scratch
) except -1 nogil:
    """Score and test in one reading of the row, in place: a round takes only nanoseconds."""
    cdef const RawRow* raw = chunk.rows + k
    cdef WeightView view = table.view(False)
    if view.binarizes:
        table.check_can_binarize(raw.indices)
    cdef Dots dots = measure_one_output(&view, raw, not chunk.scattered)
    chunk.scores[k] = dots.averaged
    if not isfinite(dots.averaged):
        refuse_overflow()
    cdef double y = chunk.targets[k * chunk.stride]
    cdef double margin = choose(y > 0, rule.margins.positive, rule.margins.negative)
    if rule.normalize:
        margin *= _norm_from(rule, dots.squared_norm, raw)
    cdef Row row
    cdef int output = 0
    cdef bint changed = False
    if not (copysign(1, y) * dots.current > margin or y == 0):
        scratch.widened.widen(raw, &row)
        if view.binarizes:
            table.prepare(&row, scratch)
        changed = _update(
            rule, table, &row, Violated(1, &output, &y), _norm_from(rule, dots.squared_norm, raw)
        )
    if table.may_catch_up():
        table.catch_up(&dots.averaged, &dots.current, &y, True)
    return changed


cdef inline int _update(
    MarginRule rule, WeightTable table, const Row* row, Violated violated, double norm
) except -1 nogil:
    """Move all the violated outputs or, if any would overflow, none."""
    if norm <= (SMALLEST_NORM if rule.normalize else 0):
        return False
    cdef double scale = 1 / norm if rule.normalize else 1
    cdef bint changed = False
    cdef Py_ssize_t k
    for k in range(violated.count):
        if rule.overflows(table, row, violated.outputs[k], violated.targets[k] * scale, norm):
            refuse_overflow()
    for k in range(violated.count):
        changed |= rule.apply(table, row, violated.outputs[k], violated.targets[k] * scale)
        if rule.fit_intercept:
            changed |= rule.apply(
                table, &CONSTANT_ROW, violated.outputs[k], violated.targets[k] * scale
            )
    return changed


cdef inline double _norm(MarginRule rule, const Row* row) except -1 nogil:
    cdef RawRow raw = RawRow(row.values, row.indices, row.size, False)
    return _norm_from(rule, row_loops.squared_norm(row.values, row.size), &raw)


cdef inline double _norm_from(MarginRule rule, double squared, const RawRow* row) except -1 nogil:
    """The length of the row with its constant feature, given the sum of its squares."""
    squared += rule.fit_intercept
    if 1e-280 < squared < INFINITY:
        return sqrt(squared)
    return _careful_norm(row, rule.fit_intercept)


cdef double _careful_norm(const RawRow* row, double norm) except -1 nogil:
    """For a row whose squares are out of range."""
    cdef Py_ssize_t j
    for j in range(row.size):
        norm = hypot(
            norm,
            (<const float*>row.values)[j] if row.is_float32 else (<const double*>row.values)[j],
        )
    return norm if isfinite(norm) else refuse_overflow()
