/* Turns frames into a network's inputs.
 *
 * By default the video's duration is cut into `frames` equal segments. The frame that is on screen
 * in the middle of each is taken, and resized whole. Its flow runs to the later frame nearest
 * `flow_interval_s` on, in pixels per that interval. The results are the tensors "input.rgb" and
 * "input.flow", each [batch, channels, frames, size, size]. */
#ifndef REACH_CLIP_H
#define REACH_CLIP_H

#include "motion.h"
#include "source.h"
#include "tensor.h"

REACH_BEGIN

#define REACH_MAX_CLIP_FRAMES 4096 /* in all runs together */
#define REACH_MAX_CLIP_SIZE 2048

typedef enum reach_framing {
    REACH_FRAMING_WHOLE,
    REACH_FRAMING_CENTRE,      /* the shorter side becomes `size`, and the centre is cut out */
    REACH_FRAMING_TORCHVISION, /* to 171x128 without antialiasing, then the centre 112; or in
                                  proportion */
} reach_framing;

typedef struct reach_clip_settings {
    size_t frames, size;
    double mean[3], std[3]; /* of red, green and blue, from 0 to 1 */
    size_t flow_channels;   /* 0: no flow; 2: right and down; 3: their magnitude too */
    double flow_bound;      /* the flow that becomes 1; more is clipped */
    double flow_interval_s;
    /* If not 0, the batch is this many runs of consecutive frames, spread evenly over the video. A
     * short video loops. */
    size_t runs;
    double run_rate_hz; /* 0: the video's own */
    reach_framing framing;
} reach_clip_settings;

/* Reads a source that has delivered nothing yet, to its end. With `settings` it gives `inputs`, and
 * with `motion` it measures that too; either may be NULL. The caller frees both. */
REACH_API reach_status reach_source_read(reach_context *context, reach_source *source,
                                         const reach_clip_settings *settings,
                                         reach_tensors **inputs, reach_motion *motion,
                                         reach_error *error);

/* Which frame a step of "input.rgb" shows; the steps count on through the runs. The settings and
 * times must be ones that gave inputs, such as a source's after `reach_source_read`. */
REACH_API size_t reach_clip_frame_index(const reach_clip_settings *settings, const double *times_s,
                                        size_t frame_count, size_t step);

/* For callers with frames of their own. One thread at a time may use a clip. */
typedef struct reach_clip reach_clip;

/* Declares the time of every frame. The times must not fall, and not all be the same. */
REACH_API reach_status reach_clip_create(reach_context *context,
                                         const reach_clip_settings *settings, const double *times_s,
                                         size_t frame_count, reach_clip **clip, reach_error *error);
REACH_API void reach_clip_destroy(reach_clip *clip);

/* Whether the clip uses the pixels of that frame. */
REACH_API bool reach_clip_wants(const reach_clip *clip, size_t index);
/* Supplies the next frame, of any size. It may be NULL if the clip does not want it. */
REACH_API reach_status reach_clip_push(reach_clip *clip, const reach_image *frame,
                                       reach_error *error);
/* After the last frame: computes the flow. The caller destroys `inputs`. */
REACH_API reach_status reach_clip_finish(const reach_clip *clip, reach_tensors **inputs,
                                         reach_error *error);

REACH_END
#endif
