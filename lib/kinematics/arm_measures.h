/* The measures of one repetition that need markers. */
#ifndef REACH_KINEMATICS_ARM_MEASURES_H
#define REACH_KINEMATICS_ARM_MEASURES_H

#include "kinematics/paths.h"
#include "kinematics/repetitions.h"

typedef struct measured_arm {
    const reach_arm *arm;
    const arm_paths *timed, *detailed; /* filtered as the curves of those names are */
    const speed_curve *speed;          /* the detailed one */
    double *work;                      /* a value a frame */
    size_t *peaks;                     /* room for `reach_find_peaks` */
} measured_arm;

void reach_add_arm_measures(const measured_arm *a, const measured_spans *spans,
                            double measures[REACH_MEASURES]);

#endif
