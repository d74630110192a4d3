"""A mean and a variance that resist outliers, and follow a stream.

Values are clipped to four deviations from the mean, and summed in windows. Each full window is
pooled with the estimate, unless it shows that the stream has changed:

- If over a quarter of its values were clipped, the stream has moved or widened by an unknown
  amount. The past then counts for little, and the next window has no bounds. If its spread is
  nothing like the old one, the estimate starts again from it.
- So it does if windows agree with each other and are far narrower than the estimate. Those of a
  clock or a slow cycle are narrow too, but do not agree.
"""

cdef double REACH = 4  # deviations
cdef double NARROWER = 64  # times, in variance
cdef double STEADILY_NARROWER = 12  # is enough, in many windows running
cdef double SHORTEST_WINDOW = 8
cdef double LONG_SPELL = 256  # narrow values that convince an old estimate
cdef double MEMORY = 1 << 12  # values
cdef double LARGEST_VARIANCE = 1e282
cdef Py_ssize_t N_DOUBLES = sizeof(Winsorized) // sizeof(double)


cdef Winsorized winsorized(double age, double mean, double variance) noexcept nogil:
    """An estimate that counts for `age` values."""
    cdef Winsorized moments
    memset(&moments, 0, sizeof(Winsorized))
    moments.age, moments.mean, moments.variance = min(age, MEMORY), _bounded(mean), variance
    moments.n_since_start = MEMORY if age else 0
    moments.patience, moments.smallest = SHORTEST_WINDOW, LARGEST_VALUE
    _set_bounds(&moments, REACH * sqrt(variance))
    return moments


cdef bint window_is_full(const Winsorized* moments, double longest) noexcept nogil:
    if moments.age < SHORTEST_WINDOW:
        return moments.count >= 2
    cdef double length = min(max(moments.age / 2, SHORTEST_WINDOW), longest)
    return moments.count >= length or 4 * moments.n_clipped >= longest


cdef bint close_window(Winsorized* moments) noexcept nogil:
    """Returns whether the estimate started again."""
    if 4 * moments.n_clipped > moments.count:
        moments.age, moments.has_moved = min(moments.age, 2 * SHORTEST_WINDOW), True
        _set_bounds(moments, 0)
        clear_window(moments)
        return False
    cdef double count = moments.count, mean = _window_mean(moments)
    cdef double variance = _window_variance(moments), reach = moments.reach
    cdef bint restarts = _is_unlike(moments, mean, variance)
    if restarts:
        moments.age = moments.n_narrow = moments.n_since_start = reach = 0
        moments.smallest = LARGEST_VALUE
    elif 2 * moments.n_clipped > moments.n_unequal:
        reach *= 2  # in a number that is nearly constant, the rare values are the signal
    _follow_trend(moments, mean, variance)
    pool(moments, count, mean, variance)
    moments.last_mean, moments.last_variance = mean, variance
    moments.was_unbounded, moments.has_moved = moments.reach == 0, False
    moments.n_since_start += count
    # The reach never falls, or the variance of a nearly constant number would dwindle to nothing.
    _set_bounds(moments, max(reach, REACH * sqrt(moments.variance)))
    clear_window(moments)
    return restarts


cdef bint _is_unlike(Winsorized* moments, double mean, double variance) noexcept nogil:
    cdef double before = moments.variance, now = variance
    if before == now == 0:
        before, now = moments.mean * moments.mean, mean * mean
    if moments.has_moved and now and not before / NARROWER < now < before * NARROWER:
        return True
    if moments.was_unbounded and 0 < NARROWER * variance < moments.last_variance:
        return True  # nothing kept an outlier out of that window
    cdef bint is_narrow = STEADILY_NARROWER * variance < moments.variance
    is_narrow &= _agrees(moments, mean, variance)
    moments.n_narrow = moments.n_narrow + moments.count if is_narrow else 0
    if moments.n_narrow < max(moments.patience, min(moments.age / 4, LONG_SPELL)):
        return False
    moments.patience = min(4 * moments.n_narrow, MEMORY)  # quiet spells may be routine
    return True


cdef inline bint _agrees(const Winsorized* moments, double mean, double variance) noexcept nogil:
    cdef double gap = mean - moments.last_mean
    return gap * gap < min(variance, moments.last_variance)


cdef void _follow_trend(Winsorized* moments, double mean, double variance) noexcept nogil:
    cdef double gap = mean - moments.last_mean
    cdef bint is_first = moments.age == 0 and moments.trend == 0  # a clock may jump, and go on
    if is_first or _agrees(moments, mean, variance) or gap * moments.trend < 0:
        moments.trend = 0
    elif gap or moments.trend:  # a date stands still for a whole day
        moments.trend += copysign(moments.count, gap or moments.trend)


cdef void take_window(Winsorized* moments) noexcept nogil:
    """Make the window the whole estimate."""
    cdef double smallest = moments.smallest
    if moments.count:
        moments[0] = winsorized(moments.count, _window_mean(moments), _window_variance(moments))
        moments.smallest = smallest


cdef void pool(Winsorized* moments, double count, double mean, double variance) noexcept nogil:
    cdef double share = count / (moments.age + count), gap = mean - moments.mean
    moments.variance = (1 - share) * (moments.variance + share * gap * gap) + share * variance
    moments.mean = mean if share == 1 else moments.mean + share * gap
    moments.age = min(moments.age + count, MEMORY)


cdef void clear_window(Winsorized* moments) noexcept nogil:
    moments.origin = moments.count = moments.total = moments.squares = 0
    moments.n_clipped = moments.n_unequal = 0


cdef inline double _window_mean(const Winsorized* moments) noexcept nogil:
    return _bounded(moments.origin + moments.total / moments.count)


cdef inline double _window_variance(const Winsorized* moments) noexcept nogil:
    cdef double offset = moments.total / moments.count
    return min(max(moments.squares / moments.count - offset * offset, 0.0), LARGEST_VARIANCE)


cdef inline double _bounded(double value) noexcept nogil:
    return min(max(value, -LARGEST_VALUE), LARGEST_VALUE)


cdef void _set_bounds(Winsorized* moments, double reach) noexcept nogil:
    """A reach of 0 is none, except that a constant may only grow a few times over."""
    if moments.age < SHORTEST_WINDOW or moments.has_moved:
        moments.reach = reach = 0
    else:
        moments.reach = min(reach, LARGEST_VALUE)
        reach = moments.reach or REACH * fabs(moments.mean)
    moments.low = max(moments.mean - reach, -LARGEST_VALUE) if reach else -LARGEST_VALUE
    moments.high = min(moments.mean + reach, LARGEST_VALUE) if reach else LARGEST_VALUE


cdef bint is_sound(const Winsorized* moments) noexcept:
    """Whether saved values, which are finite, will stay so whatever is added."""
    cdef double largest = max(
        fabs(moments.low), fabs(moments.high), fabs(moments.origin), fabs(moments.mean),
        fabs(moments.last_mean), moments.reach,
    )
    return (
        largest <= 2 * LARGEST_VALUE and moments.variance <= 2 * LARGEST_VARIANCE
        and fabs(moments.total) <= 1e150 and moments.count == floor(moments.count)
        and min(moments.count, moments.age, moments.variance, moments.reach) >= 0
    )


cdef object winsorized_array(const Winsorized* moments):
    return copy_to_array(moments, (N_DOUBLES,), np.float64)


cdef Winsorized read_winsorized(dict state, str name) except *:
    cdef Buffer saved = copy_to_buffer(read_array(state, name, np.float64, (N_DOUBLES,), 1e300))
    require(is_sound(<Winsorized*>saved.data), name)
    return (<Winsorized*>saved.data)[0]
