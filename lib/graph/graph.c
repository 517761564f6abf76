/* The bookkeeping of a graph: nodes, scopes, names, weights and the first failure. */
#include "graph/graph.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

reach_status reach_graph_create(reach_context *context, const reach_tensors *weights,
                                reach_graph **graph, reach_error *error) {
    *graph = NULL;
    reach_graph *g = reach_allocate_zeroed(context, 1, sizeof *g);
    if (!g)
        return OUT_OF_MEMORY(error);
    g->context = context;
    g->weights = weights;
    g->used = reach_allocate_zeroed(context, weights ? weights->entries.count : 0, sizeof(bool));
    if (!g->used || !LIST_PUSH(context, g->nodes, (node){NODE_NONE})) {
        reach_graph_destroy(g);
        return OUT_OF_MEMORY(error);
    }
    *graph = g;
    return REACH_OK;
}

void reach_graph_destroy(reach_graph *graph) {
    if (!graph)
        return;
    const reach_context *context = graph->context;
    for (size_t i = 0; i < graph->names.count; i++)
        reach_free(context, graph->names.items[i].path);
    reach_free(context, graph->names.items);
    reach_free(context, graph->nodes.items);
    reach_free(context, graph->inputs.items);
    reach_free(context, graph->outputs.items);
    reach_free(context, graph->claims.items);
    reach_free(context, graph->used);
    reach_free(context, graph);
}

/* Joins the parts that are not NULL or empty with dots. False if the path is too long. */
static bool join(path *joined, const char *scope, const char *name, const char *field) {
    name = name ? name : "";
    field = field ? field : "";
    return snprintf(joined->text, sizeof joined->text, "%s%s%s%s%s", scope,
                    *scope && *name ? "." : "", name, (*scope || *name) && *field ? "." : "",
                    field) < MAX_PATH_BYTES;
}

static path path_of(reach_graph *graph, const char *name, const char *field) {
    path joined;
    if (!join(&joined, graph->scope, name, field))
        reach_graph_fail(graph, name, "a path has at most %d bytes", MAX_PATH_BYTES - 1);
    return joined;
}

reach_value reach_graph_fail(reach_graph *graph, const char *name, const char *format, ...) {
    if (graph->status != REACH_OK)
        return NO_VALUE;
    char cause[sizeof graph->error.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    path where;
    join(&where, graph->scope, name, NULL);
    graph->status =
        FAIL(&graph->error, REACH_ERROR_DATA, "%s%s%s", where.text, *where.text ? ": " : "", cause);
    return NO_VALUE;
}

static bool succeeded(reach_graph *graph, bool allocated) {
    if (!allocated && graph->status == REACH_OK)
        graph->status = OUT_OF_MEMORY(&graph->error);
    return allocated;
}

void reach_graph_claim(reach_graph *graph, const char *name) {
    const path module = path_of(graph, name, NULL);
    succeeded(graph, LIST_PUSH(graph->context, graph->claims, module));
}

static bool lies_under(const char *key, const char *module) {
    while (*module && *key == *module)
        key++, module++;
    return !*module && (*key == '.' || !*key);
}

static void list_if_claimed(const reach_graph *graph, const char *key, name_list *list) {
    if (reach_is_batch_counter(key))
        return;
    for (size_t i = 0; i < graph->claims.count; i++)
        if (!*graph->claims.items[i].text || lies_under(key, graph->claims.items[i].text)) {
            reach_list_name(list, key);
            return;
        }
}

static name_list unread_weights(const reach_graph *graph) {
    const reach_tensors *weights = graph->weights;
    name_list unread = {0};
    for (size_t i = 0; weights && i < weights->entries.count; i++)
        if (!graph->used[i])
            list_if_claimed(graph, weights->entries.items[i].name, &unread);
    for (size_t i = 0; weights && i < weights->non_floats.count; i++)
        list_if_claimed(graph, weights->non_floats.items[i], &unread);
    return unread;
}

static reach_error describe(const char *what, const name_list *list) {
    reach_error text = {""};
    if (list->count)
        reach_error_set(&text, "%s weight%s: %s", what, list->count > 1 ? "s" : "",
                        reach_name_list_text(list).message);
    return text;
}

reach_status reach_graph_check(const reach_graph *graph, reach_error *error) {
    const name_list *missing = &graph->missing;
    if (graph->status != REACH_OK && !missing->count)
        return FAIL(error, graph->status, "%s", graph->error.message);
    const name_list unread = unread_weights(graph);
    if (missing->count || unread.count)
        return FAIL(error, missing->count ? REACH_ERROR_NOT_FOUND : REACH_ERROR_DATA, "%s%s%s",
                    describe("missing", missing).message,
                    missing->count && unread.count ? "; " : "",
                    describe("unexpected", &unread).message);
    return REACH_OK;
}

const node *reach_graph_node(reach_graph *graph, reach_value x) {
    if (x.id <= 0 || (size_t)x.id >= graph->nodes.count)
        reach_graph_fail(graph, NULL, "a layer was given a value that is not of this graph");
    return graph->status == REACH_OK ? &graph->nodes.items[x.id] : NULL;
}

reach_shape reach_graph_shape(const reach_graph *graph, reach_value x) {
    return graph->nodes.items[(size_t)x.id < graph->nodes.count ? x.id : 0].shape;
}

reach_tensor reach_graph_weight(reach_graph *graph, const char *name, const char *field) {
    const path key = path_of(graph, name, field);
    const size_t index = reach_tensors_index(graph->weights, key.text);
    if (index == SIZE_MAX) {
        reach_list_name(&graph->missing, key.text);
        reach_graph_fail(graph, name, "a weight is missing");
        return (reach_tensor){{0}, NULL};
    }
    const reach_tensor weight = graph->weights->entries.items[index].tensor;
    /* The check below is the first to read a mapped file, which can be slow. */
    const double done = (double)graph->used_count / (double)graph->weights->entries.count;
    if (graph->status == REACH_OK)
        graph->status = reach_progress(graph->context, REACH_STAGE_FILE, done, &graph->error);
    graph->used_count += !graph->used[index];
    graph->used[index] = true;
    if (graph->status == REACH_OK &&
        !reach_all_finite(graph->context, weight.data, reach_shape_count(weight.shape)))
        graph->status =
            FAIL(&graph->error, REACH_ERROR_DATA, "%s holds a NaN or an infinity", key.text);
    return graph->status == REACH_OK ? weight : (reach_tensor){{0}, NULL};
}

bool reach_graph_expect(reach_graph *graph, const char *name, const char *field,
                        reach_tensor weight, reach_shape shape) {
    if (graph->status == REACH_OK && !reach_shape_equal(weight.shape, shape))
        graph->status = FAIL(&graph->error, REACH_ERROR_DATA, "%s has the shape %s, but must be %s",
                             path_of(graph, name, field).text, reach_shape_text(weight.shape).text,
                             reach_shape_text(shape).text);
    return graph->status == REACH_OK;
}

static void remember(reach_graph *graph, const char *text, int id) {
    char *copy = reach_copy_text(graph->context, text, strlen(text));
    if (!succeeded(graph, copy && LIST_PUSH(graph->context, graph->names, (named_value){copy, id})))
        reach_free(graph->context, copy);
}

reach_value reach_graph_add(reach_graph *graph, const char *name, const char *kind, node added) {
    const size_t count = reach_shape_count(added.shape);
    if (count == SIZE_MAX || !count)
        reach_graph_fail(graph, name, "a tensor cannot have the shape %s",
                         reach_shape_text(added.shape).text);
    if (graph->nodes.count == MAX_NODES)
        reach_graph_fail(graph, name, "a graph has at most %d layers", MAX_NODES);
    if (graph->status != REACH_OK)
        return NO_VALUE;
    const int id = (int)graph->nodes.count;
    added.label = path_of(graph, name ? name : kind, NULL);
    if (!succeeded(graph, LIST_PUSH(graph->context, graph->nodes, added)))
        return NO_VALUE;
    if (name && added.kind != NODE_INPUT && added.kind != NODE_CONSTANT)
        remember(graph, added.label.text, id);
    return (reach_value){id};
}

reach_value reach_graph_input(reach_graph *graph, const char *name, reach_shape shape,
                              reach_layout layout) {
    if (shape.rank < 1 || (layout == REACH_CHANNELS_LAST && shape.rank != 5))
        return reach_graph_fail(graph, name, "an input needs an axis, or five if channels-last");
    const reach_value x =
        reach_graph_add(graph, name, "input", (node){NODE_INPUT, .shape = shape, .layout = layout});
    return succeeded(graph, LIST_PUSH(graph->context, graph->inputs, x.id)) ? x : NO_VALUE;
}

void reach_graph_output(reach_graph *graph, reach_value x, reach_layout layout) {
    x = reach_graph_as(graph, x, layout);
    const node *source = reach_graph_node(graph, x);
    if (!source)
        return;
    /* A step writes each output's buffer, and only that one. */
    bool taken = source->kind == NODE_INPUT || source->kind == NODE_CONSTANT;
    for (size_t i = 0; i < graph->outputs.count; i++)
        taken |= graph->outputs.items[i] == x.id;
    if (taken)
        x = reach_graph_add(graph, NULL, "copy",
                            (node){NODE_PERMUTE,
                                   {x.id},
                                   source->shape,
                                   layout,
                                   .permute = {{1, {reach_shape_count(source->shape)}}, {1}}});
    succeeded(graph, LIST_PUSH(graph->context, graph->outputs, x.id));
}

reach_value reach_graph_output_value(const reach_graph *graph, size_t index) {
    return index < graph->outputs.count ? (reach_value){graph->outputs.items[index]} : NO_VALUE;
}

reach_value reach_graph_name(reach_graph *graph, const char *name, reach_value x) {
    const path whole = path_of(graph, name, NULL);
    if (reach_graph_node(graph, x) && *whole.text)
        remember(graph, whole.text, x.id);
    return x;
}

void reach_graph_keep(reach_graph *graph, reach_value x) {
    if (reach_graph_node(graph, x))
        graph->nodes.items[x.id].kept = true;
}

void reach_graph_enter(reach_graph *graph, const char *format, ...) {
    char name[MAX_PATH_BYTES + 1];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    if (graph->scope_depth == MAX_SCOPES) {
        reach_graph_fail(graph, name, "scopes nest at most %d deep", MAX_SCOPES);
        return;
    }
    graph->scope_lengths[graph->scope_depth++] = strlen(graph->scope);
    memcpy(graph->scope, path_of(graph, name, NULL).text, sizeof graph->scope);
}

reach_value reach_graph_leave(reach_graph *graph, reach_value x) {
    if (!graph->scope_depth)
        return reach_graph_fail(graph, NULL, "there is no scope to leave");
    reach_graph_name(graph, NULL, x);
    graph->scope[graph->scope_lengths[--graph->scope_depth]] = '\0';
    return x;
}

reach_shape reach_graph_weight_shape(const reach_graph *graph, const char *name) {
    path key;
    const reach_tensor *weight =
        join(&key, graph->scope, name, NULL) ? reach_tensors_find(graph->weights, key.text) : NULL;
    return weight ? weight->shape : (reach_shape){0};
}

bool reach_graph_has(const reach_graph *graph, const char *format, ...) {
    char name[MAX_PATH_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    path module;
    /* Saying no once the graph is full ends a loop over numbered blocks. */
    if (!graph->weights || graph->nodes.count == MAX_NODES ||
        !join(&module, graph->scope, name, NULL))
        return false;
    for (size_t i = 0; i < graph->weights->entries.count; i++)
        if (lies_under(graph->weights->entries.items[i].name, module.text))
            return true;
    return false;
}

size_t reach_graph_module_count(const reach_graph *graph) {
    return graph->names.count;
}

const char *reach_graph_module(const reach_graph *graph, size_t index) {
    return index < graph->names.count ? graph->names.items[index].path : NULL;
}

reach_value reach_graph_find(reach_graph *graph, const char *wanted) {
    for (size_t i = graph->names.count; i--;)
        if (!strcmp(graph->names.items[i].path, wanted))
            return (reach_value){graph->names.items[i].id};
    return reach_graph_fail(graph, NULL, "the network has no module '%s'", wanted);
}
