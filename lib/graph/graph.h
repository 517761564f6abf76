/* A graph is a list of nodes in the order that they were added, which is an order of execution. */
#ifndef REACH_GRAPH_GRAPH_H
#define REACH_GRAPH_GRAPH_H

#include "base/tensors.h"
#include "ops/op.h"
#include "reach/graph.h"

enum { MAX_PATH_BYTES = 256, MAX_SCOPES = 16, MAX_NODES = 1 << 14 };

typedef struct path {
    char text[MAX_PATH_BYTES];
} path;

typedef enum node_kind {
    NODE_NONE, /* node 0, which stands for no input; and nodes that planning has removed */
    NODE_INPUT,
    NODE_CONSTANT,
    NODE_CONV,
    NODE_POOL,
    NODE_POINTWISE,
    NODE_LAYER_NORM,
    NODE_SOFTMAX,
    NODE_ATTENTION,
    NODE_PERMUTE,
    NODE_CONCAT,
} node_kind;

typedef struct node {
    node_kind kind;
    int in[OP_INPUTS];
    reach_shape shape;
    reach_layout layout;
    int other_layout; /* its copy in the other layout, once there is one */
    bool kept;        /* from fusion */
    path label;       /* what messages and the profile call it */
    op_weights weights;
    size_t weight_count; /* of weights.weight */
    union {
        conv conv;
        pool_op pool;
        row_op row;
        attention_op attention;
        permute_op permute;
        concat_op concat;
    };
} node;

typedef struct named_value {
    char *path;
    int id;
} named_value;

struct reach_graph {
    reach_context *context;
    const reach_tensors *weights;
    LIST(node) nodes;
    LIST(named_value) names;
    LIST(int) inputs, outputs;

    char scope[MAX_PATH_BYTES];
    size_t scope_lengths[MAX_SCOPES], scope_depth;

    LIST(path) claims; /* modules whose weights must all be read */
    bool *used;        /* for each weight */
    size_t used_count;
    name_list missing;
    reach_status status;
    reach_error error;
};

#define NO_VALUE ((reach_value){0})

/* Keeps the first failure, as "path: message". `name` may be NULL. Returns NO_VALUE. */
reach_value reach_graph_fail(reach_graph *graph, const char *name, const char *format, ...)
    REACH_PRINTF(3, 4);

/* NULL if `x` is not a value or the graph has failed. Valid until the next node is added. */
const node *reach_graph_node(reach_graph *graph, reach_value x);

/* The weight "scope.name.field"; either part may be NULL. If it is missing or not finite, the graph
 * fails and its data is NULL. Layers look up weights first, so that all missing ones get listed. */
reach_tensor reach_graph_weight(reach_graph *graph, const char *name, const char *field);
/* Fails the graph unless the weight has this shape. */
bool reach_graph_expect(reach_graph *graph, const char *name, const char *field,
                        reach_tensor weight, reach_shape shape);

/* `name` names the result; `kind` only labels it, where there is no name. */
reach_value reach_graph_add(reach_graph *graph, const char *name, const char *kind, node added);

/* `x`, copied if it is in the other layout. */
reach_value reach_graph_as(reach_graph *graph, reach_value x, reach_layout layout);
/* A copy of `x` whose axis i is x's axis order[i], laid out row-major and then seen as `shape`. */
reach_value reach_graph_permute(reach_graph *graph, reach_value x, const int order[REACH_MAX_RANK],
                                reach_shape shape, reach_layout layout);

#endif
