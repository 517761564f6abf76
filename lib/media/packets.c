#include "media/packets.h"

#include <libavutil/mathematics.h>
#include <string.h>

#include "media/compat.h"

enum {
    MAX_GAP_S = 10,          /* a stream's clock that leaps further has been set anew */
    MAX_PARSER_DELAY = 3,    /* packets that the demuxer and the parser can hold back */
    MAX_REFERENCE_SPAN = 32, /* packets within which a frame is still named: twice the buffer */
};

packet_reader reach_packets_start(const container *c) {
    return (packet_reader){.container = c,
                           .syntax = reach_nal_syntax(c->stream->codecpar),
                           .shown = {.first = INT64_MAX, .end = INT64_MIN},
                           .clock = {.last_dts = AV_NOPTS_VALUE, .end_pts = AV_NOPTS_VALUE},
                           .suspect = {.stream = -1}};
}

/* A corrupt packet of sound does no harm, unless it is where the file was cut. */
static void watch_other_streams(packet_reader *r, const AVPacket *packet) {
    const bool picture = packet->stream_index == r->container->track;
    if (!picture && packet->flags & AV_PKT_FLAG_CORRUPT) {
        r->suspect.stream = packet->stream_index;
        r->suspect.own_since = r->suspect.pictures_since = 0;
    } else if (r->suspect.stream >= 0) {
        r->suspect.own_since += packet->stream_index == r->suspect.stream;
        r->suspect.pictures_since += picture;
        if (r->suspect.own_since > 1 || r->suspect.pictures_since > MAX_PARSER_DELAY)
            r->suspect.stream = -1;
    }
}

static int read_picture(packet_reader *r, AVPacket *packet) {
    do {
        av_packet_unref(packet);
        const int code = av_read_frame(r->container->format, packet);
        if (code < 0)
            return code == AVERROR_EOF && r->suspect.stream >= 0 ? AVERROR_INVALIDDATA : code;
        watch_other_streams(r, packet);
    } while (packet->stream_index != r->container->track ||
             !(packet->size || packet->flags & AV_PKT_FLAG_CORRUPT));
    r->read++;
    if (!(packet->flags & AV_PKT_FLAG_CORRUPT))
        return 0;
    packet->flags &= ~AV_PKT_FLAG_CORRUPT;
    return ++r->breaks > r->container->transport.joins ? AVERROR_INVALIDDATA : 0;
}

static int64_t shifted(int64_t stamp, int64_t offset) {
    return stamp == AV_NOPTS_VALUE ? stamp : av_sat_add64(stamp, offset);
}

/* Makes the timestamps run on where a stream's clock was set anew. Returns whether a part starts
 * here: in an MP4, that is where an edit goes back to a keyframe. */
static bool follow_clock(packet_reader *r, AVPacket *packet) {
    const bool key = packet->flags & AV_PKT_FLAG_KEY;
    const bool resets = r->container->format->iformat->flags & AVFMT_TS_DISCONT;
    const int64_t dts = shifted(packet->dts, r->clock.offset);
    bool starts_part = false;
    if (dts != AV_NOPTS_VALUE && r->clock.last_dts != AV_NOPTS_VALUE) {
        const int64_t step = av_sat_sub64(dts, r->clock.last_dts);
        const double step_s = (double)step * av_q2d(r->container->stream->time_base);
        if (resets && (step < 0 || step_s > MAX_GAP_S)) {
            /* One damaged timestamp leaps too, but the frames around it still belong together. */
            starts_part = key || r->container->transport.joins;
            const bool by_pts = key && packet->pts != AV_NOPTS_VALUE;
            const int64_t last = by_pts ? r->clock.end_pts : r->clock.last_dts;
            r->clock.offset =
                av_sat_sub64(shifted(last, r->clock.step), by_pts ? packet->pts : packet->dts);
        } else if (step > 0) {
            r->clock.step = packet->duration > 0 ? packet->duration : step;
        } else {
            starts_part = step < 0 && key && packet->flags & AV_PKT_FLAG_DISCARD;
        }
    }
    packet->dts = shifted(packet->dts, r->clock.offset);
    packet->pts = shifted(packet->pts, r->clock.offset);
    if (packet->dts != AV_NOPTS_VALUE)
        r->clock.last_dts = packet->dts;
    r->clock.end_pts = FFMAX3(r->clock.end_pts, packet->pts, packet->dts);
    return starts_part;
}

/* A first keyframe that damage has disguised must not pass for a trim. The container's index, or
 * the parameters that open the stream, show that one was meant. */
static bool was_meant_as_keyframe(const packet_reader *r, const AVPacket *packet) {
    const AVIndexEntry *entry = index_entry(r->container->stream, 0);
    return r->facts.has_parameters || reach_container_is(r->container, "ivf,obu,gif") ||
           (entry && entry->flags & AVINDEX_KEYFRAME &&
            (entry->timestamp == packet->dts || entry->timestamp == packet->pts));
}

/* Damage that starts in a message can run on through the picture after it, so that the next picture
 * takes its place. That shows in a keyframe; in a bare stream, nothing would show it. */
static bool may_have_lost_picture(const packet_reader *r, const AVPacket *packet) {
    return r->facts.has_malformed_message && r->facts.picture == PICTURE_ORDINARY &&
           (packet->flags & AV_PKT_FLAG_KEY || reach_container_is(r->container, "h264,hevc"));
}

/* A message holds until the next one. The decoder hands a packet's matrix on to its frame. */
static int attach_orientation(packet_reader *r, AVPacket *packet) {
    if (r->facts.has_orientation)
        r->part.orientation = r->facts;
    if (!r->part.orientation.has_orientation)
        return 0;
    uint8_t *data =
        av_packet_new_side_data(packet, AV_PKT_DATA_DISPLAYMATRIX, sizeof r->facts.matrix);
    if (!data)
        return AVERROR(ENOMEM);
    memcpy(data, r->part.orientation.matrix, sizeof r->facts.matrix);
    return 0;
}

static bool in_range(stamp_range range, int64_t stamp) {
    return stamp >= range.first && stamp < range.end;
}

bool reach_packets_hide(const packet_reader *r, const AVFrame *frame) {
    return r->discards && frame->pts != AV_NOPTS_VALUE && !in_range(r->shown, frame->pts);
}

static void place_in_part(packet_reader *r, AVPacket *packet) {
    r->starts_part = !r->part.given++;
    if (r->starts_part) {
        r->part.key_pts = packet->pts;
        r->part.open = r->facts.picture == PICTURE_OPEN_KEY;
    }
    const bool timed = packet->pts != AV_NOPTS_VALUE;
    r->near_open_start = r->part.open && r->part.given <= MAX_REFERENCE_SPAN;
    r->leading = r->near_open_start && timed && packet->pts < r->part.key_pts;
    if (r->leading || (timed && !in_range(r->container->shown, packet->pts)))
        packet->flags |= AV_PKT_FLAG_DISCARD;
    if (packet->flags & AV_PKT_FLAG_DISCARD)
        r->discards = true;
    else if (timed)
        r->shown = (stamp_range){.first = FFMIN(r->shown.first, packet->pts),
                                 .end = FFMAX(r->shown.end, av_sat_add64(packet->pts, 1))};
}

int reach_packets_next(packet_reader *r, AVPacket *packet) {
    for (;; r->skipped++) {
        int code;
        if ((code = read_picture(r, packet)) < 0 ||
            (code = reach_nal_prepare(r->syntax, packet, &r->facts)) < 0)
            return code;
        if (may_have_lost_picture(r, packet))
            return AVERROR_INVALIDDATA;
        if (follow_clock(r, packet))
            memset(&r->part, 0, sizeof r->part);
        if (r->part.given || packet->flags & AV_PKT_FLAG_KEY || r->facts.picture == PICTURE_IDR) {
            place_in_part(r, packet);
            return attach_orientation(r, packet);
        }
        if (r->read == 1 && was_meant_as_keyframe(r, packet))
            return AVERROR_INVALIDDATA;
    }
}
