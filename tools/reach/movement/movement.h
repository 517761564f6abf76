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

reach_status option_side(const invocation *call, reach_side *side, reach_error *error);
/* Follows --side, and --markers if `takes_markers`. Free the TRC even after a failure. */
reach_status load_arm(const invocation *call, const char *path, bool takes_markers, reach_trc *trc,
                      reach_arm *arm, reach_error *error);
/* The same, with --markers, but without --side it takes the arm that moves. */
reach_status load_moving_arm(const invocation *call, const char *path, reach_selection selection,
                             reach_trc *trc, reach_arm *arm, reach_error *error);
/* The names of a landmark's markers, with "+" between them, as --markers takes them. */
json_t *landmark_json(const reach_arm *arm, size_t which);

#endif
