"""What all linear learners share: which units to update, by how much, and whether it is safe."""

from libc.math cimport INFINITY, hypot, isfinite, sqrt

from winnowkit._core.linear.table cimport CONSTANT
from winnowkit._core.scorer cimport Workspace, refuse_overflow
from winnowkit._core.simd.dispatch cimport row_loops

cdef double SMALLEST_NORM = 1e-240  # a row to be normalised counts as zero below this
cdef double ONE = 1
cdef int CONSTANT_INDEX = CONSTANT
cdef Row CONSTANT_ROW = Row(&ONE, &CONSTANT_INDEX, 1, False)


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
        cdef bint clears_margin
        for unit in range(n_units):
            # Without branches, which a stream's labels would make unpredictable.
            clears_margin = (
                ((targets[unit] > 0) & (scores[unit] > margin))
                | ((targets[unit] < 0) & (scores[unit] < -margin))
                | ((targets[unit] < 0) & (scores[unit] == -margin) & self.ties_are_negative)
                | (targets[unit] == 0)
            )
            due[n_due] = unit
            n_due += not clears_margin

        cdef bint changed = False
        if n_due:
            norm = norm if self.normalize else self._norm(row)
            changed = self._update_units(row, targets, due, n_due, norm)
        if self.averages:
            (<WeightTable>self.scorer).end_round(self.age_growth)
        return changed

    cdef double _norm(self, const Row* row) except -1 nogil:
        cdef double squared = row_loops.squared_norm(row.values, row.size) + self.fit_intercept
        if 1e-280 < squared < INFINITY:
            return sqrt(squared)
        cdef double norm = self.fit_intercept  # the squares are out of range, but it may not be
        cdef Py_ssize_t j
        for j in range(row.size):
            norm = hypot(norm, row.values[j])
        return norm if isfinite(norm) else refuse_overflow()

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
