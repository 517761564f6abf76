#include "vision/motion.h"

#include "kinematics/repetitions.h"

#define TOO_FEW_FRAMES \
    "The video has too few frames a second for a movement this quick. Record at 30 or more."

enum { FEWEST_STEPS = 5 }; /* in fewer, one jump of the picture would pass for a movement */
/* A limb must go this fast in the finest trace, and outdo the clutter by this factor. */
static const double least_speed_px_s = 4, least_contrast = 8;
static const double least_range_px = 1, sure_range_px = 8; /* the second counts under any camera */
/* The longest step from which a trace gets the peaks right, and from which its slow ends too. */
static const double peaks_px = 0.5, ends_px = 1.2;
/* Frames further apart than this hide a reach's corrections, unless it is slow enough to fill many.
 */
static const double longest_step_s = 0.13, slow_steps = 20;
static const double lead_s = 1; /* a limb that was lost this long before may have set out unseen */

/* A trace, looked at as one movement. */
typedef struct candidate {
    reach_motion_status status;
    steady_trace steady;
    speed_curve curve; /* in frame heights a second; it owns its speeds */
    double top, duration_s;
    size_t peaks;
} candidate;

static void free_candidate(reach_context *context, candidate *c) {
    reach_free(context, c->steady.velocity[0]);
    reach_free(context, (double *)c->curve.speed);
}

/* How far a velocity along one axis carries a point, between its extremes. */
static double range_of(const steady_trace *s, int axis) {
    double at = 0, low = 0, high = 0;
    for (size_t i = 0; i < s->count; i++) {
        at += s->velocity[axis][i] / s->rate_hz;
        low = fmin(low, at);
        high = fmax(high, at);
    }
    return high - low;
}

static reach_motion_status judge(const limb_trace *trace, const steady_trace *s, double top_px_s,
                                 double clutter_px_s) {
    const double least = least_speed_px_s / (double)trace->stride;
    /* Compression leaves parts of the picture behind when the camera drifts. */
    const double needed_px = fmin(least_range_px + 2 * trace->camera_px, sure_range_px);
    if (hypot(range_of(s, 0), range_of(s, 1)) >= needed_px &&
        top_px_s >= fmax(least, least_contrast * clutter_px_s))
        return REACH_MOTION_FOUND;
    const double camera_px_s = trace->camera_px * s->rate_hz / (double)(s->count - 1);
    return fmax(top_px_s, camera_px_s) < least ? REACH_MOTION_STILL : REACH_MOTION_UNCLEAR;
}

/* The caller frees the candidate, even after a failure. */
static reach_status survey(reach_context *context, const limb_trace *trace, double height,
                           candidate *c, reach_error *error) {
    *c = (candidate){0};
    TRY(reach_steady_trace(context, trace, &c->steady, error));
    const steady_trace *s = &c->steady;
    double *speed = reach_allocate(context, s->count, sizeof *speed), clutter = 0;
    c->curve.speed = speed;
    if (!speed)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < s->count; i++) {
        speed[i] = hypot(s->velocity[0][i], s->velocity[1][i]) / height;
        clutter += s->clutter[i] / (double)s->count;
    }
    c->curve = (speed_curve){.speed = speed,
                             .count = s->count,
                             .first_s = s->first_s,
                             .rate_hz = s->rate_hz,
                             .noise = clutter / height,
                             .threshold = 0.02,
                             .sure = 0.15,
                             .ends_between_samples = true};
    const extent all = reach_find_extent(&c->curve, (range){0, s->count});
    c->top = speed[all.top];
    c->duration_s = (all.end - all.start) / s->rate_hz;
    c->status = judge(trace, s, c->top * height, fmax(s->clutter[all.top], clutter));
    size_t *peaks = reach_allocate(context, s->count / 2 + 1, sizeof *peaks);
    if (!peaks)
        return OUT_OF_MEMORY(error);
    c->peaks = reach_speed_peaks(&c->curve, &all, peaks);
    reach_free(context, peaks);
    return REACH_OK;
}

/* Longer steps must not blur the movement: it has to fill many, and keep its top speed. */
static bool suits_better(const candidate *coarse, const candidate *fine, double height) {
    if (coarse->status != REACH_MOTION_FOUND || fine->status != REACH_MOTION_FOUND)
        return coarse->status == REACH_MOTION_FOUND;
    const double step_px = fine->top * height / fine->curve.rate_hz;
    return step_px < (coarse->peaks == fine->peaks ? ends_px : peaks_px) &&
           coarse->duration_s * coarse->curve.rate_hz >= 15 && coarse->top >= 0.9 * fine->top;
}

bool reach_trace_suffices(const limb_trace *finest) {
    bool suffices = finest->samples.count > FEWEST_STEPS;
    for (size_t back = 1; suffices && back <= FEWEST_STEPS; back++) {
        const limb_sample *s = &finest->samples.items[finest->samples.count - back];
        const double speed = hypotf(s->velocity[0], s->velocity[1]);
        suffices = speed * s->elapsed_s > ends_px && speed > least_contrast * s->clutter;
    }
    return suffices;
}

/* Goes by the steps in which the limb moves, since a still picture needs few frames. One long step
 * that loses the limb is bridged like any spike, but among many it leaves the speed unknown. */
static void check_frame_rate(const recording *r, const measured_spans *spans,
                             reach_repetition *repetition) {
    const limb_trace *finest = r->source;
    const double start_s = repetition->start_s, end_s = time_at(&r->timed, spans->timed.end);
    const limb_sample *s = finest->samples.items, *end = s + finest->samples.count;
    for (size_t count = finest->samples.count; count > 1; count -= count / 2)
        s += s[count / 2].time_s < start_s - lead_s ? count / 2 : 0;
    double way_px = 0, weighted_s = 0;
    bool slipped = false;
    for (; s < end && s->time_s <= end_s; s++) {
        const double step_px = hypotf(s->velocity[0], s->velocity[1]) * s->elapsed_s;
        way_px += step_px;
        weighted_s += step_px * s->elapsed_s;
        slipped |= s->slipped;
    }
    const double step_s = weighted_s / way_px, steps = (end_s - start_s) / step_s;
    if ((slipped && step_s > LONG_STEP_S) ||
        steps < (step_s > longest_step_s ? slow_steps : FEWEST_STEPS))
        repetition->withheld = TOO_FEW_FRAMES;
}

/* The single figures are medians, and the peaks those of a repetition with the median count. */
static reach_status add_figures(reach_context *context, reach_motion *m, reach_error *error) {
    const reach_repetitions *all = &m->repetitions;
    const reach_repetition *typical = NULL;
    m->start_s = INFINITY;
    for (const reach_repetition *r = all->items; r < all->items + all->count; r++) {
        if (r->withheld)
            continue;
        m->start_s = fmin(m->start_s, r->start_s);
        m->end_s = r->start_s + r->measures[REACH_DURATION_S];
        if ((double)r->peak_count <= all->summary[REACH_SPEED_PEAKS].median &&
            (!typical || r->peak_count > typical->peak_count))
            typical = r;
    }
    m->duration_s = all->summary[REACH_DURATION_S].median;
    m->peak_speed = all->summary[REACH_PEAK_SPEED_HEIGHTS_S].median;
    m->time_to_peak_s = all->summary[REACH_TIME_TO_PEAK_S].median;
    m->sparc = all->summary[REACH_SPARC].median;
    m->speed_peaks = typical ? typical->peak_count : 0;
    if (!(m->peaks = reach_allocate(context, m->speed_peaks, sizeof *m->peaks)))
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < m->speed_peaks; i++)
        m->peaks[i] = lrint((all->peak_times_s[typical->first_peak + i] - m->first_s) * m->rate_hz);
    return REACH_OK;
}

/* The limb's path is the sum of its velocities. On success the motion takes the speeds. */
static reach_status measure(reach_context *context, candidate *c, const limb_trace *finest,
                            double height, reach_task task, reach_motion *m, reach_error *error) {
    const steady_trace *s = &c->steady;
    reach_point *points = reach_allocate(context, s->count, sizeof *points), at = {0};
    if (!points)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < s->count; i++) {
        const reach_point step = times(1 / (height * s->rate_hz),
                                       (reach_point){s->velocity[0][i], s->velocity[1][i], 0});
        points[i] = plus(at, times(0.5, step));
        at = plus(at, step);
    }
    /* The trace has been judged to move, and its stops lie within its range. */
    const recording r = {
        .path = {points, s->count, s->rate_hz, c->curve.noise, least_range_px / 2 / height,
                 .drifts = true},
        .timed = c->curve,
        .detailed = c->curve,
        .top_speed = REACH_PEAK_SPEED_HEIGHTS_S,
        .complete = check_frame_rate,
        .source = (void *)finest,
    };
    const reach_status status =
        reach_measure_repetitions(context, &r, task, &m->repetitions, error);
    reach_free(context, points);
    TRY(status);
    m->status = m->repetitions.measured ? REACH_MOTION_FOUND
                : m->repetitions.count  ? REACH_MOTION_UNMEASURED
                                        : REACH_MOTION_STILL;
    m->speed = (double *)c->curve.speed;
    c->curve.speed = NULL;
    m->count = s->count;
    m->first_s = s->first_s;
    m->rate_hz = s->rate_hz;
    return m->status == REACH_MOTION_FOUND ? add_figures(context, m, error) : REACH_OK;
}

reach_status reach_measure_traces(reach_context *context, const limb_trace *traces, size_t count,
                                  size_t height, reach_task task, reach_motion *motion,
                                  reach_error *error) {
    candidate best = {.status = REACH_MOTION_UNCLEAR};
    reach_status status = REACH_OK;
    for (size_t t = 0;
         status == REACH_OK && t < count && traces[t].samples.count >= (t ? FEWEST_STEPS : 2);
         t++) {
        candidate next;
        status = survey(context, &traces[t], (double)height, &next, error);
        const bool better =
            status == REACH_OK && (t == 0 || suits_better(&next, &best, (double)height));
        free_candidate(context, better ? &best : &next);
        best = better ? next : best;
    }
    *motion = (reach_motion){.status = best.status};
    if (status == REACH_OK && best.status == REACH_MOTION_FOUND)
        status = measure(context, &best, traces, (double)height, task, motion, error);
    free_candidate(context, &best);
    if (status != REACH_OK || motion->status == REACH_MOTION_STILL)
        reach_motion_free(context, motion);
    return status;
}

void reach_motion_free(reach_context *context, reach_motion *motion) {
    reach_free(context, motion->speed);
    reach_free(context, motion->peaks);
    reach_repetitions_free(context, &motion->repetitions);
    *motion = (reach_motion){.status = motion->status};
}
