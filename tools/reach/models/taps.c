#include "taps.h"

#include <stdlib.h>

tap *list_taps(reach_graph *graph, const reach_tensors *inputs, size_t *count) {
    *count = reach_graph_module_count(graph);
    tap *taps = calloc(*count, sizeof *taps);
    for (size_t i = 0; taps && i < *count; i++) {
        tap *t = &taps[i];
        t->name = reach_graph_module(graph, i);
        t->value = reach_graph_find(graph, t->name);
        t->shape = reach_graph_shape(graph, t->value);
        t->sample_floats = reach_shape_count(t->shape);
        t->shape.dims[0] *= reach_model_samples(inputs);
    }
    return taps;
}

typedef struct pass {
    const invocation *call;
    const reach_tensors *inputs;
    tap *taps;
    size_t count;
    tap_visitor *visit;
    bool unfused; /* the taps to visit */
    reach_plan *plan;
    reach_run *run;
    float *values, *logits;
} pass;

/* Several modules can have the same output. All see it before any replaces it. */
static void after_step(const pass *p, reach_value result, size_t sample) {
    const float *feed = NULL;
    bool read = false;
    for (const tap *t = p->taps; t < p->taps + p->count; t++) {
        if (t->value.id != result.id)
            continue;
        if (t->feed)
            feed = t->feed + sample * t->sample_floats;
        if (t->unfused != p->unfused)
            continue;
        if (!read)
            reach_run_read(p->run, p->values);
        read = true;
        p->visit(t, sample, p->values);
    }
    if (feed)
        reach_run_write(p->run, feed);
}

static bool holds(const reach_plan *plan, reach_value value) {
    for (size_t i = 0; i < reach_plan_step_count(plan); i++)
        if (reach_plan_step(plan, i)->result.id == value.id)
            return true;
    return false;
}

static reach_status run_pass(pass *p, const reach_graph *graph, reach_error *error) {
    reach_context *context = p->call->context;
    TRY(reach_plan_create(graph, &p->plan, error));
    TRY(reach_run_create(context, p->plan, &p->run, error));
    size_t largest = 1;
    for (tap *t = p->taps; t < p->taps + p->count; t++) {
        t->unfused |= !holds(p->plan, t->value);
        largest = t->sample_floats > largest ? t->sample_floats : largest;
    }
    p->values = malloc(largest * sizeof(float));
    p->logits = malloc(reach_shape_count(reach_plan_output_shape(p->plan, 0)) * sizeof(float));
    if (!p->values || !p->logits)
        return OUT_OF_MEMORY(error);

    const size_t steps = reach_plan_step_count(p->plan);
    for (size_t sample = 0; sample < reach_model_samples(p->inputs); sample++) {
        const float *inputs[REACH_MAX_INPUTS];
        TRY(name_file(reach_model_inputs(context, p->plan, p->inputs, sample, inputs, error),
                      p->call->operands[0], error));
        for (size_t i = 0; i < steps; i++) {
            show_progress(NULL, REACH_STAGE_NETWORK, (double)i / (double)steps);
            reach_run_step(p->run, i, inputs, &p->logits);
            after_step(p, reach_plan_step(p->plan, i)->result, sample);
        }
    }
    return REACH_OK;
}

static reach_status run_and_free(pass p, const reach_graph *graph, reach_error *error) {
    const reach_status status = run_pass(&p, graph, error);
    reach_run_destroy(p.run);
    reach_plan_destroy(p.plan);
    free(p.values);
    free(p.logits);
    return status;
}

reach_status run_taps(const invocation *call, reach_graph *graph, const reach_tensors *inputs,
                      tap *taps, size_t count, tap_visitor *visit, reach_error *error) {
    pass p = {call, inputs, taps, count, visit};
    TRY(run_and_free(p, graph, error));
    for (size_t i = 0; i < count; i++) {
        reach_graph_keep(graph, taps[i].value);
        p.unfused |= taps[i].unfused;
    }
    return p.unfused ? run_and_free(p, graph, error) : REACH_OK;
}
