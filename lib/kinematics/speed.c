#include "kinematics/speed.h"

#include <math.h>

/* As parts of the top speed: how far the speed must fall on both sides of a peak, and above what a
 * hand at the edge of a recording was cut off. A smooth reach then lacks over a sixth of its time.
 */
static const double dip_part = 0.1, cut_off_part = 0.4;
static const double unit_rise_m_s = 0.02, unit_spacing_s = 0.15;

void reach_drop_spikes(double *values, size_t count) {
    double before = count ? values[0] : 0;
    for (size_t i = 1; i + 1 < count; i++) {
        const double here = values[i], after = values[i + 1];
        values[i] = fmin(fmax(here, fmin(before, after)), fmax(before, after));
        before = here;
    }
}

void reach_smooth(const double *from, size_t count, double sigma, double *to) {
    const size_t radius = (size_t)fmin(3 * sigma, (double)count);
    for (size_t i = 0; i < count; i++) {
        double sum = 0, total = 0;
        for (size_t k = i - min_size(i, radius); k <= i + radius && k < count; k++) {
            const double distance = ((double)k - (double)i) / sigma,
                         weight = exp(-distance * distance / 2);
            sum += weight * from[k];
            total += weight;
        }
        to[i] = sum / total;
    }
}

/* Whether the curve ends beyond this sample. */
static bool is_edge(const speed_curve *curve, size_t at, ptrdiff_t step) {
    return at + step >= curve->count || isnan(curve->speed[at + step]);
}

size_t reach_top_of(const double *values, range within) {
    size_t top = within.first;
    for (size_t i = top; i < within.first + within.count; i++)
        if (values[i] > values[top] || (isnan(values[top]) && !isnan(values[i])))
            top = i;
    return top;
}

/* Walks outward from `at` to where the speed falls to `level`. A valley ends the movement too: any
 * beyond the core, and within it one under `low`, lest a slow drift of the body prolong it. */
static double walk_out(const speed_curve *curve, range core, size_t at, ptrdiff_t step,
                       double level, double low) {
    const double *speed = curve->speed;
    for (; speed[at] > level && !is_edge(curve, at, step); at += step) {
        const size_t next = at + step;
        if (speed[next] <= level)
            return (double)at + (curve->ends_between_samples ? (double)step * (speed[at] - level) /
                                                                   (speed[at] - speed[next])
                                                             : 0);
        if (speed[next] > speed[at] && (speed[at] < low || next - core.first >= core.count))
            break;
    }
    return (double)at;
}

extent reach_find_extent(const speed_curve *curve, range core) {
    const double *speed = curve->speed;
    extent e = {.top = reach_top_of(speed, core)};
    const double top = speed[e.top];
    /* Noise that keeps well under the threshold needs no allowance. */
    e.noise = 2.5 * curve->noise < curve->threshold * top ? 0 : fmin(curve->noise, top / 10);
    const double sure = fmax(curve->sure * top, 5 * e.noise),
                 level = fmax(curve->threshold * top, e.noise);
    size_t first = core.first, last = core.first + core.count - 1;
    while (first < e.top && !(speed[first] > sure))
        first++;
    while (last > e.top && !(speed[last] > sure))
        last--;
    e.start = walk_out(curve, core, first, -1, level, sure / 2);
    e.end = walk_out(curve, core, last, 1, level, sure / 2);
    e.samples = (range){(size_t)e.start, (size_t)ceil(e.end) - (size_t)e.start + 1};
    first = e.samples.first, last = first + e.samples.count - 1;
    const double moving = cut_off_part * top + 2 * curve->noise;
    e.cut_off = (is_edge(curve, first, -1) && speed[first] > moving) ||
                (is_edge(curve, last, 1) && speed[last] > moving);
    return e;
}

size_t reach_find_peaks(const double *speed, range within, double dip, size_t *peaks) {
    const size_t end = within.first + within.count;
    size_t count = 0, top = within.first;
    double valley = 0;
    bool climbing = false;
    for (size_t i = within.first; i <= end; i++) {
        const double here = i < end ? speed[i] : 0;
        if (climbing && here < speed[top] - dip) {
            peaks[count++] = top;
            climbing = false;
            valley = here;
        } else if (climbing ? here > speed[top] : here > valley + dip) {
            climbing = true;
            top = i;
        }
        valley = fmin(valley, here);
    }
    return count;
}

size_t reach_speed_peaks(const speed_curve *curve, const extent *movement, size_t *peaks) {
    const double dip = fmax(dip_part * curve->speed[movement->top], 2 * movement->noise);
    return reach_find_peaks(curve->speed, movement->samples, dip, peaks);
}

size_t reach_movement_units(const speed_curve *curve, range within, size_t *peaks) {
    const double *speed = curve->speed;
    /* Noise that is too weak to make a unit needs no allowance. */
    const double ripple = 3 * curve->noise, dip = ripple > 0.75 * unit_rise_m_s ? ripple : 0;
    const size_t count = reach_find_peaks(speed, within, dip, peaks);
    size_t units = 0;
    double last_unit_s = -INFINITY;
    for (size_t p = 0, i = within.first; p < count; p++) {
        double valley = INFINITY;
        for (; i <= peaks[p]; i++)
            valley = fmin(valley, speed[i]);
        const double time_s = (double)peaks[p] / curve->rate_hz;
        if (peaks[p] + 1 < within.first + within.count &&
            speed[peaks[p]] - valley > unit_rise_m_s &&
            time_s - last_unit_s > unit_spacing_s - 1e-9) {
            units++;
            last_unit_s = time_s;
        }
    }
    return units;
}
