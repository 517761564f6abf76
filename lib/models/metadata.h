/* A model's settings, as the text entries of its file. docs/formats.md lists them. */
#ifndef REACH_MODELS_METADATA_H
#define REACH_MODELS_METADATA_H

#include <jansson.h>

#include "models/architecture.h"

/* The set's `config`, or an empty object. The caller frees it. */
reach_status reach_read_config(const reach_tensors *tensors, json_t **config, reach_error *error);
/* Overwrites the fields of `info` that `config` gives. */
reach_status reach_apply_config(const json_t *config, reach_model_info *info, reach_error *error);
reach_provenance reach_read_provenance(const reach_tensors *tensors);
/* NULL changes nothing. */
reach_status reach_set_trained_on(reach_model_info *info, const char *text, reach_error *error);

/* Fails for a model file of another format than ours. Any other file passes. */
reach_status reach_check_format(const reach_tensors *file, reach_error *error);
/* `class_names` may be NULL. Otherwise it gets an array, which the caller frees, or NULL. */
reach_status reach_read_metadata(const reach_tensors *file, reach_model_info *info,
                                 json_t **class_names, reach_error *error);
/* Without `class_names`, classes are named by their numbers. */
json_t *reach_pack_config(const reach_model_info *info, const json_t *class_names);
reach_status reach_write_metadata(const reach_model_info *info, const json_t *class_names,
                                  reach_tensors *file, reach_error *error);

#endif
