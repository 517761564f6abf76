/* Frames to an H.264 file. */
#include <errno.h>
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libswscale/swscale.h>

#include "media/errors.h"
#include "reach/file.h"
#include "reach/media.h"

/* The file is put together in memory, so that it can appear whole. */
typedef struct encoder {
    AVFormatContext *format;
    AVCodecContext *codec;
    struct SwsContext *scaler;
    AVFrame *rgb, *yuv;
    AVPacket *packet;
} encoder;

static int make_frame(AVFrame **frame, enum AVPixelFormat format, int width, int height) {
    if (!(*frame = av_frame_alloc()))
        return AVERROR(ENOMEM);
    (*frame)->format = format;
    (*frame)->width = width;
    (*frame)->height = height;
    return av_frame_get_buffer(*frame, 0);
}

static int open_codec(encoder *e, const reach_video *video) {
    const AVCodec *h264 = avcodec_find_encoder(AV_CODEC_ID_H264);
    AVCodecContext *c = e->codec = h264 ? avcodec_alloc_context3(h264) : NULL;
    if (!c)
        return h264 ? AVERROR(ENOMEM) : AVERROR_ENCODER_NOT_FOUND;
    c->width = FFALIGN((int)video->width, 2);
    c->height = FFALIGN((int)video->height, 2);
    c->framerate = av_d2q(video->rate_hz, 100000);
    c->time_base = av_inv_q(c->framerate);
    c->pix_fmt = AV_PIX_FMT_YUV420P;
    c->colorspace = AVCOL_SPC_SMPTE170M; /* swscale's default */
    c->color_range = AVCOL_RANGE_MPEG;
    c->thread_count = 1;
    c->max_b_frames = 0;
    c->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    AVDictionary *options = NULL;
    int code = av_dict_parse_string(&options, "preset=superfast,crf=20", "=", ",", 0);
    if (code >= 0)
        code = avcodec_open2(c, h264, &options);
    av_dict_free(&options);
    return code;
}

static int start(encoder *e, const reach_video *video) {
    const int width = (int)video->width, height = (int)video->height;
    int code;
    if ((code = open_codec(e, video)) < 0 ||
        (code = make_frame(&e->rgb, AV_PIX_FMT_RGB24, width, height)) < 0 ||
        (code = make_frame(&e->yuv, e->codec->pix_fmt, e->codec->width, e->codec->height)) < 0 ||
        (code = avformat_alloc_output_context2(&e->format, NULL, "mp4", NULL)) < 0 ||
        (code = avio_open_dyn_buf(&e->format->pb)) < 0)
        return code;
    AVStream *stream = avformat_new_stream(e->format, NULL);
    e->packet = av_packet_alloc();
    e->scaler = sws_getContext(width, height, AV_PIX_FMT_RGB24, e->yuv->width, e->yuv->height,
                               e->codec->pix_fmt, SWS_BILINEAR, NULL, NULL, NULL);
    if (!stream || !e->packet || !e->scaler)
        return AVERROR(ENOMEM);
    stream->time_base = e->codec->time_base;
    if ((code = avcodec_parameters_from_context(stream->codecpar, e->codec)) < 0 ||
        (code = av_dict_set(&e->format->metadata, "comment", video->comment, 0)) < 0)
        return code;
    return avformat_write_header(e->format, NULL);
}

/* A frame of NULL ends the video. */
static int encode(encoder *e, const AVFrame *frame) {
    int code = avcodec_send_frame(e->codec, frame);
    while (code >= 0 && (code = avcodec_receive_packet(e->codec, e->packet)) >= 0) {
        e->packet->duration = 1;
        av_packet_rescale_ts(e->packet, e->codec->time_base, e->format->streams[0]->time_base);
        code = av_interleaved_write_frame(e->format, e->packet);
    }
    return code == AVERROR_EOF ? av_write_trailer(e->format) : code == AVERROR(EAGAIN) ? 0 : code;
}

static int add_frame(encoder *e, size_t index) {
    const int code = av_frame_make_writable(e->yuv);
    if (code < 0)
        return code;
    sws_scale(e->scaler, (const uint8_t *const *)e->rgb->data, e->rgb->linesize, 0, e->rgb->height,
              e->yuv->data, e->yuv->linesize);
    e->yuv->pts = (int64_t)index;
    return encode(e, e->yuv);
}

static reach_status write_video(encoder *e, const reach_video *video, const char *path,
                                reach_error *error) {
    errno = 0;
    int code = start(e, video);
    for (size_t i = 0; code >= 0 && i < video->frame_count; i++) {
        const reach_image frame = {e->rgb->data[0], video->width, video->height,
                                   e->rgb->linesize[0]};
        const reach_status status = video->paint(video->user, i, &frame, error);
        if (status != REACH_OK)
            return status;
        code = add_frame(e, i);
    }
    if (code < 0 || (code = encode(e, NULL)) < 0)
        return reach_media_finish(path, reach_media_error(code, "cannot be encoded", error),
                                  errno == ENOMEM, error);
    uint8_t *bytes;
    const int size = avio_get_dyn_buf(e->format->pb, &bytes);
    return reach_file_save(path, bytes, size, error);
}

reach_status reach_video_save(const reach_video *video, const char *path, reach_error *error) {
    if (video->width - 1 >= REACH_MAX_IMAGE_SIDE || video->height - 1 >= REACH_MAX_IMAGE_SIDE ||
        !video->frame_count || !(video->rate_hz > 0)) {
        reach_error_set(error, "%.400s: the size, the rate or the count of frames is out of range",
                        path);
        return REACH_ERROR_ARGUMENT;
    }
    encoder e = {0};
    const reach_status status = write_video(&e, video, path, error);
    uint8_t *bytes = NULL;
    if (e.format && e.format->pb)
        avio_close_dyn_buf(e.format->pb, &bytes);
    av_free(bytes);
    avformat_free_context(e.format);
    avcodec_free_context(&e.codec);
    sws_freeContext(e.scaler);
    av_frame_free(&e.rgb);
    av_frame_free(&e.yuv);
    av_packet_free(&e.packet);
    return status;
}
