/* A camera's frames, taken at the times that all cameras share. */
#ifndef REACH_TRACKING_FEED_H
#define REACH_TRACKING_FEED_H

#include "tracking/result.h"

typedef struct feed {
    reach_source *source;
    double lead_s;   /* from its first frame to the shared time 0 */
    size_t next;     /* the frame that it would read */
    bool unexpected; /* the source is not what it declared; nothing more is read */
} feed;

/* The rate of the slowest source, and the number of frames for which at least two run. */
reach_status reach_share_times(const reach_context *context, const feed *feeds, size_t count,
                               double *rate_hz, size_t *frames, reach_error *error);

/* The source's frame nearest to a shared one, from `first` on. SIZE_MAX if none is near. */
size_t reach_feed_find(const feed *f, size_t first, size_t shared, double rate_hz);
/* Reads the next frame, which is dropped if the image has no pixels. */
reach_status reach_feed_read(feed *f, reach_image image, reach_error *error);
/* Reads to the end, so that the source knows its frames, and starts it again. */
reach_status reach_feed_restart(const reach_context *context, feed *f, reach_error *error);

#endif
