from libc.math cimport M_LN2, copysign, fabs
from libc.stdint cimport uint64_t


cdef union Bits:
    double number
    uint64_t word


cdef inline double signed_log1p(double x) noexcept nogil:
    """ln(1 + |x|) to within 2e-9, with the sign of x. For NaN and infinity it is about 710.

    It has no branch, so compilers vectorise it, and it gives the same bits whether they do or not.
    """
    cdef Bits mantissa, exponent
    mantissa.number = 1 + fabs(x)
    # Split it into a power of two, and a factor between the roots of a half and of two.
    mantissa.word += 0x3FF0000000000000ULL - 0x3FE6A09E667F3BCDULL
    exponent.word = (mantissa.word >> 52) | 0x4330000000000000ULL
    mantissa.word = (mantissa.word & 0x000FFFFFFFFFFFFFULL) + 0x3FE6A09E667F3BCDULL
    cdef double f = mantissa.number - 1, f2 = f * f, f4 = f2 * f2
    # Chebyshev interpolation of ln(1 + f) / f
    cdef double ratio = (
        (0.9999999993832555 - 0.4999998849614165 * f)
        + (0.33333345349800164 - 0.25001579099291976 * f) * f2
        + (
            (0.20000939440861365 - 0.16608369411042173 * f)
            + (0.14199650087166818 - 0.13266031376391862 * f) * f2
            + (0.12806610507005745 - 0.07451186274147284 * f) * f4
        ) * f4
    )
    return copysign((exponent.number - (2.0**52 + 1023)) * M_LN2 + f * ratio, x)
