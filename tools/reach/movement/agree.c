#include <math.h>
#include <stdlib.h>

#include "../measures/measures.h"
#include "movement.h"

enum { MIN_PAIRS = 3 }; /* for statistics across pairs */

static const struct {
    const char *key, *label, *unit;
    double scale; /* from the key's unit to the label's */
} rows[] = {
    {"shoulder_m", "Shoulder position", "mm", 1000},
    {"elbow_m", "Elbow position", "mm", 1000},
    {"wrist_m", "Wrist position", "mm", 1000},
    {"hand_m", "Hand position", "mm", 1000},
    {"shoulder_speed_m_s", "Shoulder speed", "cm/s", 100},
    {"hand_speed_m_s", "Hand speed", "cm/s", 100},
    {"elbow_angle_deg", "Elbow angle", "degrees", 1},
};

static const char *const alignments[] = {[REACH_ALIGN_NONE] = "none",
                                         [REACH_ALIGN_AFFINE] = "affine",
                                         [REACH_ALIGN_RIGID] = "rigid",
                                         NULL};

static void print_cell(double value, int decimals) {
    if (isnan(value))
        printf("%9s", "-");
    else
        printf("%9.*f", decimals, value);
}

static void print_concordance(const json_t *row, const char *label, double scale, int decimals) {
    printf("%-28s", label);
    print_cell(scale * number_at(row, "bias"), decimals);
    print_cell(scale * number_at(row, "lower"), decimals);
    print_cell(scale * number_at(row, "upper"), decimals);
    print_cell(number_at(row, "icc_2_1"), 3);
}

static void print_across_pairs(const json_t *across) {
    printf("\n%-28s%9s%9s%9s%9s%7s\n", "Across pairs", "Bias", "Lower", "Upper", "ICC(2,1)",
           "Pairs");
    for (size_t which = 0; which < REACH_MEASURES; which++) {
        const reach_measure_info *m = measure_of(REACH_FROM_MARKERS, which);
        if (!m)
            continue;
        const json_t *row = json_object_get(across, m->key);
        print_concordance(row, m->label, 1, m->decimals + 1);
        printf("%7.0f%s%s\n", number_at(row, "count"), *m->unit ? "  " : "", m->unit);
    }
}

static void print_text(const json_t *report) {
    printf("%-28s%9s%9s%9s\n", "Error", "Mean", "SD", "RMS");
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const json_t *row = json_object_get(report, rows[i].key);
        printf("%-28s%9.2f%9.2f%9.2f  %s\n", rows[i].label, rows[i].scale * number_at(row, "mean"),
               rows[i].scale * number_at(row, "sd"), rows[i].scale * number_at(row, "rms"),
               rows[i].unit);
    }
    printf("Over %.0f frames. Positions are distances (alignment: %s).\n"
           "Speeds, angles and biases are the reference less the measured.\n",
           number_at(report, "frames"), text_at(report, "alignment"));

    printf("\n%-28s%9s%9s%9s%9s\n", "Across frames", "Bias", "Lower", "Upper", "ICC(2,1)");
    for (size_t i = REACH_JOINTS; i < COUNT_OF(rows); i++) {
        print_concordance(json_object_get(json_object_get(report, "across_frames"), rows[i].key),
                          rows[i].label, rows[i].scale, 2);
        printf("  %s\n", rows[i].unit);
    }
    if (json_is_object(json_object_get(report, "across_pairs")))
        print_across_pairs(json_object_get(report, "across_pairs"));
    printf("Lower and upper are the 95%% limits of agreement. Frames are not independent, nor are\n"
           "one person's trials, so there are no confidence intervals.\n\n");

    size_t i;
    const json_t *pair;
    json_array_foreach(json_object_get(report, "pairs"), i, pair) {
        printf("Offset %.4f s (%s): %s against %s\n", number_at(pair, "offset_s"),
               json_is_true(json_object_get(pair, "offset_found")) ? "found" : "given",
               printable(text_at(pair, "measured")).message,
               printable(text_at(pair, "reference")).message);
        if (text_at(pair, "left_out"))
            printf("  Not counted across pairs: %s\n",
                   printable(text_at(pair, "left_out")).message);
    }
}

static json_t *concordance_json(reach_concordance c) {
    return json_pack("{s:I, s:o, s:o, s:o, s:o}", "count", (json_int_t)c.count, "bias",
                     json_finite(c.bias), "lower", json_finite(c.lower), "upper",
                     json_finite(c.upper), "icc_2_1", json_finite(c.icc));
}

/* Adds the median of each measure over the repetitions. */
static reach_status summarise(const invocation *call, const reach_arm *arm, json_t *summary,
                              reach_error *error) {
    reach_kinematics_options options = {0};
    reach_kinematics k;
    TRY(option_selection(call, &options.selection, error));
    TRY(reach_arm_measure(call->context, arm, &options, &k, error));
    const char *withheld = k.repetitions.withheld;
    for (size_t i = 0; i < REACH_MEASURES; i++)
        if (measure_of(REACH_FROM_MARKERS, i))
            json_object_set_new(summary, reach_measure_describe(i)->key,
                                json_finite(k.repetitions.summary[i].median));
    reach_kinematics_free(call->context, &k);
    return withheld ? DATA_ERROR(error, "%s", withheld) : REACH_OK;
}

/* The frames of `trc` during `other`, whose clock is `ahead_s` ahead. It borrows them. */
static reach_trc frames_during(const reach_trc *trc, const reach_trc *other, double ahead_s) {
    const double from = (other->first_s - ahead_s - trc->first_s) * trc->rate_hz,
                 to = from + (double)(other->frame_count - 1) / other->rate_hz * trc->rate_hz,
                 last = (double)(trc->frame_count - 1);
    const size_t first = (size_t)fmin(fmax(round(from), 0), last);
    reach_trc part = *trc;
    part.first_s += (double)first / trc->rate_hz;
    part.frame_count = (size_t)fmin(fmax(round(to), 0), last) - first + 1;
    part.points += first * trc->marker_count;
    return part;
}

/* Both are measured over the time that they share. If either cannot be, the entry says why. */
static reach_status add_summaries(const invocation *call, reach_arm_pair pair, json_t *entry,
                                  reach_error *error) {
    const reach_trc ours = frames_during(pair.measured.trc, pair.reference.trc, pair.offset_s),
                    theirs = frames_during(pair.reference.trc, pair.measured.trc, -pair.offset_s);
    pair.measured.trc = &ours;
    pair.reference.trc = &theirs;
    json_t *both = json_pack("{s:{}, s:{}}", "measured", "reference");
    reach_status status = both ? REACH_OK : OUT_OF_MEMORY(error);
    for (size_t i = 0; status == REACH_OK && i < 2; i++) {
        const char *which = i ? "reference" : "measured";
        status = name_file(summarise(call, i ? &pair.reference : &pair.measured,
                                     json_object_get(both, which), error),
                           text_at(entry, which), error);
    }
    if (status == REACH_OK)
        json_object_set(entry, "measures", both);
    json_decref(both);
    if (status != REACH_ERROR_DATA)
        return status;
    json_object_set_new(entry, "left_out", json_text(error->message));
    return REACH_OK;
}

static reach_status add_across_pairs(const invocation *call, const reach_arm_pair *pairs,
                                     size_t count, json_t *report, reach_error *error) {
    const json_t *entries = json_object_get(report, "pairs");
    for (size_t i = 0; i < count; i++)
        TRY(add_summaries(call, pairs[i], json_array_get(entries, i), error));
    double *ours = calloc(count, sizeof(double[2]));
    if (!ours)
        return OUT_OF_MEMORY(error);
    double *theirs = ours + count;
    json_t *across = json_object();
    for (size_t which = 0; which < REACH_MEASURES; which++) {
        const reach_measure_info *m = measure_of(REACH_FROM_MARKERS, which);
        if (!m)
            continue;
        for (size_t i = 0; i < count; i++) {
            const json_t *both = json_object_get(json_array_get(entries, i), "measures");
            ours[i] = number_at(json_object_get(both, "measured"), m->key);
            theirs[i] = number_at(json_object_get(both, "reference"), m->key);
        }
        reach_concordance c = reach_concordance_of(ours, theirs, count);
        if (c.count < MIN_PAIRS)
            c.bias = c.lower = c.upper = c.icc = NAN;
        json_object_set_new(across, m->key, concordance_json(c));
    }
    free(ours);
    return json_object_set_new(report, "across_pairs", across) ? OUT_OF_MEMORY(error) : REACH_OK;
}

static json_t *pairs_json(const invocation *call, const reach_arm_pair *pairs, size_t count) {
    json_t *entries = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(entries, json_pack("{s:o, s:o, s:f, s:b, s:n, s:n}", "measured",
                                                 json_text(call->operands[2 * i]), "reference",
                                                 json_text(call->operands[2 * i + 1]), "offset_s",
                                                 pairs[i].offset_s, "offset_found",
                                                 !option(call, "offset"), "measures", "left_out"));
    return entries;
}

static json_t *frames_json(const reach_agreement *a, const reach_frame_concordance *c,
                           int alignment) {
    const reach_spread spreads[COUNT_OF(rows)] = {
        a->distance_m[0],      a->distance_m[1],  a->distance_m[2],  a->distance_m[3],
        a->shoulder_speed_m_s, a->hand_speed_m_s, a->elbow_angle_deg};
    json_t *report = json_pack("{s:I, s:b, s:s}", "frames", (json_int_t)a->frames, "aligned",
                               alignment != REACH_ALIGN_NONE, "alignment", alignments[alignment]);
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        json_object_set_new(report, rows[i].key,
                            json_pack("{s:o, s:o, s:o}", "mean", json_finite(spreads[i].mean), "sd",
                                      json_finite(spreads[i].sd), "rms",
                                      json_finite(hypot(spreads[i].mean, spreads[i].sd))));
    json_object_set_new(report, "across_frames",
                        json_pack("{s:o, s:o, s:o}", "shoulder_speed_m_s",
                                  concordance_json(c->shoulder_speed_m_s), "hand_speed_m_s",
                                  concordance_json(c->hand_speed_m_s), "elbow_angle_deg",
                                  concordance_json(c->elbow_angle_deg)));
    json_object_set_new(report, "across_pairs", json_null());
    return report;
}

/* By --measured-markers, or else by the usual names, or else by --markers. */
static reach_status load_measured(const invocation *call, const char *path, reach_trc *trc,
                                  reach_arm *arm, reach_error *error) {
    const char *own = option(call, "measured-markers");
    if (own) {
        const invocation named = {
            .command = call->command,
            .given = {{.spec = &(option_spec){.name = "markers"}, .value = own},
                      {.spec = &(option_spec){.name = "side"}, .value = option(call, "side")}},
            .given_count = option(call, "side") ? 2 : 1,
            .context = call->context};
        return load_arm(&named, path, true, trc, arm, error);
    }
    reach_status status = load_arm(call, path, false, trc, arm, error);
    if (status == REACH_ERROR_NOT_FOUND && option(call, "markers")) {
        reach_trc_free(call->context, trc);
        status = load_arm(call, path, true, trc, arm, error);
    }
    return status == REACH_ERROR_NOT_FOUND
               ? advise(status, error,
                        "name the arm with --measured-markers SHOULDER,ELBOW,WRIST[,HAND]")
               : status;
}

static reach_status name_pair(reach_status status, char *const *paths, reach_error *error) {
    char both[400];
    snprintf(both, sizeof both, "%s against %s", paths[0], paths[1]);
    return name_file(status, both, error);
}

static reach_status load_pair(const invocation *call, char *const *paths, reach_trc *files,
                              reach_arm_pair *pair, reach_error *error) {
    TRY(option_numbers(call, "offset", &pair->offset_s, &(size_t){1}, error));
    TRY(load_measured(call, paths[0], &files[0], &pair->measured, error));
    TRY(load_arm(call, paths[1], true, &files[1], &pair->reference, error));
    if (option(call, "offset"))
        return REACH_OK;
    const reach_status status =
        name_pair(reach_find_offset(call->context, pair, error), paths, error);
    return status == REACH_ERROR_UNSTATED
               ? advise(status, error, "give it with --offset, as 0 if the clocks agree")
               : status;
}

static reach_status compare(const invocation *call, reach_trc *files, reach_arm_pair *pairs,
                            reach_error *error) {
    const size_t count = (size_t)call->operand_count / 2;
    int alignment = option(call, "no-align") ? REACH_ALIGN_NONE : REACH_ALIGN_RIGID;
    TRY(option_choice(call, "align", alignments, &alignment, error));
    if (option(call, "no-align") && alignment != REACH_ALIGN_NONE)
        return USAGE_ERROR(error, "give --align or --no-align, not both");
    for (size_t i = 0; i < count; i++)
        TRY(load_pair(call, &call->operands[2 * i], &files[2 * i], &pairs[i], error));

    reach_agreement agreement;
    reach_frame_concordance concordance;
    reach_status status = reach_agree_with_concordance(call->context, pairs, count, alignment,
                                                       &agreement, &concordance, error);
    TRY(count == 1 ? name_pair(status, call->operands, error) : status);
    json_t *report = frames_json(&agreement, &concordance, alignment);
    if (json_object_set_new(report, "pairs", pairs_json(call, pairs, count)))
        status = OUT_OF_MEMORY(error);
    else if (count >= MIN_PAIRS)
        status = add_across_pairs(call, pairs, count, report, error);
    if (status == REACH_OK)
        return print_report(call, report, print_text, error);
    json_decref(report);
    return status;
}

static reach_status run(invocation *call, reach_error *error) {
    if (call->operand_count % 2)
        return USAGE_ERROR(error, "the files go in pairs: one measured, and its reference");
    TRY(open_context(call, error));
    reach_trc *files = calloc(call->operand_count, sizeof *files);
    reach_arm_pair *pairs = calloc(call->operand_count / 2, sizeof *pairs);
    const reach_status status =
        files && pairs ? compare(call, files, pairs, error) : OUT_OF_MEMORY(error);
    for (int i = 0; files && i < call->operand_count; i++)
        reach_trc_free(call->context, &files[i]);
    free(files);
    free(pairs);
    return status;
}

const command agree_command = {
    "agree",
    "Compare an arm in 3D with motion capture of the same movement",
    "MEASURED.trc REFERENCE.trc [MORE PAIRS]",
    "video.trc vicon.c3d --side right",
    .least_operands = 2,
    .most_operands = INT_MAX,
    .options =
        {OPTION_SIDE,
         OPTIONS_TASK,
         {"markers", "S,E,W[,H]", "the reference's shoulder, elbow, wrist and hand, if unusual"},
         {"measured-markers", "S,E,W[,H]", "the measured file's, if unusual and not the same"},
         {"offset", "S", "the reference's time when the measured file's is 0 (default: found)"},
         {"align", "KIND", "rigid (default), affine (as in the paper) or none"},
         {"no-align", NULL, "the same as --align none"},
         OPTION_JSON},
    .run = run,
};
