#include "tracking/camera.h"

/* On the plane at distance 1. */
static inline reach_pixel distort(const reach_camera *camera, reach_pixel p) {
    const double *d = camera->distortion, r2 = p.x * p.x + p.y * p.y;
    if (camera->fisheye) {
        const double r = sqrt(r2), angle = atan(r), a2 = angle * angle;
        const double bent = angle * (1 + a2 * (d[0] + a2 * (d[1] + a2 * (d[2] + a2 * d[3]))));
        return r > 0 ? (reach_pixel){p.x * bent / r, p.y * bent / r} : p;
    }
    const double radial =
        (1 + r2 * (d[0] + r2 * (d[1] + r2 * d[4]))) / (1 + r2 * (d[5] + r2 * (d[6] + r2 * d[7])));
    const double both = radial + 2 * (d[2] * p.y + d[3] * p.x);
    return (reach_pixel){p.x * both + r2 * (d[3] + d[8] + r2 * d[9]),
                         p.y * both + r2 * (d[2] + d[10] + r2 * d[11])};
}

reach_pixel reach_camera_project(const reach_camera *camera, reach_point point) {
    const reach_point *r = camera->rotation;
    const reach_point p = plus((reach_point){dot(r[0], point), dot(r[1], point), dot(r[2], point)},
                               camera->translation_m);
    if (!(p.z > 0))
        return NO_PIXEL;
    const reach_pixel bent = distort(camera, (reach_pixel){p.x / p.z, p.y / p.z});
    return (reach_pixel){camera->focal.x * bent.x + camera->centre.x,
                         camera->focal.y * bent.y + camera->centre.y};
}

/* By Newton's method. */
static reach_pixel undistort(const reach_camera *camera, reach_pixel bent) {
    static const double h = 1e-6;
    reach_pixel p = bent;
    for (int step = 0; step < 20; step++) {
        const reach_pixel here = distort(camera, p), miss = pixel_minus(bent, here);
        if (miss.x * miss.x + miss.y * miss.y < 1e-18)
            return p;
        const reach_pixel dx = pixel_minus(distort(camera, (reach_pixel){p.x + h, p.y}), here),
                          dy = pixel_minus(distort(camera, (reach_pixel){p.x, p.y + h}), here);
        const double determinant = dx.x * dy.y - dx.y * dy.x;
        if (!(determinant > 0)) /* the model has folded over */
            break;
        p = pixel_along(p,
                        (reach_pixel){miss.x * dy.y - miss.y * dy.x, miss.y * dx.x - miss.x * dx.y},
                        h / determinant);
    }
    return NO_PIXEL;
}

static reach_point turn_to_world(const reach_camera *camera, reach_point p) {
    const reach_point *r = camera->rotation;
    return plus(plus(times(p.x, r[0]), times(p.y, r[1])), times(p.z, r[2]));
}

reach_point reach_camera_position(const reach_camera *camera) {
    return turn_to_world(camera, times(-1, camera->translation_m));
}

reach_point reach_camera_direction(const reach_camera *camera, reach_pixel pixel) {
    const reach_pixel p =
        undistort(camera, (reach_pixel){(pixel.x - camera->centre.x) / camera->focal.x,
                                        (pixel.y - camera->centre.y) / camera->focal.y});
    return unit(turn_to_world(camera, (reach_point){p.x, p.y, 1}));
}

ray reach_camera_ray(const reach_camera *camera, reach_pixel pixel, double weight,
                     double tolerance_px) {
    const reach_point direction =
        weight > 0 && !isnan(pixel.x) ? reach_camera_direction(camera, pixel) : UNSEEN;
    if (!is_seen(direction))
        return (ray){0};
    return (ray){.origin = reach_camera_position(camera),
                 .direction = direction,
                 .weight = weight,
                 .tolerance = tolerance_px / camera->focal.x};
}

reach_camera reach_camera_resized(const reach_camera *camera, size_t width, size_t height) {
    const double x = (double)width / (double)camera->width,
                 y = (double)height / (double)camera->height;
    reach_camera resized = *camera;
    resized.width = width;
    resized.height = height;
    resized.focal = (reach_pixel){camera->focal.x * x, camera->focal.y * y};
    resized.centre =
        (reach_pixel){(camera->centre.x + 0.5) * x - 0.5, (camera->centre.y + 0.5) * y - 0.5};
    return resized;
}

/* Encoders pad the right and the bottom to whole blocks: 1080 rows become 1088. */
static bool is_near(size_t a, size_t b) {
    const size_t small = min_size(a, b), large = max_size(a, b);
    return 100 * (large - small) <= large || large == round_up(small, 8) ||
           large == round_up(small, 16);
}

bool reach_camera_is_near_size(const reach_camera *camera, size_t width, size_t height) {
    return is_near(camera->width, width) && is_near(camera->height, height);
}

reach_camera reach_camera_for_picture(const reach_camera *camera, size_t width, size_t height) {
    if (!reach_camera_is_near_size(camera, width, height))
        return reach_camera_resized(camera, width, height);
    reach_camera cropped = *camera;
    cropped.width = width;
    cropped.height = height;
    return cropped;
}
