/* How well two systems agree on one movement. docs/agreement.md gives the methods.
 *
 * Every function here may run on several threads at once, if each has outputs of its own. */
#ifndef REACH_AGREEMENT_H
#define REACH_AGREEMENT_H

#include "kinematics.h"

REACH_BEGIN

/* Of a recording whose offset is to be found. */
#define REACH_MAX_OFFSET_SEARCH_S (6 * 3600)
#define REACH_MIN_OFFSET_SEARCH_HZ 4

/* Sets `offset_s` from the movement, whatever the two systems' axes and rates. It is exactly 0 if
 * the clocks agree as far as can be told. If nothing moves, the movements differ, several offsets
 * fit alike or a limit above is passed, the result is REACH_ERROR_UNSTATED and the pair is left
 * unchanged. */
REACH_API reach_status reach_find_offset(reach_context *context, reach_arm_pair *pair,
                                         reach_error *error);

/* Of one quantity that two systems measured. What `count` values cannot give is NaN. */
typedef struct reach_concordance {
    size_t count;
    /* Bland and Altman's: the mean of the reference less the measured, and the 95% limits of
     * agreement, which lie 1.96 sample SDs to either side. */
    double bias, lower, upper;
    /* ICC(2,1): two-way, absolute agreement, single measures. NaN if all values are equal. */
    double icc;
} reach_concordance;

/* A pair with a value that is not finite is left out. */
REACH_API reach_concordance reach_concordance_of(const double *measured, const double *reference,
                                                 size_t count);

/* The unit is a frame. Frames are not independent, so their count is no sample size. */
typedef struct reach_frame_concordance {
    reach_concordance hand_speed_m_s, shoulder_speed_m_s, elbow_angle_deg;
} reach_frame_concordance;

/* `reach_agree`, which also gives the concordance over the same frames. */
REACH_API reach_status reach_agree_with_concordance(reach_context *context,
                                                    const reach_arm_pair *pairs, size_t count,
                                                    int alignment, reach_agreement *agreement,
                                                    reach_frame_concordance *concordance,
                                                    reach_error *error);

REACH_END
#endif
