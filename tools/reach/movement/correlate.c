#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../tables/table.h"
#include "movement.h"

static const double significant = 0.05;

typedef struct study {
    const char *column;
    table trials, separate;
    json_t *score_rows; /* of `separate`, by the key of their file */
    double *scores, *values;
} study;

/* The path without letter case, ".trc" and Windows's backslashes. */
static file_path key_of(const char *path) {
    file_path key;
    snprintf(key.text, sizeof key.text, "%s", path + (strncmp(path, "./", 2) ? 0 : 2));
    char *end = key.text;
    for (; *end; end++)
        *end = (char)(*end == '\\' ? '/' : tolower((unsigned char)*end));
    if (end - key.text > 4 && !strcmp(end - 4, ".trc"))
        end[-4] = '\0';
    return key;
}

static reach_status index_scores(study *s, const char *path, reach_error *error) {
    TRY(table_read(path, (const char *[]){"file", s->column, NULL}, &s->separate, error));
    const size_t column = table_column(&s->separate, "file");
    s->score_rows = json_object();
    for (size_t row = 0; row < table_rows(&s->separate); row++) {
        const file_path key = key_of(table_text(&s->separate, row, column));
        if (*key.text && json_object_get(s->score_rows, key.text))
            return table_blame(&s->separate, row, column, "is listed twice", error);
        if (json_object_set_new_nocheck(s->score_rows, key.text, json_integer((json_int_t)row)) !=
            0)
            return OUT_OF_MEMORY(error);
    }
    return REACH_OK;
}

/* The table of scores may leave out a file's leading folders. */
static reach_status read_score(const study *s, size_t row, double *score, reach_error *error) {
    if (!s->score_rows)
        return table_number(&s->trials, row, table_column(&s->trials, s->column), score, error);
    const size_t column = table_column(&s->trials, "file");
    const file_path key = key_of(table_text(&s->trials, row, column));
    for (const char *rest = key.text; rest; rest = strchr(rest, '/') ? strchr(rest, '/') + 1 : NULL)
        if (json_object_get(s->score_rows, rest))
            return table_number(&s->separate,
                                (size_t)json_integer_value(json_object_get(s->score_rows, rest)),
                                table_column(&s->separate, s->column), score, error);
    return table_blame(&s->trials, row, column, "has no row among the scores", error);
}

static reach_status add_correlations(const study *s, json_t *statistics, reach_error *error) {
    const size_t count = table_rows(&s->trials);
    size_t scored = 0;
    for (size_t row = 0; row < count; row++) {
        TRY(read_score(s, row, &s->scores[row], error));
        scored += !isnan(s->scores[row]);
    }
    if (scored < 3)
        return USAGE_ERROR(error, "%s: a correlation takes at least three trials with a score",
                           s->trials.path);
    for (const measure *m = measures; m->key; m++) {
        const size_t column = table_column(&s->trials, m->key);
        if (column == NO_COLUMN)
            continue;
        for (size_t row = 0; row < count; row++)
            TRY(table_number(&s->trials, row, column, &s->values[row], error));
        const reach_correlation c = reach_pearson(s->values, s->scores, count);
        json_object_set_new(statistics, m->key,
                            json_pack("{s:o, s:o, s:I}", "r", json_finite(c.r), "p_value",
                                      json_finite(c.p_value), "count", (json_int_t)c.count));
    }
    return json_object_size(statistics)
               ? REACH_OK
               : USAGE_ERROR(error, "%s: it has none of the columns of 'reach kinematics'",
                             s->trials.path);
}

static void print_text(const json_t *report) {
    printf("Pearson's r with %s\n%-28s%7s%10s%8s\n", printable(text_at(report, "column")).message,
           "", "r", "p", "Trials");
    for (const measure *m = measures; m->key; m++) {
        const json_t *c = json_object_get(json_object_get(report, "statistics"), m->key);
        if (c && isnan(number_at(c, "r")))
            printf("%-28s%7s%10s%8.0f\n", m->label, "none", "", number_at(c, "count"));
        else if (c)
            printf("%-28s%7.2f%10.2g%8.0f%s\n", m->label, number_at(c, "r"),
                   number_at(c, "p_value"), number_at(c, "count"),
                   number_at(c, "p_value") <= significant ? " *" : "");
    }
    printf("* p is at most %g, with no correction for the number of tests\n", significant);
}

static reach_status correlate(const invocation *call, study *s, json_t *report,
                              reach_error *error) {
    const bool joined = call->operand_count > 1;
    TRY(table_read(call->operands[0], (const char *[]){joined ? "file" : s->column, NULL},
                   &s->trials, error));
    if (joined)
        TRY(index_scores(s, call->operands[1], error));
    if (!(s->scores = calloc(table_rows(&s->trials) + 1, 2 * sizeof(double))))
        return OUT_OF_MEMORY(error);
    s->values = s->scores + table_rows(&s->trials);
    TRY(add_correlations(s, json_object_get(report, "statistics"), error));
    return print_report(call, json_incref(report), print_text, error);
}

static reach_status run(invocation *call, reach_error *error) {
    study s = {option(call, "column")};
    json_t *report = json_pack("{s:o, s:{}}", "column", json_text(s.column), "statistics");
    const reach_status status = correlate(call, &s, report, error);
    json_decref(report);
    json_decref(s.score_rows);
    table_free(&s.trials);
    table_free(&s.separate);
    free(s.scores);
    return status;
}

const command correlate_command = {
    "correlate",
    "Correlate the measures of many trials with clinical scores",
    "MEASURES.csv [SCORES.csv] --column NAME",
    "measures.csv scores.csv --column FMA",
    .least_operands = 1,
    .most_operands = 2,
    .options = {{"column", "NAME", "the scores' column, in SCORES.csv or else in MEASURES.csv", 0,
                 true},
                OPTION_JSON},
    .run = run,
};
