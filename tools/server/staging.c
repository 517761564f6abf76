#include "staging.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <signal.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCK_BYTES = 1 << 16, TREE_DEPTH = 3 };

static const int interrupts[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
static volatile sig_atomic_t interrupt;
static struct stat source_facts; /* nftw passes no context */

static void note_interrupt(int number) {
    interrupt = number;
}

static reach_status check_interrupt(reach_error *error) {
    return interrupt ? FAIL(error, REACH_ERROR_CANCELLED, "interrupted") : REACH_OK;
}

static int is_contents(const struct dirent *entry) {
    return entry->d_name[strspn(entry->d_name, ".")] && strcmp(entry->d_name, "lost+found") != 0;
}

static bool is_empty(const char *path) {
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    const struct dirent *entry;
    while ((entry = readdir(folder)) && !is_contents(entry))
        ;
    closedir(folder);
    return !entry;
}

/* An empty folder may be a mount point, which no rename can replace, so that is filled in place. */
reach_status staging_begin(staging *s, const char *target, const char *source, reach_error *error) {
    *s = (staging){.target = target, .source = source};
    s->lock = open(target, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (s->lock < 0 && errno != ENOENT && errno != ENOTDIR)
        return SYSTEM_ERROR(error, "%s: %m", target);
    if (s->lock < 0 ? access(target, F_OK) == 0
                    : flock(s->lock, LOCK_EX | LOCK_NB) != 0 || !is_empty(target))
        return USAGE_ERROR(error,
                           "%s: it exists, and is not replaced; choose another name, or move it "
                           "away",
                           target);
    const file_path database_path = path_in(source, DATABASE_FILE);
    if (stat(database_path.text, &source_facts) != 0)
        return SYSTEM_ERROR(error, "%s: %m", database_path.text);
    for (size_t i = 0; i < COUNT_OF(interrupts); i++)
        if (signal(interrupts[i], note_interrupt) == SIG_IGN) /* as under nohup */
            signal(interrupts[i], SIG_IGN);
    char name[32];
    snprintf(name, sizeof name, REACH_PARTIAL_PREFIX "%d-XXXXXX", getpid());
    file_path copy = path_in(target, "");
    file_path scratch = path_in(s->lock < 0 ? dirname(copy.text) : target, name);
    if (!mkdtemp(scratch.text))
        return SYSTEM_ERROR(error, "%s: %m", target);
    s->scratch = scratch;
    return mkdir(path_in(scratch.text, UPLOADS).text, S_IRWXU) == 0
               ? REACH_OK
               : SYSTEM_ERROR(error, "%s: %m", target);
}

/* Reads `file` to its end, and writes it to `copy` unless that is NULL. */
static reach_status digest(const staging *s, int file, const char *name, FILE *copy, checksum *sum,
                           reach_error *error) {
    unsigned char block[BLOCK_BYTES], hash[crypto_hash_sha256_BYTES];
    crypto_hash_sha256_state state;
    crypto_hash_sha256_init(&state);
    for (ssize_t size; (size = read(file, block, sizeof block));) {
        if (size < 0)
            return SYSTEM_ERROR(error, "%s: %m", path_in(copy ? s->source : s->target, name).text);
        if (copy && !fwrite(block, (size_t)size, 1, copy))
            return SYSTEM_ERROR(error, "%s: %m", s->target);
        TRY(check_interrupt(error));
        crypto_hash_sha256_update(&state, block, (size_t)size);
    }
    crypto_hash_sha256_final(&state, hash);
    sodium_bin2hex(sum->text, sizeof sum->text, hash, sizeof hash);
    return REACH_OK;
}

reach_status staging_copy(const staging *s, int file, const char *name, checksum *sum,
                          reach_error *error) {
    FILE *copy = fopen(path_in(s->scratch.text, name).text, "wxe");
    if (!copy)
        return SYSTEM_ERROR(error, "%s: %m", s->target);
    const reach_status status = digest(s, file, name, copy, sum, error);
    return fclose(copy) != 0 && status == REACH_OK ? SYSTEM_ERROR(error, "%s: %m", s->target)
                                                   : status;
}

reach_status staging_checksum(const staging *s, const char *name, checksum *sum,
                              reach_error *error) {
    const int file = open(path_in(s->scratch.text, name).text, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return SYSTEM_ERROR(error, "%s: %m", s->target);
    const reach_status status = digest(s, file, name, NULL, sum, error);
    close(file);
    return status;
}

void staging_remove(const staging *s, const char *name) {
    unlink(path_in(s->scratch.text, name).text);
}

/* Where root makes the copy, the server's own user must still be able to read it. A folder's
 * default ACL takes the place of the umask, so the mode is set too. A memory stick has neither. */
static int seal_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)kind, (void)place;
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return -1;
    fchmod(file, S_ISDIR(facts->st_mode) ? S_IRWXU : S_IRUSR | S_IWUSR);
    const bool owned = geteuid() != 0 ||
                       fchown(file, source_facts.st_uid, source_facts.st_gid) == 0 ||
                       errno == EPERM || errno == EINVAL;
    const bool sealed = owned && (fsync(file) == 0 || errno == EINVAL);
    close(file);
    return sealed ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    remove(path);
    return 0;
}

/* In reverse order of their names, so the videos come before the database, and the checksums that
 * vouch for both come last. */
static bool move_contents(const staging *s) {
    struct dirent **entries;
    const int count = scandir(s->scratch.text, &entries, is_contents, alphasort);
    if (count < 0)
        return false;
    bool moved = true;
    for (int i = count; i--;) {
        const char *name = entries[i]->d_name;
        moved =
            moved && renameat(AT_FDCWD, path_in(s->scratch.text, name).text, s->lock, name) == 0;
        free(entries[i]);
    }
    free((void *)entries);
    return moved && fsync(s->lock) == 0;
}

/* A rename of a folder replaces nothing but an empty folder. */
static reach_status publish(const staging *s, reach_error *error) {
    if (nftw(s->scratch.text, seal_entry, TREE_DEPTH, FTW_DEPTH | FTW_PHYS) != 0)
        return SYSTEM_ERROR(error, "%s: %m", s->target);
    TRY(check_interrupt(error));
    if (s->lock >= 0 ? !move_contents(s) : rename(s->scratch.text, s->target) != 0)
        return SYSTEM_ERROR(error, "%s: %m", s->target);
    return reach_file_sync_folder(s->scratch.text, error);
}

reach_status staging_end(staging *s, reach_status status, reach_error *error) {
    if (status == REACH_OK)
        status = publish(s, error);
    if (*s->scratch.text)
        nftw(s->scratch.text, remove_entry, TREE_DEPTH, FTW_DEPTH | FTW_PHYS);
    if (s->target && s->lock >= 0)
        close(s->lock);
    if (interrupt && status != REACH_OK) {
        signal(interrupt, SIG_DFL);
        raise(interrupt);
    }
    return status;
}
