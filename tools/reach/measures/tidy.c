/* Tables for statistics programs: a row a repetition, and a row a sample in time. */
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "measures.h"

typedef struct table_test {
    const char *const *telling;
    char *leading; /* the first headings, as they are written */
} table_test;

static bool is_ours(const char *heading) {
    static const char *const patterns[] = {
        "side",
        "score",
        "trained_on",
        "provenance",
        "withheld",
        "error",
        "hand_marker",
        "repetition",
        "start_s",
        "end_s",
        "time_s",
        "phase",
        "*_phase_s",
        "measured_repetitions",
        "interpolated_frames",
    };
    const time_series both[] = {series_of_motion(&(reach_motion){0}),
                                series_of_arm(&(reach_kinematics){0})};
    bool ours = false;
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        ours |= !fnmatch(patterns[i], heading, 0);
    for (size_t i = 0; i < REACH_MEASURES; i++)
        ours |= !strcmp(heading, reach_measure_describe(i)->key);
    for (const time_series *s = both; s < both + COUNT_OF(both); s++)
        for (size_t i = 0; i < s->column_count; i++)
            ours |= !strcmp(heading, s->columns[i].key);
    return ours;
}

/* Returns how many. */
static size_t print_cells(FILE *stream, size_t column, const json_t *cells) {
    for (size_t i = 0; i < json_array_size(cells); i++)
        table_print_cell(stream, column + i, json_array_get(cells, i));
    return json_array_size(cells);
}

static bool has_only_our_columns(const old_file *file, const void *detail) {
    const table_test *test = detail;
    if (strncmp(file->head, test->leading, strlen(test->leading)) != 0)
        return false;
    size_t told = 0;
    const char *at = file->head + strlen(test->leading);
    while (*at == ',') {
        char heading[64];
        const size_t size = strcspn(++at, ",\n");
        snprintf(heading, sizeof heading, "%.*s", (int)size, at);
        if (!is_ours(heading))
            return false;
        told += !strcmp(heading, test->telling[0]) || !strcmp(heading, test->telling[1]);
        at += size;
    }
    return told == 2;
}

reach_status claim_table(const char *path, const char *const telling[2], const json_t *leading,
                         reach_error *error) {
    table_test test = {.telling = telling};
    size_t size;
    FILE *stream = open_memstream(&test.leading, &size);
    if (stream)
        print_cells(stream, 0, leading);
    const output_kind kind = {"a table of this kind with no columns added", has_only_our_columns,
                              &test};
    const reach_status status =
        stream && !fclose(stream) ? claim_output(path, &kind, error) : OUT_OF_MEMORY(error);
    free(test.leading);
    return status;
}

static json_t *repetition_columns(int source, reach_task task, bool scores) {
    json_t *columns = json_pack("[sss]", "repetition", "start_s", "end_s");
    if (source == REACH_FROM_MARKERS)
        json_array_append_new(columns, json_string("side"));
    for (size_t i = 0; i < REACH_MEASURES; i++)
        if (measure_of(source, i))
            json_array_append_new(columns, json_string(measure_of(source, i)->key));
    for (const char *const *phase = phase_names(task); *phase; phase++)
        json_array_append_new(columns, json_sprintf("%s_phase_s", *phase));
    for (const char *const *key = (const char *[]){"score", "trained_on", "provenance", NULL};
         scores && *key; key++)
        json_array_append_new(columns, json_string(*key));
    json_array_append_new(columns, json_string("withheld"));
    json_array_append_new(columns, json_string("error"));
    return columns;
}

static json_t *series_columns(int source) {
    const time_series s = source == REACH_FROM_FLOW ? series_of_motion(&(reach_motion){0})
                                                    : series_of_arm(&(reach_kinematics){0});
    json_t *columns = json_pack("[sss]", "time_s", "repetition", "phase");
    for (size_t i = 0; i < s.column_count; i++)
        json_array_append_new(columns, json_string(s.columns[i].key));
    return columns;
}

static reach_status open_file(tidy_file *f, const char *const telling[2], const json_t *leading,
                              reach_error *error) {
    if (!f->path)
        return REACH_OK;
    size_t i, k;
    const json_t *theirs, *ours;
    json_array_foreach(leading, i, theirs) {
        json_array_foreach(f->columns, k, ours) {
            if (json_equal(theirs, ours))
                return DATA_ERROR(error,
                                  "%s: it has a column '%s' of its own, so rename the manifest's",
                                  f->path, json_string_value(ours));
        }
    }
    TRY(claim_table(f->path, telling, leading, error));
    if (!f->columns || !(f->stream = open_memstream(&f->text, &f->size)))
        return OUT_OF_MEMORY(error);
    print_cells(f->stream, print_cells(f->stream, 0, leading), f->columns);
    fputc('\n', f->stream);
    return REACH_OK;
}

reach_status tidy_open(const invocation *call, int source, reach_task task, const json_t *leading,
                       tidy *t, reach_error *error) {
    *t = (tidy){
        .repetitions = {option(call, "repetitions"),
                        repetition_columns(source, task, option(call, "model"))},
        .series = {option(call, "series"), series_columns(source)},
    };
    const bool flow = source == REACH_FROM_FLOW;
    TRY(open_file(&t->repetitions,
                  (const char *[]){"start_s", flow ? "peak_speed_heights_s" : "peak_speed_m_s"},
                  leading, error));
    return open_file(&t->series,
                     (const char *[]){"time_s", flow ? "speed_heights_s" : "hand_speed_m_s"},
                     leading, error);
}

/* What the whole recording gives each of its rows, and then the repetition's own. It may be NULL.
 */
static json_t *repetition_cells(const json_t *report, const json_t *repetition, size_t number) {
    const char *reason = text_at(measures_in(report), "reason");
    json_t *cells =
        json_pack("{s:s?, s:s?, s:s?, s:s?, s:s?}", "side", text_at(report, "side"), "trained_on",
                  text_at(report, "trained_on"), "provenance", text_at(report, "provenance"),
                  "error", text_at(report, "error"), "withheld", reason);
    if (!repetition)
        return cells;
    json_object_update(cells, (json_t *)repetition);
    json_object_set_new(cells, "repetition", json_integer((json_int_t)number));
    size_t i;
    const json_t *phase;
    json_array_foreach(json_object_get(repetition, "phases"), i, phase) {
        char key[64];
        snprintf(key, sizeof key, "%s_phase_s", text_at(phase, "name"));
        if (!text_at(repetition, "withheld"))
            json_object_set_new(cells, key,
                                json_real(number_at(phase, "end_s") - number_at(phase, "start_s")));
    }
    return cells;
}

static void add_repetitions(const tidy_file *f, const json_t *names, const json_t *report) {
    const json_t *repetitions = json_object_get(measures_in(report), "repetitions"), *key;
    for (size_t r = 0, c; r < json_array_size(repetitions) || r == 0; r++) {
        json_t *cells = repetition_cells(report, json_array_get(repetitions, r), r + 1);
        const size_t first = print_cells(f->stream, 0, names);
        json_array_foreach(f->columns, c, key) {
            table_print_cell(f->stream, first + c, json_object_get(cells, json_string_value(key)));
        }
        fputc('\n', f->stream);
        json_decref(cells);
    }
}

/* Moves `*index` on to the first of the spans that has not ended, and gives it if it has begun. */
static const json_t *span_at(const json_t *spans, size_t *index, double time_s) {
    while (*index < json_array_size(spans) &&
           number_at(json_array_get(spans, *index), "end_s") < time_s - 1e-9)
        ++*index;
    const json_t *span = json_array_get(spans, *index);
    return number_at(span, "start_s") <= time_s + 1e-9 ? span : NULL;
}

static void add_samples(FILE *stream, const json_t *names, const json_t *report,
                        const time_series *s) {
    const json_t *repetitions = json_object_get(measures_in(report), "repetitions");
    for (size_t i = 0, r = 0; i < s->count; i++) {
        const double time_s = s->first_s + (double)i / s->rate_hz;
        const json_t *repetition = span_at(repetitions, &r, time_s);
        const char *phase =
            text_at(span_at(json_object_get(repetition, "phases"), &(size_t){0}, time_s), "name");
        print_cells(stream, 0, names);
        fprintf(stream, repetition ? ",%.10g,%zu" : ",%.10g,", time_s, r + 1);
        fprintf(stream, ",%s", phase ? phase : "");
        for (const series *c = s->columns; c < s->columns + s->column_count; c++)
            fprintf(stream, isnan(c->values[i]) ? "," : ",%.6g", c->values[i]);
        fputc('\n', stream);
    }
}

void tidy_add(tidy *t, const json_t *names, const json_t *report, const time_series *over_time) {
    if (t->repetitions.stream)
        add_repetitions(&t->repetitions, names, report);
    if (t->series.stream)
        add_samples(t->series.stream, names, report, over_time);
}

static reach_status save_file(tidy_file *f, reach_error *error) {
    if (!f->stream)
        return REACH_OK;
    return fflush(f->stream) || ferror(f->stream)
               ? name_file(OUT_OF_MEMORY(error), f->path, error)
               : reach_file_save(f->path, f->text, f->size, error);
}

reach_status tidy_save(tidy *t, reach_error *error) {
    TRY(save_file(&t->repetitions, error));
    return save_file(&t->series, error);
}

static void close_file(tidy_file *f) {
    if (f->stream)
        fclose(f->stream);
    free(f->text);
    json_decref(f->columns);
}

void tidy_close(tidy *t) {
    close_file(&t->repetitions);
    close_file(&t->series);
}
