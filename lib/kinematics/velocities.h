/* An arm's velocities at a fixed rate, by which two recordings are matched in time. */
#ifndef REACH_KINEMATICS_VELOCITIES_H
#define REACH_KINEMATICS_VELOCITIES_H

#include "base/memory.h"
#include "reach/kinematics.h"

enum { VELOCITY_HZ = 20 };
/* Where each begins among a sample's channels. The extension is the rate at which the wrist leaves
 * the shoulder. It tells a reach from its return, which other axes could make look alike. */
enum { ELBOW_XYZ = 0, WRIST_XYZ = 3, EXTENSION = 6, VELOCITY_CHANNELS };

typedef struct velocity {
    double channels[VELOCITY_CHANNELS]; /* all zero if unseen */
    double activity;                    /* 0 for what may be noise, and up to 1 in movement */
    bool seen;
} velocity;

typedef struct velocities {
    double first_s;
    size_t count, moving_count; /* the latter have some activity */
    velocity *samples;
} velocities;

static inline double squared_speed(const double channels[VELOCITY_CHANNELS]) {
    double sum = 0;
    for (size_t c = 0; c < VELOCITY_CHANNELS; c++)
        sum += channels[c] * channels[c];
    return sum;
}

/* Each is smoothed over `radius_s` to either side. Free `samples` even after a failure. */
reach_status reach_arm_velocities(const reach_context *context, const reach_arm *arm,
                                  double radius_s, velocities *v, reach_error *error);

#endif
