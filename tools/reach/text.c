/* Whole text files. */
#include <stdlib.h>
#include <string.h>

#include "cli.h"

static reach_status read_utf8(FILE *file, size_t most_bytes, char *text, reach_error *error) {
    const size_t size = fread(text, 1, most_bytes + 1, file);
    if (ferror(file))
        return SYSTEM_ERROR(error, "%m");
    if (size > most_bytes)
        return DATA_ERROR(error, "it is past the limit of %zu bytes", most_bytes);
    json_t *whole = strlen(text) == size ? json_string(text) : NULL;
    if (!whole)
        return DATA_ERROR(error, "it is not UTF-8 text; in a spreadsheet, save it as 'CSV UTF-8'");
    json_decref(whole);
    if (!strncmp(text, "\xef\xbb\xbf", 3)) /* a byte order mark */
        memmove(text, text + 3, size - 2);
    return REACH_OK;
}

reach_status load_text(const char *path, size_t most_bytes, char **text, reach_error *error) {
    FILE *file = fopen(path, "re");
    *text = file ? calloc(most_bytes + 2, 1) : NULL;
    const reach_status status =
        *text ? read_utf8(file, most_bytes, *text, error) : SYSTEM_ERROR(error, "%m");
    if (file)
        fclose(file);
    if (status != REACH_OK) {
        free(*text);
        *text = NULL;
    }
    return name_file(status, path, error);
}

reach_status save_text(const char *path, void (*print)(FILE *stream, const void *contents),
                       const void *contents, reach_error *error) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (stream)
        print(stream, contents);
    const reach_status status = stream && !(ferror(stream) | fclose(stream))
                                    ? reach_file_save(path, text, size, error)
                                    : name_file(OUT_OF_MEMORY(error), path, error);
    free(text);
    return status;
}
