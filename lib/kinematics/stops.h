/* A hand's path as a row of stops: the places where it rests, pauses or turns. Repetitions and
 * phases are found from these alone, so it does not matter what recorded the path. */
#ifndef REACH_KINEMATICS_STOPS_H
#define REACH_KINEMATICS_STOPS_H

#include "base/memory.h"
#include "base/point.h"

/* The cutoff for a path: it leaves the steps of a reach, and little of a tremor. */
#define PATH_CUTOFF_HZ 3.0

/* In any unit of length. */
typedef struct hand_path {
    const reach_point *points; /* filtered at about PATH_CUTOFF_HZ, with no gaps */
    size_t count;
    double rate_hz;
    double noise;        /* its typical speed at rest */
    double least_extent; /* a hand that stays this near its place is at rest */
    bool drifts;         /* it is a sum of velocities, so a return may seem to fall well short */
    double sure_extent;  /* a reach this long is no fidget, however long the others; 0 if unknown */
} hand_path;

typedef struct stop {
    size_t arrives, leaves; /* samples */
    reach_point place;      /* where it arrives */
    double speed;           /* the lowest while it is there */
} stop;

/* The first is where the recording starts, and the last where it ends. */
typedef LIST(stop) stop_list;

/* The caller frees the items, even after a failure. */
reach_status reach_find_stops(reach_context *context, const hand_path *path, stop_list *stops,
                              reach_error *error);

static inline double dwell_s(const hand_path *path, const stop *s) {
    return (double)(s->leaves - s->arrives) / path->rate_hz;
}

#endif
