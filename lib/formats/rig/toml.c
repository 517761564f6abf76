#include "formats/rig/toml.h"

#include <string.h>

typedef struct parser {
    const reach_context *context;
    span rest;
    size_t line, tables;
    toml *result;
    reach_error *error;
} parser;

static char peek(const parser *p) {
    return (char)(p->rest.at < p->rest.end ? *p->rest.at : 0);
}

static bool next_is(const parser *p, const char *characters) {
    return peek(p) && strchr(characters, peek(p));
}

static bool take(parser *p, const char *word) {
    const bool found =
        span_length(p->rest) >= strlen(word) && !memcmp(p->rest.at, word, strlen(word));
    p->rest.at += found ? strlen(word) : 0;
    return found;
}

static reach_status expected(const parser *p, const char *what) {
    span rest = p->rest;
    const span line = reach_take_line(&rest);
    if (!span_length(line))
        return FAIL(p->error, REACH_ERROR_DATA, "line %zu ends where TOML needs %s", p->line, what);
    return FAIL(p->error, REACH_ERROR_DATA, "line %zu: TOML needs %s at '%.*s'", p->line, what,
                SHOWN(line));
}

static void skip_spaces(parser *p) {
    while (take(p, " ") || take(p, "\t") || take(p, "\xc2\xa0")) {
    }
}

/* With any comment before it. */
static bool take_line_end(parser *p) {
    skip_spaces(p);
    if (!next_is(p, "#\r\n"))
        return false;
    reach_take_line(&p->rest);
    p->line++;
    return true;
}

static void skip_lines(parser *p) {
    while (take_line_end(p)) {
    }
}

static reach_status read_string(parser *p, span *text) {
    const char quotes[] = {peek(p), peek(p), peek(p), 0};
    const bool long_form = take(p, quotes);
    p->rest.at += !long_form;
    for (text->at = text->end = p->rest.at; !take(p, long_form ? quotes : quotes + 2);) {
        if (!peek(p) || (!long_form && next_is(p, "\r\n")))
            return expected(p, "a closing quote");
        p->rest.at += *quotes == '"' && peek(p) == '\\' && span_length(p->rest) > 1;
        p->line += peek(p) == '\n';
        text->end = ++p->rest.at;
    }
    while (long_form && take(p, quotes + 2))
        text->end++;
    return REACH_OK;
}

static reach_status read_key(parser *p, span *key) {
    const char *first = NULL;
    do {
        skip_spaces(p);
        *key = (span){p->rest.at, p->rest.at};
        if (next_is(p, "\"'")) {
            TRY(read_string(p, key));
        } else {
            while (is_alphanumeric(peek(p)) || next_is(p, "_-") || (unsigned char)peek(p) > 127)
                key->end = ++p->rest.at;
            if (!span_length(*key))
                return expected(p, "a name");
        }
        key->at = first = first ? first : key->at;
        skip_spaces(p);
    } while (take(p, "."));
    return REACH_OK;
}

/* A number, a truth value or a date. */
static reach_status read_word(parser *p, toml_entry *entry) {
    span word = {p->rest.at, p->rest.at};
    char digits[128];
    size_t length = 0;
    for (; is_alphanumeric(peek(p)) || next_is(p, "+-._:") ||
           (length == 10 && digits[4] == '-' && peek(p) == ' '); /* between a date and a time */
         word.end = ++p->rest.at)
        if (peek(p) != '_' && length < sizeof digits)
            digits[length++] = peek(p);
    if (!length)
        return expected(p, "a value");
    span rest = {digits, digits + length};
    double number;
    if (length == sizeof digits || !reach_take_number(&rest, ".", &number) || span_length(rest))
        entry->text = word;
    else if (LIST_PUSH(p->context, p->result->numbers, number))
        entry->numbers.count++;
    else
        return OUT_OF_MEMORY(p->error);
    return REACH_OK;
}

static reach_status read_pair(parser *p, size_t table, span table_name, int depth);

/* NOLINTNEXTLINE(misc-no-recursion): the depth is limited */
static reach_status read_value(parser *p, toml_entry *entry, int depth) {
    if (depth > MAX_TOML_DEPTH)
        return FAIL(p->error, REACH_ERROR_DATA, "line %zu: values are nested more than %d deep",
                    p->line, MAX_TOML_DEPTH);
    if (next_is(p, "\"'"))
        return read_string(p, &entry->text);
    if (!next_is(p, "[{"))
        return read_word(p, entry);
    const size_t table = peek(p) == '{' ? ++p->tables : 0;
    const char *closing = table ? "}" : "]";
    if (table)
        entry->text = (span){p->rest.at, p->rest.at + 1};
    p->rest.at++;
    for (skip_lines(p); !take(p, closing); skip_lines(p)) {
        TRY(table ? read_pair(p, table, entry->key, depth + 1) : read_value(p, entry, depth + 1));
        skip_lines(p);
        if (!take(p, ",") && !next_is(p, closing))
            return expected(p, table ? "a comma or }" : "a comma or ]");
    }
    return REACH_OK;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static reach_status read_pair(parser *p, size_t table, span table_name, int depth) {
    toml_entry entry = {table, table_name, .line = p->line, .numbers = {p->result->numbers.count}};
    TRY(read_key(p, &entry.key));
    if (!take(p, "="))
        return expected(p, "an equals sign");
    skip_spaces(p);
    TRY(read_value(p, &entry, depth));
    return LIST_PUSH(p->context, p->result->entries, entry) ? REACH_OK : OUT_OF_MEMORY(p->error);
}

reach_status reach_toml_read(const reach_context *context, mapping file, toml *result,
                             reach_error *error) {
    *result = (toml){0};
    if (file.size > MAX_TOML_BYTES)
        return FAIL(error, REACH_ERROR_DATA, "it is over the limit of 1 MB");
    parser p = {context, .line = 1, .result = result, .error = error};
    TRY(reach_text_of(file, &p.rest, error));
    span name = {p.rest.at, p.rest.at};
    size_t table = 0;
    for (skip_lines(&p); span_length(p.rest); skip_lines(&p)) {
        const char *closing = take(&p, "[[") ? "]]" : take(&p, "[") ? "]" : NULL;
        table = closing ? ++p.tables : table;
        TRY(closing ? read_key(&p, &name) : read_pair(&p, table, name, 0));
        if (closing && !take(&p, closing))
            return expected(&p, closing);
        if (!take_line_end(&p) && span_length(p.rest))
            return expected(&p, "a new line");
    }
    return REACH_OK;
}

void reach_toml_free(const reach_context *context, toml *result) {
    reach_free(context, result->entries.items);
    reach_free(context, result->numbers.items);
}
