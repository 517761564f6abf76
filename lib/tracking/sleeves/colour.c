/* A quadratic logistic regression for each part: equation 1 of Allin et al. (2010). Each camera has
 * its own, since a colour that one background has is still a good sign in the other views. */
#include <string.h>

#include "base/context.h"
#include "base/fit.h"
#include "tracking/sleeves/arm.h"

enum { BIN_WIDTH = 8, LEVELS = 256 / BIN_WIDTH, BINS = LEVELS * LEVELS * LEVELS, MAX_STEPS = 30 };

static const double threshold = 0.75; /* the paper's */
/* The light changes, a part turns in it, and cameras move their black level. So a part's colours
 * also count as they would be after each of these. */
typedef struct relighting {
    double gain, offset;
} relighting;
static const relighting lights[] = {{1}, {1}, {0.75}, {0.88}, {1.12}, {1.28}, {1, -16}, {1, 16}};
/* A part's pixels weigh 1 in all. These are the weights of the rest of the picture, and of colours
 * that it does not show at all. */
static const double background_weight = 3, unknown_weight = 0.1;
static const double other_views_weight = 0.1, ridge = 1e-7;

typedef struct histogram {
    float inside[BINS], outside[BINS];
    uint16_t filled[BINS];
} histogram;

typedef struct colour_job {
    const picture *pictures;
    size_t count;
    viewpoint *viewpoints;
    histogram *scratch; /* for each worker */
    /* For each picture and part, a list of the pixels that are well inside it. */
    uint32_t *pixels;
    range lists[REACH_MAX_CAMERAS][REACH_PARTS];
} colour_job;

static size_t bin_of(const uint8_t *rgb, relighting light) {
    size_t bin = 0;
    for (int c = 0; c < 3; c++) {
        const double level = rgb[c] * light.gain + light.offset;
        bin = bin * LEVELS + (level < 0 ? 0 : min_size((size_t)level, 255)) / BIN_WIDTH;
    }
    return bin;
}

/* How many of a pixel and its four neighbours are of the part. */
static int count_around(const part_map *map, size_t x, size_t y, size_t part) {
    const uint8_t *p = map->parts + y * map->width + x, wanted = (uint8_t)(part + 1);
    return (*p == wanted) + (p[-1] == wanted) + (p[1] == wanted) + (*(p - map->width) == wanted) +
           (p[map->width] == wanted);
}

/* The pixels on a part's border are blends, so they are left out unless there are no others. */
static size_t list_pixels(const part_map *map, size_t part, uint32_t *pixels) {
    size_t count = 0;
    for (int wanted = 5; wanted >= 4 && !count; wanted--)
        for (size_t y = 1; y + 1 < map->height; y++)
            for (size_t x = 1; x + 1 < map->width; x++)
                if (map->parts[y * map->width + x] == part + 1 &&
                    count_around(map, x, y, part) >= wanted)
                    pixels[count++] = (uint32_t)(y * map->width + x);
    return count;
}

static void fill_histogram(const colour_job *job, size_t view, size_t part, histogram *h) {
    memset(h, 0, sizeof *h);
    double total = 0;
    for (size_t i = 0; i < job->count; i++)
        total += (i == view ? 1 : other_views_weight) * (double)job->lists[i][part].count;
    for (size_t i = 0; i < job->count; i++) {
        const range list = job->lists[i][part];
        const size_t copies = COUNT_OF(lights);
        const float weight = (float)((i == view ? 1 : other_views_weight) / total / (double)copies);
        for (size_t k = 0; k < list.count * copies; k++)
            h->inside[bin_of(job->pictures[i].image.pixels +
                                 (size_t)3 * job->pixels[list.first + k / copies],
                             lights[k % copies])] += weight;
    }

    const picture *own = &job->pictures[view];
    const float weight = (float)(background_weight / (double)(own->map.width * own->map.height));
    for (size_t y = 1; y + 1 < own->map.height; y++)
        for (size_t x = 1; x + 1 < own->map.width; x++)
            if (!count_around(&own->map, x, y, part))
                h->outside[bin_of(image_row(&own->image, y) + 3 * x, lights[0])] += weight;
    for (int i = 0; i < 6 * 6 * 6; i++)
        h->outside[bin_of((uint8_t[]){i % 6 * 51, i / 6 % 6 * 51, i / 36 * 51}, lights[0])] +=
            (float)(unknown_weight / (6 * 6 * 6));
}

/* In the kernel's order, but with levels from -1 to 1. */
static void terms_of(size_t bin, double terms[COLOUR_TERMS]) {
    double level[3];
    for (int c = 3; c--; bin /= LEVELS)
        level[c] = ((double)(bin % LEVELS) * BIN_WIDTH + (BIN_WIDTH - 1) / 2.0) / 128 - 1;
    const double r = level[0], g = level[1], b = level[2];
    memcpy(terms, (double[]){1, r, g, b, r * r, r * g, r * b, g * g, g * b, b * b},
           sizeof(double[COLOUR_TERMS]));
}

/* Returns the loss at the weights, and sets up Newton's step from them. */
static double linearise(const histogram *h, size_t count, const double *weights,
                        least_squares *step) {
    *step = (least_squares){COLOUR_TERMS};
    double loss = 0;
    for (size_t k = 0; k < COLOUR_TERMS; k++) {
        step->right[k] = -ridge * weights[k];
        loss += ridge * weights[k] * weights[k] / 2;
    }
    for (size_t i = 0; i < count; i++) {
        const double inside = h->inside[h->filled[i]], all = inside + h->outside[h->filled[i]];
        double terms[COLOUR_TERMS], logit = 0;
        terms_of(h->filled[i], terms);
        for (size_t k = 0; k < COLOUR_TERMS; k++)
            logit += weights[k] * terms[k];
        if (logit < -12 && inside == 0) /* most colours soon are, and count for nothing */
            continue;
        const double odds = exp(fmax(fmin(logit, 30), -30)), p = odds / (1 + odds);
        const double curvature = all * p / (1 + odds);
        loss += all * fmax(log1p(odds), logit) - inside * logit;
        add_equation(step, 0, COLOUR_TERMS, terms, (inside - all * p) / curvature, curvature);
    }
    return loss;
}

static void regress(histogram *h, double weights[COLOUR_TERMS]) {
    size_t count = 0;
    for (size_t bin = 0; bin < BINS; bin++)
        if (h->inside[bin] + h->outside[bin] > 0)
            h->filled[count++] = (uint16_t)bin;
    double trial[COLOUR_TERMS] = {0}, step[COLOUR_TERMS] = {0}, least = INFINITY;
    for (int i = 0; i < MAX_STEPS; i++) {
        least_squares problem;
        const double loss = linearise(h, count, trial, &problem);
        const bool better = loss < least, settled = better && loss > 0.995 * least;
        if (better) {
            least = loss;
            memcpy(weights, trial, sizeof trial);
        }
        if (settled || (better && !reach_solve(&problem, ridge, step)))
            break;
        for (size_t k = 0; k < COLOUR_TERMS; k++) {
            step[k] *= better ? 1 : 0.5;
            trial[k] = weights[k] + step[k];
        }
    }
}

static void learn_part(const void *argument, size_t task, size_t worker) {
    const colour_job *job = argument;
    const size_t view = task / REACH_PARTS, part = task % REACH_PARTS;
    double weights[COLOUR_TERMS] = {0};
    fill_histogram(job, view, part, &job->scratch[worker]);
    regress(&job->scratch[worker], weights);
    weights[0] -= log(threshold / (1 - threshold));
    for (size_t k = 0; k < COLOUR_TERMS; k++)
        job->viewpoints[view].colours.weights[part][k] =
            (float)(weights[k] / pow(128, (k > 0) + (k > 3)));
}

reach_status reach_learn_colours(const reach_context *context, const picture *labelled,
                                 size_t count, viewpoint *viewpoints, reach_error *error) {
    const size_t tasks = count * REACH_PARTS;
    size_t pixels = 0;
    for (size_t i = 0; i < count; i++)
        pixels += labelled[i].map.width * labelled[i].map.height;
    colour_job job = {labelled, count, viewpoints,
                      reach_allocate(context, min_size(context->threads, tasks), sizeof(histogram)),
                      reach_allocate(context, pixels, sizeof(uint32_t))};
    const bool ready = job.scratch && job.pixels;
    for (size_t i = 0, listed = 0; ready && i < tasks; i++) {
        const size_t view = i / REACH_PARTS, part = i % REACH_PARTS;
        job.lists[view][part] =
            (range){listed, list_pixels(&labelled[view].map, part, job.pixels + listed)};
        listed += job.lists[view][part].count;
    }
    if (ready)
        reach_parallel(context, tasks, learn_part, &job);
    reach_free(context, job.scratch);
    reach_free(context, job.pixels);
    return ready ? REACH_OK : OUT_OF_MEMORY(error);
}
