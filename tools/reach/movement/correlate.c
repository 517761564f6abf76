/* Joins trials to their clinical scores, and correlates each measure with those. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../studies/manifest.h"
#include "../studies/units.h"
#include "movement.h"

static const double significant = 0.05;

typedef struct sheet {
    table table;
    size_t file, patient; /* columns; either may be NO_COLUMN */
} sheet;

typedef struct study {
    const char *column;
    sheet trials, separate;
    const sheet *scores; /* one of those two */
    size_t score_column;
    bool join_patients;    /* both tables name them */
    json_t *score_rows;    /* of `separate`, by their keys */
    size_t *takers;        /* for each of those rows: the trial that has it, counted from 1 */
    json_t *seen, *units;  /* the trials and the patients, by their keys */
    observation *observed; /* of each trial; y is its score */
} study;

typedef struct row_key {
    char text[2 * sizeof(name_key)];
} row_key;

static name_key file_key(const sheet *s, size_t row) {
    name_key key = key_of(table_text(&s->table, row, s->file), NAME_FILE);
    char *extension = strrchr(key.text, '.');
    if (extension && extension > key.text &&
        (!strcmp(extension, ".trc") || !strcmp(extension, ".c3d")))
        *extension = '\0';
    return key;
}

/* Each patient may have a "trial1". A patient's key never holds a slash. */
static row_key key_with(const sheet *s, size_t row, bool patient, const char *file) {
    row_key key;
    snprintf(key.text, sizeof key.text, "%s/%s",
             patient_key(&s->table, row, patient ? s->patient : NO_COLUMN).text, file);
    return key;
}

static bool is_blank(const row_key *key) {
    return !strcmp(key->text, "/");
}

/* The column that tells a table's rows apart. */
static size_t naming_column(const sheet *s) {
    return s->file != NO_COLUMN ? s->file : s->patient;
}

static reach_status read_sheet(const char *path, const char *const required[],
                               const char *const choices[], sheet *s, reach_error *error) {
    TRY(table_read_any(path, required, choices, &s->table, error));
    table_drop_summaries(&s->table);
    TRY(table_only_column(&s->table, "file", &s->file, error));
    return patient_column(&s->table, &s->patient, error);
}

static reach_status index_scores(study *s, reach_error *error) {
    const sheet *scores = &s->separate;
    s->join_patients = scores->patient != NO_COLUMN && s->trials.patient != NO_COLUMN;
    if (!(s->takers = calloc(table_rows(&scores->table) + 1, sizeof *s->takers)))
        return OUT_OF_MEMORY(error);
    for (size_t row = 0; row < table_rows(&scores->table); row++) {
        const row_key key = key_with(scores, row, s->join_patients, file_key(scores, row).text);
        if (is_blank(&key))
            continue;
        if (json_object_get(s->score_rows, key.text))
            return table_blame(&scores->table, row, naming_column(scores), "is listed twice",
                               error);
        if (json_object_set_new_nocheck(s->score_rows, key.text, json_integer((json_int_t)row)))
            return OUT_OF_MEMORY(error);
    }
    return REACH_OK;
}

static reach_status read_tables(const invocation *call, study *s, reach_error *error) {
    const char *const none[] = {NULL}, *const column[] = {s->column, NULL};
    if (call->operand_count == 1) {
        s->scores = &s->trials;
        return read_sheet(call->operands[0], column, none, &s->trials, error);
    }
    s->scores = &s->separate;
    TRY(read_sheet(call->operands[1], column, (const char *[]){"file", PATIENT_HEADINGS, NULL},
                   &s->separate, error));
    const char *const files[] = {"file", NULL}, *const patients[] = {PATIENT_HEADINGS, NULL};
    TRY(read_sheet(call->operands[0], none, s->separate.file != NO_COLUMN ? files : patients,
                   &s->trials, error));
    return index_scores(s, error);
}

/* The table of scores may leave out a file's leading folders, as long as one trial is meant. */
static reach_status find_score_row(study *s, size_t trial, size_t *row, reach_error *error) {
    const sheet *trials = &s->trials;
    const bool by_file = s->separate.file != NO_COLUMN;
    const name_key path = by_file ? file_key(trials, trial) : (name_key){""};
    const json_t *found = NULL;
    for (const char *rest = path.text; rest && !found;
         rest = (rest = strchr(rest, '/')) ? rest + 1 : NULL)
        found =
            json_object_get(s->score_rows, key_with(trials, trial, s->join_patients, rest).text);
    if (!found)
        return table_blame(&trials->table, trial, by_file ? trials->file : trials->patient,
                           s->join_patients && by_file
                               ? "has no row among the scores of its patient"
                               : "has no row among the scores",
                           error);
    *row = json_integer_value(found);
    if (by_file && s->takers[*row])
        return advise(table_blame(&s->separate.table, *row, s->separate.file,
                                  "fits more than one trial", error),
                      error, "add the folders that tell %s from %s",
                      table_text(&trials->table, s->takers[*row] - 1, trials->file),
                      table_text(&trials->table, trial, trials->file));
    s->takers[*row] = trial + 1;
    return REACH_OK;
}

static reach_status check_listed_once(study *s, size_t trial, reach_error *error) {
    const sheet *trials = &s->trials;
    if (trials->file == NO_COLUMN)
        return REACH_OK;
    const name_key file = file_key(trials, trial);
    const row_key key = key_with(trials, trial, true, file.text);
    if (is_blank(&key))
        return table_blame(&trials->table, trial, trials->file,
                           "is empty; if the row is a total, remove it", error);
    if (*file.text && json_object_get(s->seen, key.text))
        return table_blame(&trials->table, trial, trials->file, "is listed twice", error);
    return json_object_set_new_nocheck(s->seen, key.text, json_null()) ? OUT_OF_MEMORY(error)
                                                                       : REACH_OK;
}

/* Finds a trial's score, and its patient in whichever table has that column. */
static reach_status join_trial(study *s, size_t trial, reach_error *error) {
    observation *o = &s->observed[trial];
    size_t row = trial;
    TRY(check_listed_once(s, trial, error));
    if (s->scores != &s->trials)
        TRY(find_score_row(s, trial, &row, error));
    TRY(table_number(&s->scores->table, row, s->score_column, &o->y, error));
    const sheet *named = s->scores->patient != NO_COLUMN ? s->scores : &s->trials;
    if (named->patient == NO_COLUMN || isnan(o->y))
        return REACH_OK;
    row = named == s->scores ? row : trial;
    const name_key patient = patient_key(&named->table, row, named->patient);
    if (!*patient.text)
        return table_blame(&named->table, row, named->patient,
                           "names nobody, and patients are what is counted", error);
    return number_unit(s->units, patient.text, &o->unit, error);
}

static reach_status join_trials(study *s, reach_error *error) {
    const table *t = &s->trials.table;
    s->score_column = table_column(&s->scores->table, s->column);
    if (!(s->observed = calloc(table_rows(t) + 1, sizeof *s->observed)))
        return OUT_OF_MEMORY(error);
    size_t scored = 0;
    for (size_t trial = 0; trial < table_rows(t); trial++) {
        TRY(join_trial(s, trial, error));
        scored += !isnan(s->observed[trial].y);
    }
    const size_t patients = json_object_size(s->units);
    if ((patients ? patients : scored) < 3)
        return DATA_ERROR(error, "%s: a correlation takes at least three %s with a score", t->path,
                          patients ? "patients" : "trials");
    return REACH_OK;
}

static reach_status add_measure(study *s, const char *key, json_t *statistics, reach_error *error) {
    const table *t = &s->trials.table;
    size_t column;
    TRY(table_only_column(t, key, &column, error));
    if (column == NO_COLUMN)
        return REACH_OK;
    for (size_t trial = 0; trial < table_rows(t); trial++)
        TRY(table_number(t, trial, column, &s->observed[trial].x, error));
    association a;
    TRY(associate(s->observed, table_rows(t), json_object_size(s->units), &a, error));
    /* json_real gives NULL for a NaN, which "o?" turns into null. */
    json_t *found = json_pack("{s:o?, s:o?, s:o?, s:o?, s:i, s:i}", "r", json_real(a.pearson.r),
                              "p_value", json_real(a.pearson.p_value), "spearman",
                              json_real(a.spearman.r), "spearman_p", json_real(a.spearman.p_value),
                              "count", (int)a.pearson.count, "trials", (int)a.observations);
    return json_object_set_new(statistics, key, found) ? OUT_OF_MEMORY(error) : REACH_OK;
}

static void print_correlation(double r, double p) {
    if (isnan(r))
        printf("%9s%12s", "none", "");
    else
        printf("%9.2f%10.2g%s", r, p, p <= significant ? " *" : "  ");
}

static void print_text(const json_t *report) {
    const bool by_patient = !strcmp(text_at(report, "unit"), "patient");
    printf("Correlation with %s\n%-28s%9s%10s%11s%10s%11s\n",
           printable(text_at(report, "column")).message, "", "Pearson", "p", "Spearman", "p",
           by_patient ? "Patients" : "Trials");
    const reach_measure_info *m;
    for (size_t i = 0; (m = reach_measure_describe(i)); i++) {
        const json_t *c = json_object_get(json_object_get(report, "statistics"), m->key);
        if (!c)
            continue;
        printf("%-28s", m->label);
        print_correlation(number_at(c, "r"), number_at(c, "p_value"));
        print_correlation(number_at(c, "spearman"), number_at(c, "spearman_p"));
        printf("%9.0f\n", number_at(c, "count"));
    }
    printf("* p is at most %g, with no correction for the number of tests\n", significant);
    puts(by_patient ? "Each patient counts once, with the mean of their trials"
                    : "With no column 'patient', each trial counts as another person");
    print_summary_rows(report);
}

static reach_status correlate(const invocation *call, study *s, json_t *statistics,
                              reach_error *error) {
    TRY(read_tables(call, s, error));
    TRY(join_trials(s, error));
    for (size_t i = 0; i < REACH_MEASURES; i++)
        TRY(add_measure(s, reach_measure_describe(i)->key, statistics, error));
    if (!json_object_size(statistics))
        return DATA_ERROR(error,
                          "%s: it has none of the columns of 'reach kinematics' or 'reach assess'",
                          s->trials.table.path);
    const size_t summary_rows = s->trials.table.summary_rows + s->separate.table.summary_rows;
    return print_report(call,
                        json_pack("{s:o, s:s, s:i, s:O}", "column", json_text(s->column), "unit",
                                  json_object_size(s->units) ? "patient" : "trial", "summary_rows",
                                  (int)summary_rows, "statistics", statistics),
                        print_text, error);
}

static reach_status run(invocation *call, reach_error *error) {
    study s = {
        .column = option(call, "column"),
        .score_rows = json_object(),
        .seen = json_object(),
        .units = json_object(),
    };
    json_t *statistics = json_object();
    const reach_status status = correlate(call, &s, statistics, error);
    json_decref(statistics);
    json_decref(s.score_rows);
    json_decref(s.seen);
    json_decref(s.units);
    table_free(&s.trials.table);
    table_free(&s.separate.table);
    free(s.takers);
    free(s.observed);
    return status;
}

const command correlate_command = {
    .name = "correlate",
    .summary = "Correlate the measures of many trials with clinical scores",
    .usage = "MEASURES.csv [SCORES.csv] --column NAME",
    .example = "measures.csv scores.csv --column FMA",
    .least_operands = 1,
    .most_operands = 2,
    .options =
        {
            {"column", "NAME", "the scores' column, in SCORES.csv or else in MEASURES.csv",
             .required = true},
            OPTION_JSON,
        },
    .run = run,
};
