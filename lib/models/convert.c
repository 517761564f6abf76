/* A checkpoint to a model file. */
#include <stdio.h>
#include <string.h>

#include "formats/json.h"
#include "models/foreign.h"
#include "models/metadata.h"

typedef struct conversion {
    reach_tensors *weights; /* the checkpoint's, renamed */
    json_t *stated;         /* the checkpoint's config, and the options over it */
    reach_model_info info;
    name_list unused;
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

/* A preset gives only what is not stated. */
static reach_status apply_preset(conversion *c, const char *name, reach_error *error) {
    size_t index = 0;
    while (index < COUNT_OF(presets) && strcmp(name, presets[index][0]) != 0)
        index++;
    if (index == COUNT_OF(presets))
        return FAIL(error, REACH_ERROR_ARGUMENT,
                    "the presets are paper, hara2018 and hara2020, not '%s'", name);
    json_t *preset = json_loads(presets[index][1], 0, NULL), *value;
    const reach_status status =
        preset ? reach_apply_config(preset, &c->info, error) : OUT_OF_MEMORY(error);
    const char *key;
    json_object_foreach(preset, key, value) {
        const json_t *stated = json_object_get(c->stated, key);
        char words[64];
        snprintf(words, sizeof words, "the preset's %s", key);
        if (stated && !json_equal(stated, value))
            reach_list_name(&c->unused, words);
    }
    json_decref(preset);
    return status;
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
                                conversion *c, reach_error *error) {
    if (reach_read_config(checkpoint, &c->stated, NULL) == REACH_OK)
        return REACH_OK;
    if (!o->preset && !(o->frames && o->size))
        return FAIL(error, REACH_ERROR_UNSTATED,
                    "its config is not a dict that can be read, so the frames, the size and any "
                    "other settings must be stated");
    reach_list_name(&c->unused, "config");
    json_decref(c->stated);
    return (c->stated = json_object()) ? REACH_OK : OUT_OF_MEMORY(error);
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
    /* Any other fault of the data may come of the made-up settings. */
    return status == REACH_OK || status == REACH_ERROR_DATA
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
    name_list unstated = {0};
    if (!clip->frames)
        reach_list_name(&unstated, "frames");
    if (!clip->size)
        reach_list_name(&unstated, "size");
    if (!has_heads)
        reach_list_name(&unstated, "heads");
    return FAIL(error, REACH_ERROR_UNSTATED,
                "it does not state all of its settings, and shapes cannot tell them: %s",
                unstated.text);
}

/* Our settings that bear on this network, as they would be stored. */
static json_t *settings_in_use(const reach_model_info *info) {
    json_t *settings = reach_pack_config(info, NULL);
    if (!info->assesses && info->heads) /* a stated 0 is right, and is not listed as unused */
        json_object_del(settings, "heads");
    return settings;
}

/* Goes through every setting that `reach_apply_config` did not take. */
static reach_status check_other_settings(const reach_tensors *checkpoint, conversion *c,
                                         reach_error *error) {
    const char *text = reach_tensors_text(checkpoint, "other_settings"), *key;
    json_t *others = NULL;
    if (text)
        TRY(reach_parse_json(text, strlen(text), 0, "other_settings", &others, error));
    json_t *chosen = settings_in_use(&c->info), *rest = json_copy(c->stated), *value;
    json_object_foreach(chosen, key, value) {
        json_object_del(rest, key);
    }
    reach_status status = chosen && rest ? REACH_OK : OUT_OF_MEMORY(error);
    if (status == REACH_OK)
        status = reach_check_foreign_settings(rest, c->stated, chosen, &c->unused, error);
    if (status == REACH_OK)
        status = reach_check_foreign_settings(others, c->stated, chosen, &c->unused, error);
    json_decref(others);
    json_decref(rest);
    json_decref(chosen);
    return status;
}

static reach_status check_class_names(const json_t *names, reach_error *error) {
    for (size_t i = 0; i < json_array_size(names); i++)
        if (!json_is_string(json_array_get(names, i)) && !json_is_number(json_array_get(names, i)))
            return FAIL(
                error, REACH_ERROR_DATA,
                "'class_names' in its config must be plain texts, and that of class %zu is not", i);
    return REACH_OK;
}

static reach_status choose_settings(const reach_tensors *checkpoint,
                                    const reach_convert_options *options, conversion *c,
                                    reach_error *error) {
    TRY(read_config(checkpoint, options, c, error));
    TRY(add_options(c->stated, options, error));
    const char *preset = options->preset ? options->preset : implied_preset(checkpoint, &c->info);
    if (preset)
        TRY(apply_preset(c, preset, error));
    TRY(reach_apply_config(c->stated, &c->info, error));
    TRY(check_class_names(json_object_get(c->stated, "class_names"), error));
    TRY(require_settings(c, error));
    if (options->flow_bound != 0 && !c->info.clip.flow_channels)
        reach_list_name(&c->unused, "flow_bound");
    return check_other_settings(checkpoint, c, error);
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
    TRY(reach_check_format(checkpoint, error));
    TRY(reach_tensors_rename(checkpoint, options.renames, options.rename_count, &c->weights,
                             error));
    const architecture *a;
    TRY(reach_check_family(c->weights, error));
    TRY(reach_architecture_of(c->weights, &a, error));
    c->info = reach_default_info(a, c->weights);
    TRY(reach_set_trained_on(&c->info,
                             options.trained_on ? options.trained_on
                                                : reach_tensors_text(checkpoint, "trained_on"),
                             error));
    TRY(read_provenance(checkpoint, options.provenance, &c->info.provenance, error));
    if (reach_tensors_text(checkpoint, "other_weights"))
        reach_list_name(&c->unused, reach_tensors_text(checkpoint, "other_weights"));
    TRY(choose_settings(checkpoint, &options, c, error));
    reach_graph *graph;
    TRY(reach_build_network(checkpoint->context, c->weights, &c->info, &graph, error));
    reach_graph_destroy(graph);
    snprintf(c->info.unused, sizeof c->info.unused, "%s", reach_name_list_text(&c->unused).message);
    return REACH_OK;
}

reach_status reach_model_recognise(const reach_tensors *checkpoint,
                                   const reach_convert_options *options, reach_model_info *info,
                                   reach_error *error) {
    conversion c = {0};
    const reach_status status = recognise(checkpoint, options, &c, error);
    *info = c.info;
    json_decref(c.stated);
    reach_tensors_destroy(c.weights);
    return status;
}

reach_status reach_model_convert(reach_context *context, const char *checkpoint,
                                 const reach_convert_options *options, const char *path,
                                 reach_model_info *info, reach_error *error) {
    reach_tensors *loaded;
    conversion c = {0};
    reach_status status =
        reach_tensors_load_key(context, checkpoint, options ? options->key : NULL, &loaded, error);
    if (status == REACH_OK)
        status = blame(recognise(loaded, options, &c, error), checkpoint, error);
    if (status == REACH_OK)
        status = reach_write_metadata(&c.info, json_object_get(c.stated, "class_names"), c.weights,
                                      error);
    if (status == REACH_OK)
        status = reach_tensors_save(c.weights, path, error);
    if (info)
        *info = c.info;
    json_decref(c.stated);
    reach_tensors_destroy(c.weights);
    reach_tensors_destroy(loaded);
    return status;
}
