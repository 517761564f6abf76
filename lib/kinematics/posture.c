#include "kinematics/posture.h"

/* An upper arm that points this nearly sideways has no flexion to speak of. */
static const double max_abduction_deg = 75;

posture reach_posture_at(const reach_arm *arm, const arm_paths *paths, size_t frame) {
    const reach_point shoulder = paths->joints[REACH_SHOULDER][frame],
                      other = paths->joints[REACH_OTHER_SHOULDER][frame],
                      trunk = paths->joints[REACH_TRUNK][frame];
    const reach_point middle = between(shoulder, other, 0.5);
    /* What the file has decides, so that a gap never swaps one landmark for another. */
    const bool has_trunk = arm->landmarks[REACH_TRUNK].count,
               has_other = arm->landmarks[REACH_OTHER_SHOULDER].count;
    posture p = {
        .chest = has_trunk ? trunk : middle,
        .spine = unit(minus(has_other ? middle : trunk, paths->joints[REACH_PELVIS][frame])),
    };
    const reach_point across = minus(shoulder, other),
                      outward = unit(minus(across, times(dot(across, p.spine), p.spine)));
    const reach_point forward =
        times(arm->side == REACH_SIDE_LEFT ? -1 : 1, cross(p.spine, outward));
    const reach_point upper = unit(minus(paths->joints[REACH_ELBOW][frame], shoulder));
    p.abduction_deg = 90 - degrees_between(upper, outward);
    p.flexion_deg = fabs(p.abduction_deg) < max_abduction_deg
                        ? atan2(dot(upper, forward), -dot(upper, p.spine)) * (180 / M_PI)
                        : NAN;
    return p;
}
