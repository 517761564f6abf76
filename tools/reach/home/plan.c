
#include "../outputs/outputs.h"
#include "../tables/table.h"
#include "home.h"

enum { MAX_DAYS = 3660, LINE_BYTES = 76, INDENT = 4 };

/* Blanks and control characters part the words, so a clinic's text cannot steer the terminal. */
static void print_wrapped(const char *label, const char *text, int indent) {
    int column = printf("%*s%s", indent, "", label);
    for (int size; *text; text += size ? size : 1) {
        for (size = 0; (unsigned char)text[size] > ' ';)
            size++;
        if (size && column > indent && column + size >= LINE_BYTES)
            column = printf("\n%*s", indent, "") - 1;
        if (size)
            column += printf("%s%.*s", column > indent ? " " : "", size, text);
    }
    putchar('\n');
}

static void print_exercise(const json_t *e) {
    printf("  %s (%s, level %.0f)\n", printable(text_at(e, "name")).message, text_at(e, "category"),
           number_at(e, "level"));
    print_wrapped(is_clinics(e) ? "From your clinic:" : "", text_at(e, "instructions"), INDENT);
    static const char *const extras[][2] = {
        {"equipment", "You need:"}, {"picture", "Picture:"}, {"video", "Video:"}};
    for (size_t i = 0; i < COUNT_OF(extras); i++)
        if (text_at(e, extras[i][0]) && *text_at(e, extras[i][0]))
            print_wrapped(extras[i][1], text_at(e, extras[i][0]), INDENT);
}

static void print_cautions(const json_t *report) {
    if (text_at(report, "caution"))
        print_wrapped("", text_at(report, "caution"), 0);
    print_wrapped("", SAFETY, 0);
}

static void print_plan(const json_t *report) {
    size_t d, i;
    const json_t *day, *exercise;
    print_cautions(report);
    json_array_foreach(json_object_get(report, "days"), d, day) {
        printf("\nDay %.0f\n", number_at(day, "day"));
        json_array_foreach(json_object_get(day, "exercises"), i, exercise) {
            print_exercise(exercise);
        }
    }
}

static void print_list(const json_t *report) {
    size_t i;
    const json_t *exercise;
    print_cautions(report);
    json_array_foreach(json_object_get(report, "exercises"), i, exercise) {
        printf("\n%s\n", text_at(exercise, "id"));
        print_exercise(exercise);
    }
}

static reach_status save_list(const json_t *exercises, const char *path, reach_error *error) {
    json_t *rows = json_pack("[[ssss]]", "id", "name", "equipment", "instructions");
    size_t i;
    const json_t *e;
    json_array_foreach(exercises, i, e) {
        json_array_append_new(rows, json_pack("[ssss]", text_at(e, "id"), text_at(e, "name"),
                                              text_at(e, "equipment"), text_at(e, "instructions")));
    }
    const reach_status status = table_save(rows, path, error);
    json_decref(rows);
    return status;
}

static reach_status list(const invocation *call, json_t *exercises, reach_error *error) {
    if (option(call, "score") || option(call, "days") || option(call, "from"))
        return USAGE_ERROR(error, "--list gives every exercise, whatever the score or the days");
    if (option(call, "output"))
        return save_list(exercises, option(call, "output"), error);
    return print_report(call,
                        json_pack("{s:s?, s:s, s:O}", "caution", caution_about(exercises), "safety",
                                  SAFETY, "exercises", exercises),
                        print_list, error);
}

static reach_status plan(const invocation *call, const json_t *exercises, reach_error *error) {
    size_t score = 0, first = 1, count = 1;
    if (!option(call, "score"))
        return USAGE_ERROR(error, "plan needs --score N, from 0 to %d, or --list",
                           REACH_BEST_SCORE);
    if (option(call, "output"))
        return USAGE_ERROR(error, "--output goes with --list");
    TRY(option_whole(call, "score", 0, REACH_BEST_SCORE, &score, error));
    TRY(option_whole(call, "days", 1, MAX_DAYS, &count, error));
    TRY(option_whole(call, "from", 1, INT32_MAX, &first, error));
    json_t *days = json_array();
    for (size_t day = first; day < first + count; day++) {
        size_t indices[REACH_DAILY_EXERCISES];
        reach_exercises_for_day((int)score, (uint32_t)(day - 1), indices, NULL);
        json_t *chosen = json_array();
        for (size_t i = 0; i < REACH_DAILY_EXERCISES; i++)
            json_array_append(chosen, json_array_get(exercises, indices[i]));
        json_array_append_new(days,
                              json_pack("{s:I, s:o}", "day", (json_int_t)day, "exercises", chosen));
    }
    return print_report(call,
                        json_pack("{s:i, s:s?, s:s, s:o}", "score", (int)score, "caution",
                                  caution_about(exercises), "safety", SAFETY, "days", days),
                        print_plan, error);
}

static reach_status run(invocation *call, reach_error *error) {
    json_t *exercises;
    TRY(load_exercises(call, &exercises, error));
    const reach_status status =
        option(call, "list") ? list(call, exercises, error) : plan(call, exercises, error);
    json_decref(exercises);
    return status;
}

const command plan_command = {
    "plan",
    "Print five seated exercises a day for a score",
    "--score N [--days N] | --list",
    "--score 2 --days 7",
    .options =
        {
            {"score", "N", "the arm's score on the Reaching Performance Scale, 0 to 3"},
            {"days", "N", "how many days (default: 1)"},
            {"from", "DAY", "the first of them (default: 1)"},
            {"list", NULL, "give all 57 exercises instead"},
            {"output", "FILE", "with --list: write them as CSV, for a clinic to edit", 'o',
             .writes = &new_file_output},
            OPTION_CONTENT,
            OPTION_JSON,
        },
    .run = run,
};
