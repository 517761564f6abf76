/* A sequence of frames with their times: a folder of PNGs, or a video file (see media.h). One
 * thread at a time may use a source. */
#ifndef REACH_SOURCE_H
#define REACH_SOURCE_H

#include "image.h"

REACH_BEGIN

#define REACH_MAX_FRAMES 1000000
#define REACH_MIN_RATE_HZ 1e-3
#define REACH_MAX_RATE_HZ 1e6

typedef struct reach_frame {
    /* The caller sets the size wanted and the memory for it. NULL pixels skip the frame. */
    reach_image image;
    reach_image preview; /* the same again, for flow alone: it may be grey, and rough */
    double time_s;       /* set by the source; NaN if it is not the frame that was announced */
} reach_frame;

typedef struct reach_source reach_source;
struct reach_source {
    const char *name;     /* for messages */
    size_t width, height; /* of the first frame as it is shown: upright, with square pixels */
    /* What the source expects to deliver. A container can be wrong about this. */
    size_t frame_count;
    const double *times_s;

    /* Delivers the next `*count` frames, or lowers `*count` if fewer are left. */
    reach_status (*read)(reach_source *source, reach_frame *frames, size_t *count,
                         reach_error *error);
    /* Starts again, at any point and any number of times. After the last frame, the source expects
     * from then on what it delivered: if that differs, `frame_count` and `times_s` are replaced. */
    reach_status (*rewind)(reach_source *source, reach_error *error);
    void (*close)(reach_source *source);
};

/* The folder's PNG files in natural order, so that 2 comes before 10, at `rate_hz` frames a second.
 */
REACH_API reach_status reach_source_open_folder(reach_context *context, const char *path,
                                                double rate_hz, reach_source **source,
                                                reach_error *error);
/* Frees an opened source, with its name and times. Accepts NULL. */
REACH_API void reach_source_close(reach_source *source);

REACH_END
#endif
