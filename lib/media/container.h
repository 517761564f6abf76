/* A video file, opened at the track that a player would show. */
#ifndef REACH_MEDIA_CONTAINER_H
#define REACH_MEDIA_CONTAINER_H

#include <libavformat/avformat.h>

#include "media/errors.h"
#include "media/mp4.h"
#include "media/transport.h"

typedef struct container {
    AVFormatContext *format;
    AVStream *stream;
    const char *path; /* the caller's */
    int track;        /* the stream's index */
    /* If an edit list changes the speed, it is set aside, and the packets have the camera's own
     * timestamps. `shown` is then what the list covers; otherwise it is everything. */
    bool retimed;
    stamp_range shown;
    transport_facts transport; /* zeros for other containers */
} container;

/* Close it even after a failure. */
reach_status reach_container_open(const char *path, container *c, reach_error *error);
/* Back to the first packet. It opens the file afresh, since not every container can seek there. */
reach_status reach_container_rewind(container *c, reach_error *error);
void reach_container_close(container *c);

/* Whether its demuxer is one of `names`, which commas divide. */
bool reach_container_is(const container *c, const char *names);
/* The failure to read or decode one of its packets. */
reach_status reach_container_error(const container *c, int code, reach_error *error);

#endif
