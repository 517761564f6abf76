/* What the commands for movement in 3D share. */
#ifndef REACH_CLI_MOVEMENT_H
#define REACH_CLI_MOVEMENT_H

#include <limits.h>
#include <stdio.h>

#include "../cli.h"

/* clang-format off */
#define OPTION_SIDE {"side", "left|right", "which arm, if a file has both"}
/* clang-format on */

/* arms.c */

/* Gives the index of the value among `choices`, which end with NULL. Letter case does not count. */
reach_status option_choice(const invocation *call, const char *name, const char *const *choices,
                           int *index, reach_error *error);
reach_status option_side(const invocation *call, reach_side *side, reach_error *error);
/* Follows --side, and --markers if `takes_markers`. Free the TRC even after a failure. */
reach_status load_arm(const invocation *call, const char *path, bool takes_markers, reach_trc *trc,
                      reach_arm *arm, reach_error *error);
/* The names of a landmark's markers, with "+" between them, as --markers takes them. */
json_t *landmark_json(const reach_arm *arm, size_t which);
/* Null for NaN. */
json_t *json_finite(double value);

/* measures.c */

typedef struct measure {
    const char *key, *label, *unit;
    int decimals;
    bool current; /* it takes today's settings, and not the paper's */
} measure;

/* Ends with a NULL key. */
extern const measure measures[];

/* Adds every measure to the report. */
void add_measures(json_t *report, const reach_movement *paper, const reach_movement *current);

#endif
