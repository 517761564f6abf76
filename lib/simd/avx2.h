/* AVX2 with FMA. */
#include <immintrin.h>

#define SIMD_NAME avx2
enum { LANES = 8, REGISTERS = 16 };

typedef __m256 vec;

INLINE vec vec_set(float x) {
    return _mm256_set1_ps(x);
}
INLINE vec vec_load(const float *from) {
    return _mm256_loadu_ps(from);
}
INLINE vec vec_load_bytes(const uint8_t *from) {
    return _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)from)));
}
INLINE vec vec_load_part(const float *from, size_t count) {
    const __m256i lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    return _mm256_maskload_ps(from, _mm256_cmpgt_epi32(_mm256_set1_epi32((int)count), lanes));
}
INLINE void vec_store(float *to, vec x) {
    _mm256_storeu_ps(to, x);
}
/* In pieces, because a masked store is microcoded on AMD. */
INLINE void vec_store_part(float *to, vec x, size_t count) {
    __m128 rest = _mm256_castps256_ps128(x);
    if (count & 4) {
        _mm_storeu_ps(to, rest);
        rest = _mm256_extractf128_ps(x, 1);
    }
    if (count & 2) {
        _mm_storeu_si64(to + (count & 4), _mm_castps_si128(rest));
        rest = _mm_movehl_ps(rest, rest);
    }
    if (count & 1)
        _mm_store_ss(to + (count & 6), rest);
}

INLINE vec vec_add(vec a, vec b) {
    return _mm256_add_ps(a, b);
}
INLINE vec vec_sub(vec a, vec b) {
    return _mm256_sub_ps(a, b);
}
INLINE vec vec_mul(vec a, vec b) {
    return _mm256_mul_ps(a, b);
}
INLINE vec vec_root(vec x) {
    return _mm256_sqrt_ps(x);
}
INLINE vec vec_div(vec a, vec b) {
    return _mm256_div_ps(a, b);
}
INLINE vec vec_fma(vec a, vec b, vec c) {
    return _mm256_fmadd_ps(a, b, c);
}
INLINE vec vec_fnma(vec a, vec b, vec c) {
    return _mm256_fnmadd_ps(a, b, c);
}
INLINE vec vec_min(vec a, vec b) {
    return _mm256_min_ps(a, b);
}
INLINE vec vec_max(vec a, vec b) {
    return _mm256_max_ps(a, b);
}
/* The comparison's all-ones mask is itself a NaN. */
INLINE vec vec_max_nan(vec a, vec b) {
    return _mm256_or_ps(_mm256_max_ps(a, b), _mm256_cmp_ps(a, a, _CMP_UNORD_Q));
}
INLINE vec vec_if_less(vec a, vec b, vec x, vec y) {
    return _mm256_blendv_ps(y, x, _mm256_cmp_ps(a, b, _CMP_LT_OQ));
}

INLINE vec vec_rough_inverse(vec x) {
    return _mm256_rcp_ps(x);
}
INLINE vec vec_rough_inverse_root(vec x) {
    return _mm256_rsqrt_ps(x);
}

INLINE vec vec_bits_to_exponent(vec x) {
    return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_castps_si256(x), 23));
}

INLINE float vec_sum(vec x) {
    x = vec_add(x, _mm256_permute2f128_ps(x, x, 1));
    x = vec_add(x, _mm256_permute_ps(x, 0x4e));
    return _mm256_cvtss_f32(vec_add(x, _mm256_permute_ps(x, 0xb1)));
}
INLINE float vec_largest(vec x) {
    x = vec_max(x, _mm256_permute2f128_ps(x, x, 1));
    x = vec_max(x, _mm256_permute_ps(x, 0x4e));
    return _mm256_cvtss_f32(vec_max(x, _mm256_permute_ps(x, 0xb1)));
}

/* Transposes the four 4x4 squares by two perfect shuffles, then swaps those off the diagonal. */
INLINE void vec_transpose(vec rows[LANES]) {
    UNROLL
    for (int pass = 0; pass < 4; pass++) {
        vec *r = rows + (pass < 2 ? 0 : 4);
        const vec a = r[0], b = r[1], c = r[2], d = r[3];
        r[0] = _mm256_unpacklo_ps(a, c);
        r[1] = _mm256_unpackhi_ps(a, c);
        r[2] = _mm256_unpacklo_ps(b, d);
        r[3] = _mm256_unpackhi_ps(b, d);
    }
    UNROLL
    for (size_t i = 0; i < 4; i++) {
        const vec top = rows[i], bottom = rows[i + 4];
        rows[i] = _mm256_permute2f128_ps(top, bottom, 0x20);
        rows[i + 4] = _mm256_permute2f128_ps(top, bottom, 0x31);
    }
}
