/* The columns that `reach batch` adds to a manifest's. */
#ifndef REACH_CLI_RESULTS_H
#define REACH_CLI_RESULTS_H

#include "../measures/measures.h"

/* An object with a key for each column, in order. Its value is the cell of a row that has none of
 * its own. `model` may be NULL. NULL if memory runs out. */
json_t *result_columns(const reach_model_info *model);
/* One row's own cells, by column, from the report of `assess`. */
json_t *result_cells(const json_t *report, const json_t *columns);

/* Whether `reach batch` wrote the table, in any release and with any model. */
bool has_results(const table *t);
/* Whether it added that column. */
bool is_result(const table *t, size_t column);
/* Finds p0, p1 and so on. `columns` gets NO_COLUMN for each that is missing. */
reach_status probability_columns(const table *t, size_t columns[REACH_MAX_SCORES],
                                 reach_error *error);

#endif
