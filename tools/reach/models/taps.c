#include "taps.h"

#include <stdlib.h>
#include <string.h>

reach_status list_taps(tap_session *s, reach_error *error) {
    const size_t modules = reach_graph_module_count(s->graph);
    if (!(s->taps = calloc(modules + 1, sizeof *s->taps)))
        return OUT_OF_MEMORY(error);
    for (s->count = 0; s->count <= modules; s->count++) {
        tap *t = &s->taps[s->count];
        const char *module = reach_graph_module(s->graph, s->count);
        t->name = module ? module : REACH_DUMP_OUTPUT;
        t->value =
            module ? reach_graph_find(s->graph, module) : reach_graph_output_value(s->graph, 0);
        t->shape = reach_graph_shape(s->graph, t->value);
        t->sample_floats = reach_shape_count(t->shape);
        t->shape.dims[0] *= reach_model_samples(s->inputs);
    }
    return REACH_OK;
}

void close_taps(tap_session *s) {
    reach_plan_destroy(s->own_plan);
    reach_plan_destroy(s->unfused_plan);
    free(s->taps);
}

static bool holds(const reach_plan *plan, reach_value value) {
    for (size_t i = 0; i < reach_plan_step_count(plan); i++)
        if (reach_plan_step(plan, i)->result.id == value.id)
            return true;
    return false;
}

static reach_status make_plans(tap_session *s, reach_error *error) {
    TRY(reach_plan_create(s->graph, &s->own_plan, error));
    bool any_unfused = false;
    for (tap *t = s->taps; t < s->taps + s->count; t++) {
        t->unfused = !holds(s->own_plan, t->value);
        any_unfused |= t->unfused;
        reach_graph_keep(s->graph, t->value);
    }
    return any_unfused ? reach_plan_create(s->graph, &s->unfused_plan, error) : REACH_OK;
}

/* One run of a plan, with room for the result of any step. */
typedef struct runner {
    reach_run *run;
    const float *inputs[REACH_MAX_INPUTS];
    float *changed_inputs[REACH_MAX_INPUTS], *values, *logits;
} runner;

typedef struct pass {
    const tap_session *session;
    const tap_visitor *visitor;
    const reach_plan *plan;
    runner plain, perturbed;
} pass;

static reach_shape result_shape(const pass *p, size_t step) {
    return reach_graph_shape(p->session->graph, reach_plan_step(p->plan, step)->result);
}

static float *new_floats(reach_shape shape) {
    return malloc(reach_shape_count(shape) * sizeof(float));
}

static reach_status start_runner(const pass *p, runner *r, reach_error *error) {
    TRY(reach_run_create(p->session->call->context, p->plan, &r->run, error));
    reach_shape largest = result_shape(p, 0);
    for (size_t i = 1; i < reach_plan_step_count(p->plan); i++)
        if (reach_shape_count(result_shape(p, i)) > reach_shape_count(largest))
            largest = result_shape(p, i);
    r->values = new_floats(largest);
    r->logits = new_floats(reach_plan_output_shape(p->plan, 0));
    return r->values && r->logits ? REACH_OK : OUT_OF_MEMORY(error);
}

static void free_runner(runner *r) {
    reach_run_destroy(r->run);
    for (size_t i = 0; i < REACH_MAX_INPUTS; i++)
        free(r->changed_inputs[i]);
    free(r->values);
    free(r->logits);
}

static reach_status perturb_inputs(pass *p, reach_error *error) {
    runner *r = &p->perturbed;
    for (size_t i = 0; i < REACH_MAX_INPUTS && reach_plan_input_name(p->plan, i); i++) {
        const reach_shape shape = reach_plan_input_shape(p->plan, i);
        if (!r->changed_inputs[i] && !(r->changed_inputs[i] = new_floats(shape)))
            return OUT_OF_MEMORY(error);
        r->inputs[i] = memcpy(r->changed_inputs[i], p->plain.inputs[i],
                              reach_shape_count(shape) * sizeof(float));
        p->visitor->perturb(p->visitor->user, r->changed_inputs[i], shape);
    }
    return REACH_OK;
}

/* Several modules can have the same output. All see it before any replaces it. Returns the values
 * that later layers are to get in its place, if any. */
static const float *visit_result(const pass *p, size_t step, size_t sample) {
    const tap_session *s = p->session;
    const float *replacement = NULL;
    bool read = false;
    for (const tap *t = s->taps; t < s->taps + s->count; t++) {
        if (t->value.id != reach_plan_step(p->plan, step)->result.id)
            continue;
        if (t->reference && p->visitor->isolates)
            replacement = t->reference->data + sample * t->sample_floats;
        if (t->unfused != (p->plan == s->unfused_plan))
            continue;
        if (!read)
            reach_run_read(p->plain.run, p->plain.values);
        read = true;
        p->visitor->visit(p->visitor->user, t, sample, p->plain.values, p->perturbed.values);
    }
    return replacement;
}

static void run_step(pass *p, size_t step, size_t sample) {
    const tap_visitor *v = p->visitor;
    const reach_shape shape = result_shape(p, step);
    runner *second = &p->perturbed;
    reach_run_step(p->plain.run, step, p->plain.inputs, &p->plain.logits);
    if (v->perturb) {
        reach_run_step(second->run, step, second->inputs, &second->logits);
        reach_run_read(second->run, second->values);
        v->perturb(v->user, second->values, shape);
    }
    const float *replacement = visit_result(p, step, sample);
    if (replacement)
        reach_run_write(p->plain.run, replacement);
    if (v->perturb && replacement) {
        memcpy(second->values, replacement, reach_shape_count(shape) * sizeof(float));
        v->perturb(v->user, second->values, shape);
    }
    if (v->perturb)
        reach_run_write(second->run, second->values);
}

static reach_status run_pass(pass *p, reach_error *error) {
    const tap_session *s = p->session;
    TRY(start_runner(p, &p->plain, error));
    if (p->visitor->perturb)
        TRY(start_runner(p, &p->perturbed, error));
    const size_t steps = reach_plan_step_count(p->plan);
    for (size_t sample = 0; sample < reach_model_samples(s->inputs); sample++) {
        TRY(name_file(reach_model_inputs(s->call->context, p->plan, s->inputs, sample,
                                         p->plain.inputs, error),
                      s->call->operands[0], error));
        if (p->visitor->perturb)
            TRY(perturb_inputs(p, error));
        for (size_t i = 0; i < steps; i++) {
            show_progress(NULL, REACH_STAGE_NETWORK, (double)i / (double)steps);
            run_step(p, i, sample);
        }
    }
    return REACH_OK;
}

static reach_status run_plan(const tap_session *s, const tap_visitor *visitor,
                             const reach_plan *plan, reach_error *error) {
    pass p = {.session = s, .visitor = visitor, .plan = plan};
    const reach_status status = run_pass(&p, error);
    free_runner(&p.plain);
    free_runner(&p.perturbed);
    return status;
}

reach_status run_taps(tap_session *s, const tap_visitor *visitor, reach_error *error) {
    if (!s->own_plan)
        TRY(make_plans(s, error));
    TRY(run_plan(s, visitor, s->own_plan, error));
    return s->unfused_plan ? run_plan(s, visitor, s->unfused_plan, error) : REACH_OK;
}
