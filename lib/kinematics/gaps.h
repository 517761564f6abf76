/* Whether a gap that was too long to bridge spoils a movement. */
#ifndef REACH_KINEMATICS_GAPS_H
#define REACH_KINEMATICS_GAPS_H

#include "kinematics/paths.h"

typedef struct joint_gap {
    size_t joint;
    range frames; /* none if there is no such gap */
} joint_gap;

/* The first gap of any joint in `moving`; or one of the hand's in or beside `around`, if the hand
 * moves into, across or out of it. */
joint_gap reach_find_gap(const arm_paths *paths, range moving, range around, double top_m_s);

reach_status reach_refuse_gap(const reach_arm *arm, joint_gap gap, reach_error *error);

/* Where the next trial starts after frame `from`, in unfiltered paths of several that were joined
 * into one file; their count if none does. */
size_t reach_find_join(const arm_paths *paths, size_t from);

#endif
