#include "formats/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "reach/file.h"

reach_status reach_system_error(reach_error *error) {
    return FAIL(error, reach_status_of_errno(errno), "%m");
}

static reach_status map_descriptor(int descriptor, mapping *file, reach_error *error) {
    struct stat facts;
    if (fstat(descriptor, &facts) != 0)
        return reach_system_error(error);
    if (!S_ISREG(facts.st_mode))
        return FAIL(error, REACH_ERROR_DATA, "is %s",
                    S_ISDIR(facts.st_mode) ? "a folder, not a file" : "not a regular file");
    if (!facts.st_size)
        return FAIL(error, REACH_ERROR_DATA, "the file is empty");
    const void *bytes = mmap(NULL, facts.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes == MAP_FAILED)
        return reach_system_error(error);
    *file = (mapping){bytes, facts.st_size};
    return REACH_OK;
}

reach_status reach_file_map(const char *path, mapping *file, reach_error *error) {
    *file = (mapping){NULL, 0};
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a pipe would block */
    if (descriptor < 0)
        return reach_system_error(error);
    const reach_status status = map_descriptor(descriptor, file, error);
    close(descriptor);
    return status;
}

void reach_file_unmap(mapping file) {
    if (file.bytes)
        munmap((void *)file.bytes, file.size);
}

/* Pipes, terminals and some file systems have nothing to sync, which is no failure. */
static bool synced(int descriptor) {
    return fsync(descriptor) == 0 || errno == EINVAL || errno == ENOTSUP;
}

static reach_status write_and_close(FILE *stream, file_writer *writer, const void *contents,
                                    reach_error *error) {
    if (!stream)
        return reach_system_error(error);
    reach_status status = writer(stream, contents, error);
    if (ferror(stream) || (status == REACH_OK && (fflush(stream) != 0 || !synced(fileno(stream)))))
        status = reach_system_error(error);
    if (fclose(stream) != 0 && status == REACH_OK)
        status = reach_system_error(error);
    return status;
}

/* With its final slash; 0 for a bare name. */
static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

static reach_status sync_folder(const char *path, reach_error *error) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", folder_length(path), path);
    const int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) /* a drop box can be written to and not opened */
        return errno == EACCES ? REACH_OK : reach_system_error(error);
    const reach_status status = synced(descriptor) ? REACH_OK : reach_system_error(error);
    close(descriptor);
    return status;
}

reach_status reach_file_sync_folder(const char *path, reach_error *error) {
    return blame(sync_folder(path, error), path, error);
}

/* A rename would go through whatever the file's own permissions say, and root passes any test of
 * access. */
static reach_status check_writable(const char *path, reach_error *error) {
    struct stat facts;
    const bool read_only =
        stat(path, &facts) == 0 && (!(facts.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) ||
                                    faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0);
    return read_only ? FAIL(error, REACH_ERROR_FILE, "it is read-only, so it is not replaced")
                     : REACH_OK;
}

reach_status reach_file_check_writable(const char *path, reach_error *error) {
    return blame(check_writable(path, error), path, error);
}

/* Unlike mkstemp, this leaves the new file's permissions to `mode` and the umask. */
static int open_beside(const char *path, mode_t mode, char temporary[PATH_MAX]) {
    for (unsigned attempt = 0;; attempt++) {
        if (snprintf(temporary, PATH_MAX, "%.*s" REACH_PARTIAL_PREFIX "%d-%u.part",
                     folder_length(path), path, getpid(), attempt) >= PATH_MAX) {
            errno = ENAMETOOLONG;
            return -1;
        }
        const int descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (descriptor >= 0 || errno != EEXIST)
            return descriptor;
    }
}

/* A file that its group could write stays so, as long as the umask lets that group read it. If the
 * new file has another group, that gets no more than it had: the permissions of others. */
static void set_group_access(int descriptor, const struct stat *old) {
    struct stat made;
    if (fstat(descriptor, &made) != 0)
        return;
    if (made.st_gid != old->st_gid)
        fchmod(descriptor, made.st_mode & (~S_IRWXG | (old->st_mode & S_IRWXO) << 3));
    else if (old->st_mode & S_IWGRP && made.st_mode & S_IRGRP)
        fchmod(descriptor, made.st_mode | S_IWGRP);
}

static reach_status replace(const char *path, file_writer *writer, const void *contents,
                            reach_error *error) {
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) /* a device or a pipe must not be renamed over */
        return write_and_close(fopen(path, "wbe"), writer, contents, error);
    TRY(check_writable(path, error));

    char target[PATH_MAX], temporary[PATH_MAX];
    if (exists && realpath(path, target))
        path = target;
    const int descriptor =
        open_beside(path, exists ? old.st_mode & DEFFILEMODE : DEFFILEMODE, temporary);
    if (descriptor < 0)
        return reach_system_error(error);
    if (exists)
        set_group_access(descriptor, &old);
    FILE *stream = fdopen(descriptor, "wb");
    reach_status status = write_and_close(stream, writer, contents, error);
    if (!stream)
        close(descriptor);
    if (status == REACH_OK && rename(temporary, path) != 0)
        status = reach_system_error(error);
    if (status != REACH_OK)
        unlink(temporary);
    return status == REACH_OK ? sync_folder(path, error) : status;
}

reach_status reach_file_write(const char *path, file_writer *writer, const void *contents,
                              reach_error *error) {
    return blame(replace(path, writer, contents, error), path, error);
}

static reach_status write_bytes(FILE *stream, const void *contents, reach_error *error) {
    (void)error;
    const mapping *bytes = contents;
    fwrite(bytes->bytes, 1, bytes->size, stream);
    return REACH_OK;
}

reach_status reach_file_save(const char *path, const void *bytes, size_t size, reach_error *error) {
    return reach_file_write(path, write_bytes, &(mapping){bytes, size}, error);
}
