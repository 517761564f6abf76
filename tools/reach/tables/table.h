/* CSV: read as spreadsheets save it, and written so that no cell becomes a formula. */
#ifndef REACH_CLI_TABLE_H
#define REACH_CLI_TABLE_H

#include <stdint.h>
#include <stdio.h>

#include "../cli.h"
#include "names.h"

#define NO_COLUMN SIZE_MAX

enum { MAX_COLUMNS = 1024 };

typedef struct table_row {
    uint32_t first, count; /* of `cells`, without the empty ones at its end */
    uint32_t place;        /* its number as a spreadsheet shows it */
} table_row;

typedef struct table {
    const char *path;
    char separator;
    char *texts; /* of all cells, each ended by a zero */
    size_t texts_size;
    uint32_t *cells; /* where each begins in `texts` */
    table_row header, *rows;
    size_t row_count;
    size_t summary_rows;             /* that `table_drop_summaries` took out */
    json_t *columns;                 /* by their names' keys: an array of those that have it */
    char decimal_marks[MAX_COLUMNS]; /* '.', ',', or 0 if a column does not settle it */
} table;

/* table.c */

/* The header is the first row that has all of `required`, which ends with NULL. Rows above it,
 * blank rows and repeats of the header are passed over. Free the table even after a failure. */
reach_status table_read(const char *path, const char *const required[], table *t,
                        reach_error *error);
/* The same, where the header must also have one of `choices`. */
reach_status table_read_any(const char *path, const char *const required[],
                            const char *const choices[], table *t, reach_error *error);
void table_free(table *t);

size_t table_rows(const table *t);
size_t table_columns(const table *t);
/* The first column of that name, as names.h matches them; or NO_COLUMN. */
size_t table_column(const table *t, const char *name);
/* The same, but two columns of that name are an error. */
reach_status table_only_column(const table *t, const char *name, size_t *column,
                               reach_error *error);
/* Both come without the blanks around them, and are "" if the column is NO_COLUMN. */
const char *table_heading(const table *t, size_t column);
const char *table_text(const table *t, size_t row, size_t column);
/* A failure that names the file, the row, the column and its text, and then the `complaint`. */
reach_status table_blame(const table *t, size_t row, size_t column, const char *complaint,
                         reach_error *error);

/* numbers.c */

/* With a decimal point or comma, and perhaps thousands separators. NaN for an empty cell, or one
 * such as "NA". One such as "1,200" is an error unless the table shows how to read it. */
reach_status table_number(const table *t, size_t row, size_t column, double *number,
                          reach_error *error);
/* The last step of `table_read`. */
void table_settle_decimal_marks(table *t);

/* summaries.c */

/* Takes out rows such as "Total" and "Mean". */
void table_drop_summaries(table *t);

/* table_write.c. A cell is a text, a number or null. `rows` holds arrays of cells, and begins with
 * the header. */

void table_print(FILE *stream, const json_t *rows);
reach_status table_save(const json_t *rows, const char *path, reach_error *error);
/* One cell, after a comma unless it is in column 0. The caller ends the line. */
void table_print_cell(FILE *stream, size_t column, const json_t *cell);
void table_print_text(FILE *stream, size_t column, const char *text);
/* Takes out the apostrophes that writing put in. */
void table_unguard(char *cell);

#endif
