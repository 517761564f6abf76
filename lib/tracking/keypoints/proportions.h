/* Tells a wrong skeleton from the lengths of its bones. */
#ifndef REACH_TRACKING_PROPORTIONS_H
#define REACH_TRACKING_PROPORTIONS_H

#include "formats/rig/skeleton.h"
#include "reach/tracking.h"

/* Refuses 3D keypoints, in any unit, whose bones show them to be of another skeleton. */
reach_status reach_check_proportions(const reach_context *context, const skeleton *s,
                                     const reach_trc *trc, reach_error *error);

#endif
