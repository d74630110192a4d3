"""A date's place in time, and its parts. All are in UTC, however the date was given."""

cdef double FIRST_SECOND = -62_135_596_800, LAST_SECOND = 253_402_300_799  # years 1 to 9999
cdef double FIRST_DAY = 1900_01_01, LAST_DAY = 2099_12_31  # as seconds they would be August 1970
cdef long long DAYS_TO_1970 = 719_162  # from the year 1, which began on a Monday
cdef const char* WEEKDAYS = "MonTueWedThuFriSatSun"
cdef const char* MONTHS_FROM_MARCH = "MarAprMayJunJulAugSepOctNovDecJanFeb"
cdef object EPOCH = np.datetime64(0, "s"), SECOND = np.timedelta64(1, "s")
cdef object date_to_ordinal = date.toordinal, from_iso = datetime.fromisoformat


cdef struct DateParts:
    int hour
    const char* weekday  # three letters
    const char* month


cdef inline bint _is_date(value) noexcept:
    return PyDate_Check(value) or cnp.is_datetime64_object(value)


cdef inline bint _is_flag(value) except -1:
    return type(value) is bool or (type(value) is not int and isinstance(value, np.bool_))


cdef double _seconds_of(value) except? -1:
    """Since 1970, of anything that `_is_date`."""
    if cnp.is_datetime64_object(value):
        return (value - EPOCH) / SECOND
    cdef double seconds = 86_400.0 * (<long long>date_to_ordinal(value) - 1 - DAYS_TO_1970)
    if not PyDateTime_Check(value):
        return seconds
    seconds += 3600 * datetime_hour(value) + 60 * datetime_minute(value) + datetime_second(value)
    offset = None if datetime_tzinfo(value) is None else value.utcoffset()
    seconds -= <double>offset.total_seconds() if offset else 0
    return seconds + datetime_microsecond(value) / 1e6


cdef double _parse_seconds(str text, order) except? -1:
    """NaN unless it is a date."""
    if len(text) >= 10 and text[4] == "-":
        try:
            return _seconds_of(from_iso(text))
        except ValueError:
            pass
    seconds = parse_date(text, order)
    return NAN if seconds is None else seconds


cdef DateParts _parts_of(double seconds) noexcept:
    cdef unsigned long long hours = <unsigned long long>(floor(seconds) - FIRST_SECOND) // 3600
    # In years that start in March, a leap day comes last. The calendar repeats every 400 years.
    cdef unsigned int days = hours // 24, day = (days + 306) % 146_097
    cdef unsigned int year = (day - day // 1460 + day // 36_524 - day // 146_096) // 365
    day -= 365 * year + year // 4 - year // 100
    return DateParts(
        hours % 24, WEEKDAYS + 3 * (days % 7), MONTHS_FROM_MARCH + 3 * ((5 * day + 2) // 153)
    )


cdef object _not_a_date(name, value, order):
    if not isinstance(value, str):
        problem = "is not a date, or seconds since 1970 up to the year 9999"
    elif not (orders := readings(value)):
        problem = "is not a date"
    elif order is None:
        problem = f"needs Features(date_order=...), as {' or '.join(map(repr, orders))}"
    else:
        problem = f"is not a date in the order {order!r}"
    return InputTypeError(f"feature {name!r:.200} is {value!r:.60}, which {problem}")
