/* The most likely upper arm, forearm and hand in one picture, by dynamic programming: section II-D
 * of Allin et al. (2010). The paper compares the centres of neighbouring parts with those that were
 * labelled. Here their ends must meet, which holds in every pose. Costs are negative log
 * likelihoods. */
#include "tracking/sleeves/arm.h"

/* Each region can be a part either way round, and the last state is that the part is hidden. */
enum { MAX_REGIONS = 8, HIDDEN = 2 * MAX_REGIONS, STATES };

static const double hidden_cost = 5;
static const double least_area = 0.2; /* of the forearm's section: the paper's 15 pixels */

typedef struct candidates {
    const arm_shape *shape;
    double scale; /* pixels a metre */
    size_t count[REACH_PARTS];
    region regions[REACH_PARTS][MAX_REGIONS];
    double costs[REACH_PARTS][MAX_REGIONS];
} candidates;

static double square(double x) {
    return x * x;
}

/* A part can look shorter than it is, but no longer and hardly wider. */
static double shape_cost(const candidates *c, size_t part, const region *r) {
    const double radius = c->shape->radius_m[part] * c->scale,
                 length = part == REACH_PALM ? 0 : c->shape->length_m[part] * c->scale;
    const double whole = radius * (M_PI * radius + 2 * length);
    return square(log(r->radius / radius) / 0.5) +
           square(fmax(r->length - length, 0) / (0.3 * length + 1.5 * radius)) +
           fmax(1 - r->area / whole, 0) + 2 * (1 - solidity(r));
}

static void consider(void *user, size_t part, const region *r) {
    candidates *c = user;
    const double cost = shape_cost(c, part, r);
    size_t slot = c->count[part];
    if (slot < MAX_REGIONS) {
        c->count[part]++;
    } else {
        slot = 0;
        for (size_t i = 1; i < MAX_REGIONS; i++)
            slot = c->costs[part][i] > c->costs[part][slot] ? i : slot;
        if (c->costs[part][slot] <= cost)
            return;
    }
    c->regions[part][slot] = *r;
    c->costs[part][slot] = cost;
}

/* `end` is -1 towards the shoulder, and 1 away from it. */
static reach_pixel end_of(const candidates *c, size_t part, size_t state, int end) {
    if (state == HIDDEN)
        return NO_PIXEL;
    const region *r = &c->regions[part][state / 2];
    return pixel_along(r->centre, r->axis,
                       part == REACH_PALM ? 0 : (state % 2 ? end : -end) * r->length / 2);
}

static double joint_cost(const candidates *c, size_t part, size_t parent, size_t state) {
    if (state == HIDDEN)
        return 0;
    if (parent == HIDDEN) /* only its forearm tells a hand from a face */
        return part == REACH_PALM ? INFINITY : 0;
    const double gap_m =
        pixel_norm(pixel_minus(end_of(c, part - 1, parent, 1), end_of(c, part, state, -1))) /
        c->scale;
    const double slack_m = part == REACH_PALM ? c->shape->length_m[part] : 0;
    return square(fmax(gap_m - slack_m, 0) / (2 * c->shape->radius_m[part - 1]));
}

/* A seated person's shoulder stays near where it was labelled. That tells the arm from others of
 * its colours, and the cost is bounded so that the person may yet move. */
static double place_cost(const candidates *c, size_t state, reach_pixel shoulder) {
    const double away = pixel_norm(pixel_minus(end_of(c, REACH_UPPER_ARM, state, -1), shoulder));
    return state == HIDDEN ? 0 : fmin(square(away / c->scale / SHOULDER_TRAVEL_M), 2);
}

static arm_chain chain_of(const candidates *c, const size_t states[REACH_PARTS], double cost) {
    arm_chain chain = {0};
    for (size_t k = 0; k < REACH_PARTS; k++) {
        chain.parts[k] = states[k] == HIDDEN ? (reach_ellipse){NO_PIXEL, NO_PIXEL, NO_PIXEL}
                                             : reach_ellipse_of(&c->regions[k][states[k] / 2]);
        chain.joints[k + 1] = end_of(c, k, states[k], 1);
        if (states[k] != HIDDEN)
            chain.likelihood = exp(-cost / (2 * hidden_cost));
    }
    chain.joints[REACH_SHOULDER] = end_of(c, REACH_UPPER_ARM, states[REACH_UPPER_ARM], -1);
    if (states[REACH_UPPER_ARM] == HIDDEN)
        chain.joints[REACH_ELBOW] = end_of(c, REACH_FOREARM, states[REACH_FOREARM], -1);
    return chain;
}

arm_chain reach_find_chain(const picture *p, const arm_shape *shape, pixel_run *runs, size_t room) {
    candidates c = {shape, p->from->pixels_per_m};
    if (p->image.pixels)
        reach_find_regions(&p->map,
                           least_area * M_PI * square(shape->radius_m[REACH_FOREARM] * c.scale),
                           runs, room, consider, &c);
    const reach_pixel shoulder = reach_camera_project(&p->from->camera, shape->shoulder);

    double best[REACH_PARTS][STATES];
    size_t parents[REACH_PARTS][STATES] = {{0}}, states[REACH_PARTS] = {HIDDEN, HIDDEN, HIDDEN};
    for (size_t k = 0; k < REACH_PARTS; k++)
        for (size_t s = 0; s < STATES; s++) {
            best[k][s] = INFINITY;
            if (s != HIDDEN && s / 2 >= c.count[k])
                continue;
            for (size_t parent = 0; k && parent < STATES; parent++)
                if (best[k - 1][parent] < best[k][s]) {
                    const double cost = best[k - 1][parent] + joint_cost(&c, k, parent, s);
                    parents[k][s] = cost < best[k][s] ? parent : parents[k][s];
                    best[k][s] = fmin(best[k][s], cost);
                }
            best[k][s] = (k ? best[k][s] : place_cost(&c, s, shoulder)) +
                         (s == HIDDEN ? hidden_cost : c.costs[k][s / 2]);
        }
    const double *last = best[REACH_PALM];
    for (size_t s = 0; s < STATES; s++)
        states[REACH_PALM] = last[s] < last[states[REACH_PALM]] ? s : states[REACH_PALM];
    for (size_t k = REACH_PALM; k; k--)
        states[k - 1] = parents[k][states[k]];
    return chain_of(&c, states, last[states[REACH_PALM]]);
}
