/* What only a video's report has: the score, and the frames. */
#include <math.h>
#include <stdlib.h>

#include "../html.h"
#include "assess.h"

enum { PICTURES = 8 };

void write_score(FILE *out, const trial_result *t) {
    const json_t *report = t->report;
    const char *reason = text_at(measures_in(report), "reason");
    if (reason && !json_equal(json_object_get(report, "withheld"),
                              json_object_get(measures_in(report), "reason")))
        fprintf(out, "<p>%s</p>\n", reason);
    if (text_at(report, "withheld")) {
        fprintf(out, "<p>%s</p>\n",
                text_at(report, "provenance") ? text_at(report, "withheld") : NO_MODEL);
        return;
    }
    const json_t *probabilities = json_object_get(report, "probabilities");
    fprintf(out, "<h2>Score: %.0f of %zu</h2>\n<p>%s</p>\n<table>\n", number_at(report, "score"),
            json_array_size(probabilities) - 1,
            text_at(report, "meaning") ? text_at(report, "meaning") : "");
    for (size_t i = 0; i < json_array_size(probabilities); i++) {
        const double p = json_real_value(json_array_get(probabilities, i));
        fprintf(out, "<tr><th>Probability of %zu<td><progress value=\"%.3f\"></progress> %.3f\n", i,
                p, p);
    }
    fputs("</table>\n<p class=\"caution\">Trained on: ", out);
    write_escaped(out, text_at(report, "trained_on"));
    fprintf(out, ". Provenance: %s. %s</p>\n", text_at(report, "provenance"),
            text_at(report, "caution") ? text_at(report, "caution") : "");
}

static reach_status write_picture(FILE *out, const reach_image *picture, const char *alt,
                                  reach_error *error) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    size_t size = 4 * picture->width * picture->height + 1024;
    uint8_t *png = calloc(size + 2, 1);
    const reach_status status =
        png ? reach_image_encode(picture, png, &size, error) : OUT_OF_MEMORY(error);
    fprintf(out, "<img alt=\"%s\" src=\"data:image/png;base64,", alt);
    for (size_t i = 0; status == REACH_OK && i < size; i += 3)
        for (size_t k = 0; k < 4; k++)
            fputc(i + k > size
                      ? '='
                      : digits[(png[i] << 16 | png[i + 1] << 8 | png[i + 2]) >> (18 - 6 * k) & 63],
                  out);
    fputs("\">", out);
    free(png);
    return status;
}

/* Turns one step of the network's inputs back into two pictures. */
static reach_status write_figure(FILE *out, const assessed *a, size_t step,
                                 const reach_image *picture, float *flow, reach_error *error) {
    const reach_result *r = &a->result;
    const size_t pixels = picture->width * picture->height, channel = r->clip.frames * pixels;
    const float *rgb = reach_tensors_find(r->inputs, "input.rgb")->data + step * pixels;
    const float *motion = reach_tensors_find(r->inputs, "input.flow")->data + step * pixels;
    for (size_t i = 0; i < 3 * pixels; i++)
        picture->pixels[i] = (uint8_t)lrint(
            255 * (rgb[i % 3 * channel + i / 3] * r->clip.std[i % 3] + r->clip.mean[i % 3]));
    for (size_t i = 0; i < 2 * pixels; i++)
        flow[i] = (float)(motion[i % 2 * channel + i / 2] * r->clip.flow_bound);
    fputs("<figure>", out);
    TRY(write_picture(out, picture, "A frame", error));
    reach_flow_paint(flow, picture);
    TRY(write_picture(out, picture, "Its flow", error));
    const double *times_s = a->source->times_s;
    const size_t shown = r->first_frame + reach_clip_frame_index(&r->clip, times_s + r->first_frame,
                                                                 r->frame_count, step);
    fprintf(out, "<small>%.2f s</small></figure>\n", times_s[shown] - times_s[0]);
    return REACH_OK;
}

reach_status write_strip(FILE *out, const trial_result *t, reach_error *error) {
    const assessed *a = t->own;
    const size_t size = a->result.clip.size, frames = a->result.clip.frames,
                 count = frames < PICTURES ? frames : PICTURES;
    const reach_image picture = {malloc(3 * size * size), size, size, 0};
    float *flow = malloc(2 * size * size * sizeof *flow);
    reach_status status = picture.pixels && flow ? REACH_OK : OUT_OF_MEMORY(error);
    fprintf(out,
            "<p><small>As %s them%s. Hue is direction, and white is still.</small></p>\n"
            "<div class=\"strip\">\n",
            a->result.withheld ? "a network would see" : "the network saw",
            a->result.motion.repetitions.measured > 1 ? ", in the first reach that is measured"
                                                      : "");
    for (size_t i = 0; status == REACH_OK && i < count; i++)
        status = write_figure(out, a, (2 * i + 1) * frames / (2 * count), &picture, flow, error);
    fputs("</div>\n", out);
    free(picture.pixels);
    free(flow);
    return status;
}
