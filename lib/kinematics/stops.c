#include "kinematics/stops.h"

#include "kinematics/speed.h"

/* A step is a peak of the speed that stands out by this part of the top speed. It runs down to this
 * part of its own. */
static const double least_dip = 0.03, step_end = 0.15;
/* Or by a speed that crosses the whole path in this time, so that an arm that drops back does not
 * hide its slow way out. */
static const double slowest_s = 15;
/* Of the whole path's size: steps that keep the hand this near are only a stirring within a stop.
 */
static const double least_step = 0.02;
static const double noise_s = 0.6; /* and so are those that noise could make in this time */

static double size_of(const hand_path *path) {
    reach_point low = path->points[0], high = low;
    for (const reach_point *p = path->points; p < path->points + path->count; p++) {
        low = (reach_point){fmin(low.x, p->x), fmin(low.y, p->y), fmin(low.z, p->z)};
        high = (reach_point){fmax(high.x, p->x), fmax(high.y, p->y), fmax(high.z, p->z)};
    }
    return distance(low, high);
}

static size_t slowest_between(const double *speed, size_t first, size_t last) {
    size_t slowest = first;
    for (size_t i = first; i <= last; i++)
        slowest = speed[i] < speed[slowest] ? i : slowest;
    return slowest;
}

/* From a peak towards a valley, to where its step ends. */
static size_t end_of_step(const hand_path *path, const double *speed, size_t peak, size_t valley) {
    const double level = fmax(step_end * speed[peak], path->noise);
    size_t at = peak;
    while (at != valley && speed[at] > level)
        at += valley > peak ? 1 : -1;
    return at;
}

static bool list_stops(reach_context *context, const hand_path *path, const double *speed,
                       const size_t *peaks, size_t peak_count, stop_list *stops) {
    const double near = fmax(least_step * size_of(path), noise_s * path->noise);
    const size_t last = path->count - 1;
    size_t valley = peak_count ? slowest_between(speed, 0, peaks[0]) : 0;
    stop here = {.place = path->points[0], .speed = speed[valley]};
    for (size_t p = 0; p < peak_count; p++) {
        const size_t leaves = end_of_step(path, speed, peaks[p], valley);
        valley = slowest_between(speed, peaks[p], p + 1 < peak_count ? peaks[p + 1] : last);
        const size_t arrives = end_of_step(path, speed, peaks[p], valley);
        bool departs = false;
        for (size_t i = leaves; i <= arrives; i++)
            departs |= distance(path->points[i], here.place) > near;
        if (!departs) {
            here.speed = fmin(here.speed, speed[valley]);
            continue;
        }
        here.leaves = leaves;
        if (!LIST_PUSH(context, *stops, here))
            return false;
        here = (stop){.arrives = arrives, .place = path->points[arrives], .speed = speed[valley]};
    }
    here.leaves = last;
    return LIST_PUSH(context, *stops, here);
}

reach_status reach_find_stops(reach_context *context, const hand_path *path, stop_list *stops,
                              reach_error *error) {
    const size_t count = path->count;
    double *speed = reach_allocate(context, count, sizeof *speed);
    size_t *peaks = reach_allocate(context, count / 2 + 1, sizeof *peaks);
    bool ready = speed && peaks;
    *stops = (stop_list){0};
    if (ready) {
        for (size_t i = 0; i < count; i++) {
            const size_t before = i - (i > 0), after = i + (i + 1 < count);
            speed[i] = distance(path->points[before], path->points[after]) * path->rate_hz /
                       (double)max_size(after - before, 1);
        }
        const range all = {0, count};
        const double top = speed[reach_top_of(speed, all)];
        const double dip = fmax(fmin(least_dip * top, size_of(path) / slowest_s), 2 * path->noise);
        ready = list_stops(context, path, speed, peaks, reach_find_peaks(speed, all, dip, peaks),
                           stops);
    }
    reach_free(context, speed);
    reach_free(context, peaks);
    return ready ? REACH_OK : OUT_OF_MEMORY(error);
}
