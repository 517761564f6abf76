#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>

#include "cli.h"

reach_status open_context(invocation *call, reach_error *error) {
    size_t threads = 0;
    TRY(option_whole(call, "threads", 1, REACH_MAX_THREADS, &threads, error));
    const reach_settings settings = {(int)threads, option(call, "isa"), .progress = show_progress};
    return reach_context_create(&settings, &call->context, error);
}

reach_status name_file(reach_status status, const char *path, reach_error *error) {
    if (status != REACH_OK) {
        const reach_error cause = *error;
        reach_error_set(error, "%s: %s", path, cause.message);
    }
    return status;
}

reach_status advise(reach_status status, reach_error *error, const char *format, ...) {
    if (status == REACH_OK)
        return status;
    reach_error advice;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(advice.message, sizeof advice.message, format, arguments);
    va_end(arguments);
    const reach_error cause = *error;
    reach_error_set(error, "%s; %s", cause.message, advice.message);
    return status;
}

bool same_file(const char *a, const char *b) {
    struct stat x, y;
    return a && b && stat(a, &x) == 0 && stat(b, &y) == 0 && S_ISREG(x.st_mode) &&
           x.st_dev == y.st_dev && x.st_ino == y.st_ino;
}

static reach_status advise_loading(reach_status status, reach_error *error) {
    return status == REACH_ERROR_UNSTATED
               ? advise(status, error, "'reach convert' makes a model file from a checkpoint")
               : status;
}

reach_status load_any_model(reach_context *context, const char *path, reach_model **model,
                            reach_error *error) {
    return advise_loading(reach_model_load(context, path, model, error), error);
}

reach_status load_scoring_model(reach_context *context, const char *path, reach_model **model,
                                reach_error *error) {
    TRY(load_any_model(context, path, model, error));
    return advise(name_file(reach_assess_check(*model, error), path, error), error,
                  "'reach classify' runs it");
}

reach_status model_open(const invocation *call, open_model *model, reach_error *error) {
    const char *path = option(call, "model");
    *model = (open_model){0};
    reach_status status = reach_tensors_load(call->context, path, &model->file, error);
    if (status == REACH_OK)
        status = name_file(
            reach_model_graph(call->context, model->file, &model->info, &model->graph, error), path,
            error);
    return advise_loading(status, error);
}

void model_close(open_model *model) {
    reach_graph_destroy(model->graph);
    reach_tensors_destroy(model->file);
    model->graph = NULL;
    model->file = NULL;
}
