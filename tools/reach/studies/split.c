/* Divides a manifest by patient, so that no one is on both sides. */
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../../simulator/dice.h"
#include "../outputs/outputs.h"
#include "copies.h"
#include "manifest.h"

enum { TRAIN, TEST, SIDES };
static const char *const side_names[SIDES] = {"train", "test"};

typedef struct patient {
    uint64_t hash;
    const json_t *rows; /* their indices */
} patient;

typedef struct split {
    table manifest;
    size_t classes;
    json_t *videos;    /* each row as the report shows it; null if it has no label */
    json_t *rows;      /* the indices of each patient's, by the key of their name */
    json_t *seen;      /* the files so far, by device and inode */
    patient *patients; /* in the order of their hashes */
} split;

typedef struct side {
    const split *split;
    const patient *patients;
    size_t count;
    file_path path, draft;
} side;

static reach_status find_video(split *s, size_t row, file_path *real, reach_error *error) {
    const table *t = &s->manifest;
    const size_t column = table_column(t, "video");
    file_path given;
    struct stat facts;
    TRY(manifest_video(t, row, &given, error));
    if (!realpath(given.text, real->text) || stat(real->text, &facts) != 0)
        return table_blame(t, row, column, errno == ENOENT ? "does not exist" : "cannot be reached",
                           error);
    char identity[48];
    snprintf(identity, sizeof identity, "%ju:%ju", (uintmax_t)facts.st_dev,
             (uintmax_t)facts.st_ino);
    if (json_object_get(s->seen, identity))
        return table_blame(t, row, column, "is listed twice", error);
    if (json_object_set_new(s->seen, identity, json_null()))
        return OUT_OF_MEMORY(error);
    return guard_input(real->text, error);
}

static reach_status add_row(split *s, size_t row, reach_error *error) {
    const table *t = &s->manifest;
    const size_t who = table_column(t, "patient");
    int label;
    TRY(manifest_score(t, row, table_column(t, "label"), s->classes, &label, error));
    if (label == NO_SCORE)
        return json_array_append_new(s->videos, json_null()) ? OUT_OF_MEMORY(error) : REACH_OK;
    file_path video;
    TRY(find_video(s, row, &video, error));
    const name_key name = patient_key(t, row, who);
    if (!*name.text)
        return table_blame(t, row, who, "names nobody, and the split is by patient", error);
    json_error_t why;
    json_t *shown = json_pack_ex(&why, 0, "{s:s, s:i, s:s}", "video", video.text, "label", label,
                                 "patient", table_text(t, row, who));
    if (!shown && json_error_code(&why) == json_error_invalid_utf8)
        return table_blame(t, row, table_column(t, "video"), "has a full path that is not UTF-8",
                           error);
    if (!json_object_get(s->rows, name.text))
        json_object_set_new_nocheck(s->rows, name.text, json_array());
    return json_array_append_new(s->videos, shown) ||
                   json_array_append_new(json_object_get(s->rows, name.text),
                                         json_integer((json_int_t)row))
               ? OUT_OF_MEMORY(error)
               : REACH_OK;
}

static int by_hash(const void *a, const void *b) {
    const patient *p = a, *q = b;
    return (p->hash > q->hash) - (p->hash < q->hash);
}

/* A hash depends on the name and the seed alone, so a study that grows keeps most of its split. */
static reach_status shuffle(split *s, uint64_t seed, reach_error *error) {
    if (!(s->patients = calloc(json_object_size(s->rows), sizeof *s->patients)))
        return OUT_OF_MEMORY(error);
    size_t count = 0;
    const char *name;
    const json_t *rows;
    json_object_foreach(s->rows, name, rows) {
        dice d = {seed};
        for (const char *c = name; *c; c++)
            d = dice_for(d, (unsigned char)*c);
        s->patients[count++] = (patient){.hash = d.state, .rows = rows};
    }
    qsort(s->patients, count, sizeof *s->patients, by_hash);
    return REACH_OK;
}

/* The manifest's own columns, with full paths. */
static void print_side(FILE *stream, const void *contents) {
    const side *part = contents;
    const table *t = &part->split->manifest;
    const size_t video = table_column(t, "video");
    for (size_t column = 0; column < table_columns(t); column++)
        table_print_text(stream, column, table_heading(t, column));
    for (const patient *p = part->patients; p < part->patients + part->count; p++)
        for (size_t i = 0; i < json_array_size(p->rows); i++) {
            const size_t row = json_integer_value(json_array_get(p->rows, i));
            const char *path = text_at(json_array_get(part->split->videos, row), "video");
            fputc('\n', stream);
            for (size_t column = 0; column < table_columns(t); column++)
                table_print_text(stream, column,
                                 column == video ? path : table_text(t, row, column));
        }
    fputc('\n', stream);
}

/* An old side must never meet a new one, since a patient could be in both. So signals wait, and
 * even a loss of power can only leave one side missing. */
static reach_status publish(const side *sides, reach_error *error) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    const char *test = sides[TEST].path.text;
    reach_status status =
        unlink(test) != 0 && errno != ENOENT ? SYSTEM_ERROR(error, "%s: %m", test) : REACH_OK;
    for (int i = 0; status == REACH_OK && i < SIDES; i++)
        if ((status = publish_output(sides[i].draft.text, sides[i].path.text, error)) && i == TEST)
            unlink(sides[TRAIN].path.text);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}

static reach_status write_sides(side *sides, const char *folder, reach_error *error) {
    file_path scratch;
    TRY(make_scratch(folder, scratch.text, error));
    for (int i = 0; i < SIDES; i++) {
        side *part = &sides[i];
        struct stat old, made;
        snprintf(part->path.text, PATH_MAX, "%s/%s.csv", folder, side_names[i]);
        snprintf(part->draft.text, PATH_MAX, "%s/%s.csv", scratch.text, side_names[i]);
        TRY(guard_copy(part->path.text, COPY_SPLIT, &part->split->manifest, false, error));
        TRY(save_copy(part->draft.text, print_side, part, error));
        if (stat(part->path.text, &old) == 0 && stat(part->draft.text, &made) == 0)
            chmod(part->draft.text, old.st_mode & made.st_mode & DEFFILEMODE);
    }
    return publish(sides, error);
}

/* Two splits into one folder take turns, where the file system has locks. */
static reach_status save_sides(side *sides, const char *folder, reach_error *error) {
    TRY(claim_folder(folder, error));
    const int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock >= 0)
        flock(lock, LOCK_EX);
    const reach_status status = write_sides(sides, folder, error);
    if (lock >= 0)
        close(lock);
    return status;
}

static json_t *side_json(const side *part) {
    json_t *videos = json_array();
    int failed = 0;
    for (const patient *p = part->patients; p < part->patients + part->count; p++)
        for (size_t i = 0; i < json_array_size(p->rows); i++) {
            const size_t row = json_integer_value(json_array_get(p->rows, i));
            failed |= json_array_append(videos, json_array_get(part->split->videos, row));
        }
    return json_pack("{s:o, s:I, s:o}", "manifest", failed ? NULL : json_text(part->path.text),
                     "patients", (json_int_t)part->count, "videos", videos);
}

static void print_text(const json_t *report) {
    for (int i = 0; i < SIDES; i++) {
        const json_t *part = json_object_get(report, side_names[i]),
                     *videos = json_object_get(part, "videos");
        size_t counts[REACH_MAX_SCORES] = {0};
        for (size_t k = 0; k < json_array_size(videos); k++)
            counts[(int)number_at(json_array_get(videos, k), "label")]++;
        printf("%s: %zu videos of %.0f patients", printable(text_at(part, "manifest")).message,
               json_array_size(videos), number_at(part, "patients"));
        for (int label = 0; label < REACH_MAX_SCORES; label++)
            if (counts[label])
                printf("; %zu of label %d", counts[label], label);
        putchar('\n');
    }
    if (number_at(report, "unlabelled") > 0)
        printf("Left out, with no label: %.0f\n", number_at(report, "unlabelled"));
    print_summary_rows(report);
}

static reach_status read_manifest(const invocation *call, split *s, reach_error *error) {
    table *t = &s->manifest;
    TRY(study_read(call->operands[0], (const char *[]){"video", "label", "patient", NULL}, t,
                   error));
    uint32_t levels = 0;
    note_levels(t, table_column(t, "label"), &levels);
    s->classes = classes_of(levels);
    TRY(option_whole(call, "classes", 2, REACH_MAX_SCORES, &s->classes, error));
    for (size_t row = 0; row < table_rows(t); row++)
        TRY(add_row(s, row, error));
    if (json_object_size(s->rows) < 2)
        return DATA_ERROR(error,
                          "%s: a split needs labelled videos of two patients, and it has %zu",
                          t->path, json_object_size(s->rows));
    return REACH_OK;
}

static reach_status divide(const invocation *call, split *s, reach_error *error) {
    double share = 0.15;
    size_t seed = 0;
    TRY(option_positive(call, "test", &share, error));
    TRY(option_whole(call, "seed", 0, (size_t)1 << 53, &seed, error));
    if (share >= 1)
        return USAGE_ERROR(error, "--test is a share of the patients, between 0 and 1");
    TRY(read_manifest(call, s, error));
    TRY(shuffle(s, seed, error));

    const size_t count = json_object_size(s->rows);
    const size_t held = (size_t)fmin(fmax(round(share * (double)count), 1), (double)count - 1);
    side sides[SIDES] = {
        [TRAIN] = {.split = s, .patients = s->patients + held, .count = count - held},
        [TEST] = {.split = s, .patients = s->patients, .count = held},
    };
    TRY(save_sides(sides, option(call, "output"), error));
    const size_t unlabelled = table_rows(&s->manifest) - json_object_size(s->seen);
    return print_report(call,
                        json_pack("{s:o, s:o, s:i, s:i}", "train", side_json(&sides[TRAIN]), "test",
                                  side_json(&sides[TEST]), "unlabelled", (int)unlabelled,
                                  "summary_rows", (int)s->manifest.summary_rows),
                        print_text, error);
}

static reach_status run(invocation *call, reach_error *error) {
    split s = {.videos = json_array(), .rows = json_object(), .seen = json_object()};
    const reach_status status = divide(call, &s, error);
    table_free(&s.manifest);
    json_decref(s.videos);
    json_decref(s.rows);
    json_decref(s.seen);
    free(s.patients);
    return status;
}

const command split_command = {
    .name = "split",
    .summary = "Check a manifest, and divide it by patient for training and testing",
    .usage = "MANIFEST -o FOLDER",
    .example = "study/manifest.csv -o split --test 0.2",
    .least_operands = 1,
    .most_operands = 1,
    .options =
        {
            OPTION_OUTPUT("FOLDER", "for train.csv and test.csv", &deferred_output),
            {"test", "SHARE", "of the patients, to hold out (default: 0.15)"},
            {"seed", "N", "another seed holds out others (default: 0)"},
            OPTION_CLASSES,
            OPTION_JSON,
        },
    .run = run,
};
