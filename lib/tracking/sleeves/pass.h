/* One pass through a trial's sources, with the cameras in a given order and at given starts. */
#ifndef REACH_TRACKING_PASS_H
#define REACH_TRACKING_PASS_H

#include "base/watch.h"
#include "tracking/rig.h"

/* `trial` has a camera, at its source's size, for each of the rig's views. Replaces the result,
 * which stays in the calibration's axes, and the rig's recordings. `doubted` is a mask of the views
 * that often found a forearm which the result does not have. With `again`, the sources have been
 * read before. */
reach_status reach_track_pass(watch *w, const reach_trial *trial, rig *r, bool again,
                              reach_reconstruction *result, uint32_t *doubted, reach_error *error);

#endif
