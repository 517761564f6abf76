#include "table.h"

#include <csv.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_BYTES = 64 << 20, MAX_ROWS = 1000000, MAX_TITLE_ROWS = 100 };

typedef struct reader {
    table *table;
    const char *const *required, *const *choices;
    size_t cell_room, row_room;
    table_row row;   /* being read */
    size_t row_text; /* where its texts begin */
    size_t column;   /* of its next cell */
    int last_end;
    reach_status status;
    reach_error *error;
} reader;

static const char *text_in(const table *t, table_row row, size_t column) {
    return column < row.count ? t->texts + t->cells[row.first + column] : "";
}

/* Makes room for the item at `index`. Returns NULL, and leaves `items` alone, if it cannot. */
static void *grow(reader *r, void *items, size_t *room, size_t index, size_t size) {
    if (index < *room)
        return items;
    void *grown = reallocarray(items, 2 * index + 1, size);
    if (grown)
        *room = 2 * index + 1;
    else
        r->status = OUT_OF_MEMORY(r->error);
    return grown;
}

/* The size of the blank that `text` begins or ends with, or 0. Files that were joined have byte
 * order marks inside. */
static size_t blank_size(const char *text, size_t size, bool at_end) {
    static const char *const blanks[] = {" ", "\t", "\xc2\xa0", "\xef\xbb\xbf"};
    for (size_t i = 0; i < COUNT_OF(blanks); i++) {
        const size_t n = strlen(blanks[i]);
        if (n <= size && !memcmp(at_end ? text + size - n : text, blanks[i], n))
            return n;
    }
    return 0;
}

/* Empty cells are added only once another follows, since spreadsheets pad rows with them. */
static void take_cell(void *cell, size_t size, void *user) {
    reader *r = user;
    table *t = r->table;
    const char *text = cell;
    const size_t column = r->column++;
    for (size_t n; (n = blank_size(text, size, false)); size -= n)
        text += n;
    for (size_t n; (n = blank_size(text, size, true));)
        size -= n;
    if (!size || r->status != REACH_OK || r->row.count > MAX_COLUMNS)
        return;
    /* One cell past the limit is enough to tell that the row is too long. */
    const size_t index = r->row.first + (column < MAX_COLUMNS ? column : MAX_COLUMNS);
    uint32_t *cells = grow(r, t->cells, &r->cell_room, index, sizeof *cells);
    if (!cells)
        return;
    t->cells = cells;
    while (r->row.first + r->row.count <= index)
        cells[r->row.first + r->row.count++] = 0;
    cells[index] = (uint32_t)t->texts_size;
    char *copy = memcpy(t->texts + t->texts_size, text, size);
    copy[size] = '\0';
    table_unguard(copy);
    t->texts_size += strlen(copy) + 1;
}

static reach_status index_columns(table *t, table_row row, reach_error *error) {
    json_object_clear(t->columns);
    for (size_t column = 0; column < row.count; column++) {
        const name_key key = key_of(text_in(t, row, column), NAME_COLUMN);
        if (!json_object_get(t->columns, key.text))
            json_object_set_new_nocheck(t->columns, key.text, json_array());
        if (json_array_append_new(json_object_get(t->columns, key.text),
                                  json_integer((json_int_t)column)))
            return OUT_OF_MEMORY(error);
    }
    return REACH_OK;
}

static bool names_enough(const reader *r) {
    for (const char *const *name = r->required; *name; name++)
        if (table_column(r->table, *name) == NO_COLUMN)
            return false;
    for (const char *const *name = r->choices; *name; name++)
        if (table_column(r->table, *name) != NO_COLUMN)
            return true;
    return !*r->choices;
}

static bool take_header(reader *r) {
    r->status = index_columns(r->table, r->row, r->error);
    if (r->status != REACH_OK || !names_enough(r))
        return false;
    if (r->row.count > MAX_COLUMNS)
        r->status = DATA_ERROR(r->error, "it is past the limit of %d columns", MAX_COLUMNS);
    r->table->header = r->row;
    return true;
}

static bool repeats_header(const table *t, table_row row) {
    bool same = row.count == t->header.count;
    for (size_t column = 0; same && column < row.count; column++)
        same = !strcmp(text_in(t, row, column), table_heading(t, column));
    return same;
}

static bool take_data(reader *r) {
    table *t = r->table;
    table_row *rows = NULL;
    if (r->row.count > t->header.count)
        r->status = DATA_ERROR(r->error,
                               "row %u has more cells than the header has names; a cell that holds "
                               "the separator needs quotes",
                               r->row.place);
    else if (t->row_count == MAX_ROWS)
        r->status = DATA_ERROR(r->error, "it is past the limit of %d rows", MAX_ROWS);
    else if (!repeats_header(t, r->row))
        rows = grow(r, t->rows, &r->row_room, t->row_count, sizeof *rows);
    if (!rows)
        return false;
    t->rows = rows;
    rows[t->row_count++] = r->row;
    return true;
}

static bool may_go_on(const reader *r) {
    return r->status == REACH_OK && (r->table->header.count || r->row.place < MAX_TITLE_ROWS);
}

static void take_row(int end, void *user) {
    reader *r = user;
    table *t = r->table;
    const bool wanted = may_go_on(r) && r->row.count;
    r->row.place += r->column || r->last_end != '\r' || end != '\n';
    if (wanted && (t->header.count ? take_data(r) : take_header(r))) {
        r->row.first += r->row.count;
        r->row_text = t->texts_size;
    }
    t->texts_size = r->row_text;
    r->row.count = 0;
    r->column = 0;
    r->last_end = end;
}

static int is_space(unsigned char c) {
    return c == ' ';
}

/* Leaves the header empty if the table's separator shows none. */
static reach_status parse(reader r, const char *text) {
    enum { BLOCK_BYTES = 64 << 10 };
    struct csv_parser parser;
    csv_init(&parser, CSV_REPALL_NL);
    csv_set_delim(&parser, r.table->separator);
    csv_set_space_func(&parser, is_space);
    csv_set_blk_size(&parser, BLOCK_BYTES);
    r.table->texts_size = r.row_text = 1; /* empty cells share the zero at the start */
    while (*text && may_go_on(&r)) {
        const size_t size = strnlen(text, BLOCK_BYTES);
        if (csv_parse(&parser, text, size, take_cell, take_row, &r) < size)
            r.status = OUT_OF_MEMORY(r.error);
        text += size;
    }
    /* Otherwise a stray quote would swallow the rest of the file. */
    csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
    if (may_go_on(&r) && csv_fini(&parser, take_cell, take_row, &r) != 0 && r.table->header.count)
        r.status = DATA_ERROR(r.error, "a quote in row %u is never closed", r.row.place + 1);
    csv_free(&parser);
    return r.status;
}

static reach_status no_header(const reader *r) {
    reach_error_set(r->error, "no row names these columns:");
    const char *joint = " ";
    for (int list = 0; list < 2; list++, joint = *r->required ? ", and " : " ")
        for (const char *const *name = list ? r->choices : r->required; *name; name++) {
            const reach_error before = *r->error;
            reach_error_set(r->error, "%s%s%s", before.message, joint, *name);
            joint = list ? " or " : ", ";
        }
    return REACH_ERROR_DATA;
}

static reach_status find_separator(const reader *r, const char *text) {
    table *t = r->table;
    if (!(t->texts = calloc(strlen(text) + 2, 1)) || !(t->columns = json_object()))
        return OUT_OF_MEMORY(r->error);
    for (const char *separator = ",;\t|"; *separator; separator++) {
        t->separator = *separator;
        TRY(parse(*r, text));
        if (t->header.count)
            return REACH_OK;
    }
    return no_header(r);
}

reach_status table_read_any(const char *path, const char *const required[],
                            const char *const choices[], table *t, reach_error *error) {
    *t = (table){.path = path};
    char *text;
    TRY(load_text(path, MAX_BYTES, &text, error));
    const reach_status status = find_separator(
        &(reader){.table = t, .required = required, .choices = choices, .error = error}, text);
    free(text);
    TRY(name_file(status, path, error));
    for (const char *const *name = required; *name; name++)
        TRY(table_only_column(t, *name, &(size_t){0}, error));
    table_settle_decimal_marks(t);
    return REACH_OK;
}

reach_status table_read(const char *path, const char *const required[], table *t,
                        reach_error *error) {
    return table_read_any(path, required, (const char *[]){NULL}, t, error);
}

void table_free(table *t) {
    free(t->texts);
    free(t->cells);
    free(t->rows);
    json_decref(t->columns);
    *t = (table){0};
}

size_t table_rows(const table *t) {
    return t->row_count;
}

size_t table_columns(const table *t) {
    return t->header.count;
}

static const json_t *columns_named(const table *t, const char *name) {
    return json_object_get(t->columns, key_of(name, NAME_COLUMN).text);
}

size_t table_column(const table *t, const char *name) {
    const json_t *first = json_array_get(columns_named(t, name), 0);
    return first ? (size_t)json_integer_value(first) : NO_COLUMN;
}

reach_status table_only_column(const table *t, const char *name, size_t *column,
                               reach_error *error) {
    *column = table_column(t, name);
    return json_array_size(columns_named(t, name)) > 1
               ? DATA_ERROR(error, "%s: it has two columns named '%s'", t->path, name)
               : REACH_OK;
}

const char *table_heading(const table *t, size_t column) {
    return text_in(t, t->header, column);
}

const char *table_text(const table *t, size_t row, size_t column) {
    return text_in(t, t->rows[row], column);
}

reach_status table_blame(const table *t, size_t row, size_t column, const char *complaint,
                         reach_error *error) {
    return DATA_ERROR(error, "%s: row %u: the %s '%.200s' %s", t->path, t->rows[row].place,
                      table_heading(t, column), table_text(t, row, column), complaint);
}
