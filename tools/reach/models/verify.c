#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "comparison.h"
#include "taps.h"

static const double default_tolerance = 3e-4;

typedef struct check {
    const reach_tensor *reference;
    bool same_shape;
    double tolerance;
    comparison comparison;
} check;

typedef struct verification {
    open_model model;
    reach_tensors *file, *dump; /* the second has the model's names */
    tap *taps;
    check *checks;
    size_t count;
    json_t *unknown;
} verification;

static bool is_tapped(const verification *v, const char *name) {
    for (size_t i = 0; i < v->count; i++)
        if (!strcmp(v->taps[i].name, name))
            return true;
    return false;
}

static reach_status match_taps(const invocation *call, verification *v, reach_error *error) {
    size_t modules;
    v->taps = list_taps(v->model.graph, v->dump, &modules);
    v->checks = calloc(modules, sizeof *v->checks);
    if (!v->taps || !v->checks || !(v->unknown = json_array()))
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < modules; i++) {
        tap t = v->taps[i];
        const reach_tensor *reference = reach_tensors_find(v->dump, t.name);
        if (!reference)
            continue;
        check *c = t.user = &v->checks[v->count];
        *c = (check){reference, reach_shape_equal(t.shape, reference->shape), default_tolerance};
        t.feed = c->same_shape && option(call, "isolate") ? reference->data : NULL;
        v->taps[v->count++] = t;
    }
    const char *name;
    for (size_t i = 0; (name = reach_tensors_name(v->dump, i)); i++)
        if (!is_tapped(v, name) && strcmp(name, "input.rgb") != 0 &&
            strcmp(name, "input.flow") != 0)
            json_array_append_new(v->unknown, json_text(name));
    if (v->count)
        return REACH_OK;
    const reach_error others = listed(v->unknown);
    return USAGE_ERROR(
        error, "%s: there is nothing to compare, since it has no module of this model%s%s",
        call->operands[0], *others.message ? "; --rename can map its " : "", others.message);
}

/* Plain numbers apply first, and then patterns, in the order given. */
static reach_status set_tolerances(const invocation *call, verification *v, bool patterns,
                                   reach_error *error) {
    const char *text;
    for (size_t given = 0; (text = option_at(call, "tolerance", given)); given++) {
        const char *equals = strrchr(text, '='), *number = equals ? equals + 1 : text;
        char pattern[REACH_MAX_NAME], *end;
        const double tolerance = strtod(number, &end);
        if (end == number || *end || !isfinite(tolerance) || tolerance < 0)
            return USAGE_ERROR(error, "--tolerance takes a number or PATTERN=NUMBER, not '%s'",
                               text);
        snprintf(pattern, sizeof pattern, "%.*s", equals ? (int)(equals - text) : 1,
                 equals ? text : "*");
        bool matched = false;
        for (size_t i = 0; i < v->count; i++)
            if (fnmatch(pattern, v->taps[i].name, FNM_EXTMATCH) == 0) {
                matched = true;
                v->checks[i].tolerance = patterns == !!equals ? tolerance : v->checks[i].tolerance;
            }
        if (!matched)
            return USAGE_ERROR(error, "--tolerance: no tap matches '%s'", pattern);
    }
    return REACH_OK;
}

static void check_tap(const tap *t, size_t sample, const float *values) {
    check *c = t->user;
    if (c->same_shape)
        compare(&c->comparison, values, c->reference->data + sample * t->sample_floats,
                t->sample_floats);
}

static bool passes(const check *c) {
    return c->same_shape && !c->comparison.our_nans && !c->comparison.reference_nans &&
           relative_error(&c->comparison) <= c->tolerance;
}

static json_t *tap_json(const tap *t) {
    const check *c = t->user;
    json_t *made =
        json_pack("{s:s, s:b, s:b, s:f, s:o, s:o}", "name", t->name, "passed", passes(c), "unfused",
                  t->unfused, "tolerance", c->tolerance, "shape", json_shape(t->shape),
                  "reference_shape", json_shape(c->reference->shape));
    if (c->same_shape)
        json_object_update_new(made, comparison_json(&c->comparison, t->shape));
    return made;
}

static void print_tap(const json_t *t) {
    printf("%-44s %-4s %c ", text_at(t, "name"),
           json_is_true(json_object_get(t, "passed")) ? "ok" : "FAIL",
           json_is_true(json_object_get(t, "unfused")) ? 'u' : ' ');
    if (!json_object_get(t, "nans")) {
        printf("its shape is [%s], ", listed(json_object_get(t, "shape")).message);
        printf("and the reference's [%s]\n", listed(json_object_get(t, "reference_shape")).message);
        return;
    }
    printf("%9.2e %10.7f %5.0f/%-5.0f %9.2e [%s]\n", number_at(t, "error"), number_at(t, "cosine"),
           number_at(t, "nans"), number_at(t, "reference_nans"), number_at(t, "max_abs_error"),
           listed(json_object_get(t, "max_abs_error_at")).message);
}

static void print_text(const json_t *report) {
    printf("%-51s %9s %10s %11s %9s %s\n", "Tap", "Error", "Cosine", "NaNs/ref's", "Largest", "At");
    const json_t *taps = json_object_get(report, "taps"), *entry;
    size_t index, passed = 0, unfused = 0;
    json_array_foreach(taps, index, entry) {
        print_tap(entry);
        passed += json_is_true(json_object_get(entry, "passed"));
        unfused += json_is_true(json_object_get(entry, "unfused"));
    }
    putchar('\n');
    if (unfused)
        printf("u: fused away in the model's own plan, so taken from a second one (%zu taps).\n",
               unfused);
    json_array_foreach(json_object_get(report, "unknown"), index, entry) {
        printf("Not in the model, so not compared: %s\n",
               printable(json_string_value(entry)).message);
    }
    if (number_at(report, "passed_over") > 0)
        printf("Not floats, so not compared: %.0f tensors\n", number_at(report, "passed_over"));
    printf("%zu of %zu taps pass.", passed, json_array_size(taps));
    if (text_at(report, "first_failure"))
        printf(" The first failure is %s.", text_at(report, "first_failure"));
    putchar('\n');
}

static reach_status report(invocation *call, const verification *v, reach_error *error) {
    json_t *taps = json_array();
    const char *first_failure = NULL;
    for (size_t i = 0; i < v->count; i++) {
        json_array_append_new(taps, tap_json(&v->taps[i]));
        if (!first_failure && !passes(&v->checks[i]))
            first_failure = v->taps[i].name;
    }
    call->failed = first_failure;
    return print_report(call,
                        json_pack("{s:s?, s:b, s:o, s:O, s:I}", "first_failure", first_failure,
                                  "isolated", option(call, "isolate") != NULL, "taps", taps,
                                  "unknown", v->unknown, "passed_over",
                                  (json_int_t)reach_tensors_origin(v->file).passed_over),
                        print_text, error);
}

static reach_status verify(invocation *call, verification *v, reach_error *error) {
    const char *path = call->operands[0], *rules[MAX_GIVEN];
    TRY(model_open(call, &v->model, error));
    TRY(reach_tensors_load(call->context, path, &v->file, error));
    TRY(name_file(
        reach_tensors_rename(v->file, rules, option_all(call, "rename", rules), &v->dump, error),
        path, error));
    TRY(match_taps(call, v, error));
    TRY(set_tolerances(call, v, false, error));
    TRY(set_tolerances(call, v, true, error));
    TRY(run_taps(call, v->model.graph, v->dump, v->taps, v->count, check_tap, error));
    return report(call, v, error);
}

static reach_status run(invocation *call, reach_error *error) {
    TRY(open_context(call, error));
    verification v = {0};
    const reach_status status = verify(call, &v, error);
    json_decref(v.unknown);
    free(v.taps);
    free(v.checks);
    reach_tensors_destroy(v.dump);
    reach_tensors_destroy(v.file);
    model_close(&v.model);
    return status;
}

const command verify_command = {
    "verify",
    "Compare a model's modules with a dump from PyTorch",
    "--model FILE DUMP",
    "--model model.safetensors dump.safetensors --isolate --tolerance 'cross.*=1e-3'",
    .least_operands = 1,
    .most_operands = 1,
    .options =
        {
            OPTION_MODEL,
            {"tolerance", "[TAPS=]X", "the relative error allowed; repeatable (default: 3e-4)"},
            {"isolate", NULL, "after each tap, go on from the reference's values"},
            OPTION_RENAME,
            OPTION_JSON,
            OPTIONS_COMPUTE,
        },
    .run = run,
};
