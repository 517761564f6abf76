/* Repairs an estimator's swaps of left and right. Each detection is either swapped or not, and
 * Viterbi's algorithm finds the cheapest sequence. Costs are in parts of the person's size. */
#include "tracking/keypoints/keypoints.h"

/* For each change, and for each second that is swapped: on the whole, the estimator is right. */
static const double change_cost = 0.01, swapped_cost_per_s = 0.02;
/* For each second in which the other views clearly disagree, by one tolerance. */
static const double disagreement_cost_per_s = 2;
/* In tolerances. The eyes are so close that a fault of the calibration could pass for a swap. */
static const double max_miss = 3, min_miss[REGIONS] = {0.8, 0.15, 0.15};

typedef struct step {
    float evidence;  /* what the other views add to the cost of being swapped */
    bool changed[2]; /* whether the cheapest way to each state came from the other one */
    bool swapped;
} step;

static bool is_paired(const skeleton *s, size_t k, body_region region) {
    return s->regions[k] == region && s->opposite[k] != k;
}

/* Below 0 if the keypoints are much nearer to where the other side's were. A gap weakens it. */
static double cost_of_change(const recording *made, const trace *t, size_t i, body_region region) {
    const skeleton *s = made->skeleton;
    const keypoint *before = detection_at(made, t, i - 1), *now = detection_at(made, t, i);
    double total = 0, count = 0;
    for (size_t k = 0; k < s->count; k++) {
        const keypoint same = before[k], other = before[s->opposite[k]];
        if (is_paired(s, k, region) && now[k].confidence * same.confidence * other.confidence > 0) {
            total += keypoint_distance(now[k], other) - keypoint_distance(now[k], same) / 2;
            count++;
        }
    }
    const double gap_s = t->times_s.items[i] - t->times_s.items[i - 1] - made->interval_s;
    return change_cost + (count > 0 ? total / count / (t->size_px + 1) / (1 + 5 * gap_s) : 0);
}

/* Sets each step's `swapped`. Returns how much cheaper that is than no swap. */
static double find_swaps(const recording *made, const trace *t, body_region region, step *steps) {
    double costs[2] = {0, 0};
    for (size_t i = 0; i < t->times_s.count; i++) {
        const double change = i ? cost_of_change(made, t, i, region) : INFINITY,
                     from[2] = {costs[0], costs[1]};
        for (size_t state = 0; state < 2; state++) {
            steps[i].changed[state] = from[!state] + change < from[state];
            costs[state] = fmin(from[state], from[!state] + change);
        }
        costs[1] += steps[i].evidence + swapped_cost_per_s * made->interval_s;
    }
    bool swapped = costs[1] < costs[0];
    for (size_t i = t->times_s.count; i--;) {
        steps[i].swapped = swapped;
        swapped ^= steps[i].changed[swapped];
    }
    return -fmin(costs[0], costs[1]);
}

/* Returns the number of detections that it swapped. `directions` may be NULL. */
static size_t apply_swaps(const recording *made, const trace *t, body_region region,
                          const step *steps, reach_point *directions) {
    const skeleton *s = made->skeleton;
    size_t count = 0;
    for (size_t i = 0; i < t->times_s.count; i++) {
        count += steps[i].swapped;
        t->swapped.items[i] ^= steps[i].swapped && region == REGION_ARMS;
        for (size_t k = 0; steps[i].swapped && k < s->count; k++) {
            if (!is_paired(s, k, region) || s->opposite[k] < k)
                continue;
            const size_t a = i * s->count + k, b = i * s->count + s->opposite[k];
            const keypoint point = t->keypoints.items[a];
            t->keypoints.items[a] = t->keypoints.items[b];
            t->keypoints.items[b] = point;
            if (directions) {
                const reach_point direction = directions[a];
                directions[a] = directions[b];
                directions[b] = direction;
            }
        }
    }
    return count;
}

static step *allocate_steps(const rig *r) {
    size_t most = 1;
    for (size_t i = 0; i < r->count; i++)
        most = max_size(most, r->views[i].recording.frame_count);
    return reach_allocate_zeroed(r->context, most, sizeof(step));
}

reach_status reach_follow_sides(rig *r, reach_error *error) {
    step *steps = allocate_steps(r);
    if (!steps)
        return OUT_OF_MEMORY(error);
    for (rig_view *v = r->views; v < r->views + r->count; v++)
        for (trace *t = v->recording.traces; t < v->recording.traces + v->recording.trace_count;
             t++)
            for (body_region region = 0; region < REGIONS; region++) {
                find_swaps(&v->recording, t, region, steps);
                apply_swaps(&v->recording, t, region, steps, NULL);
            }
    reach_free(r->context, steps);
    return REACH_OK;
}

/* The other views' rays to their subjects at one moment. */
typedef struct partners {
    size_t count;
    reach_point origins[2 * NEIGHBOURS];
    const reach_point *directions[2 * NEIGHBOURS]; /* for each keypoint */
} partners;

static partners find_partners(const rig *r, size_t view, double time_s) {
    partners p = {.count = 0};
    const size_t end = min_size(view + NEIGHBOURS + 1, r->count);
    for (size_t i = view - min_size(view, NEIGHBOURS); i < end; i++) {
        const rig_view *v = &r->views[i];
        trace_position at;
        if (i == view || !v->recording.trace_count ||
            !reach_trace_find(&v->recording, subject_of(v), time_s - start_of(r, v), &at))
            continue;
        p.origins[p.count] = reach_camera_position(&r->calibration->cameras[v->camera]);
        p.directions[p.count++] =
            v->directions + (at.part < 0.5 ? at.before : at.after) * r->skeleton->count;
    }
    return p;
}

/* The mean angles by which a detection's rays miss, as it is and swapped: the point that its
 * partners give, or the epipolar line of a single one. NaN if there is nothing to compare. */
static void find_misses(const skeleton *s, body_region region, reach_point origin,
                        const reach_point *own, const partners *p, double limit, double misses[2]) {
    double count = 0;
    misses[0] = misses[1] = 0;
    for (size_t k = 0; k < s->count; k++) {
        const reach_point sides[2] = {own[k], own[s->opposite[k]]};
        if (!is_paired(s, k, region) || !is_seen(plus(sides[0], sides[1])))
            continue;
        ray rays[2 * NEIGHBOURS];
        size_t seen = 0;
        for (size_t i = 0; i < p->count; i++)
            if (is_seen(p->directions[i][k]))
                rays[seen++] =
                    (ray){.origin = p->origins[i], .direction = p->directions[i][k], .weight = 1};
        if (!seen)
            continue;
        const reach_point aim =
            unit(minus(seen > 1 ? reach_intersect(rays, (1U << seen) - 1) : rays->origin, origin));
        for (size_t swap = 0; swap < 2; swap++) {
            const double miss = seen > 1 ? distance(aim, sides[swap])
                                         : epipolar_miss(aim, sides[swap], rays->direction);
            misses[swap] += miss < limit ? miss : limit;
        }
        count++;
    }
    misses[0] /= count;
    misses[1] /= count;
}

/* `find_swaps` for a view's subject, with what the other views say. Between cameras at one height
 * the two sides often share their epipolar lines, so only a clear difference counts. */
static double weigh_swaps(const rig *r, size_t view, body_region region, step *steps) {
    const rig_view *v = &r->views[view];
    const trace *t = subject_of(v);
    const reach_camera lens = reach_rig_lens(r, &v->recording, v->camera);
    const double tolerance = reach_rig_tolerance_px(r, &lens, t) / lens.focal.x;
    const reach_point origin = reach_camera_position(&lens);
    for (size_t i = 0; i < t->times_s.count; i++) {
        double misses[2];
        const partners others = find_partners(r, view, t->times_s.items[i] + start_of(r, v));
        find_misses(r->skeleton, region, origin, v->directions + i * r->skeleton->count, &others,
                    max_miss * tolerance, misses);
        const double worse = (misses[1] - misses[0]) / tolerance;
        const bool clear =
            fabs(worse) > fmax(fmin(misses[0], misses[1]) / tolerance, min_miss[region]);
        steps[i].evidence =
            clear ? (float)(worse * disagreement_cost_per_s * v->recording.interval_s) : 0;
    }
    return find_swaps(&v->recording, t, region, steps);
}

/* When half the views have the sides one way and half the other, only the body tells who is right.
 */
static reach_status break_tie(rig *r, body_region region, const rig_view *example, step *steps,
                              reach_error *error) {
    static const char *const lefts[REGIONS] = {"LEar", "LShoulder", "LHip"};
    size_t cameras[REACH_MAX_CAMERAS], subjects[REACH_MAX_CAMERAS];
    for (size_t i = 0; i < r->count; i++) {
        cameras[i] = r->views[i].camera;
        subjects[i] = r->views[i].subject;
    }
    const int handedness =
        reach_rig_handedness(r, cameras, subjects, reach_find_keypoint(r->skeleton, lefts[region]));
    if (!handedness && region == REGION_ARMS)
        return FAIL(error, REACH_ERROR_DATA,
                    "%s (%s) has the skeleton's left and right the other way round from half the "
                    "cameras, and no face shows which is right",
                    camera_name(r, example), example->recording.name);
    for (rig_view *v = r->views; handedness < 0 && v < r->views + r->count; v++) {
        const trace *t = subject_of(v);
        for (size_t i = 0; i < t->times_s.count; i++)
            steps[i].swapped = true;
        apply_swaps(&v->recording, t, region, steps, v->directions);
    }
    return REACH_OK;
}

/* The view that gains the most goes first: mending it also mends its partners' disagreement. */
static reach_status match_region(rig *r, body_region region, step *steps, bool *changed,
                                 reach_error *error) {
    double gains[REACH_MAX_CAMERAS] = {0};
    size_t seeing = 0, reversed = 0;
    const rig_view *example = NULL;
    for (size_t i = 0; i < r->count && !cancelled(r->context->watch); i++) {
        gains[i] = weigh_swaps(r, i, region, steps);
        seeing += r->views[i].recording.trace_count > 0;
    }
    for (;;) {
        size_t view = 0;
        for (size_t i = 1; i < r->count; i++)
            view = gains[i] > gains[view] ? i : view;
        if (!(gains[view] > 0))
            break;
        const rig_view *v = &r->views[view];
        gains[view] = 0;
        weigh_swaps(r, view, region, steps);
        const size_t count =
            apply_swaps(&v->recording, subject_of(v), region, steps, v->directions);
        *changed |= count > 0;
        if (2 * count > subject_of(v)->times_s.count) {
            example = v;
            reversed++;
        }
    }
    return example && 2 * reversed >= seeing ? break_tie(r, region, example, steps, error)
                                             : REACH_OK;
}

reach_status reach_match_sides(rig *r, bool *changed, reach_error *error) {
    step *steps = allocate_steps(r);
    reach_status status = steps ? REACH_OK : OUT_OF_MEMORY(error);
    for (body_region region = 0; status == REACH_OK && region < REGIONS; region++)
        status = match_region(r, region, steps, changed, error);
    reach_free(r->context, steps);
    return status;
}
