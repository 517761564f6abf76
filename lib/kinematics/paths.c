#include "kinematics/paths.h"

#include <string.h>

reach_status reach_paths_create(const reach_context *context, size_t landmarks, size_t count,
                                double rate_hz, arm_paths *paths, reach_error *error) {
    *paths =
        (arm_paths){.landmarks = landmarks,
                    .count = count,
                    .rate_hz = rate_hz,
                    .joints[0] = reach_allocate(context, count, landmarks * sizeof(reach_point)),
                    .scratch = reach_allocate(context, count, sizeof(double[3]))};
    if (!paths->joints[0] || !paths->scratch)
        return OUT_OF_MEMORY(error);
    for (size_t joint = 1; joint < landmarks; joint++)
        paths->joints[joint] = paths->joints[0] + joint * count;
    return REACH_OK;
}

void reach_paths_free(const reach_context *context, arm_paths *paths) {
    reach_free(context, paths->joints[0]);
    reach_free(context, paths->scratch);
}

range reach_stretch_at(const arm_paths *paths, size_t joint, size_t frame) {
    const reach_point *p = paths->joints[joint];
    size_t first = frame, end = frame + 1;
    while (first && is_seen(p[first - 1]) == is_seen(p[frame]))
        first--;
    while (end < paths->count && is_seen(p[end]) == is_seen(p[frame]))
        end++;
    return (range){first, end - first};
}

/* Marks in the scratch the frames that it fills. */
static void bridge(const arm_paths *paths, size_t joint, double longest_s) {
    reach_point *p = paths->joints[joint];
    for (size_t first = 0, end; first < paths->count; first = end) {
        for (end = first; end < paths->count && !is_seen(p[end]);)
            end++;
        const double missing = (double)(end - first);
        if (first && end < paths->count && missing <= 1.002 * longest_s * paths->rate_hz)
            for (size_t i = first; i < end; i++) {
                p[i] = between(p[first - 1], p[end], (double)(i - first + 1) / (missing + 1));
                paths->scratch[i] = 1;
            }
        end++;
    }
}

bool reach_fill_gaps(const arm_paths *paths, size_t joint) {
    reach_point *p = paths->joints[joint];
    bridge(paths, joint, INFINITY);
    for (size_t i = 1; i < paths->count; i++)
        p[i] = is_seen(p[i]) ? p[i] : p[i - 1];
    for (size_t i = paths->count - 1; i--;)
        p[i] = is_seen(p[i]) ? p[i] : p[i + 1];
    return is_seen(p[0]);
}

void reach_path_filter(const arm_paths *paths, reach_point *p, size_t count, double cutoff_hz) {
    double *x = paths->scratch, *y = x + count, *z = y + count;
    for (size_t i = 0; i < count; i++)
        x[i] = p[i].x, y[i] = p[i].y, z[i] = p[i].z;
    for (size_t axis = 0; axis < 3; axis++)
        reach_butterworth(x + axis * count, count, paths->rate_hz, cutoff_hz);
    for (size_t i = 0; i < count; i++)
        p[i] = (reach_point){x[i], y[i], z[i]};
}

size_t reach_paths_smooth(const arm_paths *paths, double cutoff_hz) {
    memset(paths->scratch, 0, paths->count * sizeof *paths->scratch);
    for (size_t joint = 0; joint < REACH_JOINTS; joint++)
        bridge(paths, joint, REACH_MAX_GAP_S);
    size_t bridged = 0;
    for (size_t i = 0; i < paths->count; i++)
        bridged += paths->scratch[i] > 0;
    for (size_t joint = REACH_JOINTS; joint < paths->landmarks; joint++)
        bridge(paths, joint, REACH_MAX_GAP_S);
    for (size_t joint = 0; joint < paths->landmarks; joint++)
        for (range r = {0, 0}; r.first + r.count < paths->count;) {
            r = reach_stretch_at(paths, joint, r.first + r.count);
            if (is_seen(paths->joints[joint][r.first]))
                reach_path_filter(paths, paths->joints[joint] + r.first, r.count, cutoff_hz);
        }
    return bridged;
}

reach_point reach_velocity_at(const arm_paths *paths, size_t joint, size_t frame) {
    const reach_point *p = paths->joints[joint];
    const size_t from = frame - (frame > 0 && is_seen(p[frame - 1])),
                 to = frame + (frame + 1 < paths->count && is_seen(p[frame + 1]));
    return is_seen(p[frame]) && from < to
               ? times(paths->rate_hz / (double)(to - from), minus(p[to], p[from]))
               : UNSEEN;
}

double reach_speed_at(const arm_paths *paths, size_t joint, size_t frame) {
    return norm(reach_velocity_at(paths, joint, frame));
}

double reach_elbow_angle_at(const arm_paths *paths, size_t frame) {
    const reach_point elbow = paths->joints[REACH_ELBOW][frame];
    return degrees_between(minus(paths->joints[REACH_SHOULDER][frame], elbow),
                           minus(paths->joints[REACH_WRIST][frame], elbow));
}
