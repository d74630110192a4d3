# Choices among the outputs, from one example's scores.

cdef void first_highest(
    const double* scores, Py_ssize_t stride, Py_ssize_t n_rows, const Ranking* ranking,
    Py_ssize_t* out,
) noexcept nogil:
    """For each row, the output with the highest score. Of equals, it is the first in rank."""
    cdef vec highest, earliest, shift = vec_splat(ranking.shift), zero = vec_splat(0)
    cdef vec lowest = vec_splat(-INFINITY)
    cdef const double* earliness = ranking.earliness
    cdef Py_ssize_t i, j, size = ranking.size
    for i in range(n_rows):
        highest, earliest, j = lowest, zero, 0
        while j < size:
            highest = vec_max(
                highest, vec_if_above(vec_load(earliness + j), zero, vec_load(scores + j), lowest)
            )
            j += LANES
        highest, j = vec_add(vec_splat(vec_largest(highest)), shift), 0
        while j < size:
            earliest = vec_max(earliest, vec_if_above(
                highest, vec_add(vec_load(scores + j), shift), zero, vec_load(earliness + j)
            ))
            j += LANES
        out[i] = ranking.outputs[size - <Py_ssize_t>vec_largest(earliest)]
        scores += stride


cdef Py_ssize_t violated_outputs(
    const double* targets, const double* scores, Py_ssize_t size, Margins margins, double* steps,
    int* outputs,
) noexcept nogil:
    """List the outputs that are not past their margin, with their targets. Returns how many."""
    cdef vec y, score, signed_score, margin, zero = vec_splat(0)
    cdef Py_ssize_t j = 0, count = 0
    while j < size:
        y = vec_load(targets + j) if j + LANES <= size else vec_load_first(targets + j, size - j)
        score = vec_load(scores + j)
        signed_score = vec_if_above(y, zero, score, vec_sub(zero, score))
        margin = vec_if_above(y, zero, vec_splat(margins.positive), vec_splat(margins.negative))
        y = vec_if_above(signed_score, margin, zero, y)
        count += vec_pack_nonzero(y, j, steps + count, outputs + count)
        j += LANES
    return count


cdef void softmax(const double* scores, Py_ssize_t size, double* out) noexcept nogil:
    """It reads and writes whole vectors."""
    cdef Py_ssize_t k
    cdef double highest = scores[0], total = 0
    for k in range(1, size):
        highest = max(highest, scores[k])
    k = 0
    while k < size:
        vec_store(out + k, vec_exp2(vec_min(vec_splat(0), vec_mul(
            vec_sub(vec_load(scores + k), vec_splat(highest)), vec_splat(M_LOG2E)
        ))))
        k += LANES
    for k in range(size):
        total += out[k]
    total = 1 / total
    for k in range(size):
        out[k] *= total
