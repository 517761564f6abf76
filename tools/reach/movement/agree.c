#include <math.h>
#include <stdlib.h>

#include "movement.h"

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

static void print_text(const json_t *report) {
    printf("%-20s%9s%9s%9s\n", "Error", "Mean", "SD", "RMS");
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const json_t *row = json_object_get(report, rows[i].key);
        printf("%-20s%9.2f%9.2f%9.2f  %s\n", rows[i].label, rows[i].scale * number_at(row, "mean"),
               rows[i].scale * number_at(row, "sd"), rows[i].scale * number_at(row, "rms"),
               rows[i].unit);
    }
    printf("Over %.0f frames. Positions are distances (alignment: %s).\n"
           "Speeds and angles are the reference less the measured.\n",
           number_at(report, "frames"), text_at(report, "alignment"));
}

static reach_status compare(const invocation *call, reach_trc *files, reach_arm_pair *pairs,
                            reach_error *error) {
    const size_t count = (size_t)call->operand_count / 2;
    double offset_s = 0;
    int alignment = option(call, "no-align") ? REACH_ALIGN_NONE : REACH_ALIGN_RIGID;
    TRY(option_choice(call, "align", alignments, &alignment, error));
    if (option(call, "no-align") && alignment != REACH_ALIGN_NONE)
        return USAGE_ERROR(error, "give --align or --no-align, not both");
    TRY(option_numbers(call, "offset", &offset_s, &(size_t){1}, error));
    for (size_t i = 0; i < count; i++) {
        pairs[i].offset_s = offset_s;
        TRY(load_arm(call, call->operands[2 * i], false, &files[2 * i], &pairs[i].measured, error));
        TRY(load_arm(call, call->operands[2 * i + 1], true, &files[2 * i + 1], &pairs[i].reference,
                     error));
    }
    reach_agreement a;
    const reach_status status = reach_agree(call->context, pairs, count, alignment, &a, error);
    char both[400];
    snprintf(both, sizeof both, "%s against %s", call->operands[0], call->operands[1]);
    TRY(count == 1 ? name_file(status, both, error) : status);
    const reach_spread spreads[COUNT_OF(rows)] = {
        a.distance_m[0],      a.distance_m[1],  a.distance_m[2],  a.distance_m[3],
        a.shoulder_speed_m_s, a.hand_speed_m_s, a.elbow_angle_deg};
    json_t *report = json_pack("{s:I, s:b, s:s}", "frames", (json_int_t)a.frames, "aligned",
                               alignment != REACH_ALIGN_NONE, "alignment", alignments[alignment]);
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        json_object_set_new(report, rows[i].key,
                            json_pack("{s:o, s:o, s:o}", "mean", json_finite(spreads[i].mean), "sd",
                                      json_finite(spreads[i].sd), "rms",
                                      json_finite(hypot(spreads[i].mean, spreads[i].sd))));
    return print_report(call, report, print_text, error);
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
    .options = {OPTION_SIDE,
                {"markers", "S,E,W[,H]",
                 "the reference's shoulder, elbow, wrist and hand, if unusual"},
                {"offset", "S", "the reference's time when the measured file's is 0"},
                {"align", "KIND", "rigid (default), affine (as in the paper) or none"},
                {"no-align", NULL, "the same as --align none"},
                OPTION_JSON},
    .run = run,
};
