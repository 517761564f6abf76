/* Finished work that outlives a kill: a line of JSON for each result, in a file beside the output.
 * Its lock also keeps a second process off that output. */
#ifndef REACH_CLI_JOURNAL_H
#define REACH_CLI_JOURNAL_H

#include "../cli.h"

typedef struct journal {
    char path[PATH_MAX + 16];
    FILE *file;      /* NULL if the output is a pipe or a device */
    json_t *results; /* of earlier runs */
} journal;

/* Close it even after a failure. */
reach_status journal_open(const char *output, journal *j, reach_error *error);
/* What an earlier run of this release stored under `key`, or NULL. It belongs to the journal. */
json_t *journal_find(const journal *j, const char *key);
/* Returns once the result is on the disk. */
reach_status journal_add(journal *j, const char *key, json_t *result, reach_error *error);
/* A journal whose work is `finished` is removed. */
void journal_close(journal *j, bool finished);

#endif
