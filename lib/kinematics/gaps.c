#include "kinematics/gaps.h"

#include "kinematics/arm.h"

/* Of the top speed: a hand this fast into, across or out of a gap was moving in it. */
static const double under_way = 0.15;

static bool hides_movement(const arm_paths *paths, range gap, double top_m_s) {
    const reach_point *hand = paths->joints[REACH_HAND];
    const size_t end = gap.first + gap.count;
    double speed = gap.first ? reach_speed_at(paths, REACH_HAND, gap.first - 1) : 0;
    if (end < paths->count)
        speed = fmax(speed, reach_speed_at(paths, REACH_HAND, end));
    if (gap.first && end < paths->count)
        speed = fmax(speed, distance(hand[end], hand[gap.first - 1]) * paths->rate_hz /
                                (double)(gap.count + 1));
    return !(speed <= under_way * top_m_s);
}

joint_gap reach_find_gap(const arm_paths *paths, range moving, range around, double top_m_s) {
    const size_t first = min_size(moving.first, around.first),
                 end = max_size(moving.first + moving.count, around.first + around.count);
    for (size_t joint = 0; joint < REACH_JOINTS; joint++)
        for (size_t i = first - (first > 0); i < min_size(end + 1, paths->count); i++) {
            if (is_seen(paths->joints[joint][i]))
                continue;
            const range gap = reach_stretch_at(paths, joint, i);
            if ((double)gap.count > REACH_MAX_GAP_S * paths->rate_hz &&
                (overlap(gap, moving).count ||
                 (joint == REACH_HAND && hides_movement(paths, gap, top_m_s))))
                return (joint_gap){joint, gap};
            i = gap.first + gap.count - 1;
        }
    return (joint_gap){0};
}

reach_status reach_refuse_gap(const reach_arm *arm, joint_gap gap, reach_error *error) {
    const reach_trc *trc = arm->trc;
    const range frames = gap.frames;
    const reach_landmark landmark = reach_arm_landmark(arm, gap.joint);
    const bool in_file =
        is_seen(reach_landmark_at(trc, &landmark, frames.first + frames.count / 2));
    return FAIL(error, REACH_ERROR_DATA,
                "%.100s has a gap of %.2f s in the movement, from %.2f s%s; only gaps up to %.1f s "
                "are interpolated",
                trc->names[arm->markers[gap.joint]], (double)frames.count / trc->rate_hz,
                trc->first_s + (double)frames.first / trc->rate_hz,
                in_file ? ", where its value is held or jumps" : "", REACH_MAX_GAP_S);
}

/* The whole arm shifts a little at once, while the hand rests or turns. A swap leaves some joint
 * as it was, and across dropped frames the hand keeps on its way. */
static bool is_join(const arm_paths *paths, size_t frame) {
    const double max_shift_m = 0.15, slow_m_s = 0.1, abrupt = 3;
    for (size_t joint = 0; joint < REACH_JOINTS; joint++) {
        const reach_point *p = paths->joints[joint] + frame;
        const double shift_m = distance(p[-1], p[0]),
                     beside_m = fmax(distance(p[-2], p[-1]), distance(p[0], p[1]));
        if (!(shift_m < max_shift_m && shift_m > abrupt * beside_m))
            return false;
    }
    const reach_point *hand = paths->joints[REACH_HAND] + frame;
    const reach_point before = minus(hand[-1], hand[-2]), after = minus(hand[1], hand[0]);
    return dot(before, after) < 0 || fmin(norm(before), norm(after)) * paths->rate_hz < slow_m_s;
}

size_t reach_find_join(const arm_paths *paths, size_t from) {
    for (size_t i = from + 2; i + 1 < paths->count; i++)
        if (is_join(paths, i))
            return i;
    return paths->count;
}
