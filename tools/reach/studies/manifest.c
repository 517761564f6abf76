#include "manifest.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <utf8proc.h>

reach_status study_read(const char *path, const char *const required[], table *t,
                        reach_error *error) {
    TRY(table_read(path, required, t, error));
    table_drop_summaries(t);
    return REACH_OK;
}

void print_summary_rows(const json_t *report) {
    if (number_at(report, "summary_rows") > 0)
        printf("Rows left out as totals or means: %.0f\n", number_at(report, "summary_rows"));
}

/* Puts the spelling that a file has in place of `name`, which ends `path`. Windows writes
 * backslashes, and macOS takes accents apart from their letters. */
static void respell(file_path *path, char *name) {
    const size_t room = path->text + sizeof path->text - name;
    for (char *backslash = name; (backslash = strchr(backslash, '\\'));)
        *backslash = '/';
    for (int form = 0; form < 2 && access(path->text, F_OK) != 0; form++) {
        char *spelt = (char *)(form ? utf8proc_NFC : utf8proc_NFD)((utf8proc_uint8_t *)name);
        if (spelt && strlen(spelt) < room)
            memcpy(name, spelt, strlen(spelt) + 1);
        free(spelt);
    }
}

reach_status manifest_video(const table *t, size_t row, file_path *path, reach_error *error) {
    const size_t column = table_column(t, "video");
    const char *name = table_text(t, row, column), *slash = strrchr(t->path, '/');
    const int folder_length = slash && *name != '/' ? (int)(slash - t->path) + 1 : 0;
    if (!*name)
        return table_blame(t, row, column, "is empty", error);
    if (snprintf(path->text, sizeof path->text, "%.*s%s", folder_length, t->path, name) >= PATH_MAX)
        return table_blame(t, row, column, "is too long", error);
    if (access(path->text, F_OK) != 0)
        respell(path, path->text + folder_length);
    return REACH_OK;
}

reach_status patient_column(const table *t, size_t *column, reach_error *error) {
    static const char *const names[] = {PATIENT_HEADINGS};
    *column = NO_COLUMN;
    for (size_t i = 0; *column == NO_COLUMN && i < COUNT_OF(names); i++)
        TRY(table_only_column(t, names[i], column, error));
    return REACH_OK;
}

name_key patient_key(const table *t, size_t row, size_t column) {
    /* As programs write a missing value. Their case counts, since Na and Nan are names. */
    static const char *const missing[] = {
        "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "none",
    };
    const char *name = table_text(t, row, column);
    for (size_t i = 0; i < COUNT_OF(missing); i++)
        name = strcmp(name, missing[i]) ? name : "";
    return key_of(name, NAME_PATIENT);
}

reach_status manifest_score(const table *t, size_t row, size_t column, size_t classes, int *score,
                            reach_error *error) {
    double number;
    TRY(table_number(t, row, column, &number, error));
    *score = NO_SCORE;
    if (isnan(number))
        return REACH_OK;
    if (number == floor(number) && number >= 0 && number < (double)classes) {
        *score = (int)number;
        return REACH_OK;
    }
    char complaint[96];
    snprintf(complaint, sizeof complaint, "is not a whole number from 0 to %zu%s", classes - 1,
             number >= (double)classes ? "; for a longer scale, give --classes" : "");
    return table_blame(t, row, column, complaint, error);
}

void note_levels(const table *t, size_t column, uint32_t *levels) {
    for (size_t row = 0; row < table_rows(t); row++) {
        int score;
        reach_error ignored; /* it comes again when the row is used */
        if (!manifest_score(t, row, column, REACH_MAX_SCORES, &score, &ignored) && score >= 0)
            *levels |= 1U << score;
    }
}

size_t classes_of(uint32_t levels) {
    const size_t unbroken = __builtin_ctz(~levels);
    return unbroken > SCALE_CLASSES ? unbroken : SCALE_CLASSES;
}
