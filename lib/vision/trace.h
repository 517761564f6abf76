/* A limb's velocity over a whole video, step by step, and at a steady rate.
 *
 * Between neighbouring frames, a slow arm moves too little for the flow to tell it from noise. So
 * there are several traces, each of which sees the video TRACE_RATIO times faster than the last. */
#ifndef REACH_VISION_TRACE_H
#define REACH_VISION_TRACE_H

#include "base/memory.h"

enum { TRACES = 3, TRACE_RATIO = 3 };
#define LONG_STEP_S (1.4 / 30) /* frames were lost, or the camera is slow */

/* One step: from a frame to the next that is not a repeat of it. */
typedef struct limb_sample {
    double time_s, elapsed_s; /* its middle, and its length */
    float velocity[2];        /* pixels a second */
    float clutter;
    bool slipped; /* the limb was lost */
} limb_sample;

typedef struct limb_trace {
    size_t stride; /* frames a step */
    LIST(limb_sample) samples;
    double camera_px; /* its whole path */
} limb_trace;

/* Smoothed, in pixels a second. Sample i is at first_s + i / rate_hz. */
typedef struct steady_trace {
    double *velocity[2], *clutter;
    size_t count;
    double first_s, rate_hz;
} steady_trace;

/* The trace needs two samples. Free `velocity[0]`, which holds all three series. */
reach_status reach_steady_trace(reach_context *context, const limb_trace *trace,
                                steady_trace *steady, reach_error *error);

#endif
