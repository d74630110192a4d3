"""What calibration knows of one output's past, and how many examples of it are remembered.

A rare class and labels that come in bursts look alike: the output's label stays the same for long
runs. So the memory spans many such runs. A class that has become rare also makes long runs, but
then the probabilities stay wrong in one direction, and reviews that find this shorten the memory.
"""

cdef double RUNS_REMEMBERED = 50
cdef double RECORD_KEPT = 0.99  # at each change of label
cdef double SHORTEST_BURST = 100  # examples
cdef double SHORTEST_REVIEW = 5000  # examples; a burst this long spoils at most two reviews
cdef double REVIEWS_TO_FORGET = 3
cdef double TOLERATED_ERROR = 0.33  # of an offset, besides that of sampling
cdef double YOUNGEST = 1000  # the age to which forgetting goes back, unless runs are long

cdef struct History:  # a row of "calibration_histories"
    double curvature  # the offset's, per example
    double age  # in examples
    double memory  # likewise
    double record  # the longest recent run that has ended
    double until_review
    double centre  # the mean score, weighted by curvature
    double run  # of one label so far; negative for the label -1
    double surplus  # the sum of the residuals since the last review
    double failures  # of reviews in a row, with the sign of their surplus

cdef enum:
    N_UNSIGNED = 5  # the fields after these change sign with the output
    N_FIELDS = 9
    PERIOD = 16  # examples between two calls of `_grow_older`, which is too slow for each


cdef History _new_history(double curvature, double centre, double age) noexcept:
    return History(curvature, age, _memory(age, 0, False), 0, SHORTEST_REVIEW, centre, 0, 0, 0)


cdef object _as_row(History history):
    return copy_to_array(&history, (N_FIELDS,), float)


cdef object _signed(rows, signs):
    """The histories of outputs that were multiplied by 1, -1 or 0."""
    rows = rows * signs[:, None]
    rows[:, :N_UNSIGNED] = np.abs(rows[:, :N_UNSIGNED])
    rows[signs == 0] = _as_row(_new_history(0, 0, 0))
    return rows


cdef History _moved(History history, double factor) noexcept:
    """The same for one output, except that 0 stands for the other class of a shared one."""
    history.centre *= factor
    if factor <= 0:
        history.run, history.surplus = -history.run, -history.surplus
        history.failures = -history.failures
    return history


cdef inline double _memory(double age, double run, bint in_burst) noexcept nogil:
    """Early examples met a model that knew less, so they fade sooner. But a burst says less yet."""
    age += PERIOD // 2 + 2
    return min(age if in_burst else age / 3, max(RUNS_REMEMBERED * run, SHORTEST_MEMORY))


cdef inline bint _in_burst(const History* history) noexcept nogil:
    return fabs(history.run) > 2 * history.record + SHORTEST_BURST


cdef inline void _count_label(History* history, double sign) noexcept nogil:
    if history.run * sign < 0:
        history.record = max(RECORD_KEPT * history.record, fabs(history.run))
        history.run = 0
    history.run += sign


cdef inline double _grow_older(History* history) noexcept nogil:
    """By `PERIOD` examples. Return the longest recent run."""
    cdef double run = max(history.record, fabs(history.run))
    history.age += PERIOD
    history.until_review -= PERIOD
    if history.until_review <= 0:
        _review(history)
    history.memory = _memory(history.age, run, _in_burst(history))
    return run


cdef void _review(History* history) noexcept nogil:
    cdef double length = max(2 * history.record, SHORTEST_REVIEW)
    cdef double curvature = length * history.curvature
    cdef double sign = copysign(1, history.surplus)
    if fabs(history.surplus) > TOLERATED_ERROR * curvature + 1.5 * sqrt(curvature) + 1:
        history.failures = (max(history.failures * sign, 0) + 1) * sign
    else:
        history.failures = 0
    if fabs(history.failures) >= REVIEWS_TO_FORGET:
        history.age = min(history.age, max(5 * history.record, YOUNGEST))
    history.surplus, history.until_review = 0, length
