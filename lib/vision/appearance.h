/* What a camera does to a pair of small frames that is no motion: it repeats a frame, gives a blank
 * one, or changes the exposure. Flow would take the last two for movement. Frames are packed, and
 * of one size. */
#ifndef REACH_VISION_APPEARANCE_H
#define REACH_VISION_APPEARANCE_H

#include "reach/image.h"

/* The mean square of the differences in level that are too large for noise. */
double reach_frame_change(const reach_image *a, const reach_image *b);

typedef enum light_change {
    LIGHT_SAME,
    LIGHT_MATCHED, /* `matched` holds the first frame in the light of the second */
    LIGHT_LOST,    /* one of them is blank, or nearly */
} light_change;

light_change reach_match_light(const reach_image *first, const reach_image *second,
                               const reach_image *matched);

#endif
