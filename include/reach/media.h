/* Video files, through FFmpeg. Link with reach-media. */
#ifndef REACH_MEDIA_H
#define REACH_MEDIA_H

#include "source.h"

REACH_BEGIN

/* Delivers the frames as a player shows them, but in real time: slow motion that the file declares
 * is undone. Close the source with `reach_source_close`.
 *
 * A file that is cut short or damaged gives REACH_ERROR_DATA, here or when it is read; a want of
 * memory or threads never does. One that states no frame rate gives REACH_ERROR_UNSTATED. Decoding
 * uses as many of FFmpeg's own threads as the context has, or none if it cannot get them. */
REACH_API reach_status reach_source_open_video(reach_context *context, const char *path,
                                               reach_source **source, reach_error *error);
/* The same, with the frames evenly spaced at `rate_hz` whatever the file says. A rate of 0 leaves
 * that to the file. */
REACH_API reach_status reach_source_open_video_at_rate(reach_context *context, const char *path,
                                                       double rate_hz, reach_source **source,
                                                       reach_error *error);

/* A video to write. An odd width or height is stretched by a pixel. */
typedef struct reach_video {
    size_t width, height, frame_count;
    double rate_hz;
    /* Fills each frame in turn. The pixels still hold the frame before. */
    reach_status (*paint)(void *user, size_t index, const reach_image *frame, reach_error *error);
    void *user;
    const char *comment; /* for the file's metadata; it may be NULL */
} reach_video;

/* Writes H.264 in MP4, on the calling thread. Threads may call this at once. */
REACH_API reach_status reach_video_save(const reach_video *video, const char *path,
                                        reach_error *error);

/* FFmpeg logs to standard error, by a setting of the whole process that this library leaves alone.
 * This turns it off, for programs that do not use FFmpeg otherwise. */
REACH_API void reach_media_silence(void);

REACH_END
#endif
