/* Finds the blink of a red LED. A red sleeve also turns pixels red and back, but it does so frame
 * after frame, along its way or at its own edge. An LED does it all at once, twice, and in one
 * place that had nothing red near it. */
#include <stdlib.h>
#include <string.h>

#include "base/image.h"
#include "tracking/sleeves/feed.h"

enum { MAX_PIXELS = 480 * 270, TILE = 16, MAX_FRAMES = 4000, QUIET_FRAMES = 3 };
enum { MIN_JUMP = 45, MIN_PIXELS = 2, NEAR = 3, RUN = 32 };
static const double search_s = 15, longest_flash_s = 2;

/* Pixels of a tile that became much redder in a frame, and much less red. */
typedef struct changes {
    uint16_t on, off;
    uint16_t fresh; /* those of `on` that are much redder than anything near them was */
} changes;

typedef struct watch {
    reach_image image;
    const double *times_s;
    size_t columns, rows, frames;
    int16_t *redness; /* of the last two frames */
    changes *tiles;   /* [frame][row][column] */
} watch;

static int reddest_near(const watch *w, const int16_t *redness, size_t x, size_t y) {
    int most = INT16_MIN;
    for (size_t v = y - min_size(y, NEAR); v < min_size(y + NEAR + 1, w->image.height); v++)
        for (size_t u = x - min_size(x, NEAR); u < min_size(x + NEAR + 1, w->image.width); u++)
            most = redness[v * w->image.width + u] > most ? redness[v * w->image.width + u] : most;
    return most;
}

/* Most runs of pixels have none, and this loop is vectorised. */
static bool has_jump(const int16_t *now, const int16_t *before) {
    int16_t jumps = 0;
    for (size_t i = 0; i < RUN; i++)
        jumps = (int16_t)(jumps | (abs(now[i] - before[i]) >= MIN_JUMP));
    return jumps;
}

static void note_changes(watch *w) {
    const size_t width = w->image.width, count = width * w->image.height;
    int16_t *now = w->redness + w->frames % 2 * count;
    const int16_t *before = w->frames ? w->redness + (w->frames - 1) % 2 * count : now;
    changes *tiles = w->tiles + w->frames++ * w->rows * w->columns;
    memset(tiles, 0, w->rows * w->columns * sizeof *tiles);
    const uint8_t *rgb = w->image.pixels;
    for (size_t i = 0; i < count; i++, rgb += 3)
        now[i] = (int16_t)(rgb[0] - (rgb[1] > rgb[2] ? rgb[1] : rgb[2]));
    for (size_t i = 0; i < count; i++) {
        if (i % RUN == 0 && i + RUN <= count && !has_jump(now + i, before + i)) {
            i += RUN - 1;
            continue;
        }
        if (abs(now[i] - before[i]) < MIN_JUMP || (now[i] < MIN_JUMP && before[i] < MIN_JUMP))
            continue;
        const size_t x = i % width, y = i / width;
        changes *tile = &tiles[y / TILE * w->columns + x / TILE];
        if (now[i] < before[i]) {
            tile->off++;
        } else {
            tile->on++;
            tile->fresh += now[i] - reddest_near(w, before, x, y) >= MIN_JUMP;
        }
    }
}

/* In a tile and those around it, from frame `first` to `end` - 1 as far as there are any. */
static changes changes_near(const watch *w, size_t tile, ptrdiff_t first, size_t end) {
    const range frames = inside(first, 1, end - first, w->frames),
                rows = inside((ptrdiff_t)(tile / w->columns) - 1, 1, 3, w->rows),
                columns = inside((ptrdiff_t)(tile % w->columns) - 1, 1, 3, w->columns);
    size_t on = 0, off = 0;
    for (size_t f = frames.first; f < frames.first + frames.count; f++)
        for (size_t y = rows.first; y < rows.first + rows.count; y++)
            for (size_t x = columns.first; x < columns.first + columns.count; x++) {
                const changes *c =
                    &w->tiles[((first + f) * w->rows + y - 1) * w->columns + tile + x - 1];
                on += c->on;
                off += c->off;
            }
    return (changes){min_size(on, UINT16_MAX), min_size(off, UINT16_MAX)};
}

/* An exposure that the switch falls into spreads it over two frames. */
static bool is_flash(const watch *w, size_t frame, size_t tile) {
    const size_t tiles = w->rows * w->columns;
    const ptrdiff_t start = (ptrdiff_t)frame;
    if (w->tiles[frame * tiles + tile].fresh < MIN_PIXELS)
        return false;
    const size_t lit = changes_near(w, tile, start, frame + 2).on;
    for (size_t end = frame + 1; end < w->frames; end++) {
        if (!w->tiles[end * tiles + tile].off)
            continue;
        const size_t dark = changes_near(w, tile, (ptrdiff_t)end, end + 2).off;
        if (3 * dark < lit)
            continue;
        const changes all = changes_near(w, tile, start - QUIET_FRAMES, end + 2);
        const changes after = changes_near(w, tile, (ptrdiff_t)end + 2, end + 2 + QUIET_FRAMES);
        const size_t stray = all.on - lit + all.off - dark + after.off;
        return 8 * stray < lit && dark < 3 * lit &&
               w->times_s[end] - w->times_s[frame] <= longest_flash_s;
    }
    return false;
}

static reach_status watch_source(const reach_context *context, reach_source *source, watch *w,
                                 size_t frames, double *time_s, reach_error *error) {
    for (size_t count = 1; count && w->frames < frames;) {
        TRY(reach_progress(context, REACH_STAGE_FLASH, (double)w->frames / (double)frames, error));
        TRY(source->read(source, &(reach_frame){w->image}, &count, error));
        if (count)
            note_changes(w);
    }
    const size_t tiles = w->rows * w->columns;
    for (size_t i = 0; i < w->frames * tiles && isnan(*time_s); i++)
        if (is_flash(w, i / tiles, i % tiles))
            *time_s = w->times_s[i / tiles] - w->times_s[0];
    return REACH_OK;
}

reach_status reach_find_flash(reach_context *context, reach_source *source, double *time_s,
                              reach_error *error) {
    *time_s = NAN;
    TRY(check_image_size(source->width, source->height, error));
    const double scale = fmin(sqrt(MAX_PIXELS / (double)(source->width * source->height)), 1);
    const size_t width = (size_t)ceil(scale * (double)source->width),
                 height = (size_t)ceil(scale * (double)source->height);
    size_t frames = 0;
    while (frames < min_size(source->frame_count, MAX_FRAMES) &&
           source->times_s[frames] - source->times_s[0] < search_s)
        frames++;
    watch w = {{reach_allocate(context, width * height, 3), width, height, 0},
               source->times_s,
               divide_up(width, TILE),
               divide_up(height, TILE),
               .redness = reach_allocate(context, 2 * width * height, sizeof *w.redness)};
    w.tiles = reach_allocate(context, frames * w.rows * w.columns, sizeof *w.tiles);
    const reach_status status = w.image.pixels && w.redness && w.tiles
                                    ? watch_source(context, source, &w, frames, time_s, error)
                                    : OUT_OF_MEMORY(error);
    reach_free(context, w.image.pixels);
    reach_free(context, w.redness);
    reach_free(context, w.tiles);
    return status;
}
