/* From rows that each have a time to frames at a steady rate. */
#ifndef REACH_FORMATS_TIMING_H
#define REACH_FORMATS_TIMING_H

#include "base/point.h"

typedef struct timestamp {
    double time_s;
    double number; /* the row's frame number, or NaN */
    size_t line;   /* for messages */
} timestamp;

typedef struct timing {
    const timestamp *rows;
    size_t count;
    double stated_hz;  /* NaN or 0 if the file does not say */
    size_t max_points; /* of the result, since a wrong time can ask for any number of frames */
} timing;

/* `trc` comes with a frame for each row, and leaves at the rate that the times show. The frame
 * numbers and the stated rate only serve to undo the rounding of times that agree with them. */
reach_status reach_apply_timing(reach_context *context, const timing *t, reach_trc *trc,
                                reach_error *error);

#endif
