/* `reach backup` and `reach restore`. A backup is laid out as a data folder is, with the checksum
 * of every file in SHA256SUMS. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "staging.h"

#define MISSING "#missing" /* in place of a checksum, which makes the line a comment */

enum { MAX_ROUNDS = 1000, MAX_SUMS_BYTES = 256 * MEGABYTE };

typedef struct transfer {
    const char *from;
    staging to;
    database db;
    json_t *files; /* by path inside the folder: {"sum"}, and in a backup the source's "inode" */
} transfer;

static reach_status open_database(transfer *t, const char *folder, reach_error *error) {
    const file_path path = path_in(folder, DATABASE_FILE);
    reach_status status = database_open(&t->db, path.text, schema_steps, false, error);
    if (status == REACH_OK && !t->db.version)
        status = DATA_ERROR(error, "it is empty");
    return name_file(status, path_in(t->from, DATABASE_FILE).text, error);
}

/* The paths of the videos that the database names, as the keys of an object. */
static json_t *list_videos(transaction *reading) {
    json_t *paths = json_object(), *row;
    const json_t *rows = query(reading, "SELECT video FROM evaluations WHERE video IS NOT NULL");
    size_t i;
    json_array_foreach(rows, i, row) {
        const char *video = text_at(row, "video");
        if (video && is_video_name(video) &&
            json_object_set_new(paths, path_in(UPLOADS, video).text, json_true()) != 0)
            reading->failure = SQLITE_NOMEM;
    }
    set_value(reading, "paths", paths);
    return json_object_get(reading->values, "paths");
}

/* An upload may be renamed at any moment, so its earlier name is tried first. */
static int open_video(const transfer *t, const char *name) {
    const file_path path = path_in(t->from, name);
    const int file = open(partial_name(path.text).text, O_RDONLY | O_CLOEXEC);
    return file >= 0 ? file : open(path.text, O_RDONLY | O_CLOEXEC);
}

/* 0 for a file that could not be opened. It changes when a video is replaced. */
static json_int_t inode_of(int file) {
    struct stat facts;
    return fstat(file, &facts) == 0 ? (json_int_t)facts.st_ino : 0;
}

static bool is_copied(const transfer *t, const char *name) {
    const json_t *inode = json_object_get(json_object_get(t->files, name), "inode");
    const int file = open_video(t, name);
    const bool same = inode && json_integer_value(inode) == inode_of(file);
    if (file >= 0)
        close(file);
    return same;
}

static reach_status copy_video(transfer *t, const char *name, reach_error *error) {
    const int file = open_video(t, name);
    if (file < 0 && errno != ENOENT)
        return SYSTEM_ERROR(error, "%s: %m", path_in(t->from, name).text);
    checksum sum = {MISSING};
    staging_remove(&t->to, name);
    reach_status status = file < 0 ? REACH_OK : staging_copy(&t->to, file, name, &sum, error);
    if (status == REACH_OK &&
        json_object_set_new(t->files, name,
                            json_pack("{s:s, s:I}", "sum", sum.text, "inode", inode_of(file))))
        status = OUT_OF_MEMORY(error);
    if (file >= 0)
        close(file);
    return status;
}

static reach_status copy_database(transfer *t, reach_error *error) {
    sqlite3 *copy;
    int code = sqlite3_open(path_in(t->to.scratch.text, DATABASE_FILE).text, &copy);
    sqlite3_backup *pages = code ? NULL : sqlite3_backup_init(copy, "main", t->db.sqlite, "main");
    if (pages)
        code = sqlite3_backup_step(pages, -1);
    sqlite3_backup_finish(pages);
    code = code == SQLITE_DONE ? SQLITE_OK : code ? code : SQLITE_ERROR;
    const reach_status status = database_status(copy, code, error);
    sqlite3_close(copy);
    return name_file(status, t->to.target, error);
}

static void drop_unlisted(transfer *t, const json_t *listed) {
    const char *name;
    json_t *file;
    void *next;
    json_object_foreach_safe(t->files, next, name, file) {
        if (!json_object_get(listed, name)) {
            staging_remove(&t->to, name);
            json_object_del(t->files, name);
        }
    }
}

/* Videos come and go beside a running server, and a long transaction would keep it from scrubbing
 * its log. So each round copies the videos that are new, outside any transaction, and the round
 * that finds none copies the database. */
static reach_status copy_round(transfer *t, transaction *reading, bool *done, reach_error *error) {
    const char *name;
    json_t *value;
    begin(reading);
    json_t *listed = list_videos(reading);
    *done = !reading->failure;
    json_object_foreach(listed, name, value) {
        *done = *done && is_copied(t, name);
    }
    const reach_status status = *done ? copy_database(t, error) : REACH_OK;
    if (!commit(reading))
        return name_file(database_status(t->db.sqlite, reading->failure, error), t->from, error);
    TRY(status);
    drop_unlisted(t, listed);
    json_object_foreach(listed, name, value) {
        if (!*done && !is_copied(t, name))
            TRY(copy_video(t, name, error));
    }
    return REACH_OK;
}

static void print_sums(FILE *stream, const void *files) {
    const char *name;
    json_t *file;
    json_object_foreach((json_t *)files, name, file) {
        fprintf(stream, "%s  %s\n", text_at(file, "sum"), name);
    }
}

static reach_status make_backup(transfer *t, const invocation *call, reach_error *error) {
    t->from = option(call, "data");
    TRY(open_database(t, t->from, error));
    TRY(staging_begin(&t->to, option(call, "output"), t->from, error));
    bool done = false;
    for (int round = 0; !done; round++) {
        if (round == MAX_ROUNDS)
            return FAIL(error, REACH_ERROR_SYSTEM, "%s: videos arrive faster than they are copied",
                        t->from);
        transaction reading = transaction_make(&t->db);
        const reach_status status = copy_round(t, &reading, &done, error);
        transaction_free(&reading);
        TRY(status);
    }
    checksum sum;
    TRY(staging_checksum(&t->to, DATABASE_FILE, &sum, error));
    if (json_object_set_new(t->files, DATABASE_FILE, json_pack("{s:s}", "sum", sum.text)) != 0)
        return OUT_OF_MEMORY(error);
    return save_text(path_in(t->to.scratch.text, SUMS).text, print_sums, t->files, error);
}

static reach_status parse_sums(transfer *t, char *text, reach_error *error) {
    for (char *rest, *line = strtok_r(text, "\r\n", &rest); line;
         line = strtok_r(NULL, "\r\n", &rest)) {
        checksum sum;
        char name[64], video[64];
        if (sscanf(line, "%64s %63s", sum.text, name) != 2 ||
            (strcmp(name, DATABASE_FILE) != 0 &&
             (sscanf(name, UPLOADS "/%63s", video) != 1 || !is_video_name(video))))
            return DATA_ERROR(error, "it is damaged: a line names no file of a backup");
        if (json_object_set_new(t->files, name, json_pack("{s:s}", "sum", sum.text)) != 0)
            return OUT_OF_MEMORY(error);
    }
    return json_object_get(t->files, DATABASE_FILE) ? REACH_OK
                                                    : DATA_ERROR(error, "it is cut short");
}

static reach_status read_sums(transfer *t, reach_error *error) {
    const file_path path = path_in(t->from, SUMS);
    char *text;
    TRY(advise(load_text(path.text, MAX_SUMS_BYTES, &text, error), error,
               "give a folder that 'reach backup' made"));
    const reach_status status = parse_sums(t, text, error);
    free(text);
    return name_file(status, path.text, error);
}

static reach_status restore_file(transfer *t, const char *name, const char *expected,
                                 reach_error *error) {
    const file_path path = path_in(t->from, name);
    const int file = open(path.text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return SYSTEM_ERROR(error, "%s: %m", path.text);
    checksum sum;
    const reach_status status = staging_copy(&t->to, file, name, &sum, error);
    close(file);
    TRY(status);
    return strcmp(sum.text, expected)
               ? DATA_ERROR(error, "%s: it is damaged: its checksum is wrong", path.text)
               : REACH_OK;
}

static reach_status check_videos_listed(transfer *t, reach_error *error) {
    transaction reading = transaction_make(&t->db);
    const char *name;
    json_t *value;
    bool whole = true;
    begin(&reading);
    json_t *listed = list_videos(&reading);
    json_object_foreach(listed, name, value) {
        whole = whole && json_object_get(t->files, name);
    }
    TRY(name_file(finish(&reading, error), t->from, error));
    return whole ? REACH_OK
                 : DATA_ERROR(error, "%s: it is damaged: it leaves out a video",
                              path_in(t->from, SUMS).text);
}

/* Any of them may have been ended or used since the backup, as for a lost phone. */
static reach_status end_logins_and_links(transfer *t, reach_error *error) {
    transaction writing = transaction_make(&t->db);
    begin(&writing);
    query(&writing, "DELETE FROM logins");
    query(&writing, "DELETE FROM links");
    return name_file(finish(&writing, error), t->to.target, error);
}

static reach_status restore_backup(transfer *t, const invocation *call, reach_error *error) {
    t->from = call->operands[0];
    TRY(read_sums(t, error));
    TRY(staging_begin(&t->to, option(call, "data"), t->from, error));
    const char *name;
    json_t *file;
    json_object_foreach(t->files, name, file) {
        if (strcmp(text_at(file, "sum"), MISSING) != 0)
            TRY(restore_file(t, name, text_at(file, "sum"), error));
    }
    TRY(open_database(t, t->to.scratch.text, error));
    TRY(check_videos_listed(t, error));
    TRY(end_logins_and_links(t, error));
    /* Closing would do this too, but could not report a full disk. */
    const int code = sqlite3_wal_checkpoint(t->db.sqlite, "main");
    return name_file(database_status(t->db.sqlite, code, error), t->to.target, error);
}

static void print_transfer(const json_t *report) {
    printf("%s has the database and %.0f video(s).\n", printable(text_at(report, "folder")).message,
           number_at(report, "videos"));
    if (number_at(report, "missing_videos") > 0)
        printf("%.0f more had been lost before the backup was made.\n",
               number_at(report, "missing_videos"));
}

static json_t *transfer_json(const transfer *t) {
    int missing = 0;
    const char *name;
    json_t *file;
    json_object_foreach(t->files, name, file) {
        missing += !strcmp(text_at(file, "sum"), MISSING);
    }
    return json_pack("{s:o, s:i, s:i}", "folder", json_text(t->to.target), "videos",
                     (int)json_object_size(t->files) - 1 - missing, "missing_videos", missing);
}

static reach_status run_transfer(const invocation *call,
                                 reach_status (*fill)(transfer *, const invocation *,
                                                      reach_error *),
                                 reach_error *error) {
    transfer t = {.files = json_object()};
    reach_status status = t.files ? fill(&t, call, error) : OUT_OF_MEMORY(error);
    database_close(&t.db);
    status = staging_end(&t.to, status, error);
    if (status == REACH_OK)
        status = print_report(call, transfer_json(&t), print_transfer, error);
    json_decref(t.files);
    return status;
}

reach_status back_up(invocation *call, reach_error *error) {
    return run_transfer(call, make_backup, error);
}

reach_status restore(invocation *call, reach_error *error) {
    return run_transfer(call, restore_backup, error);
}
