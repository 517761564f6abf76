/* What is read off a speed that is sampled at a steady rate: its ends and its peaks. */
#ifndef REACH_KINEMATICS_SPEED_H
#define REACH_KINEMATICS_SPEED_H

#include "base/fit.h"
#include "base/memory.h"

/* A median of three, in place. It leaves a rise or a fall as it is. */
void reach_drop_spikes(double *values, size_t count);
/* A Gaussian filter, whose width is in samples. Near the ends it weighs what there is. */
void reach_smooth(const double *from, size_t count, double sigma, double *to);

typedef struct speed_curve {
    const double *speed; /* NaN in gaps */
    size_t count;
    double first_s, rate_hz;
    double noise; /* the typical speed of a hand at rest */
    /* As parts of a movement's top speed: where it starts and ends, and where it is sure to be
     * under way. */
    double threshold, sure;
    bool ends_between_samples; /* otherwise they are the outermost samples above the threshold */
} speed_curve;

static inline double time_at(const speed_curve *curve, double sample) {
    return curve->first_s + sample / curve->rate_hz;
}

/* One movement in a curve. */
typedef struct extent {
    range samples;
    double start, end; /* in samples */
    size_t top;        /* the sample with the top speed */
    double noise;      /* the curve's, but well under that speed */
    bool cut_off;      /* the hand is under way at the curve's first or last sample */
} extent;

/* The index of the largest value, passing over NaN; the first index if all are. */
size_t reach_top_of(const double *values, range within);

/* The movement that `core` roughly covers: rest inside the core is left out, and a rise or a fall
 * that goes on beyond it is taken in. */
extent reach_find_extent(const speed_curve *curve, range core);

/* The one definition of a peak: the speed rises to it by `dip` or more, and falls by as much after
 * it. Outside is rest. `peaks` has room for half the samples and one more; returns how many. */
size_t reach_find_peaks(const double *speed, range within, double dip, size_t *peaks);
/* Those of a movement that stand out by a tenth of its top speed, and from its noise. */
size_t reach_speed_peaks(const speed_curve *curve, const extent *movement, size_t *peaks);
/* How many peaks of a speed in metres a second are movement units (Alt Murphy et al., 2011).
 * `peaks` is scratch, of the same room. */
size_t reach_movement_units(const speed_curve *curve, range within, size_t *peaks);

#endif
