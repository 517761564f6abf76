/* The data folder: reach.db, and the videos in uploads/. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server.h"

enum { FOLDER_FLAGS = O_RDONLY | O_DIRECTORY | O_CLOEXEC };

/* A failure shows when the folder is opened. */
static void make_folders(const char *path) {
    char part[PATH_MAX];
    for (size_t size = 1; size <= strlen(path) && size < sizeof part; size++)
        if (!path[size] || path[size] == '/') {
            snprintf(part, size + 1, "%s", path);
            if (mkdir(part, S_IRWXU) != 0 && errno != EEXIST)
                return;
        }
    errno = ENOENT;
}

static bool is_upload(const char *name) {
    return strlen(name) == sizeof(token) - 1 && !name[strspn(name, "0123456789abcdef")];
}

/* A server that was killed leaves uploads that it had not acknowledged, or not yet deleted. */
static reach_status sweep_uploads(server *s, reach_error *error) {
    DIR *folder = opendir(s->uploads_path);
    if (!folder)
        return SYSTEM_ERROR(error, "%s: %m", s->uploads_path);
    transaction t = transaction_make(&s->db);
    begin(&t);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (!is_upload(entry->d_name))
            continue;
        set_value(&t, "video", json_string(entry->d_name));
        if (!query_row(&t, "SELECT id FROM evaluations WHERE video = :video") && !t.failure)
            unlinkat(s->uploads, entry->d_name, 0);
    }
    const bool read = commit(&t);
    transaction_free(&t);
    closedir(folder);
    return read ? REACH_OK : USAGE_ERROR(error, "%s: its database cannot be read", s->uploads_path);
}

/* Copies from a backup are often open to all. A folder that holds other things is left alone. */
static bool make_private(const server *s, const char *path) {
    static const char *const files[] = {"reach.db", "reach.db-wal", "reach.db-shm"};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (fchmodat(s->folder, files[i], S_IRUSR | S_IWUSR, 0) != 0 && errno != ENOENT)
            return false;
    DIR *folder = opendir(path);
    bool ours = folder;
    for (const struct dirent *entry; ours && (entry = readdir(folder));)
        ours = !entry->d_name[strspn(entry->d_name, ".")] || !strcmp(entry->d_name, "uploads") ||
               !strncmp(entry->d_name, "reach.db", strlen("reach.db"));
    if (folder)
        closedir(folder);
    if (ours)
        fchmod(s->folder, S_IRWXU);
    return fchmod(s->uploads, S_IRWXU) == 0;
}

reach_status open_folder(server *s, reach_error *error) {
    const char *given = option(s->call, "data");
    char path[PATH_MAX];
    make_folders(given);
    const int cause = errno;
    if ((s->folder = open(given, FOLDER_FLAGS)) < 0)
        return USAGE_ERROR(error, "%s: %s", given, strerror(errno == ENOENT ? cause : errno));
    if (flock(s->folder, LOCK_EX | LOCK_NB) != 0)
        return USAGE_ERROR(error, "%s: %s", given,
                           errno == EWOULDBLOCK ? "another server is using it" : strerror(errno));
    snprintf(s->uploads_path, sizeof s->uploads_path, "%s/uploads", given);
    if ((mkdir(s->uploads_path, S_IRWXU) != 0 && errno != EEXIST) ||
        (s->uploads = open(s->uploads_path, FOLDER_FLAGS)) < 0 || fsync(s->folder) != 0 ||
        !make_private(s, given))
        return SYSTEM_ERROR(error, "%s: %m", s->uploads_path);
    /* SQLite may read a name that begins "file:" as a URI. */
    snprintf(path, sizeof path, "%s%s/reach.db", strncmp(given, "file:", 5) ? "" : "./", given);
    TRY(name_file(database_open(&s->db, path, schema_steps, error), path, error));
    TRY(name_file(add_views(&s->db, s->demo, error), path, error));
    database_scrub(&s->db);
    return sweep_uploads(s, error);
}

void close_folder(server *s) {
    database_close(&s->db);
    if (s->uploads >= 0)
        close(s->uploads);
    if (s->folder >= 0)
        close(s->folder);
}
