#include "tracking/keypoints/people.h"

enum { NOBODY = 0xff, MIN_KEYPOINTS = 3 };

static const double least_confidence = 0.3;
/* How far a keypoint may be off, as a part of the picture's diagonal: 26 pixels at 1080p. */
static const double tolerance = 0.012;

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
    reach_pixel low = NO_PIXEL, high = NO_PIXEL;
    sighting s = {0};
    for (size_t k = 0; k < keypoint_count; k++) {
        const reach_pixel at = p->keypoints[k];
        if (p->confidence[k] < least_confidence)
            continue;
        s.rays[k] =
            reach_camera_ray(camera, at, p->confidence[k] * p->confidence[k], tolerance * diagonal);
        low = (reach_pixel){fmin(low.x, at.x), fmin(low.y, at.y)};
        high = (reach_pixel){fmax(high.x, at.x), fmax(high.y, at.y)};
    }
    s.size = fmin(fmax(pixel_norm(pixel_minus(high, low)) / diagonal, 0), 1);
    return s;
}

/* Zero unless a good part of the keypoints that both have agree. */
static double agreement(const scene *s, const sighting *seen, const reach_point *keypoints) {
    double total = 0;
    size_t shared = 0, agreeing = 0;
    for (size_t k = 0; k < s->keypoint_count; k++) {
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

static size_t list_matches(const scene *s, match matches[MAX_MATCHES]) {
    size_t count = 0;
    for (size_t a = 0; a < s->view_count * MAX_PEOPLE; a++) {
        const size_t view = a / MAX_PEOPLE, who = a % MAX_PEOPLE;
        for (size_t other = 0; other < view && who < s->views[view].count; other++)
            for (size_t i = 0; i < s->views[other].count; i++) {
                size_t known = 0, weakest = 0;
                for (; known < count &&
                       (matches[known].people[view] != who || matches[known].people[other] != i);
                     known++)
                    weakest = matches[known].support < matches[weakest].support ? known : weakest;
                if (known < count)
                    continue;
                const match m = grow(s, &s->views[view].people[who], &s->views[other].people[i]);
                if (count < MAX_MATCHES && m.support > 0)
                    matches[count++] = m;
                else if (count == MAX_MATCHES && m.support > matches[weakest].support)
                    matches[weakest] = m;
            }
    }
    return count;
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
    const scene s = {views, view_count, keypoint_count};
    match matches[MAX_MATCHES];
    const size_t count = list_matches(&s, matches);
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
