#include "results.h"

#include <string.h>

/* These follow the probabilities. */
static const char *const last_columns[] = {"trained_on", "provenance", "withheld", "error"};

typedef struct heading {
    char text[24];
} heading;

static heading probability_heading(size_t score) {
    heading h;
    snprintf(h.text, sizeof h.text, "p%zu", score);
    return h;
}

json_t *result_columns(const reach_model_info *model) {
    json_t *columns = json_pack("{s:n}", "score"), *known = provenance_json(model);
    int failed = !known;
    for (size_t i = 0; i < model->classes; i++)
        failed |= json_object_set_new(columns, probability_heading(i).text, json_null());
    for (size_t i = 0; i < COUNT_OF(last_columns); i++)
        failed |= json_object_set_new(columns, last_columns[i], json_null());
    failed |= json_object_update_existing(columns, known);
    json_decref(known);
    if (failed)
        json_decref(columns);
    return failed ? NULL : columns;
}

json_t *result_cells(const reach_result *result) {
    if (result->withheld) /* a row has a score or an error */
        return json_pack("{s:s, s:s}", "withheld", result->withheld, "error", result->withheld);
    const reach_assessment *a = &result->assessment;
    json_t *cells = json_pack("{s:i}", "score", a->score);
    int failed = 0;
    for (size_t i = 0; i < a->score_count; i++)
        failed |=
            json_object_set_new(cells, probability_heading(i).text, json_real(a->probabilities[i]));
    if (failed)
        json_decref(cells);
    return failed ? NULL : cells;
}

bool has_results(const table *t) {
    const size_t score = table_column(t, "score"), first = table_column(t, "p0");
    const size_t trained_on = table_column(t, "trained_on"), error = table_column(t, "error");
    return score < first && first < trained_on && trained_on < error && error != NO_COLUMN;
}

bool is_result(const table *t, size_t column) {
    const size_t score = table_column(t, "score");
    if (!has_results(t) || column < score || column > table_column(t, "error"))
        return false;
    bool ours = column == score;
    for (size_t i = 0; i < COUNT_OF(last_columns); i++)
        ours |= column == table_column(t, last_columns[i]);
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
