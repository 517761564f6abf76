#include "copies.h"

#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>

#include "../outputs/outputs.h"
#include "digest.h"
#include "manifest.h"
#include "results.h"

#define DIGEST_ATTRIBUTE "user.reach.digest"

typedef struct comparison {
    copy_kind kind;
    const table *manifest;
    reach_error *loss; /* gets what replacing a table of the right kind would lose */
} comparison;

static bool is_as_written(const char *path) {
    digest written = {""}, now = {""};
    return getxattr(path, DIGEST_ATTRIBUTE, written.text, sizeof written.text - 1) > 0 &&
           digest_add_file(&now, NULL, path, NULL) == REACH_OK && !strcmp(written.text, now.text);
}

reach_status save_copy(const char *path, void (*print)(FILE *stream, const void *contents),
                       const void *contents, reach_error *error) {
    digest written = {""};
    TRY(save_text(path, print, contents, error));
    if (digest_add_file(&written, NULL, path, NULL) == REACH_OK)
        setxattr(path, DIGEST_ATTRIBUTE, written.text, strlen(written.text), 0);
    return REACH_OK;
}

/* A split has a manifest's columns, and a full path in every row. */
static bool is_of_kind(const table *t, copy_kind kind) {
    if (kind == COPY_SCORES)
        return has_results(t);
    const size_t video = table_column(t, "video");
    bool split = table_column(t, "label") != NO_COLUMN && table_column(t, "patient") != NO_COLUMN;
    for (size_t row = 0; split && row < table_rows(t); row++)
        split = *table_text(t, row, video) == '/';
    return split;
}

/* Scores repeat a video's name as the manifest has it, and a split gives its real path. */
static file_path video_in(const table *t, size_t row, copy_kind kind) {
    file_path given, found;
    if (kind == COPY_SCORES || manifest_video(t, row, &given, NULL) != REACH_OK ||
        !realpath(given.text, found.text))
        snprintf(found.text, sizeof found.text, "%s", table_text(t, row, table_column(t, "video")));
    return found;
}

/* The manifest's rows for each video. NULL if memory runs out. */
static json_t *index_videos(const comparison *c) {
    json_t *index = json_object();
    for (size_t row = 0; index && row < table_rows(c->manifest); row++) {
        const file_path video = video_in(c->manifest, row, c->kind);
        if (!json_object_get(index, video.text))
            json_object_set_new_nocheck(index, video.text, json_array());
        if (json_array_append_new(json_object_get(index, video.text),
                                  json_integer((json_int_t)row))) {
            json_decref(index);
            index = NULL;
        }
    }
    return index;
}

/* For each column of an old table: the manifest's of that name, NO_COLUMN, or else this. */
#define REMADE (NO_COLUMN - 1)

static reach_status match_columns(const comparison *c, const table *old, size_t *sources) {
    const table *manifest = c->manifest;
    for (size_t column = 0; column < table_columns(old); column++) {
        const char *name = table_heading(old, column);
        if (column == table_column(old, "video") ||
            (c->kind == COPY_SCORES && is_result(old, column)))
            sources[column] = REMADE;
        else if (!strcmp(name, table_heading(manifest, column))) /* names can repeat */
            sources[column] = column;
        else if ((sources[column] = table_column(manifest, name)) == NO_COLUMN)
            return DATA_ERROR(c->loss, "%s: its column '%s' is not in the manifest", old->path,
                              name);
    }
    return REACH_OK;
}

static reach_status find_loss(const comparison *c, const table *old, json_t *index) {
    size_t sources[MAX_COLUMNS] = {0};
    if (old->header.place > 1)
        return DATA_ERROR(c->loss, "%s: it has rows above its header", old->path);
    TRY(match_columns(c, old, sources));
    const size_t error = c->kind == COPY_SCORES ? table_column(old, "error") : NO_COLUMN;
    for (size_t row = 0; row < table_rows(old); row++) {
        json_t *rows = json_object_get(index, video_in(old, row, c->kind).text);
        if (!rows && *table_text(old, row, error)) /* a bad row, since corrected or taken out */
            continue;
        /* The rows of a video that is listed more than once pair off in order. */
        const size_t source = json_integer_value(json_array_get(rows, 0));
        if (json_array_size(rows) > 1)
            json_array_remove(rows, 0);
        for (size_t column = 0; column < old->rows[row].count; column++) {
            const char *text = table_text(old, row, column);
            if (*text && sources[column] != REMADE &&
                (!rows || strcmp(text, table_text(c->manifest, source, sources[column])) != 0))
                return table_blame(old, row, column, "is not in the manifest", c->loss);
        }
    }
    return REACH_OK;
}

static bool is_replaceable(const old_file *file, const void *detail) {
    const comparison *c = detail;
    table old;
    reach_error ignored;
    bool replaceable = !table_read(file->path, (const char *[]){"video", NULL}, &old, &ignored) &&
                       is_of_kind(&old, c->kind);
    if (replaceable && !is_as_written(file->path)) {
        json_t *index = index_videos(c);
        replaceable = index && find_loss(c, &old, index) == REACH_OK;
        json_decref(index);
    }
    table_free(&old);
    return replaceable;
}

reach_status guard_copy(const char *path, copy_kind kind, const table *manifest, bool claim,
                        reach_error *error) {
    reach_error loss = {""};
    const output_kind output = {
        .noun = kind == COPY_SCORES ? "a table from 'reach batch'" : "a table from 'reach split'",
        .recognises = is_replaceable,
        .detail = &(comparison){.kind = kind, .manifest = manifest, .loss = &loss},
    };
    const reach_status status = (claim ? claim_output : may_write)(path, &output, error);
    return *loss.message
               ? FAIL(error, status,
                      "%s, so the file is not replaced; choose another name, or remove it",
                      loss.message)
               : status;
}
