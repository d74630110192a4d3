"""Lets an average catch up with a class or a field that came late.

An average over a long stream hardly moves, so it would never learn either. Each output remembers
how much of its average is from before. While that is much, a round in which the current weights are
right and the average is wrong counts for more, and so do all later rounds. Where the average is as
good as the current weights such rounds are rare, and it is left nearly as it is.
"""

cdef double CATCHING_UP = 0.25  # the weight of such a round, over that of the rounds missed
cdef double CAUGHT_UP = 0.01  # the share of the average that may stay out of date
cdef double SHORTEST_AVERAGE = 100  # rounds


cdef void _catch_up(
    WeightTable table, const double* averaged, const double* current, const double* targets,
    bint is_exclusive,
) noexcept nogil:
    cdef const double* missed = <double*>table.missed.data
    cdef double stale = 0
    cdef Py_ssize_t output, best
    if is_exclusive and table.n_outputs > 1:
        best, output = _highest(averaged, table.n_outputs), _highest(current, table.n_outputs)
        if targets[output] > 0 and best != output:
            stale = max(missed[output], missed[best])
    else:
        for output in range(table.n_outputs):
            if (current[output] > 0) == (targets[output] > 0) != (averaged[output] > 0):
                stale = max(stale, missed[output])
    cdef double growth = 1 + CATCHING_UP * stale / table.total_round_weight
    table.total_round_weight *= growth
    table.round_weight *= growth
    if table.round_weight * growth * SHORTEST_AVERAGE < table.total_round_weight:
        table.round_weight *= growth
    if table.most_missed < CAUGHT_UP * table.total_round_weight:
        table.stop_catching_up()


cdef inline Py_ssize_t _highest(const double* scores, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t k, best = 0
    for k in range(count):
        best = k if scores[k] > scores[best] else best
    return best


cdef void _find_most_missed(WeightTable table) noexcept nogil:
    cdef Py_ssize_t output
    table.most_missed = 0
    for output in range(table.n_outputs):
        table.most_missed = max(table.most_missed, (<double*>table.missed.data)[output])
