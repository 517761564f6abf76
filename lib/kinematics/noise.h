/* How much of a marker's speed is the noise of whatever recorded it. */
#ifndef REACH_KINEMATICS_NOISE_H
#define REACH_KINEMATICS_NOISE_H

#include "kinematics/paths.h"

/* The SD along one axis of the white noise in a path that has not been filtered. `work` has room
 * for a value a point. */
double reach_position_noise(const reach_point *path, size_t count, double *work);

/* How far noise that is as smooth as a movement, such as a pose estimator's, may carry a marker at
 * rest. 0 if the path is too short to tell. `work` has room for a value a point. */
double reach_wander(const reach_point *path, size_t count, double rate_hz, double *work);

/* The mean speed that white noise gives a marker at rest, after the filter. */
double reach_speed_noise(double position_noise, double rate_hz, double cutoff_hz);

typedef struct filtered_hand {
    const arm_paths *paths;
    double cutoff_hz;
} filtered_hand;

/* Replaces the fine path's speed, in which noise would fill the pauses and ripple the peaks. What
 * that path has beyond the coarse one is kept as far as it stands above the noise (a Wiener
 * filter), and the speed that the remaining noise adds is taken off. */
void reach_denoise_speed(filtered_hand fine, filtered_hand coarse, double position_noise,
                         double *speed);

#endif
