/* Timestamps to real times, which always rise. */
#ifndef REACH_MEDIA_TIMELINE_H
#define REACH_MEDIA_TIMELINE_H

#include <libavcodec/avcodec.h>

#include "media/container.h"
#include "reach/source.h"

/* Start from zeros. */
typedef struct timeline {
    double *stamps_s; /* as the file has them, or -infinity; free with av_free */
    size_t count;
    unsigned capacity_bytes;
} timeline;

reach_status reach_timeline_add(timeline *t, int64_t stamp, AVRational time_base,
                                reach_error *error);

/* What a file says of time besides its timestamps. A rate is 0 where it is not stated. */
typedef struct timing {
    bool stamped;      /* if not, the frames are evenly spaced at `rate_hz` */
    double rate_hz;    /* at which it plays */
    double capture_hz; /* at which the camera ran */
    bool has_sound;
} timing;

/* `codec` has decoded a frame. */
timing reach_timing_of(const container *c, const AVCodecContext *codec);

/* Frames whose stamps are missing, repeated or out of order are spaced evenly between their
 * neighbours. Free the result with av_free. */
reach_status reach_timeline_times(const timeline *t, timing stated, double **times_s,
                                  reach_error *error);

static inline bool reach_is_rate(double rate_hz) {
    return rate_hz >= REACH_MIN_RATE_HZ && rate_hz <= REACH_MAX_RATE_HZ;
}

/* For qsort. */
int reach_rising_times(const void *a, const void *b);

#endif
