#include "journal.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* A line that a kill cut short is not JSON, and so is passed over. */
static void read_results(journal *j) {
    char *line = NULL;
    size_t room = 0;
    while (getline(&line, &room, j->file) > 0)
        json_object_update_new(j->results, json_loads(line, 0, NULL));
    free(line);
}

reach_status journal_open(const char *output, journal *j, reach_error *error) {
    *j = (journal){.results = json_object()};
    struct stat facts;
    if (stat(output, &facts) == 0 && !S_ISREG(facts.st_mode))
        return S_ISDIR(facts.st_mode) ? USAGE_ERROR(error, "%s: it is a folder", output) : REACH_OK;
    snprintf(j->path, sizeof j->path, "%s.progress", output);
    FILE *file = fopen(j->path, "a+e");
    if (!file)
        return SYSTEM_ERROR(error, "%s: %m", output);
    /* Some clusters' file systems have no locks, and must still work. */
    if (flock(fileno(file), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        fclose(file);
        return USAGE_ERROR(error, "%s: another batch is writing it; each shard needs its own",
                           output);
    }
    j->file = file;
    read_results(j);
    return REACH_OK;
}

reach_status journal_add(journal *j, const char *key, json_t *result, reach_error *error) {
    if (!j->file)
        return REACH_OK;
    json_t *line = json_pack("{s:O}", key, result);
    flockfile(j->file);
    const bool failed =
        fputc('\n', j->file) == EOF || json_dumpf(line, j->file, JSON_COMPACT) || fflush(j->file);
    funlockfile(j->file);
    json_decref(line);
    return failed || fdatasync(fileno(j->file)) ? SYSTEM_ERROR(error, "%s: %m", j->path) : REACH_OK;
}

void journal_close(journal *j, bool finished) {
    if (j->file) {
        if (finished || ftell(j->file) == 0)
            unlink(j->path);
        fclose(j->file);
    }
    json_decref(j->results);
}
