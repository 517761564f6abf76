/* Packets to frames, none of them concealed or made up. */
#ifndef REACH_MEDIA_DECODER_H
#define REACH_MEDIA_DECODER_H

#include "media/packets.h"
#include "media/references.h"

/* Start from zeros, but for `context` and `container`. */
typedef struct decoder {
    const reach_context *context;
    container *container;
    AVCodecContext *codec;
    AVFrame *frame; /* the latest */
    size_t count;   /* of the frames since the start */
    bool ended;     /* there was no further frame */

    /* Private. */
    packet_reader reader;
    reference_guard guard;
    AVPacket *packet;
    bool joining; /* `packet` starts a part, and waits for the last frames of the part before */
    bool serial;  /* it decodes on the calling thread alone */
} decoder;

/* Goes to the first frame, and decodes it. */
reach_status reach_decoder_start(decoder *d, reach_error *error);
/* Decodes the next frame, or sets `ended`. */
reach_status reach_decoder_next(decoder *d, reach_error *error);
void reach_decoder_free(decoder *d);

#endif
