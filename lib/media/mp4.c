/* The boxes are those of ISO/IEC 14496-12. */
#include "media/mp4.h"

#include <math.h>

typedef struct box {
    int64_t start, end; /* of its contents; empty if there is no such box */
} box;

/* The first box of that type within `parent`. It leaves the file at the box's contents. */
static box find_box(AVIOContext *file, box parent, const char type[4]) {
    for (int64_t at = parent.start; at <= parent.end - 8 && avio_seek(file, at, SEEK_SET) >= 0;) {
        uint64_t size = avio_rb32(file);
        const bool found = avio_rl32(file) == MKTAG(type[0], type[1], type[2], type[3]);
        size = size == 1 ? avio_rb64(file) : size ? size : (uint64_t)(parent.end - at);
        const int64_t start = avio_tell(file);
        if (size < 8 || size > (uint64_t)(parent.end - at))
            break;
        at += (int64_t)size;
        if (found)
            return (box){.start = start, .end = at};
    }
    return (box){0};
}

static box find_movie(AVIOContext *file) {
    return find_box(file, (box){.end = avio_size(file)}, "moov");
}

/* The field after the two dates of a header box: a movie's time scale, or a track's number. */
static uint32_t read_header_field(AVIOContext *file, box parent, const char type[4]) {
    if (!find_box(file, parent, type).end)
        return 0;
    const bool wide = avio_rb32(file) >> 24;
    avio_skip(file, wide ? 16 : 8);
    return avio_rb32(file);
}

static box find_track(AVIOContext *file, box movie, int number) {
    box track;
    while ((track = find_box(file, movie, "trak")).end &&
           read_header_field(file, track, "tkhd") != (uint32_t)number)
        movie.start = track.end;
    return track;
}

/* `scale` takes the movie's unit of time, in which an edit lasts, to the track's. */
static bool read_edits(AVIOContext *file, box list, double scale, stamp_range *shown) {
    const double max_speed = 64, forever = 0x1p62;
    const bool wide = avio_rb32(file) >> 24;
    const int64_t listed = avio_rb32(file), room = (list.end - list.start - 8) / (wide ? 20 : 12);
    double first = forever, end = 0;
    bool retimed = false;
    for (int64_t i = 0; i < FFMIN(listed, room); i++) {
        const double duration = (double)(wide ? avio_rb64(file) : avio_rb32(file));
        const double start = (double)(wide ? (int64_t)avio_rb64(file) : (int32_t)avio_rb32(file));
        const double stated = avio_rb32(file) / 0x1p16;
        /* Some writers leave the field at 0, or swap its halves. */
        const double speed = stated >= 1 / max_speed && stated <= max_speed ? stated : 1;
        if (start < 0) /* a delay, which shows nothing */
            continue;
        retimed |= speed != 1;
        first = fmin(first, start);
        end = fmax(end, duration > 0 ? start + duration * scale * speed : forever);
    }
    if (retimed)
        *shown = (stamp_range){.first = llrint(first), .end = llrint(fmin(end, forever))};
    return retimed;
}

bool reach_mp4_is_retimed(AVIOContext *file, const AVStream *stream, stamp_range *shown) {
    const int64_t position = avio_tell(file);
    const box movie = find_movie(file);
    const uint32_t movie_hz = read_header_field(file, movie, "mvhd");
    const box edits = find_box(file, find_track(file, movie, stream->id), "edts");
    const box list = find_box(file, edits, "elst");
    const bool retimed = movie_hz && list.end &&
                         read_edits(file, list, 1 / av_q2d(stream->time_base) / movie_hz, shown);
    avio_seek(file, position, SEEK_SET);
    return retimed;
}

bool reach_mp4_lists_every_frame(AVIOContext *file) {
    const int64_t position = avio_tell(file);
    const box movie = find_movie(file);
    const bool whole = movie.end && !find_box(file, movie, "mvex").end;
    avio_seek(file, position, SEEK_SET);
    return whole;
}
