#include <csv.h>
#include <stdlib.h>
#include <string.h>

#include "table.h"

/* Where a spreadsheet that splits at semicolons or tabs would begin a cell. */
static bool begins_cell(const char *cell, const char *at) {
    return at == cell || strchr(";\t\r\n", at[-1]);
}

/* Looks past apostrophes, so that guarding can be undone. */
static bool is_formula(const char *text) {
    char *end;
    text += strspn(text, "' \"");
    if (!*text || !strchr("=+-@", *text))
        return false;
    strtod(text, &end);
    return *end || strpbrk(text, "iInNxX");
}

void table_unguard(char *cell) {
    char *to = cell;
    bool begins = true;
    for (const char *at = cell; *at; at++) {
        if (!begins || *at != '\'' || !is_formula(at))
            *to++ = *at;
        begins = begins_cell(cell, at + 1);
    }
    *to = '\0';
}

void table_print_text(FILE *stream, size_t column, const char *text) {
    const bool quoted = strpbrk(text, ",;\"\t\r\n");
    if (column)
        fputc(',', stream);
    if (quoted)
        fputc(CSV_QUOTE, stream);
    for (const char *at = text; *at; at++) {
        if (begins_cell(text, at) && is_formula(at))
            fputc('\'', stream);
        if (*at == CSV_QUOTE)
            fputc(CSV_QUOTE, stream);
        fputc(*at, stream);
    }
    if (quoted)
        fputc(CSV_QUOTE, stream);
}

void table_print_cell(FILE *stream, size_t column, const json_t *cell) {
    table_print_text(stream, column, json_is_string(cell) ? json_string_value(cell) : "");
    if (json_is_number(cell))
        fprintf(stream, "%.*g", json_is_integer(cell) ? 15 : 7, json_number_value(cell));
}

void table_print(FILE *stream, const json_t *rows) {
    size_t r, c;
    const json_t *row, *cell;
    json_array_foreach(rows, r, row) {
        json_array_foreach(row, c, cell) {
            table_print_cell(stream, c, cell);
        }
        fputc('\n', stream);
    }
}

static void print_rows(FILE *stream, const void *rows) {
    table_print(stream, rows);
}

reach_status table_save(const json_t *rows, const char *path, reach_error *error) {
    return rows ? save_text(path, print_rows, rows, error) : OUT_OF_MEMORY(error);
}
