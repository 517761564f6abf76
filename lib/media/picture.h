/* A decoded frame to upright RGB of a given size. */
#ifndef REACH_MEDIA_PICTURE_H
#define REACH_MEDIA_PICTURE_H

#include <libavformat/avformat.h>

#include "media/colour.h"
#include "reach/source.h"

/* What takes the upright picture's coordinates to the stored one's: a swap, and then flips. */
typedef struct orientation {
    bool swap, flip_x, flip_y;
} orientation;

/* The nearest quarter turn or mirror image to the stream's display matrix. */
orientation reach_orientation_of(const AVStream *stream);

typedef struct scaler {
    struct SwsContext *context;
    AVFrame *scaled;
} scaler;

typedef struct converter {
    orientation orientation; /* the stream's, which a frame can overrule */
    scaler image, preview;
    colour_map colours;
} converter;

orientation reach_frame_orientation(const converter *c, const AVFrame *frame);

/* Fills whichever of the two pictures has pixels. */
reach_status reach_convert_picture(converter *c, const AVFrame *frame, const reach_frame *to,
                                   reach_error *error);
void reach_converter_free(converter *c);

#endif
