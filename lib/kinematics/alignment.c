#include "kinematics/alignment.h"

#include <string.h>

#include "base/fit.h"

static reach_point centroid(const reach_point *points, size_t count) {
    reach_point sum = {0};
    double seen = 0;
    for (size_t i = 0; i < count; i++)
        if (is_seen(points[i])) {
            sum = plus(sum, points[i]);
            seen++;
        }
    return times(1 / seen, sum);
}

/* Fits the change from the identity, so that a ridge leaves alone the direction that a movement in
 * one plane leaves open. */
static void fit_linear(const reach_point *from, const reach_point *to, size_t count, affine *map) {
    for (size_t axis = 0; axis < 3; axis++) {
        least_squares problem = {.unknowns = 3};
        for (size_t i = 0; i < count; i++) {
            const reach_point p = minus(from[i], map->from), q = minus(to[i], map->to);
            if (is_seen(p))
                add_equation(&problem, 0, 3, (double[]){p.x, p.y, p.z},
                             dot(map->rows[axis], minus(q, p)), 1);
        }
        const double trace = problem.matrix[0][0] + problem.matrix[1][1] + problem.matrix[2][2];
        double x[3];
        if (reach_solve(&problem, 1e-11 * trace, x))
            map->rows[axis] = plus(map->rows[axis], (reach_point){.x = x[0], .y = x[1], .z = x[2]});
    }
}

/* Of a symmetric matrix with no negative eigenvalue, which it spoils. Squaring again and again
 * leaves only that vector in every row. */
static void dominant_eigenvector(double m[4][4], double vector[4]) {
    for (int round = 0; round < 48; round++) {
        const double trace = m[0][0] + m[1][1] + m[2][2] + m[3][3];
        double square[4][4] = {0};
        for (size_t i = 0; i < 4; i++)
            for (size_t j = 0; j < 4; j++)
                for (size_t k = 0; k < 4; k++)
                    square[i][j] += m[i][k] * m[k][j] / (trace * trace);
        memcpy(m, square, sizeof square);
    }
    size_t best = 0;
    for (size_t i = 1; i < 4; i++)
        best = m[i][i] > m[best][best] ? i : best;
    const double *row = m[best], size = hypot(hypot(row[0], row[1]), hypot(row[2], row[3]));
    for (size_t i = 0; i < 4; i++)
        vector[i] = row[i] / size;
}

/* By Horn's method (1987), whose unit quaternion cannot mirror. */
static void fit_rotation(const reach_point *from, const reach_point *to, size_t count,
                         affine *map) {
    reach_point x = {0}, y = {0}, z = {0}; /* x.y sums from's x times to's y */
    for (size_t i = 0; i < count; i++) {
        const reach_point p = minus(from[i], map->from), q = minus(to[i], map->to);
        if (!is_seen(p))
            continue;
        x = plus(x, times(p.x, q));
        y = plus(y, times(p.y, q));
        z = plus(z, times(p.z, q));
    }
    const double shift = norm(x) + norm(y) + norm(z); /* lifts every eigenvalue to 0 or more */
    if (!(shift > 0))
        return;
    double horn[4][4] = {
        {shift + x.x + y.y + z.z, y.z - z.y, z.x - x.z, x.y - y.x},
        {y.z - z.y, shift + x.x - y.y - z.z, x.y + y.x, z.x + x.z},
        {z.x - x.z, x.y + y.x, shift - x.x + y.y - z.z, y.z + z.y},
        {x.y - y.x, z.x + x.z, y.z + z.y, shift - x.x - y.y + z.z},
    };
    double q[4];
    dominant_eigenvector(horn, q);
    /* A rotation's rows are the axes, turned the opposite way. */
    const reach_point axis = {.x = -q[1], .y = -q[2], .z = -q[3]};
    for (size_t i = 0; i < 3; i++) {
        const reach_point twice = times(2, cross(axis, map->rows[i]));
        map->rows[i] = plus(map->rows[i], plus(times(q[0], twice), cross(axis, twice)));
    }
}

affine reach_align(int alignment, const reach_point *from, const reach_point *to, size_t count) {
    affine map = {.rows = {{.x = 1}, {.y = 1}, {.z = 1}}};
    if (alignment == REACH_ALIGN_NONE)
        return map;
    map.from = centroid(from, count);
    map.to = centroid(to, count);
    (alignment == REACH_ALIGN_RIGID ? fit_rotation : fit_linear)(from, to, count, &map);
    return map;
}
