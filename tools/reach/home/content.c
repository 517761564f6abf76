/* The exercises as JSON, with a clinic's own words, pictures and videos. */
#include <ctype.h>
#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../tables/table.h"
#include "home.h"

enum { MAX_TEXT_BYTES = 4000 };

const char *media_type(const char *path) {
    static const char *const types[][2] = {
        {".jpg", "image/jpeg"}, {".jpeg", "image/jpeg"}, {".png", "image/png"},
        {".gif", "image/gif"},  {".webp", "image/webp"}, {".mp4", "video/mp4"},
        {".m4v", "video/mp4"},  {".mov", "video/mp4"},   {".webm", "video/webm"},
    };
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; ending && i < COUNT_OF(types); i++)
        if (!strcasecmp(ending, types[i][0]))
            return types[i][1];
    return NULL;
}

/* Only letters and digits count, in either case, so "Trunk rotation" spells "trunk-rotation". */
static bool spells(const char *text, const char *end, const char *id) {
    for (; text < end; text++) {
        id += *id == '-';
        if (isalnum((unsigned char)*text) && (!*id || tolower((unsigned char)*text) != *id++))
            return false;
    }
    return !*id;
}

static size_t find_exercise(const char *text, const char *end) {
    size_t index = 0;
    while (index < REACH_EXERCISES && !spells(text, end, reach_exercise_at(index)->id))
        index++;
    return index;
}

/* A spreadsheet changes quotes, dashes and spaces by itself, and that is no clinician's review. */
static bool same_words(const char *a, const char *b) {
    for (;; a++, b++) {
        while (*a && !isalnum((unsigned char)*a))
            a++;
        while (*b && !isalnum((unsigned char)*b))
            b++;
        if (!*a || tolower((unsigned char)*a) != tolower((unsigned char)*b))
            return !*a && !*b;
    }
}

static reach_status apply_row(const table *t, size_t row, size_t index, json_t *exercise,
                              reach_error *error) {
    static const char *const keys[] = {"name", "equipment", "instructions"};
    for (size_t k = 0; k < COUNT_OF(keys); k++) {
        const size_t column = table_column(t, keys[k]);
        const char *text = table_text(t, row, column);
        if (strlen(text) > MAX_TEXT_BYTES)
            return table_blame(t, row, column, "is past the limit of 4000 bytes", error);
        if (*text)
            json_object_set_new(exercise, keys[k], json_string(text));
    }
    if (!strcasecmp(text_at(exercise, "equipment"), "none"))
        json_object_set_new(exercise, "equipment", json_string(""));
    if (!same_words(text_at(exercise, "instructions"), reach_exercise_at(index)->instructions))
        json_object_set_new(exercise, "written_by", json_string("clinic"));
    return REACH_OK;
}

static reach_status apply_table(const table *t, json_t *exercises, reach_error *error) {
    const size_t column = table_column(t, "id");
    bool seen[REACH_EXERCISES] = {0};
    for (size_t row = 0; row < table_rows(t); row++) {
        const char *id = table_text(t, row, column);
        const size_t index = find_exercise(id, strchr(id, '\0'));
        if (index == REACH_EXERCISES)
            return table_blame(t, row, column, "is not one of 'reach plan --list'", error);
        if (seen[index])
            return table_blame(t, row, column, "has a row already", error);
        seen[index] = true;
        TRY(apply_row(t, row, index, json_array_get(exercises, index), error));
    }
    return REACH_OK;
}

static reach_status add_media(const char *path, json_t *exercises, reach_error *error) {
    const char *name = strrchr(path, '/') + 1, *type = media_type(name);
    if (!type)
        return DATA_ERROR(error,
                          "%s: the folder may hold exercises.csv, pictures (JPEG, PNG, GIF, WebP) "
                          "and videos (MP4, MOV, WebM)",
                          path);
    json_t *exercise = json_array_get(exercises, find_exercise(name, strrchr(name, '.')));
    if (!exercise)
        return DATA_ERROR(error, "%s: it must be named after an id of 'reach plan --list'", path);
    const char *key = strncmp(type, "image", 5) ? "video" : "picture";
    if (text_at(exercise, key))
        return DATA_ERROR(error, "%s: that exercise has the %s %s already", path, key,
                          text_at(exercise, key));
    return json_object_set_new(exercise, key, json_string(path))
               ? DATA_ERROR(error, "%s: the path is not UTF-8", path)
               : REACH_OK;
}

static reach_status add_file(const char *folder, const char *name, json_t *exercises,
                             reach_error *error) {
    char path[PATH_MAX];
    struct stat facts;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    if (stat(path, &facts) != 0 || access(path, R_OK) != 0)
        return SYSTEM_ERROR(error, "%s: %m", path);
    if (!S_ISREG(facts.st_mode))
        return REACH_OK;
    if (strcasecmp(name, "exercises.csv") != 0)
        return add_media(path, exercises, error);
    table t;
    reach_status status = table_read(path, (const char *[]){"id", "instructions", NULL}, &t, error);
    if (status == REACH_OK)
        status = apply_table(&t, exercises, error);
    table_free(&t);
    return status;
}

/* Passes over what file managers and spreadsheets leave behind. */
static int is_content(const struct dirent *entry) {
    return !strchr(".~", *entry->d_name) && strcasecmp(entry->d_name, "Thumbs.db") != 0 &&
           strcasecmp(entry->d_name, "desktop.ini") != 0;
}

static reach_status add_folder(const char *folder, json_t *exercises, reach_error *error) {
    struct dirent **entries;
    const int count = scandir(folder, &entries, is_content, alphasort);
    if (count < 0)
        return SYSTEM_ERROR(error, "%s: %m", folder);
    reach_status status = REACH_OK;
    for (int i = 0; i < count; i++) {
        if (status == REACH_OK)
            status = add_file(folder, entries[i]->d_name, exercises, error);
        free(entries[i]);
    }
    free(entries);
    return status;
}

reach_status load_exercises(const invocation *call, json_t **exercises, reach_error *error) {
    *exercises = json_array();
    const reach_exercise *e;
    for (size_t i = 0; (e = reach_exercise_at(i)); i++)
        json_array_append_new(*exercises, json_pack("{s:s, s:s, s:s, s:i, s:s, s:s, s:s, s:n, s:n}",
                                                    "id", e->id, "name", e->name, "category",
                                                    reach_exercise_category_name(e->category),
                                                    "level", e->level, "equipment", e->equipment,
                                                    "instructions", e->instructions, "written_by",
                                                    "reach", "picture", "video"));
    const char *folder = option(call, "content");
    const reach_status status = json_array_size(*exercises) < REACH_EXERCISES ? OUT_OF_MEMORY(error)
                                : folder ? add_folder(folder, *exercises, error)
                                         : REACH_OK;
    if (status != REACH_OK) {
        json_decref(*exercises);
        *exercises = NULL;
    }
    return status;
}

bool is_clinics(const json_t *exercise) {
    return !strcmp(text_at(exercise, "written_by"), "clinic");
}

const char *caution_about(const json_t *exercises) {
    size_t replaced = 0;
    for (size_t i = 0; i < REACH_EXERCISES; i++)
        replaced += is_clinics(json_array_get(exercises, i));
    if (replaced == REACH_EXERCISES)
        return NULL;
    return replaced
               ? "Instructions that are not from your clinic are this software's own, and no "
                 "clinician has reviewed them."
               : "The instructions are this software's own, and no clinician has reviewed them.";
}
