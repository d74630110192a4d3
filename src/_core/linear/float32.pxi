"""Scores from a snapshot's float32 weights.

The weights that a row needs are widened, and go through the usual loops. So the only error is their
rounding, and the bits are those of the whole table widened, which is what a large batch uses.
"""


cdef inline double _weight_of(
    const Weights* table, Py_ssize_t index, bint is_float32
) noexcept nogil:
    return (<const float*>table.current)[index] if is_float32 else weight_at(table, index)


cdef int _score_float32(
    WeightView* view, const Row* row, Scratch scratch, double* scores
) except -1 nogil:
    cdef Py_ssize_t j, k, stride = view.stride
    cdef const float* narrow = <const float*>view.values.current
    cdef const float* source
    cdef double* wide = scratch.prepared.scaled_values.doubles((row.size + 1) * stride) + stride
    cdef int* places = scratch.prepared.scaled_indices.ints(row.size)
    cdef Row gathered = row[0]
    for k in range(stride):
        wide[CONSTANT * stride + k] = narrow[CONSTANT * stride + k]
    if row.indices == NULL:
        for k in range(row.size * stride):
            wide[k] = narrow[k]
    else:
        gathered.indices = places
        for j in range(row.size):
            source, places[j] = narrow + row.indices[j] * stride, j
            for k in range(stride):
                wide[j * stride + k] = source[k]
    view.values.current = wide
    score_prepared(view, &gathered, 1, 0, scores)
    return 0
