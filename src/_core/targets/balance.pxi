"""class_weight="balanced" in a stream.

A class's frequency is measured by the gaps between its own examples. So it follows the stream, and
a class that arrives late is not taken for a very rare one.
"""

cdef double GAP_MEMORY = 500  # examples of the class
cdef double WEIGHT_PER_EXAMPLE = 32  # the most that a class may weigh, for each one seen
cdef double FITTED_EXAMPLES = 32  # that a weight from `fit` counts for


@cython.final
cdef class ClassBalance:
    def __cinit__(self):
        self.arrivals = Buffer()

    cdef int weigh(
        self, LabelEncoder encoder, EncodedTargets encoded, Chunk* chunk
    ) except -1 nogil:
        """Set the size of the targets of a chunk of one row. This changes no state."""
        self.arrivals.reserve(encoder.n_labels * sizeof(Arrivals))
        cdef Codes own = _codes_of(encoder, encoded, chunk.numbers[0])
        cdef double weight = weight_in(chunk, 0), heaviest = encoder.largest_weight
        cdef Py_ssize_t k
        if heaviest < INFINITY:
            for k in range(encoder.n_labels):
                heaviest = max(heaviest, _weight(encoder, (<Arrivals*>self.arrivals.data)[k]))
            for k in range(own.count):
                heaviest = max(heaviest, _weight(encoder, _next(self, encoder, own.codes[k])))
            weight *= encoder.largest_weight / heaviest
        if chunk.is_exclusive:
            weight *= _weight(encoder, _next(self, encoder, own.codes[0]))
        for k in range(encoder.n_outputs):
            chunk.targets[k] = copysign(weight, chunk.targets[k])
        if not chunk.is_exclusive:
            for k in range(own.count):
                chunk.targets[own.codes[k]] *= _weight(encoder, _next(self, encoder, own.codes[k]))
        return 0

    cdef void count(
        self, LabelEncoder encoder, EncodedTargets encoded, Py_ssize_t i
    ) noexcept nogil:
        """Note that row i was learned."""
        cdef Codes own = _codes_of(encoder, encoded, i)
        cdef Py_ssize_t k
        for k in range(own.count):
            (<Arrivals*>self.arrivals.data)[own.codes[k]] = _next(self, encoder, own.codes[k])
        self.n_rows += 1

    cdef dict state(self, Py_ssize_t n_labels):
        self.arrivals.reserve(n_labels * sizeof(Arrivals))
        arrivals = copy_to_array(self.arrivals.data, (n_labels, 3), np.float64)
        return {"class_arrivals": arrivals, "balanced_rows": self.n_rows}

    cdef int restore(self, dict state, Py_ssize_t n_labels) except -1:
        if "class_arrivals" in state:
            self.n_rows = read_count(state, "balanced_rows")
            arrivals = read_array(state, "class_arrivals", np.float64, (n_labels, 3), 1e100)
            require(((arrivals >= 0) & (arrivals[:, 1:2] <= self.n_rows)).all(), "class_arrivals")
            self.arrivals = copy_to_buffer(arrivals)
        return 0

    @staticmethod
    def with_codes(dict state, codes):
        return {key: state[key][codes] for key in ("class_arrivals",) if key in state}


cdef struct Codes:
    const int* codes
    Py_ssize_t count


cdef inline Codes _codes_of(
    LabelEncoder encoder, EncodedTargets encoded, Py_ssize_t i
) noexcept nogil:
    if encoder.is_exclusive():
        return Codes(<int*>encoded.codes.data + i, 1)
    cdef Py_ssize_t start = _end(encoded, i)
    return Codes(<int*>encoded.codes.data + start, _end(encoded, i + 1) - start)


cdef Arrivals _next(ClassBalance balance, LabelEncoder encoder, int code) noexcept nogil:
    """A label's arrivals, with the row that is being learned."""
    cdef Arrivals so_far = (<Arrivals*>balance.arrivals.data)[code]
    cdef double row = balance.n_rows + 1, weight = encoder.weights[code] / encoder.weight_scale
    if so_far.count == 0:  # it starts from the weight that `fit` gave it, or else from 1
        return Arrivals(
            1 if weight == 1 else max(FITTED_EXAMPLES, weight / WEIGHT_PER_EXAMPLE), row,
            weight * encoder.n_labels if encoder.is_exclusive() else weight + 1,
        )
    cdef double share = 1 / min(so_far.count, GAP_MEMORY)
    return Arrivals(
        so_far.count + 1, row, so_far.mean_gap + share * (row - so_far.last_row - so_far.mean_gap)
    )


cdef inline double _weight(LabelEncoder encoder, Arrivals arrivals) noexcept nogil:
    """What `balanced_weights` gives for this frequency."""
    cdef double weight = arrivals.mean_gap / encoder.n_labels
    if not encoder.is_exclusive():
        weight = max(arrivals.mean_gap - 1, 1 / (arrivals.count + 1))
    return min(weight, WEIGHT_PER_EXAMPLE * arrivals.count)
