/* One set of names for vectors of floats. The kernels are compiled once for each build in setup.py. */

#pragma once

#include <immintrin.h>
#include <stdint.h>

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 8")

#ifdef __AVX512F__
#define LANES 16
#define VECTOR(name) _mm512_##name
typedef __m512 Floats;
typedef __m512i Integers;
INLINE __m256 halved(Floats x) { return _mm512_castps512_ps256(x) + _mm512_extractf32x8_ps(x, 1); }
INLINE int any_above(Floats x, Floats bound) { return _mm512_cmp_ps_mask(x, bound, _CMP_GT_OQ); }
#else
#define LANES 8
#define VECTOR(name) _mm256_##name
typedef __m256 Floats;
typedef __m256i Integers;
INLINE __m256 halved(Floats x) { return x; }
INLINE int any_above(Floats x, Floats bound) { return _mm256_movemask_ps(_mm256_cmp_ps(x, bound, _CMP_GT_OQ)); }
#endif

#define all VECTOR(set1_ps)
#define load VECTOR(loadu_ps)
#define store VECTOR(storeu_ps)
#define larger VECTOR(max_ps)

INLINE float total(Floats x) {
    __m256 eight = halved(x);
    __m128 four = _mm256_castps256_ps128(eight) + _mm256_extractf128_ps(eight, 1);
    four += _mm_movehl_ps(four, four);
    return four[0] + four[1];
}

/* The totals of eight vectors, for little more than the price of one. */
INLINE __m256 totals(const Floats x[8]) {
    __m256 pairs[4];
    UNROLL for (int i = 0; i < 4; i++) pairs[i] = _mm256_hadd_ps(halved(x[2 * i]), halved(x[2 * i + 1]));
    __m256 low = _mm256_hadd_ps(pairs[0], pairs[1]), high = _mm256_hadd_ps(pairs[2], pairs[3]);
    return _mm256_permute2f128_ps(low, high, 0x20) + _mm256_permute2f128_ps(low, high, 0x31);
}

INLINE float largest(Floats x) {
    float best = x[0];
    for (int lane = 1; lane < LANES; lane++) best = x[lane] > best ? x[lane] : best;
    return best;
}
