/* What FFmpeg does not tell of an MP4 or MOV file. These leave the file's position as it was. */
#ifndef REACH_MEDIA_MP4_H
#define REACH_MEDIA_MP4_H

#include <libavformat/avformat.h>
#include <stdbool.h>

typedef struct stamp_range {
    int64_t first, end; /* in the stream's time base; `end` is not included */
} stamp_range;

/* Whether the track's edit list plays any of it at another speed, which is how an iPhone stores the
 * slow part of a video. FFmpeg ignores the speeds, and so repeats or drops frames. If so, `shown`
 * is set to run from the first frame that the list shows to the last. */
bool reach_mp4_is_retimed(AVIOContext *file, const AVStream *stream, stamp_range *shown);

/* Whether the file has a whole header, which announces no fragments after it. */
bool reach_mp4_lists_every_frame(AVIOContext *file);

#endif
