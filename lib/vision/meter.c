/* Frames to a limb's speed over time. It has small flows of its own, since it needs every step,
 * and must not depend on a model's settings. */
#include "vision/meter.h"

#include <math.h>
#include <string.h>

#include "base/image.h"
#include "kinematics/repetitions.h"
#include "vision/appearance.h"
#include "vision/limb.h"
#include "vision/motion.h"
#include "vision/tvl1.h"

enum { PIXELS = 160 * 120, LEAST_SIDE = 30 };
enum { MAX_PAIRS = METER_BATCH + METER_BATCH / (TRACE_RATIO - 1) + TRACES };
static const double least_step_s = 0.8 / 30;
static const tvl1_effort effort = {.warps = 3, .settled_px = 0.01};
/* Across lost frames, or at a low rate, a limb can go further than the flow finds unaided, and a
 * very fast one may do so between any two frames. */
static const double far_px = 3, fast_px = 6;
/* No limb stops within a frame, so a frame that changes this little of what the last one did is a
 * repeat. A limb that does stop loses nothing by a few still steps being taken as one. */
static const double repeat_part = 0.02, least_change = 0.5;
enum { MAX_REPEATS = 4 };

/* Makes one of the traces. */
typedef struct follower {
    limb_tracker tracker;
    double last_s; /* where its next step starts */
} follower;

struct reach_meter {
    reach_context *context;
    size_t width, height;
    follower followers[TRACES];
    limb_trace traces[TRACES];
    size_t trace_count; /* of those still needed */
    /* A batch of frames; the one at which each follower stands; and a relit one for each pair. */
    uint8_t *pixels;
    float *flows;
    double times_s[METER_BATCH], first_s, newest_s;
    size_t seen;       /* frames that were offered */
    size_t done, held; /* frames that were taken before the batch, and in it */
    reach_selection selection;
    double last_change; /* in the finest trace's last step */
    size_t repeats;     /* since that step */
};

reach_status reach_meter_create(reach_context *context, size_t width, size_t height,
                                reach_meter **meter, reach_error *error) {
    *meter = NULL;
    if (!width || !height)
        return FAIL(error, REACH_ERROR_ARGUMENT, "a video needs a width and a height");
    const double most_side = (double)PIXELS / LEAST_SIDE;
    const double across =
        fmin(fmax(sqrt(PIXELS * (double)width / (double)height), LEAST_SIDE), most_side);
    const size_t columns = lrint(across / LIMB_CELL), rows = lrint(PIXELS / across / LIMB_CELL);
    const size_t pixels = columns * rows * LIMB_CELL * LIMB_CELL;
    reach_meter *m = reach_allocate(context, 1, sizeof *m);
    if (!m)
        return OUT_OF_MEMORY(error);
    *m = (reach_meter){context,
                       columns * LIMB_CELL,
                       rows * LIMB_CELL,
                       .trace_count = TRACES,
                       .pixels =
                           reach_allocate(context, METER_BATCH + TRACES + MAX_PAIRS, 3 * pixels),
                       .flows = reach_allocate(context, MAX_PAIRS, 2 * pixels * sizeof(float))};
    bool ready = m->pixels && m->flows;
    for (size_t i = 0, stride = 1; ready && i < TRACES; i++, stride *= TRACE_RATIO) {
        m->traces[i].stride = stride;
        ready = reach_limb_start(context, columns, rows, &m->followers[i].tracker);
    }
    if (!ready) {
        reach_meter_destroy(m);
        return OUT_OF_MEMORY(error);
    }
    *meter = m;
    return REACH_OK;
}

void reach_meter_destroy(reach_meter *meter) {
    if (!meter)
        return;
    for (size_t i = 0; i < TRACES; i++) {
        reach_limb_free(meter->context, &meter->followers[i].tracker);
        reach_free(meter->context, meter->traces[i].samples.items);
    }
    reach_free(meter->context, meter->pixels);
    reach_free(meter->context, meter->flows);
    reach_free(meter->context, meter);
}

static reach_image frame_at(const reach_meter *m, size_t index) {
    return (reach_image){m->pixels + index * 3 * m->width * m->height, m->width, m->height, 0};
}

reach_status reach_meter_select(reach_meter *meter, reach_selection selection, reach_error *error) {
    TRY(reach_check_selection(selection, error));
    meter->selection = selection;
    return REACH_OK;
}

reach_image reach_meter_place(reach_meter *meter, double time_s) {
    if (!meter->seen++)
        meter->first_s = time_s;
    if (!is_selected(meter->selection, time_s - meter->first_s) ||
        (meter->done + meter->held && time_s - meter->newest_s < least_step_s))
        return (reach_image){0};
    meter->newest_s = time_s;
    meter->times_s[meter->held] = time_s - meter->first_s;
    return frame_at(meter, meter->held++);
}

typedef struct step_plan {
    size_t trace;
    double from_s, to_s;
    reach_flow_pair pair; /* with no flow if one of its frames is blank */
} step_plan;

typedef struct batch_plan {
    step_plan steps[MAX_PAIRS];
    size_t count;
    reach_image lasts[TRACES]; /* where each follower will stand */
} batch_plan;

static bool is_repeat(reach_meter *m, const reach_image *last, const reach_image *next) {
    const double change = reach_frame_change(last, next);
    if (m->last_change > least_change && change < repeat_part * m->last_change &&
        m->repeats++ < MAX_REPEATS)
        return true;
    m->last_change = change;
    m->repeats = 0;
    return false;
}

static void plan_step(reach_meter *m, size_t trace, size_t frame, batch_plan *plan) {
    const reach_image last = plan->lasts[trace], next = frame_at(m, frame),
                      relit = frame_at(m, METER_BATCH + TRACES + plan->count);
    if (m->done + frame) {
        if (trace == 0 && is_repeat(m, &last, &next))
            return;
        const light_change light = reach_match_light(&last, &next, &relit);
        float *flow = m->flows + plan->count * 2 * m->width * m->height;
        plan->steps[plan->count++] = (step_plan){
            .trace = trace,
            .from_s = m->followers[trace].last_s,
            .to_s = m->times_s[frame],
            .pair = {light == LIGHT_MATCHED ? relit : last, next,
                     light == LIGHT_LOST ? NULL : flow},
        };
    }
    plan->lasts[trace] = next;
    m->followers[trace].last_s = m->times_s[frame];
}

static reach_status compute_flows(const batch_plan *plan, reach_context *watched,
                                  reach_error *error) {
    reach_flow_pair pairs[MAX_PAIRS] = {0};
    size_t count = 0;
    for (const step_plan *s = plan->steps; s < plan->steps + plan->count; s++)
        if (s->pair.flow)
            pairs[count++] = s->pair;
    return reach_flow_with(watched, effort, pairs, count, error);
}

static bool is_long(const step_plan *plan) {
    return plan->trace == 0 && plan->to_s - plan->from_s > LONG_STEP_S;
}

/* Computes a far step's flow again, from where the limb would be if it kept its velocity. */
static reach_status follow_far(reach_meter *m, const step_plan *plan, reach_context *watched,
                               reach_error *error) {
    const limb_trace *finest = m->traces;
    const float elapsed_s = (float)(plan->to_s - plan->from_s);
    if (plan->trace || !plan->pair.flow || !finest->samples.count)
        return REACH_OK;
    const float *velocity = finest->samples.items[finest->samples.count - 1].velocity;
    const float shift[2] = {velocity[0] * elapsed_s, velocity[1] * elapsed_s};
    const limb_tracker *tracker = &m->followers[0].tracker;
    if (hypotf(shift[0], shift[1]) < (is_long(plan) ? far_px : fast_px) ||
        !(is_long(plan) || reach_limb_lags(tracker, shift, plan->pair.flow)))
        return REACH_OK;
    reach_limb_guess(tracker, shift, plan->pair.flow);
    tvl1_effort guided = effort;
    guided.guessed = true;
    return reach_flow_with(watched, guided, &plan->pair, 1, error);
}

static bool take_step(reach_meter *m, const step_plan *plan) {
    limb_trace *trace = &m->traces[plan->trace];
    const double elapsed_s = plan->to_s - plan->from_s;
    const limb_step step = plan->pair.flow
                               ? reach_limb_step(&m->followers[plan->trace].tracker, &plan->pair,
                                                 elapsed_s / (double)trace->stride, is_long(plan))
                               : (limb_step){0};
    const float rate_hz = (float)(1 / elapsed_s);
    const limb_sample found = {
        .time_s = plan->from_s + elapsed_s / 2,
        .elapsed_s = elapsed_s,
        .velocity = {step.velocity[0] * rate_hz, step.velocity[1] * rate_hz},
        .clutter = step.clutter * rate_hz,
        .slipped = step.slipped,
    };
    trace->camera_px += step.camera;
    if (!LIST_PUSH(m->context, trace->samples, found))
        return false;
    if (plan->trace == 0 && reach_trace_suffices(trace))
        m->trace_count = 1;
    return true;
}

reach_status reach_meter_flush(reach_meter *meter, reach_context *watched, reach_error *error) {
    batch_plan plan = {0};
    for (size_t t = meter->trace_count; t--;) {
        plan.lasts[t] = frame_at(meter, METER_BATCH + t);
        for (size_t i = 0; i < meter->held; i++)
            if ((meter->done + i) % meter->traces[t].stride == 0)
                plan_step(meter, t, i, &plan);
    }
    meter->done += meter->held;
    meter->held = 0;
    TRY(compute_flows(&plan, watched, error));
    for (size_t i = 0; i < plan.count; i++) {
        TRY(follow_far(meter, &plan.steps[i], watched, error));
        if (!take_step(meter, &plan.steps[i]))
            return OUT_OF_MEMORY(error);
    }
    for (size_t t = 0; t < meter->trace_count; t++)
        memmove(frame_at(meter, METER_BATCH + t).pixels, plan.lasts[t].pixels,
                3 * meter->width * meter->height);
    return REACH_OK;
}

reach_status reach_meter_push(reach_meter *meter, const reach_image *frame, double time_s,
                              reach_error *error) {
    TRY(check_image(frame, error));
    if (!isfinite(time_s) || (meter->done + meter->held && time_s < meter->newest_s))
        return FAIL(error, REACH_ERROR_DATA,
                    "a frame's time is not finite, or is before the last one's");
    if (meter->held == METER_BATCH)
        TRY(reach_meter_flush(meter, meter->context, error));
    const reach_image place = reach_meter_place(meter, time_s);
    return place.pixels ? reach_image_resize(meter->context, frame, &place, error) : REACH_OK;
}

/* Frames that repeat the last one to the end were no fault of the camera's: the limb is still. */
static bool take_last_repeats(reach_meter *m) {
    const double from_s = m->followers[0].last_s,
                 step_s = (m->newest_s - m->first_s - from_s) / (double)m->repeats;
    bool taken = true;
    for (size_t i = 0; taken && i < m->repeats; i++)
        taken = take_step(m, &(step_plan){.from_s = from_s + (double)i * step_s,
                                          .to_s = from_s + (double)(i + 1) * step_s});
    m->repeats = 0;
    return taken;
}

reach_status reach_meter_finish(reach_meter *meter, reach_motion *motion, reach_error *error) {
    *motion = (reach_motion){REACH_MOTION_UNCLEAR};
    TRY(reach_meter_flush(meter, meter->context, error));
    if (meter->repeats && !take_last_repeats(meter))
        return OUT_OF_MEMORY(error);
    return reach_measure_traces(meter->context, meter->traces, meter->trace_count, meter->height,
                                meter->selection.task, motion, error);
}
