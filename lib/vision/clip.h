#ifndef REACH_VISION_CLIP_H
#define REACH_VISION_CLIP_H

#include "base/context.h"
#include "reach/clip.h"

/* The frames behind one time step of the inputs. */
typedef struct pick {
    size_t shown;         /* for the RGB input */
    size_t first, second; /* for the flow */
    double elapsed_s;     /* between those two */
} pick;

struct reach_clip {
    reach_context *context;
    reach_clip_settings settings;
    size_t frame_count, supplied;
    pick *picks;
    size_t pick_count;        /* the frames of all runs */
    size_t *kept, kept_count; /* the frames that any pick uses, rising */
    uint8_t *pixels;          /* of those, resized */
};

/* Where the clip keeps a frame; the pixels are NULL if it does not want it. */
reach_image reach_clip_image(const reach_clip *clip, size_t index);

/* Resizes and crops a frame into that place. */
reach_status reach_clip_fit(const reach_clip *clip, const reach_image *frame,
                            const reach_image *kept, reach_error *error);

reach_status reach_check_times(const double *times_s, size_t count, reach_error *error);

/* The first frame of `frames` whose time is at least `time_s`, or the end. */
size_t reach_first_from(const double *times_s, range frames, double time_s);

#endif
