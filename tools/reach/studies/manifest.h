/* A study's tables: manifests, and the scores made from them. */
#ifndef REACH_CLI_MANIFEST_H
#define REACH_CLI_MANIFEST_H

#include <limits.h>

#include "../tables/table.h"

enum { NO_SCORE = -1 };

typedef struct video_path {
    char text[PATH_MAX];
} video_path;

/* The file that a row's `video` names, which is relative to the manifest. */
reach_status manifest_video(const table *t, size_t row, video_path *path, reach_error *error);
/* A label or a score: a whole number below REACH_MAX_SCORES, or NO_SCORE for an empty cell. */
reach_status manifest_score(const table *t, size_t row, const char *column, int *score,
                            reach_error *error);

#endif
