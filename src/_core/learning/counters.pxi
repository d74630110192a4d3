"""What a model has counted while it learned."""

cdef tuple COUNTS = ("n_seen", "n_mistakes", "n_updates", "n_skipped", "n_passes", "n_fit_rows")
cdef tuple FADING_SUMS = ("recent_errors", "recent_examples")


@cython.final
cdef class Counters:
    def __init__(self, dict state=None):
        """All zero, or as they are in a model's saved state."""
        if state is None:
            return
        for name in COUNTS:
            setattr(self, name, read_count(state, name))
        for name in FADING_SUMS:
            setattr(self, name, read_number(state, name, 0))
        self.converged = read_value(state, "converged", bool)

    cpdef dict state(self):
        return {name: getattr(self, name) for name in ("converged", *FADING_SUMS, *COUNTS)}

    @staticmethod
    def merged(states, shares):
        return {
            **{name: sum([state[name] for state in states]) for name in COUNTS},
            **{
                name: sum([share * state[name] for state, share in zip(states, shares)])
                for name in FADING_SUMS
            },
            "n_passes": max([state["n_passes"] for state in states]),
            "converged": False,
        }

    cdef void add(self, const Chunk* chunk) noexcept nogil:
        cdef Py_ssize_t k, n_mistakes = 0
        cdef double errors = self.recent_errors, examples = self.recent_examples
        for k in range(chunk.n_learned):
            n_mistakes += chunk.errors[k] > 0
            errors = errors * ERROR_FADING + chunk.errors[k]
            examples = examples * ERROR_FADING + 1
            errors = 0 if errors < 1e-200 else errors  # subnormals are slow
        self.recent_errors, self.recent_examples = errors, examples
        self.n_mistakes += n_mistakes
        self.n_updates += chunk.n_updates
        self.n_seen += chunk.n_learned
