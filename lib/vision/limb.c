#include "vision/limb.h"

#include <math.h>
#include <string.h>

#include "base/image.h"

/* At the edges, the flow lacks what has left the picture. */
enum { MARGIN = 4, FITS = 4, FEWEST_POINTS = 6 };
static const double memory_s = 0.25;
static const float noise_squared = 20; /* grey levels, summed over a patch */
static const float limb_share = 0.4F;  /* of the energy of the leading points */
static const float slip_px = 3.5F, slip_share = 0.35F;

static size_t cell_count(const limb_tracker *t) {
    return t->columns * t->rows;
}

/* The value below which `part` of the weight lies; 0 with no items. It reorders them. */
static float quantile(ranked *items, size_t count, double part) {
    double wanted = 0;
    for (size_t i = 0; i < count; i++)
        wanted += part * items[i].weight;
    float pivot = 0;
    while (count) {
        pivot = items[count / 2].value;
        size_t below = 0, above = count;
        double lower = 0, equal = 0;
        for (size_t i = 0; i < above;) {
            const ranked item = items[i];
            const size_t to = item.value < pivot ? below++ : item.value > pivot ? --above : i;
            items[i] = items[to];
            items[to] = item;
            lower += item.value < pivot ? item.weight : 0;
            equal += item.value == pivot ? item.weight : 0;
            i += !(item.value > pivot);
        }
        if (wanted < lower) {
            count = below;
        } else if (wanted > lower + equal) {
            wanted -= lower + equal;
            items += above;
            count -= above;
        } else {
            break;
        }
    }
    return pivot;
}

static float size_of(const float vector[2]) {
    return sqrtf(vector[0] * vector[0] + vector[1] * vector[1]);
}

/* Flow is measured where the picture has texture. Elsewhere it only spreads from there. */
static float trust_at(const reach_image *image, size_t x, size_t y) {
    if (x < MARGIN || y < MARGIN || x + MARGIN >= image->width || y + MARGIN >= image->height)
        return 0;
    const uint8_t *green = image_row(image, y) + 3 * x + 1;
    const ptrdiff_t line = (ptrdiff_t)image_stride(image);
    const float change =
        size_of((float[]){(float)(green[3] - green[-3]), (float)(green[line] - green[-line])});
    return fminf(0.05F + change / 8, 1);
}

static void read_flow(const limb_tracker *t, const reach_flow_pair *pair) {
    for (size_t i = 0; i < cell_count(t); i++) {
        limb_point *p = &t->points[i];
        if (p->energy == 0) {
            const size_t row = i / t->columns;
            p->at[0] = ((float)(i % t->columns) + 0.5F) * LIMB_CELL;
            p->at[1] = ((float)row + 0.5F) * LIMB_CELL;
        }
        const size_t x = (size_t)p->at[0], y = (size_t)p->at[1];
        memcpy(p->flow, pair->flow + 2 * (y * pair->first.width + x), sizeof p->flow);
        p->trust = trust_at(&pair->first, x, y);
    }
}

enum { MISS = 2 };

/* Of the flow along an axis, or of how far the camera misses it. Every third point is enough. */
static float median_of(const limb_tracker *t, int axis) {
    size_t count = 0;
    for (size_t i = 0; i < cell_count(t); i += 3) {
        const limb_point *p = &t->points[i];
        t->ranks[count++] = (ranked){axis == MISS ? size_of(p->own) : p->flow[axis], p->trust};
    }
    return quantile(t->ranks, count, 0.5);
}

/* Takes out the affine motion that best fits the points that the last fit missed by under `limit`.
 */
static void refit_camera(const limb_tracker *t, float limit) {
    double sums[3][5] = {{0}}; /* of (1, x, y) times (1, x, y, own) */
    for (const limb_point *p = t->points; p < t->points + cell_count(t); p++) {
        const float miss = size_of(p->own) / limit, nearness = fmaxf(1 - miss * miss, 0);
        const double terms[5] = {1, p->at[0], p->at[1], p->own[0], p->own[1]};
        for (int i = 0; i < 3; i++)
            for (int k = 0; k < 5; k++)
                sums[i][k] += p->trust * nearness * nearness * terms[i] * terms[k];
    }
    for (int i = 0; i < 3; i++) { /* Gauss-Jordan; the small ridge keeps an empty fit at zero */
        sums[i][i] += 1e-3;
        for (int other = 0; other < 3; other++) {
            const double factor = other == i ? 0 : sums[other][i] / sums[i][i];
            for (int k = 0; k < 5; k++)
                sums[other][k] -= factor * sums[i][k];
        }
    }
    for (limb_point *p = t->points; p < t->points + cell_count(t); p++)
        for (int axis = 0; axis < 2; axis++)
            p->own[axis] -=
                (float)(sums[0][3 + axis] / sums[0][0] + p->at[0] * sums[1][3 + axis] / sums[1][1] +
                        p->at[1] * sums[2][3 + axis] / sums[2][2]);
}

static void remove_camera(const limb_tracker *t, limb_step *step) {
    float median[2];
    for (int axis = 0; axis < 2; axis++) {
        median[axis] = median_of(t, axis);
        for (size_t i = 0; i < cell_count(t); i++)
            t->points[i].own[axis] = t->points[i].flow[axis] - median[axis];
    }
    for (int fit = 0; fit < FITS; fit++)
        refit_camera(t, 3 * median_of(t, MISS) + 0.02F);
    step->camera = size_of(median);
    step->clutter = median_of(t, MISS);
}

static float green_at(const reach_image *image, float x, float y) {
    const float right = x - (float)(int)x, down = y - (float)(int)y;
    const uint8_t *top = image_row(image, (int)y) + (ptrdiff_t)3 * (int)x + 1,
                  *bottom = top + image_stride(image);
    const float upper = (float)top[0] + right * (float)(top[3] - top[0]);
    return upper + down * ((float)bottom[0] + right * (float)(bottom[3] - bottom[0]) - upper);
}

static bool holds_patch(const reach_image *image, float x, float y) {
    return x >= 1 && y >= 1 && x + 2 < (float)image->width && y + 2 < (float)image->height;
}

/* Over a plain wall or along an edge, the flow can miss the camera's motion, which then looks like
 * the point's own. So this fits how much of that the patch around the point really shows. */
static void weigh_evidence(limb_point *p, const reach_flow_pair *pair) {
    const int column = (int)p->at[0], row = (int)p->at[1];
    const float moved[2] = {(float)column + p->flow[0], (float)row + p->flow[1]};
    const float still[2] = {moved[0] - p->own[0], moved[1] - p->own[1]};
    p->seen = p->claimed = 0;
    if (p->trust == 0 || !holds_patch(&pair->second, moved[0], moved[1]) ||
        !holds_patch(&pair->second, still[0], still[1]))
        return;
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++) {
            const float base = green_at(&pair->second, still[0] + (float)x, still[1] + (float)y);
            const float claim =
                green_at(&pair->second, moved[0] + (float)x, moved[1] + (float)y) - base;
            p->seen +=
                claim * ((float)image_row(&pair->first, row + y)[3 * (column + x) + 1] - base);
            p->claimed += claim * claim;
        }
}

/* From 0 to 1, with some room for the noise in the fit. */
static float belief(float seen, float claimed, size_t patches) {
    const float part =
        (seen / (claimed + noise_squared * (float)max_size(patches, 1)) - 0.3F) / 0.5F;
    return part < 0 ? 0 : part > 1 ? 1 : part;
}

static void find_velocity(limb_tracker *t, float decay, limb_step *step) {
    const size_t cells = cell_count(t);
    for (size_t i = 0; i < cells; i++) {
        limb_point *p = &t->points[i];
        const float speed = belief(p->seen, p->claimed, 1) * size_of(p->own);
        p->energy = decay * p->energy + speed * speed;
        t->ranks[i] = (ranked){p->energy, 1};
    }
    t->limb_energy = limb_share * quantile(t->ranks, cells, 1 - FEWEST_POINTS / (double)cells);
    for (int axis = 0; axis < 2; axis++) {
        size_t count = 0;
        float seen = 0, claimed = 0;
        for (const limb_point *p = t->points; p < t->points + cells; p++)
            if (p->energy > t->limb_energy && p->trust > 0) {
                t->ranks[count++] = (ranked){p->own[axis], p->energy};
                seen += p->seen;
                claimed += p->claimed;
            }
        step->velocity[axis] = belief(seen, claimed, count) * quantile(t->ranks, count, 0.5);
    }
}

static bool has_slipped(const limb_tracker *t, const limb_step *step) {
    const size_t cells = cell_count(t);
    for (size_t i = 0; i < cells; i++) {
        const limb_point *p = &t->points[i];
        t->ranks[i] = (ranked){belief(p->seen, p->claimed, 1) * size_of(p->own), 1};
    }
    const float fastest = quantile(t->ranks, cells, 1 - FEWEST_POINTS / (double)cells);
    return fastest > slip_px && size_of(step->velocity) < slip_share * fastest;
}

/* Where points meet, the one with the most energy stays. Cells that are left empty get new ones. */
static void move_points(limb_tracker *t) {
    memset(t->moved, 0, cell_count(t) * sizeof *t->moved);
    for (const limb_point *p = t->points; p < t->points + cell_count(t); p++) {
        const float x = p->at[0] + p->flow[0], y = p->at[1] + p->flow[1];
        if (!(x >= 0 && y >= 0 && x < (float)(t->columns * LIMB_CELL) &&
              y < (float)(t->rows * LIMB_CELL)))
            continue;
        limb_point *cell = &t->moved[(size_t)y / LIMB_CELL * t->columns + (size_t)x / LIMB_CELL];
        if (p->energy > cell->energy)
            *cell = (limb_point){{x, y}, p->energy};
    }
    limb_point *spare = t->points;
    t->points = t->moved;
    t->moved = spare;
}

bool reach_limb_start(const reach_context *context, size_t columns, size_t rows,
                      limb_tracker *tracker) {
    const size_t cells = columns * rows;
    *tracker =
        (limb_tracker){columns, rows, reach_allocate_zeroed(context, cells, sizeof(limb_point)),
                       reach_allocate(context, cells, sizeof(limb_point)),
                       reach_allocate(context, cells, sizeof(ranked))};
    return tracker->points && tracker->moved && tracker->ranks;
}

void reach_limb_free(const reach_context *context, limb_tracker *tracker) {
    reach_free(context, tracker->points);
    reach_free(context, tracker->moved);
    reach_free(context, tracker->ranks);
}

bool reach_limb_lags(const limb_tracker *tracker, const float shift[2], const float *flow) {
    float found = 0, expected = 0;
    for (const limb_point *p = tracker->points; p < tracker->points + cell_count(tracker); p++)
        if (p->energy > tracker->limb_energy) {
            const float *own =
                flow + 2 * ((size_t)p->at[1] * tracker->columns * LIMB_CELL + (size_t)p->at[0]);
            found += own[0] * shift[0] + own[1] * shift[1];
            expected += shift[0] * shift[0] + shift[1] * shift[1];
        }
    return found < expected / 2;
}

void reach_limb_guess(const limb_tracker *tracker, const float shift[2], float *flow) {
    for (size_t y = 0; y < tracker->rows * LIMB_CELL; y++) {
        const limb_point *row = tracker->points + y / LIMB_CELL * tracker->columns;
        for (size_t x = 0; x < tracker->columns * LIMB_CELL; x++)
            for (int axis = 0; axis < 2; axis++)
                *flow++ = row[x / LIMB_CELL].energy > tracker->limb_energy / 2 ? shift[axis] : 0;
    }
}

limb_step reach_limb_step(limb_tracker *tracker, const reach_flow_pair *pair, double elapsed_s,
                          bool checks_slip) {
    limb_step step;
    read_flow(tracker, pair);
    remove_camera(tracker, &step);
    for (size_t i = 0; i < cell_count(tracker); i++)
        weigh_evidence(&tracker->points[i], pair);
    find_velocity(tracker, (float)exp(-elapsed_s / memory_s), &step);
    step.slipped = checks_slip && has_slipped(tracker, &step);
    move_points(tracker);
    return step;
}
