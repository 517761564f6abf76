#include <math.h>
#include <stdio.h>

#include "bench.h"

static void print_row(const char *name, const char *algorithm, const json_t *timing, double peak) {
    printf("%-40s %-26s %9.2f %9.2f %9.2f", name, algorithm, 1e3 * number_at(timing, "median_s"),
           1e3 * number_at(timing, "min_s"), 1e3 * number_at(timing, "max_s"));
    if (number_at(timing, "gflops") > 0)
        printf(" %8.0f", number_at(timing, "gflops"));
    if (number_at(timing, "gflops") > 0 && !isnan(peak))
        printf(" %7.0f%%", 100 * number_at(timing, "executed_gflops") / peak);
    putchar('\n');
}

static void print_result(const json_t *result) {
    const double peak = number_at(result, "peak_gflops");
    printf("%-40s %-26s %9s %9s %9s %8s %8s\n", "Layer", "Algorithm", "Median ms", "Least", "Most",
           "GFLOP/s", "Of peak");
    const json_t *entry;
    size_t index;
    json_array_foreach(json_object_get(result, "layers"), index, entry) {
        print_row(text_at(entry, "name"), text_at(entry, "algorithm"), entry, peak);
    }
    puts("\nStage");
    const char *name;
    json_object_foreach(json_object_get(result, "stages"), name, entry) {
        print_row(name, "", entry, peak);
    }
    const json_t *network = json_object_get(result, "network");
    print_row("network", "", network, peak);
    printf("\nCPU: %s, %s, %.0f thread%s", text_at(result, "cpu"), text_at(result, "isa"),
           number_at(result, "threads"), number_at(result, "threads") > 1 ? "s" : "");
    if (isnan(peak))
        puts("; the machine was too busy to measure its peak");
    else
        printf(", FMA peak %.0f GFLOP/s\n", peak);
    printf("Model: %s, %.0f frames of %.0f pixels square\n", text_at(result, "architecture"),
           number_at(result, "frames"), number_at(result, "size"));
    print_provenance(result);
    if (text_at(result, "withheld"))
        puts(text_at(result, "withheld"));
    printf("Network: %.3f s, the median of %.0f. Peak memory: %.0f MB\n\n",
           number_at(network, "median_s"), number_at(network, "runs"),
           number_at(result, "peak_memory_bytes") / 1e6);
}

void print_bench(const json_t *report) {
    const json_t *results = json_object_get(report, "by_threads"), *result;
    if (!results)
        print_result(report);
    size_t index;
    json_array_foreach(results, index, result) {
        print_result(result);
    }
    if (results) {
        const double first_s =
            number_at(json_object_get(json_array_get(results, 0), "network"), "median_s");
        puts("Threads  Network s  Speed-up");
        json_array_foreach(results, index, result) {
            const double median_s = number_at(json_object_get(result, "network"), "median_s");
            printf("%7.0f %10.3f %9.2f\n", number_at(result, "threads"), median_s,
                   first_s / median_s);
        }
        putchar('\n');
    }
    puts("GFLOP/s counts the work of direct convolution, which Winograd does not do in full.\n"
         "'Of peak' counts only the multiply-adds that matrix products really did.");
}
