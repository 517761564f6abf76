/* Finds the movement in a recording, and measures it. */
#include "kinematics/arm.h"
#include "kinematics/paths.h"
#include "kinematics/statistics.h"
#include "reach/motion.h"

static const double least_speed_m_s = 0.001;
static const double unit_rise_m_s = 0.02, unit_spacing_s = 0.15;
/* Of the top speed: a hand this fast into, across or out of a gap was moving in it. */
static const double under_way = 0.15;

double reach_log_dimensionless_jerk(const double *speed, size_t count) {
    double top = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        top = fmax(top, fabs(speed[i]));
        squares += i < 2 ? 0 : pow(speed[i] - 2 * speed[i - 1] + speed[i - 2], 2);
    }
    /* duration^3 / top^2 times the integral of jerk^2, in which the rate cancels. */
    return count > 2 && top > 0 ? -log(pow((double)count, 3) * squares / (top * top)) : NAN;
}

static bool hides_movement(const arm_paths *paths, range gap, double top_m_s) {
    const reach_point *hand = paths->joints[REACH_HAND];
    const size_t end = gap.first + gap.count;
    double speed = gap.first ? reach_speed_at(paths, REACH_HAND, gap.first - 1) : 0;
    if (end < paths->count)
        speed = fmax(speed, reach_speed_at(paths, REACH_HAND, end));
    if (gap.first && end < paths->count)
        speed = fmax(speed, distance(hand[end], hand[gap.first - 1]) * paths->rate_hz /
                                (double)(gap.count + 1));
    return (double)gap.count > REACH_MAX_GAP_S * paths->rate_hz && speed > under_way * top_m_s;
}

static reach_status refuse_gap(const reach_arm *arm, size_t joint, range gap, reach_error *error) {
    const reach_trc *trc = arm->trc;
    const reach_landmark landmark = reach_arm_landmark(arm, joint);
    const bool in_file = is_seen(reach_landmark_at(trc, &landmark, gap.first + gap.count / 2));
    return FAIL(error, REACH_ERROR_DATA,
                "%.100s has a gap of %.2f s in the movement, from %.2f s%s; only gaps up to %.1f s "
                "are interpolated",
                trc->names[arm->markers[joint]], (double)gap.count / trc->rate_hz,
                trc->first_s + (double)gap.first / trc->rate_hz,
                in_file ? ", where its value is held or jumps" : "", REACH_MAX_GAP_S);
}

/* A short gap at an end of the file cannot be bridged, so the movement is cut to leave it out. */
static reach_status check_gaps(const reach_arm *arm, const arm_paths *paths, double top_m_s,
                               range *moving, reach_error *error) {
    for (size_t joint = 0; joint < REACH_JOINTS; joint++)
        for (range r = {0, 0}; r.first + r.count < paths->count;) {
            r = reach_stretch_at(paths, joint, r.first + r.count);
            const double gap_s = (double)r.count / paths->rate_hz;
            if (is_seen(paths->joints[joint][r.first]))
                continue;
            if (gap_s <= REACH_MAX_GAP_S)
                *moving = overlap(*moving, r.first ? (range){0, r.first}
                                                   : (range){r.count, paths->count - r.count});
            else if (overlap(r, *moving).count ||
                     (joint == REACH_HAND && hides_movement(paths, r, top_m_s)))
                return refuse_gap(arm, joint, r, error);
        }
    return REACH_OK;
}

static reach_status find_movement(const reach_arm *arm, const arm_paths *paths, const double *speed,
                                  double threshold, range *moving, reach_error *error) {
    double top = 0;
    for (size_t i = 0; i < paths->count; i++)
        top = fmax(top, speed[i]);
    if (top < least_speed_m_s)
        return FAIL(error, REACH_ERROR_DATA, "%.100s does not move",
                    arm->trc->names[arm->markers[REACH_HAND]]);
    size_t first = 0, last = paths->count - 1;
    while (first < last && !(speed[first] > threshold * top))
        first++;
    while (last > first && !(speed[last] > threshold * top))
        last--;
    *moving = (range){first, last - first + 1};
    TRY(check_gaps(arm, paths, top, moving, error));
    return moving->count < 3
               ? FAIL(error, REACH_ERROR_DATA, "the movement lasts under three frames")
               : REACH_OK;
}

/* Counts the local maxima, and those of them that are movement units (Alt Murphy et al., 2011). */
static void find_peaks(range moving, double rate_hz, reach_movement *m) {
    const double *speed = m->series.hand_speed_m_s;
    size_t top = moving.first, highest = moving.first;
    double valley = speed[top], last_unit_s = -INFINITY;
    bool rising = false;
    for (size_t i = moving.first + 1; i < moving.first + moving.count; i++) {
        highest = speed[i] > speed[highest] ? i : highest;
        if (speed[i] > speed[i - 1]) {
            rising = true;
            top = i;
        } else if (speed[i] < speed[i - 1]) {
            const double time_s = (double)top / rate_hz;
            if (rising)
                m->peak_frames[m->speed_peaks++] = top;
            if (rising && speed[top] - valley > unit_rise_m_s &&
                time_s - last_unit_s > unit_spacing_s - 1e-9) {
                m->movement_units++;
                last_unit_s = time_s;
            }
            rising = false;
            valley = speed[i];
        }
    }
    m->peak_speed_m_s = speed[highest];
    m->time_to_peak_s = (double)(highest - moving.first) / rate_hz;
}

/* Up to where the hand is farthest from its start, so that a return does not undo the reach. */
static void measure_reach(const arm_paths *paths, range moving, reach_movement *m) {
    const reach_point *hand = paths->joints[REACH_HAND] + moving.first,
                      *elbow = paths->joints[REACH_ELBOW] + moving.first,
                      *shoulder = paths->joints[REACH_SHOULDER] + moving.first;
    double *turned_deg = paths->scratch, path_m = 0, farthest_m = 0;
    size_t outward = 0;
    for (size_t i = 0; i < moving.count; i++) {
        path_m += i ? distance(hand[i], hand[i - 1]) : 0;
        if (distance(hand[i], hand[0]) > farthest_m) {
            farthest_m = distance(hand[i], hand[0]);
            m->path_directness = farthest_m / path_m;
            outward = i + 1;
        }
        turned_deg[i] = degrees_between(minus(elbow[i], shoulder[i]), minus(elbow[0], shoulder[0]));
        m->shoulder_displacement_m =
            fmax(m->shoulder_displacement_m, distance(shoulder[i], shoulder[0]));
    }
    const double *elbow_deg = m->series.elbow_angle_deg + moving.first;
    /* Without this, the rounding in a joint that is held still would be correlated. */
    const bool both_turn =
        fmin(spread_over(turned_deg, outward).sd, spread_over(elbow_deg, outward).sd) > 0.01;
    m->shoulder_elbow_r = both_turn ? reach_pearson(turned_deg, elbow_deg, outward).r : NAN;
}

static reach_status measure(reach_context *context, const reach_arm *arm, const arm_paths *paths,
                            reach_movement_settings settings, reach_movement *m,
                            reach_error *error) {
    const size_t count = paths->count;
    double *hand = m->series.hand_speed_m_s = reach_allocate(context, count, sizeof(double[3]));
    if (!hand || !(m->peak_frames = reach_allocate(context, count / 2, sizeof *m->peak_frames)))
        return OUT_OF_MEMORY(error);
    double *shoulder = m->series.shoulder_speed_m_s = hand + count,
           *elbow = m->series.elbow_angle_deg = shoulder + count;
    for (size_t joint = 0; joint < REACH_JOINTS; joint++) {
        TRY(reach_arm_path(context, arm, joint, paths->joints[joint], error));
        TRY(reach_check_joint_speed(arm, joint, paths->joints[joint], error));
    }
    m->interpolated_frames = reach_paths_smooth(paths, settings.cutoff_hz);
    for (size_t i = 0; i < count; i++) {
        hand[i] = reach_speed_at(paths, REACH_HAND, i);
        shoulder[i] = reach_speed_at(paths, REACH_SHOULDER, i);
        elbow[i] = reach_elbow_angle_at(paths, i);
    }

    range moving;
    TRY(find_movement(arm, paths, hand, settings.threshold, &moving, error));
    m->start_s = arm->trc->first_s + (double)moving.first / paths->rate_hz;
    m->duration_s = (double)(moving.count - 1) / paths->rate_hz;
    m->end_s = m->start_s + m->duration_s;
    m->hand_speed_m_s = spread_over(hand + moving.first, moving.count);
    m->shoulder_speed_m_s = spread_over(shoulder + moving.first, moving.count);
    m->elbow_angle_deg = spread_over(elbow + moving.first, moving.count);
    find_peaks(moving, paths->rate_hz, m);
    measure_reach(paths, moving, m);
    m->log_dimensionless_jerk = reach_log_dimensionless_jerk(hand + moving.first, moving.count);
    return reach_sparc(context, hand + moving.first, moving.count, paths->rate_hz, &m->sparc,
                       error);
}

reach_status reach_movement_measure(reach_context *context, const reach_arm *arm,
                                    reach_movement_settings settings, reach_movement *movement,
                                    reach_error *error) {
    *movement = (reach_movement){0};
    TRY(reach_check_arm(arm, error));
    if (!(settings.cutoff_hz > 0 && settings.threshold >= 0 && settings.threshold < 1))
        return FAIL(error, REACH_ERROR_ARGUMENT,
                    "the cutoff must be above 0, and the threshold from 0 to below 1");
    TRY(reach_check_arm_size(arm, error));
    arm_paths paths;
    reach_status status =
        reach_paths_create(context, arm->trc->frame_count, arm->trc->rate_hz, &paths, error);
    if (status == REACH_OK)
        status = measure(context, arm, &paths, settings, movement, error);
    if (status != REACH_OK)
        reach_movement_free(context, movement);
    reach_paths_free(context, &paths);
    return status;
}

void reach_movement_free(reach_context *context, reach_movement *movement) {
    reach_free(context, movement->series.hand_speed_m_s);
    reach_free(context, movement->peak_frames);
    *movement = (reach_movement){0};
}
