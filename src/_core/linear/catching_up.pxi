"""Lets an average catch up with a class or a field that came late.

An average over a long stream hardly moves, so it would never learn either. Each output remembers
how much of its average is from before. While that is much, a round in which the current weights are
right and the average is wrong counts for more, and so do all later rounds. Where the average is as
good as the current weights such rounds are rare, and it is left nearly as it is.

An odd start, such as one sorted by class, leaves an average out of date with no event to show it.
So a model that scales its stream also watches for the current weights to be clearly the better.
"""

cdef double CATCHING_UP = 0.25  # the weight of such a round, over that of the rounds missed
cdef double CAUGHT_UP = 0.01  # the share of the average that may stay out of date
cdef double SHORTEST_AVERAGE = 100  # rounds
cdef double CONVINCING_LEAD = 16  # rounds
cdef Py_ssize_t SHORTEST_BURST = 8  # repeats of a label
cdef double SETBACK = 1.5  # to the lead, when only the average is right


cdef void _watch(
    WeightTable table, const double* averaged, const double* current, const double* targets
) noexcept nogil:
    """Page's cumulative sum. A burst of one label adds nothing: the current weights follow any."""
    cdef Py_ssize_t output, count = table.n_outputs, label = _chosen(targets, count)
    cdef int gain = (_chosen(current, count) == label) - (_chosen(averaged, count) == label)
    cdef Watch* watch = &table.watch
    watch.n_repeats = watch.n_repeats + 1 if label == watch.last_label else 0
    watch.last_label = label
    if gain < 0:
        watch.lead = max(watch.lead - SETBACK, 0.0)
    elif watch.n_repeats < SHORTEST_BURST:
        watch.lead += gain
    if watch.lead >= CONVINCING_LEAD:
        watch.lead, table.most_missed = 0, table.total_round_weight
        for output in range(count):
            (<double*>table.missed.data)[output] = table.total_round_weight


cdef dict _watch_state(Watch watch):
    return {
        "watched_lead": watch.lead,
        "watched_label": watch.last_label,
        "watched_repeats": watch.n_repeats,
    }


cdef Watch _restored_watch(dict state) except *:
    return Watch(
        True, read_number(state, "watched_lead", 0, CONVINCING_LEAD),
        read_count(state, "watched_label"), read_count(state, "watched_repeats"),
    )


cdef inline Py_ssize_t _chosen(const double* scores, Py_ssize_t count) noexcept nogil:
    return scores[0] > 0 if count == 1 else _highest(scores, count)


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
