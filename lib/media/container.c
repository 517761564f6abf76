#include "media/container.h"

#include <errno.h>
#include <libavutil/avstring.h>
#include <sys/stat.h>
#include <unistd.h>

#include "media/chunks.h"
#include "media/tracks.h"

/* Formats that hold their own frames. Playlists, which name other files or addresses, are not
 * among them. */
static const char formats[] = "mov,matroska,avi,mpegts,mpeg,mpegvideo,flv,ogg,asf,mxf,nut,ivf,dv,"
                              "gif,h264,hevc,m4v,mjpeg,jpeg_pipe,obu,yuv4mpegpipe";

static reach_status check_file(const char *path, reach_error *error) {
    struct stat facts;
    if (stat(path, &facts) != 0 || access(path, R_OK) != 0) {
        const reach_status status = reach_status_of_errno(errno);
        reach_error_set(error, "%m");
        return status;
    }
    if (!S_ISREG(facts.st_mode))
        return reach_media_refuse("is not a regular file", error);
    return facts.st_size ? REACH_OK : reach_media_refuse("the file is empty", error);
}

static reach_status open_format(container *c, reach_error *error) {
    reach_container_close(c);
    TRY(check_file(c->path, error));
    char *address = av_asprintf("file:%s", c->path); /* or a colon in it would pick a protocol */
    AVDictionary *options = NULL;
    int code = AVERROR(ENOMEM);
    if (address && av_dict_set(&options, "protocol_whitelist", "file", 0) >= 0 &&
        av_dict_set(&options, "format_whitelist", formats, 0) >= 0 &&
        av_dict_set_int(&options, "ignore_editlist", c->retimed, 0) >= 0)
        code = avformat_open_input(&c->format, address, NULL, &options);
    av_dict_free(&options);
    av_free(address);
    if (code >= 0)
        code = avformat_find_stream_info(c->format, NULL);
    return code < 0 ? reach_media_error(code, "not a video, or one that is cut short", error)
                    : REACH_OK;
}

reach_status reach_container_open(const char *path, container *c, reach_error *error) {
    *c = (container){.path = path, .shown = {.first = INT64_MIN, .end = INT64_MAX}};
    TRY(open_format(c, error));
    bool packets_read;
    c->track = reach_choose_track(c->format, &packets_read);
    if (c->track == AVERROR_STREAM_NOT_FOUND)
        return reach_media_refuse(reach_ends_inside_chunk(c->format) ? "the video is cut short"
                                                                     : "the file holds no video",
                                  error);
    if (c->track < 0)
        return reach_container_error(c, c->track, error);
    c->stream = c->format->streams[c->track];
    if (reach_container_is(c, "mpegts"))
        c->transport = reach_transport_facts(c->format, c->stream);
    c->retimed =
        reach_container_is(c, "mov") && reach_mp4_is_retimed(c->format->pb, c->stream, &c->shown);
    return packets_read || c->retimed ? reach_container_rewind(c, error) : REACH_OK;
}

reach_status reach_container_rewind(container *c, reach_error *error) {
    TRY(open_format(c, error));
    if ((unsigned)c->track >= c->format->nb_streams ||
        c->format->streams[c->track]->codecpar->codec_type != AVMEDIA_TYPE_VIDEO)
        return reach_media_refuse("the video is damaged, or changed while it was read", error);
    c->stream = c->format->streams[c->track];
    return REACH_OK;
}

void reach_container_close(container *c) {
    avformat_close_input(&c->format);
    c->stream = NULL;
}

bool reach_container_is(const container *c, const char *names) {
    return av_match_list(c->format->iformat->name, names, ',') > 0;
}

reach_status reach_container_error(const container *c, int code, reach_error *error) {
    if (c->format->pb->error != AVERROR(EIO))
        return reach_media_damage(code, error);
    reach_error_set(error, "%s", av_err2str(AVERROR(EIO))); /* the disk's, not the demuxer's */
    return REACH_ERROR_FILE;
}
