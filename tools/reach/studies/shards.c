#include "shards.h"

#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>

#define SHARD_ATTRIBUTE "user.reach.shard"

enum { MAX_SHARDS = 100000 };

/* Reads "I", `between`, "N" and `after`. An I of 0 stands for N. */
static bool parse(const char *text, const char *between, const char *after, shard *s) {
    char *end;
    if (!strspn(text, "0123456789"))
        return false;
    const size_t number = strtoul(text, &end, 10);
    if (strncmp(end, between, strlen(between)) != 0 ||
        !strspn(end += strlen(between), "0123456789"))
        return false;
    const size_t count = strtoul(end, &end, 10);
    if (strcmp(end, after) != 0 || !count || count > MAX_SHARDS || number > count)
        return false;
    *s = (shard){.number = number ? number : count, .count = count};
    return true;
}

reach_status option_shard(const invocation *call, shard *s, reach_error *error) {
    const char *text = option(call, "shard");
    return parse(text ? text : "1/1", "/", "", s)
               ? REACH_OK
               : USAGE_ERROR(error, "--shard takes I/N, with I from 1 to N, not '%s'", text);
}

void mark_shard(const char *path, shard s) {
    char text[48];
    setxattr(path, SHARD_ATTRIBUTE, text, snprintf(text, sizeof text, "%zu/%zu", s.number, s.count),
             0);
}

static shard shard_of(const char *path) {
    char text[48] = "";
    shard s = {.number = 1, .count = 1};
    const char *slash = strrchr(path, '/');
    if (getxattr(path, SHARD_ATTRIBUTE, text, sizeof text - 1) < 0 || !parse(text, "/", "", &s))
        parse(slash ? slash + 1 : path, "-of-", ".csv", &s);
    return s;
}

/* Repeated runs give each shard several times, and then all must come equally often. */
static reach_status check_set(const shard *shards, char *const paths[], size_t count, size_t member,
                              reach_error *error) {
    const size_t size = shards[member].count;
    size_t *times = calloc(size, sizeof *times), rarest = 0, commonest = member;
    if (!times)
        return OUT_OF_MEMORY(error);
    for (size_t i = member; i < count; i++)
        if (shards[i].count == size &&
            ++times[shards[i].number - 1] > times[shards[commonest].number - 1])
            commonest = i;
    for (size_t i = 0; i < size; i++)
        rarest = times[i] < times[rarest] ? i : rarest;
    const bool whole = times[rarest] == times[shards[commonest].number - 1];
    free(times);
    return whole ? REACH_OK
                 : DATA_ERROR(error, "%s: it is shard %zu of %zu, and shard %zu is missing",
                              paths[commonest], shards[commonest].number, size, rarest + 1);
}

reach_status check_shards(char *const paths[], size_t count, reach_error *error) {
    shard *shards = calloc(count, sizeof *shards);
    bool *checked = calloc(MAX_SHARDS + 1, sizeof *checked);
    reach_status status = shards && checked ? REACH_OK : OUT_OF_MEMORY(error);
    for (size_t i = 0; status == REACH_OK && i < count; i++)
        shards[i] = shard_of(paths[i]);
    for (size_t i = 0; status == REACH_OK && i < count; i++) {
        if (!checked[shards[i].count])
            status = check_set(shards, paths, count, i, error);
        checked[shards[i].count] = true;
    }
    free(shards);
    free(checked);
    return status;
}
