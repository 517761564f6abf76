#include "vision/tvl1.h"

#include <math.h>
#include <string.h>

#include "base/image.h"

enum { LEVELS = 5, SMALLEST_SIDE = 16, ROUNDS = 10, ITERATIONS = 30 };
enum { BAND_PIXELS = 1 << 13 }; /* less than this is not worth a thread */
static const double level_scale = 0.8;

typedef struct plane {
    float *values;
    size_t width, height, stride;
} plane;

typedef struct solver {
    const kernel_set *kernels;
    const reach_context *context; /* NULL for one band, on this thread */
    watch *watch;
    const reach_flow_pair *pair;
    size_t level, level_count, bands;
    tvl1_effort effort;
    plane images[LEVELS][2];
    plane flow[2];  /* a copy of the flow: the coarser level's, or the median's input */
    float *texels;  /* of the level's second image */
    float *state;   /* TVL1_PLANES rows for each y, after as many zero rows */
    float *changes; /* for each row */
    float *scratch; /* for each band */
    float *columns; /* where each column lies in the planes that it is resampled from */
    size_t width, height, stride, scratch_floats;
    _Alignas(CACHE_LINE) float cubic[TVL1_PHASES][16];
} solver;

static size_t stride_for(size_t width) {
    return round_up(width, TVL1_MARGIN) + TVL1_MARGIN;
}
static size_t bordered(size_t size) {
    return size + (size_t)2 * TVL1_BORDER;
}

static float *carve(float *workspace, size_t *used, size_t floats) {
    const size_t at = *used;
    *used += round_up(floats, LINE_FLOATS);
    return workspace ? workspace + at : NULL;
}

/* Returns the size of the workspace, which may be NULL. */
static size_t lay_out(solver *s, size_t width, size_t height, size_t bands, float *workspace) {
    const size_t stride = stride_for(width);
    size_t used = 0;
    s->scratch_floats = 5 * stride + TVL1_MARGIN;
    s->scratch = carve(workspace, &used, bands * s->scratch_floats);
    s->columns = carve(workspace, &used, width);
    s->changes = carve(workspace, &used, height);
    s->state = carve(workspace, &used,
                     (height + 2) * TVL1_PLANES * stride); /* the last is only prefetched */
    s->texels = carve(workspace, &used, 4 * bordered(width) * bordered(height));
    for (int i = 0; i < 2; i++)
        s->flow[i].values = carve(workspace, &used, height * stride);
    s->level_count = 0;
    do {
        for (int i = 0; i < 2; i++)
            s->images[s->level_count][i] =
                (plane){carve(workspace, &used, width * height), width, height, width};
        width = lrint((double)width * level_scale);
        height = lrint((double)height * level_scale);
    } while (++s->level_count < LEVELS && min_size(width, height) >= SMALLEST_SIDE);
    return used;
}

size_t reach_tvl1_floats(size_t width, size_t height, size_t bands) {
    solver s;
    return lay_out(&s, width, height, bands, NULL);
}

static float *state_row(const solver *s, size_t y) {
    return s->state + (y + 1) * TVL1_PLANES * s->stride;
}

static float *plane_row(const plane *p, size_t y) {
    return p->values + y * p->stride;
}

/* Something done to each row of the level, in any order. */
typedef void row_function(const solver *s, size_t y, float *scratch);

typedef struct row_job {
    const solver *solver;
    row_function *function;
} row_job;

static void do_band(const void *argument, size_t band, size_t worker) {
    (void)worker;
    const row_job *job = argument;
    const solver *s = job->solver;
    const range rows = even_part(s->height, s->bands, band);
    for (size_t y = rows.first; y < rows.first + rows.count; y++)
        job->function(s, y, s->scratch + band * s->scratch_floats);
}

static void each_row(const solver *s, row_function *function) {
    reach_parallel(s->context, s->bands, do_band, &(row_job){s, function});
}

static void enter_level(solver *s, size_t level) {
    s->level = level;
    s->width = s->images[level][0].width;
    s->height = s->images[level][0].height;
    s->stride = stride_for(s->width);
    const size_t worthwhile = min_size(divide_up(s->width * s->height, BAND_PIXELS), s->height);
    s->bands = s->context ? min_size(s->context->threads, worthwhile) : 1;
}

/* OpenCV's grey, in its fixed point. */
static void grey_row(const solver *s, size_t y, float *scratch) {
    (void)scratch;
    for (int i = 0; i < 2; i++) {
        const uint8_t *rgb = image_row(i ? &s->pair->second : &s->pair->first, y);
        float *grey = plane_row(&s->images[0][i], y);
        for (size_t x = 0; x < s->width; x++, rgb += 3)
            grey[x] = (float)((rgb[0] * 9798 + rgb[1] * 19235 + rgb[2] * 3735 + 16384) >> 15);
    }
}

/* Where the centre of an output lies among `size` samples. */
static float source_of(size_t output, double step, size_t size) {
    return fminf(fmaxf((float)(((double)output + 0.5) * step - 0.5), 0), (float)(size - 1));
}

static void locate_columns(const solver *s, const plane *from, double step) {
    for (size_t x = 0; x < s->width; x++)
        s->columns[x] = source_of(x, step, from->width);
}

/* Row y of a bilinear resize of two planes, without antialiasing, times `gain`. */
static void resample_rows(const solver *s, const plane from[2], double step, float gain, size_t y,
                          float *const to[2], float (*restrict pairs)[2]) {
    const size_t width = from->width;
    const float line = source_of(y, step, from->height), down = line - floorf(line);
    const size_t top = (size_t)line, bottom = min_size(top + 1, from->height - 1);
    const float *upper[2] = {plane_row(&from[0], top), plane_row(&from[1], top)};
    const float *lower[2] = {plane_row(&from[0], bottom), plane_row(&from[1], bottom)};
    for (size_t x = 0; x < width; x++)
        for (size_t i = 0; i < 2; i++)
            pairs[x][i] = gain * (upper[i][x] + down * (lower[i][x] - upper[i][x]));
    pairs[width][0] = pairs[width][1] = 0;
    for (size_t x = 0; x < s->width; x++) {
        const int left = (int)s->columns[x];
        const float across = s->columns[x] - (float)left;
        for (size_t i = 0; i < 2; i++)
            to[i][x] = pairs[left][i] + across * (pairs[left + 1][i] - pairs[left][i]);
    }
}

static void shrink_row(const solver *s, size_t y, float *scratch) {
    const plane *to = s->images[s->level];
    resample_rows(s, s->images[s->level - 1], 1 / level_scale, 1, y,
                  (float *[]){plane_row(&to[0], y), plane_row(&to[1], y)}, (void *)scratch);
}

static float *texel_row(const solver *s, size_t y) {
    return s->texels + 4 * bordered(s->width) * y;
}

/* Gradients are centred differences, with the edge repeated. */
static void texture_row(const solver *s, size_t y) {
    const plane *image = &s->images[s->level][1];
    const float *here = plane_row(image, y), *above = plane_row(image, y ? y - 1 : 0);
    const float *below = plane_row(image, min_size(y + 1, s->height - 1));
    const size_t border = (size_t)4 * TVL1_BORDER, last = s->width - 1;
    float *texels = texel_row(s, y + TVL1_BORDER);
    memset(texels, 0, border * sizeof *texels);
    texels += border;
    for (size_t x = 0; x <= last; x++, texels += 4) {
        const float texel[4] = {here[x], (here[x + (x < last)] - here[x - (x > 0)]) / 2,
                                (below[x] - above[x]) / 2, 0};
        memcpy(texels, texel, sizeof texel);
    }
    memset(texels, 0, border * sizeof *texels);
}

static void read_guess(const solver *s, size_t y, float *row) {
    const size_t width = s->pair->first.width, height = s->pair->first.height;
    const float *guess = s->pair->flow + 2 * width * ((2 * y + 1) * height / (2 * s->height));
    const float scale = (float)s->width / (float)width;
    for (size_t x = 0; x < s->width; x++)
        for (size_t i = 0; i < 2; i++)
            row[(TVL1_U1 + i) * s->stride + x] =
                scale * guess[2 * ((2 * x + 1) * width / (2 * s->width)) + i];
}

static void start_row(const solver *s, size_t y, float *scratch) {
    float *row = state_row(s, y);
    memset(row, 0, TVL1_PLANES * s->stride * sizeof *row);
    texture_row(s, y);
    if (s->level + 1 == s->level_count) {
        if (s->effort.guessed)
            read_guess(s, y, row);
        return;
    }
    const double step = (double)s->flow->height / (double)s->height;
    resample_rows(s, s->flow, step, (float)(1 / level_scale), y,
                  (float *[]){row + TVL1_U1 * s->stride, row + TVL1_U2 * s->stride},
                  (void *)scratch);
}

static void copy_flow_row(const solver *s, size_t y, float *scratch) {
    (void)scratch;
    for (size_t i = 0; i < 2; i++)
        memcpy(plane_row(&s->flow[i], y), state_row(s, y) + (TVL1_U1 + i) * s->stride,
               s->stride * sizeof(float));
}

static void warp_row(const solver *s, size_t y, float *scratch) {
    const tvl1_texture second = {s->texels, s->width, s->height, 4 * bordered(s->width), s->cubic};
    s->kernels->tvl1->warp(state_row(s, y), s->stride, y, plane_row(&s->images[s->level][0], y),
                           &second);
    copy_flow_row(s, y, scratch);
}

static void median_row(const solver *s, size_t y, float *scratch) {
    for (size_t i = 0; i < 2; i++) {
        const float *rows[5];
        for (size_t k = 0; k < 5; k++)
            rows[k] = plane_row(&s->flow[i], min_size(max_size(y + k, 2) - 2, s->height - 1));
        s->kernels->tvl1->median(state_row(s, y) + (TVL1_U1 + i) * s->stride, rows, s->stride,
                                 s->width, scratch);
    }
}

typedef struct sweep_job {
    const solver *solver;
    bool median_first;
} sweep_job;

/* One iteration, in one pass over memory. The dual step of the band's last row is left, since it
 * needs the next band's new flow, and that band needs its old value. */
static void sweep_band(const void *argument, size_t band, size_t worker) {
    (void)worker;
    const sweep_job *job = argument;
    const solver *s = job->solver;
    const range rows = even_part(s->height, s->bands, band);
    for (size_t y = rows.first; y < rows.first + rows.count; y++) {
        if (job->median_first)
            median_row(s, y, s->scratch + band * s->scratch_floats);
        s->changes[y] =
            s->kernels->tvl1->primal(state_row(s, y), s->stride, s->width, s->effort.exact);
        if (y > rows.first)
            s->kernels->tvl1->dual(state_row(s, y - 1), s->stride, s->width, false,
                                   s->effort.exact);
    }
}

static void finish_band(const void *argument, size_t band, size_t worker) {
    (void)worker;
    const solver *s = argument;
    const range rows = even_part(s->height, s->bands, band);
    s->kernels->tvl1->dual(state_row(s, rows.first + rows.count - 1), s->stride, s->width,
                           band + 1 == s->bands, s->effort.exact);
}

/* Returns whether the flow has settled. */
static bool iterate(const solver *s, bool median_first) {
    reach_parallel(s->context, s->bands, sweep_band, &(sweep_job){s, median_first});
    reach_parallel(NULL, s->bands, finish_band, s);
    double change = 0;
    for (size_t y = 0; y < s->height; y++)
        change += s->changes[y];
    return change <= s->effort.settled_px * s->effort.settled_px * (double)(s->width * s->height);
}

static void solve_level(solver *s) {
    const size_t border_bytes = (size_t)TVL1_BORDER * 4 * bordered(s->width) * sizeof(float);
    memset(texel_row(s, 0), 0, border_bytes);
    memset(texel_row(s, TVL1_BORDER + s->height), 0, border_bytes);
    memset(s->state, 0, TVL1_PLANES * s->stride * sizeof(float));
    if (s->level + 1 < s->level_count)
        locate_columns(s, s->flow, (double)s->flow->width / (double)s->width);
    each_row(s, start_row);
    for (int i = 0; i < 2; i++)
        s->flow[i] = (plane){s->flow[i].values, s->width, s->height, s->stride};

    for (int warp = 0; warp < s->effort.warps; warp++)
        for (int i = 0; i < ROUNDS * ITERATIONS; i++) {
            const bool new_round = i % ITERATIONS == 0;
            if (new_round)
                each_row(s, i ? copy_flow_row : warp_row);
            if (cancelled(s->watch))
                return;
            if (iterate(s, new_round))
                break;
        }
}

static void output_row(const solver *s, size_t y, float *scratch) {
    (void)scratch;
    const float *row = state_row(s, y);
    float *to = s->pair->flow + 2 * y * s->width;
    for (size_t x = 0; x < s->width; x++) {
        to[2 * x] = row[TVL1_U1 * s->stride + x];
        to[2 * x + 1] = row[TVL1_U2 * s->stride + x];
    }
}

/* Keys' cubic, with a = -0.75. */
static float cubic(float distance) {
    const float a = -0.75F, d = fabsf(distance);
    return d <= 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : a * (((d - 5) * d + 8) * d - 4);
}

void reach_tvl1(const reach_context *context, bool banded, tvl1_effort effort,
                const reach_flow_pair *pair, float *workspace) {
    solver s = {reach_kernels_for(context->isa), banded ? context : NULL, context->watch, pair,
                .effort = effort};
    lay_out(&s, pair->first.width, pair->first.height, banded ? context->threads : 1, workspace);
    for (int phase = 0; phase < TVL1_PHASES; phase++)
        for (int i = 0; i < 16; i++) {
            const int tap = i / 4 - 1;
            s.cubic[phase][i] = cubic((float)tap - (float)phase / TVL1_PHASES);
        }

    for (size_t level = 0; level < s.level_count; level++) {
        enter_level(&s, level);
        if (level)
            locate_columns(&s, s.images[level - 1], 1 / level_scale);
        each_row(&s, level ? shrink_row : grey_row);
    }
    for (size_t level = s.level_count; level--;) {
        enter_level(&s, level);
        solve_level(&s);
        if (cancelled(s.watch))
            return;
        each_row(&s, level ? copy_flow_row : output_row);
    }
}
