/* The parts of `reach assess`. */
#ifndef REACH_CLI_ASSESS_H
#define REACH_CLI_ASSESS_H

#include <stdio.h>

#include "../cli.h"

#define NO_MODEL \
    "There is no score without a model: 'reach convert' makes one from a trained checkpoint."
#define MOTION_CAVEAT "in the image plane and without scale; not a clinical score"

/* assess.c */

/* The score or why there is none, with what the model learned from. `model` may be NULL. */
json_t *score_json(const reach_result *result, const reach_model *model);

/* motion.c */

json_t *motion_json(const reach_motion *m);
/* A line for each measure of a motion that was found: its name and its value, in these texts. */
void write_measures(FILE *stream, const json_t *motion, const char *before, const char *between,
                    const char *after);

/* page.c */

typedef struct page {
    const json_t *report;
    const reach_source *source;
    const reach_clip_settings *clip;
    const reach_tensors *inputs;
} page;

/* Writes one HTML file that needs no other. */
reach_status save_page(const page *p, const char *path, reach_error *error);

#endif
