/* Tells the rows that sum up a table from its data. */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "table.h"

enum {
    MAX_CLOSING_ROWS = 8, /* at a table's end, that are checked against the numbers above them */
    MIN_SUMMED_ROWS = 3,
    MIN_ODDS = 5000, /* against a row of data having such numbers by chance */
};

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

static bool has_any(const char *text, int (*is_of_class)(int)) {
    while (*text && !is_of_class((unsigned char)*text))
        text++;
    return *text;
}

static bool is_file_name(const char *text) {
    return strpbrk(text, "/\\") ||
           (strchr(text, '.') && isalpha((unsigned char)strrchr(text, '.')[1]));
}

static size_t first_filled(const table *t, size_t row) {
    size_t column = 0;
    while (column < t->rows[row].count && !*table_text(t, row, column))
        column++;
    return column;
}

/* Gives NaN for a missing number too, such as "NA". */
static bool read_number(const table *t, size_t row, size_t column, double *number) {
    reach_error ignored;
    return table_number(t, row, column, number, &ignored) == REACH_OK;
}

static bool has_words_after(const table *t, size_t row, size_t column) {
    while (++column < t->rows[row].count)
        if (has_any(table_text(t, row, column), isalpha) &&
            !read_number(t, row, column, &(double){0}))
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
    const size_t column = first_filled(t, row);
    const char *text = table_text(t, row, column), *space = strrchr(text, ' ');
    const size_t first = strcspn(text, " :(");
    if (is_file_name(text))
        return DATA;
    const bool total =
        is_among(text, first, totals) || (space && is_among(space + 1, strlen(space + 1), totals));
    /* "P07 Mean" or "Left mean", but not the name "Sok Mean". */
    const bool of_group = space &&
                          is_among(space + 1, strlen(space + 1), " mean average median ") &&
                          (islower((unsigned char)space[1]) || has_any(text, isdigit));
    const likeness by_name = total || of_group || is_among(text, first, statistics) ? SUMMARY
                             : is_among(text, first, also_names)                    ? MAYBE_SUMMARY
                                                                                    : DATA;
    if (by_name == DATA || !has_words_after(t, row, column))
        return by_name;
    return total && ends_table_alone(t, row, column) ? SUMMARY : DATA;
}

/* "Max" or "SD" may be a patient, and is a summary only among the sure ones that end the table. */
static void drop_by_name(table *t) {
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
    t->row_count = kept;
}

/* The step that a number seems to be rounded to, down to a millionth. */
static double step_of(double number) {
    double scale = 1;
    for (int places = 0; places < 6 && fabs(number * scale - round(number * scale)) > 1e-6;
         places++)
        scale *= 10;
    return 1 / scale;
}

/* Of the numbers in a column's first `rows` rows. */
typedef struct tally {
    size_t rows, count;
    double sum, low, high;
} tally;

static const tally *tally_to(const table *t, size_t row, size_t column, tally *so_far) {
    for (double value; so_far->rows < row; so_far->rows++) {
        if (!read_number(t, so_far->rows, column, &value) || isnan(value))
            continue;
        so_far->low = so_far->count ? fmin(so_far->low, value) : value;
        so_far->high = so_far->count ? fmax(so_far->high, value) : value;
        so_far->sum += value;
        so_far->count++;
    }
    return so_far;
}

/* Roughly the odds against `number` being the sum or the mean by chance: the steps in the column's
 * range. 0 if it is neither. A spreadsheet adds up before it rounds, so a sum may be further off.
 */
static double odds_of(double number, const tally *above) {
    const double step = step_of(number);
    if (above->count < MIN_SUMMED_ROWS ||
        (fabs(number - above->sum) >= step &&
         fabs(number - above->sum / (double)above->count) > 0.51 * step))
        return 0;
    return fmax((fmax(above->high, number) - fmin(above->low, number)) / step, 1);
}

/* By a row's numbers, whatever it is called, unless that is a file's name or a code like "P07". Its
 * first cell may be a serial number. */
static bool sums_up_rows_above(const table *t, size_t row, tally *columns) {
    const size_t first = first_filled(t, row);
    const char *name = table_text(t, row, first);
    if (is_file_name(name) || (has_any(name, isalpha) && has_any(name, isdigit)))
        return false;
    double odds = 1;
    for (size_t column = first; odds > 0 && column < t->rows[row].count; column++) {
        double number;
        if (read_number(t, row, column, &number) && !isnan(number))
            odds *= fmax(odds_of(number, tally_to(t, row, column, &columns[column])),
                         column == first ? 1 : 0);
    }
    return odds >= MIN_ODDS;
}

static void drop_by_numbers(table *t) {
    size_t kept = t->row_count > MAX_CLOSING_ROWS ? t->row_count - MAX_CLOSING_ROWS : 0;
    tally columns[MAX_COLUMNS] = {0};
    bool dropped = false;
    for (size_t row = kept; row < t->row_count; row++) {
        t->rows[kept] = t->rows[row];
        dropped = sums_up_rows_above(t, kept, columns) ||
                  (dropped && likeness_of(t, kept) == MAYBE_SUMMARY);
        kept += !dropped;
    }
    t->row_count = kept;
}

void table_drop_summaries(table *t) {
    const size_t before = t->row_count;
    drop_by_name(t);
    drop_by_numbers(t);
    t->summary_rows = before - t->row_count;
}
