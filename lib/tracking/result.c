#include "tracking/result.h"

#include "base/fit.h"

/* From a small child's to the tallest adult's, with room for error. */
static const double shortest_m = 0.1, longest_m = 0.5;

reach_status reach_check_rig(const reach_calibration *calibration, reach_up up,
                             reach_error *error) {
    if (!calibration || calibration->count > REACH_MAX_CAMERAS || (unsigned)up > REACH_UP_MINUS_X)
        return FAIL(error, REACH_ERROR_ARGUMENT, "a calibration and an axis for up are needed");
    return REACH_OK;
}

size_t reach_list_distances(const reach_trc *trc, size_t from, size_t to, double *distances) {
    size_t count = 0;
    for (size_t frame = 0; frame < trc->frame_count; frame++) {
        const double length = distance(*trc_point(trc, frame, from), *trc_point(trc, frame, to));
        if (!isnan(length))
            distances[count++] = length;
    }
    return count;
}

/* NULL unless the length is too large to be in metres. */
static const char *unit_of(double upper_arm) {
    return upper_arm > 100 ? "millimetres" : upper_arm > 10 ? "centimetres" : NULL;
}

reach_status reach_check_lengths(double upper_arm_m, double forearm_m, double slack,
                                 reach_error *error) {
    if (fmin(upper_arm_m, forearm_m) * slack >= shortest_m &&
        fmax(upper_arm_m, forearm_m) <= longest_m * slack)
        return REACH_OK;
    const char *other = unit_of(upper_arm_m);
    return FAIL(error, other ? REACH_ERROR_UNSTATED : REACH_ERROR_DATA,
                "the calibration gives an arm of impossible length: %.3g m to the elbow and %.3g m "
                "on to the wrist; %s%s",
                upper_arm_m, forearm_m,
                other ? "its translations seem to be in "
                      : "its scale is wrong, or else the order of the cameras",
                other ? other : "");
}

/* Each is a rotation, so that a left arm stays a left arm. */
static reach_point upright(reach_point p, reach_up up) {
    const reach_point turned[] = {{p.y, p.z, p.x}, p, {p.z, p.x, p.y}};
    const reach_point q = turned[up % 3];
    return up < REACH_UP_MINUS_Z ? q : (reach_point){q.x, -q.y, -q.z};
}

static double median_length(const reach_arm *arms, size_t count, size_t part, double *scratch) {
    size_t found = 0;
    for (const reach_arm *arm = arms; arm < arms + count; arm++)
        found += reach_list_distances(arm->trc, arm->markers[part], arm->markers[part + 1],
                                      scratch + found);
    return reach_median(scratch, found);
}

static bool is_whole(const reach_arm *arm, size_t frame) {
    bool whole = true;
    for (size_t joint = 0; joint < REACH_JOINTS; joint++)
        whole &= is_seen(*trc_point(arm->trc, frame, arm->markers[joint]));
    return whole;
}

reach_status reach_measure_result(const reach_context *context, reach_reconstruction *result,
                                  reach_error *error) {
    const reach_trc *trc = &result->trc;
    reach_arm arms[2];
    size_t count = reach_arm_find(trc, REACH_SIDE_LEFT, &arms[0], NULL) == REACH_OK;
    count += reach_arm_find(trc, REACH_SIDE_RIGHT, &arms[count], NULL) == REACH_OK;
    for (size_t frame = 0; frame < trc->frame_count; frame++)
        result->lost_frames +=
            !(count && (is_whole(&arms[0], frame) || is_whole(&arms[count - 1], frame)));
    if (result->lost_frames == trc->frame_count)
        return REACH_OK;

    double *scratch = reach_allocate(context, count * trc->frame_count, sizeof *scratch);
    if (!scratch)
        return OUT_OF_MEMORY(error);
    result->upper_arm_m = median_length(arms, count, REACH_UPPER_ARM, scratch);
    result->forearm_m = median_length(arms, count, REACH_FOREARM, scratch);
    reach_free(context, scratch);
    return unit_of(result->upper_arm_m)
               ? reach_check_lengths(result->upper_arm_m, result->forearm_m, 1, error)
               : REACH_OK;
}

reach_status reach_finish_result(reach_point trunk, reach_up up, reach_reconstruction *result,
                                 reach_error *error) {
    const reach_trc *trc = &result->trc;
    if (result->lost_frames == trc->frame_count)
        return FAIL(error, REACH_ERROR_DATA,
                    "two cameras agree on an arm in no frame; check the calibration, the order of "
                    "the cameras, and that two of them show the whole arm");
    TRY(reach_check_lengths(result->upper_arm_m, result->forearm_m, 1, error));

    result->lean_deg = degrees_between(upright(trunk, up), (reach_point){0, 1, 0});
    result->likely_up = up;
    for (reach_up axis = REACH_UP_Z; axis <= REACH_UP_MINUS_X; axis++)
        if (upright(trunk, axis).y > upright(trunk, result->likely_up).y)
            result->likely_up = axis;
    for (size_t i = 0; i < trc->frame_count * trc->marker_count; i++)
        trc->points[i] = upright(trc->points[i], up);
    return REACH_OK;
}

void reach_reconstruction_free(reach_context *context, reach_reconstruction *result) {
    reach_trc_free(context, &result->trc);
    reach_free(context, result->views);
    result->views = NULL;
}
