/* Least-squares triangulation: equation 8 of Allin et al. (2010), with weights. */
#include "tracking/camera.h"

double reach_ray_agreement(const ray *r, reach_point p, double slack) {
    const reach_point to = minus(p, r->origin);
    const double depth = dot(to, r->direction), allowed = depth * r->tolerance * slack;
    if (!(r->weight > 0 && depth > 0))
        return 0;
    const double agreement = 1 - (dot(to, to) - depth * depth) / (allowed * allowed);
    return agreement > 0 ? agreement : 0;
}

/* Solves sum w (I - u u') p = sum w (I - u u') origin, by Cramer's rule. Given a point that is
 * near, it divides each weight by the square of the distance. */
static reach_point solve(const ray *rays, uint32_t mask, const reach_point *near) {
    reach_point x = {0}, y = {0}, z = {0}, right = {0};
    double total = 0;
    for (; mask; mask &= mask - 1) {
        const ray *r = &rays[__builtin_ctz(mask)];
        const reach_point u = r->direction, to = near ? minus(*near, r->origin) : u;
        const double w = r->weight > 0 ? r->weight / dot(to, to) : 0;
        x = plus(x, times(w, minus((reach_point){1, 0, 0}, times(u.x, u))));
        y = plus(y, times(w, minus((reach_point){0, 1, 0}, times(u.y, u))));
        z = plus(z, times(w, minus((reach_point){0, 0, 1}, times(u.z, u))));
        right = plus(right, times(w, minus(r->origin, times(dot(u, r->origin), u))));
        total += w;
    }
    const double determinant = dot(x, cross(y, z));
    if (!(determinant > 1e-4 * total * total * total)) /* two rays about a degree apart */
        return UNSEEN;
    return times(1 / determinant, (reach_point){dot(right, cross(y, z)), dot(right, cross(z, x)),
                                                dot(right, cross(x, y))});
}

reach_point reach_intersect(const ray *rays, uint32_t mask) {
    const reach_point near = solve(rays, mask, NULL);
    return solve(rays, mask, &near);
}

typedef struct consensus {
    uint32_t rays;
    double support;
} consensus;

static consensus consensus_on(const ray *rays, size_t count, reach_point p, double slack) {
    consensus c = {0};
    for (size_t i = 0; i < count; i++) {
        const double agreement = reach_ray_agreement(&rays[i], p, slack);
        c.support += agreement > 0 ? rays[i].weight * (1 + agreement) : 0;
        c.rays |= (uint32_t)(agreement > 0) << i;
    }
    return c;
}

static consensus better_of(consensus best, consensus other) {
    return __builtin_popcount(other.rays) >= 2 && other.support > best.support ? other : best;
}

reach_point reach_intersect_robustly(const ray *rays, size_t count, uint32_t *used) {
    uint32_t all = 0;
    for (size_t i = 0; i < count; i++)
        all |= (uint32_t)(rays[i].weight > 0) << i;
    consensus best =
        better_of((consensus){0}, consensus_on(rays, count, reach_intersect(rays, all), 1));
    const size_t present = (size_t)__builtin_popcount(all);
    size_t first = 0;
    for (uint32_t a = all; a && best.rays != all; a &= a - 1, first++) {
        size_t second = first + 1;
        for (uint32_t b = a & (a - 1); b; b &= b - 1, second++) {
            if (!is_seed_pair(first, second, present))
                continue;
            const reach_point rough = solve(rays, (a & -a) | (b & -b), NULL);
            /* Rays that narrowly miss this point may agree on one that they give together. */
            const uint32_t near = consensus_on(rays, count, rough, ROUGH).rays;
            best = better_of(best, consensus_on(rays, count, rough, 1));
            best = better_of(best, consensus_on(rays, count, solve(rays, near, &rough), 1));
        }
    }
    *used = best.rays;
    return reach_intersect(rays, best.rays);
}
