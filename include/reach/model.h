/* Model files: safetensors under PyTorch's key names, with their settings in the metadata. */
#ifndef REACH_MODEL_H
#define REACH_MODEL_H

#include "clip.h"
#include "plan.h"
#include "provenance.h"

REACH_BEGIN

typedef struct reach_model_info {
    /* "two_stream", "rgb_only", "flow_only", "hara_resnet" or "torchvision_resnet" */
    const char *architecture;
    char description[64];
    char trained_on[512]; /* free text, to show beside every score; it decides nothing */
    reach_clip_settings clip;
    size_t heads, classes;
    bool assesses; /* its classes are scores of a reach */
    reach_provenance provenance;
    char unused[512]; /* after a conversion: the settings and other weights that it left out */
} reach_model_info;

/* A model that is ready to run. It never changes, and threads may share it. */
typedef struct reach_model reach_model;

/* A checkpoint that has not been converted gives REACH_ERROR_UNSTATED. */
REACH_API reach_status reach_model_load(reach_context *context, const char *path,
                                        reach_model **model, reach_error *error);
/* The same, from a file's bytes, which the model does not keep. */
REACH_API reach_status reach_model_parse(reach_context *context, const void *bytes, size_t size,
                                         reach_model **model, reach_error *error);
REACH_API void reach_model_destroy(reach_model *model);
/* Both belong to the model. The plan takes the clip's tensors, and gives the logits. */
REACH_API const reach_model_info *reach_model_describe(const reach_model *model);
REACH_API const reach_plan *reach_model_plan(const reach_model *model);

/* As the model file has it; NULL if it has none. */
REACH_API const char *reach_model_class_name(const reach_model *model, size_t index);

/* What `reach_classify` or `reach_assess` allocates while it runs. */
REACH_API size_t reach_model_run_bytes(const reach_context *context, const reach_model *model);

/* Runs the model on each sample of `inputs`, and gives the means of the logits and of the
 * probabilities, with a value for each class. Threads may call this at once. */
REACH_API reach_status reach_classify(reach_context *context, const reach_model *model,
                                      const reach_tensors *inputs, float *logits,
                                      float *probabilities, reach_error *error);

/* The first half of loading, for callers that want only the settings, or outputs of their own: the
 * network of a model file that `reach_tensors_load` has read. Output 0 is the logits. */
REACH_API reach_status reach_model_graph(reach_context *context, const reach_tensors *file,
                                         reach_model_info *info, reach_graph **graph,
                                         reach_error *error);

/* The size of the batch in a clip or a dump; at least 1. */
REACH_API size_t reach_model_samples(const reach_tensors *tensors);
/* Finds the data of each of a model's inputs for one of those samples, and checks it. */
#define REACH_MAX_INPUTS 2
REACH_API reach_status reach_model_inputs(reach_context *context, const reach_plan *plan,
                                          const reach_tensors *tensors, size_t sample,
                                          const float *inputs[REACH_MAX_INPUTS],
                                          reach_error *error);

/* Zero is the default of every field: what the checkpoint's `config`, `trained_on` and
 * `provenance` say, or else the preset, or else the architecture. The two-stream network has no
 * frames, size or heads of its own. */
typedef struct reach_convert_options {
    const char *preset; /* "paper", "hara2018" or "hara2020" */
    size_t frames, size, heads;
    const double *mean, *std; /* three each */
    double flow_bound;
    const char *trained_on;
    const char *const *renames; /* rules for `reach_tensors_rename` */
    size_t rename_count;
    const char *provenance; /* a name that `reach_provenance_name` gives */
    const char *key;        /* that holds the weights, for `reach_tensors_load_key` */
} reach_convert_options;

/* Checks a `torch.save` or safetensors checkpoint, and writes it as a model file. `options` and
 * `info` may be NULL. Even after a failure `info` holds what was found; its architecture may be
 * NULL.
 *
 * REACH_ERROR_UNSTATED asks for a setting, or for the key if there is no architecture.
 * REACH_ERROR_NOT_FOUND means that renaming may help. */
REACH_API reach_status reach_model_convert(reach_context *context, const char *checkpoint,
                                           const reach_convert_options *options, const char *path,
                                           reach_model_info *info, reach_error *error);
/* Only the check. */
REACH_API reach_status reach_model_recognise(const reach_tensors *checkpoint,
                                             const reach_convert_options *options,
                                             reach_model_info *info, reach_error *error);

/* Writes a model file of untrained weights, for demonstrations and timing: the paper's network
 * (600 MB), or a small one (3 MB). Its scores mean nothing. */
REACH_API reach_status reach_model_seed(reach_context *context, bool small, uint64_t seed,
                                        const char *path, reach_error *error);

REACH_END
#endif
