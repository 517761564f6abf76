/* AVX-512F. */
#include <immintrin.h>

#define SIMD_NAME avx512
enum { LANES = 16, REGISTERS = 32 };

typedef __m512 vec;

INLINE __mmask16 first_lanes(size_t count) {
    return (__mmask16)((1U << count) - 1);
}

INLINE vec vec_set(float x) {
    return _mm512_set1_ps(x);
}
INLINE vec vec_load(const float *from) {
    return _mm512_loadu_ps(from);
}
INLINE vec vec_load_bytes(const uint8_t *from) {
    return _mm512_cvtepi32_ps(_mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)from)));
}
INLINE vec vec_load_part(const float *from, size_t count) {
    return _mm512_maskz_loadu_ps(first_lanes(count), from);
}
INLINE void vec_store(float *to, vec x) {
    _mm512_storeu_ps(to, x);
}
INLINE void vec_store_part(float *to, vec x, size_t count) {
    _mm512_mask_storeu_ps(to, first_lanes(count), x);
}

INLINE vec vec_add(vec a, vec b) {
    return _mm512_add_ps(a, b);
}
INLINE vec vec_sub(vec a, vec b) {
    return _mm512_sub_ps(a, b);
}
INLINE vec vec_mul(vec a, vec b) {
    return _mm512_mul_ps(a, b);
}
INLINE vec vec_root(vec x) {
    return _mm512_sqrt_ps(x);
}
INLINE vec vec_div(vec a, vec b) {
    return _mm512_div_ps(a, b);
}
INLINE vec vec_fma(vec a, vec b, vec c) {
    return _mm512_fmadd_ps(a, b, c);
}
INLINE vec vec_fnma(vec a, vec b, vec c) {
    return _mm512_fnmadd_ps(a, b, c);
}
INLINE vec vec_min(vec a, vec b) {
    return _mm512_min_ps(a, b);
}
INLINE vec vec_max(vec a, vec b) {
    return _mm512_max_ps(a, b);
}
INLINE vec vec_max_nan(vec a, vec b) {
    return _mm512_mask_max_ps(a, _mm512_cmp_ps_mask(a, a, _CMP_ORD_Q), a, b);
}
INLINE vec vec_if_less(vec a, vec b, vec x, vec y) {
    return _mm512_mask_blend_ps(_mm512_cmp_ps_mask(a, b, _CMP_LT_OQ), y, x);
}

INLINE vec vec_rough_inverse(vec x) {
    return _mm512_rcp14_ps(x);
}
INLINE vec vec_rough_inverse_root(vec x) {
    return _mm512_rsqrt14_ps(x);
}

INLINE vec vec_bits_to_exponent(vec x) {
    return _mm512_castsi512_ps(_mm512_slli_epi32(_mm512_castps_si512(x), 23));
}

INLINE float vec_sum(vec x) {
    return _mm512_reduce_add_ps(x);
}
INLINE float vec_largest(vec x) {
    return _mm512_reduce_max_ps(x);
}

/* Four perfect shuffles of the rows. */
INLINE void vec_transpose(vec rows[LANES]) {
    const __m512i low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    const __m512i high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
    UNROLL
    for (int pass = 0; pass < 4; pass++) {
        vec zipped[LANES];
        UNROLL
        for (size_t i = 0; i < LANES; i++)
            zipped[i] = _mm512_permutex2var_ps(rows[i / 2], i % 2 ? high : low, rows[i / 2 + 8]);
        UNROLL
        for (size_t i = 0; i < LANES; i++)
            rows[i] = zipped[i];
    }
}
