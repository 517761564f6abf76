/* Divides a manifest by patient, so that no one is on both sides. */
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "../../simulator/dice.h"
#include "../outputs/outputs.h"
#include "manifest.h"

enum side { TRAIN, TEST, SIDES };
static const char *const side_names[SIDES] = {"train", "test"};

typedef struct patient {
    uint64_t lot;
    json_t *rows; /* their indices */
} patient;

typedef struct split {
    table manifest;
    json_t *videos;   /* each row as the report shows it; null if it has no label */
    json_t *patients; /* the indices of each one's rows, by a folded name */
    json_t *seen;     /* the files so far */
    json_t *report;
} split;

/* "P 07", "p-7" and "P7" are taken as one person: joining two by mistake leaks nothing. */
static void fold_name(const char *name, char *folded, size_t room) {
    char *to = folded;
    for (; *name && to < folded + room - 1; name++) {
        const unsigned char c = *name;
        const bool leading_zero = c == '0' && isdigit((unsigned char)name[1]) &&
                                  (to == folded || !isdigit((unsigned char)to[-1]));
        if ((c > 127 || isalnum(c)) && !leading_zero)
            *to++ = (char)tolower(c);
    }
    *to = '\0';
}

static reach_status add_row(split *s, size_t row, reach_error *error) {
    const table *t = &s->manifest;
    const size_t video = table_column(t, "video"), who = table_column(t, "patient");
    int label;
    TRY(manifest_score(t, row, "label", &label, error));
    if (label == NO_SCORE)
        return json_array_append_new(s->videos, json_null()) ? OUT_OF_MEMORY(error) : REACH_OK;
    video_path given, real;
    char name[256];
    TRY(manifest_video(t, row, &given, error));
    if (!realpath(given.text, real.text))
        return table_blame(t, row, video, errno == ENOENT ? "does not exist" : "cannot be reached",
                           error);
    if (json_object_get(s->seen, real.text))
        return table_blame(t, row, video, "is listed twice", error);
    fold_name(table_text(t, row, who), name, sizeof name);
    if (!*name)
        return table_blame(t, row, who, "names nobody, and the split is by patient", error);
    if (!json_object_get(s->patients, name))
        json_object_set_new_nocheck(s->patients, name, json_array());
    json_t *shown = json_pack("{s:s, s:i, s:s}", "video", real.text, "label", label, "patient",
                              table_text(t, row, who));
    return json_array_append_new(s->videos, shown) ||
                   json_object_set_new(s->seen, real.text, json_null()) ||
                   json_array_append_new(json_object_get(s->patients, name),
                                         json_integer((json_int_t)row))
               ? table_blame(t, row, video, "has a full path that is not UTF-8", error)
               : REACH_OK;
}

static int by_lot(const void *a, const void *b) {
    const patient *p = a, *q = b;
    return (p->lot > q->lot) - (p->lot < q->lot);
}

/* A lot depends on the name and the seed alone, so a study that grows keeps most of its split. */
static void draw_lots(const split *s, uint64_t seed, patient *patients) {
    size_t count = 0;
    const char *name;
    json_t *rows;
    json_object_foreach(s->patients, name, rows) {
        dice d = {seed};
        for (const char *c = name; *c; c++)
            d = dice_for(d, (unsigned char)*c);
        patients[count++] = (patient){d.state, rows};
    }
    qsort(patients, count, sizeof *patients, by_lot);
}

/* The manifest's own columns, with full paths. */
static reach_status save_side(const split *s, const patient *patients, size_t count,
                              const char *folder, enum side side, reach_error *error) {
    const table *t = &s->manifest;
    json_t *rows = json_pack("[O]", t->header), *videos = json_array();
    for (const patient *p = patients; p < patients + count; p++)
        for (size_t i = 0; i < json_array_size(p->rows); i++) {
            const size_t row = json_integer_value(json_array_get(p->rows, i));
            json_t *cells = json_array_get(t->rows, row), *video = json_array_get(s->videos, row);
            json_array_set(cells, table_column(t, "video"), json_object_get(video, "video"));
            json_array_append(rows, cells);
            json_array_append(videos, video);
        }
    video_path path;
    snprintf(path.text, sizeof path.text, "%s/%s.csv", folder, side_names[side]);
    json_object_set_new(s->report, side_names[side],
                        json_pack("{s:o, s:I, s:o}", "manifest", json_text(path.text), "patients",
                                  (json_int_t)count, "videos", videos));
    const reach_status status = table_save(rows, path.text, error);
    json_decref(rows);
    return status;
}

static void print_text(const json_t *report) {
    for (int side = 0; side < SIDES; side++) {
        const json_t *part = json_object_get(report, side_names[side]),
                     *videos = json_object_get(part, "videos");
        size_t counts[REACH_MAX_SCORES] = {0};
        for (size_t i = 0; i < json_array_size(videos); i++)
            counts[(int)number_at(json_array_get(videos, i), "label")]++;
        printf("%s: %zu videos of %.0f patients", printable(text_at(part, "manifest")).message,
               json_array_size(videos), number_at(part, "patients"));
        for (int label = 0; label < REACH_MAX_SCORES; label++)
            if (counts[label])
                printf("; %zu of label %d", counts[label], label);
        putchar('\n');
    }
    if (number_at(report, "unlabelled") > 0)
        printf("Left out, with no label: %.0f\n", number_at(report, "unlabelled"));
}

static reach_status prepare_folder(const char *folder, const char *manifest, reach_error *error) {
    for (int side = 0; side < SIDES; side++) {
        video_path path;
        snprintf(path.text, sizeof path.text, "%s/%s.csv", folder, side_names[side]);
        if (same_file(path.text, manifest))
            return USAGE_ERROR(error, "%s: the output would replace an input", path.text);
    }
    return mkdir(folder, 0777) && errno != EEXIST ? SYSTEM_ERROR(error, "%s: %m", folder)
                                                  : REACH_OK;
}

static reach_status divide(const invocation *call, split *s, reach_error *error) {
    const char *folder = option(call, "output"), *path = call->operands[0];
    double share = 0.15;
    size_t seed = 0;
    TRY(option_positive(call, "test", &share, error));
    TRY(option_whole(call, "seed", 0, (size_t)1 << 53, &seed, error));
    if (share >= 1)
        return USAGE_ERROR(error, "--test is a share of the patients, between 0 and 1");
    TRY(table_read(path, (const char *[]){"video", "label", "patient", NULL}, &s->manifest, error));
    for (size_t row = 0; row < table_rows(&s->manifest); row++)
        TRY(add_row(s, row, error));
    const size_t count = json_object_size(s->patients);
    if (count < 2)
        return USAGE_ERROR(error,
                           "%s: a split needs labelled videos of two patients, and it has %zu",
                           path, count);
    TRY(prepare_folder(folder, path, error));

    patient *patients = calloc(count, sizeof *patients);
    if (!patients)
        return OUT_OF_MEMORY(error);
    draw_lots(s, seed, patients);
    const size_t held = (size_t)fmin(fmax(round(share * (double)count), 1), (double)count - 1);
    reach_status status = save_side(s, patients + held, count - held, folder, TRAIN, error);
    if (status == REACH_OK)
        status = save_side(s, patients, held, folder, TEST, error);
    free(patients);
    TRY(status);
    const size_t unlabelled = table_rows(&s->manifest) - json_object_size(s->seen);
    json_object_set_new(s->report, "unlabelled", json_integer((json_int_t)unlabelled));
    return print_report(call, json_incref(s->report), print_text, error);
}

static reach_status run(invocation *call, reach_error *error) {
    split s = {.videos = json_array(), json_object(), json_object(), json_object()};
    const reach_status status = divide(call, &s, error);
    table_free(&s.manifest);
    json_decref(s.videos);
    json_decref(s.patients);
    json_decref(s.seen);
    json_decref(s.report);
    return status;
}

const command split_command = {
    "split",
    "Check a manifest, and divide it by patient for training and testing",
    "MANIFEST -o FOLDER",
    "study/manifest.csv -o split --test 0.2",
    .least_operands = 1,
    .most_operands = 1,
    .options =
        {
            OPTION_OUTPUT("FOLDER", "for train.csv and test.csv", &deferred_output),
            {"test", "SHARE", "of the patients, to hold out (default: 0.15)"},
            {"seed", "N", "another seed holds out others (default: 0)"},
            OPTION_JSON,
        },
    .run = run,
};
