from libc.stdint cimport int64_t, uint64_t


cdef extern from "runtime/machine.h" nogil:
    const bint IS_ARM
    bint cpu_has_avx2()
    bint cpu_has_avx512()

    void prefetch(const void* address)

    bint atomic_claim(int64_t* word, int64_t value)  # stores the value if the word is zero
    void atomic_clear(int64_t* word)
    int64_t atomic_read(int64_t* word)
    int64_t atomic_add(int64_t* word, int64_t amount)  # returns the value before


cdef extern from "runtime/bits.h" nogil:
    int leading_zeros(uint64_t word)
    int trailing_zeros(uint64_t word)
    uint64_t high_half_of_product(uint64_t a, uint64_t b)


cdef inline double choose(bint condition, double if_true, double if_false) noexcept nogil:
    """Select without a branch. Compilers would use one, which data can make unpredictable."""
    cdef double options[2]
    options[0], options[1] = if_false, if_true
    return options[condition]
