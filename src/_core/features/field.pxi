"""What is known about one numeric field, and the scale that suits it."""

cdef double WINDOW = 32  # values, at most
cdef double SHARE_MEMORY = 512  # rows that are looked at, over which the share of zeros is measured
cdef double FEW_ZEROS = 1.0 / 8  # below this share they are outliers
cdef double ROWS_PER_ABSENCE = 1000  # a key that is absent less often than this is required
cdef double FEWEST_ROWS = 32  # that can show a key to be required
cdef double HEAVY_TAIL = 1.3  # deviation over mean; it is 1 for an exponential distribution
cdef double LIGHT_TAIL = 0.5  # deviation of the logarithms
cdef double CLOCK_MARGIN = 1 << 20  # times its deviation, so that times far ahead are near zero too
cdef double ENOUGH_VALUES = 128  # for a good scale, and to judge the tail


cdef bint _is_sound_field(const Field* field) noexcept:
    return is_sound(&field.values) and 0 <= field.per_unit <= 1e150


cdef inline void _add_to_field(Field* field, double value) noexcept nogil:
    if fabs(value) > 0:
        add_value(&field.values, _measured(value, field.per_unit))
    elif value == 0:
        field.n_zeros += 1
    else:
        field.n_missing += 1


cdef void _count_rows(Field* field, double n_rows, bint in_records, double fewest) noexcept nogil:
    """Bring the counts up to row `n_rows`. The field was absent from all that did not show it."""
    cdef double elapsed = n_rows - field.checked_row, age = n_rows - field.first_row
    cdef double n_nonzero = field.values.count - field.checked_count
    cdef double n_absent = elapsed - n_nonzero - field.n_zeros - field.n_missing
    # A table has no keys, and the same rows as dicts might leave their zeros out.
    field.n_absent += n_absent + (0 if in_records else field.n_zeros)
    if not (field.is_required and age - elapsed >= ROWS_PER_ABSENCE):  # by then it is for good
        field.is_required = age >= fewest and ROWS_PER_ABSENCE * field.n_absent < age
    cdef double fade = SHARE_MEMORY / max(field.n_known, SHARE_MEMORY)
    n_absent = 0 if field.is_required and in_records else n_absent
    field.n_known = fade * field.n_known + n_nonzero + field.n_zeros + n_absent
    field.n_nonzero = fade * field.n_nonzero + n_nonzero
    field.checked_row, field.checked_count = n_rows, field.values.count
    field.n_zeros = field.n_missing = 0


cdef inline double _share(const Field* field) noexcept nogil:
    """Of its values that are not zero."""
    return min(max(field.n_nonzero / max(field.n_known, 1.0), 0.0), 1.0)


cdef void _close_field_window(Field* field, bint takes_logarithms) noexcept nogil:
    """Take logarithms of a positive field with a heavy tail, for as long as it has one."""
    close_window(&field.values)
    field.checked_count = 0
    cdef Winsorized values = field.values
    if values.age < ENOUGH_VALUES or not takes_logarithms:
        return
    cdef double deviation = sqrt(values.variance), per_unit = field.per_unit
    if per_unit == 0 and values.smallest > 0 and deviation > HEAVY_TAIL * values.mean > 1e-100:
        per_unit = 1 / max(values.smallest, values.mean / 1000)
    elif per_unit and not LIGHT_TAIL < deviation < values.mean:
        per_unit = 0
    if per_unit != field.per_unit:
        field.per_unit, field.values = per_unit, winsorized(0, 0, 0)


cdef inline double _magnitude(const Field* field) noexcept nogil:
    """About the root mean square of its values that are not zero."""
    cdef double size = sqrt(field.values.variance + field.values.mean * field.values.mean)
    return exp(size) / field.per_unit if field.per_unit else size


cdef Scale _suited(const Field* field, bint centres) noexcept nogil:
    """Standardise a field, or divide it by the root mean square of its values that are not zero.

    A clock is centred on the present, since its past values never come again. The factor is 0 if
    its values are too small for that.
    """
    cdef double gap = field.values.mean, variance = field.values.variance
    cdef double zeros = 1 - _share(field), shift = 0, square = variance + gap * gap
    if centres:
        if zeros < FEW_ZEROS:
            gap = copysign(min(fabs(gap), 4 * sqrt(variance) / (1 - zeros / FEW_ZEROS)), gap)
        shift = field.values.mean - zeros * gap
        square = (1 - zeros) * (variance + zeros * gap * gap)
    cdef double factor = 1 / sqrt(square) if square > 1e-280 else 0
    cdef double long_enough = max(field.values.age / 2, FEWEST_ROWS)
    cdef bint is_clock = centres and fabs(field.values.trend) >= long_enough
    if is_clock:
        shift, factor = field.values.last_mean, factor / CLOCK_MARGIN
    cdef bint is_rough = field.values.n_since_start < ENOUGH_VALUES
    return Scale(
        shift, factor, field.per_unit, centres * field.is_required, is_clock, is_rough,
        _is_trusted(field), field.indicator,
    )
