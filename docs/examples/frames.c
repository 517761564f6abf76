/* Scores frames of the program's own, with no FFmpeg.
 *
 *     cc frames.c -o frames $(pkg-config --cflags --libs reach)
 *     ./frames model.safetensors
 */
#include <reach/reach.h>
#include <stdio.h>

enum { WIDTH = 320, HEIGHT = 240, FRAMES = 60, SIDE = 60 };

typedef struct recording {
    reach_source source; /* first, so that the callbacks can find the rest */
    reach_context *context;
    size_t next;
} recording;

/* Stands in for a camera: a bright, chequered square crosses a dark, chequered ground. */
static reach_image capture(size_t index) {
    static uint8_t pixels[HEIGHT][WIDTH][3];
    const double t = (double)index / (FRAMES - 1);
    const int left = 20 + (int)(200 * t * t * (3 - 2 * t));
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) {
            const bool inside = x >= left && x < left + SIDE && y >= 90 && y < 90 + SIDE;
            const int shade =
                ((inside ? x - left : x) / 20 + y / 20) % 2 * 60 + (inside ? 180 : 30);
            pixels[y][x][0] = pixels[y][x][1] = pixels[y][x][2] = (uint8_t)shade;
        }
    return (reach_image){pixels[0][0], WIDTH, HEIGHT, 0};
}

/* The library asks for each frame at the sizes that it needs, or not at all. */
static reach_status read_frames(reach_source *source, reach_frame *frames, size_t *count,
                                reach_error *error) {
    recording *r = (recording *)source;
    reach_status status = REACH_OK;
    *count = *count < FRAMES - r->next ? *count : FRAMES - r->next;
    for (size_t i = 0; status == REACH_OK && i < *count; i++, r->next++) {
        const reach_image frame = capture(r->next);
        frames[i].time_s = source->times_s[r->next];
        if (frames[i].image.pixels)
            status = reach_image_resize(r->context, &frame, &frames[i].image, error);
        if (frames[i].preview.pixels && status == REACH_OK)
            status = reach_image_resize(r->context, &frame, &frames[i].preview, error);
    }
    return status;
}

static reach_status rewind_frames(reach_source *source, reach_error *error) {
    (void)error;
    ((recording *)source)->next = 0;
    return REACH_OK;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: frames MODEL\n", stderr);
        return 2;
    }
    double times_s[FRAMES];
    for (int i = 0; i < FRAMES; i++)
        times_s[i] = i / 30.0;
    recording r = {.source = {.name = "the camera",
                              .width = WIDTH,
                              .height = HEIGHT,
                              .frame_count = FRAMES,
                              .times_s = times_s,
                              .read = read_frames,
                              .rewind = rewind_frames}};
    reach_model *model = NULL;
    reach_result result = {0};
    reach_error error;
    const bool failed =
        reach_context_create(NULL, &r.context, &error) ||
        reach_model_load(r.context, argv[1], &model, &error) ||
        reach_assess_source(r.context, &r.source, &(reach_assess_options){.model = model}, &result,
                            &error);
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    else if (result.withheld)
        puts(result.withheld);
    else
        printf("Score %d, from weights of %s provenance\n", result.assessment.score,
               reach_provenance_name(reach_model_describe(model)->provenance));
    reach_result_free(r.context, &result);
    reach_model_destroy(model);
    reach_context_destroy(r.context);
    return failed;
}
