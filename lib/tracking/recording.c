#include "tracking/recording.h"

#include <stdlib.h>
#include <string.h>

static const float min_confidence = 0.3F;
/* How far a person's keypoints may have gone, in the mean and as a part of their size. */
static const double max_jump = 0.35, max_speed_per_s = 1;

double reach_keypoints_size(const keypoint *keypoints, size_t count) {
    reach_pixel low = {INFINITY, INFINITY}, high = {-INFINITY, -INFINITY};
    for (const keypoint *k = keypoints; k < keypoints + count; k++)
        if (k->confidence > 0) {
            low = (reach_pixel){k->x < low.x ? k->x : low.x, k->y < low.y ? k->y : low.y};
            high = (reach_pixel){k->x > high.x ? k->x : high.x, k->y > high.y ? k->y : high.y};
        }
    return high.x >= low.x ? pixel_norm(pixel_minus(high, low)) : 0;
}

static double last_seen_s(const trace *t) {
    return t->times_s.items[t->times_s.count - 1];
}

/* Infinite if the person cannot be the trace's. Left and right may have been swapped. */
static double separation_px(const recording *r, const trace *t, const person *p, double time_s) {
    const keypoint *last = detection_at(r, t, t->times_s.count - 1);
    double total = 0, count = 0;
    for (size_t k = 0; k < r->skeleton->count; k++) {
        const keypoint now = p->keypoints[k], other = last[r->skeleton->opposite[k]];
        if (now.confidence == 0 || last[k].confidence == 0)
            continue;
        const double same = keypoint_distance(now, last[k]),
                     swapped = other.confidence > 0 ? keypoint_distance(now, other) : same;
        total += same < swapped ? same : swapped;
        count++;
    }
    const double limit_px = t->size_px * (max_jump + max_speed_per_s * (time_s - last_seen_s(t)));
    return total < count * limit_px ? total / count : INFINITY;
}

/* With no room left, the least prominent one that is out of sight goes on as someone else. */
static trace *unused_trace(recording *r) {
    if (r->trace_count < MAX_TRACES)
        return &r->traces[r->trace_count++];
    trace *least = NULL;
    for (trace *t = r->traces; t < r->traces + MAX_TRACES; t++)
        if (last_seen_s(t) < r->last_s && (!least || t->prominence < least->prominence))
            least = t;
    return least;
}

static bool extend(const reach_context *context, const recording *r, trace *t, double time_s,
                   const person *p) {
    const double size_px = reach_keypoints_size(p->keypoints, r->skeleton->count);
    for (size_t k = 0; k < r->skeleton->count; k++) {
        if (!LIST_PUSH(context, t->keypoints, p->keypoints[k]))
            return false;
        t->prominence += p->keypoints[k].confidence * size_px;
    }
    t->size_px += (size_px - t->size_px) / (double)(t->times_s.count + 1);
    return LIST_PUSH(context, t->swapped, false) && LIST_PUSH(context, t->times_s, time_s);
}

static size_t keep_confident(const person *people, size_t count, size_t keypoint_count,
                             person *kept) {
    size_t kept_count = 0;
    for (size_t i = 0; i < count; i++) {
        bool any = false;
        for (size_t k = 0; k < keypoint_count; k++) {
            const keypoint point = people[i].keypoints[k];
            const bool found = point.confidence >= min_confidence && isfinite(point.x + point.y);
            kept[kept_count].keypoints[k] = found ? point : (keypoint){0};
            any |= found;
        }
        kept_count += any;
    }
    return kept_count;
}

/* The nearest pairs first, so that a bystander keeps to a trace of their own. */
reach_status reach_recording_add(const reach_context *context, recording *r, double time_s,
                                 const person *people, size_t count, reach_error *error) {
    person kept[MAX_PEOPLE];
    count = keep_confident(people, count, r->skeleton->count, kept);
    const size_t known = r->trace_count;
    double apart_px[MAX_PEOPLE][MAX_TRACES];
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < known; j++)
            apart_px[i][j] = separation_px(r, &r->traces[j], &kept[i], time_s);
    for (uint32_t left = (1U << count) - 1; left;) {
        size_t who = (size_t)__builtin_ctz(left);
        trace *t = NULL;
        double least_px = INFINITY;
        for (size_t i = 0; i < count; i++)
            for (size_t j = 0; left >> i & 1 && j < known; j++)
                if (apart_px[i][j] < least_px && last_seen_s(&r->traces[j]) < time_s) {
                    least_px = apart_px[i][j];
                    who = i;
                    t = &r->traces[j];
                }
        t = t ? t : unused_trace(r);
        if (t && !extend(context, r, t, time_s, &kept[who]))
            return OUT_OF_MEMORY(error);
        left &= ~(1U << who);
    }
    r->first_s = r->frame_count++ ? r->first_s : time_s;
    r->last_s = time_s;
    return REACH_OK;
}

static int by_prominence(const void *left, const void *right) {
    const trace *a = left, *b = right;
    return (a->prominence < b->prominence) - (a->prominence > b->prominence);
}

void reach_recording_finish(recording *r) {
    qsort(r->traces, r->trace_count, sizeof *r->traces, by_prominence);
}

void reach_recording_free(const reach_context *context, recording *r) {
    for (size_t i = 0; i < r->trace_count; i++) {
        reach_free(context, r->traces[i].times_s.items);
        reach_free(context, r->traces[i].keypoints.items);
        reach_free(context, r->traces[i].swapped.items);
    }
    memset(r, 0, sizeof *r);
}

bool reach_trace_find(const recording *r, const trace *t, double time_s, trace_position *found) {
    const double *times_s = t->times_s.items;
    size_t before = 0;
    for (size_t left = t->times_s.count; left > 1; left -= left / 2)
        before += times_s[before + left / 2] <= time_s ? left / 2 : 0;
    const size_t after = min_size(before + 1, t->times_s.count - 1),
                 nearest = times_s[after] - time_s < time_s - times_s[before] ? after : before;
    const double step_s = times_s[after] - times_s[before],
                 miss = fabs(times_s[nearest] - time_s) / r->interval_s;
    if (miss > 0.01 && times_s[before] < time_s && time_s < times_s[after] &&
        step_s < 1.6 * r->interval_s) {
        *found = (trace_position){
            .before = before, .after = after, .part = (time_s - times_s[before]) / step_s};
        return true;
    }
    *found = (trace_position){.before = nearest, .after = nearest};
    return miss < 0.501;
}

bool reach_trace_sample(const recording *r, const trace *t, double time_s, person *found) {
    trace_position at;
    if (!reach_trace_find(r, t, time_s, &at))
        return false;
    const keypoint *before = detection_at(r, t, at.before), *after = detection_at(r, t, at.after);
    const float part = (float)at.part;
    for (size_t k = 0; k < r->skeleton->count; k++) {
        const keypoint a = before[k], b = after[k];
        found->keypoints[k] = part < 0.5F ? a : b;
        if (a.confidence > 0 && b.confidence > 0)
            found->keypoints[k] =
                (keypoint){.x = a.x + part * (b.x - a.x),
                           .y = a.y + part * (b.y - a.y),
                           .confidence = a.confidence + part * (b.confidence - a.confidence)};
    }
    return true;
}
