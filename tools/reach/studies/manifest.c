#include "manifest.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

reach_status manifest_video(const table *t, size_t row, video_path *path, reach_error *error) {
    const size_t column = table_column(t, "video");
    const char *name = table_text(t, row, column), *slash = strrchr(t->path, '/');
    const int folder_length = slash && *name != '/' ? (int)(slash - t->path) + 1 : 0;
    if (!*name)
        return table_blame(t, row, column, "is empty", error);
    if (snprintf(path->text, sizeof path->text, "%.*s%s", folder_length, t->path, name) >= PATH_MAX)
        return table_blame(t, row, column, "is too long", error);
    /* As Windows writes a path, unless a file really has that name. */
    char *backslash = strchr(path->text + folder_length, '\\');
    if (backslash && access(path->text, F_OK) != 0)
        for (; backslash; backslash = strchr(backslash, '\\'))
            *backslash = '/';
    return REACH_OK;
}

reach_status manifest_score(const table *t, size_t row, const char *column, int *score,
                            reach_error *error) {
    double number;
    TRY(table_number(t, row, table_column(t, column), &number, error));
    if (!isnan(number) && (number != floor(number) || number < 0 || number >= REACH_MAX_SCORES))
        return table_blame(t, row, table_column(t, column), "is not a whole number from 0 to 15",
                           error);
    *score = isnan(number) ? NO_SCORE : (int)number;
    return REACH_OK;
}
