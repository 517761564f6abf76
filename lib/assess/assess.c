/* The one way from a source to measures and a score, and the rule for withholding that score. */
#include "reach/assess.h"

#include "assess/cuts.h"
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
    case REACH_MOTION_UNMEASURED: return motion->repetitions.withheld;
    case REACH_MOTION_STILL:
        return "There is no score, since nothing moves. Check that the video shows the arm as it "
               "reaches.";
    default:
        return "There is no score, since no moving limb can be told from the camera's own motion. "
               "Record again with the camera standing still.";
    }
}

static reach_status run_network(reach_context *context, const reach_model *model,
                                const reach_tensors *inputs, reach_assessment *assessment,
                                reach_error *error) {
    reach_assessment result = {.score_count = reach_model_describe(model)->classes};
    TRY(reach_classify(context, model, inputs, result.logits, result.probabilities, error));
    for (size_t i = 0; i < result.score_count; i++)
        if (result.probabilities[i] > result.probabilities[result.score])
            result.score = (int)i;
    *assessment = result;
    return REACH_OK;
}

static void log_caution(const reach_context *context, const reach_model *model) {
    const char *caution = reach_provenance_caution(reach_model_describe(model)->provenance);
    if (caution)
        reach_log(context, REACH_LOG_WARNING, "%s", caution);
}

reach_status reach_assess(reach_context *context, const reach_model *model,
                          const reach_tensors *inputs, reach_assessment *assessment,
                          reach_error *error) {
    TRY(reach_assess_check(model, error));
    TRY(run_network(context, model, inputs, assessment, error));
    log_caution(context, model);
    return REACH_OK;
}

typedef struct assessing {
    reach_context *context;
    const char *name;
    reach_assess_options options;
    reach_result *result;
} assessing;

static reach_status score_cut(const assessing *a, const cut *c, reach_error *error) {
    reach_result *result = a->result;
    const size_t count = result->motion.repetitions.count;
    if (!result->assessments) {
        if (!(result->assessments = reach_allocate(a->context, count, sizeof(reach_assessment))))
            return OUT_OF_MEMORY(error);
        for (size_t i = 0; i < count; i++)
            result->assessments[i] = (reach_assessment){.score = -1};
    }
    return blame(run_network(a->context, a->options.model, c->inputs,
                             &result->assessments[c->repetition], error),
                 a->name, error);
}

static reach_status receive_cut(void *user, cut *c, reach_error *error) {
    const assessing *a = user;
    reach_result *result = a->result;
    if (a->options.model && !reach_score_withheld(&result->motion))
        TRY(score_cut(a, c, error));
    if (a->options.keep_inputs && !result->inputs) {
        result->inputs = c->inputs;
        c->inputs = NULL;
        result->first_frame = c->frames.first;
        result->frame_count = c->frames.count;
    }
    return REACH_OK;
}

/* The first repetition with the median score, the lower of two. */
static reach_assessment median_assessment(const reach_result *result) {
    const reach_repetitions *all = &result->motion.repetitions;
    size_t below = 0;
    for (int score = 0;; score++) {
        const reach_assessment *first = NULL;
        for (size_t i = all->count; i--;)
            if (result->assessments[i].score == score) {
                first = &result->assessments[i];
                below++;
            }
        if (first && 2 * below >= all->measured)
            return *first;
    }
}

static reach_status assess(assessing *a, reach_source *source, reach_error *error) {
    const reach_model *model = a->options.model;
    reach_result *result = a->result;
    if (model)
        TRY(reach_assess_check(model, error));
    result->clip = model ? reach_model_describe(model)->clip : pictures_only;
    if (a->options.always_flow && !result->clip.flow_channels && !result->clip.runs)
        result->clip.flow_channels = pictures_only.flow_channels;
    const cutting how = {
        .settings = model || a->options.keep_inputs ? &result->clip : NULL,
        .selection = a->options.selection,
        .first_only = !model,
        .even_if_still = a->options.keep_inputs,
        .receive = receive_cut,
        .user = a,
    };
    TRY(reach_cut_source(a->context, source, &how, &result->motion, error));
    result->withheld =
        model ? reach_score_withheld(&result->motion) : "There is no score without a model.";
    if (result->assessments) {
        result->assessment = median_assessment(result);
        log_caution(a->context, model);
    }
    return REACH_OK;
}

reach_status reach_assess_source(reach_context *context, reach_source *source,
                                 const reach_assess_options *options, reach_result *result,
                                 reach_error *error) {
    *result = (reach_result){.assessment.score = -1};
    assessing a = {context, source->name, options ? *options : (reach_assess_options){0}, result};
    const reach_status status = assess(&a, source, error);
    if (status != REACH_OK)
        reach_result_free(context, result);
    return status;
}

void reach_result_free(reach_context *context, reach_result *result) {
    reach_motion_free(context, &result->motion);
    reach_free(context, result->assessments);
    reach_tensors_destroy(result->inputs);
    result->assessments = NULL;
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
