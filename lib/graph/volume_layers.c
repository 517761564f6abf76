/* Layers on video, which work channels-last. */
#include "graph/graph.h"

enum { BATCH, CHANNELS, FIRST_AXIS, MAX_SETTING = 1 << 16 };

static const node *volume_input(reach_graph *graph, const char *name, reach_value *x) {
    const node *in = reach_graph_node(graph, *x);
    if (in && in->shape.rank != 5)
        reach_graph_fail(graph, name, "the input must have five axes, not %s",
                         reach_shape_text(in->shape).text);
    *x = reach_graph_as(graph, *x, REACH_CHANNELS_LAST);
    return reach_graph_node(graph, *x);
}

static size_t setting_or(int setting, size_t fallback) {
    return setting ? (size_t)setting : fallback;
}

/* Sets the window's input and output sizes, and those of `shape` to the latter. */
static bool fit_window(reach_graph *graph, const char *name, geometry *g, reach_shape *shape) {
    const reach_shape in = *shape;
    for (int axis = 0; axis < AXES; axis++) {
        g->in[axis] = in.dims[FIRST_AXIS + axis];
        if (g->padding[axis] > MAX_SETTING || g->dilation[axis] > MAX_SETTING ||
            g->stride[axis] > INT32_MAX || g->kernel[axis] - 1 > INT32_MAX) {
            reach_graph_fail(graph, name, "a kernel, stride, padding or dilation is out of range");
            return false;
        }
        const size_t padded = g->in[axis] + 2 * g->padding[axis];
        const size_t extent = (g->kernel[axis] - 1) * g->dilation[axis] + 1;
        if (extent > padded) {
            reach_graph_fail(graph, name, "the kernel is larger than the padded input %s",
                             reach_shape_text(in).text);
            return false;
        }
        shape->dims[FIRST_AXIS + axis] = g->out[axis] = (padded - extent) / g->stride[axis] + 1;
    }
    return true;
}

reach_value reach_conv3d(reach_graph *graph, const char *name, reach_value x,
                         const reach_conv3d_params *params) {
    const reach_conv3d_params p = params ? *params : (reach_conv3d_params){0};
    reach_graph_claim(graph, name);
    const reach_tensor weight = reach_graph_weight(graph, name, "weight");
    const reach_tensor bias = p.bias ? reach_graph_weight(graph, name, "bias") : (reach_tensor){0};
    const node *in = volume_input(graph, name, &x);
    if (!in)
        return NO_VALUE;
    if (weight.shape.rank != 5)
        return reach_graph_fail(graph, name, "the weight must have five axes, not %s",
                                reach_shape_text(weight.shape).text);

    reach_shape shape = in->shape;
    const size_t groups = setting_or(p.groups, 1), outputs = weight.shape.dims[0];
    if (shape.dims[CHANNELS] % groups || outputs % groups)
        return reach_graph_fail(graph, name, "%d groups do not divide %zu inputs and %zu outputs",
                                p.groups, shape.dims[CHANNELS], outputs);
    conv c = {.batch = shape.dims[BATCH],
              .groups = groups,
              .inputs = shape.dims[CHANNELS] / groups,
              .outputs = outputs / groups};
    reach_shape expected = {5, {outputs, c.inputs}};
    for (int axis = 0; axis < AXES; axis++) {
        c.window.kernel[axis] = expected.dims[FIRST_AXIS + axis] =
            setting_or(p.kernel[axis], weight.shape.dims[FIRST_AXIS + axis]);
        c.window.stride[axis] = setting_or(p.stride[axis], 1);
        c.window.padding[axis] = setting_or(p.padding[axis], 0);
        c.window.dilation[axis] = setting_or(p.dilation[axis], 1);
    }
    shape.dims[CHANNELS] = outputs;
    if (!reach_graph_expect(graph, name, "weight", weight, expected) ||
        (p.bias && !reach_graph_expect(graph, name, "bias", bias, (reach_shape){1, {outputs}})) ||
        !fit_window(graph, name, &c.window, &shape))
        return NO_VALUE;
    return reach_graph_add(graph, name, "conv",
                           (node){NODE_CONV,
                                  {x.id},
                                  shape,
                                  REACH_CHANNELS_LAST,
                                  .weights = {weight.data, bias.data},
                                  .weight_count = reach_shape_count(expected),
                                  .conv = c});
}

reach_value reach_batch_norm3d(reach_graph *graph, const char *name, reach_value x, float epsilon) {
    static const char *const fields[] = {"weight", "bias", "running_mean", "running_var"};
    reach_graph_claim(graph, name);
    reach_tensor found[COUNT_OF(fields)];
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        found[i] = reach_graph_weight(graph, name, fields[i]);
    const node *in = volume_input(graph, name, &x);
    if (!in)
        return NO_VALUE;
    const size_t channels = in->shape.dims[CHANNELS];
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (!reach_graph_expect(graph, name, fields[i], found[i], (reach_shape){1, {channels}}))
            return NO_VALUE;
    for (size_t i = 0; i < channels; i++)
        if (!(found[3].data[i] + epsilon > 0))
            return reach_graph_fail(graph, name, "running_var is negative");
    return reach_graph_add(
        graph, name, "batch_norm",
        (node){NODE_POINTWISE,
               {x.id},
               in->shape,
               REACH_CHANNELS_LAST,
               .weights = {NULL, NULL, found[0].data, found[1].data, found[2].data, found[3].data,
                           epsilon},
               .row = {reach_shape_count(in->shape) / channels, channels, .scales = true}});
}

static reach_value pool3d(reach_graph *graph, const char *name, reach_value x,
                          const reach_pool3d_params *params, bool average) {
    const reach_pool3d_params p = params ? *params : (reach_pool3d_params){0};
    if (name && *name)
        reach_graph_claim(graph, name);
    const node *in = volume_input(graph, name, &x);
    if (!in)
        return NO_VALUE;
    reach_shape shape = in->shape;
    pool_op pool = {
        .batch = shape.dims[BATCH], .channels = shape.dims[CHANNELS], .average = average};
    geometry *g = &pool.window;
    for (int axis = 0; axis < AXES; axis++) {
        g->kernel[axis] = setting_or(p.kernel[axis], shape.dims[FIRST_AXIS + axis]);
        g->stride[axis] = setting_or(p.stride[axis], g->kernel[axis]);
        g->padding[axis] = setting_or(p.padding[axis], 0);
        g->dilation[axis] = 1;
        if (g->padding[axis] > g->kernel[axis] / 2)
            return reach_graph_fail(graph, name, "a pool's padding is at most half its kernel");
    }
    if (!fit_window(graph, name, g, &shape))
        return NO_VALUE;
    return reach_graph_add(graph, name, "pool",
                           (node){NODE_POOL, {x.id}, shape, REACH_CHANNELS_LAST, .pool = pool});
}

reach_value reach_max_pool3d(reach_graph *graph, const char *name, reach_value x,
                             const reach_pool3d_params *params) {
    return pool3d(graph, name, x, params, false);
}

reach_value reach_avg_pool3d(reach_graph *graph, const char *name, reach_value x,
                             const reach_pool3d_params *params) {
    return pool3d(graph, name, x, params, true);
}
