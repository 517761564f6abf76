/* The map that brings one set of points nearest to another, by least squares. */
#ifndef REACH_KINEMATICS_ALIGNMENT_H
#define REACH_KINEMATICS_ALIGNMENT_H

#include "base/point.h"

/* Takes p to `to` + rows . (p - `from`). */
typedef struct affine {
    reach_point from, to, rows[3];
} affine;

static inline reach_point apply_affine(const affine *map, reach_point p) {
    p = minus(p, map->from);
    return plus(map->to, (reach_point){.x = dot(map->rows[0], p),
                                       .y = dot(map->rows[1], p),
                                       .z = dot(map->rows[2], p)});
}

/* `alignment` is a REACH_ALIGN_ value. The two sets are unseen in the same places, but not in all.
 */
affine reach_align(int alignment, const reach_point *from, const reach_point *to, size_t count);

#endif
