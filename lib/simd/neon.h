/* NEON on AArch64. */
#include <arm_neon.h>
#include <string.h>

#define SIMD_NAME neon
enum { LANES = 4, REGISTERS = 32 };

typedef float32x4_t vec;

INLINE vec vec_set(float x) {
    return vdupq_n_f32(x);
}
INLINE vec vec_load(const float *from) {
    return vld1q_f32(from);
}
INLINE vec vec_load_bytes(const uint8_t *from) {
    uint32_t bytes;
    memcpy(&bytes, from, sizeof bytes);
    return vcvtq_f32_u32(vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(bytes)))));
}
INLINE vec vec_load_part(const float *from, size_t count) {
    return (vec){count > 0 ? from[0] : 0, count > 1 ? from[1] : 0, count > 2 ? from[2] : 0, 0};
}
INLINE void vec_store(float *to, vec x) {
    vst1q_f32(to, x);
}
INLINE void vec_store_part(float *to, vec x, size_t count) {
    if (count & 2)
        vst1_f32(to, vget_low_f32(x));
    if (count & 1)
        to[count & 2] = count & 2 ? vgetq_lane_f32(x, 2) : vgetq_lane_f32(x, 0);
}

INLINE vec vec_add(vec a, vec b) {
    return vaddq_f32(a, b);
}
INLINE vec vec_sub(vec a, vec b) {
    return vsubq_f32(a, b);
}
INLINE vec vec_mul(vec a, vec b) {
    return vmulq_f32(a, b);
}
INLINE vec vec_root(vec x) {
    return vsqrtq_f32(x);
}
INLINE vec vec_div(vec a, vec b) {
    return vdivq_f32(a, b);
}
INLINE vec vec_fma(vec a, vec b, vec c) {
    return vfmaq_f32(c, a, b);
}
INLINE vec vec_fnma(vec a, vec b, vec c) {
    return vfmsq_f32(c, a, b);
}
INLINE vec vec_min(vec a, vec b) {
    return vminq_f32(a, b);
}
INLINE vec vec_max(vec a, vec b) {
    return vmaxq_f32(a, b);
}
INLINE vec vec_max_nan(vec a, vec b) {
    return vmaxq_f32(a, b);
}
INLINE vec vec_if_less(vec a, vec b, vec x, vec y) {
    return vbslq_f32(vcltq_f32(a, b), x, y);
}

/* The estimates have only 8 bits, so each takes one Newton step. */
INLINE vec vec_rough_inverse(vec x) {
    const vec estimate = vrecpeq_f32(x);
    return vec_mul(estimate, vrecpsq_f32(x, estimate));
}
INLINE vec vec_rough_inverse_root(vec x) {
    const vec estimate = vrsqrteq_f32(x);
    return vec_mul(estimate, vrsqrtsq_f32(vec_mul(x, estimate), estimate));
}

INLINE vec vec_bits_to_exponent(vec x) {
    return vreinterpretq_f32_u32(vshlq_n_u32(vreinterpretq_u32_f32(x), 23));
}

INLINE float vec_sum(vec x) {
    return vaddvq_f32(x);
}
INLINE float vec_largest(vec x) {
    return vmaxvq_f32(x);
}

/* Two perfect shuffles of the rows. */
INLINE void vec_transpose(vec rows[LANES]) {
    UNROLL
    for (int pass = 0; pass < 2; pass++) {
        const vec a = rows[0], b = rows[1], c = rows[2], d = rows[3];
        rows[0] = vzip1q_f32(a, c);
        rows[1] = vzip2q_f32(a, c);
        rows[2] = vzip1q_f32(b, d);
        rows[3] = vzip2q_f32(b, d);
    }
}
