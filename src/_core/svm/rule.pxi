"""What an SVC has in place of an update rule."""

cdef double FLOAT32_KERNEL_ERROR = 1e-6  # per unit of gamma |x|²


@cython.final
cdef class SvmRule(KernelRule):
    """It learns nothing online. It sets up the kernel, and keeps facts about the fit."""

    cdef bint ignores_variance
    cdef public object n_steps
    cdef public bint was_sparse

    def __init__(self, VectorSet vectors, bint estimates_gamma, bint ignores_variance):
        super().__init__(PairwiseSet(vectors), estimates_gamma)
        self.ignores_variance, self.n_steps = ignores_variance, np.zeros(0, np.int64)

    cdef double fit_gamma(self, Batch batch, const Py_ssize_t* rows, Py_ssize_t n_rows) except -1:
        """scikit-learn's "auto" and "scale"."""
        if self.ignores_variance:
            return 1.0 / max(self.scorer.n_features, 1)
        cdef RunningMoments statistics = moments_of(batch, rows, n_rows, self.scorer.n_features)
        return scale_gamma(statistics.total_variance() + statistics.variance_of_means())

    def kernel_matrix(self, TrainingSet training_set, double largest_cost, double tolerance):
        """The solver's kernel, computed in float32 if the error is lost in the tolerance."""
        cdef VectorSet vectors = (<SupportSet?>self.scorer).vectors.blank()
        cdef KernelScratch scratch = KernelScratch()
        cdef double squared_norm, largest = 0
        cdef Py_ssize_t k
        cdef Row row
        for k in range(training_set.n_rows):
            training_set.batch.read_distinct(training_set.order[k], &row, scratch.read)
            squared_norm = row_loops.squared_norm(row.values, row.size)
            if not squared_norm < (FLT_MAX if vectors.kernel.loops.itemsize == 4 else DBL_MAX):
                raise overflow(training_set.order[k])
            largest = max(largest, squared_norm)
        cdef double error = FLOAT32_KERNEL_ERROR * (1 + vectors.kernel.gamma * largest)
        vectors.set_float32(
            vectors.kernel.formula in (RBF, LAPLACIAN)
            and error * max(largest_cost, 1.0) <= tolerance
            and 1e-20 < largest < 1e20
        )
        return KernelMatrix(training_set.batch, vectors)

    def with_outputs(self, dict state, outputs):
        pairs = list(combinations(range(self.scorer.n_outputs), 2))
        steps = state["n_steps"]  # an imported model may have none
        return {"n_steps": steps[np.isin(pairs, outputs).all(axis=1)[:len(steps)]]}

    cdef dict state(self):
        return {"n_steps": self.n_steps, "was_sparse": self.was_sparse}

    cdef int restore(self, dict state) except -1:
        self.n_steps = read_indices(state, "n_steps", (None,), 0, 2**63 - 1).copy()
        self.was_sparse = read_value(state, "was_sparse", bool)
        return 0
