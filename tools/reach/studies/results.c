#include "results.h"

#include <string.h>

typedef struct heading {
    char text[24];
} heading;

static heading probability_heading(size_t score) {
    heading h;
    snprintf(h.text, sizeof h.text, "p%zu", score);
    return h;
}

static bool is_measure(const table *t, size_t column) {
    bool ours = column == table_column(t, "measured_repetitions");
    for (size_t i = 0; i < REACH_MEASURES; i++)
        ours |= measure_of(REACH_FROM_FLOW, i) &&
                column == table_column(t, reach_measure_describe(i)->key);
    return ours;
}

json_t *result_columns(const reach_model_info *model) {
    json_t *columns = json_object();
    int failed = 0;
    if (model) {
        failed |= json_object_set_new(columns, "score", json_null());
        for (size_t i = 0; i < model->classes; i++)
            failed |= json_object_set_new(columns, probability_heading(i).text, json_null());
        failed |= json_object_update_new(columns, provenance_json(model));
        json_object_del(columns, "caution");
    }
    failed |= json_object_set_new(columns, "measured_repetitions", json_null());
    for (size_t i = 0; i < REACH_MEASURES; i++)
        if (measure_of(REACH_FROM_FLOW, i))
            failed |= json_object_set_new(columns, reach_measure_describe(i)->key, json_null());
    failed |= json_object_update_new(columns, json_pack("{s:n, s:n}", "withheld", "error"));
    if (failed)
        json_decref(columns);
    return failed ? NULL : columns;
}

json_t *result_cells(const json_t *report, const json_t *columns) {
    const json_t *motion = json_object_get(report, "motion"), *usual;
    const json_t *probabilities = json_object_get(report, "probabilities");
    const bool has_model = text_at(report, "provenance");
    /* A row has a score, or with no model its measures; or else an error. */
    const char *withheld = has_model ? text_at(report, "withheld") : text_at(motion, "reason"),
               *key;
    json_t *cells = json_pack("{s:O?, s:s*, s:s*}", "score", json_object_get(report, "score"),
                              "withheld", withheld, "error", withheld);
    int failed = !report;
    for (size_t i = 0; i < json_array_size(probabilities); i++)
        failed |=
            json_object_set(cells, probability_heading(i).text, json_array_get(probabilities, i));
    json_object_foreach((json_t *)columns, key, usual) {
        if (json_is_number(json_object_get(motion, key)))
            failed |= json_object_set(cells, key, json_object_get(motion, key));
    }
    if (failed)
        json_decref(cells);
    return failed ? NULL : cells;
}

/* Where our columns begin: at the score, or with no model at the measures. NO_COLUMN if the table
 * is not ours. */
static size_t first_result(const table *t) {
    const size_t score = table_column(t, "score"), first = table_column(t, "p0"),
                 trained_on = table_column(t, "trained_on"), error = table_column(t, "error"),
                 measured = table_column(t, "measured_repetitions");
    if (error == NO_COLUMN)
        return NO_COLUMN;
    if (score < first && first < trained_on && trained_on < error)
        return score;
    return measured < table_column(t, "peak_speed_heights_s") &&
                   table_column(t, "peak_speed_heights_s") < error
               ? measured
               : NO_COLUMN;
}

bool has_results(const table *t) {
    return first_result(t) != NO_COLUMN;
}

bool is_result(const table *t, size_t column) {
    static const char *const names[] = {"score", "trained_on", "provenance", "withheld", "error"};
    if (column < first_result(t) || column > table_column(t, "error"))
        return false;
    bool ours = is_measure(t, column);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        ours |= column == table_column(t, names[i]);
    for (size_t i = 0; i < REACH_MAX_SCORES; i++)
        ours |= column == table_column(t, probability_heading(i).text);
    return ours;
}

reach_status probability_columns(const table *t, size_t columns[REACH_MAX_SCORES],
                                 reach_error *error) {
    for (size_t i = 0; i < REACH_MAX_SCORES; i++)
        TRY(table_only_column(t, probability_heading(i).text, &columns[i], error));
    return REACH_OK;
}
