#include "eval.h"

#include "../outputs/outputs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "manifest.h"

enum { SCALE_LEVELS = 4 };

#define LEAST_PROBABILITY 1e-15 /* a rounded zero would make the loss infinite */

typedef struct tally {
    confusion confusion;
    size_t rows, without_score, without_label, without_patient, repeated;
    double epsilon, loss;
    size_t loss_rows;
    json_t *patients;            /* each one's [right, all] */
    json_t *videos, *trained_on; /* sets */
    json_t *files;
} tally;

static void add_one(json_t *counts, size_t index, bool one) {
    json_t *count = json_array_get(counts, index);
    json_integer_set(count, json_integer_value(count) + one);
}

static void note_origin(tally *all, const table *t, size_t row, bool right) {
    const char *patient = table_text(t, row, table_column(t, "patient"));
    const char *video = table_text(t, row, table_column(t, "video"));
    const char *trained_on = table_text(t, row, table_column(t, "trained_on"));
    if (!json_object_get(all->patients, patient))
        json_object_set_new(all->patients, patient, json_pack("[ii]", 0, 0));
    add_one(json_object_get(all->patients, patient), 0, right);
    add_one(json_object_get(all->patients, patient), 1, true);
    all->without_patient += !*patient;
    all->repeated += *video && json_object_get(all->videos, video);
    json_object_set_new(all->videos, video, json_null());
    if (*trained_on)
        json_object_set_new(all->trained_on, trained_on, json_null());
}

static reach_status add_loss(tally *all, const table *t, size_t row, int label,
                             reach_error *error) {
    char name[16];
    double p;
    snprintf(name, sizeof name, "p%d", label);
    TRY(table_number(t, row, table_column(t, name), &p, error));
    if (p < 0 || p > 1)
        return table_blame(t, row, table_column(t, name), "is not from 0 to 1", error);
    if (!isnan(p)) {
        all->loss += all->epsilon * (1 - p) - log(fmax(p, LEAST_PROBABILITY));
        all->loss_rows++;
    }
    return REACH_OK;
}

static reach_status add_rows(tally *all, const table *t, reach_error *error) {
    int right = 0, compared = 0;
    for (size_t row = 0; row < table_rows(t); row++, all->rows++) {
        int label, score;
        TRY(manifest_score(t, row, "label", &label, error));
        TRY(manifest_score(t, row, "score", &score, error));
        all->without_score += score == NO_SCORE;
        all->without_label += score != NO_SCORE && label == NO_SCORE;
        if (score == NO_SCORE || label == NO_SCORE)
            continue;
        const size_t classes = (size_t)(label > score ? label : score) + 1;
        all->confusion.classes =
            classes > all->confusion.classes ? classes : all->confusion.classes;
        all->confusion.counts[label][score]++;
        right += label == score;
        compared++;
        note_origin(all, t, row, label == score);
        TRY(add_loss(all, t, row, label, error));
    }
    json_array_append_new(all->files,
                          json_pack("{s:o, s:i, s:i, s:o?}", "file", json_text(t->path), "compared",
                                    compared, "correct", right, "accuracy",
                                    compared ? json_real((double)right / compared) : NULL));
    return REACH_OK;
}

static reach_correlation correlate(const confusion *c, size_t count) {
    double *labels = calloc(2 * count, sizeof *labels), *scores = labels ? labels + count : NULL;
    size_t at = 0;
    for (size_t label = 0; labels && label < c->classes; label++)
        for (size_t score = 0; score < c->classes; score++)
            for (size_t left = c->counts[label][score]; left; left--, at++) {
                labels[at] = (double)label;
                scores[at] = (double)score;
            }
    const reach_correlation r = reach_pearson(labels, scores, at);
    free(labels);
    return r;
}

static json_t *matrix_json(const confusion *c) {
    json_t *matrix = json_array();
    for (size_t label = 0; label < c->classes; label++) {
        json_t *row = json_array();
        for (size_t score = 0; score < c->classes; score++)
            json_array_append_new(row, json_integer((json_int_t)c->counts[label][score]));
        json_array_append_new(matrix, row);
    }
    return matrix;
}

/* As the paper reports its repeated runs. Null with fewer than two files. */
static json_t *spread_json(const json_t *files) {
    double count = 0, sum = 0, squares = 0;
    for (size_t i = 0; i < json_array_size(files); i++) {
        const double accuracy = number_at(json_array_get(files, i), "accuracy");
        if (isnan(accuracy))
            continue;
        count++;
        sum += accuracy;
        squares += accuracy * accuracy;
    }
    return count < 2 ? json_null()
                     : json_pack("{s:f, s:f}", "mean", sum / count, "sd",
                                 sqrt(fmax(squares - sum * sum / count, 0) / (count - 1)));
}

static json_t *models_json(const tally *all) {
    json_t *names = json_array();
    const char *name, *caution = NULL;
    const json_t *nothing;
    json_object_foreach(all->trained_on, name, nothing) {
        json_array_append_new(names, json_string(name));
        caution = caution ? caution : reach_score_caution(name);
    }
    return json_pack("{s:o, s:s?}", "trained_on", names, "caution", caution);
}

/* json_real gives NULL for a NaN, which "o?" turns into null. */
static json_t *report_json(const tally *all, size_t compared) {
    const confusion *c = &all->confusion;
    const size_t correct = count_apart(c, 0, 0);
    const double count = (double)compared, accuracy = (double)correct / count;
    const reach_correlation r = correlate(c, compared);
    json_t *by_patient =
        all->without_patient
            ? NULL
            : wilson_interval(accuracy, effective_count(all->patients, accuracy, count));
    json_t *report =
        json_pack("{s:i, s:i, s:i, s:i, s:i, s:i}", "rows", (int)all->rows, "compared",
                  (int)compared, "without_score", (int)all->without_score, "without_label",
                  (int)all->without_label, "repeated", (int)all->repeated, "correct", (int)correct);
    int failed = json_object_update_new(
        report, json_pack("{s:f, s:o, s:o?, s:o, s:i}", "accuracy", accuracy, "accuracy_interval",
                          wilson_interval(accuracy, count), "accuracy_interval_by_patient",
                          by_patient, "confusion", matrix_json(c), "errors_of_two_or_more",
                          (int)count_apart(c, 2, SIZE_MAX)));
    failed |= json_object_update_new(
        report, json_pack("{s:o?, s:o?, s:o?, s:o?}", "pearson", json_real(r.r), "pearson_p",
                          json_real(r.p_value), "kappa_quadratic", json_real(weighted_kappa(c, 2)),
                          "kappa_linear", json_real(weighted_kappa(c, 1))));
    failed |= json_object_update_new(
        report, json_pack("{s:o?, s:i, s:O, s:o}", "poly1_loss",
                          all->loss_rows ? json_real(all->loss / (double)all->loss_rows) : NULL,
                          "poly1_rows", (int)all->loss_rows, "files", all->files,
                          "accuracy_over_files", spread_json(all->files)));
    if (failed | json_object_update_new(report, models_json(all))) {
        json_decref(report);
        return NULL;
    }
    return report;
}

static void print_interval(const json_t *interval, const char *kind) {
    if (json_is_array(interval))
        printf("  95%% interval%s: %.1f%% to %.1f%%\n", kind,
               100 * json_number_value(json_array_get(interval, 0)),
               100 * json_number_value(json_array_get(interval, 1)));
}

static void print_text(const json_t *report) {
    const json_t *spread = json_object_get(report, "accuracy_over_files");
    const json_t *trained_on = json_object_get(report, "trained_on");
    printf("Accuracy: %.0f of %.0f, %.1f%%\n", number_at(report, "correct"),
           number_at(report, "compared"), 100 * number_at(report, "accuracy"));
    print_interval(json_object_get(report, "accuracy_interval"), "");
    print_interval(json_object_get(report, "accuracy_interval_by_patient"), ", by patient");
    if (json_is_object(spread))
        printf("  Over the files: mean %.1f%%, SD %.1f%%\n", 100 * number_at(spread, "mean"),
               100 * number_at(spread, "sd"));
    if (number_at(report, "repeated") > 0)
        printf("  %.0f rows repeat a video's name, and the first interval counts each as new\n",
               number_at(report, "repeated"));
    if (number_at(report, "rows") > number_at(report, "compared"))
        printf("Not compared: %.0f rows without a score, and %.0f without a label\n",
               number_at(report, "without_score"), number_at(report, "without_label"));
    if (isnan(number_at(report, "pearson")))
        puts("Pearson's r: none, with so little variety");
    else
        printf("Pearson's r: %.2f (p = %.2g)\n", number_at(report, "pearson"),
               number_at(report, "pearson_p"));
    if (!isnan(number_at(report, "kappa_linear")))
        printf("Weighted kappa: %.2f quadratic, %.2f linear\n",
               number_at(report, "kappa_quadratic"), number_at(report, "kappa_linear"));
    printf("Errors of two points or more: %.0f\n", number_at(report, "errors_of_two_or_more"));
    if (number_at(report, "poly1_rows") > 0)
        printf("Poly-1 loss: %.3f, over %.0f rows\n", number_at(report, "poly1_loss"),
               number_at(report, "poly1_rows"));
    putchar('\n');
    print_confusion(report);
    if (json_array_size(trained_on))
        printf("\nTrained on: %s\n", listed(trained_on).message);
    if (text_at(report, "caution"))
        puts(text_at(report, "caution"));
}

static reach_status evaluate(const invocation *call, tally *all, reach_error *error) {
    const char *picture = option(call, "picture"),
               *extension = picture ? strrchr(picture, '.') : NULL;
    if (picture && (!extension || strcasecmp(extension, ".svg") != 0))
        return USAGE_ERROR(error, "%s: the picture is SVG, so its name must end in .svg", picture);
    size_t one = 1;
    TRY(option_numbers(call, "epsilon", &all->epsilon, &one, error));
    for (int i = 0; i < call->operand_count; i++) {
        table t;
        reach_status status =
            table_read(call->operands[i], (const char *[]){"label", "score", NULL}, &t, error);
        if (status == REACH_OK)
            status = add_rows(all, &t, error);
        table_free(&t);
        TRY(status);
    }
    const size_t compared = count_apart(&all->confusion, 0, SIZE_MAX);
    if (!compared)
        return USAGE_ERROR(error, "%s: none of %zu rows has both a label and a score",
                           call->operands[0], all->rows);
    json_t *report = report_json(all, compared);
    reach_status status =
        picture && report ? save_text(picture, draw_confusion, report, error) : REACH_OK;
    if (status == REACH_OK)
        status = print_report(call, json_incref(report), print_text, error);
    json_decref(report);
    return status;
}

static reach_status run(invocation *call, reach_error *error) {
    tally all = {{SCALE_LEVELS}, .epsilon = 1,  .patients = json_object(),
                 json_object(),  json_object(), json_array()};
    const reach_status status = evaluate(call, &all, error);
    json_decref(all.patients);
    json_decref(all.videos);
    json_decref(all.trained_on);
    json_decref(all.files);
    return status;
}

const command eval_command = {
    "eval",
    "Compare scores with labels, over the rows of all the files",
    "SCORES.csv...",
    "scores.csv --picture confusion.svg",
    .least_operands = 1,
    .most_operands = INT_MAX,
    .options =
        {
            {"picture", "FILE", "draw the confusion matrix, as SVG", .writes = &confusion_output},
            {"epsilon", "NUMBER", "of the Poly-1 loss (default: 1)"},
            OPTION_JSON,
        },
    .run = run,
};
