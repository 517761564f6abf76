/* What `assess` and `kinematics` do alike: measure each file on the command line, and give the
 * results as text, JSON, tables and a page. */
#ifndef REACH_CLI_TRIALS_H
#define REACH_CLI_TRIALS_H

#include "measures.h"

enum { MAX_COMPARED = 2 }; /* recordings on a page */

typedef struct trial_result {
    json_t *report; /* with the `file` first */
    time_series over_time;
    void *own; /* the command's own struct of `own_bytes`, which starts as zeros */
} trial_result;

typedef struct trial_kind {
    int source;
    size_t own_bytes;
    /* Adds to the report. `release` follows, even after a failure. */
    reach_status (*measure)(const invocation *call, void *user, const char *path, trial_result *t,
                            reach_error *error);
    void (*release)(const invocation *call, trial_result *t);
    void (*print_text)(const json_t *report);
    /* Keys of a report that the table with a row a file has after the measures, up to a NULL; and
     * two columns that no other table has both of. */
    const char *const *columns, *telling[2];
    /* The page: its title, what it says of the measures, and each recording's own parts above and
     * below those that are shared. Only video has the last. */
    const char *title, *caveat;
    void (*write_top)(FILE *out, const trial_result *t);
    reach_status (*write_frames)(FILE *out, const trial_result *t, reach_error *error);
} trial_kind;

/* trials.c */

/* Follows --output, --report, --json and OPTIONS_TIDY. Among many files, one that fails gets a row
 * that says why. */
reach_status run_trials(invocation *call, const trial_kind *kind, reach_task task, void *user,
                        reach_error *error);

/* page.c */

/* One recording, or two side by side. */
reach_status save_trials_page(const char *path, const trial_kind *kind, reach_task task,
                              const trial_result *trials, size_t count, reach_error *error);

#endif
