/* Repetitions and their measures as the commands show them, from markers and from video alike.
 *
 * A `source` is REACH_FROM_MARKERS or REACH_FROM_FLOW. A recording's `measures` is a JSON object
 * with the medians, their `spread`, and the `repetitions`: the report of `kinematics`, or the
 * `motion` in that of `assess`. */
#ifndef REACH_CLI_MEASURES_H
#define REACH_CLI_MEASURES_H

#include "../outputs/outputs.h"
#include "../tables/table.h"

/* clang-format off */
#define OPTIONS_TASK                                                                        \
    {"task", "NAME", "reach (default), or drink: to a cup, to the mouth, and back"},        \
    {"whole", NULL, "take all that moves as one movement, with no repetitions or phases"}
#define OPTIONS_SELECTION                                                                   \
    OPTIONS_TASK,                                                                           \
    {"from", "S", "leave out what is before this time, in seconds"},                        \
    {"to", "S", "and what is after this one"}
#define OPTIONS_TIDY                                                                        \
    {"repetitions", "FILE", "write CSV with a row a repetition", .writes = &deferred_output}, \
    {"series", "FILE", "write CSV with a row a sample in time", .writes = &deferred_output}
/* clang-format on */

typedef struct series {
    const char *key, *label;
    const char *axis; /* series that follow each other with the same one share a plot */
    const double *values;
} series;

/* Sample i is at first_s + i / rate_hz. It borrows the values, which may be NaN. */
typedef struct time_series {
    series columns[REACH_SERIES];
    size_t column_count, count;
    double first_s, rate_hz;
} time_series;

/* json.c */

/* NULL for a measure that the source never has. */
const reach_measure_info *measure_of(int source, size_t measure);
/* Adds the keys of `measures`, which are all null if there is no repetition. False if memory runs
 * out. */
bool add_measures(json_t *measures, const reach_repetitions *all, int source);
const json_t *measures_in(const json_t *report);

/* selection.c */

reach_status option_selection(const invocation *call, reach_selection *selection,
                              reach_error *error);
const char *task_name(reach_task task);
/* In order, up to a NULL. */
const char *const *phase_names(reach_task task);

/* series.c */

/* With no samples, these give only the columns. */
time_series series_of_motion(const reach_motion *motion);
time_series series_of_arm(const reach_kinematics *kinematics);

/* text.c */

/* A median and its unit, and the quartiles if several repetitions give it; or "none". */
reach_error measure_text(const json_t *measures, const reach_measure_info *measure);
/* A line for each measure, and a table of the repetitions if there is more to say than that. */
void print_measures(const json_t *measures, int source);

/* tidy.c */

typedef struct tidy_file {
    const char *path; /* NULL if it is not asked for */
    json_t *columns;  /* that follow the leading ones */
    FILE *stream;
    char *text;
    size_t size;
} tidy_file;

/* The tables of OPTIONS_TIDY, which are gathered in memory. */
typedef struct tidy {
    tidy_file repetitions, series;
} tidy;

/* Claims a table that has the `leading` headings and then only ours, with both of `telling` among
 * them. One to which someone has added a column is no longer ours to replace. */
reach_status claim_table(const char *path, const char *const telling[2], const json_t *leading,
                         reach_error *error);
/* `leading` has the headings of the columns that name a recording; at least one. Close it even
 * after a failure. */
reach_status tidy_open(const invocation *call, int source, reach_task task, const json_t *leading,
                       tidy *t, reach_error *error);
/* `names` has the cells of those columns. A report with no repetitions gets a row that says why. */
void tidy_add(tidy *t, const json_t *names, const json_t *report, const time_series *over_time);
reach_status tidy_save(tidy *t, reach_error *error);
void tidy_close(tidy *t);

#endif
