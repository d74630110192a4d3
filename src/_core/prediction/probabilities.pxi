"""From calibrated scores to probabilities."""


cdef inline double _sigmoid(double score) noexcept nogil:
    return 1 / (1 + exp(-score))


cdef inline Py_ssize_t _softmax(const double* scores, Py_ssize_t count, double* out) noexcept nogil:
    """Return the position of the highest score."""
    cdef Py_ssize_t k, best = 0
    cdef double highest, total = 0
    for k in range(count):
        best = k if scores[k] > scores[best] else best
    highest = scores[best]
    for k in range(count):
        out[k] = 1 if k == best else exp(scores[k] - highest)
        total += out[k]
    for k in range(count):
        out[k] /= total
    return best


cdef void _probabilities(
    const double* scores, Py_ssize_t count, bint softmax, double* out
) noexcept nogil:
    """Probabilities that lead to the same prediction as the scores."""
    cdef Py_ssize_t k, best
    if not softmax:
        for k in range(count):
            out[k] = _sigmoid(scores[k])
            if out[k] == 0.5 and scores[k] > 0:  # however slightly
                out[k] = nextafter(0.5, 1)
        return
    best = _softmax(scores, count, out)
    for k in range(best):  # rounding must not make a tie that an earlier class would win
        out[k] = min(out[k], nextafter(out[best], 0))


cdef void write_probabilities(
    const double* scores, Py_ssize_t n_scores, Py_ssize_t n_labels, bint exclusive, double* out
) noexcept nogil:
    """For one example. Two classes have one score."""
    cdef double odds
    cdef bint likelier
    if n_scores < n_labels:
        odds = exp(-fabs(scores[0]))  # of the less likely class
        likelier = scores[0] > 0
        out[likelier], out[not likelier] = 1 / (1 + odds), odds / (1 + odds)
        if out[0] == out[1] and likelier:  # however slightly
            out[1] = nextafter(0.5, 1)
    else:
        _probabilities(scores, n_labels, exclusive, out)


cdef cnp.ndarray to_probabilities(scores, bint exclusive):
    """From calibrated scores: one for each example, or a row of them."""
    cdef cnp.ndarray given = np.ascontiguousarray(scores)
    cdef Py_ssize_t i, n_rows = given.shape[0], width = 2 if given.ndim == 1 else given.shape[1]
    cdef cnp.ndarray result = np.empty((n_rows, width))
    cdef const double* source = <double*>cnp.PyArray_DATA(given)
    cdef double* out = <double*>cnp.PyArray_DATA(result)
    cdef Py_ssize_t n_scores = 1 if given.ndim == 1 else width
    for i in range(n_rows):
        write_probabilities(source + i * n_scores, n_scores, width, exclusive, out + i * width)
    return result
