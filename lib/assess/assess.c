/* The one way from a source to measures and a score, and the rule for withholding that score. */
#include "reach/assess.h"

#include "base/context.h"

/* With no model, pictures to show still need a clip. */
static const reach_clip_settings pictures_only = {
    .frames = 8,
    .size = 256,
    .std = {1, 1, 1},
    .flow_channels = 2,
    .flow_bound = 20,
    .flow_interval_s = 1.0 / 30,
};

reach_status reach_assess_check(const reach_model *model, reach_error *error) {
    const reach_model_info *info = reach_model_describe(model);
    if (!info->assesses)
        return FAIL(error, REACH_ERROR_DATA, "%s does not score reaches", info->description);
    if (info->classes > REACH_MAX_SCORES)
        return FAIL(error, REACH_ERROR_DATA, "the model has %zu classes, and a scale at most %d",
                    info->classes, REACH_MAX_SCORES);
    return REACH_OK;
}

const char *reach_score_withheld(const reach_motion *motion) {
    switch (motion->status) {
    case REACH_MOTION_FOUND: return NULL;
    case REACH_MOTION_STILL:
        return "There is no score, since nothing moves. Check that the video shows the arm as it "
               "reaches.";
    default:
        return "There is no score, since no moving limb can be told from the camera's own motion. "
               "Record again with the camera standing still.";
    }
}

reach_status reach_assess(reach_context *context, const reach_model *model,
                          const reach_tensors *inputs, reach_assessment *assessment,
                          reach_error *error) {
    TRY(reach_assess_check(model, error));
    const reach_model_info *info = reach_model_describe(model);
    reach_assessment result = {.score_count = info->classes};
    TRY(reach_classify(context, model, inputs, result.logits, result.probabilities, error));
    for (size_t i = 0; i < result.score_count; i++)
        if (result.probabilities[i] > result.probabilities[result.score])
            result.score = (int)i;
    const char *caution = reach_provenance_caution(info->provenance);
    if (caution)
        reach_log(context, REACH_LOG_WARNING, "%s", caution);
    *assessment = result;
    return REACH_OK;
}

static reach_status assess(reach_context *context, reach_source *source,
                           const reach_assess_options *options, reach_result *result,
                           reach_error *error) {
    const reach_model *model = options->model;
    if (model)
        TRY(reach_assess_check(model, error));
    result->clip = model ? reach_model_describe(model)->clip : pictures_only;
    if (options->always_flow && !result->clip.flow_channels && !result->clip.runs)
        result->clip.flow_channels = pictures_only.flow_channels;
    TRY(reach_source_read(context, source, model || options->keep_inputs ? &result->clip : NULL,
                          &result->inputs, &result->motion, error));
    result->withheld =
        model ? reach_score_withheld(&result->motion) : "There is no score without a model.";
    if (result->withheld)
        return REACH_OK;
    return blame(reach_assess(context, model, result->inputs, &result->assessment, error),
                 source->name, error);
}

reach_status reach_assess_source(reach_context *context, reach_source *source,
                                 const reach_assess_options *options, reach_result *result,
                                 reach_error *error) {
    const reach_assess_options given = options ? *options : (reach_assess_options){0};
    *result = (reach_result){.assessment.score = -1};
    const reach_status status = assess(context, source, &given, result, error);
    if (status != REACH_OK)
        reach_motion_free(context, &result->motion);
    if (status != REACH_OK || !given.keep_inputs) {
        reach_tensors_destroy(result->inputs);
        result->inputs = NULL;
    }
    return status;
}

void reach_result_free(reach_context *context, reach_result *result) {
    reach_motion_free(context, &result->motion);
    reach_tensors_destroy(result->inputs);
    result->inputs = NULL;
}

const char *reach_score_meaning(int score) {
    static const char *const meanings[] = {
        "The hand gets less than halfway through the reach, even with the task made easier.",
        "The reach gets at least halfway, or succeeds once made easier; there may be no grasp.",
        "The reach is completed, but it shakes, misjudges the distance, curves or comes in pieces.",
        "The reach is completed with ease, along a smooth and direct path.",
    };
    return (size_t)score < COUNT_OF(meanings) ? meanings[score] : NULL;
}

const char *reach_score_caution(const char *trained_on) {
    return reach_provenance_caution(reach_provenance_of(NULL, trained_on));
}
