/* Vector primitives. The compiler's flags choose the instruction set, and REAL_BITS chooses
 * whether `real` is float or double. Loads and stores need no alignment. */
#pragma once
#include <math.h>
#include <stdint.h>
#include <string.h>

#if REAL_BITS == 32
typedef float real;
#define BY_WIDTH(narrow, wide) narrow
#else
typedef double real;
#define BY_WIDTH(narrow, wide) wide
#endif

#define LANES ((int)(sizeof(vec) / sizeof(real)))
#define MANTISSA_BITS BY_WIDTH(23, 52)
#define EXPONENT_BIAS BY_WIDTH(127, 1023)

#if defined(__aarch64__) || defined(_M_ARM64)
#include <arm_neon.h>
#define REGISTERS 32
#define OP(name) BY_WIDTH(v##name##_f32, v##name##_f64)
typedef BY_WIDTH(float32x4_t, float64x2_t) vec;
#define vec_load OP(ld1q)
#define vec_store OP(st1q)
#define vec_splat OP(dupq_n)
#define vec_add OP(addq)
#define vec_sub OP(subq)
#define vec_mul OP(mulq)
#define vec_div OP(divq)
#define vec_min OP(minq)
#define vec_max OP(maxq)
#define vec_abs OP(absq)
#define vec_sum OP(addvq)
#define vec_fma(a, b, c) OP(fmaq)(c, a, b)
#define real_fma BY_WIDTH(fmaf, fma)
#define vec_largest OP(maxvq)
#define vec_zip_low OP(zip1q)
#define vec_zip_high OP(zip2q)
#define vec_if_above(a, b, v, other) OP(bslq)(OP(cgtq)(a, b), v, other)
#define vec_where_above(a, b, v) vec_if_above(a, b, v, vec_splat(0))
#define vec_bits_to_exponent(v)                                   \
    BY_WIDTH(vreinterpretq_f32_u32(vshlq_n_u32(vreinterpretq_u32_f32(v), 23)), \
             vreinterpretq_f64_u64(vshlq_n_u64(vreinterpretq_u64_f64(v), 52)))

#elif defined(__x86_64__) || defined(_M_X64)
#include <immintrin.h>
#if defined(__AVX512F__)
#define REGISTERS 32
#define X86(name) _mm512_##name
typedef BY_WIDTH(__m512, __m512d) vec;
#define to_bits BY_WIDTH(_mm512_castps_si512, _mm512_castpd_si512)
#define from_bits BY_WIDTH(_mm512_castsi512_ps, _mm512_castsi512_pd)
#define vec_fma OP(fmadd)
#define real_fma BY_WIDTH(fmaf, fma)
#define above(a, b) BY_WIDTH(_mm512_cmp_ps_mask, _mm512_cmp_pd_mask)(a, b, _CMP_GT_OQ)
#define vec_where_above(a, b, v) OP(maskz_mov)(above(a, b), v)
#define vec_if_above(a, b, v, other) OP(mask_blend)(above(a, b), other, v)
#define zip(a, b, i) \
    OP(permutex2var)(a, _mm512_setr_epi64(i, i + 8, i + 1, i + 9, i + 2, i + 10, i + 3, i + 11), b)
#define vec_zip_low(a, b) zip(a, b, 0)
#define vec_zip_high(a, b) zip(a, b, 4)
#elif defined(__AVX2__)
#define REGISTERS 16
#define X86(name) _mm256_##name
typedef BY_WIDTH(__m256, __m256d) vec;
#define to_bits BY_WIDTH(_mm256_castps_si256, _mm256_castpd_si256)
#define from_bits BY_WIDTH(_mm256_castsi256_ps, _mm256_castsi256_pd)
#define vec_fma OP(fmadd)
#define real_fma BY_WIDTH(fmaf, fma)
#define vec_where_above(a, b, v) OP(and)(OP(cmp)(a, b, _CMP_GT_OQ), v)
#define vec_if_above(a, b, v, other) OP(blendv)(other, v, OP(cmp)(a, b, _CMP_GT_OQ))
#define vec_zip_low(a, b) OP(permute2f128)(OP(unpacklo)(a, b), OP(unpackhi)(a, b), 0x20)
#define vec_zip_high(a, b) OP(permute2f128)(OP(unpacklo)(a, b), OP(unpackhi)(a, b), 0x31)
#else
#define REGISTERS 16
#define X86(name) _mm_##name
typedef BY_WIDTH(__m128, __m128d) vec;
#define to_bits BY_WIDTH(_mm_castps_si128, _mm_castpd_si128)
#define from_bits BY_WIDTH(_mm_castsi128_ps, _mm_castsi128_pd)
#define vec_fma(a, b, c) vec_add(vec_mul(a, b), c)
#define real_fma(a, b, c) ((a) * (b) + (c))
#define vec_where_above(a, b, v) OP(and)(OP(cmpgt)(a, b), v)
#define vec_if_above(a, b, v, other) \
    OP(or)(vec_where_above(a, b, v), OP(andnot)(OP(cmpgt)(a, b), other))
#define vec_zip_low OP(unpacklo)
#define vec_zip_high OP(unpackhi)
#endif
#define OP(name) BY_WIDTH(X86(name##_ps), X86(name##_pd))
#define vec_load OP(loadu)
#define vec_store OP(storeu)
#define vec_splat OP(set1)
#define vec_add OP(add)
#define vec_sub OP(sub)
#define vec_mul OP(mul)
#define vec_div OP(div)
#define vec_min OP(min)
#define vec_max OP(max)
#define vec_abs(v) OP(andnot)(vec_splat(-0.0), v)
#define vec_bits_to_exponent(v) \
    from_bits(BY_WIDTH(X86(slli_epi32), X86(slli_epi64))(to_bits(v), MANTISSA_BITS))

#if REAL_BITS == 64
/* Adds the upper half of the lanes to the lower, until one is left. */
static inline real vec_sum(vec v) {
#if defined(__AVX512F__)
    __m256d four = _mm256_add_pd(_mm512_castpd512_pd256(v), _mm512_extractf64x4_pd(v, 1));
    __m128d two = _mm_add_pd(_mm256_castpd256_pd128(four), _mm256_extractf128_pd(four, 1));
#elif defined(__AVX2__)
    __m128d two = _mm_add_pd(_mm256_castpd256_pd128(v), _mm256_extractf128_pd(v, 1));
#else
    __m128d two = v;
#endif
    return _mm_cvtsd_f64(_mm_add_sd(two, _mm_unpackhi_pd(two, two)));
}
#endif

static inline real vec_largest(vec v) {
#if defined(__AVX512F__)
    return OP(reduce_max)(v);
#else
    real lanes[LANES];
    vec_store(lanes, v);
    for (int i = 1; i < LANES; i++) lanes[0] = lanes[0] > lanes[i] ? lanes[0] : lanes[i];
    return lanes[0];
#endif
}

#else
#error "winnowkit builds on x86-64 and arm64"
#endif

static inline vec vec_load_floats(const float *source) {
#if REAL_BITS == 32
    return vec_load(source);
#elif defined(__AVX512F__)
    return _mm512_cvtps_pd(_mm256_loadu_ps(source));
#elif defined(__AVX2__)
    return _mm256_cvtps_pd(_mm_loadu_ps(source));
#else
    real lanes[2] = {source[0], source[1]};
    return vec_load(lanes);
#endif
}

static inline void vec_store_doubles(double *target, vec v) {
    real lanes[LANES];
    vec_store(lanes, v);
    for (int i = 0; i < LANES; i++) target[i] = lanes[i];
}

#if REAL_BITS == 64
/* Load the first `n` lanes, for 0 < n < LANES, and zeros after them. Nothing else is read. */
#if defined(__AVX512F__)
#define vec_load_first(source, n) _mm512_maskz_loadu_pd((1u << (n)) - 1, source)
#define vec_load_first_floats(source, n) \
    _mm512_cvtps_pd(_mm256_maskz_loadu_ps((1u << (n)) - 1, source))
#elif defined(__AVX2__)
#define first_lanes(n) _mm_cmpgt_epi32(_mm_set1_epi32((int)(n)), _mm_setr_epi32(0, 1, 2, 3))
#define vec_load_first(source, n) _mm256_maskload_pd(source, _mm256_cvtepi32_epi64(first_lanes(n)))
#define vec_load_first_floats(source, n) _mm256_cvtps_pd(_mm_maskload_ps(source, first_lanes(n)))
#else
static inline vec in_first_lane(double value) {
    double lanes[2] = {value, 0};
    return vec_load(lanes);
}
#define vec_load_first(source, n) in_first_lane(*(source))
#define vec_load_first_floats vec_load_first
#endif

static inline vec vec_load_bytes(const uint8_t *source) {
#if defined(__AVX512F__)
    return _mm512_cvtepi32_pd(_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)source)));
#elif defined(__AVX2__)
    int four;
    memcpy(&four, source, 4);
    return _mm256_cvtepi32_pd(_mm_cvtepu8_epi32(_mm_cvtsi32_si128(four)));
#else
    double lanes[2] = {source[0], source[1]};
    return vec_load(lanes);
#endif
}

/* Write the non-zero lanes of `v` to `values`, and their positions plus `first` to `indices`.
 * Returns how many there are, but may write a whole vector. */
static inline int vec_pack_nonzero(vec v, int first, double *values, int *indices) {
#if defined(__AVX512F__)
    __mmask8 kept = _mm512_cmp_pd_mask(v, vec_splat(0), _CMP_NEQ_UQ);
    __m256i all = _mm256_add_epi32(_mm256_set1_epi32(first),
                                   _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    vec_store(values, _mm512_mask_compress_pd(v, kept, v));
    _mm256_storeu_si256((__m256i *)indices, _mm256_mask_compress_epi32(all, kept, all));
    return _mm_popcnt_u32(kept);
#else
    double lanes[LANES];
    int count = 0;
    vec_store(lanes, v);
    for (int i = 0; i < LANES; i++) {
        values[count] = lanes[i];
        indices[count] = first + i;
        count += lanes[i] != 0;
    }
    return count;
#endif
}
#endif
