#include <math.h>

#include "measures.h"

reach_error measure_text(const json_t *measures, const reach_measure_info *measure) {
    const double median = number_at(measures, measure->key);
    const json_t *spread = json_object_get(json_object_get(measures, "spread"), measure->key);
    const double low = number_at(spread, "lower_quartile"),
                 high = number_at(spread, "upper_quartile");
    const bool whole = median == floor(median) && low == floor(low) && high == floor(high);
    const int decimals = measure->decimals || whole ? measure->decimals : 1;
    reach_error text = {"none"}, quartiles = {""};
    if (number_at(measures, "measured_repetitions") > 1)
        reach_error_set(&quartiles, " (%.*f to %.*f)", decimals, low, decimals, high);
    if (!isnan(median))
        reach_error_set(&text, "%.*f%s%s%s", decimals, median, *measure->unit ? " " : "",
                        measure->unit, quartiles.message);
    return text;
}

static void print_repetition(size_t number, const json_t *repetition) {
    printf("  %2zu. From %.2f to %.2f s", number, number_at(repetition, "start_s"),
           number_at(repetition, "end_s"));
    size_t i;
    const json_t *phase;
    json_array_foreach(json_object_get(repetition, "phases"), i, phase) {
        printf("%s %s %.2f", i ? "," : ":", text_at(phase, "name"),
               number_at(phase, "end_s") - number_at(phase, "start_s"));
    }
    if (!isnan(number_at(repetition, "score")))
        printf("; score %.0f", number_at(repetition, "score"));
    putchar('\n');
    if (text_at(repetition, "withheld"))
        printf("      Left out. %s\n", text_at(repetition, "withheld"));
}

void print_measures(const json_t *measures, int source) {
    const json_t *repetitions = json_object_get(measures, "repetitions"), *repetition;
    const double measured = number_at(measures, "measured_repetitions");
    size_t i;
    printf("Repetitions: %zu\n", json_array_size(repetitions));
    json_array_foreach(repetitions, i, repetition) {
        print_repetition(i + 1, repetition);
    }
    if (!(measured > 0))
        return;
    printf(measured > 1 ? "The median of %.0f, and the quartiles:\n" : "Measures:\n", measured);
    const reach_measure_info *info;
    for (i = 0; i < REACH_MEASURES; i++)
        if ((info = measure_of(source, i)))
            printf("  %s: %s\n", info->label, measure_text(measures, info).message);
}
