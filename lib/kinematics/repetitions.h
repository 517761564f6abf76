/* Finds a recording's repetitions and measures them, whatever recorded it. */
#ifndef REACH_KINEMATICS_REPETITIONS_H
#define REACH_KINEMATICS_REPETITIONS_H

#include "kinematics/segments.h"
#include "kinematics/speed.h"

/* The samples that one repetition's measures are taken over. */
typedef struct measured_spans {
    range core;             /* the movement, roughly, as its path shows it */
    extent timed, detailed; /* the movement, in each of the recording's two curves */
    range reach;            /* of the detailed one: under the drinking task, its first phase */
    range moving[2];        /* the same, less the drink, which parts the two */
} measured_spans;

typedef struct recording recording;
struct recording {
    hand_path path;
    /* The hand's speed, sample for sample with its path. The first gives the times and the speed
     * peaks, and the second the top speed and the smoothness. They may be the same. */
    speed_curve timed, detailed;
    reach_measure top_speed; /* the measure that has the curves' unit */
    /* The source's own part: it adds the measures that only it has, or sets `withheld`. */
    void (*complete)(const recording *r, const measured_spans *spans, reach_repetition *repetition);
    void *source;
};

/* None if the hand is at rest. Free the result with `reach_repetitions_free`. */
reach_status reach_measure_repetitions(reach_context *context, const recording *r, reach_task task,
                                       reach_repetitions *repetitions, reach_error *error);
void reach_repetitions_free(reach_context *context, reach_repetitions *repetitions);

reach_status reach_check_selection(reach_selection selection, reach_error *error);

#define SELECTION_SLACK_S 1e-6 /* times are rounded */

static inline bool is_selected(reach_selection selection, double time_s) {
    return (selection.from_s == 0 || time_s >= selection.from_s - SELECTION_SLACK_S) &&
           (selection.to_s == 0 || time_s <= selection.to_s + SELECTION_SLACK_S);
}

#endif
