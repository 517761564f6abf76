/* Removes unfinished files, also when a signal ends the command.
 *
 * The library's partial files and the scratch folders here all have names that begin with
 * REACH_PARTIAL_PREFIX and the process's ID, so none needs to be listed as it is made. */
#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "outputs.h"

enum { MAX_FOLDERS = 16 };

static struct {
    char path[PATH_MAX];
    bool made;
} folders[MAX_FOLDERS];
static atomic_size_t folder_count;
static char own_prefix[32];
static pid_t owner;

/* Calls `visit` on each entry. Unlike readdir, this allocates nothing, so a handler may use it. */
static void each_entry(int parent, const char *name, void (*visit)(int folder, const char *name)) {
    const int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    _Alignas(struct dirent64) char entries[4096];
    for (ssize_t size; (size = getdents64(folder, entries, sizeof entries)) > 0;)
        for (const char *at = entries; at < entries + size;) {
            const struct dirent64 *entry = (const struct dirent64 *)at;
            visit(folder, entry->d_name);
            at += entry->d_reclen;
        }
    if (folder >= 0)
        close(folder);
}

static void remove_file(int folder, const char *name) {
    unlinkat(folder, name, 0);
}

static void remove_if_own(int folder, const char *name) {
    struct stat facts;
    if (strncmp(name, own_prefix, strlen(own_prefix)) != 0 ||
        fstatat(folder, name, &facts, AT_SYMLINK_NOFOLLOW) != 0 || facts.st_uid != geteuid())
        return;
    if (S_ISDIR(facts.st_mode))
        each_entry(folder, name, remove_file);
    unlinkat(folder, name, S_ISDIR(facts.st_mode) ? AT_REMOVEDIR : 0);
}

void remove_leftovers(void) {
    if (getpid() != owner) /* a forked child */
        return;
    for (size_t i = folder_count; i--;) {
        each_entry(AT_FDCWD, folders[i].path, remove_if_own);
        if (folders[i].made)
            rmdir(folders[i].path);
    }
}

static void on_interrupt(int number) {
    remove_leftovers();
    signal(number, SIG_DFL);
    raise(number);
}

static void catch_interrupts(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXCPU};
    owner = getpid();
    snprintf(own_prefix, sizeof own_prefix, REACH_PARTIAL_PREFIX "%d-", owner);
    struct sigaction action = {.sa_handler = on_interrupt}, before;
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN) /* nohup */
            sigaction(numbers[i], &action, NULL);
}

reach_status watch_folder(const char *path, bool made, reach_error *error) {
    if (folder_count == MAX_FOLDERS)
        return USAGE_ERROR(error, "%s: a command writes to at most %d folders", path, MAX_FOLDERS);
    if (!folder_count)
        catch_interrupts();
    snprintf(folders[folder_count].path, PATH_MAX, "%s", path);
    folders[folder_count].made = made;
    folder_count++;
    return REACH_OK;
}

reach_status make_scratch(const char *parent, char path[PATH_MAX], reach_error *error) {
    TRY(watch_folder(parent, false, error));
    snprintf(path, PATH_MAX, "%s/%sXXXXXX", parent, own_prefix);
    return mkdtemp(path) ? REACH_OK : SYSTEM_ERROR(error, "%s: %m", parent);
}
