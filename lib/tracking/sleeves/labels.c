/* What the labels tell before any frame is read. They are taken one view at a time, as far as can
 * be, because cameras that started apart were labelled at different moments. */
#include "base/fit.h"
#include "tracking/result.h"
#include "tracking/sleeves/arm.h"

static const char *const part_names[REACH_PARTS] = {"upper arm (red)", "forearm (green)",
                                                    "hand (blue)"};
enum { MIN_PIXELS = 6 };

/* A painting program's own red, green and blue will do, on any grey. */
static uint8_t part_of(const uint8_t *rgb) {
    if ((rgb[0] | rgb[1] | rgb[2]) < 128)
        return 0;
    for (int c = 0; c < 3; c++)
        if (rgb[c] > 2 * rgb[(c + 1) % 3] && rgb[c] > 2 * rgb[(c + 2) % 3])
            return (uint8_t)(c + 1);
    return 0;
}

void reach_map_labels(const reach_image *labels, const part_map *map) {
    for (size_t y = 0; y < map->height; y++) {
        const uint8_t *row = image_row(labels, (2 * y + 1) * labels->height / (2 * map->height));
        for (size_t x = 0; x < map->width; x++)
            map->parts[y * map->width + x] =
                part_of(row + 3 * ((2 * x + 1) * labels->width / (2 * map->width)));
    }
}

static void measure_labels(const reach_image *labels, region parts[REACH_PARTS]) {
    moments sums[REACH_PARTS] = {{0}};
    for (size_t y = 0; y < labels->height; y++) {
        const uint8_t *row = image_row(labels, y);
        for (size_t x = 0; x < labels->width; x++)
            if (part_of(row + 3 * x))
                reach_add_run(&sums[part_of(row + 3 * x) - 1], y, x, x + 1);
    }
    for (size_t k = 0; k < REACH_PARTS; k++)
        parts[k] = sums[k].count >= MIN_PIXELS ? reach_region_of(&sums[k]) : (region){0};
}

void reach_find_label_centres(const reach_image *labels, reach_pixel centres[REACH_PARTS]) {
    region parts[REACH_PARTS];
    measure_labels(labels, parts);
    for (size_t k = 0; k < REACH_PARTS; k++)
        centres[k] = parts[k].area > 0 ? parts[k].centre : NO_PIXEL;
}

typedef region labelled_parts[REACH_MAX_CAMERAS][REACH_PARTS];

/* A label's centre may be off by as much as half the part, if the rest is hidden. */
static reach_status locate(const reach_calibration *rig, labelled_parts regions, size_t part,
                           reach_point *centre, reach_error *error) {
    ray rays[REACH_MAX_CAMERAS];
    uint32_t labelled = 0, agreeing;
    for (size_t i = 0; i < rig->count; i++) {
        const region *r = &regions[i][part];
        rays[i] = reach_camera_ray(&rig->cameras[i], r->centre, r->area > 0,
                                   r->length / 2 + 2 * r->radius);
        labelled |= (uint32_t)(r->area > 0) << i;
    }
    if (__builtin_popcount(labelled) < 2)
        return FAIL(error, REACH_ERROR_DATA, "the labels show the %s in fewer than two views",
                    part_names[part]);
    *centre = reach_intersect_robustly(rays, rig->count, &agreeing);
    if (part == REACH_UPPER_ARM &&
        (!is_seen(*centre) || 2 * __builtin_popcount(agreeing) <= __builtin_popcount(labelled)))
        return FAIL(
            error, REACH_ERROR_DATA,
            "the calibration does not fit the labels: by it, %s sees the upper arm in "
            "another place than the other cameras do; the likely cause is the order of the "
            "cameras, or one that has moved since it was calibrated",
            rig->cameras[__builtin_ctz(labelled & ~agreeing ? labelled & ~agreeing : labelled)]
                .name);
    return REACH_OK;
}

static double scale_at(const reach_camera *camera, reach_point p) {
    return camera->focal.x / distance(p, reach_camera_position(camera));
}

reach_status reach_guess_shape(const reach_trial *trial, arm_shape *shape, double *pixels_per_m,
                               reach_error *error) {
    reach_calibration at_labels = *trial->calibration;
    const reach_calibration *rig = &at_labels;
    labelled_parts regions;
    reach_point centres[REACH_PARTS];
    for (size_t i = 0; i < rig->count; i++) {
        const reach_image *labels = &trial->labels[i];
        at_labels.cameras[i] =
            reach_camera_resized(&rig->cameras[i], labels->width, labels->height);
        measure_labels(labels, regions[i]);
    }
    *shape = (arm_shape){0};
    for (size_t k = 0; k < REACH_PARTS; k++) {
        TRY(locate(rig, regions, k, &centres[k], error));
        centres[k] = is_seen(centres[k]) ? centres[k] : centres[k - 1];
        double radii_m[REACH_MAX_CAMERAS];
        size_t count = 0;
        for (size_t i = 0; i < rig->count; i++)
            if (regions[i][k].area > 0) { /* the longest view is the least foreshortened */
                const region *r = &regions[i][k];
                const double scale = scale_at(&rig->cameras[i], centres[k]);
                radii_m[count++] = r->radius / scale;
                shape->length_m[k] = fmax(shape->length_m[k], r->length * solidity(r) / scale);
            }
        shape->radius_m[k] = reach_median(radii_m, count);
    }
    /* The upper arm's round end covers the start of the forearm. */
    shape->length_m[REACH_FOREARM] += shape->radius_m[REACH_UPPER_ARM];
    shape->length_m[REACH_PALM] = shape->radius_m[REACH_FOREARM] + shape->radius_m[REACH_PALM];
    shape->shoulder = centres[REACH_UPPER_ARM];
    for (size_t i = 0; i < rig->count; i++)
        pixels_per_m[i] = scale_at(&trial->calibration->cameras[i], centres[REACH_FOREARM]);
    return reach_check_lengths(shape->length_m[REACH_UPPER_ARM], shape->length_m[REACH_FOREARM], 2,
                               error);
}
