#include "media/decoder.h"

#include "media/compat.h"
#include "reach/image.h"

enum { MAX_DECODER_THREADS = 16 };

static reach_status check_size(int width, int height, reach_error *error) {
    if (width <= REACH_MAX_IMAGE_SIDE && height <= REACH_MAX_IMAGE_SIDE &&
        (int64_t)width * height <= REACH_MAX_IMAGE_PIXELS)
        return REACH_OK;
    reach_error_set(error, "its frames of %dx%d are past the limits: %d a side, %d pixels in all",
                    width, height, REACH_MAX_IMAGE_SIDE, REACH_MAX_IMAGE_PIXELS);
    return REACH_ERROR_DATA;
}

static reach_status open_codec(decoder *d, reach_error *error) {
    const AVStream *stream = d->container->stream;
    const AVCodecParameters *coded = stream->codecpar;
    TRY(check_size(coded->width, coded->height, error));
    const AVCodec *kind = avcodec_find_decoder(coded->codec_id);
    if (!kind)
        return reach_media_error(AVERROR_DECODER_NOT_FOUND, avcodec_get_name(coded->codec_id),
                                 error);
    AVCodecContext *codec = d->codec = avcodec_alloc_context3(kind);
    int code = codec ? avcodec_parameters_to_context(codec, coded) : AVERROR(ENOMEM);
    if (code >= 0) {
        const int threads = reach_context_threads(d->context);
        codec->thread_count = d->serial ? 1 : FFMIN(threads + 1, MAX_DECODER_THREADS);
        codec->pkt_timebase = stream->time_base;
        codec->max_pixels = REACH_MAX_IMAGE_PIXELS;
        codec->err_recognition |= AV_EF_EXPLODE; /* a concealed error would be scored */
        forget_container_hints(codec);
        reach_nal_prepare_header(d->reader.syntax, codec->extradata, codec->extradata_size);
        if (coded->codec_id == AV_CODEC_ID_HEVC)
            reach_guard_references(codec, &d->guard);
        code = avcodec_open2(codec, kind, NULL);
    }
    return code < 0 ? reach_media_error(code, "cannot start decoding", error) : REACH_OK;
}

static reach_status reopen(decoder *d, reach_error *error) {
    reach_decoder_free(d);
    d->count = 0;
    d->ended = d->joining = false;
    if (!(d->packet = av_packet_alloc()) || !(d->frame = av_frame_alloc()))
        return reach_media_damage(AVERROR(ENOMEM), error);
    TRY(reach_container_rewind(d->container, error));
    d->reader = reach_packets_start(d->container);
    return open_codec(d, error);
}

/* Just after a cut, H.264 releases frames that the cut removed, which a strict decoder takes for
 * damage. Only a serial decoder can relax for a while, and it still flags what it conceals. */
static int send_serially(decoder *d) {
    const packet_reader *r = &d->reader;
    if (r->syntax.codec == AV_CODEC_ID_H264)
        d->codec->err_recognition = r->near_open_start ? 0 : AV_EF_EXPLODE;
    d->guard.refused = false;
    const int code = avcodec_send_packet(d->codec, d->packet);
    if (d->guard.refused)
        return AVERROR_INVALIDDATA;
    return code == AVERROR_INVALIDDATA && r->leading ? 0 : code;
}

/* A keyframe that decoding starts from may list missing frames: its leading pictures, which need
 * them, are then left out. */
static int send_packet(decoder *d, bool starts) {
    const packet_reader *r = &d->reader;
    if (r->syntax.codec == AV_CODEC_ID_HEVC) {
        const bool exempt =
            r->facts.hevc_pictures != 1 || (starts && r->facts.picture == PICTURE_OPEN_KEY);
        const int code = reach_guard_packet(d->packet, exempt ? 0 : r->read);
        if (code < 0)
            return code;
    }
    return d->serial ? send_serially(d) : avcodec_send_packet(d->codec, d->packet);
}

static int drain_before_join(decoder *d) {
    d->joining = true;
    return avcodec_send_packet(d->codec, NULL);
}

static int join(decoder *d) {
    avcodec_flush_buffers(d->codec);
    d->joining = false;
    return send_packet(d, true);
}

/* A splice has no mark in MP4 or Matroska, but shows where a keyframe lists missing frames. */
static int feed(decoder *d) {
    const packet_reader *r = &d->reader;
    const bool first = !r->read;
    int code = reach_packets_next(&d->reader, d->packet);
    if (code < 0)
        return code == AVERROR_EOF ? avcodec_send_packet(d->codec, NULL) : code;
    if (r->starts_part && !first)
        return drain_before_join(d);
    code = send_packet(d, first);
    const bool spliced = d->serial && d->guard.refused && r->facts.picture == PICTURE_OPEN_KEY;
    return spliced ? drain_before_join(d) : code;
}

static reach_status decode(decoder *d, reach_error *error) {
    int code;
    while ((code = avcodec_receive_frame(d->codec, d->frame)) < 0 ||
           reach_packets_hide(&d->reader, d->frame)) {
        d->ended = code == AVERROR_EOF && !d->joining;
        if (d->ended)
            return REACH_OK;
        code = code == AVERROR(EAGAIN) ? feed(d) : code == AVERROR_EOF ? join(d) : code;
        if (code < 0)
            return reach_container_error(d->container, code, error);
    }
    if (d->frame->decode_error_flags || d->frame->flags & AV_FRAME_FLAG_CORRUPT)
        return reach_media_damage(AVERROR_INVALIDDATA, error);
    d->count++;
    return check_size(d->frame->width, d->frame->height, error);
}

/* A failure among FFmpeg's threads proves little: they may have lacked memory, which they report as
 * invalid data, or met a cut. So a serial decoder catches up, and has the last word. */
static reach_status retry_serially(decoder *d, size_t count, reach_error *error) {
    d->serial = true;
    TRY(reopen(d, error));
    while (d->count <= count && !d->ended) {
        TRY(reach_media_progress(d->context, REACH_STAGE_FRAMES, 0, error));
        TRY(decode(d, error));
    }
    return REACH_OK;
}

reach_status reach_decoder_next(decoder *d, reach_error *error) {
    if (d->serial)
        return decode(d, error);
    const size_t count = d->count;
    return decode(d, NULL) == REACH_OK ? REACH_OK : retry_serially(d, count, error);
}

reach_status reach_decoder_start(decoder *d, reach_error *error) {
    /* On several threads, FFmpeg 5.1 aborts the process at a damaged MPEG-4 Part 2 picture. */
    d->serial |= reach_context_threads(d->context) == 1 ||
                 d->container->stream->codecpar->codec_id == AV_CODEC_ID_MPEG4;
    if (d->serial || reopen(d, NULL) != REACH_OK)
        TRY(retry_serially(d, 0, error));
    else
        TRY(reach_decoder_next(d, error));
    return d->ended ? reach_media_refuse("none of its frames can be shown", error) : REACH_OK;
}

void reach_decoder_free(decoder *d) {
    avcodec_free_context(&d->codec);
    av_packet_free(&d->packet);
    av_frame_free(&d->frame);
}
