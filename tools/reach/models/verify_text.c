/* The report of `verify`, as text. */
#include "verify_text.h"

#include <string.h>

static bool is_set(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

static bool has_verdict(const json_t *t, const char *verdict) {
    return !strcmp(text_at(t, "verdict"), verdict);
}

static void print_tap(const json_t *t) {
    printf("%-44s %-4s %c%c", text_at(t, "name"), is_set(t, "passed") ? "ok" : "FAIL",
           is_set(t, "unfused") ? 'u' : ' ', has_verdict(t, "rounding") ? 'r' : ' ');
    if (!json_object_get(t, "nans")) {
        printf("its shape is [%s], ", listed(json_object_get(t, "shape")).message);
        printf("and the reference's [%s]\n", listed(json_object_get(t, "reference_shape")).message);
        return;
    }
    printf("%9.2e %10.7f %5.0f/%-5.0f %9.2e [%s]\n", number_at(t, "error"), number_at(t, "cosine"),
           number_at(t, "nans"), number_at(t, "reference_nans"), number_at(t, "max_abs_error"),
           listed(json_object_get(t, "max_abs_error_at")).message);
}

/* Returns how many passed. */
static size_t print_taps(const json_t *taps) {
    printf("%-51s %9s %10s %11s %9s %s\n", "Tap", "Error", "Cosine", "NaNs/ref's", "Largest", "At");
    const json_t *t;
    size_t index, passed = 0, unfused = 0, rounded = 0;
    json_array_foreach(taps, index, t) {
        print_tap(t);
        passed += is_set(t, "passed");
        unfused += is_set(t, "unfused");
        rounded += has_verdict(t, "rounding");
    }
    putchar('\n');
    if (unfused)
        printf("u: fused away in the model's own plan, so taken from a second one (%zu taps).\n",
               unfused);
    if (rounded)
        printf("r: past the tolerance by rounding alone; each agrees in isolation (%zu taps).\n",
               rounded);
    return passed;
}

static void print_coverage(const json_t *report) {
    const json_t *name;
    size_t index;
    json_array_foreach(json_object_get(report, "unknown"), index, name) {
        printf("Not in the model, so not compared: %s\n",
               printable(json_string_value(name)).message);
    }
    if (number_at(report, "passed_over") > 0)
        printf("Not floats, so not compared: %.0f tensors\n", number_at(report, "passed_over"));
    if (strcmp(text_at(report, "precision"), "float32") != 0)
        printf("The dump has the precision of %s, which hides smaller faults.\n",
               text_at(report, "precision"));
    const char *output = text_at(report, "output");
    printf("Compared: %.0f of the model's %.0f modules, %s its output.\n",
           number_at(report, "modules_compared"), number_at(report, "modules"),
           output ? "and" : "but not");
    if (output && strcmp(output, REACH_DUMP_OUTPUT) != 0)
        printf("The dump has no '" REACH_DUMP_OUTPUT "', so '%s' stood for it: anything that the "
               "network does after that module is not checked.\n",
               output);
}

static void explain_failure(const json_t *t) {
    if (has_verdict(t, "undecided"))
        puts("Rounding could explain it, or hide a fault. Dump more modules, or in float32.");
    else if (number_at(t, "isolated_error") > number_at(t, "rounding_limit"))
        printf("In isolation it is off by %.1e, where rounding explains %.1e.\n",
               number_at(t, "isolated_error"), number_at(t, "rounding_limit"));
    if (!strcmp(text_at(t, "name"), REACH_DUMP_OUTPUT))
        puts("The model returns the logits of its last module, with no softmax or other change.");
}

void print_verification(const json_t *report) {
    const json_t *taps = json_object_get(report, "taps"), *t;
    const size_t passed = print_taps(taps);
    print_coverage(report);
    size_t index;
    json_array_foreach(taps, index, t) {
        if (is_set(t, "passed"))
            continue;
        printf("FAIL: %zu of %zu taps agree. The first failure is %s.\n", passed,
               json_array_size(taps), text_at(t, "name"));
        explain_failure(t);
        return;
    }
    if (is_set(report, "passed"))
        printf("%zu of %zu taps pass.\n", passed, passed);
    else
        puts("FAIL: the network's output was not compared. Dump it as '" REACH_DUMP_OUTPUT
             "', as write_dump does, or map the last module's name with --rename.");
}
