"""Converts decimal text to the nearest double, whatever the locale.

Short numbers take one division. Up to 19 digits take one 64-bit multiplication, after Lemire,
"Number parsing at a gigabyte per second" (2021). Whatever that cannot settle goes to `float`.
"""

cdef enum:
    MOST_POWER = 100  # far from subnormal and infinite results


cdef struct Power:  # of ten, rounded down to leading * 2**shift
    uint64_t leading
    int shift


cdef Power[2 * MOST_POWER + 1] powers


cdef int _tabulate_powers() except -1:
    cdef object power = 1
    cdef int n
    for n in range(MOST_POWER + 1):
        length = power.bit_length()
        powers[MOST_POWER + n] = Power((power << 64) >> length, length - 64)
        if n > 0:
            powers[MOST_POWER - n] = Power((1 << (63 + length)) // power, -63 - length)
        if n <= MOST_EXACT_POWER:
            exact_powers[n] = power
        if n <= 8:
            whole_powers[n] = power
        power *= 10
    return 0


_tabulate_powers()


cdef bint _round_product(uint64_t digits, Py_ssize_t exponent, double* value) noexcept nogil:
    """Find digits * 10**exponent, unless it is too near the middle between two doubles to tell."""
    if not -MOST_POWER <= exponent <= MOST_POWER:
        return False
    cdef Power power = powers[MOST_POWER + exponent]
    cdef int zeros = leading_zeros(digits)
    # The true product is at least this, and below this plus two.
    cdef uint64_t product = high_half_of_product(digits << zeros, power.leading)
    cdef int n_spare = 10 + <int>(product >> 63)
    cdef uint64_t half = <uint64_t>1 << (n_spare - 1), spare = product & (2 * half - 1)
    if spare == half or spare == half - 1:
        return False
    cdef uint64_t mantissa = (product >> n_spare) + (spare > half)
    # The mantissa's leading bit, and any carry out of it, add to the exponent's field.
    cdef uint64_t bits = (<uint64_t>(1074 + 64 + n_spare + power.shift - zeros) << 52) + mantissa
    memcpy(value, &bits, sizeof(bits))
    return True


cdef double convert(
    const char* start, const char* end, uint64_t digits, Py_ssize_t n_digits, Py_ssize_t exponent
) except -1 nogil:
    """Convert the text from `start` to `end`. It is digits * 10**exponent if the digits fitted."""
    cdef const char* text = start
    cdef double value
    while n_digits > MOST_DIGITS and text < end and text[0] <= c'0':  # a zero or a decimal mark
        n_digits -= text[0] == c'0'
        text += 1
    if n_digits <= MOST_DIGITS:
        if digits == 0:
            return 0
        if _round_product(digits, exponent, &value):
            return value
    with gil:
        return float(start[:end - start].replace(b",", b"."))
