/* Reports how well scores agree with labels. */
#include "eval.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "../outputs/outputs.h"
#include "manifest.h"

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

/* The caution is that of the least trustworthy weights. */
static json_t *models_json(const pooled *all) {
    static const reach_provenance worst_first[] = {
        REACH_PROVENANCE_UNTRAINED,
        REACH_PROVENANCE_SIMULATION,
        REACH_PROVENANCE_UNKNOWN,
        REACH_PROVENANCE_CLINICAL,
    };
    json_t *trained_on = json_array(), *provenances = json_array();
    const char *name, *caution = NULL;
    const json_t *nothing;
    json_object_foreach(all->trained_on, name, nothing) {
        json_array_append_new(trained_on, json_string(name));
    }
    for (size_t i = 0; i < COUNT_OF(worst_first); i++) {
        if (!all->provenances[worst_first[i]])
            continue;
        json_array_append_new(provenances, json_string(reach_provenance_name(worst_first[i])));
        caution = caution ? caution : reach_provenance_caution(worst_first[i]);
    }
    return json_pack("{s:o, s:o, s:s?}", "trained_on", trained_on, "provenance", provenances,
                     "caution", caution);
}

static json_t *counts_json(const pooled *all) {
    return json_pack("{s:i, s:i, s:i, s:i, s:i, s:i, s:s, s:i, s:i, s:i}", "rows", (int)all->rows,
                     "compared", (int)all->compared, "without_score", (int)all->without_score,
                     "withheld", (int)all->withheld, "without_label", (int)all->without_label,
                     "summary_rows", (int)all->summary_rows, "unit",
                     all->without_patient < all->compared ? "patient" : "video", "units",
                     (int)all->units, "without_patient", (int)all->without_patient, "repeated",
                     (int)all->repeated);
}

/* json_real gives NULL for a NaN, which "o?" turns into null. */
static json_t *correlation_json(const char *name, reach_correlation rows, reach_correlation units) {
    return json_pack("{s:o?, s+:o?, s+:o?}", name, json_real(rows.r), name, "_by_unit",
                     json_real(units.r), name, "_p", json_real(units.p_value));
}

static reach_status fill_report(const pooled *all, json_t *report, reach_error *error) {
    const confusion *c = &all->confusion;
    const size_t correct = count_apart(c, 0, 0);
    const double accuracy = (double)correct / (double)all->compared;
    double independent;
    association rows, units;
    TRY(effective_count(all, accuracy, &independent, error));
    TRY(associate(all->pairs, all->compared, 0, &rows, error));
    TRY(associate(all->pairs, all->compared, all->units, &units, error));
    json_t *parts[] = {
        counts_json(all),
        json_pack("{s:i, s:f, s:o, s:o?}", "correct", (int)correct, "accuracy", accuracy,
                  "accuracy_interval", wilson_interval(accuracy, independent),
                  "accuracy_interval_by_patient",
                  all->without_patient ? NULL : wilson_interval(accuracy, independent)),
        json_pack("{s:o, s:i}", "confusion", matrix_json(c), "errors_of_two_or_more",
                  (int)count_apart(c, 2, SIZE_MAX)),
        correlation_json("pearson", rows.pearson, units.pearson),
        correlation_json("spearman", rows.spearman, units.spearman),
        json_pack("{s:o?, s:o?}", "kappa_quadratic", json_real(weighted_kappa(c, 2)),
                  "kappa_linear", json_real(weighted_kappa(c, 1))),
        json_pack("{s:o?, s:i}", "poly1_loss",
                  all->loss_rows ? json_real(all->loss / (double)all->loss_rows) : NULL,
                  "poly1_rows", (int)all->loss_rows),
        json_pack("{s:O, s:o}", "files", all->files, "accuracy_over_files",
                  spread_json(all->files)),
        models_json(all),
    };
    int failed = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        failed |= json_object_update_new(report, parts[i]);
    return failed ? OUT_OF_MEMORY(error) : REACH_OK;
}

static void print_accuracy(const json_t *report) {
    const json_t *interval = json_object_get(report, "accuracy_interval");
    const json_t *spread = json_object_get(report, "accuracy_over_files");
    printf("Accuracy: %.0f of %.0f, %.1f%%\n", number_at(report, "correct"),
           number_at(report, "compared"), 100 * number_at(report, "accuracy"));
    printf("  95%% interval, from %.0f %ss: %.1f%% to %.1f%%\n", number_at(report, "units"),
           text_at(report, "unit"), 100 * json_number_value(json_array_get(interval, 0)),
           100 * json_number_value(json_array_get(interval, 1)));
    if (json_is_object(spread))
        printf("  Over the files: mean %.1f%%, SD %.1f%%\n", 100 * number_at(spread, "mean"),
               100 * number_at(spread, "sd"));
    if (number_at(report, "repeated") > 0)
        printf("  %.0f rows repeat a video\n", number_at(report, "repeated"));
    if (!strcmp(text_at(report, "unit"), "patient") && number_at(report, "without_patient") > 0)
        printf("  %.0f rows name no patient, and count as one\n",
               number_at(report, "without_patient"));
    if (number_at(report, "rows") > number_at(report, "compared"))
        printf(
            "Not compared: %.0f rows without a score (%.0f withheld), and %.0f without a label\n",
            number_at(report, "without_score"), number_at(report, "withheld"),
            number_at(report, "without_label"));
    print_summary_rows(report);
}

static void print_correlation(const json_t *report, const char *title, double over_rows,
                              double over_units, double p) {
    printf("%s: ", title);
    if (number_at(report, "units") < number_at(report, "compared") && !isnan(over_rows))
        printf("%.2f; over the %ss' means, ", over_rows, text_at(report, "unit"));
    if (isnan(over_units))
        puts("none, with so little variety");
    else
        printf("%.2f (p = %.2g)\n", over_units, p);
}

static void print_text(const json_t *report) {
    const json_t *trained_on = json_object_get(report, "trained_on");
    print_accuracy(report);
    print_correlation(report, "Pearson's r", number_at(report, "pearson"),
                      number_at(report, "pearson_by_unit"), number_at(report, "pearson_p"));
    print_correlation(report, "Spearman's rho", number_at(report, "spearman"),
                      number_at(report, "spearman_by_unit"), number_at(report, "spearman_p"));
    if (!isnan(number_at(report, "kappa_linear")))
        printf("Weighted kappa: %.2f quadratic, %.2f linear\n",
               number_at(report, "kappa_quadratic"), number_at(report, "kappa_linear"));
    printf("Errors of two points or more: %.0f\n", number_at(report, "errors_of_two_or_more"));
    if (number_at(report, "poly1_rows") > 0)
        printf("Poly-1 loss: %.3f, over %.0f rows\n", number_at(report, "poly1_loss"),
               number_at(report, "poly1_rows"));
    putchar('\n');
    print_confusion(report);
    putchar('\n');
    if (json_array_size(trained_on))
        printf("Trained on: %s\n", listed(trained_on).message);
    printf("Provenance: %s\n", listed(json_object_get(report, "provenance")).message);
    if (text_at(report, "caution"))
        puts(text_at(report, "caution"));
}

static reach_status evaluate(const invocation *call, pooled *all, json_t *report,
                             reach_error *error) {
    const char *picture = option(call, "picture"),
               *extension = picture ? strrchr(picture, '.') : NULL;
    if (picture && (!extension || strcasecmp(extension, ".svg") != 0))
        return USAGE_ERROR(error, "%s: the picture is SVG, so its name must end in .svg", picture);
    TRY(pool_scores(call, all, error));
    TRY(fill_report(all, report, error));
    if (picture)
        TRY(save_text(picture, draw_confusion, report, error));
    return print_report(call, json_incref(report), print_text, error);
}

static reach_status run(invocation *call, reach_error *error) {
    pooled all = {0};
    json_t *report = json_object();
    const reach_status status = evaluate(call, &all, report, error);
    json_decref(report);
    pooled_free(&all);
    return status;
}

const command eval_command = {
    .name = "eval",
    .summary = "Compare scores with labels, over the rows of all the files",
    .usage = "SCORES.csv...",
    .example = "scores.csv --picture confusion.svg",
    .least_operands = 1,
    .most_operands = INT_MAX,
    .options =
        {
            {"picture", "FILE", "draw the confusion matrix, as SVG", .writes = &confusion_output},
            {"epsilon", "NUMBER", "of the Poly-1 loss (default: 1)"},
            {"partial", NULL, "go on though shards are missing"},
            OPTION_CLASSES,
            OPTION_JSON,
        },
    .run = run,
};
