/* The files in uploads/, each under a random name.
 *
 * The database may be older than the folder, so a video is never deleted just because no row names
 * it. An upload ends in .part until its row is committed, and is acknowledged only after that. A
 * video that is to go is listed in `erasures`, by the transaction that lets go of it. */
#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "server.h"

#define PARTIAL ".part"

enum { NAME_BYTES = sizeof(token) - 1 };

static bool is_named(const char *name, const char *ending) {
    return strspn(name, "0123456789abcdef") == NAME_BYTES && !strcmp(name + NAME_BYTES, ending);
}

bool is_video_name(const char *name) {
    return is_named(name, "");
}

file_path partial_name(const char *video) {
    file_path name;
    snprintf(name.text, sizeof name.text, "%s" PARTIAL, video);
    return name;
}

void complete_upload(const server *s, const char *video) {
    if (renameat(s->uploads, partial_name(video).text, s->uploads, video) == 0)
        fsync(s->uploads);
}

static int is_video(const struct dirent *entry) {
    return is_video_name(entry->d_name);
}

bool holds_videos(const char *uploads) {
    DIR *folder = opendir(uploads);
    const struct dirent *entry = NULL;
    while (folder && (entry = readdir(folder)) && !is_video(entry))
        ;
    if (folder)
        closedir(folder);
    return entry;
}

static bool remove_file(const server *s, const char *name) {
    return unlinkat(s->uploads, name, 0) == 0 || errno == ENOENT;
}

void erase_videos(server *s) {
    transaction t = transaction_make(&s->db);
    begin(&t);
    json_t *listed = query(&t, "SELECT video FROM erasures"), *row;
    bool erased = commit(&t);
    size_t i;
    json_array_foreach(listed, i, row) {
        const char *video = text_at(row, "video");
        if (is_video_name(video))
            erased &= remove_file(s, partial_name(video).text) && remove_file(s, video);
    }
    if (erased && json_array_size(listed) && (erased = fsync(s->uploads) == 0)) {
        set_value(&t, "listed", json_incref(listed));
        begin(&t);
        query(&t, "DELETE FROM erasures WHERE video IN"
                  " (SELECT json_extract(value, '$.video') FROM json_each(:listed))");
        erased = commit(&t);
    }
    if (!erased)
        s->needs_erasing = true;
    transaction_free(&t);
}

reach_status sweep_uploads(server *s, size_t *unknown, reach_error *error) {
    erase_videos(s);
    DIR *folder = opendir(s->uploads_path.text);
    if (!folder)
        return SYSTEM_ERROR(error, "%s: %m", s->uploads_path.text);
    transaction t = transaction_make(&s->db);
    begin(&t);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const bool partial = is_named(entry->d_name, PARTIAL);
        if (!partial && !is_video(entry))
            continue;
        set_value(&t, "video", json_stringn(entry->d_name, NAME_BYTES));
        const bool known = query_row(&t, "SELECT id FROM evaluations WHERE video = :video");
        forget_last(&t);
        if (partial && !known && !t.failure)
            remove_file(s, entry->d_name);
        *unknown += !partial && !known;
    }
    closedir(folder);
    return name_file(finish(&t, error), s->uploads_path.text, error);
}

static bool is_stored(const server *s, const char *name) {
    return faccessat(s->uploads, name, F_OK, 0) == 0;
}

reach_status count_missing_videos(server *s, size_t *missing, reach_error *error) {
    transaction t = transaction_make(&s->db);
    begin(&t);
    json_t *named = query(&t, "SELECT video FROM evaluations WHERE video IS NOT NULL"), *row;
    size_t i;
    json_array_foreach(named, i, row) {
        const char *video = text_at(row, "video");
        *missing += !is_stored(s, video) && !is_stored(s, partial_name(video).text);
    }
    return name_file(finish(&t, error), s->uploads_path.text, error);
}
