/* A study's tables: manifests, and the scores and measures made from them. */
#ifndef REACH_CLI_MANIFEST_H
#define REACH_CLI_MANIFEST_H

#include "../tables/table.h"

#define PATIENT_HEADINGS \
    "patient", "patient id", "participant", "participant id", "subject", "subject id"

enum { NO_SCORE = -1, SCALE_CLASSES = REACH_BEST_SCORE + 1 };

#define OPTION_CLASSES \
    { .name = "classes", .value = "N", .help = "levels of the scale, if it is not 0 to 3" }

/* `table_read`, without the rows that sum up others. */
reach_status study_read(const char *path, const char *const required[], table *t,
                        reach_error *error);
/* A line on the `summary_rows` of a report, if it has any. */
void print_summary_rows(const json_t *report);

/* The file that a row's `video` names, which is relative to the manifest. */
reach_status manifest_video(const table *t, size_t row, file_path *path, reach_error *error);

/* The column `patient`, or one of its other usual names; or NO_COLUMN. */
reach_status patient_column(const table *t, size_t *column, reach_error *error);
/* Empty if the cell names nobody. */
name_key patient_key(const table *t, size_t row, size_t column);

/* A label or a score: a whole number below `classes`, or NO_SCORE for an empty cell. */
reach_status manifest_score(const table *t, size_t row, size_t column, size_t classes, int *score,
                            reach_error *error);
/* Sets a bit in `levels` for each score in the column. */
void note_levels(const table *t, size_t column, uint32_t *levels);
/* Those of the usual scale, or of a longer one if every level from 0 up occurs. */
size_t classes_of(uint32_t levels);

#endif
