#include <fnmatch.h>
#include <stdio.h>

#include "../cli.h"

/* A checkpoint does not mark what PyTorch counts as buffers, so their names must tell. */
static bool is_buffer(const char *name) {
    return fnmatch("?(*.)@(running_mean|running_var|num_batches_tracked|position)", name,
                   FNM_EXTMATCH) == 0;
}

static json_t *contents_json(const reach_tensors *file) {
    json_t *tensors = json_array();
    json_int_t values = 0, parameters = 0;
    const char *name;
    for (size_t i = 0; (name = reach_tensors_name(file, i)); i++) {
        const reach_shape shape = reach_tensors_find(file, name)->shape;
        json_array_append_new(tensors,
                              json_pack("{s:o, s:s, s:o}", "name", json_text(name), "type",
                                        reach_tensors_type(file, i), "shape", json_shape(shape)));
        values += (json_int_t)reach_shape_count(shape);
        parameters += is_buffer(name) ? 0 : (json_int_t)reach_shape_count(shape);
    }
    const reach_origin origin = reach_tensors_origin(file);
    const char *key = reach_tensors_text(file, "weights_key");
    return json_pack("{s:s, s:o?, s:b, s:I, s:I, s:I, s:o}", "format", origin.format, "key",
                     key ? json_text(key) : NULL, "model_file",
                     reach_tensors_text(file, "reach_format") != NULL, "parameters", parameters,
                     "values", values, "passed_over", (json_int_t)origin.passed_over, "tensors",
                     tensors);
}

static void print_text(const json_t *report) {
    const json_t *tensors = json_object_get(report, "tensors"), *entry;
    size_t index;
    json_array_foreach(tensors, index, entry) {
        printf("%-60s %-4s [%s]\n", printable(text_at(entry, "name")).message,
               text_at(entry, "type"), listed(json_object_get(entry, "shape")).message);
    }
    const bool model_file = json_is_true(json_object_get(report, "model_file"));
    printf("\nFormat: %s%s\n", text_at(report, "format"), model_file ? ", as a model file" : "");
    if (text_at(report, "key"))
        printf("Key: %s\n", printable(text_at(report, "key")).message);
    printf("Tensors: %zu, and %.0f that are not floats\n", json_array_size(tensors),
           number_at(report, "passed_over"));
    printf("Parameters: %.0f, or %.0f values with the buffers\n", number_at(report, "parameters"),
           number_at(report, "values"));
    print_model(report);
    if (text_at(report, "problem"))
        printf("It cannot be %s as it is: %s\n", model_file ? "loaded" : "converted",
               text_at(report, "problem"));
}

static reach_status recognise(const invocation *call, const reach_tensors *file,
                              const reach_convert_options *options, reach_model_info *info,
                              reach_error *problem) {
    if (!reach_tensors_text(file, "reach_format"))
        return advise_conversion(reach_model_recognise(file, options, info, problem), info,
                                 problem);
    reach_graph *graph;
    const reach_status status = reach_model_graph(call->context, file, info, &graph, problem);
    reach_graph_destroy(graph);
    return status;
}

static reach_status report(const invocation *call, const reach_tensors *file,
                           const reach_convert_options *options, reach_error *error) {
    reach_model_info info = {0};
    const reach_status status = recognise(call, file, options, &info, error);
    if (is_system_fault(status) || status == REACH_ERROR_ARGUMENT) /* no problem of the file's */
        return status;
    json_t *found = model_json(&info);
    json_object_set_new(found, "problem",
                        status == REACH_OK ? json_null() : json_text(error->message));
    json_object_update_new(found, contents_json(file));
    return print_report(call, found, print_text, error);
}

static reach_status run(invocation *call, reach_error *error) {
    const char *rules[MAX_GIVEN];
    reach_convert_options options;
    reach_tensors *file;
    TRY(option_conversion(call, rules, &options, error));
    TRY(open_context(call, error));
    TRY(advise_conversion(
        reach_tensors_load_key(call->context, call->operands[0], options.key, &file, error),
        &(reach_model_info){0}, error));
    const reach_status status = report(call, file, &options, error);
    reach_tensors_destroy(file);
    return status;
}

const command inspect_command = {
    "inspect",
    "Show the architecture, settings and tensors of a checkpoint, model file or dump",
    "FILE",
    "checkpoint.pth",
    .least_operands = 1,
    .most_operands = 1,
    .options = {OPTIONS_CONVERSION, OPTION_JSON},
    .run = run,
};
