/* A source that can be read once whole, and then again in spans.
 *
 * Where to cut a video is known only once all of it has been seen. A short one is kept in memory at
 * the network's size, which spares decoding it twice; a long one is decoded again, as far as the
 * last span. */
#ifndef REACH_VISION_REPLAY_H
#define REACH_VISION_REPLAY_H

#include "base/memory.h"
#include "reach/clip.h"

typedef struct replay {
    reach_source source; /* what to read from; its `close` is NULL */
    reach_context *context;
    reach_source *original;
    size_t size;       /* of the frames that are kept */
    uint8_t *kept;     /* all of them, or NULL */
    size_t kept_count; /* that it has room for */
    bool replaying;
    range span;
    size_t next, original_next; /* the original's frame that each is to deliver next */
} replay;

/* `source` is now the whole original, for a reader that wants previews only. Spans will be read
 * with these settings, which may be NULL if none will. Free the replay even after a failure. */
reach_status reach_replay_start(reach_context *context, reach_source *original,
                                const reach_clip_settings *settings, replay *r, reach_error *error);
/* After that has been read to its end: makes `source` these frames. Spans in order are quickest. */
void reach_replay_span(replay *r, range frames);
void reach_replay_free(replay *r);

#endif
