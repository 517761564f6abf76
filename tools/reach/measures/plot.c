#include "plot.h"

#include <math.h>
#include <string.h>

enum { HEIGHT = 170, LEFT = 60, TOP = 18, RIGHT = 14, BOTTOM = 42 };

static const char *const line_colours[] = {"#1f6fb5", "#1c2430", "#b4530a"};

static const char *phase_colour(const char *name) {
    static const char *const colours[][2] = {
        {"reach", "#cfe3f7"},
        {"hold", "#fbeec1"},
        {"return", "#dcd6f2"},
        {"drink", "#fbeec1"},
        {"forward_transport", "#cdeedd"},
        {"back_transport", "#f8d9d3"},
    };
    for (size_t i = 0; name && i < COUNT_OF(colours); i++)
        if (!strcmp(name, colours[i][0]))
            return colours[i][1];
    return "#e8f1fa";
}

static bool widen(const time_series *s, size_t column, double *low, double *high) {
    bool any = false;
    for (size_t i = 0; i < s->count; i++) {
        const double value = s->columns[column].values[i];
        any |= !isnan(value);
        *low = fmin(*low, 1.08 * value);
        *high = fmax(*high, 1.08 * value);
    }
    return any;
}

bool fit_plot(const plot *p, double *low, double *high) {
    bool any = false;
    for (size_t c = p->first; c < p->first + p->count; c++)
        any |= widen(p->over_time, c, low, high);
    return any;
}

static double x_of(const plot *p, double time_s) {
    return (p->width - LEFT - RIGHT) * (time_s - p->over_time->first_s) / p->span_s;
}

static double y_of(const plot *p, double value) {
    return -HEIGHT * (value - p->low) / (p->high - p->low);
}

/* 1, 2 or 5 times a power of ten, for at most `most` steps. */
static double tick_step(double range, double most) {
    const double power = pow(10, floor(log10(range / most))), rest = range / most / power;
    return power * (rest <= 1 ? 1 : rest <= 2 ? 2 : rest <= 5 ? 5 : 10);
}

static void write_axes(FILE *out, const plot *p) {
    const double first_s = p->over_time->first_s, right = x_of(p, first_s + p->span_s);
    const double step = tick_step(p->high - p->low, 5), step_s = tick_step(p->span_s, right / 60);
    for (long i = lrint(ceil(p->low / step)); (double)i * step <= p->high; i++)
        fprintf(out,
                "<g transform=\"translate(0 %.1f)\"><path d=\"M0 0H%.0f\" stroke=\"#0002\"/><text "
                "x=\"-6\" y=\"4\" text-anchor=\"end\">%g</text></g>\n",
                y_of(p, (double)i * step), right, (double)i * step);
    for (long i = lrint(ceil(first_s / step_s)); (double)i * step_s <= first_s + p->span_s; i++)
        fprintf(out, "<text x=\"%.1f\" y=\"18\" text-anchor=\"middle\">%.10g</text>\n",
                x_of(p, (double)i * step_s), (double)i * step_s);
    fprintf(out,
            "<text x=\"%.0f\" y=\"36\" text-anchor=\"middle\">Seconds</text>\n"
            "<text transform=\"rotate(-90)\" x=\"%d\" y=\"-46\" text-anchor=\"middle\">%s</text>\n",
            right / 2, HEIGHT / 2, p->over_time->columns[p->first].axis);
}

static void shade(FILE *out, const plot *p, const json_t *span, const char *colour) {
    const double left = x_of(p, number_at(span, "start_s"));
    fprintf(out, "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" fill=\"%s\"/>\n", left,
            -HEIGHT, x_of(p, number_at(span, "end_s")) - left, HEIGHT, colour);
}

static void write_repetitions(FILE *out, const plot *p) {
    size_t r, i;
    const json_t *repetition, *phase;
    double free_from = -INFINITY; /* where the last number ends */
    json_array_foreach(json_object_get(p->measures, "repetitions"), r, repetition) {
        const bool withheld = text_at(repetition, "withheld");
        shade(out, p, repetition, withheld ? "#e5e7eb" : phase_colour(NULL));
        json_array_foreach(withheld ? NULL : json_object_get(repetition, "phases"), i, phase) {
            shade(out, p, phase, phase_colour(text_at(phase, "name")));
        }
        const double left = x_of(p, number_at(repetition, "start_s"));
        if (left < free_from)
            continue;
        fprintf(out, "<text x=\"%.1f\" y=\"%d\">%zu</text>\n", left, -HEIGHT - 5, r + 1);
        free_from = left + 24;
    }
}

/* Where a pixel holds many samples, their least and greatest stand for them. */
static void write_line(FILE *out, const plot *p, const double *values, const char *colour) {
    const time_series *s = p->over_time;
    const size_t stride = (size_t)fmax(p->span_s * s->rate_hz / p->width, 1);
    bool drawing = false;
    fprintf(out, "<path fill=\"none\" stroke=\"%s\" stroke-width=\"1.5\" d=\"", colour);
    for (size_t i = 0; i < s->count; i += stride) {
        double least = NAN, most = NAN;
        for (size_t k = i; k < i + stride && k < s->count; k++) {
            least = fmin(least, values[k]);
            most = fmax(most, values[k]);
        }
        if (!isnan(least))
            fprintf(out, "%c%.1f %.1f", drawing ? 'L' : 'M',
                    x_of(p, s->first_s + (double)i / s->rate_hz), y_of(p, least));
        if (stride > 2 && most > least)
            fprintf(out, "V%.1f", y_of(p, most));
        drawing = !isnan(least);
    }
    fputs("\"/>\n", out);
}

void write_plot(FILE *out, const plot *p) {
    const time_series *s = p->over_time;
    const series *columns = s->columns + p->first;
    fprintf(out, "<svg viewBox=\"%d %d %.0f %d\" role=\"img\" aria-label=\"%s, over time\">\n",
            -LEFT, -HEIGHT - TOP, p->width, HEIGHT + TOP + BOTTOM, columns->axis);
    write_repetitions(out, p);
    write_axes(out, p);
    for (size_t c = p->count; c--;)
        write_line(out, p, columns[c].values, line_colours[c % COUNT_OF(line_colours)]);
    size_t i;
    const json_t *peak;
    json_array_foreach(p->marks_peaks ? json_object_get(p->measures, "peak_times_s") : NULL, i,
                       peak) {
        const double time_s = json_real_value(peak);
        fprintf(out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3.5\" fill=\"#c2410c\"/>\n",
                x_of(p, time_s),
                y_of(p, columns->values[lrint((time_s - s->first_s) * s->rate_hz)]));
    }
    fputs("</svg>\n", out);
}

static void write_key(FILE *out, const char *colour, const char *kind, const char *label) {
    fprintf(out, "<span class=\"%s\" style=\"--colour: %s\">", kind, colour);
    for (; *label; label++)
        fputc(*label == '_' ? ' ' : *label, out);
    fputs("</span>\n", out);
}

void write_line_legend(FILE *out, const plot *plots, size_t count) {
    fputs("<p class=\"legend\">", out);
    for (size_t c = 0; plots->count > 1 && c < plots->count; c++) {
        bool any = false;
        for (const plot *p = plots; p < plots + count; p++)
            any |= widen(p->over_time, p->first + c, &(double){0}, &(double){0});
        if (any)
            write_key(out, line_colours[c % COUNT_OF(line_colours)], "line",
                      plots->over_time->columns[plots->first + c].label);
    }
    if (plots->marks_peaks)
        write_key(out, "#c2410c", "dot", "Speed peak");
    fputs("</p>\n", out);
}

void write_phase_legend(FILE *out, reach_task task) {
    fputs("<p class=\"legend\">", out);
    for (const char *const *name = phase_names(task); *name; name++)
        write_key(out, phase_colour(*name), "area", *name);
    if (!*phase_names(task))
        write_key(out, phase_colour(NULL), "area", "the movement");
    fputs("</p>\n", out);
}
