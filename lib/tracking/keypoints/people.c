#include "tracking/keypoints/people.h"

enum { NOBODY = 0xff, MIN_KEYPOINTS = 3, MIN_CERTAIN_VIEWS = 5 };

typedef struct match {
    uint8_t people[REACH_MAX_CAMERAS]; /* in each view */
    double support;
} match;

typedef struct scene {
    const camera_sightings *views;
    size_t view_count, keypoint_count;
} scene;

sighting reach_sighting_of(const reach_camera *camera, const person *p, size_t keypoint_count) {
    const double diagonal = hypot((double)camera->width, (double)camera->height);
    sighting s = {.size = fmin(reach_keypoints_size(p->keypoints, keypoint_count) / diagonal, 1)};
    double off_centre = 0, found = 0;
    for (size_t k = 0; k < keypoint_count; k++) {
        const keypoint at = p->keypoints[k];
        if (at.confidence > 0)
            off_centre +=
                (pixel_norm(pixel_minus(pixel_of(at), camera->centre)) - off_centre) / ++found;
        s.rays[k] = reach_camera_ray(camera, pixel_of(at), (double)at.confidence * at.confidence,
                                     keypoint_tolerance_px(camera));
    }
    s.size *= fmax(1 - off_centre / diagonal, 0.5); /* cameras are aimed at their subject */
    return s;
}

/* Zero unless a good part of the keypoints that both have agree. */
static double agreement(const scene *s, const sighting *seen, const reach_point *keypoints) {
    double total = 0;
    size_t shared = 0, agreeing = 0;
    for (size_t k = 0; k < s->keypoint_count && 2 * (shared - agreeing) <= s->keypoint_count; k++) {
        const ray *r = &seen->rays[k];
        const double part = reach_ray_agreement(r, keypoints[k], ROUGH);
        shared += r->weight > 0 && is_seen(keypoints[k]);
        agreeing += part > 0;
        total += r->weight * part;
    }
    return agreeing >= MIN_KEYPOINTS && 2 * agreeing >= shared ? total : 0;
}

/* Takes two sightings for one person, and finds that person in every view. */
static match grow(const scene *s, const sighting *a, const sighting *b) {
    reach_point keypoints[MAX_KEYPOINTS];
    for (size_t k = 0; k < s->keypoint_count; k++)
        keypoints[k] = reach_intersect((ray[]){a->rays[k], b->rays[k]}, 3);
    match m = {0};
    if (agreement(s, a, keypoints) == 0 || agreement(s, b, keypoints) == 0)
        return m;
    for (size_t view = 0; view < s->view_count; view++) {
        double most = 0;
        m.people[view] = NOBODY;
        for (size_t i = 0; i < s->views[view].count; i++) {
            const double support = agreement(s, &s->views[view].people[i], keypoints);
            m.people[view] = (uint8_t)(support > most ? i : m.people[view]);
            most = fmax(most, support);
        }
        m.support += most;
    }
    return m;
}

typedef struct match_list {
    match items[MAX_MATCHES];
    size_t count;
    /* For each view, a mask of the people whom so many views agree on that they need no other try.
     */
    uint32_t certain[REACH_MAX_CAMERAS];
} match_list;

static void try_pair(const scene *s, size_t view, size_t who, size_t other, size_t whom,
                     match_list *list) {
    if ((list->certain[view] >> who | list->certain[other] >> whom) & 1)
        return;
    match *weakest = list->items;
    for (match *m = list->items; m < list->items + list->count; m++) {
        if (m->people[view] == who && m->people[other] == whom)
            return;
        weakest = m->support < weakest->support ? m : weakest;
    }
    const match m = grow(s, &s->views[view].people[who], &s->views[other].people[whom]);
    if (m.support <= (list->count < MAX_MATCHES ? 0 : weakest->support))
        return;
    *(list->count < MAX_MATCHES ? &list->items[list->count++] : weakest) = m;
    size_t found = 0;
    for (size_t i = 0; i < s->view_count; i++)
        found += m.people[i] != NOBODY;
    for (size_t i = 0;
         found >= max_size(MIN_CERTAIN_VIEWS, s->view_count * 3 / 4) && i < s->view_count; i++)
        list->certain[i] |= m.people[i] == NOBODY ? 0 : 1U << m.people[i];
}

static void list_matches(const scene *s, match_list *list) {
    size_t seeing[REACH_MAX_CAMERAS], count = 0;
    for (size_t view = 0; view < s->view_count; view++)
        if (s->views[view].count)
            seeing[count++] = view;
    for (size_t j = 1; j < count; j++)
        for (size_t who = 0; who < s->views[seeing[j]].count; who++)
            for (size_t i = 0; i < j; i++)
                for (size_t whom = 0; is_seed_pair(i, j, count) && whom < s->views[seeing[i]].count;
                     whom++)
                    try_pair(s, seeing[j], who, seeing[i], whom, list);
}

static body body_of(const scene *s, const match *m) {
    body b = {0};
    for (size_t k = 0; k < s->keypoint_count; k++) {
        ray rays[REACH_MAX_CAMERAS];
        for (size_t view = 0; view < s->view_count; view++)
            rays[view] = m->people[view] == NOBODY ? (ray){0}
                                                   : s->views[view].people[m->people[view]].rays[k];
        uint32_t used;
        b.keypoints[k] = reach_intersect_robustly(rays, s->view_count, &used);
        for (size_t view = 0; view < s->view_count && is_seen(b.keypoints[k]); view++)
            if (used >> view & 1) {
                b.views |= 1U << view;
                b.prominence += rays[view].weight * s->views[view].people[m->people[view]].size;
            }
    }
    return b;
}

size_t reach_match_people(const camera_sightings *views, size_t view_count, size_t keypoint_count,
                          body bodies[MAX_BODIES]) {
    const scene s = {.views = views, .view_count = view_count, .keypoint_count = keypoint_count};
    match_list list = {.count = 0};
    list_matches(&s, &list);
    match *matches = list.items;
    const size_t count = list.count;
    size_t found = 0;
    while (count && found < MAX_BODIES) {
        match best = matches[0];
        for (size_t i = 1; i < count; i++)
            best = matches[i].support > best.support ? matches[i] : best;
        if (best.support == 0)
            break;
        bodies[found] = body_of(&s, &best);
        found += bodies[found].views != 0;
        /* A sighting is of one person. */
        for (match *m = matches; m < matches + count; m++) {
            size_t before = 0, after = 0;
            for (size_t view = 0; view < view_count; view++) {
                before += m->people[view] != NOBODY;
                m->people[view] = m->people[view] == best.people[view] ? NOBODY : m->people[view];
                after += m->people[view] != NOBODY;
            }
            m->support = after < 2 ? 0 : m->support * (double)after / (double)before;
        }
    }
    return found;
}
