/* Finds the repetitions in a hand's path, and the phases of each. */
#ifndef REACH_KINEMATICS_SEGMENTS_H
#define REACH_KINEMATICS_SEGMENTS_H

#include "kinematics/stops.h"
#include "reach/repetitions.h"

/* One repetition, in samples. Its ends are rough, and lie a little inside the movement. */
typedef struct segment {
    range whole;
    range reach, back; /* `back` is empty if the hand does not return */
    /* Under the drinking task: where forward_transport, drink, back_transport and return start. */
    bool has_drink;
    size_t drink_starts[4];
} segment;

typedef LIST(segment) segment_list;

/* None if the hand is at rest. The caller frees the items, even after a failure. */
reach_status reach_find_segments(reach_context *context, const hand_path *path, reach_task task,
                                 segment_list *segments, reach_error *error);

/* drink.c */

/* Fills in `drink_starts` from a repetition's stops, its first and last included, if they show the
 * five phases. */
bool reach_find_drink(const hand_path *path, const stop *stops, size_t count, segment *found);

#endif
