/* From each view's arm to one in 3D. The paper's triangulation gives the first pose to fit. If that
 * fit is not clear, the poses that pairs of views give are tried too. */
#include "tracking/sleeves/arm.h"

enum { BEST_VIEWS = 6, MAX_STARTS = 1 + BEST_VIEWS * (BEST_VIEWS - 1) / 2, MAX_FITS = 5 };

static const double tolerance_radii = 1.5, most_stretch = 0.2;

typedef ray joint_rays[REACH_JOINTS][REACH_MAX_CAMERAS];

static reach_point towards(reach_point from, reach_point to, double length_m) {
    return plus(from, times(length_m, unit(minus(to, from))));
}

/* Gives the parts their lengths, and stands in for the joints that are missing. Until the arm is
 * measured, the views know the upper arm's length better than the labels do. */
static arm_pose complete(const arm_shape *shape, const reach_point found[REACH_JOINTS]) {
    const double *length = shape->length_m, *radius = shape->radius_m;
    const reach_point elbow = found[REACH_ELBOW], hand = found[REACH_HAND];
    const double seen_m = distance(found[REACH_SHOULDER], elbow);
    const bool believed = !shape->measured && fabs(log(seen_m / length[REACH_UPPER_ARM])) < 0.5;
    const reach_point shoulder =
        towards(elbow, is_seen(found[REACH_SHOULDER]) ? found[REACH_SHOULDER] : shape->shoulder,
                believed ? seen_m : length[REACH_UPPER_ARM]);
    const reach_point wrist = towards(
        elbow, is_seen(found[REACH_WRIST]) ? found[REACH_WRIST] : hand, length[REACH_FOREARM]);
    const bool attached = distance(hand, wrist) < 2 * length[REACH_PALM];
    return (arm_pose){
        {shoulder, elbow, wrist, attached ? hand : towards(wrist, elbow, -length[REACH_PALM])},
        {radius[0], radius[1], radius[2]}};
}

static uint32_t best_views(const arm_chain *chains, size_t count) {
    uint32_t best = 0;
    for (size_t i = 0; i < count; i++) {
        size_t better = 0;
        for (size_t j = 0; j < count; j++)
            better += chains[j].likelihood > chains[i].likelihood ||
                      (j < i && chains[j].likelihood == chains[i].likelihood);
        best |= (uint32_t)(chains[i].likelihood > 0 && better < BEST_VIEWS) << i;
    }
    return best;
}

static size_t list_pairs(joint_rays rays, uint32_t views, const arm_shape *shape,
                         arm_pose *starts) {
    size_t count = 0;
    for (uint32_t a = views; a; a &= a - 1)
        for (uint32_t b = a & (a - 1); b; b &= b - 1) {
            reach_point found[REACH_JOINTS];
            for (size_t k = 0; k < REACH_JOINTS; k++)
                found[k] = reach_intersect(rays[k], (a & -a) | (b & -b));
            starts[count] = complete(shape, found);
            count += is_seen(starts[count].joints[REACH_HAND]);
        }
    return count;
}

static bool is_borne_out(const arm_fit *fit, const arm_shape *shape, size_t part) {
    const double stretch =
        distance(fit->pose.joints[part], fit->pose.joints[part + 1]) / shape->length_m[part];
    return __builtin_popcount(fit->views[part]) >= 2 &&
           fabs(stretch - 1) < most_stretch * (shape->measured && part != REACH_PALM ? 1 : 4);
}

/* The other arm may have the same colours, but not the same shoulder. The penalty is bounded, so
 * that the person may yet move. */
static double place_weight(const arm_pose *pose, const arm_shape *shape) {
    const double away = distance(pose->joints[REACH_SHOULDER], shape->shoulder) / SHOULDER_TRAVEL_M;
    return fmax(exp(-away * away), 0.1);
}

static bool is_clear(const arm_fit *fit, const arm_shape *shape, size_t count) {
    for (size_t k = 0; k < REACH_PARTS; k++)
        if ((size_t)__builtin_popcount(fit->clear[k]) < max_size(2, (count + 1) / 2))
            return false;
    return place_weight(&fit->pose, shape) > 0.5;
}

static void try_start(const picture *pictures, size_t count, const arm_shape *shape, arm_pose start,
                      edge *edges, arm_fit *best) {
    if (!is_seen(start.joints[REACH_HAND]))
        return;
    arm_fit fit = reach_fit_outline(pictures, count, shape, start, edges);
    fit.support *= place_weight(&fit.pose, shape);
    if (fit.support > best->support && is_borne_out(&fit, shape, REACH_UPPER_ARM) &&
        is_borne_out(&fit, shape, REACH_FOREARM))
        *best = fit;
}

arm_fit reach_find_pose(const picture *pictures, const arm_chain *chains, size_t count,
                        const arm_shape *shape, edge *edges) {
    joint_rays rays;
    reach_point found[REACH_JOINTS];
    for (size_t k = 0; k < REACH_JOINTS; k++) {
        for (size_t i = 0; i < count; i++)
            rays[k][i] = reach_camera_ray(&pictures[i].from->camera, chains[i].joints[k],
                                          chains[i].likelihood,
                                          tolerance_radii * shape->radius_m[REACH_UPPER_ARM] *
                                              pictures[i].from->pixels_per_m);
        uint32_t used;
        found[k] = reach_intersect_robustly(rays[k], count, &used);
    }
    arm_fit best = {{{UNSEEN, UNSEEN, UNSEEN, UNSEEN}}};
    try_start(pictures, count, shape, complete(shape, found), edges, &best);

    if (!is_clear(&best, shape, count)) {
        arm_pose starts[MAX_STARTS];
        double coverage[MAX_STARTS];
        const size_t pairs = list_pairs(rays, best_views(chains, count), shape, starts);
        for (size_t i = 0; i < pairs; i++)
            coverage[i] =
                reach_coverage(pictures, count, &starts[i]) * place_weight(&starts[i], shape);
        for (size_t fits = 1; fits < MAX_FITS && fits <= pairs && !is_clear(&best, shape, count);
             fits++) {
            size_t next = 0;
            for (size_t i = 1; i < pairs; i++)
                next = coverage[i] > coverage[next] ? i : next;
            coverage[next] = -1;
            try_start(pictures, count, shape, starts[next], edges, &best);
        }
    }
    if (!is_borne_out(&best, shape, REACH_PALM))
        best.pose.joints[REACH_HAND] = UNSEEN;
    return best;
}
