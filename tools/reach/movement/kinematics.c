#include <math.h>

#include "../html.h"
#include "../outputs/outputs.h"
#include "../tables/table.h"
#include "movement.h"

enum { PAPER, CURRENT, SETTINGS };

static const char *const settings_keys[] = {"paper", "current"};

typedef struct trial {
    const char *path;
    reach_trc trc;
    reach_movement movements[SETTINGS];
    json_t *report;
} trial;

static reach_status read_settings(const invocation *call, reach_movement_settings *settings,
                                  reach_error *error) {
    reach_side side;
    TRY(option_side(call, &side, error));
    for (size_t i = 0; i < SETTINGS; i++) {
        settings[i] = i == PAPER ? (reach_movement_settings)REACH_MOVEMENT_PAPER
                                 : (reach_movement_settings)REACH_MOVEMENT_CURRENT;
        TRY(option_positive(call, "cutoff", &settings[i].cutoff_hz, error));
        TRY(option_numbers(call, "threshold", &settings[i].threshold, &(size_t){1}, error));
        if (settings[i].threshold < 0 || settings[i].threshold >= 1)
            return USAGE_ERROR(error, "--threshold is a part of the top speed, such as 0.05");
    }
    return REACH_OK;
}

static json_t *markers_json(const reach_arm *arm) {
    static const char *const keys[REACH_LANDMARKS] = {
        "shoulder", "elbow", "wrist", "hand", "trunk", "other_shoulder", "pelvis", "head"};
    json_t *markers = json_object();
    for (size_t i = 0; i < REACH_LANDMARKS; i++)
        json_object_set_new(markers, keys[i], landmark_json(arm, i));
    return markers;
}

/* Free the trial even after a failure. */
static reach_status measure_trial(const invocation *call, const reach_movement_settings *settings,
                                  trial *t, reach_error *error) {
    reach_arm arm;
    TRY(load_arm(call, t->path, true, &t->trc, &arm, error));
    if (option(call, "cutoff") && settings->cutoff_hz >= t->trc.rate_hz / 2)
        return USAGE_ERROR(error, "%s: --cutoff must be below %g Hz, half its rate", t->path,
                           t->trc.rate_hz / 2);
    for (size_t i = 0; i < SETTINGS; i++)
        TRY(name_file(
            reach_movement_measure(call->context, &arm, settings[i], &t->movements[i], error),
            t->path, error));
    t->report = json_pack("{s:o, s:o, s:I}", "file", json_text(t->path), "hand_marker",
                          landmark_json(&arm, REACH_HAND), "interpolated_frames",
                          (json_int_t)t->movements->interpolated_frames);
    json_object_set_new(t->report, "markers", markers_json(&arm));
    add_measures(t->report, &t->movements[PAPER], &t->movements[CURRENT]);
    for (size_t i = 0; i < SETTINGS; i++)
        json_object_set_new(t->report, settings_keys[i],
                            json_pack("{s:f, s:f, s:f, s:f}", "cutoff_hz", settings[i].cutoff_hz,
                                      "threshold", settings[i].threshold, "start_s",
                                      t->movements[i].start_s, "end_s", t->movements[i].end_s));
    return t->report ? REACH_OK : OUT_OF_MEMORY(error);
}

static void free_trial(const invocation *call, trial *t) {
    for (size_t i = 0; i < SETTINGS; i++)
        reach_movement_free(call->context, &t->movements[i]);
    reach_trc_free(call->context, &t->trc);
    json_decref(t->report);
}

/* The measures that one of the settings gives, as text or as HTML. */
static void write_group(FILE *out, const json_t *report, int which, bool html) {
    const json_t *settings = json_object_get(report, settings_keys[which]);
    fprintf(out, "%s%s%s%g Hz, and above %g%% of the top speed: from %.2f to %.2f s%s",
            html ? "<h2>" : "", which == PAPER ? "After Allin et al." : "As in current studies",
            html ? " <small>" : " (", number_at(settings, "cutoff_hz"),
            100 * number_at(settings, "threshold"), number_at(settings, "start_s"),
            number_at(settings, "end_s"), html ? "</small></h2>\n<table>\n" : ")\n");
    for (const measure *m = measures; m->key; m++) {
        const double value = number_at(report, m->key);
        if (m->current != which)
            continue;
        fprintf(out, html ? "<tr><th>%s<td>" : "  %-28s", m->label);
        if (isnan(value))
            fputs("none\n", out);
        else
            fprintf(out, "%.*f%s%s\n", m->decimals, value, *m->unit ? " " : "", m->unit);
    }
    fputs(html ? "</table>\n" : "", out);
}

static void print_text(const json_t *report) {
    for (int which = 0; which < SETTINGS; which++)
        write_group(stdout, report, which, false);
    printf("The hand is %s. Frames interpolated: %.0f\n",
           printable(text_at(report, "hand_marker")).message,
           number_at(report, "interpolated_frames"));
}

static void write_series(FILE *out, const trial *t, const reach_movement *m, const double *series,
                         const char *description, const char *unit) {
    json_t *values = json_array(), *peaks_s = json_array();
    for (size_t i = 0; i < t->trc.frame_count; i++)
        json_array_append_new(values, json_finite(series[i]));
    for (size_t i = 0; series == t->movements[PAPER].series.hand_speed_m_s && i < m->speed_peaks;
         i++)
        json_array_append_new(
            peaks_s, json_real(t->trc.first_s + (double)m->peak_frames[i] / t->trc.rate_hz));
    write_plot(out, &(plot){description, unit, values, peaks_s, t->trc.first_s, t->trc.rate_hz,
                            m->start_s, m->duration_s, t->trc.first_s});
    json_decref(values);
    json_decref(peaks_s);
}

static reach_status write_body(FILE *out, const void *contents, reach_error *error) {
    (void)error;
    const trial *t = contents;
    fputs("<p>The hand is ", out);
    write_escaped(out, text_at(t->report, "hand_marker"));
    fprintf(out, ". Frames interpolated: %zu. The movement is shaded.</p>\n",
            t->movements->interpolated_frames);
    for (int which = 0; which < SETTINGS; which++) {
        const reach_movement *m = &t->movements[which];
        write_group(out, t->report, which, true);
        write_series(out, t, m, m->series.hand_speed_m_s, "The hand's speed over time",
                     "Hand speed, m/s");
        if (which != PAPER)
            continue;
        write_series(out, t, m, m->series.shoulder_speed_m_s, "The shoulder's speed over time",
                     "Shoulder speed, m/s");
        write_series(out, t, m, m->series.elbow_angle_deg, "The elbow's angle over time",
                     "Elbow angle, degrees");
    }
    return REACH_OK;
}

static json_t *table_of(const json_t *reports) {
    json_t *header = json_pack("[s]", "file"), *rows = json_pack("[o]", header), *report, *key;
    for (const measure *m = measures; m->key; m++)
        json_array_append_new(header, json_string(m->key));
    json_array_append_new(header, json_string("hand_marker"));
    json_array_append_new(header, json_string("interpolated_frames"));
    json_array_append_new(header, json_string("error"));
    size_t r, c;
    json_array_foreach(reports, r, report) {
        json_t *row = json_array();
        json_array_foreach(header, c, key) {
            json_t *value = json_object_get(report, json_string_value(key));
            json_array_append(row, value ? value : json_null());
        }
        json_array_append_new(rows, row);
    }
    return rows;
}

static void print_table(const json_t *reports) {
    json_t *rows = table_of(reports);
    table_print(stdout, rows);
    json_decref(rows);
}

/* Among many files, one that fails gets a row that says why. */
static reach_status add_trial(invocation *call, const reach_movement_settings *settings,
                              const char *path, json_t *reports, reach_error *error) {
    trial t = {path};
    reach_status status = measure_trial(call, settings, &t, error);
    if (status == REACH_OK && option(call, "report"))
        status = save_html(option(call, "report"), MARK_MOVEMENT_PAGE, path, write_body, &t, error);
    if (status != REACH_OK && !is_system_fault(status) && call->operand_count > 1) {
        t.report =
            json_pack("{s:o, s:o}", "file", json_text(path), "error", json_text(error->message));
        call->failed = true;
        status = REACH_OK;
    }
    if (status == REACH_OK && json_array_append(reports, t.report) != 0)
        status = OUT_OF_MEMORY(error);
    free_trial(call, &t);
    return status;
}

static reach_status give_results(const invocation *call, json_t *reports, reach_error *error) {
    const bool many = call->operand_count > 1;
    if (option(call, "output")) {
        json_t *rows = table_of(reports);
        const reach_status status = table_save(rows, option(call, "output"), error);
        json_decref(rows);
        TRY(status);
    }
    if (!many)
        return print_report(call, json_incref(json_array_get(reports, 0)), print_text, error);
    if (!option(call, "output") || option(call, "json"))
        return print_report(call, json_incref(reports), print_table, error);
    clear_progress();
    for (size_t i = 0; i < json_array_size(reports); i++)
        if (text_at(json_array_get(reports, i), "error"))
            puts(text_at(json_array_get(reports, i), "error"));
    return REACH_OK;
}

static reach_status run(invocation *call, reach_error *error) {
    reach_movement_settings settings[SETTINGS];
    TRY(read_settings(call, settings, error));
    if (option(call, "report") && call->operand_count > 1)
        return USAGE_ERROR(error, "--report plots one file at a time");
    TRY(open_context(call, error));
    json_t *reports = json_array();
    reach_status status = REACH_OK;
    for (int i = 0; status == REACH_OK && i < call->operand_count; i++)
        status = add_trial(call, settings, call->operands[i], reports, error);
    if (status == REACH_OK)
        status = give_results(call, reports, error);
    json_decref(reports);
    return status;
}

const command kinematics_command = {
    "kinematics",
    "Measure an arm's movement in TRC or C3D files",
    "FILE.trc... [--side left|right]",
    "drink.trc --side left --report drink.html",
    .least_operands = 1,
    .most_operands = INT_MAX,
    .options =
        {OPTION_SIDE,
         {"markers", "S,E,W[,H]", "the names of shoulder, elbow, wrist and hand, if unusual"},
         {"cutoff", "HZ", "of the filter (default: 2 for the paper's measures, else 6)"},
         {"threshold", "FRACTION", "of the top speed, that is movement (default: 0.05, 0.02)"},
         {"output", "FILE", "write CSV here; many files otherwise print it", 'o',
          .writes = &measures_output},
         {"report", "FILE", "write an HTML page with plots", .writes = &movement_page_output},
         OPTION_JSON,
         OPTION_THREADS},
    .run = run,
};
