/* Which camera made each recording, and which person in each is the same one. A beam search takes
 * the views in turn, and judges a choice by its rays at a few moments. */
#include <string.h>

#include "base/watch.h"
#include "tracking/rig.h"

enum { BEAM = 64, RIVALS = 8, PEOPLE_FOR_ORDER = 3 };

/* A misfit is a mean distance from the epipolar line, in tolerances. No keypoint adds more than the
 * first, and differences below the second mean nothing. */
static const double max_misfit = 3, min_misfit = 0.02;
/* What it costs to take the least prominent person, and the factor for a mirror image of one. */
static const double bystander_cost = 1, mirror_factor = 2.5;
/* The ratios of two misfits at which one explanation is the better, and is so beyond doubt. */
static const double better = 0.7, far_better = 0.45;

/* One view's person, as one camera would have seen them. */
typedef struct candidate {
    size_t camera, person;
    reach_point origin, *directions; /* [moment][keypoint] */
    double tolerance, cost;          /* in radians; for being a bystander */
} candidate;

typedef struct hypothesis {
    const candidate *of[REACH_MAX_CAMERAS]; /* for each view; NULL for one that sees nobody */
    double cost;
    uint32_t cameras; /* a mask of those that are taken */
    bool mirrored;
} hypothesis;

typedef struct search {
    const rig *rig;
    double times_s[MOMENTS];
    LIST(void *) candidates; /* all that were made, to be freed */
    bool out_of_memory;
    hypothesis beams[2][BEAM];
} search;

/* `scale` takes the recording's pixels to the calibration's. NULL if memory runs out. */
static const candidate *make_candidate(search *s, size_t view, size_t camera, size_t who,
                                       double scale) {
    const rig *r = s->rig;
    const recording *made = &r->views[view].recording;
    const trace *t = &made->traces[who];
    const size_t count = r->skeleton->count;
    candidate *c = reach_allocate(r->context, 1, sizeof *c + MOMENTS * count * sizeof(reach_point));
    if (!c || !LIST_PUSH(r->context, s->candidates, c)) {
        reach_free(r->context, c);
        s->out_of_memory = true;
        return NULL;
    }
    const reach_camera lens = reach_rig_lens(r, made, camera);
    *c = (candidate){.camera = camera,
                     .person = who,
                     .origin = reach_camera_position(&lens),
                     .directions = (reach_point *)(c + 1),
                     .tolerance = scale * reach_rig_tolerance_px(r, &lens, t) / lens.focal.x,
                     .cost = bystander_cost * (1 - t->prominence / (made->traces->prominence + 1))};
    for (size_t i = 0; i < MOMENTS; i++) {
        person seen;
        const bool found =
            reach_trace_sample(made, t, s->times_s[i] - start_of(r, &r->views[view]), &seen);
        for (size_t k = 0; k < count; k++)
            c->directions[i * count + k] =
                found && seen.keypoints[k].confidence > 0
                    ? reach_camera_direction(&lens, (reach_pixel){scale * seen.keypoints[k].x,
                                                                  scale * seen.keypoints[k].y})
                    : UNSEEN;
    }
    return c;
}

/* Left and right may be swapped at any moment. NaN if the two show nothing in common. */
static double pair_misfit(const skeleton *body, const candidate *a, const candidate *b) {
    const reach_point baseline = unit(minus(b->origin, a->origin));
    const double tolerance = (a->tolerance + b->tolerance) / 2;
    double total = 0, moments = 0;
    for (size_t i = 0; i < MOMENTS; i++) {
        const reach_point *u = a->directions + i * body->count,
                          *v = b->directions + i * body->count;
        double sums[2] = {0}, counts[2] = {0};
        for (size_t k = 0; k < body->count; k++)
            for (size_t swap = 0; swap < 2 && is_seen(u[k]); swap++) {
                const reach_point other = v[swap ? body->opposite[k] : k];
                if (!is_seen(other))
                    continue;
                const double miss = epipolar_miss(baseline, u[k], other) / tolerance;
                sums[swap] += miss < max_misfit ? miss : max_misfit;
                counts[swap]++;
            }
        const double same = sums[0] / counts[0],
                     swapped = 2 * counts[1] > counts[0] ? sums[1] / counts[1] : NAN;
        if (!isnan(fmin(same, swapped))) {
            total += fmin(same, swapped);
            moments++;
        }
    }
    return total / moments;
}

/* The mean over the pairs that have a view in the mask. NaN if there are none. */
static double misfit(const rig *r, const hypothesis *h, uint32_t views) {
    double total = 0, count = 0;
    for (size_t j = 1; j < r->count; j++)
        for (size_t i = j - min_size(j, NEIGHBOURS); i < j; i++) {
            if (!h->of[i] || !h->of[j] || !((views >> i | views >> j) & 1))
                continue;
            const double pair = pair_misfit(r->skeleton, h->of[i], h->of[j]);
            total += isnan(pair) ? 0 : pair;
            count += !isnan(pair);
        }
    return min_misfit + total / count;
}

/* Puts a hypothesis among others that are in the order of their costs. Returns their new number. */
static size_t insert(hypothesis *sorted, size_t count, size_t room, const hypothesis *h) {
    size_t place = count;
    while (place && sorted[place - 1].cost > h->cost)
        place--;
    if (place == room)
        return count;
    count = min_size(count + 1, room);
    memmove(sorted + place + 1, sorted + place, (count - 1 - place) * sizeof *sorted);
    sorted[place] = *h;
    return count;
}

/* Gives up once the cost passes `limit`. */
static hypothesis extended(const rig *r, hypothesis h, size_t view, const candidate *c,
                           double limit) {
    h.of[view] = c;
    h.cameras |= 1U << c->camera;
    for (size_t i = view, compared = 0; i-- && compared < NEIGHBOURS && h.cost < limit;)
        if (h.of[i]) {
            const double pair = pair_misfit(r->skeleton, h.of[i], c);
            h.cost += (isnan(pair) ? 1 : pair) + (h.of[i]->cost + c->cost) / 2;
            compared++;
        }
    return h;
}

/* With `any_order`, each view may have any camera. Returns the hypotheses, the best first. */
static const hypothesis *run_beam(search *s, bool any_order, size_t *count) {
    const rig *r = s->rig;
    const size_t width = any_order ? BEAM : BEAM / 4;
    hypothesis *beam = s->beams[0], *next = s->beams[1];
    beam[0] = (hypothesis){0};
    *count = 1;
    for (size_t view = 0; view < r->count; view++)
        if (!r->views[view].recording.trace_count) /* it keeps its camera */
            beam[0].cameras |= 1U << r->views[view].camera;
    for (size_t view = 0; view < r->count && !cancelled(r->context->watch); view++) {
        const size_t people = min_size(r->views[view].recording.trace_count,
                                       any_order ? PEOPLE_FOR_ORDER : MAX_PEOPLE);
        size_t kept = 0;
        for (size_t i = 0; i < people * r->calibration->count; i++) {
            const size_t camera = i % r->calibration->count, who = i / r->calibration->count;
            const candidate *c = any_order || camera == r->views[view].camera
                                     ? make_candidate(s, view, camera, who, 1)
                                     : NULL;
            for (const hypothesis *h = beam; c && h < beam + *count; h++)
                if (!(h->cameras >> camera & 1)) {
                    const hypothesis longer =
                        extended(r, *h, view, c, kept == width ? next[kept - 1].cost : INFINITY);
                    kept = insert(next, kept, width, &longer);
                }
        }
        if (kept) {
            hypothesis *spare = beam;
            beam = next;
            next = spare;
            *count = kept;
        }
    }
    return beam;
}

/* The views to which they give different cameras. */
static uint32_t differences(const rig *r, const hypothesis *a, const hypothesis *b) {
    uint32_t views = 0;
    for (size_t i = 0; i < r->count; i++)
        views |= (uint32_t)(a->of[i] && b->of[i] && a->of[i]->camera != b->of[i]->camera) << i;
    return views;
}

/* Cameras that stand alike fit almost as well in reverse order, but then give a mirror image. */
static hypothesis with_handedness(const rig *r, hypothesis h) {
    size_t cameras[REACH_MAX_CAMERAS], subjects[REACH_MAX_CAMERAS];
    for (size_t i = 0; i < r->count; i++) {
        cameras[i] = h.of[i] ? h.of[i]->camera : r->views[i].camera;
        subjects[i] = h.of[i] ? h.of[i]->person : 0;
    }
    const size_t left = reach_find_keypoint(r->skeleton, "LShoulder");
    h.mirrored = left < r->skeleton->count && reach_rig_handedness(r, cameras, subjects, left) < 0;
    h.cost = (h.cost + min_misfit) * (h.mirrored ? mirror_factor : 1);
    return h;
}

/* Below 1 if `a` is the better order. It is judged where they differ. */
static double misfit_ratio(const rig *r, const hypothesis *a, const hypothesis *b) {
    const uint32_t views = differences(r, a, b);
    return misfit(r, a, views) * (a->mirrored ? mirror_factor : 1) /
           (misfit(r, b, views) * (b->mirrored ? mirror_factor : 1));
}

/* Replaces `chosen`, the present order, by a better one. Returns the views that stay in doubt. */
static uint32_t choose_order(search *s, hypothesis *chosen) {
    const rig *r = s->rig;
    size_t count, order_count = 0;
    const hypothesis *beam = run_beam(s, true, &count);
    hypothesis orders[RIVALS];
    for (size_t i = 0; i < count && order_count < RIVALS && beam[i].cost < 10 * beam->cost + 1;
         i++) {
        size_t known = 0;
        while (known < order_count && differences(r, &orders[known], &beam[i]))
            known++;
        if (known == order_count) {
            const hypothesis order = with_handedness(r, beam[i]);
            order_count = insert(orders, order_count, RIVALS, &order);
        }
    }
    const hypothesis given = with_handedness(r, *chosen);
    if (!order_count || !(misfit(r, orders, UINT32_MAX) < 1))
        return 0;
    if (r->pairing != REACH_PAIRING_UNKNOWN &&
        !(misfit_ratio(r, orders, &given) <
          (r->pairing == REACH_PAIRING_KNOWN ? far_better : better)))
        return 0;
    *chosen = differences(r, orders, &given) ? orders[0] : given;
    return order_count > 1 && misfit_ratio(r, orders, orders + 1) > better
               ? differences(r, orders, orders + 1)
               : 0;
}

static bool is_sized(const rig *r) {
    return r->views->recording.width != 0;
}

/* Tries the usual ratios of picture sizes, on each view and on all. To be believed, one must also
 * fit better than `rival`. */
static reach_status check_scale(search *s, const hypothesis *h, const hypothesis *rival,
                                reach_error *error) {
    static const double scales[] = {1 / 3., 1 / 2., 2 / 3., 3 / 4., 5 / 6., 6 / 5.,
                                    4 / 3., 3 / 2., 2,      9 / 4., 3};
    const rig *r = s->rig;
    double own[REACH_MAX_CAMERAS + 1], least = misfit(r, rival, UINT32_MAX), found_scale = 0;
    size_t found = 0;
    for (size_t i = 0; i <= r->count; i++)
        own[i] = misfit(r, h, i < r->count ? 1U << i : UINT32_MAX);
    for (const double *scale = scales; scale < scales + COUNT_OF(scales); scale++) {
        hypothesis all = *h;
        for (size_t i = 0; i < r->count; i++)
            all.of[i] =
                h->of[i] ? make_candidate(s, i, h->of[i]->camera, h->of[i]->person, *scale) : NULL;
        for (size_t i = 0; i <= r->count; i++) { /* the last stands for all */
            hypothesis scaled = i < r->count ? *h : all;
            if (i < r->count)
                scaled.of[i] = all.of[i];
            const double fit = misfit(r, &scaled, i < r->count ? 1U << i : UINT32_MAX);
            if (fit < 1 && fit < far_better * own[i] && misfit(r, &scaled, UINT32_MAX) < least) {
                least = misfit(r, &scaled, UINT32_MAX);
                found = i;
                found_scale = *scale;
            }
        }
    }
    if (found_scale == 0)
        return REACH_OK;
    const size_t view = found % r->count;
    const reach_camera *lens =
        &r->calibration->cameras[h->of[view] ? h->of[view]->camera : r->views[view].camera];
    reach_error more = {"; or else that camera has moved"}; /* a turn can look like a scale */
    if (found == r->count)
        reach_error_set(&more, ", and the other cameras' keypoints likewise");
    else if (r->count == 2)
        reach_error_set(&more, "; or else its camera or that of %s has moved",
                        r->views[!view].recording.name);
    return FAIL(error, REACH_ERROR_DATA,
                "the calibration does not fit the video's size: %s is calibrated at %zux%zu, but "
                "%s fits %.0fx%.0f%s",
                lens->name, lens->width, lens->height, r->views[view].recording.name,
                (double)lens->width / found_scale, (double)lens->height / found_scale,
                more.message);
}

/* Two views fit some pair of a calibration's cameras by chance, whatever is wrong with them. So
 * neither is given a spare camera against its name. */
static reach_status check_spares(const rig *r, const hypothesis *given, const hypothesis *chosen,
                                 reach_error *error) {
    if (r->count > 2 || r->pairing != REACH_PAIRING_KNOWN)
        return REACH_OK;
    for (size_t i = 0; i < r->count; i++)
        if (chosen->of[i] && !(given->cameras >> chosen->of[i]->camera & 1))
            return FAIL(
                error, REACH_ERROR_DATA,
                "%s (%s) and %s (%s) do not agree: the likely cause is a picture of another "
                "size, a camera that has moved since it was calibrated, or an input that is "
                "named after the wrong camera, since %s fits %s better",
                camera_name(r, r->views), r->views[0].recording.name, camera_name(r, r->views + 1),
                r->views[1].recording.name, r->views[i].recording.name,
                r->calibration->cameras[chosen->of[i]->camera].name);
    return REACH_OK;
}

static reach_status pair(search *s, rig *r, bool *changed, reach_error *error) {
    size_t count;
    const hypothesis given = *run_beam(s, false, &count);
    hypothesis chosen = given;
    /* The search grows with the square of the cameras, and many of them do not fit by chance. */
    bool settled = r->count > NEIGHBOURS + 1;
    for (size_t i = 0; settled && i < r->count; i++)
        settled = !(misfit(r, &given, 1U << i) > 0.5);
    const uint32_t doubtful = settled ? 0 : choose_order(s, &chosen);
    const reach_status spares = check_spares(r, &given, &chosen, error);
    if (spares != REACH_OK)
        chosen = given;
    const uint32_t moved = differences(r, &chosen, &given);
    for (size_t i = 0; i < r->count; i++) {
        rig_view *v = &r->views[i];
        v->subject = chosen.of[i] ? chosen.of[i]->person : 0;
        v->camera = chosen.of[i] ? chosen.of[i]->camera : v->camera;
    }
    *changed |= moved != 0;
    /* A wrong size can make a wrong order fit best, so it is tried on both. */
    if (!is_sized(r))
        TRY(check_scale(s, &given, &chosen, error));
    if (!is_sized(r) && moved)
        TRY(check_scale(s, &chosen, &chosen, error));
    TRY(spares);
    if (doubtful) {
        const rig_view *v = &r->views[__builtin_ctz(doubtful)];
        return FAIL(error, REACH_ERROR_DATA,
                    "the order of the cameras cannot be told: %s fits %s, but another camera as "
                    "well; name each input after its camera",
                    v->recording.name, camera_name(r, v));
    }
    return REACH_OK;
}

reach_status reach_pair_views(rig *r, bool *changed, reach_error *error) {
    search *s = reach_allocate_zeroed(r->context, 1, sizeof *s);
    if (!s)
        return OUT_OF_MEMORY(error);
    s->rig = r;
    reach_rig_moments(r, s->times_s);
    reach_status status = pair(s, r, changed, error);
    if (s->out_of_memory)
        status = OUT_OF_MEMORY(error);
    for (size_t i = 0; i < s->candidates.count; i++)
        reach_free(r->context, s->candidates.items[i]);
    reach_free(r->context, (void *)s->candidates.items);
    reach_free(r->context, s);
    TRY(reach_watch_status(r->context, error));
    return status;
}
