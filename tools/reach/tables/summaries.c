/* Tells the rows that sum up a table from its data. */
#include <ctype.h>
#include <string.h>

#include "table.h"

typedef enum likeness { DATA, MAYBE_SUMMARY, SUMMARY } likeness;

static bool is_among(const char *word, size_t size, const char *words) {
    char copy[32], padded[sizeof copy + 2];
    if (!size || size >= sizeof copy)
        return false;
    snprintf(copy, sizeof copy, "%.*s", (int)size, word);
    return snprintf(padded, sizeof padded, " %s ", key_of(copy, NAME_PATIENT).text) <
               (int)sizeof padded &&
           strstr(words, padded);
}

static bool has_letters_after(const table *t, size_t row, size_t column) {
    while (++column < t->rows[row].count)
        for (const char *c = table_text(t, row, column); *c; c++)
            if (isalpha((unsigned char)*c) && !strchr("eE", *c)) /* but for an exponent */
                return true;
    return false;
}

/* A last "Total" that no other row shares is no category, such as that of a subscale. */
static bool ends_table_alone(const table *t, size_t row, size_t column) {
    bool alone = row + 1 == table_rows(t);
    for (size_t other = 0; alone && other < row; other++)
        alone = strcmp(table_text(t, other, column), table_text(t, row, column)) != 0;
    return alone;
}

/* By a row's first cell, such as "Total", "Mean (n = 12)" or "P07 Total", and what follows it. */
static likeness likeness_of(const table *t, size_t row) {
    static const char totals[] = " total totals subtotal totale totaal gesamt summe ";
    static const char statistics[] =
        " sum overall mean average avg median std stdev mittelwert moyenne promedio ";
    static const char also_names[] = " all count n min minimum max maximum range sd se sem ";
    size_t column = 0;
    while (column < t->rows[row].count && !*table_text(t, row, column))
        column++;
    const char *text = table_text(t, row, column), *space = strrchr(text, ' ');
    const size_t first = strcspn(text, " :(");
    if (strpbrk(text, "/\\") ||
        (strchr(text, '.') && isalpha((unsigned char)strrchr(text, '.')[1])))
        return DATA; /* a file's name */
    const bool total =
        is_among(text, first, totals) || (space && is_among(space + 1, strlen(space + 1), totals));
    const likeness by_name = total || is_among(text, first, statistics) ? SUMMARY
                             : is_among(text, first, also_names)        ? MAYBE_SUMMARY
                                                                        : DATA;
    if (by_name == DATA || !has_letters_after(t, row, column))
        return by_name;
    return total && ends_table_alone(t, row, column) ? SUMMARY : DATA;
}

/* "Max" or "SD" may be a patient, and is a summary only among the sure ones that end the table. */
void table_drop_summaries(table *t) {
    size_t end = table_rows(t), kept = 0;
    for (size_t row = end; row--;) {
        const likeness found = likeness_of(t, row);
        if (found == DATA)
            break;
        end = found == SUMMARY ? row : end;
    }
    for (size_t row = 0; row < end; row++)
        if (likeness_of(t, row) != SUMMARY)
            t->rows[kept++] = t->rows[row];
    t->summary_rows = t->row_count - kept;
    t->row_count = kept;
}
