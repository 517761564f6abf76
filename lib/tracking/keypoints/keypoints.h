/* From the keypoints that several cameras found to one person in 3D. None of this reads a file. */
#ifndef REACH_TRACKING_KEYPOINTS_H
#define REACH_TRACKING_KEYPOINTS_H

#include "base/watch.h"
#include "tracking/rig.h"

#define READING_PART 0.7 /* of the progress, which is done once the recordings are filled */

/* triangulate.c */

/* A rig for keypoints, whose views' recordings the caller then fills and finishes. `present` is a
 * mask of the cameras that have one. Clear and free the rig even after a failure. */
reach_status reach_keypoint_rig(reach_context *context, const reach_keypoints *settings,
                                const skeleton *body, uint32_t present, rig **made,
                                reach_error *error);
/* Pairs, synchronises and repairs the views, triangulates them, and checks that they agree. The
 * context is the watch's. Free the result even after a failure. */
reach_status reach_triangulate_rig(watch *w, rig *r, double rate_hz, reach_up up,
                                   reach_reconstruction *result, reach_error *error);

/* sides.c */

/* Swaps left and right back wherever they jump between a view's frames. */
reach_status reach_follow_sides(rig *r, reach_error *error);
/* Does so where the subject disagrees with the other views, and then sets `changed`. It needs the
 * `directions`, and keeps them up to date. */
reach_status reach_match_sides(rig *r, bool *changed, reach_error *error);

/* subject.c */

/* Fills the result's TRC, which is made already, and its `frames_used`. */
reach_status reach_follow_subject(watch *w, const rig *r, reach_reconstruction *result,
                                  reach_error *error);

#endif
