#include "trials.h"

#include <stdlib.h>

typedef struct study {
    invocation *call;
    const trial_kind *kind;
    reach_task task;
    void *user;
    json_t *reports, *rows; /* the second has a row a file, after its header */
    tidy tidy;
    trial_result trials[MAX_COMPARED]; /* the page's; otherwise the first serves for each in turn */
} study;

static json_t *table_header(const trial_kind *kind) {
    json_t *header = json_pack("[s]", "file");
    for (size_t i = 0; i < REACH_MEASURES; i++)
        if (measure_of(kind->source, i))
            json_array_append_new(header, json_string(measure_of(kind->source, i)->key));
    for (const char *const *key = kind->columns; *key; key++)
        json_array_append_new(header, json_string(*key));
    json_array_append_new(header, json_string("error"));
    return header;
}

static json_t *table_row_of(const json_t *header, const json_t *report) {
    json_t *row = json_array();
    size_t i;
    const json_t *key;
    json_array_foreach(header, i, key) {
        json_t *cell = json_object_get(report, json_string_value(key));
        cell = cell ? cell : json_object_get(measures_in(report), json_string_value(key));
        json_array_append(row, cell ? cell : json_null());
    }
    return row;
}

static void release(study *s, trial_result *t) {
    if (t->own)
        s->kind->release(s->call, t);
    free(t->own);
    json_decref(t->report);
    *t = (trial_result){0};
}

static reach_status add_trial(study *s, const char *path, trial_result *t, reach_error *error) {
    release(s, t);
    t->own = calloc(1, s->kind->own_bytes);
    t->report = json_pack("{s:o}", "file", json_text(path));
    if (!t->own || !t->report)
        return OUT_OF_MEMORY(error);
    const reach_status status = s->kind->measure(s->call, s->user, path, t, error);
    if (status != REACH_OK) {
        if (is_system_fault(status) || s->call->operand_count == 1 || option(s->call, "report"))
            return status;
        release(s, t);
        t->report =
            json_pack("{s:o, s:o}", "file", json_text(path), "error", json_text(error->message));
        s->call->failed = true;
    }
    json_t *names = json_pack("[O]", json_object_get(t->report, "file"));
    tidy_add(&s->tidy, names, t->report, &t->over_time);
    json_decref(names);
    const int failed =
        json_array_append_new(s->rows, table_row_of(json_array_get(s->rows, 0), t->report)) |
        (option(s->call, "json") ? json_array_append(s->reports, t->report) : 0);
    return failed || !names ? OUT_OF_MEMORY(error) : REACH_OK;
}

static void print_errors(const json_t *rows) {
    for (size_t i = 1; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *problem = json_string_value(json_array_get(row, json_array_size(row) - 1));
        if (problem)
            puts(problem);
    }
}

static reach_status give_results(study *s, reach_error *error) {
    const invocation *call = s->call;
    const char *output = option(call, "output");
    if (option(call, "report"))
        TRY(save_trials_page(option(call, "report"), s->kind, s->task, s->trials,
                             call->operand_count, error));
    TRY(tidy_save(&s->tidy, error));
    if (output)
        TRY(table_save(s->rows, output, error));
    if (call->operand_count == 1)
        return print_report(call, json_incref(s->trials->report), s->kind->print_text, error);
    if (option(call, "json"))
        return print_report(call, json_incref(s->reports), NULL, error);
    clear_progress();
    if (output)
        print_errors(s->rows);
    else
        table_print(stdout, s->rows);
    return REACH_OK;
}

static reach_status measure_all(study *s, reach_error *error) {
    const invocation *call = s->call;
    const size_t count = call->operand_count;
    const bool has_page = option(call, "report");
    if (has_page && count > MAX_COMPARED)
        return USAGE_ERROR(error, "--report shows one recording, or two side by side");
    json_t *leading = json_pack("[s]", "file");
    reach_status status = tidy_open(call, s->kind->source, s->task, leading, &s->tidy, error);
    if (status == REACH_OK && option(call, "output"))
        status = claim_table(option(call, "output"), s->kind->telling, leading, error);
    json_decref(leading);
    TRY(status);
    for (size_t i = 0; i < count; i++) {
        if (count > 1)
            count_progress("File", i + 1, count);
        TRY(add_trial(s, call->operands[i], &s->trials[has_page ? i : 0], error));
    }
    return give_results(s, error);
}

reach_status run_trials(invocation *call, const trial_kind *kind, reach_task task, void *user,
                        reach_error *error) {
    study s = {call,
               kind,
               task,
               user,
               .reports = json_array(),
               .rows = json_pack("[o]", table_header(kind))};
    const reach_status status = s.reports && s.rows ? measure_all(&s, error) : OUT_OF_MEMORY(error);
    for (size_t i = 0; i < MAX_COMPARED; i++)
        release(&s, &s.trials[i]);
    tidy_close(&s.tidy);
    json_decref(s.reports);
    json_decref(s.rows);
    return status;
}
