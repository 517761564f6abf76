/* Tells MPEG-TS files that were joined end to end from one that lost packets. */
#ifndef REACH_MEDIA_TRANSPORT_H
#define REACH_MEDIA_TRANSPORT_H

#include <libavformat/avformat.h>
#include <stdbool.h>

/* Both break the count that a stream's packets carry, and FFmpeg marks a frame as corrupt for it.
 */
typedef struct transport_facts {
    int64_t joins;
    bool lost_packets;  /* of the stream */
    bool cut_short;     /* within the sound, which FFmpeg 4 does not report */
    bool damaged_start; /* before the stream's first packet, where no count can show a loss */
} transport_facts;

/* It leaves the file's position as it was. */
transport_facts reach_transport_facts(AVFormatContext *format, const AVStream *stream);

#endif
