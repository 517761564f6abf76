/* Numbers as spreadsheets write them, in any country. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "table.h"

enum { MAX_NUMBER_BYTES = 63 };

static const char digits[] = "0123456789";

/* The size of the thousands separator that `text` begins with, or 0. */
static size_t separator_size(const char *text, char decimal_mark) {
    static const char *const separators[] = {
        ",", ".", " ", "'", "\u00a0", "\u2009", "\u202f", "\u2019",
    };
    for (size_t i = 0; *text && *text != decimal_mark && i < COUNT_OF(separators); i++)
        if (!strncmp(text, separators[i], strlen(separators[i])))
            return strlen(separators[i]);
    return 0;
}

/* Appends the digits of a whole part to `*to`. Returns what follows, or NULL if they are wrongly
 * grouped. The last group has three digits; in India the others have two. */
static const char *copy_whole_part(const char *text, char decimal_mark, char **to) {
    size_t run = strspn(text, digits), size = separator_size(text + run, decimal_mark);
    const char *separator = text + run;
    if (size && (!run || run > 3 || *text == '0'))
        return NULL;
    for (;;) {
        *to = mempcpy(*to, text, run);
        text += run;
        if (!size || strncmp(text, separator, size) != 0)
            return !size || run == 3 ? text : NULL;
        text += size;
        run = strspn(text, digits);
        if (run != 3 && (run != 2 || *separator != ','))
            return NULL;
    }
}

/* NaN unless all of `text` is a number with that decimal mark. */
static double read_as(const char *text, char decimal_mark) {
    static const char minus[] = "\u2212";
    char plain[MAX_NUMBER_BYTES + 1], *to = plain, *end;
    if (strnlen(text, sizeof plain) > MAX_NUMBER_BYTES)
        return NAN;
    if (!strncmp(text, minus, strlen(minus))) {
        *to++ = '-';
        text += strlen(minus);
    } else if (*text == '-' || *text == '+') {
        *to++ = *text++;
    }
    if (!(text = copy_whole_part(text, decimal_mark, &to)))
        return NAN;
    if (*text == decimal_mark) {
        *to++ = '.';
        text++;
    }
    if (text[strspn(text, "0123456789eE+-")]) /* strtod takes "inf" and "0x1" too */
        return NAN;
    memcpy(to, text, strlen(text) + 1);
    const double number = strtod(plain, &end);
    return end > plain && !*end && isfinite(number) ? number : NAN;
}

/* What a column's cells show. */
enum {
    DECIMAL_POINT = 1, /* as in "1.5" or "1,200,000" */
    DECIMAL_COMMA = 2,
    OPEN_POINT = 4, /* as in "1.200", which can be read both ways */
    OPEN_COMMA = 8,
    HUNDREDS = 16,  /* as in "950" */
    UNGROUPED = 32, /* as in "1200" */
};

static int evidence_in(const char *text) {
    const size_t run = strspn(text, digits);
    if (!text[run])
        return run > 3 ? UNGROUPED : run == 3 ? HUNDREDS : 0;
    const char *mark = strpbrk(text, ".,");
    const bool point = mark && !isnan(read_as(text, '.'));
    const bool comma = mark && !isnan(read_as(text, ','));
    if (point && comma)
        return *mark == '.' ? OPEN_POINT : OPEN_COMMA;
    return point ? DECIMAL_POINT : comma ? DECIMAL_COMMA : 0;
}

/* Only a column's own cells can make a mark a thousands separator. The rest of the table can only
 * confirm that it is a decimal mark. */
static char decimal_mark_of(int column, int whole_table, char separator) {
    const int decimal = DECIMAL_POINT | DECIMAL_COMMA;
    switch (column & decimal) {
    case 0: break;
    case DECIMAL_POINT: return '.';
    case DECIMAL_COMMA: return ',';
    default: return 0;
    }
    if (column == (OPEN_COMMA | HUNDREDS) && separator == ',' && !(whole_table & DECIMAL_COMMA))
        return '.';
    const int usual = whole_table & decimal ? whole_table & decimal
                      : separator == ';'    ? 0
                                            : DECIMAL_POINT;
    const int open = column & (OPEN_POINT | OPEN_COMMA);
    if (open == OPEN_POINT && (usual == DECIMAL_POINT || separator == ','))
        return '.';
    return open == OPEN_COMMA && usual == DECIMAL_COMMA ? ',' : 0;
}

void table_settle_decimal_marks(table *t) {
    int columns[MAX_COLUMNS] = {0}, whole_table = 0;
    for (size_t row = 0; row < table_rows(t); row++)
        for (size_t column = 0; column < t->rows[row].count; column++)
            whole_table |= columns[column] |= evidence_in(table_text(t, row, column));
    for (size_t column = 0; column < table_columns(t); column++)
        t->decimal_marks[column] = decimal_mark_of(columns[column], whole_table, t->separator);
}

reach_status table_number(const table *t, size_t row, size_t column, double *number,
                          reach_error *error) {
    static const char *const missing[] = {"", "NA", "N/A", "#N/A", "NaN", "null", "none", "-"};
    const char *text = table_text(t, row, column);
    *number = NAN;
    for (size_t i = 0; !isdigit((unsigned char)*text) && i < COUNT_OF(missing); i++)
        if (!strcasecmp(text, missing[i]))
            return REACH_OK;
    const double point = read_as(text, '.'), comma = strpbrk(text, ".,") ? read_as(text, ',') : NAN;
    if (isnan(point) && isnan(comma))
        return table_blame(t, row, column, "is not a number", error);
    if (isnan(point) || isnan(comma) || point == comma) {
        *number = isnan(point) ? comma : point;
        return REACH_OK;
    }
    if (!t->decimal_marks[column])
        return advise(table_blame(t, row, column, "is ambiguous", error), error,
                      "write it as %.15g or as %.4f", fabs(point) > fabs(comma) ? point : comma,
                      fabs(point) > fabs(comma) ? comma : point);
    *number = t->decimal_marks[column] == '.' ? point : comma;
    return REACH_OK;
}
