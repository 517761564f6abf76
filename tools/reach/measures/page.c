/* The page of --report: one recording, or two side by side on the same scales. */
#include <math.h>
#include <string.h>

#include "../html.h"
#include "plot.h"
#include "trials.h"

enum { PAGE_WIDTH = 940 };

typedef struct page {
    const trial_kind *kind;
    reach_task task;
    const trial_result *trials;
    size_t count;
} page;

static const json_t *measures_of(const page *p, size_t trial) {
    return measures_in(p->trials[trial].report);
}

/* The measures that any of the recordings has. */
static const reach_measure_info *shown_measure(const page *p, size_t measure) {
    const reach_measure_info *info = measure_of(p->kind->source, measure);
    for (size_t t = 0; info && t < p->count; t++)
        if (!isnan(number_at(measures_of(p, t), info->key)))
            return info;
    return NULL;
}

static void write_name(FILE *out, const page *p, size_t trial) {
    if (p->count > 1)
        fprintf(out, "%c: ", (int)('A' + trial));
    write_file_name(out, text_at(p->trials[trial].report, "file"));
}

static void write_summary(FILE *out, const page *p) {
    fprintf(out, "<h2>Measures <small>%s</small></h2>\n<table>\n", p->kind->caveat);
    if (p->count > 1)
        fputs("<tr><td><th>A<th>B<th>B less A\n", out);
    fputs("<tr><th>Repetitions measured", out);
    double most = 0;
    for (size_t t = 0; t < p->count; t++) {
        const double measured = fmax(number_at(measures_of(p, t), "measured_repetitions"), 0);
        fprintf(out, "<td>%.0f of %zu", measured,
                json_array_size(json_object_get(measures_of(p, t), "repetitions")));
        most = fmax(most, measured);
    }
    const reach_measure_info *info;
    for (size_t i = 0; i < REACH_MEASURES; i++) {
        if (!(info = shown_measure(p, i)))
            continue;
        fprintf(out, "\n<tr><th>%s", info->label);
        for (size_t t = 0; t < p->count; t++)
            fprintf(out, "<td>%s", measure_text(measures_of(p, t), info).message);
        const double change = number_at(measures_of(p, p->count - 1), info->key) -
                              number_at(measures_of(p, 0), info->key);
        if (p->count > 1 && !isnan(change))
            fprintf(out, "<td>%+.*f",
                    info->decimals || change == floor(change) ? info->decimals : 1, change);
    }
    fprintf(out,
            "\n</table>\n<p><small>%sSmoothness is nearer to 0 for a smoother "
            "movement.%s</small></p>\n",
            most > 1 ? "Medians, with the quartiles in brackets. " : "",
            p->count > 1 ? " A difference within the spread of the repetitions may be chance."
                         : "");
}

/* The columns from `first` on that share an axis. Returns how many. */
static size_t write_plots(FILE *out, const page *p, size_t first) {
    const time_series *names = &p->trials->over_time;
    size_t count = 1;
    while (first + count < names->column_count &&
           !strcmp(names->columns[first + count].axis, names->columns[first].axis))
        count++;
    plot plots[MAX_COMPARED];
    bool has_values[MAX_COMPARED], any = false;
    double low = 0, high = 0.01, span_s = 0;
    for (size_t t = 0; t < p->count; t++) {
        const time_series *s = &p->trials[t].over_time;
        plots[t] = (plot){.over_time = s,
                          .first = first,
                          .count = count,
                          .measures = measures_of(p, t),
                          .marks_peaks = first == 0,
                          .width = PAGE_WIDTH / (double)p->count};
        any |= has_values[t] = fit_plot(&plots[t], &low, &high);
        span_s = fmax(span_s, (double)s->count / s->rate_hz);
    }
    if (!any)
        return count;
    if (first == 0) {
        fputs("<h2>Over time <small>the repetitions are numbered; a grey one is left "
              "out</small></h2>\n",
              out);
        write_phase_legend(out, p->task);
    }
    fputs("<div class=\"sides\">\n", out);
    for (size_t t = 0; t < p->count; t++) {
        plots[t].low = low, plots[t].high = high, plots[t].span_s = span_s;
        fputs("<div>", out);
        if (has_values[t])
            write_plot(out, &plots[t]);
        fputs("</div>\n", out);
    }
    fputs("</div>\n", out);
    write_line_legend(out, plots, p->count);
    return count;
}

static void write_repetitions(FILE *out, const page *p, size_t trial) {
    static const reach_measure chosen[] = {REACH_DURATION_S,           REACH_PEAK_SPEED_M_S,
                                           REACH_PEAK_SPEED_HEIGHTS_S, REACH_SPEED_PEAKS,
                                           REACH_MOVEMENT_UNITS,       REACH_SPARC,
                                           REACH_ELBOW_ANGLE_MAX_DEG,  REACH_TRUNK_DISPLACEMENT_M};
    const json_t *repetitions = json_object_get(measures_of(p, trial), "repetitions"), *repetition;
    if (json_array_size(repetitions) < 2)
        return;
    const bool scored = !isnan(number_at(p->trials[trial].report, "score"));
    fputs("<h2>Each repetition <small>", out);
    write_name(out, p, trial);
    fprintf(out, "</small></h2>\n<table class=\"rows\">\n<tr><td><th>Start, s%s",
            scored ? "<th>Score" : "");
    const reach_measure_info *info;
    for (size_t i = 0; i < COUNT_OF(chosen); i++)
        if ((info = shown_measure(p, chosen[i])))
            fprintf(out, "<th>%s%s%s", info->label, *info->unit ? ", " : "", info->unit);
    size_t r;
    json_array_foreach(repetitions, r, repetition) {
        fprintf(out, "\n<tr><th>%zu<td>%.2f", r + 1, number_at(repetition, "start_s"));
        if (text_at(repetition, "withheld")) {
            fprintf(out, "<td colspan=\"9\">%s", text_at(repetition, "withheld"));
            continue;
        }
        if (scored)
            fprintf(out, "<td>%.0f", number_at(repetition, "score"));
        for (size_t i = 0; i < COUNT_OF(chosen); i++)
            if ((info = shown_measure(p, chosen[i])))
                fprintf(out, isnan(number_at(repetition, info->key)) ? "<td>" : "<td>%.*f",
                        info->decimals, number_at(repetition, info->key));
    }
    fputs("\n</table>\n", out);
}

static reach_status write_body(FILE *out, const void *contents, reach_error *error) {
    const page *p = contents;
    fprintf(out, "<h1>%s%s", p->kind->title, p->count > 1 ? "" : ": ");
    if (p->count == 1)
        write_name(out, p, 0);
    fputs("</h1>\n<div class=\"sides\">\n", out);
    for (size_t t = 0; t < p->count; t++) {
        fputs(p->count > 1 ? "<div><h2>" : "<div>", out);
        if (p->count > 1) {
            write_name(out, p, t);
            fputs("</h2>\n", out);
        }
        p->kind->write_top(out, &p->trials[t]);
        fputs("</div>\n", out);
    }
    fputs("</div>\n", out);
    if (shown_measure(p, REACH_DURATION_S))
        write_summary(out, p);
    for (size_t first = 0; first < p->trials->over_time.column_count;)
        first += write_plots(out, p, first);
    for (size_t t = 0; t < p->count; t++)
        write_repetitions(out, p, t);
    for (size_t t = 0; p->kind->write_frames && t < p->count; t++) {
        fputs("<h2>Frames and flow <small>", out);
        write_name(out, p, t);
        fputs("</small></h2>\n", out);
        TRY(p->kind->write_frames(out, &p->trials[t], error));
    }
    return REACH_OK;
}

reach_status save_trials_page(const char *path, const trial_kind *kind, reach_task task,
                              const trial_result *trials, size_t count, reach_error *error) {
    return save_html(path, kind->title, write_body, &(page){kind, task, trials, count}, error);
}
