/* The trunk, and the upper arm's angles to it, in one frame. Each is NaN, or unseen, without the
 * landmarks that it needs. No axis of the room is taken to point up. */
#ifndef REACH_KINEMATICS_POSTURE_H
#define REACH_KINEMATICS_POSTURE_H

#include "kinematics/paths.h"

typedef struct posture {
    reach_point chest;    /* the trunk's landmark, or else the middle of the shoulders */
    reach_point spine;    /* from the pelvis up, of length 1 */
    double flexion_deg;   /* forwards from hanging along the spine; backwards is negative */
    double abduction_deg; /* out of the sagittal plane, away from the body */
} posture;

/* The paths hold all of the arm's landmarks. */
posture reach_posture_at(const reach_arm *arm, const arm_paths *paths, size_t frame);

#endif
