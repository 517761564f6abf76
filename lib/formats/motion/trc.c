/* Markers in memory, and the TRC that OpenSim and Pose2Sim read. */
#include "formats/motion/trc.h"

#include <string.h>

static const double max_m = 1e6, max_s = 1e10;

reach_status reach_check_trc_size(size_t markers, size_t frames, double rate_hz,
                                  reach_error *error) {
    if (markers - 1 >= REACH_MAX_MARKERS || frames - 1 >= REACH_MAX_TRC_POINTS / markers)
        return FAIL(error, REACH_ERROR_DATA,
                    "%zu frames of %zu markers are outside the limits: 1 to %d markers, 1 to %d "
                    "points in all",
                    frames, markers, REACH_MAX_MARKERS, REACH_MAX_TRC_POINTS);
    if (!(rate_hz >= 1e-3 && rate_hz <= 1e6))
        return FAIL(error, REACH_ERROR_DATA, "the frame rate must be from 0.001 to 1000000 Hz");
    return REACH_OK;
}

reach_status reach_trc_create(reach_context *context, const char *const *names, size_t marker_count,
                              size_t frame_count, double rate_hz, reach_trc *trc,
                              reach_error *error) {
    *trc = (reach_trc){0};
    TRY(reach_check_trc_size(marker_count, frame_count, rate_hz, error));
    *trc = (reach_trc){
        .rate_hz = rate_hz,
        .frame_count = frame_count,
        .marker_count = marker_count,
        .names = reach_allocate_zeroed(context, marker_count, sizeof *trc->names),
        .points = reach_allocate(context, frame_count * marker_count, sizeof *trc->points)};
    bool made = trc->names && trc->points;
    for (size_t i = 0; made && i < marker_count; i++) {
        trc->names[i] = reach_copy_text(context, names[i], strlen(names[i]));
        made = trc->names[i];
    }
    if (!made) {
        reach_trc_free(context, trc);
        return OUT_OF_MEMORY(error);
    }
    for (size_t i = 0; i < frame_count * marker_count; i++)
        trc->points[i] = UNSEEN;
    return REACH_OK;
}

void reach_trc_free(reach_context *context, reach_trc *trc) {
    for (size_t i = 0; trc->names && i < trc->marker_count; i++)
        reach_free(context, trc->names[i]);
    reach_free(context, trc->names);
    reach_free(context, trc->points);
    *trc = (reach_trc){0};
}

size_t reach_trc_find(const reach_trc *trc, const char *name) {
    for (size_t i = 0; i < trc->marker_count; i++) {
        const char *colon = strrchr(trc->names[i], ':');
        if (reach_same_name(trc->names[i], name) || (colon && reach_same_name(colon, name)))
            return i;
    }
    return trc->marker_count;
}

reach_marker_list reach_trc_list_markers(const reach_trc *trc) {
    enum { MAX_NAME = 40, ROOM_FOR_COUNT = 32 };
    reach_marker_list list = {0};
    size_t used = 0, listed = 0;
    for (; listed < trc->marker_count && used + MAX_NAME + ROOM_FOR_COUNT < sizeof list.text;
         listed++)
        used += (size_t)snprintf(list.text + used, sizeof list.text - used, "%s%.*s",
                                 listed ? ", " : "", MAX_NAME, trc->names[listed]);
    if (listed < trc->marker_count)
        snprintf(list.text + used, sizeof list.text - used, " and %zu more",
                 trc->marker_count - listed);
    return list;
}

/* A name must stay in its cell, and must not be a formula to a spreadsheet. */
static void write_name(FILE *stream, const char *name) {
    if (!*name || strchr("=+-@\"", *name))
        fputc('_', stream);
    for (; *name; name++)
        fputc((unsigned char)*name < ' ' ? '_' : *name, stream);
}

/* Pose2Sim reads a whole rate as an integer. */
static void write_rate(FILE *stream, double rate_hz) {
    if (fabs(rate_hz - round(rate_hz)) < 5e-7)
        reach_write_count(stream, "", (size_t)llround(rate_hz));
    else
        reach_write_number(stream, rate_hz);
    fputc('\t', stream);
}

static void write_header(FILE *stream, const reach_trc *trc, const char *maker, const char *path) {
    fputs("PathFileType\t4\t(X/Y/Z)\t", stream);
    if (maker) { /* not in a cell of its own, since some readers insist on four */
        write_name(stream, maker);
        fputc(':', stream);
    }
    write_name(stream, strrchr(path, '/') ? strrchr(path, '/') + 1 : path);
    fputs("\nDataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits\tOrigDataRate\t"
          "OrigDataStartFrame\tOrigNumFrames\n",
          stream);
    write_rate(stream, trc->rate_hz);
    write_rate(stream, trc->rate_hz);
    reach_write_count(stream, "", trc->frame_count);
    reach_write_count(stream, "\t", trc->marker_count);
    fputs("\tm\t", stream);
    write_rate(stream, trc->rate_hz);
    reach_write_count(stream, "1\t", trc->frame_count);
    fputs("\nFrame#\tTime", stream);
    for (size_t i = 0; i < trc->marker_count; i++) {
        fputc('\t', stream);
        write_name(stream, trc->names[i]);
        fputs("\t\t", stream);
    }
    fputs("\n\t", stream);
    for (size_t i = 1; i <= trc->marker_count; i++) {
        reach_write_count(stream, "\tX", i);
        reach_write_count(stream, "\tY", i);
        reach_write_count(stream, "\tZ", i);
    }
    fputs("\n\n", stream);
}

typedef struct named_trc {
    const reach_trc *trc;
    const char *maker, *path;
} named_trc;

static reach_status write_trc(FILE *stream, const void *contents, reach_error *error) {
    const named_trc *file = contents;
    const reach_trc *trc = file->trc;
    TRY(reach_check_trc_size(trc->marker_count, trc->frame_count, trc->rate_hz, error));
    if (!(fabs(trc->first_s) < max_s))
        return FAIL(error, REACH_ERROR_ARGUMENT, "the first frame's time is out of range");
    write_header(stream, trc, file->maker, file->path);
    for (size_t frame = 0; frame < trc->frame_count; frame++) {
        reach_write_count(stream, "", frame + 1);
        fputc('\t', stream);
        reach_write_number(stream, trc->first_s + (double)frame / trc->rate_hz);
        for (size_t marker = 0; marker < trc->marker_count; marker++) {
            const reach_point p = *trc_point(trc, frame, marker);
            if (norm(p) > max_m)
                return FAIL(error, REACH_ERROR_ARGUMENT, "%s is over 1000 km away in frame %zu",
                            trc->names[marker], frame + 1);
            for (int axis = 0; axis < 3; axis++) {
                fputc('\t', stream);
                if (is_seen(p))
                    reach_write_number(stream, (const double[]){p.x, p.y, p.z}[axis]);
            }
        }
        /* OpenSim drops an empty last cell, and then refuses the row for being short. */
        fputs(is_seen(*trc_point(trc, frame, trc->marker_count - 1)) ? "\n" : "NaN\n", stream);
    }
    return REACH_OK;
}

reach_status reach_trc_save_marked(const reach_trc *trc, const char *maker, const char *path,
                                   reach_error *error) {
    return reach_file_write(path, write_trc, &(named_trc){trc, maker, path}, error);
}

reach_status reach_trc_save(const reach_trc *trc, const char *path, reach_error *error) {
    return reach_trc_save_marked(trc, NULL, path, error);
}
