/* The picture's packets, made fit to decode. A file that was trimmed or joined without re-encoding
 * has one or more *parts*, each of which may start anywhere, on a clock of its own. */
#ifndef REACH_MEDIA_PACKETS_H
#define REACH_MEDIA_PACKETS_H

#include "media/container.h"
#include "media/nal.h"

typedef struct packet_reader {
    const container *container;
    nal_syntax syntax;

    /* Of the packet last given. */
    nal_facts facts;
    bool starts_part;
    bool leading;         /* it needs frames from before its part, so it is not shown */
    bool near_open_start; /* it may name such frames, without needing their pixels */

    /* Of all packets so far. */
    int64_t read, skipped; /* of the picture; those skipped came before a part's first keyframe */

    /* Private. */
    int64_t breaks; /* packets marked as corrupt, which only a join excuses */
    bool discards;
    stamp_range shown; /* by the packets that were not to be discarded */
    struct {
        int64_t given, key_pts;
        bool open; /* its first keyframe is not an IDR picture */
        nal_facts orientation;
    } part;
    struct {
        int64_t last_dts, step, end_pts, offset;
    } clock;
    struct {
        int stream; /* the last other stream to have had a corrupt packet, or -1 */
        int own_since, pictures_since;
    } suspect;
} packet_reader;

packet_reader reach_packets_start(const container *c);

/* The next packet, with timestamps that run on across the joins, and marked AV_PKT_FLAG_DISCARD if
 * its frame is not shown. AVERROR_EOF at the end. */
int reach_packets_next(packet_reader *r, AVPacket *packet);
/* Whether a frame is one to discard from the start or the end. Not every decoder heeds the mark. */
bool reach_packets_hide(const packet_reader *r, const AVFrame *frame);

#endif
