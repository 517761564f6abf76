/* Which of a file's video tracks is the picture. */
#ifndef REACH_MEDIA_TRACKS_H
#define REACH_MEDIA_TRACKS_H

#include <libavformat/avformat.h>
#include <stdbool.h>

/* The stream's index, AVERROR_STREAM_NOT_FOUND, or another error. Where there are several tracks,
 * it reads all packets to count their frames, and sets `packets_read`. */
int reach_choose_track(AVFormatContext *format, bool *packets_read);

#endif
