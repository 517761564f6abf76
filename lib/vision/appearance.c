#include "vision/appearance.h"

#include <math.h>

#include "base/common.h"

enum { LEVELS = 256, NOISE_LEVELS = 6 };
/* Between two frames: the least change of level that counts, and the largest of contrast that can
 * be undone. */
static const double least_shift = 1, max_gain = 2.5;

/* Green stands for the grey level. */
static int level_at(const reach_image *image, size_t pixel) {
    return image->pixels[3 * pixel + 1];
}

double reach_frame_change(const reach_image *a, const reach_image *b) {
    const size_t pixels = a->width * a->height;
    uint64_t squares = 0;
    for (size_t i = 0; i < pixels; i++) {
        const int change = level_at(b, i) - level_at(a, i);
        squares += change * change > NOISE_LEVELS * NOISE_LEVELS ? change * change : 0;
    }
    return (double)squares / (double)pixels;
}

/* The median of a histogram, between its bins. */
static double median_bin(const uint32_t *counts, size_t bins) {
    double half = 0, below = 0;
    for (size_t i = 0; i < bins; i++)
        half += counts[i] / 2.0;
    for (size_t i = 0; i < bins; below += counts[i++])
        if (counts[i] && below + counts[i] >= half)
            return (double)i - 0.5 + (half - below) / counts[i];
    return NAN;
}

/* How the levels of the darker or the brighter half of the picture change. Medians pass over what
 * moves. */
typedef struct tone {
    uint32_t sums[2 * LEVELS], changes[2 * LEVELS];
    double before, after;
} tone;

static void measure_tones(const reach_image *first, const reach_image *second, tone tones[2]) {
    const size_t pixels = first->width * first->height;
    /* Split by both frames together: by one alone, mere motion would seem to lower the contrast. */
    size_t total = 0;
    for (size_t i = 0; i < pixels; i += 3)
        total += level_at(first, i) + level_at(second, i);
    const int middle = (int)(total / divide_up(pixels, 3));
    for (size_t i = 0; i < pixels; i += 3) {
        const int a = level_at(first, i), b = level_at(second, i);
        tone *t = &tones[a + b > middle];
        t->sums[a + b]++;
        t->changes[b - a + LEVELS]++;
    }
    for (tone *t = tones; t < tones + 2; t++) {
        const double sum = median_bin(t->sums, COUNT_OF(t->sums)),
                     change = median_bin(t->changes, COUNT_OF(t->changes)) - LEVELS;
        t->before = (sum - change) / 2;
        t->after = (sum + change) / 2;
    }
}

light_change reach_match_light(const reach_image *first, const reach_image *second,
                               const reach_image *matched) {
    tone tones[2] = {0};
    measure_tones(first, second, tones);
    const tone *dark = &tones[0], *bright = &tones[1];
    if (!(fabs(dark->after - dark->before) >= least_shift) &&
        !(fabs(bright->after - bright->before) >= least_shift))
        return LIGHT_SAME;
    /* The noise keeps the gain of a plain picture near 1. */
    const double gain = (bright->after - dark->after + NOISE_LEVELS) /
                        (bright->before - dark->before + NOISE_LEVELS);
    if (!(gain < max_gain && gain > 1 / max_gain))
        return LIGHT_LOST;
    uint8_t relit[LEVELS];
    for (int level = 0; level < LEVELS; level++)
        relit[level] =
            (uint8_t)lrint(fmin(fmax(dark->after + gain * (level - dark->before), 0), 255));
    for (size_t i = 0; i < 3 * first->width * first->height; i++)
        matched->pixels[i] = relit[first->pixels[i]];
    return LIGHT_MATCHED;
}
