#include "kinematics/glitches.h"

#include "base/fit.h"

enum { NOISE_SAMPLES = 256, MAX_SPIKE_FRAMES = 64 };

/* A marker that averages this speed over this time next to a held value was moving. */
static const double moving_m_s = 0.05, moving_s = 0.1;
/* A spike is larger than all of: this distance, this many times the noise, and what this
 * acceleration, which is beyond an arm's, adds to a step in one frame. */
static const double min_spike_m = 0.01, spike_over_noise = 8, max_acceleration_m_s2 = 30;
/* A jump that lasts is larger than this many of the smallest spikes. It is also larger than this
 * distance, since keypoints triangulated from video move by 0.1 m when a camera drops out; or else
 * than this many times the noise, which is far less in a marker. */
static const double jump_over_spike = 3, min_jump_m = 0.15, jump_over_noise = 200;

/* Its points are read by index, and those outside it are unseen. */
typedef struct track {
    const reach_point *points;
    ptrdiff_t count;
    double rate_hz;
} track;

static reach_point at(const track *t, ptrdiff_t frame) {
    return frame >= 0 && frame < t->count ? t->points[frame] : UNSEEN;
}

static reach_point step_into(const track *t, ptrdiff_t frame) {
    return minus(at(t, frame), at(t, frame - 1));
}

/* The second difference: how much the step out of the frame differs from the step into it. */
static double bend_at(const track *t, ptrdiff_t frame) {
    return distance(step_into(t, frame + 1), step_into(t, frame));
}

static void erase(reach_point *path, ptrdiff_t first, ptrdiff_t end) {
    for (ptrdiff_t i = first; i < end; i++)
        path[i] = UNSEEN;
}

static bool is_same(reach_point a, reach_point b) {
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

/* In a file with few decimals, this is their last place. */
static double smallest_step_m(const track *t) {
    double squared = INFINITY;
    for (ptrdiff_t i = 1; i < t->count; i++) {
        const reach_point step = step_into(t, i);
        if (dot(step, step) > 0 && dot(step, step) < squared)
            squared = dot(step, step);
    }
    return sqrt(squared);
}

/* Whether the marker goes between still, at `edge`, and full speed, on the side that `direction`
 * points to, within one frame. A real arm takes several. */
static bool is_abrupt(const track *t, ptrdiff_t edge, ptrdiff_t direction, double resolution_m) {
    const ptrdiff_t window = (ptrdiff_t)fmin(fmax(moving_s * t->rate_hz, 3), MAX_SPIKE_FRAMES);
    ptrdiff_t frames = 1;
    while (frames < window && is_seen(at(t, edge + direction * (frames + 1))))
        frames++;
    const double first_m = distance(at(t, edge + direction), at(t, edge)),
                 mean_m = distance(at(t, edge + direction * frames), at(t, edge)) / (double)frames;
    return mean_m * t->rate_hz > moving_m_s && first_m > 0.6 * mean_m &&
           first_m > 1.9 * resolution_m;
}

static void drop_held(const track *t, reach_point *path) {
    const double resolution_m = smallest_step_m(t);
    for (ptrdiff_t first = 0, end; first < t->count; first = end) {
        for (end = first + 1; end < t->count && is_same(path[end], path[first]);)
            end++;
        if (end - first < 2 ||
            !(is_abrupt(t, first, -1, resolution_m) || is_abrupt(t, end - 1, 1, resolution_m)))
            continue;
        /* The first value was measured, but at the start of a file it is the last. */
        erase(path, first + (first > 0), end - (first == 0));
    }
}

static double min_spike_at(double rate_hz) {
    return fmax(min_spike_m, max_acceleration_m_s2 / (rate_hz * rate_hz));
}

/* The median distance of a point from the midpoint of its neighbours. */
static double noise_m(const track *t) {
    double offsets_m[NOISE_SAMPLES];
    size_t found = 0;
    for (ptrdiff_t i = 1; i < t->count; i += t->count / NOISE_SAMPLES + 1)
        if (!isnan(bend_at(t, i)))
            offsets_m[found++] = bend_at(t, i) / 2;
    return found ? reach_median(offsets_m, found) : 0;
}

static double spike_threshold_m(const track *t) {
    return fmax(min_spike_at(t->rate_hz), spike_over_noise * noise_m(t));
}

static double jump_threshold_m(const track *t) {
    return fmax(jump_over_spike * spike_threshold_m(t),
                fmin(min_jump_m, jump_over_noise * noise_m(t)));
}

/* Whether the path leaps into `first` and back at `end`, but would run on smoothly without the
 * frames between. Several frames need a larger leap than one: where a path flickers between two
 * nearby places, there is no telling which is right. */
static bool is_spike(const track *t, ptrdiff_t first, ptrdiff_t end, double threshold_m) {
    const reach_point across =
        times(1 / (double)(end - first + 1), minus(at(t, end), at(t, first - 1)));
    const reach_point away = minus(step_into(t, first), across),
                      back = minus(step_into(t, end), across);
    const double around_m =
        fmin(distance(step_into(t, first - 1), across), distance(step_into(t, end + 1), across));
    const double least_m = fmax(fmin((double)(end - first), 4) * threshold_m, 3 * around_m);
    return norm(away) > least_m && norm(back) > least_m && dot(away, back) < 0;
}

/* The same for a frame that has neighbours on one side only. */
static bool is_spike_at_edge(const track *t, ptrdiff_t frame, ptrdiff_t inward,
                             double threshold_m) {
    return !is_seen(at(t, frame - inward)) &&
           bend_at(t, frame + inward) > 2 * threshold_m + 3 * bend_at(t, frame + 2 * inward);
}

static void drop_spikes(const track *t, reach_point *path) {
    const double threshold_m = spike_threshold_m(t);
    const ptrdiff_t longest =
        (ptrdiff_t)fmin(fmax(REACH_MAX_GAP_S * t->rate_hz, 1), MAX_SPIKE_FRAMES);
    for (ptrdiff_t first = 1; first < t->count; first++) {
        if (bend_at(t, first - 1) < threshold_m / 2 || !is_seen(step_into(t, first)))
            continue;
        for (ptrdiff_t end = first + 1; end <= first + longest; end++)
            if (is_spike(t, first, end, threshold_m)) {
                erase(path, first, end);
                break;
            }
    }
    for (ptrdiff_t i = 0; i < t->count; i++)
        if (is_spike_at_edge(t, i, 1, threshold_m) || is_spike_at_edge(t, i, -1, threshold_m))
            path[i] = UNSEEN;
}

void reach_drop_glitches(reach_point *path, size_t count, double rate_hz) {
    const track t = {.points = path, .count = (ptrdiff_t)count, .rate_hz = rate_hz};
    drop_spikes(&t, path); /* first, since a spike would make the stillness beside it look held */
    drop_held(&t, path);
}

size_t reach_find_jump(const reach_point *path, size_t count, double rate_hz) {
    const track t = {.points = path, .count = (ptrdiff_t)count, .rate_hz = rate_hz};
    const double least_m = jump_over_spike * min_spike_at(rate_hz);
    double threshold_m = NAN; /* not needed for most paths */
    for (ptrdiff_t i = 1; i < t.count; i++) {
        if (!(norm(step_into(&t, i)) > least_m))
            continue;
        threshold_m = isnan(threshold_m) ? jump_threshold_m(&t) : threshold_m;
        if (fmin(bend_at(&t, i - 1), bend_at(&t, i)) > threshold_m)
            return (size_t)i;
    }
    return count;
}
