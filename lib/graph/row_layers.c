/* Layers on single values, on the last axis, and on tokens. */
#include "graph/graph.h"

static const node *row_major_input(reach_graph *graph, reach_value *x) {
    *x = reach_graph_as(graph, *x, REACH_ROW_MAJOR);
    return reach_graph_node(graph, *x);
}

static row_op rows_of(reach_shape shape) {
    return (row_op){reach_shape_span(shape, 0, shape.rank - 1), shape.dims[shape.rank - 1], 0};
}

static reach_value activate(reach_graph *graph, const char *kind, reach_value x,
                            activation function) {
    const node *in = reach_graph_node(graph, x);
    if (!in)
        return NO_VALUE;
    return reach_graph_add(
        graph, NULL, kind,
        (node){NODE_POINTWISE,
               {x.id},
               in->shape,
               in->layout,
               .row = {1, reach_shape_count(in->shape), .activation = function}});
}

reach_value reach_relu(reach_graph *graph, reach_value x) {
    return activate(graph, "relu", x, ACTIVATION_RELU);
}

reach_value reach_gelu(reach_graph *graph, reach_value x) {
    return activate(graph, "gelu", x, ACTIVATION_GELU);
}

reach_value reach_add(reach_graph *graph, reach_value x, reach_value y) {
    const node *first = reach_graph_node(graph, x), *second = reach_graph_node(graph, y);
    if (!first || !second)
        return NO_VALUE;
    const reach_shape shape = first->shape, other = second->shape;
    for (int i = 1; i <= other.rank; i++)
        if (i > shape.rank || other.dims[other.rank - i] != shape.dims[shape.rank - i])
            return reach_graph_fail(graph, NULL, "cannot add %s (%s) to %s (%s)",
                                    second->label.text, reach_shape_text(other).text,
                                    first->label.text, reach_shape_text(shape).text);
    const reach_layout layout = other.rank == shape.rank ? first->layout : REACH_ROW_MAJOR;
    const size_t columns = reach_shape_count(other), rows = reach_shape_count(shape) / columns;
    x = reach_graph_as(graph, x, layout);
    y = reach_graph_as(graph, y, layout);
    return reach_graph_add(graph, NULL, "add",
                           (node){NODE_POINTWISE,
                                  {x.id, y.id},
                                  shape,
                                  layout,
                                  .row = {rows, columns, .adds = true, .repeats = rows > 1}});
}

/* A linear layer is a convolution with one tap. */
static reach_value project(reach_graph *graph, const char *name, const char *kind, reach_value x,
                           const float *weight, const float *bias, size_t outputs) {
    reach_shape shape = reach_graph_shape(graph, x);
    if (!reach_graph_node(graph, x))
        return NO_VALUE;
    const row_op in = rows_of(shape);
    shape.dims[shape.rank - 1] = outputs;
    return reach_graph_add(graph, name, kind,
                           (node){NODE_CONV,
                                  {x.id},
                                  shape,
                                  REACH_ROW_MAJOR,
                                  .weights = {weight, bias},
                                  .weight_count = outputs * in.columns,
                                  .conv = {line_geometry(in.rows), .batch = 1, .groups = 1,
                                           .inputs = in.columns, .outputs = outputs}});
}

static reach_value linear(reach_graph *graph, const char *name, reach_value x, bool biased) {
    reach_graph_claim(graph, name);
    const reach_tensor weight = reach_graph_weight(graph, name, "weight");
    const reach_tensor bias = biased ? reach_graph_weight(graph, name, "bias") : (reach_tensor){0};
    const node *in = row_major_input(graph, &x);
    if (!in)
        return NO_VALUE;
    const size_t outputs = weight.shape.dims[0], inputs = rows_of(in->shape).columns;
    if (!reach_graph_expect(graph, name, "weight", weight, (reach_shape){2, {outputs, inputs}}) ||
        (biased && !reach_graph_expect(graph, name, "bias", bias, (reach_shape){1, {outputs}})))
        return NO_VALUE;
    return project(graph, name, "linear", x, weight.data, bias.data, outputs);
}

reach_value reach_linear(reach_graph *graph, const char *name, reach_value x) {
    return linear(graph, name, x, true);
}

reach_value reach_linear_no_bias(reach_graph *graph, const char *name, reach_value x) {
    return linear(graph, name, x, false);
}

reach_value reach_layer_norm(reach_graph *graph, const char *name, reach_value x, float epsilon) {
    reach_graph_claim(graph, name);
    const reach_tensor gamma = reach_graph_weight(graph, name, "weight");
    const reach_tensor beta = reach_graph_weight(graph, name, "bias");
    const node *in = row_major_input(graph, &x);
    if (!in)
        return NO_VALUE;
    row_op row = rows_of(in->shape);
    row.epsilon = epsilon;
    if (!reach_graph_expect(graph, name, "weight", gamma, (reach_shape){1, {row.columns}}) ||
        !reach_graph_expect(graph, name, "bias", beta, gamma.shape))
        return NO_VALUE;
    return reach_graph_add(graph, name, "layer_norm",
                           (node){NODE_LAYER_NORM,
                                  {x.id},
                                  in->shape,
                                  REACH_ROW_MAJOR,
                                  .weights = {.gamma = gamma.data, .beta = beta.data},
                                  .row = row});
}

reach_value reach_softmax(reach_graph *graph, reach_value x) {
    const node *in = row_major_input(graph, &x);
    if (!in)
        return NO_VALUE;
    return reach_graph_add(
        graph, NULL, "softmax",
        (node){NODE_SOFTMAX, {x.id}, in->shape, REACH_ROW_MAJOR, .row = rows_of(in->shape)});
}

reach_value reach_dot_attention(reach_graph *graph, reach_value query, reach_value key,
                                reach_value value, int heads) {
    if (!reach_graph_node(graph, query) || !reach_graph_node(graph, key) ||
        !reach_graph_node(graph, value))
        return NO_VALUE;
    const reach_shape q = reach_graph_shape(graph, query), k = reach_graph_shape(graph, key);
    if (q.rank != 3 || !reach_shape_equal(k, (reach_shape){3, {q.dims[0], k.dims[1], q.dims[2]}}) ||
        !reach_shape_equal(k, reach_graph_shape(graph, value)))
        return reach_graph_fail(graph, NULL, "queries %s do not fit keys %s and values %s",
                                reach_shape_text(q).text, reach_shape_text(k).text,
                                reach_shape_text(reach_graph_shape(graph, value)).text);
    if (heads < 1 || q.dims[2] % heads)
        return reach_graph_fail(graph, NULL, "%d heads do not divide %zu features", heads,
                                q.dims[2]);
    return reach_graph_add(
        graph, NULL, "heads",
        (node){NODE_ATTENTION,
               {query.id, key.id, value.id},
               q,
               REACH_ROW_MAJOR,
               .attention = {q.dims[0], heads, q.dims[1], k.dims[1], q.dims[2] / heads, 0}});
}

reach_value reach_attention(reach_graph *graph, const char *name, reach_value x,
                            reach_value context, int heads) {
    static const char *const kinds[] = {"query", "key", "value"};
    reach_graph_claim(graph, name);
    reach_graph_enter(graph, "%s", name);
    const reach_tensor weight = reach_graph_weight(graph, NULL, "in_proj_weight");
    const reach_tensor bias = reach_graph_weight(graph, NULL, "in_proj_bias");
    const reach_shape shape = reach_graph_shape(graph, x),
                      other = reach_graph_shape(graph, context);
    const size_t dim = shape.dims[2];
    if (reach_graph_node(graph, x) && (shape.rank != 3 || other.rank != 3 || other.dims[2] != dim))
        reach_graph_fail(graph, NULL,
                         "attention needs two of [batch, tokens, features], not %s and %s",
                         reach_shape_text(shape).text, reach_shape_text(other).text);

    reach_value parts[3] = {{0}};
    if (reach_graph_expect(graph, NULL, "in_proj_weight", weight,
                           (reach_shape){2, {3 * dim, dim}}) &&
        reach_graph_expect(graph, NULL, "in_proj_bias", bias, (reach_shape){1, {3 * dim}}))
        for (size_t i = 0; i < 3; i++)
            parts[i] = project(graph, NULL, kinds[i], i ? context : x, weight.data + i * dim * dim,
                               bias.data + i * dim, dim);
    x = reach_dot_attention(graph, parts[0], parts[1], parts[2], heads);
    return reach_graph_leave(graph, reach_linear(graph, "out_proj", x));
}
