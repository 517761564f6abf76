/* CSV: read as spreadsheets save it, and written so that no cell becomes a formula. */
#ifndef REACH_CLI_TABLE_H
#define REACH_CLI_TABLE_H

#include <stdio.h>

#include "../cli.h"

#define NO_COLUMN SIZE_MAX

typedef struct table {
    const char *path;
    json_t *header; /* the columns' names */
    json_t *rows;   /* each an array of texts, no longer than the header */
    json_t *places; /* each row's number as a spreadsheet shows it */
} table;

/* The header is the first row that has all of `required`, which ends with NULL. Rows above it,
 * blank rows and repeats of the header are passed over. Free the table even after a failure. */
reach_status table_read(const char *path, const char *const required[], table *t,
                        reach_error *error);
void table_free(table *t);

size_t table_rows(const table *t);
/* Letter case, spaces, hyphens and underscores do not count. NO_COLUMN if there is none. */
size_t table_column(const table *t, const char *name);
/* Without the blanks around it. "" if it is empty, or the column is NO_COLUMN. */
const char *table_text(const table *t, size_t row, size_t column);
/* With a decimal point or comma. NaN for an empty cell, or one such as "NA". */
reach_status table_number(const table *t, size_t row, size_t column, double *number,
                          reach_error *error);
/* A failure that names the file, the row, the column and its text, and then the `complaint`. */
reach_status table_blame(const table *t, size_t row, size_t column, const char *complaint,
                         reach_error *error);

/* table_write.c. `rows` holds arrays of texts, numbers and nulls, and begins with the header. */

void table_print(FILE *stream, const json_t *rows);
reach_status table_save(const json_t *rows, const char *path, reach_error *error);
/* Takes out the apostrophes that writing put in. */
void table_unguard(char *cell);

#endif
