/* An arm's joints over time, and what is derived from them frame by frame. */
#ifndef REACH_KINEMATICS_PATHS_H
#define REACH_KINEMATICS_PATHS_H

#include "base/memory.h"
#include "base/point.h"

typedef struct arm_paths {
    size_t landmarks, count; /* the first so many of an arm's, and frames */
    double rate_hz;
    reach_point *joints[REACH_LANDMARKS];
    double *scratch; /* three values a frame */
} arm_paths;

/* The caller fills in the joints. Free the paths even after a failure. */
reach_status reach_paths_create(const reach_context *context, size_t landmarks, size_t count,
                                double rate_hz, arm_paths *paths, reach_error *error);
void reach_paths_free(const reach_context *context, arm_paths *paths);

/* Bridges the short gaps, and filters each stretch between long ones. Returns the number of frames
 * in which a joint was bridged. */
size_t reach_paths_smooth(const arm_paths *paths, double cutoff_hz);

/* Bridges all of a joint's gaps, and holds it still in those at the ends. False if it is never
 * seen.
 */
bool reach_fill_gaps(const arm_paths *paths, size_t joint);
/* Filters some of a joint's points, which have no gap. */
void reach_path_filter(const arm_paths *paths, reach_point *p, size_t count, double cutoff_hz);

/* By central differences, or by one-sided ones at the end of a stretch. */
reach_point reach_velocity_at(const arm_paths *paths, size_t joint, size_t frame);
double reach_speed_at(const arm_paths *paths, size_t joint, size_t frame);
/* 180 for a straight arm. */
double reach_elbow_angle_at(const arm_paths *paths, size_t frame);

/* The frames around `frame` in which the joint is seen, or is not, like there. */
range reach_stretch_at(const arm_paths *paths, size_t joint, size_t frame);

#endif
