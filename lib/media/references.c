#include "media/references.h"

#include <stdbool.h>
#include <stdlib.h>

/* A frame takes on its packet's metadata before it is allocated. */
#define KEY "reach.packet"

/* The decoder's threads take turns to call this, in the order of the packets. */
static int allocate_frame(AVCodecContext *codec, AVFrame *frame, int flags) {
    reference_guard *guard = codec->opaque;
    const AVDictionaryEntry *entry = av_dict_get(frame->metadata, KEY, NULL, 0);
    const long long number = entry ? strtoll(entry->value, NULL, 10) : 0;
    if (!number || atomic_exchange(&guard->last_packet, number) != number)
        return avcodec_default_get_buffer2(codec, frame, flags);
    guard->refused = true;
    return AVERROR_INVALIDDATA;
}

void reach_guard_references(AVCodecContext *codec, reference_guard *guard) {
    guard->last_packet = 0;
    codec->opaque = guard;
    codec->get_buffer2 = allocate_frame;
    codec->export_side_data |= AV_CODEC_EXPORT_DATA_FILM_GRAIN; /* adding it takes a second frame */
}

int reach_guard_packet(AVPacket *packet, int64_t number) {
    enum { DIGITS = 20 };
    char *pair = (char *)av_packet_new_side_data(packet, AV_PKT_DATA_STRINGS_METADATA,
                                                 sizeof KEY + DIGITS + 1);
    if (!pair)
        return AVERROR(ENOMEM);
    snprintf(pair, sizeof KEY + DIGITS + 1, KEY "%c%0*" PRId64, 0, DIGITS, number);
    return 0;
}
