/* From the lags between pairs of views to a start for each one. */
#include "base/watch.h"
#include "tracking/lag.h"

enum { SWEEPS = 20 };

/* A shift, or its fraction of a frame, counts if it is over this many SDs, and frames. */
static const double significance = 4, min_frames = 0.15;

/* lags[i][j] is what j's start needs to be in step with i. */
typedef lag lag_table[REACH_MAX_CAMERAS][REACH_MAX_CAMERAS];

/* The mean distance of a keypoint from its mean place, as a part of the person's size. */
static double movement_of(const rig_view *v, size_t k) {
    const trace *t = subject_of(v);
    reach_pixel mean = {0};
    double total = 0, spread = 0;
    for (size_t i = 0; i < t->times_s.count; i++) {
        const keypoint at = detection_at(&v->recording, t, i)[k];
        total += at.confidence;
        if (at.confidence > 0)
            mean = pixel_along(mean, pixel_minus(pixel_of(at), mean), at.confidence / total);
    }
    for (size_t i = 0; i < t->times_s.count; i++) {
        const keypoint at = detection_at(&v->recording, t, i)[k];
        spread += at.confidence * pixel_norm(pixel_minus(pixel_of(at), mean));
    }
    return spread > 0 ? spread / (t->size_px + 1) / (double)t->times_s.count : 0;
}

static movers find_movers(const rig *r) {
    double movements[MAX_KEYPOINTS] = {0};
    for (size_t k = 0; k < r->skeleton->count; k++)
        for (size_t i = 0; i < r->count; i++) /* the root favours what moves in every view */
            movements[k] += sqrt(movement_of(&r->views[i], k));
    movers m = {0};
    while (m.count < min_size(MAX_MOVERS, r->skeleton->count)) {
        size_t most = 0;
        for (size_t k = 1; k < r->skeleton->count; k++)
            most = movements[k] > movements[most] ? k : most;
        movements[most] = -1;
        m.keypoints[m.count++] = most;
    }
    return m;
}

static reach_status find_lags(const rig *r, lag_table lags, reach_error *error) {
    const movers moving = find_movers(r);
    for (size_t i = 0; i < r->count; i++)
        for (size_t j = i; j < r->count; j++) {
            lag *l = &lags[i][j];
            *l = (lag){.sd_s = INFINITY, .pace = 1};
            if (j > i && j - i <= NEIGHBOURS && !cancelled(r->context->watch))
                TRY(reach_find_lag(r, &r->views[i], &r->views[j], &moving, l, error));
            l->sd_s = hypot(l->sd_s, 0.01 * r->views[i].recording.interval_s);
            lags[j][i] = (lag){.lag_s = -l->lag_s,
                               .sd_s = l->sd_s,
                               .pace = 1 / l->pace,
                               .slip_s = l->slip_s,
                               .conflict = l->conflict};
        }
    return reach_watch_status(r->context, error);
}

typedef struct estimate {
    double shift_s, sd_s;
} estimate;

/* What the views in the mask say of one more: the weighted mean of those that agree with the most
 * others. Their scatter widens the SD, since a pair cannot see its own bias. */
static estimate consensus(const rig *r, lag_table lags, const estimate *known, uint32_t mask,
                          size_t view) {
    estimate best = {.sd_s = INFINITY};
    double best_votes = 0;
    for (uint32_t a = mask; a; a &= a - 1) {
        const int leader = __builtin_ctz(a);
        const double proposed_s = known[leader].shift_s + lags[leader][view].lag_s;
        double total = 0, sum = 0, squares = 0, votes = 0;
        for (uint32_t b = mask; b && isfinite(lags[leader][view].sd_s); b &= b - 1) {
            const lag *l = &lags[__builtin_ctz(b)][view];
            const double off_s = known[__builtin_ctz(b)].shift_s + l->lag_s - proposed_s,
                         weight = 1 / (l->sd_s * l->sd_s);
            if (fabs(off_s) < significance * l->sd_s + 2 * r->views[view].recording.interval_s) {
                total += weight;
                sum += weight * off_s;
                squares += weight * off_s * off_s;
                votes += 1 / l->sd_s;
            }
        }
        if (votes > best_votes) {
            const double mean_s = sum / total;
            best_votes = votes;
            best = (estimate){.shift_s = proposed_s + mean_s,
                              .sd_s = sqrt((1 + fmax(squares - sum * mean_s, 0)) / total)};
        }
    }
    return best;
}

/* Joins views to `first`, the surest next, and then settles them. Returns those that it reached. */
static uint32_t solve_group(const rig *r, lag_table lags, size_t first, estimate *shifts) {
    uint32_t group = 1U << first;
    for (bool grown = true; grown;) {
        estimate surest = {.sd_s = INFINITY};
        size_t next = 0;
        for (size_t i = 0; i < r->count; i++) {
            const estimate e = group >> i & 1 ? surest : consensus(r, lags, shifts, group, i);
            next = e.sd_s < surest.sd_s ? i : next;
            surest = e.sd_s < surest.sd_s ? e : surest;
        }
        grown = isfinite(surest.sd_s);
        if (grown) {
            shifts[next] = surest;
            group |= 1U << next;
        }
    }
    for (size_t n = 0; n < SWEEPS * r->count; n++)
        if (group >> n % r->count & 1)
            shifts[n % r->count] = consensus(r, lags, shifts, group, n % r->count);
    return group;
}

static double resolution_s(const rig_view *v, estimate e) {
    return fmax(significance * e.sd_s, min_frames * v->recording.interval_s);
}

/* The shift of the largest set of views that are in step, whose clock is kept. */
static double common_shift_s(const rig *r, const estimate *shifts, uint32_t group) {
    size_t most = 0;
    double common_s = 0;
    for (uint32_t a = group; a; a &= a - 1) {
        const int leader = __builtin_ctz(a);
        const double leader_s = shifts[leader].shift_s + r->views[leader].shift_s;
        double total = 0, sum = 0;
        size_t count = 0;
        for (uint32_t b = group; b; b &= b - 1) {
            const int i = __builtin_ctz(b);
            const double shift_s = shifts[i].shift_s + r->views[i].shift_s;
            if (fabs(shift_s - leader_s) < resolution_s(&r->views[i], shifts[i])) {
                total += pow(shifts[i].sd_s, -2);
                sum += pow(shifts[i].sd_s, -2) * shift_s;
                count++;
            }
        }
        if (count > most && total > 0) {
            most = count;
            common_s = sum / total;
        }
    }
    return common_s;
}

/* Prefers no shift, and then whole frames, which need no interpolation. */
static void apply_group(rig *r, const estimate *shifts, uint32_t group, bool *changed) {
    const double common_s = common_shift_s(r, shifts, group);
    for (; group; group &= group - 1) {
        const estimate e = shifts[__builtin_ctz(group)];
        rig_view *v = &r->views[__builtin_ctz(group)];
        const double interval_s = v->recording.interval_s, doubt_s = resolution_s(v, e),
                     stated_s = start_of(r, v) - v->shift_s,
                     exact_s = v->shift_s + e.shift_s - common_s,
                     whole_s = round((stated_s + exact_s) / interval_s) * interval_s - stated_s;
        const double shift_s = fabs(exact_s) < doubt_s             ? 0
                               : fabs(exact_s - whole_s) < doubt_s ? whole_s
                                                                   : exact_s;
        *changed |= fabs(shift_s - v->shift_s) > 0.01 * interval_s;
        v->shift_s = shift_s;
    }
}

/* Blames the view that is at odds with the largest part of its partners, if that is over half. */
static reach_status check_lags(const rig *r, lag_table lags, uint32_t judged, reach_error *error) {
    const lag *example = NULL;
    const rig_view *v = NULL, *other = NULL;
    double worst = 0.501;
    for (size_t j = 0; j < r->count; j++) {
        size_t faults = 0, count = 0, partner = 0;
        for (size_t i = 0; i < r->count; i++) {
            const lag *l = &lags[i][j];
            const bool fault = l->conflict || l->pace != 1 || l->slip_s > 0;
            if (fault && (!faults++ || l->pace != 1))
                partner = i;
            count += fault || isfinite(l->sd_s);
        }
        if (judged >> j & 1 && faults && (double)faults >= worst * (double)count) {
            worst = (double)faults / (double)count;
            v = &r->views[j];
            other = &r->views[partner];
            example = &lags[partner][j];
        }
    }
    if (!example)
        return REACH_OK;
    if (example->pace != 1)
        return FAIL(error, REACH_ERROR_DATA,
                    "%s (%s) drifts in time: its frame rate seems to be %.3g times that of %s",
                    camera_name(r, v), v->recording.name, 1 / example->pace, camera_name(r, other));
    if (!example->conflict)
        return FAIL(error, REACH_ERROR_DATA,
                    "%s (%s) slips in time by %.2f s against %s during the trial: the likely cause "
                    "is that one of them lost frames",
                    camera_name(r, v), v->recording.name, example->slip_s, camera_name(r, other));
    return FAIL(error, REACH_ERROR_DATA,
                "%s (%s) does not show the movement that %s does: the likely cause is time, with a "
                "start over %d s apart, another frame rate or another trial; or else the order of "
                "the cameras, or a picture of another size",
                camera_name(r, v), v->recording.name, camera_name(r, other), MAX_LAG_S);
}

reach_status reach_synchronise(rig *r, uint32_t judged, bool *changed, reach_error *error) {
    lag_table lags;
    TRY(find_lags(r, lags, error));
    estimate shifts[REACH_MAX_CAMERAS] = {0};
    uint32_t done = 0;
    for (size_t i = 0; i < r->count; i++)
        if (!(done >> i & 1)) {
            const uint32_t group = solve_group(r, lags, i, shifts);
            if (group & (group - 1))
                apply_group(r, shifts, group, changed);
            done |= group;
        }
    return check_lags(r, lags, judged, error);
}
