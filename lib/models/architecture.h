/* The networks that a model file can hold. */
#ifndef REACH_MODELS_ARCHITECTURE_H
#define REACH_MODELS_ARCHITECTURE_H

#include "base/tensors.h"
#include "reach/model.h"

typedef struct architecture {
    const char *name;
    const char *modules; /* at its top, each between spaces */
    const char *head;    /* the weight that has a row for each class */
    /* Its published preprocessing. Frames and a size of zero must come from the user. */
    reach_clip_settings clip;
    /* Sets the description, and any settings that shapes tell. */
    void (*describe)(const reach_tensors *weights, reach_model_info *info);
    /* Takes the clip's inputs, and returns the logits. */
    reach_value (*build)(reach_graph *g, const reach_model_info *info);
} architecture;

/* NULL if there is none of that name. */
const architecture *reach_architecture_named(const char *name);
/* The one with the most keys under its own modules. It fails unless that is a fair part of them. */
reach_status reach_architecture_of(const reach_tensors *weights, const architecture **found,
                                   reach_error *error);

/* What the architecture and the weights' shapes tell. */
reach_model_info reach_default_info(const architecture *a, const reach_tensors *weights);

/* Builds the network, which checks every weight. */
reach_status reach_build_network(reach_context *context, const reach_tensors *weights,
                                 const reach_model_info *info, reach_graph **graph,
                                 reach_error *error);

#endif
