/* Plain C, four lanes wide so that a compiler can map it to whatever vectors the CPU has. */
#include <math.h>
#include <string.h>

#define SIMD_NAME c
enum { LANES = 4, REGISTERS = 16 };

typedef struct vec {
    float lane[LANES];
} vec;

#define EACH_LANE(expression)          \
    vec result;                        \
    for (size_t i = 0; i < LANES; i++) \
        result.lane[i] = (expression); \
    return result

/* Memory needs no alignment. A part is fewer than LANES values, and touches nothing past them. */
INLINE vec vec_set(float x) {
    EACH_LANE(x);
}
INLINE vec vec_load(const float *from) {
    EACH_LANE(from[i]);
}
INLINE vec vec_load_bytes(const uint8_t *from) {
    EACH_LANE(from[i]);
}
INLINE vec vec_load_part(const float *from, size_t count) {
    EACH_LANE(i < count ? from[i] : 0);
}
INLINE void vec_store(float *to, vec x) {
    for (size_t i = 0; i < LANES; i++)
        to[i] = x.lane[i];
}
INLINE void vec_store_part(float *to, vec x, size_t count) {
    for (size_t i = 0; i < LANES; i++)
        if (i < count)
            to[i] = x.lane[i];
}

INLINE vec vec_add(vec a, vec b) {
    EACH_LANE(a.lane[i] + b.lane[i]);
}
INLINE vec vec_sub(vec a, vec b) {
    EACH_LANE(a.lane[i] - b.lane[i]);
}
INLINE vec vec_mul(vec a, vec b) {
    EACH_LANE(a.lane[i] * b.lane[i]);
}
INLINE vec vec_root(vec x) {
    EACH_LANE(sqrtf(x.lane[i]));
}
INLINE vec vec_div(vec a, vec b) {
    EACH_LANE(a.lane[i] / b.lane[i]);
}
/* c + a b and c - a b, fused where the CPU can. */
INLINE vec vec_fma(vec a, vec b, vec c) {
    return vec_add(c, vec_mul(a, b));
}
INLINE vec vec_fnma(vec a, vec b, vec c) {
    return vec_sub(c, vec_mul(a, b));
}
/* A NaN in `b` comes through. */
INLINE vec vec_min(vec a, vec b) {
    EACH_LANE(a.lane[i] < b.lane[i] ? a.lane[i] : b.lane[i]);
}
INLINE vec vec_max(vec a, vec b) {
    EACH_LANE(a.lane[i] > b.lane[i] ? a.lane[i] : b.lane[i]);
}
/* A NaN in either comes through. */
INLINE vec vec_max_nan(vec a, vec b) {
    EACH_LANE(a.lane[i] > b.lane[i] || isnan(a.lane[i]) ? a.lane[i] : b.lane[i]);
}
/* a < b ? x : y */
INLINE vec vec_if_less(vec a, vec b, vec x, vec y) {
    EACH_LANE(a.lane[i] < b.lane[i] ? x.lane[i] : y.lane[i]);
}

/* 1 / x and 1 / sqrt(x), to at least 11 bits. */
INLINE vec vec_rough_inverse(vec x) {
    EACH_LANE(1 / x.lane[i]);
}
INLINE vec vec_rough_inverse_root(vec x) {
    EACH_LANE(1 / sqrtf(x.lane[i]));
}

/* Shifts the low nine bits of each lane's pattern into its sign and exponent. */
INLINE vec vec_bits_to_exponent(vec x) {
    uint32_t bits[LANES];
    memcpy(bits, &x, sizeof x);
    for (size_t i = 0; i < LANES; i++)
        bits[i] <<= 23;
    memcpy(&x, bits, sizeof x);
    return x;
}

/* Over all lanes. */
INLINE float vec_sum(vec x) {
    return (x.lane[0] + x.lane[2]) + (x.lane[1] + x.lane[3]);
}
INLINE float vec_largest(vec x) {
    return fmaxf(fmaxf(x.lane[0], x.lane[2]), fmaxf(x.lane[1], x.lane[3]));
}

/* Transposes a square of LANES vectors. */
INLINE void vec_transpose(vec rows[LANES]) {
    for (size_t i = 0; i < LANES; i++)
        for (size_t j = 0; j < i; j++) {
            const float kept = rows[i].lane[j];
            rows[i].lane[j] = rows[j].lane[i];
            rows[j].lane[i] = kept;
        }
}
