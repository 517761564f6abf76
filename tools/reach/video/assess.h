/* The parts of `reach assess`. */
#ifndef REACH_CLI_ASSESS_H
#define REACH_CLI_ASSESS_H

#include "../measures/trials.h"

#define NO_MODEL \
    "There is no score without a model: 'reach convert' makes one from a trained checkpoint."
#define MOTION_CAVEAT "in the image plane and without scale; not a clinical score"

typedef struct assessed {
    reach_source *source;
    reach_result result;
} assessed;

/* assess.c */

/* The score or why there is none, with what the model learned from. `model` may be NULL. */
json_t *score_json(const reach_result *result, const reach_model *model);
/* That, and the `motion`, whose repetitions have their own scores. */
json_t *result_json(const reach_result *result, const reach_model *model);

/* motion.c */

json_t *motion_json(const reach_motion *m);

/* page.c. The trial's own is an `assessed`. */

void write_score(FILE *out, const trial_result *t);
reach_status write_strip(FILE *out, const trial_result *t, reach_error *error);

#endif
