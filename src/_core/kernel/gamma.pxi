"""The sum of the features' variances, whose inverse is gamma="scale".

A stream measures it in blocks of rows, and leaves out any row whose norm is far from typical. A
block is pooled with the estimate, unless it is the second running to be far above it, or below.
"""

cdef enum:
    SHORT_BLOCK = 100  # rows, which all count, while the estimate is in doubt
    LONG_BLOCK = 512  # rows, of which one in 16 counts
    VARIANCE_DOUBLES = sizeof(VarianceSums) // sizeof(double)

cdef double OUTLYING = 8  # roots of the variance
cdef double FAR = 4  # times
cdef double MOST_BLOCKS = 32  # that the estimate remembers
cdef int MOST_TRIMMINGS = 8


@cython.final
cdef class TotalVariance:
    def __cinit__(self):
        self.block = RunningMoments()

    cdef Py_ssize_t rows_until_change(self) noexcept nogil:
        if self.sums.age == 0:
            return 1
        cdef bint is_sure = self.sums.age > 1 and self.sums.trend == 0
        return max((LONG_BLOCK if is_sure else SHORT_BLOCK) - <Py_ssize_t>self.sums.n_rows, 1)

    cdef bint observe(self, const Row* row) except -1 nogil:
        """Returns whether the estimate may have changed. In the first block it does at each row."""
        cdef bint is_last = self.rows_until_change() == 1
        cdef double norm
        self.sums.n_rows += 1
        if self.sums.age <= 1 or self.sums.trend or is_sampled(<uint32_t>self.sums.n_rows, 4):
            norm = _norm(row)
            if 0 < self.sums.reach < fabs(norm - self.sums.typical_norm):
                self.sums.n_skipped += 1
            else:
                self.block.add(row)
                self.sums.total_norm += norm
        if self.sums.age == 0 and self.sums.n_rows < SHORT_BLOCK:
            self.sums.variance = self.block.total_variance()
        elif is_last:
            self._close_block()
        return is_last

    cdef void _close_block(self) noexcept nogil:
        cdef VarianceSums sums = self.sums
        cdef double variance = self.block.total_variance(), far = FAR if sums.age > 1 else 2
        cdef double norm = sums.total_norm / max(self.block.n_rows, 1), share = 1 / (sums.age + 1)
        cdef double trend = (variance > far * sums.variance) - (far * variance < sums.variance)
        if sums.n_skipped > 3 * self.block.n_rows:  # the stream has moved, by an unknown amount
            self.sums.reach, self.sums.trend = 0, 1
        elif variance == 0:
            pass
        elif sums.age == 0 or (trend and (trend == sums.trend or sums.age == 1)):
            self.assume(variance, norm, 1)
        else:
            variance = sums.variance + share * (min(variance, FAR * sums.variance) - sums.variance)
            self.assume(variance, norm, sums.age + 1)
            self.sums.trend = trend
        self.start_block()

    cdef void start_block(self) noexcept nogil:
        self.block.clear()
        self.sums.n_rows = self.sums.n_skipped = self.sums.total_norm = 0

    cdef void assume(self, double variance, double typical_norm, double age) noexcept nogil:
        """A `typical_norm` of -1 is not known."""
        cdef double reach = OUTLYING * sqrt(variance) if typical_norm >= 0 else 0
        self.sums = VarianceSums(0, 0, 0, variance, typical_norm, min(age, MOST_BLOCKS), reach, 0)
        self.block.clear()

    cdef int fit(self, Batch batch, const Py_ssize_t* rows, Py_ssize_t n_rows) except -1:
        cdef cnp.ndarray kept = copy_to_array(rows, (n_rows,), np.intp), norms = np.empty(n_rows)
        cdef RowStorage storage = RowStorage()
        cdef Py_ssize_t k
        cdef Row row
        with nogil:
            for k in range(n_rows):
                batch.read_distinct(rows[k], &row, storage)
                (<double*>cnp.PyArray_DATA(norms))[k] = _norm(&row)
        typical = np.partition(norms, n_rows // 2)[n_rows // 2]
        for _ in range(MOST_TRIMMINGS):
            variance = moments_of(
                batch, <Py_ssize_t*>cnp.PyArray_DATA(kept), len(kept), 0
            ).total_variance()
            if variance == 0:  # so the rows that were left out are all that varies
                break
            self.assume(variance, typical, 1 + n_rows // SHORT_BLOCK)
            is_typical = np.abs(norms - typical) <= self.sums.reach
            if is_typical.all() or not is_typical.any():
                break
            kept, norms = kept[is_typical], norms[is_typical]
        return 0

    cdef dict state(self):
        features, moments = self.block.as_arrays()
        sums = copy_to_array(&self.sums, (VARIANCE_DOUBLES,), np.float64)
        return {
            "gamma_features": features,
            "gamma_moments": moments,
            "gamma_rows": self.block.n_rows,
            "gamma_sums": sums,
        }

    cdef int restore(self, dict state, Py_ssize_t width) except -1:
        features = read_indices(state, "gamma_features", (None,), 0, width)
        moments = read_array(state, "gamma_moments", np.float64, (len(features), 3), 1e290)
        sums = read_array(state, "gamma_sums", np.float64, (VARIANCE_DOUBLES,), 1e305)
        cdef Buffer copied = copy_to_buffer(sums)
        self.sums = (<VarianceSums*>copied.data)[0]
        require(0 <= self.sums.n_rows < LONG_BLOCK, "gamma_sums")
        require(self.sums.age >= 0 and self.sums.variance >= 0, "gamma_sums")
        n_rows = read_count(state, "gamma_rows", LONG_BLOCK)
        counts, _, scatters = moments.T
        require(((0 <= counts) & (counts <= n_rows) & (0 <= scatters)).all(), "gamma_moments")
        return self.block.restore(features, moments, n_rows)


cdef inline double _norm(const Row* row) noexcept nogil:
    cdef double norm = sqrt(row_loops.squared_norm(row.values, row.size))
    return norm if norm < LARGEST_VALUE else LARGEST_VALUE
