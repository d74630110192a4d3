"""What all linear learners share: which units to update, by how much, and whether it is safe."""

cimport cython
from libc.math cimport INFINITY, copysign, hypot, isfinite, sqrt

from winnowkit._core.linear.table cimport CONSTANT, weight_at
from winnowkit._core.rule cimport prefetch_ahead
from winnowkit._core.scorer cimport refuse_overflow
from winnowkit._core.simd.dispatch cimport row_loops
from winnowkit._core.simd.loops cimport Dots, Weights

cdef double SMALLEST_NORM = 1e-240  # a row to be normalised counts as zero below this
cdef double ONE = 1
cdef int CONSTANT_INDEX = CONSTANT
cdef Row CONSTANT_ROW = Row(&ONE, &CONSTANT_INDEX, 1, False)


cdef inline bint _is_due(LinearRule rule, double y, double score, double margin) noexcept nogil:
    cdef double agreement = copysign(1, y) * score
    if agreement > margin or y == 0:
        return False
    return agreement < margin or y > 0 or not rule.ties_are_negative


cdef double _careful_norm(const RawRow* row, double norm) except -1 nogil:
    """For a row whose squares are out of range."""
    cdef Py_ssize_t j
    for j in range(row.size):
        norm = hypot(
            norm, (<const float*>row.values)[j] if row.single else (<const double*>row.values)[j]
        )
    return norm if isfinite(norm) else refuse_overflow()


cdef class LinearRule(Rule):
    """Updates each unit for which y * score <= margin. A subclass says how, in `apply`."""

    def __init__(
        self, WeightTable table, *, double margin, bint normalize=False, bint fit_intercept=False,
        halflife=None,
    ):
        self.scorer, self.symmetric, self.averages = table, True, "lags" in table.plane_names
        self.margin, self.normalize, self.fit_intercept = margin, normalize, fit_intercept
        self.age_growth = 1 if halflife is None else 2.0 ** (1.0 / halflife)
        self.latest_scores, self.due_units = Buffer(), Buffer()

    cdef bint overflows(
        self, WeightTable table, const Row* row, Py_ssize_t unit, double step, double norm
    ) noexcept nogil:
        """Whether `apply` would go past LARGEST_WEIGHT. `norm` bounds every value of the row."""
        return True

    cdef int apply(
        self, WeightTable table, const Row* row, Py_ssize_t unit, double step
    ) except -1 nogil:
        """Move one unit, and return whether it changed. `step` is y times the example's weight."""
        with gil:
            raise NotImplementedError

    cdef int learn_run(self, Run* run, Workspace space) except -1 nogil:
        if (<WeightTable>self.scorer).stride > 1 or self.scorer.n_units == 0:
            return Rule.learn_run(self, run, space)
        return self._learn_one_unit(<WeightTable>self.scorer, run, space)

    cdef int _learn_one_unit(self, WeightTable table, Run* run, Workspace space) except -1 nogil:
        """With one unit a round takes nanoseconds, so each row is read once and in place."""
        cdef const RawRow* raw
        cdef Row row
        cdef Weights weights
        cdef Dots dots
        cdef double margin = self.margin
        cdef const double* target
        cdef Py_ssize_t k
        cdef int unit = 0
        for k in range(run.count):
            prefetch_ahead(run, k)
            raw, target = run.rows + k, run.targets + k * run.target_stride
            weights = table.view(False)
            if table.binarizes:
                table.check_can_binarize(raw.indices)
                row_loops.active_dots(&weights, raw, 1, table.binarize_level, &dots.served)
                dots.latest, dots.squared_norm = dots.served, 1  # Winnow has no use for a norm
            else:
                row_loops.measure(&weights, raw, not run.scattered, &dots)
            run.scores[k] = dots.served + weight_at(&weights, CONSTANT)
            if not isfinite(run.scores[k]):
                refuse_overflow()

            if self.normalize:
                margin = self.margin * self._norm_from(dots.squared_norm, raw)
            if _is_due(self, target[0], dots.latest + table.weights[CONSTANT], margin):
                space.widened.widen(raw, &row)
                if table.binarizes:
                    table.prepare(&row, space)
                run.n_updates += self._update_units(
                    &row, target, &unit, 1, self._norm_from(dots.squared_norm, raw)
                )
            if self.averages:
                table.end_round(self.age_growth)
            run.n_learned += 1
        return 0

    cdef int update(
        self, Row* row, const double* scores, const double* targets, Workspace space
    ) except -1 nogil:
        cdef int unit, n_due = 0, n_units = self.scorer.n_units
        cdef double* latest
        if self.averages:
            scores = latest = self.latest_scores.doubles(n_units)
            (<WeightTable>self.scorer).score_prepared(row, 1, 0, True, latest)

        cdef double norm = self._norm(row) if self.normalize else 1
        cdef double margin = self.margin * norm
        cdef int* due = self.due_units.ints(n_units)
        for unit in range(n_units):
            due[n_due] = unit
            n_due += _is_due(self, targets[unit], scores[unit], margin)
        cdef bint changed = n_due and self._update_units(
            row, targets, due, n_due, norm if self.normalize else self._norm(row)
        )
        if self.averages:
            (<WeightTable>self.scorer).end_round(self.age_growth)
        return changed

    cdef double _norm(self, const Row* row) except -1 nogil:
        cdef RawRow raw = RawRow(row.values, row.indices, row.size, False)
        return self._norm_from(row_loops.squared_norm(row.values, row.size), &raw)

    @cython.final
    cdef inline double _norm_from(self, double squared, const RawRow* row) except -1 nogil:
        """The length of the row with its constant feature, given the sum of its squares."""
        squared += self.fit_intercept
        if 1e-280 < squared < INFINITY:
            return sqrt(squared)
        return _careful_norm(row, self.fit_intercept)

    cdef int _update_units(
        self, const Row* row, const double* targets, const int* units, int n_units, double norm
    ) except -1 nogil:
        if norm <= (SMALLEST_NORM if self.normalize else 0):
            return False
        cdef double step, scale = 1 / norm if self.normalize else 1
        cdef bint changed = False
        cdef int k
        for k in range(n_units):
            step = targets[units[k]] * scale
            if self.overflows(<WeightTable>self.scorer, row, units[k], step, norm):
                refuse_overflow()
        for k in range(n_units):
            step = targets[units[k]] * scale
            changed |= self.apply(<WeightTable>self.scorer, row, units[k], step)
            if self.fit_intercept:
                changed |= self.apply(<WeightTable>self.scorer, &CONSTANT_ROW, units[k], step)
        return changed

    cdef int admit(self, Row* row, double weight, Workspace space) except -1:
        cdef double norm = self._norm(row)
        cdef double step = weight / norm if self.normalize and norm else weight
        cdef Py_ssize_t unit
        for unit in range(max(self.scorer.n_units, 1)):
            if self.overflows(<WeightTable>self.scorer, row, unit, step, norm):
                refuse_overflow()
            if self.overflows(<WeightTable>self.scorer, row, unit, -step, norm):
                refuse_overflow()
        return 0
