/* Reads tables of scores as one study, in which no result counts twice. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "digest.h"
#include "eval.h"
#include "manifest.h"
#include "results.h"
#include "shards.h"

#define MIN_PROBABILITY 1e-15 /* a rounded zero would make the loss infinite */

typedef struct score_file {
    table table;
    size_t label, score, video, patient, trained_on, provenance, withheld; /* columns */
    size_t probabilities[REACH_MAX_SCORES];
    size_t classes; /* that it has probabilities of; 0 if there are none */
} score_file;

typedef struct pooling {
    pooled *all;
    score_file *files;
    size_t file_count, classes;
    double epsilon;
    bool by_patient;
    json_t *units, *videos; /* by their keys */
    json_t *origins;        /* the file that each result or table came from, by its digest */
} pooling;

static reach_status read_file(const char *path, score_file *f, reach_error *error) {
    const table *t = &f->table;
    TRY(study_read(path, (const char *[]){"label", "score", NULL}, &f->table, error));
    f->label = table_column(t, "label");
    f->score = table_column(t, "score");
    TRY(table_only_column(t, "video", &f->video, error));
    TRY(table_only_column(t, "trained_on", &f->trained_on, error));
    TRY(table_only_column(t, "provenance", &f->provenance, error));
    TRY(table_only_column(t, "withheld", &f->withheld, error));
    TRY(patient_column(t, &f->patient, error));
    TRY(probability_columns(t, f->probabilities, error));
    while (f->classes < REACH_MAX_SCORES && f->probabilities[f->classes] != NO_COLUMN)
        f->classes++;
    f->classes = f->classes < 2 ? 0 : f->classes;
    return REACH_OK;
}

/* The probabilities show the model's classes; without them, the scores do. */
static reach_status find_classes(pooling *p, reach_error *error) {
    const score_file *first = NULL;
    uint32_t levels = 0;
    for (const score_file *f = p->files; f < p->files + p->file_count; f++) {
        if (first && f->classes && f->classes != first->classes)
            return DATA_ERROR(error, "%s: it has probabilities of %zu classes, and %s of %zu",
                              f->table.path, f->classes, first->table.path, first->classes);
        first = f->classes ? f : first;
        note_levels(&f->table, f->score, &levels);
    }
    p->classes = first ? first->classes : classes_of(levels);
    return REACH_OK;
}

/* Gives the file that had these contents first, or NULL if they are new. */
static reach_status note_origin(pooling *p, const score_file *f, digest contents,
                                const char **earlier, reach_error *error) {
    const json_t *origin = json_object_get(p->origins, contents.text);
    *earlier = origin ? p->files[json_integer_value(origin)].table.path : NULL;
    return origin || !json_object_set_new(p->origins, contents.text, json_integer(f - p->files))
               ? REACH_OK
               : OUT_OF_MEMORY(error);
}

/* Another run gives a video other probabilities, so the very same ones are one result, twice. Also
 * adds the row's loss. */
static reach_status add_probabilities(pooling *p, const score_file *f, size_t row, int label,
                                      digest result, reach_error *error) {
    const table *t = &f->table;
    double values[REACH_MAX_SCORES] = {0};
    size_t stated = 0;
    for (size_t i = 0; i < p->classes; i++) {
        TRY(table_number(t, row, f->probabilities[i], &values[i], error));
        if (values[i] < 0 || values[i] > 1)
            return table_blame(t, row, f->probabilities[i], "is not from 0 to 1", error);
        stated += values[i] > 0 && values[i] < 1;
    }
    if (!isnan(values[label])) {
        p->all->loss +=
            p->epsilon * (1 - values[label]) - log(fmax(values[label], MIN_PROBABILITY));
        p->all->loss_rows++;
    }
    digest_add(&result, values, p->classes * sizeof *values);
    const char *earlier = NULL;
    if (stated && *table_text(t, row, f->video))
        TRY(note_origin(p, f, result, &earlier, error));
    return earlier ? advise(table_blame(t, row, f->video, "would count twice", error), error,
                            "%s has the same result for it", earlier)
                   : REACH_OK;
}

static reach_status add_model(pooled *all, const score_file *f, size_t row, reach_error *error) {
    const char *trained_on = table_text(&f->table, row, f->trained_on);
    const name_key name = key_of(table_text(&f->table, row, f->provenance), NAME_COLUMN);
    all->provenances[reach_provenance_of(name.text, trained_on)] = true;
    return *trained_on && json_object_set_new(all->trained_on, trained_on, json_null())
               ? OUT_OF_MEMORY(error)
               : REACH_OK;
}

/* Rows that name no patient may all be of one, and so they count as one. */
static reach_status add_pair(pooling *p, const score_file *f, size_t row, int label, int score,
                             reach_error *error) {
    pooled *all = p->all;
    const name_key patient = patient_key(&f->table, row, f->patient);
    const name_key video = key_of(table_text(&f->table, row, f->video), NAME_FILE);
    if (!*video.text && !*patient.text && row && *table_text(&f->table, row - 1, f->video))
        return table_blame(&f->table, row, f->video, "is empty; if the row is a total, remove it",
                           error);
    digest identity = digest_of(patient.text, strlen(patient.text));
    if (*video.text)
        digest_add_text(&identity, video.text);
    else
        digest_add(&identity, &all->compared, sizeof all->compared);
    observation *pair = &all->pairs[all->compared++];
    *pair = (observation){.x = label, .y = score};
    TRY(number_unit(p->videos, identity.text, &pair->unit, error));
    if (p->by_patient)
        TRY(number_unit(p->units, patient.text, &pair->unit, error));
    all->without_patient += !*patient.text;
    all->confusion.counts[label][score]++;
    digest_add(&identity, &label, sizeof label); /* two raters may label one video */
    TRY(add_probabilities(p, f, row, label, identity, error));
    return add_model(all, f, row, error);
}

static reach_status add_file(pooling *p, const score_file *f, reach_error *error) {
    pooled *all = p->all;
    const table *t = &f->table;
    const char *earlier = NULL;
    if (table_rows(t))
        TRY(note_origin(p, f, digest_of(t->texts, t->texts_size), &earlier, error));
    if (earlier)
        return DATA_ERROR(error, "%s: it has the same rows as %s, which would count twice", t->path,
                          earlier);
    int correct = 0, compared = 0;
    for (size_t row = 0; row < table_rows(t); row++) {
        int label, score;
        TRY(manifest_score(t, row, f->label, p->classes, &label, error));
        TRY(manifest_score(t, row, f->score, p->classes, &score, error));
        all->without_score += score == NO_SCORE;
        all->withheld += score == NO_SCORE && *table_text(t, row, f->withheld);
        all->without_label += score != NO_SCORE && label == NO_SCORE;
        if (score == NO_SCORE || label == NO_SCORE)
            continue;
        TRY(add_pair(p, f, row, label, score, error));
        correct += label == score;
        compared++;
    }
    json_t *file = json_pack("{s:o, s:i, s:i, s:o?}", "file", json_text(t->path), "compared",
                             compared, "correct", correct, "accuracy",
                             compared ? json_real((double)correct / compared) : NULL);
    return json_array_append_new(all->files, file) ? OUT_OF_MEMORY(error) : REACH_OK;
}

static bool names_patients(const score_file *f) {
    for (size_t row = 0; f->patient != NO_COLUMN && row < table_rows(&f->table); row++)
        if (*patient_key(&f->table, row, f->patient).text)
            return true;
    return false;
}

static reach_status pool(const invocation *call, pooling *p, reach_error *error) {
    pooled *all = p->all;
    TRY(option_numbers(call, "epsilon", &p->epsilon, &(size_t){1}, error));
    for (size_t i = 0; i < p->file_count; i++) {
        TRY(read_file(call->operands[i], &p->files[i], error));
        all->rows += table_rows(&p->files[i].table);
        all->summary_rows += p->files[i].table.summary_rows;
        p->by_patient |= names_patients(&p->files[i]);
    }
    TRY(find_classes(p, error));
    TRY(option_whole(call, "classes", 2, REACH_MAX_SCORES, &p->classes, error));
    all->confusion.classes = p->classes > SCALE_CLASSES ? p->classes : SCALE_CLASSES;
    if (!(all->pairs = calloc(all->rows + 1, sizeof *all->pairs)))
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < p->file_count; i++)
        TRY(add_file(p, &p->files[i], error));
    if (!option(call, "partial"))
        TRY(advise(check_shards(call->operands, p->file_count, error), error,
                   "add it, or give --partial"));
    if (!all->compared)
        return DATA_ERROR(error, "%s: none of %zu rows has both a label and a score",
                          call->operands[0], all->rows);
    all->units = json_object_size(p->by_patient ? p->units : p->videos);
    all->repeated = all->compared - json_object_size(p->videos);
    return REACH_OK;
}

reach_status pool_scores(const invocation *call, pooled *all, reach_error *error) {
    *all = (pooled){.trained_on = json_object(), .files = json_array()};
    pooling p = {
        .all = all,
        .files = calloc(call->operand_count, sizeof *p.files),
        .file_count = call->operand_count,
        .epsilon = 1,
        .units = json_object(),
        .videos = json_object(),
        .origins = json_object(),
    };
    const reach_status status = p.files ? pool(call, &p, error) : OUT_OF_MEMORY(error);
    for (size_t i = 0; p.files && i < p.file_count; i++)
        table_free(&p.files[i].table);
    free(p.files);
    json_decref(p.units);
    json_decref(p.videos);
    json_decref(p.origins);
    return status;
}

void pooled_free(pooled *all) {
    free(all->pairs);
    json_decref(all->trained_on);
    json_decref(all->files);
}
