/* The zero bits at either end of a word that is not zero, and the top of a product. */
#pragma once
#include <stdint.h>

#if defined(_MSC_VER)
#include <intrin.h>
static inline int trailing_zeros(uint64_t word) {
    unsigned long position;
    _BitScanForward64(&position, word);
    return (int)position;
}
static inline int leading_zeros(uint64_t word) {
    unsigned long position;
    _BitScanReverse64(&position, word);
    return 63 - (int)position;
}
#define high_half_of_product __umulh
#else
#define high_half_of_product(a, b) ((uint64_t)((unsigned __int128)(a) * (b) >> 64))
#define trailing_zeros __builtin_ctzll
#define leading_zeros __builtin_clzll
#endif
