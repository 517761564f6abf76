#include "journal.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../outputs/outputs.h"

/* Each result begins a new line, and its key begins with the release. */
static bool is_journal(const old_file *file, const void *detail) {
    (void)detail;
    return fnmatch("\n{\"[0-9].[0-9]*.[0-9]*|*", file->head, 0) == 0;
}

static const output_kind journal_output = {.noun = "the progress of 'reach batch'",
                                           .recognises = is_journal};

typedef struct stored_key {
    char text[96];
} stored_key;

static stored_key stored(const char *key) {
    stored_key made;
    snprintf(made.text, sizeof made.text, "%s|%s", reach_version(), key);
    return made;
}

/* Another user could have planted scores in it, or a link to a file that it would overwrite. The
 * folder's owner is trusted: some file systems give all files to one user. */
static reach_status check_owner(const char *path, reach_error *error) {
    struct stat facts, folder;
    file_path copy;
    snprintf(copy.text, sizeof copy.text, "%s", path);
    if (lstat(path, &facts) != 0 || stat(dirname(copy.text), &folder) != 0)
        return REACH_OK;
    if (S_ISREG(facts.st_mode) && facts.st_nlink == 1 &&
        (facts.st_uid == geteuid() || facts.st_uid == folder.st_uid))
        return REACH_OK;
    return FAIL(error, REACH_ERROR_FILE,
                "%s: it exists, and is not a plain file of yours; choose another output, or "
                "remove it",
                path);
}

/* Leaves `j->file` NULL if the process that held the lock removed the file meanwhile. */
static reach_status try_to_lock(journal *j, const char *output, reach_error *error) {
    TRY(check_owner(j->path, error));
    TRY(may_write(j->path, &journal_output, error));
    const int descriptor =
        open(j->path, O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (descriptor < 0)
        return SYSTEM_ERROR(error, "%s: %m", j->path);
    reach_status status = REACH_OK;
    /* Unlike flock's, this lock does not live on in forked workers. Some clusters' file systems
     * have no locks, and must still work. */
    if (lockf(descriptor, F_TLOCK, 0) != 0 && (errno == EAGAIN || errno == EACCES))
        status = FAIL(error, REACH_ERROR_FILE,
                      "%s: another batch is writing it; each shard needs its own", output);
    struct stat opened, named;
    if (status == REACH_OK && fstat(descriptor, &opened) == 0 && stat(j->path, &named) == 0 &&
        opened.st_ino == named.st_ino && !(j->file = fdopen(descriptor, "a+")))
        status = OUT_OF_MEMORY(error);
    if (!j->file)
        close(descriptor);
    return status;
}

/* A line that a kill cut short is not JSON, and so is passed over. */
static void read_results(journal *j) {
    char *line = NULL;
    size_t room = 0;
    rewind(j->file);
    while (getline(&line, &room, j->file) > 0)
        json_object_update_new(j->results, json_loads(line, 0, NULL));
    free(line);
}

reach_status journal_open(const char *output, journal *j, reach_error *error) {
    enum { MAX_ATTEMPTS = 8 };
    *j = (journal){.results = json_object()};
    struct stat facts;
    if (stat(output, &facts) == 0 && !S_ISREG(facts.st_mode))
        return REACH_OK;
    file_path real; /* so that a link to the output meets the same lock */
    const bool linked =
        lstat(output, &facts) == 0 && S_ISLNK(facts.st_mode) && realpath(output, real.text);
    snprintf(j->path, sizeof j->path, "%s.progress", linked ? real.text : output);
    for (int attempt = 0; !j->file && attempt < MAX_ATTEMPTS; attempt++)
        TRY(try_to_lock(j, output, error));
    if (!j->file)
        return FAIL(error, REACH_ERROR_FILE, "%s: another process keeps removing it", j->path);
    fchmod(fileno(j->file), S_IRUSR | S_IWUSR); /* a memory stick has no permissions */
    read_results(j);
    return reach_file_sync_folder(j->path, error);
}

json_t *journal_find(const journal *j, const char *key) {
    json_t *result = json_object_get(j->results, stored(key).text);
    return json_is_object(result) ? result : NULL;
}

reach_status journal_add(journal *j, const char *key, json_t *result, reach_error *error) {
    if (!j->file)
        return REACH_OK;
    json_t *line = json_pack("{s:O}", stored(key).text, result);
    if (!line)
        return OUT_OF_MEMORY(error);
    const bool failed = fputc('\n', j->file) == EOF || json_dumpf(line, j->file, JSON_COMPACT) ||
                        fflush(j->file) || fdatasync(fileno(j->file));
    const reach_status status = failed ? SYSTEM_ERROR(error, "%s: %m", j->path) : REACH_OK;
    json_decref(line);
    return status;
}

void journal_close(journal *j, bool finished) {
    if (j->file) {
        if (finished || ftell(j->file) == 0)
            unlink(j->path);
        fclose(j->file);
    }
    json_decref(j->results);
}
