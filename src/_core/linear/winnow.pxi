"""The updates of Winnow1 and Winnow2 (Littlestone 1988).

Weights start at 1, and the prediction is positive if the active ones add up to more than the
threshold. An example's weight is the exponent of alpha.
"""

cdef double OPEN_THRESHOLD = 128  # where there is no fixed width to take half of
cdef double REVIVED_WEIGHT = 1.0 / 8
cdef double SMALLEST_WEIGHT = 2.0**-1000  # zero could never be promoted, and subnormals are slow


cdef class WinnowRule(MarginRule):
    """The threshold is kept, negated, as an intercept that is never updated."""

    cdef double alpha, margin
    cdef object threshold

    def __init__(self, *, double alpha, threshold, double binarize, double margin=0):
        table = WeightTable(False, initial_weight=1, binarize=binarize)
        super().__init__(table, margin=margin, ties_are_negative=True)
        self.alpha, self.threshold, self.margin, self.symmetric = alpha, threshold, margin, False

    cdef int start(self, Py_ssize_t n_columns, bint is_float32) except -1:
        cdef WeightTable table = self.scorer
        table.initial_intercept = -(self.threshold or n_columns / 2.0 or OPEN_THRESHOLD)
        return self.restore({})

    cdef int restore(self, dict state) except -1:
        cdef WeightTable table = self.scorer
        cdef double threshold = -table.initial_intercept
        if self.margin >= threshold:
            raise ValueError(f"margin={self.margin} must be below the threshold, {threshold}")
        return 0

    def start_default_class(self, Py_ssize_t output, Py_ssize_t positive):
        """Label 0 was whatever label 1 was not. With a score near zero it wins the same rows.

        Weights that never moved stay at 1, since a batch may have added their names ahead of time.
        """
        weights = self.scorer.state()["weights"]
        weights[weights[:, positive] != 1, output] = SMALLEST_WEIGHT
        weights[0, output] = 0

    cdef int start_late_class(self, Py_ssize_t output, Py_ssize_t n_others) except -1:
        """It has the whole threshold, even if one of the others is a default class."""
        MarginRule.start_late_class(self, output, n_others)
        self.scorer.state()["weights"][0, output] = (<WeightTable>self.scorer).initial_intercept
        return 0

    @cython.final
    cdef inline double alpha_to(self, double exponent) noexcept nogil:
        return self.alpha if exponent == 1 else min(pow(self.alpha, exponent), DBL_MAX)

    cdef bint overflows(
        self, WeightTable table, const Row* row, Py_ssize_t output, double step, double norm
    ) noexcept nogil:
        # Weights are promoted only while their sum is at most threshold + margin.
        cdef double largest = self.margin - table.initial_intercept
        return step > 0 and self.alpha_to(step) * largest > LARGEST_WEIGHT


@cython.final
cdef class Winnow1Rule(WinnowRule):
    cdef int apply(
        self, WeightTable table, const Row* row, Py_ssize_t output, double step
    ) except -1 nogil:
        """For active features: w *= alpha on a missed positive, and w = 0 on a false one."""
        return table.multiply(row, output, self.alpha_to(step) if step > 0 else 0, 0)

    cdef int start_late_class(self, Py_ssize_t output, Py_ssize_t n_others) except -1:
        """A feature that the other classes have ruled out may be just what marks this one."""
        WinnowRule.start_late_class(self, output, n_others)
        weights = self.scorer.state()["weights"][1:, output]
        np.maximum(weights, REVIVED_WEIGHT, out=weights)
        return 0


@cython.final
cdef class Winnow2Rule(WinnowRule):
    cdef int apply(
        self, WeightTable table, const Row* row, Py_ssize_t output, double step
    ) except -1 nogil:
        """For active features: w *= alpha on a missed positive, and w /= alpha on a false one."""
        if step > 0:
            return table.multiply(row, output, self.alpha_to(step), SMALLEST_WEIGHT)
        return table.divide(row, output, self.alpha_to(-step), SMALLEST_WEIGHT)
