/* Reads class names: one a line, either all plain and in order, or all with their numbers. */
#include <csv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../cli.h"

enum { MAX_BYTES = 4 << 20 };

/* Drops the blanks, empty cells and quotes that spreadsheets leave at the ends. */
static char *trim(char *text) {
    static const char padding[] = " \t,;\"";
    text += strspn(text, padding);
    for (char *end = strchr(text, '\0'); end > text && strchr(padding, end[-1]);)
        *--end = '\0';
    return text;
}

/* A row's first whole number, and its first other text. */
typedef struct numbering {
    json_t *numbers, *names; /* of the rows that have both */
    json_t *number, *name;
    bool spaced; /* a number and a name share one cell, as in "3 archery" */
} numbering;

static void take_cell(void *cell, size_t size, void *user) {
    numbering *t = user;
    char *text = size ? cell : "", *rest = text;
    const long number = *text >= '0' && *text <= '9' ? strtol(text, &rest, 10) : -1;
    if (number >= 0 && !strcmp(rest, ".0")) /* as pandas writes a column with gaps */
        rest += 2;
    if (number >= 0 && !t->number && (!*rest || (t->spaced && strchr(" :", *rest)))) {
        t->number = json_integer(number);
        text = rest + strspn(rest, " :");
    }
    if (*text && !t->name)
        t->name = json_string(text);
}

static void take_row(int end, void *user) {
    (void)end;
    numbering *t = user;
    if (t->number && t->name) {
        json_array_append(t->numbers, t->number);
        json_array_append(t->names, t->name);
    }
    json_decref(t->number);
    json_decref(t->name);
    t->number = t->name = NULL;
}

/* The names in the order of their numbers; NULL unless those count the classes from 0 or 1. */
static json_t *in_order(const numbering *t, size_t classes) {
    size_t first = 1;
    for (size_t i = 0; i < json_array_size(t->numbers); i++)
        first = json_integer_value(json_array_get(t->numbers, i)) ? first : 0;
    json_t *names = json_array_size(t->names) == classes ? json_array() : NULL;
    for (size_t i = 0; i < classes; i++)
        json_array_append_new(names, json_null());
    for (size_t i = 0; names && i < classes; i++) {
        const size_t index = json_integer_value(json_array_get(t->numbers, i)) - first;
        if (!json_is_null(json_array_get(names, index)) ||
            json_array_set(names, index, json_array_get(t->names, i))) {
            json_decref(names);
            names = NULL;
        }
    }
    return names;
}

/* Tries each separator. `most_rows` gets the most numbered rows that any of them found. */
static json_t *read_numbered(const char *text, size_t classes, size_t *most_rows) {
    json_t *names = NULL;
    for (const char *separator = ",;\t\x1f"; *separator && !names; separator++) {
        numbering t = {.numbers = json_array(), .names = json_array(), .spaced = !separator[1]};
        struct csv_parser parser;
        csv_init(&parser, CSV_APPEND_NULL);
        csv_set_delim(&parser, *separator);
        csv_parse(&parser, text, strlen(text), take_cell, take_row, &t);
        csv_fini(&parser, take_cell, take_row, &t);
        csv_free(&parser);
        names = in_order(&t, classes);
        *most_rows = json_array_size(t.names) > *most_rows ? json_array_size(t.names) : *most_rows;
        json_decref(t.numbers);
        json_decref(t.names);
    }
    return names;
}

static reach_status parse(char *text, size_t classes, json_t **names, reach_error *error) {
    size_t numbered = 0;
    if ((*names = read_numbered(text, classes, &numbered)))
        return REACH_OK;

    *names = json_array();
    for (char *line; (line = strsep(&text, "\r\n"));)
        if (*(line = trim(line)))
            json_array_append_new(*names, json_string(line));
    if (2 * numbered > json_array_size(*names))
        return DATA_ERROR(error,
                          "its %zu numbered lines do not count the model's %zu classes from 0 or 1",
                          numbered, classes);
    if (json_array_size(*names) != classes)
        return DATA_ERROR(error,
                          "it has %zu names, and the model %zu classes; a list without numbers "
                          "can have no heading",
                          json_array_size(*names), classes);
    return REACH_OK;
}

reach_status read_labels(const char *path, size_t classes, json_t **names, reach_error *error) {
    *names = NULL;
    char *text;
    TRY(load_text(path, MAX_BYTES, &text, error));
    const reach_status status = parse(text, classes, names, error);
    free(text);
    return name_file(status, path, error);
}
