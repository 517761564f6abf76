/* What one camera saw, in 2D and on its own clock: each person's keypoints through time. */
#ifndef REACH_TRACKING_RECORDING_H
#define REACH_TRACKING_RECORDING_H

#include "base/context.h"
#include "formats/rig/skeleton.h"
#include "tracking/camera.h"

enum { MAX_TRACES = 2 * MAX_PEOPLE };

/* One person's detections. */
typedef struct trace {
    LIST(double) times_s;
    LIST(keypoint) keypoints; /* [detection][keypoint] */
    double size_px;           /* the mean diagonal of the box around them */
    double prominence;        /* confidence times size, summed */
    LIST(bool) swapped;       /* whether each detection's arms have been swapped back */
} trace;

/* Start it with the first five fields, add its frames, and finish it. */
typedef struct recording {
    const char *name; /* for messages */
    const skeleton *skeleton;
    double interval_s;    /* between frames, as a rule */
    size_t width, height; /* of the pictures; 0 if they are not known */
    double first_s, last_s;
    size_t frame_count, trace_count;
    trace traces[MAX_TRACES]; /* once it is finished, the most prominent first */
} recording;

/* Adds a frame that is later than the last, with up to MAX_PEOPLE people in any order. */
reach_status reach_recording_add(const reach_context *context, recording *r, double time_s,
                                 const person *people, size_t count, reach_error *error);
void reach_recording_finish(recording *r);
void reach_recording_free(const reach_context *context, recording *r);

static inline keypoint *detection_at(const recording *r, const trace *t, size_t detection) {
    return t->keypoints.items + detection * r->skeleton->count;
}
static inline reach_pixel pixel_of(keypoint k) {
    return (reach_pixel){k.x, k.y};
}
/* Certain, or not found if the pixel is NaN. */
static inline keypoint keypoint_at(reach_pixel p) {
    return (keypoint){.x = (float)p.x, .y = (float)p.y, .confidence = isnan(p.x) ? 0 : 1};
}
static inline double keypoint_distance(keypoint a, keypoint b) {
    return pixel_norm(pixel_minus(pixel_of(a), pixel_of(b)));
}
/* The diagonal of the box around those that were found. */
double reach_keypoints_size(const keypoint *keypoints, size_t count);

/* A time among a trace's detections: `part` of the way from one to the next. */
typedef struct trace_position {
    size_t before, after; /* equal on a detection, and within half a frame of one beside a gap */
    double part;
} trace_position;

/* False if the person was not seen then. */
bool reach_trace_find(const recording *r, const trace *t, double time_s, trace_position *found);
/* The same, with the keypoints interpolated. */
bool reach_trace_sample(const recording *r, const trace *t, double time_s, person *found);

#endif
