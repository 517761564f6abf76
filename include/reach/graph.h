/* Describes a network, one call a layer, with the meaning that each layer has in PyTorch.
 *
 * A layer finds its weights by module path: within the scope "layer1", the layer "conv1" reads
 * "layer1.conv1.weight". Sizes come from the weights' shapes. The same path names the layer's
 * result for `reach_graph_find`. A weight under a layer's path that nothing reads is a failure,
 * such as the bias of a convolution that was said to have none. `reach_tensors_rename` can drop it.
 *
 * Layers return no status. The first failure stays in the graph, later layers do nothing, and
 * `reach_graph_check` or `reach_plan_create` reports it. One thread at a time may use a graph. */
#ifndef REACH_GRAPH_H
#define REACH_GRAPH_H

#include "tensor.h"

REACH_BEGIN

typedef struct reach_graph reach_graph;

/* The result of a layer. Its `id` is 0 after a failure. */
typedef struct reach_value {
    int id;
} reach_value;

/* The order in memory of an input or output. */
typedef enum reach_layout {
    REACH_ROW_MAJOR,     /* PyTorch's default */
    REACH_CHANNELS_LAST, /* rank 5 only: batch, time, height, width, channels; saves a copy */
} reach_layout;

/* Each array is time, height, width. */
typedef struct reach_conv3d_params {
    int kernel[3];   /* 0: as the weight has it; otherwise the weight must agree */
    int stride[3];   /* 0: 1 */
    int padding[3];  /* zeros on both sides */
    int dilation[3]; /* 0: 1 */
    int groups;      /* 0: 1 */
    bool bias;
} reach_conv3d_params;

typedef struct reach_pool3d_params {
    int kernel[3];  /* 0: the whole axis */
    int stride[3];  /* 0: the kernel */
    int padding[3]; /* at most half the kernel; an average counts it as zeros */
} reach_pool3d_params;

/* `weights` may be NULL. Otherwise it must stay unchanged for as long as the graph lives. */
REACH_API reach_status reach_graph_create(reach_context *context, const reach_tensors *weights,
                                          reach_graph **graph, reach_error *error);
REACH_API void reach_graph_destroy(reach_graph *graph);

/* Reports the first failure so far, or all the weights that are missing or left unread. If any is
 * missing, the status is REACH_ERROR_NOT_FOUND. */
REACH_API reach_status reach_graph_check(const reach_graph *graph, reach_error *error);

/* Inputs and outputs are numbered in the order of these calls. Any value can be an output. */
REACH_API reach_value reach_graph_input(reach_graph *graph, const char *name, reach_shape shape,
                                        reach_layout layout);
REACH_API void reach_graph_output(reach_graph *graph, reach_value x, reach_layout layout);

/* The value that an output holds; its `id` is 0 past the last. */
REACH_API reach_value reach_graph_output_value(const reach_graph *graph, size_t index);

/* Opens a scope within the current one. Leaving it names `x` with its path, and returns `x`. */
REACH_API void reach_graph_enter(reach_graph *graph, const char *format, ...) REACH_PRINTF(2, 3);
REACH_API reach_value reach_graph_leave(reach_graph *graph, reach_value x);

/* Gives `x` one more path, as for a module with no weights. Returns `x`. */
REACH_API reach_value reach_graph_name(reach_graph *graph, const char *name, reach_value x);
/* Keeps `x` from being fused away, so that some step has it as its result. */
REACH_API void reach_graph_keep(reach_graph *graph, reach_value x);

/* Makes it a failure to leave any weight under this module unread, as each layer and block does for
 * its own. An empty name is the current scope, and outside any scope, all the weights. */
REACH_API void reach_graph_claim(reach_graph *graph, const char *name);

/* The shape of the weight of exactly this name in the current scope; all zeros if there is none. */
REACH_API reach_shape reach_graph_weight_shape(const reach_graph *graph, const char *name);
/* Whether any weight lies under the module of this name in the current scope. */
REACH_API bool reach_graph_has(const reach_graph *graph, const char *format, ...)
    REACH_PRINTF(2, 3);
/* The value with this full path; it is a failure if there is none. */
REACH_API reach_value reach_graph_find(reach_graph *graph, const char *path);
/* The paths that name the results of layers, in the order of execution; NULL past the last. */
REACH_API size_t reach_graph_module_count(const reach_graph *graph);
REACH_API const char *reach_graph_module(const reach_graph *graph, size_t index);
/* Of rank 0 after a failure. */
REACH_API reach_shape reach_graph_shape(const reach_graph *graph, reach_value x);

/* Layers on [batch, channels, time, height, width]. */

/* It may run as Winograd's algorithm, which an outlier in `x` upsets: see `reach_convolution`. */
REACH_API reach_value reach_conv3d(reach_graph *graph, const char *name, reach_value x,
                                   const reach_conv3d_params *params);
/* Uses the running statistics. */
REACH_API reach_value reach_batch_norm3d(reach_graph *graph, const char *name, reach_value x,
                                         float epsilon);
/* A window that holds a NaN gives NaN. */
REACH_API reach_value reach_max_pool3d(reach_graph *graph, const char *name, reach_value x,
                                       const reach_pool3d_params *params);
REACH_API reach_value reach_avg_pool3d(reach_graph *graph, const char *name, reach_value x,
                                       const reach_pool3d_params *params);

/* Layers on the last axis. */

REACH_API reach_value reach_linear(reach_graph *graph, const char *name, reach_value x);
REACH_API reach_value reach_linear_no_bias(reach_graph *graph, const char *name, reach_value x);
REACH_API reach_value reach_layer_norm(reach_graph *graph, const char *name, reach_value x,
                                       float epsilon);
REACH_API reach_value reach_softmax(reach_graph *graph, reach_value x);

/* Attention on [batch, tokens, features]. */

/* softmax(query key^T / sqrt(features / heads)) value, for each head. It has no weights. */
REACH_API reach_value reach_dot_attention(reach_graph *graph, reach_value query, reach_value key,
                                          reach_value value, int heads);
/* `nn.MultiheadAttention` from `x` to `context`. For self-attention, pass `x` as both. */
REACH_API reach_value reach_attention(reach_graph *graph, const char *name, reach_value x,
                                      reach_value context, int heads);

/* Layers on any shape. A negative axis counts from the end. */

/* The weight of exactly this name, as a value. */
REACH_API reach_value reach_constant(reach_graph *graph, const char *name);
REACH_API reach_value reach_relu(reach_graph *graph, reach_value x);
/* The exact form, with erf. */
REACH_API reach_value reach_gelu(reach_graph *graph, reach_value x);
/* `y` has the shape of `x`, or of its last axes. */
REACH_API reach_value reach_add(reach_graph *graph, reach_value x, reach_value y);
/* Removes the axis. */
REACH_API reach_value reach_mean(reach_graph *graph, reach_value x, int axis);
REACH_API reach_value reach_concat(reach_graph *graph, reach_value x, reach_value y, int axis);
/* Appends `count` zeros along the axis. */
REACH_API reach_value reach_pad(reach_graph *graph, reach_value x, int axis, size_t count);
REACH_API reach_value reach_transpose(reach_graph *graph, reach_value x, int axis, int other_axis);
/* Merges `axis` and all later ones. */
REACH_API reach_value reach_flatten(reach_graph *graph, reach_value x, int axis);

REACH_END
#endif
