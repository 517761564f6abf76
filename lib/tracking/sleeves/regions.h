/* Connected pixels of one colour, as ellipses. */
#ifndef REACH_TRACKING_REGIONS_H
#define REACH_TRACKING_REGIONS_H

#include "tracking/camera.h"

/* A byte a pixel: 1 + its part, or 0. */
typedef struct part_map {
    uint8_t *parts;
    size_t width, height;
} part_map;

/* Sums over pixels. Start it as {0}. */
typedef struct moments {
    double count, x, y, xx, xy, yy;
} moments;

/* The ellipse with a region's moments, read as a rod with round ends. */
typedef struct region {
    double area, radius, length; /* in pixels; the length is between the centres of the ends */
    reach_pixel centre, axis;    /* the axis has length 1 */
} region;

/* The part of its rod that a region fills. One in pieces has too long a rod, and fills little. */
static inline double solidity(const region *r) {
    return fmin(r->area / (r->radius * (M_PI * r->radius + 2 * r->length)), 1);
}

/* Adds the pixels of a row from `first` to `end` - 1. */
void reach_add_run(moments *m, size_t y, size_t first, size_t end);
region reach_region_of(const moments *m);
reach_ellipse reach_ellipse_of(const region *r);

typedef struct pixel_run {
    uint16_t first, end, y, part;
    uint32_t parent;
    moments sums;
} pixel_run;

/* Calls `found` for each region of at least `least_area` pixels. With more runs than there is room
 * for, the picture is noise, and its lower rows are left out. */
void reach_find_regions(const part_map *map, double least_area, pixel_run *runs, size_t room,
                        void (*found)(void *user, size_t part, const region *r), void *user);

#endif
