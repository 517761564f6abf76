#include "graph/plan.h"

#include <string.h>

/* How much larger than a network's weights their transformed forms may be. */
enum { SPARE_BYTES = 128 << 20 };

static operation op_for(const reach_context *context, const node *n) {
    switch (n->kind) {
    case NODE_CONV: return reach_op_conv(context, n->conv);
    case NODE_POOL: return reach_op_pool(context, n->pool);
    case NODE_POINTWISE: return reach_op_pointwise(context, n->row);
    case NODE_LAYER_NORM: return reach_op_layer_norm(context, n->row);
    case NODE_SOFTMAX: return reach_op_softmax(context, n->row);
    case NODE_ATTENTION: return reach_op_attention(context, n->attention);
    case NODE_PERMUTE: return reach_op_permute(context, n->permute);
    default: return reach_op_concat(context, n->concat);
    }
}

static bool computes(const node *n) {
    return n->kind != NODE_NONE && n->kind != NODE_INPUT && n->kind != NODE_CONSTANT;
}

static void choose_algorithms(const reach_context *context, planned *nodes, size_t count) {
    for (size_t id = count - 1; id > 0; id--) {
        const node *n = &nodes[id].node;
        const size_t layers =
            nodes[id].later_layers + (n->kind == NODE_CONV && n->layout == REACH_CHANNELS_LAST);
        for (int i = 0; i < OP_INPUTS; i++)
            nodes[n->in[i]].later_layers = max_size(nodes[n->in[i]].later_layers, layers);
    }
    size_t spare_bytes = SPARE_BYTES;
    for (planned *p = nodes; p < nodes + count; p++)
        if (p->node.kind == NODE_CONV) {
            p->node.conv.later_layers = p->later_layers;
            reach_conv_choose(context, &p->node.conv, &spare_bytes);
        }
}

static size_t reserve_packed(reach_plan *plan, size_t floats) {
    const size_t at = plan->packed_floats;
    plan->packed_floats += round_up(floats, LINE_FLOATS);
    return at;
}

static reach_status make_steps(const reach_graph *graph, reach_plan *plan, planned *nodes,
                               reach_error *error) {
    const size_t count = graph->nodes.count;
    for (size_t id = 0; id < count; id++)
        plan->step_count += computes(&nodes[id].node);
    plan->steps = reach_allocate_zeroed(plan->context, plan->step_count, sizeof *plan->steps);
    if (!plan->steps)
        return OUT_OF_MEMORY(error);

    step *s = plan->steps;
    for (planned *p = nodes; p < nodes + count; p++) {
        if (p->node.kind == NODE_CONSTANT)
            p->place = (place){REGION_PACKED, reserve_packed(plan, p->node.weight_count)};
        if (!computes(&p->node))
            continue;
        s->op = op_for(plan->context, &p->node);
        s->packed_at = reserve_packed(plan, s->op.packed_floats);
        s->name = p->node.label;
        s->shape = p->node.shape;
        s->layout = p->node.layout;
        s->info = (reach_step){
            s->name.text, s->op.algorithm, {(int)(p - nodes)}, s->op.flops, s->op.executed_flops};
        plan->scratch_floats =
            max_size(plan->scratch_floats, round_up(s->op.scratch_floats, LINE_FLOATS));
        reach_log(plan->context, REACH_LOG_DEBUG, "%s: %s", s->name.text, s->op.algorithm);
        p->step = s++;
    }
    return REACH_OK;
}

static reach_status connect_steps(const reach_graph *graph, reach_plan *plan, planned *nodes,
                                  reach_error *error) {
    plan->input_count = graph->inputs.count;
    plan->output_count = graph->outputs.count;
    const size_t ports = plan->input_count + plan->output_count;
    plan->ports = reach_allocate(plan->context, ports, sizeof *plan->ports);
    if (!plan->ports)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < ports; i++) {
        const bool input = i < plan->input_count;
        const size_t number = input ? i : i - plan->input_count;
        planned *value = &nodes[input ? graph->inputs.items[number] : graph->outputs.items[number]];
        value->place = (place){input ? REGION_INPUT : REGION_OUTPUT, number};
        plan->ports[i] = (port){value->node.label, value->node.shape};
    }
    TRY(reach_place_values(plan, nodes, graph->nodes.count, error));
    for (const planned *p = nodes; p < nodes + graph->nodes.count; p++)
        if (p->step) {
            p->step->out = p->place;
            for (int i = 0; i < OP_INPUTS; i++)
                p->step->in[i] = nodes[p->node.in[i]].place;
        }
    return REACH_OK;
}

static reach_status pack_weights(const reach_graph *graph, reach_plan *plan, const planned *nodes,
                                 reach_error *error) {
    const reach_context *context = plan->context;
    op_call call = {.context = context};
    for (size_t i = 0; i < plan->step_count; i++)
        call.scratch_stride = max_size(
            call.scratch_stride, round_up(plan->steps[i].op.pack_scratch_floats, LINE_FLOATS));
    call.scratch = reach_allocate(context, context->threads * call.scratch_stride, sizeof(float));
    plan->packed = reach_allocate(context, plan->packed_floats, sizeof(float));
    reach_status status = call.scratch && plan->packed ? REACH_OK : OUT_OF_MEMORY(error);

    for (const planned *p = nodes; status == REACH_OK && p < nodes + graph->nodes.count; p++) {
        const node *n = &p->node;
        if (n->kind == NODE_CONSTANT)
            memcpy(plan->packed + p->place.at, n->weights.weight, n->weight_count * sizeof(float));
        if (!p->step || !p->step->op.pack)
            continue;
        call.packed = plan->packed + p->step->packed_at;
        p->step->op.pack(&p->step->op, &n->weights, &call);
        /* Otherwise the file and its packed copy would both count against memory. */
        reach_tensors_evict(graph->weights, n->weights.weight, n->weight_count);
        status = reach_progress(context, REACH_STAGE_WEIGHTS,
                                (double)p->step->packed_at / (double)plan->packed_floats, error);
    }
    reach_free(context, call.scratch);
    return status;
}

static reach_status build(const reach_graph *graph, reach_plan_options options, reach_plan *plan,
                          planned *nodes, reach_error *error) {
    for (size_t id = 0; id < graph->nodes.count; id++)
        nodes[id] = (planned){.node = graph->nodes.items[id]};
    reach_prune(graph, nodes);
    if (options.convolution == REACH_CONVOLUTION_FASTEST) /* one with no tile is direct */
        choose_algorithms(plan->context, nodes, graph->nodes.count);
    reach_fuse(graph, nodes);
    TRY(make_steps(graph, plan, nodes, error));
    TRY(connect_steps(graph, plan, nodes, error));
    return pack_weights(graph, plan, nodes, error);
}

reach_status reach_plan_create_with(const reach_graph *graph, const reach_plan_options *given,
                                    reach_plan **plan, reach_error *error) {
    *plan = NULL;
    const reach_plan_options options = given ? *given : (reach_plan_options){0};
    if ((unsigned)options.convolution > REACH_CONVOLUTION_DIRECT)
        return FAIL(error, REACH_ERROR_ARGUMENT, "there is no convolution algorithm %d",
                    (int)options.convolution);
    TRY(reach_graph_check(graph, error));
    if (!graph->outputs.count)
        return FAIL(error, REACH_ERROR_ARGUMENT, "the graph has no output");
    reach_context *context = graph->context;
    reach_plan *made = reach_allocate(context, 1, sizeof *made);
    if (!made)
        return OUT_OF_MEMORY(error);
    *made = (reach_plan){.context = context};
    planned *nodes = reach_allocate(context, graph->nodes.count, sizeof *nodes);
    const reach_status status =
        nodes ? build(graph, options, made, nodes, error) : OUT_OF_MEMORY(error);
    reach_rest(context);
    reach_free(context, nodes);
    if (status == REACH_OK)
        *plan = made;
    else
        reach_plan_destroy(made);
    return status;
}

reach_status reach_plan_create(const reach_graph *graph, reach_plan **plan, reach_error *error) {
    return reach_plan_create_with(graph, NULL, plan, error);
}

void reach_plan_destroy(reach_plan *plan) {
    if (!plan)
        return;
    reach_free(plan->context, plan->steps);
    reach_free(plan->context, plan->ports);
    reach_free(plan->context, plan->packed);
    reach_free(plan->context, plan);
}

size_t reach_plan_step_count(const reach_plan *plan) {
    return plan->step_count;
}

const reach_step *reach_plan_step(const reach_plan *plan, size_t index) {
    return index < plan->step_count ? &plan->steps[index].info : NULL;
}

const char *reach_plan_input_name(const reach_plan *plan, size_t index) {
    return index < plan->input_count ? plan->ports[index].name.text : NULL;
}

reach_shape reach_plan_input_shape(const reach_plan *plan, size_t index) {
    return index < plan->input_count ? plan->ports[index].shape : (reach_shape){0};
}

reach_shape reach_plan_output_shape(const reach_plan *plan, size_t index) {
    return index < plan->output_count ? plan->ports[plan->input_count + index].shape
                                      : (reach_shape){0};
}
