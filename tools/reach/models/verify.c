#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rounding.h"
#include "verify_text.h"

/* No larger error in isolation passes as rounding: a comparison so coarse would assure nothing. */
static const double max_rounding = 0.1;

typedef enum verdict {
    VERDICT_AGREES,    /* within the tolerance */
    VERDICT_ROUNDING,  /* past it, by rounding alone */
    VERDICT_UNDECIDED, /* rounding is too large here to tell */
    VERDICT_DIFFERS,
} verdict;

typedef struct check {
    const reach_tensor *reference;
    double tolerance;
    bool tolerance_given; /* then it alone decides */
    comparison comparison;
    verdict verdict;
} check;

typedef struct verification {
    open_model model;
    reach_tensors *file, *dump; /* the second has the model's names */
    tap_session session;
    size_t modules;
    const char *output; /* the tap that holds the network's output, if any does */
    const precision *precision;
    check *checks;
    isolation *isolations; /* NULL unless some tap needed a closer look */
    json_t *unknown;
} verification;

static bool is_known(const tap_session *s, const char *name) {
    for (size_t i = 0; i < s->count; i++)
        if (!strcmp(s->taps[i].name, name))
            return true;
    return !strcmp(name, "input.rgb") || !strcmp(name, "input.flow");
}

/* Keeps the taps that the dump has. */
static reach_status match_taps(verification *v, reach_error *error) {
    tap_session *s = &v->session;
    v->modules = reach_graph_module_count(s->graph);
    if (!(v->checks = calloc(s->count, sizeof *v->checks)) || !(v->unknown = json_array()))
        return OUT_OF_MEMORY(error);
    size_t kept = 0;
    for (size_t i = 0; i < s->count; i++) {
        tap t = s->taps[i];
        const reach_tensor *reference = reach_tensors_find(v->dump, t.name);
        if (!reference)
            continue;
        t.reference = reach_shape_equal(t.shape, reference->shape) ? reference : NULL;
        if (t.value.id == reach_graph_output_value(s->graph, 0).id)
            v->output = t.name;
        v->checks[kept].reference = reference;
        s->taps[kept++] = t;
    }
    s->count = kept;
    const char *name;
    for (size_t i = 0; (name = reach_tensors_name(v->dump, i)); i++)
        if (!is_known(s, name))
            json_array_append_new(v->unknown, json_text(name));
    if (kept)
        return REACH_OK;
    const reach_error others = listed(v->unknown);
    return DATA_ERROR(
        error, "%s: there is nothing to compare, since it has no module of this model%s%s",
        s->call->operands[0], *others.message ? "; --rename can map its " : "", others.message);
}

/* Applies either the plain numbers or the patterns, in the order given. */
static reach_status apply_tolerances(verification *v, bool patterns, reach_error *error) {
    const tap_session *s = &v->session;
    const char *text;
    for (size_t given = 0; (text = option_at(s->call, "tolerance", given)); given++) {
        const char *equals = strrchr(text, '='), *number = equals ? equals + 1 : text;
        char pattern[REACH_MAX_NAME], *end;
        const double tolerance = strtod(number, &end);
        if (end == number || *end || !isfinite(tolerance) || tolerance < 0)
            return USAGE_ERROR(error, "--tolerance takes a number or PATTERN=NUMBER, not '%s'",
                               text);
        if (patterns != (equals != NULL))
            continue;
        snprintf(pattern, sizeof pattern, "%.*s", equals ? (int)(equals - text) : 1,
                 equals ? text : "*");
        bool matched = false;
        for (size_t i = 0; i < s->count; i++)
            if (fnmatch(pattern, s->taps[i].name, FNM_EXTMATCH) == 0) {
                matched = v->checks[i].tolerance_given = true;
                v->checks[i].tolerance = tolerance;
            }
        if (!matched)
            return USAGE_ERROR(error, "--tolerance: no tap matches '%s'", pattern);
    }
    return REACH_OK;
}

static reach_status set_tolerances(verification *v, reach_error *error) {
    v->precision = precision_of(v->session.taps, v->session.count);
    for (size_t i = 0; i < v->session.count; i++)
        v->checks[i].tolerance = v->precision->tolerance;
    TRY(apply_tolerances(v, false, error));
    return apply_tolerances(v, true, error);
}

static void check_tap(void *user, const tap *t, size_t sample, const float *values,
                      const float *perturbed) {
    (void)perturbed;
    const verification *v = user;
    if (t->reference)
        compare(&v->checks[t - v->session.taps].comparison, values,
                t->reference->data + sample * t->sample_floats, t->sample_floats);
}

/* Infinite where the shapes differ, or a value is not finite. */
static double error_of(const comparison *c) {
    return c->count && !c->our_nans && !c->reference_nans ? relative_error(c) : INFINITY;
}

/* A tap past its tolerance passes if neither it nor any before it differs by more than rounding in
 * isolation. One that does is to blame, even if its error grows past the tolerance only later. The
 * last tap past its tolerance is `end` - 1. */
static void judge_rounding(verification *v, size_t end, bool isolated) {
    bool sound_so_far = true;
    for (size_t i = 0; i < end; i++) {
        check *c = &v->checks[i];
        const double whole = error_of(&c->comparison);
        const double own =
            isfinite(whole) ? fmin(whole, error_of(&v->isolations[i].reference)) : whole;
        const double limit = rounding_limit(&v->isolations[i], v->precision);
        const bool sound = own <= fmin(limit, max_rounding);
        const bool excused = sound && (sound_so_far || isolated);
        sound_so_far &= sound;
        if (c->tolerance_given)
            continue;
        if (c->verdict == VERDICT_DIFFERS && excused)
            c->verdict = VERDICT_ROUNDING;
        else if (!sound && (c->verdict == VERDICT_DIFFERS || !isolated))
            c->verdict = isfinite(own) && own <= limit ? VERDICT_UNDECIDED : VERDICT_DIFFERS;
    }
}

static reach_status judge(verification *v, reach_error *error) {
    tap_session *s = &v->session;
    const bool isolated = option(s->call, "isolate");
    TRY(run_taps(s, &(tap_visitor){.visit = check_tap, .isolates = isolated, .user = v}, error));
    size_t end = 0;
    for (size_t i = 0; i < s->count; i++) {
        check *c = &v->checks[i];
        const double found = error_of(&c->comparison);
        c->verdict = found <= c->tolerance ? VERDICT_AGREES : VERDICT_DIFFERS;
        if (c->verdict == VERDICT_DIFFERS && isfinite(found) && !c->tolerance_given)
            end = i + 1;
    }
    if (!end)
        return REACH_OK;
    if (!(v->isolations = calloc(s->count, sizeof *v->isolations)))
        return OUT_OF_MEMORY(error);
    TRY(isolate_taps(s, v->precision, v->isolations, error));
    judge_rounding(v, end, isolated);
    return REACH_OK;
}

static bool passes(const check *c) {
    return c->verdict == VERDICT_AGREES || c->verdict == VERDICT_ROUNDING;
}

static json_t *tap_json(const verification *v, size_t index) {
    static const char *const verdicts[] = {"agrees", "rounding", "undecided", "differs"};
    const tap *t = &v->session.taps[index];
    const check *c = &v->checks[index];
    json_t *made = json_pack("{s:s, s:b, s:s, s:b, s:f, s:o, s:o}", "name", t->name, "passed",
                             passes(c), "verdict", verdicts[c->verdict], "unfused", t->unfused,
                             "tolerance", c->tolerance, "shape", json_shape(t->shape),
                             "reference_shape", json_shape(c->reference->shape));
    if (!t->reference)
        return made;
    json_object_update_new(made, comparison_json(&c->comparison, t->shape));
    const isolation *alone = v->isolations ? &v->isolations[index] : NULL;
    json_object_update_new(
        made, json_pack("{s:o?, s:o?}", "isolated_error",
                        alone ? json_real(error_of(&alone->reference)) : NULL, "rounding_limit",
                        alone ? json_real(rounding_limit(alone, v->precision)) : NULL));
    return made;
}

static reach_status report(invocation *call, const verification *v, reach_error *error) {
    const tap_session *s = &v->session;
    json_t *taps = json_array();
    const char *first_failure = NULL;
    for (size_t i = 0; i < s->count; i++) {
        json_array_append_new(taps, tap_json(v, i));
        if (!first_failure && !passes(&v->checks[i]))
            first_failure = s->taps[i].name;
    }
    if (!first_failure && !v->output)
        first_failure = REACH_DUMP_OUTPUT;
    call->failed = first_failure;
    const size_t compared = s->count - (reach_tensors_find(v->dump, REACH_DUMP_OUTPUT) != NULL);
    return print_report(call,
                        json_pack("{s:b, s:s?, s:s?, s:I, s:I, s:s, s:b, s:o, s:O, s:I}", "passed",
                                  !call->failed, "first_failure", first_failure, "output",
                                  v->output, "modules", (json_int_t)v->modules, "modules_compared",
                                  (json_int_t)compared, "precision", v->precision->name, "isolated",
                                  option(call, "isolate") != NULL, "taps", taps, "unknown",
                                  v->unknown, "passed_over",
                                  (json_int_t)reach_tensors_origin(v->file).passed_over),
                        print_verification, error);
}

static reach_status verify(invocation *call, verification *v, reach_error *error) {
    const char *path = call->operands[0], *rules[MAX_GIVEN];
    TRY(model_open(call, &v->model, error));
    TRY(reach_tensors_load(call->context, path, &v->file, error));
    TRY(name_file(
        reach_tensors_rename(v->file, rules, option_all(call, "rename", rules), &v->dump, error),
        path, error));
    v->session = (tap_session){.call = call, .graph = v->model.graph, .inputs = v->dump};
    TRY(list_taps(&v->session, error));
    TRY(match_taps(v, error));
    TRY(set_tolerances(v, error));
    TRY(judge(v, error));
    return report(call, v, error);
}

static reach_status run(invocation *call, reach_error *error) {
    TRY(open_context(call, error));
    verification v = {0};
    const reach_status status = verify(call, &v, error);
    json_decref(v.unknown);
    free(v.isolations);
    free(v.checks);
    close_taps(&v.session);
    reach_tensors_destroy(v.dump);
    reach_tensors_destroy(v.file);
    model_close(&v.model);
    return status;
}

const command verify_command = {
    "verify",
    "Compare a model's output and modules with a dump from PyTorch",
    "--model FILE DUMP",
    "--model model.safetensors dump.safetensors --isolate --tolerance 'cross.*=1e-3'",
    .least_operands = 1,
    .most_operands = 1,
    .options =
        {
            OPTION_MODEL,
            {"tolerance", "[TAPS=]X", "the relative error allowed; repeatable (default: rounding)"},
            {"isolate", NULL, "after each tap, go on from the reference's values"},
            OPTION_RENAME,
            OPTION_JSON,
            OPTIONS_COMPUTE,
        },
    .run = run,
};
