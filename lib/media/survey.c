#include "media/survey.h"

#include <stdlib.h>

#include "media/chunks.h"
#include "media/compat.h"
#include "media/packets.h"

/* Whether the file's own index lists bytes that it does not have. */
static bool index_overruns(const AVFormatContext *format) {
    const int64_t size = avio_size(format->pb);
    for (unsigned s = 0; s < format->nb_streams; s++) {
        const AVIndexEntry *entry;
        for (int i = 0; (entry = index_entry(format->streams[s], i)); i++)
            if (entry->pos > size - entry->size)
                return true;
    }
    return false;
}

static reach_status list_frames(const reach_context *context, packet_reader *r, AVPacket *packet,
                                timeline *frames, reach_error *error) {
    const double size = (double)avio_size(r->container->format->pb);
    int code;
    while ((code = reach_packets_next(r, packet)) >= 0) {
        const int64_t stamp = packet->pts != AV_NOPTS_VALUE ? packet->pts : packet->dts;
        if (!(packet->flags & AV_PKT_FLAG_DISCARD))
            TRY(reach_timeline_add(frames, stamp, r->container->stream->time_base, error));
        if (r->read % 16 == 0)
            TRY(reach_media_progress(context, REACH_STAGE_FILE, (double)packet->pos / size, error));
    }
    return code == AVERROR_EOF ? REACH_OK : reach_container_error(r->container, code, error);
}

reach_status reach_survey(const reach_context *context, const container *c, timeline *frames,
                          reach_error *error) {
    packet_reader r = reach_packets_start(c);
    AVPacket *packet = av_packet_alloc();
    const reach_status status = packet ? list_frames(context, &r, packet, frames, error)
                                       : reach_media_damage(AVERROR(ENOMEM), error);
    av_packet_free(&packet);
    TRY(status);
    if (c->transport.cut_short || index_overruns(c->format) || reach_ends_inside_chunk(c->format))
        return reach_media_refuse("the video is cut short", error);
    if (c->transport.lost_packets || (c->transport.damaged_start && r.skipped))
        return reach_media_refuse("the video is cut short or damaged", error);
    if (r.skipped && r.skipped == r.read)
        return reach_media_refuse("it has no keyframe, so none of its frames can be shown", error);
    if (frames->count)
        qsort(frames->stamps_s, frames->count, sizeof *frames->stamps_s, reach_rising_times);
    return REACH_OK;
}
