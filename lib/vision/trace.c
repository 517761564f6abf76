#include "vision/trace.h"

#include <math.h>

#include "kinematics/speed.h"

static const double smoothing_s = 0.04;
static const double uneven = 1.2; /* a step this much longer than the usual one */
enum { CADENCE_STEPS = 4, MAX_SAMPLES_A_STEP = 64 };

/* How much the velocity jumps from step to step, as a part of its size. */
static double roughness(const limb_sample *samples, size_t count) {
    double jumps = 0, size = 0;
    for (const limb_sample *s = samples + 1; s < samples + count; s++) {
        jumps +=
            pow(s->velocity[0] - s[-1].velocity[0], 2) + pow(s->velocity[1] - s[-1].velocity[1], 2);
        size += pow(s->velocity[0], 2) + pow(s->velocity[1], 2);
    }
    return jumps / size;
}

/* A frame that is repeated may stand for a lost one, and the times are then true. Or it pads a
 * slower camera's video to the file's rate, and the other frames are in truth evenly spaced. This
 * gives the steps as they would be in the second case. `work` has room for twice their count. */
static void space_evenly(const limb_sample *samples, size_t count, double *work,
                         limb_sample *even) {
    for (size_t i = 0; i < count; i++)
        work[i] = samples[i].elapsed_s;
    reach_smooth(work, count, CADENCE_STEPS, work + count);
    double time_s = samples[0].time_s - samples[0].elapsed_s / 2;
    for (size_t i = 0; i < count; i++) {
        const limb_sample *s = &samples[i];
        const double elapsed_s = work[count + i];
        const float factor = (float)(s->elapsed_s / elapsed_s);
        even[i] = (limb_sample){
            .time_s = time_s + elapsed_s / 2,
            .elapsed_s = elapsed_s,
            .velocity = {factor * s->velocity[0], factor * s->velocity[1]},
            .clutter = factor * s->clutter,
        };
        time_s += elapsed_s;
    }
}

/* A very long step keeps its velocity throughout, so that a still stretch at a
 * frame a second does not take on the speed of its neighbours. */
static double flat_s(const limb_sample *s, double usual_s) {
    return s->elapsed_s > 3.5 * usual_s ? (s->elapsed_s - usual_s) / 2 : 0;
}

/* From a value for each step to one for each of the steady trace's samples. */
static void interpolate(const limb_sample *samples, size_t count, double usual_s,
                        const double *values, const steady_trace *steady, double *to) {
    for (size_t i = 0, k = 0; i < steady->count; i++) {
        const double time_s = steady->first_s + (double)i / steady->rate_hz;
        while (k + 2 < count && samples[k + 1].time_s < time_s)
            k++;
        const double from_s = samples[k].time_s + flat_s(&samples[k], usual_s),
                     to_s = samples[k + 1].time_s - flat_s(&samples[k + 1], usual_s);
        const double mix = fmin(fmax((time_s - from_s) / (to_s - from_s), 0), 1);
        to[i] = (1 - mix) * values[k] + mix * values[k + 1];
    }
}

static reach_status resample(reach_context *context, const limb_trace *trace, double *work,
                             limb_sample *even, steady_trace *steady, reach_error *error) {
    const limb_sample *samples = trace->samples.items;
    const size_t steps = trace->samples.count;
    for (size_t i = 0; i < steps; i++)
        work[i] = samples[i].elapsed_s;
    const double usual_s = reach_quantile(work, steps, 0.25);
    const bool is_even = reach_quantile(work, steps, 1) < uneven * usual_s;
    if (!is_even) {
        space_evenly(samples, steps, work, even);
        samples = roughness(even, steps) < 0.5 * roughness(samples, steps) ? even : samples;
    }
    const double span_s = samples[steps - 1].time_s - samples[0].time_s;
    const size_t count =
        is_even ? steps
                : (size_t)fmin(span_s / usual_s + 1.5, (double)(MAX_SAMPLES_A_STEP * steps));
    double *series = reach_allocate(context, count, sizeof(double[4]));
    if (!series)
        return OUT_OF_MEMORY(error);
    *steady = (steady_trace){
        .velocity = {series, series + count},
        .clutter = series + 2 * count,
        .count = count,
        .first_s = samples[0].time_s,
        .rate_hz = (double)(count - 1) / span_s,
    };
    const double sigma = smoothing_s * sqrt((double)trace->stride) * steady->rate_hz;
    for (size_t k = 0; k < 3; k++) { /* the velocity's two parts, and the clutter */
        for (size_t i = 0; i < steps; i++)
            work[i] = k < 2 ? samples[i].velocity[k] : samples[i].clutter;
        reach_drop_spikes(work, steps);
        interpolate(samples, steps, usual_s, work, steady, series + 3 * count);
        reach_smooth(series + 3 * count, count, sigma, series + k * count);
    }
    return REACH_OK;
}

reach_status reach_steady_trace(reach_context *context, const limb_trace *trace,
                                steady_trace *steady, reach_error *error) {
    *steady = (steady_trace){0};
    double *work = reach_allocate(context, trace->samples.count, sizeof(double[2]));
    limb_sample *even = reach_allocate(context, trace->samples.count, sizeof *even);
    const reach_status status =
        work && even ? resample(context, trace, work, even, steady, error) : OUT_OF_MEMORY(error);
    reach_free(context, work);
    reach_free(context, even);
    return status;
}
