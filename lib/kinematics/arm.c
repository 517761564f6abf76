#include "kinematics/arm.h"

#include "base/fit.h"
#include "base/memory.h"
#include "kinematics/glitches.h"

enum { LENGTH_SAMPLES = 256 };

/* Of the upper arm and of the forearm: from a small child's to well over the tallest adult's. */
static const double min_length_m = 0.08, max_length_m = 0.6;
/* Faster than a boxer's punch. It is taken over some frames, so that noise does not count. */
static const double max_speed_m_s = 12, speed_window_s = 0.05;

reach_status reach_check_arm(const reach_arm *arm, reach_error *error) {
    bool valid = arm->trc && arm->trc->frame_count && arm->trc->rate_hz > 0;
    for (size_t joint = 0; valid && joint < REACH_JOINTS; joint++)
        valid = arm->markers[joint] < arm->trc->marker_count;
    return valid ? REACH_OK
                 : FAIL(error, REACH_ERROR_ARGUMENT, "an arm needs a TRC and four of its markers");
}

reach_landmark reach_arm_landmark(const reach_arm *arm, size_t which) {
    const reach_landmark *landmark = &arm->landmarks[which];
    bool valid = landmark->count >= 1 && landmark->count <= REACH_MAX_LANDMARK_MARKERS;
    for (size_t i = 0; valid && i < landmark->count; i++)
        valid = landmark->markers[i] < arm->trc->marker_count;
    if (which < REACH_JOINTS && !(valid && landmark->markers[0] == arm->markers[which]))
        return (reach_landmark){.count = 1, .markers = {arm->markers[which]}};
    return valid ? *landmark : (reach_landmark){0};
}

reach_point reach_landmark_at(const reach_trc *trc, const reach_landmark *landmark, size_t frame) {
    reach_point sum = {0};
    for (size_t i = 0; i < landmark->count; i++)
        sum = plus(sum, *trc_point(trc, frame, landmark->markers[i]));
    return landmark->count ? times(1 / (double)landmark->count, sum) : UNSEEN;
}

static void marker_path(const reach_trc *trc, size_t marker, reach_point *path) {
    for (size_t i = 0; i < trc->frame_count; i++)
        path[i] = *trc_point(trc, i, marker);
    reach_drop_glitches(path, trc->frame_count, trc->rate_hz);
}

reach_status reach_arm_path(const reach_context *context, const reach_arm *arm, size_t which,
                            reach_point *path, reach_error *error) {
    const reach_landmark landmark = reach_arm_landmark(arm, which);
    const size_t count = arm->trc->frame_count;
    if (landmark.count)
        marker_path(arm->trc, landmark.markers[0], path);
    for (size_t i = 0; !landmark.count && i < count; i++)
        path[i] = UNSEEN;
    if (landmark.count < 2)
        return REACH_OK;
    /* Each marker is cleaned alone, since a mean would hide that one of them is held. */
    reach_point *other = reach_allocate(context, count, sizeof *other);
    if (!other)
        return OUT_OF_MEMORY(error);
    for (size_t k = 1; k < landmark.count; k++) {
        marker_path(arm->trc, landmark.markers[k], other);
        for (size_t i = 0; i < count; i++)
            path[i] = between(path[i], other[i], 1 / (double)(k + 1));
    }
    reach_free(context, other);
    return REACH_OK;
}

/* From a joint to the next, in frames spread over the file. NaN if none has both. */
static double median_length_m(const reach_arm *arm, size_t joint) {
    const reach_landmark from = reach_arm_landmark(arm, joint),
                         to = reach_arm_landmark(arm, joint + 1);
    const size_t count = arm->trc->frame_count, stride = divide_up(count, LENGTH_SAMPLES);
    double lengths_m[LENGTH_SAMPLES];
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        const double length_m =
            distance(reach_landmark_at(arm->trc, &from, i), reach_landmark_at(arm->trc, &to, i));
        if (!isnan(length_m)) {
            lengths_m[found++] = length_m;
            i += stride - 1;
        }
    }
    return found ? reach_median(lengths_m, found) : NAN;
}

/* From the shoulder to the wrist, an adult's arm is 0.4 to 0.8 m long. */
static const char *likely_cause(double arm_m) {
    static const struct {
        double factor;
        const char *cause;
    } mistakes[] = {
        {.factor = 1000, .cause = "the unit is probably millimetres (mm), stated as metres"},
        {.factor = 100, .cause = "the unit is probably centimetres (cm), stated as metres"},
        {.factor = 39.37, .cause = "the unit is probably inches, stated as metres"},
        {.factor = 10, .cause = "the unit is probably millimetres (mm), stated as centimetres"},
        {.factor = 0.1, .cause = "the unit is probably centimetres (cm), stated as millimetres"},
        {.factor = 0.01, .cause = "the unit is probably metres (m), stated as centimetres"},
        {.factor = 0.001, .cause = "the unit is probably metres (m), stated as millimetres"},
    };
    for (size_t i = 0; i < COUNT_OF(mistakes); i++)
        if (arm_m > 0.4 * mistakes[i].factor && arm_m < 0.8 * mistakes[i].factor)
            return mistakes[i].cause;
    return arm_m > 20 ? "the unit may be pixels, which are no length"
                      : "check the unit, and that these are the right markers";
}

reach_status reach_check_arm_size(const reach_arm *arm, reach_error *error) {
    const double upper_m = median_length_m(arm, REACH_SHOULDER),
                 fore_m = median_length_m(arm, REACH_ELBOW);
    if (fmin(upper_m, fore_m) < min_length_m || fmax(upper_m, fore_m) > max_length_m)
        return FAIL(error, REACH_ERROR_DATA,
                    "an upper arm of %.3g m and a forearm of %.3g m are impossible; %s", upper_m,
                    fore_m, likely_cause(upper_m + fore_m));
    return REACH_OK;
}

reach_status reach_check_joint_speed(const reach_arm *arm, size_t joint, const reach_point *path,
                                     reach_error *error) {
    const reach_trc *trc = arm->trc;
    const char *name = trc->names[arm->markers[joint]];
    const size_t jump = reach_find_jump(path, trc->frame_count, trc->rate_hz);
    if (jump < trc->frame_count)
        return FAIL(error, REACH_ERROR_DATA,
                    "%.100s jumps %.2f m in one frame, at %.2f s; was it swapped with another "
                    "marker?",
                    name, distance(path[jump], path[jump - 1]),
                    trc->first_s + (double)jump / trc->rate_hz);
    const size_t window =
        (size_t)fmin(ceil(speed_window_s * trc->rate_hz), ceil((double)trc->frame_count / 16));
    for (size_t i = window; i < trc->frame_count; i++) {
        const double speed_m_s =
            distance(path[i], path[i - window]) * trc->rate_hz / (double)window;
        if (speed_m_s > max_speed_m_s)
            return FAIL(error, REACH_ERROR_DATA,
                        "%.100s moves at an impossible speed, over %g m/s, at %.2f s; is the unit "
                        "of time right? It makes the rate %g Hz",
                        name, max_speed_m_s, trc->first_s + (double)i / trc->rate_hz, trc->rate_hz);
    }
    return REACH_OK;
}
