/* Faults of measurement in one marker's path. */
#ifndef REACH_KINEMATICS_GLITCHES_H
#define REACH_KINEMATICS_GLITCHES_H

#include "base/point.h"

/* Makes gaps of values that were held while the marker was lost, and of brief jumps away and back.
 * A marker that slows down and then stays exactly still is left as it is. */
void reach_drop_glitches(reach_point *path, size_t count, double rate_hz);

/* The first frame in which the marker has jumped far to a new place, or `count` if it never does.
 */
size_t reach_find_jump(const reach_point *path, size_t count, double rate_hz);

#endif
