/* A source's motion, and a network's inputs for each repetition in it. Assessing and training both
 * go through here, so that a model is shown a reach exactly as it learned them. */
#ifndef REACH_ASSESS_CUTS_H
#define REACH_ASSESS_CUTS_H

#include "base/common.h"
#include "reach/clip.h"

#define NO_REPETITION SIZE_MAX

typedef struct cut {
    size_t repetition; /* NO_REPETITION if none is measured; the cut is then the selected span */
    range frames;
    reach_tensors *inputs; /* the receiver may take them, and leave NULL */
} cut;

typedef struct cutting {
    const reach_clip_settings *settings; /* NULL for the motion alone */
    reach_selection selection;
    bool first_only;    /* stop after one cut */
    bool even_if_still; /* make a cut where no repetition is measured */
    reach_status (*receive)(void *user, cut *c, reach_error *error);
    void *user;
} cutting;

/* The motion is complete before the first cut is received. Free it even after a failure. */
reach_status reach_cut_source(reach_context *context, reach_source *source, const cutting *how,
                              reach_motion *motion, reach_error *error);

#endif
