#include "tracking/sleeves/regions.h"

#include <string.h>

void reach_add_run(moments *m, size_t y, size_t first, size_t end) {
    const double n = (double)(end - first), x = (double)(first + end - 1) / 2, row = (double)y;
    m->count += n;
    m->x += n * x;
    m->y += n * row;
    m->xx += n * (x * x + n * n / 12); /* a pixel is a square, not a point */
    m->xy += n * x * row;
    m->yy += n * (row * row + 1.0 / 12);
}

region reach_region_of(const moments *m) {
    const double x = m->x / m->count, y = m->y / m->count;
    const double xx = m->xx / m->count - x * x, xy = m->xy / m->count - x * y,
                 yy = m->yy / m->count - y * y;
    const double half_difference = hypot((xx - yy) / 2, xy), angle = atan2(2 * xy, xx - yy) / 2;
    const double major = sqrt((xx + yy) / 2 + half_difference),
                 minor = sqrt(fmax((xx + yy) / 2 - half_difference, 1.0 / 12));
    /* The outline of a long bar is sqrt(3) deviations out, and that of a disc is 2. */
    const double extent = sqrt(3) + (2 - sqrt(3)) * minor / major;
    return (region){
        m->count, extent * minor, 2 * extent * (major - minor), {x, y}, {cos(angle), sin(angle)}};
}

reach_ellipse reach_ellipse_of(const region *r) {
    const double major = r->length / 2 + r->radius;
    return (reach_ellipse){r->centre,
                           {major * r->axis.x, major * r->axis.y},
                           {-r->radius * r->axis.y, r->radius * r->axis.x}};
}

/* Eight pixels at a time, since most of a picture is no part. */
static size_t end_of_run(const uint8_t *row, size_t x, size_t width) {
    const uint8_t part = row[x];
    for (uint64_t word; x + 8 <= width; x += 8) {
        memcpy(&word, row + x, 8);
        word ^= part * UINT64_C(0x0101010101010101);
        if (word)
            return x + (size_t)__builtin_ctzll(word) / 8;
    }
    while (x < width && row[x] == part)
        x++;
    return x;
}

static uint32_t root_of(pixel_run *runs, uint32_t i) {
    while (runs[i].parent != i)
        i = runs[i].parent = runs[runs[i].parent].parent;
    return i;
}

/* Joins each run to those of its part that it touches in the row above. A root is the first run of
 * its region. */
static uint32_t join_runs(const part_map *map, pixel_run *runs, size_t room) {
    uint32_t count = 0, above = 0;
    for (size_t y = 0; y < map->height; y++) {
        const uint8_t *row = map->parts + y * map->width;
        const uint32_t row_start = count;
        for (size_t x = 0, end; x < map->width && count < room; x = end) {
            end = end_of_run(row, x, map->width);
            if (!row[x])
                continue;
            runs[count] = (pixel_run){x, end, y, row[x] - 1, count};
            while (above < row_start && runs[above].end <= x)
                above++;
            for (uint32_t i = above; i < row_start && runs[i].first < end; i++)
                if (runs[i].part == runs[count].part) {
                    const uint32_t a = root_of(runs, i), b = root_of(runs, count);
                    runs[max_size(a, b)].parent = min_size(a, b);
                }
            count++;
        }
        above = row_start;
    }
    return count;
}

void reach_find_regions(const part_map *map, double least_area, pixel_run *runs, size_t room,
                        void (*found)(void *user, size_t part, const region *r), void *user) {
    const uint32_t count = join_runs(map, runs, room);
    for (uint32_t i = 0; i < count; i++)
        reach_add_run(&runs[root_of(runs, i)].sums, runs[i].y, runs[i].first, runs[i].end);
    for (uint32_t i = 0; i < count; i++)
        if (runs[i].parent == i && runs[i].sums.count >= least_area) {
            const region r = reach_region_of(&runs[i].sums);
            found(user, runs[i].part, &r);
        }
}
