/* An arm's landmarks as paths, and whether those can be a person's. */
#ifndef REACH_KINEMATICS_ARM_H
#define REACH_KINEMATICS_ARM_H

#include "base/point.h"

/* Whether the struct is filled in. The other calls here need that. */
reach_status reach_check_arm(const reach_arm *arm, reach_error *error);

/* The markers of any landmark below REACH_LANDMARKS; none if the arm lacks it. */
reach_landmark reach_arm_landmark(const reach_arm *arm, size_t which);
/* As the file has it. */
reach_point reach_landmark_at(const reach_trc *trc, const reach_landmark *landmark, size_t frame);

/* Gives a landmark in each frame of the TRC, neither bridged nor filtered. It is unseen in gaps,
 * which include held values and brief jumps, and throughout if the arm lacks the landmark. */
reach_status reach_arm_path(const reach_context *context, const reach_arm *arm, size_t which,
                            reach_point *path, reach_error *error);

/* Refuses an arm that is too long or too short, and names the likely unit. */
reach_status reach_check_arm_size(const reach_arm *arm, reach_error *error);
/* Refuses a path from `reach_arm_path` that jumps to a new place, or is too fast for an arm. */
reach_status reach_check_joint_speed(const reach_arm *arm, size_t joint, const reach_point *path,
                                     reach_error *error);

#endif
