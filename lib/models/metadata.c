#include "models/metadata.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "formats/json.h"

#define FORMAT_VERSION "1"

static const char *const framings[] = {"whole", "centre", "torchvision"};

reach_status reach_set_trained_on(reach_model_info *info, const char *text, reach_error *error) {
    if (!text)
        return REACH_OK;
    if (!*text || strlen(text) >= sizeof info->trained_on)
        return FAIL(error, REACH_ERROR_DATA, "trained_on must be a text of 1 to %zu bytes",
                    sizeof info->trained_on - 1);
    snprintf(info->trained_on, sizeof info->trained_on, "%s", text);
    /* It is shown beside every score, where it must stay one line. */
    for (char *c = info->trained_on; *c; c++)
        if ((unsigned char)*c < ' ' || *c == '\x7f')
            *c = ' ';
    return REACH_OK;
}

reach_provenance reach_read_provenance(const reach_tensors *tensors) {
    return reach_provenance_of(reach_tensors_text(tensors, "provenance"),
                               reach_tensors_text(tensors, "trained_on"));
}

reach_status reach_read_config(const reach_tensors *tensors, json_t **config, reach_error *error) {
    const char *text = reach_tensors_text(tensors, "config");
    text = text ? text : "{}";
    TRY(reach_parse_json(text, strlen(text), 0, "its config", config, error));
    return json_is_object(*config)
               ? REACH_OK
               : FAIL(error, REACH_ERROR_DATA, "its config is not a JSON object");
}

static reach_status malformed(const char *key, const char *kind, reach_error *error) {
    return FAIL(error, REACH_ERROR_DATA, "'%s' in its config must be %s", key, kind);
}

static reach_status read_count(const json_t *config, const char *key, size_t *count,
                               reach_error *error) {
    const json_t *value = json_object_get(config, key);
    const double number = json_is_number(value) ? json_number_value(value) : -1;
    if (value && (number < 0 || number > INT32_MAX || number != floor(number)))
        return malformed(key, "a whole number", error);
    *count = value ? (size_t)number : *count;
    return REACH_OK;
}

static reach_status read_number(const json_t *config, const char *key, double *number,
                                reach_error *error) {
    json_t *value = json_object_get(config, key);
    return value && json_unpack(value, "F", number) ? malformed(key, "a number", error) : REACH_OK;
}

static reach_status read_colours(const json_t *config, const char *key, double rgb[3],
                                 reach_error *error) {
    json_t *value = json_object_get(config, key);
    return value && json_unpack(value, "[FFF!]", rgb, rgb + 1, rgb + 2)
               ? malformed(key, "three numbers, as a list or a NumPy array", error)
               : REACH_OK;
}

static reach_status read_framing(const json_t *config, reach_framing *framing, reach_error *error) {
    const json_t *value = json_object_get(config, "framing");
    for (size_t i = 0; json_is_string(value) && i < COUNT_OF(framings); i++)
        if (!strcmp(json_string_value(value), framings[i])) {
            *framing = (reach_framing)i;
            return REACH_OK;
        }
    return value ? malformed("framing", "whole, centre or torchvision", error) : REACH_OK;
}

reach_status reach_apply_config(const json_t *config, reach_model_info *info, reach_error *error) {
    reach_clip_settings *clip = &info->clip;
    TRY(read_count(config, "frames", &clip->frames, error));
    TRY(read_count(config, "size", &clip->size, error));
    TRY(read_count(config, "heads", &info->heads, error));
    TRY(read_colours(config, "mean", clip->mean, error));
    TRY(read_colours(config, "std", clip->std, error));
    TRY(read_number(config, "flow_bound", &clip->flow_bound, error));
    TRY(read_number(config, "flow_interval_s", &clip->flow_interval_s, error));
    TRY(read_count(config, "frame_runs", &clip->runs, error));
    TRY(read_number(config, "run_rate_hz", &clip->run_rate_hz, error));
    const json_t *names = json_object_get(config, "class_names");
    if (names && json_array_size(names) != info->classes)
        return malformed("class_names", "a list with a name for each class", error);
    return read_framing(config, &clip->framing, error);
}

reach_status reach_check_format(const reach_tensors *file, reach_error *error) {
    const char *version = reach_tensors_text(file, "reach_format");
    return version && strcmp(version, FORMAT_VERSION) != 0
               ? FAIL(error, REACH_ERROR_DATA,
                      "its format version is %s, and this release reads " FORMAT_VERSION, version)
               : REACH_OK;
}

reach_status reach_read_metadata(const reach_tensors *file, reach_model_info *info,
                                 json_t **class_names, reach_error *error) {
    const char *name = reach_tensors_text(file, "architecture");
    TRY(reach_check_format(file, error));
    if (!reach_tensors_text(file, "reach_format") || !name)
        return FAIL(error, REACH_ERROR_UNSTATED, "not a model file");
    if (!reach_architecture_named(name))
        return FAIL(error, REACH_ERROR_DATA, "its architecture '%s' is unknown", name);
    *info = reach_default_info(reach_architecture_named(name), file);
    TRY(reach_set_trained_on(info, reach_tensors_text(file, "trained_on"), error));
    info->provenance = reach_read_provenance(file);
    json_t *config;
    reach_status status = reach_read_config(file, &config, error);
    if (status == REACH_OK)
        status = reach_apply_config(config, info, error);
    if (class_names)
        *class_names = json_incref(json_object_get(config, "class_names"));
    json_decref(config);
    return status;
}

/* A class may be named by a number, and one with no name is named by its own. */
static json_t *name_json(const json_t *given, size_t index) {
    if (json_is_string(given))
        return json_copy((json_t *)given);
    char text[32] = "";
    return json_is_number(given) && json_dumpb(given, text, sizeof text - 1,
                                               JSON_ENCODE_ANY | JSON_REAL_PRECISION(9))
               ? json_string(text)
               : json_sprintf("%zu", index);
}

json_t *reach_pack_config(const reach_model_info *info, const json_t *class_names) {
    const reach_clip_settings *c = &info->clip;
    json_t *names = json_array();
    for (size_t i = 0; i < info->classes; i++)
        if (json_array_append_new(names, name_json(json_array_get(class_names, i), i)) != 0) {
            json_decref(names);
            return NULL;
        }
    return json_pack("{s:i, s:i, s:i, s:[fff], s:[fff], s:f, s:f, s:i, s:f, s:s, s:o}", "frames",
                     (int)c->frames, "size", (int)c->size, "heads", (int)info->heads, "mean",
                     c->mean[0], c->mean[1], c->mean[2], "std", c->std[0], c->std[1], c->std[2],
                     "flow_bound", c->flow_bound, "flow_interval_s", c->flow_interval_s,
                     "frame_runs", (int)c->runs, "run_rate_hz", c->run_rate_hz, "framing",
                     framings[c->framing], "class_names", names);
}

reach_status reach_write_metadata(const reach_model_info *info, const json_t *class_names,
                                  reach_tensors *file, reach_error *error) {
    TRY(reach_tensors_set_text(file, "reach_format", FORMAT_VERSION, error));
    TRY(reach_tensors_set_text(file, "architecture", info->architecture, error));
    TRY(reach_tensors_set_text(file, "trained_on", info->trained_on, error));
    TRY(reach_tensors_set_text(file, "provenance", reach_provenance_name(info->provenance), error));
    json_t *config = reach_pack_config(info, class_names);
    char *text = json_dumps(config, JSON_COMPACT);
    const reach_status status =
        text ? reach_tensors_set_text(file, "config", text, error) : OUT_OF_MEMORY(error);
    free(text);
    json_decref(config);
    return status;
}
