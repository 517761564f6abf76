#include "table.h"

#include <csv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_BYTES = 64 << 20, MOST_COLUMNS = 1024, MOST_ROWS = 1000000, MOST_TITLE_ROWS = 100 };

typedef struct reader {
    table *table;
    const char *const *required;
    json_t *row;
    size_t cells, place;
    int last_end;
    reach_error problem; /* empty while there is none */
} reader;

static char *trim(char *text) {
    static const char no_break_space[] = "\xc2\xa0";
    for (size_t n; (n = strncmp(text, no_break_space, 2) ? strspn(text, " \t") : 2);)
        text += n;
    for (char *end = strchr(text, '\0'); end > text; *end = '\0')
        if (end - text >= 2 && !strcmp(end - 2, no_break_space))
            end -= 2;
        else if (end[-1] == ' ' || end[-1] == '\t')
            end--;
        else
            break;
    return text;
}

static bool same_name(const char *a, const char *b) {
    for (;; a++, b++) {
        a += strspn(a, " _-");
        b += strspn(b, " _-");
        if (!*a || strncasecmp(a, b, 1) != 0)
            return *a == *b;
    }
}

static size_t find(const json_t *names, const char *name, size_t first) {
    for (size_t i = first; i < json_array_size(names); i++)
        if (same_name(json_string_value(json_array_get(names, i)), name))
            return i;
    return NO_COLUMN;
}

/* Empty cells are added only once another follows, since spreadsheets pad rows with them. */
static void take_cell(void *cell, size_t size, void *user) {
    reader *r = user;
    char *text = size ? trim(cell) : "";
    if (*text && r->cells >= MOST_COLUMNS)
        reach_error_set(&r->problem, "it is past the limit of %d columns", MOST_COLUMNS);
    if (*text && !*r->problem.message) {
        while (json_array_size(r->row) < r->cells &&
               !json_array_append_new(r->row, json_string("")))
            ;
        table_unguard(text);
        if (json_array_append_new(r->row, json_string(text)))
            reach_error_set(&r->problem, "out of memory");
    }
    r->cells++;
}

static void try_header(reader *r) {
    for (const char *const *name = r->required; *name; name++)
        if (find(r->row, *name, 0) == NO_COLUMN)
            return;
    r->table->header = json_incref(r->row);
    for (const char *const *name = r->required; *name; name++)
        if (find(r->row, *name, find(r->row, *name, 0) + 1) != NO_COLUMN)
            reach_error_set(&r->problem, "it has two columns named '%s'", *name);
}

static void add_row(reader *r) {
    table *t = r->table;
    if (json_array_size(r->row) > json_array_size(t->header))
        reach_error_set(&r->problem,
                        "row %zu has more cells than the header has names; a cell that holds the "
                        "separator needs quotes",
                        r->place);
    else if (table_rows(t) == MOST_ROWS)
        reach_error_set(&r->problem, "it is past the limit of %d rows", MOST_ROWS);
    else if (json_array_append(t->rows, r->row) ||
             json_array_append_new(t->places, json_integer((json_int_t)r->place)))
        reach_error_set(&r->problem, "out of memory");
}

static void take_row(int end, void *user) {
    reader *r = user;
    r->place += r->cells || r->last_end != '\r' || end != '\n';
    r->last_end = end;
    r->cells = 0;
    if (!json_array_size(r->row) || *r->problem.message)
        return;
    if (!r->table->header)
        try_header(r);
    else if (!json_equal(r->row, r->table->header))
        add_row(r);
    json_decref(r->row);
    r->row = json_array();
}

static int is_space(unsigned char c) {
    return c == ' ';
}

/* Leaves the header NULL if this separator shows none. */
static reach_status parse(const char *text, char separator, const char *const required[], table *t,
                          reach_error *error) {
    reader r = {t, required, json_array()};
    struct csv_parser parser;
    csv_init(&parser, CSV_APPEND_NULL | CSV_REPALL_NL);
    csv_set_delim(&parser, separator);
    csv_set_space_func(&parser, is_space);
    while (*text && !*r.problem.message && (t->header || r.place < MOST_TITLE_ROWS)) {
        const size_t size = strnlen(text, 4096);
        if (csv_parse(&parser, text, size, take_cell, take_row, &r) < size)
            reach_error_set(&r.problem, "%s", csv_strerror(csv_error(&parser)));
        text += size;
    }
    /* Otherwise a stray quote would swallow the rest of the file. */
    csv_set_opts(&parser, CSV_APPEND_NULL | CSV_STRICT | CSV_STRICT_FINI);
    if (!*text && csv_fini(&parser, take_cell, take_row, &r) != 0 && t->header)
        reach_error_set(&r.problem, "a quote in row %zu is never closed", r.place + 1);
    csv_free(&parser);
    json_decref(r.row);
    return *r.problem.message ? USAGE_ERROR(error, "%s", r.problem.message) : REACH_OK;
}

reach_status table_read(const char *path, const char *const required[], table *t,
                        reach_error *error) {
    *t = (table){path, NULL, json_array(), json_array()};
    char *text;
    TRY(load_text(path, MOST_BYTES, &text, error));
    reach_status status = REACH_OK;
    for (const char *separator = ",;\t|"; *separator && !t->header && status == REACH_OK;
         separator++)
        status = parse(text, *separator, required, t, error);
    free(text);
    if (status == REACH_OK && !t->header) {
        json_t *names = json_array();
        for (const char *const *name = required; *name; name++)
            json_array_append_new(names, json_text(*name));
        status = USAGE_ERROR(error, "no row names these columns: %s", listed(names).message);
        json_decref(names);
    }
    return name_file(status, path, error);
}

void table_free(table *t) {
    json_decref(t->header);
    json_decref(t->rows);
    json_decref(t->places);
    *t = (table){0};
}

size_t table_rows(const table *t) {
    return json_array_size(t->rows);
}

size_t table_column(const table *t, const char *name) {
    return find(t->header, name, 0);
}

const char *table_text(const table *t, size_t row, size_t column) {
    const char *text = json_string_value(json_array_get(json_array_get(t->rows, row), column));
    return text ? text : "";
}

reach_status table_number(const table *t, size_t row, size_t column, double *number,
                          reach_error *error) {
    static const char *const missing[] = {"", "NA", "N/A", "#N/A", "NaN", "null", "none", "-"};
    const char *text = table_text(t, row, column);
    *number = NAN;
    for (size_t i = 0; i < COUNT_OF(missing); i++)
        if (!strcasecmp(text, missing[i]))
            return REACH_OK;
    char digits[64], *end;
    snprintf(digits, sizeof digits, "%s", text);
    char *comma = strchr(digits, ',');
    if (comma)
        *comma = '.';
    *number = strtod(digits, &end);
    return *end || !isfinite(*number) || strlen(text) >= sizeof digits
               ? table_blame(t, row, column, "is not a number", error)
               : REACH_OK;
}

reach_status table_blame(const table *t, size_t row, size_t column, const char *complaint,
                         reach_error *error) {
    return USAGE_ERROR(error, "%s: row %.0f: the %s '%.200s' %s", t->path,
                       json_number_value(json_array_get(t->places, row)),
                       json_string_value(json_array_get(t->header, column)),
                       table_text(t, row, column), complaint);
}
