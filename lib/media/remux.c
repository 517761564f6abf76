/* Copies a video's packets into a new container, which gets none of the old one's tags. */
#include "reach/remux.h"

#include <errno.h>
#include <fcntl.h>
#include <libavcodec/avcodec.h>
#include <libavutil/avstring.h>
#include <libavutil/intreadwrite.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "media/compat.h"
#include "media/container.h"

/* Those that fit the input are tried in turn. A NULL demuxer fits any. */
static const struct muxer {
    const char *demuxer, *name, *media_type;
} muxers[] = {
    {"mov", "mp4", "video/mp4"},
    {"mov", "mov", "video/quicktime"},
    {"matroska", "webm", "video/webm"},
    {"matroska", "matroska", "video/x-matroska"},
    {"avi", "avi", "video/x-msvideo"},
    {"mpegts", "mpegts", "video/mp2t"},
    {"mpeg", "vob", "video/mpeg"},
    {"mpegvideo", "mpeg2video", "video/mpeg"},
    {"flv", "flv", "video/x-flv"},
    {"ogg", "ogg", "video/ogg"},
    {"asf", "asf", "video/x-ms-asf"},
    {"ivf", "ivf", "application/octet-stream"},
    {"gif", "gif", "image/gif"},
    {"h264", "h264", "video/h264"},
    {"hevc", "hevc", "video/h265"},
    {"m4v", "m4v", "application/octet-stream"},
    {"jpeg_pipe", "mjpeg", "application/octet-stream"},
    {"mjpeg", "mjpeg", "application/octet-stream"},
    {"obu", "obu", "application/octet-stream"},
    {NULL, "matroska", "video/x-matroska"},
    {NULL, "mov", "video/quicktime"},
    {NULL, "nut", "application/octet-stream"},
};

/* The frames of a file's picture, as far as they can be told apart without decoding. */
typedef struct summary {
    size_t count, timed;
    double first_s, last_s, total_s;
} summary;

/* The part of an MP4 file's picture that its edit list shows, in the stream's time base. */
typedef struct trim {
    int64_t first_pts, last_pts, last_dts;
    bool cuts_end;
} trim;

typedef struct remuxer {
    container input, copy;
    trim trim;
    AVFormatContext *output;
    AVPacket *packet;
    int *stream_map; /* from the input's streams to the output's, or -1 */
} remuxer;

static void add_frame(summary *s, const container *c, const AVPacket *packet) {
    if (packet->stream_index != c->stream->index || !packet->size ||
        packet->flags & AV_PKT_FLAG_DISCARD)
        return;
    s->count++;
    const int64_t stamp = packet->pts != AV_NOPTS_VALUE ? packet->pts : packet->dts;
    if (stamp == AV_NOPTS_VALUE)
        return;
    const double time_s = (double)stamp * av_q2d(c->stream->time_base);
    s->first_s = s->timed ? fmin(s->first_s, time_s) : time_s;
    s->last_s = s->timed ? fmax(s->last_s, time_s) : time_s;
    s->total_s += time_s;
    s->timed++;
}

/* Containers round times to the millisecond. Some give none for frames that are out of order. */
static bool same_frames(const summary *a, const summary *b) {
    const double tolerance_s = 0.002, count = (double)a->count;
    if (!a->count || a->count != b->count)
        return false;
    return a->timed < a->count || b->timed < b->count ||
           (fabs((a->last_s - a->first_s) - (b->last_s - b->first_s)) < tolerance_s &&
            fabs((a->total_s - b->total_s) / count - (a->first_s - b->first_s)) < tolerance_s);
}

/* The first two rows turn and mirror the picture, and the third only moves it. */
static bool same_rotation(const AVStream *a, const AVStream *b) {
    static const int32_t upright[6] = {1 << 16, 0, 0, 0, 1 << 16, 0};
    const int32_t *x = display_matrix(a), *y = display_matrix(b);
    return !memcmp(x ? x : upright, y ? y : upright, sizeof upright);
}

/* Newer releases of FFmpeg copy these with the codec's parameters. */
static int copy_side_data(const AVStream *from, AVStream *to) {
#if LIBAVCODEC_VERSION_INT < AV_VERSION_INT(60, 31, 100)
    for (int i = 0; i < from->nb_side_data; i++) {
        const AVPacketSideData *data = &from->side_data[i];
        uint8_t *copy = av_stream_new_side_data(to, data->type, data->size);
        if (!copy)
            return AVERROR(ENOMEM);
        memcpy(copy, data->data, data->size);
    }
#else
    (void)from, (void)to;
#endif
    return 0;
}

/* Theora and Vorbis carry the tags in a header of their own: a name, a vendor, a count and the
 * tags, with a length before each text. */
static void blank_xiph_comments(const AVCodecParameters *coded, const char *name) {
    uint8_t *at = coded->extradata;
    if (!at || !(at = memmem(at, coded->extradata_size, name, strlen(name))))
        return;
    const uint8_t *end = coded->extradata + coded->extradata_size;
    at += strlen(name);
    if (end - at < 8 || AV_RL32(at) > end - at - 8)
        return;
    at += 8 + AV_RL32(at);
    for (uint32_t left = AV_RL32(at - 4); left && end - at >= 4 && AV_RL32(at) <= end - at - 4;
         left--, at += 4 + AV_RL32(at))
        memset(at + 4, 0, AV_RL32(at));
}

static bool is_kept(const container *c, const AVStream *stream) {
    const AVCodecParameters *coded = stream->codecpar;
    return stream == c->stream || (coded->codec_type == AVMEDIA_TYPE_AUDIO &&
                                   coded->codec_id != AV_CODEC_ID_NONE && coded->sample_rate > 0);
}

static int add_stream(remuxer *r, const AVStream *from) {
    AVStream *to = avformat_new_stream(r->output, NULL);
    const int code = to ? avcodec_parameters_copy(to->codecpar, from->codecpar) : AVERROR(ENOMEM);
    if (code < 0)
        return code;
    if (to->codecpar->codec_id == AV_CODEC_ID_THEORA)
        blank_xiph_comments(to->codecpar, "\x81theora");
    else if (to->codecpar->codec_id == AV_CODEC_ID_VORBIS)
        blank_xiph_comments(to->codecpar, "\x03vorbis");
    /* The tag stays where it can, since Safari plays HEVC only as hvc1. */
    const struct AVCodecTag *const *tags = r->output->oformat->codec_tag;
    if (tags && av_codec_get_id(tags, from->codecpar->codec_tag) != from->codecpar->codec_id)
        to->codecpar->codec_tag = 0;
    to->time_base = from->time_base;
    to->avg_frame_rate = from->avg_frame_rate;
    to->sample_aspect_ratio = from->sample_aspect_ratio;
    to->disposition = from->disposition & AV_DISPOSITION_DEFAULT;
    r->stream_map[from->index] = to->index;
    return copy_side_data(from, to);
}

/* Camcorders put their position in an H.264 message of 5-byte records, after this mark and a count.
 * Zeros and the escapes that follow them stay, so that the message keeps its length. */
static void blank_camcorder_data(uint8_t *at, const uint8_t *end) {
    static const char mark[] = "\x20\x0c\x9a\x66MDPM"; /* the end of its UUID, and its name */
    while ((at = memmem(at, end - at, mark, sizeof mark - 1)) && (at += sizeof mark) <= end)
        for (int left = 5 * at[-1]; left && at < end; at++) {
            if (*at == 3 && !at[-1] && !at[-2])
                continue;
            *at = *at ? 0xff : 0;
            left--;
        }
}

/* Exif and XMP are in APP1, IPTC in APP13 and comments in COM; decoders need none of them. */
static void blank_jpeg_tags(uint8_t *at, const uint8_t *end) {
    enum { SOS = 0xda, APP1 = 0xe1, APP13 = 0xed, COM = 0xfe };
    for (at += 2; end - at >= 4 && at[0] == 0xff && at[1] != SOS; at += 2 + AV_RB16(at + 2)) {
        const int size = AV_RB16(at + 2) - 2;
        if (size < 0 || size > end - at - 4)
            return;
        if (at[1] == APP1 || at[1] == APP13 || at[1] == COM)
            memset(at + 4, 0, size);
    }
}

static reach_status find_trim(remuxer *r, reach_error *error) {
    container *c = &r->input;
    AVPacket *packet = r->packet;
    r->trim = (trim){.first_pts = INT64_MIN};
    if (!reach_container_is(c, "mov"))
        return REACH_OK;
    r->trim = (trim){.first_pts = INT64_MAX, .last_pts = INT64_MIN};
    int code;
    for (; (code = av_read_frame(c->format, packet)) >= 0; av_packet_unref(packet)) {
        if (packet->stream_index != c->track)
            continue;
        r->trim.cuts_end = packet->flags & AV_PKT_FLAG_DISCARD || packet->pts < c->shown.first ||
                           packet->pts >= c->shown.end;
        if (r->trim.cuts_end)
            continue;
        r->trim.first_pts = FFMIN(r->trim.first_pts, packet->pts);
        r->trim.last_pts = FFMAX(r->trim.last_pts, packet->pts);
        r->trim.last_dts = packet->dts;
    }
    return code == AVERROR_EOF ? reach_container_rewind(c, error)
                               : reach_container_error(c, code, error);
}

/* Whether the packet is copied. The muxer hides what comes before time 0, but can hide nothing at
 * the end, so there only the frames that shown ones refer to are kept. */
static bool apply_trim(const remuxer *r, AVPacket *packet) {
    const container *c = &r->input;
    const AVRational base = c->format->streams[packet->stream_index]->time_base;
    const bool is_picture = packet->stream_index == c->track;
    if (r->trim.cuts_end &&
        (is_picture ? packet->dts > r->trim.last_dts
                    : av_compare_ts(packet->pts, base, r->trim.last_pts, c->stream->time_base) > 0))
        return false;
    if (is_picture)
        packet->flags = (packet->flags & ~AV_PKT_FLAG_DISCARD) |
                        (packet->pts < r->trim.first_pts ? AV_PKT_FLAG_DISCARD : 0);
    if (c->retimed && packet->pts != AV_NOPTS_VALUE && packet->dts != AV_NOPTS_VALUE) {
        const int64_t start = av_rescale_q(r->trim.first_pts, c->stream->time_base, base);
        packet->pts = av_sat_sub64(packet->pts, start);
        packet->dts = av_sat_sub64(packet->dts, start);
    }
    return true;
}

/* The one tag that stays, as a bare number: without it, slow motion would be taken for real time.
 */
static int write_header(remuxer *r) {
    static const char key[] = "com.android.capture.fps";
    const AVDictionaryEntry *tag = av_dict_get(r->input.format->metadata, key, NULL, 0);
    AVDictionary *options = NULL;
    int code = 0;
    if (tag) {
        char rate[32];
        av_strlcpy(rate, tag->value, FFMIN(sizeof rate, strspn(tag->value, "0123456789.") + 1));
        if ((code = av_dict_set(&r->output->metadata, key, rate, 0)) >= 0)
            code = av_dict_set(&options, "movflags", "use_metadata_tags", 0);
    }
    r->output->strict_std_compliance = FF_COMPLIANCE_UNOFFICIAL; /* for Dolby Vision's box */
    if (code >= 0)
        code = avformat_write_header(r->output, &options);
    av_dict_free(&options);
    return code;
}

static int write_packet(remuxer *r) {
    AVPacket *packet = r->packet;
    const AVStream *from = r->input.format->streams[packet->stream_index];
    const int code = av_packet_make_writable(packet);
    if (code < 0)
        return code;
    if (from->codecpar->codec_id == AV_CODEC_ID_H264)
        blank_camcorder_data(packet->data, packet->data + packet->size);
    else if (from->codecpar->codec_id == AV_CODEC_ID_MJPEG)
        blank_jpeg_tags(packet->data, packet->data + packet->size);
    packet->stream_index = r->stream_map[from->index];
    packet->pos = -1;
    av_packet_rescale_ts(packet, from->time_base,
                         r->output->streams[packet->stream_index]->time_base);
    return av_interleaved_write_frame(r->output, packet);
}

static int write_copy(remuxer *r, const char *muxer, const char *path, summary *frames) {
    AVFormatContext *input = r->input.format;
    const int streams = (int)input->nb_streams; /* more may turn up while it is read */
    char *address = av_asprintf("file:%s", path);
    r->stream_map = av_malloc_array(streams, sizeof *r->stream_map);
    int code = address && r->stream_map
                   ? avformat_alloc_output_context2(&r->output, NULL, muxer, address)
                   : AVERROR(ENOMEM);
    av_free(address);
    for (int i = 0; code >= 0 && i < streams; i++) {
        r->stream_map[i] = -1;
        if (is_kept(&r->input, input->streams[i]))
            code = add_stream(r, input->streams[i]);
    }
    if (code < 0 || (code = avio_open(&r->output->pb, r->output->url, AVIO_FLAG_WRITE)) < 0)
        return code;
    input->flags |= AVFMT_FLAG_GENPTS; /* where the container gives only some */
    code = write_header(r);
    while (code >= 0 && (code = av_read_frame(input, r->packet)) >= 0) {
        const int stream = r->packet->stream_index;
        if (stream < streams && r->stream_map[stream] >= 0 && apply_trim(r, r->packet)) {
            add_frame(frames, &r->input, r->packet);
            code = write_packet(r);
        }
        av_packet_unref(r->packet);
    }
    if (code != AVERROR_EOF || (code = av_write_trailer(r->output)) < 0)
        return code;
    return avio_closep(&r->output->pb);
}

/* A full or failing disk is no fault of the video's. */
static reach_status copy_error(int code, reach_error *error) {
    const reach_status status = reach_media_error(code, "it cannot be copied", error);
    const int number = AVUNERROR(code);
    const bool disk = number == ENOSPC || number == EDQUOT || number == EFBIG || number == EIO;
    return disk ? REACH_ERROR_SYSTEM : status;
}

static reach_status copy_and_check(remuxer *r, const char *muxer, const char *to,
                                   reach_error *error) {
    summary written = {0}, found = {0};
    TRY(find_trim(r, error));
    int code = write_copy(r, muxer, to, &written);
    if (code < 0)
        return copy_error(code, error);
    TRY(reach_container_open(to, &r->copy, error));
    while ((code = av_read_frame(r->copy.format, r->packet)) >= 0) {
        add_frame(&found, &r->copy, r->packet);
        av_packet_unref(r->packet);
    }
    if (code != AVERROR_EOF)
        return reach_container_error(&r->copy, code, error);
    if (same_frames(&written, &found) && same_rotation(r->input.stream, r->copy.stream))
        return REACH_OK;
    return reach_media_refuse("no copy of it keeps its frames, their times and their rotation",
                              error);
}

/* REACH_ERROR_DATA, with the message left as it was, if the muxer is for another kind of input. */
static reach_status try_muxer(const struct muxer *muxer, const char *from, const char *to,
                              const char **demuxer, reach_error *error) {
    if (*demuxer && muxer->demuxer && !av_match_name(muxer->demuxer, *demuxer))
        return REACH_ERROR_DATA;
    remuxer r = {.packet = av_packet_alloc()};
    if (!r.packet)
        return copy_error(AVERROR(ENOMEM), error);
    reach_status status = reach_container_open(from, &r.input, error);
    if (status == REACH_OK) {
        *demuxer = r.input.format->iformat->name;
        status = !muxer->demuxer || av_match_name(muxer->demuxer, *demuxer)
                     ? copy_and_check(&r, muxer->name, to, error)
                     : REACH_ERROR_DATA;
    }
    if (r.output)
        avio_closep(&r.output->pb);
    avformat_free_context(r.output);
    reach_container_close(&r.input);
    reach_container_close(&r.copy);
    av_packet_free(&r.packet);
    av_free(r.stream_map);
    return status;
}

reach_status reach_video_remux(const char *from, const char *to, const char **media_type,
                               reach_error *error) {
    const int file = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0) {
        const reach_status status = reach_status_of_errno(errno);
        reach_error_set(error, "%.400s: %m", to);
        return status;
    }
    errno = 0;
    reach_status status = REACH_ERROR_DATA;
    const char *demuxer = NULL; /* known once the input has been opened */
    for (size_t i = 0; i < FF_ARRAY_ELEMS(muxers) && status == REACH_ERROR_DATA && (!i || demuxer);
         i++) {
        status = try_muxer(&muxers[i], from, to, &demuxer, error);
        *media_type = muxers[i].media_type;
    }
    if (status == REACH_OK && fsync(file) != 0)
        status = copy_error(AVERROR(EIO), error);
    status = reach_media_finish(from, status, errno == ENOMEM, error);
    close(file);
    if (status != REACH_OK)
        unlink(to);
    return status;
}
