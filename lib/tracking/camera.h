/* Between pixels and the world. */
#ifndef REACH_TRACKING_CAMERA_H
#define REACH_TRACKING_CAMERA_H

#include "base/point.h"
#include "reach/tracking.h"

#define NO_PIXEL ((reach_pixel){NAN, NAN})

static inline reach_pixel pixel_minus(reach_pixel a, reach_pixel b) {
    return (reach_pixel){a.x - b.x, a.y - b.y};
}
/* from + count * step */
static inline reach_pixel pixel_along(reach_pixel from, reach_pixel step, double count) {
    return (reach_pixel){from.x + count * step.x, from.y + count * step.y};
}
static inline double pixel_norm(reach_pixel p) {
    return sqrt(p.x * p.x + p.y * p.y);
}

typedef struct ray {
    reach_point origin, direction; /* of length 1 */
    double weight;                 /* 0 for a ray that is not there */
    double tolerance;              /* the angle by which it may miss a point, in radians */
} ray;

reach_point reach_camera_position(const reach_camera *camera);
/* Of length 1, in the world. Unseen where the lens distortion cannot be undone. */
reach_point reach_camera_direction(const reach_camera *camera, reach_pixel pixel);
/* Where there is no direction, the ray has no weight. */
ray reach_camera_ray(const reach_camera *camera, reach_pixel pixel, double weight,
                     double tolerance_px);
/* The same camera with a picture of another size. */
reach_camera reach_camera_resized(const reach_camera *camera, size_t width, size_t height);

/* Whether the picture differs from the calibrated one only by an encoder's padding, or as little.
 */
bool reach_camera_is_near_size(const reach_camera *camera, size_t width, size_t height);
/* The camera for a picture that is near its size, whose pixels stay where they are, or else scaled.
 */
reach_camera reach_camera_for_picture(const reach_camera *camera, size_t width, size_t height);

/* How far an estimator's keypoint may be off: 26 pixels at 1080p. */
static inline double keypoint_tolerance_px(const reach_camera *camera) {
    return 0.012 * pixel_norm((reach_pixel){(double)camera->width, (double)camera->height});
}

/* The angle by which two rays must turn to meet, to first order: Sampson's distance. `baseline` has
 * length 1, and runs from u's camera to v's. Infinite if they diverge. */
static inline double epipolar_miss(reach_point baseline, reach_point u, reach_point v) {
    const double along_u = dot(baseline, u), along_v = dot(baseline, v);
    return along_u > along_v
               ? fabs(dot(cross(baseline, u), v)) / sqrt(2 - along_u * along_u - along_v * along_v)
               : INFINITY;
}

/* Whether a search starts from the i-th and the j-th of `count` views, with i < j. Past eight views
 * only some pairs do, so that the time does not grow with the cube of their number. */
static inline bool is_seed_pair(size_t i, size_t j, size_t count) {
    return count <= 8 || j - i == count / 4 || j - i == count / 2 + 1;
}

enum { ROUGH = 2 }; /* the slack for a point from only two rays */

/* 1 for a ray through the point, falling to 0 at `slack` times its tolerance. */
double reach_ray_agreement(const ray *r, reach_point p, double slack);
/* The point nearest to the rays in the mask, weighted, and measured in angle. Unseen if they are
 * too few, or parallel. */
reach_point reach_intersect(const ray *rays, uint32_t mask);
/* The same for the heaviest set of rays that agree, which it puts in `used`. */
reach_point reach_intersect_robustly(const ray *rays, size_t count, uint32_t *used);

#endif
