#include "html.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PLOT_WIDTH = 860, PLOT_HEIGHT = 220, PLOT_LEFT = 60, PLOT_TOP = 14 };

static const char opening[] =
    "<!DOCTYPE html>\n<html lang=\"en\"><meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width\">\n<style>\n"
    "body { font: 16px/1.45 system-ui, sans-serif; color: #1c2430; max-width: 940px; margin: 1.5em "
    "auto; padding: 0 1em }\n"
    "h1 { font-size: 1.4em; overflow-wrap: anywhere } h2 { font-size: 1.1em; margin: 1.2em 0 .3em "
    "}\n"
    "p { margin: .3em 0 } small { color: #4b5563; font-weight: normal }\n"
    "th { text-align: left; font-weight: normal; color: #4b5563; padding-right: 1.5em }\n"
    "progress { width: 16em; accent-color: #1f6fb5 }\n"
    ".caution { background: #fff4d6; border-left: 4px solid #b7791f; padding: .3em .7em }\n"
    ".strip { display: flex; gap: 4px } figure { flex: 1; margin: 0; text-align: center }\n"
    "img { width: 100%; display: block; margin-bottom: 4px; outline: 1px solid #d5dae1 }\n"
    "svg { width: 100%; font-size: 13px; fill: #4b5563 }\n</style>\n";

void write_escaped(FILE *out, const char *text) {
    for (; *text; text++)
        fprintf(out, strchr("<>&\"'", *text) ? "&#%d;" : "%c", *text);
}

/* 1, 2 or 5 times a power of ten, for at most `most` steps. */
static double tick_step(double range, int most) {
    const double power = pow(10, floor(log10(range / most))), rest = range / most / power;
    return power * (rest <= 1 ? 1 : rest <= 2 ? 2 : rest <= 5 ? 5 : 10);
}

static void write_axes(FILE *out, const plot *p, double span_s, double top) {
    const double step = tick_step(top, 5), step_s = tick_step(span_s, 12);
    for (int i = 0; i * step <= top; i++)
        fprintf(out,
                "<g transform=\"translate(0 %.1f)\"><path d=\"M0 0H%d\" stroke=\"#d5dae1\"/><text "
                "x=\"-6\" y=\"4\" text-anchor=\"end\">%g</text></g>\n",
                -PLOT_HEIGHT * (i * step) / top, PLOT_WIDTH, i * step);
    const double lead_s = ceil(p->left_s / step_s) * step_s - p->left_s;
    for (int i = 0; lead_s + i * step_s <= span_s; i++)
        fprintf(out, "<text x=\"%.1f\" y=\"18\" text-anchor=\"middle\">%g</text>\n",
                PLOT_WIDTH * (lead_s + i * step_s) / span_s, p->left_s + lead_s + i * step_s);
    fprintf(out,
            "<text x=\"%d\" y=\"36\" text-anchor=\"middle\">Seconds</text>\n"
            "<text transform=\"rotate(-90)\" x=\"%d\" y=\"-46\" text-anchor=\"middle\">%s</text>\n",
            PLOT_WIDTH / 2, PLOT_HEIGHT / 2, p->unit);
}

void write_plot(FILE *out, const plot *p) {
    const json_t *value;
    size_t i;
    double top = 0.001;
    json_array_foreach(p->values, i, value) {
        top = fmax(top, 1.08 * json_real_value(value));
    }
    const double lead_s = p->first_s - p->left_s,
                 span_s = lead_s + (double)json_array_size(p->values) / p->rate_hz;
    const double across = PLOT_WIDTH / span_s, up = -PLOT_HEIGHT / top;
    fprintf(out, "<svg viewBox=\"%d %d %d %d\" role=\"img\" aria-label=\"%s\">\n", -PLOT_LEFT,
            -PLOT_HEIGHT - PLOT_TOP, PLOT_WIDTH + PLOT_LEFT + 20, PLOT_HEIGHT + PLOT_TOP + 42,
            p->description);
    fprintf(out, "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" fill=\"#e8f1fa\"/>\n",
            across * (p->start_s - p->left_s), -PLOT_HEIGHT, across * p->duration_s, PLOT_HEIGHT);
    write_axes(out, p, span_s, top);
    json_array_foreach(p->values, i, value) {
        if (!json_is_real(value))
            continue;
        if (!json_is_real(json_array_get(p->values, i - 1)))
            fputs("<polyline fill=\"none\" stroke=\"#1f6fb5\" stroke-width=\"2\" points=\"", out);
        fprintf(out, "%.1f,%.1f %s", across * (lead_s + (double)i / p->rate_hz),
                up * json_real_value(value),
                json_is_real(json_array_get(p->values, i + 1)) ? "" : "\"/>\n");
    }
    json_array_foreach(p->marks_s, i, value) {
        const double time_s = json_real_value(value);
        fprintf(out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"4.5\" fill=\"#c2410c\"/>\n",
                across * (time_s - p->left_s),
                up * json_real_value(
                         json_array_get(p->values, lrint((time_s - p->first_s) * p->rate_hz))));
    }
    fputs("</svg>\n", out);
}

reach_status save_html(const char *path, const char *title, const char *subject, html_body *body,
                       const void *contents, reach_error *error) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return OUT_OF_MEMORY(error);
    /* Not the whole path, which may name a patient or a user to whoever gets the page. */
    const char *name = strchr(subject, '\0');
    for (bool in_name = false; name > subject && !(in_name && name[-1] == '/'); name--)
        in_name |= name[-1] != '/';
    fprintf(out, "%s<title>%s</title>\n<h1>%s: ", opening, title, title);
    write_escaped(out, name);
    fputs("</h1>\n", out);
    reach_status status = body(out, contents, error);
    fputs("</html>\n", out);
    if ((ferror(out) | fclose(out)) && status == REACH_OK)
        status = OUT_OF_MEMORY(error);
    if (status == REACH_OK)
        status = reach_file_save(path, text, size, error);
    free(text);
    return status;
}
