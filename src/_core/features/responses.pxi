"""What a regressor knows of its targets, so that no single one can ruin it."""

cdef double WILD = 3  # times the reach: a heavy tail is real, and must not be cut short
cdef double FAR_OUT = 64  # times the reach, which is 256 deviations
cdef double WINDOW = 64  # targets, at most
cdef double USELESS = 8  # a mean error of this many deviations


@cython.final
cdef class Responses:
    def __cinit__(self):
        self.values = winsorized(0, 0, 0)

    cdef double clipped(self, double response) noexcept nogil:
        cdef double reach = WILD * self.values.reach, mean = self.values.mean
        return min(max(response, mean - reach), mean + reach) if reach else response

    cdef bint is_far_out(self, double response) noexcept nogil:
        """Such a target says nothing. A run of them lifts the reach, so a new level is followed."""
        return 0 < FAR_OUT * self.values.reach < fabs(response - self.values.mean)

    cdef bint observe(self, double response, double prediction) noexcept nogil:
        """Returns whether the model should start again from the mean.

        It should if it has learned from wild targets before anything showed them to be wild.
        """
        add_value(&self.values, response)
        self.total_error += min(fabs(self.clipped(response) - prediction), LARGEST_VALUE)
        if not window_is_full(&self.values, WINDOW):
            return False
        cdef double error = self.total_error / self.values.count
        self.total_error = 0
        return close_window(&self.values) and error > USELESS * sqrt(self.values.variance)

    cdef dict state(self):
        values = winsorized_array(&self.values)
        return {"target_statistics": values, "target_errors": self.total_error}

    cdef int restore(self, dict state) except -1:
        if "target_statistics" not in state:
            return 0
        self.values = read_winsorized(state, "target_statistics")
        self.total_error = read_number(state, "target_errors", 0)
        return 0
