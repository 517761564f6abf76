#include "tracking/keypoints/proportions.h"

#include "base/fit.h"
#include "tracking/result.h"

/* Rough lengths for an adult. Only their ratios count. The arms' bones come first, left and right.
 */
static const struct {
    const char *from, *to;
    double length_m;
} bones[] = {
    {"LShoulder", "LElbow", 0.29},    {"RShoulder", "RElbow", 0.29},
    {"LElbow", "LWrist", 0.25},       {"RElbow", "RWrist", 0.25},
    {"LShoulder", "RShoulder", 0.35}, {"LShoulder", "LHip", 0.5},
    {"RShoulder", "RHip", 0.5},       {"LHip", "RHip", 0.2},
    {"LHip", "LKnee", 0.42},          {"RHip", "RKnee", 0.42},
    {"LEye", "REye", 0.065},          {"LEar", "REar", 0.15},
    {"Nose", "LEar", 0.13},           {"Nose", "REar", 0.13},
};
enum { BONES = COUNT_OF(bones), ARM_BONES = 4 };

/* The mean of |log(length / usual length)| over the first bones, at the scale that suits them best.
 * NaN if under three are seen. */
static double disproportion(const skeleton *s, const reach_trc *trc, size_t bone_count,
                            double *scratch) {
    double logs[BONES], total = 0;
    size_t seen = 0;
    for (size_t i = 0; i < bone_count; i++) {
        const size_t count = reach_list_distances(trc, reach_find_keypoint(s, bones[i].from),
                                                  reach_find_keypoint(s, bones[i].to), scratch);
        if (count && 10 * count >= trc->frame_count)
            logs[seen++] = log(reach_median(scratch, count) / bones[i].length_m + 1e-9);
    }
    if (seen < 3)
        return NAN;
    const double scale = reach_median(logs, seen);
    for (size_t i = 0; i < seen; i++)
        total += fabs(logs[i] - scale);
    return total / (double)seen;
}

reach_status reach_check_proportions(const reach_context *context, const skeleton *s,
                                     const reach_trc *trc, reach_error *error) {
    static const double max_arm_disproportion = 0.3;
    double *scratch = reach_allocate(context, trc->frame_count, sizeof *scratch);
    if (!scratch)
        return OUT_OF_MEMORY(error);
    const double own = disproportion(s, trc, BONES, scratch),
                 arms = disproportion(s, trc, ARM_BONES, scratch);
    const char *better = NULL;
    skeleton other;
    for (size_t i = 0; reach_skeleton_at(i, &other); i++)
        if (other.count == s->count && disproportion(&other, trc, BONES, scratch) < own / 2)
            better = other.name;
    reach_free(context, scratch);
    if (better)
        return FAIL(error, REACH_ERROR_DATA,
                    "the keypoints do not have a body's proportions as the skeleton %s, but do as "
                    "%s",
                    s->name, better);
    if (arms > max_arm_disproportion)
        return FAIL(error, REACH_ERROR_DATA,
                    "the upper arms and forearms differ too much in length; the likely cause is "
                    "that the skeleton is not %s",
                    s->name);
    return REACH_OK;
}
