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

file_path path_in(const char *folder, const char *name) {
    file_path path;
    /* SQLite may read a name that begins "file:" as a URI. */
    const char *start = strncmp(folder, "file:", strlen("file:")) ? "" : "./";
    if (snprintf(path.text, sizeof path.text, "%s%s/%s", start, folder, name) >= PATH_MAX)
        *path.text = '\0'; /* which no call finds */
    return path;
}

/* Copies from a backup are often open to all. A folder that holds other things is left alone. */
static reach_status make_private(const server *s, const char *path, reach_error *error) {
    static const char *const files[] = {"reach.db", "reach.db-wal", "reach.db-shm"};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (fchmodat(s->folder, files[i], S_IRUSR | S_IWUSR, 0) != 0 && errno != ENOENT)
            return SYSTEM_ERROR(error, "%s: %m", path_in(path, files[i]).text);
    DIR *folder = opendir(path);
    bool ours = folder;
    for (const struct dirent *entry; ours && (entry = readdir(folder));)
        ours = !entry->d_name[strspn(entry->d_name, ".")] || !strcmp(entry->d_name, "uploads") ||
               !strncmp(entry->d_name, "reach.db", strlen("reach.db"));
    if (folder)
        closedir(folder);
    if (ours)
        fchmod(s->folder, S_IRWXU);
    return fchmod(s->uploads, S_IRWXU) == 0 ? REACH_OK
                                            : SYSTEM_ERROR(error, "%s: %m", s->uploads_path.text);
}

/* A new database would hide that the old one is lost, and leave its videos with no patient. */
static reach_status open_database(server *s, const char *path, reach_error *error) {
    const bool has_videos = holds_videos(s->uploads_path.text);
    struct stat facts;
    if (!has_videos || (stat(path, &facts) == 0 && facts.st_size))
        TRY(database_open(&s->db, path, schema_steps, true, error));
    if (has_videos && !s->db.version)
        return DATA_ERROR(error, "it is missing or empty, yet " UPLOADS "/ holds videos; put the "
                                 "database back, or restore a backup with 'reach restore'");
    TRY(database_prepare(&s->db, schema_steps, error));
    return add_views(&s->db, s->demo, error);
}

reach_status open_folder(server *s, reach_error *error) {
    const char *given = option(s->call, "data");
    make_folders(given);
    const int cause = errno;
    if ((s->folder = open(given, FOLDER_FLAGS)) < 0) {
        errno = errno == ENOENT ? cause : errno;
        return SYSTEM_ERROR(error, "%s: %m", given);
    }
    if (flock(s->folder, LOCK_EX | LOCK_NB) != 0)
        return errno == EWOULDBLOCK ? USAGE_ERROR(error, "%s: another server is using it", given)
                                    : SYSTEM_ERROR(error, "%s: %m", given);
    if (faccessat(s->folder, SUMS, F_OK, 0) == 0)
        return USAGE_ERROR(error,
                           "%s: it has a " SUMS ", so it is a backup, which serving would change; "
                           "make a server's folder from it with 'reach restore'",
                           given);
    s->uploads_path = path_in(given, UPLOADS);
    if ((mkdir(s->uploads_path.text, S_IRWXU) != 0 && errno != EEXIST) ||
        (s->uploads = open(s->uploads_path.text, FOLDER_FLAGS)) < 0 || fsync(s->folder) != 0)
        return SYSTEM_ERROR(error, "%s: %m", s->uploads_path.text);
    TRY(make_private(s, given, error));
    TRY(reach_file_sync_folder(path_in(given, "../.").text, error)); /* it may be new itself */
    const file_path path = path_in(given, DATABASE_FILE);
    return name_file(open_database(s, path.text, error), path.text, error);
}

void finish_erasing(server *s) {
    if (atomic_exchange(&s->needs_erasing, false))
        erase_videos(s);
    if (s->db.needs_scrub)
        database_scrub(&s->db);
}

void close_folder(server *s) {
    database_close(&s->db);
    if (s->uploads >= 0)
        close(s->uploads);
    if (s->folder >= 0)
        close(s->folder);
}
