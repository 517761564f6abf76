#include <math.h>

#include "kernels/variant.h"

/* Either of these many outputs share each weight, or these many vectors each step of the loop. */
enum { OUTPUTS = 4, VECTORS = 4 };
/* A maximum needs no registers for weights or lost bits, and a tile gives it very short loops. */
enum { POOL_VECTORS = 8 };

/* The taps of one output that fall inside the line. */
typedef struct clipped {
    size_t first_tap, first_column, count;
    size_t step; /* columns to the next output */
} clipped;

/* A sum may be of millions, so it carries what rounding has lost, as Kahan's does. */
INLINE vec combine(window_kind kind, vec result, vec value, vec weight, vec *lost) {
    if (kind != WINDOW_SUM)
        return kind == WINDOW_MAX ? vec_max_nan(result, value) : vec_fma(value, weight, result);
    const vec added = vec_add(value, *lost), sum = vec_add(result, added);
    *lost = vec_sub(added, vec_sub(sum, result));
    return sum;
}

/* `vectors` vectors of channels from `channel` on, each of `count` lanes. */
INLINE void reduce(window_kind kind, int outputs, int vectors, size_t count, const window_args *w,
                   clipped taps, size_t channel, float *y) {

    vec results[OUTPUTS * VECTORS], lost[OUTPUTS * VECTORS];
    UNROLL
    for (int i = 0; i < outputs * vectors; i++) {
        results[i] = vec_set(kind == WINDOW_MAX ? -INFINITY : 0);
        lost[i] = vec_zero();
    }
    for (size_t t = 0; t < w->taps[0]; t++)
        for (size_t h = 0; h < w->taps[1]; h++) {
            const float *x = w->x + t * w->x_stride[0] + h * w->x_stride[1] +
                             taps.first_column * w->x_stride[2] + channel;
            size_t at = t * w->weight_stride[0] + h * w->weight_stride[1] +
                        taps.first_tap * w->weight_stride[2] + channel;
            for (size_t k = 0; k < taps.count; k++, at += w->weight_stride[2]) {
                UNROLL
                for (int i = 0; i < outputs * vectors; i++) {
                    const size_t lane = (size_t)(i / outputs) * LANES;
                    const vec weight = kind == WINDOW_WEIGHTED
                                           ? vec_load_some(w->weights + at + lane, count)
                                           : vec_zero();
                    results[i] = combine(
                        kind, results[i],
                        vec_load_some(x + (i % outputs * taps.step + k) * w->x_stride[2] + lane,
                                      count),
                        weight, &lost[i]);
                }
            }
        }
    UNROLL
    for (int i = 0; i < outputs * vectors; i++) {
        const size_t at = channel + (size_t)(i / outputs) * LANES;
        float *to = y + i % outputs * w->y_stride + at;
        const vec bias = w->bias ? vec_load_some(w->bias + at, count) : vec_zero();
        const vec result = vec_fma(results[i], vec_set(w->scale), bias);
        vec_store_some(to, w->merge ? vec_max_nan(vec_load_some(to, count), result) : result,
                       count);
    }
}

INLINE void reduce_channels(window_kind kind, int outputs, int vectors, const window_args *w,
                            clipped taps, float *y) {
    const size_t group = (size_t)vectors * LANES;
    size_t channel = 0;
    for (; channel + group <= w->channels; channel += group)
        reduce(kind, outputs, vectors, LANES, w, taps, channel, y);
    for (; vectors > 2 && channel + group / 2 <= w->channels; channel += group / 2)
        reduce(kind, outputs, vectors / 2, LANES, w, taps, channel, y);
    for (; channel < w->channels; channel += LANES)
        reduce(kind, outputs, 1, w->channels - channel, w, taps, channel, y);
}

INLINE void slide_as(window_kind kind, window_args w) {
    for (size_t i = 0; i < w.outputs;) {
        const ptrdiff_t start = w.start + (ptrdiff_t)(i * w.step);
        const ptrdiff_t end = start + (ptrdiff_t)w.taps[2], width = (ptrdiff_t)w.width;
        const ptrdiff_t first = start > 0 ? start : 0, last = end < width ? end : width;
        const clipped taps =
            first < last ? (clipped){first - start, first, last - first, w.step} : (clipped){0};
        const bool several = i + OUTPUTS <= w.outputs && start >= 0 &&
                             end + (ptrdiff_t)((OUTPUTS - 1) * w.step) <= width;
        float *y = w.y + i * w.y_stride;
        if (!several)
            reduce_channels(kind, 1, kind == WINDOW_MAX ? POOL_VECTORS : VECTORS, &w, taps, y);
        else if (taps.count == 3 &&
                 taps.step == 1) /* as constants, these let outputs share loads */
            reduce_channels(kind, OUTPUTS, 2, &w, (clipped){0, first, 3, 1}, y);
        else
            reduce_channels(kind, OUTPUTS, 2, &w, taps, y);
        i += several ? OUTPUTS : 1;
    }
}

static void slide(const window_args *args) {
    switch (args->kind) {
    case WINDOW_MAX: slide_as(WINDOW_MAX, *args); break;
    case WINDOW_SUM: slide_as(WINDOW_SUM, *args); break;
    case WINDOW_WEIGHTED: slide_as(WINDOW_WEIGHTED, *args); break;
    }
}

const window_kernels VARIANT(window) = {slide};
