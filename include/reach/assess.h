/* From a recording of a reach-to-grasp movement to its measures and its score. */
#ifndef REACH_ASSESS_H
#define REACH_ASSESS_H

#include "model.h"

REACH_BEGIN

#define REACH_MAX_SCORES 16

typedef struct reach_assessment {
    int score;          /* the most probable */
    size_t score_count; /* 4, on the Reaching Performance Scale */
    float logits[REACH_MAX_SCORES], probabilities[REACH_MAX_SCORES];
} reach_assessment;

/* Zero is the default of every field. */
typedef struct reach_assess_options {
    const reach_model *model; /* without one, there are measures and no score */
    bool keep_inputs;         /* give the network's inputs too, or with no model a few frames */
    bool always_flow;         /* with their flow, even if the model takes none */
    reach_selection selection;
} reach_assess_options;

typedef struct reach_result {
    reach_motion motion;
    /* A static sentence on why there is no score, and what to do. NULL if there is a score. */
    const char *withheld;
    /* Of the repetition with the median score, the lower of two. Show the model's `trained_on` and
     * the caution of its provenance beside it. If withheld, its score is -1 and the rest is zero.
     */
    reach_assessment assessment;
    /* The same for each of the motion's repetitions; NULL if the score is withheld. */
    reach_assessment *assessments;
    /* Under `keep_inputs`: the tensors of the first repetition that is measured, or else of the
     * whole span; the settings that they were made with; and the source's frames that they were cut
     * to. */
    reach_tensors *inputs;
    reach_clip_settings clip;
    size_t first_frame, frame_count;
} reach_result;

/* Reads a source that has delivered nothing yet, and measures its motion. Unless
 * `reach_score_withheld` objects, the model then scores each repetition, cut to its reach with a
 * short margin; the source may be rewound for that. `options` may be NULL. Free the result with
 * `reach_result_free`. Threads may call this at once, each with a source of its own. */
REACH_API reach_status reach_assess_source(reach_context *context, reach_source *source,
                                           const reach_assess_options *options,
                                           reach_result *result, reach_error *error);
REACH_API void reach_result_free(reach_context *context, reach_result *result);

/* The inputs that `reach_assess_source` gives a model with these settings, for training one: a
 * sample for each repetition that is measured, or one of the whole span if none is. The caller
 * frees them and the motion. */
REACH_API reach_status reach_source_cut(reach_context *context, reach_source *source,
                                        const reach_clip_settings *settings,
                                        reach_selection selection, reach_tensors **inputs,
                                        reach_motion *motion, reach_error *error);

/* Fails if the model cannot score a reach, as assessing with it would. */
REACH_API reach_status reach_assess_check(const reach_model *model, reach_error *error);

/* A sentence on a global score of the Reaching Performance Scale, 0 to 3; otherwise NULL. */
REACH_API const char *reach_score_meaning(int score);

/* The parts of `reach_assess_source`, for callers that push frames to a clip and a meter. */

/* A network scores anything, an empty room too. This gives a static sentence on why a recording
 * with this motion must get no score, or NULL if it may have one. */
REACH_API const char *reach_score_withheld(const reach_motion *motion);
/* Runs the network, whatever the clip shows. `inputs` comes from a clip with the model's settings.
 * Threads may call this at once. */
REACH_API reach_status reach_assess(reach_context *context, const reach_model *model,
                                    const reach_tensors *inputs, reach_assessment *assessment,
                                    reach_error *error);

/* The caution for a score of which only `trained_on` is known. That text cannot make weights
 * clinical, so this is never NULL; with a model at hand, call `reach_provenance_caution`. */
REACH_API const char *reach_score_caution(const char *trained_on);

REACH_END
#endif
