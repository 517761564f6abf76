#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "../cli.h"

typedef struct classification {
    reach_source *source;
    reach_model *model;
    json_t *labels;
    reach_tensors *inputs;
    float *logits, *probabilities;
} classification;

/* Uses up the probabilities. */
static json_t *take_top(const classification *c, size_t classes, size_t count) {
    json_t *top = json_array();
    for (size_t rank = 0; rank < count && rank < classes; rank++) {
        size_t best = 0;
        for (size_t i = 0; i < classes; i++)
            best = c->probabilities[i] > c->probabilities[best] ? i : best;
        const char *name = c->labels ? json_string_value(json_array_get(c->labels, best))
                                     : reach_model_class_name(c->model, best);
        json_array_append_new(top, json_pack("{s:I, s:o, s:f}", "index", (json_int_t)best, "name",
                                             name ? json_string(name) : json_sprintf("%zu", best),
                                             "probability", (double)c->probabilities[best]));
        c->probabilities[best] = -1;
    }
    return top;
}

static void print_text(const json_t *report) {
    const json_t *entry;
    size_t index;
    json_array_foreach(json_object_get(report, "top"), index, entry) {
        printf("%.3f  %s\n", number_at(entry, "probability"),
               printable(text_at(entry, "name")).message);
    }
    print_provenance(report);
}

static reach_status classify(const invocation *call, classification *c, reach_error *error) {
    size_t top = 5;
    TRY(option_whole(call, "top", 1, INT32_MAX, &top, error));
    TRY(open_source(call, call->operands[0], &c->source, error));
    TRY(load_any_model(call->context, option(call, "model"), &c->model, error));
    const reach_model_info *info = reach_model_describe(c->model);
    reach_clip_settings clip = info->clip;
    TRY(option_clips(call, &clip, error));
    if (option(call, "labels"))
        TRY(read_labels(option(call, "labels"), info->classes, &c->labels, error));
    TRY(reach_source_read(call->context, c->source, &clip, &c->inputs, NULL, error));
    c->logits = calloc(info->classes, sizeof(float));
    c->probabilities = calloc(info->classes, sizeof(float));
    if (!c->logits || !c->probabilities)
        return OUT_OF_MEMORY(error);
    TRY(name_file(
        reach_classify(call->context, c->model, c->inputs, c->logits, c->probabilities, error),
        option(call, "model"), error));
    json_t *report = json_pack("{s:o, s:o}", "top", take_top(c, info->classes, top), "logits",
                               json_floats(c->logits, info->classes));
    json_object_update_new(report, provenance_json(info));
    if (!info->assesses) /* its classes are no scores, and nobody would take them for any */
        json_object_set_new(report, "caution", json_null());
    return print_report(call, report, print_text, error);
}

static reach_status run(invocation *call, reach_error *error) {
    TRY(open_context(call, error));
    classification c = {0};
    const reach_status status = classify(call, &c, error);
    free(c.logits);
    free(c.probabilities);
    json_decref(c.labels);
    reach_tensors_destroy(c.inputs);
    reach_model_destroy(c.model);
    reach_source_close(c.source);
    return status;
}

const command classify_command = {
    "classify",
    "Print a video model's most probable classes",
    "VIDEO --model FILE",
    "clip.mp4 --model r3d_18.safetensors --labels kinetics400.txt",
    .least_operands = 1,
    .most_operands = 1,
    .options =
        {
            OPTION_MODEL,
            {"labels", "FILE", "a class's name on each line (default: the model's own names)"},
            {"top", "N", "classes to print (default: 5)"},
            OPTION_CLIPS,
            OPTION_RATE,
            OPTION_JSON,
            OPTIONS_COMPUTE,
        },
    .run = run,
};
