/* Keeps the HEVC decoder from making up frames. Where a picture refers to one that is missing,
 * all but the newest FFmpeg fills a frame with grey in its place, and says so only in its log. The
 * one sign is that it asks for a second frame for the same packet, which this refuses. */
#ifndef REACH_MEDIA_REFERENCES_H
#define REACH_MEDIA_REFERENCES_H

#include <libavcodec/avcodec.h>
#include <stdatomic.h>

typedef struct reference_guard {
    atomic_llong last_packet; /* to have been given a frame */
    atomic_bool refused;      /* a frame, since the caller last cleared this */
} reference_guard;

/* Before the codec is opened. */
void reach_guard_references(AVCodecContext *codec, reference_guard *guard);
/* Allows the packet one frame. Each has a number of its own; 0 lifts the limit. */
int reach_guard_packet(AVPacket *packet, int64_t number);

#endif
