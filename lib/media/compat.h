/* What differs between the releases of FFmpeg, from 4.4 on. */
#ifndef REACH_MEDIA_COMPAT_H
#define REACH_MEDIA_COMPAT_H

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>

/* NULL past the end of the stream's index. */
static inline const AVIndexEntry *index_entry(AVStream *stream, int index) {
#if LIBAVFORMAT_VERSION_INT >= AV_VERSION_INT(58, 78, 100)
    return avformat_index_get_entry(stream, index);
#else
    return index < stream->nb_index_entries ? &stream->index_entries[index] : NULL;
#endif
}

/* NULL if the container has none for the stream. */
static inline const int32_t *display_matrix(const AVStream *stream) {
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100)
    const AVPacketSideData *data =
        av_packet_side_data_get(stream->codecpar->coded_side_data,
                                stream->codecpar->nb_coded_side_data, AV_PKT_DATA_DISPLAYMATRIX);
    return data ? (const void *)data->data : NULL;
#else
    return (const void *)av_stream_get_side_data(stream, AV_PKT_DATA_DISPLAYMATRIX, NULL);
#endif
}

/* Leaves a decoder to report only the rate and the orientation that the packets state. Newer
 * releases hand it the container's too, which may be a guess. */
static inline void forget_container_hints(AVCodecContext *codec) {
    codec->framerate = (AVRational){.num = 0, .den = 1};
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100)
    av_packet_side_data_remove(codec->coded_side_data, &codec->nb_coded_side_data,
                               AV_PKT_DATA_DISPLAYMATRIX);
#endif
}

#endif
