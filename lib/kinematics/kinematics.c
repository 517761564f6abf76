/* From an arm's markers to its repetitions, their measures, and its series. */
#include <string.h>

#include "kinematics/arm.h"
#include "kinematics/arm_measures.h"
#include "kinematics/gaps.h"
#include "kinematics/noise.h"
#include "kinematics/posture.h"

#define LOST "A joint is lost for too long in the movement."
#define TOO_BRIEF "The movement lasts under three frames."

/* A hand that keeps within this of its place is at rest: breathing moves it nearly as far. */
static const double least_extent_m = 0.02;
/* No tracker's noise is taken to go further than the first, and no fidget than the second. */
static const double max_wander_m = 0.06, sure_extent_m = 0.08;
static const double noisy_part = 0.015; /* of the top speed: a noise that is worth taking out */
/* Of the other hand's way, that which makes it doubtful which arm is meant. */
static const double rival_part = 0.75;

enum { TIMED, DETAILED, COARSE, FILTERS };

typedef struct job {
    reach_context *context;
    reach_trc trc; /* the selected span of the caller's */
    reach_arm arm;
    reach_movement_settings settings[FILTERS];
    arm_paths paths[FILTERS];
    double position_noise_m, max_noise_m_s;
    double *work;
    size_t *peaks;
    joint_gap first_gap; /* that spoils a repetition */
    reach_kinematics *result;
} job;

static reach_trc borrow_frames(const reach_trc *trc, size_t first, size_t end) {
    reach_trc span = *trc;
    span.first_s += (double)first / trc->rate_hz;
    span.frame_count = end - first;
    span.points = trc_point(trc, first, 0);
    return span;
}

/* Gives a TRC that borrows the frames in the span. */
static reach_status select_frames(const reach_trc *trc, reach_selection selection, reach_trc *span,
                                  reach_error *error) {
    TRY(reach_check_selection(selection, error));
    size_t first = 0, end = trc->frame_count;
    while (first < end && !is_selected(selection, trc->first_s + (double)first / trc->rate_hz))
        first++;
    while (end > first && !is_selected(selection, trc->first_s + (double)(end - 1) / trc->rate_hz))
        end--;
    if (end - first < min_size(3, trc->frame_count))
        return FAIL(error, REACH_ERROR_DATA,
                    "the span has under three frames; the recording runs from %.2f to %.2f s",
                    trc->first_s, trc->first_s + (double)(trc->frame_count - 1) / trc->rate_hz);
    *span = borrow_frames(trc, first, end);
    return REACH_OK;
}

/* Trial by trial, since the shift from one to the next is no marker's fault. */
static reach_status check_speeds(const job *j, const arm_paths *raw, reach_error *error) {
    for (size_t first = 0, end; first < raw->count; first = end) {
        end = reach_find_join(raw, first);
        const reach_trc trial = borrow_frames(&j->trc, first, end);
        reach_arm arm = j->arm;
        arm.trc = &trial;
        for (size_t i = 0; i < REACH_JOINTS; i++)
            TRY(reach_check_joint_speed(&arm, i, raw->joints[i] + first, error));
    }
    return REACH_OK;
}

/* Only the detailed paths have the trunk. */
static reach_status load_paths(job *j, reach_error *error) {
    const size_t count = j->trc.frame_count;
    arm_paths *raw = &j->paths[DETAILED];
    for (size_t f = 0; f < FILTERS; f++)
        TRY(reach_paths_create(j->context, f == DETAILED ? REACH_LANDMARKS : REACH_JOINTS, count,
                               j->trc.rate_hz, &j->paths[f], error));
    for (size_t i = 0; i < REACH_LANDMARKS; i++)
        TRY(reach_arm_path(j->context, &j->arm, i, raw->joints[i], error));
    TRY(check_speeds(j, raw, error));
    for (size_t i = 0; i < REACH_JOINTS; i++)
        memcpy(j->paths[TIMED].joints[i], raw->joints[i], count * sizeof(reach_point));
    j->position_noise_m = reach_position_noise(raw->joints[REACH_HAND], count, j->work);
    arm_paths *coarse = &j->paths[COARSE];
    memcpy(coarse->joints[REACH_HAND], raw->joints[REACH_HAND], count * sizeof(reach_point));
    if (!reach_fill_gaps(coarse, REACH_HAND))
        return FAIL(error, REACH_ERROR_DATA, "%.100s is never seen",
                    j->trc.names[j->arm.markers[REACH_HAND]]);
    reach_path_filter(coarse, coarse->joints[REACH_HAND], count, j->settings[COARSE].cutoff_hz);
    j->result->interpolated_frames =
        reach_paths_smooth(&j->paths[TIMED], j->settings[TIMED].cutoff_hz);
    reach_paths_smooth(raw, j->settings[DETAILED].cutoff_hz);
    return REACH_OK;
}

static void fill_series(const job *j) {
    double *const *series = j->result->series;
    const arm_paths *timed = &j->paths[TIMED], *detailed = &j->paths[DETAILED];
    posture start = {.chest = UNSEEN, .spine = UNSEEN};
    for (size_t i = 0; i < j->trc.frame_count; i++) {
        const posture now = reach_posture_at(&j->arm, detailed, i);
        start.chest = is_seen(start.chest) ? start.chest : now.chest;
        start.spine = is_seen(start.spine) ? start.spine : now.spine;
        series[REACH_SERIES_HAND_SPEED][i] = reach_speed_at(detailed, REACH_HAND, i);
        series[REACH_SERIES_PAPER_HAND_SPEED][i] = reach_speed_at(timed, REACH_HAND, i);
        series[REACH_SERIES_SHOULDER_SPEED][i] = reach_speed_at(timed, REACH_SHOULDER, i);
        series[REACH_SERIES_ELBOW_ANGLE][i] = reach_elbow_angle_at(detailed, i);
        series[REACH_SERIES_SHOULDER_FLEXION][i] = now.flexion_deg;
        series[REACH_SERIES_SHOULDER_ABDUCTION][i] = now.abduction_deg;
        series[REACH_SERIES_TRUNK_DISPLACEMENT][i] = distance(now.chest, start.chest);
        series[REACH_SERIES_TRUNK_LEAN][i] = degrees_between(now.spine, start.spine);
    }
}

/* A short gap at an end of the file cannot be bridged, so a movement must keep out of it. */
static void blank_short_ends(const arm_paths *paths, double *speed) {
    for (size_t joint = 0; joint < REACH_JOINTS; joint++)
        for (size_t side = 0; side < 2; side++) {
            const range r = reach_stretch_at(paths, joint, side * (paths->count - 1));
            if (!is_seen(paths->joints[joint][r.first]) &&
                (double)r.count <= REACH_MAX_GAP_S * paths->rate_hz)
                for (size_t i = r.first; i < r.first + r.count; i++)
                    speed[i] = NAN;
        }
}

static double speed_noise(const job *j, size_t filter) {
    return reach_speed_noise(j->position_noise_m, j->trc.rate_hz, j->settings[filter].cutoff_hz);
}

/* A clean recording is left as the plain filter gives it, which is what other programs compute. */
static void denoise(const job *j) {
    double *speed = j->result->series[REACH_SERIES_HAND_SPEED];
    const double top = speed[reach_top_of(speed, (range){0, j->trc.frame_count})];
    if (speed_noise(j, DETAILED) > noisy_part * top &&
        j->settings[DETAILED].cutoff_hz > PATH_CUTOFF_HZ)
        reach_denoise_speed((filtered_hand){&j->paths[DETAILED], j->settings[DETAILED].cutoff_hz},
                            (filtered_hand){&j->paths[COARSE], PATH_CUTOFF_HZ}, j->position_noise_m,
                            speed);
}

/* A tracker's noise shakes the shoulder too. What a resting hand has far beyond that is a tremor,
 * whose peaks are movement units. */
static double max_noise_m_s(const job *j) {
    const double hand_over_shoulder = 4;
    const arm_paths *detailed = &j->paths[DETAILED];
    for (size_t i = 0; i < detailed->count; i++)
        j->work[i] = reach_speed_at(detailed, REACH_SHOULDER, i);
    return fmax(speed_noise(j, DETAILED),
                hand_over_shoulder * reach_quantile(j->work, detailed->count, 0.25));
}

static double resting_extent_m(const job *j) {
    const arm_paths *coarse = &j->paths[COARSE];
    const double wander_m =
        reach_wander(coarse->joints[REACH_HAND], coarse->count, coarse->rate_hz, j->work);
    return fmax(least_extent_m + 3 * j->position_noise_m, fmin(wander_m, max_wander_m));
}

static speed_curve curve_of(const job *j, size_t filter, double *speed) {
    blank_short_ends(&j->paths[filter], speed);
    return (speed_curve){
        .speed = speed,
        .count = j->trc.frame_count,
        .first_s = j->trc.first_s,
        .rate_hz = j->trc.rate_hz,
        .noise = speed_noise(j, filter),
        .threshold = j->settings[filter].threshold,
        .sure = j->settings[filter].threshold,
    };
}

static void complete(const recording *r, const measured_spans *spans, reach_repetition *rep) {
    job *j = r->source;
    const range timed = spans->timed.samples, detailed = spans->detailed.samples;
    const double top_m_s = r->detailed.speed[spans->detailed.top];
    joint_gap gap = reach_find_gap(&j->paths[DETAILED], timed, spans->core, top_m_s);
    if (!gap.frames.count)
        gap = reach_find_gap(&j->paths[DETAILED], detailed, detailed, top_m_s);
    if (gap.frames.count)
        rep->withheld = LOST;
    else if (min_size(timed.count, spans->reach.count) < 3)
        rep->withheld = TOO_BRIEF;
    if (!j->first_gap.frames.count)
        j->first_gap = gap;
    if (rep->withheld)
        return;
    speed_curve speed = r->detailed;
    speed.noise = fmin(speed.noise, j->max_noise_m_s);
    const measured_arm arm = {&j->arm, &j->paths[TIMED], &j->paths[DETAILED],
                              &speed,  j->work,          j->peaks};
    reach_add_arm_measures(&arm, spans, rep->measures);
    const extent *extents[] = {&spans->timed, &spans->detailed};
    reach_interval *intervals[] = {&j->result->paper, &j->result->current};
    for (size_t i = 0; i < COUNT_OF(extents); i++) {
        intervals[i]->start_s = fmin(intervals[i]->start_s, time_at(&r->timed, extents[i]->start));
        intervals[i]->end_s = time_at(&r->timed, extents[i]->end);
    }
}

static reach_status measure(job *j, reach_task task, reach_error *error) {
    reach_kinematics *k = j->result;
    const size_t count = k->count = j->trc.frame_count;
    k->first_s = j->trc.first_s;
    k->rate_hz = j->trc.rate_hz;
    k->paper = k->current = (reach_interval){NAN, NAN};
    k->series[0] = reach_allocate(j->context, count, sizeof(double[REACH_SERIES]));
    j->work = reach_allocate(j->context, count, sizeof *j->work);
    j->peaks = reach_allocate(j->context, count / 2 + 1, sizeof *j->peaks);
    if (!k->series[0] || !j->work || !j->peaks)
        return OUT_OF_MEMORY(error);
    for (size_t i = 1; i < REACH_SERIES; i++)
        k->series[i] = k->series[0] + i * count;
    TRY(load_paths(j, error));
    fill_series(j);
    denoise(j);
    j->max_noise_m_s = max_noise_m_s(j);
    const recording r = {
        .path = {.points = j->paths[COARSE].joints[REACH_HAND],
                 .count = count,
                 .rate_hz = k->rate_hz,
                 .noise = speed_noise(j, COARSE),
                 .least_extent = resting_extent_m(j),
                 .sure_extent = sure_extent_m},
        .timed = curve_of(j, TIMED, k->series[REACH_SERIES_PAPER_HAND_SPEED]),
        .detailed = curve_of(j, DETAILED, k->series[REACH_SERIES_HAND_SPEED]),
        .top_speed = REACH_PEAK_SPEED_M_S,
        .complete = complete,
        .source = j,
    };
    TRY(reach_measure_repetitions(j->context, &r, task, &k->repetitions, error));
    if (!k->repetitions.count)
        return FAIL(error, REACH_ERROR_DATA, "%.100s does not move: it keeps within %.0f mm",
                    j->trc.names[j->arm.markers[REACH_HAND]], 1000 * r.path.least_extent);
    return !k->repetitions.measured && j->first_gap.frames.count
               ? reach_refuse_gap(&j->arm, j->first_gap, error)
               : REACH_OK;
}

static reach_status prepare(job *j, const reach_arm *arm, const reach_kinematics_options *options,
                            reach_error *error) {
    TRY(reach_check_arm(arm, error));
    const reach_movement_settings paper = REACH_MOVEMENT_PAPER, current = REACH_MOVEMENT_CURRENT;
    j->settings[TIMED] = options->paper ? *options->paper : paper;
    j->settings[DETAILED] = options->current ? *options->current : current;
    j->settings[COARSE].cutoff_hz = PATH_CUTOFF_HZ;
    for (const reach_movement_settings *s = j->settings; s < j->settings + FILTERS; s++)
        if (!(s->cutoff_hz > 0 && s->threshold >= 0 && s->threshold < 1))
            return FAIL(error, REACH_ERROR_ARGUMENT,
                        "the cutoff must be above 0, and the threshold from 0 to below 1");
    TRY(select_frames(arm->trc, options->selection, &j->trc, error));
    j->arm = *arm;
    j->arm.trc = &j->trc;
    return reach_check_arm_size(&j->arm, error);
}

reach_status reach_arm_measure(reach_context *context, const reach_arm *arm,
                               const reach_kinematics_options *options,
                               reach_kinematics *kinematics, reach_error *error) {
    const reach_kinematics_options given = options ? *options : (reach_kinematics_options){0};
    *kinematics = (reach_kinematics){0};
    job j = {.context = context, .result = kinematics};
    reach_status status = prepare(&j, arm, &given, error);
    if (status == REACH_OK)
        status = measure(&j, given.selection.task, error);
    if (status != REACH_OK)
        reach_kinematics_free(context, kinematics);
    for (size_t f = 0; f < FILTERS; f++)
        reach_paths_free(context, &j.paths[f]);
    reach_free(context, j.work);
    reach_free(context, j.peaks);
    return status;
}

void reach_kinematics_free(reach_context *context, reach_kinematics *kinematics) {
    reach_repetitions_free(context, &kinematics->repetitions);
    reach_free(context, kinematics->series[0]);
    *kinematics = (reach_kinematics){0};
}

/* How far the hand gets from its usual place, past all but a hundredth of the frames, which may be
 * a tracker's mistakes. */
static reach_status measure_way(reach_context *context, reach_arm arm, const reach_trc *span,
                                double *way_m, reach_error *error) {
    arm_paths paths;
    arm.trc = span;
    reach_status status =
        reach_paths_create(context, 1, span->frame_count, span->rate_hz, &paths, error);
    if (status == REACH_OK)
        status = reach_arm_path(context, &arm, REACH_HAND, paths.joints[0], error);
    if (status == REACH_OK) {
        const reach_point *hand = paths.joints[0];
        const size_t count = paths.count;
        double *x = paths.scratch, *y = x + count, *z = y + count;
        for (size_t i = 0; i < count; i++)
            x[i] = hand[i].x, y[i] = hand[i].y, z[i] = hand[i].z;
        const reach_point usual = {reach_quantile(x, count, 0.5), reach_quantile(y, count, 0.5),
                                   reach_quantile(z, count, 0.5)};
        for (size_t i = 0; i < count; i++)
            x[i] = distance(hand[i], usual);
        *way_m = fmax(reach_quantile(x, count, 0.99), 0);
    }
    reach_paths_free(context, &paths);
    return status;
}

reach_status reach_arm_find_moving(reach_context *context, const reach_trc *trc,
                                   reach_selection selection, reach_arm *arm, reach_error *error) {
    const reach_status status = reach_arm_find(trc, REACH_SIDE_UNKNOWN, arm, error);
    if (status != REACH_ERROR_UNSTATED)
        return status;
    reach_trc span;
    reach_arm arms[2];
    double ways_m[2] = {0};
    TRY(select_frames(trc, selection, &span, error));
    for (size_t i = 0; i < 2; i++) {
        TRY(reach_arm_find(trc, i ? REACH_SIDE_RIGHT : REACH_SIDE_LEFT, &arms[i], error));
        TRY(measure_way(context, arms[i], &span, &ways_m[i], error));
    }
    const size_t moving = ways_m[1] > ways_m[0];
    if (ways_m[moving] > least_extent_m && ways_m[!moving] > rival_part * ways_m[moving])
        return FAIL(error, REACH_ERROR_UNSTATED,
                    "both arms move: the left hand by %.2f m, and the right by %.2f m", ways_m[0],
                    ways_m[1]);
    *arm = arms[moving];
    return REACH_OK;
}
