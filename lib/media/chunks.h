#ifndef REACH_MEDIA_CHUNKS_H
#define REACH_MEDIA_CHUNKS_H

#include <libavformat/avformat.h>
#include <stdbool.h>

/* Whether a Matroska, AVI, MP4, ASF, Ogg or MPEG-TS file ends before one of its chunks does, or a
 * file ends in zeros where it should have data. FFmpeg reads such a file as a shorter video, and
 * says so only in its log. This moves the file's position. */
bool reach_ends_inside_chunk(const AVFormatContext *format);

#endif
