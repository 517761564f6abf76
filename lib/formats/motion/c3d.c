/* Reads the points of a C3D file, as c3d.org describes it.
 *
 * A file is made of 512-byte blocks, counted from 1: a header, then parameters in named groups,
 * then the frames. A frame has four words for each point, and after them its analog samples. */
#include <string.h>

#include "formats/motion/trc.h"

enum { BLOCK = 512, MAGIC = 0x50, NAME_BYTES = 256 };
/* Where the header's fields are, in bytes. */
enum { POINTS = 2, ANALOG = 4, FIRST = 6, LAST = 8, SCALE = 12, DATA_START = 16, RATE = 20 };
/* The processor that wrote the file decides its byte order and its kind of float. */
enum { INTEL = 84, DEC, MIPS };
/* A parameter's type is the size of its elements, and negative for text. */
enum { TEXT = -1, BYTE = 1, INTEGER = 2, FLOAT = 4 };

typedef struct c3d {
    mapping file;
    int processor;
    size_t parameters, parameters_end, data; /* offsets in the file */
    size_t points, word_bytes, frame_bytes;
    double metres_per_word;
} c3d;

typedef struct parameter {
    int type;
    size_t count; /* of elements; 0 if the file lacks the parameter */
    size_t width; /* the first dimension: of text, the length of each string */
    const uint8_t *values;
} parameter;

static int signed_byte(uint8_t byte) {
    return byte < 128 ? byte : byte - 256;
}

static uint32_t word_at(const c3d *c, const uint8_t *at) {
    return c->processor == MIPS ? (uint32_t)at[0] << 8 | at[1] : (uint32_t)at[1] << 8 | at[0];
}

static double float_at(const c3d *c, const uint8_t *at) {
    const uint32_t first = word_at(c, at), second = word_at(c, at + 2);
    const uint32_t bits = c->processor == INTEL ? second << 16 | first : first << 16 | second;
    float value;
    memcpy(&value, &bits, sizeof value);
    /* DEC's exponent is biased by two more than IEEE's, and all zeros in it mean zero. */
    return c->processor != DEC ? value : bits & 0x7f800000 ? value / 4.0 : 0;
}

/* An entry is the length of its name, an id, the name, the distance to the next entry, and a body.
 * A group's id is negative, and its parameters have the opposite. Returns the offset of the body
 * of the entry with that name and id, or of any group's for an id of 0; or 0 if there is none. */
static size_t find_entry(const c3d *c, const char *name, int *id) {
    const uint8_t *bytes = c->file.bytes;
    for (size_t at = c->parameters; at + 2 <= c->parameters_end && bytes[at];) {
        const int length = signed_byte(bytes[at]), own = signed_byte(bytes[at + 1]);
        const size_t link = at + 2 + (size_t)(length < 0 ? -length : length); /* negative: locked */
        if (link + 2 > c->parameters_end)
            break;
        const span found = {.at = (const char *)bytes + at + 2, .end = (const char *)bytes + link};
        if ((*id ? own == *id : own < 0) && reach_is_word(found, name)) {
            *id = own;
            return link + 2;
        }
        if (!word_at(c, bytes + link))
            break;
        at = link + word_at(c, bytes + link);
    }
    return 0;
}

/* The body is a type, a rank, the dimensions and the values. */
static parameter find_parameter(const c3d *c, const char *group, const char *name) {
    int id = 0;
    if (!find_entry(c, group, &id))
        return (parameter){0};
    id = -id;
    const size_t at = find_entry(c, name, &id), room = c->parameters_end - at;
    const uint8_t *body = c->file.bytes + at;
    if (!at || room < 2 || room - 2 < body[1])
        return (parameter){0};
    const size_t rank = body[1];
    parameter p = {.type = signed_byte(body[0]),
                   .count = 1,
                   .width = rank ? body[2] : 1,
                   .values = body + 2 + rank};
    for (size_t i = 0; i < rank; i++)
        p.count = min_size(p.count * body[2 + i], room);
    const size_t size = p.type == TEXT ? 1 : body[0];
    return p.count * size <= room - 2 - rank ? p : (parameter){0};
}

/* Integers are read as unsigned, as counts are. 0 if the parameter has no such number. */
static double number_of(const c3d *c, parameter p, size_t index) {
    if (index >= p.count)
        return 0;
    switch (p.type) {
    case BYTE: return p.values[index];
    case INTEGER: return word_at(c, p.values + 2 * index);
    case FLOAT: return float_at(c, p.values + 4 * index);
    default: return 0;
    }
}

static size_t string_count(parameter p) {
    return p.type == TEXT && p.count ? p.count / p.width : 0;
}

/* Without its padding. Empty if the parameter has no such string. */
static span string_of(parameter p, size_t index) {
    static const char none[] = "";
    if (index >= string_count(p))
        return (span){.at = none, .end = none};
    const char *at = (const char *)p.values + index * p.width;
    span text = {.at = at, .end = at + strnlen(at, p.width)};
    while (text.at < text.end && text.end[-1] == ' ')
        text.end--;
    while (text.at < text.end && *text.at == ' ')
        text.at++;
    return text;
}

/* The header repeats several of the POINT group's parameters, and stands in for them. */
static double point_number(const c3d *c, const char *name, double in_header) {
    const double number = number_of(c, find_parameter(c, "POINT", name), 0);
    return number != 0 && isfinite(number) ? number : in_header;
}

/* A 32-bit frame number, as two words with the low one first. */
static double trial_frame(const c3d *c, const char *name) {
    const parameter p = find_parameter(c, "TRIAL", name);
    return number_of(c, p, 0) + 65536 * number_of(c, p, 1);
}

static reach_status find_sections(c3d *c, reach_error *error) {
    const uint8_t *header = c->file.bytes;
    const size_t start = (size_t)(header[0] - 1) * BLOCK;
    if (c->file.size < start + BLOCK)
        return FAIL(error, REACH_ERROR_DATA, "it ends before its parameters; is it cut short?");
    c->processor = header[start + 3];
    if (c->processor < INTEL || c->processor > MIPS)
        return FAIL(error, REACH_ERROR_DATA,
                    "its C3D processor type is %d, not Intel's, DEC's or MIPS's", c->processor);
    const size_t data_block = word_at(c, header + DATA_START);
    if (data_block <= header[0])
        return FAIL(error, REACH_ERROR_DATA, "its header puts the frames before the parameters");
    /* The section's own count of its blocks is often wrong. */
    c->parameters = start + 4;
    c->parameters_end = c->data = (data_block - 1) * BLOCK;
    return c->data <= c->file.size
               ? REACH_OK
               : FAIL(error, REACH_ERROR_DATA, "it ends within its parameters; is it cut short?");
}

static reach_status read_layout(c3d *c, reach_error *error) {
    const uint8_t *header = c->file.bytes;
    c->points = word_at(c, header + POINTS);
    if (!c->points)
        return FAIL(error, REACH_ERROR_DATA, "it has no 3D points");
    const double used = point_number(c, "USED", (double)c->points);
    if (used != (double)c->points)
        return FAIL(error, REACH_ERROR_DATA, "its header has %zu points, but POINT:USED is %g",
                    c->points, used);

    const span units = string_of(find_parameter(c, "POINT", "UNITS"), 0);
    const double per_metre = span_length(units) ? reach_units_per_metre(units) : 1000; /* mm */
    if (per_metre == 0)
        return FAIL(error, REACH_ERROR_DATA, "POINT:UNITS is '%.*s', not m, cm or mm",
                    SHOWN(units));

    /* A negative scale means floats, which it does not apply to. */
    const double scale = point_number(c, "SCALE", float_at(c, header + SCALE));
    if (scale == 0 || !isfinite(scale))
        return FAIL(error, REACH_ERROR_DATA, "POINT:SCALE is %g", scale);
    c->word_bytes = scale < 0 ? FLOAT : INTEGER;
    c->metres_per_word = (scale < 0 ? 1 : scale) / per_metre;
    c->frame_bytes = (4 * c->points + word_at(c, header + ANALOG)) * c->word_bytes;
    return REACH_OK;
}

/* All that the file has room for, less the zeros that fill its last block. */
static size_t frames_present(const c3d *c) {
    size_t end = c->file.size;
    while (end > c->data && c->file.size - end < BLOCK && !c->file.bytes[end - 1])
        end--;
    return min_size(divide_up(end - c->data, c->frame_bytes),
                    (c->file.size - c->data) / c->frame_bytes);
}

/* Past 65,535 frames the 16-bit counts stick or wrap, and each maker has its own remedy. Those
 * count only then, since a program that crops a trial may leave them as they were. */
static reach_status count_frames(const c3d *c, double *first, size_t *count, reach_error *error) {
    const double last = word_at(c, c->file.bytes + LAST);
    *first = word_at(c, c->file.bytes + FIRST);
    double frames = point_number(c, "FRAMES", last - *first + 1);
    const double start = trial_frame(c, "ACTUAL_START_FIELD"),
                 end = trial_frame(c, "ACTUAL_END_FIELD"),
                 long_frames = point_number(c, "LONG_FRAMES", end > 0 ? end - start + 1 : 0);
    const bool stuck = frames == UINT16_MAX || (last == UINT16_MAX && frames < UINT16_MAX);
    if (long_frames > 0 && (stuck || fmod(long_frames, 65536) == frames)) {
        frames = long_frames;
        *first = start > UINT16_MAX ? start : *first;
    } else if (stuck) {
        frames = fmax(frames, (double)frames_present(c));
    } else if (last - *first + 1 <= (double)frames_present(c)) {
        frames = fmax(frames, last - *first + 1); /* a program may update the header alone */
    }
    const size_t room = (c->file.size - c->data) / c->frame_bytes;
    if (!(frames >= 1))
        return FAIL(error, REACH_ERROR_DATA, "it has no frames");
    if (frames > (double)room)
        return FAIL(error, REACH_ERROR_DATA, "it has %zu of its %.0f frames; is it cut short?",
                    room, frames);
    *count = (size_t)frames;
    return REACH_OK;
}

/* A parameter holds 255 labels at most, and LABELS2, LABELS3 and so on have the rest. */
static void read_labels(const c3d *c, char (*text)[NAME_BYTES], const char **names) {
    parameter labels = find_parameter(c, "POINT", "LABELS");
    for (size_t point = 0, index = 0, part = 1; point < c->points; point++, index++) {
        if (index && index == string_count(labels)) {
            char name[32];
            snprintf(name, sizeof name, "LABELS%zu", ++part);
            const parameter more = find_parameter(c, "POINT", name);
            if (string_count(more)) {
                labels = more;
                index = 0;
            }
        }
        const span label = string_of(labels, index);
        if (span_length(label))
            snprintf(text[point], NAME_BYTES, "%.*s", (int)span_length(label), label.at);
        else
            snprintf(text[point], NAME_BYTES, "*%zu", point + 1);
        names[point] = text[point];
    }
}

/* The fourth word holds the residual, and is negative for a point that was not seen. */
static reach_point point_at(const c3d *c, const uint8_t *at) {
    double words[4];
    for (size_t i = 0; i < 4; i++, at += c->word_bytes)
        words[i] = c->word_bytes == FLOAT ? float_at(c, at) : (int16_t)word_at(c, at);
    const reach_point p =
        times(c->metres_per_word, (reach_point){.x = words[0], .y = words[1], .z = words[2]});
    return words[3] < 0 || !isfinite(p.x + p.y + p.z) ? UNSEEN : p;
}

bool reach_is_c3d(mapping file) {
    /* No text has a zero byte, and a header has many. */
    return file.size >= 2 && file.bytes[0] && file.bytes[1] == MAGIC &&
           memchr(file.bytes, 0, min_size(file.size, BLOCK));
}

reach_status reach_read_c3d(reach_context *context, mapping file, reach_trc *trc,
                            reach_error *error) {
    c3d c = {.file = file};
    double first;
    size_t frames;
    TRY(find_sections(&c, error));
    TRY(read_layout(&c, error));
    TRY(count_frames(&c, &first, &frames, error));
    const double header_hz = float_at(&c, file.bytes + RATE),
                 rate_hz = point_number(&c, "RATE", header_hz);
    TRY(reach_check_trc_size(c.points, frames, rate_hz, error));
    if (header_hz > 0 && fabs(header_hz / rate_hz - 1) > 0.02) /* 59.94 may be written as 59 */
        return FAIL(error, REACH_ERROR_DATA, "its header has a rate of %g Hz, but POINT:RATE is %g",
                    header_hz, rate_hz);

    char(*text)[NAME_BYTES] = reach_allocate(context, c.points, NAME_BYTES);
    const char **names = reach_allocate(context, c.points, sizeof *names);
    if (text && names)
        read_labels(&c, text, names);
    const reach_status status =
        text && names ? reach_trc_create(context, names, c.points, frames, rate_hz, trc, error)
                      : OUT_OF_MEMORY(error);
    reach_free(context, text);
    reach_free(context, names);
    TRY(status);

    trc->first_s = fmax(first - 1, 0) / rate_hz;
    for (size_t frame = 0; frame < frames; frame++)
        for (size_t point = 0; point < c.points; point++)
            *trc_point(trc, frame, point) = point_at(
                &c, file.bytes + c.data + frame * c.frame_bytes + 4 * point * c.word_bytes);
    reach_clear_placeholders(trc);
    return REACH_OK;
}
