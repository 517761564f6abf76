#include "../html.h"
#include "../measures/trials.h"
#include "movement.h"

typedef struct request {
    reach_movement_settings paper, current;
    reach_kinematics_options options;
} request;

typedef struct measured {
    reach_trc trc;
    reach_kinematics kinematics;
} measured;

static reach_status read_settings(const invocation *call, reach_movement_settings *settings,
                                  reach_error *error) {
    TRY(option_positive(call, "cutoff", &settings->cutoff_hz, error));
    TRY(option_numbers(call, "threshold", &settings->threshold, &(size_t){1}, error));
    return settings->threshold < 0 || settings->threshold >= 1
               ? USAGE_ERROR(error, "--threshold is a part of the top speed, such as 0.05")
               : REACH_OK;
}

static json_t *markers_json(const reach_arm *arm) {
    static const char *const keys[REACH_LANDMARKS] = {
        "shoulder", "elbow", "wrist", "hand", "trunk", "other_shoulder", "pelvis", "head"};
    json_t *markers = json_object();
    for (size_t i = 0; i < REACH_LANDMARKS; i++)
        json_object_set_new(markers, keys[i], landmark_json(arm, i));
    return markers;
}

static json_t *group_json(reach_movement_settings settings, reach_interval moving) {
    return json_pack("{s:f, s:f, s:o, s:o}", "cutoff_hz", settings.cutoff_hz, "threshold",
                     settings.threshold, "start_s", json_finite(moving.start_s), "end_s",
                     json_finite(moving.end_s));
}

static reach_status measure(const invocation *call, void *user, const char *path, trial_result *t,
                            reach_error *error) {
    static const char *const sides[] = {NULL, "left", "right"};
    const request *r = user;
    measured *m = t->own;
    const reach_kinematics *k = &m->kinematics;
    reach_arm arm;
    TRY(load_moving_arm(call, path, r->options.selection, &m->trc, &arm, error));
    if (option(call, "cutoff") && r->paper.cutoff_hz >= m->trc.rate_hz / 2)
        return USAGE_ERROR(error, "%s: --cutoff must be below %g Hz, half its rate", path,
                           m->trc.rate_hz / 2);
    TRY(name_file(reach_arm_measure(call->context, &arm, &r->options, &m->kinematics, error), path,
                  error));
    t->over_time = series_of_arm(k);
    json_t *facts = json_pack(
        "{s:s, s:s?, s:o, s:o, s:I, s:s?, s:o, s:o}", "task", task_name(r->options.selection.task),
        "side", sides[arm.side], "hand_marker", landmark_json(&arm, REACH_HAND), "markers",
        markers_json(&arm), "interpolated_frames", (json_int_t)k->interpolated_frames, "withheld",
        k->repetitions.withheld, "paper", group_json(r->paper, k->paper), "current",
        group_json(r->current, k->current));
    return json_object_update_new(t->report, facts) ||
                   !add_measures(t->report, &k->repetitions, REACH_FROM_MARKERS)
               ? OUT_OF_MEMORY(error)
               : REACH_OK;
}

static void release(const invocation *call, trial_result *t) {
    measured *m = t->own;
    reach_kinematics_free(call->context, &m->kinematics);
    reach_trc_free(call->context, &m->trc);
}

/* Which arm, and what its markers leave unmeasured. */
static reach_error describe(const json_t *report) {
    const json_t *markers = json_object_get(report, "markers");
    const bool has_shoulders = text_at(markers, "other_shoulder"),
               has_pelvis = text_at(markers, "pelvis");
    const char *lacking = "";
    if (!has_shoulders && !text_at(markers, "trunk"))
        lacking = " The trunk's measures need a marker on it, or on both shoulders.";
    else if (!has_shoulders || !has_pelvis)
        lacking = has_pelvis
                      ? " The shoulder's angles need markers on both shoulders."
                      : " The trunk's lean and the shoulder's angles need markers on the pelvis.";
    reach_error side = {""}, text;
    if (text_at(report, "side"))
        reach_error_set(&side, "This is the %s arm. ", text_at(report, "side"));
    reach_error_set(&text, "%sThe hand is %.200s. Frames interpolated: %.0f.%s", side.message,
                    text_at(report, "hand_marker"), number_at(report, "interpolated_frames"),
                    lacking);
    return text;
}

static void print_text(const json_t *report) {
    puts(describe(report).message);
    print_measures(report, REACH_FROM_MARKERS);
}

static void write_top(FILE *out, const trial_result *t) {
    fputs("<p>", out);
    write_escaped(out, describe(t->report).message);
    fputs("</p>\n", out);
    if (text_at(t->report, "withheld"))
        fprintf(out, "<p class=\"caution\">%s</p>\n", text_at(t->report, "withheld"));
}

static reach_status run(invocation *call, reach_error *error) {
    static const char *const columns[] = {
        "hand_marker", "interpolated_frames", "side", "measured_repetitions", "withheld", NULL};
    static const trial_kind kind = {
        .source = REACH_FROM_MARKERS,
        .own_bytes = sizeof(measured),
        .measure = measure,
        .release = release,
        .print_text = print_text,
        .columns = columns,
        .telling = {"hand_marker", "peak_speed_m_s"},
        .title = MARK_MOVEMENT_PAGE,
        .caveat = "from markers in 3D",
        .write_top = write_top,
    };
    request r = {REACH_MOVEMENT_PAPER, REACH_MOVEMENT_CURRENT,
                 .options = {.paper = &r.paper, .current = &r.current}};
    TRY(option_side(call, &(reach_side){0}, error));
    TRY(read_settings(call, &r.paper, error));
    TRY(read_settings(call, &r.current, error));
    TRY(option_selection(call, &r.options.selection, error));
    TRY(open_context(call, error));
    return run_trials(call, &kind, r.options.selection.task, &r, error);
}

const command kinematics_command = {
    .name = "kinematics",
    .summary = "Measure each repetition of an arm's movement in TRC or C3D files",
    .usage = "FILE.trc... [--task reach|drink]",
    .example = "drink.trc --task drink --report drink.html",
    .least_operands = 1,
    .most_operands = INT_MAX,
    .options =
        {
            OPTIONS_SELECTION,
            {"side", "left|right", "which arm (default: the one that moves)"},
            {"markers", "S,E,W[,H]", "the names of shoulder, elbow, wrist and hand, if unusual"},
            {"cutoff", "HZ", "of the filter (default: 2 for the paper's measures, else 6)"},
            {"threshold", "FRACTION", "of the top speed, that is movement (default: 0.05, 0.02)"},
            {"output", "FILE", "write CSV with a row a file; many files otherwise print it", 'o',
             .writes = &deferred_output},
            OPTIONS_TIDY,
            {"report", "FILE", "write an HTML page with plots; of two files, side by side",
             .writes = &movement_page_output},
            OPTION_JSON,
            OPTION_THREADS,
        },
    .run = run,
};
