#include "assess.h"

typedef struct request {
    reach_model *model;
    reach_assess_options options;
} request;

static void print_score(const json_t *report) {
    const json_t *probabilities = json_object_get(report, "probabilities");
    const char *meaning = text_at(report, "meaning");
    printf("Score: %.0f of %zu%s\n", number_at(report, "score"), json_array_size(probabilities) - 1,
           meaning ? " on the Reaching Performance Scale" : "");
    if (meaning)
        printf("Meaning: %s\n", meaning);
    printf("Probabilities:");
    for (size_t i = 0; i < json_array_size(probabilities); i++)
        printf("%s %zu: %.3f", i ? "," : "", i, json_real_value(json_array_get(probabilities, i)));
    putchar('\n');
    print_provenance(report);
}

static void print_text(const json_t *report) {
    const json_t *motion = json_object_get(report, "motion");
    if (!text_at(report, "withheld"))
        print_score(report);
    else
        puts(text_at(report, "provenance") ? text_at(report, "withheld") : NO_MODEL);
    if (!json_array_size(json_object_get(motion, "repetitions"))) {
        printf("\nMotion: %s\n", text_at(motion, "reason"));
        return;
    }
    puts("\nMotion, " MOTION_CAVEAT ".");
    print_measures(motion, REACH_FROM_FLOW);
}

json_t *score_json(const reach_result *result, const reach_model *model) {
    const reach_assessment *a = result->withheld ? NULL : &result->assessment;
    const bool on_scale = a && a->score_count == REACH_BEST_SCORE + 1;
    json_t *made = json_pack(
        "{s:o?, s:s?, s:s?, s:o?, s:o?}", "score", a ? json_integer(a->score) : NULL, "withheld",
        result->withheld, "meaning", on_scale ? reach_score_meaning(a->score) : NULL,
        "probabilities", a ? json_floats(a->probabilities, a->score_count) : NULL, "logits",
        a ? json_floats(a->logits, a->score_count) : NULL);
    json_object_update_new(made, provenance_json(model ? reach_model_describe(model) : NULL));
    return made;
}

json_t *result_json(const reach_result *result, const reach_model *model) {
    json_t *made = score_json(result, model), *motion = motion_json(&result->motion), *repetition;
    int failed = 0;
    size_t i;
    json_array_foreach(json_object_get(motion, "repetitions"), i, repetition) {
        const reach_assessment *a = result->assessments && result->assessments[i].score >= 0
                                        ? &result->assessments[i]
                                        : NULL;
        failed |= json_object_update_new(
            repetition,
            json_pack("{s:o?, s:o?}", "score", a ? json_integer(a->score) : NULL, "probabilities",
                      a ? json_floats(a->probabilities, a->score_count) : NULL));
    }
    if (failed | json_object_set_new(made, "motion", motion)) {
        json_decref(made);
        return NULL;
    }
    return made;
}

static reach_status measure(const invocation *call, void *user, const char *path, trial_result *t,
                            reach_error *error) {
    request *r = user;
    assessed *a = t->own;
    TRY(open_source(call, path, &a->source, error));
    TRY(reach_assess_source(call->context, a->source, &r->options, &a->result, error));
    t->over_time = series_of_motion(&a->result.motion);
    json_object_set_new(t->report, "task", json_string(task_name(r->options.selection.task)));
    return json_object_update_new(t->report, result_json(&a->result, r->model))
               ? OUT_OF_MEMORY(error)
               : REACH_OK;
}

static void release(const invocation *call, trial_result *t) {
    assessed *a = t->own;
    reach_result_free(call->context, &a->result);
    reach_source_close(a->source);
}

static reach_status assess(invocation *call, request *r, reach_error *error) {
    static const char *const columns[] = {"measured_repetitions", "score",    "trained_on",
                                          "provenance",           "withheld", NULL};
    static const trial_kind kind = {
        .source = REACH_FROM_FLOW,
        .own_bytes = sizeof(assessed),
        .measure = measure,
        .release = release,
        .print_text = print_text,
        .columns = columns,
        .telling = {"measured_repetitions", "peak_speed_heights_s"},
        .title = MARK_ASSESSMENT_PAGE,
        .caveat = MOTION_CAVEAT,
        .write_top = write_score,
        .write_frames = write_strip,
    };
    TRY(option_selection(call, &r->options.selection, error));
    TRY(option_positive(call, "rate", &(double){0}, error));
    TRY(open_context(call, error));
    if (option(call, "model"))
        TRY(load_scoring_model(call->context, option(call, "model"), &r->model, error));
    r->options.model = r->model;
    r->options.keep_inputs = r->options.always_flow = option(call, "report");
    return run_trials(call, &kind, r->options.selection.task, r, error);
}

static reach_status run(invocation *call, reach_error *error) {
    request r = {0};
    const reach_status status = assess(call, &r, error);
    reach_model_destroy(r.model);
    return status;
}

const command assess_command = {
    .name = "assess",
    .summary = "Measure each reach in a video, and score it with a model",
    .usage = "VIDEO... [--model FILE]",
    .example = "visit1.mp4 --model model.safetensors --report visit1.html",
    .least_operands = 1,
    .most_operands = INT_MAX,
    .options =
        {
            {"model", "FILE", "a model file, from 'reach convert' (default: no score)", 'm'},
            OPTIONS_SELECTION,
            {"output", "FILE", "write CSV with a row a video; many videos otherwise print it", 'o',
             .writes = &deferred_output},
            OPTIONS_TIDY,
            {"report", "PAGE", "write an HTML page with plots; of two videos, side by side",
             .writes = &assessment_page_output},
            OPTION_RATE,
            OPTION_JSON,
            OPTIONS_COMPUTE,
        },
    .run = run,
};
