/* Bland-Altman limits and the ICC, from running sums. */
#ifndef REACH_KINEMATICS_CONCORDANCE_H
#define REACH_KINEMATICS_CONCORDANCE_H

#include "kinematics/statistics.h"
#include "reach/agreement.h"

/* Start it as {0}. */
typedef struct paired_tally {
    tally difference, sum;
} paired_tally;

static inline void paired_tally_add(paired_tally *t, double measured, double reference) {
    if (!isfinite(measured) || !isfinite(reference))
        return;
    tally_add(&t->difference, reference - measured);
    tally_add(&t->sum, reference + measured);
}

reach_concordance reach_concordance_of_tally(paired_tally t);

#endif
