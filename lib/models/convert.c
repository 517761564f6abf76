/* A checkpoint to a model file. */
#include <string.h>

#include "models/metadata.h"

typedef struct conversion {
    reach_tensors *weights; /* the checkpoint's, renamed */
    json_t *config;
    reach_model_info info;
} conversion;

static const char *const presets[][2] = {
    {"paper", "{\"frames\": 100, \"size\": 256, \"heads\": 12}"},
    /* Levels of 0 to 255, less ActivityNet's mean. */
    {"hara2018", "{\"mean\": [0.45009725, 0.42249176, 0.39009804],"
                 " \"std\": [0.00392156863, 0.00392156863, 0.00392156863]}"},
    {"hara2020", "{}"},
};

/* Hara's two releases have the same keys. Only the first is older than PyTorch's count of batches.
 */
static const char *implied_preset(const reach_tensors *checkpoint, const reach_model_info *info) {
    bool early = !strcmp(checkpoint->origin.format, REACH_FORMAT_TORCH_LEGACY) &&
                 !checkpoint->origin.passed_over;
    for (size_t i = 0; i < checkpoint->entries.count; i++)
        early &= !strstr(checkpoint->entries.items[i].name, "num_batches_tracked");
    return early && !strcmp(info->architecture, "hara_resnet") ? "hara2018" : NULL;
}

static reach_status add_preset(json_t *config, const char *name, reach_error *error) {
    for (size_t i = 0; name && i < COUNT_OF(presets); i++)
        if (!strcmp(name, presets[i][0]))
            return json_object_update_missing_new(config, json_loads(presets[i][1], 0, NULL))
                       ? OUT_OF_MEMORY(error)
                       : REACH_OK;
    return name ? FAIL(error, REACH_ERROR_ARGUMENT,
                       "the presets are paper, hara2018 and hara2020, not '%s'", name)
                : REACH_OK;
}

static int set_count(json_t *config, const char *key, size_t count) {
    return count ? json_object_set_new(config, key, json_integer((json_int_t)count)) : 0;
}

static int set_colours(json_t *config, const char *key, const double *rgb) {
    return rgb ? json_object_set_new(config, key, json_pack("[fff]", rgb[0], rgb[1], rgb[2])) : 0;
}

static reach_status add_options(json_t *config, const reach_convert_options *o,
                                reach_error *error) {
    int failed = set_count(config, "frames", o->frames) | set_count(config, "size", o->size) |
                 set_count(config, "heads", o->heads) | set_colours(config, "mean", o->mean) |
                 set_colours(config, "std", o->std);
    if (o->flow_bound != 0)
        failed |= json_object_set_new(config, "flow_bound", json_real(o->flow_bound));
    return failed ? FAIL(error, REACH_ERROR_ARGUMENT, "an option is not finite") : REACH_OK;
}

/* One that cannot be read may hold settings, so the user must state them. */
static reach_status read_config(const reach_tensors *checkpoint, const reach_convert_options *o,
                                json_t **config, reach_error *error) {
    if (reach_read_config(checkpoint, config, NULL) == REACH_OK)
        return REACH_OK;
    if (!o->preset && !(o->frames && o->size))
        return FAIL(error, REACH_ERROR_DATA,
                    "its config is not a dict that can be read: give --frames and --size, and any "
                    "other settings");
    json_decref(*config);
    return (*config = json_object()) ? REACH_OK : OUT_OF_MEMORY(error);
}

/* Any settings will do to tell which weights are missing, and that is the greater fault. */
static reach_status require_weights(const reach_tensors *weights, reach_model_info info,
                                    reach_error *error) {
    info.clip.frames = info.clip.size = info.heads = 1;
    reach_graph *graph;
    reach_error problem = {""};
    const reach_status status =
        reach_build_network(weights->context, weights, &info, &graph, &problem);
    reach_graph_destroy(graph);
    return strncmp(problem.message, "missing", strlen("missing"))
               ? REACH_OK
               : FAIL(error, status, "%s", problem.message);
}

static reach_status require_settings(const conversion *c, reach_error *error) {
    const reach_model_info *info = &c->info;
    const reach_clip_settings *clip = &info->clip;
    const bool has_heads = info->heads || !info->assesses;
    if (clip->frames && clip->size && has_heads)
        return REACH_OK;
    TRY(require_weights(c->weights, *info, error));
    return FAIL(error, REACH_ERROR_DATA,
                "it does not state all of its settings, and shapes cannot tell them: give%s%s%s, "
                "or --preset paper",
                clip->frames ? "" : " --frames", clip->size ? "" : " --size",
                has_heads ? "" : " --heads");
}

static reach_status read_provenance(const reach_tensors *checkpoint, const char *name,
                                    reach_provenance *provenance, reach_error *error) {
    *provenance = name ? reach_provenance_of(name, NULL) : reach_read_provenance(checkpoint);
    return name && strcmp(name, reach_provenance_name(*provenance)) != 0
               ? FAIL(error, REACH_ERROR_ARGUMENT,
                      "the provenance is clinical, simulation, untrained or unknown, not '%s'",
                      name)
               : REACH_OK;
}

static reach_status recognise(const reach_tensors *checkpoint, const reach_convert_options *given,
                              conversion *c, reach_error *error) {
    const reach_convert_options options = given ? *given : (reach_convert_options){0};
    TRY(reach_tensors_rename(checkpoint, options.renames, options.rename_count, &c->weights,
                             error));
    const architecture *a = reach_architecture_of(c->weights);
    if (!a)
        return FAIL(error, REACH_ERROR_DATA,
                    "keys such as '%.200s' belong to no known architecture, which would have "
                    "'rgb.backbone.conv1.weight', 'conv1.weight' or 'stem.0.weight'; see --rename",
                    c->weights->entries.count ? reach_tensors_name(c->weights, 0) : "");
    c->info = reach_default_info(a, c->weights);
    TRY(reach_set_trained_on(&c->info,
                             options.trained_on ? options.trained_on
                                                : reach_tensors_text(checkpoint, "trained_on"),
                             error));
    TRY(read_provenance(checkpoint, options.provenance, &c->info.provenance, error));
    TRY(read_config(checkpoint, &options, &c->config, error));
    TRY(add_options(c->config, &options, error));
    TRY(add_preset(c->config,
                   options.preset ? options.preset : implied_preset(checkpoint, &c->info), error));
    TRY(reach_apply_config(c->config, &c->info, error));
    TRY(require_settings(c, error));
    reach_graph *graph;
    TRY(reach_build_network(checkpoint->context, c->weights, &c->info, &graph, error));
    reach_graph_destroy(graph);
    return REACH_OK;
}

reach_status reach_model_recognise(const reach_tensors *checkpoint,
                                   const reach_convert_options *options, reach_model_info *info,
                                   reach_error *error) {
    conversion c = {0};
    const reach_status status = recognise(checkpoint, options, &c, error);
    *info = c.info;
    json_decref(c.config);
    reach_tensors_destroy(c.weights);
    return status;
}

reach_status reach_model_convert(reach_context *context, const char *checkpoint,
                                 const reach_convert_options *options, const char *path,
                                 reach_model_info *info, reach_error *error) {
    reach_tensors *loaded;
    TRY(reach_tensors_load(context, checkpoint, &loaded, error));
    conversion c = {0};
    reach_status status = blame(recognise(loaded, options, &c, error), checkpoint, error);
    if (status == REACH_OK)
        status = reach_write_metadata(&c.info, json_object_get(c.config, "class_names"), c.weights,
                                      error);
    if (status == REACH_OK)
        status = reach_tensors_save(c.weights, path, error);
    if (status == REACH_OK && info)
        *info = c.info;
    json_decref(c.config);
    reach_tensors_destroy(c.weights);
    reach_tensors_destroy(loaded);
    return status;
}
