#include "rounding.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

/* A float32 step is a long sum, or Winograd's algorithm, so it errs by far more than one rounding.
 * The half types sum in float32, and round the result. */
static const precision float32 = {.name = "float32", .relative = 0x1p-17, .tolerance = 3e-4},
                       float16 = {.name = "float16",
                                  .relative = 0x1p-11,
                                  .absolute = 0x1p-25,
                                  .tolerance = 2e-3},
                       bfloat16 = {.name = "bfloat16", .relative = 0x1p-8, .tolerance = 1.6e-2};

/* How many times the measured effect of rounding a correct network may be off. */
enum { MARGIN = 4 };

/* The bits of a float32's fraction that a float16 lacks, and those that a bfloat16 lacks. */
enum { BELOW_FLOAT16 = (1 << 13) - 1, BELOW_BFLOAT16 = (1 << 16) - 1, LAST_OF_BFLOAT16 = 7 << 16 };

/* The bits that are set in any value; 0 if they need all of a float32. */
static uint32_t half_precision_bits(const reach_tensor *tensor) {
    uint32_t any = 0;
    for (size_t i = 0, count = reach_shape_count(tensor->shape); i < count; i++) {
        uint32_t bits;
        memcpy(&bits, &tensor->data[i], sizeof bits);
        if (bits & BELOW_FLOAT16)
            return 0;
        any |= bits;
    }
    return any;
}

/* Under autocast only some taps are in half precision. Zeros and round numbers tell nothing. */
const precision *precision_of(const tap *taps, size_t count) {
    uint32_t any = 0;
    for (size_t i = 0; i < count; i++)
        any |= taps[i].reference ? half_precision_bits(taps[i].reference) : 0;
    return any & BELOW_BFLOAT16 ? &float16 : any & LAST_OF_BFLOAT16 ? &bfloat16 : &float32;
}

/* From -1 to 1, by the finaliser of SplitMix64. */
static float uniform_of(uint64_t key) {
    key *= UINT64_C(0x9e3779b97f4a7c15);
    key = (key ^ key >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    key = (key ^ key >> 27) * UINT64_C(0x94d049bb133111eb);
    return (float)(int32_t)(key >> 32) * 0x1p-31F;
}

typedef struct measurement {
    const tap *taps;
    const precision *precision;
    isolation *found;
    uint64_t draws;
} measurement;

/* Each value gets an error of its own, and one that its channel shares. The second stands for
 * rounded weights, and does not average out in a pool. */
static void perturb(void *user, float *values, reach_shape shape) {
    measurement *m = user;
    const size_t count = reach_shape_count(shape);
    const size_t channels = shape.dims[shape.rank == 5 ? 1 : shape.rank - 1];
    const size_t run = shape.rank == 5 ? count / shape.dims[0] / channels : 1;
    const float relative = (float)m->precision->relative, absolute = (float)m->precision->absolute;
    for (size_t first = 0; first < count; first += run) {
        const float shared = uniform_of(m->draws + count + first / run % channels);
        for (size_t i = first; i < first + run; i++) {
            const float own = uniform_of(m->draws + i);
            values[i] += values[i] * relative * (own + shared) / 2 + absolute * own;
        }
    }
    m->draws += count + channels;
}

static void measure(void *user, const tap *t, size_t sample, const float *values,
                    const float *perturbed) {
    const measurement *m = user;
    isolation *found = &m->found[t - m->taps];
    if (!t->reference)
        return;
    compare(&found->reference, values, t->reference->data + sample * t->sample_floats,
            t->sample_floats);
    compare(&found->perturbed, perturbed, values, t->sample_floats);
}

reach_status isolate_taps(tap_session *session, const precision *p, isolation *found,
                          reach_error *error) {
    measurement m = {.taps = session->taps, .precision = p, .found = found};
    return run_taps(
        session, &(tap_visitor){.visit = measure, .perturb = perturb, .isolates = true, .user = &m},
        error);
}

/* The floor is for a tap of so few values that the errors put in may happen to be small. */
double rounding_limit(const isolation *found, const precision *p) {
    return MARGIN * fmax(relative_error(&found->perturbed), p->relative);
}
