/* Reads TRC as capture systems, scripts and spreadsheets write it. */
#include <string.h>

#include "formats/motion/trc.h"

enum { MOST_CELLS = 2 + 3 * REACH_MAX_MARKERS, MOST_TITLE_ROWS = 100, NAME_BYTES = 256 };

typedef struct reader {
    reach_context *context;
    span rest;
    size_t line;
    char separator;
    char mark;      /* the decimal mark, once one has been met */
    span *cells;    /* of the current row, up to the last that is not empty */
    size_t count;   /* MOST_CELLS + 1 if there are more */
    bool by_spaces; /* the row has no separators, so it cannot show a gap */

    double rate_hz, per_metre, stated_frames, stated_markers;
    size_t markers, row_cells;
    size_t columns[REACH_MAX_MARKERS];
    const char *names[REACH_MAX_MARKERS];
    char (*name_text)[NAME_BYTES];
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
    r->count = 0;
    for (size_t index = 0; line.at < line.end; line.at += line.at < line.end) {
        span cell = {line.at, line.at};
        for (bool quoted = false; line.at < line.end && (quoted || *line.at != separator);)
            quoted ^= *line.at++ == '"';
        cell = trim((span){cell.at, line.at});
        if (index < MOST_CELLS)
            r->cells[index] = cell;
        if (span_length(cell))
            r->count = min_size(index, MOST_CELLS) + 1;
        index += !r->by_spaces || span_length(cell);
    }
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
    return column < min_size(r->count, MOST_CELLS) ? r->cells[column]
                                                   : (span){r->rest.end, r->rest.end};
}

static size_t find_cell(const reader *r, const char *word) {
    size_t column = 0;
    while (column < r->count && !reach_is_word(cell_at(r, column), word))
        column++;
    return column < r->count ? column : SIZE_MAX;
}

/* NaN for an empty cell, or for one of the words that stand for it. */
static reach_status read_number(reader *r, size_t column, double *number, reach_error *error) {
    static const char *const gaps[] = {"", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "-"};
    const span cell = cell_at(r, column);
    span rest = cell;
    const char marks[] = {(char)(r->mark ? r->mark : '.'), (char)(r->mark ? 0 : ','), 0};
    if (reach_take_number(&rest, marks, number) && !span_length(rest) && fabs(*number) < 1e15) {
        for (const char *mark = marks; !r->mark && *mark; mark++)
            r->mark = (char)(memchr(cell.at, *mark, span_length(cell)) ? *mark : 0);
        return REACH_OK;
    }
    *number = NAN;
    for (size_t i = 0; i < COUNT_OF(gaps); i++)
        if (reach_is_word(cell, gaps[i]))
            return REACH_OK;
    const bool mixed = r->mark && memchr(cell.at, r->mark == '.' ? ',' : '.', span_length(cell));
    return FAIL(error, REACH_ERROR_DATA, "line %zu, column %zu: '%.*s' is not a number%s", r->line,
                column + 1, SHOWN(cell),
                mixed ? " like those before it; use one decimal mark, and no other separator" : "");
}

/* The row that names the settings also shows which separator the file uses. */
static reach_status find_settings(reader *r, reach_error *error) {
    for (int row = 0; row < MOST_TITLE_ROWS && r->rest.at < r->rest.end; row++) {
        const span line = reach_take_line(&r->rest);
        r->line++;
        for (const char *separator = "\t;,|"; *separator; separator++) {
            r->separator = *separator;
            split(r, line);
            if (find_cell(r, "DataRate") != SIZE_MAX && find_cell(r, "Units") != SIZE_MAX)
                return REACH_OK;
        }
    }
    return FAIL(error, REACH_ERROR_DATA, "not a TRC file: no row names DataRate and Units");
}

static reach_status read_settings(reader *r, reach_error *error) {
    static const struct {
        const char *names[3];
        double per_metre;
    } units[] = {{{"m", "meters", "metres"}, 1},
                 {{"cm", "centimeters", "centimetres"}, 100},
                 {{"mm", "millimeters", "millimetres"}, 1000}};
    TRY(find_settings(r, error));
    const size_t rate = find_cell(r, "DataRate"), frames = find_cell(r, "NumFrames"),
                 markers = find_cell(r, "NumMarkers"), unit_column = find_cell(r, "Units");
    next_row(r);
    TRY(read_number(r, rate, &r->rate_hz, error));
    TRY(read_number(r, frames, &r->stated_frames, error));
    TRY(read_number(r, markers, &r->stated_markers, error));
    r->mark = 0;
    if (!(r->rate_hz > 0))
        return FAIL(error, REACH_ERROR_DATA, "line %zu: DataRate must be above 0", r->line);
    for (size_t i = 0; i < 3 * COUNT_OF(units); i++)
        if (reach_is_word(cell_at(r, unit_column), units[i / 3].names[i % 3]))
            r->per_metre = units[i / 3].per_metre;
    return r->per_metre > 0
               ? REACH_OK
               : FAIL(error, REACH_ERROR_DATA, "line %zu: Units is '%.*s', not m, cm or mm",
                      r->line, SHOWN(cell_at(r, unit_column)));
}

/* A name stands over its marker's first column, unless the empty cells between were left out. */
static reach_status read_names(reader *r, reach_error *error) {
    if (!next_row(r) || !reach_is_word(cell_at(r, 1), "Time"))
        return FAIL(error, REACH_ERROR_DATA, "line %zu should be Frame#, Time and the markers",
                    r->line);
    if (!(r->name_text = reach_allocate(r->context, r->count, NAME_BYTES)))
        return OUT_OF_MEMORY(error);
    bool spaced = true;
    for (size_t column = 2; column < r->count; column++) {
        const span name = cell_at(r, column);
        if (column == MOST_CELLS || (span_length(name) && r->markers == REACH_MAX_MARKERS))
            return FAIL(error, REACH_ERROR_DATA, "it has more than %d markers", REACH_MAX_MARKERS);
        if (!span_length(name))
            continue;
        snprintf(r->name_text[r->markers], NAME_BYTES, "%.*s",
                 (int)min_size(span_length(name), NAME_BYTES), name.at);
        r->names[r->markers] = r->name_text[r->markers];
        r->columns[r->markers++] = column;
        spaced &= column % 3 == 2;
    }
    if (!r->markers || (!spaced && r->stated_markers != (double)r->markers))
        return FAIL(error, REACH_ERROR_DATA, "line %zu names %zu markers, but NumMarkers is %.0f",
                    r->line, r->markers, r->stated_markers);
    for (size_t i = 0; !spaced && i < r->markers; i++)
        r->columns[i] = 2 + 3 * i;
    r->row_cells = r->columns[r->markers - 1] + 3;
    return REACH_OK;
}

/* Passes over the row of X1, Y1, Z1, if there is one. */
static void skip_axes(reader *r) {
    const span before = r->rest;
    const size_t line = r->line;
    next_row(r);
    const span first = cell_at(r, span_length(cell_at(r, 0)) ? 0 : 2);
    if (!span_length(first) || lower_case(*first.at) != 'x') {
        r->rest = before;
        r->line = line;
    }
}

static reach_status read_points(reader *r, reach_point *points, reach_error *error) {
    if ((r->count > r->row_cells && !((double)r->count <= 2 + 3 * r->stated_markers)) ||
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

/* Rows go by their frame numbers, so one that was left out is a gap. With no points yet, this only
 * counts the frames. */
static reach_status read_rows(reader *r, reach_trc *trc, reach_error *error) {
    double first = NAN, before = -INFINITY;
    while (next_row(r)) {
        double frame, time_s;
        TRY(read_number(r, 0, &frame, error));
        TRY(read_number(r, 1, &time_s, error));
        if (frame != floor(frame) || frame <= before || isnan(time_s))
            return FAIL(error, REACH_ERROR_DATA,
                        "line %zu needs a time, and a frame number above the one before", r->line);
        if (isnan(first)) {
            first = frame;
            trc->first_s = time_s;
        }
        before = frame;
        /* Times are often rounded, and a rate of 29.97 is often written as 30. */
        const double elapsed_s = (frame - first) / r->rate_hz;
        if (fabs(time_s - trc->first_s - elapsed_s) > 0.011 + 0.5 / r->rate_hz + 0.002 * elapsed_s)
            return FAIL(error, REACH_ERROR_DATA,
                        "line %zu: the time %.*s does not fit its frame number and DataRate",
                        r->line, SHOWN(cell_at(r, 1)));
        if (trc->points)
            TRY(read_points(r, trc_point(trc, (size_t)(frame - first), 0), error));
        else
            trc->frame_count = (size_t)(frame - first) + 1;
    }
    if (!trc->frame_count || (double)trc->frame_count < r->stated_frames)
        return FAIL(error, REACH_ERROR_DATA,
                    "it has %zu frames, but NumFrames is %.0f; is it cut short?", trc->frame_count,
                    r->stated_frames);
    return REACH_OK;
}

/* Some systems write a gap as zeros. A marker that really is at the origin does not jump there. */
static void clear_zeros(const reach_trc *trc, size_t marker) {
    static const double jump_m = 0.1;
    for (int backwards = 0; backwards < 2; backwards++) {
        bool far = false;
        for (size_t i = 0; i < trc->frame_count; i++) {
            reach_point *p = trc_point(trc, backwards ? trc->frame_count - 1 - i : i, marker);
            if (far && dot(*p, *p) == 0)
                *p = UNSEEN;
            else if (is_seen(*p))
                far = dot(*p, *p) > jump_m * jump_m;
        }
    }
}

static reach_status read_all(reader *r, reach_trc *trc, reach_error *error) {
    TRY(read_settings(r, error));
    TRY(read_names(r, error));
    skip_axes(r);
    const span rows = r->rest;
    const size_t line = r->line;
    reach_trc counted = {0};
    TRY(read_rows(r, &counted, error));
    TRY(reach_trc_create(r->context, r->names, r->markers, counted.frame_count, r->rate_hz, trc,
                         error));
    r->rest = rows;
    r->line = line;
    TRY(read_rows(r, trc, error));
    for (size_t marker = 0; marker < trc->marker_count; marker++)
        clear_zeros(trc, marker);
    return REACH_OK;
}

reach_status reach_read_trc(reach_context *context, mapping file, reach_trc *trc,
                            reach_error *error) {
    *trc = (reach_trc){0};
    span text;
    TRY(reach_text_of(file, &text, error));
    reader *r = reach_allocate_zeroed(context, 1, sizeof *r);
    if (!r)
        return OUT_OF_MEMORY(error);
    r->context = context;
    r->rest = text;
    r->cells = reach_allocate(context, MOST_CELLS, sizeof *r->cells);
    const reach_status status = r->cells ? read_all(r, trc, error) : OUT_OF_MEMORY(error);
    if (status != REACH_OK)
        reach_trc_free(context, trc);
    reach_free(context, r->name_text);
    reach_free(context, r->cells);
    reach_free(context, r);
    return status;
}

reach_status reach_trc_load(reach_context *context, const char *path, reach_trc *trc,
                            reach_error *error) {
    *trc = (reach_trc){0};
    mapping file;
    reach_status status = reach_file_map(path, &file, error);
    if (status == REACH_OK)
        status = reach_read_trc(context, file, trc, error);
    reach_file_unmap(file);
    return blame(status, path, error);
}
