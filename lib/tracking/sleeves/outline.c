/* Fits the arm's outline to the edges in all views at once. An ellipse is misled by whatever hides
 * some of a part or shares its colour; an outline loses only the edges in question. */
#include <complex.h>

#include "base/fit.h"
#include "tracking/sleeves/arm.h"

enum { SIDE_STATIONS = 6, END_EDGES = 5, BALL_EDGES = 16, INSIDE_SAMPLES = 5 };
_Static_assert(2 * (2 * SIDE_STATIONS + 2 * END_EDGES) + BALL_EDGES <= MAX_EDGES_A_VIEW, "");

/* The unknowns are joint 0, radius 0, joint 1 and so on, so that those of a part lie together. */
enum { STRIDE = 4, PART_UNKNOWNS = STRIDE + 3, UNKNOWNS = STRIDE * REACH_PARTS + 3 };

/* In radii of the part: how far each pass looks for an edge, and how far off one may still pull. */
static const struct {
    double search, pull;
    bool fine;
} passes[] = {{1.6, 1.8}, {1, 0.9}, {0.7, 0.5, true}, {0.6, 0.35, true}};

static const double edge_sd_px = 0.7, luma_weight = 6, least_contrast = 20; /* of 255 levels */
/* The joints of a real arm are not quite hinges, nor are sleeves rigid. */
static const double length_sd = 0.02, radius_sd = 0.03, guess_sd = 0.25, wrist_bend_sd = 0.3;

static reach_point point_along(const arm_pose *pose, size_t part, double along) {
    return between(pose->joints[part], pose->joints[part + 1], along);
}

static double clamp(double x) {
    return x < 0 ? 0 : x < 1 ? x : 1;
}

/* Whether another part lies between the eye and a point, or around it. */
static bool is_hidden(const arm_pose *pose, size_t part, reach_point eye, reach_point point,
                      double margin_m) {
    const double depth = distance(point, eye);
    const reach_point sight = times(1 / depth, minus(point, eye));
    for (size_t k = 0; k < REACH_PARTS; k++) {
        if (k == part)
            continue;
        const reach_point start = minus(pose->joints[k + (k == REACH_PALM)], eye),
                          axis = minus(minus(pose->joints[k + 1], eye), start);
        const double ahead = dot(axis, sight);
        const double along = clamp((dot(start, sight) * ahead - dot(start, axis)) /
                                   (dot(axis, axis) - ahead * ahead + 1e-12));
        const reach_point nearest = plus(start, times(along, axis));
        const double its_depth = dot(nearest, sight), radius = pose->radius_m[k] + margin_m;
        const double half_chord2 = radius * radius - dot(nearest, nearest) + its_depth * its_depth;
        if (half_chord2 > 0 && its_depth - sqrt(half_chord2) < depth)
            return true;
    }
    return false;
}

/* With room for the blend of four pixels. */
static bool is_in_picture(const picture *p, reach_pixel at) {
    return at.x >= 0 && at.y >= 0 && at.x < (double)p->map.width - 1 &&
           at.y < (double)p->map.height - 1;
}

static bool shows_part(const picture *p, reach_pixel at, size_t part) {
    const ptrdiff_t x = (ptrdiff_t)(2 * at.x + 1) / 2, y = (ptrdiff_t)(2 * at.y + 1) / 2;
    return p->map.parts[y * p->map.width + x] == part + 1;
}

static reach_point colour_at(const picture *p, reach_pixel at) {
    const ptrdiff_t x = (ptrdiff_t)at.x, y = (ptrdiff_t)at.y;
    const uint8_t *top = p->image.pixels + 3 * (y * p->map.width + x),
                  *bottom = top + 3 * p->map.width;
    const double right = at.x - (double)x;
    return between(between((reach_point){top[0], top[1], top[2]},
                           (reach_point){top[3], top[4], top[5]}, right),
                   between((reach_point){bottom[0], bottom[1], bottom[2]},
                           (reach_point){bottom[3], bottom[4], bottom[5]}, right),
                   at.y - (double)y);
}

/* Where two colours blend half and half, in steps from `at`. NaN if they are too alike. Brightness
 * counts the most, because video keeps colour at half the resolution. */
static double middle_of_blend(const picture *p, reach_pixel at, reach_pixel step) {
    static const reach_point luma = {0.299, 0.587, 0.114};
    const reach_pixel inner = pixel_along(at, step, -2), outer = pixel_along(at, step, 2);
    if (!is_in_picture(p, inner) || !is_in_picture(p, outer))
        return NAN;
    const reach_point outside = colour_at(p, outer), change = minus(colour_at(p, inner), outside),
                      weights = plus(change, times(luma_weight * dot(change, luma), luma));
    const double contrast = dot(change, weights);
    if (contrast < least_contrast * least_contrast)
        return NAN;
    double middle = -1.5;
    for (int i = -1; i <= 1; i++)
        middle +=
            clamp(dot(minus(colour_at(p, pixel_along(at, step, i)), outside), weights) / contrast);
    return middle;
}

/* The nearest place, in steps from `at`, where the part ends in the map. NaN if there is none. */
static double find_edge(const picture *p, size_t part, reach_pixel at, reach_pixel step,
                        int most_steps) {
    for (int i = 0; i <= 2 * most_steps; i++) {
        const int steps = i % 2 ? (i + 1) / 2 : -i / 2;
        const reach_pixel here = pixel_along(at, step, steps);
        if (is_in_picture(p, pixel_along(here, step, -2)) &&
            is_in_picture(p, pixel_along(here, step, 2)) &&
            shows_part(p, pixel_along(here, step, -0.5), part) &&
            !shows_part(p, pixel_along(here, step, 0.5), part) &&
            shows_part(p, pixel_along(here, step, -1.5), part) &&
            !shows_part(p, pixel_along(here, step, 1.5), part))
            return steps;
    }
    return NAN;
}

/* The same to a fraction of a pixel, from the colours themselves: the map ends a part wherever its
 * threshold falls, or not at all against a like background. A good pose is close enough already. */
static double find_edge_finely(const picture *p, size_t part, reach_pixel at, reach_pixel step,
                               int most_steps) {
    const reach_pixel inner = pixel_along(at, step, -2);
    const double steps = is_in_picture(p, inner) && shows_part(p, inner, part)
                             ? middle_of_blend(p, at, step)
                             : find_edge(p, part, at, step, most_steps);
    return steps + middle_of_blend(p, pixel_along(at, step, steps), step);
}

typedef struct search {
    const picture *pictures;
    const arm_pose *pose;
    size_t pass;
    edge *edges;
    size_t count;
    uint8_t visible[REACH_MAX_CAMERAS][REACH_PARTS]; /* places that were searched */
} search;

/* Searches outward from a point on a part's axis, in `count` directions that are `turn` apart and
 * start at `angle` from the axis as the camera sees it. */
static void search_around(search *s, size_t view, size_t part, double along, double angle,
                          double turn, int count) {
    const picture *p = &s->pictures[view];
    const reach_camera *camera = &p->from->camera;
    const double radius = s->pose->radius_m[part];
    const reach_point centre = point_along(s->pose, part, along),
                      sight = unit(minus(centre, p->from->position));
    const reach_point across = unit(
                          cross(sight, minus(s->pose->joints[part + 1], s->pose->joints[part]))),
                      ahead = cross(across, sight);
    const double complex turning = cexp(I * turn);
    const reach_pixel middle = reach_camera_project(camera, centre);
    for (double complex heading = cexp(I * angle); count--; heading *= turning) {
        const reach_point direction =
                              plus(times(creal(heading), ahead), times(cimag(heading), across)),
                          rim = plus(centre, times(radius, direction));
        const reach_pixel at = reach_camera_project(camera, rim), out = pixel_minus(at, middle);
        const double radius_px = pixel_norm(out), scale = radius_px / radius;
        if (!is_in_picture(p, at) || !(radius_px > 0.5 && radius_px < 100) ||
            is_hidden(s->pose, part, p->from->position, rim, 1 / scale))
            continue;
        s->visible[view][part]++;
        const reach_pixel step = {out.x / radius_px, out.y / radius_px};
        const int most_steps = (int)(passes[s->pass].search * radius_px) + 1;
        const double steps = passes[s->pass].fine ? find_edge_finely(p, part, at, step, most_steps)
                                                  : find_edge(p, part, at, step, most_steps);
        if (!isnan(steps))
            s->edges[s->count++] =
                (edge){direction, along, dot(direction, rim) + steps / scale, scale, part, view};
    }
}

static void search_picture(search *s, size_t view) {
    const double turn = M_PI / END_EDGES, first = (turn - M_PI) / 2;
    for (size_t part = 0; part < REACH_PALM; part++) {
        for (int i = 0; i < SIDE_STATIONS; i++)
            search_around(s, view, part, (i + 0.5) / SIDE_STATIONS, M_PI / 2, M_PI, 2);
        search_around(s, view, part, 0, first + M_PI, turn, END_EDGES);
        search_around(s, view, part, 1, first, turn, END_EDGES);
    }
    search_around(s, view, REACH_PALM, 1, 0, 2 * M_PI / BALL_EDGES, BALL_EDGES);
}

/* How far outside the outline the edge is. */
static double miss_m(const arm_pose *pose, const edge *e) {
    return e->offset_m - dot(e->direction, point_along(pose, e->part, e->along)) -
           pose->radius_m[e->part];
}

/* Tukey's biweight. */
static double pull_of(const arm_pose *pose, const edge *e, size_t pass) {
    const double limit_m = passes[pass].pull * pose->radius_m[e->part],
                 least_m = 1.5 / e->pixels_per_m;
    const double part = miss_m(pose, e) / (limit_m > least_m ? limit_m : least_m);
    return part * part < 1 ? (1 - part * part) * (1 - part * part) : 0;
}

/* Asks for a change of `target` in direction . (near * joint k + far * joint k + 1) + widen *
 * radius. */
static void constrain(least_squares *step, size_t part, reach_point direction, double near,
                      double far, double widen, double target, double weight) {
    const reach_point a = times(near, direction), b = times(far, direction);
    add_equation(step, STRIDE * part, PART_UNKNOWNS,
                 (double[]){a.x, a.y, a.z, widen, b.x, b.y, b.z}, target, weight);
}

static void add_shape(least_squares *step, const arm_shape *shape, const arm_pose *pose) {
    static const reach_point axes[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    for (size_t k = 0; k < REACH_PARTS; k++) {
        const reach_point bone = minus(pose->joints[k + 1], pose->joints[k]);
        const double length_m = shape->length_m[k] * (shape->measured ? length_sd : guess_sd),
                     radius_m = shape->radius_m[k] * (shape->measured ? radius_sd : guess_sd);
        constrain(step, k, unit(bone), -1, 1, 0, shape->length_m[k] - norm(bone),
                  1 / (length_m * length_m));
        constrain(step, k, axes[0], 0, 0, 1, shape->radius_m[k] - pose->radius_m[k],
                  1 / (radius_m * radius_m));
    }
    /* A hand that is hard to see is looked for ahead of the forearm. */
    const reach_point *j = pose->joints;
    const double hand_m = shape->length_m[REACH_PALM], bend_m = wrist_bend_sd * hand_m;
    const reach_point bend = minus(times(hand_m, unit(minus(j[REACH_WRIST], j[REACH_ELBOW]))),
                                   minus(j[REACH_HAND], j[REACH_WRIST]));
    for (size_t i = 0; i < 3; i++)
        constrain(step, REACH_PALM, axes[i], -1, 1, 0, dot(bend, axes[i]), 1 / (bend_m * bend_m));
}

/* One step of Gauss and Newton. */
static void improve(arm_pose *pose, const arm_shape *shape, const search *s) {
    least_squares step = {UNKNOWNS};
    for (const edge *e = s->edges; e < s->edges + s->count; e++) {
        const double precision = e->pixels_per_m / edge_sd_px;
        constrain(&step, e->part, e->direction, 1 - e->along, e->along, 1, miss_m(pose, e),
                  pull_of(pose, e, s->pass) * precision * precision);
    }
    add_shape(&step, shape, pose);
    double x[UNKNOWNS];
    /* The ridge holds a joint that nothing else does. */
    if (!reach_solve(&step, pow(shape->length_m[REACH_FOREARM] / 4, -2), x))
        return;
    for (size_t k = 0; k < REACH_JOINTS; k++) {
        const double *move = x + STRIDE * k;
        pose->joints[k] = plus(pose->joints[k], (reach_point){move[0], move[1], move[2]});
        if (k < REACH_PARTS)
            pose->radius_m[k] = fmax(pose->radius_m[k] + move[3], shape->radius_m[k] / 2);
    }
}

/* Of the samples on a part's axis that the arm itself does not hide. */
static double part_coverage(const picture *p, const arm_pose *pose, size_t part) {
    int visible = 0, covered = 0;
    for (int i = 0; p->image.pixels && i < (part == REACH_PALM ? 1 : INSIDE_SAMPLES); i++) {
        const reach_point eye = p->from->position,
                          on_axis = point_along(pose, part, 1 - i / (INSIDE_SAMPLES - 1.0));
        const reach_pixel at = reach_camera_project(&p->from->camera, on_axis);
        const bool shown = is_in_picture(p, at) && shows_part(p, at, part);
        covered += shown;
        visible +=
            shown ||
            !is_hidden(pose, part, eye,
                       between(on_axis, eye, pose->radius_m[part] / distance(on_axis, eye)), 0);
    }
    return visible ? (double)covered / visible : 0;
}

double reach_coverage(const picture *pictures, size_t count, const arm_pose *pose) {
    double total = 0;
    for (size_t i = 0; i < count * REACH_PARTS; i++)
        total += part_coverage(&pictures[i / REACH_PARTS], pose, i % REACH_PARTS);
    return total;
}

static arm_fit judge(const search *s, size_t count) {
    arm_fit fit = {*s->pose};
    double support[REACH_MAX_CAMERAS][REACH_PARTS] = {{0}};
    for (const edge *e = s->edges; e < s->edges + s->count; e++)
        support[e->view][e->part] += pull_of(s->pose, e, s->pass);
    for (size_t view = 0; view < count; view++)
        for (size_t k = 0; k < REACH_PARTS; k++) {
            if (support[view][k] < 3 || part_coverage(&s->pictures[view], s->pose, k) < 0.4)
                continue;
            fit.support += support[view][k];
            fit.views[k] |= 1U << view;
            fit.clear[k] |= (uint32_t)(support[view][k] > 0.55 * s->visible[view][k]) << view;
        }
    return fit;
}

arm_fit reach_fit_outline(const picture *pictures, size_t count, const arm_shape *shape,
                          arm_pose pose, edge *edges) {
    search s;
    for (size_t pass = 0; pass < COUNT_OF(passes); pass++) {
        s = (search){pictures, &pose, pass, edges};
        for (size_t view = 0; view < count; view++)
            if (pictures[view].image.pixels)
                search_picture(&s, view);
        for (int i = 0; i < 2; i++)
            improve(&pose, shape, &s);
    }
    return judge(&s, count);
}
