/* How a limb moves in the image plane, from optical flow alone. These measures are 2D and have no
 * scale, and they are not a clinical score. */
#ifndef REACH_MOTION_H
#define REACH_MOTION_H

#include "image.h"
#include "repetitions.h"

REACH_BEGIN

typedef enum reach_motion_status {
    REACH_MOTION_FOUND,
    REACH_MOTION_STILL,   /* nothing moves */
    REACH_MOTION_UNCLEAR, /* no limb can be told from the camera's motion */
    /* A limb moves, but none of its repetitions can be measured: `repetitions.withheld` says why.
     */
    REACH_MOTION_UNMEASURED,
} reach_motion_status;

/* Times count from the first frame, and speeds are in frame heights a second. The single figures
 * are medians over the repetitions, and zero unless the status is "found". The series and the
 * repetitions are there for "unmeasured" too. */
typedef struct reach_motion {
    reach_motion_status status;
    double start_s, end_s; /* of the first movement that is measured, and of the last */
    double duration_s;
    double peak_speed, time_to_peak_s; /* from the start */
    double sparc;
    size_t speed_peaks;
    size_t *peaks; /* their indices in `speed`, in a repetition that has so many */
    /* Sample i is at first_s + i / rate_hz. */
    double *speed, first_s, rate_hz;
    size_t count;
    reach_repetitions repetitions;
} reach_motion;

REACH_API void reach_motion_free(reach_context *context, reach_motion *motion);

/* For callers with frames of their own; `reach_source_read` serves the others. It keeps a few
 * numbers a frame. One thread at a time may use a meter. */
typedef struct reach_meter reach_meter;

/* The size is that of the video as it is shown. Only its aspect ratio counts. */
REACH_API reach_status reach_meter_create(reach_context *context, size_t width, size_t height,
                                          reach_meter **meter, reach_error *error);
REACH_API void reach_meter_destroy(reach_meter *meter);
/* Before the first frame: the task, and the span in seconds from that frame. */
REACH_API reach_status reach_meter_select(reach_meter *meter, reach_selection selection,
                                          reach_error *error);
/* Supplies the next frame, of any size. It uses about 30 a second. */
REACH_API reach_status reach_meter_push(reach_meter *meter, const reach_image *frame, double time_s,
                                        reach_error *error);
/* After the last frame. The caller frees `motion`. */
REACH_API reach_status reach_meter_finish(reach_meter *meter, reach_motion *motion,
                                          reach_error *error);

/* The spectral arc length of Balasubramanian et al. (2015), with a padding level of 4, a cutoff of
 * 10 Hz and a threshold of 0.05. It is negative, and nearer to zero for a smoother movement. */
REACH_API reach_status reach_sparc(reach_context *context, const double *speed, size_t count,
                                   double rate_hz, double *sparc, reach_error *error);

REACH_END
#endif
