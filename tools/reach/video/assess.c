#include "assess.h"

#include "../outputs/outputs.h"

typedef struct job {
    reach_source *source;
    reach_model *model;
    reach_result result;
    json_t *report;
} job;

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
    if (text_at(motion, "reason")) {
        printf("\nMotion: %s\n", text_at(motion, "reason"));
        return;
    }
    puts("\nMotion, " MOTION_CAVEAT ":");
    write_measures(stdout, motion, "  ", ": ", "\n");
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

static reach_status assess(const invocation *call, job *j, reach_error *error) {
    const char *page_path = option(call, "report");
    TRY(open_source(call, call->operands[0], &j->source, error));
    if (option(call, "model"))
        TRY(load_scoring_model(call->context, option(call, "model"), &j->model, error));
    const reach_assess_options options = {
        .model = j->model, .keep_inputs = page_path, .always_flow = page_path};
    TRY(reach_assess_source(call->context, j->source, &options, &j->result, error));
    j->report = score_json(&j->result, j->model);
    if (json_object_set_new(j->report, "motion", motion_json(&j->result.motion)))
        return OUT_OF_MEMORY(error);
    if (page_path)
        TRY(save_page(&(page){j->report, j->source, &j->result.clip, j->result.inputs}, page_path,
                      error));
    return print_report(call, json_incref(j->report), print_text, error);
}

static reach_status run(invocation *call, reach_error *error) {
    TRY(open_context(call, error));
    job j = {0};
    const reach_status status = assess(call, &j, error);
    json_decref(j.report);
    reach_result_free(call->context, &j.result);
    reach_model_destroy(j.model);
    reach_source_close(j.source);
    return status;
}

const command assess_command = {
    "assess",
    "Measure the motion in a reach-to-grasp video, and score it with a model",
    "VIDEO [--model FILE]",
    "visit1.mp4 --model model.safetensors --report visit1.html",
    .least_operands = 1,
    .most_operands = 1,
    .options =
        {
            {"model", "FILE", "a model file, from 'reach convert' (default: no score)", 'm'},
            {"report", "PAGE", "write an HTML page with the speed plot and some frames",
             .writes = &assessment_page_output},
            OPTION_RATE,
            OPTION_JSON,
            OPTIONS_COMPUTE,
        },
    .run = run,
};
