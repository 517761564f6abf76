#include "media/tracks.h"

#include <libavutil/pixdesc.h>

static bool is_video(const AVStream *stream) {
    return stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO &&
           !(stream->disposition & AV_DISPOSITION_ATTACHED_PIC);
}

static int count_packets(AVFormatContext *format, int64_t *counts, unsigned streams) {
    AVPacket *packet = av_packet_alloc();
    int code = packet ? 0 : AVERROR(ENOMEM);
    while (code >= 0 && (code = av_read_frame(format, packet)) >= 0) {
        if ((unsigned)packet->stream_index < streams)
            counts[packet->stream_index] += is_video(format->streams[packet->stream_index]);
        av_packet_unref(packet);
    }
    av_packet_free(&packet);
    return code == AVERROR_EOF ? 0 : code;
}

/* Each merit outweighs all those after it. Muxers mark whatever comes first as the default, even a
 * cover or a depth map, so that mark is not the first. */
static int64_t rank_of(const AVStream *stream, int64_t frames, int64_t max_frames) {
    const AVCodecParameters *coded = stream->codecpar;
    const AVPixFmtDescriptor *pixel = av_pix_fmt_desc_get(coded->format);
    const bool grey = pixel && pixel->nb_components < 3 && !(pixel->flags & AV_PIX_FMT_FLAG_PAL);
    const bool stills = frames < 2 || 20 * frames < max_frames; /* a cover, or thumbnails */
    const bool depth = grey && pixel->comp[0].depth > 8;
    const bool merits[] = {!stills, !depth, stream->disposition & AV_DISPOSITION_DEFAULT, !grey};
    int64_t rank = 0;
    for (size_t i = 0; i < FF_ARRAY_ELEMS(merits); i++)
        rank = 2 * rank + merits[i];
    return rank << 32 | av_clip64((int64_t)coded->width * coded->height, 0, UINT32_MAX);
}

static int best_track(const AVFormatContext *format, const int64_t *counts, unsigned streams) {
    int64_t max_frames = 0, best_rank = -1;
    int best = AVERROR_STREAM_NOT_FOUND;
    for (unsigned i = 0; i < streams; i++)
        max_frames = FFMAX(max_frames, counts[i]);
    for (unsigned i = 0; i < streams; i++) {
        const int64_t rank = rank_of(format->streams[i], counts[i], max_frames);
        if (is_video(format->streams[i]) && rank > best_rank) {
            best = (int)i;
            best_rank = rank;
        }
    }
    return best;
}

int reach_choose_track(AVFormatContext *format, bool *packets_read) {
    const unsigned streams = format->nb_streams; /* reading may add more */
    unsigned videos = 0;
    for (unsigned i = 0; i < streams; i++)
        videos += is_video(format->streams[i]);
    *packets_read = videos > 1;
    int64_t *counts = av_calloc(streams + 1, sizeof *counts);
    int code = !counts ? AVERROR(ENOMEM) : videos > 1 ? count_packets(format, counts, streams) : 0;
    if (code >= 0)
        code = best_track(format, counts, streams);
    av_free(counts);
    return code;
}
