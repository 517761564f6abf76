/* The video of `reach track --overlay`. */
#include <math.h>
#include <string.h>

#include "rig.h"

enum { TILE_SIDE = 540, BORDER = 3, ELLIPSE_CORNERS = 32 };

typedef struct colour {
    uint8_t rgb[3];
} colour;

static const colour white = {{255, 255, 255}}, black = {{0, 0, 0}}, unused = {{255, 0, 255}},
                    part_colours[REACH_PARTS] = {
                        {{255, 70, 70}}, {{70, 255, 70}}, {{90, 160, 255}}};

typedef struct overlay {
    const reach_reconstruction *result;
    reach_source *const *sources;
    size_t count, tiles, columns, width, height; /* the size of a tile */
    size_t next[REACH_MAX_CAMERAS];
} overlay;

/* A source's picture, on its tile. */
typedef struct canvas {
    reach_image image;
    double scale;
} canvas;

static canvas canvas_for(const reach_source *source) {
    const double scale = TILE_SIDE / fmax((double)source->width, (double)source->height);
    return (canvas){{NULL, (size_t)ceil(scale * (double)source->width - 1e-6),
                     (size_t)ceil(scale * (double)source->height - 1e-6)},
                    scale};
}

static void paint_pixel(const reach_image *image, size_t x, size_t y, colour c) {
    if (x < image->width && y < image->height)
        memcpy(image->pixels + y * image->stride + 3 * x, c.rgb, 3);
}

/* With round ends. Points are in the source's pixels, and the radius is in the tile's. */
static void draw_line(const canvas *on, reach_pixel from, reach_pixel to, int radius, colour c) {
    const double x = (from.x + 0.5) * on->scale, y = (from.y + 0.5) * on->scale,
                 dx = (to.x - from.x) * on->scale, dy = (to.y - from.y) * on->scale;
    if (!(hypot(x, y) + hypot(dx, dy) < 8 * TILE_SIDE))
        return;
    const int steps = (int)hypot(dx, dy) + 1;
    for (int i = 0; i <= steps; i++)
        for (int v = -radius; v <= radius; v++)
            for (int u = -radius; u <= radius; u++)
                if (u * u + v * v <= radius * radius)
                    paint_pixel(&on->image, lround(x + dx * i / steps - 0.5) + u,
                                lround(y + dy * i / steps - 0.5) + v, c);
}

static reach_pixel corner_of(const reach_ellipse *e, int index) {
    const double angle = 2 * M_PI * index / ELLIPSE_CORNERS, c = cos(angle), s = sin(angle);
    return (reach_pixel){e->centre.x + c * e->major.x + s * e->minor.x,
                         e->centre.y + c * e->major.y + s * e->minor.y};
}

static void draw_view(const canvas *on, const reach_view *view) {
    for (size_t k = 0; k < REACH_PARTS; k++)
        for (int i = 0; i < ELLIPSE_CORNERS; i++)
            draw_line(on, corner_of(&view->parts[k], i), corner_of(&view->parts[k], i + 1), 1,
                      part_colours[k]);
    for (size_t k = 0; k + 1 < REACH_JOINTS; k++)
        draw_line(on, view->joints[k], view->joints[k + 1], 1, white);
    for (size_t k = 0; k < REACH_JOINTS; k++) {
        draw_line(on, view->joints[k], view->joints[k], 5, black);
        draw_line(on, view->joints[k], view->joints[k], 3, white);
    }
    for (size_t y = 0; !view->used && y < on->image.height; y++)
        for (size_t x = 0; x < on->image.width; x++)
            if (x < BORDER || y < BORDER || x + BORDER >= on->image.width ||
                y + BORDER >= on->image.height)
                paint_pixel(&on->image, x, y, unused);
}

static reach_status paint(void *user, size_t index, const reach_image *frame, reach_error *error) {
    overlay *o = user;
    const size_t stride = frame->stride ? frame->stride : 3 * frame->width;
    show_progress(NULL, "Drawing the overlay", (double)index / (double)o->result->trc.frame_count);
    memset(frame->pixels, 0, stride * (frame->height - 1) + 3 * frame->width);
    for (size_t i = 0, tile = 0; i < o->count; i++) {
        const reach_view *view = &o->result->views[index * o->count + i];
        reach_source *source = o->sources[i];
        if (!source)
            continue;
        canvas on = canvas_for(source);
        on.image.pixels = frame->pixels + tile / o->columns * o->height * stride +
                          tile % o->columns * o->width * 3;
        tile++;
        on.image.stride = stride;
        for (; view->frame != SIZE_MAX && o->next[i] <= view->frame; o->next[i]++)
            TRY(source->read(
                source, &(reach_frame){o->next[i] == view->frame ? on.image : (reach_image){0}},
                &(size_t){1}, error));
        draw_view(&on, view);
    }
    return REACH_OK;
}

reach_status save_overlay(const reach_reconstruction *result, reach_source *const *sources,
                          size_t count, const char *path, reach_error *error) {
    overlay o = {.result = result, .sources = sources, .count = count};
    for (size_t i = 0; i < count; i++) {
        if (!sources[i])
            continue;
        o.tiles++;
        const reach_image size = canvas_for(sources[i]).image;
        o.width = size.width > o.width ? size.width : o.width;
        o.height = size.height > o.height ? size.height : o.height;
    }
    o.columns = (size_t)ceil(sqrt((double)o.tiles));
    const reach_video video = {o.columns * o.width,
                               (o.tiles + o.columns - 1) / o.columns * o.height,
                               result->trc.frame_count,
                               result->trc.rate_hz,
                               paint,
                               &o,
                               MARK_OVERLAY};
    return save_video(&video, path, error);
}
