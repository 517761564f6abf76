/* What tracking and triangulating share at their start and their end. */
#ifndef REACH_TRACKING_RESULT_H
#define REACH_TRACKING_RESULT_H

#include "base/context.h"
#include "tracking/camera.h"

reach_status reach_check_rig(const reach_calibration *calibration, reach_up up, reach_error *error);

/* Between two markers, in the frames that have both. Returns how many. */
size_t reach_list_distances(const reach_trc *trc, size_t from, size_t to, double *distances);

/* `slack` is a factor that widens the range, for a rough guess. */
reach_status reach_check_lengths(double upper_arm_m, double forearm_m, double slack,
                                 reach_error *error);

/* Counts the lost frames and measures the arms. It fails only if their lengths show the calibration
 * to be in another unit, which would mislead every later check. */
reach_status reach_measure_result(const reach_context *context, reach_reconstruction *result,
                                  reach_error *error);
/* Checks the measured arms, in the calibration's axes, and turns them upright. `trunk`
 * points from the hips to the shoulders; it is unseen if it is unknown. */
reach_status reach_finish_result(reach_point trunk, reach_up up, reach_reconstruction *result,
                                 reach_error *error);

#endif
