/* Reads TRC as capture systems, scripts and spreadsheets write it. */
#include <string.h>

#include "base/memory.h"
#include "formats/motion/timing.h"
#include "formats/motion/trc.h"

enum { MAX_CELLS = 2 + 3 * REACH_MAX_MARKERS, MAX_TITLE_ROWS = 100, NAME_BYTES = 256 };
/* Rows and cells that were left out take memory too. A file may have a point for each of its bytes,
 * and this many more. */
enum { SPARE_POINTS = 1 << 18 };

typedef struct reader {
    reach_context *context;
    span rest;
    size_t line;
    char separator;
    char mark;      /* the decimal mark, once one has been met */
    span *cells;    /* of the current row, up to the last that is not empty */
    size_t count;   /* MAX_CELLS + 1 if there are more */
    size_t width;   /* the count, with the empty cells at the end */
    bool by_spaces; /* the row has no separators, so it cannot show a gap */

    double rate_hz, per_metre, stated_frames, stated_markers;
    size_t markers, row_cells;
    size_t columns[REACH_MAX_MARKERS];
    const char *names[REACH_MAX_MARKERS];
    char (*name_text)[NAME_BYTES];
    LIST(timestamp) rows;
} reader;

static bool is_padding(char c) {
    return c == ' ' || c == '"' || c == '\t' || c == '\x1a';
}

static span trim(span text) {
    while (text.at < text.end && is_padding(*text.at))
        text.at++;
    while (text.at < text.end && is_padding(text.end[-1]))
        text.end--;
    return text;
}

static void split(reader *r, span line) {
    r->by_spaces = !memchr(line.at, r->separator, span_length(line));
    const char separator = (char)(r->by_spaces ? ' ' : r->separator);
    const bool ends_empty = !r->by_spaces && line.end[-1] == separator;
    size_t index = 0;
    r->count = 0;
    for (; line.at < line.end; line.at += line.at < line.end) {
        span cell = {line.at, line.at};
        for (bool quoted = false; line.at < line.end && (quoted || *line.at != separator);)
            quoted ^= *line.at++ == '"';
        cell = trim((span){cell.at, line.at});
        if (index < MAX_CELLS)
            r->cells[index] = cell;
        if (span_length(cell))
            r->count = min_size(index, MAX_CELLS) + 1;
        index += !r->by_spaces || span_length(cell);
    }
    r->width = index + ends_empty;
}

/* Passes over empty rows and comments. False at the end of the file. */
static bool next_row(reader *r) {
    while (r->rest.at < r->rest.end) {
        r->line++;
        split(r, reach_take_line(&r->rest));
        if (r->count && !(span_length(r->cells[0]) && *r->cells[0].at == '#'))
            return true;
    }
    r->count = 0;
    return false;
}

static span cell_at(const reader *r, size_t column) {
    return column < min_size(r->count, MAX_CELLS) ? r->cells[column]
                                                  : (span){r->rest.end, r->rest.end};
}

static size_t find_cell(const reader *r, const char *word) {
    size_t column = 0;
    while (column < r->count && !reach_is_word(cell_at(r, column), word))
        column++;
    return column < r->count ? column : SIZE_MAX;
}

static size_t count_filled(const reader *r) {
    size_t filled = 0;
    for (size_t column = 0; column < r->count; column++)
        filled += span_length(cell_at(r, column)) > 0;
    return filled;
}

/* The column of the cell that is `index`-th among those that are not empty. */
static size_t find_filled(const reader *r, size_t index) {
    for (size_t column = 0; column < r->count; column++)
        if (span_length(cell_at(r, column)) && !index--)
            return column;
    return SIZE_MAX;
}

static bool is_gap(span cell) {
    static const char *const words[] = {"",        "nan",      "na",     "n/a",      "#n/a",
                                        "null",    "none",     "inf",    "infinity", "nan(ind)",
                                        "1.#qnan", "1.#qnan0", "1.#ind", "1.#ind00"};
    cell.at += span_length(cell) && *cell.at == '-';
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (reach_is_word(cell, words[i]))
            return true;
    return false;
}

/* NaN for an empty cell, or for one of the words that stand for it. */
static reach_status read_number(reader *r, size_t column, double *number, reach_error *error) {
    const span cell = cell_at(r, column);
    span rest = cell;
    const char marks[] = {(char)(r->mark ? r->mark : '.'), (char)(r->mark ? 0 : ','), 0};
    const bool numeric = reach_take_number(&rest, marks, number) && !span_length(rest);
    if (numeric && fabs(*number) < 1e15) {
        for (const char *mark = marks; !r->mark && *mark; mark++)
            r->mark = (char)(memchr(cell.at, *mark, span_length(cell)) ? *mark : 0);
        return REACH_OK;
    }
    const bool largest = numeric && fabs(*number) > 1e38; /* FLT_MAX or DBL_MAX, for a gap */
    *number = NAN;
    if (largest || is_gap(cell))
        return REACH_OK;
    const bool mixed = r->mark && memchr(cell.at, r->mark == '.' ? ',' : '.', span_length(cell));
    return FAIL(error, REACH_ERROR_DATA, "line %zu, column %zu: '%.*s' is not a number%s", r->line,
                column + 1, SHOWN(cell),
                mixed ? " like those before it; use one decimal mark, and no other separator" : "");
}

/* The row that names the settings also shows which separator the file uses. */
static reach_status find_settings(reader *r, reach_error *error) {
    for (int row = 0; row < MAX_TITLE_ROWS && r->rest.at < r->rest.end; row++) {
        const span line = reach_take_line(&r->rest);
        r->line++;
        for (const char *separator = "\t;,|"; *separator; separator++) {
            r->separator = *separator;
            split(r, line);
            if (find_cell(r, "DataRate") != SIZE_MAX && find_cell(r, "Units") != SIZE_MAX)
                return REACH_OK;
        }
    }
    return FAIL(error, REACH_ERROR_DATA, "not a TRC or C3D file: no row names DataRate and Units");
}

/* NaN unless it is a number. The rows can do without any of these. */
static double stated_number(span cell) {
    double number;
    return reach_take_number(&cell, ".,", &number) && !span_length(cell) ? number : NAN;
}

/* A value stands under its name, unless there is one for each name: then stray tabs do not count.
 */
static reach_status read_settings(reader *r, reach_error *error) {
    enum { RATE, FRAMES, MARKERS, UNITS, SETTINGS };
    static const char *const keys[SETTINGS] = {"DataRate", "NumFrames", "NumMarkers", "Units"};
    TRY(find_settings(r, error));
    const size_t named = count_filled(r);
    size_t columns[SETTINGS], ranks[SETTINGS] = {0};
    for (size_t i = 0; i < SETTINGS; i++) {
        columns[i] = find_cell(r, keys[i]);
        for (size_t column = 0; column < min_size(columns[i], r->count); column++)
            ranks[i] += span_length(cell_at(r, column)) > 0;
    }
    next_row(r);
    span values[SETTINGS];
    for (size_t i = 0; i < SETTINGS; i++)
        values[i] = cell_at(r, count_filled(r) == named ? find_filled(r, ranks[i]) : columns[i]);
    r->rate_hz = stated_number(values[RATE]);
    r->stated_frames = stated_number(values[FRAMES]);
    r->stated_markers = stated_number(values[MARKERS]);
    r->per_metre = reach_units_per_metre(values[UNITS]);
    return r->per_metre > 0
               ? REACH_OK
               : FAIL(error, REACH_ERROR_DATA, "line %zu: Units is '%.*s', not m, cm or mm",
                      r->line, SHOWN(values[UNITS]));
}

/* With a name for each marker, their order is enough. Otherwise each must stand over its marker's
 * first column. */
static reach_status read_names(reader *r, reach_error *error) {
    next_row(r);
    const size_t time = find_cell(r, "Time");
    if (time == SIZE_MAX || (time != 1 && time != find_filled(r, 1)))
        return FAIL(error, REACH_ERROR_DATA, "line %zu should be Frame#, Time and the markers",
                    r->line);
    if (!(r->name_text = reach_allocate(r->context, r->count, NAME_BYTES)))
        return OUT_OF_MEMORY(error);
    bool spaced = true;
    for (size_t column = time + 1; column < r->count; column++) {
        const span name = cell_at(r, column);
        if (column == MAX_CELLS || (span_length(name) && r->markers == REACH_MAX_MARKERS))
            return FAIL(error, REACH_ERROR_DATA, "it has more than %d markers", REACH_MAX_MARKERS);
        if (!span_length(name))
            continue;
        snprintf(r->name_text[r->markers], NAME_BYTES, "%.*s",
                 (int)min_size(span_length(name), NAME_BYTES), name.at);
        r->names[r->markers] = r->name_text[r->markers];
        r->columns[r->markers++] = column;
        spaced &= column % 3 == 2;
    }
    const bool all_named = r->stated_markers == (double)r->markers;
    if (!r->markers || (!spaced && !all_named))
        return FAIL(error, REACH_ERROR_DATA, "line %zu names %zu markers, but NumMarkers is %.0f",
                    r->line, r->markers, r->stated_markers);
    for (size_t i = 0; all_named && i < r->markers; i++)
        r->columns[i] = 2 + 3 * i;
    r->row_cells = r->columns[r->markers - 1] + 3;
    return REACH_OK;
}

/* Passes over the row of X1, Y1, Z1, if there is one. */
static void skip_axes(reader *r) {
    const span before = r->rest;
    const size_t line = r->line;
    next_row(r);
    const span first = cell_at(r, find_filled(r, 0));
    if (!span_length(first) || lower_case(*first.at) != 'x') {
        r->rest = before;
        r->line = line;
    }
}

/* Whole markers may follow the named ones: Motion Analysis appends those that have no name. */
static reach_status read_points(reader *r, reach_point *points, reach_error *error) {
    const bool whole = r->count % 3 == 2 || (double)r->count <= 2 + 3 * r->stated_markers;
    if ((r->count > r->row_cells && !whole) ||
        (r->by_spaces && r->count > 2 && r->count < r->row_cells))
        return FAIL(error, REACH_ERROR_DATA, "line %zu has %zu values, where %zu markers make %zu",
                    r->line, r->count, r->markers, r->row_cells);
    for (size_t i = 0; i < r->markers; i++) {
        double xyz[3];
        for (size_t axis = 0; axis < 3; axis++)
            TRY(read_number(r, r->columns[i] + axis, &xyz[axis], error));
        const reach_point p = {xyz[0] / r->per_metre, xyz[1] / r->per_metre, xyz[2] / r->per_metre};
        points[i] = is_seen(p) ? p : UNSEEN;
    }
    return REACH_OK;
}

static bool starts_with_number(span cell) {
    double number;
    return reach_take_number(&cell, ".,", &number);
}

static size_t count_decimals(span cell) {
    const char *at = cell.end;
    while (at > cell.at && is_digit(at[-1]))
        at--;
    return at > cell.at && (at[-1] == '.' || at[-1] == ',') ? (size_t)(cell.end - at) : 0;
}

/* Fewer rows than NumFrames mean that the file is cut short, with two exceptions if its last row is
 * whole. It was cropped if it also starts late, within a trial of that many frames. And some
 * writers count one too many. */
static reach_status check_length(const reader *r, bool last_is_whole, reach_error *error) {
    const double first = r->rows.items[0].number, last = r->rows.items[r->rows.count - 1].number,
                 frames = fmax((double)r->rows.count, last - first + 1);
    const bool cropped = first > 1 && last <= r->stated_frames;
    if (frames < r->stated_frames &&
        !(last_is_whole && (cropped || frames + 1 == r->stated_frames)))
        return FAIL(error, REACH_ERROR_DATA,
                    "it has %.0f frames, but NumFrames is %.0f; is it cut short? If it was cropped "
                    "on purpose, correct NumFrames",
                    frames, r->stated_frames);
    return REACH_OK;
}

/* The first pass: each row's time, and whether all rows are there. */
static reach_status read_times(reader *r, reach_error *error) {
    bool whole = false;
    for (size_t before = r->line; next_row(r); before = r->line) {
        const bool parted = r->line > before + 1 && (double)r->rows.count >= r->stated_frames;
        if (parted && !starts_with_number(cell_at(r, 0)))
            break; /* notes, after an empty row */
        const bool ended = r->rest.at[-1] == '\n' || r->rest.at[-1] == '\r';
        if (!ended && r->width < r->row_cells)
            return FAIL(error, REACH_ERROR_DATA,
                        "it ends in the middle of line %zu; is it cut short?", r->line);
        whole = r->width >= r->row_cells &&
                (ended || count_decimals(cell_at(r, r->row_cells - 1)) >=
                              max_size(count_decimals(cell_at(r, r->row_cells - 2)), 1));
        timestamp row = {.line = r->line};
        TRY(read_number(r, 0, &row.number, error));
        TRY(read_number(r, 1, &row.time_s, error));
        if (isnan(row.time_s))
            return FAIL(error, REACH_ERROR_DATA, "line %zu needs a time", r->line);
        if (!LIST_PUSH(r->context, r->rows, row))
            return OUT_OF_MEMORY(error);
    }
    return r->rows.count ? check_length(r, whole, error)
                         : FAIL(error, REACH_ERROR_DATA, "it has no frames; is it cut short?");
}

static reach_status read_all(reader *r, reach_trc *trc, reach_error *error) {
    const size_t max_points = span_length(r->rest) + SPARE_POINTS;
    TRY(read_settings(r, error));
    TRY(read_names(r, error));
    skip_axes(r);
    const span rows = r->rest;
    const size_t line = r->line;
    TRY(read_times(r, error));
    if (r->rows.count > max_points / r->markers)
        return FAIL(error, REACH_ERROR_DATA, "its rows leave out nearly all of its %zu markers",
                    r->markers);

    TRY(reach_trc_create(r->context, r->names, r->markers, r->rows.count, 1, trc, error));
    r->rest = rows;
    r->line = line;
    for (size_t row = 0; row < r->rows.count && next_row(r); row++)
        TRY(read_points(r, trc_point(trc, row, 0), error));
    reach_clear_placeholders(trc);
    const timing times = {.rows = r->rows.items,
                          .count = r->rows.count,
                          .stated_hz = r->rate_hz,
                          .max_points = max_points};
    return reach_apply_timing(r->context, &times, trc, error);
}

reach_status reach_read_trc(reach_context *context, mapping file, reach_trc *trc,
                            reach_error *error) {
    span text;
    TRY(reach_text_of(file, &text, error));
    reader *r = reach_allocate_zeroed(context, 1, sizeof *r);
    if (!r)
        return OUT_OF_MEMORY(error);
    r->context = context;
    r->rest = text;
    r->cells = reach_allocate(context, MAX_CELLS, sizeof *r->cells);
    const reach_status status = r->cells ? read_all(r, trc, error) : OUT_OF_MEMORY(error);
    reach_free(context, r->rows.items);
    reach_free(context, r->name_text);
    reach_free(context, r->cells);
    reach_free(context, r);
    return status;
}
