/* What an output may replace, and who may read it. */
#include <dirent.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "outputs.h"

enum { MAX_CLAIMS = 8, SAMPLE_BYTES = 64 << 10 };

typedef struct claim {
    char path[PATH_MAX]; /* with its links resolved */
    gid_t group;         /* that a new file gets there */
    bool is_folder, made;
} claim;

static const invocation *guarded;
static claim claims[MAX_CLAIMS];
static size_t claim_count;

/* Of the inputs so far: the classes of users that one of them shuts out; and of those that are for
 * their group alone, that group. */
static mode_t shut_out;
static struct {
    bool any;
    gid_t id;
} input_group;

static bool names_input(const option_spec *spec) {
    static const char *const values[] = {"FILE", "FOLDER", "DUMP", "VIDEO"};
    for (size_t i = 0; spec->value && !spec->writes && i < COUNT_OF(values); i++)
        if (!strcmp(spec->value, values[i]))
            return true;
    return false;
}

/* The paths on the command line that are read, in turn; NULL past the last. */
static const char *input_at(const invocation *call, size_t index) {
    if (index < (size_t)call->operand_count)
        return call->operands[index];
    index -= call->operand_count;
    for (size_t i = 0; i < call->given_count; i++)
        if (names_input(call->given[i].spec) && !index--)
            return call->given[i].value;
    return NULL;
}

/* New files take their permissions from the umask, whoever makes them. */
static void narrow_umask(void) {
    for (size_t i = 0; i < claim_count; i++)
        if (input_group.any && claims[i].group != input_group.id)
            shut_out |= S_IRWXG;
    umask(umask(S_IRWXG | S_IRWXO) | shut_out);
}

static void note_readers(const struct stat *input) {
    if (!S_ISREG(input->st_mode) && !S_ISDIR(input->st_mode))
        return;
    if (!(input->st_mode & S_IRGRP))
        shut_out |= S_IRWXG;
    if (input->st_mode & S_IROTH)
        return;
    shut_out |= S_IRWXO | (input_group.any && input_group.id != input->st_gid ? S_IRWXG : 0);
    input_group.any = true;
    input_group.id = input->st_gid;
}

reach_status guard_input(const char *path, reach_error *error) {
    struct stat facts;
    if (stat(path, &facts) != 0) /* whoever opens it will say so */
        return REACH_OK;
    for (size_t i = 0; i < claim_count; i++)
        if (same_file(path, claims[i].path))
            return USAGE_ERROR(error, "%s: the output would replace an input", path);
    note_readers(&facts);
    DIR *folder = S_ISDIR(facts.st_mode) ? opendir(path) : NULL;
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (*entry->d_name != '.' && fstatat(dirfd(folder), entry->d_name, &facts, 0) == 0)
            note_readers(&facts);
    if (folder)
        closedir(folder);
    narrow_umask();
    return REACH_OK;
}

static reach_status check_kind(const char *path, off_t size, const output_kind *kind,
                               reach_error *error) {
    static char head[SAMPLE_BYTES + 1], tail[SAMPLE_BYTES + 1];
    if (!kind->recognises)
        return USAGE_ERROR(error, "%s: it exists, and is not replaced; choose another name", path);
    const size_t count = size < SAMPLE_BYTES ? (size_t)size : SAMPLE_BYTES;
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return SYSTEM_ERROR(error, "%s: %m", path);
    const bool read = pread(file, head, count, 0) == (ssize_t)count &&
                      pread(file, tail, count, size - (off_t)count) == (ssize_t)count;
    close(file);
    head[count] = tail[count] = '\0';
    if (read && kind->recognises(&(old_file){path, head, tail, count, count}, kind->detail))
        return REACH_OK;
    return USAGE_ERROR(error,
                       "%s: it exists, and is not %s, so it is not replaced; choose another name, "
                       "or remove it",
                       path, kind->noun);
}

reach_status may_write(const char *path, const output_kind *kind, reach_error *error) {
    struct stat facts;
    if (stat(path, &facts) != 0)
        return errno == ENOENT ? REACH_OK : SYSTEM_ERROR(error, "%s: %m", path);
    if (S_ISCHR(facts.st_mode) || S_ISFIFO(facts.st_mode))
        return REACH_OK;
    if (!S_ISREG(facts.st_mode))
        return USAGE_ERROR(error, "%s: it is %s", path,
                           S_ISDIR(facts.st_mode) ? "a folder, not a file" : "not a regular file");
    const char *input;
    for (size_t i = 0; guarded && (input = input_at(guarded, i)); i++)
        if (same_file(path, input))
            return USAGE_ERROR(error, "%s: the output would replace an input", path);
    TRY(reach_file_check_writable(path, error));
    return facts.st_size ? check_kind(path, facts.st_size, kind, error) : REACH_OK;
}

/* `folder` is where new files go. */
static reach_status add_claim(claim made, const char *folder, const char *name,
                              reach_error *error) {
    struct stat facts;
    if (stat(folder, &facts) != 0 || access(folder, W_OK | X_OK) != 0)
        return SYSTEM_ERROR(error, "%s: %m", name);
    for (size_t i = 0; i < claim_count; i++)
        if (!strcmp(claims[i].path, made.path))
            return USAGE_ERROR(error, "%s: two outputs cannot share a name", name);
    if (claim_count == MAX_CLAIMS)
        return USAGE_ERROR(error, "%s: a command has at most %d outputs", name, MAX_CLAIMS);
    made.group = facts.st_mode & S_ISGID ? facts.st_gid : getegid();
    claims[claim_count++] = made;
    narrow_umask();
    return watch_folder(folder, made.made, error);
}

/* As realpath, for a file that need not exist yet. */
static bool resolve(const char *path, char resolved[PATH_MAX]) {
    char copy[PATH_MAX], folder[PATH_MAX];
    if (realpath(path, resolved))
        return true;
    if (errno != ENOENT || !*path)
        return false;
    const char *slash = strrchr(path, '/');
    snprintf(copy, sizeof copy, "%.*s.", slash ? (int)(slash - path) + 1 : 0, path);
    if (!realpath(copy, folder))
        return false;
    errno = ENAMETOOLONG;
    return snprintf(resolved, PATH_MAX, "%s/%s", folder, slash ? slash + 1 : path) < PATH_MAX;
}

reach_status claim_output(const char *path, const output_kind *kind, reach_error *error) {
    struct stat facts;
    TRY(may_write(path, kind, error));
    if (stat(path, &facts) == 0 && !S_ISREG(facts.st_mode)) /* a pipe or a terminal */
        return REACH_OK;
    claim made = {.is_folder = false};
    if (!resolve(path, made.path))
        return SYSTEM_ERROR(error, "%s: %m", path);
    claim copy = made;
    return add_claim(made, dirname(copy.path), path, error);
}

reach_status claim_folder(const char *path, reach_error *error) {
    struct stat facts;
    claim made = {.is_folder = true, .made = mkdir(path, 0777 & ~shut_out) == 0};
    if ((!made.made && errno != EEXIST) || !realpath(path, made.path) || stat(path, &facts) != 0)
        return SYSTEM_ERROR(error, "%s: %m", path);
    if (!S_ISDIR(facts.st_mode))
        return USAGE_ERROR(error, "%s: it is a file, not a folder", path);
    return add_claim(made, made.path, path, error);
}

reach_status guard_command(const invocation *call, reach_error *error) {
    bool writes = false;
    for (size_t i = 0; i < call->given_count; i++)
        writes |= call->given[i].spec->writes != NULL;
    if (!writes)
        return REACH_OK;
    guarded = call;
    const char *path;
    for (size_t i = 0; (path = input_at(call, i)); i++)
        TRY(guard_input(path, error));
    const option_spec *spec;
    for (size_t i = 0; (spec = spec_at(call->command, i)); i++)
        if (spec->writes && spec->writes != &deferred_output && (path = option(call, spec->name)))
            TRY(claim_output(path, spec->writes, error));
    return REACH_OK;
}

/* A folder's default ACL takes the place of the umask, so the result is checked too. */
static reach_status restrict_readers(const char *path, reach_error *error) {
    struct stat facts;
    if (stat(path, &facts) != 0 || !(facts.st_mode & shut_out) ||
        chmod(path, facts.st_mode & ALLPERMS & ~shut_out) == 0 || errno == EPERM ||
        errno == ENOTSUP) /* a memory stick has no permissions */
        return REACH_OK;
    return SYSTEM_ERROR(error, "%s: %m", path);
}

reach_status publish_output(const char *from, const char *to, reach_error *error) {
    TRY(restrict_readers(from, error));
    return rename(from, to) == 0 ? REACH_OK : SYSTEM_ERROR(error, "%s: %m", to);
}

static reach_status finish_claim(const claim *c, reach_error *error) {
    if (!c->is_folder || c->made)
        TRY(restrict_readers(c->path, error));
    if (c->made) /* its own name is new too */
        TRY(reach_file_sync_folder(c->path, error));
    char inside[PATH_MAX + 2];
    snprintf(inside, sizeof inside, "%s/.", c->path);
    return c->is_folder ? reach_file_sync_folder(inside, error) : REACH_OK;
}

reach_status release_outputs(reach_status status, reach_error *error) {
    for (size_t i = 0; status == REACH_OK && i < claim_count; i++)
        status = finish_claim(&claims[i], error);
    remove_leftovers();
    return status;
}
